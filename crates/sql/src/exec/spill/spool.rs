//! A list of records that only grows, and that any number of readers can read by position.
//!
//! Records lie in pages. Once the pages outgrow their share of memory they all move to a file, where each
//! is followed by its records' ends and their count.

use std::sync::Arc;

use varve_store::SpillFile;
use varve_types::Result;

use super::Share;
use crate::errors;
use crate::session::State;

/// A page is closed when it has this much.
pub(super) const PAGE_BYTES: usize = 32 << 10;
const SMALL_PAGE_BYTES: usize = 4 << 10;
const END_BYTES: usize = size_of::<u32>();

#[derive(Default)]
pub(in crate::exec) struct Spool {
    /// Each with the number of its first record.
    closed: Vec<(usize, Place)>,
    open: Page,
    len: usize,
    file: Option<Arc<SpillFile>>,
    has_small_pages: bool,
    /// Of the closed pages that are in memory.
    held_bytes: usize,
    share: Share,
}

#[derive(Default)]
struct Page {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

enum Place {
    Memory(Box<Page>),
    File { offset: u64, len: u32, checksum: u32 },
}

impl Page {
    #[inline]
    fn size_bytes(&self) -> usize {
        self.bytes.len() + self.ends.len() * END_BYTES
    }

    #[inline]
    fn record(&self, at: usize) -> &[u8] {
        &self.bytes[at.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[at] as usize]
    }

    /// Leaves the page empty.
    fn write(&mut self, file: &SpillFile) -> Result<Place> {
        let count = self.ends.len() as u32;
        self.bytes.extend(self.ends.drain(..).chain([count]).flat_map(u32::to_le_bytes));
        let (len, checksum) = (self.bytes.len() as u32, crc32fast::hash(&self.bytes));
        let offset = file.append(&self.bytes)?;
        self.bytes.clear();
        self.bytes.shrink_to(2 * PAGE_BYTES);
        Ok(Place::File { offset, len, checksum })
    }

    fn read(&mut self, file: &SpillFile, offset: u64, len: u32, checksum: u32) -> Result<()> {
        self.bytes.resize(len as usize, 0);
        file.read_at(offset, &mut self.bytes)?;
        if crc32fast::hash(&self.bytes) != checksum {
            return Err(errors::spill_damaged());
        }
        let words = self.bytes.as_rchunks::<END_BYTES>().1;
        let (count, words) = words.split_last().ok_or_else(errors::spill_damaged)?;
        let ends = &words[words.len() - u32::from_le_bytes(*count) as usize..];
        self.ends.clear();
        self.ends.extend(ends.iter().map(|end| u32::from_le_bytes(*end)));
        Ok(())
    }
}

impl Spool {
    /// One that is in `file` from the start.
    pub fn in_file(file: Arc<SpillFile>) -> Self {
        Self { file: Some(file), ..Self::default() }
    }

    /// As [`Self::in_file`], for being read here and there.
    pub fn with_small_pages(file: Arc<SpillFile>) -> Self {
        Self { has_small_pages: true, ..Self::in_file(file) }
    }

    /// Whether the next record will be the first of a page.
    pub fn is_between_pages(&self) -> bool {
        self.open.ends.is_empty()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds the record that `write` appends.
    #[inline]
    pub fn push(&mut self, state: &State, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        const MAX_PAGE_BYTES: usize = u32::MAX as usize - 2 * PAGE_BYTES;
        write(&mut self.open.bytes);
        if self.open.bytes.len() > MAX_PAGE_BYTES {
            return Err(errors::statement_memory_exhausted(MAX_PAGE_BYTES));
        }
        self.open.ends.push(self.open.bytes.len() as u32);
        self.len += 1;
        let page_bytes = if self.has_small_pages { SMALL_PAGE_BYTES } else { PAGE_BYTES };
        if self.open.size_bytes() >= page_bytes { self.close_page(state) } else { Ok(()) }
    }

    /// Frees the buffer of the open page.
    pub fn seal(&mut self, state: &State) -> Result<()> {
        if !self.open.ends.is_empty() {
            self.close_page(state)?;
        }
        self.open = Page::default();
        Ok(())
    }

    #[cold]
    fn close_page(&mut self, state: &State) -> Result<()> {
        let (first, list_bytes) = (self.len - self.open.ends.len(), size_of_val(&self.closed[..]));
        self.held_bytes += self.open.size_bytes();
        let file = match &self.file {
            Some(file) => file,
            None if self.share.allows(self.held_bytes + list_bytes, state) => {
                let page = Page { bytes: self.open.bytes.clone(), ends: self.open.ends.clone() };
                self.open.bytes.clear();
                self.open.bytes.shrink_to(2 * PAGE_BYTES);
                self.open.ends.clear();
                self.closed.push((first, Place::Memory(page.into())));
                return Ok(());
            }
            None => {
                let file = self.file.insert(state.store().spill_space().create()?.into());
                for (_, place) in &mut self.closed {
                    if let Place::Memory(page) = place {
                        *place = page.write(file)?;
                    }
                }
                self.share = Share::default();
                file
            }
        };
        self.closed.push((first, self.open.write(file)?));
        self.share.require(list_bytes, state)
    }

    #[inline]
    pub fn reader(&self) -> SpoolReader<&Self> {
        SpoolReader::new(self)
    }
}

/// It holds one page, so reading in order, or near the last record, is cheap.
pub(in crate::exec) struct SpoolReader<S> {
    spool: S,
    /// The page that was last read from, and the records in it.
    page: usize,
    records: std::ops::Range<usize>,
    loaded: Page,
}

impl<S: std::borrow::Borrow<Spool>> SpoolReader<S> {
    #[inline]
    pub fn new(spool: S) -> Self {
        Self { spool, page: 0, records: 0..0, loaded: Page::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spool.borrow().len
    }

    #[inline]
    pub fn get(&mut self, at: usize) -> Result<&[u8]> {
        if !self.records.contains(&at) {
            self.turn_to(at)?;
        }
        Ok(self.nearby(at))
    }

    /// A record in the page of the last one that was read.
    #[inline]
    pub fn nearby(&self, at: usize) -> &[u8] {
        let spool = self.spool.borrow();
        let page = match spool.closed.get(self.page) {
            None => &spool.open,
            Some((_, Place::Memory(page))) => page,
            Some((_, Place::File { .. })) => &self.loaded,
        };
        page.record(at - self.records.start)
    }

    /// The first record in `range` that `is_before` rejects, or its end. It must reject all that follow that one too.
    pub fn search(
        &mut self,
        range: std::ops::Range<usize>,
        is_before: impl Fn(&[u8]) -> bool,
    ) -> Result<usize> {
        // Steps that double find a near record without reading far pages.
        let (mut start, mut end, mut step) = (range.start, range.end, 1);
        while start < end {
            let probe = start + (step - 1).min((end - start) / 2);
            match is_before(self.get(probe)?) {
                true => (start, step) = (probe + 1, step.saturating_mul(2)),
                false => end = probe,
            }
        }
        Ok(start)
    }

    fn turn_to(&mut self, at: usize) -> Result<()> {
        let Spool { closed, open, len, file, .. } = self.spool.borrow();
        let first_open = len - open.ends.len();
        self.records = 0..0;
        if at >= first_open {
            (self.page, self.records) = (closed.len(), first_open..*len);
            return Ok(());
        }
        self.page = closed.partition_point(|(first, _)| *first <= at) - 1;
        let (first, place) = &closed[self.page];
        if let (&Place::File { offset, len, checksum }, Some(file)) = (place, file) {
            self.loaded.read(file, offset, len, checksum)?;
        }
        self.records = *first..closed.get(self.page + 1).map_or(first_open, |(next, _)| *next);
        Ok(())
    }
}
