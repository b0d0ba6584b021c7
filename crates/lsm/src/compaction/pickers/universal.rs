//! The universal picker, after RocksDB's: runs stay in commit order, and only neighbours are merged.

use super::Picker;
use crate::compaction::plan::{Plan, Shape};
use crate::facts::HasFacts;
use crate::run::Run;

/// A stretch takes in the next run if that is at most this many times what it has.
const SIZE_RATIO: f64 = 1.05;
const MAX_WIDTH: usize = 32;

pub(super) fn pick<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    let (trigger, min_width) = (trigger(picker, shape), picker.width.max(2));
    // The runs of a job will soon be one.
    let runs = shape.free_stretches().map(<[_]>::len).sum::<usize>() + usize::from(!shape.busy.is_empty());
    if runs < trigger {
        return None;
    }
    let starts = shape.free_stretches().flat_map(|stretch| (0..stretch.len()).map(|start| &stretch[start..]));
    let by_size =
        starts.map(|from| &from[..stretch_width(from, SIZE_RATIO)]).find(|runs| runs.len() >= min_width);
    let by_count = || {
        let newest = shape.free_stretches().find(|stretch| stretch.len() >= 2).filter(|_| runs > trigger)?;
        Some(
            &newest[..(runs - trigger + 1)
                .max(stretch_width(newest, SIZE_RATIO))
                .min(newest.len())
                .min(MAX_WIDTH)],
        )
    };
    by_size.or_else(by_count).map(|runs| Plan::of_runs(shape, runs))
}

/// How many runs start a merge. Were it fixed, writes would grow as a root of the tree's size, and not as its
/// logarithm.
pub(super) fn trigger<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> usize {
    let for_size = picker.tiers(shape, picker.width) * picker.width.saturating_sub(1) as f64;
    (for_size as usize).max(2 * picker.width)
}

/// How many of the first runs make a stretch in which each is within `ratio` of all before it.
pub(super) fn stretch_width<F: HasFacts>(runs: &[Run<F>], ratio: f64) -> usize {
    let mut bytes = 0;
    let fits = |run: &&Run<F>| {
        let fits = bytes == 0 || run.bytes() as f64 <= bytes as f64 * ratio;
        bytes += run.bytes();
        fits
    };
    runs.iter().take(MAX_WIDTH).take_while(fits).count()
}
