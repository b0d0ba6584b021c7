//! The rules that a table sets for its rows, made ready to run: computed values, checks and foreign keys.
//!
//! The catalog keeps expressions as text. They are bound here, once for each plan, over the table's columns.

mod derived;
mod foreign_keys;
mod link;

use varve_expr::{Context, Expr};
use varve_store::{ColumnDef, Formula, TableDef};
use varve_syntax::parse_expression;
use varve_types::temporal::TemporalKind;
use varve_types::{Datum, Result, SqlType};

pub(crate) use derived::provide_derivations;
pub(crate) use foreign_keys::{ForeignKeys, sort_for_locking};
pub(crate) use link::{Link, can_refer};

use crate::exec::assign;
use crate::session::State;
use crate::{bind, errors};

/// Binds an expression of a table's definition. Its slots are the positions of columns.
pub(crate) fn bind(table: &TableDef, text: &str, state: &State) -> Result<Expr> {
    bind::over_table(table, &parse_expression(text)?, state)
}

/// The digits after the point of a type that can be set to CURRENT_TIMESTAMP.
pub(crate) fn clock_digits(ty: &SqlType) -> Option<u32> {
    match *ty {
        SqlType::Temporal { kind: TemporalKind::DateTime | TemporalKind::Timestamp, digits } => {
            Some(digits.into())
        }
        _ => None,
    }
}

/// A column, with the expression that gives it a value.
struct Computed {
    position: usize,
    column: ColumnDef,
    value: Expr,
}

impl Computed {
    fn new(position: usize, column: &ColumnDef, text: &str, table: &TableDef, state: &State) -> Result<Self> {
        let value = bind(table, text, state)?;
        let value = if column.ty.is_string() { value } else { value.numeric() };
        Ok(Self { position, column: column.clone(), value })
    }

    fn eval<'a>(&'a self, row: &[Datum<'a>], number: u64, cx: &Context<'a>) -> Result<Datum<'a>> {
        let value = assign::converted(self.value.eval(row, cx)?, &self.value.ty, &self.column, number, cx)?;
        assign::not_null(value, &self.column, cx)
    }
}

pub(crate) struct RowRules {
    /// Computed defaults and generated columns, in table order.
    formulas: Vec<Computed>,
    /// The columns that an update sets to the current time.
    stamps: Vec<Computed>,
    /// The enforced checks, with their names.
    checks: Vec<(String, Expr)>,
}

impl RowRules {
    pub fn new(table: &TableDef, state: &State) -> Result<Self> {
        let mut rules = Self { formulas: Vec::new(), stamps: Vec::new(), checks: Vec::new() };
        for (position, column) in table.columns.iter().enumerate() {
            let computed = |text: &str| Computed::new(position, column, text, table, state);
            let now = || computed(&format!("now({})", clock_digits(&column.ty).unwrap_or(0)));
            if column.stamps_updates {
                rules.stamps.push(now()?);
            }
            match &column.formula {
                None => {}
                Some(Formula::DefaultNow) => rules.formulas.push(now()?),
                Some(Formula::Default(expression) | Formula::Generated { expression, .. }) => {
                    rules.formulas.push(computed(expression)?)
                }
            }
        }
        for check in table.checks.iter().filter(|check| check.is_enforced) {
            rules.checks.push((check.name.clone(), bind(table, &check.expression, state)?));
        }
        Ok(rules)
    }

    /// What a column's formula gives, if it has one. `number` is the row's, for messages.
    pub fn computed<'a>(
        &'a self,
        position: usize,
        row: &[Datum<'a>],
        number: u64,
        cx: &Context<'a>,
    ) -> Result<Option<Datum<'a>>> {
        self.formulas.iter().find(|it| it.position == position).map(|it| it.eval(row, number, cx)).transpose()
    }

    /// Computes the generated columns.
    #[inline]
    pub fn generate<'a>(&'a self, row: &mut [Datum<'a>], number: u64, cx: &Context<'a>) -> Result<()> {
        self.complete(row, |_| true, number, cx)
    }

    /// Computes the generated columns, and the defaults of those that a new row was not given.
    #[inline]
    pub fn complete<'a>(
        &'a self,
        row: &mut [Datum<'a>],
        is_given: impl Fn(usize) -> bool,
        number: u64,
        cx: &Context<'a>,
    ) -> Result<()> {
        for formula in self.formulas.iter().filter(|it| it.column.is_generated() || !is_given(it.position)) {
            row[formula.position] = formula.eval(row, number, cx)?;
        }
        Ok(())
    }

    /// Sets the times of a row that has changed, but for those that the statement sets.
    #[inline]
    pub fn stamp<'a>(
        &'a self,
        row: &mut [Datum<'a>],
        is_given: impl Fn(usize) -> bool,
        number: u64,
        cx: &Context<'a>,
    ) -> Result<()> {
        for stamp in self.stamps.iter().filter(|it| !is_given(it.position)) {
            row[stamp.position] = stamp.eval(row, number, cx)?;
        }
        Ok(())
    }

    /// A check passes unless it is false.
    #[inline]
    pub fn check<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<()> {
        for (name, condition) in &self.checks {
            if condition.eval(row, cx)?.as_integer() == Some(0) {
                return Err(errors::check_violated(name));
            }
        }
        Ok(())
    }
}
