//! The writing side of flushes and merges: which versions survive, and where files are cut.
//!
//! The simple rule is that only a key's newest version survives. Snapshots complicate it. They cut history into
//! *stripes*, and the newest version in each stripe survives, unless a range tombstone in that stripe hides it.
//! With snapshots at 4 and 8, `pear@9 pear@7 pear@5 pear@2` keeps all but `pear@5`.
//!
//! The oldest stripe is seen by every reader. If no older run can hold the key, a deletion there has nothing left
//! to hide and goes, and a value there needs no sequence number, which compresses better as zero.

use std::sync::Arc;

use crate::SeqNo;
use crate::compress::Codec;
use crate::engine::Engine;
use crate::error::Result;
use crate::key::{self, Tag};
use crate::run::Run;
use crate::table::{Table, TableBuilder};
use crate::tombstones::Fragments;

pub(crate) struct Retention<'a> {
    /// Ascending.
    snapshots: &'a [SeqNo],
    tombstones: &'a Fragments,
    /// The runs under the output.
    older: &'a [Arc<Run>],
    has_nothing_under: bool,
    /// Every range tombstone up to this number is applied in full.
    purged_seq: SeqNo,
    key: Vec<u8>,
    /// Of the last version of `key`, if there has been one.
    stripe: Option<usize>,
}

impl<'a> Retention<'a> {
    /// `tombstones` are all the tree's up to `flushed_seq`, and the input lies within `bounds`.
    pub fn new(
        snapshots: &'a [SeqNo],
        tombstones: &'a Fragments,
        older: &'a [Arc<Run>],
        flushed_seq: SeqNo,
        bounds: (&[u8], Option<&[u8]>),
    ) -> Self {
        Self {
            snapshots,
            tombstones,
            older,
            has_nothing_under: older.iter().all(|run| run.overlapping(bounds.0, bounds.1).is_empty()),
            purged_seq: snapshots.first().map_or(flushed_seq, |oldest| flushed_seq.min(*oldest)),
            key: Vec::new(),
            stripe: None,
        }
    }

    /// The tag that a version survives with, if it does.
    #[inline]
    fn judge(&mut self, key: &[u8], tag: Tag) -> Option<Tag> {
        let stripe = self.snapshots.partition_point(|snapshot| *snapshot < tag.seq());
        if self.stripe.replace(stripe) == Some(stripe) && self.key == key {
            return None;
        }
        self.key.clear();
        self.key.extend_from_slice(key);
        let fragment = self.tombstones.over(key);
        let stripe_end = self.snapshots.get(stripe).copied().unwrap_or(SeqNo::MAX);
        if fragment.is_some_and(|fragment| tag.seq() < fragment.newest_at(stripe_end)) {
            return None;
        }
        match (stripe, tag.is_delete()) {
            (0, true) if self.has_nothing_under || !self.may_be_under(key) => None,
            // At zero, an older range tombstone would seem to hide it.
            (0, false) if self.has_nothing_under && fragment.is_none() => Some(Tag::new(0, false)),
            _ => Some(tag),
        }
    }

    fn may_be_under(&self, key: &[u8]) -> bool {
        let hash = key::hash(key);
        self.older.iter().any(|run| run.table_for(key).is_some_and(|table| table.may_hold_key(hash)))
    }
}

/// Turns versions, in key order and newest first, into the tables of one run.
pub(crate) struct Output<'a> {
    engine: &'a Engine,
    retention: Retention<'a>,
    codec: Codec,
    /// The tables of the oldest run that are not wholly before the last key.
    ahead: &'a [Arc<Table>],
    builder: Option<TableBuilder>,
    tables: Vec<Arc<Table>>,
    /// Bytes of cached input that no builder has taken over yet.
    warm_credit: usize,
}

impl<'a> Output<'a> {
    pub fn new(engine: &'a Engine, retention: Retention<'a>, codec: Codec) -> Self {
        let ahead = retention.older.last().map_or(&[][..], |run| &run.tables);
        Self { engine, retention, codec, ahead, builder: None, tables: Vec::new(), warm_credit: 0 }
    }

    /// Lets as many bytes of output into the cache as a cached input block had.
    pub fn credit_cache(&mut self, bytes: usize) {
        *self.builder.as_mut().map_or(&mut self.warm_credit, |builder| &mut builder.warm_credit) += bytes;
    }

    #[inline]
    pub fn add(&mut self, key: &[u8], tag: Tag, value: &[u8]) -> Result<()> {
        self.engine.pipeline.check()?;
        let Some(tag) = self.retention.judge(key, tag) else { return Ok(()) };
        if self.should_cut_before(key) {
            self.finish_table()?;
        }
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => {
                let builder = none.insert(TableBuilder::create(&self.engine.folder, self.codec)?);
                builder.warm_credit = std::mem::take(&mut self.warm_credit);
                builder
            }
        };
        builder.add(key, tag, value)
    }

    /// A file ends early where a file under it does, and earlier still rather than span one that it has no key
    /// in. Both make later merges smaller. The versions of a key are never parted.
    #[inline]
    fn should_cut_before(&mut self, key: &[u8]) -> bool {
        let mut passed = 0;
        while self.ahead.get(passed).is_some_and(|table| key::compare(&table.properties.largest, key).is_lt())
        {
            passed += 1;
        }
        self.ahead = &self.ahead[passed..];
        let limit = self.engine.options().tuning.file_bytes / [1, 2, 32][passed.min(2)];
        self.builder
            .as_ref()
            .is_some_and(|builder| builder.plain_bytes() >= limit && builder.last_key() != key)
    }

    fn finish_table(&mut self) -> Result<()> {
        if let Some(builder) = self.builder.take() {
            self.tables.push(Arc::new(builder.finish(self.retention.purged_seq)?));
        }
        Ok(())
    }

    /// The tables, synced but for their folder.
    pub fn finish(mut self) -> Result<Vec<Arc<Table>>> {
        self.finish_table()?;
        Ok(self.tables)
    }
}
