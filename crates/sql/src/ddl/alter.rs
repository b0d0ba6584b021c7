//! Runs ALTER TABLE: decides how much work the new definition takes, does it, and checks the rows.

use std::sync::Arc;

use varve_store::{ColumnDef, Draft, Formula, IndexDef, KeyColumn, Table, TableDef};
use varve_syntax::ast::AlterTable;
use varve_types::{Error, Level, Result, SqlType};

use super::rebuild::{self, Rebuild};
use super::redefine::redefine;
use super::{SchemaChange, foreign_key, formula, index, rename};
use crate::arena::Arena;
use crate::errors;
use crate::outcome::{Info, Outcome};
use crate::rules::{Link, RowRules};
use crate::session::State;

/// ORDER BY looks at no more of a string.
const SORTED_CHARS: u32 = 256;

/// What a change takes.
struct Work {
    /// Every row is written again.
    rebuilds: bool,
    /// Rows are read, to build an index or to check them.
    reads_rows: bool,
    /// MySQL would copy the table. It then counts the rows as affected, and words some errors differently.
    counts_rows: bool,
    changes_type: bool,
    /// In which the rows are written again, over the old columns.
    order: Vec<KeyColumn>,
}

impl SchemaChange<'_> {
    pub fn alter_table(mut self, alter: &AlterTable<'_>) -> Result<Outcome> {
        let (state, name) = (self.state, self.qualified(&alter.name)?);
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
        let unchecked = Unchecked::between(old.def(), &def, state.settings.foreign_key_checks);
        let is_derived = rebuild::derive_columns(old.def(), &mut def);
        let mut work = Work {
            order: row_order(old.def(), &def, alter, state)?,
            ..Work::of(&old, &def, alter, &unchecked)
        };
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
        let mut drafts: Vec<Draft> =
            others.iter().zip(relatives).map(|(old, def)| Draft::restating(old, def)).collect();
        let last_auto_value = alter.options.auto_increment.map(|next| next.saturating_sub(1));
        let rows = state.store().blocking(|| {
            let (draft, rows) = self.draft(&old, def, last_auto_value, &work)?;
            drafts.push(draft);
            self.check_rows(&drafts, &unchecked, &work).map(|checked| rows.max(checked))
        })?;
        self.ddl.publish(drafts, Vec::new(), None)?;

        let records = if work.counts_rows { rows } else { 0 };
        let info = Info::Records { records, duplicates: 0, warnings: state.diagnostics.count() };
        Ok(Outcome { info: Some(info), ..Outcome::affecting(records) })
    }

    /// Also gives the number of rows that it wrote.
    fn draft(
        &mut self,
        old: &Arc<Table>,
        mut def: TableDef,
        last_auto_value: Option<u64>,
        work: &Work,
    ) -> Result<(Draft, u64)> {
        if work.rebuilds {
            self.state.store().recover_counters(old)?;
            let last = last_auto_value.unwrap_or_else(|| old.auto_increment().last());
            let mut rebuild = Rebuild::new(old.def(), &def, last, work.counts_rows, self.state)?;
            return Ok((
                self.ddl.draft_rebuilt(old, def, last, work.order.clone(), &mut rebuild)?,
                rebuild.rows,
            ));
        }
        rebuild::freeze_defaults(
            old.def(),
            &mut def,
            self.ddl.has_entry(old.clustered(), old.clustered().whole_range())?,
            self.state,
        )?;
        Ok((self.ddl.draft_in_place(old, def, last_auto_value)?, 0))
    }

    /// Checks the rows of the last draft against the constraints that are new to them. Gives their number.
    fn check_rows(&self, drafts: &[Draft], unchecked: &Unchecked, work: &Work) -> Result<u64> {
        let Some(table) = drafts.last().map(Draft::table) else { return Ok(0) };
        let has_checks = table.def().checks.iter().any(|check| check.is_enforced);
        if !(has_checks && (unchecked.has_checks || work.rebuilds)) && unchecked.foreign_keys.is_empty() {
            return Ok(0);
        }
        let rules = RowRules::new(table.def(), self.state)?;
        let links = unchecked.foreign_keys.iter().map(|&at| {
            let key = &table.def().foreign_keys[at];
            let parent = drafts.iter().map(Draft::table).find(|it| it.def().qualified_name() == key.parent);
            Link::to_parent(table, key, parent)
        });
        let (links, mut rows): (Vec<Link>, _) = (links.collect(), 0);
        let mut arena = Arena::new();
        self.ddl.for_each_row(table, |row, _| {
            rows += 1;
            arena.reset();
            rules.check(row, &self.state.context(&[], &arena))?;
            for link in links.iter().filter(|link| link.applies_to(row)) {
                let sought = link.target.as_ref().zip(link.range(row, &arena));
                if !sought.map_or(Ok(false), |((_, index), range)| self.ddl.has_entry(index, range))? {
                    return Err(errors::child_missing_parent(&link.description));
                }
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

/// The constraints that the rows have not had to meet so far.
struct Unchecked {
    has_checks: bool,
    /// Places in the table's foreign keys.
    foreign_keys: Vec<usize>,
}

impl Unchecked {
    fn between(old: &TableDef, new: &TableDef, checks_foreign_keys: bool) -> Self {
        let position =
            |table: &TableDef, name: &String| table.column_position(name).map(|at| table.columns[at].id);
        let is_new = |at: &usize| {
            let key = &new.foreign_keys[*at];
            !old.foreign_keys.iter().any(|other| {
                let ids = other.columns.iter().map(|name| position(old, name));
                (&other.name, &other.parent) == (&key.name, &key.parent)
                    && (other.parent_columns == key.parent_columns || key.parent == new.qualified_name())
                    && ids.eq(key.columns.iter().map(|name| position(new, name)))
            })
        };
        Self {
            has_checks: new.checks.iter().any(|check| check.is_enforced && !old.checks.contains(check)),
            foreign_keys: (0..new.foreign_keys.len())
                .filter(|at| checks_foreign_keys && is_new(at))
                .collect(),
        }
    }
}

impl Work {
    fn of(table: &Table, new: &TableDef, alter: &AlterTable<'_>, unchecked: &Unchecked) -> Self {
        let old = table.def();
        let asks_for_copy = !alter.order_by.is_empty()
            || alter.algorithm.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("COPY"));
        let loses_key = new.primary_key().is_none()
            && old.clustering_key().is_some()
            && (old.primary_key().is_some() || key_of(old) != key_of(new));
        let checks_rows = unchecked.has_checks || !unchecked.foreign_keys.is_empty();
        let mut work = Self {
            rebuilds: alter.rebuilds
                || asks_for_copy
                || loses_key
                || (old.storage(), old.ttl) != (new.storage(), new.ttl)
                || !table.has_spare_layouts()
                || key_of(old) != key_of(new),
            reads_rows: checks_rows || new.indexes.iter().any(|index| index.id == 0),
            counts_rows: asks_for_copy || loses_key || checks_rows,
            changes_type: false,
            order: Vec::new(),
        };
        for column in &new.columns {
            match old.columns.iter().find(|before| before.id == column.id) {
                Some(before) => work.change_column(before, column),
                None => {
                    let is_computed = column.expression().is_some() && !column.is_virtual();
                    work.rebuilds |= is_computed || column.auto_increment;
                    work.counts_rows |= is_computed;
                }
            }
        }
        work.counts_rows |= work.changes_type;
        work
    }

    fn change_column(&mut self, before: &ColumnDef, after: &ColumnDef) {
        let is_recomputed = after.is_generated() && after.formula != before.formula;
        let starts_counting = after.auto_increment && !before.auto_increment;
        self.rebuilds |= !is_stored_alike(&before.ty, &after.ty)
            || before.style != after.style
            || before.nullable != after.nullable;
        self.rebuilds |= is_recomputed || starts_counting;
        let has_long_length = |ty: &SqlType| ty.max_bytes() > 255;
        self.changes_type |= before.auto_increment != after.auto_increment
            || !is_stored_alike(&before.ty, &after.ty)
            || has_long_length(&before.ty) != has_long_length(&after.ty);
        self.counts_rows |=
            is_recomputed && matches!(after.formula, Some(Formula::Generated { is_virtual: false, .. }));
    }

    /// ALGORITHM and LOCK ask for a change to fail if it cannot be made in a certain way.
    fn check_promises(&self, alter: &AlterTable<'_>) -> Result<()> {
        let is_instant = !self.rebuilds && !self.reads_rows;
        let [algorithm, lock] =
            [&alter.algorithm, &alter.lock].map(|name| name.as_deref().map(str::to_ascii_uppercase));
        match algorithm.as_deref() {
            Some("INSTANT") if lock.is_some() => {
                return Err(errors::wrong_usage("ALGORITHM=INSTANT", "LOCK=NONE/SHARED/EXCLUSIVE"));
            }
            Some("INSTANT") if !is_instant => {
                return Err(errors::algorithm_unfit(
                    "INSTANT",
                    if self.counts_rows { "COPY" } else { "COPY/INPLACE" },
                ));
            }
            Some("INPLACE") if self.changes_type && !is_instant => {
                return Err(errors::inplace_cannot_change_type());
            }
            Some("INPLACE") if self.counts_rows && !is_instant => {
                return Err(errors::algorithm_unfit("INPLACE", "COPY"));
            }
            None | Some("INSTANT" | "INPLACE" | "COPY") => {}
            Some(_) => return Err(errors::unknown_algorithm(alter.algorithm.as_deref().unwrap_or_default())),
        }
        match lock.as_deref() {
            Some(lock @ ("NONE" | "SHARED")) if !is_instant => {
                Err(Error::unsupported(format_args!("LOCK = {lock} for a change that reads the table")))
            }
            None | Some("NONE" | "SHARED" | "EXCLUSIVE") => Ok(()),
            Some(_) => Err(errors::unknown_lock(alter.lock.as_deref().unwrap_or_default())),
        }
    }
}

/// What orders a table's rows.
fn key_of(table: &TableDef) -> Option<Vec<(u32, bool, Option<u32>)>> {
    let parts = |index: &IndexDef| {
        index.columns.iter().map(|key| (table.columns[key.position].id, key.descending, key.prefix)).collect()
    };
    table.clustering_key().map(parts)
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

/// Whether every value of `old` is, byte for byte, the same value of `new`.
pub(super) fn is_stored_alike(old: &SqlType, new: &SqlType) -> bool {
    match (*old, *new) {
        (SqlType::VarChar { chars, collation }, SqlType::VarChar { chars: room, collation: same }) => {
            chars <= room && collation == same
        }
        (SqlType::Enum(before), SqlType::Enum(after)) => {
            after.labels().starts_with(before.labels())
                && (before.is_set(), before.collation(), old.max_bytes())
                    == (after.is_set(), after.collation(), new.max_bytes())
        }
        _ => old == new,
    }
}
