//! The global read lock of FLUSH TABLES WITH READ LOCK: while anyone holds it, nothing commits.
//!
//! It closes two barriers, and outwaits those who have passed each. The first is for schema changes and
//! write locks on tables, which would keep the holder from reading. The second is for commits. Since a
//! transaction's writes are private, a statement that is running need not be waited for.
//!
//! The order rules out a deadlock while the lock is being taken: a schema change may wait for a transaction,
//! which is still free to finish, and a commit waits for no lock.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_types::Result;

use crate::errors;
use crate::signal::{Signal, Verdict};
use crate::store::Store;
use crate::transaction::Transaction;

#[derive(Default)]
pub(crate) struct Barriers {
    schema_changes: Arc<Barrier>,
    commits: Arc<Barrier>,
}

/// Each side raises its own count before it reads the other's, so at least one sees the other.
#[derive(Default)]
struct Barrier {
    passes: AtomicUsize,
    closures: AtomicUsize,
    sleepers: Mutex<Vec<Arc<Signal>>>,
}

/// The read lock is not granted until this is dropped.
pub struct Pass(Arc<Barrier>);

struct Closure(Arc<Barrier>);

/// Released when dropped.
pub struct ReadLock {
    _commits: Closure,
    _schema_changes: Closure,
}

#[derive(Clone, Copy)]
struct Waiter<'a> {
    store: &'a Store,
    signal: &'a Arc<Signal>,
    timeout: Duration,
}

impl Barrier {
    #[inline]
    fn is_open(&self) -> bool {
        self.closures.load(SeqCst) == 0
    }

    #[inline]
    fn pass(self: &Arc<Self>, waiter: Waiter<'_>) -> Result<Pass> {
        loop {
            self.passes.fetch_add(1, SeqCst);
            let pass = Pass(Arc::clone(self));
            if self.is_open() {
                return Ok(pass);
            }
            drop(pass);
            self.wait_for_zero(&self.closures, waiter)?;
        }
    }

    fn close(self: &Arc<Self>, waiter: Waiter<'_>) -> Result<Closure> {
        self.closures.fetch_add(1, SeqCst);
        let closure = Closure(Arc::clone(self));
        self.wait_for_zero(&self.passes, waiter).map(|()| closure)
    }

    #[cold]
    fn wait_for_zero(
        &self,
        count: &AtomicUsize,
        Waiter { store, signal, timeout }: Waiter<'_>,
    ) -> Result<()> {
        let started = Instant::now();
        loop {
            let mut sleepers = self.sleepers.lock();
            if count.load(SeqCst) == 0 {
                return Ok(());
            }
            signal.ensure_not_stopped()?;
            let left = timeout.checked_sub(started.elapsed()).ok_or_else(errors::lock_wait_timeout)?;
            signal.clear_verdict();
            sleepers.push(Arc::clone(signal));
            drop(sleepers);
            store.blocking(|| signal.await_verdict(left));
            self.sleepers.lock().retain(|sleeper| !Arc::ptr_eq(sleeper, signal));
        }
    }

    #[cold]
    fn wake_all(&self) {
        self.sleepers.lock().drain(..).for_each(|sleeper| sleeper.decide(Verdict::Granted));
    }
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        if self.0.passes.fetch_sub(1, SeqCst) == 1 && !self.0.is_open() {
            self.0.wake_all();
        }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        if self.0.closures.fetch_sub(1, SeqCst) == 1 {
            self.0.wake_all();
        }
    }
}

impl Store {
    /// The caller must have no [`Pass`] and no open transaction.
    pub fn take_read_lock(&self, signal: &Arc<Signal>, timeout: Duration) -> Result<ReadLock> {
        let waiter = Waiter { store: self, signal, timeout };
        let schema_changes = self.barriers.schema_changes.close(waiter)?;
        Ok(ReadLock { _commits: self.barriers.commits.close(waiter)?, _schema_changes: schema_changes })
    }

    /// Comes before the locks of a schema change, or of LOCK TABLES ... WRITE.
    pub fn pass_read_lock(&self, signal: &Arc<Signal>, timeout: Duration) -> Result<Pass> {
        self.barriers.schema_changes.pass(Waiter { store: self, signal, timeout })
    }
}

impl Transaction {
    /// Waits while the read lock is held, as the commit then will. It comes before a statement that changes
    /// what other sessions can see.
    #[inline]
    pub fn heed_read_lock(&mut self) -> Result<()> {
        self.heeds_read_lock = true;
        let commits = &self.store.barriers.commits;
        if commits.is_open() { Ok(()) } else { commits.wait_for_zero(&commits.closures, self.waiter()) }
    }

    /// To be kept until the commit is published.
    #[inline]
    pub(crate) fn pass_for_commit(&self) -> Result<Option<Pass>> {
        self.heeds_read_lock.then(|| self.store.barriers.commits.pass(self.waiter())).transpose()
    }

    #[inline]
    fn waiter(&self) -> Waiter<'_> {
        Waiter { store: &self.store, signal: &self.locker.signal, timeout: self.timeouts.metadata }
    }
}
