//! The writes of a table that has triggers. Others never come here.

use varve_expr::Context;
use varve_store::TriggerEvent::{Delete, Insert, Update};
use varve_store::TriggerTiming::{After, Before};
use varve_store::{StoredRow, Transaction, TriggerEvent, TriggerTiming};
use varve_types::{Datum, Result, SqlType};

use super::modify::reread;
use super::{RowWriter, assign};
use crate::arena::Arena;
use crate::errors;
use crate::session::{State, Triggers};

impl RowWriter {
    #[inline]
    pub(super) fn fires(&self, timing: TriggerTiming, event: TriggerEvent) -> bool {
        self.triggers.as_ref().is_some_and(|triggers| triggers.fire_on(timing, event))
    }

    /// Gives a new row its defaults, and lets the triggers change it. Gives the columns that they assigned.
    ///
    /// They see NULL in a column that has no value yet, even if it is NOT NULL, and 0 for AUTO_INCREMENT.
    pub(super) fn before_insert<'a>(
        &'a self,
        transaction: &mut Transaction,
        (row, omitted): (&mut [Datum<'a>], &[usize]),
        number: u64,
        state: &State,
        cx: &Context<'a>,
    ) -> Result<Vec<usize>> {
        let (Some(triggers), columns) = (&self.triggers, &self.table.def().columns) else {
            return Ok(Vec::new());
        };
        for &at in omitted.iter().filter(|&&at| !columns[at].is_generated()) {
            row[at] = self.rules.computed(at, row, number, cx)?.unwrap_or(row[at]);
        }
        if triggers.read_generated(Insert) {
            self.rules.generate(row, number, cx)?;
        }
        for &at in omitted.iter().filter(|&&at| columns[at].lacks_default()) {
            if !matches!(columns[at].ty, SqlType::Enum(members) if !members.is_set()) {
                row[at] = Datum::Null;
            }
        }
        let seen = cx.arena.alloc_slice_copy(row);
        if let Some(at) = self.table.def().auto_increment_position().filter(|&at| row[at].is_null()) {
            seen[at] = assign::zero(&columns[at], cx);
        }
        let assigned = triggers.fire((Before, Insert), (&[], seen), transaction, state)?;
        assigned.iter().for_each(|(at, value)| row[*at] = value.as_datum().copy_into(cx.arena));
        Ok(assigned.into_iter().map(|(at, _)| at).collect())
    }

    #[inline]
    pub(super) fn after_insert(
        &self,
        transaction: &mut Transaction,
        row: &[Datum<'_>],
        state: &State,
    ) -> Result<()> {
        let Some(triggers) = &self.triggers else { return Ok(()) };
        triggers.fire((After, Insert), (&[], row), transaction, state).map(drop)
    }

    /// As [`Self::update`]. The triggers fire even for a row that stays as it is.
    pub(super) fn update_firing<'a>(
        &'a self,
        (triggers, transaction): (&Triggers, &mut Transaction),
        (stored, before): (StoredRow<'_>, &[Datum<'a>]),
        after: &mut [Datum<'a>],
        assigned: Vec<usize>,
        state: &State,
        cx: &Context<'a>,
    ) -> Result<bool> {
        let columns = &self.table.def().columns;
        let differs = |after: &[Datum<'_>], at: usize| !before[at].identical(after[at]);
        if assigned.iter().any(|&at| differs(after, at)) {
            self.rules.stamp(after, |column| assigned.contains(&column), 1, cx)?;
        }
        if triggers.fire_on(Before, Update) {
            if triggers.read_generated(Update) {
                self.rules.generate(after, 1, cx)?;
            }
            for (at, value) in triggers.fire((Before, Update), (before, after), transaction, state)? {
                after[at] = value.as_datum().copy_into(cx.arena);
            }
            self.check_untouched(transaction, stored)?;
            for (value, column) in after.iter_mut().zip(columns).filter(|(_, it)| !it.is_generated()) {
                *value = assign::not_null(*value, column, cx)?;
            }
        }
        let is_changed = (0..columns.len()).any(|at| !columns[at].is_generated() && differs(after, at));
        if is_changed {
            self.replace(transaction, (stored, before), after, 0..columns.len(), state, cx)?;
        }
        triggers.fire(
            (After, Update),
            (before, if is_changed { after } else { before }),
            transaction,
            state,
        )?;
        Ok(is_changed)
    }

    pub(super) fn delete_firing(
        &self,
        (triggers, transaction): (&Triggers, &mut Transaction),
        (stored, before): (StoredRow<'_>, &[Datum<'_>]),
        state: &State,
    ) -> Result<()> {
        if triggers.fire_on(Before, Delete) {
            triggers.fire((Before, Delete), (before, &[]), transaction, state)?;
            self.check_untouched(transaction, stored)?;
        }
        self.write(transaction, Some(before), None, state, |it| it.delete(&self.table, stored, before))?;
        triggers.fire((After, Delete), (before, &[]), transaction, state).map(drop)
    }

    /// A trigger cannot name its own table, but may reach its own row through a parent's cascade. Writing the row
    /// from its old image would then leave its indexes wrong.
    fn check_untouched(&self, transaction: &mut Transaction, stored: StoredRow<'_>) -> Result<()> {
        let table = &self.table;
        if table.def().foreign_keys.is_empty()
            || reread(table, stored.key, transaction, &Arena::new())? == Some(stored.value)
        {
            return Ok(());
        }
        Err(errors::table_in_use(&table.def().name))
    }
}
