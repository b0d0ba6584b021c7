//! A file's index: where each block is, its last key, and its place in the cache.

use std::ops::Range;
use std::sync::Arc;

use crate::cache::{Cache, Slots};
use crate::coding::{Decoder, put_bytes, put_varint};
use crate::sorted_keys::SortedKeys;

/// Totals for all the blocks before one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub offset: u64,
    pub entries: u64,
    pub plain_bytes: u64,
}

pub(crate) struct Index {
    pub slots: Slots,
    last_keys: SortedKeys,
    /// One more than there are blocks.
    totals: Box<[Totals]>,
}

impl Index {
    /// Of memory, for each block besides its key.
    pub const BYTES_PER_BLOCK: usize =
        size_of::<Totals>() + Slots::BYTES_PER_BLOCK + SortedKeys::BYTES_PER_KEY;

    pub(super) fn encode_block(
        last_key: &[u8],
        stored_bytes: usize,
        entries: usize,
        plain_bytes: usize,
        out: &mut Vec<u8>,
    ) {
        put_bytes(out, last_key);
        [stored_bytes, entries, plain_bytes].into_iter().for_each(|field| put_varint(out, field as u64));
    }

    pub(super) fn decode(encoded: &[u8], cache: &Arc<Cache>) -> Option<Self> {
        let (mut input, mut sum) = (Decoder(encoded), Totals::default());
        let (mut last_keys, mut totals) = (Vec::new(), vec![sum]);
        while last_keys.is_empty() || !input.is_empty() {
            last_keys.push(input.bytes()?);
            sum.offset += input.varint()?;
            sum.entries += input.varint()?;
            sum.plain_bytes += input.varint()?;
            totals.push(sum);
        }
        let slots = Slots::new(cache, last_keys.len());
        Some(Self { slots, last_keys: SortedKeys::new(&last_keys), totals: totals.into() })
    }

    #[inline]
    pub fn blocks(&self) -> usize {
        self.totals.len() - 1
    }

    #[inline]
    pub fn last_key(&self, block: usize) -> &[u8] {
        self.last_keys.get(block)
    }

    /// The first block whose last key is at least `key`.
    #[inline]
    pub fn find_block(&self, key: &[u8]) -> usize {
        self.last_keys.search(key)
    }

    pub fn before(&self, block: usize) -> Totals {
        self.totals[block]
    }

    /// Where some blocks lie in the file.
    pub fn extent(&self, blocks: Range<usize>) -> Range<u64> {
        self.totals[blocks.start].offset..self.totals[blocks.end].offset
    }

    /// The entries and bytes below `key`: exact if its block is cached, and else with a guessed share of that.
    pub fn below(&self, key: &[u8], share_of_unread_block: f64) -> [f64; 2] {
        let block = self.find_block(key);
        let (start, end) = (self.totals[block], self.totals[(block + 1).min(self.blocks())]);
        let cached = (block < self.blocks()).then(|| self.slots.get_owned(block, false)).flatten();
        let share =
            cached.map_or(share_of_unread_block, |it| it.get().search(key) as f64 / it.get().len() as f64);
        [(start.entries, end.entries), (start.plain_bytes, end.plain_bytes)]
            .map(|(start, end)| start as f64 + (end - start) as f64 * share)
    }
}
