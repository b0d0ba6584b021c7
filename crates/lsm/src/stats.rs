//! What the engine counts, and the report made from it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::SeqNo;
use crate::engine::Engine;
use crate::error::Error;
use crate::run::Run;
use crate::tree::Tree;

const STRIPES: usize = 16;

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    fn get(&self) -> u64 {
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

    fn get(&self) -> u64 {
        self.0.iter().map(|stripe| stripe.0.get()).sum()
    }
}

/// Described by the fields of [`Stats`].
#[derive(Default)]
pub(crate) struct Counters {
    pub commits: Counter,
    pub commit_bytes: Counter,
    pub log_written_bytes: Counter,
    pub log_syncs: Counter,
    pub cache_hits: StripedCounter,
    pub cache_misses: StripedCounter,
    pub flushes: Counter,
    pub flush_bytes: Counter,
    pub compactions: Counter,
    pub compaction_read_bytes: Counter,
    pub compaction_bytes: Counter,
    pub files_moved: Counter,
    pub files_dropped: Counter,
    pub write_delays: Counter,
    pub write_stalls: Counter,
    pub stall_micros: Counter,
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
    /// The size on disk of all tables.
    pub table_bytes: u64,
    /// The size on disk of the log.
    pub log_bytes: u64,
    /// Memory in cached blocks.
    pub cache_bytes: u64,
    /// Memory in memtables, indexes and filters, which the cache makes room for.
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
    /// Bytes of tables that they wrote.
    pub flush_bytes: u64,
    /// Merges finished.
    pub compactions: u64,
    /// Bytes of tables that they replaced.
    pub compaction_read_bytes: u64,
    /// Bytes of tables that they wrote.
    pub compaction_bytes: u64,
    /// Tables that changed level without being rewritten.
    pub files_moved: u64,
    /// Tables that a range delete freed without their being read.
    pub files_dropped: u64,
    /// Commits that the throttle delayed.
    pub write_delays: u64,
    /// Commits that had to wait for a flush to end.
    pub write_stalls: u64,
    /// The time that commits lost to both.
    pub stall_time: Duration,
    /// Why writes are refused, or why the last flush or compaction failed.
    pub background_error: Option<Error>,
    /// Each keyspace, in order of creation.
    pub keyspaces: Vec<KeyspaceStats>,
}

/// The shape of one keyspace's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KeyspaceStats {
    /// The keyspace's name.
    pub name: String,
    /// Range deletes that have been flushed and may still hide something.
    pub range_tombstones: usize,
    /// Its runs, newest first. Level 0 may have several, and each other level has at most one.
    pub runs: Vec<RunStats>,
}

/// The size of one sorted run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RunStats {
    /// From 0, where flushes arrive, to 6.
    pub level: u8,
    /// The number of tables.
    pub files: usize,
    /// Their size on disk.
    pub bytes: u64,
    /// Their size before compression.
    pub plain_bytes: u64,
    /// Versions of keys, deletions included.
    pub entries: u64,
    /// Point deletions.
    pub deletions: u64,
}

impl KeyspaceStats {
    fn of(tree: &Tree) -> Self {
        let version = tree.version();
        let of_run = |run: &Run| RunStats {
            level: run.id.level,
            files: run.tables.len(),
            bytes: run.tables.iter().map(|table| table.size).sum(),
            plain_bytes: run.plain_bytes,
            entries: run.tables.iter().map(|table| table.properties.entries).sum(),
            deletions: run.tables.iter().map(|table| table.properties.deletions).sum(),
        };
        let runs = version.runs.iter().map(|run| of_run(run)).collect();
        Self { name: tree.name.clone(), range_tombstones: version.tombstones.len(), runs }
    }
}

impl Engine {
    pub fn stats(&self) -> Stats {
        let (counters, cache) = (&self.folder.counters, &self.folder.cache);
        let keyspaces: Vec<_> = self.trees().iter().map(|tree| KeyspaceStats::of(tree)).collect();
        let (log_first_seq, log_bytes) = self.log.extent();
        let writer = self.writer.lock();
        let (flushed_seq, flush_error) =
            (writer.flushed_seq, writer.flush_failure.clone().map(|(_, error)| error));
        drop(writer);
        Stats {
            published_seq: self.timeline.published(),
            flushed_seq,
            log_first_seq,
            table_bytes: keyspaces.iter().flat_map(|keyspace| &keyspace.runs).map(|run| run.bytes).sum(),
            log_bytes,
            cache_bytes: cache.used_bytes() as u64,
            reserved_bytes: cache.reserved_bytes() as u64,
            commits: counters.commits.get(),
            commit_bytes: counters.commit_bytes.get(),
            log_written_bytes: counters.log_written_bytes.get(),
            log_syncs: counters.log_syncs.get(),
            cache_hits: counters.cache_hits.get(),
            cache_misses: counters.cache_misses.get(),
            flushes: counters.flushes.get(),
            flush_bytes: counters.flush_bytes.get(),
            compactions: counters.compactions.get(),
            compaction_read_bytes: counters.compaction_read_bytes.get(),
            compaction_bytes: counters.compaction_bytes.get(),
            files_moved: counters.files_moved.get(),
            files_dropped: counters.files_dropped.get(),
            write_delays: counters.write_delays.get(),
            write_stalls: counters.write_stalls.get(),
            stall_time: Duration::from_micros(counters.stall_micros.get()),
            background_error: self
                .pipeline
                .check()
                .err()
                .or(flush_error)
                .or(self.compaction_failure.lock().clone()),
            keyspaces,
        }
    }
}
