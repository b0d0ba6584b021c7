//! Schema changes that read a table, while others go on using it.
//!
//! A job builds its indexes, or a whole new table, under numbers that nobody else can see. The work is cut into
//! *pieces* by key. Each reads the table as it is at that moment, and commits its files together with the mark that says
//! it is done, so after a crash only the pieces that were under way are repeated (`crew`, `build`).
//!
//! Writers do not maintain what is being built: ingested files are newer than their writes, and would bring back what they
//! had deleted. They only note which rows they changed (`delta`). Afterwards the job makes those rows again from the
//! table, in rounds, and the last round is under the table's lock (`catch_up`).
//!
//! Until then, two entries with one unique value prove nothing, since one may be out of date. They are a duplicate only if
//! the table has both at once. Otherwise one of the rows is in the delta, and is checked again when it is made again.

mod board;
mod build;
mod catch_up;
mod crew;
mod delta;
mod driver;
mod gauge;
mod homes;
mod sort;
mod workspace;

use std::sync::Arc;

use bumpalo::Bump;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use varve_binlog::Uuid;
use varve_types::{Datum, Result};

pub use board::JobReport;
pub(crate) use board::Jobs;
pub(crate) use delta::DeltaSlot;

use crate::catalog::{CatalogEdit, IndexPlace};
use crate::ddl_locks::DdlLocks;
use crate::index::Index;
use crate::schema::{IndexDef, QualifiedName, TableDef};
use crate::signal::Signal;
use crate::store::Store;
use crate::table::Table;
use delta::Delta;
use gauge::Gauge;
use workspace::Workspace;

/// Gives a job's rows their new form. Each of its threads has one.
pub trait RowMaker: Send {
    /// For a rewrite it is given an old row, and otherwise one that has the new columns already. It fails if the row does
    /// not fit or breaks a check. `number` counts from one.
    fn make<'a>(&'a mut self, row: &'a [Datum<'a>], number: u64, arena: &'a Bump) -> Result<&'a [Datum<'a>]>;

    /// The last AUTO_INCREMENT value that it gave, if it gives any. It then gets every row, in order.
    fn counter(&mut self) -> Option<&mut u64>;
}

/// What a job is to build.
#[derive(Clone, Serialize, Deserialize)]
pub struct JobSpec {
    /// Without a rewrite, the indexes that have no number are built.
    pub def: TableDef,
    pub rewrite: Option<Rewrite>,
    /// The rows must pass through the maker, even if they are not rewritten.
    pub checks_rows: bool,
    /// The result depends on more than each row by itself, so no row may change meanwhile.
    pub needs_stillness: bool,
    pub statement: JobStatement,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rewrite {
    /// The key that orders the rows stays as it is, but that integers in it may be widened.
    pub keeps_key: bool,
    /// An index of the old table, in whose order the rows are copied.
    pub order: Option<IndexDef>,
    /// Old rows that were live at this time are copied, however long that takes, so that every server copies the same.
    /// In microseconds since 1970.
    pub live_at: Option<u64>,
}

/// Enough to run the statement again with the same result.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct JobStatement {
    /// The body of its Query event.
    pub query: Vec<u8>,
    /// When it began, since 1970.
    pub seconds: u32,
    /// Settings that can change a computed value, and that the event lacks.
    pub division_digits: u8,
    pub cipher_mode: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum JobRole {
    /// It is over before anybody could steer it, or its table is temporary. A crash ends it.
    Passing,
    /// It finishes by itself, after a crash too.
    Leading { is_logged: bool },
    /// It builds, and then waits for its statement to come from a source's log.
    Following,
}

/// What the catalog keeps of a job.
#[derive(Serialize, Deserialize)]
pub(crate) struct JobRecord {
    id: u32,
    table_id: u32,
    /// On any other server, a copy of the folder only follows.
    server: Uuid,
    role: JobRole,
    spec: JobSpec,
}

pub struct Job {
    id: u32,
    role: JobRole,
    spec: JobSpec,
    /// A change to a relative may replace this in the catalog, but only by one with the same rows.
    old: Arc<Table>,
    new: Arc<Table>,
    /// The old table with one more index, its last.
    ordered: Option<Table>,
    workspace: Workspace,
    delta: Arc<Delta>,
    gauge: Gauge,
    control: Mutex<Control>,
}

#[derive(Default)]
struct Control {
    /// Of the statement that is doing the work.
    driver: Option<Arc<Signal>>,
    /// What keeps writers out while there is no driver.
    parked_locks: Option<DdlLocks>,
    /// The driver is a replica's applier, which cannot go on without the job's result.
    is_needed: bool,
    is_paused: bool,
    /// How often it has been paused or resumed.
    steerings: u64,
    is_cancelled: bool,
    /// Its statement has come, and waits to take over.
    is_wanted: bool,
    is_committing: bool,
    is_over: bool,
}

impl Job {
    fn new(JobRecord { id, role, spec, .. }: JobRecord, old: &Arc<Table>, store: &Store) -> Result<Self> {
        store.keyspaces.open(spec.def.storage())?;
        let new = match spec.rewrite {
            Some(_) => old.successor(spec.def.clone(), 0, 0),
            None => old.redefined(spec.def.clone()),
        };
        let ordered = spec.rewrite.as_ref().and_then(|it| it.order.clone()).map(|order| {
            let mut def = old.def().clone();
            def.indexes.push(order);
            old.redefined(def)
        });
        let workspace = Workspace::open(store, id)?;
        Ok(Self {
            delta: Delta::open(&workspace, &spec, old, &new)?.into(),
            control: Control { is_paused: workspace.is_paused(store)?, ..Control::default() }.into(),
            id,
            role,
            spec,
            old: Arc::clone(old),
            new: new.into(),
            ordered,
            workspace,
            gauge: Gauge::default(),
        })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn role(&self) -> JobRole {
        self.role
    }

    pub fn spec(&self) -> &JobSpec {
        &self.spec
    }

    /// The table as it was when the job began.
    pub fn old(&self) -> &Arc<Table> {
        &self.old
    }

    /// The table as it will be.
    pub fn table(&self) -> &Arc<Table> {
        &self.new
    }

    pub fn table_name(&self) -> QualifiedName {
        self.old.def().qualified_name()
    }

    fn rewrites(&self) -> bool {
        self.spec.rewrite.is_some()
    }

    fn live_at(&self) -> Option<u64> {
        self.spec.rewrite.as_ref()?.live_at
    }

    fn new_secondaries(&self) -> Vec<&Index> {
        new_indexes(&self.old, &self.new).filter(|index| !index.is_clustered()).collect()
    }

    fn order_index(&self) -> Option<&Index> {
        self.ordered.as_ref().and_then(|table| table.indexes().last()).map(Arc::as_ref)
    }

    /// Removes its record and its working data, and unless it `succeeded`, all that it has built.
    pub(crate) fn write_end(&self, succeeded: bool, edit: &mut CatalogEdit<'_>) {
        let built = new_indexes(&self.old, &self.new).filter(|_| !succeeded);
        built.chain(self.order_index()).for_each(|index| edit.drop_index_data(IndexPlace::of(index)));
        self.workspace.remove(&mut edit.batch);
        edit.drop_job(self.id);
    }
}

/// In order of their numbers.
fn new_indexes<'t>(old: &'t Table, new: &'t Table) -> impl Iterator<Item = &'t Index> {
    let is_new = |index: &&Index| old.indexes().iter().all(|other| other.id() != index.id());
    new.indexes().iter().map(Arc::as_ref).filter(is_new)
}
