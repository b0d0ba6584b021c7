//! Reads everything from disk, and checks it against its checksums and against what the manifest says.

use std::collections::HashMap;
use std::sync::Arc;

use crate::compaction::Merger;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::iter::Direction;
use crate::key::{self, Tag};
use crate::log::LogReader;
use crate::run::Run;
use crate::table::{Block, Index, Probe, ReadAhead, Table, TableFile};

/// The length of each value in the value files that are sound, by file number.
type ValueLengths = HashMap<u64, Vec<u64>>;

impl Engine {
    pub fn check(&self) -> Vec<Error> {
        let mut damage: Vec<Error> =
            [self.check_manifest(), self.check_log()].into_iter().filter_map(Result::err).collect();
        for tree in self.trees() {
            let (runs, damage_before) = (&tree.contents().runs, damage.len());
            let (mut lengths, mut seen) = (ValueLengths::new(), std::collections::HashSet::new());
            for table in runs.iter().flat_map(Run::all_files) {
                for (values, _) in table.values.iter().filter(|(values, _)| seen.insert(values.file.number()))
                {
                    match value_lengths(&values.file) {
                        Ok(found) => _ = lengths.insert(values.file.number(), found),
                        Err(error) => damage.push(error),
                    }
                }
                damage.extend(check_table(table, &lengths).err());
            }
            if damage.len() == damage_before {
                damage.extend(check_order(runs).err());
            }
        }
        damage
    }

    fn check_log(&self) -> Result<()> {
        let (mut next, last) = (self.log.extent(0).0, self.timeline.published());
        let mut reader = LogReader::new(self.log.clone(), next);
        while next <= last {
            match reader.next() {
                Ok(Some(commit)) => next = commit.seq + 1,
                Ok(None) => break,
                // A flush has let the segment go meanwhile.
                Err(_) if self.log.extent(0).0 > next => return self.check_log(),
                Err(error) => return Err(error),
            }
        }
        self.log.check_attachments(last)
    }
}

fn for_each_block(
    file: &Arc<TableFile>,
    mut visit: impl FnMut(&Index, usize, Block) -> Result<()>,
) -> Result<()> {
    let (index, mut read_ahead) = (file.read_index()?, ReadAhead::eager(1));
    (0..index.blocks()).try_for_each(|at| {
        visit(&index, at, read_ahead.block(file, &index, at, Direction::Forward, || usize::MAX)?.get())
    })
}

fn value_lengths(file: &Arc<TableFile>) -> Result<Vec<u64>> {
    let mut lengths = Vec::new();
    for_each_block(file, |_, _, block| {
        lengths.push(block.entry(0).1.len() as u64);
        Ok(())
    })?;
    Ok(lengths)
}

fn check_table(table: &Table, value_lengths: &ValueLengths) -> Result<()> {
    let (file, facts, summary) = (&table.file, &table.facts, &table.facts.summary);
    let (mut filter, mut last_key, mut last_tag, mut entries) = (None, Vec::new(), None::<Tag>, 0);
    for_each_block(file, |index, at, block| {
        let require = |holds: bool, fault: &str| {
            if holds { Ok(()) } else { Err(file.damage(index.before(at).offset, fault)) }
        };
        let filter = match &filter {
            Some(filter) => filter,
            None => filter.insert(file.read_filter()?),
        };
        for entry in 0..block.len() {
            let ((key, value), tag) = (block.entry(entry), block.tag(entry));
            let follows =
                |last: Tag| *key > *last_key || (*key == *last_key && entry > 0 && tag.seq() < last.seq());
            require(last_tag.is_none_or(follows), "its entries are out of order")?;
            require(*key >= *facts.smallest || facts.is_trimmed, "a key is below the table's bounds")?;
            require(
                (summary.min_seq..=summary.max_seq).contains(&tag.seq()),
                "a sequence number is out of bounds",
            )?;
            require(filter.may_hold(Probe::Key(key::hash(key))), "its filter lacks a key")?;
            if tag.is_pointer() {
                let (values, pointer) = table.follow(value)?;
                let lengths = value_lengths.get(&values.file.number());
                require(
                    lengths.is_none_or(|it| it.get(pointer.block) == Some(&pointer.value_bytes)),
                    "a pointer misses its value",
                )?;
            }
            key.clone_into(&mut last_key);
            (last_tag, entries) = (Some(tag), entries + 1);
        }
        require(index.last_key(at) == last_key, "a block does not end where the index says")
    })?;
    match *last_key == *facts.largest && (entries == summary.size.entries || facts.is_trimmed) {
        true => Ok(()),
        false => Err(file.damage(0, "it does not hold what the manifest says")),
    }
}

/// A get relies on each key's newer versions being in earlier runs, or in tables that say otherwise.
fn check_order(runs: &[Run]) -> Result<()> {
    let tables = runs.iter().flat_map(|run| run.all_files().map(|table| (run.id, table.clone())));
    let mut merger = Merger::new(tables.collect(), &[], None)?;
    // Of the key's newer versions, the one in the latest run of those that have not jumped.
    let (mut key, mut newer) = (Vec::new(), None);
    while let Some(entry) = merger.peek() {
        if key != entry.key {
            entry.key.clone_into(&mut key);
            newer = None;
        }
        if newer > Some(entry.run) {
            return Err(entry.table.file.damage(0, "it would hide a newer version in a later run"));
        }
        if entry.tag.seq() > entry.table.facts.summary.jumped_seq {
            newer = Some(entry.run);
        }
        merger.advance()?;
    }
    Ok(())
}
