//! The reading phase of one statement.
//!
//! Any number of scans can be open at once, and all see the same moment. The transaction cannot
//! write meanwhile, so a statement never meets a row that it has itself moved. A stored function
//! may have to, so its statement reads through [`Transaction::lending_reads`].

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use varve_lsm::Snapshot;
use varve_types::Result;

use crate::errors;
use crate::keyspaces::Storage;
use crate::live::{LiveView, Views};
use crate::locking_read::{Locking, LockingRead, Rest, RowVisitor};
use crate::locks::LockMode;
use crate::pending::IndexedWrites;
use crate::scan::{MULTI_GET_KEYS, Scan, ScanSpec};
use crate::store::Store;
use crate::table::Table;
use crate::transaction::{Isolation, Transaction};
use crate::uncommitted::Uncommitted;

type Gathered = OnceCell<Box<Uncommitted>>;

pub struct Reads<'t> {
    store: &'t Store,
    /// Where the transaction keeps its snapshot, if it needs one. The first plain read fills it.
    kept_snapshot: Option<&'t OnceCell<Snapshot>>,
    /// Otherwise the statement needs its own, if its views must agree across keyspaces.
    own_snapshot: Option<OnceCell<Snapshot>>,
    views: Views,
    writes: IndexedWrites<'t>,
    /// Under READ UNCOMMITTED, the transaction's tables, and what the first plain read finds in them.
    uncommitted: Option<(&'t [Arc<Table>], Gathered)>,
    locks: RefCell<Locks<'t>>,
    metadata_timeout: Duration,
    has_lent: Cell<bool>,
}

enum Locks<'t> {
    Only(Locking<'t>),
    /// The transaction, whose pending writes have been taken from it until it is first lent.
    Whole(&'t mut Transaction),
    /// On a thread that assists a statement.
    Absent,
}

/// What lets other threads make plain reads of the same moment.
pub struct SharedReads<'r> {
    store: &'r Store,
    snapshot: Option<Snapshot>,
    view: LiveView,
    writes: IndexedWrites<'r>,
}

impl<'r> SharedReads<'r> {
    /// They cannot lock.
    pub fn open(&self) -> Reads<'r> {
        Reads {
            store: self.store,
            kept_snapshot: None,
            own_snapshot: self.snapshot.clone().map(OnceCell::from),
            views: Views::with_default(self.view.clone()),
            writes: self.writes,
            uncommitted: None,
            locks: Locks::Absent.into(),
            metadata_timeout: Duration::ZERO,
            has_lent: false.into(),
        }
    }
}

impl Transaction {
    #[inline]
    pub fn reads(&mut self) -> Reads<'_> {
        let needs_snapshot = self.needs_snapshot();
        let locking = Locking {
            locks_gaps: self.isolation.is_repeatable(),
            timeout: self.timeouts.row,
            other_bytes: self.pending.size_bytes() + self.note.size_bytes(),
            locker: &mut self.locker,
            latest: &mut self.latest,
            memory: &mut self.memory,
        };
        Reads {
            store: &self.store,
            kept_snapshot: needs_snapshot.then_some(&self.snapshot),
            own_snapshot: self.uses_other_keyspaces.then(OnceCell::new),
            views: Views::default(),
            writes: self.pending.index(),
            uncommitted: (self.isolation == Isolation::ReadUncommitted)
                .then(|| (&self.tables[..], OnceCell::new())),
            locks: Locks::Only(locking).into(),
            metadata_timeout: self.timeouts.metadata,
            has_lent: false.into(),
        }
    }

    /// Reads that can [lend](Reads::lend) the transaction. They go on seeing its writes as they are now.
    pub fn lending_reads<T>(&mut self, work: impl FnOnce(&Reads<'_>) -> T) -> T {
        let (store, tables, snapshot) = (Arc::clone(&self.store), self.tables.clone(), self.snapshot.clone());
        let mut writes = std::mem::take(&mut self.pending);
        let reads = Reads {
            store: &store,
            kept_snapshot: self.needs_snapshot().then_some(&snapshot),
            own_snapshot: Some(OnceCell::new()),
            views: Views::default(),
            writes: writes.index(),
            uncommitted: (self.isolation == Isolation::ReadUncommitted)
                .then(|| (&tables[..], OnceCell::new())),
            metadata_timeout: self.timeouts.metadata,
            locks: Locks::Whole(self).into(),
            has_lent: false.into(),
        };
        let result = work(&reads);
        let has_lent = reads.has_lent();
        drop(reads);
        if !has_lent {
            self.pending = writes;
        }
        share(&snapshot, &self.snapshot);
        result
    }
}

fn share(from: &OnceCell<Snapshot>, to: &OnceCell<Snapshot>) {
    if let Some(snapshot) = from.get() {
        to.get_or_init(|| snapshot.clone());
    }
}

impl<'t> Reads<'t> {
    /// Lets `work` write, to tables that no open scan reads. `None` unless these are lending reads.
    pub fn lend<T>(&self, work: impl FnOnce(&mut Transaction) -> T) -> Option<T> {
        let Locks::Whole(transaction) = &mut *self.locks.borrow_mut() else { return None };
        if !self.has_lent.replace(true) {
            transaction.pending = self.writes.to_owned();
        }
        self.kept_snapshot.iter().for_each(|kept| share(kept, &transaction.snapshot));
        let result = work(transaction);
        self.kept_snapshot.iter().for_each(|kept| share(&transaction.snapshot, kept));
        Some(result)
    }

    /// If so, the transaction may have writes that these reads do not see.
    pub fn has_lent(&self) -> bool {
        self.has_lent.get()
    }

    #[inline]
    fn locking<T>(&self, work: impl FnOnce(&mut Locking<'_>) -> T) -> T {
        match &mut *self.locks.borrow_mut() {
            Locks::Absent => unreachable!("no plan that locks is run in parallel"),
            Locks::Only(locking) => work(locking),
            Locks::Whole(transaction) => work(&mut Locking {
                locks_gaps: transaction.isolation.is_repeatable(),
                timeout: transaction.timeouts.row,
                other_bytes: self.writes.batch().size_bytes()
                    + transaction.pending.size_bytes()
                    + transaction.note.size_bytes(),
                locker: &mut transaction.locker,
                latest: &mut transaction.latest,
                memory: &mut transaction.memory,
            }),
        }
    }

    /// As [`Transaction::use_table`], after [`Transaction::expect_inner_statements`]. No [`RowVisitor`] may call it.
    pub fn use_table(&self, table: &Table) -> Result<bool> {
        self.locking(|Locking { locker, .. }| {
            if !locker.signal.has_locked(table) {
                let lock = &table.shared.metadata_lock;
                let previous = locker.lock(lock, &[], LockMode::Shared, self.metadata_timeout)?;
                if table.is_retired() {
                    locker.lower(lock, &[], previous);
                }
            }
            Ok(!table.is_retired())
        })
    }

    pub fn locks_gaps(&self) -> bool {
        self.locking(|locking| locking.locks_gaps)
    }

    /// A plain read. It yields the entries of `spec`'s index, or with `fetch_rows` their rows.
    #[inline]
    pub fn scan<'a>(&'a self, spec: ScanSpec<'a>, fetch_rows: bool) -> Result<Scan<'a>> {
        let (store, storage) = (self.store, spec.index.storage);
        if let Some((tables, gathered)) = &self.uncommitted {
            let Uncommitted { snapshot, views, writes, .. } = self.gather(tables, gathered)?;
            let view = views.get_or_make(storage, || store.view_at(storage, snapshot))?;
            return Ok(Scan::new(view, writes.indexed(), spec, fetch_rows));
        }
        let view = self.view(storage)?;
        if view.stored.seq() < spec.index.complete_since() {
            return Err(errors::definition_changed());
        }
        Ok(Scan::new(view, self.writes, spec, fetch_rows))
    }

    #[inline]
    fn snapshot(&self) -> Option<&Snapshot> {
        Some(self.kept_snapshot.or(self.own_snapshot.as_ref())?.get_or_init(|| self.store.clock.snapshot()))
    }

    #[inline]
    fn view(&self, storage: Storage) -> Result<&LiveView> {
        self.views.get_or_make(storage, || match self.snapshot() {
            Some(snapshot) => self.store.view_at(storage, snapshot),
            None => self.store.view(storage),
        })
    }

    /// `None` under READ UNCOMMITTED.
    pub fn share(&self) -> Result<Option<SharedReads<'_>>> {
        if self.uncommitted.is_some() {
            return Ok(None);
        }
        let (view, snapshot) = (self.view(Storage::default())?.clone(), self.snapshot().cloned());
        Ok(Some(SharedReads { store: self.store, snapshot, view, writes: self.writes }))
    }

    #[cold]
    fn gather<'a>(&self, tables: &[Arc<Table>], once: &'a Gathered) -> Result<&'a Uncommitted> {
        if let Some(gathered) = once.get() {
            return Ok(gathered);
        }
        let gathered = Uncommitted::gather(self.store, tables, self.writes)?;
        Ok(once.get_or_init(|| gathered.into()))
    }

    /// Locks the rows that `spec` leads to and shows them to `visitor`, which must not lock others.
    #[inline]
    pub fn lock_rows(
        &self,
        spec: ScanSpec<'_>,
        request: LockingRead,
        visitor: &mut dyn RowVisitor,
    ) -> Result<()> {
        self.locking(|locking| locking.lock_rows(self.writes, spec, request, visitor)).map(drop)
    }

    /// As [`Self::lock_rows`], a stretch at a time. Other rows may be locked between stretches.
    #[inline]
    pub fn locking_scan<'a>(&'a self, spec: ScanSpec<'a>, request: LockingRead) -> LockingScan<'a, 't> {
        LockingScan { reads: self, spec, request, rest: None }
    }
}

pub struct LockingScan<'a, 't> {
    reads: &'a Reads<'t>,
    spec: ScanSpec<'a>,
    request: LockingRead,
    rest: Option<Rest>,
}

impl LockingScan<'_, '_> {
    /// Reads one range or a few points, or until the visitor stops or is full. Says whether there may be more.
    #[inline]
    pub fn advance(&mut self, visitor: &mut dyn RowVisitor) -> Result<bool> {
        let Self { reads, request, .. } = *self;
        let rest = self.rest.take();
        let range = rest.as_ref().map(Rest::range);
        let together = if request.may_stop { 1 } else { MULTI_GET_KEYS };
        let ranges = match range {
            Some(_) => range.as_slice(),
            None => self.spec.consume(self.spec.upcoming_row_keys().take(together).count().max(1)),
        };
        let spec = ScanSpec { ranges, ..self.spec };
        let left = reads.locking(|locking| locking.lock_rows(reads.writes, spec, request, visitor))?;
        self.rest = left.filter(|left| !left.range().is_empty());
        Ok(self.rest.is_some() || !self.spec.ranges.is_empty())
    }
}
