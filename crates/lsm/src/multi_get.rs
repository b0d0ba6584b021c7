//! Looks up many keys together, so that their cache misses overlap, and so do their reads of files.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::{AtPath, Error, Result};
use crate::fs::Read;
use crate::key::{self, Tag};
use crate::sync::epoch::{self, Guard};
use crate::table::{Block, Index, Probe, Table};
use crate::tally;
use crate::view::{Lookup, View};

/// How many keys pass through each stage together.
const GROUP: usize = 16;

/// How far one key has come.
#[derive(Clone, Copy)]
enum Stage<'a> {
    /// It is in no source so far.
    Runs,
    Table(&'a Table),
    Slot(&'a Table, &'a Index, usize),
    Entry(Block<'a>, usize),
    Found(Tag, &'a [u8]),
    /// Its block is not cached.
    Cold(&'a Table, &'a Index, usize),
    /// Something rare is in the way, such as a filter that misled.
    Alone,
}

impl View {
    /// Calls `f` with the position and value of each of `keys` that has one, in the order of `keys`.
    ///
    /// `f` should not block for long, since evicted blocks are not freed while it runs.
    pub fn multi_get<E: From<Error>>(
        &self,
        keys: &[&[u8]],
        mut f: impl FnMut(usize, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (group, keys) in keys.chunks(GROUP).enumerate() {
            let (guard, mut meter) = (epoch::pin(), self.contents.ledger.meter(keys[0]));
            let stages = self.locate(keys, &guard)?;
            meter.iter_mut().for_each(|meter| meter.lap(|it| &mut it.gets, None));
            for (at, (&key, stage)) in (group * GROUP..).zip(keys.iter().zip(stages)) {
                match stage {
                    Stage::Runs => {}
                    Stage::Found(tag, value) if !tag.is_pointer() && !self.may_be_superseded(tag, 0) => {
                        if self.is_live(key, tag) {
                            f(at, value)?;
                        }
                    }
                    _ => {
                        let mut outcome = Ok(());
                        meter.iter_mut().for_each(|meter| meter.resume());
                        let found = &mut |value: &[u8]| outcome = f(at, value);
                        self.look_up(&mut Lookup {
                            key,
                            hash: key::hash(key),
                            meter: meter.as_deref_mut(),
                            found,
                        })?;
                        outcome?;
                    }
                }
            }
            if let Some(mut meter) = meter {
                meter.count(|it| &mut it.gets, keys.len() as u64);
                self.contents.ledger.enter_reads(&meter);
            }
        }
        Ok(())
    }

    /// Each pass starts the loads that the next one needs. Absent keys end at [`Stage::Runs`].
    fn locate<'a>(&'a self, keys: &[&[u8]], guard: &'a Guard) -> Result<[Stage<'a>; GROUP]> {
        let (mut stages, mut hashes, mut failure) = ([Stage::Runs; GROUP], [0; GROUP], Ok(()));
        keys.iter().zip(&mut hashes).for_each(|(key, hash)| *hash = key::hash(key));
        let hashes = &hashes[..keys.len()];
        let mut may_hold = |table: &Table, hash| {
            table.may_hold(Probe::Key(hash), guard).unwrap_or_else(|error| {
                failure = Err(error);
                false
            })
        };
        macro_rules! pass {
            (|$key:pat_param, $hash:pat_param| $stage:pat => $next:expr) => {
                for ((&$key, &$hash), stage) in keys.iter().zip(hashes).zip(&mut stages) {
                    if let $stage = *stage {
                        *stage = $next;
                    }
                }
            };
        }

        for memtable in self.contents.memtables.iter().filter(|memtable| memtable.has_keys()) {
            hashes.iter().for_each(|hash| memtable.prefetch_slot(*hash));
            hashes.iter().for_each(|hash| memtable.prefetch_node(*hash));
            pass!(|key, hash| Stage::Runs => {
                memtable.get(key, hash, self.seq).map_or(Stage::Runs, |(tag, value)| Stage::Found(tag, value))
            });
        }
        for (position, run) in self.contents.runs.iter().enumerate() {
            let is_last = position + 1 == self.contents.runs.len();
            pass!(|key, hash| Stage::Runs => {
                let table = run.file_for(key).inspect(|table| if !is_last { table.prefetch_filter(hash, guard) });
                table.map_or(Stage::Runs, Stage::Table)
            });
            pass!(|key, hash| Stage::Table(table) => if is_last || may_hold(table, hash) {
                table.file.resident_index(guard).map_or(Stage::Alone, |index| {
                    let block = index.find_block(key);
                    index.slots.prefetch_slot(block);
                    Stage::Slot(table, index, block)
                })
            } else {
                self.contents.read_waste.add_probe(hash);
                Stage::Runs
            });
        }
        for stage in &stages {
            if let Stage::Slot(_, index, block) = stage {
                index.slots.prefetch_block(*block, Block::SEARCH_BYTES);
            }
        }
        pass!(|key, hash| Stage::Slot(table, index, block) => match index.slots.get(block, guard) {
            Some(block) => {
                table.file.count_cache_hit();
                let at = block.search_present(key);
                block.prefetch_span(at);
                Stage::Entry(block, at)
            }
            None if may_hold(table, hash) => Stage::Cold(table, index, block),
            // A filter that had no room a moment ago may have been read since, and older runs are still to be tried.
            None => Stage::Alone,
        });
        for stage in &stages {
            if let Stage::Entry(block, at) = stage {
                block.prefetch_entry(*at);
            }
        }
        pass!(|key, _| Stage::Entry(block, at) => {
            block.version(at, key, self.seq).map_or(Stage::Alone, |(tag, value)| Stage::Found(tag, value))
        });
        failure?;
        if stages.iter().filter(|stage| matches!(stage, Stage::Cold(..))).count() > 1 {
            cache_together(&stages)?;
        }
        Ok(stages)
    }
}

#[cold]
fn cache_together(stages: &[Stage]) -> Result<()> {
    let mut blocks = SmallVec::<[(&Table, &Index, usize); GROUP]>::new();
    for stage in stages {
        if let Stage::Cold(table, index, block) = *stage
            && !blocks.iter().any(|known| Arc::ptr_eq(&known.0.file, &table.file) && known.2 == block)
        {
            blocks.push((table, index, block));
        }
    }
    let mut buffers = Vec::new();
    for (table, index, block) in &blocks {
        let extent = index.extent(*block..block + 1);
        buffers.push((table.file.open()?, extent.start, vec![0; (extent.end - extent.start) as usize]));
        tally::storage_read();
    }
    let mut reads: Vec<_> = buffers
        .iter_mut()
        .map(|(file, offset, buffer)| Read { file: &**file, offset: *offset, buffer })
        .collect();
    let folder = &blocks[0].0.file.folder;
    folder.options.fs.read_together(&mut reads).at(&folder.dir)?;
    folder.counters.cache_misses.add(blocks.len() as u64);
    for ((table, index, block), (.., stored)) in blocks.into_iter().zip(buffers) {
        index.slots.insert(block, &table.file.decode_block(index, block, &stored)?);
    }
    Ok(())
}
