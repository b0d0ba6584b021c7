//! The state that a database's handles and threads share, and the one way in which its trees change on disk.
//!
//! Locks are taken in this order: a tree's manual turn, the board, the manifest, the writer, then any other.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::SeqNo;
use crate::background::Alarms;
use crate::batch::KeyspaceId;
use crate::commit::Pipeline;
use crate::compaction::Board;
use crate::compaction::pickers::Picker;
use crate::compaction::plan::Shape;
use crate::error::{AtPath, Error, Result};
use crate::log::Log;
use crate::manifest::{Change, Manifest, State};
use crate::memtable::MemtableWriter;
use crate::options::{KeyspaceOptions, Options};
use crate::snapshot::Timeline;
use crate::sync::{Condvar, Mutex, RwLock};
use crate::table::{TableFile, TableFolder};
use crate::throttle::{FREE_BACKLOG, Load};
use crate::tree::{Contents, Tree};
use crate::version::{Version, VersionEdit};
use crate::write::Writer;

pub(crate) struct Engine {
    pub folder: Arc<TableFolder>,
    pub log: Arc<Log>,
    pub timeline: Arc<Timeline>,
    pub pipeline: Arc<Pipeline>,
    pub writer: Mutex<Writer>,
    /// Goes with `writer`.
    pub flush_ended: Condvar,
    pub alarms: Alarms,
    pub board: Board,
    pub load: Mutex<Load>,
    /// Whether `load` says that a compaction is due.
    pub has_backlog: AtomicBool,
    /// Whether nothing has been written for a while.
    pub is_idle: AtomicBool,
    /// The writer's `flushed_seq` and why its last flush failed, for a report, which must not wait for a write.
    pub last_flush: Mutex<(SeqNo, Option<Error>)>,
    /// Why the last compaction failed, until one succeeds.
    pub compaction_failure: Mutex<Option<Error>>,
    pub manifest: Mutex<Manifest>,
    /// By id.
    trees: RwLock<Vec<Arc<Tree>>>,
}

impl Engine {
    pub fn new(
        folder: Arc<TableFolder>,
        log: Arc<Log>,
        manifest: Manifest,
        writer: Writer,
        published: SeqNo,
    ) -> Self {
        let timeline = Arc::<Timeline>::default();
        timeline.time.store(folder.now(), Relaxed);
        let engine = Self {
            pipeline: Arc::new(Pipeline::new(timeline.clone(), writer.log.last_seq(), published)),
            trees: RwLock::new(writer.active.memtables.iter().map(|(tree, _)| tree.clone()).collect()),
            alarms: Alarms::new(folder.options.tuning.compaction_threads),
            folder,
            log,
            timeline,
            last_flush: Mutex::new((writer.flushed_seq, None)),
            writer: Mutex::new(writer),
            flush_ended: Condvar::new(),
            board: Board::default(),
            load: Mutex::default(),
            has_backlog: AtomicBool::new(false),
            is_idle: AtomicBool::new(false),
            compaction_failure: Mutex::default(),
            manifest: Mutex::new(manifest),
        };
        engine.measure_load();
        engine
    }

    #[inline]
    pub fn options(&self) -> &Options {
        &self.folder.options
    }

    pub fn trees(&self) -> Vec<Arc<Tree>> {
        self.trees.read().clone()
    }

    /// Opens or creates a keyspace, and stores its options.
    pub fn tree(&self, name: &str, options: KeyspaceOptions) -> Result<Arc<Tree>> {
        self.change_manifest(|manifest| self.open_tree(name, options, manifest))
    }

    fn open_tree(&self, name: &str, options: KeyspaceOptions, manifest: &mut Manifest) -> Result<Arc<Tree>> {
        let trees = self.trees();
        if let Some(tree) = trees.iter().find(|tree| tree.name == name) {
            if *tree.options.lock() != options {
                manifest.commit(&[Change::Keyspace(tree.id.0, name.into(), options)], &[])?;
                *tree.options.lock() = options;
                self.alarms.ring_compactors();
            }
            return Ok(tree.clone());
        }
        let id = KeyspaceId(trees.len() as u32);
        manifest.commit(&[Change::Keyspace(id.0, name.into(), options)], &[])?;
        let memtable = MemtableWriter::new(&self.folder.cache);
        let tree = Arc::new(Tree::new(
            id,
            name.into(),
            options,
            memtable.memtable.clone(),
            Version::default(),
            self.options(),
        ));
        self.trees.write().push(tree.clone());
        self.writer.lock().active.memtables.push((tree.clone(), memtable));
        Ok(tree)
    }

    pub fn sync_log(&self) -> Result<()> {
        self.halting_on_panic("sync", || self.log.sync()).inspect_err(|_| self.halt_if_log_failed())
    }

    /// Comes before writing tables, so that failures cannot pile up files that are in doubt.
    pub fn repair_manifest(&self) -> Result<()> {
        self.change_manifest(Manifest::repair)
    }

    /// Under the manifest's lock, unless the engine has halted.
    pub fn change_manifest<T>(&self, change: impl FnOnce(&mut Manifest) -> Result<T>) -> Result<T> {
        let mut manifest = self.manifest.lock();
        self.pipeline.check()?;
        self.halting_on_panic("manifest", || change(&mut manifest))
    }

    pub fn manifest_state(&self) -> State {
        self.manifest.lock().state.clone()
    }

    pub fn check_manifest(&self) -> Result<()> {
        self.manifest.lock().check()
    }

    /// Makes the edits durable and then visible, all or none. For a flush, `flushed_seq` is its last commit, and
    /// each edited tree also loses its frozen memtable.
    pub fn install(&self, edits: &[(&Tree, VersionEdit)], flushed_seq: Option<SeqNo>) -> Result<()> {
        let added = || edits.iter().flat_map(|(_, edit)| &edit.added).map(|(_, table)| table);
        let new: Vec<_> =
            added().flat_map(|table| table.files()).filter(|file| !file.is_kept()).cloned().collect();
        if !new.is_empty() {
            self.options().fs.sync_dir(&self.folder.dir).at(&self.folder.dir)?;
        }

        // What they replace is freed here, outside the lock.
        self.change_manifest(|manifest| self.apply_edits(edits, flushed_seq, &new, manifest)).map(drop)
    }

    /// Gives the trees' former contents.
    fn apply_edits(
        &self,
        edits: &[(&Tree, VersionEdit)],
        flushed_seq: Option<SeqNo>,
        new: &[Arc<TableFile>],
        manifest: &mut Manifest,
    ) -> Result<Vec<Arc<Contents>>> {
        let mut changes = vec![Change::Progress {
            flushed_seq: flushed_seq.unwrap_or(manifest.state.flushed_seq),
            next_table: self.folder.next_number.load(Relaxed),
        }];
        let mut versions = Vec::new();
        for (tree, edit) in edits {
            let (id, (version, spent)) = (tree.id.0, tree.version().apply(edit));
            changes
                .extend(edit.removed.iter().map(|(_, table)| Change::RemoveTable(id, table.file.number())));
            changes.extend(edit.added.iter().map(|placed| Change::AddTable(id, placed.clone())));
            changes
                .extend(edit.tombstones.iter().map(|tombstone| Change::AddTombstone(id, tombstone.clone())));
            changes.extend(spent.iter().map(|tombstone| Change::RemoveTombstone(id, tombstone.seq)));
            versions.push(version);
        }
        manifest.commit(&changes, new)?;

        let mut replaced = Vec::new();
        for ((tree, edit), version) in edits.iter().zip(versions) {
            let mut gone: HashMap<_, _> =
                edit.removed.iter().map(|(_, table)| (table.file.number(), table)).collect();
            let mut value_files = tree.value_files.lock();
            for (_, table) in &edit.added {
                value_files.add(table);
                gone.remove(&table.file.number());
            }
            edit.removed.iter().for_each(|(_, table)| value_files.remove(table));
            gone.values().for_each(|table| table.file.set_keep(false));
            drop(value_files);
            replaced.push(tree.update(|contents| {
                contents.version = version;
                if flushed_seq.is_some() {
                    contents.memtables.pop();
                }
            }));
        }
        self.measure_load();
        Ok(replaced)
    }

    /// How far behind a tree's compaction is.
    fn load_of(&self, tree: &Tree) -> Load {
        let picker = Picker::new(self.options(), &{ *tree.options.lock() });
        picker.load(&Shape { runs: &tree.contents().version.runs, busy: &[], turn: 0 }).0
    }

    /// Runs that are still too few to be merged are no debt.
    pub fn debt_bytes(&self, tree: &Tree) -> u64 {
        let (picker, version) = (Picker::new(self.options(), &{ *tree.options.lock() }), tree.version());
        let shape = Shape { runs: &version.runs, busy: &[], turn: 0 };
        let Some(plan) = picker.pick(&shape) else { return 0 };
        let (load, debt_bytes) = picker.load(&shape);
        // The load takes each run for a whole flush, which in a small tree it may be far from.
        debt_bytes.min((shape.bytes() as f64 * load.write_cost) as u64).max(plan.gain_and_cost(&shape).1)
    }

    fn measure_load(&self) {
        let loads = self.trees().into_iter().map(|tree| self.load_of(&tree));
        let load = loads.max_by(|a, b| a.backlog.total_cmp(&b.backlog)).unwrap_or_default();
        *self.load.lock() = load;
        self.has_backlog.store(load.backlog >= 1.0 && self.options().tuning.compaction_threads > 0, Relaxed);
        self.folder.pacer.is_behind.store(load.backlog > FREE_BACKLOG, Relaxed);
    }
}
