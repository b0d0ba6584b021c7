//! Schema changes. Each is one atomic commit, made under the exclusive metadata locks of its tables.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use varve_types::Result;

use crate::catalog::{Catalog, CatalogEdit, Database};
use crate::ddl_locks::{Admission, DdlLocks, Patience};
use crate::errors;
use crate::job::Job;
use crate::journal::Note;
use crate::schema::{DatabaseDef, QualifiedName, TableDef};
use crate::signal::Signal;
use crate::store::Store;
use crate::table::Table;
use crate::view::ViewDef;

type Premise = Box<dyn Fn(&Catalog) -> bool + Send + Sync>;

/// One schema-changing statement. Its locks are released when it is dropped.
pub struct Ddl<'a> {
    pub(crate) store: &'a Store,
    pub(crate) locks: DdlLocks,
    pub(crate) lock_timeout: Duration,
    /// Absent if its session has that anyway, or needs none.
    pub admission: Option<Admission>,
    /// What the log will say was done.
    pub note: Note,
    /// The catalog as it was before the statement looked at anything.
    first_catalog: Weak<Catalog>,
    premises: Vec<Premise>,
    pub(crate) locked: Vec<Arc<Table>>,
    /// It has let go of `locked` for the time being.
    pub(crate) is_unlocked: bool,
    /// What it has read of their rows would not hold if it did.
    pub(crate) relies_on_rows: bool,
    pub(crate) job: Option<Arc<Job>>,
    /// To end the job, counting the one to come.
    pub(crate) attempts: u32,
    /// What the log will say if the job fails.
    pub farewell: Note,
}

impl<'a> Ddl<'a> {
    pub fn new(store: &'a Store, signal: Arc<Signal>, lock_timeout: Duration, note: Note) -> Self {
        Self {
            store,
            locks: DdlLocks::new(store, signal),
            lock_timeout,
            admission: None,
            note,
            first_catalog: Arc::downgrade(&store.catalog()),
            premises: Vec::new(),
            locked: Vec::new(),
            is_unlocked: false,
            relies_on_rows: false,
            job: None,
            attempts: 1,
            farewell: Note::default(),
        }
    }

    pub(crate) fn signal(&self) -> &Arc<Signal> {
        &self.locks.locker.signal
    }

    /// For what the statement has seen and has no lock on. A replica runs it after all that was logged before it, so
    /// it is logged only if that still holds. Otherwise it fails with [`errors::DEFINITION_CHANGED`], to be run again.
    pub fn rely_on(&mut self, premise: impl Fn(&Catalog) -> bool + Send + Sync + 'static) {
        self.premises.push(Box::new(premise));
    }

    /// Waits until no transaction uses the table and no job is changing it, and keeps new ones out. `None` if there is no
    /// such table. It fails with [`errors::DEFINITION_CHANGED`] if one that was locked before is changed during the wait.
    pub fn lock_table(&mut self, database: &str, name: &str) -> Result<Option<Arc<Table>>> {
        self.lock(database, name, true)
    }

    /// A relative is at most given other foreign keys, which a job that is changing it will take over.
    fn lock(&mut self, database: &str, name: &str, outwaits_job: bool) -> Result<Option<Arc<Table>>> {
        let mut patience = Patience::new(self.lock_timeout);
        loop {
            let found = self.store.catalog().table(database, name).cloned();
            let meets_job = |ddl: &mut Self| {
                found.as_ref().filter(|_| outwaits_job).map_or(Ok(false), |it| ddl.meets_job(it))
            };
            if meets_job(self)? {
                patience.time_left()?;
            } else if self.try_lock(found.as_slice(), &mut patience)? && !meets_job(self)? {
                let Some(table) = found else { return Ok(None) };
                if !table.is_retired() {
                    if !self.locked.iter().any(|locked| Arc::ptr_eq(locked, &table)) {
                        self.locked.push(Arc::clone(&table));
                    }
                    return Ok(Some(table));
                }
            }
        }
    }

    /// Locks those of the tables that exist, with their parents and children, in order of name.
    pub fn lock_with_relatives(&mut self, names: &[QualifiedName]) -> Result<()> {
        loop {
            let unlocked = self.unlocked_relatives(&self.store.catalog(), names);
            if unlocked.is_empty() {
                return Ok(());
            }
            for name in unlocked {
                self.lock(&name.database, &name.name, false)?;
            }
        }
    }

    /// The tables that have been locked so far.
    pub fn locked(&self) -> &[Arc<Table>] {
        &self.locked
    }

    pub(crate) fn unlocked_relatives(
        &self,
        catalog: &Catalog,
        names: &[QualifiedName],
    ) -> BTreeSet<QualifiedName> {
        let named = || names.iter().filter_map(|name| catalog.find(name));
        let parents =
            named().flat_map(|table| &table.def().foreign_keys).filter_map(|key| catalog.find(&key.parent));
        let children = names.iter().flat_map(|name| catalog.children(name));
        let is_unlocked = |table: &&Arc<Table>| !self.locked.iter().any(|locked| Arc::ptr_eq(locked, table));
        named()
            .chain(parents)
            .chain(children)
            .filter(is_unlocked)
            .map(|table| table.def().qualified_name())
            .collect()
    }

    /// Logs the statement, which has found nothing to change. If another has got in first it is left out, since after
    /// that one it might change something on a replica.
    pub fn log_only(&self) -> Result<()> {
        if self.note.rendered_bytes() == 0 {
            return Ok(());
        }
        let _changing = self.store.changing_catalog.lock();
        if Arc::as_ptr(&self.store.catalog()) == self.first_catalog.as_ptr() {
            self.store.edit_catalog().commit(&self.note)?;
        }
        Ok(())
    }

    pub fn alter_database(&mut self, def: DatabaseDef) -> Result<()> {
        self.change(&self.note, &[], |catalog, edit| {
            edit.put_database(&def);
            let database = catalog.database_mut(&def.name)?;
            database.def = def;
            Ok(())
        })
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

    /// Returns how many tables and views went with it. `allow` has the last word, once all are locked.
    pub fn drop_database(&mut self, name: &str, allow: impl FnOnce(&Catalog) -> Result<()>) -> Result<usize> {
        let mut locked = Vec::new();
        loop {
            let changing = self.store.changing_catalog.lock();
            let catalog = self.store.catalog();
            let Database { tables, views, routines, .. } =
                &**catalog.database(name).ok_or_else(|| errors::no_database_to_drop(name))?;
            // Tables can be created while we wait for others.
            if tables.values().map(Arc::as_ptr).eq(locked.iter().map(Arc::as_ptr)) {
                allow(&catalog)?;
                self.apply(&self.note, &locked, |catalog, edit| {
                    locked.iter().for_each(|table| edit.drop_table(table));
                    views.values().for_each(|view| edit.drop_view(view));
                    routines.values().for_each(|routine| edit.drop_routine(routine));
                    edit.drop_database(name);
                    locked.iter().try_for_each(|table| catalog.remove_table(table.def()))?;
                    catalog.remove_database(name);
                    Ok(())
                })?;
                return Ok(locked.len() + views.size());
            }
            drop(changing);
            locked.clear();
            for table in tables.keys() {
                locked.extend(self.lock_table(name, table)?);
            }
        }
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
                    catalog.database_mut(database)?.views.remove_mut(*name);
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
                catalog.remove_table(table.def())?;
            }
            Ok(())
        })
    }

    /// Replaces a table that [`Self::lock_table`] returned by an empty one.
    pub fn truncate(&mut self, table: Arc<Table>) -> Result<()> {
        self.change(&self.note, std::slice::from_ref(&table), |catalog, edit| {
            edit.drop_table(&table);
            let def = numbered_afresh(table.def().clone(), catalog)?;
            edit.put_table(&def);
            // The commit that follows will pass this number, and no snapshot so far has.
            let since = self.store.db.published() + 1;
            catalog.remove_table(table.def())?;
            catalog.add_table(&Arc::new(table.successor(def, 0, since)))
        })
    }

    pub(crate) fn change(
        &self,
        note: &Note,
        retiring: &[Arc<Table>],
        change: impl FnOnce(&mut Catalog, &mut CatalogEdit<'_>) -> Result<()>,
    ) -> Result<()> {
        let _changing = self.store.changing_catalog.lock();
        self.apply(note, retiring, change)
    }

    /// Makes a change on disk and then in memory. The caller holds `changing_catalog`.
    pub(crate) fn apply(
        &self,
        note: &Note,
        retiring: &[Arc<Table>],
        change: impl FnOnce(&mut Catalog, &mut CatalogEdit<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut catalog = Catalog::clone(&self.store.catalog());
        if note.rendered_bytes() > 0 && !self.premises.iter().all(|holds| holds(&catalog)) {
            return Err(errors::definition_changed());
        }
        let mut edit = self.store.edit_catalog();
        change(&mut catalog, &mut edit)?;
        edit.put_last_id(catalog.last_id);
        // With the change on disk and not in memory, rows would be written under a schema that a restart does not have.
        self.store.db.halting_on_panic("schema change", || {
            edit.commit(note)?;
            self.store.set_catalog(catalog);
            retiring.iter().for_each(|table| table.retire());
            edit.retired_views.iter().for_each(|view| view.retire());
            edit.retired_routines.iter().for_each(|routine| routine.retire());
            Ok(())
        })
    }
}

impl Drop for Ddl<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.abandon_job(&errors::query_interrupted()) {
            tracing::warn!(
                "a failed schema change cannot be removed; mend the cause, then use CANCEL DDL JOB or \
                 restart: {error}"
            );
        }
    }
}

/// The definition of a table that has no rows yet, and so no history.
pub(crate) fn numbered_afresh(mut def: TableDef, catalog: &mut Catalog) -> Result<TableDef> {
    def.id = catalog.next_id()?;
    let has_key = def.clustering_key().is_some();
    for (at, index) in def.indexes.iter_mut().enumerate() {
        index.id = if has_key && at == 0 { def.id } else { catalog.next_id()? };
    }
    (def.layout_version, def.old_layouts) = (0, Vec::new());
    def.columns.iter_mut().for_each(|column| (column.frozen_default, column.derivation) = (None, None));
    Ok(def)
}
