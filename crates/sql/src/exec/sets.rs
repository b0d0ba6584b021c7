//! VALUES, set operations and recursive queries.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use varve_expr::Expr;
use varve_types::key::KeyPart;
use varve_types::{Datum, Destination, Result, convert_for_column};

use super::nested::Rows;
use super::operators::{HASH_ENTRY_BYTES, encode_key, select_rows};
use super::{ALL, Consumer, Env, produce, produce_part};
use crate::arena::Arena;
use crate::errors;
use crate::plan::{Node, Recursion, key_part};

pub(super) fn values(rows: &[Vec<Expr>], env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    for row in rows {
        let arena = Arena::new();
        let cx = env.context(&arena);
        if !out(&row.iter().map(|value| value.eval(&[], &cx)).collect::<Result<Vec<_>>>()?)? {
            break;
        }
    }
    Ok(())
}

pub(super) fn append(inputs: &[Node], wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    for input in inputs {
        if !produce_part(input, wanted, env, out)? {
            break;
        }
    }
    Ok(())
}

pub(super) fn matching(
    left: &Node,
    right: &Node,
    keys: &[(usize, KeyPart)],
    keeps_common: bool,
    all: bool,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (arena, mut memory, mut key) = (Arena::new(), env.state.reservation(), Vec::new());
    let mut counts: HashMap<&[u8], u64, foldhash::fast::RandomState> = HashMap::default();
    let mut keep =
        |key: &[u8]| memory.grow(key.len() + HASH_ENTRY_BYTES).map(|()| &*arena.alloc_slice_copy(key));
    produce(right, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(keys.len()) {
            encode_key(keys, row, &mut key);
            match counts.get_mut(&key[..]) {
                Some(count) => *count += 1,
                None => _ = counts.insert(keep(&key)?, 1),
            }
        }
        Ok(true)
    })?;
    select_rows(left, keys.len(), env, out, |row| {
        encode_key(keys, row, &mut key);
        let count = counts.get_mut(&key[..]).filter(|count| **count > 0);
        let is_common = count.is_some();
        match count {
            Some(count) if all => *count -= 1,
            Some(count) if keeps_common => *count = 0,
            // Its repeats are then left out too.
            None if !all && !keeps_common => _ = counts.insert(keep(&key)?, 1),
            _ => {}
        }
        Ok(is_common == keeps_common)
    })
}

/// Each round's rows go on before the next is computed, so a LIMIT above ends an endless query.
pub(super) fn recursive(recursion: &Recursion, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let Recursion { id, anchor, step, columns, distinct } = recursion;
    let keys: Vec<_> = (0..).zip(columns).map(|(at, column)| (at, key_part(column.ty, false))).collect();
    let (mut memory, mut key, mut seen) = (env.state.reservation(), Vec::new(), HashSet::<Box<[u8]>>::new());
    let (diagnostics, rounds) = (&env.state.diagnostics, &env.nesteds.rounds);
    let (mut source, mut number) = (anchor, 0);
    for round in 0.. {
        env.check_interrupt()?;
        let mut added = Rows::new(columns.len(), env);
        let produced = produce(source, ALL, env, &mut |batch| {
            // The first rows have settled the types, and later ones must fit them as they would a table's.
            let (arena, was_strict) = (Arena::new(), diagnostics.is_strict());
            diagnostics.set_strict(env.state.settings.sql_mode.is_strict());
            for row in batch.chunks_exact(columns.len()) {
                number += 1;
                let fitted = row.iter().zip(columns).map(|(&value, column)| match round {
                    0 => Ok(value),
                    _ => convert_for_column(
                        value,
                        &column.ty,
                        &Destination { column: &column.name, row: number },
                        diagnostics,
                        env.state,
                        &arena,
                    ),
                });
                let row: Vec<Datum<'_>> = fitted.collect::<Result<_>>()?;
                if *distinct {
                    encode_key(&keys, &row, &mut key);
                    if !seen.insert(key[..].into()) {
                        continue;
                    }
                    memory.grow(key.len() + HASH_ENTRY_BYTES)?;
                }
                added.push(&row)?;
            }
            diagnostics.set_strict(was_strict);
            Ok(true)
        });
        if round > 0 {
            rounds.borrow_mut().pop();
        }
        produced?;
        if added.len() == 0 || !added.give(out)? {
            break;
        }
        if round >= env.state.settings.cte_max_recursion_depth {
            return Err(errors::recursion_too_long(round + 1));
        }
        rounds.borrow_mut().push((*id, Rc::new(added)));
        source = step;
    }
    Ok(())
}

pub(super) fn last_round(id: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let rows = env.nesteds.rounds.borrow().iter().rfind(|(of, _)| *of == id).map(|(_, rows)| Rc::clone(rows));
    rows.map_or(Ok(()), |rows| rows.give(out).map(drop))
}
