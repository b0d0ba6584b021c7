//! The tables of `information_schema`, `mysql` and `performance_schema`. Each is a list of columns and a function that
//! gives its rows, which is called whenever a statement reads the table. To the planner it is a derived table.

mod absent;
pub(crate) mod columns;
mod constraints;
mod grant_tables;
mod histograms;
mod innodb;
pub(crate) mod mysql;
pub(crate) mod performance;
mod privileges;
mod processes;
pub(crate) mod programs;
mod resources;
mod scan;
pub(crate) mod server;
pub(crate) mod statistics;
pub(crate) mod tables;
mod types;
mod varve;
mod views;

use varve_types::temporal::{Temporal, TemporalKind, TimeZone};
use varve_types::{ColumnMeta, Datum, Error, Result, SqlType, Value};

pub(crate) use absent::EVENTS;
pub(crate) use scan::{Shown, SystemScan};

use crate::directory::Object;
use crate::errors;
use crate::listing::Cell;
use crate::session::State;

pub(crate) const DATABASE: &str = "information_schema";

/// In order of name.
pub(crate) static TABLES: &[&SystemTable] = &[
    &server::CHARACTER_SETS,
    &constraints::CHECK_CONSTRAINTS,
    &server::COLLATIONS,
    &server::COLLATION_CHARACTER_SET_APPLICABILITY,
    &columns::COLUMNS,
    &privileges::COLUMN_PRIVILEGES,
    &histograms::COLUMN_STATISTICS,
    &server::ENGINES,
    &absent::EVENTS,
    &absent::FILES,
    &innodb::METRICS,
    &innodb::TABLES,
    &innodb::TABLESPACES,
    &server::KEYWORDS,
    &constraints::KEY_COLUMN_USAGE,
    &programs::PARAMETERS,
    &tables::PARTITIONS,
    &processes::PROCESSLIST,
    &constraints::REFERENTIAL_CONSTRAINTS,
    &resources::GROUPS,
    &programs::ROUTINES,
    &tables::SCHEMATA,
    &privileges::SCHEMA_PRIVILEGES,
    &statistics::STATISTICS,
    &tables::TABLES,
    &constraints::TABLE_CONSTRAINTS,
    &privileges::TABLE_PRIVILEGES,
    &programs::TRIGGERS,
    &privileges::USER_PRIVILEGES,
    &resources::ACCOUNT_USAGE,
    &resources::GROUP_USAGE,
    &varve::KEYSPACES,
    &varve::LEVELS,
    &processes::PROCESSES,
    &resources::GROUP_LIMITS,
    &varve::STALLS,
    &resources::STATEMENT_USAGE,
    &varve::TABLES,
    &views::VIEWS,
];

/// The standard's level above databases, of which there is one.
const CATALOG: &str = "def";

/// The name of a database or a table, in which case matters.
pub(crate) const OBJECT_NAME: SqlType = types::exact(64);
const NAME: SqlType = types::varchar(64);

type Columns = &'static [(&'static str, SqlType)];

const OBJECT: Columns =
    &[("TABLE_CATALOG", OBJECT_NAME), ("TABLE_SCHEMA", OBJECT_NAME), ("TABLE_NAME", OBJECT_NAME)];

pub(crate) struct SystemTable {
    pub name: &'static str,
    /// In stretches, which tables may share.
    columns: &'static [Columns],
    rows: fn(&State, &mut Rows<'_>) -> Result<()>,
}

pub(crate) fn is_database(name: &str) -> bool {
    name.eq_ignore_ascii_case(DATABASE)
}

/// MySQL makes most of them views, and a few as it always has.
pub(crate) fn is_view(name: &str) -> bool {
    !(matches!(name, "ENGINES" | "PROCESSLIST")
        || name.ends_with("_PRIVILEGES")
        || name.starts_with("INNODB_"))
}

/// MySQL has many that Varve lacks, so none is called unknown.
pub(crate) fn table_named(name: &str) -> Result<&'static SystemTable> {
    let found = TABLES.iter().find(|table| table.name.eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| Error::unsupported(format_args!("the table {DATABASE}.{name}")))
}

/// Fails if the database is one whose tables no statement can change, whatever its privileges.
pub(crate) fn refuse_change(database: &str, state: &State) -> Result<()> {
    match database {
        mysql::DATABASE => Err(errors::mysql_is_read_only()),
        _ if is_database(database) || database == performance::DATABASE => {
            Err(state.database_denied(database))
        }
        _ => Ok(()),
    }
}

impl SystemTable {
    pub fn database(&self) -> &'static str {
        let unlisted = [(mysql::DATABASE, mysql::TABLES), (performance::DATABASE, performance::TABLES)];
        let holder =
            unlisted.iter().find(|(_, tables)| tables.iter().any(|&table| std::ptr::eq(table, self)));
        holder.map_or(DATABASE, |&(name, _)| name)
    }

    pub fn columns(&self) -> impl Iterator<Item = ColumnMeta> {
        let declared = self.columns.iter().copied().flatten();
        declared.map(|&(name, ty)| ColumnMeta::computed(name, types::resolved(name, ty), true))
    }

    pub fn width(&self) -> usize {
        self.columns.iter().map(|stretch| stretch.len()).sum()
    }
}

/// The value of a TIMESTAMP column.
pub(crate) fn instant(micros: i64, digits: u8) -> Option<Temporal> {
    TimeZone::utc().local(micros).map(|at| Temporal::new(TemporalKind::Timestamp, digits, at))
}

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "YES" } else { "NO" }
}

type Consumer<'a> = &'a mut dyn FnMut(&[Datum<'_>]) -> Result<bool>;

/// Takes a system table's rows, one at a time.
pub(crate) struct Rows<'a> {
    table: &'a SystemTable,
    state: &'a State,
    types: Vec<SqlType>,
    is_read: Vec<bool>,
    /// Columns, each with one of the values that the reader seeks in it.
    sought: Vec<(usize, String)>,
    row: Vec<Value>,
    /// Absent once the reader has had enough.
    out: Option<Consumer<'a>>,
}

impl<'a> Rows<'a> {
    fn new(table: &'a SystemTable, state: &'a State, out: Consumer<'a>) -> Self {
        let (types, is_read) = (table.columns().map(|column| column.ty).collect(), vec![true; table.width()]);
        Self { table, state, types, is_read, sought: Vec::new(), row: Vec::new(), out: Some(out) }
    }

    /// Adds to the current row.
    fn cells(&mut self, cells: &[&dyn Cell]) -> &mut Self {
        self.row.extend(cells.iter().map(|cell| cell.to_value()));
        self
    }

    /// Adds the columns of [`OBJECT`].
    fn object(&mut self, object: &Object) -> &mut Self {
        self.cells(&[&CATALOG, &object.database(), &object.name()])
    }

    fn end_row(&mut self) -> Result<()> {
        assert_eq!(self.row.len(), self.types.len(), "a row has one value for each column");
        self.row.iter_mut().zip(&self.types).for_each(|(value, ty)| scan::fit(value, ty));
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
