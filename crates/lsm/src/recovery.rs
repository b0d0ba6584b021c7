//! Opening a folder: claim it, read the manifest, open the tables, and replay the log.
//!
//! Nothing is removed until all of that has succeeded, and until what was read has been made durable: a killed
//! process may have left files that a power cut could still take back.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::SeqNo;
use crate::batch::KeyspaceId;
use crate::engine::Engine;
use crate::error::{AtPath, Error, Result};
use crate::fs::{self, FileSystem};
use crate::log::Log;
use crate::manifest::{self, KeyspaceState, Manifest};
use crate::memtable::MemtableWriter;
use crate::options::Options;
use crate::table::{self, Table, TableFolder};
use crate::tree::Tree;
use crate::version::{Version, VersionEdit};
use crate::write::{Active, Writer};

const LOG_DIR: &str = "log";
const TABLE_DIR: &str = "tables";

pub(crate) type FolderLock = Box<dyn Send + Sync>;

pub(crate) fn open(dir: &Path, options: Options) -> Result<(Engine, FolderLock)> {
    let fs = &*options.fs;
    let (lock, names) = claim(dir, &options)?;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let (manifest, manifest_tail) = match Manifest::read(&options, dir) {
        Err(Error::Corruption { offset: 0, .. }) if !has(TABLE_DIR) => {
            return Err(Error::Foreign { path: dir.into() });
        }
        other => other?,
    };
    let state = &manifest.state;
    let is_new = state.keyspaces.is_empty() && state.flushed_seq == 0;
    let (log_dir, table_dir) = (dir.join(LOG_DIR), dir.join(TABLE_DIR));
    for name in [LOG_DIR, TABLE_DIR].into_iter().filter(|name| is_new && !has(name)) {
        // Without the manifest beside it, this would make the folder look foreign.
        fs.sync_dir(dir).at(dir)?;
        fs.create_dir(&dir.join(name)).at(&dir.join(name))?;
    }

    let on_disk = fs::list_numbered(fs, &table_dir, table::SUFFIX)?;
    let next_table = state.next_table.max(on_disk.last().map_or(1, |last| last + 1));
    let folder = Arc::new(TableFolder::new(options.clone(), table_dir, manifest.salt(), next_table));
    let mut active = Active::default();
    for (id, keyspace) in (0..).zip(&state.keyspaces) {
        let version = open_version(&folder, keyspace, state.flushed_seq)?;
        let (name, writer) = (keyspace.name.clone(), MemtableWriter::new(&folder.cache));
        let memtable = writer.memtable.clone();
        let tree = Tree::new(KeyspaceId(id), name, keyspace.options, memtable, version, options.prefix_len);
        active.memtables.push((Arc::new(tree), writer));
    }

    let log = Arc::new(Log::new(options.clone(), log_dir, manifest.salt(), folder.counters.clone()));
    let log_writer = log.replay(state.flushed_seq, is_new, |commit| {
        let known = commit.ops().take_while(|op| (op.keyspace().0 as usize) < state.keyspaces.len()).count();
        let fits = known.max(1) as u64 == commit.seq - commit.first_seq + 1 && known == commit.ops().count();
        if fits {
            active.apply(commit.ops(), commit.first_seq);
        }
        fits
    })?;

    manifest_tail.make_durable()?;
    fs.sync_dir(dir).at(dir)?;
    let live: HashSet<&u64> = state.keyspaces.iter().flat_map(|keyspace| keyspace.tables.keys()).collect();
    on_disk
        .iter()
        .filter(|number| !live.contains(number))
        .for_each(|number| fs::discard(fs, &folder.path(*number)));

    let writer = Writer::new(log_writer, active, state.flushed_seq);
    Ok((Engine::new(folder, log, manifest, writer), lock))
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
        if names.iter().any(|name| name != manifest::NEXT_NAME && name != "lost+found") {
            return Err(Error::Foreign { path: dir.into() });
        }
        sync_ancestors(fs, dir)?;
        Manifest::create(options, dir, RandomState::new().hash_one(dir))?;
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
fn sync_ancestors(fs: &dyn FileSystem, dir: &Path) -> Result<()> {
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

fn open_version(folder: &Arc<TableFolder>, keyspace: &KeyspaceState, flushed_seq: SeqNo) -> Result<Version> {
    let mut edit = VersionEdit { flushed_seq, ..VersionEdit::default() };
    for (number, place) in &keyspace.tables {
        edit.added.push((place.run, Arc::new(Table::open(folder, *number, place.size)?)));
    }
    Ok(Version {
        tombstones: keyspace.tombstones.values().cloned().collect(),
        ..Version::default().apply(&edit).0
    })
}
