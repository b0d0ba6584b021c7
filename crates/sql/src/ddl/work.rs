//! What an ALTER TABLE takes: whether rows are read or written again, and whether others may write meanwhile.

use varve_store::{ColumnDef, Formula, IndexDef, IndexKind, Table, TableDef};
use varve_syntax::ast::AlterTable;
use varve_types::{Result, SqlType};

use super::formula;
use crate::errors;

pub(super) struct Work {
    /// Every row is written again.
    pub rebuilds: bool,
    /// Rows are read, to build an index or to check them.
    reads_rows: bool,
    /// MySQL would copy the table. It then counts the rows as affected, and words some errors differently.
    pub counts_rows: bool,
    changes_type: bool,
    /// Why no row may change meanwhile, if none may.
    pub stillness: Option<&'static str>,
    pub unchecked: Unchecked,
}

/// The constraints that the rows have not had to meet so far.
pub(super) struct Unchecked {
    pub has_checks: bool,
    /// Places in the table's foreign keys.
    pub foreign_keys: Vec<usize>,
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
    pub fn of(table: &Table, new: &TableDef, alter: &AlterTable<'_>, checks_foreign_keys: bool) -> Self {
        let (old, unchecked) = (table.def(), Unchecked::between(table.def(), new, checks_foreign_keys));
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
            stillness: stillness(old, new, alter),
            unchecked,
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

    pub fn is_instant(&self) -> bool {
        !self.rebuilds && !self.reads_rows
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
    pub fn check_promises(&self, alter: &AlterTable<'_>) -> Result<()> {
        let is_instant = self.is_instant();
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
            Some("NONE") if let Some(reason) = self.stillness => Err(errors::lock_needed(reason)),
            Some("NONE") if !self.unchecked.foreign_keys.is_empty() => {
                Err(errors::lock_needed("Adding foreign keys needs foreign_key_checks=OFF"))
            }
            None | Some("NONE" | "SHARED" | "EXCLUSIVE") => Ok(()),
            Some(_) => Err(errors::unknown_lock(alter.lock.as_deref().unwrap_or_default())),
        }
    }
}

pub(super) fn asks_for_lock(alter: &AlterTable<'_>, level: &str) -> bool {
    alter.lock.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(level))
}

/// A job follows changes by making each changed row again, by itself. These results depend on more.
fn stillness(old: &TableDef, new: &TableDef, alter: &AlterTable<'_>) -> Option<&'static str> {
    let before = |column: &ColumnDef| old.columns.iter().find(|before| before.id == column.id);
    let starts_counting =
        |it: &ColumnDef| it.auto_increment && !before(it).is_some_and(|it| it.auto_increment);
    let unique_parts = new.indexes.iter().filter(|it| it.kind != IndexKind::Plain).flat_map(|it| &it.columns);
    let has_new_unique_values = unique_parts
        .map(|part| &new.columns[part.position])
        .any(|it| it.is_generated() || before(it).is_none());
    // Rows that expire under the old rule as the job goes on would be back, beside those that took their unique values.
    let prolongs_rows = old.ttl.is_some_and(|was| {
        new.ttl.is_none_or(|ttl| ttl.column_id != was.column_id || ttl.seconds > was.seconds)
    });
    if new.columns.iter().any(starts_counting) {
        Some("Adding an auto-increment column requires a lock")
    } else if !alter.order_by.is_empty() && new.clustering_key().is_none() {
        Some("ORDER BY requires a lock")
    } else if prolongs_rows {
        Some("Letting rows live longer requires a lock")
    } else if has_new_unique_values && formula::check_added_defaults(old, new).is_err() {
        Some("Adding a unique key with a default that is not deterministic requires a lock")
    } else {
        None
    }
}

/// Whether a rewrite leaves each row's key as it is, or with wider integers.
pub(super) fn keeps_key(old: &TableDef, new: &TableDef) -> bool {
    let keeps_values = |(before, after): (&ColumnDef, &ColumnDef)| {
        let keeps_type = match (before.ty, after.ty) {
            (SqlType::Int { width, unsigned }, SqlType::Int { width: room, unsigned: stays_unsigned }) => {
                width.bytes() + usize::from(unsigned != stays_unsigned) <= room.bytes()
                    && unsigned >= stays_unsigned
            }
            _ => is_stored_alike(&before.ty, &after.ty) && before.style == after.style,
        };
        keeps_type && !after.is_generated() && before.auto_increment >= after.auto_increment
    };
    let [before, after] = [old, new].map(|table| {
        table
            .clustering_key()
            .into_iter()
            .flat_map(|key| &key.columns)
            .map(|part| &table.columns[part.position])
    });
    key_of(old) == key_of(new) && before.zip(after).all(keeps_values)
}

/// What orders a table's rows.
fn key_of(table: &TableDef) -> Option<Vec<(u32, bool, Option<u32>)>> {
    let parts = |index: &IndexDef| {
        index.columns.iter().map(|key| (table.columns[key.position].id, key.descending, key.prefix)).collect()
    };
    table.clustering_key().map(parts)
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
