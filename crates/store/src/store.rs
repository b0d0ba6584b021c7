//! Opening and closing a data folder, and what its transactions share.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use varve_binlog::GtidSet;
use varve_lsm::fs::FileSystem;
use varve_lsm::{Db, Durability, Estimate, GroupStats, Keyspace, KeyspaceOptions, SeqNo};
use varve_types::Result;

use crate::accounts::AccountBook;
use crate::catalog::{Catalog, CatalogEdit};
use crate::chore::Chore;
use crate::clock::Clock;
use crate::errors;
use crate::expiry::ExpiryFilter;
use crate::identity::{self, Identity};
use crate::index::Index;
use crate::job::Jobs;
use crate::journal::Journal;
use crate::keys::{self, KeyRange};
use crate::keyspaces::Keyspaces;
use crate::locks::WaitGraph;
use crate::memory::MemoryPool;
use crate::scheduler::Scheduler;
use crate::settings::{self, LogSettings};
use crate::shared_snapshot::KeptSnapshots;
use crate::signal::{Signal, WaitObserver};
use crate::small_file::SmallFile;
use crate::spill::SpillSpace;
use crate::table::Table;
use crate::uncommitted::Shelves;

/// The most ranges that an estimate looks at. The rest are taken to be like them.
const SAMPLED_RANGES: usize = 8;
/// A transaction that has not spilled keeps all other commits waiting while it enters the memtables.
const MAX_TRANSACTION_MEMORY_BYTES: usize = 64 << 20;
const CATALOG_KEYSPACE: &str = "catalog";
const LOG_FOLDER: &str = "log";
/// Has the last commit that the next start is to keep.
const DISCARD_FILE: &str = "discard.json";
const LOG_UPKEEP_PERIOD: Duration = Duration::from_secs(1);

pub struct StoreOptions {
    pub engine: varve_lsm::Options,
    /// For the pending writes and locks of transactions, and the rows that statements hold.
    pub work_memory_bytes: usize,
    /// How much of that one transaction holds before it spills.
    pub transaction_memory_bytes: usize,
    /// A schema change cuts its work into pieces of at least this many rows, and a table of no more needs no job.
    pub piece_rows: u64,
    /// The folder is opened to be examined: it is not made if it is missing, and nothing is compacted or expires.
    pub is_inspection: bool,
    /// For spill files, if not the data folder.
    pub spill_folder: Option<PathBuf>,
    pub server_id: u32,
    /// Tells this run of the operating system from any other.
    pub boot_id: String,
    /// The server is in a replica set, and takes no writes until that says so.
    pub is_member: bool,
}

impl StoreOptions {
    /// Divides one memory budget between the engine, work in progress, and all else.
    pub fn new(memory_bytes: usize, durability: Durability) -> Self {
        let engine =
            varve_lsm::Options { memory_bytes: memory_bytes / 10 * 7, durability, ..Default::default() };
        Self {
            engine,
            work_memory_bytes: memory_bytes / 4,
            transaction_memory_bytes: (memory_bytes / 32).min(MAX_TRANSACTION_MEMORY_BYTES),
            piece_rows: 2048,
            is_inspection: false,
            spill_folder: None,
            server_id: 1,
            boot_id: identity::boot_id(),
            is_member: false,
        }
    }
}

pub struct Store {
    ticker: Chore,
    log_upkeep: Chore,
    pub(crate) is_inspection: bool,
    is_closed: AtomicBool,
    fs: Arc<dyn FileSystem>,
    folder: PathBuf,
    /// The end of the log as it was found, if that had transactions that were not known to be acknowledged.
    held_tail: Option<SeqNo>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) db: Arc<Db>,
    pub(crate) keyspaces: Keyspaces,
    pub(crate) clock: Arc<Clock>,
    /// The catalog's records.
    pub(crate) schema: Keyspace,
    pub(crate) catalog: ArcSwap<Catalog>,
    /// Held from reading the catalog to replacing it, and never while waiting for a table.
    pub(crate) changing_catalog: Mutex<()>,
    pub(crate) jobs: Jobs,
    pub(crate) account_book: AccountBook,
    pub(crate) waits: Arc<WaitGraph>,
    pub(crate) named_locks: Arc<crate::session_locks::NamedLockSpace>,
    pub(crate) barriers: crate::read_lock::Barriers,
    pub(crate) shelves: Shelves,
    pub(crate) kept_snapshots: Arc<KeptSnapshots>,
    pub(crate) transaction_memory_bytes: usize,
    pub(crate) piece_rows: u64,
    memory: Arc<MemoryPool>,
    spill_space: Arc<SpillSpace>,
    scheduler: Arc<Scheduler>,
}

impl Store {
    pub fn open(folder: &Path, mut options: StoreOptions) -> Result<Arc<Self>> {
        options.engine.prefix_len = Some(keys::filtered_prefix_len);
        options.engine.prefix_name = keys::PREFIX_RULE;
        options.engine.group_bytes = keys::INDEX_NUMBER_BYTES;
        let fs = Arc::clone(&options.engine.fs);
        if options.is_inspection {
            options.engine.tuning.compaction_threads = 0;
            // The engine refuses any folder that has something in it and is not its own.
            let names = fs.list(folder).map_err(|error| errors::no_data_folder(folder, error))?;
            if !names.iter().any(|name| name == LOG_FOLDER) {
                return Err(errors::no_data_folder(folder, "it has no log"));
            }
        }
        let small_file = |name| SmallFile::new(&fs, folder, name);
        // The engine has the first word on a folder that is not ours.
        let settings = LogSettings::load(&small_file(settings::FILE_NAME));
        options.engine.was_gated = settings.as_ref().map_or(true, |settings| settings.is_semi_sync);
        options.engine.retain_log_from = Some(0);
        let last_kept: Option<SeqNo> = small_file(DISCARD_FILE).load()?.filter(|_| !options.is_inspection);
        options.engine.discard_after = last_kept;
        let leaves_unsynced = options.engine.durability == Durability::Write;
        let db = Arc::new(Db::open(folder, options.engine).map_err(errors::engine)?);
        if options.is_inspection && !db.keyspaces().iter().any(|keyspace| keyspace.name() == CATALOG_KEYSPACE)
        {
            return Err(errors::no_data_folder(folder, "it has no catalog"));
        }
        let schema = db
            .keyspace(
                CATALOG_KEYSPACE,
                KeyspaceOptions { large_value_bytes: usize::MAX, ..KeyspaceOptions::default() },
            )
            .map_err(errors::engine)?;
        let identity = match options.is_inspection {
            true => Identity::default(),
            false => Identity::assume(
                &small_file(identity::FILE_NAME),
                (&options.boot_id, leaves_unsynced),
                last_kept.is_some(),
            )?,
        };
        last_kept.map_or(Ok(()), |_| small_file(DISCARD_FILE).remove())?;
        let settings = (settings?, options.is_member);
        let journal = Journal::open(&db, &schema, Arc::clone(&fs), (identity, options.server_id), settings)?;
        let clock = Clock::new(&db, &schema, &journal);
        let store = Self {
            ticker: Chore::default(),
            log_upkeep: Chore::default(),
            is_inspection: options.is_inspection,
            is_closed: false.into(),
            fs,
            folder: folder.into(),
            held_tail: (journal.waiting_commits() > 0).then(|| journal.end_progress()),
            journal,
            keyspaces: Keyspaces::new(&db, ExpiryFilter::new(&clock.horizon)),
            clock,
            schema,
            db,
            catalog: ArcSwap::default(),
            changing_catalog: Mutex::new(()),
            jobs: Jobs::default(),
            account_book: AccountBook::default(),
            waits: Arc::default(),
            named_locks: Arc::default(),
            barriers: Default::default(),
            shelves: Shelves::default(),
            kept_snapshots: Arc::default(),
            scheduler: Scheduler::new(std::thread::available_parallelism().map_or(1, NonZero::get)).into(),
            transaction_memory_bytes: options.transaction_memory_bytes,
            piece_rows: options.piece_rows,
            memory: MemoryPool::new(options.work_memory_bytes),
            spill_space: SpillSpace::new(options.spill_folder.unwrap_or_else(|| folder.into())),
        };
        store.load()?;
        if !store.is_inspection {
            store.journal.begin()?;
            let (journal, kept_snapshots) = (Arc::clone(&store.journal), Arc::clone(&store.kept_snapshots));
            store.log_upkeep.start("log upkeep", LOG_UPKEEP_PERIOD, move || {
                kept_snapshots.expire();
                journal.tidy()
            })?;
        }
        Ok(Arc::new(store))
    }

    /// Whether the log was found to end in transactions that still wait to be acknowledged. Until they are, the catalog
    /// and the accounts are as they were before those, and no table may be used. Then [`Self::load`] must be called.
    pub fn is_held(&self) -> bool {
        self.held_tail.is_some_and(|tail| self.db.published() < tail)
    }

    /// Has the next start remove the first commit that has one of `gtids`, and all after it. Until then, nothing more may be
    /// published.
    pub fn discard_at_next_start(&self, gtids: &GtidSet) -> Result<()> {
        let Some(last_kept) = self.journal.last_before(gtids)? else { return Ok(()) };
        self.sync().and_then(|()| self.small_file(DISCARD_FILE).save(&last_kept))
    }

    pub fn spill_space(&self) -> &Arc<SpillSpace> {
        &self.spill_space
    }

    pub fn was_held(&self) -> bool {
        self.held_tail.is_some()
    }

    /// Reads the catalog and the accounts, and retires any that were read before.
    pub fn load(&self) -> Result<()> {
        let (_changing, earlier) = (self.changing_catalog.lock(), self.catalog());
        self.clock.load()?;
        self.set_catalog(Catalog::load(self)?);
        earlier.retire_all();
        self.load_accounts()
    }

    /// Saves the counters and closes the engine. Nothing can be committed afterwards, and commits that still wait
    /// for an acknowledgement fail. Closing again does nothing.
    pub fn close(&self) -> Result<()> {
        if self.is_closed.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        // Memtables cannot be flushed past such commits, so any further write might wait for room for ever.
        let is_blocked = self.journal.settings().is_semi_sync && self.journal.waiting_commits() > 0;
        let stop_chores = || [&self.ticker, &self.log_upkeep].into_iter().for_each(Chore::stop);
        let finish = || {
            stop_chores();
            self.catalog().tables().try_for_each(|table| table.auto_increment().save(self))?;
            self.journal.mark_published()
        };
        let finished = if self.is_inspection || is_blocked { Ok(()) } else { finish() };
        let synced = if self.is_inspection { Ok(()) } else { self.seal() };
        let closed = self.db.close().map_err(errors::engine);
        stop_chores();
        closed.and(finished).and(synced)
    }

    /// Gives out no more GTIDs, and records that all that were are safe.
    fn seal(&self) -> Result<()> {
        self.journal.close();
        self.db.sync().map_err(errors::engine)?;
        Identity::note_synced(&self.small_file(identity::FILE_NAME))
    }

    /// A schema change's commit is published a moment before the catalog in memory has it. One that takes longer than
    /// `timeout` is a later one, which is not published.
    pub fn await_catalog(&self, timeout: Duration) {
        drop(self.changing_catalog.try_lock_for(timeout));
    }

    pub fn journal(&self) -> &Arc<Journal> {
        &self.journal
    }

    /// Calls must not overlap.
    pub fn keep_settings(&self, settings: LogSettings) -> Result<()> {
        self.small_file(settings::FILE_NAME).save(&settings)?;
        self.journal.set_settings(settings);
        Ok(())
    }

    /// A file of that name in the data folder.
    pub fn small_file(&self, name: &str) -> SmallFile {
        SmallFile::new(&self.fs, &self.folder, name)
    }

    pub fn file_system(&self) -> &Arc<dyn FileSystem> {
        &self.fs
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.load_full()
    }

    pub(crate) fn set_catalog(&self, catalog: Catalog) {
        self.clock.set_running(
            catalog.has_expiring_tables() && !self.is_inspection && !self.is_held(),
            &self.ticker,
        );
        self.catalog.store(Arc::new(catalog));
    }

    pub fn memory(&self) -> &Arc<MemoryPool> {
        &self.memory
    }

    /// What one transaction holds before it spills.
    #[inline]
    pub fn transaction_memory_bytes(&self) -> usize {
        self.transaction_memory_bytes
    }

    /// The engine underneath, for its log and statistics.
    pub fn engine(&self) -> &Db {
        &self.db
    }

    /// Makes every commit so far survive a power cut.
    pub fn sync(&self) -> Result<()> {
        self.blocking(|| self.db.sync()).map_err(errors::engine)
    }

    /// The engine's sizes and counts, under their names in SHOW STATUS.
    pub fn status(&self) -> Vec<(&'static str, u64)> {
        let stats = self.db.stats();
        vec![
            ("Varve_cache_bytes", stats.cache_bytes),
            ("Varve_cache_hits", stats.cache_hits),
            ("Varve_cache_misses", stats.cache_misses),
            ("Varve_commits", stats.commits),
            ("Varve_compaction_bytes", stats.compaction_bytes),
            ("Varve_compactions", stats.compactions),
            ("Varve_flush_bytes", stats.flush_bytes),
            ("Varve_flushes", stats.flushes),
            ("Varve_log_bytes", stats.log_bytes),
            ("Varve_log_syncs", stats.log_syncs),
            ("Varve_log_written_bytes", stats.log_written_bytes),
            ("Varve_oldest_snapshot_seconds", stats.oldest_snapshot_age.as_secs()),
            ("Varve_snapshot_pinned_bytes", stats.snapshot_bytes),
            ("Varve_snapshots", stats.snapshots),
            ("Varve_table_bytes", stats.table_bytes),
            ("Varve_write_delays", stats.stalls.iter().map(|stall| stall.commits).sum()),
        ]
    }

    pub fn index_stats(&self, index: &Index) -> GroupStats {
        self.keyspaces.get(index.storage).group_stats(&index.id().to_be_bytes())
    }

    pub fn scheduler(&self) -> &Arc<Scheduler> {
        &self.scheduler
    }

    /// Only the first observer counts.
    pub fn set_wait_observer(&self, observer: Arc<dyn WaitObserver>) {
        self.scheduler.set_wait_observer(Arc::clone(&observer));
        self.waits.observer.get_or_init(|| observer);
    }

    /// Runs `work`, which may take long, with the wait observer told.
    pub fn blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        self.waits.blocking(work)
    }

    /// Roughly how much lies in `ranges`. It is read from the tree itself, so it is never stale.
    pub fn estimate(&self, index: &Index, ranges: &[KeyRange<'_>]) -> Estimate {
        let view = self.keyspaces.get(index.storage).view();
        let (mut entries, mut bytes, mut sampled) = (0, 0, 0);
        for range in ranges.iter().step_by(ranges.len().div_ceil(SAMPLED_RANGES).max(1)) {
            let estimate = view.estimate(range.lower, Some(range.upper));
            entries += estimate.entries;
            bytes += estimate.bytes;
            sampled += 1;
        }
        let scale = |total: u64| total.saturating_mul(ranges.len() as u64) / sampled.max(1);
        Estimate { entries: scale(entries), bytes: scale(bytes) }
    }

    /// Merges all of a table's files into the last level. Reads and writes go on meanwhile.
    pub fn compact(&self, table: &Table, signal: &Signal) -> Result<()> {
        let storage = table.clustered().storage;
        if storage.expires {
            drop(self.clock.snapshot());
            self.clock.move_horizon()?;
        }
        table.indexes().iter().try_for_each(|index| {
            let (lower, upper) = keys::index_bounds(index.id());
            let compacted =
                self.keyspaces.get(storage).compact_while(&lower, Some(&upper), &|| signal.check().is_ok());
            signal.check().and(compacted.map_err(errors::engine))
        })
    }

    pub(crate) fn edit_catalog(&self) -> CatalogEdit<'_> {
        CatalogEdit::new(self)
    }
}
