//! The leveled picker.
//!
//! Level 0 has a run for each flush, and every other level has one run. The last level holds most of the data,
//! and the target of each level above is a fixed fraction of the one below. Levels too small to be worth having
//! stay empty, so a small tree is just level 0 and the last.

use super::{Picker, universal};
use crate::compaction::plan::{Input, Plan, Shape};
use crate::facts::HasFacts;
use crate::run::{LAST_LEVEL, Run, RunId};

/// The most files of a run that one pick looks at.
const SAMPLED_FILES: usize = 64;
/// The most files that one job takes out of a level.
const MAX_SINKING_FILES: usize = 8;

pub(super) fn pick<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    if let Some(plan) = free_fall(shape) {
        return Some(plan);
    }
    let level0 = level0(shape);
    let scores = shape.runs.iter().skip(level0.len().saturating_sub(1)).map(|run| match run.id.level {
        0 => (level0.len() as f64 / level0_trigger(picker, shape) as f64, run),
        LAST_LEVEL => (0.0, run),
        level => (run.bytes() as f64 / target(picker, shape, level).unwrap_or(1) as f64, run),
    });
    let mut due: Vec<_> = scores.filter(|(score, _)| *score >= 1.0).collect();
    due.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A level that must wait keeps its place, or its neighbours could take turns to hold it up for ever.
    let mut taken = shape.busy.to_vec();
    for (_, run) in due {
        let plan = push_down(picker, shape, run);
        if plan.is_free(&Shape { busy: &taken, ..*shape }) {
            return Some(plan);
        }
        taken.extend(plan.claims);
    }
    // Behind a long job, level 0 can at least be kept to few runs.
    let waiting = &level0[..level0.iter().take_while(|run| shape.is_free(run.id)).count()];
    let width = universal::stretch_width(waiting, 2.0).max(picker.width).max(2);
    (waiting.len() >= 4 * picker.width).then(|| Plan::of_runs(shape, &waiting[..width]))
}

pub(super) fn pick_spare<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    shape.runs.first().filter(|run| run.id.level < LAST_LEVEL).map(|run| push_down(picker, shape, run))
}

/// The backlog in flushes, and how often each flushed byte will be merged.
pub(super) fn load<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> (f64, f64) {
    let (run_bytes, ratio) = (picker.run_bytes(shape) as f64, picker.level_ratio as f64);
    let level0 = level0(shape);
    let level0_bytes = level0.iter().map(Run::bytes).sum::<u64>() as f64;
    let (mut above, mut write_cost) = (2.0 * run_bytes * picker.width as f64, 0.0);
    let mut excess_bytes = (level0_bytes - level0.len() as f64 * run_bytes).max(0.0);
    for run in &shape.runs[level0.len()..] {
        let target = if run.id.level == LAST_LEVEL {
            run.bytes()
        } else {
            target(picker, shape, run.id.level).unwrap_or(0)
        };
        excess_bytes += run.bytes().saturating_sub(target) as f64;
        write_cost += 1.0 + (target as f64 / above).min(ratio) * 0.7;
        above = (target as f64).max(1.0);
    }
    // After a large delete or a change of strategy the excess is huge, and no reason to stop writing.
    (level0.len() as f64 + (excess_bytes / run_bytes).min(2.0 * picker.width as f64), write_cost)
}

fn level0<'a, F>(shape: &Shape<'a, F>) -> &'a [Run<F>] {
    &shape.runs[..shape.runs.partition_point(|run| run.id.level == 0)]
}

/// Level 0 rewrites all of the next level, so while it is the smaller of the two, it waits for a few more runs.
fn level0_trigger<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> usize {
    let level0 = level0(shape);
    let next_bytes = shape.runs.get(level0.len()).map_or(0, Run::bytes);
    let is_small = level0.iter().map(Run::bytes).sum::<u64>() < next_bytes;
    picker.width + if is_small { picker.width / 2 } else { 0 }
}

/// The size that a level above the last should have, unless it should be empty.
fn target<F: HasFacts>(picker: &Picker, shape: &Shape<F>, level: u8) -> Option<u64> {
    let last = shape.run(RunId::level(LAST_LEVEL))?.bytes();
    let target = last / picker.level_ratio.saturating_pow((LAST_LEVEL - level).into());
    (target > picker.run_bytes(shape).saturating_mul(picker.width as u64) / 2).then_some(target)
}

/// Takes all of level 0, or a few files of another level, to the next level that is in use.
fn push_down<F: HasFacts>(picker: &Picker, shape: &Shape<F>, from: &Run<F>) -> Plan {
    let is_used =
        |level: &u8| target(picker, shape, *level).is_some() || shape.run(RunId::level(*level)).is_some();
    let output = RunId::level((from.id.level + 1..LAST_LEVEL).find(is_used).unwrap_or(LAST_LEVEL));
    if from.id.level == 0 {
        return Plan::sinking(shape.runs, output, |run| if run.id.level == 0 { 0..run.len() } else { 0..0 });
    }
    // As many neighbours as the level is over its target, which gives several threads a share.
    let excess = 1.0 - target(picker, shape, from.id.level).unwrap_or(0) as f64 / from.bytes() as f64;
    let width = ((excess * from.len() as f64) as usize).clamp(1, MAX_SINKING_FILES);
    // Those that rewrite the least for each byte that they take down. Deletions free more than they weigh.
    let cost = |at: usize| {
        let (files, (smallest, largest)) = (from.summary_of(at..at + width), from.bounds(at..at + width));
        let met = shape.run(output).map(|run| run.summary_of(run.touching(smallest, largest)).size);
        met.map_or(0, |met| met.plain_bytes) as f64
            / (files.size.plain_bytes as f64 * (1.0 + 8.0 * files.deleted_share))
    };
    let starts = from.len() + 1 - width;
    let stride = starts.div_ceil(SAMPLED_FILES);
    let sample = (shape.turn % stride..starts).step_by(stride).map(|at| (at, cost(at)));
    let best = sample.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
    Plan::sinking(shape.runs, output, |run| if run.id == from.id { best..best + width } else { 0..0 })
}

/// Level-0 files with nothing under them, as inserts in key order make, go straight to the last level.
fn free_fall<F: HasFacts>(shape: &Shape<F>) -> Option<Plan> {
    let mut inputs = Vec::new();
    for (position, run) in level0(shape).iter().enumerate().filter(|(_, run)| shape.is_free(run.id)) {
        let is_clear = |files: &std::ops::Range<usize>| {
            let (smallest, largest) = run.bounds(files.clone());
            shape.runs[position + 1..].iter().all(|older| older.touching(smallest, largest).is_empty())
        };
        if is_clear(&(0..run.len())) {
            inputs.push(Input::new(run, 0..run.len()));
        } else {
            let files = (run.len().saturating_sub(SAMPLED_FILES)..run.len()).map(|at| at..at + 1);
            inputs.extend(files.filter(is_clear).map(|files| Input::new(run, files)));
        }
    }
    Some(Plan::new(inputs, RunId::level(LAST_LEVEL)))
        .filter(|plan| !plan.inputs.is_empty() && plan.is_free(shape))
}
