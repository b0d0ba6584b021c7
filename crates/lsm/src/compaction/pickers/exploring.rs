//! The exploring picker, after HBase's: it tries every stretch of neighbours.

use std::cmp::Reverse;

use super::Picker;
use crate::compaction::plan::{Plan, Shape};
use crate::facts::HasFacts;
use crate::run::Run;

/// No run of a stretch may be more than this many times the others together.
const RATIO: f64 = 1.0;
const MAX_WIDTH: usize = 10;

pub(super) fn pick<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    let min_width = picker.tier_width().min(MAX_WIDTH);
    let stretches = || {
        shape.free_stretches().flat_map(|free| (min_width..=MAX_WIDTH).flat_map(|width| free.windows(width)))
    };
    let bytes = |runs: &[Run<F>]| runs.iter().map(Run::bytes).sum::<u64>();
    let is_in_ratio = |runs: &&[Run<F>]| {
        let (all, largest) = (bytes(runs), runs.iter().map(Run::bytes).max().unwrap_or(0));
        all <= picker.run_bytes(shape) || largest as f64 <= (all - largest) as f64 * RATIO
    };
    let best = stretches().filter(is_in_ratio).min_by_key(|runs| (Reverse(runs.len()), bytes(runs)));
    // With many runs and none in ratio, any merge is better than none.
    let cheapest =
        || stretches().min_by_key(|runs| bytes(runs)).filter(|_| shape.runs.len() >= 4 * min_width);
    best.or_else(cheapest).map(|runs| Plan::of_runs(shape, runs))
}
