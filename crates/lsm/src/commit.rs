//! The second half of a commit: once it is in the log and the memtables, it is synced, passes the gate, and is
//! published.
//!
//! Each stage is one sequence number, so commits go through in order and in groups, and a group can wait at the
//! gate while later ones are written. Always `published <= durable <= submitted`.
//!
//! Once the pipeline has halted nothing more is published, and every commit still in it gets the error.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::SeqNo;
use crate::error::{Error, Result};
use crate::snapshot::Timeline;
use crate::sync::{Condvar, Mutex, MutexGuard};

type Callback = Box<dyn FnOnce(Result<SeqNo>) + Send>;

/// Holds durable commits back from readers, for instance until a replica has them.
pub trait Gate: Send + Sync {
    /// Takes the ticket of a group of commits that a [`LogReader`](crate::LogReader) can now read.
    ///
    /// It must not block. It may be called from several threads, and so with tickets out of order.
    fn arrive(&self, ticket: GateTicket);
}

/// Keeps back what an earlier run had not published, until the real gate is set.
struct Shut;

impl Gate for Shut {
    fn arrive(&self, _: GateTicket) {}
}

/// Adds to a commit's record what depends on its place in the order. Both calls are made while other commits wait.
pub trait Stamp {
    /// Appends what is to be logged, or refuses the commit with [`Error::Invalid`].
    fn write(&mut self, out: &mut Vec<u8>) -> Result<()>;

    /// The commit has been logged under these numbers. Nobody has seen it yet.
    fn logged(&mut self, first_seq: SeqNo, seq: SeqNo);
}

impl Stamp for () {
    fn write(&mut self, _: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn logged(&mut self, _: SeqNo, _: SeqNo) {}
}

/// The right to let commits through a [`Gate`]. If it is dropped, they wait for a later ticket.
pub struct GateTicket {
    pipeline: Arc<Pipeline>,
    seq: SeqNo,
}

impl GateTicket {
    /// The number of the group's last commit.
    pub fn seq(&self) -> SeqNo {
        self.seq
    }

    /// Publishes every commit up to [`Self::seq`], and runs their callbacks on this thread.
    pub fn pass(self) {
        self.pass_through(self.seq);
    }

    /// As [`Self::pass`], but for no commit after the one whose number is `seq`.
    pub fn pass_through(&self, seq: SeqNo) {
        self.pipeline.publish(self.pipeline.stages.lock(), seq.min(self.seq));
    }
}

/// What [`Db::submit`](crate::Db::submit) gives.
#[must_use = "a pending commit may still fail"]
#[derive(Debug)]
pub enum Commit {
    /// The commit is as durable as the database promises, and visible.
    Published(SeqNo),
    /// The commit has its place in the log, and waits for a sync or at the gate.
    Pending(PendingCommit),
}

impl Commit {
    /// The number that it has been published under, or will be.
    #[inline]
    pub fn seq(&self) -> SeqNo {
        match self {
            Self::Published(seq) => *seq,
            Self::Pending(pending) => pending.seq,
        }
    }

    /// Blocks until the commit is published, and gives its number.
    #[inline]
    pub fn wait(self) -> Result<SeqNo> {
        match self {
            Self::Published(seq) => Ok(seq),
            Self::Pending(pending) => pending.wait(),
        }
    }
}

/// A commit on its way to being published. Dropping this does not stop it.
///
/// If it fails, the database has stopped taking writes, and the commit may or may not be there after reopening.
pub struct PendingCommit {
    pipeline: Arc<Pipeline>,
    seq: SeqNo,
}

impl PendingCommit {
    /// The number that the commit will be published under.
    pub fn seq(&self) -> SeqNo {
        self.seq
    }

    /// Blocks until the commit is published, and gives its number.
    pub fn wait(self) -> Result<SeqNo> {
        self.pipeline.wait_for(self.seq)
    }

    /// Calls `done` once the commit is published or has failed: at once if it has, and otherwise on the thread
    /// that finishes it. `done` must be quick, and must not wait for a commit or a flush.
    pub fn on_done(self, done: Box<dyn FnOnce(Result<SeqNo>) + Send>) {
        let mut stages = self.pipeline.stages.lock();
        if let Some(outcome) = self.pipeline.outcome(self.seq) {
            drop(stages);
            return done(outcome);
        }
        let at = stages.callbacks.partition_point(|(seq, _)| *seq < self.seq);
        stages.callbacks.insert(at, (self.seq, done));
    }
}

impl std::fmt::Debug for PendingCommit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("PendingCommit").field(&self.seq).finish()
    }
}

pub(crate) struct Pipeline {
    timeline: Arc<Timeline>,
    stages: Mutex<Stages>,
    advanced: Condvar,
    /// Set under the lock.
    halted: OnceLock<Error>,
}

struct Stages {
    /// In the log and the memtables.
    submitted: SeqNo,
    /// As durable as the database promises.
    durable: SeqNo,
    gate: Option<Arc<dyn Gate>>,
    /// Ascending.
    callbacks: VecDeque<(SeqNo, Callback)>,
}

impl Pipeline {
    pub fn new(timeline: Arc<Timeline>, last_seq: SeqNo, published: SeqNo) -> Self {
        timeline.published.store(published, Release);
        let gate = (published < last_seq).then(|| Arc::new(Shut) as _);
        let stages = Stages { submitted: last_seq, durable: last_seq, gate, callbacks: VecDeque::new() };
        Self { timeline, stages: Mutex::new(stages), advanced: Condvar::new(), halted: OnceLock::new() }
    }

    /// Gives the error that halted the pipeline, if one has.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.halted.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Takes in the commits up to `seq`, which must all be in the log and the memtables.
    #[inline]
    pub fn submit(self: &Arc<Self>, seq: SeqNo, is_durable: bool) -> Commit {
        let mut stages = self.stages.lock();
        stages.submitted = stages.submitted.max(seq);
        if is_durable {
            self.go_to_gate(stages, seq);
        } else {
            drop(stages);
        }
        if self.timeline.published() >= seq {
            Commit::Published(seq)
        } else {
            Commit::Pending(PendingCommit { pipeline: self.clone(), seq })
        }
    }

    pub fn submitted(&self) -> SeqNo {
        self.stages.lock().submitted
    }

    /// Moves on the commits up to `seq`, which have been submitted and then synced.
    pub fn synced(self: &Arc<Self>, seq: SeqNo) {
        self.go_to_gate(self.stages.lock(), seq);
    }

    #[inline]
    fn go_to_gate(self: &Arc<Self>, mut stages: MutexGuard<Stages>, seq: SeqNo) {
        if seq <= stages.durable {
            return;
        }
        stages.durable = seq;
        match stages.gate.clone() {
            None => self.publish(stages, seq),
            Some(gate) => {
                drop(stages);
                gate.arrive(GateTicket { pipeline: self.clone(), seq });
            }
        }
    }

    /// Commits that wait at the old gate go to the new one, or are published if there is none.
    pub fn set_gate(self: &Arc<Self>, gate: Option<Arc<dyn Gate>>) {
        let mut stages = self.stages.lock();
        let _old = std::mem::replace(&mut stages.gate, gate);
        let durable = std::mem::replace(&mut stages.durable, self.timeline.published());
        self.go_to_gate(stages, durable);
    }

    #[inline]
    fn publish(&self, mut stages: MutexGuard<Stages>, seq: SeqNo) {
        if self.halted.get().is_some() || seq <= self.timeline.published() {
            return;
        }
        self.timeline.published.store(seq, Release);
        let ready = stages.callbacks.partition_point(|(waiting, _)| *waiting <= seq);
        let ready: Vec<_> = if ready == 0 { Vec::new() } else { stages.callbacks.drain(..ready).collect() };
        drop(stages);
        self.advanced.notify_all();
        ready.into_iter().for_each(|(seq, done)| call(done, Ok(seq)));
    }

    /// Says whether this is the first error, which is the one that stays. [`Self::fail_waiters`] must follow.
    pub fn halt(&self, error: Error) -> bool {
        let _stages = self.stages.lock();
        self.halted.set(error).is_ok()
    }

    /// Does nothing before a halt. Callbacks run here, so the caller must hold no lock.
    pub fn fail_waiters(&self) {
        let Some(error) = self.halted.get() else { return };
        let mut stages = self.stages.lock();
        // A gate that holds tickets would otherwise keep itself alive through them.
        let (callbacks, _gate) = (std::mem::take(&mut stages.callbacks), stages.gate.take());
        drop(stages);
        self.advanced.notify_all();
        callbacks.into_iter().for_each(|(_, done)| call(done, Err(error.clone())));
    }

    /// The lock must be held.
    fn outcome(&self, seq: SeqNo) -> Option<Result<SeqNo>> {
        if self.timeline.published() >= seq { Some(Ok(seq)) } else { self.halted.get().cloned().map(Err) }
    }

    pub fn wait_at_most(&self, seq: SeqNo, timeout: Duration) -> Result<bool> {
        let mut stages = self.stages.lock();
        self.advanced.wait_while_for(&mut stages, |_| self.outcome(seq).is_none(), timeout);
        self.outcome(seq).transpose().map(|published| published.is_some())
    }

    pub fn wait_for(&self, seq: SeqNo) -> Result<SeqNo> {
        let mut stages = self.stages.lock();
        loop {
            match self.outcome(seq) {
                Some(outcome) => return outcome,
                None => self.advanced.wait(&mut stages),
            }
        }
    }
}

/// A panic in one callback must not keep the others of its group from being called.
fn call(done: Callback, outcome: Result<SeqNo>) {
    if catch_unwind(AssertUnwindSafe(|| done(outcome))).is_err() {
        tracing::error!("a commit's callback panicked; the data is unharmed, but report this bug");
    }
}
