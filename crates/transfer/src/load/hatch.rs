//! The jobs of a load, and how they pass from the reader to the workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::deferral::Addition;
use super::ledger::UnitId;
use super::statement::Object;
use crate::archive::Result;
use crate::archive::threads::Crew;

const LOOK_PERIOD: Duration = Duration::from_millis(100);

/// What gives a worker's session the settings under which the dump means its statements to run.
pub type Settings = Arc<[String; 2]>;

#[derive(Default)]
pub struct Batch {
    pub text: Vec<u8>,
    /// Where each statement ends, and its line in the file.
    pub ends: Vec<(usize, u64)>,
    /// How much of the file, as it is stored, was read for it.
    pub file_bytes: u64,
    /// It is from `varve dump`, whose values must come back the same.
    pub is_exact: bool,
}

impl Batch {
    pub fn push(&mut self, sql: &[u8], line: u64) {
        self.text.extend_from_slice(sql);
        self.ends.push((self.text.len(), line));
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }
}

pub enum Work {
    Rows(UnitId, Batch),
    Add(Object, Addition),
}

pub struct Job {
    pub work: Work,
    pub settings: Settings,
    /// The file or the table.
    pub subject: String,
}

/// Passes jobs from the reader to the workers, with one waiting at most.
#[derive(Default)]
pub struct Hatch {
    state: Mutex<HatchState>,
    changed: Condvar,
}

#[derive(Default)]
struct HatchState {
    waiting: Option<Job>,
    unfinished: usize,
    is_closed: bool,
}

impl Hatch {
    fn when<T>(&self, crew: &Crew<'_>, mut act: impl FnMut(&mut HatchState) -> Option<T>) -> Result<T> {
        let mut state = self.state.lock();
        loop {
            crew.check()?;
            if let Some(outcome) = act(&mut state) {
                self.changed.notify_all();
                return Ok(outcome);
            }
            self.changed.wait_for(&mut state, LOOK_PERIOD);
        }
    }

    pub fn put(&self, job: Job, crew: &Crew<'_>) -> Result<()> {
        let mut job = Some(job);
        self.when(crew, |state| {
            state
                .waiting
                .is_none()
                .then(|| (state.waiting, state.unfinished) = (job.take(), state.unfinished + 1))
        })
    }

    /// Waits until every job is done.
    pub fn drain(&self, crew: &Crew<'_>) -> Result<()> {
        self.when(crew, |state| (state.unfinished == 0).then_some(()))
    }

    pub fn close(&self, crew: &Crew<'_>) -> Result<()> {
        self.when(crew, |state| (state.unfinished == 0).then(|| state.is_closed = true))
    }

    /// Waits up to `patience`, and says whether all is done.
    pub fn closes_within(&self, patience: Duration, crew: &Crew<'_>) -> Result<bool> {
        let began = Instant::now();
        self.when(crew, |state| (state.is_closed || began.elapsed() >= patience).then_some(state.is_closed))
    }

    pub fn finish(&self) {
        self.state.lock().unfinished -= 1;
        self.changed.notify_all();
    }

    pub fn take(&self, crew: &Crew<'_>) -> Result<Option<Job>> {
        self.when(crew, |state| if state.is_closed { Some(None) } else { state.waiting.take().map(Some) })
    }
}
