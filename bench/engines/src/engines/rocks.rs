//! RocksDB, tuned for the shared settings.

use std::path::Path;

use anyhow::{Context, Result, bail};
use rocksdb::perf::{PerfContext, PerfMetric, PerfStatsLevel, set_perf_stats};
use rocksdb::{
    BlockBasedOptions, BlockBasedTablePinningTier, Cache, DB, DBCompactionStyle, DBCompressionType,
    DEFAULT_COLUMN_FAMILY_NAME, DataBlockIndexType, Options, ReadOptions, WaitForCompactOptions,
    WriteBufferManager, WriteOptions, properties,
};

use super::{Engine, FILTER_BITS_PER_KEY, LARGE_VALUE_BYTES, ReadMode, Settings};

pub struct Rocks {
    db: DB,
    read_options: ReadOptions,
}

fn table_options(settings: &Settings, cache: &Cache) -> BlockBasedOptions {
    let mut table = BlockBasedOptions::default();
    table.set_block_cache(cache);
    table.set_block_size(settings.block_bytes);
    table.set_bloom_filter(FILTER_BITS_PER_KEY.into(), false);
    table.set_data_block_index_type(DataBlockIndexType::BinaryAndHash);
    // Charged to the budget, but pinned, so that no read has to look them up.
    table.set_cache_index_and_filter_blocks(true);
    table.set_unpartitioned_pinning_tier(BlockBasedTablePinningTier::All);
    table
}

fn options(settings: &Settings) -> Result<Options> {
    // An entry size of 0 chooses the HyperClock cache that sizes its own table.
    let cache = Cache::new_hyper_clock_cache(settings.memory_bytes, 0);
    let mut options = Options::default();
    options.create_if_missing(true);
    options.set_block_based_table_factory(&table_options(settings, &cache));
    // With a size of 0 the manager sets no limit of its own, and only charges the memtables to the cache.
    options
        .set_write_buffer_manager(&WriteBufferManager::new_write_buffer_manager_with_cache(0, false, cache));
    options.set_write_buffer_size(settings.memtable_bytes);
    options.set_max_write_buffer_number(3);
    options.set_allow_concurrent_memtable_write(false);
    options.set_memtable_whole_key_filtering(true);
    options.set_memtable_prefix_bloom_ratio(0.02);

    // The default proportions: a file is as large as a memtable, and level 1 as level 0.
    options.set_target_file_size_base(settings.memtable_bytes as u64);
    options.set_max_bytes_for_level_base(4 * settings.memtable_bytes as u64);
    options.set_level_compaction_dynamic_level_bytes(true);
    options.set_max_background_jobs(4);
    options.set_max_subcompactions(2);
    options.set_bytes_per_sync(1 << 20);
    options.set_compression_type(if settings.compresses {
        DBCompressionType::Lz4
    } else {
        DBCompressionType::None
    });
    options.set_compaction_style(match settings.strategy.as_str() {
        "leveled" => DBCompactionStyle::Level,
        "universal" => DBCompactionStyle::Universal,
        other => bail!("RocksDB has no strategy like {other}"),
    });
    options.set_enable_blob_files(settings.has_value_files);
    options.set_enable_blob_gc(settings.has_value_files);
    options.set_min_blob_size(LARGE_VALUE_BYTES as u64);
    options.set_blob_file_size(settings.memtable_bytes as u64);
    options.set_use_direct_reads(settings.read_mode == ReadMode::Direct);
    options.set_use_direct_io_for_flush_and_compaction(settings.read_mode == ReadMode::Direct);
    options.set_allow_mmap_reads(settings.read_mode == ReadMode::Mapped);
    Ok(options)
}

impl Engine for Rocks {
    fn open(path: &Path, settings: &Settings) -> Result<Self> {
        let options = options(settings)?;
        // The batched multi-get wants a column family's handle, which only this way of opening gives.
        let db = DB::open_cf_with_opts(&options, path, [(DEFAULT_COLUMN_FAMILY_NAME, options.clone())])?;
        Ok(Self { db, read_options: ReadOptions::default() })
    }

    fn writer(&self) -> impl FnMut(&[u8], &[u8]) -> Result<()> {
        let options = WriteOptions::default();
        move |key, value| Ok(self.db.put_opt(key, value, &options)?)
    }

    fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        Ok(self.db.get_pinned_opt(key, &self.read_options)?.map(|value| read(&value)))
    }

    fn multi_get(&self, keys: &[&[u8]], mut found: impl FnMut(usize, &[u8])) -> Result<()> {
        let family = self.db.cf_handle(DEFAULT_COLUMN_FAMILY_NAME).context("no default column family")?;
        let values = self.db.batched_multi_get_cf_opt(family, keys, false, &self.read_options);
        for (at, value) in values.into_iter().enumerate() {
            if let Some(value) = value? {
                found(at, &value);
            }
        }
        Ok(())
    }

    fn scan(&self, first: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result<()> {
        let mut rows = self.db.raw_iterator();
        rows.seek(first);
        while rows.item().is_some_and(|(key, value)| visit(key, value)) {
            rows.next();
        }
        Ok(rows.status()?)
    }

    fn settle(&self) -> Result<()> {
        self.db.flush()?;
        Ok(self.db.wait_for_compact(&WaitForCompactOptions::default())?)
    }

    fn debt_bytes(&self) -> Result<Option<u64>> {
        Ok(self.db.property_int_value(properties::ESTIMATE_PENDING_COMPACTION_BYTES)?)
    }

    fn comparisons_each(&self, reads: impl FnOnce() -> Result<u64>) -> Result<Option<f64>> {
        set_perf_stats(PerfStatsLevel::EnableCount);
        let mut context = PerfContext::default();
        context.reset();
        let count = reads()?;
        Ok(Some(context.metric(PerfMetric::UserKeyComparisonCount) as f64 / count as f64))
    }
}
