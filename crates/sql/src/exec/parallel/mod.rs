//! Shares a scan, and the operators that it drives, among idle cores.
//!
//! The statement's own thread reads the first entries itself, so a short query pays for nothing. If much is left,
//! it builds the hash tables, cuts the rest by key into *pieces*, and has threads take those in turn. Their results
//! are put back in key order, so rows and errors come as they would from one thread.
//!
//! Under a LIMIT, a piece cannot know how many of its rows are wanted, and so whether a warning or an error of its
//! own would have been reached. It gives up at the first, and the statement's thread goes on alone from there.

mod gather;

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use varve_store::KeyRange;
use varve_types::{Datum, Result};

use super::feed::Portion;
use super::join::{JoinTable, table_of};
use super::memo::Memo;
use super::{ALL, Consumer, Env, Feed, Measure, choose, produce, produce_from, ranges};
use crate::arena::Arena;
use crate::plan::{Node, Parallel, TableScan};
use crate::session::State;
use gather::Ending;

/// In the planner's units. About a millisecond: long beside handing a piece over, and short beside a long query.
const PIECE_WORK: usize = 64 << 10;
/// Fewer pieces are not worth starting threads for.
const LEAST_PIECES: usize = 4;
/// The most pieces for each thread between two looks at how many cores are idle.
const WAVE_PIECES: usize = 256;
/// With no core idle, it looks again after this many.
const PIECES_ALONE: usize = 64;

/// Gives the rows of one piece.
pub(super) type Input<'i> = &'i mut dyn FnMut(Consumer<'_>) -> Result<()>;
type Step<'s> = dyn Fn(Input<'_>, Env<'_, '_>, Consumer<'_>) -> Result<()> + Sync + 's;

/// What each thread does with a piece's rows before they are handed over.
#[derive(Clone, Copy)]
pub(super) struct Stage<'s> {
    pub run: &'s Step<'s>,
    /// Of the rows that it gives.
    pub width: usize,
}

/// As a [`Consumer`], and is told whether the batch has been through the stage.
pub(super) type Collector<'c> = &'c mut dyn FnMut(&[Datum<'_>], bool) -> Result<bool>;

impl Parallel {
    fn piece_entries(&self, state: &State) -> usize {
        let work = Some(state.instance.parallelism.piece_work.load(Relaxed)).filter(|&forced| forced > 0);
        ((work.unwrap_or(PIECE_WORK) as f64 / self.work_per_entry) as usize).max(1)
    }

    /// Whether a scan of this many entries is long enough to share.
    pub fn pays_for(&self, entries: u64, state: &State) -> bool {
        entries as usize / self.piece_entries(state) > LEAST_PIECES
    }
}

/// As [`produce`], for an operator that can do some of its own work on each piece, if `input` is run in pieces.
#[inline]
pub(super) fn produce_staged(
    input: &Node,
    env: Env<'_, '_>,
    stage: Option<Stage<'_>>,
    out: Collector<'_>,
) -> Result<()> {
    match input {
        Node::Parallel(_) => run(input, ALL, env, stage, out),
        _ => produce(input, ALL, env, &mut |batch| out(batch, false)),
    }
}

pub(super) fn run(
    node: &Node,
    wanted: usize,
    env: Env<'_, '_>,
    stage: Option<Stage<'_>>,
    out: Collector<'_>,
) -> Result<()> {
    let Node::Parallel(parallel) = node else { unreachable!("the caller has looked") };
    let Some(scan) = driver(&parallel.input, wanted, env)?.filter(|_| env.nesteds.assisting.is_none()) else {
        return produce(&parallel.input, wanted, env, &mut |batch| out(batch, false));
    };
    let (arena, tables) = (Arena::new(), Memo::default());
    let ranges = ranges::of(scan, &[], &env.context(&arena))?;
    let job = Job { node, parallel, scan, has_exact_ranges: ranges.is_exact, tables: &tables, wanted, stage };
    let left = Cell::new(wanted);
    let out: Collector<'_> = &mut |batch, is_staged| {
        if wanted != ALL {
            left.set(left.get().saturating_sub(batch.len() / parallel.width));
        }
        out(batch, is_staged)
    };
    match job.run_alone(ranges.list, true, parallel.piece_entries(env.state), env, out)? {
        Some(next_key) => job.run_rest(ranges.list, next_key, &left, env, out),
        None => Ok(()),
    }
}

/// The scan that drives `node`, unless its rows come from several.
pub(crate) fn driver<'n>(node: &'n Node, wanted: usize, env: Env<'_, '_>) -> Result<Option<&'n TableScan>> {
    match node {
        Node::Scan(scan) => Ok(Some(&**scan).filter(|scan| scan.can_split())),
        Node::Choose(alternatives) => driver(&choose(alternatives, wanted, env)?.root, wanted, env),
        Node::Project { input, .. } | Node::Gate { input, .. } => driver(input, wanted, env),
        _ => node.driven_input().map_or(Ok(None), |input| driver(input, ALL, env)),
    }
}

#[derive(Clone, Copy)]
struct Job<'j> {
    node: &'j Node,
    parallel: &'j Parallel,
    scan: &'j TableScan,
    has_exact_ranges: bool,
    tables: &'j Memo<JoinTable>,
    wanted: usize,
    stage: Option<Stage<'j>>,
}

impl Job<'_> {
    /// Gives the key at which it stopped, if that was for `max_entries`.
    #[inline]
    fn run_portion(
        self,
        ranges: &[KeyRange<'_>],
        is_first: bool,
        max_entries: usize,
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<Option<Vec<u8>>> {
        let Self { scan, has_exact_ranges, tables, .. } = self;
        let portion =
            Portion { scan, ranges, has_exact_ranges, is_first, max_entries, next_key: None.into(), tables };
        produce_from(
            &self.parallel.input,
            self.wanted,
            env,
            Feed { portion: Some(&portion), sifter: None },
            out,
        )?;
        Ok(portion.next_key.take())
    }

    /// On the statement's own thread. Gives the key to go on from, if any is wanted.
    #[inline]
    fn run_alone(
        self,
        ranges: &[KeyRange<'_>],
        is_first: bool,
        max_entries: usize,
        env: Env<'_, '_>,
        out: Collector<'_>,
    ) -> Result<Option<Vec<u8>>> {
        let mut wants_more = true;
        let next_key = self.run_portion(ranges, is_first, max_entries, env, &mut |batch| {
            out(batch, false).inspect(|more| wants_more = *more)
        })?;
        Ok(next_key.filter(|_| wants_more))
    }

    /// `wanted` counts down as rows are given.
    #[cold]
    fn run_rest(
        mut self,
        all: &[KeyRange<'_>],
        mut from: Vec<u8>,
        wanted: &Cell<usize>,
        env: Env<'_, '_>,
        out: Collector<'_>,
    ) -> Result<()> {
        let piece_entries = self.parallel.piece_entries(env.state);
        env.progress().expect(env.state.store().estimate(&self.scan.index, all).entries);
        env.progress().advance(piece_entries as u64);
        let reads = match self.build_tables(env) {
            true => env.reads.expect("a plan with a table has a transaction").share()?,
            false => None,
        };
        loop {
            self.wanted = wanted.get();
            let (rest, threads) = (KeyRange::clip(all, &from, None), available_threads(env.state));
            let Some(reads) = &reads else { return self.run_alone(&rest, false, ALL, env, out).map(drop) };
            let (cuts, end) =
                if threads > 1 { self.next_wave(&rest, threads, env) } else { (Vec::new(), None) };
            let next = if cuts.is_empty() {
                self.run_alone(&rest, false, piece_entries.saturating_mul(PIECES_ALONE), env, out)?
            } else {
                let bounds: Vec<_> = [&from].into_iter().chain(&cuts).map(|key| &key[..]).collect();
                let piece = |at: usize| {
                    KeyRange::clip(&rest, bounds[at], bounds.get(at + 1).copied().or(end.as_deref()))
                };
                let (pieces, threads): (Vec<_>, _) =
                    ((0..bounds.len()).map(piece).collect(), threads.min(bounds.len()));
                env.nesteds.record(self.node, Measure { threads, ..Measure::default() });
                match gather::run(self, &pieces, threads, reads, env, out)? {
                    Ending::Whole => end.clone(),
                    Ending::Unwanted => None,
                    Ending::GivenUp { piece, given_values } => {
                        self.wanted = wanted.get() + given_values / self.parallel.width;
                        return self.run_past(
                            given_values,
                            &KeyRange::clip(&rest, bounds[piece], None),
                            env,
                            out,
                        );
                    }
                }
            };
            let Some(next) = next else { return Ok(()) };
            from = next;
        }
    }

    /// Reads `ranges` alone, and drops the first values, which have been given already.
    fn run_past(
        self,
        mut given_values: usize,
        ranges: &[KeyRange<'_>],
        env: Env<'_, '_>,
        out: Collector<'_>,
    ) -> Result<()> {
        let out: Collector<'_> = &mut |batch, is_staged| {
            let (given, new) = batch.split_at(given_values.min(batch.len()));
            given_values -= given.len();
            if new.is_empty() { Ok(true) } else { out(new, is_staged) }
        };
        self.run_alone(ranges, false, ALL, env, out).map(drop)
    }

    /// The keys between the next pieces of `rest`, if it is worth cutting, and where those end if before it does.
    fn next_wave(
        self,
        rest: &[KeyRange<'_>],
        threads: usize,
        env: Env<'_, '_>,
    ) -> (Vec<Vec<u8>>, Option<Vec<u8>>) {
        let entries = env.state.store().estimate(&self.scan.index, rest).entries;
        let pieces = entries as usize / self.parallel.piece_entries(env.state);
        let Some(first) = rest.first().filter(|_| pieces >= LEAST_PIECES) else { return (Vec::new(), None) };
        let waves = pieces.div_ceil(threads * WAVE_PIECES);
        let end = cuts_in(self.scan, rest, waves, env).into_iter().next();
        (cuts_in(self.scan, &KeyRange::clip(rest, first.lower, end.as_deref()), pieces / waves, env), end)
    }

    /// Says whether they are all in memory. One in a file is best read once, for all the left rows together. One
    /// that fails may never be needed, and if it is, fails again then.
    fn build_tables(self, env: Env<'_, '_>) -> bool {
        let mut driven = std::iter::successors(Some(&self.parallel.input), |node| node.driven_input());
        driven.all(|node| match node {
            Node::Hash(join) => table_of(join, env, Some(self.tables)).is_ok_and(|table| !table.is_spilled()),
            _ => true,
        })
    }
}

/// Keys strictly inside `ranges` that cut them into about `parts`.
fn cuts_in(scan: &TableScan, ranges: &[KeyRange<'_>], parts: usize, env: Env<'_, '_>) -> Vec<Vec<u8>> {
    const MAX_PARTS: usize = 1 << 14;
    let Some(first) = ranges.first().filter(|_| parts > 1) else { return Vec::new() };
    let mut cuts = env.state.store().split(&scan.index, ranges, parts.min(MAX_PARTS));
    cuts.retain(|cut| **cut > *first.lower);
    cuts
}

fn available_threads(state: &State) -> usize {
    match state.instance.parallelism.threads.load(Relaxed) {
        0 => 1 + state.connection.signal.spare_cores(),
        forced => forced,
    }
}
