//! Value files, which hold large values apart from their keys so that merges need not rewrite them.
//!
//! A value file is a file of blocks with one value in each. In the value's place a table has a
//! [`Pointer`], and the table lists the value files that its pointers lead to. So whoever holds a table
//! holds its values, and a value file goes with the last table that lists it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::block::BlockBuilder;
use super::writer::FileWriter;
use super::{Origin, OwnedBlock, TableFile, TableFolder};
use crate::coding::{Decoder, put_varint};
use crate::compress::Codec;
use crate::error::Result;
use crate::key::Tag;

/// How much of a value stays beside its key, for the compaction filter.
pub(crate) const HEAD_BYTES: usize = 16;

pub(crate) struct ValueFile {
    pub file: Arc<TableFile>,
    /// Of all the values that were written to it.
    pub value_bytes: u64,
    /// It holds so much garbage that merges move its values out.
    pub is_draining: AtomicBool,
}

impl ValueFile {
    pub fn new(file: Arc<TableFile>, value_bytes: u64) -> Arc<Self> {
        Arc::new(Self { file, value_bytes, is_draining: AtomicBool::new(false) })
    }

    /// The block whose only entry has the value, through the cache.
    pub fn block(&self, pointer: &Pointer) -> Result<OwnedBlock> {
        let index = self.file.index()?;
        self.check(pointer, index.blocks())?;
        self.file.block(&index, pointer.block)
    }

    pub fn check(&self, pointer: &Pointer, blocks: usize) -> Result<()> {
        if pointer.block < blocks {
            Ok(())
        } else {
            Err(self.file.damage(0, "a value that a table points to is missing"))
        }
    }
}

/// A value file, and how many of its bytes one table points to.
pub(crate) type ValueShare = (Arc<ValueFile>, u64);

#[derive(Clone, Copy)]
pub(crate) struct Pointer<'a> {
    /// The value file's place in the table's list.
    pub share: usize,
    pub block: usize,
    pub value_bytes: u64,
    pub head: &'a [u8],
}

impl<'a> Pointer<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        [self.share as u64, self.block as u64, self.value_bytes]
            .into_iter()
            .for_each(|field| put_varint(out, field));
        out.extend_from_slice(self.head);
    }

    pub fn decode(encoded: &'a [u8]) -> Option<Self> {
        let mut input = Decoder(encoded);
        Some(Self { share: input.size()?, block: input.size()?, value_bytes: input.varint()?, head: input.0 })
    }
}

pub(super) struct ValueWriter {
    pub writer: FileWriter,
    block: BlockBuilder,
    pub value_bytes: u64,
}

impl ValueWriter {
    pub fn create(folder: &Arc<TableFolder>, codec: Codec, origin: Origin) -> Result<Self> {
        Ok(Self {
            writer: FileWriter::create(folder, codec, origin)?,
            block: BlockBuilder::default(),
            value_bytes: 0,
        })
    }

    /// Gives the value's block.
    pub fn add(&mut self, value: &[u8]) -> Result<usize> {
        self.block.add(&[], 0, Tag::new(0, false), value);
        self.value_bytes += value.len() as u64;
        self.writer.add_block(&mut self.block, &[]).map(|()| self.writer.blocks - 1)
    }

    pub fn finish(self) -> Result<Arc<ValueFile>> {
        Ok(ValueFile::new(self.writer.finish(None)?, self.value_bytes))
    }
}
