//! The executor, which carries out any picker's plan, and the upkeep that every strategy needs.

use std::sync::Arc;

use super::merge::merge;
use super::plan::{FileShape, Plan, RunShape};
use super::{Output, Retention};
use crate::SeqNo;
use crate::engine::Engine;
use crate::error::Result;
use crate::run::{LAST_LEVEL, Run, RunId};
use crate::table::Table;
use crate::tombstones::{Fragments, RangeTombstone};
use crate::tree::Tree;
use crate::version::{Version, VersionEdit};

/// What to do with an input that overlaps no other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loners {
    Move,
    /// Rewrite it if that would shrink it, and otherwise move it.
    Tidy,
}

pub(super) fn shape_of(version: &Version) -> Vec<RunShape<'_>> {
    fn file(table: &Arc<Table>) -> FileShape<'_> {
        let properties = &table.properties;
        FileShape {
            smallest: &properties.smallest,
            largest: &properties.largest,
            bytes: table.plain_bytes(),
            deleted: properties.deletions as f64 / properties.entries as f64,
        }
    }
    version
        .runs
        .iter()
        .map(|run| RunShape { id: run.id, files: run.tables.iter().map(file).collect() })
        .collect()
}

/// One compaction of one tree. Its maker holds the tree's turn, so only flushes change the tree meanwhile.
pub(super) struct Job<'a> {
    engine: &'a Engine,
    tree: &'a Tree,
    pub version: Version,
    /// Ascending. Read after `version`, so any that it lacks sees all of that.
    snapshots: Vec<SeqNo>,
}

/// Tables that are merged together.
struct Group {
    removed: Vec<(RunId, Arc<Table>)>,
    by_run: Vec<Vec<Arc<Table>>>,
}

impl<'a> Job<'a> {
    pub fn new(engine: &'a Engine, tree: &'a Tree) -> Self {
        let version = tree.version();
        Self { engine, tree, version, snapshots: engine.timeline.snapshots() }
    }

    fn is_seen_by_all(&self, seq: SeqNo) -> bool {
        self.snapshots.first().is_none_or(|oldest| seq <= *oldest)
    }

    fn tombstones_seen_by_all(&self) -> impl Iterator<Item = &RangeTombstone> {
        self.version.tombstones.iter().filter(|tombstone| self.is_seen_by_all(tombstone.seq))
    }

    /// Frees, unread, the tables that a range tombstone hides from every reader. Says whether there were any.
    pub fn drop_hidden_tables(&self) -> Result<bool> {
        let mut removed = Vec::new();
        for tombstone in &self.version.tombstones {
            let is_read = |table: &Table| {
                self.snapshots
                    .iter()
                    .any(|snapshot| (table.properties.min_seq..tombstone.seq).contains(snapshot))
            };
            let hidden =
                self.version.tables_under(tombstone).filter(|(_, table)| tombstone.hides_all_of(table));
            removed
                .extend(hidden.filter(|(_, table)| !is_read(table)).map(|(run, table)| (run, table.clone())));
        }
        removed.sort_by_key(|(_, table)| table.file.number);
        removed.dedup_by_key(|(_, table)| table.file.number);
        let count = removed.len() as u64;
        if count > 0 {
            self.engine.install(&[(self.tree, VersionEdit { removed, ..VersionEdit::default() })], None)?;
            self.engine.folder.counters.files_dropped.add(count);
        }
        Ok(count > 0)
    }

    /// Whether rewriting the table alone into `run` would drop versions or change its compression.
    fn is_untidy(&self, table: &Table, run: RunId) -> bool {
        let properties = &table.properties;
        let has_garbage = properties.deletions + properties.old_versions > 0;
        let is_last = run.level == LAST_LEVEL;
        (is_last && properties.codec != self.tree.codec_for(run))
            || (is_last && has_garbage && self.is_seen_by_all(properties.max_seq))
            || self.tombstones_seen_by_all().any(|tombstone| tombstone.may_hide_part_of(table))
    }

    /// Each table that would gain from being rewritten where it is: its size, and the plan that does so.
    pub fn untidy_tables(&self) -> impl Iterator<Item = (u64, Plan)> {
        self.version.runs.iter().enumerate().flat_map(move |(position, run)| {
            let untidy = run.tables.iter().enumerate().filter(|(_, table)| self.is_untidy(table, run.id));
            untidy.map(move |(at, table)| {
                (table.plain_bytes(), Plan { inputs: vec![(position, at)], output: run.id })
            })
        })
    }

    /// Installs each group as it is finished, and lets go of its inputs.
    pub fn run(self, plan: &Plan, loners: Loners, is_wanted: &dyn Fn() -> bool) -> Result<()> {
        self.engine.repair_manifest()?;
        let (mut moves, mut merges) = (VersionEdit::default(), Vec::new());
        for inputs in plan.groups(&shape_of(&self.version)) {
            let input = |&(run, at): &(usize, usize)| {
                let run = &self.version.runs[run];
                (run.id, run.tables[at].clone())
            };
            let removed: Vec<_> = inputs.iter().map(input).collect();
            match &removed[..] {
                [(run, table)] if loners == Loners::Move || !self.is_untidy(table, plan.output) => {
                    if *run != plan.output {
                        moves.removed.push((*run, table.clone()));
                        moves.added.push((plan.output, table.clone()));
                    }
                }
                _ => {
                    let by_run = removed.chunk_by(|a, b| a.0 == b.0);
                    let by_run =
                        by_run.map(|run| run.iter().map(|(_, table)| table.clone()).collect()).collect();
                    merges.push(Group { removed, by_run });
                }
            }
        }

        let Self { engine, tree, version: Version { mut runs, tombstones, flushed_seq }, snapshots } = self;
        runs.retain(|run: &Arc<Run>| run.id > plan.output);
        let (counters, tombstones) = (&engine.folder.counters, Fragments::new(&tombstones));
        let moved = moves.added.len() as u64;
        if moved > 0 {
            engine.install(&[(tree, moves)], None)?;
            counters.files_moved.add(moved);
        }
        for Group { removed, by_run } in merges {
            let properties = removed.iter().map(|(_, table)| &table.properties);
            let lower = properties.clone().map(|each| &each.smallest[..]).min().unwrap_or_default();
            let upper = [properties.map(|each| &each.largest[..]).max().unwrap_or_default(), &[0]].concat();
            let retention =
                Retention::new(&snapshots, &tombstones, &runs, flushed_seq, (lower, Some(&upper)));
            let mut output = Output::new(engine, retention, tree.codec_for(plan.output));
            merge(&by_run, &mut output, is_wanted)?;

            let added: Vec<_> = output.finish()?.into_iter().map(|table| (plan.output, table)).collect();
            let size = |tables: &[(RunId, Arc<Table>)]| tables.iter().map(|(_, table)| table.size).sum();
            let (read_bytes, written_bytes) = (size(&removed), size(&added));
            tree.read_waste.repay(removed.iter().map(|(_, table)| table.plain_bytes()).sum());
            engine.install(&[(tree, VersionEdit { removed, added, ..VersionEdit::default() })], None)?;
            counters.compactions.add(1);
            counters.compaction_read_bytes.add(read_bytes);
            counters.compaction_bytes.add(written_bytes);
        }
        Ok(())
    }
}
