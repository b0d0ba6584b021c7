//! Compresses a commit before it takes its turn, so that the others need not wait for that.

use std::cell::RefCell;

use crate::batch::Batch;
use crate::coding::put_bytes;
use crate::compress::{Codec, Packer};

/// A buffer that one large commit grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 256 << 10;

/// A batch and its note, made ready for the log by [`Db::pack`](crate::Db::pack).
pub struct Packed(Option<Vec<u8>>);

impl Packed {
    /// Has any batch logged as it is.
    pub const PLAIN: Self = Self(None);

    #[inline]
    pub(crate) fn new(batch: &Batch, note: &[u8], least_bytes: usize) -> Self {
        Self((batch.size_bytes() + note.len() >= least_bytes).then(|| compress(batch, note)).flatten())
    }

    /// Appends the contents of a record. `batch` and `note` are those that it was made from.
    #[inline]
    pub(super) fn write(&self, batch: &Batch, note: &[u8], out: &mut Vec<u8>) {
        match &self.0 {
            Some(packed) => out.extend_from_slice(packed),
            None => {
                out.push(Codec::Plain as u8);
                write_plain(batch, note, out);
            }
        }
    }
}

#[inline]
fn write_plain(batch: &Batch, note: &[u8], out: &mut Vec<u8>) {
    put_bytes(out, batch.encoded());
    out.extend_from_slice(note);
}

fn compress(batch: &Batch, note: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static TOOLS: RefCell<(Packer, Vec<u8>)> = RefCell::new((Packer::for_log(), Vec::new())));

    TOOLS.with_borrow_mut(|(packer, plain)| {
        (!packer.skips()).then(|| {
            let mut packed = Vec::new();
            write_plain(batch, note, plain);
            packer.pack(plain, &mut packed);
            plain.clear();
            plain.shrink_to(KEPT_BUFFER_BYTES);
            packed
        })
    })
}
