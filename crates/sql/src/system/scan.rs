//! Reading a system table, for a query or for SHOW, and no more of it than either needs.

use varve_types::{Charset, ColumnMeta, Datum, Result, SqlType, Value};

use super::types::UNUSED;
use super::{Consumer, Rows, SystemTable};
use crate::directory::{self, Names, Object, Selection};
use crate::listing::Listing;
use crate::session::State;

/// The columns that hold the database of the object which a row describes.
const DATABASE_COLUMNS: [&str; 4] = ["TABLE_SCHEMA", "CONSTRAINT_SCHEMA", "INDEX_SCHEMA", "SCHEMA_NAME"];
/// More than any name has.
const SOUGHT_BYTES: usize = 512;

/// One use of a system table in a query.
pub(crate) struct SystemScan {
    pub table: &'static SystemTable,
    /// For each column, whether the query mentions it.
    pub is_read: Vec<bool>,
    /// For each argument, a column. A row is of use only if each such column equals one of its arguments.
    /// The query still tests that, so the table is free to give other rows too.
    pub sought_columns: Vec<usize>,
}

impl SystemScan {
    pub fn of(table: &'static SystemTable) -> Self {
        Self { table, is_read: vec![false; table.width()], sought_columns: Vec::new() }
    }

    /// Gives rows to `out` until it returns false.
    pub fn produce(&self, arguments: &[Datum<'_>], state: &State, out: Consumer<'_>) -> Result<()> {
        let sought = self.sought_columns.iter().copied().zip(arguments.iter().map(as_name)).collect();
        let mut rows = Rows { is_read: self.is_read.clone(), sought, ..Rows::new(self.table, state, out) };
        (self.table.rows)(state, &mut rows)
    }
}

/// Comparisons ignore the spaces at the end, and no name has any.
fn as_name(value: &Datum<'_>) -> String {
    value.with_text(|text| {
        let length = text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        String::from_utf8_lossy(&text[..length.min(SOUGHT_BYTES)]).into_owned()
    })
}

/// The heading that SHOW gives a column, and the column.
pub(crate) type Shown<'a> = &'a [(&'a str, &'a str)];

impl SystemTable {
    fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().copied().flatten().position(|&(name, _)| name == column)
    }

    /// Some columns of every row.
    pub fn show(&self, shown: Shown<'_>, state: &State) -> Result<Listing> {
        self.show_some(shown, state, |rows| (self.rows)(state, rows))
    }

    /// Some columns of the rows that `fill` gives.
    pub fn show_some(
        &self,
        shown: Shown<'_>,
        state: &State,
        fill: impl FnOnce(&mut Rows<'_>) -> Result<()>,
    ) -> Result<Listing> {
        let places: Vec<usize> =
            shown.iter().map(|(_, column)| self.position(column).expect("a column of this table")).collect();
        let all: Vec<ColumnMeta> = self.columns().collect();
        let heading = |(&(heading, _), &at): (&(&str, &str), &usize)| {
            let ty = match all[at].ty {
                ty if ty == UNUSED => SqlType::Null,
                ty => ty,
            };
            ColumnMeta::computed(heading, ty, true)
        };
        let mut listing =
            Listing { columns: shown.iter().zip(&places).map(heading).collect(), rows: Vec::new() };
        let mut keep = |row: &[Datum<'_>]| {
            listing.rows.push(places.iter().map(|&at| row[at].to_value()).collect());
            Ok(true)
        };
        let is_read = (0..all.len()).map(|at| places.contains(&at)).collect();
        fill(&mut Rows { is_read, ..Rows::new(self, state, &mut keep) })?;
        Ok(listing)
    }
}

impl Rows<'_> {
    /// Whether the reader will look at any of these columns. If not, what is costly to find may be left NULL.
    pub(super) fn needs(&self, columns: &[&str]) -> bool {
        columns.iter().filter_map(|column| self.table.position(column)).any(|at| self.is_read[at])
    }

    /// The only values of the column that the reader has a use for.
    pub(super) fn sought(&self, column: &str) -> Names {
        let at = self.table.position(column)?;
        let names = self.sought.iter().filter(|(column, _)| *column == at).map(|(_, name)| name.clone());
        Some(names.collect()).filter(|_| self.sought.iter().any(|(column, _)| *column == at))
    }

    /// The only databases and tables that the reader has a use for.
    pub(super) fn selection(&self) -> Selection {
        let databases = DATABASE_COLUMNS.iter().find_map(|column| self.sought(column));
        Selection { databases, objects: self.sought("TABLE_NAME") }
    }

    pub(super) fn describe_each(
        &mut self,
        selection: &Selection,
        describe: impl Fn(&Object, &mut Self) -> Result<()>,
    ) -> Result<()> {
        for object in directory::objects(selection, self.state) {
            if !self.are_wanted() {
                break;
            }
            describe(&object, self)?;
        }
        Ok(())
    }
}

/// A cell as a column of type `ty` holds it. Cells know only UTF-8 and unsigned numbers.
pub(super) fn fit(value: &mut Value, ty: &SqlType) {
    match (&*value, *ty) {
        (Value::UInt(number), SqlType::Int { unsigned: false, .. }) => {
            *value = Value::Int(i64::try_from(*number).unwrap_or(i64::MAX));
        }
        (Value::Bytes(labels), SqlType::Enum(members)) => {
            let found = labels.split(|&byte| byte == b',').filter_map(|label| members.find(label));
            *value = Value::Member(members, found.fold(0, |all, one| all | one));
        }
        (Value::Bytes(text), _) if let Some(collation) = ty.collation().filter(|_| !text.is_ascii()) => {
            *value = Value::Bytes(collation.charset().convert(text, Charset::Utf8mb4).text.into_owned());
        }
        _ => {}
    }
}
