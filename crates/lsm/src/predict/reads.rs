//! What a get and a seek cost in runs of given sizes.

use super::rows::Rows;
use super::{Pattern, Read};
use crate::run::FANOUT;

/// Of a node of a run or of an index, whose buckets leave one or two keys if those are evenly spread.
const COMPARISONS_PER_DIRECTORY: f64 = 2.0;
/// Beyond halving a block: a get checks that it has the key, and a seek also finds the rows that it wins.
const COMPARISONS_TO_CONFIRM: f64 = 2.5;

/// `runs` gives each run's entries, newest first. The key is any of the `live` ones.
pub(super) fn costs(runs: impl ExactSizeIterator<Item = f64>, rows: &Rows, live: f64) -> (Read, Read) {
    // A filter that keeps a key's bits in one cache line is a little worse than Bloom's own.
    let false_positives = 0.635f64.powf(rows.filter_bytes * 8.0);
    let (mut get, mut seek, mut unfound) = (Read::default(), Read::default(), 1.0);
    let (count, mut in_newer) = (runs.len(), 0.0);
    for (position, entries) in runs.enumerate() {
        let share = (entries / live).min(1.0);
        let nodes = (entries / rows.in_file).max(2.0).log(FANOUT as f64).ceil();
        let of_files = nodes * COMPARISONS_PER_DIRECTORY + 1.0;
        let search = of_files + COMPARISONS_PER_DIRECTORY + rows.in_block.log2() + COMPARISONS_TO_CONFIRM;
        let found = match rows.pattern {
            _ if position + 1 == count => unfound,
            Pattern::Overwrite => unfound * share,
            _ => share.min(unfound),
        };
        // Runs that were written in key order lie side by side, the newest at the end.
        let is_apart = rows.pattern == Pattern::InsertInOrder;
        let searched = found + if is_apart { 0.0 } else { (unfound - found) * false_positives };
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
