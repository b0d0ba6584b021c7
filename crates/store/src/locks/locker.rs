//! One transaction's side of locking: asking, waiting, and remembering what to release.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use varve_lsm::Direction;
use varve_types::Result;

use super::graph::{Wait, WaitGraph, connection_of};
use super::patience::Patience;
use super::ranges::Ranges;
use super::space::{Blocked, LockSpace, Waiter};
use super::{LockMode, OwnerId, Previous};
use crate::errors;
use crate::keys::{Key, KeyRange, just_after};
use crate::signal::{Signal, Verdict};

/// How long a waiter sleeps before it looks again at who is in its way.
const FIRST_SLICE: Duration = Duration::from_millis(100);
const LAST_SLICE: Duration = Duration::from_secs(1);
/// What a lock costs besides its key: its record, a share of a tree node, and its place in `keys`.
const LOCK_OVERHEAD_BYTES: usize = 200;
/// So many keys are dealt with under one hold of a space's mutex, and a list of so many is kept for reuse.
pub(super) const KEYS_AT_ONCE: usize = 128;

/// Locks that are released when this is dropped.
pub(crate) struct HeldLocks {
    pub(super) owner: OwnerId,
    pub(super) spaces: Vec<UsedSpace>,
    /// A place in `spaces` and a key. Some may have been released early.
    pub(super) keys: Vec<(usize, Key)>,
    /// How many more keys there would be without spilling.
    pub(super) spilled_keys: usize,
    /// Of the keys and the gaps.
    pub(super) spillable_bytes: usize,
    swept_bytes: usize,
}

pub(super) struct UsedSpace {
    pub space: Arc<LockSpace>,
    pub has_gaps: bool,
    pub has_bulk: bool,
}

impl HeldLocks {
    fn new(owner: OwnerId) -> Self {
        let (spaces, keys, spilled_keys, spillable_bytes, swept_bytes) = Default::default();
        Self { owner, spaces, keys, spilled_keys, spillable_bytes, swept_bytes }
    }

    fn place_of(&mut self, space: &Arc<LockSpace>) -> usize {
        self.spaces.iter().rposition(|known| Arc::ptr_eq(&known.space, space)).unwrap_or_else(|| {
            self.spaces.push(UsedSpace { space: Arc::clone(space), has_gaps: false, has_bulk: false });
            self.spaces.len() - 1
        })
    }

    fn use_space(&mut self, space: &Arc<LockSpace>) -> &mut UsedSpace {
        let place = self.place_of(space);
        &mut self.spaces[place]
    }

    fn note(&mut self, space: &Arc<LockSpace>, key: &[u8], previous: Previous) -> Previous {
        if previous.is_none() {
            let place = self.place_of(space);
            self.keys.push((place, Key::from_slice(key)));
            self.spillable_bytes += bytes_of_lock(key);
        }
        previous
    }

    fn release(&mut self) {
        let mut files = Vec::new();
        files.extend(
            self.spaces.iter().filter(|it| it.has_bulk).map(|it| it.space.lock().release_bulk(self.owner)),
        );
        // Newest first, so that a metadata lock outlasts the row locks taken under it.
        for run in self.keys.chunk_by(|a, b| a.0 == b.0).rev() {
            for keys in run.chunks(KEYS_AT_ONCE) {
                let mut locks = self.spaces[keys[0].0].space.lock();
                keys.iter().for_each(|(_, key)| locks.lower(self.owner, key, None));
            }
        }
        for used in self.spaces.drain(..).filter(|used| used.has_gaps) {
            used.space.lock().release_gaps(self.owner);
        }
        self.keys.clear();
        self.keys.shrink_to(KEYS_AT_ONCE);
        (self.spilled_keys, self.spillable_bytes, self.swept_bytes) = (0, 0, 0);
    }
}

#[inline]
fn bytes_of_lock(key: &[u8]) -> usize {
    LOCK_OVERHEAD_BYTES + 2 * key.len()
}

impl Drop for HeldLocks {
    fn drop(&mut self) {
        self.release();
    }
}

pub(crate) struct Locker {
    graph: Arc<WaitGraph>,
    pub signal: Arc<Signal>,
    pub(super) held: HeldLocks,
    /// Where the last sweep stopped. A scan that goes on from there goes on sweeping.
    sweep_end: Key,
    /// Of a deadlock's members, the one that has changed the fewest rows is rolled back.
    pub rows_changed: usize,
    pub patience: Patience,
}

impl Locker {
    pub fn new(graph: Arc<WaitGraph>, signal: Arc<Signal>) -> Self {
        let held = HeldLocks::new(graph.new_owner(&signal));
        Self { graph, signal, held, sweep_end: Key::new(), rows_changed: 0, patience: Patience::default() }
    }

    pub fn size_bytes(&self) -> usize {
        self.held.spillable_bytes + self.held.swept_bytes
    }

    /// `None` if another transaction is in the way.
    pub fn try_lock(
        &mut self,
        space: &Arc<LockSpace>,
        key: &[u8],
        mode: LockMode,
    ) -> Result<Option<Previous>> {
        let outcome = space.lock().try_lock(self.held.owner, key, mode, false)?;
        Ok(outcome.ok().map(|previous| self.held.note(space, key, previous)))
    }

    /// As [`Self::try_lock`], for a scan of `range` that has locked every row before `key`, and the gaps. Its locks
    /// become one, which cannot be lowered. [`Self::end_sweep`] must follow.
    pub fn try_sweep(
        &mut self,
        space: &Arc<LockSpace>,
        (range, direction): (KeyRange<'_>, Direction),
        key: &[u8],
        mode: LockMode,
    ) -> Result<Option<Previous>> {
        self.held.use_space(space).has_bulk = true;
        let swept = match direction {
            Direction::Forward => (range.lower.into(), just_after(key)),
            Direction::Backward => (key.into(), range.upper.into()),
        };
        let is_swept = space.lock().try_sweep(self.held.owner, key, mode, swept)?;
        if is_swept { Ok(Some(Some(mode))) } else { self.try_lock(space, key, mode) }
    }

    pub fn end_sweep(&mut self, space: &Arc<LockSpace>, direction: Direction, mode: LockMode) {
        let Some(((lower, upper), growth)) = space.lock().end_sweep(self.held.owner, mode) else { return };
        self.held.swept_bytes =
            self.held.swept_bytes.saturating_add_signed(growth * bytes_of_lock(&lower) as isize);
        // A scan that fails gives back its gaps.
        self.add_gap(space, &lower, &upper, |_| {});
        self.sweep_end = if direction == Direction::Forward { upper } else { lower };
    }

    #[inline]
    pub fn continues_sweep(&self, range: KeyRange<'_>, direction: Direction) -> bool {
        self.held.swept_bytes > 0
            && self.sweep_end[..] == *if direction == Direction::Forward { range.lower } else { range.upper }
    }

    /// If so, `key` may be locked for no better reason than that it lies between two rows.
    pub fn is_swept_by_other(&self, space: &LockSpace, key: &[u8]) -> bool {
        space.lock().is_swept_by_other(self.held.owner, key)
    }

    /// Unless this says so, a request that found no previous lock on `key` was the first.
    #[inline]
    pub fn may_hold_in_bulk(&self, space: &LockSpace, key: &[u8]) -> bool {
        self.held.spaces.iter().any(|used| used.has_bulk)
            && space.lock().bulk_of(self.held.owner).is_some_and(|bulk| bulk.may_hold(key))
    }

    pub fn lock(
        &mut self,
        space: &Arc<LockSpace>,
        key: &[u8],
        mode: LockMode,
        timeout: Duration,
    ) -> Result<Previous> {
        let mut locks = space.lock();
        match locks.try_lock(self.held.owner, key, mode, false)? {
            Ok(previous) => {
                drop(locks);
                Ok(self.held.note(space, key, previous))
            }
            Err(previous) => {
                let queued = locks.enqueue(key, self.waiter(mode))?;
                drop(locks);
                // Noted first: a wait that fails may yet have been granted.
                self.held.note(space, key, previous);
                let started = Instant::now();
                let place = || space.lock().place_in_queue(self.held.owner, key);
                let is_served = self.patience.lasts(queued, &self.signal, place);
                let outcome = if is_served { Ok(()) } else { self.wait(space, key, timeout) };
                self.patience.learn(queued, started.elapsed());
                outcome.map(|()| previous)
            }
        }
    }

    /// An exclusive lock on a key that is about to be inserted, if no lock or gap is in the way.
    pub fn try_lock_insert(
        &mut self,
        space: &Arc<LockSpace>,
        key: &[u8],
    ) -> Result<Result<Previous, Blocked>> {
        let outcome = space.lock().try_lock_insert(self.held.owner, key)?;
        Ok(outcome.map(|previous| self.held.note(space, key, previous)))
    }

    /// Follows [`Self::try_lock_insert`] on a key that had just been locked for that purpose. `previous` is from then.
    pub fn tie_to_insert(&mut self, space: &LockSpace, key: &[u8], previous: Previous) {
        if previous.is_none() {
            space.lock().tie_to_insert(self.held.owner, key);
        }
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
        let is_queued = space.lock().enqueue_for_gap(key, self.waiter(LockMode::Exclusive))?;
        if is_queued && !self.patience.lasts(1, &self.signal, || Some(0)) {
            self.wait(space, key, timeout)
        } else {
            Ok(())
        }
    }

    /// Lowers a lock to `mode`, which undoes a request if it is what the request returned.
    pub fn lower(&mut self, space: &Arc<LockSpace>, key: &[u8], mode: Option<LockMode>) {
        space.lock().lower(self.held.owner, key, mode);
        let is_newest = |(place, newest): &mut (usize, Key)| {
            Arc::ptr_eq(&self.held.spaces[*place].space, space) && &newest[..] == key
        };
        if mode.is_none() && self.held.keys.pop_if(is_newest).is_some() {
            self.held.spillable_bytes = self.held.spillable_bytes.saturating_sub(bytes_of_lock(key));
        }
    }

    /// Lets go of a lock and forgets it, in whatever order it was taken. It spoils any [`Self::mark`].
    pub fn release(&mut self, space: &Arc<LockSpace>, key: &[u8]) {
        space.lock().lower(self.held.owner, key, None);
        let HeldLocks { spaces, keys, spillable_bytes, .. } = &mut self.held;
        let is_it =
            |(place, held): &(usize, Key)| Arc::ptr_eq(&spaces[*place].space, space) && &held[..] == key;
        if let Some(at) = keys.iter().rposition(is_it) {
            keys.swap_remove(at);
            *spillable_bytes = spillable_bytes.saturating_sub(bytes_of_lock(key));
        }
    }

    /// Locks a range against inserts for as long as a scan runs. See [`Self::lock_gap`].
    pub fn begin_scan(&mut self, space: &Arc<LockSpace>, lower: &[u8], upper: &[u8]) {
        self.held.use_space(space).has_gaps = true;
        let range = (Key::from_slice(lower), Key::from_slice(upper));
        space.lock().change_gaps(self.held.owner, |gaps| gaps.scanning = Some(range));
    }

    /// Locks a range against inserts for good, and gives back the rest of a scan's range.
    pub fn lock_gap(&mut self, space: &Arc<LockSpace>, lower: &[u8], upper: &[u8]) {
        self.add_gap(space, lower, upper, |gaps| gaps.scanning = None);
    }

    fn add_gap(
        &mut self,
        space: &Arc<LockSpace>,
        lower: &[u8],
        upper: &[u8],
        then: impl FnOnce(&mut Ranges),
    ) {
        self.held.use_space(space).has_gaps = true;
        let growth = space.lock().change_gaps(self.held.owner, |gaps| {
            gaps.add(lower, upper);
            then(gaps);
        });
        let bytes = growth * bytes_of_lock(lower) as isize;
        self.held.spillable_bytes = self.held.spillable_bytes.saturating_add_signed(bytes);
    }

    pub fn first_foreign_insert(
        &self,
        space: &LockSpace,
        lower: &[u8],
        upper: &[u8],
        direction: Direction,
    ) -> Result<Option<Key>> {
        let (owner, locks) = (self.held.owner, space.lock());
        let mut first = locks.first_foreign_insert(owner, lower, upper, direction);
        let spilled: Vec<_> =
            locks.spilled_by_others(owner).map(|(_, spilled)| Arc::clone(spilled)).collect();
        drop(locks);
        for spilled in spilled {
            let both = first.into_iter().chain(spilled.first_insert(lower, upper, direction)?);
            first = if direction == Direction::Forward { both.min() } else { both.max() };
        }
        Ok(first)
    }

    /// For a space of few keys.
    pub fn first_held_from(&self, space: &LockSpace, lower: &[u8]) -> Option<Key> {
        space.lock().first_held_from(self.held.owner, lower)
    }

    /// Waits, outside the queue, until the [marked](LockSpace::mark_holders) holders of `key` have gone. False if they stay.
    pub fn outwait_marked(&self, space: &LockSpace, key: &[u8], timeout: Duration) -> Result<bool> {
        let mut locks = space.lock();
        let holders: Vec<_> = locks.marked_holders(key).into_iter().map(connection_of).collect();
        if holders.is_empty() {
            return Ok(true);
        }
        self.signal.clear_verdict();
        locks.watch(key, &self.signal);
        drop(locks);
        self.graph.blocking(|| self.signal.waiting_for(&holders, || self.signal.await_verdict(timeout)));
        space.lock().stop_watching(&self.signal);
        self.signal.check().map(|()| self.signal.verdict().is_some())
    }

    /// A place in the order in which locks were taken.
    pub fn mark(&self) -> usize {
        self.held.spilled_keys + self.held.keys.len()
    }

    /// Frees the keys of inserts that have been undone. As in InnoDB, other locks stay.
    pub fn release_inserts_since(&mut self, mark: usize) {
        for (place, key) in self.held.keys.iter().skip(mark.saturating_sub(self.held.spilled_keys)) {
            self.held.spaces[*place].space.lock().release_insert(self.held.owner, key);
        }
        if self.has_spilled() {
            self.release_spilled_inserts_since(mark);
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
        let owner = self.held.owner;
        // Locks only break ties between transactions that have changed as many rows.
        let weight = self.rows_changed.saturating_mul(1 << 16).saturating_add(self.held.spaces.len());
        let wait = Wait {
            space: Arc::clone(space),
            key: Key::from_slice(key),
            signal: Arc::clone(&self.signal),
            weight,
        };
        let slept = catch_unwind(AssertUnwindSafe(|| {
            self.graph.enter(owner, wait);
            if self.signal.verdict().is_none() {
                self.graph.blocking(|| self.sleep(space, key, timeout));
            }
        }));
        self.graph.leave(owner);

        let verdict = self.signal.verdict();
        let was_served = verdict == Some(Verdict::Granted) || !space.lock().withdraw(owner, key);
        // Only now, or the lock would later be granted to a transaction that has gone.
        slept.unwrap_or_else(|panic| resume_unwind(panic));
        match verdict {
            Some(Verdict::DeadlockVictim) => Err(errors::deadlock()),
            _ if was_served => Ok(()),
            _ => self.signal.check().and(Err(errors::lock_wait_timeout())),
        }
    }
}
