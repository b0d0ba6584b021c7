//! Checks an index's definition against its table.

use varve_store::{ColumnDef, Formula, IndexDef, IndexKind, KeyColumn, TableDef, same_name};
use varve_syntax::ast::{ExprKind, IndexType, KeyDef, KeyKind, KeyValue};
use varve_types::{Level, Result, SqlType};

use super::formula::{self, Purpose};
use super::{check_name, comment};
use crate::session::State;
use crate::{errors, rules};

pub(super) const PRIMARY: &str = "PRIMARY";
const MAX_INDEXES: usize = 64;
const MAX_PARTS: usize = 16;
const MAX_KEY_BYTES: u64 = 3072;
const MAX_COMMENT_CHARS: usize = 1024;

/// Adds indexes, which have no numbers yet, and the hidden columns of those that are functional.
pub(super) fn add_all(keys: &[KeyDef<'_>], table: &mut TableDef, state: &State) -> Result<()> {
    let shapes: Vec<_> = keys.iter().take(2 * MAX_INDEXES).map(whole_columns).collect();
    if keys.len() > shapes.len() {
        return Err(errors::too_many_keys(MAX_INDEXES));
    }
    let replaced = |index: &IndexDef| {
        let names: Vec<String> =
            index.columns.iter().map(|key| table.columns[key.position].name.clone()).collect();
        index.is_implicit && shapes.iter().any(|shape| leads(&names, shape))
    };
    table.indexes = table.indexes.iter().filter(|index| !replaced(index)).cloned().collect();
    for (at, (key, shape)) in keys.iter().zip(&shapes).enumerate() {
        // Of two foreign keys on the same columns, the later one names their index.
        let is_better = |(other_at, (other, other_shape)): (usize, (&KeyDef<'_>, &Vec<String>))| {
            leads(shape, other_shape)
                && (other.references.is_none() || other_shape.len() > shape.len() || other_at > at)
        };
        let is_served = || {
            table.indexes_led_by(shape).next().is_some()
                || keys.iter().zip(&shapes).enumerate().any(is_better)
        };
        if key.references.is_none() || !is_served() {
            add(key, table, state)?;
        }
    }
    Ok(())
}

/// The names of the key's leading columns, for as long as it holds them whole and ascending.
pub(super) fn whole_columns(key: &KeyDef<'_>) -> Vec<String> {
    let names = key.parts.iter().map_while(|part| match &part.value {
        KeyValue::Column { name, prefix_length: None } if !part.descending => Some(name.to_string()),
        _ => None,
    });
    names.collect()
}

fn leads(start: &[String], all: &[String]) -> bool {
    start.len() <= all.len() && start.iter().zip(all).all(|(a, b)| same_name(a, b))
}

pub(super) fn is_in_primary_key(column: &str, keys: &[KeyDef<'_>]) -> bool {
    let mut parts = keys.iter().filter(|key| key.kind == KeyKind::Primary).flat_map(|key| &key.parts);
    parts.any(|part| matches!(&part.value, KeyValue::Column { name, .. } if same_name(name, column)))
}

fn add(key: &KeyDef<'_>, table: &mut TableDef, state: &State) -> Result<()> {
    if table.indexes.len() >= MAX_INDEXES {
        return Err(errors::too_many_keys(MAX_INDEXES));
    }
    if key.parts.len() > MAX_PARTS {
        return Err(errors::too_many_key_parts(MAX_PARTS));
    }
    let kind = match key.kind {
        KeyKind::Primary => IndexKind::Primary,
        KeyKind::Unique => IndexKind::Unique,
        KeyKind::Index => IndexKind::Plain,
    };
    let name = choose_name(key, table)?;
    let mut columns: Vec<KeyColumn> = Vec::new();
    for (at, part) in key.parts.iter().enumerate() {
        let (position, prefix) = match &part.value {
            KeyValue::Column { name, prefix_length } => {
                let position = table.column_position(name).ok_or_else(|| errors::unknown_key_column(name))?;
                if columns.iter().any(|earlier| earlier.position == position) {
                    return Err(errors::duplicate_column(name));
                }
                let column = &table.columns[position];
                let prefix = checked_prefix(*prefix_length, column)?;
                let may_cut = kind == IndexKind::Plain && !state.settings.sql_mode.is_strict();
                match column.ty.collation() {
                    Some(collation) if may_cut && part_bytes(column, prefix)? > MAX_KEY_BYTES => {
                        state.diagnostics.push(Level::Warning, errors::key_too_long(MAX_KEY_BYTES));
                        (position, Some(MAX_KEY_BYTES as u32 / collation.charset().max_char_bytes()))
                    }
                    _ => (position, prefix),
                }
            }
            KeyValue::Expression(_) if kind == IndexKind::Primary => {
                return Err(errors::functional_primary_key());
            }
            KeyValue::Expression(expr) if matches!(expr.kind, ExprKind::Column(_)) => {
                return Err(errors::functional_on_column());
            }
            KeyValue::Expression(expr) => {
                let expression = formula::canonical(expr, Purpose::Index(&name), state)?;
                formula::validate_one(table, &expression, Purpose::Index(&name), usize::MAX, state)?;
                let ty = rules::bind(table, &expression, state)?.ty;
                table.columns.push(ColumnDef {
                    is_visible: false,
                    is_hidden: true,
                    formula: Some(Formula::Generated { expression, is_virtual: true }),
                    ..ColumnDef::new(table.unused_column_id(), &format!("!hidden!{name}!{at}!0"), ty, true)
                });
                (table.columns.len() - 1, None)
            }
        };
        columns.push(KeyColumn { position, descending: part.descending, prefix });
    }
    if table.indexes.iter().any(|other| other.kind == kind && other.columns == columns) {
        let table_name = format_args!("{}.{}", table.database, table.name);
        state.diagnostics.push(Level::Warning, errors::duplicate_index(&name, table_name));
    }
    let comment = comment(key.comment.as_deref(), MAX_COMMENT_CHARS)
        .ok_or_else(|| errors::index_comment_too_long(&name, MAX_COMMENT_CHARS))?;
    let (is_visible, is_implicit) = (key.is_visible, key.references.is_some());
    if key.using == Some(IndexType::Hash) {
        state.diagnostics.push(Level::Note, errors::no_hash_index());
    }
    let names_type = key.using == Some(IndexType::BTree);
    table.indexes.push(IndexDef { id: 0, name, kind, columns, comment, is_visible, is_implicit, names_type });
    Ok(())
}

fn checked_prefix(length: Option<u32>, column: &ColumnDef) -> Result<Option<u32>> {
    match length {
        _ if column.ty == SqlType::Json => Ok(None),
        Some(0) => Err(errors::empty_key_part(&column.name)),
        Some(length) if fitted_prefix(length, &column.ty).is_none() && !is_as_long_as(length, &column.ty) => {
            Err(errors::wrong_key_prefix())
        }
        _ => Ok(length.and_then(|length| fitted_prefix(length, &column.ty))),
    }
}

fn is_as_long_as(length: u32, ty: &SqlType) -> bool {
    matches!(*ty, SqlType::Char { chars, .. } | SqlType::VarChar { chars, .. } if chars == length)
}

/// The prefix, if a column of this type can be longer.
pub(super) fn fitted_prefix(length: u32, ty: &SqlType) -> Option<u32> {
    match *ty {
        SqlType::Text { .. } => Some(length),
        SqlType::Char { chars, .. } | SqlType::VarChar { chars, .. } => (length < chars).then_some(length),
        _ => None,
    }
}

fn choose_name(key: &KeyDef<'_>, table: &TableDef) -> Result<String> {
    if key.kind == KeyKind::Primary {
        return if table.index(PRIMARY).is_some() {
            Err(errors::second_primary_key())
        } else {
            Ok(PRIMARY.into())
        };
    }
    if let Some(name) = key.name.as_deref() {
        check_index_name(name)?;
        return if table.index(name).is_some() {
            Err(errors::duplicate_key_name(name))
        } else {
            Ok(name.to_owned())
        };
    }
    let stem = match &key.parts[0].value {
        KeyValue::Column { name, .. } => {
            table.column_position(name).map_or(&**name, |at| &table.columns[at].name)
        }
        KeyValue::Expression(_) => "functional_index",
    };
    let (mut name, mut suffix) = (stem.to_owned(), 1);
    while same_name(&name, PRIMARY) || table.index(&name).is_some() {
        suffix += 1;
        name = format!("{stem:.61}_{suffix}");
    }
    Ok(name)
}

pub(super) fn check_index_name(name: &str) -> Result<()> {
    check_name(name, errors::wrong_index_name)?;
    if same_name(name, PRIMARY) { Err(errors::wrong_index_name(name)) } else { Ok(()) }
}

/// Checks the sorted indexes of a table against its columns.
pub(super) fn validate(table: &TableDef) -> Result<()> {
    let column = |key: &KeyColumn| &table.columns[key.position];
    for (at, index) in table.indexes.iter().enumerate() {
        if table.indexes[..at].iter().any(|earlier| same_name(&earlier.name, &index.name)) {
            return Err(errors::duplicate_key_name(&index.name));
        }
        if index.columns.iter().map(|key| part_bytes(column(key), key.prefix)).sum::<Result<u64>>()?
            > MAX_KEY_BYTES
        {
            return Err(errors::key_too_long(MAX_KEY_BYTES));
        }
        if index.kind == IndexKind::Primary && index.columns.iter().any(|key| column(key).is_virtual()) {
            return Err(errors::not_for_generated("Defining a virtual generated column as primary key"));
        }
    }
    if table.stand_in_primary_key().is_some_and(|index| !index.is_visible) {
        return Err(errors::invisible_primary_key());
    }
    // There may be one AUTO_INCREMENT column, and it must lead an index.
    match table.columns.iter().filter(|column| column.auto_increment).count() {
        0 => Ok(()),
        1 if table.indexes.iter().any(|index| column(&index.columns[0]).auto_increment) => Ok(()),
        _ => Err(errors::wrong_auto_key()),
    }
}

fn part_bytes(column: &ColumnDef, prefix: Option<u32>) -> Result<u64> {
    match (column.ty, prefix) {
        (SqlType::Json, _) if column.is_hidden => Err(errors::functional_on_json()),
        (SqlType::Json, _) => Err(errors::json_key(&column.name)),
        (SqlType::Text { .. }, None) if column.is_hidden => Err(errors::functional_on_text()),
        (SqlType::Text { .. }, None) => Err(errors::blob_key(&column.name)),
        (ty, _) if ty.max_bytes() == 0 => Err(errors::unindexable_column(&column.name)),
        (ty, Some(chars)) if let Some(collation) = ty.collation() => {
            Ok(u64::from(chars) * u64::from(collation.charset().max_char_bytes()))
        }
        (ty, _) => Ok(ty.max_bytes()),
    }
}
