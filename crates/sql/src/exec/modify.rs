//! UPDATE and DELETE. Each first finds and locks all its rows and works out their new values, and only
//! then changes them, so it never meets a row that it has moved.

use varve_expr::Context;
use varve_store::{
    Direction, KeyRange, KeySet, LockMode, LockingRead, OnConflict, RowVisitor, ScanSpec, StoredRow, Table,
    Transaction, TriggerEvent, TriggerTiming,
};
use varve_types::{Datum, Result};

use super::write::{check_view, unless_ignored};
use super::{ALL, Backlog, Env, assign, produce};
use crate::arena::Arena;
use crate::bind::{Assignment, Target};
use crate::outcome::{Info, Outcome};
use crate::plan::Change;

/// In the backlog, a row's new values follow the number of its target, and its stored key and value.
const HEAD_SLOTS: usize = 3;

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
    let (state, kept, mut arena) = (env.state, Arena::new(), Arena::new());
    let (mut backlog, mut matched) = (Backlog::new(state, &kept), 0);
    let mut seen = change.is_join.then(|| KeySet::new(state.store(), &state.connection.signal));
    let mut gather = |batch: &[Datum<'_>], reading: Env<'_, '_>| {
        for row in batch.chunks_exact(change.width) {
            for (at, target) in change.targets.iter().enumerate() {
                // An outer join may have found no row here.
                let [Datum::Bytes(key), Datum::Bytes(value)] = row[target.stored_row_slot..][..2] else {
                    continue;
                };
                if let Some(seen) = &mut seen
                    && !seen.insert(&[&(at as u32).to_be_bytes(), key])?
                {
                    continue;
                }
                matched += 1;
                arena.reset();
                let entry = arena.alloc_slice_fill_copy(HEAD_SLOTS + target.assignments.len(), Datum::Null);
                let (head, values) = entry.split_at_mut(HEAD_SLOTS);
                head.copy_from_slice(&[Datum::UInt(at as u64), Datum::Bytes(key), Datum::Bytes(value)]);
                let cx = reading.context(&arena);
                let worked_out = new_values(target, StoredRow { key, value }, row, matched, values, &cx);
                if unless_ignored(worked_out, ignores, &cx)?.is_some() {
                    backlog.push(entry)?;
                }
            }
        }
        Ok(true)
    };
    env.read(transaction, |env| produce(&change.rows, ALL, env, &mut |batch| gather(batch, env)))?;
    drop(seen);

    let may_be_stale =
        env.calls_functions || change.targets.len() > 1 || change.targets[0].writer.has_side_effects();
    backlog.for_each(|entry, arena| {
        let [Datum::UInt(at), Datum::Bytes(key), Datum::Bytes(value), ref values @ ..] = *entry else {
            unreachable!("each entry was given its head")
        };
        let target = &change.targets[at as usize];
        let current =
            if may_be_stale { reread(&target.writer.table, key, transaction, arena)? } else { Some(value) };
        current.map_or(Ok(()), |value| {
            write(transaction, Locked { target, stored: StoredRow { key, value }, values }, arena)
        })
    })?;
    Ok(matched)
}

#[inline]
fn new_values<'a>(
    target: &'a Target,
    stored: StoredRow<'a>,
    row: &[Datum<'a>],
    number: u64,
    values: &mut [Datum<'a>],
    cx: &Context<'a>,
) -> Result<()> {
    let (writer, row) = (&target.writer, cx.arena.alloc_slice_copy(row));
    // A BEFORE trigger may yet replace a NULL.
    let store = if writer.fires(TriggerTiming::Before, TriggerEvent::Update) {
        assign::converted
    } else {
        assign::stored
    };
    for (at, Assignment { column, value }) in target.assignments.iter().enumerate() {
        let value = match value {
            Some(value) => {
                store(value.eval(row, cx)?, &value.ty, &writer.table.def().columns[*column], number, cx)?
            }
            None => {
                let so_far = writer.table.decode(stored, cx.arena)?;
                target
                    .assignments
                    .iter()
                    .zip(&values[..at])
                    .for_each(|(earlier, value)| so_far[earlier.column] = *value);
                writer.default(*column, so_far, cx)?
            }
        };
        values[at] = value;
        if let Some(slot) = target.slots[*column] {
            row[slot] = value;
        }
    }
    check_view(target.check.as_ref(), row, cx)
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
