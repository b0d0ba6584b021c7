//! The databases and tables that exist: an immutable picture in memory, and its records on disk.
//!
//! The records are in a keyspace of their own, and share the log with the rows, so a schema change
//! and the removal of its data are one atomic batch. `docs/formats-tables.md` lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use varve_lsm::{Batch, Direction, SeqNo};
use varve_types::Result;

use crate::errors;
use crate::keys;
use crate::schema::{DatabaseDef, QualifiedName, TableDef};
use crate::store::Store;
use crate::table::Table;
use crate::view::{View, ViewDef};

const FORMAT_VERSION: u64 = 2;

// The first byte of a record's key. They are read in this order.
const FORMAT: u8 = b'#';
const AUTO_INCREMENT: u8 = b'a';
const UNFINISHED_INDEX: u8 = b'b';
const DATABASE: u8 = b'd';
const LAST_ID: u8 = b'n';
const TABLE: u8 = b't';
const VIEW: u8 = b'v';

#[derive(Clone, Default)]
pub struct Catalog {
    pub(crate) databases: BTreeMap<String, Arc<Database>>,
    /// Tables and indexes are numbered from one counter, and no number is used twice.
    pub(crate) last_id: u32,
    /// For each name that foreign keys refer to, the tables that have them.
    children: Arc<BTreeMap<QualifiedName, BTreeSet<QualifiedName>>>,
}

#[derive(Clone)]
pub struct Database {
    pub def: DatabaseDef,
    pub tables: BTreeMap<String, Arc<Table>>,
    /// No view has the name of a table.
    pub views: BTreeMap<String, Arc<View>>,
}

impl Database {
    /// Whether a table or a view has the name.
    pub fn has(&self, name: &str) -> bool {
        self.tables.contains_key(name) || self.views.contains_key(name)
    }
}

impl Catalog {
    pub fn databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.values().map(Arc::as_ref)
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

    pub(crate) fn link_foreign_keys(&mut self) {
        let mut children = BTreeMap::<_, BTreeSet<_>>::new();
        for def in self.databases().flat_map(|database| database.tables.values()).map(|table| table.def()) {
            for key in &def.foreign_keys {
                children.entry(key.parent.clone()).or_default().insert(def.qualified_name());
            }
        }
        self.children = Arc::new(children);
    }

    pub fn view(&self, database: &str, name: &str) -> Option<&Arc<View>> {
        self.database(database)?.views.get(name)
    }

    pub(crate) fn database_mut(&mut self, name: &str) -> Result<&mut Database> {
        self.databases.get_mut(name).map(Arc::make_mut).ok_or_else(|| errors::unknown_database(name))
    }

    pub(crate) fn tables_mut(&mut self, database: &str) -> Result<&mut BTreeMap<String, Arc<Table>>> {
        Ok(&mut self.database_mut(database)?.tables)
    }

    pub(crate) fn add_database(&mut self, def: DatabaseDef) {
        let database = Database { def, tables: BTreeMap::new(), views: BTreeMap::new() };
        self.databases.insert(database.def.name.clone(), Arc::new(database));
    }

    pub(crate) fn add_view(&mut self, def: ViewDef) -> Result<()> {
        self.database_mut(&def.database)?.views.insert(def.name.clone(), Arc::new(View::new(def)));
        Ok(())
    }

    pub(crate) fn next_id(&mut self) -> Result<u32> {
        self.last_id =
            self.last_id.checked_add(1).filter(|&id| id < u32::MAX).ok_or_else(errors::ids_exhausted)?;
        Ok(self.last_id)
    }

    /// Reads the catalog, and removes the entries of any index whose build was cut short.
    pub(crate) fn load(store: &Store) -> Result<Self> {
        let (mut catalog, mut repairs) = (Self::default(), store.edit_catalog());
        let mut floors = BTreeMap::new();
        let mut has_format = false;
        let data = store.data.view();
        let mut records = store.schema.view().iter(&[], None, Direction::Forward);
        while let Some((key, value)) = records.next().map_err(errors::engine)? {
            match key {
                [FORMAT] => match parse(value)? {
                    FORMAT_VERSION => has_format = true,
                    1 => {}
                    version => return Err(errors::newer_format("the catalog", version, FORMAT_VERSION)),
                },
                [AUTO_INCREMENT, id @ ..] => _ = floors.insert(parse_id(id)?, parse(value)?),
                [UNFINISHED_INDEX, id @ ..] => {
                    repairs.drop_index_data(parse_id(id)?).end_index_build(parse_id(id)?)
                }
                [DATABASE, ..] => catalog.add_database(parse(value)?),
                [LAST_ID] => catalog.last_id = parse(value)?,
                [TABLE, ..] => {
                    let def: TableDef = parse(value)?;
                    let floor = floors.get(&def.id).copied().unwrap_or(0);
                    let table = Table::new(def, floor, 0);
                    table.recover_counters(&data)?;
                    catalog
                        .tables_mut(&table.def().database)?
                        .insert(table.def().name.clone(), Arc::new(table));
                }
                [VIEW, ..] => catalog.add_view(parse(value)?)?,
                _ => return Err(errors::damaged("the catalog has a record of an unknown kind")),
            }
        }
        if !has_format {
            repairs.put(&[FORMAT], &FORMAT_VERSION);
        }
        if !repairs.batch.is_empty() {
            repairs.commit(&[])?;
        }
        catalog.link_foreign_keys();
        Ok(catalog)
    }
}

fn parse<T: serde::de::DeserializeOwned>(value: &[u8]) -> Result<T> {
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

/// Changes to the stored catalog, which commit together.
pub(crate) struct CatalogEdit<'a> {
    store: &'a Store,
    pub batch: Batch,
    pub retired_views: Vec<Arc<View>>,
}

impl<'a> CatalogEdit<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, batch: Batch::new(), retired_views: Vec::new() }
    }

    fn put(&mut self, key: &[u8], value: &impl serde::Serialize) {
        let json = serde_json::to_vec(value).expect("definitions are plain data");
        self.batch.put(self.store.schema.id(), key, &json);
    }

    fn delete(&mut self, key: &[u8]) {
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
            self.drop_index_data(index.id());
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

    pub fn put_auto_increment(&mut self, table_id: u32, floor: u64) {
        self.put(&id_key(AUTO_INCREMENT, table_id), &floor);
    }

    pub fn begin_index_build(&mut self, index_id: u32) {
        self.put(&id_key(UNFINISHED_INDEX, index_id), &());
    }

    pub fn end_index_build(&mut self, index_id: u32) {
        self.delete(&id_key(UNFINISHED_INDEX, index_id));
    }

    pub fn drop_index_data(&mut self, index_id: u32) -> &mut Self {
        let (lower, upper) = keys::index_bounds(index_id);
        self.batch.delete_range(self.store.data.id(), &lower, &upper);
        self
    }

    pub fn commit(&self, note: &[u8]) -> Result<SeqNo> {
        self.store.db.submit(&self.batch, note).and_then(|commit| commit.wait()).map_err(errors::engine)
    }
}
