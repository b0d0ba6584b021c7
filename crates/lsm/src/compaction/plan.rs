//! What pickers see and what they answer. They know nothing of files, so they can be run on imagined trees.

use std::ops::Range;

use crate::run::RunId;

#[derive(Clone, Copy)]
pub(super) struct FileShape<'a> {
    pub smallest: &'a [u8],
    pub largest: &'a [u8],
    /// Before compression, which is what merging costs.
    pub bytes: u64,
    /// The share of its entries that are deletions.
    pub deleted: f64,
}

/// A tree is a list of these, newest first.
pub(super) struct RunShape<'a> {
    pub id: RunId,
    pub files: Vec<FileShape<'a>>,
}

impl RunShape<'_> {
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// The positions of the files whose bounds meet an inclusive range.
    pub fn overlapping(&self, smallest: &[u8], largest: &[u8]) -> Range<usize> {
        let start = self.files.partition_point(|file| file.largest < smallest);
        start..start + self.files[start..].partition_point(|file| file.smallest <= largest)
    }
}

/// Files whose contents are to end up in one run.
///
/// If an input overlaps a file in a later run that is not past `output`, that file must be an input too.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Plan {
    /// The position of each file's run, and its position there. Ascending.
    pub inputs: Vec<(usize, usize)>,
    pub output: RunId,
}

impl Plan {
    /// Takes the files that `choose` names in each run down to `output`, and all that they would pass or meet.
    pub fn sinking(
        runs: &[RunShape],
        output: RunId,
        choose: impl Fn(usize, &RunShape) -> Range<usize>,
    ) -> Self {
        let mut inputs = Vec::new();
        let mut bounds: Option<(&[u8], &[u8])> = None;
        for (position, run) in runs.iter().enumerate().take_while(|(_, run)| run.id <= output) {
            let met = bounds.map_or(0..0, |(smallest, largest)| run.overlapping(smallest, largest));
            let ranges = [choose(position, run), met].into_iter().filter(|range| !range.is_empty());
            let Some(files) = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else { continue };
            let (smallest, largest) = (run.files[files.start].smallest, run.files[files.end - 1].largest);
            bounds = Some(
                bounds.map_or((smallest, largest), |(low, high)| (low.min(smallest), high.max(largest))),
            );
            inputs.extend(files.map(|file| (position, file)));
        }
        Self { inputs, output }
    }

    /// Splits the inputs into groups that share no key, each of which can be merged and installed alone.
    pub fn groups(&self, runs: &[RunShape]) -> Vec<Vec<(usize, usize)>> {
        let shape = |(run, file): (usize, usize)| runs[run].files[file];
        let mut inputs = self.inputs.clone();
        inputs.sort_by_key(|input| shape(*input).smallest);
        let (mut groups, mut reach) = (Vec::<Vec<_>>::new(), &[][..]);
        for input in inputs {
            match groups.last_mut() {
                Some(group) if shape(input).smallest <= reach => group.push(input),
                _ => groups.push(vec![input]),
            }
            reach = reach.max(shape(input).largest);
        }
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups
    }

    /// The bytes that come down into the output run by merging, and all the bytes that merging rewrites.
    pub fn gain_and_cost(&self, runs: &[RunShape]) -> (u64, u64) {
        let merged = self.groups(runs).into_iter().filter(|group| group.len() > 1).flatten();
        merged.fold((0, 0), |(gain, cost), (run, file)| {
            let bytes = runs[run].files[file].bytes;
            (gain + if runs[run].id == self.output { 0 } else { bytes }, cost + bytes)
        })
    }
}
