//! How a connection's thread is put to sleep, woken and told to stop.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use varve_types::Result;

use crate::errors;

/// Told when a thread is about to block for long, so that a thread pool can replace it.
pub trait WaitObserver: Send + Sync {
    fn begin_wait(&self);
    fn end_wait(&self);
}

/// Why work must stop. A stronger reason replaces a weaker one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// Ends the current statement only.
    Statement = 1,
    Connection = 2,
    Shutdown = 3,
}

/// How a wait for a lock ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Granted = 1,
    DeadlockVictim = 2,
}

/// One for each connection.
#[derive(Default)]
pub struct Signal {
    interruption: AtomicU8,
    /// Set while `deadline` is, so that other statements never read the clock.
    has_deadline: AtomicBool,
    deadline: Mutex<Option<Instant>>,
    verdict: AtomicU8,
    is_queued: AtomicBool,
    queued_micros: AtomicU64,
    /// The metadata locks that the session holds through LOCK TABLES.
    pub(crate) locked_tables: Mutex<Vec<std::sync::Arc<crate::locks::LockSpace>>>,
    pub(crate) has_locked_tables: AtomicBool,
    sleeping: Mutex<()>,
    wake: Condvar,
}

impl Signal {
    pub fn interrupt(&self, reason: Interruption) {
        self.interruption.fetch_max(reason as u8, Ordering::AcqRel);
        self.notify();
    }

    /// Forgets an interruption that was meant for an earlier statement.
    #[inline]
    pub fn begin_statement(&self) {
        let stale = Interruption::Statement as u8;
        if self.interruption.load(Ordering::Relaxed) == stale {
            // Failure means that a stronger reason has arrived, which must stay.
            let _ = self.interruption.compare_exchange(stale, 0, Ordering::AcqRel, Ordering::Relaxed);
        }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.interruption.load(Ordering::Acquire) {
            0 if self.deadline().is_some_and(|deadline| Instant::now() >= deadline) => {
                Err(errors::query_timed_out())
            }
            0 => Ok(()),
            reason if reason == Interruption::Shutdown as u8 => Err(errors::shutting_down()),
            _ => Err(errors::query_interrupted()),
        }
    }

    /// Runs `work`, in which checks fail and waits end once `limit` has passed.
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> T {
        *self.deadline.lock() = Instant::now().checked_add(limit);
        self.has_deadline.store(true, Ordering::Release);
        let result = work();
        self.has_deadline.store(false, Ordering::Release);
        result
    }

    #[inline]
    fn deadline(&self) -> Option<Instant> {
        self.has_deadline.load(Ordering::Acquire).then(|| *self.deadline.lock()).flatten()
    }

    /// Sleeps for `duration`, or until interrupted.
    pub fn sleep(&self, duration: Duration) {
        self.sleep_until(duration, || false);
    }

    fn sleep_until(&self, timeout: Duration, done: impl Fn() -> bool) {
        let deadline = Instant::now().checked_add(timeout).into_iter().chain(self.deadline()).min();
        let mut sleeping = self.sleeping.lock();
        while !done() && self.interruption.load(Ordering::Acquire) == 0 {
            match deadline {
                Some(deadline) if self.wake.wait_until(&mut sleeping, deadline).timed_out() => return,
                Some(_) => {}
                None => self.wake.wait(&mut sleeping),
            }
        }
    }

    /// Whether the connection sleeps for a lock, and nothing has yet ended the wait.
    pub fn waits_for_lock(&self) -> bool {
        self.is_queued.load(Ordering::Acquire) && self.verdict().is_none() && self.check().is_ok()
    }

    /// Sleeps until a wait for a lock is decided or interrupted, or `timeout` passes.
    pub(crate) fn await_verdict(&self, timeout: Duration) {
        self.is_queued.store(true, Ordering::Release);
        let started = Instant::now();
        self.sleep_until(timeout, || self.verdict().is_some());
        self.queued_micros.fetch_add(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        self.is_queued.store(false, Ordering::Release);
    }

    /// How long the connection has slept for locks, in all.
    #[inline]
    pub fn lock_wait_micros(&self) -> u64 {
        self.queued_micros.load(Ordering::Relaxed)
    }

    pub(crate) fn clear_verdict(&self) {
        self.verdict.store(0, Ordering::Release);
    }

    pub(crate) fn verdict(&self) -> Option<Verdict> {
        match self.verdict.load(Ordering::Acquire) {
            0 => None,
            verdict if verdict == Verdict::Granted as u8 => Some(Verdict::Granted),
            _ => Some(Verdict::DeadlockVictim),
        }
    }

    pub(crate) fn decide(&self, verdict: Verdict) {
        self.verdict.fetch_max(verdict as u8, Ordering::AcqRel);
        self.notify();
    }

    fn notify(&self) {
        // Passing through the mutex means that the sleeper is either asleep or yet to look.
        drop(self.sleeping.lock());
        self.wake.notify_one();
    }
}
