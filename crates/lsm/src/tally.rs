//! What the reads on this thread have cost so far. Counting here takes one instruction and shares
//! no cache line; a sample of reads carry the difference to their tree's [ledger](crate::ledger).

use std::cell::Cell;

use crate::stats::ReadCost;

struct Tally {
    comparisons: Cell<u64>,
    filter_probes: Cell<u64>,
    blocks: Cell<u64>,
    storage_reads: Cell<u64>,
    random: Cell<u32>,
}

thread_local!(static TALLY: Tally = const {
    Tally {
        comparisons: Cell::new(0),
        filter_probes: Cell::new(0),
        blocks: Cell::new(0),
        storage_reads: Cell::new(0),
        random: Cell::new(0),
    }
});

/// Of two keys, or of their heads.
#[inline(always)]
pub(crate) fn comparisons(count: u32) {
    TALLY.with(|tally| tally.comparisons.update(|sum| sum + u64::from(count)));
}

#[inline(always)]
pub(crate) fn filter_probe() {
    TALLY.with(|tally| tally.filter_probes.update(|sum| sum + 1));
}

#[inline(always)]
pub(crate) fn block() {
    TALLY.with(|tally| tally.blocks.update(|sum| sum + 1));
}

pub(crate) fn storage_read() {
    TALLY.with(|tally| tally.storage_reads.update(|sum| sum + 1));
}

pub(crate) fn so_far() -> ReadCost {
    TALLY.with(|tally| ReadCost {
        count: 0,
        comparisons: tally.comparisons.get(),
        filter_probes: tally.filter_probes.get(),
        blocks: tally.blocks.get(),
        storage_reads: tally.storage_reads.get(),
    })
}

/// True once in `one_in` calls, at random so that no rhythm of a workload can hide a kind of read.
#[inline(always)]
pub(crate) fn is_sampled(one_in: u32) -> bool {
    TALLY.with(|tally| {
        tally.random.update(|state| state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
        (u64::from(tally.random.get()) * u64::from(one_in)) >> 32 == 0
    })
}
