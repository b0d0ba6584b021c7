//! The cursor that reads a run.

use std::sync::Arc;

use super::Run;
use crate::error::Result;
use crate::iter::{Direction, LOOKAHEAD_BYTES, Scan};
use crate::key::{self, Tag};
use crate::sync::epoch;
use crate::table::{Block, Index, OwnedBlock, Probe, ReadAhead, Table};

/// Walks the keys of a run that have a version visible to a scan. Every call is given the same run.
#[derive(Default)]
pub(crate) struct RunCursor {
    block: Option<OwnedBlock>,
    /// The visible version of the current key.
    at: usize,
    block_index: usize,
    /// The table's position in the run, and its index.
    table: usize,
    index: Option<Arc<Index>>,
    first_block: usize,
    read_ahead: Option<Box<ReadAhead>>,
}

impl RunCursor {
    /// Goes to the first key of the range in the scan's direction. Like [`Self::advance`] it says whether
    /// there is a key, which may be past the range's far end.
    pub fn seek(&mut self, run: &Run, scan: &Scan, lower: &[u8], upper: Option<&[u8]>) -> Result<bool> {
        let (start, first) = match scan.direction {
            Direction::Forward => (Some(lower), run.find(lower).map_or(usize::MAX, |(position, _)| position)),
            Direction::Backward => (upper, run.count_below(upper).wrapping_sub(1)),
        };
        let Some(table) = self.enter_table(run, scan, first)? else { return Ok(false) };
        let index = self.index();
        let block_index = start.map_or(self.block_index, |start| {
            index.find_block(start).clamp(self.first_block, index.blocks() - 1)
        });
        index.slots.prefetch_block(block_index, Block::LOOKUP_BYTES);
        (self.block_index, self.read_ahead) = (block_index, None);
        let block = self.enter_block(table, scan)?;
        let below = start.map_or(block.len(), |start| block.search(start));
        self.at = if scan.direction == Direction::Forward { below } else { below.wrapping_sub(1) };
        self.prefetch_ahead(scan);
        self.settle(run, scan)
    }

    /// Follows a seek, and keeps the buffers of so many cursors small.
    pub fn share_read_ahead(&mut self, cursors: usize) {
        self.read_ahead = Some(ReadAhead::shared(cursors).into());
    }

    /// Moves to the near end of the first table, from `position` on, that may hold part of the scan.
    fn enter_table<'r>(
        &mut self,
        run: &'r Run,
        scan: &Scan,
        mut position: usize,
    ) -> Result<Option<&'r Table>> {
        while let Some(table) =
            run.get(position).filter(|table| key::is_below(&table.facts.smallest, scan.upper()))
        {
            if scan.direction == Direction::Backward
                && key::compare(&table.facts.largest, &scan.lower).is_lt()
            {
                break;
            }
            let may_hold = |hash| table.may_hold(Probe::Prefix(hash), &epoch::pin());
            if scan.prefix_hash.map_or(Ok(true), may_hold)? {
                let index = self.index.insert(table.file.index()?);
                (self.table, self.first_block) = (position, table.first_block(index));
                self.block_index =
                    if scan.direction == Direction::Forward { self.first_block } else { index.blocks() - 1 };
                return Ok(Some(table));
            }
            position = scan.direction.step(position, 1);
        }
        Ok(None)
    }

    #[inline]
    fn index(&self) -> &Index {
        self.index.as_ref().expect("the cursor is in a table")
    }

    #[inline]
    fn enter_block(&mut self, table: &Table, scan: &Scan) -> Result<Block<'_>> {
        let Self { index: Some(index), read_ahead, block_index, .. } = self else {
            unreachable!("the cursor is in a table")
        };
        let last = || scan.far_end().map_or(usize::MAX, |end| index.find_block(end));
        let read = || {
            read_ahead.get_or_insert_default().block(&table.file, index, *block_index, scan.direction, last)
        };
        let mut block = table.file.block_by(index, *block_index, read)?;
        if table.facts.is_trimmed && self.block_index == self.first_block {
            block = block.trimmed(&table.facts.smallest);
        }
        Ok(self.block.insert(block).get())
    }

    #[inline]
    pub fn advance(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        self.at = past_key(self.owned_block().get(), self.at, scan.direction);
        self.settle(run, scan)
    }

    /// Gives `take` the current key and the next ones of its block, until it says to stop. Stays on the last.
    /// Each comes after its wide head, and its tag tells only its kind.
    #[inline]
    pub fn take_from_block(&mut self, scan: &Scan, mut take: impl FnMut(u128, &[u8], Tag, &[u8]) -> bool) {
        let (block, mut at) = (self.block.as_ref().expect("the cursor is in a block").get(), self.at);
        let (is_plain, wide_head) = (block.is_plain_at(scan.seq), block.wide_heads());
        loop {
            let (key, value) = block.entry(at);
            let tag = if is_plain { Tag::new(0, false) } else { block.tag(at) };
            let goes_on = take(wide_head(at, key), key, tag, value);
            let next = match is_plain {
                true => Some(scan.direction.step(at, 1)).filter(|next| *next < block.len()),
                false => next_visible(block, past_key(block, at, scan.direction), scan),
            };
            match next {
                Some(next) if goes_on => at = next,
                _ => break,
            }
        }
        self.at = at;
    }

    /// From some version of a key, or from just outside the block, moves on to a visible version.
    #[inline]
    fn settle(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        loop {
            let block = self.owned_block().get();
            if self.at < block.len() && block.is_plain_at(scan.seq) {
                return Ok(true);
            }
            if let Some(visible) = next_visible(block, self.at, scan) {
                self.at = visible;
                return Ok(true);
            }
            if !self.next_block(run, scan)? {
                return Ok(false);
            }
        }
    }

    fn next_block(&mut self, run: &Run, scan: &Scan) -> Result<bool> {
        self.block_index = scan.direction.step(self.block_index, 1);
        let table = match (self.first_block..self.index().blocks()).contains(&self.block_index) {
            true => Some(self.table(run)),
            false => self.enter_table(run, scan, scan.direction.step(self.table, 1))?,
        };
        let Some(table) = table else { return Ok(false) };
        self.at = scan.direction.first_of(self.enter_block(table, scan)?.len());
        self.prefetch_ahead(scan);
        Ok(true)
    }

    /// On entering a block, starts loading its first rows, and the next block if the scan may get there.
    #[inline]
    fn prefetch_ahead(&self, scan: &Scan) {
        let (forward, index) = (scan.direction == Direction::Forward, self.index());
        self.owned_block().get().prefetch_rows(self.at, LOOKAHEAD_BYTES, forward);
        if !forward || key::is_below(index.last_key(self.block_index), scan.upper()) {
            index.slots.prefetch_block(scan.direction.step(self.block_index, 1), Block::LOOKUP_BYTES);
        }
    }

    pub fn table<'r>(&self, run: &'r Run) -> &'r Table {
        run.file(self.table)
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

/// The first position beyond the versions of the key at `at`.
#[inline]
fn past_key(block: Block, mut at: usize, direction: Direction) -> usize {
    if direction == Direction::Backward {
        return newest_version(block, at).wrapping_sub(1);
    }
    at += 1;
    while block.is_older(at) {
        at += 1;
    }
    at
}

/// The visible version of the key at `at`, or of the first after it that has one.
#[inline]
fn next_visible(block: Block, mut at: usize, scan: &Scan) -> Option<usize> {
    while at < block.len() {
        let newest = if scan.direction == Direction::Forward { at } else { newest_version(block, at) };
        if let Some(visible) = block.visible(newest, scan.seq) {
            return Some(visible);
        }
        at = scan.direction.step(newest, 1);
    }
    None
}
