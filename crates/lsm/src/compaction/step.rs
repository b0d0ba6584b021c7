//! Cuts a plan into *steps*: key ranges of a few files each.
//!
//! Steps can be merged side by side, and are installed in order. Each frees the inputs that it has
//! finished and trims those that it has begun, so a job of any size needs only a few files of spare room,
//! and can be dropped between any two steps.

use std::ops::Range;
use std::sync::Arc;

use super::plan::{Loners, Plan};
use crate::facts::HasFacts;
use crate::run::{Run, RunId};
use crate::version::Placed;

/// A step ends after this many times a file's size, at the start of a file of its largest run.
const FILES_PER_STEP: u64 = 3;
/// However small they are.
const MAX_FILES: usize = 1024;

pub(crate) struct Step<F> {
    pub lower: Box<[u8]>,
    /// Exclusive.
    pub upper: Box<[u8]>,
    /// In order of their smallest keys.
    pub inputs: Vec<Placed<F>>,
    /// No input overlaps another, and none is to be rewritten.
    pub is_move: bool,
}

/// What is left of one of a plan's inputs.
struct Stream<'r, F> {
    run: &'r Run<F>,
    positions: Range<usize>,
    /// Of the last file taken, which the next one shows to be finished.
    open_bytes: u64,
}

struct Streams<'r, F>(Vec<Stream<'r, F>>);

impl<'r, F: HasFacts> Streams<'r, F> {
    /// The stream whose next file begins first, and that file.
    fn peek(&self) -> Option<(usize, &'r Arc<F>)> {
        let heads = self.0.iter().enumerate().filter(|(_, it)| !it.positions.is_empty());
        heads
            .map(|(at, it)| (at, it.run.file(it.positions.start)))
            .min_by_key(|(_, file)| &file.facts().smallest)
    }

    /// Passes over a stream's files that end before the other streams resume, and gives the last key passed.
    fn skip_loners(&mut self, at: usize) -> Option<&'r [u8]> {
        let Stream { run, .. } = self.0[at];
        let others = self.0.iter().filter(|it| it.run.id != run.id && !it.positions.is_empty());
        let resumption = others.map(|it| &it.run.file(it.positions.start).facts().smallest).min()?;
        let positions = &mut self.0[at].positions;
        positions.start =
            run.find(resumption).map_or(run.len(), |it| it.0).clamp(positions.start, positions.end);
        Some(&run.file(positions.start - 1).facts().largest)
    }

    fn take(&mut self, at: usize, file: &Arc<F>) -> Placed<F> {
        let stream = &mut self.0[at];
        (stream.positions.start, stream.open_bytes) =
            (stream.positions.start + 1, file.facts().summary.size.plain_bytes);
        (stream.run.id, file.clone())
    }
}

impl Plan {
    /// The step that begins at `lower`, if anything is left. Earlier steps may or may not be in `runs` yet.
    pub fn step<F: HasFacts>(
        &self,
        runs: &[Run<F>],
        lower: &[u8],
        file_bytes: u64,
        must_rewrite: impl Fn(RunId, &F) -> bool,
    ) -> Option<Step<F>> {
        let streams = self.inputs.iter().filter(|input| lower <= &*input.largest).filter_map(|input| {
            let run = runs.iter().find(|run| run.id == input.run)?;
            Some(Stream {
                run,
                positions: run.touching(lower.max(&input.smallest), &input.largest),
                open_bytes: 0,
            })
        });
        let mut streams = Streams(streams.collect());
        let (mut inputs, mut reach) = (Vec::new(), &[][..]);
        let step = |inputs, upper: Vec<u8>, is_move| Step {
            lower: lower.into(),
            upper: upper.into(),
            inputs,
            is_move,
        };

        let first = loop {
            let Some((at, file)) = streams.peek().filter(|_| inputs.len() < MAX_FILES) else { break None };
            let (taken, facts) = (streams.take(at, file), file.facts());
            let is_alone = streams.peek().is_none_or(|(_, next)| facts.largest < next.facts().smallest);
            if !is_alone || *facts.smallest < *lower || facts.is_trimmed || must_rewrite(taken.0, file) {
                break Some((taken, facts));
            }
            let stays = taken.0 == self.output && self.loners == Loners::Move;
            inputs.push(taken);
            reach = stays.then(|| streams.skip_loners(at)).flatten().unwrap_or(&facts.largest);
        };
        if !inputs.is_empty() {
            return Some(step(inputs, crate::key::just_after(reach), true));
        }

        let (first, facts) = first?;
        let largest_run = streams.0.iter().map(|it| it.run).max_by_key(|run| run.bytes())?.id;
        let (step_bytes, mut finished_bytes) = (FILES_PER_STEP * file_bytes, 0);
        (inputs, reach) = (vec![first], &facts.largest);
        while let Some((at, file)) = streams.peek().filter(|(_, file)| *file.facts().smallest <= *reach) {
            let (stream, start) = (&streams.0[at], &*file.facts().smallest);
            finished_bytes += stream.open_bytes;
            let is_full =
                finished_bytes >= if stream.run.id == largest_run { step_bytes } else { 2 * step_bytes };
            if (is_full || inputs.len() >= MAX_FILES) && start > lower.max(&facts.smallest) {
                inputs.retain(|(_, file)| *file.facts().smallest < *start);
                return Some(step(inputs, start.into(), false));
            }
            inputs.push(streams.take(at, file));
            reach = reach.max(&file.facts().largest);
        }
        Some(step(inputs, crate::key::just_after(reach), false))
    }
}
