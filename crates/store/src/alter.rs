//! Creating and changing tables. A statement prepares *drafts*, which nobody else can see, and then
//! publishes them all in one commit.
//!
//! Entries that a draft needs are written beforehand under new index numbers, which the catalog lists
//! as unfinished. A failure or a crash removes them, and leaves the old tables as they were.

use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashSet;
use varve_lsm::Batch;
use varve_types::{Datum, Result};

use crate::catalog::{Catalog, CatalogEdit, IndexPlace};
use crate::ddl::{Ddl, numbered_afresh};
use crate::errors;
use crate::index::Index;
use crate::index_build::{self, BATCH_BYTES};
use crate::journal::Note;
use crate::keys::{Key, KeyRange};
use crate::keyspaces::Storage;
use crate::layouts::fields_of;
use crate::schema::{IndexDef, KeyColumn, QualifiedName, TableDef};
use crate::table::{StoredRow, Table};
use crate::transaction::Transaction;
use crate::view::{View, ViewDef};

/// Each version costs memory in every plan's table, and a little time in every schema change.
const MAX_LAYOUTS: usize = 256;
const READING_TABLE: &str = "altering a table";

type Visitor<'v> = &'v mut dyn for<'r> FnMut(&'r [Datum<'r>], &'r Bump) -> Result<()>;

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
        Self { replaces: Some(Arc::clone(old)), table: Arc::new(old.redefined(def)) }
    }
}

/// Makes the rows of a rebuilt table.
pub trait RowConverter {
    fn convert<'a>(&'a mut self, old: &[Datum<'a>], arena: &'a Bump) -> Result<&'a [Datum<'a>]>;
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

    /// Keeps the rows of a locked table as they are, and builds the secondary indexes that have no number.
    /// The columns that stay must keep their encodings, and those that come need frozen defaults.
    pub fn draft_in_place(
        &mut self,
        old: &Arc<Table>,
        mut def: TableDef,
        last_auto_value: Option<u64>,
    ) -> Result<Draft> {
        self.store.recover_counters(old)?;
        let stored = fields_of(old.def(), &old.clustered().value_columns);
        let wanted = fields_of(&def, &Index::clustered(&def, 0).value_columns);
        if stored != wanted {
            def.old_layouts.push(stored);
            def.layout_version += 1;
        }
        if def.indexes.iter().any(|index| index.id == 0) {
            self.begin_indexes(def.storage(), |catalog| {
                let unbuilt = def.indexes.iter_mut().filter(|index| index.id == 0);
                unbuilt.map(|index| catalog.next_id().inspect(|&id| index.id = id)).collect()
            })?;
        }
        let mut table = old.redefined(def);
        self.fill_unfinished(&table)?;
        if let Some(last) = last_auto_value {
            table = table.with_counter(last);
            self.store.recover_counters(&table)?;
        }
        Ok(Draft { replaces: Some(Arc::clone(old)), table: Arc::new(table) })
    }

    /// Writes every row of a locked table again, and builds every index. The rows come in `order`, which is
    /// over the old columns.
    pub fn draft_rebuilt(
        &mut self,
        old: &Arc<Table>,
        mut def: TableDef,
        last_auto_value: u64,
        order: Vec<KeyColumn>,
        converter: &mut dyn RowConverter,
    ) -> Result<Draft> {
        let sorted = (!order.is_empty()).then(|| self.sorted(old, order)).transpose()?;
        self.begin_indexes(def.storage(), |catalog| {
            def = numbered_afresh(def.clone(), catalog)?;
            Ok((def.id..=catalog.last_id).collect())
        })?;
        let table = Table::new(def, last_auto_value, 0);
        match &sorted {
            None => self.copy_rows(&table, converter, |copy| self.for_each_row(old, copy))?,
            Some(sorted) => {
                let index = &sorted.indexes()[sorted.secondary().len()];
                self.copy_rows(&table, converter, |copy| self.for_each_row_by(sorted, index, copy))?;
                let mut edit = self.store.edit_catalog();
                edit.abandon_index(IndexPlace::of(index));
                edit.commit(&Note::default())?;
                self.unfinished.retain(|other| other.id != index.id());
            }
        }
        self.fill_unfinished(&table)?;
        Ok(Draft { replaces: Some(Arc::clone(old)), table: Arc::new(table) })
    }

    /// The table with one more index, its last, so that a sort of any size takes no memory.
    fn sorted(&mut self, table: &Arc<Table>, order: Vec<KeyColumn>) -> Result<Arc<Table>> {
        let mut def = table.def().clone();
        def.indexes.push(IndexDef::plain("", order));
        Ok(self.draft_in_place(table, def, None)?.table)
    }

    fn for_each_row_by(&self, table: &Table, index: &Index, visit: Visitor<'_>) -> Result<()> {
        let (mut key, mut arena) = (Vec::new(), Bump::new());
        self.store.for_each_entry(index, (&self.locker.signal, READING_TABLE), |view, entry, _| {
            key.clear();
            arena.reset();
            table.row_key_of(index, entry, &mut key)?;
            let value = view.get(&key, <[u8]>::to_vec)?;
            let value = value.ok_or_else(|| errors::damaged("an index entry has no row"))?;
            visit(table.decode(StoredRow { key: &key, value: &value }, &arena)?, &arena)
        })
    }

    /// Numbers are recorded before they are used, so that after a crash their entries can be found.
    fn begin_indexes(
        &mut self,
        storage: Storage,
        number: impl FnOnce(&mut Catalog) -> Result<Vec<u32>>,
    ) -> Result<()> {
        self.store.keyspaces.open(storage)?;
        let mut begun = Vec::new();
        self.change(&Note::default(), &[], |catalog, edit| {
            begun.extend(number(catalog)?.into_iter().map(|id| IndexPlace { storage, id }));
            begun.iter().for_each(|&index| edit.begin_index_build(index));
            Ok(())
        })?;
        self.unfinished.extend(begun);
        Ok(())
    }

    fn fill_unfinished(&self, table: &Table) -> Result<()> {
        let is_unfinished = |index: &&Arc<Index>| self.unfinished.iter().any(|other| other.id == index.id());
        let mut unfinished = table.secondary().iter().filter(is_unfinished);
        unfinished.try_for_each(|index| index_build::fill(self.store, table, index, &self.locker.signal))
    }

    fn copy_rows(
        &self,
        new: &Table,
        converter: &mut dyn RowConverter,
        read: impl FnOnce(Visitor<'_>) -> Result<()>,
    ) -> Result<()> {
        let (store, clustered) = (self.store, new.clustered());
        let (mut batch, mut batched) = (Batch::new(), HashSet::<Key>::default());
        let (mut key, mut value, mut highest) = (Vec::new(), Vec::new(), Vec::new());
        let (keyspace, counted) =
            (store.keyspaces.get(clustered.storage).id(), new.def().auto_increment_position());
        let mut written = store.view(clustered.storage)?;
        read(&mut |row, arena| {
            let row = converter.convert(row, arena)?;
            counted.into_iter().for_each(|at| new.auto_increment().observe(row[at]));
            key.clear();
            new.encode_new_key(row, &mut key);
            // While keys rise, as they do if the primary key stays, none can be a duplicate.
            if key > highest {
                highest.clone_from(&key);
            } else if batched.contains(&key[..])
                || written.stored.get_with(&key, |_| ()).map_err(errors::engine)?.is_some()
            {
                return Err(clustered.duplicate_error(new.def(), row));
            }
            value.clear();
            clustered.encode_value(row, &mut value);
            batch.put(keyspace, &key, &value);
            batched.insert(Key::from_slice(&key));
            if batch.size_bytes() >= BATCH_BYTES {
                store.db.write(&batch).map_err(errors::engine)?;
                batch.clear();
                batched.clear();
                written = store.view(clustered.storage)?;
            }
            Ok(())
        })?;
        if batch.is_empty() { Ok(()) } else { store.db.write(&batch).map(drop).map_err(errors::engine) }
    }

    /// Visits the rows of a locked table or of a draft, each with an arena that lasts as long as it does.
    pub fn for_each_row(
        &self,
        table: &Table,
        mut visit: impl for<'r> FnMut(&'r [Datum<'r>], &'r Bump) -> Result<()>,
    ) -> Result<()> {
        let mut arena = Bump::new();
        self.store.for_each_entry(table.clustered(), (&self.locker.signal, READING_TABLE), |_, key, value| {
            arena.reset();
            visit(table.decode(StoredRow { key, value }, &arena)?, &arena)
        })
    }

    /// Whether a range of an index of a locked table or of a draft has an entry.
    pub fn has_entry(&self, index: &Index, range: KeyRange<'_>) -> Result<bool> {
        self.store.view(index.storage)?.visit(range, |_, _| Ok(false))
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
        let defs = || drafts.iter().map(|draft| draft.table.def());
        let parents = defs().flat_map(|def| &def.foreign_keys).map(|key| key.parent.clone());
        let names: Vec<QualifiedName> = defs().map(TableDef::qualified_name).chain(parents).collect();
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
        self.apply(note_of_rows.as_ref().unwrap_or(&self.note), &self.locked, |catalog, edit| {
            if let Some(rows) = rows {
                // The note points into these writes by their places, so they come first.
                edit.batch = rows.pending.take_batch();
            }
            for old in &self.locked {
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
            self.unfinished.iter().for_each(|index| edit.end_index_build(index.id));
            drafts.iter().try_for_each(|draft| self.enter(draft, catalog, edit))?;
            drafts.iter().try_for_each(|draft| catalog.check_expiry(draft.table.def()))
        })?;
        self.unfinished.clear();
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
