//! Sorts records by the bytes of their keys. Those with equal keys keep the order in which they came.
//!
//! When the records outgrow their share of memory, they are sorted and written as a *run*. Runs are merged as
//! they are read, after earlier merges if there are too many to hold a page of each.

use std::sync::Arc;

use varve_store::SpillFile;
use varve_types::{Datum, Result};

use super::spool::PAGE_BYTES;
use super::{Outbox, Share, Spool, SpoolReader, pack};
use crate::exec::{Consumer, Env};

const MAX_MERGED_RUNS: usize = 256;
const HEAD_BYTES: usize = size_of::<u128>();

#[derive(Default)]
pub(in crate::exec) struct Sorter {
    /// Each record is its key's length, its key and its payload.
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    share: Share,
    runs: Vec<Spool>,
    file: Option<Arc<SpillFile>>,
    largest_record_bytes: usize,
}

struct Entry {
    head: u128,
    start: usize,
    end: usize,
}

#[inline]
pub(in crate::exec) fn key_and_payload(record: &[u8]) -> (&[u8], &[u8]) {
    let (len, rest) = record.split_first_chunk().expect("a record starts with its key's length");
    rest.split_at(u32::from_le_bytes(*len) as usize)
}

/// A key too long for its length to fit makes a record that no [`Spool`] takes.
#[inline]
fn write_record(key: &[u8], payload: impl FnOnce(&mut Vec<u8>), out: &mut Vec<u8>) {
    out.extend_from_slice(&(key.len() as u32).to_le_bytes());
    out.extend_from_slice(key);
    payload(out);
}

impl Sorter {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.runs.is_empty()
    }

    /// Adds a record with the payload that `payload` appends.
    #[inline]
    pub fn push(&mut self, key: &[u8], env: Env<'_, '_>, payload: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let (start, mut head) = (self.bytes.len(), [0; HEAD_BYTES]);
        head.iter_mut().zip(key).for_each(|(to, from)| *to = *from);
        write_record(key, payload, &mut self.bytes);
        self.entries.push(Entry { head: u128::from_be_bytes(head), start, end: self.bytes.len() });
        self.largest_record_bytes = self.largest_record_bytes.max(self.bytes.len() - start);
        match self.share.allows(self.bytes.len() + size_of_val(&self.entries[..]), env.state) {
            true if key.len() <= u32::MAX as usize => Ok(()),
            _ => self.spill(env),
        }
    }

    #[inline]
    pub fn push_row(&mut self, key: &[u8], row: &[Datum<'_>], env: Env<'_, '_>) -> Result<()> {
        self.push(key, env, |out| pack(row, out))
    }

    /// Adds a run of rows that are in order already: `row` appends the key of the one at a position, and gives it.
    pub fn push_run<'r, R: IntoIterator<Item = Datum<'r>>>(
        &mut self,
        len: usize,
        env: Env<'_, '_>,
        row: impl Fn(usize, &mut Vec<u8>) -> R,
    ) -> Result<()> {
        let (mut run, mut key) = (self.new_run(env)?, Vec::new());
        for at in 0..len {
            env.check_interrupt()?;
            key.clear();
            let values = row(at, &mut key);
            run.push(env.state, |out| {
                let start = out.len();
                write_record(&key, |out| values.into_iter().for_each(|value| value.pack(out)), out);
                self.largest_record_bytes = self.largest_record_bytes.max(out.len() - start);
            })?;
        }
        self.add_run(run, env)
    }

    fn sort(&mut self) {
        let key = |entry: &Entry| key_and_payload(&self.bytes[entry.start..entry.end]).0;
        self.entries.sort_unstable_by(|a, b| {
            a.head.cmp(&b.head).then_with(|| key(a).cmp(key(b)).then(a.start.cmp(&b.start)))
        });
    }

    fn new_run(&mut self, env: Env<'_, '_>) -> Result<Spool> {
        let file = match self.file.take() {
            Some(file) => file,
            None => env.state.store().spill_space().create()?.into(),
        };
        Ok(Spool::in_file(Arc::clone(self.file.insert(file))))
    }

    fn add_run(&mut self, mut run: Spool, env: Env<'_, '_>) -> Result<()> {
        run.seal(env.state)?;
        self.runs.push(run);
        Ok(())
    }

    #[cold]
    fn spill(&mut self, env: Env<'_, '_>) -> Result<()> {
        env.check_interrupt()?;
        self.sort();
        let mut run = self.new_run(env)?;
        for entry in self.entries.drain(..) {
            run.push(env.state, |out| out.extend_from_slice(&self.bytes[entry.start..entry.end]))?;
        }
        self.bytes.clear();
        self.add_run(run, env)
    }

    pub fn finish(mut self, env: Env<'_, '_>) -> Result<Sorted> {
        if self.runs.is_empty() {
            self.sort();
            return Ok(Sorted {
                source: Source::Memory(self.bytes, self.entries.into_iter()),
                _share: self.share,
            });
        }
        if !self.entries.is_empty() {
            self.spill(env)?;
        }
        (self.bytes, self.entries, self.share) = Default::default();
        let (run_bytes, mut ways) = (PAGE_BYTES + self.largest_record_bytes, 2);
        // Two pages are not counted, since others that spill may have left no room, and this cannot do with less.
        self.share.require(ways * self.largest_record_bytes, env.state)?;
        while ways < self.runs.len().min(MAX_MERGED_RUNS)
            && self.share.allows((ways + 1) * run_bytes, env.state)
        {
            ways += 1;
        }
        while self.runs.len() > ways {
            // A new file, so that the old one is freed after this pass.
            self.file = None;
            let mut runs = std::mem::take(&mut self.runs).into_iter();
            while runs.len() > 0 {
                let (mut merge, mut run) = (Merge::new(runs.by_ref().take(ways))?, self.new_run(env)?);
                while let Some(record) = merge.next()? {
                    env.check_interrupt()?;
                    run.push(env.state, |out| out.extend_from_slice(record))?;
                }
                self.add_run(run, env)?;
            }
        }
        Ok(Sorted { source: Source::Runs(Merge::new(self.runs.into_iter())?), _share: self.share })
    }

    /// Whole records, in order, for [`key_and_payload`] to take apart.
    pub fn into_spool(mut self, env: Env<'_, '_>) -> Result<Spool> {
        let mut spool = if self.runs.is_empty() { Spool::default() } else { self.new_run(env)? };
        let mut sorted = self.finish(env)?;
        while let Some(record) = sorted.next_record(env)? {
            spool.push(env.state, |out| out.extend_from_slice(record))?;
        }
        Ok(spool)
    }

    /// Gives the payloads, which are rows, in order.
    pub fn give(self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool> {
        let (mut sorted, mut outbox) = (self.finish(env)?, Outbox::new(out));
        while let Some((_, row)) = sorted.next(env)? {
            if !outbox.push_packed(row)? {
                return Ok(false);
            }
        }
        outbox.flush()
    }
}

pub(in crate::exec) struct Sorted {
    source: Source,
    _share: Share,
}

enum Source {
    Memory(Vec<u8>, std::vec::IntoIter<Entry>),
    Runs(Merge),
}

impl Sorted {
    /// The next key and its payload.
    #[inline]
    pub fn next(&mut self, env: Env<'_, '_>) -> Result<Option<(&[u8], &[u8])>> {
        Ok(self.next_record(env)?.map(key_and_payload))
    }

    #[inline]
    pub fn next_record(&mut self, env: Env<'_, '_>) -> Result<Option<&[u8]>> {
        env.check_interrupt()?;
        match &mut self.source {
            Source::Memory(bytes, entries) => Ok(entries.next().map(|entry| &bytes[entry.start..entry.end])),
            Source::Runs(merge) => merge.next(),
        }
    }
}

struct Merge {
    /// Each run, and the position of its current record.
    runs: Vec<(SpoolReader<Spool>, usize)>,
    /// The runs that have a current record, as a binary heap with the least first.
    heap: Vec<usize>,
    has_begun: bool,
}

impl Merge {
    fn new(runs: impl Iterator<Item = Spool>) -> Result<Self> {
        let mut runs: Vec<_> =
            runs.filter(|run| run.len() > 0).map(|run| (SpoolReader::new(run), 0)).collect();
        runs.iter_mut().try_for_each(|(run, _)| run.get(0).map(drop))?;
        let mut merge = Self { heap: (0..runs.len()).collect(), runs, has_begun: false };
        (0..merge.heap.len()).rev().for_each(|at| merge.sink(at));
        Ok(merge)
    }

    fn current(&self, run: usize) -> &[u8] {
        self.runs[run].0.nearby(self.runs[run].1)
    }

    fn sink(&mut self, mut at: usize) {
        loop {
            let rank = |at: &usize| (key_and_payload(self.current(self.heap[*at])).0, self.heap[*at]);
            let family = [at, 2 * at + 1, 2 * at + 2].into_iter().filter(|&member| member < self.heap.len());
            let Some(least) = family.min_by_key(rank).filter(|&least| least != at) else { return };
            self.heap.swap(at, least);
            at = least;
        }
    }

    fn next(&mut self) -> Result<Option<&[u8]>> {
        if std::mem::replace(&mut self.has_begun, true)
            && let Some(&least) = self.heap.first()
        {
            let (run, at) = &mut self.runs[least];
            *at += 1;
            match *at < run.len() {
                true => _ = run.get(*at)?,
                false => _ = self.heap.swap_remove(0),
            }
            self.sink(0);
        }
        Ok(self.heap.first().map(|&least| self.current(least)))
    }
}
