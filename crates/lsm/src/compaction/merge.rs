//! The reading side of a merge: every version in some tables, in key order and newest first.

use std::sync::Arc;

use super::Output;
use crate::error::{Error, Result};
use crate::key;
use crate::table::{OwnedBlock, Table};

/// A position in the input tables of one run.
struct Input<'a> {
    /// The first is the one being read.
    tables: &'a [Arc<Table>],
    block_index: usize,
    block: OwnedBlock,
    at: usize,
    head: u128,
    /// Lower for newer runs.
    rank: usize,
}

/// Takes a block from the cache if it is there, but never adds one.
fn fetch(table: &Table, index: usize, output: &mut Output) -> Result<OwnedBlock> {
    let Some(block) = table.slots.get_owned(index, false) else { return table.read_block(index) };
    output.credit_cache(block.bytes().len());
    Ok(block)
}

impl Input<'_> {
    #[inline]
    fn key(&self) -> &[u8] {
        self.block.get().key(self.at)
    }

    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        let by_key = self.head.cmp(&other.head).then_with(|| key::compare_tails(self.key(), other.key()));
        by_key.then(self.rank.cmp(&other.rank)).is_lt()
    }

    /// Says whether there is another entry.
    #[inline]
    fn advance(&mut self, output: &mut Output) -> Result<bool> {
        self.at += 1;
        if self.at == self.block.get().len() {
            (self.block_index, self.at) = (self.block_index + 1, 0);
            if self.block_index == self.tables[0].blocks() {
                (self.tables, self.block_index) = (&self.tables[1..], 0);
            }
            let Some(table) = self.tables.first() else { return Ok(false) };
            self.block = fetch(table, self.block_index, output)?;
        }
        self.head = key::wide_head(self.key());
        Ok(true)
    }
}

/// Moves the first input back to its place among the rest, which are sorted.
#[inline]
fn sink(inputs: &mut [Input]) {
    let mut at = 0;
    while inputs.get(at + 1).is_some_and(|next| next.precedes(&inputs[at])) {
        inputs.swap(at, at + 1);
        at += 1;
    }
}

/// `runs` are newest first, and each is some sorted, disjoint tables.
pub(super) fn merge(
    runs: &[Vec<Arc<Table>>],
    output: &mut Output,
    is_wanted: &dyn Fn() -> bool,
) -> Result<()> {
    let mut inputs = Vec::new();
    for (rank, tables) in runs.iter().enumerate() {
        let block = fetch(&tables[0], 0, output)?;
        let head = key::wide_head(block.get().key(0));
        inputs.insert(0, Input { tables, block_index: 0, block, at: 0, head, rank });
        sink(&mut inputs);
    }
    let mut entries = 0;
    while let Some(input) = inputs.first_mut() {
        if !is_wanted() {
            return Err(Error::Cancelled);
        }
        let block = input.block.get();
        let (key, value) = block.entry(input.at);
        output.add(key, block.tag(input.at), value)?;
        entries += 1;
        if input.advance(output)? {
            sink(&mut inputs);
        } else {
            inputs.remove(0);
        }
    }
    let expected: u64 = runs.iter().flatten().map(|table| table.properties.entries).sum();
    assert_eq!(entries, expected, "a merge missed part of its input");
    Ok(())
}
