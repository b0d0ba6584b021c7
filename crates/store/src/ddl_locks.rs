//! How a schema change takes its tables without damming up the statements behind it.
//!
//! It stands in a table's queue only for a moment. If that is not enough it lets go of everything, and waits aside until
//! the transactions that were in its way have ended. Only if others have then taken their place does it queue for longer.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use varve_types::Result;

use crate::barrier::Pass;
use crate::ddl::Ddl;
use crate::errors;
use crate::job::JobRole;
use crate::journal::Note;
use crate::locks::{LockMode, Locker};
use crate::schema::QualifiedName;
use crate::session_locks::WriteHold;
use crate::settings::ReadOnly;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::{Shared, Table};

/// Outweighs any transaction, so that a deadlock rolls that back and not the schema change.
const DEADLOCK_WEIGHT: usize = usize::MAX;
const FIRST_TURN: Duration = Duration::from_millis(20);
const LONGEST_TURN: Duration = Duration::from_secs(2);
/// How long one attempt waits aside. Between attempts a job catches up.
const ASIDE: Duration = Duration::from_millis(100);
/// How often one who keeps writers out joins the queue even so, since only there is a deadlock with them found.
const DEADLOCK_PERIOD: Duration = Duration::from_secs(1);

pub(crate) struct DdlLocks {
    /// Dropped first, so that no writer is woken only to find a hold still counted.
    holds: Vec<WriteHold>,
    pub locker: Locker,
    exclusive: Vec<Arc<Shared>>,
}

impl DdlLocks {
    pub fn new(store: &Store, signal: Arc<Signal>) -> Self {
        let mut locker = Locker::new(Arc::clone(&store.waits), signal);
        locker.rows_changed = DEADLOCK_WEIGHT;
        Self { holds: Vec::new(), locker, exclusive: Vec::new() }
    }

    pub fn has(&self, table: &Table) -> bool {
        self.locker.signal.has_locked(table) || self.exclusive.iter().any(|it| Arc::ptr_eq(it, &table.shared))
    }

    /// False if its turn has passed.
    fn lock(&mut self, table: &Table, turn: Duration) -> Result<bool> {
        if self.has(table) {
            return Ok(true);
        }
        // Listed first: a wait that fails may yet have been granted.
        self.exclusive.push(Arc::clone(&table.shared));
        match self.locker.lock(&table.shared.metadata_lock, &[], LockMode::Exclusive, turn) {
            Err(error) if error.code() == errors::LOCK_WAIT_TIMEOUT => Ok(false),
            locked => locked.map(|_| true),
        }
    }

    pub fn holds_writes(&self, table: &Table) -> bool {
        self.locker.signal.has_locked(table) || self.holds.iter().any(|hold| hold.is_on(table))
    }

    /// Nobody may be writing to the table.
    pub fn hold_writes(&mut self, table: &Table) {
        if !self.holds_writes(table) {
            self.holds.push(WriteHold::new(table, &mut self.locker));
        }
    }
}

/// The right to change the schema. It is given up with the locks, so that a schema change that waits or works for long keeps
/// nobody from the global read lock.
pub struct Admission {
    pub pass: Option<Pass>,
    /// How read-only the server may be.
    pub clearance: ReadOnly,
    /// While the server is more so, it waits and does not fail.
    pub is_patient: bool,
    /// Its turns in a queue grow without limit, since more waits for it than for the statements behind it.
    pub is_urgent: bool,
}

/// One wait for some tables, over many attempts.
pub(crate) struct Patience {
    timeout: Duration,
    began: Option<Instant>,
    turn: Duration,
    /// Whose users were in the way, and when.
    obstacle: Option<(Arc<Shared>, Instant)>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, began: None, turn: FIRST_TURN, obstacle: None }
    }

    pub fn time_left(&mut self) -> Result<Duration> {
        match self.began.replace(self.began.unwrap_or_else(Instant::now)) {
            None => Ok(self.timeout),
            Some(began) => self.timeout.checked_sub(began.elapsed()).ok_or_else(errors::lock_wait_timeout),
        }
    }
}

impl Ddl<'_> {
    /// Lets others use the tables. Writers that are held stay so.
    pub fn unlock(&mut self) {
        self.let_go();
        self.locked.clear();
        self.relies_on_rows = false;
    }

    fn let_go(&mut self) {
        let DdlLocks { locker, exclusive, .. } = &mut self.locks;
        exclusive.drain(..).rev().for_each(|shared| locker.lower(&shared.metadata_lock, &[], None));
        self.admission.iter_mut().for_each(|admission| admission.pass = None);
        self.is_unlocked = true;
    }

    /// Keeps writers from a table that has been locked, until the statement ends. Readers come back once it is unlocked.
    pub fn hold_writes(&mut self, table: &Table) {
        self.locks.hold_writes(table);
    }

    pub fn holds_writes(&self, table: &Table) -> bool {
        self.locks.holds_writes(table)
    }

    /// Goes before the writers that wait for another session's LOCK TABLES ... WRITE, as in MySQL. Tools that swap a table
    /// for its copy count on that, or a write could land in the old one.
    pub fn overtake_writers(&mut self, names: &[QualifiedName]) {
        let catalog = self.store.catalog();
        let tables = names.iter().filter_map(|name| catalog.find(name));
        tables
            .filter(|it| it.shared.holds.is_write_locked.load(Ordering::SeqCst))
            .for_each(|it| self.hold_writes(it));
    }

    /// One attempt to add `tables` to those that it has locked. If that fails it holds none, until one succeeds.
    pub(crate) fn try_lock(&mut self, tables: &[Arc<Table>], patience: &mut Patience) -> Result<bool> {
        let time_left = patience.time_left()?;
        let Some(turn) = self.wait_aside(patience, time_left)? else { return Ok(false) };
        if !self.readmit(time_left)? {
            return Ok(false);
        }
        let earlier = if self.is_unlocked { self.locked.clone() } else { Vec::new() };
        for table in earlier.iter().chain(tables) {
            if !self.locks.lock(table, turn.min(time_left))? {
                self.step_back()?;
                table.shared.metadata_lock.mark_holders(&[]);
                patience.obstacle = Some((Arc::clone(&table.shared), Instant::now()));
                return Ok(false);
            }
        }
        self.is_unlocked = false;
        if earlier.iter().any(|table| table.is_retired()) {
            Err(errors::definition_changed())
        } else {
            Ok(true)
        }
    }

    pub(crate) fn is_urgent(&self) -> bool {
        self.admission.as_ref().is_some_and(|it| it.is_urgent)
    }

    fn step_back(&mut self) -> Result<()> {
        self.let_go();
        if self.relies_on_rows { Err(errors::definition_changed()) } else { Ok(()) }
    }

    /// Gives how long to queue for, once it is time to.
    fn wait_aside(&self, patience: &mut Patience, time_left: Duration) -> Result<Option<Duration>> {
        let Some((obstacle, since)) = &patience.obstacle else { return Ok(Some(patience.turn)) };
        let (locker, space) = (&self.locks.locker, &obstacle.metadata_lock);
        if !locker.outwait_marked(space, &[], ASIDE.min(time_left))? {
            return Ok(
                (!self.locks.holds.is_empty() && since.elapsed() >= DEADLOCK_PERIOD).then_some(FIRST_TURN)
            );
        }
        // Those who were dammed up get at least as long as they waited.
        if since.elapsed() < patience.turn && !space.is_free(&[]) {
            return self.pause_for(FIRST_TURN).map(|()| None);
        }
        patience.turn =
            patience.turn.saturating_mul(2).min(if self.is_urgent() { Duration::MAX } else { LONGEST_TURN });
        patience.obstacle = None;
        Ok(Some(patience.turn))
    }

    fn readmit(&mut self, time_left: Duration) -> Result<bool> {
        let (store, signal) = (self.store, Arc::clone(self.signal()));
        let Some(admission) = self.admission.as_mut().filter(|it| it.pass.is_none()) else { return Ok(true) };
        let pass = store.pass_read_lock(&signal, time_left)?;
        match store.journal.settings().read_only {
            level if level <= admission.clearance => admission.pass = Some(pass),
            level if !admission.is_patient => return Err(errors::read_only(level)),
            _ => drop(pass),
        }
        if admission.pass.is_some() { Ok(true) } else { self.pause_for(ASIDE).map(|()| false) }
    }

    /// If another statement's job is changing the table, it lets go of everything and waits a little. A job that only follows
    /// a source is cancelled instead: the source would not have run this statement while its own lasted. So is one from when a
    /// replica was a source, which cannot commit.
    pub(crate) fn meets_job(&mut self, table: &Table) -> Result<bool> {
        let is_own = |job: &Arc<_>| self.job.as_ref().is_some_and(|own| Arc::ptr_eq(own, job));
        let Some(job) = self.store.jobs.of_table(table).filter(|job| !is_own(job)) else { return Ok(false) };
        self.step_back()?;
        // After a halt, no job ends before the restart.
        self.store.db.ensure_not_halted().map_err(errors::engine)?;
        let is_stranded = job.role() == JobRole::Leading { is_logged: true }
            && self.is_urgent()
            && self.store.journal.settings().read_only == ReadOnly::Administrators;
        if job.role() == JobRole::Following || is_stranded {
            match self.store.cancel_job(&job, Note::default(), self.signal()) {
                Err(error) if matches!(error.code(), errors::NO_SUCH_JOB | errors::NEEDED_JOB) => {}
                cancelled => return cancelled.map(|()| true),
            }
        } else if self.signal().has_locked(table) {
            // The job cannot end until this session unlocks the table.
            return Err(errors::deadlock());
        }
        self.pause_for(FIRST_TURN).map(|()| true)
    }

    fn pause_for(&self, time: Duration) -> Result<()> {
        self.signal().clear_verdict();
        self.store.blocking(|| self.signal().await_verdict(time));
        self.signal().check()
    }
}
