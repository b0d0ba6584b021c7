//! Reads neighbouring blocks with one call. The kernel is told to read nothing ahead, so that a point
//! read costs one block, and this works the same under direct I/O.

use std::ops::Range;
use std::sync::Arc;

use super::{Index, OwnedBlock, TableFile};
use crate::error::Result;
use crate::iter::Direction;

const MAX_BYTES: u64 = 512 << 10;
/// A reader whose reads have grown this long has the next one started while it works.
const OVERLAP_BYTES: u64 = 64 << 10;
/// For all the inputs of a merge together.
const EAGER_BYTES: u64 = 2 << 20;

/// Belongs to one reader, which it follows from file to file.
#[derive(Default)]
pub(crate) struct ReadAhead {
    /// The file and the blocks that `bytes` holds.
    number: u64,
    blocks: Range<usize>,
    bytes: Vec<u8>,
    /// Without this, a reader earns its read-ahead: each read is as long as all before it.
    fixed_bytes: Option<u64>,
    bytes_read: u64,
    /// It is one of so many that share [`EAGER_BYTES`], or else zero.
    sharers: u64,
}

impl ReadAhead {
    /// For a reader that is known to go far, and is one of `readers`.
    pub fn eager(readers: usize) -> Self {
        Self { fixed_bytes: Some((EAGER_BYTES / readers.max(1) as u64).min(MAX_BYTES)), ..Self::default() }
    }

    /// For one of many `readers`, which may not go far.
    pub fn shared(readers: usize) -> Self {
        Self { sharers: readers as u64, ..Self::default() }
    }

    /// The bytes read since the last call.
    pub fn take_bytes_read(&mut self) -> u64 {
        std::mem::take(&mut self.bytes_read)
    }

    /// `last` gives the furthest block that the reader can want.
    pub fn block(
        &mut self,
        file: &Arc<TableFile>,
        index: &Index,
        block: usize,
        direction: Direction,
        last: impl FnOnce() -> usize,
    ) -> Result<OwnedBlock> {
        if self.number != file.number() || !self.blocks.contains(&block) {
            let most_bytes = MAX_BYTES.min(EAGER_BYTES / self.sharers.max(1));
            let (mut blocks, limit) =
                (block..block + 1, self.fixed_bytes.unwrap_or(self.bytes_read.min(most_bytes)));
            let last = if limit == 0 { block } else { last().min(index.blocks() - 1) };
            let fits = |blocks: Range<usize>| {
                index.before(blocks.end).offset - index.before(blocks.start).offset <= limit
            };
            while direction == Direction::Forward && blocks.end <= last && fits(block..blocks.end + 1) {
                blocks.end += 1;
            }
            while direction == Direction::Backward && blocks.start > last && fits(blocks.start - 1..block + 1)
            {
                blocks.start -= 1;
            }
            self.blocks = 0..0;
            file.read(index.extent(blocks.clone()), &mut self.bytes)?;
            if limit >= OVERLAP_BYTES && direction == Direction::Forward && blocks.end <= last {
                let rest = index.extent(blocks.end..last + 1);
                file.open()?.will_read(rest.start, limit.min(rest.end - rest.start));
            }
            (self.number, self.blocks) = (file.number(), blocks);
            self.bytes_read += self.bytes.len() as u64;
        }
        let (base, extent) = (index.before(self.blocks.start).offset, index.extent(block..block + 1));
        file.decode_block(
            index,
            block,
            &self.bytes[(extent.start - base) as usize..(extent.end - base) as usize],
        )
    }
}
