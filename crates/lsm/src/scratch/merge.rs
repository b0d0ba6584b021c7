//! Reads the runs of a scratch map as one. There may be scores of them, so they meet in a heap.

use std::cmp::Ordering;

use super::{Part, Written};
use crate::SeqNo;
use crate::error::Result;
use crate::iter::{Direction, Scan};
use crate::key;
use crate::run::{Run, RunCursor};
use crate::table::{OwnedBlock, TableFolder};

struct Source {
    run: Run,
    scan: Scan,
    cursor: RunCursor,
}

impl Source {
    #[inline]
    fn key(&self) -> &[u8] {
        self.cursor.owned_block().get().key(self.cursor.position())
    }

    #[inline]
    fn is_within_bounds(&self) -> bool {
        match self.scan.direction {
            Direction::Forward => key::is_below(self.key(), self.scan.upper()),
            Direction::Backward => key::compare(self.key(), &self.scan.lower).is_ge(),
        }
    }

    /// The value that the entry at `at` of the present block points to, if it is a pointer.
    #[inline]
    fn large_value(&self, at: usize) -> Result<Option<OwnedBlock>> {
        let block = self.cursor.owned_block().get();
        let follow = || self.cursor.table(&self.run).large_value(block.entry(at).1);
        block.tag(at).is_pointer().then(follow).transpose()
    }

    #[inline]
    fn written<'a>(&'a self, at: usize, large: Option<&'a OwnedBlock>) -> Written<'a> {
        let block = self.cursor.owned_block().get();
        (!block.tag(at).is_delete()).then(|| large.map_or(block.entry(at).1, |it| it.get().entry(0).1))
    }
}

/// Made by [`Scratch::iter`](crate::Scratch::iter). It must not be used after an error.
pub struct ScratchIter {
    /// Newest first.
    sources: Vec<Source>,
    /// The wide head of each source's key, and the source. The first is on the present key's newest version.
    heap: Vec<(u128, usize)>,
    direction: Direction,
    has_started: bool,
    passed_key: Vec<u8>,
    large_value: Option<OwnedBlock>,
}

impl ScratchIter {
    pub(super) fn new(
        parts: Vec<Part>,
        folder: &TableFolder,
        lower: &[u8],
        upper: Option<&[u8]>,
        direction: Direction,
    ) -> Self {
        let source = |Part { run, visible_to, .. }| Source {
            run,
            scan: Scan::new(lower, upper, direction, visible_to, folder.options.prefix_len),
            cursor: RunCursor::default(),
        };
        let (sources, heap) = (parts.into_iter().rev().map(source).collect(), Vec::new());
        Self { sources, heap, direction, has_started: false, passed_key: Vec::new(), large_value: None }
    }

    /// Moves to the first key, or to the next.
    pub fn advance(&mut self) -> Result<()> {
        if !self.has_started {
            self.start()?;
        } else if let Some(&(head, source)) = self.heap.first() {
            self.passed_key.clear();
            self.passed_key.extend_from_slice(self.sources[source].key());
            self.step()?;
            while self
                .heap
                .first()
                .is_some_and(|it| it.0 == head && self.sources[it.1].key() == self.passed_key)
            {
                self.step()?;
            }
        }
        self.large_value = match self.winner() {
            Some(winner) => winner.large_value(winner.cursor.position())?,
            None => None,
        };
        Ok(())
    }

    /// The key that it is on. There is none before the first [`Self::advance`], or after the last key.
    #[inline]
    pub fn current(&self) -> Option<(&[u8], Written<'_>)> {
        self.winner().map(|it| (it.key(), it.written(it.cursor.position(), self.large_value.as_ref())))
    }

    /// Visits the versions that have not been undone, in key order and newest first.
    pub(super) fn for_each_version(
        mut self,
        mut visit: impl FnMut(&[u8], SeqNo, Written<'_>) -> Result<()>,
    ) -> Result<()> {
        self.start()?;
        while let Some(winner) = self.winner() {
            let (block, newest) = (winner.cursor.owned_block().get(), winner.cursor.position());
            for at in (newest..).take_while(|&at| at == newest || block.is_older(at)) {
                visit(
                    winner.key(),
                    block.tag(at).seq(),
                    winner.written(at, winner.large_value(at)?.as_ref()),
                )?;
            }
            self.step()?;
        }
        Ok(())
    }

    #[inline]
    fn winner(&self) -> Option<&Source> {
        self.heap.first().map(|&(_, source)| &self.sources[source])
    }

    fn start(&mut self) -> Result<()> {
        self.has_started = true;
        let readers = self.sources.len();
        for (at, source) in self.sources.iter_mut().enumerate() {
            let Source { run, scan, cursor } = source;
            if cursor.seek(run, scan, &scan.lower, scan.upper())? && source.is_within_bounds() {
                source.cursor.share_read_ahead(readers);
                self.heap.push((key::wide_head(source.key()), at));
            }
        }
        (0..self.heap.len() / 2).rev().for_each(|at| self.sink(at));
        Ok(())
    }

    /// Moves the winner to its next key.
    #[inline]
    fn step(&mut self) -> Result<()> {
        let source = &mut self.sources[self.heap[0].1];
        if source.cursor.advance(&source.run, &source.scan)? && source.is_within_bounds() {
            self.heap[0].0 = key::wide_head(source.key());
        } else {
            self.heap.swap_remove(0);
        }
        self.sink(0);
        Ok(())
    }

    #[inline]
    fn sink(&mut self, mut at: usize) {
        while let Some(&left) = self.heap.get(2 * at + 1) {
            let is_right = self.heap.get(2 * at + 2).is_some_and(|&right| self.order(right, left).is_lt());
            let child = 2 * at + 1 + usize::from(is_right);
            if self.order(self.heap[at], self.heap[child]).is_lt() {
                return;
            }
            self.heap.swap(at, child);
            at = child;
        }
    }

    #[inline]
    fn order(&self, a: (u128, usize), b: (u128, usize)) -> Ordering {
        let by_tails = || key::compare_tails(self.sources[a.1].key(), self.sources[b.1].key());
        let by_key = a.0.cmp(&b.0).then_with(by_tails);
        if self.direction == Direction::Forward { by_key } else { by_key.reverse() }.then(a.1.cmp(&b.1))
    }
}
