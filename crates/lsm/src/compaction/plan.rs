//! What pickers see and what they answer. They know only [facts](crate::facts), so they can be run on
//! imagined trees.

use std::ops::Range;

use crate::facts::HasFacts;
use crate::run::{Run, RunId};

pub(crate) struct Shape<'a, F> {
    /// Newest first.
    pub runs: &'a [Run<F>],
    /// The runs that jobs are reading or writing. Some may not exist yet.
    pub busy: &'a [RunId],
    /// Differs from call to call, for a picker that looks at only a sample.
    pub turn: usize,
}

impl<F: HasFacts> Shape<'_, F> {
    pub fn is_free(&self, id: RunId) -> bool {
        !self.busy.contains(&id)
    }

    pub fn bytes(&self) -> u64 {
        self.runs.iter().map(Run::bytes).sum()
    }

    /// The longest stretches of neighbours that are all free.
    pub fn free_stretches(&self) -> impl Iterator<Item = &[Run<F>]> {
        self.runs.split(|run| !self.is_free(run.id)).filter(|stretch| !stretch.is_empty())
    }

    pub fn run(&self, id: RunId) -> Option<&Run<F>> {
        self.runs.iter().find(|run| run.id == id)
    }
}

/// Neighbouring files of one run, by their inclusive bounds.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub run: RunId,
    pub smallest: Box<[u8]>,
    pub largest: Box<[u8]>,
}

impl Input {
    pub fn new<F: HasFacts>(run: &Run<F>, positions: Range<usize>) -> Self {
        let (smallest, largest) = run.bounds(positions);
        Self { run: run.id, smallest: smallest.into(), largest: largest.into() }
    }
}

/// What to do with an input file that overlaps no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loners {
    Move,
    /// Rewrite it if that would shrink it, and otherwise move it.
    Tidy,
    /// The same, but a compaction filter sees all of it, however little that may drop.
    Filter,
}

/// Files whose contents are to end up in one run.
///
/// Unless the plan `jumps`, a file between an input and `output` that overlaps the input is an input too.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// Newest first.
    pub inputs: Vec<Input>,
    pub output: RunId,
    /// It takes versions past runs that may hold older ones.
    pub jumps: bool,
    pub loners: Loners,
    /// The runs that no other job may use meanwhile.
    pub claims: Vec<RunId>,
}

impl Plan {
    pub fn new(inputs: Vec<Input>, output: RunId) -> Self {
        let mut claims: Vec<RunId> = inputs.iter().map(|input| input.run).chain([output]).collect();
        claims.dedup();
        Self { inputs, output, jumps: false, loners: Loners::Move, claims }
    }

    /// Merges whole runs, given newest first, into the oldest of them.
    pub fn of_runs<'r, F: HasFacts + 'r>(
        shape: &Shape<F>,
        runs: impl IntoIterator<Item = &'r Run<F>>,
    ) -> Self {
        let inputs: Vec<Input> = runs.into_iter().map(|run| Input::new(run, 0..run.len())).collect();
        let span = inputs[0].run..=inputs[inputs.len() - 1].run;
        let jumps = shape.runs.iter().filter(|run| span.contains(&run.id)).count() > inputs.len();
        Self { jumps, ..Self::new(inputs, *span.end()) }
    }

    /// Takes the files that `choose` names in each run down to `output`, and all that they would pass or meet.
    pub fn sinking<F: HasFacts>(
        runs: &[Run<F>],
        output: RunId,
        choose: impl Fn(&Run<F>) -> Range<usize>,
    ) -> Self {
        let (mut inputs, mut claims) = (Vec::new(), Vec::new());
        let mut bounds: Option<(&[u8], &[u8])> = None;
        for run in runs.iter().take_while(|run| run.id <= output) {
            let met = bounds.map_or(0..0, |(smallest, largest)| run.touching(smallest, largest));
            let ranges = [choose(run), met].into_iter().filter(|range| !range.is_empty());
            if let Some(files) = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
                let (smallest, largest) = run.bounds(files.clone());
                bounds = Some(
                    bounds.map_or((smallest, largest), |(low, high)| (low.min(smallest), high.max(largest))),
                );
                inputs.push(Input::new(run, files));
            }
            claims.extend(bounds.map(|_| run.id));
        }
        claims.extend(Some(output).filter(|output| !claims.contains(output)));
        Self { claims, ..Self::new(inputs, output) }
    }

    /// Rewrites those of some files of a run that would gain from it.
    pub fn tidying<F: HasFacts>(run: &Run<F>, positions: Range<usize>) -> Self {
        Self { loners: Loners::Tidy, ..Self::new(vec![Input::new(run, positions)], run.id) }
    }

    pub fn is_free<F: HasFacts>(&self, shape: &Shape<F>) -> bool {
        self.claims.iter().all(|id| shape.is_free(*id))
    }

    /// About how many bytes come down into the output run by merging, and how many merging rewrites.
    pub fn gain_and_cost<F: HasFacts>(&self, shape: &Shape<F>) -> (u64, u64) {
        let (mut gain, mut cost) = (0, 0);
        for (at, input) in self.inputs.iter().enumerate() {
            let Some(run) = shape.run(input.run) else { continue };
            let own = run.touching(&input.smallest, &input.largest);
            let others =
                self.inputs[..at].iter().chain(&self.inputs[at + 1..]).filter(|it| it.run != input.run);
            let met = others
                .map(|other| run.touching(&other.smallest, &other.largest))
                .filter(|met| !met.is_empty());
            let met = met.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
            let bytes = run.summary_of(met.start.max(own.start)..met.end.min(own.end)).size.plain_bytes;
            gain += if input.run == self.output { 0 } else { bytes };
            cost += bytes;
        }
        (gain, cost)
    }
}
