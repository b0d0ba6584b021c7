//! What the rows of a table become when its columns change.

use bumpalo::Bump;
use varve_expr::Context;
use varve_store::{ColumnDef, Job, RowMaker, TableDef};
use varve_syntax::ast::AlterTable;
use varve_types::temporal::TemporalKind;
use varve_types::{Datum, Diagnostics, Result, SqlMode, SqlType};

use super::alter::last_auto_value;
use super::formula;
use super::work::Work;
use crate::arena::Arena;
use crate::errors;
use crate::exec::assign;
use crate::rules::{self, RowRules};
use crate::session::State;

const DATA_TOO_LONG: u16 = 1406;

/// Fixes what the rows that exist will show in each added column.
pub(super) fn freeze_defaults(
    old: &TableDef,
    new: &mut TableDef,
    has_rows: bool,
    state: &State,
) -> Result<()> {
    let (rules, arena) = (RowRules::new(new, state)?, Arena::new());
    for position in 0..new.columns.len() {
        let column = &new.columns[position];
        if column.derivation.is_some() {
            continue;
        }
        if has_rows && !old.columns.iter().any(|before| before.id == column.id) {
            let value =
                added_value(column, position, &rules, &[], 1, &state.context(&[], &arena))?.to_value();
            new.columns[position].frozen_default = Some(value);
        } else if column.frozen_default.is_none() && column.id >= old.unused_column_id() {
            // An older snapshot may still see rows.
            new.columns[position].frozen_default =
                Some(assign::initial(column, &state.context(&[], &arena)).to_value());
        }
    }
    rules::provide_derivations(new, &state.instance)
}

/// Gives a derivation to each generated column that some rows will lack. Says whether all could have one.
pub(super) fn derive_columns(old: &TableDef, new: &mut TableDef) -> bool {
    let is_lacked = |column: &ColumnDef| {
        let before = old.columns.iter().find(|before| before.id == column.id);
        column.is_generated() && before.is_none_or(|before| before.derivation.is_some())
    };
    let mut are_all_derived = true;
    for at in 0..new.columns.len() {
        if is_lacked(&new.columns[at]) {
            new.columns[at].derivation = formula::derivation(&new.columns[at], new, is_lacked);
            are_all_derived &= new.columns[at].derivation.is_some();
        }
    }
    are_all_derived
}

fn added_value<'a>(
    column: &'a ColumnDef,
    position: usize,
    rules: &'a RowRules,
    row: &[Datum<'a>],
    number: u64,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    match rules.computed(position, row, number, cx)? {
        Some(value) => Ok(value),
        // A type's zero is not valid under every `sql_mode`, though MySQL lets a TIMESTAMP's pass.
        None if column.default.is_none() && column.ty.temporal_kind() != Some(TemporalKind::Timestamp) => {
            assign::converted(assign::initial(column, cx), &column.ty, column, number, cx)
        }
        None => Ok(assign::initial(column, cx)),
    }
}

/// What a column was before.
#[derive(Clone, Copy)]
struct Source {
    position: usize,
    ty: SqlType,
    is_unchanged: bool,
}

/// One thread's means of giving a job's rows their new columns, and of checking them.
pub(super) struct Maker {
    state: State,
    rules: RowRules,
    rebuild: Option<Rebuild>,
}

impl Maker {
    pub fn new(job: &Job, alter: &AlterTable<'_>, state: &State) -> Result<Self> {
        let (old, new) = (job.old(), job.table().def());
        state.store().recover_counters(old)?;
        let last = last_auto_value(alter).unwrap_or_else(|| old.auto_increment().last());
        let is_copy = Work::of(old, new, alter, state.settings.foreign_key_checks).counts_rows;
        let rebuild = job.spec().rewrite.as_ref().map(|_| Rebuild::new(old.def(), new, last, is_copy));
        Ok(Self { state: state.for_assistant()?, rules: RowRules::new(new, state)?, rebuild })
    }

    pub fn diagnostics(&self) -> &Diagnostics {
        &self.state.diagnostics
    }
}

impl RowMaker for Maker {
    fn make<'a>(&'a mut self, row: &'a [Datum<'a>], number: u64, arena: &'a Bump) -> Result<&'a [Datum<'a>]> {
        let cx = self.state.context(&[], arena);
        let row = match &mut self.rebuild {
            Some(rebuild) => rebuild.convert((row, number), &self.rules, &self.state, &cx)?,
            None => row,
        };
        self.rules.check(row, &cx).map(|()| row)
    }

    fn counter(&mut self) -> Option<&mut u64> {
        self.rebuild.as_mut()?.counter.as_mut().map(|(_, last)| last)
    }
}

struct Rebuild {
    columns: Vec<ColumnDef>,
    sources: Vec<Option<Source>>,
    /// The column that has just become AUTO_INCREMENT, and its highest value so far.
    counter: Option<(usize, u64)>,
    is_copy: bool,
}

impl Rebuild {
    /// `is_copy` says that MySQL would copy the table.
    fn new(old: &TableDef, new: &TableDef, last_auto_value: u64, is_copy: bool) -> Self {
        let source = |column: &ColumnDef| {
            let (position, before) =
                old.columns.iter().enumerate().find(|(_, before)| before.id == column.id)?;
            let is_unchanged =
                (before.ty, before.style, before.nullable) == (column.ty, column.style, column.nullable);
            Some(Source { position, ty: before.ty, is_unchanged })
        };
        let sources: Vec<_> = new.columns.iter().map(source).collect();
        let counted = new.auto_increment_position();
        let counted = counted
            .filter(|&at| sources[at].is_none_or(|source| !old.columns[source.position].auto_increment));
        Self {
            columns: new.columns.clone(),
            sources,
            counter: counted.map(|at| (at, last_auto_value)),
            is_copy,
        }
    }

    fn carried<'a>(
        &self,
        (value, number): (Datum<'a>, u64),
        from: &SqlType,
        column: &ColumnDef,
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        if value.is_null() && !column.nullable && !column.auto_increment {
            let is_in_place = !self.is_copy && cx.diagnostics.is_strict();
            let loss = if is_in_place {
                errors::invalid_null()
            } else {
                errors::truncated_in_copy(&column.name, number)
            };
            return cx.diagnostics.warn(loss).map(|()| column.ty.zero().as_datum().copy_into(cx.arena));
        }
        assign::converted(value, from, column, number, cx).map_err(|error| match (from, column.ty) {
            (SqlType::VarChar { .. }, SqlType::VarChar { .. }) if error.code() == DATA_TOO_LONG => {
                errors::truncated_in_copy(&column.name, number)
            }
            _ => error,
        })
    }

    fn convert<'a>(
        &'a mut self,
        (old, number): (&[Datum<'a>], u64),
        rules: &'a RowRules,
        state: &State,
        cx: &Context<'a>,
    ) -> Result<&'a [Datum<'a>]> {
        let arena = cx.arena;
        let row = arena.alloc_slice_fill_copy(self.columns.len(), Datum::Null);
        for ((value, column), source) in row.iter_mut().zip(&self.columns).zip(&self.sources) {
            *value = match source {
                _ if column.is_generated() => Datum::Null,
                Some(source) if source.is_unchanged => old[source.position],
                Some(source) => self.carried((old[source.position], number), &source.ty, column, cx)?,
                None => assign::initial(column, cx).copy_into(arena),
            };
        }
        if let Some((at, last)) = &mut self.counter {
            let keeps_zero = self.sources[*at].is_some()
                && state.settings.sql_mode.contains(SqlMode::NO_AUTO_VALUE_ON_ZERO);
            match row[*at].as_integer() {
                Some(given) if given != 0 || keeps_zero => {
                    *last = (*last).max(u64::try_from(given).unwrap_or(0))
                }
                _ => {
                    let stride = state.settings.stride();
                    *last = match number == 1 && !self.is_copy {
                        true => stride.first_in_place(*last),
                        false => stride.first_above(*last),
                    };
                    row[*at] = assign::converted(
                        Datum::UInt(*last),
                        &SqlType::UBIGINT,
                        &self.columns[*at],
                        number,
                        cx,
                    )?;
                }
            }
        }
        for (at, column) in self.columns.iter().enumerate() {
            if column.is_generated() || (self.sources[at].is_none() && !column.auto_increment) {
                row[at] = added_value(column, at, rules, row, number, cx)?;
            }
        }
        Ok(row)
    }
}
