//! Opening and closing a data folder, and what its transactions share.

use std::path::Path;
use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use varve_lsm::{Db, Durability, Estimate, Keyspace, KeyspaceOptions};
use varve_types::Result;

use crate::catalog::{Catalog, CatalogEdit};
use crate::errors;
use crate::keys::{self, KeyRange};
use crate::locks::WaitGraph;
use crate::memory::MemoryPool;
use crate::signal::{Signal, WaitObserver};
use crate::table::Table;
use crate::uncommitted::Shelves;

/// The most ranges that an estimate looks at. The rest are taken to be like them.
const SAMPLED_RANGES: usize = 8;

pub struct StoreOptions {
    pub engine: varve_lsm::Options,
    /// For the pending writes and locks of transactions, and the rows that statements hold.
    pub work_memory_bytes: usize,
}

impl StoreOptions {
    /// Divides one memory budget between the engine, work in progress, and all else.
    pub fn new(memory_bytes: usize, durability: Durability) -> Self {
        let engine =
            varve_lsm::Options { memory_bytes: memory_bytes / 10 * 7, durability, ..Default::default() };
        Self { engine, work_memory_bytes: memory_bytes / 4 }
    }
}

pub struct Store {
    pub(crate) db: Db,
    /// The entries of every index.
    pub(crate) data: Keyspace,
    /// The catalog's records.
    pub(crate) schema: Keyspace,
    pub(crate) catalog: ArcSwap<Catalog>,
    /// Held from reading the catalog to replacing it, and never while waiting for a table.
    pub(crate) changing_catalog: Mutex<()>,
    pub(crate) waits: Arc<WaitGraph>,
    pub(crate) named_locks: Arc<crate::session_locks::NamedLockSpace>,
    pub(crate) shelves: Shelves,
    memory: Arc<MemoryPool>,
}

impl Store {
    pub fn open(folder: &Path, mut options: StoreOptions) -> Result<Arc<Self>> {
        options.engine.prefix_len = Some(keys::filtered_prefix_len);
        options.engine.prefix_name = keys::PREFIX_RULE;
        let db = Db::open(folder, options.engine).map_err(errors::engine)?;
        let keyspace = |name| db.keyspace(name, KeyspaceOptions::default()).map_err(errors::engine);
        let store = Self {
            schema: keyspace("catalog")?,
            data: keyspace("data")?,
            db,
            catalog: ArcSwap::default(),
            changing_catalog: Mutex::new(()),
            waits: Arc::default(),
            named_locks: Arc::default(),
            shelves: Shelves::default(),
            memory: MemoryPool::new(options.work_memory_bytes),
        };
        store.catalog.store(Arc::new(Catalog::load(&store)?));
        Ok(Arc::new(store))
    }

    /// Saves the counters and closes the engine. Nothing can be committed afterwards.
    pub fn close(&self) -> Result<()> {
        let catalog = self.catalog();
        let mut tables = catalog.databases().flat_map(|database| database.tables.values());
        let saved = tables.try_for_each(|table| table.auto_increment().save(self));
        self.db.close().map_err(errors::engine).and(saved)
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.load_full()
    }

    pub fn memory(&self) -> &Arc<MemoryPool> {
        &self.memory
    }

    /// The engine underneath, for its log and statistics.
    pub fn engine(&self) -> &Db {
        &self.db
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

    /// Only the first observer counts.
    pub fn set_wait_observer(&self, observer: Arc<dyn WaitObserver>) {
        self.waits.observer.get_or_init(|| observer);
    }

    /// Runs `work`, which may take long, with the wait observer told.
    pub fn blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        self.waits.blocking(work)
    }

    /// Roughly how much lies in `ranges`. It is read from the tree itself, so it is never stale.
    pub fn estimate(&self, ranges: &[KeyRange<'_>]) -> Estimate {
        let view = self.data.view();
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
        table.indexes().iter().try_for_each(|index| {
            let (lower, upper) = keys::index_bounds(index.id());
            let compacted = self.data.compact_while(&lower, Some(&upper), &|| signal.check().is_ok());
            signal.check().and(compacted.map_err(errors::engine))
        })
    }

    pub(crate) fn edit_catalog(&self) -> CatalogEdit<'_> {
        CatalogEdit::new(self)
    }
}
