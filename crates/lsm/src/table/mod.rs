//! A sorted table: an immutable file of blocks, with its index and filter held in memory.

mod block;
mod builder;
mod files;
mod filter;

use std::sync::Arc;

pub(crate) use block::{Block, OwnedBlock};
pub(crate) use builder::TableBuilder;
pub(crate) use files::{SUFFIX, TableFile, TableFolder};
use filter::Filter;

use crate::SeqNo;
use crate::cache::{Reservation, Slots};
use crate::coding::Decoder;
use crate::compress::{self, Codec};
use crate::error::{AtPath, Error, Result};
use crate::key::{self, SortedKeys};
use crate::view::Estimate;

const MAGIC: &[u8; 8] = b"VarveTbl";
const VERSION: u32 = 1;
/// The summary's offset, the version and the magic number.
const FOOTER_BYTES: u64 = 20;

/// Facts about a table's entries.
#[derive(Clone, Debug)]
pub(crate) struct Properties {
    pub smallest: Vec<u8>,
    pub largest: Vec<u8>,
    pub min_seq: SeqNo,
    pub max_seq: SeqNo,
    /// No range tombstone up to this number hides anything in the table.
    pub purged_seq: SeqNo,
    pub entries: u64,
    pub deletions: u64,
    /// Entries that are not their key's newest in the table.
    pub old_versions: u64,
    /// The codec that was asked for; single blocks may still be plain.
    pub codec: Codec,
}

/// Totals for all the blocks before one.
#[derive(Clone, Copy, Default)]
struct Totals {
    offset: u64,
    entries: u64,
    plain_bytes: u64,
}

pub(crate) struct Table {
    pub properties: Properties,
    pub size: u64,
    pub slots: Slots,
    pub file: TableFile,
    last_keys: SortedKeys,
    /// One more than there are blocks.
    totals: Box<[Totals]>,
    filter: Filter,
    filters_prefixes: bool,
    _memory: Reservation,
}

impl Table {
    pub fn open(folder: &Arc<TableFolder>, number: u64, size: u64) -> Result<Self> {
        let file = TableFile::new(folder, number, true);
        let path = &file.path;
        let descriptor = file.open()?;
        let found = descriptor.size().at(path)?;
        if found != size || size < FOOTER_BYTES {
            return Err(Error::corruption(
                path,
                found.min(size),
                format!("it has {found} bytes, not {size}"),
            ));
        }
        let end = size - FOOTER_BYTES;
        let mut footer = [0; FOOTER_BYTES as usize];
        descriptor.read_at(&mut footer, end).at(path)?;
        let mut input = Decoder(&footer);
        let (Some(start), Some(version), true) = (input.u64(), input.u32(), input.0 == MAGIC) else {
            return Err(Error::corruption(path, end, "the magic number of a table is missing"));
        };
        Error::check_version(path, version, VERSION)?;
        if start >= end {
            return Err(Error::corruption(path, end, "the footer points outside the file"));
        }
        let summary = read_checked(&file, start, end)?;
        Self::from_summary(file, size, &summary)
    }

    fn from_summary(file: TableFile, size: u64, summary: &[u8]) -> Result<Self> {
        let path = file.path.clone();
        Self::decode(file, size, summary)
            .ok_or_else(|| Error::corruption(&path, size, "the summary is malformed"))
    }

    fn decode(file: TableFile, size: u64, summary: &[u8]) -> Option<Self> {
        let mut input = Decoder(summary);
        let (min_seq, max_seq, purged_seq) = (input.varint()?, input.varint()?, input.varint()?);
        let (deletions, old_versions) = (input.varint()?, input.varint()?);
        let (blocks, codec) = (input.size()?, Codec::from_byte(input.u8()?)?);
        let (prefix_name, smallest) = (input.bytes()?, input.bytes()?.to_vec());
        let mut last_keys = Vec::new();
        let mut sum = Totals::default();
        let mut totals = vec![sum];
        for _ in 0..blocks {
            last_keys.push(input.bytes()?);
            sum.offset += input.varint()?;
            sum.entries += input.varint()?;
            sum.plain_bytes += input.varint()?;
            totals.push(sum);
        }
        let largest = last_keys.last()?.to_vec();
        let (last_keys, filter) = (SortedKeys::new(&last_keys), Filter::decode(input.0)?);
        let per_block = size_of::<Totals>() + Slots::BYTES_PER_BLOCK;
        let memory =
            size_of::<Self>() + last_keys.memory_bytes() + filter.memory_bytes() + blocks * per_block;
        let folder = &file.folder;
        let entries = sum.entries;
        Some(Self {
            properties: Properties {
                smallest,
                largest,
                min_seq,
                max_seq,
                purged_seq,
                entries,
                deletions,
                old_versions,
                codec,
            },
            size,
            slots: Slots::new(&folder.cache, blocks),
            last_keys,
            totals: totals.into(),
            filter,
            filters_prefixes: !prefix_name.is_empty() && prefix_name == folder.options.prefix_name.as_bytes(),
            _memory: Reservation::new(&folder.cache, memory),
            file,
        })
    }

    #[inline]
    pub fn blocks(&self) -> usize {
        self.totals.len() - 1
    }

    /// The size of the entries before compression.
    pub fn plain_bytes(&self) -> u64 {
        self.totals[self.blocks()].plain_bytes
    }

    #[inline]
    pub fn count_cache_hit(&self) {
        self.file.folder.counters.cache_hits.add(1);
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

    #[inline]
    pub fn prefetch_filter(&self, hash: u64) {
        self.filter.prefetch(hash);
    }

    #[inline]
    pub fn may_hold_key(&self, hash: u64) -> bool {
        self.filter.may_contain(hash)
    }

    #[inline]
    pub fn may_hold_prefix(&self, hash: u64) -> bool {
        !self.filters_prefixes || self.filter.may_contain(hash)
    }

    /// Whether the table's bounds meet the range.
    #[inline]
    pub fn overlaps(&self, lower: &[u8], upper: Option<&[u8]>) -> bool {
        key::is_below(&self.properties.smallest, upper)
            && key::compare(&self.properties.largest, lower).is_ge()
    }

    /// A block, through the cache.
    #[inline]
    pub fn block(&self, index: usize) -> Result<OwnedBlock> {
        if let Some(block) = self.slots.get_owned(index, true) {
            self.count_cache_hit();
            return Ok(block);
        }
        self.file.folder.counters.cache_misses.add(1);
        let block = self.read_block(index)?;
        self.slots.insert(index, &block);
        Ok(block)
    }

    /// A block, from the file.
    pub fn read_block(&self, index: usize) -> Result<OwnedBlock> {
        let offset = self.totals[index].offset;
        let packed = read_checked(&self.file, offset, self.totals[index + 1].offset)?;

        compress::unpack(&packed, &mut Vec::new())
            .and_then(OwnedBlock::decode)
            .ok_or_else(|| Error::corruption(&self.file.path, offset, "a block is malformed"))
    }

    /// What the table holds in a range: to the entry at an end whose block is cached, else to half a block.
    pub fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        let all = self.totals[self.blocks()];
        let before = |key: &[u8], share_of_unread_block: f64| {
            let index = self.find_block(key);
            if index == self.blocks() {
                return (all.entries as f64, all.plain_bytes as f64);
            }
            let share = match self.slots.get_owned(index, false) {
                _ if key <= &self.properties.smallest[..] => 0.0,
                Some(block) => block.get().search(key) as f64 / block.get().len() as f64,
                None => share_of_unread_block,
            };
            let (start, end) = (self.totals[index], self.totals[index + 1]);
            let between = |start: u64, end: u64| start as f64 + (end - start) as f64 * share;
            (between(start.entries, end.entries), between(start.plain_bytes, end.plain_bytes))
        };
        let start = before(lower, 0.4);
        let end = upper.map_or((all.entries as f64, all.plain_bytes as f64), |upper| before(upper, 0.6));
        Estimate { entries: (end.0 - start.0).round() as u64, bytes: (end.1 - start.1).round() as u64 }
    }
}

/// The bytes from `start` to `end`, less the checksum that they end in.
fn read_checked(file: &TableFile, start: u64, end: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.open()?.read_at(&mut bytes, start).at(&file.path)?;
    match bytes.split_last_chunk() {
        Some((data, stored)) if u32::from_le_bytes(*stored) == file.checksum(start, data) => {
            bytes.truncate(bytes.len() - 4);
            Ok(bytes)
        }
        _ => Err(Error::corruption(&file.path, start, "a block fails its checksum")),
    }
}
