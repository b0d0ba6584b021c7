//! Shares a list of jobs among threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use varve_types::meter::Meter;

use crate::error::{Error, Result};

/// Enough that some copy while others wait for a sync or for the network.
pub const DEFAULT_THREADS: u16 = 4;
/// How often a wait looks whether it has been cancelled.
pub(crate) const WAIT_SLICE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Workers<'a> {
    pub threads: u16,
    pub meter: &'a Meter,
}

impl Workers<'_> {
    /// Each thread has a state of its own. A fault in one file lets the rest go on, so that all are named. Any other
    /// error ends the work once the jobs under way are done.
    pub(crate) fn each<T: Sync, State: Default>(
        self,
        jobs: &[T],
        work: impl Fn(&mut State, &T) -> Result<()> + Sync,
    ) -> Result<()> {
        let (next, has_failed, errors) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(Vec::new()));
        let take_job =
            || jobs.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !has_failed.load(Ordering::Relaxed));
        let note = |error: Error| {
            has_failed.fetch_or(!matches!(error, Error::Fault { .. }), Ordering::Relaxed);
            errors.lock().push(error);
        };
        std::thread::scope(|scope| {
            for _ in 0..jobs.len().min(self.threads.max(1).into()) {
                let started = std::thread::Builder::new().spawn_scoped(scope, || {
                    let mut state = State::default();
                    while let Some(job) = take_job() {
                        advance(self.meter, 0).and_then(|()| work(&mut state, job)).unwrap_or_else(note);
                    }
                });
                if let Err(error) = started {
                    note(Error::Refused(format!("cannot start a thread: {error}")));
                }
            }
        });
        let mut errors = errors.into_inner();
        match errors.iter().position(|error| !matches!(error, Error::Fault { .. })) {
            Some(first) => Err(errors.swap_remove(first)),
            None => Error::unless_none(errors),
        }
    }
}

/// Counts work, and fails if there is to be no more.
pub(crate) fn advance(meter: &Meter, amount: usize) -> Result<()> {
    meter.advance(amount as u64);
    if meter.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}

pub(crate) fn pause(meter: &Meter, time: Duration) -> Result<()> {
    (0..time.div_duration_f64(WAIT_SLICE).ceil() as u64).try_for_each(|_| {
        std::thread::sleep(WAIT_SLICE);
        advance(meter, 0)
    })
}
