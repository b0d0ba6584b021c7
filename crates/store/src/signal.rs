//! How a connection's threads are put to sleep, woken, made to give way and told to stop.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_types::Result;

use crate::bell::Bell;
use crate::errors;
use crate::progress::Progress;
use crate::scheduler::{Group, GroupDef, Scheduler, stint};

/// How many bits of a connection's id tell its signal from others, in the owner of a lock.
pub(crate) const NUMBER_BITS: u32 = 24;

/// Deadlines are counted from here.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

/// For the work that the server does by itself.
static NO_GROUP: LazyLock<Arc<Group>> = LazyLock::new(|| Group::new(GroupDef::default()));

/// Told when a thread is about to block for long, so that a thread pool can replace it.
pub trait WaitObserver: Send + Sync {
    fn begin_wait(&self);
    fn end_wait(&self);
}

/// Why work must stop. A stronger reason replaces a weaker one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// The current statement would have to wait, on a thread that cannot be spared.
    NoThread = 1,
    /// Ends the current statement only.
    Statement = 2,
    Connection = 3,
    Shutdown = 4,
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
    /// In nanoseconds, or zero for none.
    deadline: AtomicU64,
    /// Absent for the server's own work, which never gives way.
    scheduler: Option<Arc<Scheduler>>,
    number: u32,
    group: Mutex<Option<Arc<Group>>>,
    cpu_nanos: AtomicU64,
    progress: Progress,
    verdict: AtomicU8,
    may_run_long: AtomicBool,
    is_queued: AtomicBool,
    queued_micros: AtomicU64,
    /// The number of one of those that it waits for, or zero.
    blocker: AtomicU32,
    /// The metadata locks that the session holds through LOCK TABLES.
    pub(crate) locked_tables: Mutex<Vec<Arc<crate::locks::LockSpace>>>,
    pub(crate) has_locked_tables: AtomicBool,
    bell: Bell,
}

impl Signal {
    /// For a client's connection, whose statements share the cores with others.
    pub fn scheduled(scheduler: &Arc<Scheduler>, connection_id: u32) -> Self {
        let number = connection_id % (1 << NUMBER_BITS);
        Self { scheduler: Some(Arc::clone(scheduler)), number, ..Self::default() }
    }

    pub fn interrupt(&self, reason: Interruption) {
        self.interruption.fetch_max(reason as u8, Ordering::AcqRel);
        self.notify();
        self.scheduler.iter().for_each(|scheduler| scheduler.rouse(self.number));
    }

    /// Forgets an interruption that was meant for an earlier statement, and starts this thread's meters.
    #[inline]
    pub fn begin_statement(&self, now: Instant) {
        let stale = self.interruption.load(Ordering::Relaxed);
        if (1..=Interruption::Statement as u8).contains(&stale) {
            // Failure means that a stronger reason has arrived, which must stay.
            let _ = self.interruption.compare_exchange(stale, 0, Ordering::AcqRel, Ordering::Relaxed);
        }
        self.progress.reset();
        self.cpu_nanos.store(0, Ordering::Relaxed);
        if self.scheduler.is_some() {
            stint::begin(self, now);
        }
    }

    /// On the thread that began it.
    #[inline]
    pub fn end_statement(&self, now: Instant) {
        self.deadline.store(0, Ordering::Relaxed);
        if let Some(scheduler) = &self.scheduler {
            stint::end(self, scheduler, now);
        }
    }

    /// Fails if the statement must stop. It is also where a long one gives way, so hold no mutex that others need.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if stint::is_time_to_look() {
            stint::look(self, self.scheduler.as_ref());
        }
        self.ensure_not_stopped()
    }

    /// As [`Self::check`], but never gives way.
    #[inline]
    pub fn ensure_not_stopped(&self) -> Result<()> {
        match self.interruption.load(Ordering::Acquire) {
            0 if self.deadline().is_some_and(|deadline| Instant::now() >= deadline) => {
                Err(errors::query_timed_out())
            }
            0 => Ok(()),
            reason if reason == Interruption::NoThread as u8 => Err(errors::no_thread_to_wait_on()),
            reason if reason == Interruption::Shutdown as u8 => Err(errors::shutting_down()),
            _ => Err(errors::query_interrupted()),
        }
    }

    /// How many more threads the statement may start now: none while others keep the cores busy.
    pub fn spare_cores(&self) -> usize {
        self.scheduler.as_ref().map_or(0, |scheduler| stint::spare_cores(self, scheduler))
    }

    /// Wraps all the work of such a thread, so that it takes turns and its time is charged to the statement.
    pub fn assist<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.scheduler {
            Some(scheduler) => stint::assist(self, scheduler, work),
            None => work(),
        }
    }

    /// Wraps a wait of one of the statement's threads for another, so that it holds no turn meanwhile.
    pub fn idle<T>(&self, wait: impl FnOnce() -> T) -> T {
        stint::step_aside();
        wait()
    }

    /// What the statement's group allows a query, or `usize::MAX`.
    pub fn memory_limit_bytes(&self) -> usize {
        match self.with_group(|group| group.query_memory_bytes()) {
            0 => usize::MAX,
            bytes => bytes.try_into().unwrap_or(usize::MAX),
        }
    }

    #[inline]
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn set_group(&self, group: Arc<Group>) {
        *self.group.lock() = Some(group);
    }

    #[inline]
    pub fn with_group<T>(&self, work: impl FnOnce(&Arc<Group>) -> T) -> T {
        work(self.group.lock().as_ref().unwrap_or(&NO_GROUP))
    }

    /// Of the current or the last statement, on all its threads.
    #[inline]
    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.cpu_nanos.load(Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn add_cpu_time(&self, used: Duration) {
        self.cpu_nanos.fetch_add(used.as_nanos() as u64, Ordering::Relaxed);
    }

    /// The low bits of its connection's id.
    #[inline]
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Runs `wait`, which is for locks of the connections with these numbers.
    pub(crate) fn waiting_for<T>(&self, holders: &[u32], wait: impl FnOnce() -> T) -> T {
        self.blocker.store(holders.first().copied().unwrap_or(0), Ordering::Relaxed);
        let result = match &self.scheduler {
            Some(scheduler) => scheduler.waiting_for(holders, wait),
            None => wait(),
        };
        self.blocker.store(0, Ordering::Relaxed);
        result
    }

    /// The number of a connection whose lock it waits for, if that is known.
    pub fn blocker(&self) -> Option<u32> {
        Some(self.blocker.load(Ordering::Relaxed)).filter(|&number| number != 0)
    }

    /// For the rest of the statement, checks fail and waits end once `limit` has passed. An earlier deadline stays.
    pub fn limit_time(&self, limit: Duration) {
        let nanos = u64::try_from(EPOCH.elapsed().saturating_add(limit).as_nanos()).unwrap_or(u64::MAX);
        if !(1..nanos).contains(&self.deadline.load(Ordering::Relaxed)) {
            self.deadline.store(nanos, Ordering::Relaxed);
        }
    }

    /// For work whose failure would undo more than its statement. Only KILL and a shutdown stop it.
    pub(crate) fn without_limits<T>(&self, work: impl FnOnce() -> T) -> T {
        let (deadline, may_run_long) =
            (self.deadline.swap(0, Ordering::Relaxed), self.allow_running_long(true));
        let result = work();
        self.deadline.store(deadline, Ordering::Relaxed);
        self.allow_running_long(may_run_long);
        result
    }

    /// Whether its statements may run long even while the server has few threads left. Gives the former setting.
    pub fn allow_running_long(&self, is_allowed: bool) -> bool {
        self.may_run_long.swap(is_allowed, Ordering::Relaxed)
    }

    pub(crate) fn may_run_long(&self) -> bool {
        self.may_run_long.load(Ordering::Relaxed)
    }

    /// Runs `work` with its time limited.
    pub fn within<T>(&self, limit: Duration, work: impl FnOnce() -> T) -> T {
        let outer = self.deadline.load(Ordering::Relaxed);
        self.limit_time(limit);
        let result = work();
        self.deadline.store(outer, Ordering::Relaxed);
        result
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Option<Instant> {
        match self.deadline.load(Ordering::Relaxed) {
            0 => None,
            nanos => EPOCH.checked_add(Duration::from_nanos(nanos)),
        }
    }

    /// Sleeps for `duration`, or until interrupted.
    pub fn sleep(&self, duration: Duration) {
        self.sleep_until(duration, || false);
    }

    pub(crate) fn sleep_until(&self, timeout: Duration, done: impl Fn() -> bool) {
        let may_wait = self.scheduler.as_ref().is_none_or(|scheduler| stint::may_wait(self, scheduler));
        if !may_wait && !timeout.is_zero() && !done() {
            return self.interrupt(Interruption::NoThread);
        }
        stint::step_aside();
        let deadline = Instant::now().checked_add(timeout).into_iter().chain(self.deadline()).min();
        self.bell.sleep_until(deadline, || done() || self.interruption.load(Ordering::Acquire) != 0);
    }

    /// Whether the connection sleeps for a lock, and nothing has yet ended the wait.
    pub fn waits_for_lock(&self) -> bool {
        self.is_queued.load(Ordering::Acquire)
            && self.verdict().is_none()
            && self.ensure_not_stopped().is_ok()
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

    pub(crate) fn notify(&self) {
        self.bell.ring();
    }
}
