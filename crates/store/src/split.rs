//! Cuts a scan into parts of about equal size, for threads to share.

use crate::index::Index;
use crate::keys::KeyRange;
use crate::store::Store;

/// More ranges than this are taken to be of one size, and are not cut inside.
const MEASURED_RANGES: usize = 64;

impl Store {
    /// Ascending keys that cut `ranges`, which are in order, into about `parts`. Small ranges give fewer.
    pub fn split(&self, index: &Index, ranges: &[KeyRange<'_>], parts: usize) -> Vec<Vec<u8>> {
        if ranges.len() > MEASURED_RANGES {
            let starts = ranges.iter().step_by(ranges.len().div_ceil(parts)).skip(1);
            return starts.map(|range| range.lower.to_vec()).collect();
        }
        let view = self.keyspaces.get(index.storage).view();
        let sizes: Vec<u64> =
            ranges.iter().map(|it| view.estimate(it.lower, Some(it.upper)).entries).collect();
        let part_entries = (sizes.iter().sum::<u64>() / parts as u64).max(1);
        let (mut cuts, mut uncut_entries) = (Vec::new(), 0);
        for (range, entries) in ranges.iter().zip(sizes) {
            if uncut_entries >= part_entries {
                cuts.push(range.lower.to_vec());
                uncut_entries = 0;
            }
            uncut_entries += entries;
            if entries / part_entries > 1 {
                cuts.extend(view.split_points(
                    range.lower,
                    Some(range.upper),
                    (entries / part_entries) as usize,
                ));
            }
        }
        cuts
    }
}

impl<'a> KeyRange<'a> {
    /// What `ranges`, which are in order, have from `lower` up to `upper` or to their end.
    pub fn clip(ranges: &[Self], lower: &'a [u8], upper: Option<&'a [u8]>) -> Vec<Self> {
        let clipped = ranges[ranges.partition_point(|range| range.upper <= lower)..].iter().map(|&range| {
            let (lower, upper) = (range.lower.max(lower), range.upper.min(upper.unwrap_or(range.upper)));
            if (lower, upper) == (range.lower, range.upper) { range } else { Self::new(lower, upper) }
        });
        clipped.take_while(|range| !range.is_empty()).collect()
    }
}
