//! The databases and tables that exist: an immutable picture in memory, and its records on disk.
//!
//! The records are in a keyspace of their own, and share the log with the rows, so a schema change
//! and the removal of its data are one atomic batch. `docs/formats-tables.md` lists them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use varve_lsm::{Batch, Direction, SeqNo};
use varve_types::Result;

use crate::errors;
use crate::index::Index;
use crate::job::JobRecord;
use crate::journal::Note;
use crate::keys;
use crate::keyspaces::Storage;
use crate::program::{Routine, RoutineDef, RoutineKey};
use crate::schema::{DatabaseDef, QualifiedName, TableDef};
use crate::store::Store;
use crate::table::Table;
use crate::view::{View, ViewDef};

const FORMAT_VERSION: u64 = 5;

// The first byte of a record's key. They are read in this order.
const FORMAT: u8 = b'#';
const AUTO_INCREMENT: u8 = b'a';
pub(crate) const CLOCK: u8 = b'c';
const DATABASE: u8 = b'd';
pub(crate) const LOG_FILE: u8 = b'g';
const JOB: u8 = b'j';
const LAST_ID: u8 = b'n';
const ROUTINE: u8 = b'r';
const TABLE: u8 = b't';
pub(crate) const ACCOUNT: u8 = b'u';
const VIEW: u8 = b'v';

/// A copy shares all that has not changed, so a schema change costs little however many tables there are.
type Map<K, V> = RedBlackTreeMapSync<K, V>;

#[derive(Clone, Default)]
pub struct Catalog {
    databases: Map<String, Arc<Database>>,
    /// Tables and indexes are numbered from one counter, and no number is used twice.
    pub(crate) last_id: u32,
    /// For each name that foreign keys refer to, the tables that have them.
    children: Map<QualifiedName, RedBlackTreeSetSync<QualifiedName>>,
    expiring_tables: usize,
}

#[derive(Clone)]
pub struct Database {
    pub def: DatabaseDef,
    pub tables: Map<String, Arc<Table>>,
    /// No view has the name of a table.
    pub views: Map<String, Arc<View>>,
    pub(crate) routines: Map<RoutineKey, Arc<Routine>>,
    /// The number of each constraint's table.
    constraints: Map<(ConstraintKind, String), u32>,
}

/// Within a database, no two constraints of one kind have the same name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConstraintKind {
    Check,
    ForeignKey,
}

fn constraint_key(kind: ConstraintKind, name: &str) -> (ConstraintKind, String) {
    (kind, name.chars().flat_map(char::to_lowercase).collect())
}

impl TableDef {
    pub fn constraint_names(&self) -> impl Iterator<Item = (ConstraintKind, &str)> {
        let checks = self.checks.iter().map(|check| (ConstraintKind::Check, &*check.name));
        checks.chain(self.foreign_keys.iter().map(|key| (ConstraintKind::ForeignKey, &*key.name)))
    }
}

impl Database {
    /// The number of the table that has the constraint.
    pub fn constraint_owner(&self, kind: ConstraintKind, name: &str) -> Option<u32> {
        self.constraints.get(&constraint_key(kind, name)).copied()
    }

    /// Whether a table or a view has the name.
    pub fn has(&self, name: &str) -> bool {
        self.tables.contains_key(name) || self.views.contains_key(name)
    }
}

impl Catalog {
    pub fn databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.values().map(Arc::as_ref)
    }

    pub fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.databases().flat_map(|database| database.tables.values())
    }

    pub(crate) fn has_expiring_tables(&self) -> bool {
        self.expiring_tables > 0
    }

    pub fn database(&self, name: &str) -> Option<&Arc<Database>> {
        self.databases.get(name)
    }

    pub fn table(&self, database: &str, name: &str) -> Option<&Arc<Table>> {
        self.database(database)?.tables.get(name)
    }

    pub fn find(&self, name: &QualifiedName) -> Option<&Arc<Table>> {
        self.table(&name.database, &name.name)
    }

    /// The tables with a foreign key to `parent`, which need not exist.
    pub fn children<'c>(&'c self, parent: &QualifiedName) -> impl Iterator<Item = &'c Arc<Table>> + use<'c> {
        self.children.get(parent).into_iter().flatten().filter_map(|child| self.find(child))
    }

    /// An expiry is not a change, so no foreign key could act on it or forbid it.
    pub fn check_expiry(&self, table: &TableDef) -> Result<()> {
        let is_other = |other: &&Arc<Table>| other.def().id != table.id;
        let mut parents = table.foreign_keys.iter().filter_map(|key| self.find(&key.parent)).filter(is_other);
        let is_refused = match table.ttl {
            Some(_) => {
                !table.foreign_keys.is_empty()
                    || self.children(&table.qualified_name()).any(|it| is_other(&it))
            }
            None => parents.any(|parent| parent.def().ttl.is_some()),
        };
        if is_refused { Err(errors::ttl_with_foreign_key()) } else { Ok(()) }
    }

    pub fn view(&self, database: &str, name: &str) -> Option<&Arc<View>> {
        self.database(database)?.views.get(name)
    }

    pub(crate) fn database_mut(&mut self, name: &str) -> Result<&mut Database> {
        self.databases.get_mut(name).map(Arc::make_mut).ok_or_else(|| errors::unknown_database(name))
    }

    /// Its name must be free.
    pub(crate) fn add_table(&mut self, table: &Arc<Table>) -> Result<()> {
        let def = table.def();
        let database = self.database_mut(&def.database)?;
        database.tables.insert_mut(def.name.clone(), Arc::clone(table));
        for (kind, name) in def.constraint_names() {
            database.constraints.insert_mut(constraint_key(kind, name), def.id);
        }
        for key in &def.foreign_keys {
            let siblings = self.children.get(&key.parent).cloned().unwrap_or_default();
            self.children.insert_mut(key.parent.clone(), siblings.insert(def.qualified_name()));
        }
        self.expiring_tables += usize::from(def.ttl.is_some());
        Ok(())
    }

    pub(crate) fn remove_table(&mut self, def: &TableDef) -> Result<()> {
        let database = self.database_mut(&def.database)?;
        if !database.tables.remove_mut(&def.name) {
            return Ok(());
        }
        for (kind, name) in def.constraint_names() {
            database.constraints.remove_mut(&constraint_key(kind, name));
        }
        for key in &def.foreign_keys {
            match self.children.get(&key.parent).map(|siblings| siblings.remove(&def.qualified_name())) {
                Some(rest) if !rest.is_empty() => self.children.insert_mut(key.parent.clone(), rest),
                _ => _ = self.children.remove_mut(&key.parent),
            }
        }
        self.expiring_tables -= usize::from(def.ttl.is_some());
        Ok(())
    }

    pub(crate) fn add_database(&mut self, def: DatabaseDef) {
        let (tables, views, routines, constraints) = Default::default();
        let database = Database { def, tables, views, routines, constraints };
        self.databases.insert_mut(database.def.name.clone(), Arc::new(database));
    }

    /// Its tables must have been removed.
    pub(crate) fn remove_database(&mut self, name: &str) {
        self.databases.remove_mut(name);
    }

    pub(crate) fn add_view(&mut self, def: ViewDef) -> Result<()> {
        self.database_mut(&def.database)?.views.insert_mut(def.name.clone(), Arc::new(View::new(def)));
        Ok(())
    }

    pub(crate) fn next_id(&mut self) -> Result<u32> {
        self.last_id =
            self.last_id.checked_add(1).filter(|&id| id < u32::MAX).ok_or_else(errors::ids_exhausted)?;
        Ok(self.last_id)
    }

    pub(crate) fn retire_all(&self) {
        for database in self.databases() {
            database.tables.values().for_each(|table| table.retire());
            database.views.values().for_each(|view| view.retire());
            database.routines.values().for_each(|routine| routine.retire());
        }
    }

    /// Reads the catalog, and the jobs that were under way.
    pub(crate) fn load(store: &Store) -> Result<Self> {
        let (mut catalog, mut repairs) = (Self::default(), store.edit_catalog());
        let (mut floors, mut jobs) = (BTreeMap::new(), Vec::new());
        let mut has_format = false;
        let mut records = store.schema.view().iter(&[], None, Direction::Forward);
        while let Some((key, value)) = records.next().map_err(errors::engine)? {
            match key {
                [FORMAT] => match parse(value)? {
                    FORMAT_VERSION => has_format = true,
                    1..=4 => {}
                    version => return Err(errors::newer_format("the catalog", version, FORMAT_VERSION)),
                },
                [AUTO_INCREMENT, id @ ..] => _ = floors.insert(parse_id(id)?, parse(value)?),
                [CLOCK] | [ACCOUNT | LOG_FILE, ..] => {}
                [DATABASE, ..] => catalog.add_database(parse(value)?),
                [JOB, ..] => jobs.push(parse(value)?),
                [LAST_ID] => catalog.last_id = parse(value)?,
                [ROUTINE, ..] => catalog.add_routine(parse(value)?)?,
                [TABLE, ..] => {
                    let def: TableDef = parse(value)?;
                    let floor = floors.get(&def.id).copied().unwrap_or(0);
                    store.keyspaces.open(def.storage())?;
                    catalog.add_table(&Arc::new(Table::new(def, floor, 0)))?;
                }
                [VIEW, ..] => catalog.add_view(parse(value)?)?,
                _ => return Err(errors::damaged("the catalog has a record of an unknown kind")),
            }
        }
        store.jobs.load(jobs, &catalog, store, &mut repairs)?;
        if !has_format {
            repairs.put(&[FORMAT], &FORMAT_VERSION);
        }
        if !repairs.batch.is_empty() && !store.is_held() {
            repairs.commit(&Note::default())?;
        }
        Ok(catalog)
    }
}

pub(crate) fn parse<T: serde::de::DeserializeOwned>(value: &[u8]) -> Result<T> {
    serde_json::from_slice(value).map_err(|error| errors::damaged(format_args!("a catalog record: {error}")))
}

fn parse_id(bytes: &[u8]) -> Result<u32> {
    bytes
        .try_into()
        .map(u32::from_be_bytes)
        .map_err(|_| errors::damaged("a catalog key has the wrong length"))
}

fn id_key(kind: u8, id: u32) -> Vec<u8> {
    [&[kind], &id.to_be_bytes()[..]].concat()
}

fn database_key(name: &str) -> Vec<u8> {
    [&[DATABASE], name.as_bytes()].concat()
}

fn view_key(def: &ViewDef) -> Vec<u8> {
    [&[VIEW], def.database.as_bytes(), &[0], def.name.as_bytes()].concat()
}

fn routine_key(def: &RoutineDef) -> Vec<u8> {
    let (kind, name) = def.key();
    [&[ROUTINE], def.program.database.as_bytes(), &[0], &kind.name().as_bytes()[..1], name.as_bytes()]
        .concat()
}

/// Where an index's entries are.
#[derive(Clone, Copy)]
pub(crate) struct IndexPlace {
    pub storage: Storage,
    pub id: u32,
}

impl IndexPlace {
    pub fn of(index: &Index) -> Self {
        Self { storage: index.storage, id: index.id() }
    }
}

/// Changes to the stored catalog, which commit together.
pub(crate) struct CatalogEdit<'a> {
    store: &'a Store,
    pub batch: Batch,
    pub retired_views: Vec<Arc<View>>,
    pub retired_routines: Vec<Arc<Routine>>,
    dropped_indexes: Vec<IndexPlace>,
}

impl<'a> CatalogEdit<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            batch: Batch::new(),
            retired_views: Vec::new(),
            retired_routines: Vec::new(),
            dropped_indexes: Vec::new(),
        }
    }

    pub fn put(&mut self, key: &[u8], value: &impl serde::Serialize) {
        let json = serde_json::to_vec(value).expect("definitions are plain data");
        self.batch.put(self.store.schema.id(), key, &json);
    }

    pub fn delete(&mut self, key: &[u8]) {
        self.batch.delete(self.store.schema.id(), key);
    }

    pub fn put_last_id(&mut self, id: u32) {
        self.put(&[LAST_ID], &id);
    }

    pub fn put_database(&mut self, def: &DatabaseDef) {
        self.put(&database_key(&def.name), def);
    }

    pub fn drop_database(&mut self, name: &str) {
        self.delete(&database_key(name));
    }

    pub fn put_table(&mut self, def: &TableDef) {
        self.put(&id_key(TABLE, def.id), def);
    }

    pub fn drop_table(&mut self, table: &Table) {
        self.delete(&id_key(TABLE, table.def().id));
        self.delete(&id_key(AUTO_INCREMENT, table.def().id));
        for index in table.indexes() {
            self.drop_index_data(IndexPlace::of(index));
        }
    }

    pub fn put_view(&mut self, def: &ViewDef) {
        self.put(&view_key(def), def);
    }

    /// The view is retired when the edit commits.
    pub fn drop_view(&mut self, view: &Arc<View>) {
        self.delete(&view_key(view.def()));
        self.retired_views.push(Arc::clone(view));
    }

    pub fn put_routine(&mut self, def: &RoutineDef) {
        self.put(&routine_key(def), def);
    }

    /// The routine is retired when the edit commits.
    pub fn drop_routine(&mut self, routine: &Arc<Routine>) {
        self.delete(&routine_key(routine.def()));
        self.retired_routines.push(Arc::clone(routine));
    }

    pub fn put_auto_increment(&mut self, table_id: u32, floor: u64) {
        self.put(&id_key(AUTO_INCREMENT, table_id), &floor);
    }

    pub fn put_job(&mut self, id: u32, record: &JobRecord) {
        self.put(&id_key(JOB, id), record);
    }

    pub fn drop_job(&mut self, id: u32) {
        self.delete(&id_key(JOB, id));
    }

    pub fn drop_index_data(&mut self, index: IndexPlace) {
        let (lower, upper) = keys::index_bounds(index.id);
        self.batch.delete_range(self.store.keyspaces.get(index.storage).id(), &lower, &upper);
        self.dropped_indexes.push(index);
    }

    /// Does not wait. Any later commit that lasts, or that fails, does so with this one.
    pub fn submit(&self) -> Result<()> {
        self.store.db.submit(&self.batch, &[]).map(drop).map_err(errors::engine)
    }

    pub fn commit(&self, note: &Note) -> Result<SeqNo> {
        let seq = self.store.journal.submit(&self.batch, note)?.wait().map_err(errors::engine)?;
        for index in &self.dropped_indexes {
            self.store.keyspaces.get(index.storage).forget_group(&index.id.to_be_bytes());
        }
        Ok(seq)
    }
}
