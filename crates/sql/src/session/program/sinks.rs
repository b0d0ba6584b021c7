//! Where the rows and the outputs of a program's statements go.

use std::sync::Arc;

use varve_store::Reservation;
use varve_syntax::ast::{Expr, ExprKind};
use varve_types::{ColumnMeta, Datum, Result, SqlType, Value};

use super::frame::heap_bytes;
use crate::errors;
use crate::outcome::RowSink;
use crate::session::State;

/// Gives values to the variables of CALL or GET DIAGNOSTICS. Whoever supplied a placeholder is behind `sink`.
pub(super) fn deliver<'a>(
    outputs: impl Iterator<Item = (&'a Expr<'a>, ColumnMeta, Datum<'a>)>,
    state: &State,
    sink: &mut dyn RowSink,
) -> Result<()> {
    let (mut places, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (variable, column, value) in outputs {
        let value = if let Datum::Temporal(it) = value {
            Datum::Temporal(it.in_zone(&state.settings.time_zone))
        } else {
            value
        };
        if let ExprKind::UserVariable(name) = &variable.kind {
            state.user_variables.borrow_mut().set(name, value.to_value(), column.ty)?;
        } else if let ExprKind::Placeholder(place) = variable.kind {
            places.push(place);
            columns.push(column);
            values.push(value);
        }
    }
    if places.is_empty() { Ok(()) } else { sink.outputs(&places, &columns.into(), &values) }
}

/// Passes results on, and keeps the outputs.
pub(super) struct Relay<'s> {
    sink: &'s mut dyn RowSink,
    /// A result has begun, and has not been ended.
    pub is_open: bool,
    /// By the numbers of their placeholders.
    pub outputs: Vec<(usize, Value, SqlType)>,
}

impl<'s> Relay<'s> {
    pub fn to(sink: &'s mut dyn RowSink) -> Self {
        Self { sink, is_open: false, outputs: Vec::new() }
    }
}

impl RowSink for Relay<'_> {
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()> {
        self.is_open = true;
        self.sink.columns(columns)
    }

    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()> {
        self.sink.rows(width, values)
    }

    fn takes_several_results(&self) -> bool {
        self.sink.takes_several_results()
    }

    fn end_result(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_open) { self.sink.end_result() } else { Ok(()) }
    }

    fn outputs(&mut self, places: &[usize], columns: &Arc<[ColumnMeta]>, values: &[Datum<'_>]) -> Result<()> {
        let outputs = places.iter().zip(values).zip(columns.iter());
        self.outputs.extend(outputs.map(|((place, value), column)| (*place, value.to_value(), column.ty)));
        Ok(())
    }
}

/// A query's rows, for a cursor or for INTO.
pub(super) struct Gathered {
    pub columns: Arc<[ColumnMeta]>,
    values: Vec<Value>,
    /// How many of `values` have been fetched.
    fetched: usize,
    /// A second row is an error.
    is_single: bool,
    memory: Reservation,
}

impl Gathered {
    pub fn new(is_single: bool, state: &State) -> Self {
        Self {
            columns: Arc::default(),
            values: Vec::new(),
            fetched: 0,
            is_single,
            memory: state.reservation(),
        }
    }

    pub fn fetch(&mut self) -> Option<Vec<(Value, SqlType)>> {
        let row = self.values[self.fetched..].get_mut(..self.columns.len())?;
        self.fetched += row.len();
        Some(
            row.iter_mut()
                .zip(self.columns.iter())
                .map(|(value, it)| (std::mem::replace(value, Value::Null), it.ty))
                .collect(),
        )
    }
}

impl RowSink for Gathered {
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()> {
        self.columns = Arc::clone(columns);
        Ok(())
    }

    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()> {
        let is_surplus = self.is_single && self.values.len() + values.len() > width;
        let values = if is_surplus { &values[..width - self.values.len()] } else { values };
        self.memory.grow(values.iter().map(|value| 2 * size_of::<Value>() + heap_bytes(*value)).sum())?;
        self.values.extend(values.iter().map(Datum::to_value));
        if is_surplus { Err(errors::several_rows_into()) } else { Ok(()) }
    }
}
