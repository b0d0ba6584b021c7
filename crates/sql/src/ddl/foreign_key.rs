//! Checks the definitions of foreign keys, from both of their ends.

use varve_store::{Catalog, ForeignKeyDef, IndexKind, QualifiedName, ReferenceAction, TableDef, same_name};
use varve_syntax::ast::{self, KeyDef};
use varve_types::{Result, SqlType};

use super::formula::mentions_column;
use super::index::whole_columns;
use super::work::is_stored_alike;
use super::{check_constraint_name, numbered_name};
use crate::errors;
use crate::rules::can_refer;
use crate::session::State;

const INCOMPATIBLE_COLUMNS: u16 = 3780;

/// The tables that the foreign keys among `keys` refer to, from a table in `database`.
pub(super) fn parents(keys: &[KeyDef<'_>], database: &str) -> impl Iterator<Item = QualifiedName> {
    keys.iter().filter_map(|key| key.references.as_deref()).map(move |it| parent_of(it, database))
}

fn parent_of(references: &ast::References<'_>, database: &str) -> QualifiedName {
    QualifiedName::new(references.table.database.as_deref().unwrap_or(database), &references.table.name)
}

/// A generated name is new to the table as it was before the statement, too.
pub(super) fn add_all(keys: &[KeyDef<'_>], table: &mut TableDef, before: &[ForeignKeyDef]) -> Result<()> {
    for key in keys {
        let Some(references) = &key.references else { continue };
        if references.columns.len() != key.parts.len() {
            return Err(errors::foreign_key_mismatch(
                key.name.as_deref().unwrap_or("foreign key without name"),
            ));
        }
        let name = match &references.constraint {
            Some(name) => name.to_string(),
            None => numbered_name(
                &table.name,
                "_ibfk_",
                table.foreign_keys.iter().chain(before).map(|key| &key.name),
            ),
        };
        check_constraint_name(&name, errors::wrong_index_name)?;
        if table.foreign_keys.iter().any(|other| same_name(&other.name, &name)) {
            return Err(errors::duplicate_foreign_key(name));
        }
        let mut columns = whole_columns(key);
        if columns.len() != key.parts.len() {
            return Err(errors::cannot_add_foreign_key());
        }
        for name in &mut columns {
            let position = table.column_position(name).ok_or_else(|| errors::unknown_key_column(&name))?;
            name.clone_from(&table.columns[position].name);
        }
        table.foreign_keys.push(ForeignKeyDef {
            name,
            columns,
            parent: parent_of(references, &table.database),
            parent_columns: references.columns.iter().map(ToString::to_string).collect(),
            on_delete: action(references.on_delete),
            on_update: action(references.on_update),
        });
    }
    Ok(())
}

/// Spells the columns that the table's foreign keys refer to as their own tables do.
pub(super) fn respell(table: &mut TableDef, relatives: &[TableDef]) {
    let mut keys = std::mem::take(&mut table.foreign_keys);
    for key in &mut keys {
        let Some(parent) = relatives.iter().chain([&*table]).find(|it| it.qualified_name() == key.parent)
        else {
            continue;
        };
        for name in &mut key.parent_columns {
            if let Some(at) = parent.column_position(name) {
                name.clone_from(&parent.columns[at].name);
            }
        }
    }
    table.foreign_keys = keys;
}

fn action(written: ast::ReferenceAction) -> ReferenceAction {
    match written {
        ast::ReferenceAction::NoAction => ReferenceAction::NoAction,
        ast::ReferenceAction::Restrict => ReferenceAction::Restrict,
        ast::ReferenceAction::Cascade => ReferenceAction::Cascade,
        ast::ReferenceAction::SetNull => ReferenceAction::SetNull,
        ast::ReferenceAction::SetDefault => ReferenceAction::SetDefault,
    }
}

/// Checks the foreign keys from and to `table`, which replaces `old`. `relatives` are its parents and children
/// as they will be.
pub(super) fn validate(
    table: &TableDef,
    old: Option<&TableDef>,
    relatives: &[TableDef],
    state: &State,
) -> Result<()> {
    let name = table.qualified_name();
    let index_before =
        |columns: &[String]| old?.indexes_led_by(columns).next().map(|index| index.name.clone());
    for key in &table.foreign_keys {
        validate_child(table, key)?;
        if table.indexes_led_by(&key.columns).next().is_none() {
            return Err(errors::foreign_key_needs_index(index_before(&key.columns).unwrap_or_default()));
        }
        if key.parent == name {
            continue;
        }
        let is_new = old.is_none_or(|old| !old.foreign_keys.iter().any(|other| other.name == key.name));
        match relatives.iter().find(|parent| parent.qualified_name() == key.parent) {
            Some(parent) => validate_parent(table, key, parent, is_new, state)?,
            None if is_new && state.settings.foreign_key_checks => {
                return Err(errors::unknown_parent(&key.parent.name));
            }
            None => {}
        }
    }
    for child in relatives.iter().chain([table]) {
        for key in child.foreign_keys.iter().filter(|key| key.parent == name) {
            let is_own = std::ptr::eq(child, table);
            let is_new = old.is_none_or(|old| is_own && !old.foreign_keys.contains(key));
            if !is_new {
                if let Some(gone) = key.parent_columns.iter().find(|it| table.column_position(it).is_none()) {
                    return Err(errors::child_needs_column(gone, &key.name, &child.name));
                }
                if let Some(index) = index_before(&key.parent_columns)
                    && table.indexes_led_by(&key.parent_columns).next().is_none()
                {
                    return Err(errors::foreign_key_needs_index(index));
                }
            }
            validate_parent(child, key, table, is_new, state).map_err(|error| {
                let is_late_parent = is_new && !is_own && error.code() == INCOMPATIBLE_COLUMNS;
                if is_late_parent { errors::cannot_add_foreign_key() } else { error }
            })?;
        }
    }
    Ok(())
}

/// Converting the values at one end of a foreign key could part them from those at the other.
pub(super) fn check_types_stay(old: &TableDef, new: &TableDef, relatives: &[TableDef]) -> Result<()> {
    let is_converted = |name: &&String| {
        let column = new.column_position(name).map(|at| &new.columns[at]);
        column.is_some_and(|after| {
            old.columns.iter().any(|before| before.id == after.id && !is_stored_alike(&before.ty, &after.ty))
        })
    };
    for key in new.foreign_keys.iter().filter(|key| old.foreign_keys.iter().any(|kept| kept.name == key.name))
    {
        if let Some(column) = key.columns.iter().find(is_converted) {
            return Err(errors::foreign_key_fixes_type(column, &key.name));
        }
    }
    for child in relatives {
        for key in child.foreign_keys.iter().filter(|key| key.parent == old.qualified_name()) {
            if let Some(column) = key.parent_columns.iter().find(is_converted) {
                return Err(errors::child_fixes_type(column, &key.name, &child.database, &child.name));
            }
        }
    }
    Ok(())
}

fn validate_child(table: &TableDef, key: &ForeignKeyDef) -> Result<()> {
    let sets_null = [key.on_delete, key.on_update].contains(&ReferenceAction::SetNull);
    let change = match (key.on_update, key.on_delete) {
        (ReferenceAction::SetNull, _) => Some("ON UPDATE SET NULL"),
        (_, ReferenceAction::SetNull) => Some("ON DELETE SET NULL"),
        (ReferenceAction::Cascade, _) => Some("ON UPDATE CASCADE"),
        _ => None,
    };
    for name in &key.columns {
        let position =
            table.column_position(name).ok_or_else(|| errors::foreign_key_needs_column(name, &key.name))?;
        let column = &table.columns[position];
        if column.is_virtual() {
            return Err(errors::foreign_key_on_virtual(&key.name, name));
        }
        if sets_null && !column.nullable {
            return Err(errors::set_null_on_not_null(name, &key.name));
        }
        if let Some(clause) = change {
            if column.is_generated() {
                return Err(errors::action_on_generated(clause));
            }
            if let Some(check) = table.checks.iter().find(|check| mentions_column(&check.expression, name)) {
                return Err(errors::check_on_cascading(name, &check.name, &key.name));
            }
        }
        let mut stored = table.columns.iter().filter(|it| it.is_generated() && !it.is_virtual());
        if (change.is_some() || key.on_delete.changes_child())
            && stored.any(|it| it.expression().is_some_and(|text| mentions_column(text, name)))
        {
            return Err(errors::cannot_add_foreign_key());
        }
    }
    Ok(())
}

fn validate_parent(
    child: &TableDef,
    key: &ForeignKeyDef,
    parent: &TableDef,
    is_new: bool,
    state: &State,
) -> Result<()> {
    for (name, parent_name) in key.columns.iter().zip(&key.parent_columns) {
        let position = parent.column_position(parent_name);
        let referred = &parent.columns
            [position.ok_or_else(|| errors::parent_lacks_column(parent_name, &key.name, &parent.name))?];
        if referred.is_virtual() {
            return Err(errors::foreign_key_on_virtual(&key.name, parent_name));
        }
        // With checks off, two tables can change their character set one after the other.
        let is_converting = |ty: &SqlType| {
            !is_new && !state.settings.foreign_key_checks && ty.is_string() && referred.ty.is_string()
        };
        let ty = child.column_position(name).map(|at| &child.columns[at].ty);
        if !ty.is_some_and(|ty| can_refer(ty, &referred.ty) || is_converting(ty)) {
            return Err(errors::incompatible_reference(name, parent_name, &key.name));
        }
    }
    let mut indexes = parent.indexes_led_by(&key.parent_columns);
    if !(is_new && state.settings.restricts_foreign_keys) {
        return indexes.next().map(drop).ok_or_else(|| errors::parent_lacks_index(&key.name, &parent.name));
    }
    let unique =
        indexes.find(|index| index.kind != IndexKind::Plain && index.columns.len() == key.columns.len());
    unique.map(drop).ok_or_else(|| errors::parent_lacks_unique_key(&key.name, &parent.name))
}

/// The first foreign key to `parent` from a table that `is_spared`, with that table.
pub(super) fn first_to<'c>(
    parent: &TableDef,
    catalog: &'c Catalog,
    is_spared: impl Fn(&TableDef) -> bool,
) -> Option<(&'c TableDef, &'c ForeignKeyDef)> {
    let name = parent.qualified_name();
    let child = catalog.children(&name).map(|child| child.def()).find(|child| is_spared(child))?;
    Some((child, child.foreign_keys.iter().find(|key| key.parent == name)?))
}
