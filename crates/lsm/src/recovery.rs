//! Opening a folder: claim it, read the manifest, and replay the log. No table is opened.
//!
//! Nothing is removed until all of that has succeeded, and until what was read has been made durable: a killed
//! process may have left files that a power cut could still take back.

use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::batch::{KeyspaceId, Op};
use crate::engine::Engine;
use crate::error::{AtPath, Error, Result};
use crate::fs::{self, FileSystem};
use crate::log::{self, Log};
use crate::manifest::{self, KeyspaceState, Manifest, State};
use crate::memtable::MemtableWriter;
use crate::options::Options;
use crate::run::Run;
use crate::tree::Tree;
use crate::version::{self, Version};
use crate::write::{Active, Writer};
use crate::{SeqNo, ingest, table};

pub(crate) type FolderLock = Box<dyn Send + Sync>;

pub(crate) fn open(dir: &Path, options: Options) -> Result<(Engine, FolderLock)> {
    let fs = &*options.fs;
    let (lock, names) = claim(dir, &options)?;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let (manifest, manifest_tail, folder) = match Manifest::read(&options, dir) {
        Err(Error::Corruption { offset: 0, .. }) if !has(table::DIR) => {
            return Err(Error::Foreign { path: dir.into() });
        }
        other => other?,
    };
    let state = &manifest.state;
    let is_new = state.keyspaces.is_empty() && state.flushed_seq == 0;
    let (log_dir, table_dir) = (dir.join(log::DIR), dir.join(table::DIR));
    for name in [log::DIR, table::DIR].into_iter().filter(|name| is_new && !has(name)) {
        // Without the manifest beside it, this would make the folder look foreign.
        fs.sync_dir(dir).at(dir)?;
        fs.create_dir(&dir.join(name)).at(&dir.join(name))?;
    }

    let on_disk = fs::list_numbered(fs, &table_dir, table::SUFFIX)?;
    folder.next_number.store(state.next_table.max(on_disk.last().map_or(1, |last| last + 1)), Relaxed);
    let mut active = Active::default();
    for (id, keyspace) in (0..).zip(&state.keyspaces) {
        let version = version_of(keyspace, state.flushed_seq);
        let (name, writer) = (keyspace.name.clone(), MemtableWriter::new(&folder.cache));
        let memtable = writer.memtable.clone();
        let tree = Tree::new(KeyspaceId(id), name, keyspace.options, memtable, version, &options);
        active.memtables.push((Arc::new(tree), writer));
    }

    let log = Arc::new(Log::new(options.clone(), log_dir, folder.salt, folder.counters.clone()));
    let mut passed = state.flushed_seq;
    let log_writer = log.replay(state.flushed_seq, is_new, |commit| {
        passed = passed.max(commit.published);
        let makes_sense = |op: &Op| match op {
            Op::Ingest { files, .. } if ingest::decode_run(files, commit.seq, &folder).is_none() => false,
            _ => (op.keyspace().0 as usize) < state.keyspaces.len(),
        };
        let known = commit.ops().take_while(makes_sense).count();
        let fits = known.max(1) as u64 == commit.seq - commit.first_seq + 1 && known == commit.ops().count();
        if fits {
            active.apply(commit.ops(), commit.first_seq, &folder);
        }
        fits
    })?;

    let mut live = state.file_numbers();
    for (_, writer) in &active.memtables {
        let ingested = writer.memtable.ingested.lock();
        live.extend(
            ingested
                .iter()
                .flat_map(Run::all_files)
                .flat_map(|table| table.files())
                .map(|file| file.number()),
        );
    }
    if let Some(&missing) = live.iter().find(|number| on_disk.binary_search(number).is_err()) {
        return Err(Error::corruption(&folder.path(missing), 0, "the file is missing"));
    }

    manifest_tail.make_durable()?;
    fs.sync_dir(dir).at(dir)?;
    on_disk
        .iter()
        .filter(|number| !live.contains(number))
        .for_each(|number| fs::discard(fs, &folder.path(*number)));

    log.find_attachments()?;

    let published = if options.was_gated { passed } else { log_writer.last_seq() };
    let writer = Writer::new(log_writer, active, state.flushed_seq);
    Ok((Engine::new(folder, log, manifest, writer, published), lock))
}

/// Locks the folder, makes it a database if it is missing or empty, and lists what it held.
fn claim(dir: &Path, options: &Options) -> Result<(FolderLock, Vec<String>)> {
    let fs = &*options.fs;
    let lock = match fs.lock(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => create_dirs(fs, dir).map(|()| fs.lock(dir))?,
        other => other,
    };
    let lock = match lock {
        Err(error) if error.kind() == ErrorKind::WouldBlock => {
            return Err(Error::Locked { path: dir.into() });
        }
        other => other.at(dir)?,
    };
    let names = fs.list(dir).at(dir)?;
    if !names.iter().any(|name| name == manifest::NAME) {
        if [log::DIR, table::DIR].iter().all(|own| names.iter().any(|name| name == own)) {
            return Err(Error::corruption(&dir.join(manifest::NAME), 0, "the file is missing"));
        }
        if names.iter().any(|name| name != manifest::NEXT_NAME && name != "lost+found") {
            return Err(Error::Foreign { path: dir.into() });
        }
        sync_ancestors(fs, dir)?;
        Manifest::create(options, dir, RandomState::new().hash_one(dir), State::default())?;
    }
    Ok((lock, names))
}

fn create_dirs(fs: &dyn FileSystem, dir: &Path) -> Result<()> {
    let mut outcome = fs.create_dir(dir);
    if let (Err(ErrorKind::NotFound), Some(parent)) =
        (outcome.as_ref().map_err(std::io::Error::kind), dir.parent())
    {
        create_dirs(fs, parent)?;
        outcome = fs.create_dir(dir);
    }
    match outcome {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other.at(dir),
    }
}

/// Any folder on the way to `dir` may be new: made just now, by an attempt that failed, or by the user.
pub(crate) fn sync_ancestors(fs: &dyn FileSystem, dir: &Path) -> Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};
    for ancestor in dir.ancestors().skip(1) {
        let ancestor = if ancestor == Path::new("") { Path::new(".") } else { ancestor };
        match fs.sync_dir(ancestor) {
            // We cannot have added anything to such a folder.
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidInput) => {}
            other => other.at(ancestor)?,
        }
    }
    Ok(())
}

fn version_of(keyspace: &KeyspaceState, flushed_seq: SeqNo) -> Version {
    let runs = version::edited(&[], &[], &keyspace.tables.values().cloned().collect::<Vec<_>>());
    Version { runs, tombstones: keyspace.tombstones.values().cloned().collect(), flushed_seq }
}
