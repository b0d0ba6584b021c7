//! Runs Varve's lock-free code under loom. It is empty unless it is built by `tests/interleavings/run`.
//!
//! The engine's models are in `crates/lsm/src/interleavings`. The store's are here, and take in its files by path.
#![cfg(varve_loom)]

pub mod sync;

#[cfg(test)]
#[path = "../../../crates/store/src/barrier.rs"]
mod barrier;
#[cfg(test)]
#[path = "../../../crates/store/src/bell.rs"]
mod bell;
#[cfg(test)]
mod interleavings;

use std::cell::Cell;

use loom::cell::UnsafeCell;
pub use loom::thread::{JoinHandle, yield_now};

#[cfg(test)]
use interleavings::signal;

const STACK_WORDS: usize = 64 << 10;
/// Unless `LOOM_MAX_PREEMPTIONS` is set.
const PREEMPTIONS: usize = 3;

thread_local!(static NEW_THREADS_LEAD: Cell<bool> = const { Cell::new(false) });

/// Runs `test` under schedules with a few preemptions, and with each value that each load may give.
///
/// Loom remembers only the last access to an atomic, so it misses the race between one thread's load and another's
/// load and store. Each model therefore runs twice, to give each side the lead.
pub fn model(test: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(PREEMPTIONS);
    builder.max_branches = 100_000;
    for new_threads_lead in [false, true] {
        NEW_THREADS_LEAD.set(new_threads_lead);
        builder.check(move || {
            sync::forget_writes();
            with_large_stack(test).join().unwrap();
        });
    }
}

pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    if !NEW_THREADS_LEAD.get() {
        return with_large_stack(work);
    }
    let (starting, started) = loom::sync::mpsc::channel();
    let thread = with_large_stack(move || {
        starting.send(()).unwrap();
        work()
    });
    started.recv().unwrap();
    thread
}

fn with_large_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    loom::thread::Builder::new().stack_size(STACK_WORDS).spawn(work).unwrap()
}

/// Stands for plain memory. A model fails unless each write, and its making, is ordered with every other use.
#[derive(Default)]
pub struct Plain(std::sync::Mutex<UnsafeCell<()>>);

impl Plain {
    pub fn read(&self) {
        self.0.lock().unwrap().with(|_| ());
    }

    pub fn write(&self) {
        self.0.lock().unwrap().with_mut(|_| ());
    }
}
