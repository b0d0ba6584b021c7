//! What a get and a seek cost in runs of given sizes.

use super::rows::Rows;
use super::{Pattern, Read};

/// Each of the three searches in a run, of its files, an index and a block, rounds up and checks its bounds.
const COMPARISONS_PER_SEARCH: f64 = 2.3;

/// `runs` gives each run's entries, newest first. The key is any of the `live` ones.
pub(super) fn costs(runs: impl ExactSizeIterator<Item = f64>, rows: &Rows, live: f64) -> (Read, Read) {
    // A filter that keeps a key's bits in one cache line is a little worse than Bloom's own.
    let false_positives = 0.635f64.powf(rows.filter_bytes * 8.0);
    let (mut get, mut seek, mut unfound) = (Read::default(), Read::default(), 1.0);
    let (count, mut in_newer) = (runs.len(), 0.0);
    for (position, entries) in runs.enumerate() {
        let (share, search) =
            ((entries / live).min(1.0), entries.max(1.0).log2() + 3.0 * COMPARISONS_PER_SEARCH);
        let found = match rows.pattern {
            _ if position + 1 == count => unfound,
            Pattern::Overwrite => unfound * share,
            _ => share.min(unfound),
        };
        // Runs that were written in key order lie side by side, the newest at the end.
        let is_apart = rows.pattern == Pattern::InsertInOrder;
        let searched = found + if is_apart { 0.0 } else { (unfound - found) * false_positives };
        let of_files = (entries / rows.in_file).max(1.0).log2() + COMPARISONS_PER_SEARCH + 1.0;
        get.blocks += searched;
        get.comparisons += searched * search + (unfound - searched) * of_files;
        unfound -= found;

        let opened = if is_apart { (1.0f64 - in_newer).max(0.0) } else { 1.0 };
        seek.blocks += opened;
        seek.comparisons += opened * search + 1.0;
        in_newer += share;
    }
    (get, seek)
}
