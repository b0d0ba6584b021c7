//! A sort of any size that survives a crash.
//!
//! Each piece of a scan leaves sorted *runs* in the workspace, as blocks of entries under their last keys. Samples of the
//! runs say where to cut the keys, and each piece of the merge reads one range of every run. If there is not the memory for
//! a block of each, groups of runs are first merged into longer ones. Keys must be distinct.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use varve_lsm::{Batch, Direction, Estimate, View};
use varve_types::Result;

use super::RowMaker;
use super::crew::{Crew, Makers, Piece, Plan, Stage};
use super::workspace::{Kind, Output, Workspace, decode, encode, end_of};
use crate::errors;
use crate::memory::Reservation;

const BLOCK_BYTES: usize = 32 << 10;
/// Sorting is slower past the processor's caches than merging is.
const MOST_BUFFER_BYTES: usize = 256 << 20;
const SAMPLES_PER_RUN: usize = 64;
const SAMPLES_PER_PIECE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Sort<'a> {
    crew: Crew<'a>,
    /// Tells it from the job's other sorts. Its stages are this and a level, which for the scan is zero.
    step: u8,
    /// For each thread.
    memory_bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct RunFacts {
    entries: u64,
    bytes: u64,
    largest_entry_bytes: usize,
    samples: Vec<Vec<u8>>,
}

/// Settles most comparisons.
#[inline]
fn head_of(key: &[u8]) -> u128 {
    match key.first_chunk() {
        Some(bytes) => u128::from_be_bytes(*bytes),
        None => key.iter().rfold(0, |head, &byte| head >> 8 | u128::from(byte) << 120),
    }
}

#[inline]
fn write_entry(key: &[u8], value: &[u8], out: &mut Vec<u8>) {
    for part in [key, value] {
        match u8::try_from(part.len()) {
            Ok(len) if len < u8::MAX => out.push(len),
            _ => out.extend([u8::MAX].into_iter().chain((part.len() as u32).to_le_bytes())),
        }
        out.extend_from_slice(part);
    }
}

/// Where the key and the value are, of the entry that begins `at`.
#[inline]
fn read_entry(bytes: &[u8], at: usize) -> Option<(Range<usize>, Range<usize>)> {
    let part = |at: usize| {
        let (start, len) = match *bytes.get(at)? {
            u8::MAX => (at + 5, u32::from_le_bytes(*bytes[at + 1..].first_chunk()?) as usize),
            len => (at + 1, len.into()),
        };
        Some(start..start + len).filter(|part| part.end <= bytes.len())
    };
    let key = part(at)?;
    part(key.end).map(|value| (key, value))
}

impl<'a> Sort<'a> {
    pub fn new(crew: Crew<'a>, step: u8, threads: usize) -> Self {
        let all = (crew.store.memory().capacity_bytes() / 2).min(crew.signal.memory_limit_bytes());
        Self { crew, step, memory_bytes: (all / threads).min(MOST_BUFFER_BYTES) }
    }

    fn workspace(&self) -> &'a Workspace {
        &self.crew.job.workspace
    }

    fn run_prefix(&self, level: u8, run: u64) -> Vec<u8> {
        self.workspace().key(Kind::Block, &[&[self.step, level], &run.to_be_bytes()])
    }

    pub fn feeder(&self, piece: &Piece<'_>) -> Feeder<'a> {
        Feeder {
            sort: *self,
            next_run: (piece.number as u64) << 32,
            // Pages that are never touched cost nothing, and those that growing would leave behind do.
            bytes: Vec::with_capacity(self.memory_bytes + BLOCK_BYTES),
            entries: Vec::with_capacity(self.memory_bytes / size_of::<SortEntry>()),
            memory: Reservation::new(self.crew.store.memory()),
            output: self.crew.output(&self.workspace().keyspace),
            facts: Vec::new(),
        }
    }

    fn for_each_run(&self, mut visit: impl FnMut(u64, RunFacts)) -> Result<()> {
        self.workspace().for_each(&self.workspace().key(Kind::Run, &[&[self.step]]), |run, facts| {
            visit(u64::from_be_bytes(run.try_into().map_err(|_| errors::malformed_job())?), decode(facts)?);
            Ok(())
        })
    }

    /// Gives `take` all the entries of each piece, in order. `cut_at` shortens a key to one at which pieces may meet.
    pub fn merge(
        &self,
        (name, mut share): (&'static str, f64),
        makers: Makers<'_, '_>,
        cut_at: impl Fn(&[u8]) -> Result<usize>,
        take: impl Fn(&mut dyn RowMaker, Merge<'_>, &mut Batch) -> Result<()> + Sync,
    ) -> Result<()> {
        let (mut runs, mut size, mut block_bytes) = (Vec::new(), Estimate::default(), BLOCK_BYTES);
        self.for_each_run(|run, facts| {
            runs.push(run);
            size = Estimate { entries: size.entries + facts.entries, bytes: size.bytes + facts.bytes };
            block_bytes = block_bytes.max(BLOCK_BYTES + facts.largest_entry_bytes);
        })?;
        for level in 1.. {
            let plan = self.crew.plan([self.step, level], || {
                let groups = runs.len().div_ceil((self.memory_bytes / block_bytes).max(2)).max(1);
                let pieces = self.crew.pieces_for(size).div_ceil(groups);
                Ok(Plan { cuts: self.cuts(pieces, size.entries, &cut_at)?, groups })
            })?;
            let is_last = plan.groups == 1;
            share /= if is_last { 1.0 } else { 2.0 };
            let stage = Stage { id: [self.step, level], name, share };
            self.crew.run((stage, &plan), makers, |maker, piece, batch| {
                let group = runs.iter().skip(piece.group).step_by(plan.groups);
                let merge = Merge::new(self, group.map(|&run| self.run_prefix(level - 1, run)), piece)?;
                match is_last {
                    true => take(maker, merge, batch),
                    false => self.combine(merge, self.run_prefix(level, piece.group as u64), batch),
                }
                .map(|()| 0)
            })?;
            let mut batch = Batch::new();
            self.workspace()
                .remove_all(&self.workspace().key(Kind::Block, &[&[self.step, level - 1]]), &mut batch);
            self.crew.submit(&batch)?;
            if is_last {
                break;
            }
            runs = (0..plan.groups as u64).collect();
        }
        Ok(())
    }

    fn combine(&self, merge: Merge<'_>, prefix: Vec<u8>, batch: &mut Batch) -> Result<()> {
        let mut output = self.crew.output(&self.workspace().keyspace);
        let mut run = RunWriter::new(prefix, &mut output);
        merge.for_each(|key, value| run.add(key, value))?;
        run.end_block().and_then(|()| output.finish(batch))
    }

    fn cuts(
        &self,
        pieces: usize,
        entries: u64,
        cut_at: impl Fn(&[u8]) -> Result<usize>,
    ) -> Result<Vec<Vec<u8>>> {
        // Each key that is kept stands for about this many entries.
        let weight = entries as f64 / (pieces * SAMPLES_PER_PIECE) as f64;
        let (mut rng, mut kept) = (fastrand::Rng::with_seed(entries), Vec::new());
        self.for_each_run(|_, RunFacts { entries, samples, .. }| {
            let own = entries as f64 / samples.len() as f64;
            kept.extend(
                samples.into_iter().filter(|_| rng.f64() * weight < own).map(|key| (key, own.max(weight))),
            );
        })?;
        kept.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let piece_weight = kept.iter().map(|(_, weight)| weight).sum::<f64>() / pieces as f64;
        let (mut cuts, mut passed) = (Vec::new(), 0.0);
        for (mut key, weight) in kept {
            if passed >= piece_weight * (cuts.len() + 1) as f64 {
                key.truncate(cut_at(&key)?);
                cuts.push(key);
            }
            passed += weight;
        }
        cuts.dedup();
        Ok(cuts)
    }
}

/// Takes one piece's entries, in any order.
pub(super) struct Feeder<'a> {
    sort: Sort<'a>,
    next_run: u64,
    bytes: Vec<u8>,
    entries: Vec<SortEntry>,
    memory: Reservation,
    output: Output<'a>,
    facts: Vec<(u64, Vec<u8>)>,
}

/// The head is in halves, which need less alignment.
struct SortEntry {
    head: [u64; 2],
    at: usize,
}

impl SortEntry {
    #[inline]
    fn head(&self) -> u128 {
        u128::from(self.head[0]) << 64 | u128::from(self.head[1])
    }
}

impl Feeder<'_> {
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let head = head_of(key);
        self.entries.push(SortEntry { head: [(head >> 64) as u64, head as u64], at: self.bytes.len() });
        write_entry(key, value, &mut self.bytes);
        let held = self.bytes.len() + self.entries.len() * size_of::<SortEntry>();
        // A pool that others have drained only makes the runs shorter.
        if held > self.sort.memory_bytes || self.memory.cover(held).is_err() {
            self.write_run()
        } else {
            Ok(())
        }
    }

    fn write_run(&mut self) -> Result<()> {
        let Self { sort, bytes, entries, .. } = self;
        let parts = |entry: &SortEntry| {
            let (key, value) = read_entry(bytes, entry.at).expect("it has just been written");
            (&bytes[key], &bytes[value])
        };
        sort_entries(
            entries,
            &|a, b| a.head().cmp(&b.head()).then_with(|| parts(a).0.cmp(parts(b).0)),
            sort,
        )?;
        let (mut run, mut largest) = (RunWriter::new(sort.run_prefix(0, self.next_run), &mut self.output), 0);
        for (key, value) in entries.iter().map(parts) {
            sort.crew.signal.check()?;
            largest = largest.max(key.len() + value.len());
            run.add(key, value)?;
        }
        run.end_block()?;
        // Runs are often alike, and would all give the same keys if they began at the same place.
        let stride = entries.len().div_ceil(SAMPLES_PER_RUN);
        let sampled =
            entries.iter().skip(fastrand::Rng::with_seed(self.next_run).usize(..stride)).step_by(stride);
        let facts = RunFacts {
            entries: entries.len() as u64,
            bytes: bytes.len() as u64,
            largest_entry_bytes: largest,
            samples: sampled.map(|entry| parts(entry).0.to_vec()).collect(),
        };
        self.facts.push((self.next_run, encode(&facts)));
        self.next_run += 1;
        bytes.clear();
        entries.clear();
        Ok(())
    }

    pub fn finish(mut self, batch: &mut Batch) -> Result<()> {
        if !self.entries.is_empty() {
            self.write_run()?;
        }
        let workspace = self.sort.workspace();
        for (run, facts) in &self.facts {
            let key = workspace.key(Kind::Run, &[&[self.sort.step], &run.to_be_bytes()]);
            batch.put(workspace.keyspace.id(), &key, facts);
        }
        self.output.finish(batch)
    }
}

/// In steps, between which the thread can give way to short statements.
fn sort_entries(
    entries: &mut [SortEntry],
    order: &impl Fn(&SortEntry, &SortEntry) -> Ordering,
    sort: &Sort<'_>,
) -> Result<()> {
    const STEP_ENTRIES: usize = 1 << 16;
    sort.crew.signal.check()?;
    if entries.len() <= STEP_ENTRIES {
        entries.sort_unstable_by(order);
    } else if !entries.is_sorted_by(|a, b| order(a, b).is_le()) {
        let (below, _, above) = entries.select_nth_unstable_by(entries.len() / 2, order);
        sort_entries(below, order, sort)?;
        sort_entries(above, order, sort)?;
    }
    Ok(())
}

struct RunWriter<'o, 'a> {
    prefix: Vec<u8>,
    output: &'o mut Output<'a>,
    block: Vec<u8>,
    last_entry_at: usize,
}

impl<'o, 'a> RunWriter<'o, 'a> {
    fn new(prefix: Vec<u8>, output: &'o mut Output<'a>) -> Self {
        Self { prefix, output, block: Vec::new(), last_entry_at: 0 }
    }

    #[inline]
    fn add(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        self.last_entry_at = self.block.len();
        write_entry(key, value, &mut self.block);
        if self.block.len() >= BLOCK_BYTES { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        if let Some((last_key, _)) = read_entry(&self.block, self.last_entry_at) {
            self.output.put(&[&self.prefix, &self.block[last_key]].concat(), &self.block)?;
            self.block.clear();
        }
        Ok(())
    }
}

/// One range of the keys of some runs.
pub(super) struct Merge<'p> {
    crew: Crew<'p>,
    view: View,
    upper: Option<(u128, &'p [u8])>,
    sources: BinaryHeap<Source>,
    _memory: Reservation,
}

/// The one with the least key is the greatest.
struct Source {
    head: u128,
    run: Box<RunReader>,
}

struct RunReader {
    prefix: Vec<u8>,
    block: Vec<u8>,
    key: Range<usize>,
    value: Range<usize>,
}

impl RunReader {
    #[inline]
    fn key(&self) -> &[u8] {
        &self.block[self.key.clone()]
    }

    /// Moves to the start of the first block whose last key is at least `from`, if there is one.
    fn load(&mut self, view: &View, from: &[u8]) -> Result<bool> {
        let from = [&self.prefix, from].concat();
        let mut blocks = view.iter(&from, Some(&end_of(&self.prefix)), Direction::Forward);
        let Some((_, block)) = blocks.next().map_err(errors::engine)? else { return Ok(false) };
        block.clone_into(&mut self.block);
        self.move_to(0)
    }

    #[inline]
    fn move_to(&mut self, at: usize) -> Result<bool> {
        (self.key, self.value) = read_entry(&self.block, at).ok_or_else(errors::malformed_job)?;
        Ok(true)
    }

    #[inline]
    fn advance(&mut self, view: &View) -> Result<bool> {
        match self.value.end < self.block.len() {
            true => self.move_to(self.value.end),
            false => self.load(view, &crate::keys::just_after(self.key())),
        }
    }
}

impl Ord for Source {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.head.cmp(&self.head).then_with(|| other.run.key().cmp(self.run.key()))
    }
}

impl PartialOrd for Source {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Source {}

impl<'p> Merge<'p> {
    fn new(sort: &Sort<'p>, prefixes: impl Iterator<Item = Vec<u8>>, piece: &Piece<'p>) -> Result<Self> {
        let (view, mut sources) = (sort.workspace().keyspace.view(), BinaryHeap::new());
        let mut memory = Reservation::new(sort.crew.store.memory());
        for prefix in prefixes {
            sort.crew.signal.check()?;
            let mut run = Box::new(RunReader { prefix, block: Vec::new(), key: 0..0, value: 0..0 });
            let mut has_entry = run.load(&view, piece.lower)?;
            while has_entry && run.key() < piece.lower {
                has_entry = run.advance(&view)?;
            }
            if has_entry && piece.upper.is_none_or(|upper| run.key() < upper) {
                // Days of work are not given up because others have drained the pool. It is bounded even so.
                let _is_counted = memory.grow(run.block.len());
                sources.push(Source { head: head_of(run.key()), run });
            }
        }
        let upper = piece.upper.map(|upper| (head_of(upper), upper));
        Ok(Self { crew: sort.crew, view, upper, sources, _memory: memory })
    }

    pub fn for_each(mut self, mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        while let Some(mut least) = self.sources.peek_mut() {
            self.crew.signal.check()?;
            let Source { head, run } = &mut *least;
            if self.upper.is_some_and(|upper| *head >= upper.0 && run.key() >= upper.1) {
                break;
            }
            visit(run.key(), &run.block[run.value.clone()])?;
            match run.advance(&self.view)? {
                true => *head = head_of(run.key()),
                false => drop(PeekMut::pop(least)),
            }
        }
        Ok(())
    }
}
