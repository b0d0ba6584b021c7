//! A small result that is built whole, as those of SHOW, EXPLAIN and CHECK TABLE are.

use std::sync::Arc;

use varve_types::temporal::{Temporal, TimeZone};
use varve_types::{ColumnMeta, Datum, Result, SqlType, Value};

use crate::outcome::{Outcome, RowSink};

pub(crate) const TEXT: SqlType = SqlType::varchar(1024);
pub(crate) const NUMBER: SqlType = SqlType::UBIGINT;

pub(crate) struct Listing {
    pub columns: Vec<ColumnMeta>,
    pub rows: Vec<Vec<Value>>,
}

impl Listing {
    pub fn new(columns: &[(&str, SqlType)]) -> Self {
        let columns = columns.iter().map(|&(name, ty)| ColumnMeta::computed(name, ty, true)).collect();
        Self { columns, rows: Vec::new() }
    }

    pub fn of_text(names: &[&str]) -> Self {
        Self::new(&names.iter().map(|&name| (name, TEXT)).collect::<Vec<_>>())
    }

    pub fn push(&mut self, cells: &[&dyn Cell]) {
        assert_eq!(cells.len(), self.columns.len());
        self.rows.push(cells.iter().map(|cell| cell.to_value()).collect());
    }

    /// Turns the instants of its TIMESTAMP columns into the times that a client is shown.
    pub fn in_zone(mut self, zone: &TimeZone) -> Self {
        for value in self.rows.iter_mut().flatten() {
            if let Value::Temporal(time) = value {
                *time = time.in_zone(zone);
            }
        }
        self
    }

    pub fn send(self, sink: &mut dyn RowSink) -> Result<Outcome> {
        let width = self.columns.len();
        sink.columns(&Arc::from(self.columns))?;
        for row in &self.rows {
            sink.rows(width, &row.iter().map(Value::as_datum).collect::<Vec<Datum<'_>>>())?;
        }
        Ok(Outcome::rows())
    }
}

pub(crate) const NULL: Option<u64> = None;

/// Something that can stand in a listing.
pub(crate) trait Cell {
    fn to_value(&self) -> Value;
}

impl Cell for u64 {
    fn to_value(&self) -> Value {
        Value::UInt(*self)
    }
}

impl Cell for f64 {
    fn to_value(&self) -> Value {
        Value::Double(*self)
    }
}

impl Cell for Temporal {
    fn to_value(&self) -> Value {
        Value::Temporal(*self)
    }
}

impl Cell for &str {
    fn to_value(&self) -> Value {
        Value::Bytes(self.as_bytes().to_vec())
    }
}

impl Cell for String {
    fn to_value(&self) -> Value {
        self.as_str().to_value()
    }
}

impl<T: Cell> Cell for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, Cell::to_value)
    }
}
