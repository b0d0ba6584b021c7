//! Joins. Both kinds keep the order of their left side.

use std::collections::HashMap;

use varve_expr::{Context, Expr};
use varve_types::{Datum, Result};

use super::operators::HASH_ENTRY_BYTES;
use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::JoinKind;
use crate::plan::{Equality, HashJoin, Node};

/// Ends a chain of rows.
const NONE: usize = usize::MAX;

impl JoinKind {
    fn gives_pairs(self) -> bool {
        matches!(self, Self::Inner | Self::Left)
    }

    /// Whether the left row goes on by itself.
    fn gives_alone(self, has_match: bool) -> bool {
        if has_match { self == Self::Semi } else { matches!(self, Self::Left | Self::Anti) }
    }
}

pub(super) fn by_loop(
    left: &Node,
    right: &Node,
    width: usize,
    kind: JoinKind,
    wanted: usize,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    // Only an outer join gives a row for each on its left.
    let (left_wanted, right_wanted) =
        (if kind == JoinKind::Left { wanted } else { ALL }, if kind.gives_pairs() { wanted } else { 1 });
    produce(left, left_wanted, env, &mut |batch| {
        for row in batch.chunks_exact(width) {
            env.check_interrupt()?;
            let (mut has_match, mut wants_more) = (false, true);
            produce(right, right_wanted, Env { row, ..env }, &mut |pairs| {
                has_match = true;
                wants_more = !kind.gives_pairs() || out(pairs)?;
                Ok(kind.gives_pairs() && wants_more)
            })?;
            if !wants_more || (kind.gives_alone(has_match) && !out(row)?) {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

/// Puts the key of one side's values in `key`. False if it has a NULL that equals nothing.
pub(super) fn encode<'e>(
    sides: impl Iterator<Item = (&'e Equality, &'e Expr)>,
    row: &[Datum<'_>],
    cx: &Context<'_>,
    key: &mut Vec<u8>,
) -> Result<bool> {
    key.clear();
    for (equality, side) in sides {
        match side.eval(row, cx)? {
            Datum::Null if !equality.matches_null => return Ok(false),
            value => equality.key.encode(value, key),
        }
    }
    Ok(true)
}

/// The right side's rows, chained by key in the order that they came.
#[derive(Default)]
struct Table<'a> {
    /// The first and last row of each key.
    chains: HashMap<&'a [u8], (usize, usize), foldhash::fast::RandomState>,
    next: Vec<usize>,
    values: Vec<Datum<'a>>,
}

pub(super) fn by_hash(join: &HashJoin, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let HashJoin { width, kind, right_slots, .. } = join;
    let (kept, mut scratch, mut memory) = (Arena::new(), Arena::new(), env.state.reservation());
    let (mut built, mut key) = (None, Vec::new());
    produce(&join.left, ALL, env, &mut |batch| {
        let table = match &mut built {
            Some(table) => table,
            none => none.insert(build(join, &kept, &mut memory, env)?),
        };
        let mut rows: Vec<Datum<'_>> = Vec::new();
        for row in batch.chunks_exact(*width) {
            env.check_interrupt()?;
            let has_key =
                encode(join.keys.iter().map(|it| (it, &it.probe)), row, &env.context(&scratch), &mut key)?;
            let mut at = has_key.then(|| table.chains.get(&key[..])).flatten().map_or(NONE, |chain| chain.0);
            let mut has_match = false;
            while at != NONE && (kind.gives_pairs() || !has_match) {
                let start = rows.len();
                rows.extend_from_slice(row);
                for (slot, value) in right_slots.iter().zip(&table.values[at * right_slots.len()..]) {
                    rows[start + slot] = *value;
                }
                let matches = join
                    .residual
                    .as_ref()
                    .map_or(Ok(true), |it| it.is_true(&rows[start..], &env.context(&scratch)))?;
                has_match |= matches;
                if !(matches && kind.gives_pairs()) {
                    rows.truncate(start);
                } else if rows.len() >= BATCH_ROWS * width {
                    if !out(&rows)? {
                        return Ok(false);
                    }
                    rows.clear();
                }
                if scratch.used_bytes() > BATCH_BYTES {
                    scratch.reset();
                }
                at = table.next[at];
            }
            if kind.gives_alone(has_match) {
                rows.extend_from_slice(row);
            }
        }
        scratch.reset();
        if rows.is_empty() { Ok(!table.next.is_empty() || kind.gives_alone(false)) } else { out(&rows) }
    })
}

fn build<'a>(
    join: &HashJoin,
    kept: &'a Arena,
    memory: &mut varve_store::Reservation,
    env: Env<'_, '_>,
) -> Result<Table<'a>> {
    let (mut table, mut scratch, mut key) = (Table::default(), Arena::new(), Vec::new());
    produce(&join.right, ALL, env, &mut |batch| {
        scratch.reset();
        for row in batch.chunks_exact(join.width) {
            if !encode(join.keys.iter().map(|it| (it, &it.stored)), row, &env.context(&scratch), &mut key)? {
                continue;
            }
            let at = table.next.len();
            match table.chains.get_mut(&key[..]) {
                Some(_) if !join.kind.gives_pairs() && join.residual.is_none() => continue,
                Some((_, last)) => table.next[std::mem::replace(last, at)] = at,
                None => _ = table.chains.insert(kept.alloc_slice_copy(&key), (at, at)),
            }
            table.next.push(NONE);
            table.values.extend(join.right_slots.iter().map(|&slot| row[slot].copy_into(kept)));
        }
        let vectors =
            table.values.capacity() * size_of::<Datum<'_>>() + table.next.capacity() * size_of::<usize>();
        memory.resize(kept.used_bytes() + vectors + table.chains.len() * HASH_ENTRY_BYTES).map(|()| true)
    })?;
    Ok(table)
}
