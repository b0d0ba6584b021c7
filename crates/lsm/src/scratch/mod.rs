//! A private sorted map on disk, for what one piece of work cannot keep in memory.
//!
//! It is a list of runs in the ordinary table format, so the cache holds their blocks, indexes and filters within the
//! memory budget. No manifest or log names the files and they are never synced: they go when the last copy of the
//! map does, or when the database is next opened.
//!
//! The owner numbers the versions. A later run holds higher numbers, and each run has a number above which its
//! versions have been undone. So undoing reads and writes nothing, and cannot fail.

mod merge;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use merge::ScratchIter;

use crate::SeqNo;
use crate::compress::Codec;
use crate::error::{Error, Result};
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::options::KeyspaceOptions;
use crate::read_waste;
use crate::run::{Run, RunId};
use crate::sync::epoch;
use crate::table::{Origin, Probe, Recipe, Table, TableBuilder, TableFolder};

/// Runs that are seldom read are merged only when they are this many times as numerous as those that are.
const UNREAD_WIDTH_FACTOR: usize = 16;
/// What merging one entry costs, in the unit of [`read_waste`].
const MERGE_COST: u64 = 16;

/// A value, or `None` for a deletion.
pub type Written<'a> = Option<&'a [u8]>;

/// Made by [`Db::scratch`](crate::Db::scratch). A copy is cheap, and does not see later changes.
#[derive(Clone)]
pub struct Scratch {
    folder: Arc<TableFolder>,
    /// Oldest first.
    parts: Vec<Part>,
    /// The least and the greatest key of each group. Work that goes in key order looks no further than this.
    bounds: BTreeMap<Vec<u8>, (Vec<u8>, Vec<u8>)>,
    /// What reads have spent on crossing runs since the last merge.
    wasted: Arc<AtomicU64>,
}

#[derive(Clone)]
struct Part {
    run: Run,
    visible_to: SeqNo,
    /// How many merges are behind it.
    tier: u8,
}

impl Scratch {
    pub(crate) fn new(folder: Arc<TableFolder>) -> Self {
        Self { folder, parts: Vec::new(), bounds: BTreeMap::new(), wasted: Arc::default() }
    }

    /// A copy with more versions, whose numbers are above all that it has, and from 1. Their keys must ascend, and
    /// those of one key must come newest first.
    ///
    /// `stops` ascend, and are all the numbers so far that it may yet be [truncated](Self::truncate) to. The call
    /// ends with [`Error::Cancelled`] soon after `is_wanted` gives false.
    pub fn with<'a>(
        &self,
        versions: impl Iterator<Item = (&'a [u8], SeqNo, Written<'a>)>,
        stops: &[SeqNo],
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let (mut next, mut writer) = (self.clone(), RunWriter::new(&self.folder, stops));
        let group_of = |key: &'a [u8]| &key[..key.len().min(self.folder.options.group_bytes)];
        let mut groups: Vec<(&[u8], &[u8])> = Vec::new();
        for (key, seq, written) in versions {
            match groups.last_mut() {
                Some((_, last)) if key::compare(key, last).is_lt() => {
                    return Err(Error::Invalid("the keys of a scratch run must ascend".into()));
                }
                Some((first, last)) if group_of(first) == group_of(key) => *last = key,
                _ => groups.push((key, key)),
            }
            writer.add(key, seq, written)?;
        }
        for (first, last) in groups {
            let (least, greatest) =
                next.bounds.entry(group_of(first).into()).or_insert_with(|| (first.into(), last.into()));
            (*least, *greatest) = (first.min(least).into(), last.max(greatest).into());
        }
        next.parts.extend(writer.finish(0)?);
        while let Some(from) = next.due_for_merge() {
            let parts = next.parts.split_off(from);
            let (tier, mut writer) = (parts[0].tier + 1, RunWriter::new(&self.folder, stops));
            ScratchIter::new(parts, &self.folder, &[], None, Direction::Forward).for_each_version(
                |key, seq, written| match is_wanted() {
                    true => writer.add(key, seq, written),
                    false => Err(Error::Cancelled),
                },
            )?;
            next.parts.extend(writer.finish(tier)?);
        }
        Ok(next)
    }

    /// Where the newest runs of one tier begin, if there are too many or reads have paid for merging them.
    fn due_for_merge(&self) -> Option<usize> {
        let (tier, width) = (self.parts.last()?.tier, self.folder.options.tuning.level0_runs.max(2));
        let peers = self.parts.iter().rev().take_while(|part| part.tier == tier);
        let (count, cost) =
            (peers.clone().count(), peers.map(|it| it.run.summary().size.entries).sum::<u64>());
        let repay = |wasted: u64| wasted.checked_sub(cost * MERGE_COST);
        let is_due = count >= width * UNREAD_WIDTH_FACTOR
            || (count >= width && self.wasted.try_update(Relaxed, Relaxed, repay).is_ok());
        is_due.then(|| self.parts.len() - count)
    }

    /// Undoes the versions above `seq`.
    pub fn truncate(&mut self, seq: SeqNo) {
        self.parts.retain(|part| part.run.summary().min_seq <= seq);
        self.parts.iter_mut().for_each(|part| part.visible_to = part.visible_to.min(seq));
        if self.parts.is_empty() {
            self.bounds.clear();
        }
    }

    /// False only if it has no key from `lower` up to and including `last`. It reads no file.
    #[inline]
    pub fn may_overlap(&self, lower: &[u8], last: &[u8]) -> bool {
        use std::ops::Bound::{Included, Unbounded};
        let group = &lower[..lower.len().min(self.folder.options.group_bytes)];
        let mut groups = self.bounds.range::<[u8], _>((Included(group), Unbounded)).map(|(_, bounds)| bounds);
        groups.find(|(_, greatest)| lower <= &greatest[..]).is_some_and(|(least, _)| &least[..] <= last)
    }

    /// Calls `read` with the newest version of `key`, if it has one.
    pub fn get_with<T>(&self, key: &[u8], read: impl FnOnce(Written<'_>) -> T) -> Result<Option<T>> {
        if !self.may_overlap(key, key) {
            return Ok(None);
        }
        self.wasted.fetch_add(read_waste::PROBE * self.parts.len() as u64, Relaxed);
        let (probe, guard) = (Probe::Key(key::hash(key)), epoch::pin());
        for part in self.parts.iter().rev() {
            let Some(table) = part.run.file_for(key) else { continue };
            if !table.may_hold(probe, &guard)? {
                continue;
            }
            let index = table.file.index()?;
            let block = table.file.block(&index, index.find_block(key))?;
            let block = block.get();
            if let Some((tag, value)) = block.version(block.search_present(key), key, part.visible_to) {
                let large = tag.is_pointer().then(|| table.large_value(value)).transpose()?;
                let value = large.as_ref().map_or(value, |block| block.get().entry(0).1);
                return Ok(Some(read((!tag.is_delete()).then_some(value))));
            }
        }
        Ok(None)
    }

    /// The newest version of each key from `lower` up to but not including `upper`, deletions too.
    pub fn iter(&self, lower: &[u8], upper: Option<&[u8]>, direction: Direction) -> ScratchIter {
        let may_overlap = upper.is_none_or(|upper| self.may_overlap(lower, upper));
        let parts = if may_overlap { self.parts.clone() } else { Vec::new() };
        self.wasted.fetch_add(read_waste::SEEK * parts.len() as u64, Relaxed);
        ScratchIter::new(parts, &self.folder, lower, upper, direction)
    }
}

/// Of a key's versions between two stops, it keeps the newest.
struct RunWriter<'a> {
    folder: &'a Arc<TableFolder>,
    stops: &'a [SeqNo],
    /// How many stops lie below the last version.
    stripe: usize,
    builder: Option<TableBuilder>,
    tables: Vec<Arc<Table>>,
}

impl<'a> RunWriter<'a> {
    fn new(folder: &'a Arc<TableFolder>, stops: &'a [SeqNo]) -> Self {
        Self { folder, stops, stripe: 0, builder: None, tables: Vec::new() }
    }

    #[inline]
    fn add(&mut self, key: &[u8], seq: SeqNo, written: Written<'_>) -> Result<()> {
        let stripe = self.stops.partition_point(|stop| *stop < seq);
        let is_same_stripe = std::mem::replace(&mut self.stripe, stripe) == stripe;
        if let Some(builder) = &self.builder {
            let is_same_key = builder.last_key() == key;
            if is_same_key && is_same_stripe {
                return Ok(());
            }
            // Entries may be tiny, and a builder holds a hash for each.
            if !is_same_key && builder.plain_bytes() >= self.folder.options.file_bytes() / 4 {
                self.finish_table()?;
            }
        }
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => {
                let (codec, large_value_bytes) = (Codec::Lz4, KeyspaceOptions::default().large_value_bytes);
                let recipe = Recipe { origin: Origin::Scratch, codec, value_codec: codec, large_value_bytes };
                none.insert(TableBuilder::create(self.folder, recipe)?)
            }
        };
        builder.add(key, Tag::new(seq, written.is_none()), written.unwrap_or_default())
    }

    fn finish_table(&mut self) -> Result<()> {
        self.tables.extend(self.builder.take().map(|it| it.finish(0, 0).map(Arc::new)).transpose()?);
        Ok(())
    }

    fn finish(mut self, tier: u8) -> Result<Option<Part>> {
        self.finish_table()?;
        Ok(Run::new(RunId::level(0), self.tables).map(|run| Part { run, visible_to: SeqNo::MAX, tier }))
    }
}
