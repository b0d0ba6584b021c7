//! The time that reads lose to the shape of a tree, which flushes and compactions would give back.
//!
//! The unit is the time that compacting one byte takes, roughly 10 ns, so a total compares with a job's size.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Seeking in one more run.
pub(crate) const SEEK: u64 = 30;
/// Choosing between sources, or stepping over a dead entry.
pub(crate) const STEP: u64 = 8;
/// Taking a row from a memtable, whose rows are scattered in memory, beyond what it takes from a run.
pub(crate) const MEMTABLE_STEP: u64 = 25;
/// The same two in a long scan, which takes many rows at a time.
pub(crate) const WOVEN_STEP: u64 = 3;
pub(crate) const WOVEN_MEMTABLE_STEP: u64 = 6;
/// Probing a run that lacks the key.
pub(crate) const PROBE: u64 = 3;

/// A flush is this many times quicker than a merge.
pub(crate) const FLUSH_BYTES_PER_UNIT: u64 = 4;

/// Gets report for one key in this many, so that threads seldom touch the totals.
const SAMPLE: u64 = 64;

#[derive(Default)]
#[repr(align(64))]
pub(crate) struct ReadWaste {
    pub in_memtables: AtomicU64,
    pub in_runs: AtomicU64,
}

impl ReadWaste {
    #[inline]
    pub fn add(&self, in_memtables: u64, in_runs: u64) {
        for (total, amount) in [(&self.in_memtables, in_memtables), (&self.in_runs, in_runs)] {
            if amount > 0 {
                total.fetch_add(amount, Relaxed);
            }
        }
    }

    /// Notes a get of a key with this hash that probed one run in vain.
    #[inline]
    pub fn add_probe(&self, hash: u64) {
        if hash.is_multiple_of(SAMPLE) {
            self.add(0, PROBE * SAMPLE);
        }
    }

    /// Notes a compaction of `bytes`.
    pub fn repay(&self, bytes: u64) {
        self.in_runs.update(Relaxed, Relaxed, |total| total.saturating_sub(bytes));
    }
}
