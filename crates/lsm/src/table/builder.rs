//! Writes one table, and value files for its large values. Dropping the builder, or the table before it
//! is installed, removes them.

use std::collections::HashMap;
use std::sync::Arc;

use super::block::BlockBuilder;
use super::filter::Filter;
use super::values::{HEAD_BYTES, ValueWriter};
use super::writer::FileWriter;
use super::{Origin, Pointer, Table, TableFolder, ValueFile};
use crate::SeqNo;
use crate::cache::Reservation;
use crate::compress::Codec;
use crate::error::Result;
use crate::facts::{Facts, Summary};
use crate::key::{self, Tag};
use crate::sketch::Sketch;

/// How many expiry times are kept to find their median.
const SAMPLED_TIMES: usize = 256;

/// How a table is to be written.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub origin: Origin,
    pub codec: Codec,
    /// Values are seldom written again, so they get the codec of the last level at once.
    pub value_codec: Codec,
    pub large_value_bytes: usize,
}

pub(crate) struct TableBuilder {
    writer: FileWriter,
    recipe: Recipe,
    block: BlockBuilder,
    summary: Summary,
    hashes: Vec<u64>,
    hash_memory: Reservation,
    sketch: Sketch,
    /// Of the last key, if it has a prefix.
    prefix_len: Option<usize>,
    first_key: Box<[u8]>,
    last_key: Vec<u8>,
    /// The file is absent for the one being written.
    shares: Vec<(Option<Arc<ValueFile>>, u64)>,
    share_of_file: HashMap<u64, usize>,
    values: Option<ValueWriter>,
    pointer: Vec<u8>,
    expiries: Sample,
}

/// Every `2^shift`th of a series.
#[derive(Default)]
struct Sample {
    kept: Vec<u64>,
    seen: u64,
    shift: u32,
}

impl Sample {
    #[inline]
    fn add(&mut self, value: u64) {
        if self.seen.trailing_zeros() >= self.shift {
            if self.kept.len() == SAMPLED_TIMES {
                self.kept = self.kept.iter().copied().step_by(2).collect();
                self.shift += 1;
            }
            self.kept.push(value);
        }
        self.seen += 1;
    }

    fn median(mut self) -> Option<u64> {
        self.kept.sort_unstable();
        self.kept.get(self.kept.len() / 2).copied()
    }
}

impl TableBuilder {
    pub fn create(folder: &Arc<TableFolder>, recipe: Recipe) -> Result<Self> {
        Ok(Self {
            writer: FileWriter::create(folder, recipe.codec, recipe.origin)?,
            recipe,
            block: BlockBuilder::default(),
            summary: Summary::NONE,
            hashes: Vec::new(),
            hash_memory: Reservation::new(&folder.cache, 0),
            sketch: Sketch::default(),
            prefix_len: None,
            first_key: Box::default(),
            last_key: Vec::new(),
            shares: Vec::new(),
            share_of_file: HashMap::new(),
            values: None,
            pointer: Vec::new(),
            expiries: Sample::default(),
        })
    }

    pub fn last_key(&self) -> &[u8] {
        &self.last_key
    }

    /// The size so far, before compression and without large values.
    #[inline]
    pub fn plain_bytes(&self) -> u64 {
        self.writer.plain_bytes + self.block.size_bytes() as u64
    }

    /// Lets as many bytes into the cache as a cached input block had.
    pub fn credit_cache(&mut self, bytes: usize) {
        self.writer.warm_credit += bytes;
    }

    /// Says when the compaction filter will drop an entry.
    pub fn note_expiry(&mut self, at: u64) {
        self.expiries.add(at);
    }

    /// Keys must ascend, and the versions of a key must come newest first.
    #[inline]
    pub fn add(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        match value.len() < self.recipe.large_value_bytes || tag.is_delete() {
            true => self.add_entry(key, tag, value),
            false => self.add_large(key, tag, value),
        }
    }

    fn add_large(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        let folder = self.writer.folder();
        let values = match &mut self.values {
            Some(values) => values,
            none => none.insert(ValueWriter::create(folder, self.recipe.value_codec, self.recipe.origin)?),
        };
        let (number, block) = (values.writer.number(), values.add(value)?);
        let is_full = values.value_bytes >= folder.options.file_bytes();
        let (share, head) = (self.share(number, None), &value[..value.len().min(HEAD_BYTES)]);
        self.add_encoded(key, tag, Pointer { share, block, value_bytes: value.len() as u64, head })?;
        if is_full { self.finish_values() } else { Ok(()) }
    }

    /// Adds a value that stays in the file where it is.
    pub fn add_pointer(
        &mut self,
        key: &[u8],
        tag: Tag,
        file: &Arc<ValueFile>,
        pointer: Pointer,
    ) -> Result<()> {
        let share = self.share(file.file.number(), Some(file));
        self.add_encoded(key, tag, Pointer { share, ..pointer })
    }

    fn share(&mut self, number: u64, file: Option<&Arc<ValueFile>>) -> usize {
        *self.share_of_file.entry(number).or_insert_with(|| {
            self.shares.push((file.cloned(), 0));
            self.shares.len() - 1
        })
    }

    fn add_encoded(&mut self, key: &[u8], tag: Tag, pointer: Pointer) -> Result<()> {
        self.shares[pointer.share].1 += pointer.value_bytes;
        self.summary.size.value_bytes += pointer.value_bytes;
        let mut encoded = std::mem::take(&mut self.pointer);
        encoded.clear();
        pointer.encode(&mut encoded);
        self.add_entry(key, Tag::pointer(tag.seq()), &encoded).map(|()| self.pointer = encoded)
    }

    fn finish_values(&mut self) -> Result<()> {
        if let Some(values) = self.values.take() {
            let share = self.share_of_file[&values.writer.number()];
            self.shares[share].0 = Some(values.finish()?);
        }
        Ok(())
    }

    fn add_entry(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        let shared = key::shared_len(&self.last_key, key);
        let is_first = self.hashes.is_empty();
        assert!(key.get(shared) >= self.last_key.get(shared), "keys reach a table out of order");
        if is_first || shared < key.len() {
            if is_first {
                self.first_key = key.into();
            } else if self.block.size_bytes() >= self.writer.folder().options.tuning.block_bytes {
                self.writer.add_block(&mut self.block, &self.last_key)?;
            }
            let (hash, capacity) = (key::hash(key), self.hashes.capacity());
            if self.hashes.len() + 2 > capacity {
                self.hashes.reserve(2);
                self.hash_memory.grow((self.hashes.capacity() - capacity) * size_of::<u64>());
            }
            self.hashes.push(hash);
            self.sketch.add(hash);
            if self.prefix_len.is_none_or(|len| shared < len) {
                let prefix = self.writer.folder().options.prefix_of(key);
                self.hashes.extend(prefix.map(key::hash));
                self.prefix_len = prefix.map(<[u8]>::len);
            }
            self.last_key.truncate(shared);
            self.last_key.extend_from_slice(&key[shared..]);
        } else {
            self.summary.old_versions += 1;
        }
        self.block.add(key, shared, tag, value);
        let Summary { size, min_seq, max_seq, .. } = &mut self.summary;
        (*min_seq, *max_seq) = ((*min_seq).min(tag.seq()), (*max_seq).max(tag.seq()));
        size.entries += 1;
        size.deletions += u64::from(tag.is_delete());
        Ok(())
    }

    /// Completes and syncs the files. There must be an entry. Their folder is still to be synced.
    pub fn finish(mut self, purged_seq: SeqNo, jumped_seq: SeqNo) -> Result<Table> {
        self.writer.add_block(&mut self.block, &self.last_key)?;
        self.finish_values()?;
        let (folder, plain_bytes) = (self.writer.folder().clone(), self.writer.plain_bytes);
        let has_prefixes = folder.options.prefix_len.is_some() && !folder.options.prefix_name.is_empty();
        let file = self.writer.finish(Some(Filter::build(
            &self.hashes,
            folder.options.tuning.filter_bits_per_key,
            has_prefixes,
        )))?;
        let filter_bytes = file.layout.filter_bytes();
        let size = crate::Size {
            bytes: file.layout.size,
            plain_bytes,
            index_bytes: file.layout.index_bytes + filter_bytes,
            ..self.summary.size
        };
        let summary = Summary {
            size,
            filter_bytes,
            purged_seq,
            jumped_seq: jumped_seq.min(self.summary.max_seq),
            written_at: folder.now(),
            due_at: self.expiries.median().unwrap_or(u64::MAX),
            ..self.summary
        };
        let facts = Facts {
            smallest: self.first_key,
            largest: self.last_key.into(),
            summary: summary.of_file(self.recipe.codec),
            codec: self.recipe.codec,
            is_trimmed: false,
            sketch: self.sketch.pack(),
        };
        let finished =
            |(file, bytes): (Option<_>, u64)| (file.expect("every value file has been finished"), bytes);
        Ok(Table::new(facts, file, self.shares.into_iter().map(finished).collect()))
    }
}
