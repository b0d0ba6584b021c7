//! A hash join whose table is in a file.
//!
//! The left rows are sorted by key, which finds their matches in one pass over the file, and then back into their
//! own order. A row takes a few matches along, but for many only their place. So the disk holds a bounded amount
//! for each left row, however many pairs come out.

use std::ops::Range;

use varve_types::{Datum, Result};

use super::file::{TableFile, write_key};
use super::hash::try_pair;
use super::table::Key;
use crate::arena::Arena;
use crate::exec::spill::{Outbox, Sorter, Spool, SpoolReader, key_and_payload, pack, unpack};
use crate::exec::{Consumer, Env};
use crate::plan::HashJoin;

/// The most that a left row takes along.
const CARRIED_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct SpilledJoin {
    /// By key. A payload is the row's place in their order, and the row.
    left: Sorter,
    count: u64,
}

impl SpilledJoin {
    pub fn push(
        &mut self,
        join: &HashJoin,
        table: &TableFile,
        batch: &[Datum<'_>],
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<bool> {
        if join.keys.is_empty() {
            let mut pairing = Pairing { join, table: table.records.reader(), env, outbox: Outbox::new(out) };
            for row in batch.chunks_exact(join.width) {
                if !pairing.run(row, std::iter::empty(), 0..table.records.len())? {
                    return Ok(false);
                }
            }
            return pairing.outbox.flush();
        }
        let (mut scratch, mut key, mut whole) = (Arena::new(), Key::default(), Vec::new());
        for row in batch.chunks_exact(join.width) {
            scratch.reset();
            match key.compute(&join.keys, |it| &it.probe, row, &env.context(&scratch))? {
                true => write_key(key.hash, &key.bytes, &mut whole),
                false => whole.clear(),
            }
            self.count += 1;
            self.left.push(&whole, env, |out| {
                out.extend_from_slice(&self.count.to_be_bytes());
                pack(row, out);
            })?;
        }
        Ok(true)
    }

    pub fn finish(
        self,
        join: &HashJoin,
        table: &TableFile,
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<()> {
        let mut located = self.locate(join, table, env)?.finish(env)?;
        let mut pairing = Pairing { join, table: table.records.reader(), env, outbox: Outbox::new(out) };
        while let Some((_, payload)) = located.next(env)? {
            let arena = Arena::new();
            let mut values = unpack(payload, &arena);
            let row: Vec<_> = values.by_ref().take(join.width).collect();
            let mut place = || values.next().and_then(|it| it.as_integer()).unwrap_or(0) as usize;
            let others = place()..place();
            let carried =
                values.filter_map(|value| if let Datum::Bytes(right) = value { Some(right) } else { None });
            if !pairing.run(&row, carried, others)? {
                return Ok(());
            }
        }
        pairing.outbox.flush().map(drop)
    }

    /// By place: each left row, the range of the matches that it does not carry, and those that it does.
    fn locate(self, join: &HashJoin, table: &TableFile, env: Env<'_, '_>) -> Result<Sorter> {
        let (mut left, mut right, mut located) =
            (self.left.finish(env)?, table.records.reader(), Sorter::default());
        let (mut last_key, mut matches, mut found) = (None, 0..0, Vec::new());
        while let Some((key, payload)) = left.next(env)? {
            if last_key.as_deref() != Some(key) {
                key.clone_into(last_key.get_or_insert_default());
                matches = table.find(key, &mut right)?;
                let (mut carried, mut others) = (Vec::new(), matches.clone());
                while carried.len() < CARRIED_BYTES
                    && let Some(at) = others.next()
                {
                    Datum::Bytes(key_and_payload(right.get(at)?).1).pack(&mut carried);
                }
                if carried.len() >= CARRIED_BYTES {
                    (carried, others) = (Vec::new(), matches.clone());
                }
                found.clear();
                pack(&[others.start, others.end].map(|at| Datum::Int(at as i64)), &mut found);
                found.append(&mut carried);
            }
            if !matches.is_empty() || join.kind.gives_alone(false) {
                let (place, row) = payload.split_at(size_of::<u64>());
                located.push(place, env, |out| {
                    [row, &found].into_iter().for_each(|it| out.extend_from_slice(it))
                })?;
            }
        }
        Ok(located)
    }
}

struct Pairing<'a, 't, 'c> {
    join: &'a HashJoin,
    table: SpoolReader<&'a Spool>,
    env: Env<'a, 't>,
    outbox: Outbox<'c>,
}

impl Pairing<'_, '_, '_> {
    /// Joins one left row with what it carries and with the table's records in `others`. Says whether to go on.
    fn run<'r>(
        &mut self,
        row: &[Datum<'_>],
        mut carried: impl Iterator<Item = &'r [u8]>,
        mut others: Range<usize>,
    ) -> Result<bool> {
        let (kind, mut has_match, mut arena) = (self.join.kind, false, Arena::new());
        while kind.gives_pairs() || !has_match {
            self.env.check_interrupt()?;
            arena.reset();
            let right = match carried.next() {
                Some(right) => right,
                None if let Some(at) = others.next() => key_and_payload(self.table.get(at)?).1,
                None => break,
            };
            let mut pair = Vec::new();
            has_match |=
                try_pair((self.join, self.join.residual.as_ref()), row, right, &mut pair, self.env, &arena)?;
            if !pair.is_empty() && !self.outbox.push(&pair)? {
                return Ok(false);
            }
        }
        if kind.gives_alone(has_match) { self.outbox.push(row) } else { Ok(true) }
    }
}
