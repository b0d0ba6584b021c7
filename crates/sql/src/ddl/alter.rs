//! Runs ALTER TABLE: works out the new definition, and publishes it at once unless that takes a job.

use std::sync::Arc;

use varve_store::{Draft, JobRole, JobStatement, KeyColumn, Table, TableDef};
use varve_syntax::ast::AlterTable;
use varve_types::{Error, Level, Result, SqlType};

use super::redefine::redefine;
use super::work::Work;
use super::{SchemaChange, foreign_key, formula, index, rebuild, rename};
use crate::errors;
use crate::outcome::{Info, Outcome};
use crate::session::State;

/// ORDER BY looks at no more of a string.
const SORTED_CHARS: u32 = 256;

/// A change that is valid for as long as its tables stay locked.
pub(super) struct Alteration {
    pub old: Arc<Table>,
    pub def: TableDef,
    pub relatives: Vec<Draft>,
    pub work: Work,
    /// In which the rows are written again, over the old columns.
    pub order: Vec<KeyColumn>,
}

impl SchemaChange<'_> {
    pub fn alter_table(mut self, alter: &AlterTable<'_>, statement: JobStatement) -> Result<Outcome> {
        let state = self.state;
        let records = match self.adopt(alter, &statement)? {
            Some(rows) => rows,
            None => match self.plan(alter)? {
                plan if plan.work.is_instant() => self.alter_at_once(alter, plan).map(|()| 0)?,
                plan => {
                    let role = match state.given_origin {
                        Some(_) => JobRole::Following,
                        None => JobRole::Leading { is_logged: state.settings.sql_log_bin },
                    };
                    self.begin_and_drive(alter, plan, statement, role)?
                }
            },
        };
        let info = Info::Records { records, duplicates: 0, warnings: state.diagnostics.count() };
        Ok(Outcome { info: Some(info), ..Outcome::affecting(records) })
    }

    fn alter_at_once(&mut self, alter: &AlterTable<'_>, plan: Alteration) -> Result<()> {
        let Alteration { old, mut def, mut relatives, .. } = plan;
        let has_rows = self.state.store().has_entry(old.clustered(), old.clustered().whole_range())?;
        rebuild::freeze_defaults(old.def(), &mut def, has_rows, self.state)?;
        relatives.push(self.ddl.draft_in_place(&old, def, last_auto_value(alter))?);
        self.ddl.publish(relatives, Vec::new(), None)
    }

    /// Locks the table, and all that will be published with it.
    pub(super) fn plan(&mut self, alter: &AlterTable<'_>) -> Result<Alteration> {
        let (state, name) = (self.state, self.qualified(&alter.name)?);
        state.diagnostics.set_strict(false);
        let new_name = alter.new_name.as_ref().map(|name| self.unshadowed(name)).transpose()?;
        let mut names = vec![name.clone()];
        names.extend(foreign_key::parents(&alter.added.keys, &name.database).chain(new_name.clone()));
        self.ddl.lock_with_relatives(&names)?;
        let old = self.lock_base_table(&name)?;
        let others: Vec<_> = self.ddl.locked().iter().filter(|it| !Arc::ptr_eq(it, &old)).cloned().collect();
        let mut relatives: Vec<TableDef> = others.iter().map(|table| table.def().clone()).collect();

        let mut def = redefine(old.def(), alter, &mut relatives, state)?;
        state.store().catalog().check_expiry(&def)?;
        foreign_key::validate(&def, Some(old.def()), &relatives, state)?;
        if state.settings.foreign_key_checks {
            foreign_key::check_types_stay(old.def(), &def, &relatives)?;
        }
        number_clustering_key(&mut def);
        let is_derived = rebuild::derive_columns(old.def(), &mut def);
        let order = row_order(old.def(), &def, alter, state)?;
        let mut work = Work::of(&old, &def, alter, state.settings.foreign_key_checks);
        work.rebuilds |= !is_derived;
        // They were made to the source's client, and a replica must follow in whatever way it can.
        if !state.settings.replay.is_pseudo_replica {
            work.check_promises(alter)?;
        }
        if state.settings.sql_log_bin && !varve_store::is_hidden_database(&def.database) {
            formula::check_added_defaults(old.def(), &def)?;
        }
        if let Some(new_name) = new_name.filter(|new_name| *new_name != name) {
            rename::check_target(&new_name, |name| {
                state.store().catalog().database(&name.database).map(|it| it.has(&name.name))
            })?;
            relatives
                .iter_mut()
                .chain([&mut def])
                .try_for_each(|table| rename::follow(table, &name, &new_name))?;
        }
        self.check_constraint_names(&[&def], &[old.def()])?;

        state.diagnostics.set_strict(state.settings.sql_mode.is_strict());
        self.ddl.lock_around(relatives.iter().chain([&def]))?;
        let relatives = others.iter().zip(relatives).map(|(old, def)| Draft::restating(old, def)).collect();
        Ok(Alteration { old, def, relatives, work, order })
    }
}

/// If the statement sets the counter.
pub(super) fn last_auto_value(alter: &AlterTable<'_>) -> Option<u64> {
    alter.options.auto_increment.map(|next| next.saturating_sub(1))
}

/// The index that holds the rows has the table's number. One that has lost that place must be built.
fn number_clustering_key(table: &mut TableDef) {
    let (id, has_key) = (table.id, table.clustering_key().is_some());
    table.indexes.iter_mut().filter(|index| index.id == id).for_each(|index| index.id = 0);
    if has_key {
        table.indexes[0].id = id;
    }
}

/// ORDER BY, which means something only to a table that no key orders.
fn row_order(
    old: &TableDef,
    new: &TableDef,
    alter: &AlterTable<'_>,
    state: &State,
) -> Result<Vec<KeyColumn>> {
    let mut order: Vec<KeyColumn> = Vec::new();
    if !alter.order_by.is_empty() && new.clustering_key().is_some() {
        state.diagnostics.push(Level::Warning, errors::order_ignored(&new.name));
        return Ok(order);
    }
    for (name, descending) in &alter.order_by {
        let at = new.column_position(name).ok_or_else(|| errors::unknown_column(name, "order clause"))?;
        let column = &new.columns[at];
        let position = old.columns.iter().position(|before| before.id == column.id && before.ty == column.ty);
        let position = position.filter(|_| column.ty != SqlType::Json).ok_or_else(|| {
            Error::unsupported(
                "ALTER TABLE ... ORDER BY a JSON column, or one that the statement adds or converts",
            )
        })?;
        if order.iter().all(|earlier| earlier.position != position) {
            order.push(KeyColumn {
                position,
                descending: *descending,
                prefix: index::fitted_prefix(SORTED_CHARS, &column.ty),
            });
        }
    }
    Ok(order)
}
