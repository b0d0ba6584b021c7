//! A version: the part of a tree that is on disk, as an immutable list of runs and range tombstones.
//!
//! Invariant: of two runs that hold a key, the one listed first holds only newer versions of it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::SeqNo;
use crate::run::{Run, RunId};
use crate::table::Table;
use crate::tombstones::RangeTombstone;

#[derive(Clone, Default)]
pub(crate) struct Version {
    pub runs: Vec<Arc<Run>>,
    pub tombstones: Vec<RangeTombstone>,
    /// Every write up to this number is here, and none after it.
    pub flushed_seq: SeqNo,
}

/// The difference that a flush or a compaction makes. A table that is removed and added has moved.
#[derive(Default)]
pub(crate) struct VersionEdit {
    pub removed: Vec<(RunId, Arc<Table>)>,
    pub added: Vec<(RunId, Arc<Table>)>,
    pub tombstones: Vec<RangeTombstone>,
    pub flushed_seq: SeqNo,
}

impl Version {
    /// The next version, and the tombstones that it forgets because they have nothing left to hide.
    pub fn apply(&self, edit: &VersionEdit) -> (Self, Vec<RangeTombstone>) {
        let removed: HashSet<u64> = edit.removed.iter().map(|(_, table)| table.file.number).collect();
        let mut changed: BTreeMap<RunId, Vec<Arc<Table>>> =
            edit.removed.iter().map(|(id, _)| (*id, vec![])).collect();
        for (id, table) in &edit.added {
            changed.entry(*id).or_default().push(table.clone());
        }
        let mut runs = Vec::new();
        for run in &self.runs {
            match changed.get_mut(&run.id) {
                Some(tables) => {
                    tables.extend(
                        run.tables.iter().filter(|table| !removed.contains(&table.file.number)).cloned(),
                    );
                }
                None => runs.push(run.clone()),
            }
        }
        changed.retain(|_, tables| !tables.is_empty());
        runs.extend(changed.into_iter().map(|(id, tables)| Arc::new(Run::new(id, tables))));
        runs.sort_by_key(|run| run.id);

        let mut next = Self { runs, tombstones: vec![], flushed_seq: self.flushed_seq.max(edit.flushed_seq) };
        let all = self.tombstones.iter().chain(&edit.tombstones).cloned();
        let (needed, spent) = all.partition(|tombstone| next.tables_under(tombstone).next().is_some());
        next.tombstones = needed;
        (next, spent)
    }

    /// The tables whose bounds meet a range, newest run first.
    pub fn overlapping<'a>(
        &'a self,
        lower: &'a [u8],
        upper: Option<&'a [u8]>,
    ) -> impl Iterator<Item = (RunId, &'a Arc<Table>)> {
        self.runs.iter().flat_map(move |run| {
            run.tables[run.overlapping(lower, upper)].iter().map(|table| (run.id, table))
        })
    }

    /// The tables in which a tombstone may still hide something.
    pub fn tables_under<'a>(
        &'a self,
        tombstone: &'a RangeTombstone,
    ) -> impl Iterator<Item = (RunId, &'a Arc<Table>)> {
        self.overlapping(&tombstone.lower, Some(&tombstone.upper))
            .filter(|(_, table)| tombstone.may_hide_part_of(table))
    }
}
