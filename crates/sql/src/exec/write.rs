//! The way into a table: every statement's inserts, updates and deletes pass through here.

use std::sync::Arc;

use varve_expr::Context;
use varve_store::{DUPLICATE_ENTRY, StoredRow, Table, Transaction};
use varve_types::{Datum, Error, Level, Result};

use super::assign;
use crate::bind::{Binder, ViewCheck};
use crate::errors;
use crate::rules::{ForeignKeys, RowRules, sort_for_locking};
use crate::session::{State, Triggers};

pub(super) const CHECK_OPTION_FAILED: u16 = 1369;
pub(super) const CHECK_FAILED: u16 = 3819;
/// The errors of a row that breaks a unique key, a view's CHECK OPTION, a foreign key or a check.
const BROKEN_CONSTRAINTS: [u16; 6] = [DUPLICATE_ENTRY, CHECK_OPTION_FAILED, 1451, 1452, 1761, CHECK_FAILED];

/// Made once for each table that a plan changes.
pub(crate) struct RowWriter {
    pub table: Arc<Table>,
    pub(super) rules: RowRules,
    foreign_keys: Option<ForeignKeys>,
    pub(super) triggers: Option<Box<Triggers>>,
}

impl RowWriter {
    pub fn bind(table: Arc<Table>, binder: &mut Binder<'_>) -> Result<Self> {
        let state = binder.arguments.state;
        let (rules, foreign_keys) = (RowRules::new(table.def(), state)?, ForeignKeys::new(&table, state)?);
        if let Some(keys) = &foreign_keys {
            let tables = &mut binder.shared.tables;
            tables.extend(keys.tables().cloned());
            sort_for_locking(tables);
        }
        let triggers = Triggers::of(&table);
        binder.shared.has_triggers |= triggers.is_some();
        Ok(Self { table, rules, foreign_keys, triggers })
    }

    /// Whether a write can change other rows, so that those which a statement has read must be read again.
    pub(super) fn has_side_effects(&self) -> bool {
        self.foreign_keys.as_ref().is_some_and(|keys| keys.has_children() || self.triggers.is_some())
    }

    /// A new row before anything is assigned.
    #[inline]
    pub(super) fn new_row<'a>(&'a self, cx: &Context<'a>) -> &'a mut [Datum<'a>] {
        cx.arena
            .alloc_slice_fill_iter(self.table.def().columns.iter().map(|column| assign::initial(column, cx)))
    }

    /// What DEFAULT stands for in a column of `row`.
    #[inline]
    pub(super) fn default<'a>(
        &'a self,
        column: usize,
        row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        let def = &self.table.def().columns[column];
        if def.is_generated() {
            return Ok(row[column]);
        }
        self.rules.computed(column, row, 1, cx)?.map_or_else(|| assign::default(def, cx), Ok)
    }

    /// Fills in what follows from a new row's values, and checks them. `number` counts from one.
    #[inline]
    pub(super) fn complete<'a>(
        &'a self,
        row: &mut [Datum<'a>],
        omitted: &[usize],
        number: u64,
        cx: &Context<'a>,
    ) -> Result<()> {
        self.rules.complete(row, |column| !omitted.contains(&column), number, cx)?;
        self.rules.check(row, cx)
    }

    /// Adds a row that has been completed.
    #[inline]
    pub(super) fn insert(
        &self,
        transaction: &mut Transaction,
        row: &[Datum<'_>],
        state: &State,
    ) -> Result<()> {
        self.write(transaction, None, Some(row), state, |it| it.insert(&self.table, row))?;
        self.after_insert(transaction, row, state)
    }

    /// Replaces a locked row, and says whether that changed it. Only the `assigned` columns differ so far.
    #[inline]
    pub(super) fn update<'a>(
        &'a self,
        transaction: &mut Transaction,
        (stored, before): (StoredRow<'_>, &[Datum<'a>]),
        after: &mut [Datum<'a>],
        assigned: impl Iterator<Item = usize> + Clone,
        state: &State,
        cx: &Context<'a>,
    ) -> Result<bool> {
        if let Some(triggers) = &self.triggers {
            return self.update_firing(
                (triggers, transaction),
                (stored, before),
                after,
                assigned.collect(),
                state,
                cx,
            );
        }
        if assigned.clone().all(|column| before[column].identical(after[column])) {
            return Ok(false);
        }
        self.rules.stamp(after, |column| assigned.clone().any(|it| it == column), 1, cx)?;
        self.replace(transaction, (stored, before), after, assigned, state, cx).map(|()| true)
    }

    /// Completes and checks a row that has changed, and writes it.
    #[inline]
    pub(super) fn replace<'a>(
        &'a self,
        transaction: &mut Transaction,
        (stored, before): (StoredRow<'_>, &[Datum<'a>]),
        after: &mut [Datum<'a>],
        assigned: impl Iterator<Item = usize>,
        state: &State,
        cx: &Context<'a>,
    ) -> Result<()> {
        self.rules.generate(after, 1, cx)?;
        self.rules.check(after, cx)?;
        self.write(transaction, Some(before), Some(after), state, |it| {
            it.update(&self.table, stored, before, after)
        })?;
        for column in assigned.filter(|&column| self.table.def().columns[column].auto_increment) {
            self.table.auto_increment().observe(after[column]);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn delete(
        &self,
        transaction: &mut Transaction,
        (stored, before): (StoredRow<'_>, &[Datum<'_>]),
        state: &State,
    ) -> Result<()> {
        if let Some(triggers) = &self.triggers {
            return self.delete_firing((triggers, transaction), (stored, before), state);
        }
        self.write(transaction, Some(before), None, state, |it| it.delete(&self.table, stored, before))
    }

    /// Makes a change with all that its foreign keys demand, or none of it.
    #[inline]
    pub(super) fn write(
        &self,
        transaction: &mut Transaction,
        before: Option<&[Datum<'_>]>,
        after: Option<&[Datum<'_>]>,
        state: &State,
        change: impl FnOnce(&mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let Some(keys) = self.foreign_keys.as_ref().filter(|_| state.settings.foreign_key_checks) else {
            return change(transaction);
        };
        let start = transaction.savepoint();
        let written = change(transaction).and_then(|()| {
            keys.enforce(before, after, state, transaction).inspect_err(|_| transaction.rollback_to(start))
        });
        transaction.release(start);
        written
    }
}

pub(super) fn check_view(check: Option<&ViewCheck>, row: &[Datum<'_>], cx: &Context<'_>) -> Result<()> {
    match check {
        Some(check) if !check.condition.is_true(row, cx)? => Err(errors::check_option_failed(&check.view)),
        _ => Ok(()),
    }
}

/// Under IGNORE, a row that breaks a constraint is skipped with a warning. It has left nothing behind.
#[inline]
pub(super) fn unless_ignored<T>(result: Result<T>, ignores: bool, cx: &Context<'_>) -> Result<Option<T>> {
    let is_of_one_row = |error: &Error| BROKEN_CONSTRAINTS.contains(&error.code()) && error.is_ignorable();
    match result {
        Err(error) if ignores && is_of_one_row(&error) => {
            cx.diagnostics.push(Level::Warning, error);
            Ok(None)
        }
        other => other.map(Some),
    }
}
