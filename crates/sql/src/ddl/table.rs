//! Turns CREATE TABLE into a table's definition.

use varve_store::{DatabaseDef, TableDef, same_name};
use varve_syntax::ast::{CreateTable, KeyKind};
use varve_types::{Result, SqlType};

use super::{check_name, column, comment, index};
use crate::charsets::chosen_collation;
use crate::errors;
use crate::session::State;

const MAX_COLUMNS: usize = 1017;
const MAX_ROW_BYTES: u64 = 65_535;
/// What a TEXT or BLOB column counts towards the row's size, besides its length.
const BLOB_POINTER_BYTES: u64 = 8;
const MAX_COMMENT_CHARS: usize = 2048;
/// Naming one of these changes nothing: every table is stored the same way.
const ACCEPTED_ENGINES: [&str; 8] =
    ["InnoDB", "Varve", "RocksDB", "MyISAM", "MEMORY", "HEAP", "ARCHIVE", "CSV"];

pub(super) fn define(create: &CreateTable<'_>, database: &DatabaseDef, state: &State) -> Result<TableDef> {
    let (name, options) = (&*create.name.name, &create.options);
    check_name(name, errors::wrong_table_name)?;
    if let Some(engine) = &options.engine
        && !ACCEPTED_ENGINES.iter().any(|accepted| accepted.eq_ignore_ascii_case(engine))
    {
        return Err(errors::unknown_engine(engine));
    }
    if create.columns.is_empty() {
        return Err(errors::no_columns());
    }
    if create.columns.len() > MAX_COLUMNS {
        return Err(errors::too_many_columns());
    }
    let collation = chosen_collation(options.charset.as_deref(), options.collation.as_deref())?;
    let mut table = TableDef {
        id: 0,
        database: database.name.clone(),
        name: name.to_owned(),
        columns: Vec::new(),
        indexes: Vec::new(),
        collation: collation.unwrap_or(database.collation),
        comment: comment(options.comment.as_deref(), MAX_COMMENT_CHARS)
            .ok_or_else(|| errors::table_comment_too_long(name, MAX_COMMENT_CHARS))?,
        layout_version: 0,
    };

    let primary_key = create.keys.iter().find(|key| key.kind == KeyKind::Primary);
    for (id, column) in (0..).zip(&create.columns) {
        if table.column_position(&column.name).is_some() {
            return Err(errors::duplicate_column(&column.name));
        }
        let in_primary_key =
            primary_key.is_some_and(|key| key.parts.iter().any(|part| same_name(&part.column, &column.name)));
        table.columns.push(column::define(column, id, table.collation, in_primary_key, state)?);
    }
    if row_bytes(&table) > MAX_ROW_BYTES {
        return Err(errors::row_too_large(MAX_ROW_BYTES));
    }

    for key in &create.keys {
        table.indexes.push(index::define(key, &table, &state.diagnostics)?);
    }
    table.sort_indexes();
    index::check_auto_increment(&table.columns, table.indexes.iter())?;
    Ok(table)
}

/// The size of the longest row as MySQL counts it, so that any table made here can be moved there.
fn row_bytes(table: &TableDef) -> u64 {
    let column_bytes = |ty: &SqlType| match ty {
        SqlType::Text { .. } => BLOB_POINTER_BYTES + u64::from(ty.max_bytes().ilog2() / 8 + 1),
        SqlType::VarChar { .. } => ty.max_bytes() + if ty.max_bytes() > 255 { 2 } else { 1 },
        _ => ty.max_bytes(),
    };
    let null_bits = table.columns.iter().filter(|column| column.nullable).count() as u64;
    table.columns.iter().map(|column| column_bytes(&column.ty)).sum::<u64>() + null_bits.div_ceil(8)
}
