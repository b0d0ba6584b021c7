//! Definitions of databases and tables, as the catalog stores them.
//!
//! These are written to disk as JSON: a field that is added later needs a default.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};
use varve_types::temporal::Clock;
use varve_types::{Collation, Datum, Destination, Diagnostics, NumberStyle, Result, SqlType, Value};

/// Whether two column or index names are the same. Unlike table names, they ignore case.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DatabaseDef {
    pub name: String,
    pub collation: Collation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableDef {
    /// Given by the store, like the numbers of indexes. The rows are kept under this number.
    pub id: u32,
    pub database: String,
    pub name: String,
    pub columns: Vec<ColumnDef>,
    /// The primary key comes first. A table without one orders its rows by a hidden counter.
    pub indexes: Vec<IndexDef>,
    pub collation: Collation,
    pub comment: String,
    /// Written into each row.
    pub layout_version: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnDef {
    /// Never reused within a table.
    pub id: u32,
    pub name: String,
    pub ty: SqlType,
    pub nullable: bool,
    /// `None` when an INSERT must give a value.
    pub default: Option<Value>,
    pub auto_increment: bool,
    /// Declared as BOOL or TINYINT(1), which drivers map to a boolean.
    pub is_boolean: bool,
    #[serde(default)]
    pub style: NumberStyle,
    /// The definition named a character set or a collation, so it is shown with them.
    pub names_collation: bool,
    pub comment: String,
    /// `SELECT *` and an INSERT without a column list skip a column that is not.
    #[serde(default = "yes")]
    pub is_visible: bool,
    /// It holds the values of a functional index. It is not visible, and no statement can name it.
    #[serde(default)]
    pub is_hidden: bool,
}

impl ColumnDef {
    /// `value`, of type `from`, as the column stores it. NULL passes through. `row` counts from one, for
    /// messages.
    #[inline]
    pub fn convert<'a>(
        &self,
        value: Datum<'a>,
        from: &SqlType,
        row: u64,
        diagnostics: &Diagnostics,
        clock: &dyn Clock,
        arena: &'a Bump,
    ) -> Result<Datum<'a>> {
        let at = Destination { column: &self.name, row };
        let value = varve_types::recode_for_column(value, from, &self.ty, &at, diagnostics, arena)?;
        self.style.convert(value, &self.ty, &at, diagnostics, clock, arena)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexDef {
    pub id: u32,
    pub name: String,
    pub kind: IndexKind,
    pub columns: Vec<KeyColumn>,
    pub comment: String,
    /// The planner ignores an index that is not.
    #[serde(default = "yes")]
    pub is_visible: bool,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum IndexKind {
    Primary,
    Unique,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyColumn {
    /// The column's place in [`TableDef::columns`].
    pub position: usize,
    pub descending: bool,
    /// Only this many characters of the column are in the key.
    #[serde(default)]
    pub prefix: Option<u32>,
}

impl TableDef {
    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| !column.is_hidden && same_name(&column.name, name))
    }

    pub fn index(&self, name: &str) -> Option<&IndexDef> {
        self.indexes.iter().find(|index| same_name(&index.name, name))
    }

    pub fn primary_key(&self) -> Option<&IndexDef> {
        self.indexes.first().filter(|index| index.kind == IndexKind::Primary)
    }

    /// MySQL's order: the primary key, unique keys that cannot hold NULL, other unique keys, the rest.
    pub fn sort_indexes(&mut self) {
        let columns = &self.columns;
        self.indexes.sort_by_key(|index| {
            let is_nullable = index.columns.iter().any(|key| columns[key.position].nullable);
            (index.kind, index.kind == IndexKind::Unique && is_nullable)
        });
    }

    pub fn auto_increment_position(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.auto_increment)
    }
}
