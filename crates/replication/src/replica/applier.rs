//! Applies the relay log on several threads.
//!
//! There is no coordinator. Each worker in turn takes a batch from the `intake` and enters it in the `schedule`, and
//! then applies it as one transaction, whose commit carries the GTIDs. A batch that fails is tried again when its turn
//! has come, a transaction at a time, so an error is reported only of a transaction that met all those before it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::Mutex;
use varve_binlog::{Gtid, GtidSet, History, Position};
use varve_sql::{ApplierSession, Footprint, Instance, PendingCommit};
use varve_store::{DEADLOCK, DISK_FULL, Interruption, LOCK_WAIT_TIMEOUT};
use varve_types::{Error, Result};

use super::intake::{Batch, Intake, Transaction};
use super::schedule::{Schedule, Ticket, Turn};
use super::task::Task;
use crate::archive::{Archive, FileCursor};

/// How often a worker with nothing to do looks whether it should stop.
const IDLE_SLICE: Duration = Duration::from_millis(50);
/// How often a stop looks whether the workers have ended.
const STOP_SLICE: Duration = Duration::from_millis(1);
/// How often a transaction is tried while the disk is full.
const FULL_DISK_PAUSE: Duration = Duration::from_millis(500);
/// For a transaction that loses a fight for a lock with one of this server's clients.
const MAX_ATTEMPTS: u32 = 10;
/// A worker holds no transaction whose events take more than one in so many of what it may hold of writes.
const LARGE_SHARE: usize = 8;

pub(super) struct Applier {
    instance: Arc<Instance>,
    pub task: Arc<Task>,
    intake: Mutex<Intake>,
    pub schedule: Arc<Schedule>,
    /// The file of the relay log that is being read.
    pub reading_file: AtomicU32,
    /// Where this server's log ended at the start. An earlier applier's commits may still wait for acknowledgements,
    /// and nothing is applied until they can be seen.
    inherited_progress: u64,
    /// An earlier applier that was left to finish a schema change. Nothing is applied until it has.
    predecessor: Option<Arc<Task>>,
    /// The last transaction to be tried by itself, as every schema change is.
    last_alone: Mutex<Option<Gtid>>,
}

pub(super) fn naming(gtid: Gtid, error: &Error) -> Error {
    Error::new(error.code(), "HY000", format!("Could not apply transaction {gtid}: {}", error.message()))
}

impl Applier {
    pub fn start(
        instance: &Arc<Instance>,
        relay: &Arc<Archive>,
        predecessor: Option<Arc<Task>>,
    ) -> Result<Arc<Self>> {
        let (store, journal) = (instance.store(), instance.store().journal());
        let (executed, purged) = (journal.logged(), relay.purged());
        let is_behind_us = |_: Position, before: &GtidSet| before.without(&purged).is_subset(&executed);
        let reading = relay.read(&is_behind_us)?.expect("nothing comes before the oldest file");
        let cursor = FileCursor::new(Arc::clone(relay), reading.position);
        let limits = (store.transaction_memory_bytes() / LARGE_SHARE, store.memory().capacity_bytes());
        let applier = Arc::new(Self {
            instance: Arc::clone(instance),
            task: Arc::default(),
            intake: Intake::new(cursor, executed, limits).into(),
            schedule: Arc::default(),
            reading_file: reading.position.file.into(),
            inherited_progress: journal.end_progress(),
            predecessor,
            last_alone: Mutex::default(),
        });
        let schedule = Arc::clone(&applier.schedule);
        applier.task.on_interrupt(move || schedule.end());
        for _ in 0..journal.settings().applier_threads.max(1) {
            let (shared, session) = (Arc::clone(&applier), ApplierSession::new(instance));
            let signal = Arc::clone(session.signal());
            applier.task.on_interrupt(move || signal.interrupt(Interruption::Connection));
            applier.task.spawn("applier", move || Worker { applier: &shared, session }.run())?;
        }
        Ok(applier)
    }

    /// False if a worker lives on. It has logged a schema change, and cannot leave that until it is acknowledged.
    pub fn stop(&self) -> bool {
        let journal = self.instance.store().journal();
        let is_at_gate = |gtid| {
            journal.settings().is_semi_sync && journal.has(gtid) && !journal.executed().1.contains(gtid)
        };
        self.task.interrupt();
        while !self.task.has_ended() {
            if self.last_alone.lock().is_some_and(is_at_gate) {
                return false;
            }
            std::thread::sleep(STOP_SLICE);
        }
        self.task.stop();
        true
    }

    fn may_begin(&self) -> bool {
        self.instance.store().engine().published() >= self.inherited_progress
            && self.predecessor.as_ref().is_none_or(|task| task.has_ended())
            && self.instance.check_open().is_ok()
    }
}

struct Worker<'a> {
    applier: &'a Applier,
    session: ApplierSession,
}

impl Worker<'_> {
    fn run(mut self) -> Result<()> {
        let (Applier { task, intake, schedule, reading_file, .. }, mut batch) =
            (self.applier, Batch::default());
        while !task.is_over() {
            self.session.signal().check()?;
            if !self.applier.may_begin() {
                task.sleep(IDLE_SLICE);
                continue;
            }
            let mut intake = intake.lock();
            if let Err(error) = intake.take(&mut batch) {
                schedule.await_start(schedule.enter(None, None, self.session.signal()));
                return Err(error);
            }
            reading_file.store(intake.reading_file(), Ordering::Relaxed);
            let Some(first) = batch.transactions.first() else {
                schedule.note_no_more();
                if !task.is_over() {
                    intake.wait(IDLE_SLICE);
                }
                continue;
            };
            let footprint = self.footprint(&batch);
            let is_routine = footprint.is_some();
            let ticket = schedule.enter(footprint, Some(first.first.micros), self.session.signal());
            // Otherwise the tables of the batches that follow are not known until this one is done.
            let mut intake = (!is_routine).then_some(intake);
            if schedule.await_start(ticket) {
                self.apply(&batch, ticket, intake.as_deref_mut())?;
            }
        }
        Ok(())
    }

    /// If its rows cannot be read, applying it alone will say why.
    fn footprint(&mut self, batch: &Batch) -> Option<Footprint> {
        let mut footprint = Footprint::default();
        let mut add =
            |it: &Transaction| !it.is_alone && self.session.trace(batch.events(it), &mut footprint).is_ok();
        batch.transactions.iter().all(&mut add).then_some(footprint)
    }

    /// Any batch but a routine one keeps the `intake`.
    fn apply(&mut self, batch: &Batch, ticket: Ticket, mut intake: Option<&mut Intake>) -> Result<()> {
        let (schedule, is_routine) = (&self.applier.schedule, intake.is_none());
        let mut committed = None;
        if is_routine && self.attempt(batch, &batch.transactions).is_ok() {
            // Compressing the log takes a fifth of the time, and catching up matters more than those bytes.
            committed = self
                .session
                .commit_in_turn(!batch.is_late, || schedule.await_turn(ticket, true) == Turn::Come);
        }
        if committed.is_none() {
            if schedule.await_turn(ticket, false) == Turn::Over {
                return Ok(());
            } else if is_routine && self.attempt(batch, &batch.transactions).is_ok() {
                committed = Some(self.session.commit());
            }
        }
        let pending = match committed {
            Some(Ok(pending)) => pending,
            _ if !schedule.await_start(ticket.behind_all()) => return Ok(()),
            _ => batch
                .transactions
                .iter()
                .try_for_each(|it| self.apply_alone(batch, it, intake.as_deref_mut()))
                .map(|()| None)?,
        };
        let clock = batch.transactions.iter().rfind(|it| !it.has_rows).or(batch.transactions.last());
        clock
            .into_iter()
            .for_each(|it| self.applier.instance.store().follow_clock(it.first.origin.micros, !it.has_rows));
        schedule.pass_turn();
        self.await_commit(pending)?;
        schedule.leave(ticket);
        Ok(())
    }

    /// Leaves them ready to commit, or leaves nothing.
    fn attempt(&mut self, batch: &Batch, transactions: &[Transaction]) -> Result<()> {
        let applied =
            transactions.iter().try_for_each(|it| self.session.apply(it.first.origin, &mut batch.events(it)));
        applied.inspect_err(|_| self.session.rollback())
    }

    fn apply_alone(
        &mut self,
        batch: &Batch,
        transaction: &Transaction,
        mut intake: Option<&mut Intake>,
    ) -> Result<()> {
        let (gtid, mut attempts) = (transaction.first.origin.gtid, 0);
        *self.applier.last_alone.lock() = Some(gtid);
        while !self.applier.instance.store().journal().has(gtid) {
            attempts += 1;
            let applied = match transaction.large_at.zip(intake.as_deref_mut()) {
                Some((position, intake)) => intake
                    .read_large(position)
                    .and_then(|mut events| self.session.apply(transaction.first.origin, &mut events))
                    .inspect_err(|_| self.session.rollback()),
                None => self.attempt(batch, std::slice::from_ref(transaction)),
            };
            match applied.and_then(|()| self.session.commit()) {
                Err(error)
                    if matches!(error.code(), DEADLOCK | LOCK_WAIT_TIMEOUT) && attempts < MAX_ATTEMPTS => {}
                Err(error) if error.code() == DISK_FULL && !self.applier.task.is_over() => {
                    attempts = 0;
                    self.applier.task.sleep(FULL_DISK_PAUSE);
                }
                outcome => {
                    return outcome
                        .and_then(|pending| self.await_commit(pending))
                        .map_err(|error| naming(gtid, &error));
                }
            }
        }
        Ok(())
    }

    /// It may wait for ever for an acknowledgement, and the applier must be able to stop meanwhile.
    fn await_commit(&self, pending: Option<PendingCommit>) -> Result<()> {
        let Some(pending) = pending else { return Ok(()) };
        let (sender, outcome) = mpsc::sync_channel(1);
        pending.on_done(Box::new(move |result| {
            if let Err(mpsc::SendError(Err(error))) = sender.send(result) {
                tracing::warn!(
                    "a commit failed after the applier had stopped: {}; START REPLICA applies it again",
                    error.message()
                );
            }
        }));
        loop {
            match outcome.recv_timeout(IDLE_SLICE) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => self.session.signal().check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(crate::errors::panicked()),
            }
        }
    }
}
