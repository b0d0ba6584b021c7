//! The writing side of flushes and merges: it filters versions, moves large values, and cuts files.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Eviction, Retention};
use crate::engine::Engine;
use crate::error::Result;
use crate::filter::{CompactionFilter, Verdict};
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::ledger::{Group, Ledger};
use crate::stats::Traffic;
use crate::table::{
    HEAD_BYTES, Origin, OwnedBlock, Pointer, ReadAhead, Recipe, Table, TableBuilder, ValueFile,
};
use crate::tree::Tree;

/// Turns versions, in key order and newest first, into the tables of one run.
pub(crate) struct Output<'a> {
    engine: &'a Engine,
    ledger: &'a Ledger,
    retention: Retention<'a>,
    pub eviction: Option<Eviction<'a>>,
    /// With its time.
    filter: Option<(Arc<dyn CompactionFilter>, u64)>,
    recipe: Recipe,
    /// The first table of the oldest run that is not wholly before the last key, and its position.
    ahead: Option<(usize, &'a Arc<Table>)>,
    builder: Option<TableBuilder>,
    tables: Vec<Arc<Table>>,
    /// Bytes of cached input that no builder has taken over yet.
    warm_credit: usize,
    /// Each group met, with the keys and values that came in and that went out.
    groups: Vec<(Group, u64, u64)>,
}

/// The tables, synced but for their folder, and what it took to write them.
pub(crate) struct Written {
    pub tables: Vec<Arc<Table>>,
    pub groups: Vec<(Group, Traffic)>,
    pub plain_input_bytes: u64,
}

/// A value as the input holds it.
enum Held<'v> {
    Here(&'v [u8]),
    Apart(&'v Arc<ValueFile>, Pointer<'v>),
}

impl<'a> Output<'a> {
    pub fn new(
        engine: &'a Engine,
        tree: &'a Tree,
        retention: Retention<'a>,
        recipe: Recipe,
        lower: &[u8],
    ) -> Self {
        let filter = tree.filter.lock().clone();
        Self {
            engine,
            ledger: &tree.ledger,
            ahead: retention.older.last().and_then(|run| run.find(lower)),
            retention,
            eviction: None,
            filter: filter.map(|filter| (filter.clone(), filter.clock())),
            recipe,
            builder: None,
            tables: Vec::new(),
            warm_credit: 0,
            groups: Vec::new(),
        }
    }

    /// Lets as many bytes of output into the cache as cached input had.
    #[inline]
    pub fn credit_cache(&mut self, bytes: usize) {
        self.warm_credit += bytes;
    }

    /// `source` is the table that the entry is from, unless it is from a memtable.
    #[inline]
    pub fn add(&mut self, key: &[u8], tag: Tag, value: &[u8], source: Option<&Table>) -> Result<()> {
        self.engine.pipeline.check()?;
        let group = self.ledger.group_of(key);
        match self.groups.last_mut() {
            Some((last, taken, _)) if *last == group => *taken += (key.len() + value.len()) as u64,
            _ => self.groups.push((group, (key.len() + value.len()) as u64, 0)),
        }
        if !self.retention.is_seen(key, tag.seq()) {
            return Ok(());
        }
        if let Some(mut readers) = self.retention.evicted_to(tag.seq())
            && let Some((eviction, source)) = self.eviction.as_mut().zip(source)
        {
            return readers.try_for_each(|reader| eviction.add(reader, (key, tag, value), source));
        }
        match source.filter(|_| tag.is_pointer()) {
            None if self.filter.is_none() || tag.is_delete() => self.write(key, tag, Held::Here(value), None),
            None => self.judge(key, tag, value, Held::Here(value)),
            Some(source) => self.add_large(key, tag, source.follow(value)?),
        }
    }

    fn add_large(&mut self, key: &[u8], tag: Tag, (file, pointer): (&Arc<ValueFile>, Pointer)) -> Result<()> {
        let must_move = file.is_draining.load(Relaxed);
        let must_read =
            must_move || self.filter.as_ref().is_some_and(|(filter, _)| filter.value_bytes() > HEAD_BYTES);
        let block = must_read.then(|| read_value(file, &pointer)).transpose()?;
        let value = block.as_ref().map_or(pointer.head, |block| block.get().entry(0).1);
        self.engine.folder.counters.merged_bytes.add(if must_move { pointer.value_bytes } else { 0 });
        self.judge(
            key,
            Tag::new(tag.seq(), false),
            value,
            if must_move { Held::Here(value) } else { Held::Apart(file, pointer) },
        )
    }

    /// `known` is as much of the value as the filter needs.
    fn judge(&mut self, key: &[u8], tag: Tag, known: &[u8], value: Held) -> Result<()> {
        let Some((filter, clock)) = &self.filter else { return self.write(key, tag, value, None) };
        match filter.verdict(key, known) {
            Verdict::Keep => self.write(key, tag, value, Some(u64::MAX)),
            Verdict::KeepUntil(time) if time > *clock => self.write(key, tag, value, Some(time)),
            _ => self.write(key, Tag::new(tag.seq(), true), Held::Here(&[]), None),
        }
    }

    #[inline]
    fn write(&mut self, key: &[u8], tag: Tag, value: Held, expiry: Option<u64>) -> Result<()> {
        let Some(tag) = self.retention.surviving_tag(tag)? else { return Ok(()) };
        if self.should_cut_before(key) {
            self.finish_table()?;
        }
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => none.insert(TableBuilder::create(&self.engine.folder, self.recipe)?),
        };
        builder.credit_cache(std::mem::take(&mut self.warm_credit));
        expiry.into_iter().for_each(|time| builder.note_expiry(time));
        let value_bytes = match value {
            Held::Here(value) => builder.add(key, tag, value).map(|()| value.len()),
            Held::Apart(file, pointer) => {
                builder.add_pointer(key, tag, file, pointer).map(|()| pointer.head.len())
            }
        }?;
        self.groups.last_mut().into_iter().for_each(|(.., given)| *given += (key.len() + value_bytes) as u64);
        Ok(())
    }

    /// A file ends early where a file under it does, and earlier still rather than span one that it has no key
    /// in. Both make later merges smaller. The versions of a key are never parted.
    #[inline]
    fn should_cut_before(&mut self, key: &[u8]) -> bool {
        let mut passed = 0;
        if let Some((position, table)) = self.ahead
            && key::compare(&table.facts.largest, key).is_lt()
            && let Some(run) = self.retention.older.last()
        {
            self.ahead = run.find(key);
            passed = self.ahead.map_or(run.len(), |(next, _)| next) - position;
        }
        let limit = self.engine.options().file_bytes() >> [0, 1, 5][passed.min(2)];
        self.builder
            .as_ref()
            .is_some_and(|builder| builder.plain_bytes() >= limit && builder.last_key() != key)
    }

    fn finish_table(&mut self) -> Result<()> {
        if let Some(builder) = self.builder.take() {
            self.tables.push(Arc::new(builder.finish(self.retention.purged_seq, self.retention.jumped_seq)?));
        }
        Ok(())
    }

    /// `read_bytes` is what the input took on disk. Bytes on disk are shared out by the groups' plain sizes.
    pub fn finish(mut self, read_bytes: u64) -> Result<Written> {
        self.finish_table()?;
        let mut new_files: Vec<_> =
            self.tables.iter().flat_map(|table| table.files()).filter(|file| !file.is_kept()).collect();
        new_files.dedup_by_key(|file| file.number());
        let disk_bytes: u64 = new_files.iter().map(|file| file.layout.size).sum();
        let (all_taken, all_given) = self.groups.iter().fold((0, 0), |sum, it| (sum.0 + it.1, sum.1 + it.2));
        let share = |whole: u64, part: u64, all: u64| {
            (u128::from(whole) * u128::from(part) / u128::from(all.max(1))) as u64
        };
        let traffic = |&(group, taken, given): &(Group, u64, u64)| {
            let (stored, traffic) = (
                share(disk_bytes, given, all_given),
                Traffic { plain_output_bytes: given, ..Traffic::default() },
            );
            let traffic = match self.recipe.origin {
                Origin::Merge => Traffic {
                    compaction_read_bytes: share(read_bytes, taken, all_taken),
                    compaction_bytes: stored,
                    ..traffic
                },
                _ => Traffic { written_bytes: taken, flush_bytes: stored, ..traffic },
            };
            (group, traffic)
        };
        Ok(Written {
            groups: self.groups.iter().map(traffic).collect(),
            tables: self.tables,
            plain_input_bytes: all_taken,
        })
    }
}

/// Past the cache, which is for queries.
fn read_value(values: &ValueFile, pointer: &Pointer) -> Result<OwnedBlock> {
    let (file, index) = (&values.file, values.file.index()?);
    values.check(pointer, index.blocks())?;
    file.folder.pacer.pay(pointer.value_bytes, &file.folder.counters);
    ReadAhead::default().block(file, &index, pointer.block, Direction::Forward, || pointer.block)
}
