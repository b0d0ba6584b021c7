//! Opening and closing a data folder, and what its transactions share.

use std::path::Path;
use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use varve_lsm::{Db, Durability, Estimate, GroupStats, Keyspace, KeyspaceOptions};
use varve_types::Result;

use crate::accounts::AccountBook;
use crate::catalog::{Catalog, CatalogEdit};
use crate::clock::{Clock, Ticker};
use crate::errors;
use crate::expiry::ExpiryFilter;
use crate::index::Index;
use crate::keys::{self, KeyRange};
use crate::keyspaces::Keyspaces;
use crate::locks::WaitGraph;
use crate::memory::MemoryPool;
use crate::signal::{Signal, WaitObserver};
use crate::table::Table;
use crate::uncommitted::Shelves;

/// The most ranges that an estimate looks at. The rest are taken to be like them.
const SAMPLED_RANGES: usize = 8;
const CATALOG_KEYSPACE: &str = "catalog";
const LOG_FOLDER: &str = "log";

pub struct StoreOptions {
    pub engine: varve_lsm::Options,
    /// For the pending writes and locks of transactions, and the rows that statements hold.
    pub work_memory_bytes: usize,
    /// The folder is opened to be examined: it is not made if it is missing, and nothing is compacted or expires.
    pub is_inspection: bool,
}

impl StoreOptions {
    /// Divides one memory budget between the engine, work in progress, and all else.
    pub fn new(memory_bytes: usize, durability: Durability) -> Self {
        let engine =
            varve_lsm::Options { memory_bytes: memory_bytes / 10 * 7, durability, ..Default::default() };
        Self { engine, work_memory_bytes: memory_bytes / 4, is_inspection: false }
    }
}

pub struct Store {
    /// Absent in an inspection.
    ticker: Option<Ticker>,
    pub(crate) db: Arc<Db>,
    pub(crate) keyspaces: Keyspaces,
    pub(crate) clock: Arc<Clock>,
    /// The catalog's records.
    pub(crate) schema: Keyspace,
    pub(crate) catalog: ArcSwap<Catalog>,
    /// Held from reading the catalog to replacing it, and never while waiting for a table.
    pub(crate) changing_catalog: Mutex<()>,
    pub(crate) account_book: AccountBook,
    pub(crate) waits: Arc<WaitGraph>,
    pub(crate) named_locks: Arc<crate::session_locks::NamedLockSpace>,
    pub(crate) barriers: crate::read_lock::Barriers,
    pub(crate) shelves: Shelves,
    memory: Arc<MemoryPool>,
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
        let clock = Clock::load(&db, &schema, fs)?;
        let store = Self {
            ticker: (!options.is_inspection).then(Ticker::default),
            keyspaces: Keyspaces::new(&db, ExpiryFilter::new(&clock.horizon)),
            clock,
            schema,
            db,
            catalog: ArcSwap::default(),
            changing_catalog: Mutex::new(()),
            account_book: AccountBook::default(),
            waits: Arc::default(),
            named_locks: Arc::default(),
            barriers: Default::default(),
            shelves: Shelves::default(),
            memory: MemoryPool::new(options.work_memory_bytes),
        };
        store.set_catalog(Catalog::load(&store)?);
        store.load_accounts()?;
        Ok(Arc::new(store))
    }

    /// Saves the counters and closes the engine. Nothing can be committed afterwards.
    pub fn close(&self) -> Result<()> {
        self.ticker.iter().for_each(Ticker::stop);
        let saved = self.catalog().tables().try_for_each(|table| table.auto_increment().save(self));
        self.db.close().map_err(errors::engine).and(saved)
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.load_full()
    }

    pub(crate) fn set_catalog(&self, catalog: Catalog) {
        if let Some(ticker) = &self.ticker {
            ticker.set_running(&self.clock, catalog.has_expiring_tables());
        }
        self.catalog.store(Arc::new(catalog));
    }

    pub fn memory(&self) -> &Arc<MemoryPool> {
        &self.memory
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
            ("Varve_table_bytes", stats.table_bytes),
            ("Varve_write_delays", stats.stalls.iter().map(|stall| stall.commits).sum()),
        ]
    }

    pub fn index_stats(&self, index: &Index) -> GroupStats {
        self.keyspaces.get(index.storage).group_stats(&index.id().to_be_bytes())
    }

    /// Only the first observer counts.
    pub fn set_wait_observer(&self, observer: Arc<dyn WaitObserver>) {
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
