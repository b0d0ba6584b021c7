//! The few tables of `performance_schema`: those that MySQL fills even with `performance_schema = OFF`.
//!
//! Any account can read them by name. They are never listed.

use varve_types::{Error, Result, SqlType, Value};

use super::absent::none;
use super::types::BIGINT;
use super::{Columns, Rows, SystemTable};
use crate::listing::Listing;
use crate::show;

pub(crate) const DATABASE: &str = "performance_schema";

const VALUE_CHARS: u32 = 1024;
const PAIR: Columns =
    &[("VARIABLE_NAME", SqlType::varchar(64)), ("VARIABLE_VALUE", SqlType::varchar(VALUE_CHARS))];

pub(super) static TABLES: &[&SystemTable] =
    &[&GLOBAL_STATUS, &GLOBAL_VARIABLES, &SESSION_STATUS, &SESSION_VARIABLES, &USER_DEFINED_FUNCTIONS];

static GLOBAL_STATUS: SystemTable = SystemTable {
    name: "global_status",
    columns: &[PAIR],
    rows: |state, rows| pairs(show::status(true, state), rows),
};

static GLOBAL_VARIABLES: SystemTable = SystemTable {
    name: "global_variables",
    columns: &[PAIR],
    rows: |state, rows| pairs(show::variables(true, state), rows),
};

static SESSION_STATUS: SystemTable = SystemTable {
    name: "session_status",
    columns: &[PAIR],
    rows: |state, rows| pairs(show::status(false, state), rows),
};

static SESSION_VARIABLES: SystemTable = SystemTable {
    name: "session_variables",
    columns: &[PAIR],
    rows: |state, rows| pairs(show::variables(false, state), rows),
};

/// Varve loads no functions.
static USER_DEFINED_FUNCTIONS: SystemTable = SystemTable {
    name: "user_defined_functions",
    columns: &[&[
        ("UDF_NAME", SqlType::varchar(64)),
        ("UDF_RETURN_TYPE", SqlType::varchar(20)),
        ("UDF_TYPE", SqlType::varchar(20)),
        ("UDF_LIBRARY", SqlType::varchar(1024)),
        ("UDF_USAGE_COUNT", BIGINT),
    ]],
    rows: none,
};

pub(crate) fn table_named(name: &str) -> Result<&'static SystemTable> {
    let found = TABLES.iter().find(|table| table.name == name);
    found.copied().ok_or_else(|| Error::unsupported(format_args!("the table {DATABASE}.{name}")))
}

/// As in MySQL, the counts of statements are only in SHOW STATUS, and a long value is cut.
fn pairs(shown: Listing, rows: &mut Rows<'_>) -> Result<()> {
    let text = |value: &Value| value.as_datum().to_text();
    shown
        .rows
        .iter()
        .map(|row| (text(&row[0]), text(&row[1])))
        .filter(|(name, _)| !name.starts_with("Com_"))
        .try_for_each(|(name, value)| {
            rows.cells(&[&name, &value.chars().take(VALUE_CHARS as usize).collect::<String>()]).end_row()
        })
}
