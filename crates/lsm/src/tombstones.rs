//! Range tombstones.
//!
//! They belong to the tree, not to its files, so no file boundary ever cuts one. A tombstone hides each
//! version in its range that has a lower sequence number, and is forgotten once no file can hold one.

use crate::SeqNo;
use crate::facts::{Facts, HasFacts};
use crate::key;
use crate::run::Run;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RangeTombstone {
    pub lower: Vec<u8>,
    pub upper: Vec<u8>,
    pub seq: SeqNo,
}

impl RangeTombstone {
    pub fn may_hide_part_of(&self, file: &Facts) -> bool {
        file.summary.purged_seq < self.seq && file.overlaps(&self.lower, Some(&self.upper))
    }

    pub fn hides_all_of(&self, file: &Facts) -> bool {
        file.summary.max_seq < self.seq && *self.lower <= *file.smallest && *file.largest < *self.upper
    }

    /// The positions of the files in which it may hide something.
    pub fn files_under<'a, F: HasFacts>(&'a self, run: &'a Run<F>) -> impl Iterator<Item = usize> {
        run.matching(run.overlapping(&self.lower, Some(&self.upper)), |files| files.purged_seq < self.seq)
    }
}

/// A range, and every tombstone that spans it.
pub(crate) struct Fragment {
    pub lower: Vec<u8>,
    pub upper: Vec<u8>,
    seqs: Vec<SeqNo>,
}

impl Fragment {
    /// The newest of the tombstones that a reader at `read_seq` sees, or zero.
    pub fn newest_at(&self, read_seq: SeqNo) -> SeqNo {
        self.seqs.iter().copied().filter(|seq| *seq <= read_seq).max().unwrap_or(0)
    }
}

/// Tombstones cut into sorted, disjoint fragments, for searching.
#[derive(Default)]
pub(crate) struct Fragments(Vec<Fragment>);

impl Fragments {
    pub fn new(tombstones: &[RangeTombstone]) -> Self {
        let mut bounds: Vec<&Vec<u8>> =
            tombstones.iter().flat_map(|each| [&each.lower, &each.upper]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let fragment =
            |pair: &[&Vec<u8>]| Fragment { lower: pair[0].clone(), upper: pair[1].clone(), seqs: vec![] };
        let mut fragments: Vec<Fragment> = bounds.windows(2).map(fragment).collect();
        for tombstone in tombstones {
            let position = |bound| bounds.partition_point(|other| *other < bound);
            for fragment in &mut fragments[position(&tombstone.lower)..position(&tombstone.upper)] {
                fragment.seqs.push(tombstone.seq);
            }
        }
        fragments.retain(|fragment| !fragment.seqs.is_empty());
        Self(fragments)
    }

    /// The first fragment that meets a range.
    #[inline]
    pub fn first_in(&self, lower: &[u8], upper: Option<&[u8]>) -> Option<&Fragment> {
        let at = self.0.partition_point(|fragment| key::compare(&fragment.upper, lower).is_le());
        self.0.get(at).filter(|fragment| key::is_below(&fragment.lower, upper))
    }

    #[inline]
    pub fn over(&self, key: &[u8]) -> Option<&Fragment> {
        if self.0.is_empty() {
            return None;
        }
        self.first_in(key, None).filter(|fragment| key::compare(&fragment.lower, key).is_le())
    }

    /// Whether a reader at `read_seq` finds the version of `key` numbered `seq` deleted.
    #[inline]
    pub fn hides(&self, key: &[u8], seq: SeqNo, read_seq: SeqNo) -> bool {
        self.over(key).is_some_and(|fragment| seq < fragment.newest_at(read_seq))
    }
}
