//! A transaction's life: its snapshot, savepoints, commit and rollback.
//!
//! One `Transaction` value serves a connection's transactions in turn, and keeps its buffers
//! between them. Reads are in `reads`, and writes in `write`.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use varve_binlog::{Gtid, History};
use varve_lsm::{Batch, Commit, Packed, SeqNo, Snapshot};
use varve_types::Result;

use crate::barrier::Pass;
use crate::errors;
use crate::journal::{Note, NoteMark};
use crate::keyspaces::Storage;
use crate::live::LiveView;
use crate::locks::{HeldLocks, LockMode, Locker};
use crate::memory::Reservation;
use crate::pending::{PendingWrites, WriteMark};
use crate::settings::ReadOnly;
use crate::shared_snapshot::SharedSnapshot;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::Table;
use crate::uncommitted::{Shelf, Shelving};
use crate::write::WriteBuffers;

/// A longer list is not kept for the next transaction.
const KEPT_SAVEPOINTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    /// As `RepeatableRead` here. It is for the caller to make plain reads locking ones.
    Serializable,
}

impl Isolation {
    /// Whether what a transaction has read stays as it was, by a snapshot or by gap locks.
    pub fn is_repeatable(self) -> bool {
        matches!(self, Self::RepeatableRead | Self::Serializable)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LockTimeouts {
    pub row: Duration,
    pub metadata: Duration,
}

impl Default for LockTimeouts {
    fn default() -> Self {
        Self { row: Duration::from_secs(50), metadata: Duration::from_secs(365 * 24 * 3600) }
    }
}

/// A moment in a transaction to which it can be rolled back, until it is [released](Transaction::release).
#[derive(Clone, Copy)]
pub struct Savepoint {
    id: u64,
    writes: WriteMark,
    note: NoteMark,
    locks: usize,
}

/// A view of the newest committed data, renewed only when something has been committed since.
pub(crate) struct Latest {
    pub store: Arc<Store>,
    view: Option<(Storage, LiveView)>,
}

impl Latest {
    #[inline]
    pub fn published(&self) -> SeqNo {
        self.store.db.published()
    }

    #[inline]
    pub fn view(&mut self, storage: Storage) -> Result<&LiveView> {
        let published = self.published();
        let view = match self.view.take() {
            Some((of, view)) if of == storage && view.stored.seq() == published => view,
            _ => self.store.view(storage)?,
        };
        Ok(&self.view.insert((storage, view)).1)
    }

    /// Lets go of the memtables and files that the view pins.
    pub fn release(&mut self) {
        self.view = None;
    }
}

pub struct Transaction {
    pub(crate) store: Arc<Store>,
    pub timeouts: LockTimeouts,
    /// For callers to heed: the store itself refuses no write.
    pub is_read_only: bool,
    /// Whether its changes go into its note.
    pub is_logged: bool,
    /// The note says so, and whoever applies it must not act on them either.
    pub skips_foreign_keys: bool,
    /// Its commit fails if the server has by then become more read-only than this. It ends with the transaction.
    pub clearance: ReadOnly,
    pub(crate) isolation: Isolation,
    /// A lone statement reads once, and so needs no snapshot to come back to.
    is_single_statement: bool,
    pub(crate) snapshot: OnceCell<Snapshot>,
    /// The same, if others may join it.
    pub(crate) shared_snapshot: Option<Arc<SharedSnapshot>>,
    /// Some table in use is not in the default keyspace.
    pub(crate) uses_other_keyspaces: bool,
    pub(crate) latest: Latest,
    pub(crate) locker: Locker,
    /// The tables whose metadata locks are held.
    pub(crate) tables: Vec<Arc<Table>>,
    /// Those of `tables` that an insert has been tried on, and whose counters may have moved.
    counted_tables: Vec<Arc<Table>>,
    pub(crate) pending: PendingWrites,
    pub(crate) shelving: Shelving,
    /// The id of each that is in force, oldest first, and how many writes came before it.
    pub(crate) savepoints: Vec<(u64, SeqNo)>,
    last_savepoint_id: u64,
    pub note: Note,
    pub(crate) memory: Reservation,
    pub(crate) buffers: WriteBuffers,
    pub(crate) is_cascading: bool,
    /// Its commit must wait for the global read lock.
    pub(crate) heeds_read_lock: bool,
}

impl Transaction {
    pub fn new(store: &Arc<Store>, signal: Arc<Signal>) -> Self {
        Self {
            store: Arc::clone(store),
            timeouts: LockTimeouts::default(),
            is_read_only: false,
            is_logged: true,
            skips_foreign_keys: false,
            clearance: ReadOnly::Administrators,
            isolation: Isolation::RepeatableRead,
            is_single_statement: false,
            snapshot: OnceCell::new(),
            shared_snapshot: None,
            uses_other_keyspaces: false,
            latest: Latest { store: Arc::clone(store), view: None },
            locker: Locker::new(Arc::clone(&store.waits), signal),
            tables: Vec::new(),
            counted_tables: Vec::new(),
            pending: PendingWrites::default(),
            shelving: Shelving::default(),
            savepoints: Vec::new(),
            last_savepoint_id: 0,
            note: Note::default(),
            memory: Reservation::new(store.memory()),
            buffers: WriteBuffers::default(),
            is_cascading: false,
            heeds_read_lock: false,
        }
    }

    /// Sets up the next transaction. The last one must have ended.
    pub fn begin(&mut self, isolation: Isolation, is_single_statement: bool) {
        self.isolation = isolation;
        self.is_single_statement = is_single_statement;
        self.locker.patience.is_single_statement = is_single_statement;
    }

    /// Says that others will run inside this statement, on tables that are not yet known. All must see one moment.
    pub fn expect_inner_statements(&mut self) {
        (self.is_single_statement, self.uses_other_keyspaces) = (false, true);
    }

    pub fn isolation(&self) -> Isolation {
        self.isolation
    }

    /// Whether all of the transaction's plain reads must see one moment.
    #[inline]
    pub(crate) fn needs_snapshot(&self) -> bool {
        self.isolation.is_repeatable() && !self.is_single_statement
    }

    /// Keeps schema changes away from `table` until the transaction ends; this comes before any
    /// read or write of it. Returns false if one got there first: look the table up again.
    #[inline]
    pub fn use_table(&mut self, table: &Arc<Table>) -> Result<bool> {
        if self.tables.iter().any(|used| Arc::ptr_eq(used, table)) {
            return Ok(true);
        }
        if self.shared_snapshot.as_ref().is_some_and(|shared| !shared.admits(table)) {
            return if table.is_retired() { Ok(false) } else { Err(errors::definition_changed()) };
        }
        self.uses_other_keyspaces |= !table.clustered().storage.is_default();
        if self.locker.signal.has_locked(table) {
            return Ok(!table.is_retired());
        }
        let lock = &table.shared.metadata_lock;
        let previous = self.locker.lock(lock, &[], LockMode::Shared, self.timeouts.metadata)?;
        if table.is_retired() {
            self.locker.lower(lock, &[], previous);
            return Ok(false);
        }
        self.tables.push(Arc::clone(table));
        Ok(true)
    }

    /// Says that the table's AUTO_INCREMENT counter is about to move, so that a rollback saves it.
    pub fn use_counter(&mut self, table: &Arc<Table>) -> Result<()> {
        if !self.counted_tables.iter().any(|used| Arc::ptr_eq(used, table)) {
            self.store.recover_counters(table)?;
            self.counted_tables.push(Arc::clone(table));
        }
        Ok(())
    }

    /// Shows the statement's writes to READ UNCOMMITTED, and frees what only a running statement needs.
    #[inline]
    pub fn end_statement(&mut self) {
        self.shelve();
        self.latest.release();
        self.buffers.trim();
    }

    #[inline]
    fn shelve(&mut self) {
        if !self.is_single_statement && !self.pending.is_spilled() {
            self.shelving.update(self.pending.batch(), &self.store.shelves);
        }
    }

    #[inline]
    pub fn savepoint(&mut self) -> Savepoint {
        self.last_savepoint_id += 1;
        let (id, writes) = (self.last_savepoint_id, self.pending.mark());
        self.savepoints.push((id, writes.count));
        Savepoint { id, writes, note: self.note.mark(), locks: self.locker.mark() }
    }

    /// Lets spilling drop the versions of rows that only this savepoint needed.
    #[inline]
    pub fn release(&mut self, savepoint: Savepoint) {
        if let Some(at) = self.place_of(savepoint) {
            self.savepoints.remove(at);
        }
    }

    #[inline]
    fn place_of(&self, savepoint: Savepoint) -> Option<usize> {
        self.savepoints.iter().rposition(|(id, _)| *id == savepoint.id)
    }

    /// The savepoint stays, and later ones are released. One that has been released does nothing.
    pub fn rollback_to(&mut self, savepoint: Savepoint) {
        let Some(at) = self.place_of(savepoint) else { return };
        self.savepoints.truncate(at + 1);
        self.shelving.truncate(self.pending.truncate(savepoint.writes));
        self.shelve();
        self.note.truncate(savepoint.note);
        self.locker.release_inserts_since(savepoint.locks);
        self.save_counters();
    }

    pub fn rollback(&mut self) {
        self.save_counters();
        self.reset();
        self.locker.release_all();
    }

    /// Commits, or fails having rolled back. A returned [`PendingCommit`] is not yet durable, and
    /// holds the transaction's locks until it is.
    #[inline]
    pub fn commit(&mut self) -> Result<Option<PendingCommit>> {
        self.seal().inspect_err(|_| self.rollback())?;
        self.commit_packed(None)
    }

    /// Follows the rollback of a transaction whose GTID another has logged. It is done only when that one is.
    pub fn defer_to(&mut self, gtid: Gtid) -> Result<Option<PendingCommit>> {
        if self.store.journal.executed().1.contains(gtid) {
            return Ok(None);
        }
        let Commit::Pending(commit) = self.store.journal.submit(&Batch::new(), &Note::default())? else {
            return Ok(None);
        };
        let held = Held { shelf: None, _locks: self.locker.detach(), _pass: None };
        Ok(Some(PendingCommit(Some((commit, held)))))
    }

    /// Does what can be done before its turn to commit has come, or fails having rolled back.
    pub fn prepare(&mut self, compresses: bool) -> Result<PreparedCommit<'_>> {
        self.seal().inspect_err(|_| self.rollback())?;
        Ok(PreparedCommit {
            packed: if compresses {
                self.store.journal.pack(self.pending.batch(), &self.note)
            } else {
                Packed::PLAIN
            },
            transaction: self,
        })
    }

    #[inline]
    fn commit_packed(&mut self, packed: Option<&Packed>) -> Result<Option<PendingCommit>> {
        let submitted = match self.pending.batch().is_empty() && self.note.rendered_bytes() == 0 {
            true => None,
            false => Some(self.pass_for_commit().and_then(|pass| Ok((self.submit(packed)?, pass)))),
        };
        let outcome = match submitted {
            None | Some(Ok((Commit::Published(_), _))) => Ok(None),
            Some(Ok((Commit::Pending(commit), _pass))) if self.sees_out(&commit) => Ok(None),
            Some(Ok((Commit::Pending(commit), pass))) => {
                let held =
                    Held { shelf: self.shelving.hand_over(), _locks: self.locker.detach(), _pass: pass };
                Ok(Some(PendingCommit(Some((commit, held)))))
            }
            Some(Err(error)) => Err(error),
        };
        self.shelving.withdraw();
        self.locker.release_all();
        self.reset();
        outcome
    }

    #[inline]
    fn submit(&self, packed: Option<&Packed>) -> Result<Commit> {
        for table in self.counted_tables.iter().filter(|table| table.clustered().storage.expires) {
            table.auto_increment().save_before_commit(&self.store)?;
        }
        match self.store.journal.settings().read_only {
            level if level > self.clearance && self.heeds_read_lock => Err(errors::read_only(level)),
            _ if let Some(packed) = packed => {
                self.store.journal.submit_packed(self.pending.batch(), &self.note, packed)
            }
            _ => self.store.journal.submit(self.pending.batch(), &self.note),
        }
    }

    fn save_counters(&mut self) {
        for table in &self.counted_tables {
            // A rollback cannot fail, and the values at stake were never committed.
            if let Err(error) = table.auto_increment().save(&self.store) {
                tracing::warn!(
                    "cannot save the AUTO_INCREMENT counter of {:?}, so a crash may reuse values that \
                     were rolled back; mend the cause: {error}",
                    table.def().name
                );
            }
        }
    }

    #[inline]
    fn reset(&mut self) {
        self.shelving.withdraw();
        self.latest.release();
        self.buffers.trim();
        self.snapshot.take();
        self.shared_snapshot = None;
        self.uses_other_keyspaces = false;
        (self.heeds_read_lock, self.clearance) = (false, ReadOnly::Administrators);
        self.tables.clear();
        self.counted_tables.clear();
        self.savepoints.clear();
        self.savepoints.shrink_to(KEPT_SAVEPOINTS);
        self.pending.clear();
        self.note.clear();
        self.memory.release();
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.rollback();
    }
}

/// A transaction that cannot change any more. If this is dropped, it must be rolled back.
pub struct PreparedCommit<'t> {
    transaction: &'t mut Transaction,
    packed: Packed,
}

impl PreparedCommit<'_> {
    /// As [`Transaction::commit`].
    pub fn commit(self) -> Result<Option<PendingCommit>> {
        self.transaction.commit_packed(Some(&self.packed))
    }
}

/// What a transaction keeps until its commit is published.
struct Held {
    shelf: Option<Arc<Shelf>>,
    _locks: HeldLocks,
    _pass: Option<Pass>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.shelf.iter().for_each(|shelf| shelf.empty());
    }
}

/// A commit that has its place in the log, and waits for the disk or for replicas.
pub struct PendingCommit(Option<(varve_lsm::PendingCommit, Held)>);

impl PendingCommit {
    pub fn wait(mut self) -> Result<()> {
        let Some((commit, _held)) = self.0.take() else { return Ok(()) };
        commit.wait().map(drop).map_err(errors::engine)
    }

    /// Calls `done`, which must be quick, on the thread that finishes the commit.
    pub fn on_done(mut self, done: Box<dyn FnOnce(Result<()>) + Send>) {
        self.finish_with(done);
    }

    fn finish_with(&mut self, done: Box<dyn FnOnce(Result<()>) + Send>) {
        if let Some((commit, held)) = self.0.take() {
            commit.on_done(Box::new(move |result| {
                drop(held);
                done(result.map(drop).map_err(errors::engine));
            }));
        }
    }
}

impl Drop for PendingCommit {
    /// The commit goes on, so its locks must outlive this handle.
    fn drop(&mut self) {
        self.finish_with(Box::new(|result| {
            if let Err(error) = result {
                tracing::warn!(
                    "a commit failed after its client had gone; if it matters, look for its rows after \
                     the restart: {error}"
                );
            }
        }));
    }
}
