//! UPDATE and DELETE. Each first finds and locks all its rows, and only then changes them, so it
//! never meets a row that it has moved.

use std::sync::Arc;

use bumpalo::collections::Vec as ArenaVec;
use varve_store::{DUPLICATE_ENTRY, StoredRow, Table, Transaction};
use varve_types::{Datum, Level, Result};

use super::{ALL, Env, assign, produce};
use crate::arena::Arena;
use crate::bind::Assignment;
use crate::outcome::{Info, Outcome};
use crate::plan::Node;

pub(super) fn update(
    table: &Arc<Table>,
    rows: &Node,
    assignments: &[Assignment],
    ignores: bool,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let (state, columns) = (env.state, &table.def().columns);
    let (mut number, mut changed) = (0, 0);
    let matched = for_each_locked(rows, env, transaction, |transaction, stored, arena| {
        number += 1;
        let cx = env.context(arena);
        let before = table.decode(stored, arena)?;
        let after = arena.alloc_slice_copy(before);
        for Assignment { column: position, value } in assignments {
            let column = &columns[*position];
            after[*position] = match value {
                Some(value) => assign::not_null(
                    assign::converted(value.eval(after, &cx)?, &value.ty, column, number, &cx)?,
                    column,
                    &cx,
                )?,
                None => assign::default(column, &cx)?,
            };
        }
        if assignments.iter().all(|assignment| before[assignment.column].identical(after[assignment.column]))
        {
            return Ok(());
        }
        match transaction.update(table, stored, before, after) {
            Err(error) if ignores && error.code() == DUPLICATE_ENTRY => {
                state.diagnostics.push(Level::Warning, error)
            }
            updated => {
                updated?;
                changed += 1;
                for Assignment { column, .. } in
                    assignments.iter().filter(|it| columns[it.column].auto_increment)
                {
                    table.auto_increment().observe(after[*column]);
                }
            }
        }
        Ok(())
    })?;
    Ok(Outcome {
        last_insert_id: state.assigned_insert_id.get().unwrap_or(0),
        info: Some(Info::Updated { matched, changed, warnings: state.diagnostics.count() }),
        ..Outcome::affecting(if state.reports_matched_rows { matched } else { changed })
    })
}

pub(super) fn delete(
    table: &Arc<Table>,
    rows: &Node,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let deleted = for_each_locked(rows, env, transaction, |transaction, stored, arena| {
        transaction.delete(table, stored, table.decode(stored, arena)?)
    });
    deleted.map(Outcome::affecting)
}

/// Calls `change` for each row, with an arena that lasts for that row. Gives their number.
#[inline]
fn for_each_locked(
    rows: &Node,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
    mut change: impl FnMut(&mut Transaction, StoredRow<'_>, &Arena) -> Result<()>,
) -> Result<u64> {
    let (kept, mut memory) = (Arena::new(), env.state.reservation());
    let mut locked = ArenaVec::new_in(&kept);
    produce(rows, ALL, Env { reads: Some(&transaction.reads()), ..env }, &mut |batch| {
        for row in batch.chunks_exact(2) {
            let [Datum::Bytes(key), Datum::Bytes(value)] = *row else {
                unreachable!("the plan gives stored rows")
            };
            locked.push(StoredRow { key: kept.alloc_slice_copy(key), value: kept.alloc_slice_copy(value) });
        }
        memory.resize(kept.used_bytes()).map(|()| true)
    })?;
    let mut arena = Arena::new();
    for &stored in &locked {
        env.check_interrupt()?;
        arena.reset();
        change(transaction, stored, &arena)?;
    }
    Ok(locked.len() as u64)
}
