//! The major compaction that keeps a tiered tree to its space goal.
//!
//! The sizes of the runs cannot tell overwrites from inserts. Their sketches can, so a tree that only
//! grows is never merged whole for nothing.

use std::ops::Range;

use super::Picker;
use crate::compaction::plan::{Plan, Shape};
use crate::facts::HasFacts;
use crate::run::Run;
use crate::sketch::Sketch;

pub(super) fn pick<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    // Under steady writes the newest runs are nearly always busy, so it does not wait for them.
    let runs = shape.runs.rsplit(|run| !shape.is_free(run.id)).next()?;
    // A tree of a few flushes wastes little, whatever the ratio.
    let is_large =
        runs.len() >= picker.width || shape.bytes() >= picker.run_bytes(shape) * picker.width as u64;
    let is_due =
        runs.len() > 1 && is_large && space_amplification(runs, |run| 0..run.len()) > picker.space_goal;
    is_due.then(|| Plan::of_runs(shape, runs))
}

/// How many entries some files of each run hold for each that merging them would leave.
pub(crate) fn space_amplification<F: HasFacts>(
    runs: &[Run<F>],
    files: impl Fn(&Run<F>) -> Range<usize>,
) -> f64 {
    let (mut sketch, mut keys, mut most_keys, mut deletions) = (Sketch::default(), 0.0, 0.0f64, 0.0);
    for (position, run) in runs.iter().enumerate() {
        run.sketch_into(files(run), &mut sketch);
        // Old versions, and deletions in the oldest run, are there for snapshots. No merge would drop them.
        let summary = run.summary_of(files(run));
        let in_run = summary.size.entries.saturating_sub(summary.old_versions) as f64;
        (keys, most_keys) = (keys + in_run, most_keys.max(in_run));
        deletions += if position + 1 < runs.len() { summary.size.deletions as f64 } else { 0.0 };
    }
    (keys / (sketch.keys().clamp(most_keys, keys) - deletions).max(1.0)).max(1.0)
}
