//! Varve, at its defaults but for the shared settings.

use std::path::Path;

use anyhow::{Context, Result};
use varve_lsm::{
    Batch, Compression, Db, Direction, Durability, Keyspace, KeyspaceOptions, KeyspaceStats, Options,
    Strategy, Tuning, fs,
};

use super::{Engine, FILTER_BITS_PER_KEY, LARGE_VALUE_BYTES, ReadMode, Settings};

pub struct Varve {
    pub data: Keyspace,
    pub db: Db,
}

impl Varve {
    pub fn with_options(path: &Path, options: Options, keyspace: KeyspaceOptions) -> Result<Self> {
        let db = Db::open(path, options)?;
        Ok(Self { data: db.keyspace("data", keyspace)?, db })
    }

    fn total(&self, count: impl Fn(&KeyspaceStats) -> u64) -> u64 {
        self.db.stats().keyspaces.iter().map(count).sum()
    }

    pub fn files(&self) -> u64 {
        self.total(|stats| stats.size.files)
    }
}

impl Engine for Varve {
    fn open(path: &Path, settings: &Settings) -> Result<Self> {
        let options = Options {
            memory_bytes: settings.memory_bytes,
            durability: Durability::Write,
            read_mode: match settings.read_mode {
                ReadMode::Buffered => fs::ReadMode::Buffered,
                ReadMode::Direct => fs::ReadMode::Direct,
                ReadMode::Mapped => fs::ReadMode::Mapped,
            },
            tuning: Tuning {
                max_memtable_bytes: settings.memtable_bytes,
                block_bytes: settings.block_bytes,
                filter_bits_per_key: FILTER_BITS_PER_KEY.into(),
                sample_one_read_in: if settings.counts_every_read {
                    1
                } else {
                    Tuning::default().sample_one_read_in
                },
                ..Tuning::default()
            },
            ..Options::default()
        };
        let strategy = Strategy::ALL.into_iter().find(|strategy| strategy.name() == settings.strategy);
        let keyspace = KeyspaceOptions {
            strategy: strategy.context("no such strategy")?,
            compression: if settings.compresses { Compression::Lz4 } else { Compression::None },
            large_value_bytes: if settings.has_value_files { LARGE_VALUE_BYTES } else { usize::MAX },
            ..KeyspaceOptions::default()
        };
        Self::with_options(path, options, keyspace)
    }

    fn writer(&self) -> impl FnMut(&[u8], &[u8]) -> Result<()> {
        let mut batch = Batch::new();
        move |key, value| {
            batch.clear();
            batch.put(self.data.id(), key, value);
            Ok(self.db.write(&batch).map(drop)?)
        }
    }

    fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        Ok(self.data.view().get_with(key, read)?)
    }

    fn multi_get(&self, keys: &[&[u8]], mut found: impl FnMut(usize, &[u8])) -> Result<()> {
        self.data.view().multi_get(keys, |at, value| {
            found(at, value);
            Ok(())
        })
    }

    fn scan(&self, first: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result<()> {
        let mut rows = self.data.view().iter(first, None, Direction::Forward);
        while rows.next()?.is_some_and(|(key, value)| visit(key, value)) {}
        Ok(())
    }

    fn settle(&self) -> Result<()> {
        self.db.flush()?;
        Ok(self.data.settle()?)
    }

    fn debt_bytes(&self) -> Result<Option<u64>> {
        Ok(Some(self.total(|stats| stats.debt_bytes)))
    }

    fn comparisons_each(&self, reads: impl FnOnce() -> Result<u64>) -> Result<Option<f64>> {
        let so_far = || {
            self.total(|KeyspaceStats { traffic, .. }| {
                traffic.gets.comparisons + traffic.seeks.comparisons + traffic.nexts.comparisons
            })
        };
        let (before, count) = (so_far(), reads()?);
        Ok(Some((so_far() - before) as f64 / count as f64))
    }
}
