//! UPDATE and DELETE. Each first finds and locks all its rows and works out their new values, and only
//! then changes them, so it never meets a row that it has moved.

use std::collections::HashSet;

use bumpalo::collections::Vec as ArenaVec;
use varve_store::{
    Direction, KeyRange, LockMode, LockingRead, OnConflict, RowVisitor, ScanSpec, StoredRow, Table,
    Transaction, TriggerEvent, TriggerTiming,
};
use varve_types::{Datum, Result};

use super::operators::HASH_ENTRY_BYTES;
use super::write::{check_view, unless_ignored};
use super::{ALL, Env, assign, produce};
use crate::arena::Arena;
use crate::bind::{Assignment, Target};
use crate::outcome::{Info, Outcome};
use crate::plan::Change;

struct Locked<'a> {
    target: &'a Target,
    stored: StoredRow<'a>,
    /// One for each of the target's assignments.
    values: &'a [Datum<'a>],
}

pub(super) fn update(
    change: &Change,
    ignores: bool,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let (state, mut changed) = (env.state, 0);
    let matched = for_each_locked(
        change,
        ignores,
        env,
        transaction,
        |transaction, Locked { target, stored, values }, arena| {
            let (writer, cx) = (&target.writer, env.context(arena));
            let before = &*writer.table.decode(stored, arena)?;
            let (after, assigned) =
                (arena.alloc_slice_copy(before), target.assignments.iter().map(|it| it.column));
            assigned.clone().zip(values).for_each(|(column, value)| after[column] = *value);
            let updated = writer.update(transaction, (stored, before), after, assigned, state, &cx);
            changed += u64::from(unless_ignored(updated, ignores, &cx)? == Some(true));
            Ok(())
        },
    )?;
    Ok(Outcome {
        last_insert_id: state.assigned_insert_id.get().unwrap_or(0),
        info: Some(Info::Updated { matched, changed, warnings: state.diagnostics.count() }),
        ..Outcome::affecting(if state.reports_matched_rows { matched } else { changed })
    })
}

pub(super) fn delete(
    change: &Change,
    ignores: bool,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
) -> Result<Outcome> {
    let mut deleted = 0;
    for_each_locked(
        change,
        ignores,
        env,
        transaction,
        |transaction, Locked { target, stored, .. }, arena| {
            let (before, cx) = (target.writer.table.decode(stored, arena)?, env.context(arena));
            deleted += u64::from(
                unless_ignored(target.writer.delete(transaction, (stored, before), env.state), ignores, &cx)?
                    .is_some(),
            );
            Ok(())
        },
    )?;
    Ok(Outcome::affecting(deleted))
}

/// Calls `write` once for each row, with an arena that lasts for that row. Gives their number.
#[inline]
fn for_each_locked(
    change: &Change,
    ignores: bool,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
    mut write: impl FnMut(&mut Transaction, Locked<'_>, &Arena) -> Result<()>,
) -> Result<u64> {
    let (kept, mut arena, mut memory) = (Arena::new(), Arena::new(), env.state.reservation());
    let (mut locked, mut seen, mut matched) = (ArenaVec::new_in(&kept), HashSet::new(), 0);
    let mut gather = |batch: &[Datum<'_>], reading: Env<'_, '_>| {
        for row in batch.chunks_exact(change.width) {
            for (at, target) in change.targets.iter().enumerate() {
                // An outer join may have found no row here.
                let [Datum::Bytes(key), Datum::Bytes(value)] = row[target.stored_row_slot..][..2] else {
                    continue;
                };
                if change.is_join && seen.contains(&(at, key)) {
                    continue;
                }
                let stored =
                    StoredRow { key: kept.alloc_slice_copy(key), value: kept.alloc_slice_copy(value) };
                if change.is_join {
                    seen.insert((at, stored.key));
                }
                matched += 1;
                arena.reset();
                let values = new_values(target, stored, row, matched, reading, &arena, &kept);
                if let Some(values) = unless_ignored(values, ignores, &env.context(&arena))? {
                    locked.push(Locked { target, stored, values });
                }
                memory.resize(kept.used_bytes() + seen.len() * HASH_ENTRY_BYTES)?;
            }
        }
        Ok(true)
    };
    env.read(transaction, |env| produce(&change.rows, ALL, env, &mut |batch| gather(batch, env)))?;

    let may_be_stale =
        env.calls_functions || change.targets.len() > 1 || change.targets[0].writer.has_side_effects();
    for row in locked {
        env.check_interrupt()?;
        arena.reset();
        let current = if may_be_stale {
            reread(&row.target.writer.table, row.stored.key, transaction, &arena)?
        } else {
            Some(row.stored.value)
        };
        if let Some(value) = current {
            write(transaction, Locked { stored: StoredRow { key: row.stored.key, value }, ..row }, &arena)?;
        }
    }
    Ok(matched)
}

#[inline]
fn new_values<'k>(
    target: &Target,
    stored: StoredRow<'_>,
    row: &[Datum<'_>],
    number: u64,
    env: Env<'_, '_>,
    arena: &Arena,
    kept: &'k Arena,
) -> Result<&'k [Datum<'k>]> {
    let (writer, cx) = (&target.writer, env.context(arena));
    let (row, values) =
        (arena.alloc_slice_copy(row), kept.alloc_slice_fill_copy(target.assignments.len(), Datum::Null));
    // A BEFORE trigger may yet replace a NULL.
    let store = if writer.fires(TriggerTiming::Before, TriggerEvent::Update) {
        assign::converted
    } else {
        assign::stored
    };
    for (at, Assignment { column, value }) in target.assignments.iter().enumerate() {
        let value = match value {
            Some(value) => {
                store(value.eval(row, &cx)?, &value.ty, &writer.table.def().columns[*column], number, &cx)?
            }
            None => {
                let so_far = writer.table.decode(stored, arena)?;
                target
                    .assignments
                    .iter()
                    .zip(&values[..at])
                    .for_each(|(earlier, value)| so_far[earlier.column] = *value);
                writer.default(*column, so_far, &cx)?
            }
        };
        values[at] = value.copy_into(kept);
        if let Some(slot) = target.slots[*column] {
            row[slot] = value;
        }
    }
    check_view(target.check.as_ref(), row, &cx)?;
    Ok(values)
}

/// The value that a locked row has now, unless it has gone.
pub(super) fn reread<'a>(
    table: &Table,
    key: &[u8],
    transaction: &mut Transaction,
    arena: &'a Arena,
) -> Result<Option<&'a [u8]>> {
    struct Copier<'a>(&'a Arena, Option<&'a [u8]>);
    impl RowVisitor for Copier<'_> {
        fn matches(&mut self, _: StoredRow<'_>) -> Result<bool> {
            Ok(true)
        }

        fn accept(&mut self, row: StoredRow<'_>) -> Result<bool> {
            self.1 = Some(self.0.alloc_slice_copy(row.value));
            Ok(true)
        }
    }
    let spec = ScanSpec {
        table,
        index: table.clustered(),
        ranges: &[KeyRange::point(key, arena)],
        direction: Direction::Forward,
    };
    let mut copier = Copier(arena, None);
    let request = LockingRead { mode: LockMode::Exclusive, on_conflict: OnConflict::Wait, may_stop: false };
    transaction.reads().lock_rows(spec, request, &mut copier).map(|()| copier.1)
}
