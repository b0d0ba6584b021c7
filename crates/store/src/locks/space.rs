//! The locks of one index: who holds each, who waits, and who is served next. Nothing here blocks.

use std::collections::{BTreeMap, VecDeque, btree_map};
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use varve_lsm::Direction;

use super::gaps::Gaps;
use super::{LockMode, OwnerId, Previous};
use crate::keys::Key;
use crate::signal::{Signal, Verdict};

#[derive(Default)]
pub(crate) struct LockSpace(Mutex<Locks>);

impl LockSpace {
    pub(super) fn lock(&self) -> MutexGuard<'_, Locks> {
        self.0.lock()
    }
}

/// What stands in an insert's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blocked {
    ByGap,
    ByRecord,
}

#[derive(Default)]
pub(super) struct Locks {
    records: BTreeMap<Key, Record>,
    gaps: Vec<(OwnerId, Gaps)>,
    /// Inserts that wait for gaps to go. They are woken to try again, and granted nothing.
    gap_waiters: Vec<(Waiter, Key)>,
}

#[derive(Default)]
struct Record {
    holders: SmallVec<[Holder; 1]>,
    queue: VecDeque<Waiter>,
}

struct Holder {
    owner: OwnerId,
    mode: LockMode,
    is_insert: bool,
}

pub(super) struct Waiter {
    pub owner: OwnerId,
    pub mode: LockMode,
    pub signal: Arc<Signal>,
}

impl Record {
    fn holder(&mut self, owner: OwnerId) -> Option<&mut Holder> {
        self.holders.iter_mut().find(|holder| holder.owner == owner)
    }

    fn conflicting_holders(&self, owner: OwnerId, mode: LockMode) -> impl Iterator<Item = OwnerId> {
        let conflicts = move |holder: &&Holder| holder.owner != owner && holder.mode.conflicts_with(mode);
        self.holders.iter().filter(conflicts).map(|holder| holder.owner)
    }

    fn grant(&mut self, owner: OwnerId, mode: LockMode, is_insert: bool) {
        match self.holder(owner) {
            Some(holder) => {
                holder.mode = holder.mode.max(mode);
                holder.is_insert |= is_insert;
            }
            None => self.holders.push(Holder { owner, mode, is_insert }),
        }
    }

    fn serve_queue(&mut self) {
        while let Some(next) = self.queue.front()
            && self.conflicting_holders(next.owner, next.mode).next().is_none()
            && let Some(next) = self.queue.pop_front()
        {
            self.grant(next.owner, next.mode, false);
            next.signal.decide(Verdict::Granted);
        }
    }
}

impl Locks {
    /// Grants the lock if that needs no waiting. Either way, tells what `owner` held before.
    pub fn try_lock(
        &mut self,
        owner: OwnerId,
        key: &[u8],
        mode: LockMode,
        is_insert: bool,
    ) -> Result<Previous, Previous> {
        let record = self.records.entry(Key::from_slice(key)).or_default();
        let previous = record.holder(owner).map(|holder| holder.mode);
        // A holder passes the queue, whose members could only be waiting for it.
        let must_queue = previous.is_none() && !record.queue.is_empty();
        if must_queue || record.conflicting_holders(owner, mode).next().is_some() {
            return Err(previous);
        }
        record.grant(owner, mode, is_insert);
        Ok(previous)
    }

    pub fn try_lock_insert(&mut self, owner: OwnerId, key: &[u8]) -> Result<Previous, Blocked> {
        if gap_owners(&self.gaps, owner, key).next().is_some() {
            return Err(Blocked::ByGap);
        }
        self.try_lock(owner, key, LockMode::Exclusive, true).map_err(|_| Blocked::ByRecord)
    }

    /// Queues a request that [`Self::try_lock`] has just refused.
    pub fn enqueue(&mut self, key: &[u8], waiter: Waiter) {
        let record = self.records.entry(Key::from_slice(key)).or_default();
        match record.holder(waiter.owner) {
            Some(_) => record.queue.push_front(waiter),
            None => record.queue.push_back(waiter),
        }
    }

    /// Queues an insert behind the gaps that cover `key`, or returns false if there are none.
    pub fn enqueue_for_gap(&mut self, key: &[u8], waiter: Waiter) -> bool {
        let is_covered = gap_owners(&self.gaps, waiter.owner, key).next().is_some();
        if is_covered {
            self.gap_waiters.push((waiter, Key::from_slice(key)));
        }
        is_covered
    }

    /// Takes `owner` out of the queues for `key`. False if it had already been served.
    pub fn withdraw(&mut self, owner: OwnerId, key: &[u8]) -> bool {
        let gap_waiters = self.gap_waiters.len();
        self.gap_waiters.retain(|(waiter, _)| waiter.owner != owner);
        let mut was_waiting = self.gap_waiters.len() < gap_waiters;
        self.change_record(key, |record| {
            let queued = record.queue.len();
            record.queue.retain(|waiter| waiter.owner != owner);
            was_waiting |= record.queue.len() < queued;
        });
        was_waiting
    }

    /// Lowers `owner`'s lock on `key` to `mode`, or lets go of it.
    pub fn lower(&mut self, owner: OwnerId, key: &[u8], mode: Option<LockMode>) {
        self.change_record(key, |record| match (mode, record.holder(owner)) {
            (Some(mode), Some(holder)) => holder.mode = holder.mode.min(mode),
            _ => record.holders.retain(|holder| holder.owner != owner),
        });
    }

    /// Turns `owner`'s lock for an insert that will not happen into a shared one.
    pub fn withdraw_insert(&mut self, owner: OwnerId, key: &[u8]) {
        self.change_record(key, |record| {
            if let Some(holder) = record.holder(owner) {
                *holder = Holder { owner, mode: LockMode::Shared, is_insert: false };
            }
        });
    }

    /// Lets go of `owner`'s lock on `key` if it was taken for an insert.
    pub fn release_insert(&mut self, owner: OwnerId, key: &[u8]) {
        self.change_record(key, |record| {
            record.holders.retain(|holder| holder.owner != owner || !holder.is_insert)
        });
    }

    fn change_record(&mut self, key: &[u8], change: impl FnOnce(&mut Record)) {
        if let btree_map::Entry::Occupied(mut entry) = self.records.entry(Key::from_slice(key)) {
            change(entry.get_mut());
            entry.get_mut().serve_queue();
            if entry.get().holders.is_empty() {
                entry.remove();
            }
        }
    }

    pub fn change_gaps(&mut self, owner: OwnerId, change: impl FnOnce(&mut Gaps)) {
        let at = self.gaps.iter().position(|(holder, _)| *holder == owner).unwrap_or_else(|| {
            self.gaps.push((owner, Gaps::default()));
            self.gaps.len() - 1
        });
        change(&mut self.gaps[at].1);
        self.wake_gap_waiters();
    }

    pub fn release_gaps(&mut self, owner: OwnerId) {
        self.gaps.retain(|(holder, _)| *holder != owner);
        self.wake_gap_waiters();
    }

    fn wake_gap_waiters(&mut self) {
        self.gap_waiters.retain(|(waiter, key)| {
            let still_blocked = gap_owners(&self.gaps, waiter.owner, key).next().is_some();
            if !still_blocked {
                waiter.signal.decide(Verdict::Granted);
            }
            still_blocked
        });
    }

    /// The first key in a range, which is not empty, that another transaction is inserting.
    pub fn first_foreign_insert(
        &self,
        owner: OwnerId,
        lower: &[u8],
        upper: &[u8],
        direction: Direction,
    ) -> Option<Key> {
        let mut inserts =
            self.records.range::<[u8], _>((Bound::Included(lower), Bound::Excluded(upper))).filter(
                |(_, record)| record.holders.iter().any(|holder| holder.is_insert && holder.owner != owner),
            );
        let first = match direction {
            Direction::Forward => inserts.next(),
            Direction::Backward => inserts.next_back(),
        };
        first.map(|(key, _)| key.clone())
    }

    /// The transactions that `owner`, if it is queued for `key`, waits for.
    pub fn blockers(&self, owner: OwnerId, key: &[u8]) -> Vec<OwnerId> {
        if self.gap_waiters.iter().any(|(waiter, _)| waiter.owner == owner) {
            return gap_owners(&self.gaps, owner, key).collect();
        }
        let Some(record) = self.records.get(key) else { return Vec::new() };
        let Some(place) = record.queue.iter().position(|waiter| waiter.owner == owner) else {
            return Vec::new();
        };
        let holders: Vec<OwnerId> = record.conflicting_holders(owner, record.queue[place].mode).collect();
        if !holders.is_empty() {
            // Those ahead in the queue wait for the same holders, and so add no other path.
            return holders;
        }
        // Each of them, not just the first: it may be a victim already, and about to leave.
        let ahead = record.queue.iter().take(place);
        ahead.filter(|waiter| waiter.mode == LockMode::Exclusive).map(|waiter| waiter.owner).collect()
    }
}

fn gap_owners<'a>(
    gaps: &'a [(OwnerId, Gaps)],
    inserter: OwnerId,
    key: &'a [u8],
) -> impl Iterator<Item = OwnerId> + 'a {
    gaps.iter().filter(move |(owner, gaps)| *owner != inserter && gaps.covers(key)).map(|(owner, _)| *owner)
}
