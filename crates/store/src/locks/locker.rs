//! One transaction's side of locking: asking, waiting, and remembering what to release.

use std::sync::Arc;
use std::time::{Duration, Instant};

use varve_lsm::Direction;
use varve_types::Result;

use super::graph::{Wait, WaitGraph, connection_of};
use super::space::{Blocked, LockSpace, Waiter};
use super::{LockMode, OwnerId, Previous};
use crate::errors;
use crate::keys::Key;
use crate::signal::{Signal, Verdict};

/// A hot row is usually held for less time than it takes to sleep and wake.
const SPIN: Duration = Duration::from_micros(30);
/// How long a waiter sleeps before it looks again at who is in its way.
const FIRST_SLICE: Duration = Duration::from_millis(100);
const LAST_SLICE: Duration = Duration::from_secs(1);
/// What a lock costs besides its key: its record, a share of a tree node, and its place in `keys`.
const LOCK_OVERHEAD_BYTES: usize = 200;
/// Lists longer than this are freed, not kept for the next transaction.
const KEPT_KEYS: usize = 128;

/// Locks that are released when this is dropped.
pub(crate) struct HeldLocks {
    owner: OwnerId,
    /// Each space used, and whether it has gap locks of ours.
    spaces: Vec<(Arc<LockSpace>, bool)>,
    /// A place in `spaces` and a key. Some may have been released early.
    keys: Vec<(usize, Key)>,
    size_bytes: usize,
}

impl HeldLocks {
    fn new(owner: OwnerId) -> Self {
        Self { owner, spaces: Vec::new(), keys: Vec::new(), size_bytes: 0 }
    }

    fn place_of(&mut self, space: &Arc<LockSpace>) -> usize {
        self.spaces.iter().rposition(|(known, _)| Arc::ptr_eq(known, space)).unwrap_or_else(|| {
            self.spaces.push((Arc::clone(space), false));
            self.spaces.len() - 1
        })
    }

    fn note(&mut self, space: &Arc<LockSpace>, key: &[u8], previous: Previous) -> Previous {
        if previous.is_none() {
            let place = self.place_of(space);
            self.keys.push((place, Key::from_slice(key)));
            self.size_bytes += LOCK_OVERHEAD_BYTES + 2 * key.len();
        }
        previous
    }

    fn release(&mut self) {
        // Newest first, so that a metadata lock outlasts the row locks taken under it.
        for run in self.keys.chunk_by(|a, b| a.0 == b.0).rev() {
            for keys in run.chunks(KEPT_KEYS) {
                let mut locks = self.spaces[keys[0].0].0.lock();
                keys.iter().for_each(|(_, key)| locks.lower(self.owner, key, None));
            }
        }
        for (space, _) in self.spaces.drain(..).filter(|(_, has_gaps)| *has_gaps) {
            space.lock().release_gaps(self.owner);
        }
        self.keys.clear();
        self.keys.shrink_to(KEPT_KEYS);
        self.size_bytes = 0;
    }
}

impl Drop for HeldLocks {
    fn drop(&mut self) {
        self.release();
    }
}

pub(crate) struct Locker {
    graph: Arc<WaitGraph>,
    pub signal: Arc<Signal>,
    held: HeldLocks,
    /// Of a deadlock's members, the one that has changed the fewest rows is rolled back.
    pub rows_changed: usize,
}

impl Locker {
    pub fn new(graph: Arc<WaitGraph>, signal: Arc<Signal>) -> Self {
        let held = HeldLocks::new(graph.new_owner(&signal));
        Self { graph, signal, held, rows_changed: 0 }
    }

    pub fn size_bytes(&self) -> usize {
        self.held.size_bytes
    }

    /// `None` if another transaction is in the way.
    pub fn try_lock(&mut self, space: &Arc<LockSpace>, key: &[u8], mode: LockMode) -> Option<Previous> {
        let previous = space.lock().try_lock(self.held.owner, key, mode, false).ok()?;
        Some(self.held.note(space, key, previous))
    }

    pub fn lock(
        &mut self,
        space: &Arc<LockSpace>,
        key: &[u8],
        mode: LockMode,
        timeout: Duration,
    ) -> Result<Previous> {
        let mut locks = space.lock();
        match locks.try_lock(self.held.owner, key, mode, false) {
            Ok(previous) => {
                drop(locks);
                Ok(self.held.note(space, key, previous))
            }
            Err(previous) => {
                locks.enqueue(key, self.waiter(mode));
                drop(locks);
                // Noted first: a wait that fails may yet have been granted.
                self.held.note(space, key, previous);
                self.wait(space, key, timeout).map(|()| previous)
            }
        }
    }

    /// An exclusive lock on a key that is about to be inserted, if no lock or gap is in the way.
    pub fn try_lock_insert(&mut self, space: &Arc<LockSpace>, key: &[u8]) -> Result<Previous, Blocked> {
        let previous = space.lock().try_lock_insert(self.held.owner, key)?;
        Ok(self.held.note(space, key, previous))
    }

    /// Keeps only a shared lock, or what was held before, on a key that turned out to be a duplicate.
    pub fn withdraw_insert(&mut self, space: &LockSpace, key: &[u8], previous: Previous) {
        // With an exclusive lock from before, the row may be an earlier insert of our own.
        if previous != Some(LockMode::Exclusive) {
            space.lock().withdraw_insert(self.held.owner, key);
        }
    }

    /// Waits until no other transaction's gap covers `key`. By the time it returns, one may again.
    pub fn wait_for_gap(&mut self, space: &Arc<LockSpace>, key: &[u8], timeout: Duration) -> Result<()> {
        let is_queued = space.lock().enqueue_for_gap(key, self.waiter(LockMode::Exclusive));
        if is_queued { self.wait(space, key, timeout) } else { Ok(()) }
    }

    /// Lowers a lock to `mode`, which undoes a request if it is what the request returned.
    pub fn lower(&mut self, space: &Arc<LockSpace>, key: &[u8], mode: Option<LockMode>) {
        space.lock().lower(self.held.owner, key, mode);
        let is_newest = |(place, newest): &mut (usize, Key)| {
            Arc::ptr_eq(&self.held.spaces[*place].0, space) && &newest[..] == key
        };
        if mode.is_none() && self.held.keys.pop_if(is_newest).is_some() {
            self.held.size_bytes -= LOCK_OVERHEAD_BYTES + 2 * key.len();
        }
    }

    /// Locks a range against inserts for as long as a scan runs. See [`Self::lock_gap`].
    pub fn begin_scan(&mut self, space: &Arc<LockSpace>, lower: &[u8], upper: &[u8]) {
        self.note_gaps(space);
        let range = (Key::from_slice(lower), Key::from_slice(upper));
        space.lock().change_gaps(self.held.owner, |gaps| gaps.scanning = Some(range));
    }

    /// Locks a range against inserts for good, and gives back the rest of a scan's range.
    pub fn lock_gap(&mut self, space: &Arc<LockSpace>, lower: &[u8], upper: &[u8]) {
        self.note_gaps(space);
        self.held.size_bytes += LOCK_OVERHEAD_BYTES;
        space.lock().change_gaps(self.held.owner, |gaps| {
            gaps.add(lower, upper);
            gaps.scanning = None;
        });
    }

    fn note_gaps(&mut self, space: &Arc<LockSpace>) {
        let place = self.held.place_of(space);
        self.held.spaces[place].1 = true;
    }

    pub fn first_foreign_insert(
        &self,
        space: &LockSpace,
        lower: &[u8],
        upper: &[u8],
        direction: Direction,
    ) -> Option<Key> {
        space.lock().first_foreign_insert(self.held.owner, lower, upper, direction)
    }

    /// A place in the order in which locks were taken.
    pub fn mark(&self) -> usize {
        self.held.keys.len()
    }

    /// Frees the keys of inserts that have been undone. As in InnoDB, other locks stay.
    pub fn release_inserts_since(&mut self, mark: usize) {
        for (place, key) in self.held.keys.iter().skip(mark) {
            self.held.spaces[*place].0.lock().release_insert(self.held.owner, key);
        }
    }

    pub fn release_all(&mut self) {
        self.rows_changed = 0;
        self.held.release();
    }

    /// Hands the locks to a commit that is still on its way. Later locks have a new owner.
    pub fn detach(&mut self) -> HeldLocks {
        self.rows_changed = 0;
        std::mem::replace(&mut self.held, HeldLocks::new(self.graph.new_owner(&self.signal)))
    }

    fn waiter(&self, mode: LockMode) -> Waiter {
        self.signal.clear_verdict();
        Waiter { owner: self.held.owner, mode, signal: Arc::clone(&self.signal) }
    }

    /// Tells the scheduler who is in the way, and again now and then, since the lock may change hands.
    fn sleep(&self, space: &LockSpace, key: &[u8], mut timeout: Duration) {
        let mut slice = FIRST_SLICE;
        loop {
            let blockers = space.lock().blockers(self.held.owner, key);
            let holders: Vec<_> = blockers.into_iter().map(connection_of).collect();
            self.signal.waiting_for(&holders, || self.signal.await_verdict(slice.min(timeout)));
            timeout = timeout.saturating_sub(slice);
            if timeout.is_zero()
                || self.signal.verdict().is_some()
                || self.signal.ensure_not_stopped().is_err()
            {
                return;
            }
            slice = (slice * 2).min(LAST_SLICE);
        }
    }

    fn wait(&self, space: &Arc<LockSpace>, key: &[u8], timeout: Duration) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < SPIN {
            if self.signal.verdict().is_some() {
                return Ok(());
            }
            std::hint::spin_loop();
        }

        let owner = self.held.owner;
        // Locks only break ties between transactions that have changed as many rows.
        let weight = self.rows_changed.saturating_mul(1 << 16).saturating_add(self.held.spaces.len());
        let wait = Wait {
            space: Arc::clone(space),
            key: Key::from_slice(key),
            signal: Arc::clone(&self.signal),
            weight,
        };
        self.graph.enter(owner, wait);
        if self.signal.verdict().is_none() {
            self.graph.blocking(|| self.sleep(space, key, timeout));
        }
        self.graph.leave(owner);

        let verdict = self.signal.verdict();
        let was_served = verdict == Some(Verdict::Granted) || !space.lock().withdraw(owner, key);
        match verdict {
            Some(Verdict::DeadlockVictim) => Err(errors::deadlock()),
            _ if was_served => Ok(()),
            _ => self.signal.check().and(Err(errors::lock_wait_timeout())),
        }
    }
}
