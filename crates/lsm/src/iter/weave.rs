//! The merge for sources whose keys are finely mixed, where there are no stretches to find.
//!
//! Each source fills a *lane* with its next entries, in a tight loop that seldom reads them. The lanes are then
//! merged into a batch of rows with no branch on who wins, which a processor could not predict.
//!
//! Invariants:
//! - A lane's entries lie in its memtable, or in the block that its cursor is in, and until a failure no lane is empty.
//! - Before a cursor leaves a block, the block is put in `held`. It stays there as long as the batch does.
//! - The lanes are in the order of their sources, so of equal keys the first is the newest.

#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ptr::NonNull;

use super::{Direction, Scan, Source};
use crate::error::{Error, Result};
use crate::key::{self, Tag};
use crate::ledger::Meter;
use crate::platform::prefetch;
use crate::table::OwnedBlock;
use crate::tree::Contents;
use crate::{read_waste, tally};

/// Every row takes a look at every lane, so with more the ordered merge is faster.
pub(super) const MAX_LANES: usize = 10;
const LANE_ENTRIES: usize = 96;
/// Batches start small, since a scan may end at any row.
const FIRST_BATCH_ROWS: usize = 32;
const MAX_BATCH_ROWS: usize = 256;
/// A batch ends early if its rows are larger than this on average. A deletion counts for a quarter of it.
const ROW_BYTES: usize = 512;
const MAX_HELD_BYTES: usize = 384 << 10;
/// A batch whose rows come this many at a time from one run would have been quicker as stretches.
const ROWS_WORTH_A_STRETCH: usize = 32;
/// The length in the rank of a key that it does not hold in full.
const LONG: u8 = 16;

/// A key's first 15 bytes and its length, in the order of the scan. Only long keys can differ and tie.
#[inline]
fn rank(wide_head: u128, key: &[u8], flip: u128) -> u128 {
    (wide_head & !0xff | key.len().min(LONG.into()) as u128) ^ flip
}

#[derive(Clone, Copy)]
struct Row {
    key: NonNull<[u8]>,
    value: NonNull<[u8]>,
}

// SAFETY: it stands for two shared borrows of bytes.
unsafe impl Send for Row {}
// SAFETY: as for `Send`.
unsafe impl Sync for Row {}

#[derive(Clone, Copy)]
struct Entry {
    rank: u128,
    row: Row,
    tag: Tag,
}

struct Lane {
    index: usize,
    source: Source,
    entries: Vec<Entry>,
    at: usize,
    /// The source has nothing more within the scan.
    is_last: bool,
}

impl Lane {
    fn key(&self) -> &[u8] {
        // SAFETY: the entry lies in what the lane's own cursor holds.
        unsafe { self.entries[self.at].row.key.as_ref() }
    }
}

/// What the weave borrows from its iterator.
pub(super) struct Loom<'a> {
    pub scan: &'a Scan,
    pub contents: &'a Contents,
    pub meter: Option<&'a mut Meter>,
    pub wasted_in_memtables: &'a mut u64,
    pub wasted_in_runs: &'a mut u64,
}

pub(super) struct Weave {
    lanes: Vec<Lane>,
    /// The sources that have ended. Rows may still lie in them.
    spent: Vec<(usize, Source)>,
    held: Vec<OwnedBlock>,
    rows: Vec<Row>,
    taken: usize,
    batch_rows: usize,
    /// All ones going backward.
    flip: u128,
    is_coarse: bool,
    /// What follows the batch. The lanes are of no use after it.
    failure: Option<Error>,
}

impl Weave {
    /// Takes the sources, in order. Those that pass `is_on_a_key` must be on one within the scan, which is still to be seen.
    pub fn new(
        sources: impl Iterator<Item = Source>,
        is_on_a_key: impl Fn(usize) -> bool,
        loom: &mut Loom<'_>,
    ) -> Box<Self> {
        let flip = if loom.scan.direction == Direction::Forward { 0 } else { u128::MAX };
        let (mut lanes, mut spent) = (Vec::new(), Vec::new());
        for (index, source) in sources.enumerate() {
            if is_on_a_key(index) {
                let entries = Vec::with_capacity(LANE_ENTRIES);
                lanes.push_mut(Lane { index, source, entries, at: 0, is_last: false }).fill(flip, loom);
            } else {
                spent.push((index, source));
            }
        }
        let (held, rows, batch_rows) = (Vec::new(), Vec::new(), FIRST_BATCH_ROWS);
        Box::new(Self {
            lanes,
            spent,
            held,
            rows,
            taken: 0,
            batch_rows,
            flip,
            is_coarse: false,
            failure: None,
        })
    }

    /// Gives the sources back, in order.
    pub fn into_sources(mut self) -> impl Iterator<Item = Source> {
        self.spent.extend(self.lanes.into_iter().map(|lane| (lane.index, lane.source)));
        self.spent.sort_unstable_by_key(|(index, _)| *index);
        self.spent.into_iter().map(|(_, source)| source)
    }

    #[inline]
    pub fn ready(&self) -> usize {
        self.rows.len() - self.taken
    }

    #[inline]
    pub fn take(&mut self, most: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
        let (first, count) = (self.taken, self.ready().min(most));
        self.taken += count;
        // SAFETY: a row lies in a source or a held block. Those go only with the rows, and not while `self` is lent.
        self.rows[first..first + count].iter().map(|row| unsafe { (row.key.as_ref(), row.value.as_ref()) })
    }

    /// Where the scan should go on without the weave, if the keys have ceased to be mixed.
    pub fn way_out(&self) -> Option<&[u8]> {
        let keys = self.lanes.iter().filter(|_| self.is_coarse).map(Lane::key);
        if self.flip == 0 { keys.min() } else { keys.max() }
    }

    /// Replaces the batch, with an empty one only at the end of the scan. An error waits until the rows before it are taken.
    pub fn next_batch(&mut self, loom: &mut Loom<'_>) -> Result<()> {
        self.rows.clear();
        self.rows.reserve(self.batch_rows);
        self.held.clear();
        self.taken = 0;
        self.is_coarse = false;
        if self.failure.is_none() {
            match self.merge(loom) {
                Ok(turns) => {
                    let rows = self.rows.len();
                    self.is_coarse = rows >= MAX_BATCH_ROWS / 2 && turns * ROWS_WORTH_A_STRETCH < rows;
                }
                Err(error) => self.failure = Some(error),
            }
        }
        self.batch_rows = (self.batch_rows * 2).min(MAX_BATCH_ROWS);
        self.failure.clone().filter(|_| self.rows.is_empty()).map_or(Ok(()), Err)
    }

    /// Says how many stretches the rows would have taken.
    fn merge(&mut self, loom: &mut Loom<'_>) -> Result<usize> {
        let (mut turns, mut last_winner, mut room) = (0, usize::MAX, self.batch_rows * ROW_BYTES);
        while !self.lanes.is_empty()
            && self.rows.len() < self.batch_rows
            && (room > 0 || self.rows.is_empty())
        {
            let (winner, passing) = self.contest();
            let lane = &self.lanes[winner];
            let Entry { row, tag, .. } = lane.entries[lane.at];
            turns += usize::from((winner != last_winner) | matches!(lane.source, Source::Memtable(_)));
            last_winner = winner;
            room = room.saturating_sub((row.key.len() + row.value.len()).max(ROW_BYTES / 4));
            if tag.is_inline() {
                // It arrives while the rest of the batch is merged.
                prefetch(row.value.as_ptr().cast::<u8>(), 1);
                self.rows.push(row);
            } else if let (Source::Run(cursor, run), true) = (&lane.source, tag.is_pointer()) {
                // It is read only when it is asked for.
                if !self.rows.is_empty() {
                    break;
                }
                // SAFETY: as in `Lane::key`.
                let pointer = unsafe { row.value.as_ref() };
                let block = self.held.push_mut(cursor.table(&loom.contents.runs[*run]).large_value(pointer)?);
                self.rows.push(Row { value: block.get().entry(0).1.into(), ..row });
                room = 0;
            } else {
                turns += 1;
            }
            let mut has_emptied = false;
            for (position, lane) in self.lanes.iter_mut().enumerate() {
                lane.at += passing >> position & 1;
                has_emptied |= lane.at == lane.entries.len();
            }
            if has_emptied {
                self.refill(loom)?;
                if self.held.iter().map(|block| block.bytes().len()).sum::<usize>() > MAX_HELD_BYTES {
                    room = 0;
                }
            }
        }
        Ok(turns)
    }

    /// The lane with the newest version of the next key, and a bit for each lane that is on that key.
    #[inline(always)]
    fn contest(&self) -> (usize, usize) {
        let mut ranks = self.lanes.iter().map(|lane| lane.entries[lane.at].rank);
        let (mut least, mut tied) = (ranks.next().expect("there is a lane"), 1usize);
        for (position, rank) in (1..).zip(ranks) {
            tied = select_unpredictable(rank < least, 0, tied) | usize::from(rank <= least) << position;
            least = select_unpredictable(rank < least, rank, least);
        }
        tally::comparisons(self.lanes.len() as u32 - 1);
        if (least ^ self.flip) as u8 == LONG && !tied.is_power_of_two() {
            tied = self.break_tie(tied);
        }
        (tied.trailing_zeros() as usize, tied)
    }

    fn break_tie(&self, tied: usize) -> usize {
        let mut keys = (self.lanes.iter().enumerate())
            .filter(|(position, _)| tied >> position & 1 == 1)
            .map(|(position, lane)| (1 << position, &lane.key()[usize::from(LONG) - 1..]));
        let (mut tied, mut first) = keys.next().expect("some lanes have tied");
        for (bit, key) in keys {
            let order = key::compare(key, first);
            if order.is_eq() {
                tied |= bit;
            } else if order.is_lt() == (self.flip == 0) {
                (tied, first) = (bit, key);
            }
        }
        tied
    }

    /// Fills the lanes that have run out, and removes those that have nothing more.
    fn refill(&mut self, loom: &mut Loom<'_>) -> Result<()> {
        if self.rows.is_empty() {
            self.held.clear();
        }
        for position in (0..self.lanes.len()).rev() {
            let lane = &mut self.lanes[position];
            if lane.at < lane.entries.len() {
                continue;
            }
            lane.entries.clear();
            lane.at = 0;
            let has_more = !lane.is_last
                && match &mut lane.source {
                    Source::Memtable(cursor) => cursor.advance(&loom.scan.lower, loom.scan.upper()),
                    Source::Run(cursor, run) => {
                        self.held.push(cursor.owned_block().clone());
                        loom.meter.iter_mut().for_each(|meter| meter.lap(|it| &mut it.nexts, None));
                        cursor.advance(&loom.contents.runs[*run], loom.scan)?
                    }
                };
            if has_more {
                lane.fill(self.flip, loom);
            }
            if lane.entries.is_empty() {
                let lane = self.lanes.remove(position);
                self.spent.push((lane.index, lane.source));
            }
        }
        Ok(())
    }
}

impl Lane {
    /// Takes the entry that the cursor is on and some that follow, and leaves the cursor on the last.
    fn fill(&mut self, flip: u128, loom: &mut Loom<'_>) {
        let (Self { source, entries, is_last, .. }, scan) = (self, loom.scan);
        let far_rank = scan.far_end().map_or(u128::MAX, |end| rank(key::wide_head(end), end, flip));
        let mut taker = Taker { entries, is_last, far_rank, flip, scan };
        match source {
            Source::Memtable(cursor) => {
                cursor.take_from_leaf(|key, tag, value| taker.take(key::wide_head(key), key, tag, value));
                *loom.wasted_in_memtables += read_waste::WOVEN_MEMTABLE_STEP * entries.len() as u64;
            }
            Source::Run(cursor, run) => {
                cursor.take_from_block(scan, |head, key, tag, value| taker.take(head, key, tag, value));
                let runs = &loom.contents.runs;
                let extra = match *run + 1 < runs.len() {
                    true => entries.len(),
                    false if cursor.owned_block().get().is_plain_at(scan.seq) => 0,
                    false => entries.iter().filter(|entry| entry.tag.is_delete()).count(),
                };
                *loom.wasted_in_runs += read_waste::WOVEN_STEP * extra as u64;
                if let Some(meter) = &mut loom.meter {
                    meter.lap(|it| &mut it.nexts, Some(&runs[*run]));
                    meter.count_in(|it| &mut it.nexts, &runs[*run], entries.len().saturating_sub(1) as u64);
                }
            }
        }
    }
}

/// Adds a source's entries to its lane.
struct Taker<'a> {
    entries: &'a mut Vec<Entry>,
    is_last: &'a mut bool,
    far_rank: u128,
    flip: u128,
    scan: &'a Scan,
}

impl Taker<'_> {
    /// Says whether it wants another.
    #[inline(always)]
    fn take(&mut self, wide_head: u128, key: &[u8], tag: Tag, value: &[u8]) -> bool {
        let rank = rank(wide_head, key, self.flip);
        if rank >= self.far_rank && key::is_below(key, self.scan.far_end()) != (self.flip == 0) {
            *self.is_last = true;
            return false;
        }
        self.entries.push(Entry { rank, row: Row { key: key.into(), value: value.into() }, tag });
        self.entries.len() < LANE_ENTRIES
    }
}
