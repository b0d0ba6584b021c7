//! Creating and changing tables. A statement prepares *drafts*, which nobody else can see, and then
//! publishes them all in one commit.

use std::sync::Arc;

use varve_types::Result;

use crate::catalog::{Catalog, CatalogEdit, IndexPlace};
use crate::ddl::{Ddl, numbered_afresh};
use crate::errors;
use crate::index::Index;
use crate::keys::KeyRange;
use crate::layouts::fields_of;
use crate::schema::{QualifiedName, TableDef};
use crate::store::Store;
use crate::table::Table;
use crate::transaction::Transaction;
use crate::view::{View, ViewDef};

/// Each version costs memory in every plan's table, and a little time in every schema change.
const MAX_LAYOUTS: usize = 256;

/// A version of a table that is not yet in the catalog.
pub struct Draft {
    replaces: Option<Arc<Table>>,
    table: Arc<Table>,
}

impl Draft {
    pub fn table(&self) -> &Arc<Table> {
        &self.table
    }

    /// A table that has been locked, under a definition that stores the same rows the same way.
    pub fn restating(old: &Arc<Table>, def: TableDef) -> Self {
        Self::replacing(old, old.redefined(def))
    }

    pub(crate) fn replacing(old: &Arc<Table>, table: Table) -> Self {
        Self { replaces: Some(Arc::clone(old)), table: Arc::new(table) }
    }
}

/// Lets the rows of `old` be read under `def`, and stay as they are.
pub(crate) fn add_layout(old: &Table, def: &mut TableDef) {
    let stored = fields_of(old.def(), &old.clustered().value_columns);
    if stored != fields_of(def, &Index::clustered(def, 0).value_columns) {
        def.old_layouts.push(stored);
        def.layout_version += 1;
    }
}

impl Store {
    /// Whether a range of an index has an entry now.
    pub fn has_entry(&self, index: &Index, range: KeyRange<'_>) -> Result<bool> {
        self.view(index.storage)?.visit(range, |_, _| Ok(false))
    }
}

impl Table {
    /// Whether columns can still be added and dropped without a rebuild.
    pub fn has_spare_layouts(&self) -> bool {
        self.def().old_layouts.len() < MAX_LAYOUTS
    }
}

impl Ddl<'_> {
    /// An empty table, whose generated values start after `last_auto_value`.
    pub fn draft_table(&mut self, mut def: TableDef, last_auto_value: u64) -> Result<Draft> {
        def.columns.iter_mut().for_each(|column| column.histogram.clear());
        self.store.keyspaces.open(def.storage())?;
        // Nothing is written under these numbers before a commit records that they are taken.
        let _changing = self.store.changing_catalog.lock();
        let mut catalog = Catalog::clone(&self.store.catalog());
        let def = numbered_afresh(def, &mut catalog)?;
        self.store.set_catalog(catalog);
        Ok(Draft { replaces: None, table: Arc::new(Table::new(def, last_auto_value, 0)) })
    }

    /// Keeps the rows and indexes of a locked table as they are. The columns that stay must keep their encodings, and those
    /// that come need frozen defaults.
    pub fn draft_in_place(
        &mut self,
        old: &Arc<Table>,
        mut def: TableDef,
        last_auto_value: Option<u64>,
    ) -> Result<Draft> {
        self.relies_on_rows = true;
        self.store.recover_counters(old)?;
        add_layout(old, &mut def);
        let mut table = old.redefined(def);
        if let Some(last) = last_auto_value {
            table = table.with_counter(last);
            self.store.recover_counters(&table)?;
        }
        Ok(Draft::replacing(old, table))
    }

    /// Locks all that publishing these definitions will renew, so that it need not wait then.
    pub fn lock_around<'d>(&mut self, defs: impl Iterator<Item = &'d TableDef>) -> Result<()> {
        self.lock_with_relatives(&with_parents(defs))
    }

    /// Commits the drafts, and gives views new definitions. `rows` holds writes to a new table, which commit
    /// with it, under their own note; the caller then rolls it back, to release its locks.
    ///
    /// Plans know the tables that a foreign key reaches, so the drafts' parents and children are renewed.
    pub fn publish(
        &mut self,
        mut drafts: Vec<Draft>,
        views: Vec<(Arc<View>, ViewDef)>,
        mut rows: Option<&mut Transaction>,
    ) -> Result<()> {
        rows.as_deref_mut().map_or(Ok(()), Transaction::seal)?;
        let names = with_parents(drafts.iter().map(|draft| draft.table.def()));
        let store = self.store;
        let _changing = loop {
            let changing = store.changing_catalog.lock();
            if self.unlocked_relatives(&store.catalog(), &names).is_empty() {
                break changing;
            }
            drop(changing);
            self.lock_with_relatives(&names)?;
        };
        for table in &self.locked {
            if !drafts.iter().filter_map(|draft| draft.replaces.as_ref()).any(|old| Arc::ptr_eq(old, table)) {
                drafts.push(Draft::restating(table, table.def().clone()));
            }
        }

        let note_of_rows = rows.as_mut().map(|rows| std::mem::take(&mut rows.note));
        self.ending_job(|ddl| {
            ddl.apply(note_of_rows.as_ref().unwrap_or(&ddl.note), &ddl.locked, |catalog, edit| {
                if let Some(rows) = rows {
                    // The note points into these writes by their places, so they come first.
                    edit.batch = rows.pending.take_batch();
                }
                for old in &ddl.locked {
                    catalog.remove_table(old.def())?;
                }
                for (old, _) in &views {
                    edit.drop_view(old);
                    catalog.database_mut(&old.def().database)?.views.remove_mut(&old.def().name);
                }
                for (_, def) in views {
                    check_free(catalog, &def.database, &def.name)?;
                    edit.put_view(&def);
                    catalog.add_view(def)?;
                }
                ddl.job.iter().for_each(|job| job.write_end(true, edit));
                drafts.iter().try_for_each(|draft| ddl.enter(draft, catalog, edit))?;
                drafts.iter().try_for_each(|draft| catalog.check_expiry(draft.table.def()))
            })
        })?;
        self.locked.clear();
        Ok(())
    }

    fn enter(&self, draft: &Draft, catalog: &mut Catalog, edit: &mut CatalogEdit<'_>) -> Result<()> {
        let Draft { replaces, table } = draft;
        let def = table.def();
        check_free(catalog, &def.database, &def.name)?;
        let has = |table: &Table, index: &Index| table.indexes().iter().any(|other| other.id() == index.id());
        match replaces {
            Some(old) if old.def().id != def.id => edit.drop_table(old),
            Some(old) => {
                for dropped in old.secondary().iter().filter(|index| !has(table, index)) {
                    edit.drop_index_data(IndexPlace::of(dropped));
                }
            }
            None => {}
        }
        for index in
            table.indexes().iter().filter(|index| replaces.as_ref().is_none_or(|old| !has(old, index)))
        {
            // The commit that follows will pass this number, and no snapshot so far has.
            index.complete_at(self.store.db.published() + 1);
        }
        edit.put_table(def);
        edit.put_auto_increment(def.id, table.auto_increment().last());
        catalog.add_table(table)
    }
}

fn check_free(catalog: &mut Catalog, database: &str, name: &str) -> Result<()> {
    if catalog.database_mut(database)?.has(name) { Err(errors::table_exists(name)) } else { Ok(()) }
}

fn with_parents<'d>(defs: impl Iterator<Item = &'d TableDef>) -> Vec<QualifiedName> {
    let names = |def: &'d TableDef| {
        def.foreign_keys.iter().map(|key| key.parent.clone()).chain([def.qualified_name()])
    };
    defs.flat_map(names).collect()
}
