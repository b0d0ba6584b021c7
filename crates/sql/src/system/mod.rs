//! The tables of `information_schema`. Each is a list of columns and a function that gives its rows, which is
//! called whenever a statement reads the table. To the planner it is a derived table.

mod varve;

use varve_types::{Collation, ColumnMeta, Datum, Error, Result, SqlType, Value};

use crate::listing::Cell;
use crate::session::State;

pub(crate) const DATABASE: &str = "information_schema";

/// In order of name.
pub(crate) static TABLES: &[&SystemTable] =
    &[&varve::KEYSPACES, &varve::LEVELS, &varve::STALLS, &varve::TABLES];

/// The name of a database or a table, in which case matters.
const OBJECT_NAME: SqlType = SqlType::VarChar { chars: 64, collation: Collation::Utf8mb4NoPadBin };
const NAME: SqlType = SqlType::varchar(64);

type Columns = &'static [(&'static str, SqlType)];

pub(crate) struct SystemTable {
    pub name: &'static str,
    /// In stretches, which tables may share.
    columns: &'static [Columns],
    rows: fn(&State, &mut Rows<'_>) -> Result<()>,
}

pub(crate) fn is_database(name: &str) -> bool {
    name.eq_ignore_ascii_case(DATABASE)
}

/// MySQL has many that Varve lacks, so none is called unknown.
pub(crate) fn table_named(name: &str) -> Result<&'static SystemTable> {
    let found = TABLES.iter().find(|table| table.name.eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| Error::unsupported(format_args!("the table {DATABASE}.{name}")))
}

impl SystemTable {
    pub fn columns(&self) -> impl Iterator<Item = ColumnMeta> {
        self.columns.iter().copied().flatten().map(|&(name, ty)| ColumnMeta::computed(name, ty, true))
    }

    pub fn width(&self) -> usize {
        self.columns.iter().map(|stretch| stretch.len()).sum()
    }

    /// Gives rows to `out` until it returns false.
    pub fn produce(&self, state: &State, out: &mut dyn FnMut(&[Datum<'_>]) -> Result<bool>) -> Result<()> {
        (self.rows)(state, &mut Rows { state, width: self.width(), row: Vec::new(), out: Some(out) })
    }
}

type Consumer<'a> = &'a mut dyn FnMut(&[Datum<'_>]) -> Result<bool>;

/// Takes a system table's rows, one at a time.
struct Rows<'a> {
    state: &'a State,
    width: usize,
    row: Vec<Value>,
    /// Absent once the reader has had enough.
    out: Option<Consumer<'a>>,
}

impl Rows<'_> {
    /// Adds to the current row.
    fn cells(&mut self, cells: &[&dyn Cell]) -> &mut Self {
        self.row.extend(cells.iter().map(|cell| cell.to_value()));
        self
    }

    fn end_row(&mut self) -> Result<()> {
        assert_eq!(self.row.len(), self.width, "a row has one value for each column");
        if let Some(out) = &mut self.out
            && !out(&self.row.iter().map(Value::as_datum).collect::<Vec<_>>())?
        {
            self.out = None;
        }
        self.row.clear();
        self.state.connection.signal.check()
    }

    /// A table whose rows are many or costly stops when they are not.
    fn are_wanted(&self) -> bool {
        self.out.is_some()
    }
}
