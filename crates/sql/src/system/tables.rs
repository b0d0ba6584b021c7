//! Databases and tables, with their sizes and options.

use varve_store::{Estimate, Index, Table, TableDef};
use varve_types::{Collation, Level, Result, SqlType, TextSize};

use super::types::{
    BIGINT, DATETIME, ENUM, INT, ROW_FORMATS, TEXT, TIMESTAMP, UBIGINT, UINT, UNUSED, exact, varchar,
};
use super::{CATALOG, NAME, OBJECT, OBJECT_NAME, Rows, SystemTable, instant};
use crate::bind::view_shape;
use crate::directory::{self, Object};
use crate::listing::{Cell, NULL};
use crate::session::State;
use crate::show::create::{next_auto_value, own_options};
use crate::spelling::Quote;

/// Of the file that held a table's definition before MySQL 8, which still reports it.
const DEFINITION_VERSION: u64 = 10;
const SIZE_COLUMNS: [&str; 4] = ["TABLE_ROWS", "AVG_ROW_LENGTH", "DATA_LENGTH", "INDEX_LENGTH"];

pub(crate) static SCHEMATA: SystemTable = SystemTable {
    name: "SCHEMATA",
    columns: &[&[
        ("CATALOG_NAME", OBJECT_NAME),
        ("SCHEMA_NAME", OBJECT_NAME),
        ("DEFAULT_CHARACTER_SET_NAME", NAME),
        ("DEFAULT_COLLATION_NAME", NAME),
        ("SQL_PATH", UNUSED),
        ("DEFAULT_ENCRYPTION", ENUM),
    ]],
    rows: databases,
};

pub(crate) static TABLES: SystemTable = SystemTable {
    name: "TABLES",
    columns: &[
        OBJECT,
        &[
            ("TABLE_TYPE", ENUM),
            ("ENGINE", NAME),
            ("VERSION", INT),
            ("ROW_FORMAT", ENUM),
            ("TABLE_ROWS", UBIGINT),
            ("AVG_ROW_LENGTH", UBIGINT),
            ("DATA_LENGTH", UBIGINT),
            ("MAX_DATA_LENGTH", UBIGINT),
            ("INDEX_LENGTH", UBIGINT),
            ("DATA_FREE", UBIGINT),
            ("AUTO_INCREMENT", UBIGINT),
            ("CREATE_TIME", TIMESTAMP),
            ("UPDATE_TIME", DATETIME),
            ("CHECK_TIME", DATETIME),
            ("TABLE_COLLATION", NAME),
            ("CHECKSUM", BIGINT),
            ("CREATE_OPTIONS", varchar(256)),
            ("TABLE_COMMENT", SqlType::Text { size: TextSize::Regular, collation: Collation::SYSTEM }),
        ],
    ],
    rows: |_, rows| rows.describe_each(&rows.selection(), describe),
};

/// A table that has no partitions has one row here.
pub(super) static PARTITIONS: SystemTable = SystemTable {
    name: "PARTITIONS",
    columns: &[
        OBJECT,
        &[
            ("PARTITION_NAME", NAME),
            ("SUBPARTITION_NAME", NAME),
            ("PARTITION_ORDINAL_POSITION", UINT),
            ("SUBPARTITION_ORDINAL_POSITION", UINT),
            ("PARTITION_METHOD", varchar(13)),
            ("SUBPARTITION_METHOD", varchar(13)),
            ("PARTITION_EXPRESSION", exact(2048)),
            ("SUBPARTITION_EXPRESSION", exact(2048)),
            ("PARTITION_DESCRIPTION", TEXT),
            ("TABLE_ROWS", UBIGINT),
            ("AVG_ROW_LENGTH", UBIGINT),
            ("DATA_LENGTH", UBIGINT),
            ("MAX_DATA_LENGTH", UBIGINT),
            ("INDEX_LENGTH", UBIGINT),
            ("DATA_FREE", UBIGINT),
            ("CREATE_TIME", TIMESTAMP),
            ("UPDATE_TIME", DATETIME),
            ("CHECK_TIME", DATETIME),
            ("CHECKSUM", BIGINT),
            ("PARTITION_COMMENT", TEXT),
            ("NODEGROUP", varchar(256)),
            ("TABLESPACE_NAME", exact(268)),
        ],
    ],
    rows: |_, rows| rows.describe_each(&rows.selection(), describe_partition),
};

fn databases(state: &State, rows: &mut Rows<'_>) -> Result<()> {
    directory::databases(&rows.selection().databases, state).iter().try_for_each(|database| {
        let (charset, collation) = (database.collation.charset().name(), database.collation.name());
        rows.cells(&[&CATALOG, &database.name, &charset, &collation, &NULL, &"NO"]).end_row()
    })
}

pub(crate) fn describe(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    let state = rows.state;
    rows.object(object);
    match object {
        Object::Table(table) => {
            let def = table.def();
            // That reads the table, the first time.
            if rows.needs(&["AUTO_INCREMENT"]) {
                state.store().recover_counters(table)?;
            }
            rows.cells(&[&"BASE TABLE", &"InnoDB", &DEFINITION_VERSION, &row_format(def)]);
            rows.sizes(table).cells(&[&next_auto_value(table)]).times(object);
            rows.cells(&[&def.collation.name(), &NULL, &create_options(def), &def.comment]);
        }
        Object::View(view) => {
            let fault = rows.needs(&["TABLE_COMMENT"]).then(|| view_shape(view, state).err()).flatten();
            rows.cells(&[&"VIEW"]).cells(&[&NULL as &dyn Cell; 10]).times(object);
            rows.cells(&[&NULL, &NULL, &NULL, &fault.as_ref().map_or("VIEW", |fault| fault.message())]);
            fault.into_iter().for_each(|fault| state.diagnostics.push(Level::Warning, fault));
        }
        Object::System(_) => {
            rows.cells(&[&"SYSTEM VIEW", &NULL, &DEFINITION_VERSION, &NULL]);
            rows.no_sizes().cells(&[&NULL]).times(object).cells(&[&NULL, &NULL, &"", &""]);
        }
    }
    rows.end_row()
}

fn describe_partition(object: &Object, rows: &mut Rows<'_>) -> Result<()> {
    rows.object(object).cells(&[&NULL as &dyn Cell; 9]);
    match object {
        Object::Table(table) => rows.sizes(table),
        _ => rows.no_sizes(),
    };
    rows.times(object).cells(&[&NULL, &"", &"", &NULL]).end_row()
}

pub(super) fn row_format(def: &TableDef) -> &'static str {
    let is_chosen =
        |format: &&str| def.tuning.get("ROW_FORMAT").is_some_and(|it| it.eq_ignore_ascii_case(format));
    ROW_FORMATS.split(',').find(is_chosen).unwrap_or("Dynamic")
}

fn create_options(def: &TableDef) -> String {
    let tuning = def.tuning.iter().map(|(name, value)| format!("{}={value}", name.to_ascii_lowercase()));
    tuning.chain(own_options(def, Quote::BACKTICK)).collect::<Vec<_>>().join(" ")
}

impl Rows<'_> {
    /// From TABLE_ROWS to DATA_FREE.
    fn sizes(&mut self, table: &Table) -> &mut Self {
        if !self.needs(&SIZE_COLUMNS) {
            return self.no_sizes();
        }
        let store = self.state.store();
        let size = |index: &Index| store.estimate(index, &[index.whole_range()]);
        let Estimate { entries, bytes } = size(table.clustered());
        let index_bytes: u64 = table.secondary().iter().map(|index| size(index).bytes).sum();
        self.cells(&[&entries, &(bytes / entries.max(1)), &bytes, &0_u64, &index_bytes, &0_u64])
    }

    fn no_sizes(&mut self) -> &mut Self {
        self.cells(&[&0_u64 as &dyn Cell; 6])
    }

    /// When it was created, and when it was last changed and checked, which are not recorded.
    fn times(&mut self, object: &Object) -> &mut Self {
        let created = match object {
            Object::Table(table) => table.def().created,
            Object::View(view) => view.def().created,
            Object::System(_) => None,
        };
        self.cells(&[&created.and_then(|micros| instant(micros, 0)), &NULL, &NULL])
    }
}
