//! Deadlock detection.
//!
//! The graph stores only what each transaction waits *on*; whom it waits *for* is read from the
//! lock spaces during a search, so edges are never stale. A search sees a consistent graph even
//! though it reads one space at a time: a waiter cannot leave the graph, and so cannot release
//! anything, until the search gives up the graph's mutex. A cycle can only be closed by a new
//! wait, so searching at the start of each wait finds every deadlock.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::OwnerId;
use super::space::LockSpace;
use crate::keys::Key;
use crate::signal::{NUMBER_BITS, Signal, Verdict, WaitObserver};

#[derive(Default)]
pub(crate) struct WaitGraph {
    waits: Mutex<HashMap<OwnerId, Wait>>,
    last_owner: AtomicU64,
    pub observer: OnceLock<Arc<dyn WaitObserver>>,
}

pub(super) struct Wait {
    pub space: Arc<LockSpace>,
    pub key: Key,
    pub signal: Arc<Signal>,
    /// How much work rolling the transaction back would lose.
    pub weight: usize,
}

impl WaitGraph {
    /// Its low bits say whose it is.
    pub(super) fn new_owner(&self, signal: &Signal) -> OwnerId {
        self.last_owner.fetch_add(1, Ordering::Relaxed) << NUMBER_BITS | OwnerId::from(signal.number())
    }

    /// Records a wait, and breaks each cycle that it closes at the cycle's lightest member.
    pub(super) fn enter(&self, owner: OwnerId, wait: Wait) {
        let mut waits = self.waits.lock();
        waits.insert(owner, wait);
        while let Some(victim) =
            cycle_through(owner, &waits).into_iter().min_by_key(|id| (waits[id].weight, *id != owner))
        {
            if let Some(wait) = waits.remove(&victim) {
                wait.signal.decide(Verdict::DeadlockVictim);
            }
        }
    }

    pub(super) fn leave(&self, owner: OwnerId) {
        self.waits.lock().remove(&owner);
    }

    /// Runs `work`, which may block for long, with the observer told.
    pub fn blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Ending<'a>(&'a dyn WaitObserver);
        impl Drop for Ending<'_> {
            fn drop(&mut self) {
                self.0.end_wait();
            }
        }
        crate::step_aside();
        let _ending = self.observer.get().map(|observer| {
            observer.begin_wait();
            Ending(observer.as_ref())
        });
        work()
    }
}

/// The number of the owner's signal.
pub(super) fn connection_of(owner: OwnerId) -> u32 {
    (owner % (1 << NUMBER_BITS)) as u32
}

/// The members of a cycle of waits that includes `start`, or nothing.
fn cycle_through(start: OwnerId, waits: &HashMap<OwnerId, Wait>) -> Vec<OwnerId> {
    let mut reached_from: HashMap<OwnerId, OwnerId> = HashMap::default();
    let mut frontier = vec![start];
    while let Some(waiter) = frontier.pop() {
        let Some(wait) = waits.get(&waiter) else { continue };
        let blockers = wait.space.lock().blockers(waiter, &wait.key);
        for blocker in blockers {
            if blocker == start {
                return std::iter::successors(Some(waiter), |id| reached_from.get(id).copied()).collect();
            }
            reached_from.entry(blocker).or_insert_with(|| {
                frontier.push(blocker);
                waiter
            });
        }
    }
    Vec::new()
}
