//! How far a job has come, and how long the rest will take.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Gauge(Mutex<State>);

#[derive(Default)]
struct State {
    stage: &'static str,
    /// Of the whole, from zero to one.
    done: f64,
    /// When the work began or was last resumed, and how much has been done since.
    pace: Option<(Instant, f64)>,
}

impl Gauge {
    /// Whoever builds goes through all the stages, and credits those that are done.
    pub fn restart(&self) {
        *self.0.lock() = State::default();
    }

    pub fn set_stage(&self, stage: &'static str) {
        self.0.lock().stage = stage;
    }

    /// For work that was done earlier, and so says nothing of the pace.
    pub fn credit(&self, share: f64) {
        self.0.lock().done += share;
    }

    pub fn begin_work(&self) {
        self.0.lock().pace.get_or_insert_with(|| (Instant::now(), 0.0));
    }

    pub fn advance(&self, share: f64) {
        let mut state = self.0.lock();
        state.done += share;
        state.pace.iter_mut().for_each(|(_, done)| *done += share);
    }

    pub fn forget_pace(&self) {
        self.0.lock().pace = None;
    }

    /// The stage, the share that is done, and the time left if there is a pace to go by.
    pub fn read(&self) -> (&'static str, f64, Option<Duration>) {
        let State { stage, done, pace } = *self.0.lock();
        let left = |(since, paced): (Instant, f64)| {
            Duration::try_from_secs_f64(since.elapsed().as_secs_f64() * (1.0 - done).max(0.0) / paced).ok()
        };
        (stage, done, pace.and_then(left))
    }
}
