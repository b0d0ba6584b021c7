//! Hash joins. The table is built when the left side gives its first row, and then sieves the scan that drives it.

use std::cell::OnceCell;
use std::sync::Arc;

use bumpalo::Bump;
use varve_expr::Expr;
use varve_types::{Datum, Result};

use super::spilled::SpilledJoin;
use super::table::{Buckets, Builder, JoinTable, Key, Records};
use crate::arena::Arena;
use crate::exec::feed::Sifter;
use crate::exec::memo::Memo;
use crate::exec::operators::Indexing;
use crate::exec::spill::unpack;
use crate::exec::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, Feed, produce, produce_from};
use crate::plan::HashJoin;

/// Where the join's table is kept, if it serves later runs, or else the other portions of this one.
fn memo_of<'m>(
    join: &HashJoin,
    env: Env<'m, '_>,
    shared: Option<&'m Memo<JoinTable>>,
) -> Option<&'m Memo<JoinTable>> {
    let runs_again = !env.row.is_empty() || !env.outer.is_empty();
    (join.is_constant && runs_again).then(|| &env.nesteds.common().tables).or(shared)
}

pub(in crate::exec) fn table_of(
    join: &HashJoin,
    env: Env<'_, '_>,
    shared: Option<&Memo<JoinTable>>,
) -> Result<Arc<JoinTable>> {
    match memo_of(join, env, shared) {
        Some(memo) => memo.get_or_make(join, env, || build(join, env)),
        None => build(join, env).map(Arc::new),
    }
}

fn build(join: &HashJoin, env: Env<'_, '_>) -> Result<JoinTable> {
    let (mut builder, mut scratch, mut key) =
        (Builder::with_sieves(join.sifted_slots.len()), Arena::new(), Key::default());
    let mut last = None;
    produce(&join.right, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(join.width) {
            scratch.reset();
            if !key.compute(&join.keys, |it| &it.stored, row, &env.context(&scratch))? {
                continue;
            }
            // Where only the key matters, a run of one word needs one record.
            let is_test = !join.kind.gives_pairs() && join.residual.is_none();
            if is_test && key.bytes.is_empty() && last.replace(key.hash) == Some(key.hash) {
                continue;
            }
            for (sieve, &(_, slot)) in join.sifted_slots.iter().enumerate() {
                // The scan lets a value pass that has no units.
                row[slot].as_units(0).into_iter().for_each(|units| builder.admit(sieve, units));
            }
            let slots = if is_test { &[][..] } else { &join.right_slots };
            builder.push(&key, env, |out| slots.iter().for_each(|&slot| row[slot].pack(out)))?;
        }
        Ok(true)
    })?;
    builder.finish(env)
}

pub(in crate::exec) fn by_hash(
    join: &HashJoin,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (built, shared) = (OnceCell::new(), feed.portion.map(|portion| portion.tables));
    let sifter = Sifter { join, table: &built, is_taken: false.into(), next: feed.sifter };
    let feed = if join.sifted_slots.is_empty() { feed } else { Feed { sifter: Some(&sifter), ..feed } };
    if feed.portion.is_some_and(|portion| !portion.is_first)
        && let Some(table) = memo_of(join, env, shared).and_then(|memo| memo.get(join))
    {
        built.get_or_init(|| table);
    }
    let (mut spilled, mut residual) = (SpilledJoin::default(), Indexing::new(join.residual.as_slice()));
    produce_from(&join.left, ALL, env, feed, &mut |batch| {
        let table = match built.get() {
            Some(table) => table,
            None => table_of(join, env, shared).map(|table| built.get_or_init(|| table))?,
        };
        match &table.records {
            _ if table.is_empty() && !join.kind.gives_alone(false) => Ok(false),
            Records::Memory(buckets) => {
                let (mut rest, residual) = (batch, residual.for_rows(batch.len() / join.width, env).first());
                while !rest.is_empty() {
                    if !probe((join, residual), buckets, &mut rest, env, out)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Records::File(file) => spilled.push(join, file, batch, env, out),
        }
    })?;
    match built.get().map(|table| &table.records) {
        Some(Records::File(file)) => spilled.finish(join, file, env, out),
        _ => Ok(()),
    }
}

/// Takes rows from the front of `rest`: all, unless their keys are long. Each step is taken for all of those, so that its cache misses overlap.
fn probe(
    (join, residual): (&HashJoin, Option<&Expr>),
    table: &Buckets,
    rest: &mut &[Datum<'_>],
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<bool> {
    let (kept, mut scratch, mut key) = (Arena::new(), Arena::new(), Key::default());
    let mut keys = Vec::with_capacity(rest.len() / join.width);
    for row in rest.chunks_exact(join.width) {
        let has_key = key.compute(&join.keys, |it| &it.probe, row, &env.context(&scratch))?;
        keys.push((
            has_key,
            key.hash,
            if key.bytes.is_empty() { &[][..] } else { kept.alloc_slice_copy(&key.bytes) },
        ));
        scratch.reset();
        if kept.used_bytes() > BATCH_BYTES {
            break;
        }
    }
    let batch = rest.split_off(..keys.len() * join.width).unwrap_or_default();
    let mut buckets: Vec<_> =
        keys.iter().map(|&(has_key, hash, _)| if has_key { table.bucket(hash) } else { &[] }).collect();
    buckets.iter_mut().zip(&keys).for_each(|(bucket, key)| *bucket = Buckets::narrow(bucket, key.1));

    let lefts = batch.chunks_exact(join.width).zip(buckets).zip(&keys);
    let mut pending =
        lefts.map(|((row, bucket), &(_, hash, key))| (row, table.find(bucket, hash, key), false)).peekable();
    while pending.peek().is_some() {
        env.check_interrupt()?;
        scratch.reset();
        let (mut rows, mut tried) = (Vec::with_capacity(batch.len()), 0);
        while tried < BATCH_ROWS
            && scratch.used_bytes() <= BATCH_BYTES
            && let Some((row, matches, has_match)) = pending.peek_mut()
        {
            match matches.next().filter(|_| join.kind.gives_pairs() || !*has_match) {
                Some(payload) => {
                    *has_match |= try_pair((join, residual), row, payload, &mut rows, env, &scratch)?;
                    tried += 1;
                }
                None => {
                    if join.kind.gives_alone(*has_match) {
                        rows.extend_from_slice(row);
                    }
                    pending.next();
                }
            }
        }
        if !rows.is_empty() && !out(&rows)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Says whether a left row and a right one with its key match. If so, and the join gives pairs, adds theirs to `rows`.
#[inline]
pub(super) fn try_pair<'a>(
    (join, residual): (&HashJoin, Option<&Expr>),
    left: &[Datum<'a>],
    right: &'a [u8],
    rows: &mut Vec<Datum<'a>>,
    env: Env<'_, '_>,
    arena: &'a Bump,
) -> Result<bool> {
    if !join.kind.gives_pairs() && residual.is_none() {
        return Ok(true);
    }
    let start = rows.len();
    rows.extend_from_slice(left);
    join.right_slots.iter().zip(unpack(right, arena)).for_each(|(slot, value)| rows[start + slot] = value);
    let matches = residual.map_or(Ok(true), |it| it.is_true(&rows[start..], &env.context(arena)))?;
    if !(matches && join.kind.gives_pairs()) {
        rows.truncate(start);
    }
    Ok(matches)
}
