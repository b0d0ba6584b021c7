//! fjall, with the shared settings.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use fjall::compaction::Leveled;
use fjall::config::{
    BlockSizePolicy, BloomConstructionPolicy, CompressionPolicy, FilterPolicy, FilterPolicyEntry,
    HashRatioPolicy, PinningPolicy,
};
use fjall::{CompressionType, Database, Keyspace, KeyspaceCreateOptions};

use super::{Engine, FILTER_BITS_PER_KEY, Settings};

pub struct Fjall {
    data: Keyspace,
    db: Database,
}

impl Engine for Fjall {
    fn open(path: &Path, settings: &Settings) -> Result<Self> {
        // Its cache cannot be charged for the memtables, so room is left for two.
        let cache_bytes = settings.memory_bytes - 2 * settings.memtable_bytes;
        let db = Database::builder(path).cache_size(cache_bytes as u64).open()?;
        let compression = if settings.compresses { CompressionType::Lz4 } else { CompressionType::None };
        let filter =
            FilterPolicyEntry::Bloom(BloomConstructionPolicy::BitsPerKey(FILTER_BITS_PER_KEY.into()));
        let options = KeyspaceCreateOptions::default()
            .max_memtable_size(settings.memtable_bytes as u64)
            .compaction_strategy(Arc::new(
                Leveled::default().with_table_target_size(settings.memtable_bytes as u64),
            ))
            .data_block_size_policy(BlockSizePolicy::all(settings.block_bytes.try_into()?))
            .data_block_compression_policy(CompressionPolicy::all(compression))
            .data_block_hash_ratio_policy(HashRatioPolicy::all(1.33))
            .filter_policy(FilterPolicy::all(filter))
            .filter_block_pinning_policy(PinningPolicy::all(true))
            .index_block_pinning_policy(PinningPolicy::all(true));
        Ok(Self { data: db.keyspace("data", || options)?, db })
    }

    fn writer(&self) -> impl FnMut(&[u8], &[u8]) -> Result<()> {
        |key, value| Ok(self.data.insert(key, value)?)
    }

    fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        Ok(self.data.get(key)?.map(|value| read(&value)))
    }

    fn multi_get(&self, keys: &[&[u8]], mut found: impl FnMut(usize, &[u8])) -> Result<()> {
        keys.iter().enumerate().try_for_each(|(at, key)| self.get(key, |value| found(at, value)).map(drop))
    }

    fn scan(&self, first: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result<()> {
        for row in self.data.range(first..) {
            let (key, value) = row.into_inner()?;
            if !visit(&key, &value) {
                break;
            }
        }
        Ok(())
    }

    /// There is no call that waits for compactions, so this waits until none has run for a moment.
    fn settle(&self) -> Result<()> {
        self.data.rotate_memtable_and_wait()?;
        loop {
            let completed = self.db.compactions_completed();
            thread::sleep(Duration::from_millis(20));
            if self.db.active_compactions() == 0 && self.db.compactions_completed() == completed {
                return Ok(());
            }
        }
    }
}
