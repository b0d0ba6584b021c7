//! The engine's threads: one syncs the log, one flushes and keeps house, and the rest compact.
//!
//! They run until the engine halts. A failed flush or compaction changes nothing and is tried again later.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::engine::Engine;
use crate::error::{AtPath, Error, Result};
use crate::platform::lower_thread_priority;

const COMPACTION_NICENESS: i32 = 10;
const MAX_BACKOFF_TICKS: u32 = 64;

/// Wakes one thread. A ring while it is busy is kept for its next wait.
#[derive(Default)]
pub(crate) struct Alarm {
    rung: Mutex<bool>,
    bell: Condvar,
}

impl Alarm {
    pub fn ring(&self) {
        if !std::mem::replace(&mut *self.rung.lock(), true) {
            self.bell.notify_one();
        }
    }

    fn wait(&self, timeout: Duration) {
        let mut rung = self.rung.lock();
        self.bell.wait_while_for(&mut rung, |rung| !*rung, timeout);
        *rung = false;
    }
}

pub(crate) struct Alarms {
    pub sync: Alarm,
    pub flush: Alarm,
    compactors: Vec<Alarm>,
}

impl Alarms {
    pub fn new(compactors: usize) -> Self {
        let compactors = (0..compactors).map(|_| Alarm::default()).collect();
        Self { sync: Alarm::default(), flush: Alarm::default(), compactors }
    }

    pub fn ring_compactors(&self) {
        self.compactors.iter().for_each(Alarm::ring);
    }

    pub fn ring_all(&self) {
        self.sync.ring();
        self.flush.ring();
        self.ring_compactors();
    }
}

struct Ticker {
    period: Duration,
    last: Instant,
}

impl Ticker {
    fn new(engine: &Engine) -> Self {
        Self { period: engine.options().tuning.tick, last: Instant::now() }
    }

    /// Waits for the alarm or the next tick, and says whether a tick has come.
    fn wait(&mut self, alarm: &Alarm) -> bool {
        alarm.wait(self.period.saturating_sub(self.last.elapsed()));
        let has_ticked = self.last.elapsed() >= self.period;
        if has_ticked {
            self.last = Instant::now();
        }
        has_ticked
    }
}

/// Logs a failure once, however often the work is retried.
#[derive(Default)]
struct Complaint {
    is_failing: bool,
}

impl Complaint {
    fn note(&mut self, work: &str, outcome: &Result<()>) {
        match outcome {
            Err(Error::Closed) => {}
            Err(error) if !self.is_failing => tracing::error!(
                "{work} failed, and will be retried; free space or mend the disk, or restore a damaged \
                 file from a backup: {error}"
            ),
            Ok(()) if self.is_failing => tracing::info!("{work} works again"),
            _ => {}
        }
        self.is_failing = outcome.is_err();
    }
}

/// Adds each thread to `threads` as it starts, so that the caller can join them even after a failure.
pub(crate) fn start(engine: &Arc<Engine>, threads: &mut Vec<JoinHandle<()>>) -> Result<()> {
    let mut spawn = |role: &'static str, work: Box<dyn FnOnce(&Engine) + Send>| {
        let shared = engine.clone();
        let thread = std::thread::Builder::new().name(format!("lsm-{role}")).spawn(move || {
            let has_panicked = catch_unwind(AssertUnwindSafe(|| work(&shared))).is_err();
            // Otherwise it has seen a halt, whose error stays, and which a caller's panic leaves unfinished.
            shared.halt(if has_panicked { Error::Panicked(role) } else { Error::Closed });
        });
        thread.map(|thread| threads.push(thread)).at(&engine.folder.dir)
    };
    spawn("sync", Box::new(sync_loop))?;
    spawn("flush", Box::new(flush_loop))?;
    (0..engine.alarms.compactors.len())
        .try_for_each(|index| spawn("compaction", Box::new(move |engine| compaction_loop(engine, index))))
}

/// Group commit: all that was submitted during one sync shares the next.
fn sync_loop(engine: &Engine) {
    let (mut ticker, mut complaint) = (Ticker::new(engine), Complaint::default());
    while engine.pipeline.check().is_ok() {
        let has_ticked = ticker.wait(&engine.alarms.sync);
        if has_ticked {
            engine.timeline.time.store(engine.folder.now(), Relaxed);
        }
        let seq = engine.pipeline.submitted();
        if engine.sync_log().is_err() {
            return;
        }
        engine.pipeline.synced(seq);

        if !has_ticked && !engine.log.is_segment_full() {
            continue;
        }
        let mut writer = engine.writer.lock();
        if writer.is_closed || engine.pipeline.check().is_err() {
            continue;
        }
        let outcome = engine.halting_on_panic("sync", || match writer.log.wants_rotation() {
            true => writer.log.rotate(),
            false => writer.log.state_synced(),
        });
        drop(writer);
        engine.halt_if_log_failed();
        complaint.note("writing to the log", &outcome);
    }
}

fn flush_loop(engine: &Engine) {
    let mut ticker = Ticker::new(engine);
    let (mut flushing, mut trimming) = (Complaint::default(), Complaint::default());
    let (mut seen_seq, mut quiet_ticks) = (engine.timeline.published(), 0u32);
    while engine.pipeline.check().is_ok() {
        let has_ticked = ticker.wait(&engine.alarms.flush);
        let seq = engine.timeline.published();
        quiet_ticks = if seq == seen_seq { quiet_ticks.saturating_add(has_ticked.into()) } else { 0 };
        seen_seq = seq;
        let is_idle = quiet_ticks >= engine.options().tuning.idle_ticks;
        engine.is_idle.store(is_idle, Relaxed);
        engine.freeze_if_worthwhile(is_idle);
        flushing.note("flushing", &engine.flush_frozen());
        let flushed_seq = engine.writer.lock().flushed_seq;
        trimming.note("removing old log segments", &engine.log.trim(flushed_seq));
        engine.forget_history();
        engine.folder.cache.trim();
    }
}

fn compaction_loop(engine: &Engine, index: usize) {
    lower_thread_priority(COMPACTION_NICENESS);
    let (mut complaint, mut backoff_ticks) = (Complaint::default(), 1);
    while engine.pipeline.check().is_ok() {
        let outcome = engine.compact_once(None, engine.effort());
        let (has_worked, outcome) = (matches!(outcome, Ok(true)), outcome.map(drop));
        if has_worked || outcome.is_err() {
            complaint.note("compaction", &outcome);
            backoff_ticks = if outcome.is_ok() { 1 } else { (backoff_ticks * 2).min(MAX_BACKOFF_TICKS) };
            *engine.compaction_failure.lock() = outcome.err();
        }
        if !has_worked {
            engine.alarms.compactors[index].wait(engine.options().tuning.tick.saturating_mul(backoff_ticks));
        }
    }
}
