//! The compactions that every strategy needs: freeing what is deleted, expired or dead, and repaying reads.

use std::sync::atomic::Ordering::Relaxed;

use super::Effort;
use super::pickers::Picker;
use super::plan::{Input, Loners, Plan, Shape};
use crate::SeqNo;
use crate::compress::Codec;
use crate::engine::Engine;
use crate::facts::{Facts, Summary};
use crate::options::Strategy;
use crate::run::{Run, RunId};
use crate::table::{Origin, Table};
use crate::tombstones::RangeTombstone;
use crate::tree::Tree;
use crate::version::Version;

/// How many level 0s' worth of tables may wait for an idle moment to be recompressed.
pub(crate) const UNTIDY_BACKLOG: u64 = 4;
/// A file with this share of deletions is taken down to what they delete, unless that rewrites more
/// than so many times what it frees.
const DENSE_SHARE: f64 = 0.4;
const MAX_COST_OF_FREEING: f64 = 3.0;
/// The most files that one plan drops or tidies.
const MAX_FILES: usize = 4096;

/// A tree at one moment, with all that decides what can go.
pub(super) struct Survey<'a> {
    engine: &'a Engine,
    tree: &'a Tree,
    pub version: Version,
    /// Ascending. Read after `version`, so any that it lacks sees all of that.
    pub snapshots: Vec<SeqNo>,
    /// How many of them, from the first, need nothing to stay in the tree but what range tombstones hide.
    pub evictable: usize,
    pub picker: Picker,
    /// The compaction filter's time, if there is one.
    clock: Option<u64>,
    /// Files written by this time are too old, if any can be.
    aged_at: Option<u64>,
    lasting_codec: Codec,
}

impl<'a> Survey<'a> {
    pub fn new(engine: &'a Engine, tree: &'a Tree) -> Self {
        let (version, options, filter) = (tree.version(), *tree.options.lock(), tree.filter.lock().clone());
        let has_max_age = filter.is_some() || options.strategy == Strategy::Exploring;
        let old_at = engine.folder.now().saturating_sub(engine.options().tuning.old_snapshot.as_secs());
        let (snapshots, old) = engine.timeline.snapshots_and_old(old_at);
        Self {
            engine,
            tree,
            version,
            evictable: tree.contents().history.takers(&snapshots[..old]),
            snapshots,
            picker: Picker::new(engine.options(), &options),
            clock: filter.map(|filter| filter.clock()),
            aged_at: has_max_age
                .then(|| engine.folder.now().checked_sub(options.max_age.as_secs().max(1)))
                .flatten(),
            lasting_codec: tree.recipe(Origin::Merge, true).codec,
        }
    }

    fn is_seen_by_all(&self, seq: SeqNo) -> bool {
        self.snapshots.first().is_none_or(|oldest| seq <= *oldest)
    }

    /// Whether a merge would rid the tree of the deletions and old versions in some file.
    fn can_drop_garbage(&self, files: &Summary) -> bool {
        files.garbage_seq < SeqNo::MAX
            && self.snapshots.get(self.evictable).is_none_or(|oldest| files.garbage_seq <= *oldest)
    }

    fn tombstones_seen_by_all(&self) -> impl Iterator<Item = &RangeTombstone> {
        self.version.tombstones.iter().filter(|tombstone| self.is_seen_by_all(tombstone.seq))
    }

    fn is_oldest(&self, run: RunId) -> bool {
        self.version.runs.last().is_none_or(|oldest| oldest.id <= run)
    }

    /// Whether a range tombstone hides the whole table from every reader, so that it can go unread.
    pub fn is_hidden(&self, table: &Table) -> bool {
        self.version.tombstones.iter().any(|tombstone| {
            let is_reader = |snapshot| (table.facts.summary.min_seq..tombstone.seq).contains(snapshot);
            tombstone.hides_all_of(&table.facts) && !self.snapshots.iter().any(is_reader)
        })
    }

    fn is_expired(&self, files: &Summary) -> bool {
        self.clock.is_some_and(|clock| files.due_at <= clock && files.due_at < u64::MAX)
    }

    fn is_aged(&self, files: &Summary) -> bool {
        self.aged_at.is_some_and(|aged_at| files.written_at <= aged_at)
    }

    /// For files of the oldest run.
    fn could_shrink(&self, files: &Summary) -> bool {
        files.bytes_without(self.lasting_codec) > 0 || self.can_drop_garbage(files)
    }

    /// Whether the file's deletions may be hiding versions in a run listed before its own, and so must stay.
    fn has_passed_older(&self, run: &Run, position: usize) -> bool {
        let Facts { smallest, largest, summary, .. } = &run.file(position).facts;
        let mut earlier = self.version.runs.iter().take_while(|it| it.id < run.id && summary.jumped_seq > 0);
        earlier.any(|it| it.summary_of(it.touching(smallest, largest)).min_seq < summary.jumped_seq)
    }

    /// Whether to rewrite an input that overlaps no other.
    pub fn must_rewrite(&self, plan: &Plan, table: &Table) -> bool {
        let summary = &table.facts.summary;
        plan.loners != Loners::Move
            && !self.is_hidden(table)
            && (self.is_expired(summary)
                || (plan.loners == Loners::Filter && self.clock.is_some())
                || self.is_aged(summary)
                || (self.is_oldest(plan.output) && self.could_shrink(summary))
                || self.tombstones_seen_by_all().any(|tombstone| tombstone.may_hide_part_of(&table.facts))
                || has_draining_values(table))
    }

    /// The compaction that is most due, if any is and its runs are free.
    pub fn choose(&self, shape: &Shape<Table>, effort: Effort) -> Option<Plan> {
        let free = || shape.free_stretches().flatten();
        let is_free = |plan: &Plan| plan.is_free(shape);
        // Dead values come first, or under steady writes their turn would never come.
        (free().find_map(|run| self.hidden_files(run)))
            .or_else(|| self.dead_values(shape))
            .or_else(|| self.picker.pick(shape))
            .or_else(|| {
                free()
                    .find_map(|run| tidying_first(run, run.matching(0..run.len(), |it| self.is_expired(it))))
            })
            .or_else(|| self.dense_deletions(shape).find(is_free))
            .or_else(|| self.major_by_age(shape).filter(is_free))
            .or_else(|| self.optional(shape, effort).filter(is_free))
    }

    fn hidden_files(&self, run: &Run) -> Option<Plan> {
        let under = self.version.tombstones.iter().flat_map(|tombstone| tombstone.files_under(run));
        let mut hidden: Vec<usize> =
            under.filter(|at| self.is_hidden(run.file(*at))).take(MAX_FILES).collect();
        hidden.sort_unstable();
        hidden.dedup();
        let stretches =
            hidden.chunk_by(|a, b| a + 1 == *b).map(|it| Input::new(run, it[0]..it[0] + it.len()));
        (!hidden.is_empty()).then(|| Plan::new(stretches.collect(), run.id))
    }

    fn dead_values(&self, shape: &Shape<Table>) -> Option<Plan> {
        let least_bytes = self.engine.options().file_bytes();
        self.tree.value_files.lock().keep_to(self.picker.space_goal, least_bytes).then_some(())?;
        shape.free_stretches().flatten().find_map(|run| {
            let with_values = run.matching(0..run.len(), |files| files.size.value_bytes > 0);
            tidying_first(run, with_values.filter(|at| has_draining_values(run.file(*at))))
        })
    }

    fn dense_deletions(&self, shape: &'a Shape<Table>) -> impl Iterator<Item = Plan> {
        let is_dense = |files: &Summary| files.deleted_share >= DENSE_SHARE && self.can_drop_garbage(files);
        shape.runs.iter().filter_map(move |run| {
            let from = shape.turn % run.len();
            let mut dense = run.matching(from..run.len(), is_dense).chain(run.matching(0..from, is_dense));
            let at = dense.find(|at| !self.has_passed_older(run, *at))?;
            let plan = Plan::sinking(shape.runs, self.picker.bottom(shape), |it| {
                if it.id == run.id { at..at + 1 } else { 0..0 }
            });
            let (size, oldest) = (run.file(at).facts.summary.size, shape.runs.last()?.summary().size);
            let freed = size.plain_bytes as f64
                + size.deletions as f64 * oldest.plain_bytes as f64 / oldest.entries as f64;
            (plan.gain_and_cost(shape).1 as f64 <= freed * MAX_COST_OF_FREEING)
                .then_some(Plan { loners: Loners::Tidy, ..plan })
        })
    }

    fn major_by_age(&self, shape: &Shape<Table>) -> Option<Plan> {
        shape.runs.iter().any(|run| self.is_aged(run.summary())).then(|| self.major(shape, &[], None))
    }

    /// Takes a range to the oldest run.
    pub fn major(&self, shape: &Shape<Table>, lower: &[u8], upper: Option<&[u8]>) -> Plan {
        let plan = Plan::sinking(shape.runs, self.picker.bottom(shape), |run| run.overlapping(lower, upper));
        Plan { loners: Loners::Tidy, ..plan }
    }

    /// Work for when nothing is being written, or reads have lost as much time as it would take.
    fn optional(&self, shape: &Shape<Table>, effort: Effort) -> Option<Plan> {
        let (picker, waste) = (&self.picker, &self.tree.read_waste);
        let (is_idle, wasted) = (effort == Effort::Idle, waste.in_runs.load(Relaxed));
        let spare = picker.pick_spare(shape);
        let is_one_run = spare.is_none();
        if let Some(plan) = spare {
            let (gain, cost) = plan.gain_and_cost(shape);
            // Even idle time is not spent on wearing out the disk for a few rows.
            let worth = if picker.strategy == Strategy::Leveled { 2 * picker.level_ratio } else { 2 };
            if wasted > cost || (is_idle && cost <= gain.saturating_mul(worth)) {
                return Some(plan);
            }
        }

        let oldest = shape.runs.last()?;
        let under_tombstones = self.tombstones_seen_by_all().flat_map(|tombstone| {
            shape.runs.iter().filter_map(|run| tidying_first(run, tombstone.files_under(run)))
        });
        let shrinkable = || {
            tidying_first(
                oldest,
                oldest.matching(0..oldest.len(), |it| self.could_shrink(it)).filter(|at| {
                    oldest.file(*at).facts.codec != self.lasting_codec || !self.has_passed_older(oldest, *at)
                }),
            )
        };
        let Some(plan) = { under_tombstones }.next().or_else(shrinkable) else {
            waste.repay(if is_one_run { wasted } else { 0 });
            return None;
        };
        let tuning = &self.engine.options().tuning;
        let is_due = is_idle
            || (is_one_run && wasted > self.engine.options().file_bytes().min(oldest.bytes()))
            || self.version.tombstones.len() > tuning.max_memtable_range_deletes
            || oldest.summary().bytes_without(self.lasting_codec)
                > UNTIDY_BACKLOG * picker.flush_bytes * picker.width as u64;
        is_due.then_some(plan)
    }
}

fn has_draining_values(table: &Table) -> bool {
    table.values.iter().any(|(values, _)| values.is_draining.load(Relaxed))
}

fn tidying_first(run: &Run, mut positions: impl Iterator<Item = usize>) -> Option<Plan> {
    positions.next().map(|at| Plan::tidying(run, at..at + 1))
}
