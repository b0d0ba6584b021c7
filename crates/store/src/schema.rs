//! Definitions of databases and tables, as the catalog stores them.
//!
//! These are written to disk as JSON: a field that is added later needs a default.

use std::collections::BTreeMap;

use bumpalo::Bump;
use serde::{Deserialize, Serialize};
use varve_types::temporal::Clock;
use varve_types::{Collation, Datum, Destination, Diagnostics, NumberStyle, Result, SqlType, Value};

use crate::derivation::Derivation;
use crate::expiry::Ttl;
use crate::histogram::HistogramSlot;
use crate::keyspaces::{Compaction, Compression, Storage};
use crate::program::TriggerDef;

/// Whether two column or index names are the same. Unlike table names, they ignore case.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// Whether a database is one that no client can name, and that holds a session's temporary table.
#[inline]
pub fn is_hidden_database(name: &str) -> bool {
    name.contains('\0')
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
    /// The primary key comes first. See [`Self::clustering_key`].
    pub indexes: Vec<IndexDef>,
    pub collation: Collation,
    pub comment: String,
    /// In microseconds since 1970. Older catalogs lack it.
    #[serde(default)]
    pub created: Option<i64>,
    /// Written into each row.
    pub layout_version: u32,
    /// The layouts of versions before `layout_version`, in order. The store keeps them.
    #[serde(default)]
    pub old_layouts: Vec<Vec<Field>>,
    /// In order of name, as are the foreign keys.
    #[serde(default)]
    pub checks: Vec<CheckDef>,
    #[serde(default)]
    pub foreign_keys: Vec<ForeignKeyDef>,
    /// It has no primary key, and its first index takes the place of one.
    #[serde(default)]
    pub clusters_by_unique_key: bool,
    /// Options of other engines, with their values. They are kept only to be shown.
    #[serde(default)]
    pub tuning: BTreeMap<String, String>,
    /// A change to this, or to the next two, takes a rewrite.
    #[serde(default)]
    pub compaction: Compaction,
    #[serde(default)]
    pub compression: Compression,
    #[serde(default)]
    pub ttl: Option<Ttl>,
    /// By event, then by timing, then in the order that they fire.
    #[serde(default)]
    pub triggers: Vec<TriggerDef>,
}

/// A column as one version of a table's rows holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub column_id: u32,
    pub ty: SqlType,
    pub nullable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnDef {
    /// No other column of any layout has it.
    pub id: u32,
    pub name: String,
    pub ty: SqlType,
    pub nullable: bool,
    /// A constant default.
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
    #[serde(default)]
    pub formula: Option<Formula>,
    /// ON UPDATE CURRENT_TIMESTAMP
    #[serde(default)]
    pub stamps_updates: bool,
    /// The value in rows that were written before the column was added.
    #[serde(default)]
    pub frozen_default: Option<Value>,
    /// For a virtual column, how such rows get their values instead.
    #[serde(default)]
    pub derivation: Option<Derivation>,
    #[serde(default, skip_serializing_if = "HistogramSlot::is_empty")]
    pub histogram: HistogramSlot,
}

/// How a column's value is computed. An expression is SQL text that reads the same in every session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Formula {
    /// DEFAULT CURRENT_TIMESTAMP
    DefaultNow,
    Default(String),
    /// Rows hold its value like any other, even if it was declared virtual.
    Generated {
        expression: String,
        is_virtual: bool,
    },
}

impl ColumnDef {
    /// A visible column with no attributes.
    pub fn new(id: u32, name: &str, ty: SqlType, nullable: bool) -> Self {
        Self {
            id,
            name: name.to_owned(),
            ty,
            nullable,
            default: nullable.then_some(Value::Null),
            auto_increment: false,
            is_boolean: false,
            style: NumberStyle::default(),
            names_collation: false,
            comment: String::new(),
            is_visible: true,
            is_hidden: false,
            formula: None,
            stamps_updates: false,
            frozen_default: None,
            derivation: None,
            histogram: HistogramSlot::default(),
        }
    }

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

    /// Whether an INSERT must give it a value.
    pub fn lacks_default(&self) -> bool {
        self.default.is_none() && self.formula.is_none() && !self.auto_increment
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.formula, Some(Formula::Generated { .. }))
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self.formula, Some(Formula::Generated { is_virtual: true, .. }))
    }

    /// The text of its default expression, or of what generates it.
    pub fn expression(&self) -> Option<&str> {
        match self.formula.as_ref()? {
            Formula::DefaultNow => None,
            Formula::Default(expression) | Formula::Generated { expression, .. } => Some(expression),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckDef {
    pub name: String,
    pub expression: String,
    pub is_enforced: bool,
}

/// It names its parent, which need not exist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignKeyDef {
    pub name: String,
    pub columns: Vec<String>,
    pub parent: QualifiedName,
    pub parent_columns: Vec<String>,
    pub on_delete: ReferenceAction,
    pub on_update: ReferenceAction,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct QualifiedName {
    pub database: String,
    pub name: String,
}

impl QualifiedName {
    pub fn new(database: &str, name: &str) -> Self {
        Self { database: database.to_owned(), name: name.to_owned() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReferenceAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    /// As in InnoDB, it restricts.
    SetDefault,
}

impl ReferenceAction {
    pub fn changes_child(self) -> bool {
        matches!(self, Self::Cascade | Self::SetNull)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexDef {
    /// Zero until the store has built it.
    pub id: u32,
    pub name: String,
    pub kind: IndexKind,
    pub columns: Vec<KeyColumn>,
    pub comment: String,
    /// The planner ignores an index that is not.
    #[serde(default = "yes")]
    pub is_visible: bool,
    /// It was made for a foreign key, and goes when another index can serve that.
    #[serde(default)]
    pub is_implicit: bool,
    /// It was declared USING BTREE, and is shown so.
    #[serde(default)]
    pub names_type: bool,
}

impl IndexDef {
    /// A visible index with no attributes, that has yet to be built.
    pub fn plain(name: &str, columns: Vec<KeyColumn>) -> Self {
        Self {
            id: 0,
            name: name.to_owned(),
            kind: IndexKind::Plain,
            columns,
            comment: String::new(),
            is_visible: true,
            is_implicit: false,
            names_type: false,
        }
    }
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
    /// With no columns.
    pub fn new(database: &str, name: &str, collation: Collation) -> Self {
        Self {
            id: 0,
            database: database.to_owned(),
            name: name.to_owned(),
            columns: Vec::new(),
            indexes: Vec::new(),
            collation,
            comment: String::new(),
            created: None,
            layout_version: 0,
            old_layouts: Vec::new(),
            checks: Vec::new(),
            foreign_keys: Vec::new(),
            clusters_by_unique_key: false,
            tuning: BTreeMap::new(),
            compaction: Compaction::default(),
            compression: Compression::default(),
            ttl: None,
            triggers: Vec::new(),
        }
    }

    pub fn storage(&self) -> Storage {
        Storage { compaction: self.compaction, compression: self.compression, expires: self.ttl.is_some() }
    }

    pub fn qualified_name(&self) -> QualifiedName {
        QualifiedName::new(&self.database, &self.name)
    }

    /// The indexes that start with the whole of each of `columns`, as a foreign key needs.
    pub fn indexes_led_by<'t>(&'t self, columns: &'t [String]) -> impl Iterator<Item = &'t IndexDef> {
        let is = |(key, name): (&KeyColumn, &String)| {
            key.prefix.is_none() && same_name(&self.columns[key.position].name, name)
        };
        self.indexes.iter().filter(move |index| {
            index.columns.len() >= columns.len() && index.columns.iter().zip(columns).all(is)
        })
    }

    /// An id that neither a column nor an old layout has.
    pub fn unused_column_id(&self) -> u32 {
        let old = self.old_layouts.iter().flatten().map(|field| field.column_id);
        self.columns.iter().map(|column| column.id).chain(old).max().map_or(0, |id| id + 1)
    }

    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| !column.is_hidden && same_name(&column.name, name))
    }

    pub fn index(&self, name: &str) -> Option<&IndexDef> {
        self.indexes.iter().find(|index| same_name(&index.name, name))
    }

    pub fn primary_key(&self) -> Option<&IndexDef> {
        self.indexes.first().filter(|index| index.kind == IndexKind::Primary)
    }

    /// The index that holds the rows. Without one, they are ordered by a hidden counter.
    pub fn clustering_key(&self) -> Option<&IndexDef> {
        self.indexes.first().filter(|index| index.kind == IndexKind::Primary || self.clusters_by_unique_key)
    }

    pub fn secondary_indexes(&self) -> &[IndexDef] {
        &self.indexes[usize::from(self.clustering_key().is_some())..]
    }

    /// The primary key, or else the unique key that MySQL reports as one, since it holds no NULL.
    pub fn stand_in_primary_key(&self) -> Option<&IndexDef> {
        let is_firm = |key: &KeyColumn| {
            let column = &self.columns[key.position];
            !column.nullable && !column.is_virtual() && key.prefix.is_none()
        };
        let first = self.indexes.first().filter(|index| index.kind == IndexKind::Unique);
        self.primary_key().or(first.filter(|index| index.columns.iter().all(is_firm)))
    }

    /// MySQL's order: the primary key, unique keys that cannot hold NULL, other unique keys, the rest.
    pub fn sort_indexes(&mut self) {
        let columns = &self.columns;
        self.indexes.sort_by_key(|index| {
            let is_nullable = index.columns.iter().any(|key| columns[key.position].nullable);
            let has_prefix = index.columns.iter().any(|key| key.prefix.is_some());
            (index.kind, (index.kind == IndexKind::Unique).then_some((is_nullable, has_prefix)))
        });
    }

    pub fn auto_increment_position(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.auto_increment)
    }
}
