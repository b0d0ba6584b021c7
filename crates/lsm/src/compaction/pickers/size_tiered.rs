//! The size-tiered picker, after Cassandra's and ScyllaDB's: runs of like size are merged, whatever their age.

use super::Picker;
use crate::compaction::plan::{Plan, Shape};
use crate::facts::HasFacts;
use crate::run::Run;

/// A bucket holds the runs between these multiples of its average size.
const BUCKET_LOW: f64 = 0.5;
const BUCKET_HIGH: f64 = 1.5;
const MAX_THRESHOLD: usize = 32;

pub(super) fn pick<F: HasFacts>(picker: &Picker, shape: &Shape<F>) -> Option<Plan> {
    let heat = |run: &Run<F>| run.reads() as f64 / run.summary().size.entries as f64;
    let mut buckets = full_buckets(picker, shape);
    for bucket in &mut buckets {
        bucket.sort_by(|a, b| heat(b).total_cmp(&heat(a)));
        bucket.truncate(MAX_THRESHOLD);
        bucket.sort_by_key(|run| run.id);
    }
    // Of buckets that are read alike, the one of the smallest runs.
    let heat_of = |bucket: &[&Run<F>]| bucket.iter().map(|run| heat(run)).sum::<f64>();
    let hottest = buckets.into_iter().min_by(|a, b| heat_of(b).total_cmp(&heat_of(a)))?;
    Some(Plan::of_runs(shape, hottest))
}

/// The buckets of free runs that have reached the minimum threshold, from the smallest runs up.
pub(super) fn full_buckets<'a, F: HasFacts>(picker: &Picker, shape: &'a Shape<F>) -> Vec<Vec<&'a Run<F>>> {
    let mut runs: Vec<&Run<F>> = shape.free_stretches().flatten().collect();
    runs.sort_by_key(|run| run.bytes());
    // All that are no larger than a flush share a bucket.
    let small_bytes = picker.run_bytes(shape);
    let mut buckets: Vec<Vec<&Run<F>>> = Vec::new();
    for run in runs {
        let fits = |bucket: &&mut Vec<&Run<F>>| {
            let average = (bucket.iter().map(|it| it.bytes()).sum::<u64>() + run.bytes()) as f64
                / (bucket.len() + 1) as f64;
            run.bytes() <= small_bytes
                || (run.bytes() as f64 <= average * BUCKET_HIGH
                    && bucket[0].bytes().max(small_bytes) as f64 >= average * BUCKET_LOW)
        };
        match buckets.last_mut().filter(fits) {
            Some(bucket) => bucket.push(run),
            None => buckets.push(vec![run]),
        }
    }
    buckets.retain(|bucket| bucket.len() >= picker.tier_width());
    buckets
}
