//! Reads of one keyspace at one sequence number.
//!
//! For any key, the memtables hold newer versions than the runs, and each of either holds newer ones than
//! those listed after it. So a lookup ends at the first version that it may see.

use std::sync::Arc;

use crossbeam_epoch::Guard;

use crate::SeqNo;
use crate::error::{Error, Result};
use crate::iter::{Direction, Iter};
use crate::key::{self, Tag};
use crate::table::{Block, Table};
use crate::tree::Contents;

/// How many keys of a multi-get pass through each stage together.
const GROUP: usize = 16;

/// About how much a range holds. Deletions and old versions count until they are compacted away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The number of entries.
    pub entries: u64,
    /// Their keys and values, uncompressed.
    pub bytes: u64,
}

/// One keyspace as it was at one sequence number.
///
/// It pins the memtables and files that it reads, so hold a [`Snapshot`](crate::Snapshot) instead while idle.
#[derive(Clone)]
pub struct View {
    pub(crate) contents: Arc<Contents>,
    pub(crate) seq: SeqNo,
}

/// How far one key of a multi-get has come.
#[derive(Clone, Copy)]
enum Stage<'a> {
    /// It is in no memtable.
    Runs,
    Table(&'a Table),
    Slot(&'a Table, usize),
    Entry(Block<'a>, usize),
    Found(Tag, &'a [u8]),
    /// It needs a read from a file, or a filter misled: look it up alone.
    Alone,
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
        self.lookup(key, key::hash(key), &mut |value| result = f.take().map(|f| f(value)))?;
        Ok(result)
    }

    #[inline]
    fn is_live(&self, key: &[u8], tag: Tag) -> bool {
        !tag.is_delete() && !self.contents.tombstones.hides(key, tag.seq(), self.seq)
    }

    #[inline]
    fn in_memtables(&self, key: &[u8], hash: u64) -> Option<(Tag, &[u8])> {
        self.contents.memtables.iter().find_map(|memtable| memtable.get(key, hash, self.seq))
    }

    fn lookup(&self, key: &[u8], hash: u64, found: &mut dyn FnMut(&[u8])) -> Result<()> {
        if let Some((tag, value)) = self.in_memtables(key, hash) {
            if self.is_live(key, tag) {
                found(value);
            }
            return Ok(());
        }
        let runs = &self.contents.version.runs;
        for (position, run) in runs.iter().enumerate() {
            let Some(table) = run.table_for(key) else { continue };
            // A key that gets as far as the last run is usually there, so its filter only guards file reads.
            if position + 1 < runs.len() && !table.may_hold_key(hash) {
                self.contents.read_waste.add_probe(hash);
                continue;
            }
            let index = table.find_block(key);
            table.slots.prefetch_block(index, Block::LOOKUP_BYTES);
            let guard = crossbeam_epoch::pin();
            let loaded;
            let block = match table.slots.get(index, &guard) {
                Some(block) => {
                    table.count_cache_hit();
                    block
                }
                None if table.may_hold_key(hash) => {
                    drop(guard);
                    loaded = table.block(index)?;
                    loaded.get()
                }
                None => continue,
            };
            let at = block.search(key);
            block.prefetch_span(at);
            block.prefetch_entry(at);
            if let Some((tag, value)) = block.version(at, key, self.seq) {
                if self.is_live(key, tag) {
                    found(value);
                }
                break;
            }
        }
        Ok(())
    }

    /// Calls `f` with the position and value of each of `keys` that has one, in the order of `keys`.
    ///
    /// The keys go through each step of a lookup in groups, so that their cache misses overlap. `f` should
    /// not block for long, since evicted blocks are not freed while it runs.
    pub fn multi_get<E: From<Error>>(
        &self,
        keys: &[&[u8]],
        mut f: impl FnMut(usize, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (group, keys) in keys.chunks(GROUP).enumerate() {
            let guard = crossbeam_epoch::pin();
            for (at, (key, stage)) in keys.iter().zip(self.locate(keys, &guard)).enumerate() {
                match stage {
                    Stage::Found(tag, value) if self.is_live(key, tag) => f(group * GROUP + at, value)?,
                    Stage::Alone => {
                        self.get_with(key, |value| f(group * GROUP + at, value))?.unwrap_or(Ok(()))?
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Each pass starts the loads that the next one needs. Absent keys end at [`Stage::Runs`].
    fn locate<'a>(&'a self, keys: &[&[u8]], guard: &'a Guard) -> [Stage<'a>; GROUP] {
        let mut stages = [Stage::Runs; GROUP];
        let mut hashes = [0; GROUP];
        keys.iter().zip(&mut hashes).for_each(|(key, hash)| *hash = key::hash(key));
        let hashes = &hashes[..keys.len()];
        let mut pass = |step: &mut dyn FnMut(&[u8], u64, Stage<'a>) -> Stage<'a>| {
            for ((key, hash), stage) in keys.iter().zip(hashes).zip(&mut stages) {
                *stage = step(key, *hash, *stage);
            }
        };

        for memtable in self.contents.memtables.iter().filter(|memtable| memtable.has_keys()) {
            hashes.iter().for_each(|hash| memtable.prefetch_slot(*hash));
            hashes.iter().for_each(|hash| memtable.prefetch_node(*hash));
            pass(&mut |key, hash, stage| match stage {
                Stage::Runs => {
                    memtable.get(key, hash, self.seq).map_or(stage, |(tag, value)| Stage::Found(tag, value))
                }
                _ => stage,
            });
        }
        let runs = &self.contents.version.runs;
        for (position, run) in runs.iter().enumerate() {
            let is_last = position + 1 == runs.len();
            pass(&mut |key, hash, stage| match stage {
                Stage::Runs => run.table_for(key).map_or(stage, |table| {
                    if !is_last {
                        table.prefetch_filter(hash);
                    }
                    Stage::Table(table)
                }),
                _ => stage,
            });
            pass(&mut |key, hash, stage| match stage {
                Stage::Table(table) if is_last || table.may_hold_key(hash) => {
                    let index = table.find_block(key);
                    table.slots.prefetch_slot(index);
                    Stage::Slot(table, index)
                }
                Stage::Table(_) => {
                    self.contents.read_waste.add_probe(hash);
                    Stage::Runs
                }
                _ => stage,
            });
        }
        pass(&mut |_, _, stage| {
            if let Stage::Slot(table, index) = stage {
                table.slots.prefetch_block(index, Block::SEARCH_BYTES);
            }
            stage
        });
        pass(&mut |key, _, stage| match stage {
            Stage::Slot(table, index) => table.slots.get(index, guard).map_or(Stage::Alone, |block| {
                table.count_cache_hit();
                let at = block.search(key);
                block.prefetch_span(at);
                Stage::Entry(block, at)
            }),
            _ => stage,
        });
        pass(&mut |_, _, stage| {
            if let Stage::Entry(block, at) = stage {
                block.prefetch_entry(at);
            }
            stage
        });
        pass(&mut |key, _, stage| match stage {
            Stage::Entry(block, at) => {
                block.version(at, key, self.seq).map_or(Stage::Alone, |(tag, value)| Stage::Found(tag, value))
            }
            _ => stage,
        });
        stages
    }

    /// The keys from `lower` up to but not including `upper`. If they all share one prefix (see
    /// [`Options::prefix_len`](crate::Options::prefix_len)), files that lack it are skipped.
    pub fn iter(&self, lower: &[u8], upper: Option<&[u8]>, direction: Direction) -> Iter {
        Iter::new(self.contents.clone(), self.seq, lower, upper, direction)
    }

    /// About how much lies from `lower` up to but not including `upper`. It reads no file.
    pub fn estimate(&self, lower: &[u8], upper: Option<&[u8]>) -> Estimate {
        if !key::is_below(lower, upper) {
            return Estimate::default();
        }
        let in_memory = self.contents.memtables.iter().map(|memtable| memtable.estimate(lower, upper));
        let tables =
            self.contents.version.runs.iter().flat_map(|run| &run.tables[run.overlapping(lower, upper)]);
        in_memory.chain(tables.map(|table| table.estimate(lower, upper))).fold(
            Estimate::default(),
            |sum, part| Estimate { entries: sum.entries + part.entries, bytes: sum.bytes + part.bytes },
        )
    }

    /// Ascending keys that cut a range into at most `pieces` pieces of about equal numbers of entries. The
    /// keys need not be live, and a range of few blocks gives few. It reads no file.
    pub fn split_points(&self, lower: &[u8], upper: Option<&[u8]>, pieces: usize) -> Vec<Vec<u8>> {
        let total = self.estimate(lower, upper).entries as f64;
        if total == 0.0 {
            return Vec::new();
        }
        // Each source offers keys in proportion to its size, and each key stands for a share of it.
        let wanted = |entries: u64| (entries as f64 / total * pieces as f64 * 4.0).ceil().max(1.0) as usize;
        let mut weighted: Vec<(&[u8], f64)> = Vec::new();
        let mut offer = |keys: Vec<_>, entries: u64| {
            let weight = entries as f64 / keys.len() as f64;
            weighted.extend(keys.into_iter().map(|key| (key, weight)));
        };
        for memtable in &self.contents.memtables {
            let entries = memtable.estimate(lower, upper).entries;
            offer(memtable.sample(lower, upper, wanted(entries)), entries);
        }
        for (_, table) in self.contents.version.overlapping(lower, upper) {
            let entries = table.estimate(lower, upper).entries;
            let blocks =
                table.find_block(lower)..upper.map_or(table.blocks(), |upper| table.find_block(upper));
            let step = (blocks.len() / wanted(entries)).max(1);
            offer(blocks.skip(step / 2).step_by(step).map(|block| table.last_key(block)).collect(), entries);
        }
        weighted.sort_unstable_by_key(|(key, _)| *key);

        let piece = weighted.iter().map(|(_, weight)| weight).sum::<f64>() / pieces as f64;
        let (mut points, mut passed, mut cuts) = (Vec::<Vec<u8>>::new(), 0.0, 0);
        for (key, weight) in weighted {
            passed += weight;
            let due = ((passed / piece) as usize).min(pieces.saturating_sub(1));
            if due > cuts && key > points.last().map_or(lower, Vec::as_slice) {
                points.push(key.to_vec());
                cuts = due;
            }
        }
        points
    }
}
