//! A sorted table: an immutable file of entries, from some key on.
//!
//! A merge that has been installed up to a key *trims* the inputs that straddle it: it replaces each by a
//! table with the same file and a higher lower bound.

mod block;
mod builder;
mod file;
mod filter;
mod folder;
mod index;
mod leads;
mod read_ahead;
mod values;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use block::{Block, OwnedBlock};
pub(crate) use builder::{Recipe, TableBuilder};
pub(crate) use file::{Layout, TableFile};
pub(crate) use filter::Probe;
pub(crate) use folder::{DIR, SUFFIX, TableFolder, file_name};
pub(crate) use index::Index;
pub(crate) use read_ahead::ReadAhead;
pub(crate) use values::{HEAD_BYTES, Pointer, ValueFile, ValueShare};
pub(crate) use writer::Origin;

use crate::SeqNo;
use crate::cache::Reservation;
use crate::coding::{Decoder, put_varint};
use crate::error::Result;
use crate::estimate::Estimate;
use crate::facts::{Facts, HasFacts, Summary};
use crate::stats::Size;
use crate::sync::epoch::Guard;

pub(crate) struct Table {
    pub file: Arc<TableFile>,
    pub facts: Facts,
    pub values: Arc<[ValueShare]>,
    _memory: Reservation,
}

impl HasFacts for Table {
    #[inline]
    fn facts(&self) -> &Facts {
        &self.facts
    }
}

/// The value files met so far while decoding tables, by number, so that each is opened once.
pub(crate) type KnownValueFiles = HashMap<u64, Arc<ValueFile>>;

impl Table {
    fn new(facts: Facts, file: Arc<TableFile>, values: Arc<[ValueShare]>) -> Self {
        let bytes = size_of::<Self>() + size_of::<TableFile>() + facts.memory_bytes() + size_of_val(&*values);
        Self { _memory: Reservation::new(&file.folder.cache, bytes), facts, file, values }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        self.file.layout.encode(out);
        self.facts.encode(out);
        put_varint(out, self.values.len() as u64);
        for (values, share_bytes) in &*self.values {
            values.file.layout.encode(out);
            put_varint(out, values.value_bytes);
            put_varint(out, *share_bytes);
        }
    }

    pub fn decode(
        input: &mut Decoder,
        folder: &Arc<TableFolder>,
        known: &mut KnownValueFiles,
    ) -> Option<Self> {
        let (layout, facts, mut values) = (Layout::decode(input)?, Facts::decode(input)?, Vec::new());
        for _ in 0..input.varint()? {
            let (layout, value_bytes) = (Layout::decode(input)?, input.varint()?);
            let new = || ValueFile::new(TableFile::new(folder, layout, true), value_bytes);
            values.push((known.entry(layout.number).or_insert_with(new).clone(), input.varint()?));
        }
        Some(Self::new(facts, TableFile::new(folder, layout, true), values.into()))
    }

    /// Its own file and its value files.
    pub fn files(&self) -> impl Iterator<Item = &Arc<TableFile>> {
        std::iter::once(&self.file).chain(self.values.iter().map(|(values, _)| &values.file))
    }

    /// A table that was written for ingestion, as part of the commit numbered `seq`.
    pub fn ingested_at(&self, seq: SeqNo) -> Self {
        let summary = Summary { min_seq: seq, max_seq: seq, jumped_seq: seq, ..self.facts.summary };
        let file = TableFile::new(&self.file.folder, Layout { ingested_seq: seq, ..self.file.layout }, true);
        Self::new(
            Facts { summary: summary.of_file(self.facts.codec), ..self.facts.clone() },
            file,
            self.values.clone(),
        )
    }

    /// The same table with another [`Summary::jumped_seq`].
    pub fn jumped(self: &Arc<Self>, jumped_seq: SeqNo) -> Arc<Self> {
        let summary = Summary { jumped_seq, ..self.facts.summary };
        match summary == self.facts.summary {
            true => self.clone(),
            false => {
                Self::new(Facts { summary, ..self.facts.clone() }, self.file.clone(), self.values.clone())
                    .into()
            }
        }
    }

    /// The part from `smallest` on, which must not be past the last key.
    pub fn trimmed(&self, smallest: &[u8]) -> Result<Self> {
        let index = self.file.index()?;
        let (gone, all) = (index.before(index.find_block(smallest)), index.before(index.blocks()));
        let Summary { size, old_versions, .. } = self.facts.summary;
        let (entries, plain_bytes) = (all.entries - gone.entries, all.plain_bytes - gone.plain_bytes);
        let share = |count: u64| (count as f64 * entries as f64 / size.entries as f64).ceil() as u64;
        let size = Size {
            entries,
            plain_bytes,
            deletions: share(size.deletions),
            value_bytes: share(size.value_bytes),
            ..size
        };
        let summary = Summary { size, old_versions: share(old_versions), ..self.facts.summary }
            .of_file(self.facts.codec);
        let facts = Facts { smallest: smallest.into(), summary, is_trimmed: true, ..self.facts.clone() };
        Ok(Self::new(facts, self.file.clone(), self.values.clone()))
    }

    #[inline]
    pub fn first_block(&self, index: &Index) -> usize {
        if self.facts.is_trimmed { index.find_block(&self.facts.smallest) } else { 0 }
    }

    #[inline]
    pub fn prefetch_filter(&self, hash: u64, guard: &Guard) {
        self.file.resident_filter(guard).inspect(|filter| filter.prefetch(hash));
    }

    /// False only if the table has no such key or prefix.
    #[inline]
    pub fn may_hold(&self, probe: Probe, guard: &Guard) -> Result<bool> {
        Ok(match self.file.resident_filter(guard) {
            Some(filter) => filter.may_hold(probe),
            None => self.file.missed_filter()?.is_none_or(|filter| filter.may_hold(probe)),
        })
    }

    /// What an entry that is a pointer says, and the file that it leads to.
    pub fn follow<'a>(&'a self, entry: &'a [u8]) -> Result<(&'a Arc<ValueFile>, Pointer<'a>)> {
        let found =
            Pointer::decode(entry).and_then(|pointer| Some((&self.values.get(pointer.share)?.0, pointer)));
        found.ok_or_else(|| self.file.damage(0, "a pointer to a value is malformed"))
    }

    /// The block whose only entry has the value that a pointer leads to.
    #[cold]
    pub fn large_value(&self, entry: &[u8]) -> Result<OwnedBlock> {
        self.follow(entry).and_then(|(values, pointer)| values.block(&pointer))
    }

    /// What the table holds in a range that it overlaps.
    pub fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        let Size { entries, plain_bytes, value_bytes, .. } = self.facts.summary.size;
        let (starts_inside, ends_inside) =
            (lower > &*self.facts.smallest, upper.filter(|upper| *upper <= &*self.facts.largest));
        let whole = Estimate { entries, bytes: plain_bytes + value_bytes };
        if !starts_inside && ends_inside.is_none() {
            return whole;
        }
        // The read that this estimate is for will meet the error, and report it.
        let Ok(index) = self.file.index() else { return whole };
        let start = index.below(lower.max(&self.facts.smallest), if starts_inside { 0.4 } else { 0.0 });
        let all = index.before(index.blocks());
        let end =
            ends_inside.map_or([all.entries as f64, all.plain_bytes as f64], |upper| index.below(upper, 0.6));
        let bytes = (end[1] - start[1]) * whole.bytes as f64 / plain_bytes as f64;
        Estimate { entries: (end[0] - start[0]).round() as u64, bytes: bytes.round() as u64 }
    }
}
