//! Checks an index's definition against its table.

use varve_store::{ColumnDef, IndexDef, IndexKind, KeyColumn, TableDef, same_name};
use varve_syntax::ast::{KeyDef, KeyKind, KeyPart};
use varve_types::{Diagnostics, Error, Level, Result, SqlType};

use super::{check_name, comment};
use crate::errors;

const PRIMARY: &str = "PRIMARY";
const MAX_INDEXES: usize = 64;
const MAX_PARTS: usize = 16;
const MAX_KEY_BYTES: u64 = 3072;
const MAX_COMMENT_CHARS: usize = 1024;

/// The index that `key` would add to `table`. It has no number yet.
pub(super) fn define(key: &KeyDef<'_>, table: &TableDef, diagnostics: &Diagnostics) -> Result<IndexDef> {
    if table.indexes.len() >= MAX_INDEXES {
        return Err(errors::too_many_keys(MAX_INDEXES));
    }
    if key.parts.len() > MAX_PARTS {
        return Err(errors::too_many_key_parts(MAX_PARTS));
    }
    let mut columns: Vec<KeyColumn> = Vec::new();
    for part in &key.parts {
        let position =
            table.column_position(&part.column).ok_or_else(|| errors::unknown_key_column(&part.column))?;
        if columns.iter().any(|earlier| earlier.position == position) {
            return Err(errors::duplicate_column(&part.column));
        }
        check_part(part, &table.columns[position])?;
        columns.push(KeyColumn { position, descending: part.descending, prefix: None });
    }
    if columns.iter().map(|column| table.columns[column.position].ty.max_bytes()).sum::<u64>() > MAX_KEY_BYTES
    {
        return Err(errors::key_too_long(MAX_KEY_BYTES));
    }
    let kind = match key.kind {
        KeyKind::Primary => IndexKind::Primary,
        KeyKind::Unique => IndexKind::Unique,
        KeyKind::Index => IndexKind::Plain,
    };
    let name = choose_name(key, &table.columns[columns[0].position].name, table)?;
    if table.indexes.iter().any(|other| other.kind == kind && other.columns == columns) {
        let table_name = format_args!("{}.{}", table.database, table.name);
        diagnostics.push(Level::Warning, errors::duplicate_index(&name, table_name));
    }
    let comment = comment(key.comment.as_deref(), MAX_COMMENT_CHARS)
        .ok_or_else(|| errors::index_comment_too_long(&name, MAX_COMMENT_CHARS))?;
    Ok(IndexDef { id: 0, name, kind, columns, comment, is_visible: true })
}

fn check_part(part: &KeyPart<'_>, column: &ColumnDef) -> Result<()> {
    match (column.ty, part.prefix_length) {
        (SqlType::Text { .. }, None) => Err(errors::blob_key(&column.name)),
        (ty, _) if ty.max_bytes() == 0 => Err(errors::unindexable_column(&column.name)),
        (_, None) => Ok(()),
        (_, Some(0)) => Err(errors::empty_key_part(&column.name)),
        (ty, Some(length)) if !ty.is_string() || u64::from(length) > ty.max_chars() => {
            Err(errors::wrong_key_prefix())
        }
        (SqlType::Char { chars, .. } | SqlType::VarChar { chars, .. }, Some(length)) if length == chars => {
            Ok(())
        }
        (_, Some(_)) => Err(Error::unsupported("an index on a column's prefix")),
    }
}

fn choose_name(key: &KeyDef<'_>, first_column: &str, table: &TableDef) -> Result<String> {
    if key.kind == KeyKind::Primary {
        return if table.index(PRIMARY).is_some() {
            Err(errors::second_primary_key())
        } else {
            Ok(PRIMARY.into())
        };
    }
    let Some(name) = key.name.as_deref() else {
        let mut name = first_column.to_owned();
        let mut suffix = 1;
        while same_name(&name, PRIMARY) || table.index(&name).is_some() {
            suffix += 1;
            name = format!("{first_column:.61}_{suffix}");
        }
        return Ok(name);
    };
    check_name(name, errors::wrong_index_name)?;
    if same_name(name, PRIMARY) {
        return Err(errors::wrong_index_name(name));
    }
    if table.index(name).is_some() { Err(errors::duplicate_key_name(name)) } else { Ok(name.to_owned()) }
}

/// A table may have one AUTO_INCREMENT column, and it must lead one of `indexes`.
pub(super) fn check_auto_increment<'a>(
    columns: &[ColumnDef],
    mut indexes: impl Iterator<Item = &'a IndexDef>,
) -> Result<()> {
    match columns.iter().filter(|column| column.auto_increment).count() {
        0 => Ok(()),
        1 if indexes.any(|index| columns[index.columns[0].position].auto_increment) => Ok(()),
        _ => Err(errors::wrong_auto_key()),
    }
}
