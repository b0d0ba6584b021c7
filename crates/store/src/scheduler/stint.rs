//! One thread's part in a statement: its CPU time, and its turn once the statement is long.
//!
//! The thread's CPU clock is a system call, so it is read about once a millisecond. A statement that ends within
//! [`BRIEF`] is taken to have run all that time.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

use super::turns::Turn;
use super::{Group, Scheduler, demand};
use crate::signal::{Interruption, Signal};

const BRIEF: Duration = Duration::from_micros(100);
const READING_INTERVAL: Duration = Duration::from_millis(1);

/// The CPU time that makes a statement long.
const LONG: Duration = Duration::from_millis(2);

/// Checks come at any rate, from one a row to one a batch. Only about one in this time looks at the clock.
const LOOK_INTERVAL: Duration = Duration::from_micros(100);
const FIRST_STRIDE: u32 = 4;
const MAX_STRIDE: u32 = 32;

thread_local! {
    static CHECKS_LEFT: Cell<u32> = const { Cell::new(0) };
    static MAY_WAIT: Cell<bool> = const { Cell::new(true) };
    static STINT: RefCell<Stint> = RefCell::new(Stint::new());
}

struct Stint {
    /// The address of the signal whose statement this thread runs, or zero.
    signal: usize,
    stride: u32,
    looked_at: Instant,
    /// The statement has been charged for this thread's time up to here.
    charged_until: Instant,
    /// The last reading of the CPU clock, plus what has been charged since.
    cpu_clock: Duration,
    cpu_clock_read_at: Instant,
    /// Of short statements, and not yet reported.
    demand: Duration,
    demand_reported_at: Instant,
    long: Option<Long>,
}

struct Long {
    scheduler: Arc<Scheduler>,
    turn: Option<Turn>,
    /// Where the thread could run before its group confined it.
    former_cpus: Option<Box<CpuSet>>,
}

impl Drop for Long {
    fn drop(&mut self) {
        self.turn.take().into_iter().for_each(|turn| self.scheduler.give_back(turn));
        if let Some(Err(error)) = self.former_cpus.as_ref().map(|cpus| sched_setaffinity(None, cpus)) {
            tracing::warn!(
                "cannot free a thread from its resource group's CPUs; restart if statements are slow: \
                 {error}"
            );
        }
    }
}

fn cpu_clock() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn address(signal: &Signal) -> usize {
    std::ptr::from_ref(signal).addr()
}

/// The CPUs on which this thread may run, ascending.
pub fn usable_cpus() -> std::io::Result<Vec<usize>> {
    let cpus = sched_getaffinity(None)?;
    Ok((0..CpuSet::MAX_CPU).filter(|&cpu| cpus.is_set(cpu)).collect())
}

/// Gives the CPUs that the thread had, if it was moved.
fn confine_to(group: &Group) -> Option<Box<CpuSet>> {
    let (def, mut cpus) = (group.def(), CpuSet::new());
    def.cpus.iter().filter(|&&cpu| cpu < CpuSet::MAX_CPU).for_each(|&cpu| cpus.set(cpu));
    if def.cpus.is_empty() {
        return None;
    }
    let moved = sched_getaffinity(None).and_then(|former| sched_setaffinity(None, &cpus).map(|()| former));
    moved
        .inspect_err(|error| {
            tracing::warn!(
                "cannot use the CPUs of resource group {}; give it others with ALTER RESOURCE GROUP: {error}",
                def.name
            )
        })
        .ok()
        .map(Box::new)
}

impl Stint {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            signal: 0,
            stride: FIRST_STRIDE,
            looked_at: now,
            charged_until: now,
            cpu_clock: cpu_clock(),
            cpu_clock_read_at: now,
            demand: Duration::ZERO,
            demand_reported_at: now,
            long: None,
        }
    }

    /// The CPU time since the last charge.
    fn read_cpu(&mut self, now: Instant) -> Duration {
        let before = std::mem::replace(&mut self.cpu_clock, cpu_clock());
        self.cpu_clock_read_at = now;
        let since = std::mem::replace(&mut self.charged_until, now);
        self.cpu_clock.saturating_sub(before).min(now.duration_since(since))
    }

    fn charge(&mut self, signal: &Signal, now: Instant) {
        let used = self.read_cpu(now);
        signal.add_cpu_time(used);
        signal.with_group(|group| group.charge(used, now));
    }

    fn become_long(&mut self, signal: &Signal, scheduler: &Arc<Scheduler>, now: Instant) {
        scheduler.leave_pool();
        scheduler.turns.lock().demand.forget_if_only_of(signal.number(), now);
        let former_cpus = signal.with_group(|group| confine_to(group));
        self.long = Some(Long { scheduler: Arc::clone(scheduler), turn: None, former_cpus });
    }

    fn look(&mut self, signal: &Signal, scheduler: &Arc<Scheduler>) {
        let now = Instant::now();
        let is_early = now.duration_since(std::mem::replace(&mut self.looked_at, now)) < LOOK_INTERVAL;
        self.stride = if is_early { (self.stride * 2).min(MAX_STRIDE) } else { self.stride.div_ceil(4) };
        CHECKS_LEFT.set(self.stride - 1);
        let is_due = match &self.long {
            Some(long) => long.turn.is_none_or(|turn| now >= turn.ends),
            None => now.duration_since(self.charged_until) >= READING_INTERVAL,
        };
        if !is_due {
            return;
        }
        self.charge(signal, now);
        if self.long.is_none() && signal.cpu_time() >= LONG {
            if !signal.may_run_long() && !may_wait(signal, scheduler) {
                return signal.interrupt(Interruption::NoThread);
            }
            self.become_long(signal, scheduler, now);
        }
        if let Some(long) = &mut self.long {
            long.turn = scheduler.next_turn(signal, signal.with_group(Arc::clone), long.turn.take());
            self.looked_at = Instant::now();
        }
    }
}

/// Counts a check, and says whether it is one that must [`look`].
#[inline]
pub(crate) fn is_time_to_look() -> bool {
    CHECKS_LEFT.replace(CHECKS_LEFT.get().wrapping_sub(1)) == 0
}

/// May wait for a turn. Does nothing on a thread that is not running the signal's statement.
#[cold]
pub(crate) fn look(signal: &Signal, scheduler: Option<&Arc<Scheduler>>) {
    CHECKS_LEFT.set(MAX_STRIDE);
    STINT.with_borrow_mut(|stint| {
        if let Some(scheduler) = scheduler.filter(|_| stint.signal == address(signal)) {
            stint.look(signal, scheduler);
        }
    });
}

#[inline]
pub(crate) fn begin(signal: &Signal, now: Instant) {
    CHECKS_LEFT.set(FIRST_STRIDE);
    STINT.with_borrow_mut(|stint| {
        if now.duration_since(stint.cpu_clock_read_at) > READING_INTERVAL {
            stint.read_cpu(now);
        }
        (stint.signal, stint.stride) = (address(signal), FIRST_STRIDE);
        (stint.looked_at, stint.charged_until) = (now, now);
        // Only a panic leaves one behind.
        stint.long = None;
    });
}

#[inline]
pub(crate) fn end(signal: &Signal, scheduler: &Scheduler, now: Instant) {
    STINT.with_borrow_mut(|stint| {
        stint.signal = 0;
        let uncharged = now.duration_since(stint.charged_until);
        if uncharged > BRIEF || stint.long.is_some() {
            stint.charge(signal, now);
        } else {
            stint.cpu_clock += uncharged;
            signal.add_cpu_time(uncharged);
            if scheduler.has_rival_groups.load(Ordering::Relaxed) {
                signal.with_group(|group| group.charge(uncharged, now));
            }
        }
        if stint.long.take().is_some() {
            return;
        }
        stint.demand += demand::footprint(signal.cpu_time().min(LONG));
        if now.duration_since(stint.demand_reported_at) >= READING_INTERVAL {
            let (demand, group) = (std::mem::take(&mut stint.demand), signal.with_group(Arc::clone));
            scheduler.turns.lock().demand.report(demand, signal.number(), group, now);
            stint.demand_reported_at = now;
        }
    });
}

pub(crate) fn assist<T>(signal: &Signal, scheduler: &Arc<Scheduler>, work: impl FnOnce() -> T) -> T {
    struct Ending<'a>(&'a Signal, &'a Scheduler);
    impl Drop for Ending<'_> {
        fn drop(&mut self) {
            end(self.0, self.1, Instant::now());
        }
    }
    if STINT.with_borrow(|stint| stint.signal == address(signal)) {
        return work();
    }
    let (now, _ending) = (Instant::now(), Ending(signal, scheduler));
    begin(signal, now);
    STINT.with_borrow_mut(|stint| {
        stint.become_long(signal, scheduler, now);
        stint.look(signal, scheduler);
    });
    work()
}

pub(crate) fn spare_cores(signal: &Signal, scheduler: &Scheduler) -> usize {
    let has_turn = STINT.with_borrow(|stint| stint.long.as_ref().is_some_and(|long| long.turn.is_some()));
    let most = signal.with_group(|group| group.def().cpus.len().checked_sub(1)).unwrap_or(usize::MAX);
    let (mut turns, now) = (scheduler.turns.lock(), Instant::now());
    turns.demand.forget_if_only_of(signal.number(), now);
    if MAY_WAIT.get() { turns.idle_cores(now).saturating_sub(usize::from(!has_turn)).min(most) } else { 0 }
}

/// Call it before blocking. The thread gives up its turn, if it has one, and asks for another at its next check.
pub fn step_aside() {
    STINT.with_borrow_mut(|stint| {
        if let Some(Long { scheduler, turn, .. }) = &mut stint.long
            && let Some(turn) = turn.take()
        {
            scheduler.give_back(turn);
            CHECKS_LEFT.set(0);
        }
    });
}

/// While it is not allowed, a statement on this thread fails if it would have to wait or to run long.
#[inline]
pub fn allow_waiting(is_allowed: bool) {
    MAY_WAIT.set(is_allowed);
}

/// One whose locks others wait for always may: it is they who have taken the threads.
pub(crate) fn may_wait(signal: &Signal, scheduler: &Scheduler) -> bool {
    MAY_WAIT.get() || scheduler.is_awaited(signal.number())
}
