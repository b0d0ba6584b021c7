//! One interface to every engine, and the settings that they share.
//!
//! Each commit reaches the operating system before it returns, and is not synced. Each read takes a fresh
//! snapshot, and copies no value that the engine can lend.

#[cfg(feature = "peers")]
mod fjall;
#[cfg(feature = "peers")]
mod lmdb;
#[cfg(feature = "peers")]
mod rocks;
mod varve;

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use varve_lsm::{Strategy, Tuning};

pub use self::varve::Varve;
#[cfg(feature = "peers")]
pub use self::{fjall::Fjall, lmdb::Lmdb, rocks::Rocks};

const FILTER_BITS_PER_KEY: u8 = 10;

/// With value files, values go there from this size.
const LARGE_VALUE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "lower")]
pub enum Kind {
    Varve,
    RocksDb,
    Fjall,
    Lmdb,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Varve => "Varve",
            Self::RocksDb => "RocksDB",
            Self::Fjall => "fjall",
            Self::Lmdb => "LMDB",
        }
    }

    /// Whether it has direct I/O, and a choice of strategy and of value files here.
    pub fn takes_every_setting(self) -> bool {
        matches!(self, Self::Varve | Self::RocksDb)
    }
}

/// Evaluates `$body` with `$engine` as the type of that kind, so that no timed call is a dynamic one.
macro_rules! with_engine {
    ($kind:expr, $engine:ident => $body:expr) => {
        match $kind {
            $crate::engines::Kind::Varve => {
                type $engine = $crate::engines::Varve;
                $body
            }
            #[cfg(feature = "peers")]
            $crate::engines::Kind::RocksDb => {
                type $engine = $crate::engines::Rocks;
                $body
            }
            #[cfg(feature = "peers")]
            $crate::engines::Kind::Fjall => {
                type $engine = $crate::engines::Fjall;
                $body
            }
            #[cfg(feature = "peers")]
            $crate::engines::Kind::Lmdb => {
                type $engine = $crate::engines::Lmdb;
                $body
            }
            #[cfg(not(feature = "peers"))]
            kind => anyhow::bail!("{} needs the feature `peers`", kind.title()),
        }
    };
}
pub(crate) use with_engine;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum ReadMode {
    Buffered,
    Direct,
    Mapped,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// For the block cache, the memtables, the indexes and the filters together.
    pub memory_bytes: usize,
    pub memtable_bytes: usize,
    pub block_bytes: usize,
    /// LZ4 in every level, or nothing.
    pub compresses: bool,
    /// As [`Strategy::name`] gives it.
    pub strategy: String,
    pub has_value_files: bool,
    pub read_mode: ReadMode,
    pub fits_in_memory: bool,
    /// Otherwise Varve counts a sample of its reads, which a single scan is seldom in.
    pub counts_every_read: bool,
}

impl Settings {
    /// Memtables take Varve's share of the budget, up to the size that RocksDB and fjall have by default.
    pub fn with_memory(memory_bytes: usize) -> Self {
        Self {
            memory_bytes,
            memtable_bytes: (memory_bytes / 8).min(64 << 20),
            block_bytes: Tuning::default().block_bytes,
            compresses: true,
            strategy: Strategy::Leveled.name().into(),
            has_value_files: false,
            read_mode: ReadMode::Buffered,
            fits_in_memory: true,
            counts_every_read: false,
        }
    }
}

pub trait Engine: Sized + Sync {
    fn open(path: &Path, settings: &Settings) -> Result<Self>;

    /// Gives a function that commits one key and value.
    fn writer(&self) -> impl FnMut(&[u8], &[u8]) -> Result<()>;

    fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>>;

    /// Shows `found` the position in `keys` and the value of each key that has one.
    fn multi_get(&self, keys: &[&[u8]], found: impl FnMut(usize, &[u8])) -> Result<()>;

    /// Shows `visit` the keys and values from `first` on, while it gives true.
    fn scan(&self, first: &[u8], visit: impl FnMut(&[u8], &[u8]) -> bool) -> Result<()>;

    /// Returns once every write is in synced data files, and the engine has no compaction due.
    fn settle(&self) -> Result<()>;

    /// The engine's own estimate of the compaction that is due.
    fn debt_bytes(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Runs `reads`, which says how many it made, and gives the engine's own count of key comparisons for one.
    fn comparisons_each(&self, reads: impl FnOnce() -> Result<u64>) -> Result<Option<f64>> {
        reads().map(|_| None)
    }
}
