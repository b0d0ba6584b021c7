//! The items of a note that is too large for its record. They lie in an attachment of the log, in *pieces*.
//!
//! The batch of such a commit may hold no rows, so these items carry both versions of each.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use varve_lsm::{Attachment, AttachmentReader, Batch, Db, SeqNo};
use varve_types::Result;

use super::note::Item;
use crate::errors;

/// A piece that has reached this size takes no more items.
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Piece {
    offset: u64,
    /// Any after these were undone.
    items: u64,
}

/// All that the commit's own note holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Directory {
    attachment: u64,
    pieces: Vec<Piece>,
    /// For each transaction that has an origin, the length of the commit's events up to its end.
    pub ends: Vec<usize>,
}

pub(super) struct AttachedItems {
    attachment: Arc<Attachment>,
    pieces: Vec<Piece>,
}

impl AttachedItems {
    pub fn new(db: &Db) -> Result<Self> {
        Ok(Self { attachment: db.attachment().map_err(errors::engine)?.into(), pieces: Vec::new() })
    }

    /// Adds all of `items`, which point into `batch`, or none.
    pub fn add(&mut self, mut items: &[u8], batch: &Batch) -> Result<()> {
        let (mut puts, mut pieces, mut bytes, mut count) =
            (batch.iter().enumerate(), Vec::new(), Vec::new(), 0);
        let mut old_value = Vec::new();
        while !items.is_empty() {
            let item: Item<'_>;
            (item, items) = postcard::take_from_bytes(items).map_err(errors::damaged)?;
            item.made_whole(&mut puts, &mut old_value)?.write(&mut bytes);
            count += 1;
            if bytes.len() >= PIECE_BYTES || items.is_empty() {
                let offset = self.attachment.append(&bytes).map_err(errors::engine)?;
                pieces.push(Piece { offset, items: std::mem::take(&mut count) });
                bytes.clear();
            }
        }
        self.pieces.append(&mut pieces);
        Ok(())
    }

    pub fn undo_last(&mut self, mut items: u64) {
        while let Some(last) = self.pieces.pop_if(|last| last.items <= items) {
            self.attachment.truncate(last.offset);
            items -= last.items;
        }
        if let Some(last) = self.pieces.last_mut() {
            last.items -= items;
        }
    }

    /// Makes them durable.
    pub fn finish(self, ends: Vec<usize>) -> Result<(Arc<Attachment>, Directory)> {
        self.attachment.sync().map_err(errors::engine)?;
        let directory = Directory { attachment: self.attachment.id(), pieces: self.pieces, ends };
        Ok((self.attachment, directory))
    }
}

/// Reads the items of a commit, with one piece in memory.
pub(super) struct ItemReader {
    attachment: AttachmentReader,
    pieces: std::vec::IntoIter<Piece>,
    piece: Vec<u8>,
    read_bytes: usize,
    items_left: u64,
}

impl ItemReader {
    pub fn open(db: &Db, first_seq: SeqNo, directory: Directory) -> varve_lsm::Result<Self> {
        let (attachment, pieces) = (db.read_attachment(first_seq, directory.attachment)?, directory.pieces);
        Ok(Self { attachment, pieces: pieces.into_iter(), piece: Vec::new(), read_bytes: 0, items_left: 0 })
    }

    /// After the last it gives [`Item::End`].
    pub fn next(&mut self) -> Result<Item<'_>> {
        while self.items_left == 0 {
            let Some(Piece { offset, items }) = self.pieces.next() else { return Ok(Item::End) };
            self.attachment.read(offset, &mut self.piece).map_err(errors::engine)?;
            (self.read_bytes, self.items_left) = (0, items);
        }
        let (item, rest) =
            postcard::take_from_bytes(&self.piece[self.read_bytes..]).map_err(errors::damaged)?;
        (self.read_bytes, self.items_left) = (self.piece.len() - rest.len(), self.items_left - 1);
        Ok(item)
    }
}
