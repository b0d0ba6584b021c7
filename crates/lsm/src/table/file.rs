//! One file of blocks. Nothing of it is opened or read until it is needed.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;

use super::filter::Filter;
use super::{Index, OwnedBlock, TableFolder};
use crate::cache::{Page, PageKind, PageOwner};
use crate::coding::{Decoder, checksum, put_varint};
use crate::error::{AtPath, Error, Result};
use crate::fs::{self, File};
use crate::sync::epoch::{self, Guard};
use crate::{SeqNo, compress, tally};

const MAGIC: &[u8; 8] = b"VarveTbl";
const VERSION: u32 = 1;
/// The offsets of the filter and the index, the version and the magic number.
const FOOTER_BYTES: usize = 28;
/// A filter for which there is no room is read once it has been missed for as many blocks as it is large.
const BYTES_PER_MISS: u64 = 8 << 10;

/// What it takes to read a file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    pub number: u64,
    pub filter_start: u64,
    pub index_start: u64,
    pub size: u64,
    /// What the index takes in memory.
    pub index_bytes: u64,
    /// Unless zero, the number of every entry, whatever its block says.
    pub ingested_seq: SeqNo,
}

impl Layout {
    pub fn filter_bytes(&self) -> u64 {
        self.index_start - self.filter_start
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        let Self { number, filter_start, index_start, size, index_bytes, ingested_seq } = *self;
        [number, filter_start, index_start, size, index_bytes, ingested_seq]
            .into_iter()
            .for_each(|it| put_varint(out, it));
    }

    pub fn decode(input: &mut Decoder) -> Option<Self> {
        let mut next = || input.varint();
        let (number, filter_start, index_start, size) = (next()?, next()?, next()?, next()?);
        let layout =
            Self { number, filter_start, index_start, size, index_bytes: next()?, ingested_seq: next()? };
        (filter_start <= index_start && index_start < size.checked_sub(FOOTER_BYTES as u64)?)
            .then_some(layout)
    }

    pub(super) fn footer(&self) -> Vec<u8> {
        [&self.filter_start.to_le_bytes()[..], &self.index_start.to_le_bytes(), &VERSION.to_le_bytes(), MAGIC]
            .concat()
    }
}

/// It is removed when dropped, unless the manifest or the log may name it.
pub(crate) struct TableFile {
    index: Page<Index>,
    filter: Page<Filter>,
    pub folder: Arc<TableFolder>,
    pub layout: Layout,
    descriptor: Mutex<Option<Arc<dyn File>>>,
    filter_misses: AtomicU32,
    keep: AtomicBool,
}

impl TableFile {
    pub fn new(folder: &Arc<TableFolder>, layout: Layout, keep: bool) -> Arc<Self> {
        Arc::new(Self {
            index: Page::default(),
            filter: Page::default(),
            folder: folder.clone(),
            layout,
            descriptor: Mutex::default(),
            filter_misses: AtomicU32::new(0),
            keep: keep.into(),
        })
    }

    pub fn number(&self) -> u64 {
        self.layout.number
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path(self.number())
    }

    pub fn is_kept(&self) -> bool {
        self.keep.load(Relaxed)
    }

    pub fn set_keep(&self, keep: bool) {
        self.keep.store(keep, Relaxed);
    }

    pub fn damage(&self, offset: u64, detail: impl Into<String>) -> Error {
        Error::corruption(&self.path(), offset, detail)
    }

    pub fn open(self: &Arc<Self>) -> Result<Arc<dyn File>> {
        let mut descriptor = self.descriptor.lock();
        if let Some(file) = &*descriptor {
            return Ok(file.clone());
        }
        let (path, options, size) = (self.path(), &self.folder.options, self.layout.size);
        let file = options.fs.open_table(&path, options.read_mode).at(&path)?;
        let found = file.size().at(&path)?;
        if found != size {
            return Err(self.damage(found.min(size), format!("it has {found} bytes, not {size}")));
        }
        *descriptor = Some(file.clone());
        drop(descriptor);
        self.folder.count_open(self);
        Ok(file)
    }

    pub(super) fn close(&self) {
        *self.descriptor.lock() = None;
    }

    /// Replaces `buffer` with a part of the file.
    pub(super) fn read(self: &Arc<Self>, extent: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        tally::storage_read();
        buffer.resize((extent.end - extent.start) as usize, 0);
        self.open()?.read_at(buffer, extent.start).or_else(|error| Err(error).at(&self.path()))
    }

    /// The bytes from `offset`, less the checksum that they end in.
    fn checked<'b>(&self, stored: &'b [u8], offset: u64) -> Result<&'b [u8]> {
        let place = [self.folder.salt, self.number(), offset];
        match stored.split_last_chunk() {
            Some((data, sum)) if u32::from_le_bytes(*sum) == checksum(place, data) => Ok(data),
            _ => Err(self.damage(offset, "a block fails its checksum")),
        }
    }

    /// Makes a block of its bytes in the file.
    pub fn decode_block(&self, index: &Index, block: usize, stored: &[u8]) -> Result<OwnedBlock> {
        let (start, end) = (index.before(block), index.before(block + 1));
        compress::with_unpacked(self.checked(stored, start.offset)?, |plain| {
            OwnedBlock::decode(plain, self.layout.ingested_seq, &self.folder.cache.spares)
        })
        .filter(|decoded| decoded.get().len() as u64 == end.entries - start.entries)
        .ok_or_else(|| self.damage(start.offset, "a block is malformed"))
    }

    /// A block, through the cache.
    #[inline]
    pub fn block(self: &Arc<Self>, index: &Index, block: usize) -> Result<OwnedBlock> {
        self.block_by(index, block, || {
            let mut stored = Vec::new();
            self.read(index.extent(block..block + 1), &mut stored)?;
            self.decode_block(index, block, &stored)
        })
    }

    /// A block from the cache, or else from `read` into the cache.
    #[inline]
    pub fn block_by(
        &self,
        index: &Index,
        block: usize,
        read: impl FnOnce() -> Result<OwnedBlock>,
    ) -> Result<OwnedBlock> {
        if let Some(cached) = index.slots.get_owned(block, true) {
            self.count_cache_hit();
            return Ok(cached);
        }
        tally::block();
        self.folder.counters.cache_misses.add(1);
        read().inspect(|decoded| index.slots.insert(block, decoded))
    }

    #[inline]
    pub fn count_cache_hit(&self) {
        tally::block();
        self.folder.counters.cache_hits.add(1);
    }

    #[inline]
    pub fn resident_index<'a>(&'a self, guard: &'a Guard) -> Option<&'a Index> {
        self.index.get(guard)
    }

    #[inline]
    pub fn index(self: &Arc<Self>) -> Result<Arc<Index>> {
        match self.index.get_owned(&epoch::pin()) {
            Some(index) => Ok(index),
            None => Ok(self.keep_index(self.read_index()?)),
        }
    }

    #[cold]
    pub fn read_index(self: &Arc<Self>) -> Result<Index> {
        let (Layout { index_start, size, .. }, mut bytes) = (self.layout, Vec::new());
        self.read(index_start..size, &mut bytes)?;
        let (stored, footer) = bytes.split_at(bytes.len() - FOOTER_BYTES);
        if let (Some(version), true) = (Decoder(&footer[16..]).u32(), footer.ends_with(MAGIC)) {
            Error::check_version(&self.path(), version, VERSION)?;
        }
        if footer != self.layout.footer() {
            return Err(self.damage(size - FOOTER_BYTES as u64, "the footer is not the one that was written"));
        }
        Index::decode(self.checked(stored, index_start)?, &self.folder.cache)
            .ok_or_else(|| self.damage(index_start, "the index is malformed"))
    }

    pub(super) fn keep_index(self: &Arc<Self>, index: Index) -> Arc<Index> {
        let index = Arc::new(index);
        if self.index.fill(&index) {
            self.folder.cache.admit_page(self.clone(), PageKind::Index);
        }
        index
    }

    #[inline]
    pub(super) fn resident_filter<'a>(&'a self, guard: &'a Guard) -> Option<&'a Filter> {
        self.filter.get(guard)
    }

    /// The filter, if it is worth reading now. Doing without costs a block at most.
    #[cold]
    pub(super) fn missed_filter(self: &Arc<Self>) -> Result<Option<Arc<Filter>>> {
        let bytes = self.layout.filter_bytes();
        let misses = u64::from(self.filter_misses.fetch_add(1, Relaxed));
        if !self.folder.cache.pages.has_room_for(bytes as usize) && misses * BYTES_PER_MISS <= bytes {
            return Ok(None);
        }
        self.filter_misses.store(0, Relaxed);
        Ok(Some(self.keep_filter(self.read_filter()?)))
    }

    pub fn read_filter(self: &Arc<Self>) -> Result<Filter> {
        let (Layout { filter_start, index_start, .. }, mut stored) = (self.layout, Vec::new());
        self.read(filter_start..index_start, &mut stored)?;
        Filter::decode(self.checked(&stored, filter_start)?, self.folder.options.prefix_name)
            .ok_or_else(|| self.damage(filter_start, "the filter is malformed"))
    }

    pub(super) fn keep_filter(self: &Arc<Self>, filter: Filter) -> Arc<Filter> {
        let filter = Arc::new(filter);
        if self.filter.fill(&filter) {
            self.folder.cache.admit_page(self.clone(), PageKind::Filter);
        }
        filter
    }
}

impl PageOwner for TableFile {
    fn page_bytes(&self, kind: PageKind) -> usize {
        match kind {
            PageKind::Index => self.layout.index_bytes as usize + size_of::<Index>(),
            PageKind::Filter => self.layout.filter_bytes() as usize + size_of::<Filter>(),
        }
    }

    fn evict(&self, kind: PageKind, may_stay: bool) -> bool {
        match kind {
            PageKind::Index => self.index.evict(may_stay),
            PageKind::Filter => self.filter.evict(may_stay),
        }
    }
}

impl Drop for TableFile {
    fn drop(&mut self) {
        for (kind, is_filled) in
            [(PageKind::Index, self.index.is_filled()), (PageKind::Filter, self.filter.is_filled())]
        {
            self.folder.cache.pages.release(if is_filled { self.page_bytes(kind) } else { 0 });
        }
        if !self.is_kept() {
            fs::discard(&*self.folder.options.fs, &self.path());
        }
    }
}
