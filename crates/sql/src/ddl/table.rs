//! Turns CREATE TABLE into a table's definition, and checks a definition as a whole.

use varve_store::{DatabaseDef, ForeignKeyDef, TableDef};
use varve_syntax::ast::{Constraints, CreateTable, TableOptions};
use varve_types::{Result, SqlType, Value};

use super::{check_name, column, comment, foreign_key, formula, index};
use crate::charsets::chosen_collation;
use crate::session::State;
use crate::{errors, rules};

const MAX_COLUMNS: usize = 1017;
const MAX_ROW_BYTES: u64 = 65_535;
/// What a TEXT or BLOB column counts towards the row's size, besides its length.
const BLOB_POINTER_BYTES: u64 = 8;
const MAX_COMMENT_CHARS: usize = 2048;
/// Naming one of these changes nothing: every table is stored the same way.
const ACCEPTED_ENGINES: [&str; 8] =
    ["InnoDB", "Varve", "RocksDB", "MyISAM", "MEMORY", "HEAP", "ARCHIVE", "CSV"];

pub(super) fn define(create: &CreateTable<'_>, database: &DatabaseDef, state: &State) -> Result<TableDef> {
    check_name(&create.name.name, errors::wrong_table_name)?;
    let mut table = TableDef::new(&database.name, &create.name.name, database.collation);
    apply_options(&create.options, &mut table)?;
    check_column_count(create.columns.len())?;
    for (id, column) in (0..).zip(&create.columns) {
        let in_primary_key = index::is_in_primary_key(&column.name, &create.constraints.keys);
        table.columns.push(column::define(column, id, table.collation, in_primary_key, state)?);
    }
    Ok(table)
}

/// The definition of an empty table like `model`, without its foreign keys and triggers.
pub(super) fn like(model: &TableDef, database: &str, name: &str) -> Result<TableDef> {
    check_name(name, errors::wrong_table_name)?;
    let mut table =
        TableDef { database: database.into(), name: name.into(), foreign_keys: Vec::new(), ..model.clone() };
    table.triggers.clear();
    for (number, check) in (1..).zip(&mut table.checks) {
        check.name = format!("{name}_chk_{number}");
    }
    Ok(table)
}

pub(super) fn apply_options(options: &TableOptions<'_>, table: &mut TableDef) -> Result<()> {
    if let Some(engine) = &options.engine
        && !ACCEPTED_ENGINES.iter().any(|accepted| accepted.eq_ignore_ascii_case(engine))
    {
        return Err(errors::unknown_engine(engine));
    }
    let collation = chosen_collation(options.charset.as_deref(), options.collation.as_deref())?;
    table.collation = collation.unwrap_or(table.collation);
    for (name, value) in &options.tuning {
        let is_switch = matches!(*name, "PACK_KEYS" | "STATS_AUTO_RECALC" | "STATS_PERSISTENT");
        match value.as_str() {
            "DEFAULT" => table.tuning.remove(*name),
            "0" if !is_switch => table.tuning.remove(*name),
            _ => table.tuning.insert((*name).to_owned(), value.clone()),
        };
    }
    if options.comment.is_some() {
        table.comment = comment(options.comment.as_deref(), MAX_COMMENT_CHARS)
            .ok_or_else(|| errors::table_comment_too_long(&table.name, MAX_COMMENT_CHARS))?;
    }
    Ok(())
}

pub(super) fn check_column_count(count: usize) -> Result<()> {
    if count > MAX_COLUMNS { Err(errors::too_many_columns()) } else { Ok(()) }
}

/// Adds constraints to a table whose columns are settled, and checks all but its foreign keys.
/// `before` are those that it had before the statement.
pub(super) fn complete(
    table: &mut TableDef,
    added: &Constraints<'_>,
    before: &[ForeignKeyDef],
    state: &State,
) -> Result<()> {
    for (at, column) in table.columns.iter().enumerate() {
        if table.column_position(&column.name).is_some_and(|first| first < at && !column.is_hidden) {
            return Err(errors::duplicate_column(&column.name));
        }
    }
    if !table.columns.iter().any(|column| column.is_visible) {
        return Err(errors::no_columns());
    }
    if row_bytes(table) > MAX_ROW_BYTES {
        return Err(errors::row_too_large(MAX_ROW_BYTES));
    }
    foreign_key::add_all(&added.keys, table, before)?;
    index::add_all(&added.keys, table, state)?;
    formula::add_checks(&added.checks, table, state)?;
    check_column_count(table.columns.len())?;

    table.sort_indexes();
    for key in table.primary_key().map(|key| key.columns.clone()).unwrap_or_default() {
        let column = &mut table.columns[key.position];
        column.nullable = false;
        column.default.take_if(|default| *default == Value::Null);
    }
    table.clusters_by_unique_key = table.primary_key().is_none() && table.stand_in_primary_key().is_some();
    formula::validate(table, state)?;
    // The columns under a functional index may have changed their types.
    for at in 0..table.columns.len() {
        if let Some(text) = table.columns[at].expression().filter(|_| table.columns[at].is_hidden) {
            table.columns[at].ty = rules::bind(table, text, state)?.ty;
        }
    }
    table.checks.sort_by_key(|check| check.name.to_lowercase());
    table.foreign_keys.sort_by_key(|key| key.name.to_lowercase());
    index::validate(table)
}

/// The size of the longest row as MySQL counts it, so that any table made here can be moved there.
fn row_bytes(table: &TableDef) -> u64 {
    let column_bytes = |ty: &SqlType| match ty {
        SqlType::Text { .. } | SqlType::Json => {
            BLOB_POINTER_BYTES + u64::from(ty.max_bytes().ilog2() / 8 + 1)
        }
        SqlType::VarChar { .. } => ty.max_bytes() + if ty.max_bytes() > 255 { 2 } else { 1 },
        _ => ty.max_bytes(),
    };
    let null_bits = table.columns.iter().filter(|column| column.nullable).count() as u64;
    table
        .columns
        .iter()
        .filter(|column| !column.is_hidden)
        .map(|column| column_bytes(&column.ty))
        .sum::<u64>()
        + null_bits.div_ceil(8)
}
