//! A run, which is a sorted list of tables with disjoint keys, and the cursor that reads one.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use crate::SeqNo;
use crate::error::Result;
use crate::iter::{Direction, LOOKAHEAD_BYTES, Scan};
use crate::key::{self, SortedKeys};
use crate::table::{Block, OwnedBlock, Table};

pub(crate) const LAST_LEVEL: u8 = 6;

/// A run's place in its tree. Runs that sort first hold the newer versions of any key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RunId {
    pub level: u8,
    /// Orders the runs of one level: the last sequence number of the flush that made a level-0 run.
    pub age: Reverse<SeqNo>,
}

impl RunId {
    pub fn level(level: u8) -> Self {
        Self { level, age: Reverse(0) }
    }

    pub fn flushed_at(seq: SeqNo) -> Self {
        Self { level: 0, age: Reverse(seq) }
    }
}

pub(crate) struct Run {
    pub id: RunId,
    /// Never empty.
    pub tables: Vec<Arc<Table>>,
    pub plain_bytes: u64,
    pub min_seq: SeqNo,
    pub max_seq: SeqNo,
    last_keys: SortedKeys,
}

impl Run {
    pub fn new(id: RunId, mut tables: Vec<Arc<Table>>) -> Self {
        tables.sort_by(|a, b| a.properties.smallest.cmp(&b.properties.smallest));
        let disjoint = tables.windows(2).all(|pair| pair[0].properties.largest < pair[1].properties.smallest);
        assert!(disjoint, "the tables of a run overlap");
        let properties = tables.iter().map(|table| &table.properties);
        Self {
            id,
            plain_bytes: tables.iter().map(|table| table.plain_bytes()).sum(),
            min_seq: properties.clone().map(|each| each.min_seq).min().unwrap_or(0),
            max_seq: properties.clone().map(|each| each.max_seq).max().unwrap_or(0),
            last_keys: SortedKeys::new(&properties.map(|each| &each.largest[..]).collect::<Vec<_>>()),
            tables,
        }
    }

    /// The table whose bounds hold `key`.
    #[inline]
    pub fn table_for(&self, key: &[u8]) -> Option<&Table> {
        let table = self.tables.get(self.last_keys.search(key))?;
        key::compare(&table.properties.smallest, key).is_le().then_some(table)
    }

    /// The positions of the tables whose bounds meet a range.
    #[inline]
    pub fn overlapping(&self, lower: &[u8], upper: Option<&[u8]>) -> Range<usize> {
        let start = self.last_keys.search(lower);
        let begins_in_range = |table: &Arc<Table>| key::is_below(&table.properties.smallest, upper);
        start..start + self.tables[start..].partition_point(begins_in_range)
    }
}

/// Walks the keys of a run that have a version visible to a scan. Every call is given the same run.
#[derive(Default)]
pub(crate) struct RunCursor {
    table: usize,
    block_index: usize,
    block: Option<OwnedBlock>,
    /// The visible version of the current key.
    at: usize,
}

impl RunCursor {
    /// Goes to the first key of the range in the scan's direction. Like [`Self::advance`] it says whether
    /// there is a key, which may be past the range's far end.
    pub fn seek(&mut self, run: &Run, scan: &Scan, lower: &[u8], upper: Option<&[u8]>) -> Result<bool> {
        let (start, first_table) = match (scan.direction, upper) {
            (Direction::Forward, _) => (Some(lower), run.last_keys.search(lower)),
            (Direction::Backward, _) => (upper, run.overlapping(lower, upper).end.wrapping_sub(1)),
        };
        let Some(table) = self.enter_table(run, scan, first_table) else { return Ok(false) };
        if let Some(start) = start {
            self.block_index = table.find_block(start).min(table.blocks() - 1);
        }
        table.slots.prefetch_block(self.block_index, Block::LOOKUP_BYTES);
        let block = self.block.insert(table.block(self.block_index)?).get();
        let below = start.map_or(block.len(), |start| block.search(start));
        self.at = if scan.direction == Direction::Forward { below } else { below.wrapping_sub(1) };
        self.prefetch_ahead(table, scan);
        self.settle(run, scan)
    }

    /// Moves to the near end of the first table, from position `index` on, that may hold part of the scan.
    fn enter_table<'r>(&mut self, run: &'r Run, scan: &Scan, mut index: usize) -> Option<&'r Table> {
        loop {
            let table = run.tables.get(index).filter(|table| table.overlaps(&scan.lower, scan.upper()))?;
            if scan.prefix_hash.is_none_or(|hash| table.may_hold_prefix(hash)) {
                self.table = index;
                self.block_index = scan.direction.first_of(table.blocks());
                return Some(table);
            }
            index = scan.direction.step(index, 1);
        }
    }

    #[inline]
    pub fn advance(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        let block = self.owned_block().get();
        let mut at = self.at;
        if scan.direction == Direction::Forward {
            at += 1;
            while block.is_older(at) {
                at += 1;
            }
        } else {
            at = newest_version(block, at).wrapping_sub(1);
        }
        self.at = at;
        self.settle(run, scan)
    }

    /// From some version of a key, or from just outside the block, moves on to a visible version.
    #[inline]
    fn settle(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        loop {
            let block = self.owned_block().get();
            let mut at = self.at;
            if at < block.len() && block.is_plain_at(scan.seq) {
                return Ok(true);
            }
            while at < block.len() {
                let newest =
                    if scan.direction == Direction::Forward { at } else { newest_version(block, at) };
                if let Some(visible) = block.visible(newest, scan.seq) {
                    self.at = visible;
                    return Ok(true);
                }
                at = scan.direction.step(newest, 1);
            }
            if !self.next_block(run, scan)? {
                return Ok(false);
            }
        }
    }

    fn next_block(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        let mut table = &*run.tables[self.table];
        self.block_index = scan.direction.step(self.block_index, 1);
        if self.block_index >= table.blocks() {
            let Some(next) = self.enter_table(run, scan, scan.direction.step(self.table, 1)) else {
                return Ok(false);
            };
            table = next;
        }
        let block = self.block.insert(table.block(self.block_index)?).get();
        self.at = scan.direction.first_of(block.len());
        self.prefetch_ahead(table, scan);
        Ok(true)
    }

    /// On entering a block, starts loading its first rows, and the next block if the scan may get there.
    #[inline]
    fn prefetch_ahead(&self, table: &Table, scan: &Scan) {
        let forward = scan.direction == Direction::Forward;
        self.owned_block().get().prefetch_rows(self.at, LOOKAHEAD_BYTES, forward);
        if !forward || key::is_below(table.last_key(self.block_index), scan.upper()) {
            table.slots.prefetch_block(scan.direction.step(self.block_index, 1), Block::LOOKUP_BYTES);
        }
    }

    #[inline]
    pub fn has_block(&self) -> bool {
        self.block.is_some()
    }

    #[inline]
    pub fn owned_block(&self) -> &OwnedBlock {
        self.block.as_ref().expect("the cursor is in a block")
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.at
    }

    /// Moves over the entries after the current one that are visible values and come before `limit`, which
    /// is exclusive going forward and inclusive going backward. Returns how many there were.
    #[inline]
    pub fn take_stretch(&mut self, scan: &Scan, limit: Option<&[u8]>, limit_is_a_rival: bool) -> usize {
        let block = self.owned_block().get();
        // A sparse run usually loses its very next row, and one comparison shows that.
        let next = self.at + 1;
        if scan.direction == Direction::Forward
            && (next == block.len() || !key::is_below(block.key(next), limit))
        {
            return 0;
        }
        let mut count = match (scan.direction, limit.map(|limit| (limit, block.search(limit)))) {
            (Direction::Forward, None) => block.len() - self.at - 1,
            (Direction::Forward, Some((_, end))) => end.saturating_sub(self.at + 1),
            (Direction::Backward, None) => self.at,
            (Direction::Backward, Some((limit, start))) => {
                let ties = limit_is_a_rival && start < self.at && block.key(start) == limit;
                self.at.saturating_sub(start + usize::from(ties))
            }
        };
        if !block.is_plain_at(scan.seq) {
            let is_simple =
                |steps: &usize| block.is_newest_value_at(scan.direction.step(self.at, *steps), scan.seq);
            count = (1..=count).take_while(is_simple).count();
        }
        self.at = scan.direction.step(self.at, count);
        count
    }
}

#[inline]
fn newest_version(block: Block, mut at: usize) -> usize {
    while block.is_older(at) {
        at -= 1;
    }
    at
}
