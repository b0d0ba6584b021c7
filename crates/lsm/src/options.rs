//! What a user chooses when opening a database or a keyspace.

use std::sync::Arc;
use std::time::Duration;

use crate::SeqNo;
use crate::fs::{FileSystem, OsFs, ReadMode};

/// When a commit is acknowledged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// After the log is synced: the commit survives a power cut.
    #[default]
    Fsync,
    /// After the log is written: the commit survives a killed process. The log is synced once a second.
    Write,
}

/// Says how many leading bytes of a key are its prefix, if it has one.
///
/// If it returns `Some(n)` for a key, it must return `Some(n)` for every key that starts with those `n`
/// bytes.
pub type PrefixLen = fn(&[u8]) -> Option<usize>;

/// Settings for [`Db::open`](crate::Db::open). More may come, so end a literal with `..Options::default()`.
#[derive(Clone)]
pub struct Options {
    /// Where the files live.
    pub fs: Arc<dyn FileSystem>,
    /// One budget for the block cache, the memtables, and the tables' indexes and filters.
    pub memory_bytes: usize,
    /// When a commit is acknowledged.
    pub durability: Durability,
    /// How tables are read.
    pub read_mode: ReadMode,
    /// How many leading bytes of a key, up to 8, name the group that its traffic is also counted for.
    /// See [`Keyspace::group_stats`](crate::Keyspace::group_stats).
    #[doc(hidden)]
    pub group_bytes: usize,
    /// Chooses the prefixes that go into filters, so that a scan within one prefix skips files.
    pub prefix_len: Option<PrefixLen>,
    /// The name of `prefix_len`. Change it whenever that function changes: prefix filters made under
    /// another name, or under an empty one, are ignored.
    pub prefix_name: &'static str,
    /// The first setting of [`Db::retain_log`](crate::Db::retain_log), in force before anything is deleted.
    pub retain_log_from: Option<SeqNo>,
    /// The last run had a [`Gate`](crate::Gate). The commits that the log does not show to have passed it stay
    /// unpublished, with any that follow, until [`Db::set_gate`](crate::Db::set_gate) is called.
    #[doc(hidden)]
    pub was_gated: bool,
    /// The commits after this one are removed from the log as it is opened. None of them may have been published.
    #[doc(hidden)]
    pub discard_after: Option<SeqNo>,
    /// Internal thresholds.
    #[doc(hidden)]
    pub tuning: Tuning,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fs: Arc::new(OsFs),
            memory_bytes: 256 << 20,
            durability: Durability::default(),
            read_mode: ReadMode::default(),
            group_bytes: 0,
            prefix_len: None,
            prefix_name: "",
            retain_log_from: None,
            was_gated: false,
            discard_after: None,
            tuning: Tuning::default(),
        }
    }
}

impl Options {
    /// The size at which the memtables are frozen. Two sets exist while one is being flushed.
    pub(crate) fn memtable_bytes(&self) -> usize {
        (self.memory_bytes / 8).max(64 << 10).min(self.tuning.max_memtable_bytes).clamp(1, 1 << 30)
    }

    /// Files much larger than a flush would make each merge of a small level a single step, for one thread.
    pub(crate) fn file_bytes(&self) -> u64 {
        self.tuning.file_bytes.min(self.memtable_bytes().max(1 << 20) as u64)
    }

    pub(crate) fn prefix_of<'k>(&self, key: &'k [u8]) -> Option<&'k [u8]> {
        key.get(..self.prefix_len?(key)?)
    }
}

/// Internal thresholds. They change speed and space, never an answer, and all work when tiny.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The memtables are frozen at this size or at an eighth of the memory budget, whichever is less.
    pub max_memtable_bytes: usize,
    /// The memtables are also frozen once they hold this many range deletes.
    pub max_memtable_range_deletes: usize,
    /// The size of a table's block before compression.
    pub block_bytes: usize,
    /// The size of a table file before compression, unless the memtables are smaller.
    pub file_bytes: u64,
    /// Bloom filter bits for each key and prefix.
    pub filter_bits_per_key: usize,
    /// The number of level-0 runs that starts a compaction. The other strategies scale their widths by it.
    pub level0_runs: usize,
    /// How many times larger each level is than the one above.
    pub level_ratio: u64,
    /// The size at which the log moves to a new segment.
    pub segment_bytes: u64,
    /// Smaller log records are never compressed.
    pub log_compress_bytes: usize,
    /// The manifest is rewritten once it has grown by this much and has doubled.
    pub manifest_bytes: u64,
    /// The most table files kept open.
    pub open_files: usize,
    /// Compaction threads. With none, only
    /// [`Keyspace::compact`](crate::Keyspace::compact) and [`Keyspace::settle`](crate::Keyspace::settle) compact.
    pub compaction_threads: usize,
    /// What compaction may read and write in a second while queries read files, unless it is behind.
    pub background_bytes_per_second: u64,
    /// The costs of reads are counted for one in this many.
    pub sample_one_read_in: u32,
    /// How often the log is synced under [`Durability::Write`], and housekeeping runs.
    pub tick: Duration,
    /// After this many ticks without a commit the database is idle, and tidies itself.
    pub idle_ticks: u32,
    /// What only snapshots of this age see is moved out of the way of other readers.
    pub old_snapshot: Duration,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            max_memtable_bytes: 256 << 20,
            max_memtable_range_deletes: 256,
            block_bytes: 16 << 10,
            file_bytes: 64 << 20,
            filter_bits_per_key: 10,
            level0_runs: 4,
            level_ratio: 10,
            segment_bytes: 64 << 20,
            log_compress_bytes: 1024,
            manifest_bytes: 1 << 20,
            open_files: 512,
            compaction_threads: std::thread::available_parallelism()
                .map_or(3, |cores| (cores.get() / 2).clamp(3, 16)),
            background_bytes_per_second: 128 << 20,
            sample_one_read_in: 128,
            tick: Duration::from_secs(1),
            idle_ticks: 10,
            old_snapshot: Duration::from_secs(10),
        }
    }
}

impl Tuning {
    /// Sizes for tests: a few thousand writes reach deep levels and rotate the log and the manifest.
    pub fn tiny() -> Self {
        Self {
            max_memtable_bytes: 8 << 10,
            max_memtable_range_deletes: 8,
            block_bytes: 256,
            file_bytes: 2 << 10,
            level0_runs: 2,
            level_ratio: 3,
            segment_bytes: 4 << 10,
            log_compress_bytes: 64,
            manifest_bytes: 512,
            open_files: 8,
            compaction_threads: 2,
            sample_one_read_in: 1,
            ..Self::default()
        }
    }
}

/// How a keyspace arranges its runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// One run for each level, with the levels' sizes derived from the last.
    #[default]
    Leveled,
    /// Runs in commit order, of which neighbours of like size are merged.
    Universal,
    /// Runs of like size are merged whatever their order, the most read first.
    SizeTiered,
    /// Of all stretches of neighbours, the one that removes the most runs for the fewest bytes.
    Exploring,
}

impl Strategy {
    /// Every strategy.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Leveled, Self::Universal, Self::SizeTiered, Self::Exploring];

    /// What the manual calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Leveled => "leveled",
            Self::Universal => "universal",
            Self::SizeTiered => "size-tiered",
            Self::Exploring => "exploring",
        }
    }
}

/// How a keyspace compresses its blocks. A block that would shrink only a little is stored plain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// LZ4 in the upper levels and zstd in the last.
    #[default]
    Auto,
    /// No compression.
    None,
    /// LZ4 in every level.
    Lz4,
    /// zstd in every level.
    Zstd,
}

impl Compression {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::None => "none",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}

/// Settings for [`Db::keyspace`](crate::Db::keyspace). They are stored with the keyspace. More may come, so end a
/// literal with `..KeyspaceOptions::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyspaceOptions {
    /// The compaction strategy.
    pub strategy: Strategy,
    /// The compression of new files.
    pub compression: Compression,
    /// The most space that the keyspace should take, in percent of its live data. A lower goal costs more writes.
    pub space_goal_percent: u32,
    /// Under [`Strategy::Exploring`], or with a [`CompactionFilter`](crate::CompactionFilter), everything is
    /// merged when a file is this old.
    pub max_age: Duration,
    /// Values of this size or more are kept in value files, which merges do not rewrite.
    pub large_value_bytes: usize,
    #[doc(hidden)]
    pub more: More,
}

/// Cannot be named outside the crate. Unlike `#[non_exhaustive]`, it allows a literal that ends in `..default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct More;

impl Default for KeyspaceOptions {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            compression: Compression::default(),
            space_goal_percent: 150,
            max_age: Duration::from_secs(7 * 24 * 3600),
            large_value_bytes: 4096,
            more: More,
        }
    }
}

impl KeyspaceOptions {
    /// A goal that left no room at all would have every write rewrite the tree.
    pub(crate) fn space_goal(&self) -> f64 {
        f64::from(self.space_goal_percent.max(102)) / 100.0
    }
}
