//! Writes a file of blocks, for a table or for large values. Dropping the writer removes the file.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::block::BlockBuilder;
use super::filter::Filter;
use super::{Index, Layout, OwnedBlock, TableFile, TableFolder};
use crate::cache::{self, Reservation};
use crate::coding::checksum;
use crate::compress::{Codec, Packer};
use crate::error::{AtPath, Error, Result};
use crate::fs::{File, ReadMode};

const WRITE_BYTES: usize = 256 << 10;
/// Dirty pages go to the disk in pieces of this size, so that the final sync has little left to hold up
/// the log's. It is a multiple of every page size.
const WRITEBACK_BYTES: u64 = 2 << 20;
/// Leaves room for the flat form's arrays under its 32-bit offsets.
const MAX_BLOCK_BYTES: usize = 0xd000_0000;

/// Who is writing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Flush,
    /// It gives way to queries.
    Merge,
    /// Its entries have no sequence number yet, so its blocks are not cached.
    Ingestion,
    /// It need not outlast the process, and may never be read.
    Scratch,
}

impl Origin {
    fn is_background(self) -> bool {
        matches!(self, Self::Flush | Self::Merge)
    }
}

pub(super) struct FileWriter {
    /// Stands for the file until it is finished.
    unfinished: Arc<TableFile>,
    descriptor: Arc<dyn File>,
    origin: Origin,
    packer: Packer,
    plain: Vec<u8>,
    /// Bytes that follow the `written` ones.
    unwritten: Vec<u8>,
    written: u64,
    written_back: u64,
    index: Vec<u8>,
    index_bytes: usize,
    pub blocks: usize,
    pub plain_bytes: u64,
    /// Blocks to put in the cache once the file exists, and the memory that is set aside for them.
    warm: Vec<(usize, OwnedBlock)>,
    warm_memory: Reservation,
    /// Bytes that may be cached even if that evicts, because they replace cached blocks.
    pub warm_credit: usize,
}

impl FileWriter {
    pub fn create(folder: &Arc<TableFolder>, codec: Codec, origin: Origin) -> Result<Self> {
        let number = folder.next_number.fetch_add(1, Relaxed);
        let (unfinished, path) =
            (TableFile::new(folder, Layout { number, ..Layout::default() }, false), folder.path(number));
        Ok(Self {
            descriptor: folder.options.fs.create(&path).at(&path)?,
            unfinished,
            origin,
            packer: Packer::new(codec),
            plain: Vec::new(),
            unwritten: Vec::new(),
            written: 0,
            written_back: 0,
            index: Vec::new(),
            index_bytes: 0,
            blocks: 0,
            plain_bytes: 0,
            warm: Vec::new(),
            warm_memory: Reservation::new(&folder.cache, 0),
            warm_credit: 0,
        })
    }

    #[inline]
    pub fn folder(&self) -> &Arc<TableFolder> {
        &self.unfinished.folder
    }

    pub fn number(&self) -> u64 {
        self.unfinished.number()
    }

    /// Writes `block` and leaves it empty.
    pub fn add_block(&mut self, block: &mut BlockBuilder, last_key: &[u8]) -> Result<()> {
        let (entries, plain_bytes) = (block.entries(), block.size_bytes());
        if plain_bytes > MAX_BLOCK_BYTES {
            return Err(Error::Invalid("open snapshots hold too many bytes of versions of one key".into()));
        }
        let seam = block.finish(self.packer.is_thorough(), &mut self.plain);
        let start = self.unwritten.len();
        self.packer.pack_parts(&self.plain, seam, &mut self.unwritten);
        self.append_checksum(start);
        Index::encode_block(last_key, self.unwritten.len() - start, entries, plain_bytes, &mut self.index);
        self.index_bytes += last_key.len() + Index::BYTES_PER_BLOCK;
        if self.origin.is_background()
            && self.folder().cache.can_reserve(plain_bytes)
            && (self.warm_credit >= plain_bytes || self.folder().cache.has_spare(2 * plain_bytes))
            && let Some(block) = OwnedBlock::decode(&self.plain, 0, &self.folder().cache.spares)
        {
            self.warm_memory.grow(cache::charge(block.bytes()));
            self.folder().cache.trim();
            self.warm_credit = self.warm_credit.saturating_sub(block.bytes().len());
            self.warm.push((self.blocks, block));
        }
        self.blocks += 1;
        self.plain_bytes += plain_bytes as u64;
        if self.unwritten.len() >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    /// Ends the part that begins at `start` of the unwritten bytes, and gives its offset in the file.
    fn append_checksum(&mut self, start: usize) -> u64 {
        let offset = self.written + start as u64;
        let sum = checksum([self.folder().salt, self.number(), offset], &self.unwritten[start..]);
        self.unwritten.extend_from_slice(&sum.to_le_bytes());
        offset
    }

    fn write(&mut self) -> Result<()> {
        let (path, bytes) = (self.unfinished.path(), self.unwritten.len() as u64);
        self.descriptor.write_at(&self.unwritten, self.written).at(&path)?;
        self.written += bytes;
        self.unwritten.clear();
        let whole = (self.written - self.written_back) / WRITEBACK_BYTES * WRITEBACK_BYTES;
        // A user's thread must not wait for writeback.
        if whole > 0 && self.origin.is_background() {
            self.descriptor.start_writeback(self.written_back, whole).at(&path)?;
            self.written_back += whole;
        }
        if self.origin == Origin::Merge {
            self.folder().pacer.pay(bytes, &self.folder().counters);
        }
        Ok(())
    }

    /// Completes and syncs the file, which must have a block. Its folder is still to be synced.
    pub fn finish(mut self, filter: Option<Filter>) -> Result<Arc<TableFile>> {
        let folder = self.folder().clone();
        let start = self.unwritten.len();
        filter.iter().for_each(|filter| filter.encode(folder.options.prefix_name, &mut self.unwritten));
        let filter_start =
            if filter.is_some() { self.append_checksum(start) } else { self.written + start as u64 };
        let start = self.unwritten.len();
        self.unwritten.extend_from_slice(&self.index);
        let index_start = self.append_checksum(start);
        let mut layout = Layout {
            filter_start,
            index_start,
            index_bytes: self.index_bytes as u64,
            ..self.unfinished.layout
        };
        self.unwritten.extend(layout.footer());
        self.write()?;
        if self.origin != Origin::Scratch {
            self.descriptor.sync().at(&self.unfinished.path())?;
        }
        if folder.options.read_mode == ReadMode::Direct {
            self.descriptor.forget_cached();
        }

        layout.size = self.written;
        let file = TableFile::new(&folder, layout, false);
        self.unfinished.set_keep(true);
        drop(self.warm_memory);
        let has_room =
            |bytes: u64| self.origin.is_background() && folder.cache.pages.has_room_for(bytes as usize);
        if let Some(filter) = filter.filter(|_| has_room(layout.filter_bytes() + layout.index_bytes)) {
            file.keep_filter(filter);
        }
        if (!self.warm.is_empty() || has_room(layout.index_bytes))
            && let Some(index) = Index::decode(&self.index, &folder.cache)
        {
            let index = file.keep_index(index);
            self.warm.into_iter().for_each(|(at, block)| index.slots.insert(at, &block));
        }
        Ok(file)
    }
}
