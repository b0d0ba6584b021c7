//! What the engine counts, and the report made from it.

use std::ops::AddAssign;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::SeqNo;
use crate::error::Error;
use crate::options::KeyspaceOptions;

const STRIPES: usize = 16;

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
#[repr(align(64))]
struct Stripe(Counter);

/// A counter for the read path, where threads must not share a cache line.
#[derive(Default)]
pub(crate) struct StripedCounter([Stripe; STRIPES]);

impl StripedCounter {
    #[inline]
    pub fn add(&self, amount: u64) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static STRIPE: usize = THREADS.fetch_add(1, Relaxed));
        self.0[STRIPE.with(|stripe| stripe % STRIPES)].0.add(amount);
    }

    pub fn get(&self) -> u64 {
        self.0.iter().map(|stripe| stripe.0.get()).sum()
    }
}

/// Most are described by the fields of [`Stats`].
#[derive(Default)]
pub(crate) struct Counters {
    pub commits: Counter,
    pub commit_bytes: Counter,
    pub log_written_bytes: Counter,
    pub log_syncs: Counter,
    pub cache_hits: StripedCounter,
    pub cache_misses: StripedCounter,
    pub flushes: Counter,
    pub compactions: Counter,
    /// The keys and values that merges have taken in, counted as they go.
    pub merged_bytes: Counter,
    pub files_moved: Counter,
    pub files_dropped: Counter,
    pub paced_micros: Counter,
    /// By [`StallCause`].
    pub stalled_commits: [Counter; 3],
    pub stalled_micros: [Counter; 3],
}

/// A database's sizes now, and its counts since it was opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// The last commit that readers see.
    pub published_seq: SeqNo,
    /// The last commit that is in tables.
    pub flushed_seq: SeqNo,
    /// The first sequence number that is still in the log.
    pub log_first_seq: SeqNo,
    /// The size on disk of all tables and value files.
    pub table_bytes: u64,
    /// The size on disk of the log.
    pub log_bytes: u64,
    /// How many different snapshots are held.
    pub snapshots: u64,
    /// The age of the oldest, to about a second.
    pub oldest_snapshot_age: Duration,
    /// How many operations have been published since it was taken.
    pub oldest_snapshot_lag: u64,
    /// About how much disk compaction has had to keep for their sake. Versions that it has yet to reach do not count.
    pub snapshot_bytes: u64,
    /// Memory in cached blocks.
    pub cache_bytes: u64,
    /// Memory in the indexes and filters that are paged in.
    pub index_bytes: u64,
    /// Memory that cannot be evicted: memtables, and what is known of each file.
    pub reserved_bytes: u64,
    /// Commits logged.
    pub commits: u64,
    /// The size of their batches and notes.
    pub commit_bytes: u64,
    /// Bytes appended to the log, after compression.
    pub log_written_bytes: u64,
    /// Syncs of the log.
    pub log_syncs: u64,
    /// Blocks that reads found in the cache.
    pub cache_hits: u64,
    /// Blocks that reads fetched from files.
    pub cache_misses: u64,
    /// Flushes finished.
    pub flushes: u64,
    /// Bytes of files that they wrote.
    pub flush_bytes: u64,
    /// Steps of merges finished.
    pub compactions: u64,
    /// Bytes of tables that they read.
    pub compaction_read_bytes: u64,
    /// Bytes of files that they wrote.
    pub compaction_bytes: u64,
    /// The time for which they gave way to queries.
    pub compaction_paused: Duration,
    /// Tables that changed run without being rewritten.
    pub files_moved: u64,
    /// Tables that a range delete freed without their being read.
    pub files_dropped: u64,
    /// What commits have lost to each cause.
    pub stalls: Vec<Stall>,
    /// Why writes are refused, or why the last flush or compaction failed.
    pub background_error: Option<Error>,
    /// Each keyspace, in order of creation.
    pub keyspaces: Vec<KeyspaceStats>,
}

/// Why a commit had to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StallCause {
    /// It was slowed to the rate that compaction keeps up with.
    CompactionBehind,
    /// It was slowed because the memtables were filling before the last flush had ended.
    FlushBehind,
    /// It was stopped until that flush ended.
    MemtablesFull,
}

impl StallCause {
    pub(crate) const ALL: [Self; 3] = [Self::CompactionBehind, Self::FlushBehind, Self::MemtablesFull];

    /// A few words for a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::CompactionBehind => "compaction behind",
            Self::FlushBehind => "flush behind",
            Self::MemtablesFull => "memtables full",
        }
    }
}

/// The waits that had one cause.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stall {
    /// The cause.
    pub cause: StallCause,
    /// How many commits waited.
    pub commits: u64,
    /// For how long, together.
    pub time: Duration,
}

/// The shape and the traffic of one keyspace's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KeyspaceStats {
    /// The keyspace's name.
    pub name: String,
    /// Its settings.
    pub options: KeyspaceOptions,
    /// Range deletes that have been flushed and may still hide something.
    pub range_tombstones: usize,
    /// Its runs, newest first. Level 0 may have several, and each other level has at most one.
    pub runs: Vec<RunStats>,
    /// The levels that have data or have had traffic. Under a tiered strategy every new run is in level 0.
    pub levels: Vec<LevelStats>,
    /// Its value files count in `files`, `bytes` and `index_bytes`.
    pub size: Size,
    /// Since the database was opened.
    pub traffic: Traffic,
    /// About how many bytes compaction must merge to catch up.
    pub debt_bytes: u64,
    /// What its strategy costs.
    pub amplification: Amplification,
}

/// The part of a keyspace whose keys begin alike. Its size is an estimate, without the memtables.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupStats {
    /// A file that it shares counts whole in `files`, and by its share in the rest.
    pub size: Size,
    /// Since the database was opened.
    pub traffic: Traffic,
    /// What the keyspace's strategy costs it.
    pub amplification: Amplification,
}

/// One level of a tree.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LevelStats {
    /// From 0, where flushes arrive, to 6.
    pub level: u8,
    /// How many runs it has.
    pub runs: usize,
    /// Of its tables.
    pub size: Size,
    /// What was written to it, and what reads did in it. A read counts once for each of its runs.
    pub traffic: Traffic,
}

/// The size of one sorted run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunStats {
    /// From 0, where flushes arrive, to 6.
    pub level: u8,
    /// Of its tables.
    pub size: Size,
}

/// The four costs of a way to store data.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Amplification {
    /// See [`Traffic::read_amplification`].
    pub read: f64,
    /// See [`Traffic::write_amplification`].
    pub write: f64,
    /// What is stored for each byte that a full compaction would leave, estimated from sketches of the keys.
    pub space: f64,
    /// The share of the data, before compression, that must be in memory for a get to read one block at most.
    pub cache: f64,
}

/// Declares a set of totals that can be added up.
macro_rules! totals {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl AddAssign<&Self> for $name {
            #[inline]
            fn add_assign(&mut self, other: &Self) {
                $(self.$field += &other.$field;)*
            }
        }
    };
}

totals! {
    /// How much some files hold.
    Size {
        /// How many they are.
        files: u64,
        /// On disk.
        bytes: u64,
        /// Before compression, and without large values.
        plain_bytes: u64,
        /// Versions of keys, deletions included.
        entries: u64,
        /// Point deletions.
        deletions: u64,
        /// The large values that they point to, before compression.
        value_bytes: u64,
        /// The memory that all their indexes and filters would take.
        index_bytes: u64,
    }
}

totals! {
    /// Bytes in and out, and the costs of reads. The log and ingested files are not counted.
    Traffic {
        /// The keys and values that were written and have been flushed, before compression.
        written_bytes: u64,
        /// What flushes put on disk.
        flush_bytes: u64,
        /// What merges took from tables on disk.
        compaction_read_bytes: u64,
        /// What merges put on disk.
        compaction_bytes: u64,
        /// The keys and values that flushes and merges wrote, before compression.
        plain_output_bytes: u64,
        /// Point reads, each key of a multi-get included.
        gets: ReadCost,
        /// Finding the first row of a scan, or the first after a seek.
        seeks: ReadCost,
        /// Each further row.
        nexts: ReadCost,
    }
}

totals! {
    /// What some reads have cost together, estimated from a sample of them.
    ReadCost {
        /// How many they were.
        count: u64,
        /// Three-way comparisons of two keys, or of fixed-width parts of them.
        comparisons: u64,
        /// Bloom filters asked.
        filter_probes: u64,
        /// Blocks used, cached or not.
        blocks: u64,
        /// Reads of files, which the operating system may have had cached.
        storage_reads: u64,
    }
}

impl Size {
    pub(crate) const NONE: Self =
        Self { files: 0, bytes: 0, plain_bytes: 0, entries: 0, deletions: 0, value_bytes: 0, index_bytes: 0 };
}

impl Traffic {
    /// How many times a written byte has gone into a file, besides the log. Zero before any has.
    pub fn write_amplification(&self) -> f64 {
        if self.written_bytes == 0 { 0.0 } else { self.plain_output_bytes as f64 / self.written_bytes as f64 }
    }

    /// The blocks that a get or a seek has needed. Zero before there has been one.
    pub fn read_amplification(&self) -> f64 {
        (self.gets.blocks + self.seeks.blocks) as f64 / (self.gets.count + self.seeks.count).max(1) as f64
    }

    pub(crate) fn reads_times(&self, times: u64) -> Self {
        let [gets, seeks, nexts] =
            [self.gets, self.seeks, self.nexts].map(|cost| cost.zip(&cost, |it, _| it * times));
        Self { gets, seeks, nexts, ..Self::default() }
    }
}

impl ReadCost {
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        self.zip(earlier, |now, then| now - then)
    }

    fn zip(&self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            count: combine(self.count, other.count),
            comparisons: combine(self.comparisons, other.comparisons),
            filter_probes: combine(self.filter_probes, other.filter_probes),
            blocks: combine(self.blocks, other.blocks),
            storage_reads: combine(self.storage_reads, other.storage_reads),
        }
    }
}
