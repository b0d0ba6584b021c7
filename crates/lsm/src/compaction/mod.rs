//! Compaction: a strategy's picker makes a plan from the tree's shape, and one executor carries it out.
//!
//! Beyond what the strategy needs, a tree is compacted further when nothing is being written, and when reads
//! have lost as much time to its shape as the compaction would take.

mod execute;
mod leveled;
mod merge;
mod output;
mod plan;

use std::sync::atomic::Ordering::Relaxed;

use execute::{Job, Loners, shape_of};
use leveled::Leveled;
pub(crate) use output::{Output, Retention};
use plan::Plan;

use crate::engine::Engine;
use crate::error::Result;
use crate::options::Strategy;
use crate::run::{LAST_LEVEL, RunId};
use crate::tree::Tree;

/// How many level 0s' worth of untidy tables may wait for an idle moment.
const UNTIDY_BACKLOG: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    Needed,
    Idle,
}

impl Engine {
    /// Runs the compaction that is most due, and says whether one was. The caller holds the tree's turn.
    pub fn compact_once(&self, tree: &Tree, effort: Effort) -> Result<bool> {
        let job = Job::new(self, tree);
        if job.drop_hidden_tables()? {
            return Ok(true);
        }
        let Some((plan, loners)) = self.choose(tree, &job, effort) else { return Ok(false) };
        job.run(&plan, loners, &|| true).map(|()| true)
    }

    fn choose(&self, tree: &Tree, job: &Job, effort: Effort) -> Option<(Plan, Loners)> {
        let (tuning, level0_bytes) = (&self.options().tuning, self.options().level0_bytes());
        let picker = match tree.options.lock().strategy {
            Strategy::Leveled => {
                Leveled { level0_runs: tuning.level0_runs, level0_bytes, ratio: tuning.level_ratio }
            }
        };
        let runs = shape_of(&job.version);
        if let Some(plan) = picker.pick(&runs) {
            return Some((plan, Loners::Move));
        }

        let (is_idle, wasted) = (effort == Effort::Idle, tree.read_waste.in_runs.load(Relaxed));
        let spare = picker.pick_spare(&runs);
        let is_one_run = spare.is_none();
        if let Some(plan) = spare {
            let (gain, cost) = plan.gain_and_cost(&runs);
            // Even idle time is not spent on wearing out the disk for a few rows.
            if wasted > cost || (is_idle && cost <= gain.saturating_mul(2 * tuning.level_ratio)) {
                return Some((plan, Loners::Move));
            }
        }

        let mut untidy = job.untidy_tables();
        let Some((bytes, plan)) = untidy.next() else {
            if is_one_run {
                tree.read_waste.repay(wasted);
            }
            return None;
        };
        let is_due = is_idle
            || (is_one_run && wasted > bytes)
            || job.version.tombstones.len() > tuning.max_memtable_range_deletes
            || untidy.map(|(bytes, _)| bytes).sum::<u64>() > UNTIDY_BACKLOG * level0_bytes;
        is_due.then_some((plan, Loners::Tidy))
    }

    /// Takes a range to the last level. The caller holds the tree's turn.
    pub fn compact_range(
        &self,
        tree: &Tree,
        lower: &[u8],
        upper: Option<&[u8]>,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<()> {
        Job::new(self, tree).drop_hidden_tables()?;
        let job = Job::new(self, tree);
        let plan = Plan::sinking(&shape_of(&job.version), RunId::level(LAST_LEVEL), |position, _| {
            job.version.runs[position].overlapping(lower, upper)
        });
        job.run(&plan, Loners::Tidy, is_wanted)
    }
}
