//! The global read lock of FLUSH TABLES WITH READ LOCK: while anyone holds it, nothing commits.
//!
//! It closes two barriers, and outwaits those who have passed each. The first is for schema changes and
//! write locks on tables, which would keep the holder from reading. The second is for commits. Since a
//! transaction's writes are private, a statement that is running need not be waited for.
//!
//! The order rules out a deadlock while the lock is being taken: a schema change may wait for a transaction,
//! which is still free to finish, and a commit waits for no lock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use varve_types::{Error, Result};

use crate::barrier::{self, Barrier, Closure, Pass};
use crate::errors;
use crate::signal::Signal;
use crate::store::Store;
use crate::transaction::Transaction;

#[derive(Default)]
pub(crate) struct Barriers {
    schema_changes: Arc<Barrier>,
    commits: Arc<Barrier>,
}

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

impl barrier::Waiter for Waiter<'_> {
    type Error = Error;

    fn signal(&self) -> &Arc<Signal> {
        self.signal
    }

    fn sleep(&self, started: Instant) -> Result<()> {
        self.signal.ensure_not_stopped()?;
        let left = self.timeout.checked_sub(started.elapsed()).ok_or_else(errors::lock_wait_timeout)?;
        self.store.blocking(|| self.signal.await_verdict(left));
        Ok(())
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
        self.store.barriers.commits.wait_until_open(self.waiter())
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
