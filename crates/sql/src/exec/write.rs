//! The way into a table: every statement's inserts, updates and deletes pass through here.

use std::sync::Arc;

use varve_expr::Context;
use varve_store::{DUPLICATE_ENTRY, StoredRow, Table, Transaction};
use varve_types::{Datum, Error, Level, Result};

use super::assign;
use crate::bind::{Binder, ViewCheck};
use crate::errors;

const CHECK_OPTION_FAILED: u16 = 1369;

/// Made once for each table that a plan changes.
pub(crate) struct RowWriter {
    pub table: Arc<Table>,
}

impl RowWriter {
    pub fn bind(table: Arc<Table>, _: &mut Binder<'_>) -> Result<Self> {
        Ok(Self { table })
    }

    /// Whether a write can change other rows, so that those which a statement has read must be read again.
    pub(super) fn has_side_effects(&self) -> bool {
        false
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
        _row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        assign::default(&self.table.def().columns[column], cx)
    }

    /// Fills in what follows from a new row's values, and checks them. `number` counts from one.
    #[inline]
    pub(super) fn complete<'a>(
        &'a self,
        _row: &mut [Datum<'a>],
        _number: u64,
        _cx: &Context<'a>,
    ) -> Result<()> {
        Ok(())
    }

    /// Adds a row that has been completed.
    #[inline]
    pub(super) fn insert(
        &self,
        transaction: &mut Transaction,
        row: &[Datum<'_>],
        _cx: &Context<'_>,
    ) -> Result<()> {
        transaction.insert(&self.table, row)
    }

    /// Replaces a locked row, and says whether that changed it. Only the `assigned` columns differ so far.
    #[inline]
    pub(super) fn update<'a>(
        &'a self,
        transaction: &mut Transaction,
        (stored, before): (StoredRow<'_>, &[Datum<'a>]),
        after: &mut [Datum<'a>],
        assigned: impl Iterator<Item = usize> + Clone,
        _cx: &Context<'a>,
    ) -> Result<bool> {
        if assigned.clone().all(|column| before[column].identical(after[column])) {
            return Ok(false);
        }
        transaction.update(&self.table, stored, before, after)?;
        for column in assigned.filter(|&column| self.table.def().columns[column].auto_increment) {
            self.table.auto_increment().observe(after[column]);
        }
        Ok(true)
    }

    #[inline]
    pub(super) fn delete(
        &self,
        transaction: &mut Transaction,
        (stored, before): (StoredRow<'_>, &[Datum<'_>]),
        _cx: &Context<'_>,
    ) -> Result<()> {
        transaction.delete(&self.table, stored, before)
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
    let is_of_one_row = |error: &Error| matches!(error.code(), DUPLICATE_ENTRY | CHECK_OPTION_FAILED);
    match result {
        Err(error) if ignores && is_of_one_row(&error) => {
            cx.diagnostics.push(Level::Warning, error);
            Ok(None)
        }
        other => other.map(Some),
    }
}
