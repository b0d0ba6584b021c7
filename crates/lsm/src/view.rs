//! Reads of one keyspace at one sequence number.
//!
//! For any key, the memtables hold newer versions than the runs, and each of either holds newer ones than
//! those listed after it. So a lookup ends at the first version that it may see, unless a later run says
//! that newer ones have [jumped](crate::facts::Summary::jumped_seq) into it.

use std::cell::Cell;
use std::sync::Arc;

use crate::SeqNo;
use crate::error::Result;
use crate::iter::{Direction, Iter};
use crate::key::{self, Tag};
use crate::ledger::Meter;
use crate::run::Run;
use crate::sync::epoch::{self, Guard};
use crate::table::{Block, Probe, Table};
use crate::tree::Contents;

const PROBED_TOGETHER: usize = 6;

// Whether the last get found nothing. If so the next is likely to, and a filter tells that sooner.
thread_local!(static HAS_MISSED: Cell<bool> = const { Cell::new(false) });

/// One keyspace as it was at one sequence number.
///
/// It pins the memtables and files that it reads, so hold a [`Snapshot`](crate::Snapshot) instead while idle.
#[derive(Clone)]
pub struct View {
    pub(crate) contents: Arc<Contents>,
    pub(crate) seq: SeqNo,
}

/// One key on its way through the sources.
pub(crate) struct Lookup<'a> {
    pub key: &'a [u8],
    pub hash: u64,
    pub meter: Option<&'a mut Meter>,
    pub found: &'a mut dyn FnMut(&[u8]),
}

impl Lookup<'_> {
    #[inline]
    fn lap(&mut self, run: Option<&Run>) {
        self.meter.iter_mut().for_each(|meter| meter.lap(|it| &mut it.gets, run));
    }
}

impl View {
    /// The number of the last commit that the view sees.
    #[inline]
    pub fn seq(&self) -> SeqNo {
        self.seq
    }

    /// A copy of the value of `key`.
    pub fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.get_with(key, <[u8]>::to_vec)
    }

    /// Calls `f` with the value of `key`, if it has one, without copying it. No lock is held meanwhile, and
    /// `f` may use the database, but evicted blocks are not freed until it returns.
    #[inline]
    pub fn get_with<T>(&self, key: &[u8], f: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        let (mut f, mut result) = (Some(f), None);
        let (mut meter, found) =
            (self.contents.ledger.meter(key), &mut |value: &[u8]| result = f.take().map(|f| f(value)));
        self.look_up(&mut Lookup { key, hash: key::hash(key), meter: meter.as_deref_mut(), found })?;
        if let Some(mut meter) = meter {
            meter.count(|it| &mut it.gets, 1);
            self.contents.ledger.enter_reads(&meter);
        }
        HAS_MISSED.set(result.is_none());
        Ok(result)
    }

    #[inline]
    pub(crate) fn is_live(&self, key: &[u8], tag: Tag) -> bool {
        !tag.is_delete() && !self.contents.tombstones.hides(key, tag.seq(), self.seq)
    }

    /// Whether the runs from `position` on may hold a newer version than this one.
    #[inline]
    pub(crate) fn may_be_superseded(&self, tag: Tag, position: usize) -> bool {
        tag.seq() < self.contents.jumped_seq
            && self.contents.runs[position..].iter().any(|run| tag.seq() < run.summary().jumped_seq)
    }

    pub(crate) fn look_up(&self, lookup: &mut Lookup) -> Result<()> {
        let Lookup { key, hash, .. } = *lookup;
        let in_memory = self.contents.memtables.iter().find_map(|memtable| memtable.get(key, hash, self.seq));
        lookup.lap(None);
        let Some((tag, value)) = in_memory else { return self.in_runs(lookup, 0, None).map(drop) };
        if !(self.may_be_superseded(tag, 0) && self.in_runs(lookup, 0, Some(tag.seq()))?)
            && self.is_live(key, tag)
        {
            (lookup.found)(value);
        }
        Ok(())
    }

    /// Says whether the runs from `start` on have a version, or one that is `newer_than` one already found.
    fn in_runs(&self, lookup: &mut Lookup, start: usize, newer_than: Option<SeqNo>) -> Result<bool> {
        let (key, runs, guard) = (lookup.key, &self.contents.runs, &epoch::pin());
        // The filters of a few runs are fetched together, so that their cache misses overlap.
        let mut tables = [None; PROBED_TOGETHER];
        for (position, run) in runs.iter().enumerate().skip(start) {
            // A key that gets as far as the last run is usually there, so its filter only guards file reads.
            let is_expected =
                |position: usize| position + 1 == runs.len() && newer_than.is_none() && !HAS_MISSED.get();
            let place = (position - start) % PROBED_TOGETHER;
            if place == 0 {
                for (table, (position, run)) in tables.iter_mut().zip((position..).zip(&runs[position..])) {
                    *table = match is_expected(position) {
                        true => run
                            .find(key)
                            .map(|(_, table)| &**table)
                            .filter(|it| !it.facts.is_trimmed || *it.facts.smallest <= *key),
                        false => run.file_for(key).inspect(|table| table.prefetch_filter(lookup.hash, guard)),
                    };
                }
            }
            let table =
                tables[place].filter(|it| newer_than.is_none_or(|seq| seq < it.facts.summary.jumped_seq));
            let is_expected = is_expected(position);
            let mut loaded = None;
            let block = match table {
                Some(table) => self
                    .block_for(table, lookup, is_expected, guard, &mut loaded)?
                    .map(|block| (table, block)),
                None => None,
            };
            let version = block.and_then(|(table, block)| {
                let at = block.search_present(key);
                block.prefetch_span(at);
                block.prefetch_entry(at);
                Some((table, block.version(at, key, self.seq)?))
            });
            let Some((table, (tag, value))) = version.filter(|(_, (tag, _))| Some(tag.seq()) > newer_than)
            else {
                lookup.lap(Some(run));
                continue;
            };
            let is_superseded = self.may_be_superseded(tag, position + 1)
                && self.in_runs(lookup, position + 1, Some(tag.seq()))?;
            let is_wanted = !is_superseded && self.is_live(key, tag);
            let large = if is_wanted && tag.is_pointer() { Some(table.large_value(value)?) } else { None };
            lookup.lap(Some(run));
            if is_wanted {
                (lookup.found)(large.as_ref().map_or(value, |block| block.get().entry(0).1));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// The block in which the key would be, unless the filter rules it out.
    #[inline]
    fn block_for<'a>(
        &self,
        table: &'a Table,
        &Lookup { key, hash, .. }: &Lookup,
        is_expected: bool,
        guard: &'a Guard,
        loaded: &'a mut Option<crate::table::OwnedBlock>,
    ) -> Result<Option<Block<'a>>> {
        if !is_expected && !table.may_hold(Probe::Key(hash), guard)? {
            self.contents.read_waste.add_probe(hash);
            return Ok(None);
        }
        let mut place = None;
        if let Some(index) = table.file.resident_index(guard) {
            let at = *place.insert(index.find_block(key));
            index.slots.prefetch_block(at, Block::LOOKUP_BYTES);
            if let Some(block) = index.slots.get(at, guard) {
                table.file.count_cache_hit();
                return Ok(Some(block));
            }
        }
        if is_expected && !table.may_hold(Probe::Key(hash), guard)? {
            return Ok(None);
        }
        let index = table.file.index()?;
        Ok(Some(
            loaded.insert(table.file.block(&index, place.unwrap_or_else(|| index.find_block(key)))?).get(),
        ))
    }

    /// The keys from `lower` up to but not including `upper`. If they all share one prefix (see
    /// [`Options::prefix_len`](crate::Options::prefix_len)), files that lack it are skipped.
    pub fn iter(&self, lower: &[u8], upper: Option<&[u8]>, direction: Direction) -> Iter {
        Iter::new(self.contents.clone(), self.seq, lower, upper, direction)
    }
}
