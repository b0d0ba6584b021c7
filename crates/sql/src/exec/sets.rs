//! VALUES, set operations and recursive queries.

use std::rc::Rc;

use varve_expr::Expr;
use varve_types::{Datum, Destination, Result, convert_for_column};

use super::key_table::KeyTable;
use super::operators::encode_key;
use super::spill::{Rows, Share};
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

/// Each round's rows go on before the next is computed, so a LIMIT above ends an endless query.
pub(super) fn recursive(recursion: &Recursion, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let Recursion { id, anchor, step, columns, distinct } = recursion;
    let keys: Vec<_> = (0..).zip(columns).map(|(at, column)| (at, key_part(column.ty, false))).collect();
    let (mut share, mut key, mut seen) = (Share::default(), Vec::new(), KeyTable::default());
    let (diagnostics, rounds) = (&env.state.diagnostics, &env.nesteds.rounds);
    let (mut source, mut number) = (anchor, 0);
    for round in 0.. {
        env.check_interrupt()?;
        let mut added = Rows::new(columns.len());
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
                    if seen.find(&key).is_some() {
                        continue;
                    }
                    share.require(
                        if seen.is_full() { usize::MAX } else { seen.size_bytes() + key.len() },
                        env.state,
                    )?;
                    seen.add(&key);
                }
                added.push(&row, env)?;
            }
            diagnostics.set_strict(was_strict);
            Ok(true)
        });
        if round > 0 {
            rounds.borrow_mut().pop();
        }
        produced?;
        if added.len() == 0 || !added.give(env, out)? {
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
    rows.map_or(Ok(()), |rows| rows.give(env, out).map(drop))
}
