//! RENAME TABLE, and what follows a table to its new name.

use std::collections::BTreeMap;
use std::sync::Arc;

use varve_store::{
    Draft, QualifiedName, TableDef, View, ViewDef, table_exists, unknown_database, unknown_table,
};
use varve_syntax::ast::TableName;
use varve_types::Result;

use super::{SchemaChange, check_name};
use crate::errors;
use crate::outcome::Outcome;

impl SchemaChange<'_> {
    /// The renames happen in order, and commit together.
    pub fn rename_tables(mut self, renames: &[(TableName<'_>, TableName<'_>)]) -> Result<Outcome> {
        let names: Vec<_> = renames
            .iter()
            .flat_map(|(from, to)| [from, to])
            .map(|name| self.unshadowed(name))
            .collect::<Result<_>>()?;
        self.ddl.overtake_writers(&names);
        self.ddl.lock_with_relatives(&names)?;
        names.iter().try_for_each(|name| self.ddl.lock_table(&name.database, &name.name).map(drop))?;
        let catalog = self.state.store().catalog();
        let mut tables: Vec<TableDef> = self.ddl.locked().iter().map(|table| table.def().clone()).collect();
        let mut views: BTreeMap<QualifiedName, Arc<View>> = BTreeMap::new();
        for name in &names {
            views.extend(
                catalog.view(&name.database, &name.name).map(|view| (name.clone(), Arc::clone(view))),
            );
        }
        let seen = views.clone();
        self.ddl.rely_on(move |_| !seen.values().any(|view| view.is_retired()));
        for [from, to] in names.as_chunks().0 {
            let is_table = |name: &QualifiedName| tables.iter().any(|table| table.qualified_name() == *name);
            let is_taken = |name: &QualifiedName| {
                catalog.database(&name.database).map(|_| is_table(name) || views.contains_key(name))
            };
            let exists = is_taken(from).ok_or_else(|| unknown_database(&from.database))?;
            check_target(to, is_taken)?;
            if !exists {
                return Err(unknown_table(&from.database, &from.name));
            }
            match views.remove(from) {
                Some(_) if from.database != to.database => {
                    return Err(errors::view_moved(&from.database, &to.database));
                }
                Some(view) => _ = views.insert(to.clone(), view),
                None => tables.iter_mut().try_for_each(|table| follow(table, from, to))?,
            }
        }
        let old: Vec<&TableDef> = self.ddl.locked().iter().map(|table| table.def()).collect();
        self.check_constraint_names(&tables.iter().collect::<Vec<_>>(), &old)?;
        let drafts =
            self.ddl.locked().iter().zip(tables).map(|(old, def)| Draft::restating(old, def)).collect();
        let renamed = |(name, view): (QualifiedName, Arc<View>)| {
            (Arc::clone(&view), ViewDef { name: name.name, ..view.def().clone() })
        };
        self.ddl.publish(drafts, views.into_iter().map(renamed).collect(), None).map(|()| Outcome::default())
    }
}

/// `is_taken` gives `None` if the name's database does not exist.
pub(super) fn check_target(
    name: &QualifiedName,
    is_taken: impl Fn(&QualifiedName) -> Option<bool>,
) -> Result<()> {
    check_name(&name.name, errors::wrong_table_name)?;
    match is_taken(name) {
        None => Err(unknown_database(&name.database)),
        Some(true) => Err(table_exists(&name.name)),
        Some(false) => Ok(()),
    }
}

/// Brings a table up to date with a rename: its own, or its parent's.
pub(super) fn follow(table: &mut TableDef, from: &QualifiedName, to: &QualifiedName) -> Result<()> {
    table.foreign_keys.iter_mut().filter(|key| key.parent == *from).for_each(|key| key.parent = to.clone());
    if table.qualified_name() != *from {
        return Ok(());
    }
    if from.database != to.database && !table.triggers.is_empty() {
        return Err(errors::trigger_in_wrong_database());
    }
    (table.database, table.name) = (to.database.clone(), to.name.clone());
    let keys = table.foreign_keys.iter_mut().map(|key| (&mut key.name, "_ibfk_"));
    for (name, infix) in keys.chain(table.checks.iter_mut().map(|check| (&mut check.name, "_chk_"))) {
        if let Some(rest) = name.strip_prefix(&from.name).filter(|rest| rest.starts_with(infix)) {
            *name = format!("{}{rest}", to.name);
            check_name(name, errors::wrong_index_name)?;
        }
    }
    Ok(())
}
