//! Works out the definition that an ALTER TABLE leads to. Nothing here touches a row.
//!
//! A column keeps its id through every change, and an index keeps its number for as long as its parts stay.

use varve_store::{ColumnDef, IndexDef, IndexKind, KeyColumn, TableDef, same_name};
use varve_syntax::ast::{AlterAction, AlterTable, ColumnChange, Place};
use varve_types::{Collation, Level, Members, Result, SqlType, TextSize, Value};

use super::{check_name, column, foreign_key, formula, index, storage, table};
use crate::errors;
use crate::session::State;

/// Gives the table as it will be, under its old name. Foreign keys in `relatives` follow renamed columns.
pub(super) fn redefine(
    old: &TableDef,
    alter: &AlterTable<'_>,
    relatives: &mut [TableDef],
    state: &State,
) -> Result<TableDef> {
    let mut def = old.clone();
    table::apply_options(&alter.options, &mut def)?;
    for action in &alter.actions {
        change_constraint(action, old, &mut def, state)?;
    }
    def.columns = columns(old, &def, alter, state)?;
    def.columns.iter().try_for_each(|column| column::check_date_default(column, state))?;
    if alter.converts {
        let collation = def.collation;
        def.columns.iter_mut().try_for_each(|column| convert(column, collation, state))?;
    }
    def.indexes = def.indexes.iter().filter_map(|index| moved_index(index, old, &def.columns)).collect();

    let mut renames = Vec::new();
    for before in old.columns.iter().filter(|column| !column.is_hidden) {
        match def.columns.iter().find(|column| column.id == before.id) {
            Some(after) if after.name != before.name => renames.push((&before.name, after.name.clone())),
            Some(_) => {}
            None => formula::drop_checks_on(&before.name, &mut def),
        }
    }
    let keeps_name = |before: &&ColumnDef| {
        def.columns.iter().any(|it| it.id == before.id && same_name(&it.name, &before.name))
    };
    let mut gone = old.columns.iter().filter(|before| !before.is_hidden && !keeps_name(before));
    if let Some(error) = gone.find_map(|before| formula::dependent_on(&before.name, &def)) {
        return Err(error);
    }
    let follow = |name: &mut String| {
        if let Some((_, new)) = renames.iter().find(|(old, _)| same_name(old, name)) {
            name.clone_from(new);
        }
    };
    def.foreign_keys.iter_mut().flat_map(|key| &mut key.columns).for_each(follow);
    let keys = relatives.iter_mut().chain([&mut def]).flat_map(|child| &mut child.foreign_keys);
    keys.filter(|key| key.parent == old.qualified_name())
        .flat_map(|key| &mut key.parent_columns)
        .for_each(follow);

    table::complete(&mut def, &alter.added, &old.foreign_keys, state)?;
    storage::apply_options(&alter.options, &mut def)?;
    foreign_key::respell(&mut def, relatives);
    drop_outdated_histograms(old, &mut def, alter.converts);
    Ok(def)
}

/// By MySQL's rules. A column that MODIFY or CHANGE has defined anew has none already.
fn drop_outdated_histograms(old: &TableDef, def: &mut TableDef, converts: bool) {
    for at in 0..def.columns.len() {
        let (is_unique, column) = (def.is_unique_column(at), &mut def.columns[at]);
        let is_renamed = || old.columns.iter().any(|it| it.id == column.id && it.name != column.name);
        let is_converted = converts
            && !matches!(column.ty, SqlType::Enum(_))
            && column.ty.collation().is_some_and(|it| it != Collation::Binary);
        if is_unique || is_converted || is_renamed() {
            column.histogram.clear();
        }
    }
}

/// Carries out an action on an index, a check or a foreign key.
fn change_constraint(
    action: &AlterAction<'_>,
    old: &TableDef,
    def: &mut TableDef,
    state: &State,
) -> Result<()> {
    // Indexes are found by their old names, so that two can swap.
    let index_at = |def: &TableDef, name: &str| {
        let id = old.index(name)?.id;
        def.indexes.iter().position(|index| index.id == id)
    };
    let existing =
        |def: &TableDef, name: &str| index_at(def, name).ok_or_else(|| errors::unknown_key(name, &old.name));
    let check_at = |def: &TableDef, name: &str| def.checks.iter().position(|it| same_name(&it.name, name));
    let key_at =
        |def: &TableDef, name: &str| def.foreign_keys.iter().position(|it| same_name(&it.name, name));
    let unique_at = |def: &TableDef, name: &str| {
        index_at(def, name).filter(|&at| def.indexes[at].kind != IndexKind::Plain)
    };
    match action {
        AlterAction::DropIndex(name) => {
            def.indexes.remove(index_at(def, name).ok_or_else(|| errors::cannot_drop(name))?);
        }
        AlterAction::RenameIndex { from, to } => {
            index::check_index_name(from).and(index::check_index_name(to))?;
            let at = existing(def, from)?;
            (def.indexes[at].name, def.indexes[at].is_implicit) = (to.to_string(), false);
        }
        AlterAction::SetIndexVisible(name, is_visible) => {
            let at = existing(def, name)?;
            def.indexes[at].is_visible = *is_visible;
        }
        AlterAction::DropForeignKey(name) => {
            def.foreign_keys.remove(key_at(def, name).ok_or_else(|| errors::cannot_drop(name))?);
        }
        AlterAction::DropCheck(name) => {
            def.checks.remove(check_at(def, name).ok_or_else(|| errors::unknown_check(name))?);
        }
        AlterAction::DropConstraint(name) => {
            match (check_at(def, name), key_at(def, name), unique_at(def, name)) {
                (None, None, None) => return Err(errors::unknown_constraint(name)),
                (Some(at), None, None) => _ = def.checks.remove(at),
                (None, Some(at), None) => _ = def.foreign_keys.remove(at),
                (None, None, Some(at)) => _ = def.indexes.remove(at),
                _ => return Err(errors::ambiguous_constraint(name, "DROP")),
            }
        }
        AlterAction::Enforce { name, is_check, is_enforced } => {
            let has_other = !is_check && key_at(def, name).or(unique_at(def, name)).is_some();
            match check_at(def, name) {
                Some(_) if has_other => return Err(errors::ambiguous_constraint(name, "ALTER")),
                Some(at) => def.checks[at].is_enforced = *is_enforced,
                None if *is_check => return Err(errors::unknown_check(name)),
                None if has_other => return Err(errors::constraint_always_enforced(name)),
                None => return Err(errors::unknown_constraint(name)),
            }
        }
        AlterAction::ToggleKeys => state.diagnostics.push(Level::Note, errors::keys_not_toggled(&old.name)),
        AlterAction::DefineColumn { .. } | AlterAction::AlterColumn(..) | AlterAction::DropColumn(_) => {}
    }
    Ok(())
}

/// `def` has the table's new options, and the indexes that stay.
fn columns(old: &TableDef, def: &TableDef, alter: &AlterTable<'_>, state: &State) -> Result<Vec<ColumnDef>> {
    let is_indexed =
        |position| def.indexes.iter().flat_map(|index| &index.columns).any(|key| key.position == position);
    let (mut columns, mut hidden) = (Vec::new(), Vec::new());
    for (position, column) in old.columns.iter().enumerate() {
        match column.is_hidden {
            true => hidden.extend(is_indexed(position).then(|| column.clone())),
            false => columns.push(column.clone()),
        }
    }
    // Only one action can start from each old column.
    let mut taken = Vec::new();
    let mut find = |columns: &[ColumnDef], name: &str| {
        let id = Some(old.columns[old.column_position(name)?].id).filter(|id| !taken.contains(id))?;
        taken.push(id);
        columns.iter().position(|column| column.id == id)
    };
    let unknown = |name: &str| errors::unknown_column(name, &old.name);

    // Columns are dropped and renamed before any is placed, since AFTER uses the new names.
    let (mut placed, mut next_id) = (Vec::new(), old.unused_column_id());
    for action in &alter.actions {
        if let AlterAction::DropColumn(name) = action {
            columns.remove(find(&columns, name).ok_or_else(|| errors::cannot_drop(name))?);
        }
    }
    for action in &alter.actions {
        let AlterAction::DefineColumn { old_name, column, place } = action else { continue };
        let at =
            old_name.as_deref().map(|name| find(&columns, name).ok_or_else(|| unknown(name))).transpose()?;
        let id = at.map_or(next_id, |at| columns[at].id);
        let in_primary_key = index::is_in_primary_key(&column.name, &alter.added.keys)
            || def
                .primary_key()
                .is_some_and(|key| key.columns.iter().any(|key| old.columns[key.position].id == id));
        let mut defined = column::define(column, id, def.collation, in_primary_key, state)?;
        match at {
            Some(at) if columns[at].is_virtual() != defined.is_virtual() => {
                return Err(errors::not_for_generated("Changing the STORED status"));
            }
            Some(at) => {
                defined.frozen_default =
                    columns[at].frozen_default.take().map(|value| match (value, defined.ty) {
                        (Value::Member(_, number), SqlType::Enum(members)) => Value::Member(members, number),
                        (value, _) => value,
                    });
                columns[at] = defined;
                placed.extend(place.as_ref().map(|place| (id, Some(place))));
            }
            None => {
                next_id += 1;
                columns.push(defined);
                table::check_column_count(columns.len())?;
                placed.push((id, place.as_ref()));
            }
        }
    }
    for action in &alter.actions {
        let AlterAction::AlterColumn(name, change) = action else { continue };
        let at = find(&columns, name).ok_or_else(|| unknown(name))?;
        change_column(&mut columns[at], change, state)?;
    }
    for (id, place) in placed {
        let Some(moved) = columns.extract_if(.., |column| column.id == id).next() else { continue };
        let at = match place {
            None => columns.len(),
            Some(Place::First) => 0,
            Some(Place::After(name)) => {
                columns.iter().position(|it| same_name(&it.name, name)).ok_or_else(|| unknown(name))? + 1
            }
        };
        columns.insert(at, moved);
    }
    if columns.is_empty() {
        return Err(errors::all_columns_dropped());
    }
    columns.append(&mut hidden);
    Ok(columns)
}

fn change_column(column: &mut ColumnDef, change: &ColumnChange<'_>, state: &State) -> Result<()> {
    match change {
        ColumnChange::Rename(name) => {
            check_name(name, errors::wrong_column_name)?;
            column.name = name.to_string();
        }
        ColumnChange::SetDefault(Some(default)) => column::set_default(column, default, state)?,
        ColumnChange::SetDefault(None) if column.is_generated() => {}
        ColumnChange::SetDefault(None) => (column.default, column.formula) = (None, None),
        ColumnChange::SetVisible(is_visible) => column.is_visible = *is_visible,
    }
    Ok(())
}

/// Gives a column of text another collation, and room for as many characters as it had.
fn convert(column: &mut ColumnDef, collation: Collation, state: &State) -> Result<()> {
    let Some(old) = column
        .ty
        .collation()
        .filter(|&old| old != Collation::Binary && !column.is_hidden && column.ty != SqlType::Json)
    else {
        return Ok(());
    };
    let bytes = column.ty.max_bytes() / u64::from(old.charset().max_char_bytes())
        * u64::from(collation.charset().max_char_bytes());
    let ty = match column.ty {
        SqlType::Char { chars, .. } => SqlType::Char { chars, collation },
        SqlType::VarChar { chars, .. } if bytes <= SqlType::MAX_VARCHAR_BYTES.into() => {
            SqlType::VarChar { chars, collation }
        }
        SqlType::Enum(members) => {
            let recoded =
                |label: &Vec<u8>| collation.charset().convert(label, old.charset()).text.into_owned();
            SqlType::Enum(Members::new(
                members.labels().iter().map(recoded).collect(),
                collation,
                members.is_set(),
            )?)
        }
        _ => SqlType::Text { size: TextSize::holding(bytes), collation },
    };
    column::retype(column, ty, state)
}

/// An index of `old` over the new columns. `None` if all of its own have been dropped.
fn moved_index(index: &IndexDef, old: &TableDef, columns: &[ColumnDef]) -> Option<IndexDef> {
    let moved = |key: &KeyColumn| {
        let before = &old.columns[key.position];
        // As in MySQL, a column that is dropped and added again keeps its place in the index.
        let namesake = || {
            columns.iter().position(|it| it.id >= old.unused_column_id() && same_name(&it.name, &before.name))
        };
        let position = columns.iter().position(|column| column.id == before.id).or_else(namesake)?;
        let prefix = key.prefix.and_then(|length| index::fitted_prefix(length, &columns[position].ty));
        Some(KeyColumn { position, prefix, ..*key })
    };
    let parts: Vec<KeyColumn> = index.columns.iter().filter_map(moved).collect();
    let ids = index.columns.iter().map(|key| old.columns[key.position].id);
    let id = if ids.eq(parts.iter().map(|key| columns[key.position].id)) { index.id } else { 0 };
    (!parts.is_empty()).then(|| IndexDef { id, columns: parts, ..index.clone() })
}
