//! The reading side of a merge: every version that some tables hold in a range, in key order and newest first.

use std::sync::Arc;

use crate::error::Result;
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::run::RunId;
use crate::table::{Index, OwnedBlock, ReadAhead, Table};
use crate::version::Placed;

pub(crate) struct Entry<'a> {
    pub key: &'a [u8],
    pub tag: Tag,
    pub value: &'a [u8],
    pub run: RunId,
    pub table: &'a Table,
}

pub(crate) struct Merger<'a> {
    inputs: Vec<Input>,
    /// The inputs that have an entry, each with the head of its key. Sorted.
    order: Vec<(u128, usize)>,
    upper: Option<&'a [u8]>,
    /// Of the blocks met so far.
    pub stored_bytes: u64,
    cached_bytes: usize,
}

/// A position in the tables of one run.
struct Input {
    run: RunId,
    /// The last is the one being read.
    tables: Vec<Arc<Table>>,
    index: Arc<Index>,
    block_index: usize,
    block: Option<OwnedBlock>,
    /// The entries of the block that are left, and in range.
    at: usize,
    end: usize,
    read_ahead: ReadAhead,
}

impl Input {
    #[inline]
    fn block(&self) -> crate::table::Block<'_> {
        self.block.as_ref().expect("the input is in a block").get()
    }
}

impl<'a> Merger<'a> {
    /// The tables of a run must come in order, and each must overlap the range.
    pub fn new(mut tables: Vec<Placed>, lower: &[u8], upper: Option<&'a [u8]>) -> Result<Self> {
        let mut merger =
            Self { inputs: Vec::new(), order: Vec::new(), upper, stored_bytes: 0, cached_bytes: 0 };
        tables.sort_by_key(|(run, _)| *run);
        let runs = tables.chunk_by(|a, b| a.0 == b.0).count();
        for (at, of_run) in tables.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let ((run, first), tables) =
                (&of_run[0], of_run.iter().rev().map(|(_, table)| table.clone()).collect());
            let (index, start) = (first.file.index()?, lower.max(&first.facts.smallest));
            let (block_index, read_ahead) = (index.find_block(start), ReadAhead::eager(runs));
            merger.inputs.push(Input {
                run: *run,
                tables,
                index,
                block_index,
                block: None,
                at: 0,
                end: 0,
                read_ahead,
            });
            merger.order.insert(0, (0, at));
            merger.enter_block(at, Some(start))?;
            merger.settle()?;
        }
        Ok(merger)
    }

    #[inline]
    pub fn peek(&self) -> Option<Entry<'_>> {
        let input = &self.inputs[self.order.first()?.1];
        let (key, value) = input.block().entry(input.at);
        Some(Entry {
            key,
            tag: input.block().tag(input.at),
            value,
            run: input.run,
            table: input.tables.last()?,
        })
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.inputs[self.order[0].1].at += 1;
        self.settle()
    }

    /// The size of the blocks met since the last call that queries have used from the cache.
    #[inline]
    pub fn take_cached_bytes(&mut self) -> usize {
        std::mem::take(&mut self.cached_bytes)
    }

    /// Moves the first input on to an entry, and back to its place among the rest.
    #[inline]
    fn settle(&mut self) -> Result<()> {
        let moved = self.order[0].1;
        while self.inputs[moved].at >= self.inputs[moved].end {
            if !self.next_block(moved)? {
                self.order.remove(0);
                return Ok(());
            }
        }
        let input = &self.inputs[moved];
        let (key, mut rank) = (input.block().key(input.at), 0);
        let head = key::wide_head(key);
        while let Some(&(next_head, next)) = self.order.get(rank + 1) {
            let by_rest = || {
                let next = &self.inputs[next];
                let seq = |input: &Input| input.block().tag(input.at).seq();
                key::compare_tails(next.block().key(next.at), key).then_with(|| seq(input).cmp(&seq(next)))
            };
            if next_head.cmp(&head).then_with(by_rest).is_ge() {
                break;
            }
            self.order[rank] = (next_head, next);
            rank += 1;
        }
        self.order[rank] = (head, moved);
        Ok(())
    }

    fn next_block(&mut self, at: usize) -> Result<bool> {
        let input = &mut self.inputs[at];
        if input.end < input.block().len() {
            return Ok(false);
        }
        input.block_index += 1;
        if input.block_index < input.index.blocks() {
            return self.enter_block(at, None).map(|()| true);
        }
        input.tables.pop();
        let Some(table) = input.tables.last().cloned() else { return Ok(false) };
        input.index = table.file.index()?;
        input.block_index = table.first_block(&input.index);
        self.enter_block(at, Some(&table.facts.smallest)).map(|()| true)
    }

    /// Takes the block from the cache if it is there, but never adds it.
    fn enter_block(&mut self, at: usize, start: Option<&[u8]>) -> Result<()> {
        let (upper, input) = (self.upper, &mut self.inputs[at]);
        let (index, file) = (&*input.index, &input.tables[input.tables.len() - 1].file);
        let cached = index.slots.get_owned(input.block_index, false);
        if let Some(block) = cached.as_ref().filter(|_| index.slots.is_wanted(input.block_index)) {
            self.cached_bytes += block.bytes().len();
        }
        let last = || upper.map_or(usize::MAX, |upper| index.find_block(upper));
        let block = cached.map_or_else(
            || input.read_ahead.block(file, index, input.block_index, Direction::Forward, last),
            Ok,
        )?;
        match input.read_ahead.take_bytes_read() {
            0 => {}
            bytes => file.folder.pacer.pay(bytes, &file.folder.counters),
        }
        let extent = index.extent(input.block_index..input.block_index + 1);
        self.stored_bytes += extent.end - extent.start;
        input.at = start.map_or(0, |start| block.get().search(start));
        input.end = upper.map_or(block.get().len(), |upper| block.get().search(upper));
        input.block = Some(block);
        Ok(())
    }
}
