//! The strategies. Each is a pure function from a tree's [`Shape`] to a [`Plan`].

mod exploring;
mod leveled;
#[cfg(test)]
mod scripts;
mod size_tiered;
mod space;
mod universal;

pub(crate) use space::space_amplification;

use super::plan::{Plan, Shape};
use crate::facts::HasFacts;
use crate::options::{KeyspaceOptions, Options, Strategy};
use crate::run::{LAST_LEVEL, RunId};
use crate::throttle::Load;

/// A strategy with its settings.
#[derive(Clone, Copy)]
pub(crate) struct Picker {
    pub strategy: Strategy,
    /// How many runs of a size make a merge worth while.
    pub width: usize,
    pub level_ratio: u64,
    /// About how much one flush adds, large values included.
    pub flush_bytes: u64,
    pub space_goal: f64,
}

impl Picker {
    pub fn new(options: &Options, keyspace: &KeyspaceOptions) -> Self {
        let space_goal = keyspace.space_goal();
        Self {
            strategy: keyspace.strategy,
            width: options.tuning.level0_runs.max(1),
            // The levels above the last are its garbage, at worst.
            level_ratio: options.tuning.level_ratio.max(2).max(if space_goal < 1.11 {
                (space_goal / (space_goal - 1.0)) as u64
            } else {
                0
            }),
            flush_bytes: options.memtable_bytes() as u64,
            space_goal,
        }
    }

    /// The compaction that is most needed, if any is and its runs are free.
    pub fn pick<F: HasFacts>(&self, shape: &Shape<F>) -> Option<Plan> {
        let major = || space::pick(self, shape);
        match self.strategy {
            Strategy::Leveled => leveled::pick(self, shape),
            Strategy::Universal => major().or_else(|| universal::pick(self, shape)),
            Strategy::SizeTiered => major().or_else(|| size_tiered::pick(self, shape)),
            Strategy::Exploring => major().or_else(|| exploring::pick(self, shape)),
        }
    }

    /// A compaction that is not needed, but is the next step towards a single run.
    pub fn pick_spare<F: HasFacts>(&self, shape: &Shape<F>) -> Option<Plan> {
        match self.strategy {
            Strategy::Leveled => leveled::pick_spare(self, shape),
            _ => {
                let width = universal::stretch_width(shape.runs, 2.0).max(2);
                Some(Plan::of_runs(shape, shape.runs.get(..width)?))
            }
        }
    }

    /// The run that takes everything in a major compaction.
    pub fn bottom<F: HasFacts>(&self, shape: &Shape<F>) -> RunId {
        let oldest = shape.runs.last().filter(|_| self.strategy != Strategy::Leveled);
        oldest.map_or(RunId::level(LAST_LEVEL), |run| run.id)
    }

    /// Whether `plan` writes data that will stay for long, and so repays the slower codec.
    pub fn is_lasting<F: HasFacts>(&self, plan: &Plan, shape: &Shape<F>) -> bool {
        let bytes: u64 =
            plan.inputs.iter().filter_map(|input| shape.run(input.run)).map(|run| run.bytes()).sum();
        plan.output >= self.bottom(shape)
            || (self.strategy != Strategy::Leveled && bytes >= shape.bytes() / 4)
    }

    /// The fewest runs that size-tiered and exploring merge. With only `width`, a small tree would be written
    /// nearly as often as a leveled one.
    pub fn tier_width(&self) -> usize {
        2 * (self.width - 1).max(1)
    }

    /// How many merges of `width` runs lie between a flush and the whole tree.
    fn tiers<F: HasFacts>(&self, shape: &Shape<F>, width: usize) -> f64 {
        (shape.bytes() as f64 / self.run_bytes(shape) as f64).max(1.0).log(width.max(2) as f64)
    }

    /// About how much of a flush stays in the tree, and does not go to value files.
    fn run_bytes<F: HasFacts>(&self, shape: &Shape<F>) -> u64 {
        let value_bytes: u64 = shape.runs.iter().map(|run| run.summary().size.value_bytes).sum();
        let in_tree = (shape.bytes() + 1) as f64 / (shape.bytes() + value_bytes + 1) as f64;
        (self.flush_bytes as f64 * in_tree).ceil() as u64
    }

    /// How far the tree is behind, and about how many bytes must be merged to catch up.
    pub fn load<F: HasFacts>(&self, shape: &Shape<F>) -> (Load, u64) {
        let run_bytes = self.run_bytes(shape);
        let (backlog_runs, write_cost) = match self.strategy {
            Strategy::Leveled => leveled::load(self, shape),
            strategy => {
                let tiers = self.tiers(shape, self.tier_width());
                let beyond = |usual: f64| (shape.runs.len() as f64 - usual).max(0.0);
                let beyond_tiers = beyond(tiers * self.tier_width() as f64 / 2.0);
                let backlog_runs = match strategy {
                    Strategy::Universal => beyond((universal::trigger(self, shape) - self.width) as f64),
                    // Every bucket may be nearly full and nothing be due, which is no reason to slow writes.
                    Strategy::SizeTiered => {
                        let all_free = Shape { busy: &[], ..*shape };
                        let buckets = size_tiered::full_buckets(self, &all_free);
                        beyond_tiers.min(buckets.iter().map(Vec::len).sum::<usize>() as f64)
                    }
                    _ => beyond_tiers,
                };
                (backlog_runs, tiers.max(1.0) + 1.0 / (self.space_goal - 1.0))
            }
        };
        let debt_bytes = (backlog_runs * write_cost * run_bytes as f64) as u64;
        let write_cost = write_cost * run_bytes as f64 / self.flush_bytes as f64;
        (Load { backlog: backlog_runs / self.width as f64, write_cost }, debt_bytes)
    }
}
