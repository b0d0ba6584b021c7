//! Primary, unique and foreign keys, and checks.

use varve_store::{Catalog, ForeignKeyDef, IndexDef, IndexKind, QualifiedName, TableDef};
use varve_types::Result;

use super::types::{ENUM, LONGTEXT, UINT, exact};
use super::{CATALOG, Columns, NAME, OBJECT, OBJECT_NAME, Rows, SystemTable, yes_or_no};
use crate::directory::{Object, Selection};
use crate::listing::NULL;
use crate::session::State;
use crate::show::create::{action_text, escaped};

const CONSTRAINT: Columns =
    &[("CONSTRAINT_CATALOG", OBJECT_NAME), ("CONSTRAINT_SCHEMA", OBJECT_NAME), ("CONSTRAINT_NAME", NAME)];

pub(super) static CHECK_CONSTRAINTS: SystemTable = SystemTable {
    name: "CHECK_CONSTRAINTS",
    columns: &[CONSTRAINT, &[("CHECK_CLAUSE", LONGTEXT)]],
    rows: checks,
};

pub(super) static KEY_COLUMN_USAGE: SystemTable = SystemTable {
    name: "KEY_COLUMN_USAGE",
    columns: &[
        CONSTRAINT,
        OBJECT,
        &[
            ("COLUMN_NAME", NAME),
            ("ORDINAL_POSITION", UINT),
            ("POSITION_IN_UNIQUE_CONSTRAINT", UINT),
            ("REFERENCED_TABLE_SCHEMA", OBJECT_NAME),
            ("REFERENCED_TABLE_NAME", OBJECT_NAME),
            ("REFERENCED_COLUMN_NAME", NAME),
        ],
    ],
    rows: key_columns,
};

pub(super) static REFERENTIAL_CONSTRAINTS: SystemTable = SystemTable {
    name: "REFERENTIAL_CONSTRAINTS",
    columns: &[
        CONSTRAINT,
        &[
            ("UNIQUE_CONSTRAINT_CATALOG", OBJECT_NAME),
            ("UNIQUE_CONSTRAINT_SCHEMA", OBJECT_NAME),
            ("UNIQUE_CONSTRAINT_NAME", NAME),
            ("MATCH_OPTION", ENUM),
            ("UPDATE_RULE", ENUM),
            ("DELETE_RULE", ENUM),
            ("TABLE_NAME", OBJECT_NAME),
            ("REFERENCED_TABLE_NAME", OBJECT_NAME),
        ],
    ],
    rows: references,
};

pub(super) static TABLE_CONSTRAINTS: SystemTable = SystemTable {
    name: "TABLE_CONSTRAINTS",
    columns: &[
        CONSTRAINT,
        &[
            ("TABLE_SCHEMA", OBJECT_NAME),
            ("TABLE_NAME", OBJECT_NAME),
            ("CONSTRAINT_TYPE", exact(11)),
            ("ENFORCED", exact(3)),
        ],
    ],
    rows: constraints,
};

fn checks(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    rows.describe_each_table(&rows.selection(), |table, rows| {
        let mut checks = table.checks.iter();
        checks
            .try_for_each(|it| rows.constraint(table, &it.name).cells(&[&escaped(&it.expression)]).end_row())
    })
}

fn constraints(_: &State, rows: &mut Rows<'_>) -> Result<()> {
    rows.describe_each_table(&rows.selection(), |table, rows| {
        let kind = |key: &IndexDef| if key.kind == IndexKind::Primary { "PRIMARY KEY" } else { "UNIQUE" };
        let keys = unique_keys(table).map(|key| (&key.name, kind(key), true));
        let foreign_keys = table.foreign_keys.iter().map(|key| (&key.name, "FOREIGN KEY", true));
        let checks = table.checks.iter().map(|check| (&check.name, "CHECK", check.is_enforced));
        keys.chain(foreign_keys).chain(checks).try_for_each(|(name, kind, is_enforced)| {
            rows.constraint(table, name);
            rows.cells(&[&table.database, &table.name, &kind, &yes_or_no(is_enforced)]).end_row()
        })
    })
}

fn key_columns(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let selection = narrowed_to_children(rows, "REFERENCED_TABLE_SCHEMA", &state.store().catalog());
    rows.describe_each_table(&selection, |table, rows| {
        for key in unique_keys(table) {
            let columns = key.columns.iter().map(|part| &table.columns[part.position]);
            for (number, column) in (1_u64..).zip(columns).filter(|(_, column)| !column.is_hidden) {
                rows.constraint(table, &key.name).cells(&[&CATALOG, &table.database, &table.name]);
                rows.cells(&[&column.name, &number, &NULL, &NULL, &NULL, &NULL]).end_row()?;
            }
        }
        for key in &table.foreign_keys {
            for ((number, column), referenced) in (1_u64..).zip(&key.columns).zip(&key.parent_columns) {
                rows.constraint(table, &key.name).cells(&[&CATALOG, &table.database, &table.name]);
                rows.cells(&[column, &number, &number, &key.parent.database, &key.parent.name, referenced]);
                rows.end_row()?;
            }
        }
        Ok(())
    })
}

fn references(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    let catalog = state.store().catalog();
    rows.describe_each_table(
        &narrowed_to_children(rows, "UNIQUE_CONSTRAINT_SCHEMA", &catalog),
        |table, rows| {
            table.foreign_keys.iter().try_for_each(|key| {
                rows.constraint(table, &key.name);
                rows.cells(&[&CATALOG, &key.parent.database, &referenced_index(key, &catalog), &"NONE"]);
                rows.cells(&[
                    &action_text(key.on_update),
                    &action_text(key.on_delete),
                    &table.name,
                    &key.parent.name,
                ])
                .end_row()
            })
        },
    )
}

/// The reader's selection or, if it names only the tables referred to, the tables that refer to them.
fn narrowed_to_children(rows: &Rows<'_>, parent_database: &str, catalog: &Catalog) -> Selection {
    let selection = rows.selection();
    let (None, Some(databases), Some(names)) =
        (&selection.objects, rows.sought(parent_database), rows.sought("REFERENCED_TABLE_NAME"))
    else {
        return selection;
    };
    let parents =
        databases.iter().flat_map(|database| names.iter().map(|name| QualifiedName::new(database, name)));
    let children = parents.flat_map(|parent| catalog.children(&parent));
    let (databases, objects) = children.map(|it| (it.def().database.clone(), it.def().name.clone())).unzip();
    Selection { databases: Some(databases), objects: Some(objects) }
}

fn unique_keys(table: &TableDef) -> impl Iterator<Item = &IndexDef> {
    table.indexes.iter().filter(|index| index.kind != IndexKind::Plain)
}

/// There is none while the parent is missing.
fn referenced_index<'c>(key: &'c ForeignKeyDef, catalog: &'c Catalog) -> Option<&'c str> {
    let parent = catalog.find(&key.parent)?.def();
    let is_whole_key =
        |it: &&IndexDef| it.kind != IndexKind::Plain && it.columns.len() == key.parent_columns.len();
    let indexes = || parent.indexes_led_by(&key.parent_columns);
    indexes().find(is_whole_key).or_else(|| indexes().next()).map(|index| &*index.name)
}

impl Rows<'_> {
    fn constraint(&mut self, table: &TableDef, name: &str) -> &mut Self {
        self.cells(&[&CATALOG, &table.database, &name])
    }

    fn describe_each_table(
        &mut self,
        selection: &Selection,
        describe: impl Fn(&TableDef, &mut Self) -> Result<()>,
    ) -> Result<()> {
        self.describe_each(selection, |object, rows| match object {
            Object::Table(table) => describe(table.def(), rows),
            _ => Ok(()),
        })
    }
}
