//! Schema changes. Each is one atomic commit, made under the exclusive metadata locks of its tables.

use std::sync::Arc;
use std::time::Duration;

use varve_types::Result;

use crate::catalog::{Catalog, CatalogEdit, Database};
use crate::changes::statement_note;
use crate::index::Index;
use crate::locks::{LockMode, Locker};
use crate::schema::{DatabaseDef, IndexDef, IndexKind, TableDef};
use crate::signal::Signal;
use crate::store::Store;
use crate::table::Table;
use crate::view::ViewDef;
use crate::{errors, index_build};

/// One schema-changing statement. Its locks are released when it is dropped.
pub struct Ddl<'a> {
    store: &'a Store,
    locker: Locker,
    lock_timeout: Duration,
    note: Vec<u8>,
}

impl<'a> Ddl<'a> {
    /// `statement`, run with `database` as the default, is what the log will say was done.
    pub fn new(
        store: &'a Store,
        signal: Arc<Signal>,
        lock_timeout: Duration,
        database: &str,
        statement: &[u8],
    ) -> Self {
        let locker = Locker::new(Arc::clone(&store.waits), signal);
        Self { store, locker, lock_timeout, note: statement_note(database, statement) }
    }

    /// Waits until no transaction uses the table, and keeps new ones out. `None` if there is no such table.
    pub fn lock_table(&mut self, database: &str, name: &str) -> Result<Option<Arc<Table>>> {
        loop {
            let Some(table) = self.store.catalog().table(database, name).cloned() else { return Ok(None) };
            self.locker.lock(&table.shared.metadata_lock, &[], LockMode::Exclusive, self.lock_timeout)?;
            if !table.is_retired() {
                return Ok(Some(table));
            }
        }
    }

    pub fn create_database(&mut self, def: DatabaseDef) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            if catalog.database(&def.name).is_some() {
                return Err(errors::database_exists(&def.name));
            }
            edit.put_database(&def);
            catalog.add_database(def);
            Ok(())
        })
    }

    /// Returns how many tables and views went with it.
    pub fn drop_database(&mut self, name: &str) -> Result<usize> {
        let mut locked = Vec::new();
        loop {
            let changing = self.store.changing_catalog.lock();
            let catalog = self.store.catalog();
            let Database { tables, views, .. } =
                &**catalog.database(name).ok_or_else(|| errors::no_database_to_drop(name))?;
            // Tables can be created while we wait for others.
            if tables.values().map(Arc::as_ptr).eq(locked.iter().map(Arc::as_ptr)) {
                self.apply(&self.note, &locked, |catalog, edit| {
                    locked.iter().for_each(|table| edit.drop_table(table));
                    views.values().for_each(|view| edit.drop_view(view));
                    edit.drop_database(name);
                    catalog.databases.remove(name);
                    Ok(())
                })?;
                return Ok(locked.len() + views.len());
            }
            drop(changing);
            locked.clear();
            for table in tables.keys() {
                locked.extend(self.lock_table(name, table)?);
            }
        }
    }

    /// Numbers the table and its indexes, and creates it. Generated values start after `last_auto_value`.
    pub fn create_table(&mut self, def: TableDef, last_auto_value: u64) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            if catalog.database_mut(&def.database)?.has(&def.name) {
                return Err(errors::table_exists(&def.name));
            }
            self.add_empty_table(def, last_auto_value, catalog, edit)
        })
    }

    pub fn create_view(&mut self, def: ViewDef, or_replace: bool) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            let database = catalog.database_mut(&def.database)?;
            if !or_replace && database.has(&def.name) {
                return Err(errors::table_exists(&def.name));
            }
            if database.tables.contains_key(&def.name) {
                return Err(errors::wrong_object(&def.database, &def.name, "VIEW"));
            }
            database.views.get(&def.name).into_iter().for_each(|old| edit.drop_view(old));
            edit.put_view(&def);
            catalog.add_view(def)
        })
    }

    /// Drops those of the `(database, name)` pairs that are views.
    pub fn drop_views(&mut self, names: &[(&str, &str)]) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            for (database, name) in names {
                if let Some(view) = catalog.view(database, name) {
                    edit.drop_view(view);
                    catalog.database_mut(database)?.views.remove(*name);
                }
            }
            Ok(())
        })
    }

    /// Drops tables that [`Self::lock_table`] returned.
    pub fn drop_tables(&mut self, tables: &[Arc<Table>]) -> Result<()> {
        self.change(&self.note, tables, |catalog, edit| {
            for table in tables {
                edit.drop_table(table);
                catalog.tables_mut(&table.def().database)?.remove(&table.def().name);
            }
            Ok(())
        })
    }

    /// Replaces a table that [`Self::lock_table`] returned by an empty one.
    pub fn truncate(&mut self, table: Arc<Table>) -> Result<()> {
        self.change(&self.note, std::slice::from_ref(&table), |catalog, edit| {
            edit.drop_table(&table);
            self.add_empty_table(table.def().clone(), 0, catalog, edit)
        })
    }

    /// Builds a secondary index on a table that [`Self::lock_table`] returned.
    pub fn create_index(&mut self, table: Arc<Table>, mut index: IndexDef) -> Result<()> {
        // The number is recorded first, so that after a crash its entries can be found and removed.
        self.change(&[], &[], |catalog, edit| {
            index.id = catalog.next_id()?;
            edit.begin_index_build(index.id);
            Ok(())
        })?;
        let index_id = index.id;
        let built =
            index_build::fill(self.store, &table, &Index::new(table.def(), &index, 0), &self.locker.signal);
        let created = built.and_then(|()| {
            let mut def = table.def().clone();
            def.indexes.push(index);
            def.sort_indexes();
            self.replace_indexes(&table, def, |edit| edit.end_index_build(index_id))
        });
        if created.is_err() {
            let mut edit = self.store.edit_catalog();
            edit.drop_index_data(index_id).end_index_build(index_id);
            if let Err(error) = edit.commit(&[]) {
                tracing::warn!("an unfinished index keeps its space until the next start: {error}");
            }
        }
        created
    }

    /// Drops a secondary index of a table that [`Self::lock_table`] returned.
    pub fn drop_index(&mut self, table: Arc<Table>, index_id: u32) -> Result<()> {
        let mut def = table.def().clone();
        def.indexes.retain(|index| index.id != index_id);
        self.replace_indexes(&table, def, |edit| _ = edit.drop_index_data(index_id))
    }

    fn replace_indexes(
        &self,
        table: &Arc<Table>,
        def: TableDef,
        also: impl FnOnce(&mut CatalogEdit<'_>),
    ) -> Result<()> {
        self.change(&self.note, std::slice::from_ref(table), |catalog, edit| {
            also(edit);
            edit.put_table(&def);
            let tables = catalog.tables_mut(&def.database)?;
            tables.insert(def.name.clone(), Arc::new(table.with_indexes(def, self.store.db.published())));
            Ok(())
        })
    }

    fn add_empty_table(
        &self,
        mut def: TableDef,
        last_auto_value: u64,
        catalog: &mut Catalog,
        edit: &mut CatalogEdit<'_>,
    ) -> Result<()> {
        def.id = catalog.next_id()?;
        for index in &mut def.indexes {
            index.id = if index.kind == IndexKind::Primary { def.id } else { catalog.next_id()? };
        }
        edit.put_table(&def);
        if last_auto_value > 0 {
            edit.put_auto_increment(def.id, last_auto_value);
        }
        // The commit that follows will pass this number, and no snapshot so far has.
        let since = self.store.db.published() + 1;
        catalog
            .tables_mut(&def.database)?
            .insert(def.name.clone(), Arc::new(Table::new(def, last_auto_value, since)));
        Ok(())
    }

    fn change(
        &self,
        note: &[u8],
        retiring: &[Arc<Table>],
        change: impl FnOnce(&mut Catalog, &mut CatalogEdit<'_>) -> Result<()>,
    ) -> Result<()> {
        let _changing = self.store.changing_catalog.lock();
        self.apply(note, retiring, change)
    }

    /// Makes a change on disk and then in memory. The caller holds `changing_catalog`.
    fn apply(
        &self,
        note: &[u8],
        retiring: &[Arc<Table>],
        change: impl FnOnce(&mut Catalog, &mut CatalogEdit<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut catalog = Catalog::clone(&self.store.catalog());
        let mut edit = self.store.edit_catalog();
        change(&mut catalog, &mut edit)?;
        edit.put_last_id(catalog.last_id);
        edit.commit(note)?;
        self.store.catalog.store(Arc::new(catalog));
        retiring.iter().for_each(|table| table.retire());
        edit.retired_views.iter().for_each(|view| view.retire());
        Ok(())
    }
}
