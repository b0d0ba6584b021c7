//! The memory of evicted blocks, kept for the blocks that take their place.
//!
//! A full cache can turn over several times a second. Through the allocator, that would leave as much freed
//! memory behind with each thread that had a share in it.

use std::sync::Arc;

use crate::sync::Mutex;

/// Enough to bridge the epochs between an eviction and the moment when no reader can see the block.
const MAX_SPARES: usize = 64;
const MAX_SPARE_BYTES: usize = 64 << 10;
const COUNTS_BYTES: usize = 2 * size_of::<usize>();

/// The length of the buffer that holds a block of `bytes`. With its reference counts it fills one of the four
/// steps in each doubling to which allocators round.
fn buffer_len(bytes: usize) -> usize {
    let whole = bytes + COUNTS_BYTES;
    whole.next_multiple_of(1 << (whole.ilog2() - 2)) - COUNTS_BYTES
}

/// The memory that a buffer takes.
pub(crate) fn charge(buffer: &[u8]) -> usize {
    buffer.len() + COUNTS_BYTES
}

#[derive(Default)]
pub(crate) struct Spares(Mutex<Vec<Arc<[u8]>>>);

impl Spares {
    /// An unshared buffer of at least `bytes`, with any contents.
    pub fn take(&self, bytes: usize) -> Arc<[u8]> {
        let (len, mut spares) = (buffer_len(bytes), self.0.lock());
        let spare = spares.iter().rposition(|spare| spare.len() == len).map(|at| spares.remove(at));
        drop(spares);
        spare.unwrap_or_else(|| std::iter::repeat_n(0, len).collect())
    }

    pub(super) fn put(&self, mut buffer: Arc<[u8]>) {
        if buffer.len() <= MAX_SPARE_BYTES && Arc::get_mut(&mut buffer).is_some() {
            let mut spares = self.0.lock();
            let oldest = (spares.len() == MAX_SPARES).then(|| spares.remove(0));
            spares.push(buffer);
            drop((spares, oldest));
        }
    }
}
