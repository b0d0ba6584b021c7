//! Shares the cores among statements.
//!
//! A statement starts *short*: it runs at once and is only counted, as `demand`. Once it has used a couple of
//! milliseconds it is *long*, and each of its threads runs only while it has one of the `turns`. There is a turn for
//! each core that short statements leave, and never less than a part of the machine. The `group` that has lately had
//! the least for its weight goes first. Threads give way of their own accord, in [`crate::Signal::check`], and keep
//! their side of the books in a `stint`.
//!
//! Nothing can wait for ever behind a thread that waits for a turn:
//! - A turn lapses, so one whose thread is blocked unannounced, on a mutex or a disk, goes to another.
//! - A statement whose locks another waits for goes first, and does not give way to short ones.

mod demand;
mod group;
pub(crate) mod stint;
#[cfg(test)]
mod tests;
mod turns;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::signal::WaitObserver;
pub use group::{Group, GroupDef, Place, Priority};
pub use stint::{allow_waiting, step_aside, usable_cpus};
use turns::Turns;

pub struct Scheduler {
    pub cores: usize,
    turns: Mutex<Turns>,
    /// How many wait for the locks of each connection, by its signal's number.
    awaited: Mutex<HashMap<u32, usize>>,
    /// Until there is a second group, short statements need not be charged to the first.
    has_rival_groups: AtomicBool,
    observer: OnceLock<Arc<dyn WaitObserver>>,
}

impl Scheduler {
    pub fn new(cores: usize) -> Self {
        Self {
            cores,
            turns: Turns::new(cores, Instant::now()).into(),
            awaited: Mutex::default(),
            has_rival_groups: false.into(),
            observer: OnceLock::new(),
        }
    }

    pub(crate) fn set_wait_observer(&self, observer: Arc<dyn WaitObserver>) {
        self.observer.get_or_init(|| observer);
    }

    pub fn set_has_rival_groups(&self, has_rivals: bool) {
        self.has_rival_groups.store(has_rivals, Ordering::Relaxed);
    }

    /// Has the thread pool replace this thread for the rest of its statement.
    fn leave_pool(&self) {
        if let Some(observer) = self.observer.get() {
            observer.begin_wait();
            observer.end_wait();
        }
    }

    /// Runs `wait`, during which the connections that it waits for go first.
    pub(crate) fn waiting_for<T>(&self, holders: &[u32], wait: impl FnOnce() -> T) -> T {
        let mut awaited = self.awaited.lock();
        holders.iter().for_each(|&holder| *awaited.entry(holder).or_default() += 1);
        drop(awaited);
        let result = wait();
        let mut awaited = self.awaited.lock();
        for holder in holders {
            if awaited.get_mut(holder).is_some_and(|count| std::mem::replace(count, *count - 1) == 1) {
                awaited.remove(holder);
            }
        }
        result
    }

    fn is_awaited(&self, number: u32) -> bool {
        self.awaited.lock().contains_key(&number)
    }
}
