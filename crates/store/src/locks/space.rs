//! The locks of one index: who holds each, who waits, and who is served next. Nothing here waits for a lock.

use std::collections::{BTreeMap, VecDeque, btree_map};
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::Result;

use super::bulk::{Bulk, Class, Spilled};
use super::ranges::Ranges;
use super::{LockMode, OwnerId, Previous};
use crate::keys::Key;
use crate::signal::{Signal, Verdict};

#[derive(Default)]
pub(crate) struct LockSpace {
    locks: Mutex<Locks>,
    /// Only an index's locks are many, and so only they are spilled.
    pub(super) is_of_index: bool,
}

impl LockSpace {
    pub fn of_index() -> Arc<Self> {
        Arc::new(Self { is_of_index: true, ..Self::default() })
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Locks> {
        self.locks.lock()
    }

    /// Locks that are held in bulk do not count.
    pub fn is_free(&self, key: &[u8]) -> bool {
        !self.lock().records.contains_key(key)
    }

    /// Tells those who hold `key` now from any who take it later, themselves included.
    pub fn mark_holders(&self, key: &[u8]) {
        self.lock().change_record(key, |record| record.holders.iter_mut().for_each(|it| it.is_marked = true));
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
    gaps: Vec<(OwnerId, Ranges)>,
    gap_waiters: Vec<GapWaiter>,
    bulk: Vec<(OwnerId, Bulk)>,
    /// Among these are all the keys whose records have implied holders.
    contested: Vec<Key>,
    /// Those who wait, outside a key's queue, for its marked holders to go.
    watchers: Vec<(Key, Arc<Signal>)>,
}

/// An insert that waits for gaps to go. It is woken to try again, and granted nothing.
struct GapWaiter {
    waiter: Waiter,
    key: Key,
    /// Those whose spilled gaps cover the key.
    implied: Vec<OwnerId>,
}

impl GapWaiter {
    fn blockers<'a>(&'a self, gaps: &'a [(OwnerId, Ranges)]) -> impl Iterator<Item = OwnerId> + 'a {
        gap_owners(gaps, self.waiter.owner, &self.key).chain(self.implied.iter().copied())
    }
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
    /// It was taken for another reason first, and so stays if the insert is undone.
    outlasts_insert: bool,
    /// It stands for a lock that is held in bulk, and goes when the queue is empty.
    is_implied: bool,
    is_marked: bool,
}

impl Holder {
    fn is(&self, owner: OwnerId) -> bool {
        self.owner == owner && !self.is_implied
    }
}

pub(super) struct Waiter {
    pub owner: OwnerId,
    pub mode: LockMode,
    pub signal: Arc<Signal>,
}

impl Record {
    fn holder(&mut self, owner: OwnerId) -> Option<&mut Holder> {
        self.holders.iter_mut().find(|holder| holder.is(owner))
    }

    fn is_held_by(&self, owner: OwnerId) -> bool {
        self.holders.iter().any(|holder| holder.owner == owner)
    }

    fn forget_implied(&mut self, owner: OwnerId) {
        self.holders.retain(|holder| holder.owner != owner || !holder.is_implied);
    }

    fn imply(&mut self, owner: OwnerId, mode: LockMode) {
        self.holders.push(Holder {
            owner,
            mode,
            is_insert: false,
            outlasts_insert: false,
            is_implied: true,
            is_marked: false,
        });
    }

    fn conflicting_holders(&self, owner: OwnerId, mode: LockMode) -> impl Iterator<Item = OwnerId> {
        let conflicts = move |holder: &&Holder| holder.owner != owner && holder.mode.conflicts_with(mode);
        self.holders.iter().filter(conflicts).map(|holder| holder.owner)
    }

    fn grant(&mut self, owner: OwnerId, mode: LockMode, is_insert: bool) {
        match self.holder(owner) {
            Some(holder) => {
                holder.mode = holder.mode.max(mode);
                holder.outlasts_insert |= is_insert && !holder.is_insert;
                holder.is_insert |= is_insert;
            }
            None => self.holders.push(Holder {
                owner,
                mode,
                is_insert,
                outlasts_insert: false,
                is_implied: false,
                is_marked: false,
            }),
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
    ) -> Result<Result<Previous, Previous>> {
        if !self.bulk.is_empty()
            && let Some(outcome) = self.try_lock_in_bulk(owner, key, mode, is_insert)?
        {
            return Ok(outcome);
        }
        let record = self.records.entry(Key::from_slice(key)).or_default();
        let previous = record.holder(owner).map(|holder| holder.mode);
        // A holder passes the queue, whose members could only be waiting for it.
        let must_queue = !record.queue.is_empty() && !record.is_held_by(owner);
        if must_queue || record.conflicting_holders(owner, mode).next().is_some() {
            return Ok(Err(previous));
        }
        record.grant(owner, mode, is_insert);
        Ok(Ok(previous))
    }

    /// The outcome, if locks that are held in bulk settle it. The owner's spilled ones are not looked up: it costs
    /// less to take one again.
    fn try_lock_in_bulk(
        &self,
        owner: OwnerId,
        key: &[u8],
        mode: LockMode,
        is_insert: bool,
    ) -> Result<Option<Result<Previous, Previous>>> {
        let swept = self.bulk_of(owner).and_then(|bulk| bulk.swept_mode(key));
        let is_swept = swept >= Some(mode) && !is_insert && !self.records.contains_key(key);
        if !self.conflicts_in_bulk(owner, key, mode)? {
            return Ok(is_swept.then_some(Ok(swept)));
        }
        let previous = self.holder(owner, key).map(|holder| holder.mode);
        Ok((previous < Some(mode)).then_some(Err(previous)))
    }

    fn holder(&self, owner: OwnerId, key: &[u8]) -> Option<&Holder> {
        self.records.get(key)?.holders.iter().find(|holder| holder.is(owner))
    }

    pub fn marked_holders(&self, key: &[u8]) -> Vec<OwnerId> {
        let holders = self.records.get(key).into_iter().flat_map(|record| &record.holders);
        holders.filter(|holder| holder.is_marked).map(|holder| holder.owner).collect()
    }

    pub fn watch(&mut self, key: &[u8], signal: &Arc<Signal>) {
        self.watchers.push((key.into(), Arc::clone(signal)));
    }

    pub fn stop_watching(&mut self, signal: &Arc<Signal>) {
        self.watchers.retain(|(_, other)| !Arc::ptr_eq(other, signal));
    }

    #[cold]
    fn wake_watchers(&self, key: &[u8]) {
        let watchers = self
            .watchers
            .iter()
            .filter(|(watched, _)| **watched == *key && self.marked_holders(key).is_empty());
        watchers.for_each(|(_, signal)| signal.decide(Verdict::Granted));
    }

    pub fn first_held_from(&self, owner: OwnerId, lower: &[u8]) -> Option<Key> {
        let mut records = self.records.range::<[u8], _>((Bound::Included(lower), Bound::Unbounded));
        records.find(|(_, record)| record.is_held_by(owner)).map(|(key, _)| key.clone())
    }

    fn conflicts_in_bulk(&self, owner: OwnerId, key: &[u8], mode: LockMode) -> Result<bool> {
        for (_, bulk) in self.bulk.iter().filter(|(holder, _)| *holder != owner) {
            if bulk.mode(key)?.is_some_and(|held| held.conflicts_with(mode)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn try_lock_insert(&mut self, owner: OwnerId, key: &[u8]) -> Result<Result<Previous, Blocked>> {
        if gap_owners(&self.gaps, owner, key).next().is_some()
            || (!self.bulk.is_empty() && !self.spilled_gap_owners(owner, key)?.is_empty())
        {
            return Ok(Err(Blocked::ByGap));
        }
        Ok(self.try_lock(owner, key, LockMode::Exclusive, true)?.map_err(|_| Blocked::ByRecord))
    }

    /// Stretches `owner`'s running sweep to `range`, which ends with `key`, if nobody has an interest in that key.
    pub fn try_sweep(
        &mut self,
        owner: OwnerId,
        key: &[u8],
        mode: LockMode,
        range: (Key, Key),
    ) -> Result<bool> {
        let is_free = !self.records.contains_key(key) && !self.conflicts_in_bulk(owner, key, mode)?;
        if is_free {
            entry_of(&mut self.bulk, owner).swept[mode as usize].scanning = Some(range);
        }
        Ok(is_free)
    }

    /// Keeps what has been swept. Gives that, and by how many the owner's ranges have grown.
    pub fn end_sweep(&mut self, owner: OwnerId, mode: LockMode) -> Option<((Key, Key), isize)> {
        let swept = &mut self.bulk.iter_mut().find(|(holder, _)| *holder == owner)?.1.swept[mode as usize];
        let ((lower, upper), before) = (swept.scanning.take()?, swept.len());
        swept.add(&lower, &upper);
        Some(((lower, upper), swept.len() as isize - before as isize))
    }

    pub fn is_swept_by_other(&self, owner: OwnerId, key: &[u8]) -> bool {
        self.bulk.iter().any(|(holder, bulk)| *holder != owner && bulk.swept_mode(key).is_some())
    }

    pub fn bulk_of(&self, owner: OwnerId) -> Option<&Bulk> {
        self.bulk.iter().find(|(holder, _)| *holder == owner).map(|(_, bulk)| bulk)
    }

    pub fn spilled_by_others(&self, owner: OwnerId) -> impl Iterator<Item = (OwnerId, &Arc<Spilled>)> {
        let others = self.bulk.iter().filter(move |(holder, _)| *holder != owner);
        others.filter_map(|(holder, bulk)| Some((*holder, bulk.spilled.as_ref()?)))
    }

    fn spilled_gap_owners(&self, inserter: OwnerId, key: &[u8]) -> Result<Vec<OwnerId>> {
        let covering = |(holder, spilled): (OwnerId, &Arc<Spilled>)| {
            spilled.has_gap_over(key).map(|covers| covers.then_some(holder)).transpose()
        };
        self.spilled_by_others(inserter).filter_map(covering).collect()
    }

    /// Queues a request that [`Self::try_lock`] has just refused, and says how many are in the queue.
    pub fn enqueue(&mut self, key: &[u8], waiter: Waiter) -> Result<usize> {
        let in_bulk = |(holder, bulk): &(OwnerId, Bulk)| {
            bulk.mode(key).map(|mode| mode.map(|mode| (*holder, mode))).transpose()
        };
        let implied = self.bulk.iter().filter_map(in_bulk).collect::<Result<Vec<_>>>()?;
        if !implied.is_empty() {
            self.contest(key);
        }
        let record = self.records.entry(Key::from_slice(key)).or_default();
        for (holder, mode) in implied {
            record.forget_implied(holder);
            record.imply(holder, mode);
        }
        match record.is_held_by(waiter.owner) {
            true => record.queue.push_front(waiter),
            false => record.queue.push_back(waiter),
        }
        Ok(record.queue.len())
    }

    pub fn place_in_queue(&self, owner: OwnerId, key: &[u8]) -> Option<usize> {
        self.records.get(key)?.queue.iter().position(|waiter| waiter.owner == owner)
    }

    fn contest(&mut self, key: &[u8]) {
        let has_queue = |key: &Key| self.records.get(key).is_some_and(|record| !record.queue.is_empty());
        self.contested.retain(|other| &other[..] != key && has_queue(other));
        self.contested.push(key.into());
    }

    /// Queues an insert behind the gaps that cover `key`, or returns false if there are none.
    pub fn enqueue_for_gap(&mut self, key: &[u8], waiter: Waiter) -> Result<bool> {
        let implied = self.spilled_gap_owners(waiter.owner, key)?;
        let insert = GapWaiter { waiter, key: key.into(), implied };
        let is_covered = insert.blockers(&self.gaps).next().is_some();
        self.gap_waiters.extend(is_covered.then_some(insert));
        Ok(is_covered)
    }

    pub fn classes_of(&self, owner: OwnerId, key: &[u8]) -> &'static [Class] {
        self.holder(owner, key).map_or(&[], |holder| match holder.mode {
            _ if holder.is_insert && holder.outlasts_insert => &[Class::Insert, Class::Exclusive],
            _ if holder.is_insert => &[Class::Insert],
            LockMode::Exclusive => &[Class::Exclusive],
            LockMode::Shared => &[Class::Shared],
        })
    }

    pub fn gaps_of(&self, owner: OwnerId) -> Vec<(Key, Key)> {
        self.gaps.iter().find(|(holder, _)| *holder == owner).map_or_else(Vec::new, |(_, gaps)| gaps.to_vec())
    }

    /// Gives what it replaces, to be dropped where that delays nobody.
    pub fn set_spilled(&mut self, owner: OwnerId, spilled: Spilled) -> Option<Arc<Spilled>> {
        entry_of(&mut self.bulk, owner).spilled.replace(spilled.into())
    }

    /// Takes `owner`'s gaps out of memory, once they have been spilled.
    pub fn forget_gaps(&mut self, owner: OwnerId) -> Option<Ranges> {
        let gaps = self.gaps.iter_mut().find(|(holder, _)| *holder == owner)?.1.take_held();
        let waiters = self.gap_waiters.iter_mut().filter(|insert| gaps.covers(&insert.key));
        waiters
            .filter(|insert| !insert.implied.contains(&owner))
            .for_each(|insert| insert.implied.push(owner));
        Some(gaps)
    }

    /// Takes `owner`'s lock on `key` out of memory, once it has been spilled.
    pub fn forget_record(&mut self, owner: OwnerId, key: &[u8]) {
        let mut is_contested = false;
        self.change_record(key, |record| match (record.queue.is_empty(), record.holder(owner)) {
            (false, Some(holder)) => {
                (holder.is_implied, holder.is_insert, is_contested) = (true, false, true)
            }
            _ => record.holders.retain(|holder| !holder.is(owner)),
        });
        if is_contested {
            self.contest(key);
        }
    }

    /// Serves those who waited only for locks that `owner` no longer holds in bulk.
    pub fn review_implied(&mut self, owner: OwnerId) {
        for key in self.contested.clone() {
            let is_implied = |holder: &Holder| holder.owner == owner && holder.is_implied;
            if !self.records.get(&key).is_some_and(|record| record.holders.iter().any(is_implied)) {
                continue;
            }
            match self.bulk_of(owner).map_or(Ok(None), |bulk| bulk.mode(&key)) {
                Ok(mode) => self.change_record(&key, |record| {
                    record.forget_implied(owner);
                    mode.into_iter().for_each(|mode| record.imply(owner, mode));
                }),
                // Undoing cannot fail. They wait until the transaction ends.
                Err(error) => tracing::warn!(
                    "cannot read a spilled lock, so others wait for its transaction to end; check the \
                     disk: {error}"
                ),
            }
        }
    }

    /// Gives what was held, to be dropped where that delays nobody.
    pub fn release_bulk(&mut self, owner: OwnerId) -> Option<Bulk> {
        let at = self.bulk.iter().position(|(holder, _)| *holder == owner)?;
        let (_, released) = self.bulk.swap_remove(at);
        self.review_implied(owner);
        if self.bulk.is_empty() {
            self.contested = Vec::new();
        }
        self.gap_waiters.iter_mut().for_each(|insert| insert.implied.retain(|&holder| holder != owner));
        self.wake_gap_waiters();
        Some(released)
    }

    /// Takes `owner` out of the queues for `key`. False if it had already been served.
    pub fn withdraw(&mut self, owner: OwnerId, key: &[u8]) -> bool {
        let gap_waiters = self.gap_waiters.len();
        self.gap_waiters.retain(|it| it.waiter.owner != owner);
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
            _ => record.holders.retain(|holder| !holder.is(owner)),
        });
    }

    /// Turns `owner`'s lock for an insert that will not happen into a shared one.
    pub fn withdraw_insert(&mut self, owner: OwnerId, key: &[u8]) {
        self.change_record(key, |record| {
            if let Some(holder) = record.holder(owner) {
                (holder.mode, holder.is_insert) = (LockMode::Shared, false);
            }
        });
    }

    /// Lets go of `owner`'s lock on `key` if it was taken for an insert.
    pub fn release_insert(&mut self, owner: OwnerId, key: &[u8]) {
        self.change_record(key, |record| match record.holder(owner) {
            Some(holder) if holder.outlasts_insert => {
                (holder.is_insert, holder.outlasts_insert) = (false, false)
            }
            _ => record.holders.retain(|holder| holder.owner != owner || !holder.is_insert),
        });
    }

    /// Says that `owner` locked `key` only to insert it.
    pub fn tie_to_insert(&mut self, owner: OwnerId, key: &[u8]) {
        self.change_record(key, |record| {
            record.holder(owner).into_iter().for_each(|it| it.outlasts_insert = false)
        });
    }

    fn change_record(&mut self, key: &[u8], change: impl FnOnce(&mut Record)) {
        if let btree_map::Entry::Occupied(mut entry) = self.records.entry(Key::from_slice(key)) {
            let record = entry.get_mut();
            change(record);
            record.serve_queue();
            if !self.contested.is_empty() && record.queue.is_empty() {
                record.holders.retain(|holder| !holder.is_implied);
            }
            if record.holders.is_empty() {
                entry.remove();
            }
            if !self.watchers.is_empty() {
                self.wake_watchers(key);
            }
        }
    }

    /// Says by how many the owner's ranges have grown.
    pub fn change_gaps(&mut self, owner: OwnerId, change: impl FnOnce(&mut Ranges)) -> isize {
        let gaps = entry_of(&mut self.gaps, owner);
        let before = gaps.len();
        change(gaps);
        let growth = gaps.len() as isize - before as isize;
        self.wake_gap_waiters();
        growth
    }

    pub fn release_gaps(&mut self, owner: OwnerId) {
        self.gaps.retain(|(holder, _)| *holder != owner);
        self.wake_gap_waiters();
    }

    fn wake_gap_waiters(&mut self) {
        self.gap_waiters.retain(|insert| {
            let still_blocked = insert.blockers(&self.gaps).next().is_some();
            if !still_blocked {
                insert.waiter.signal.decide(Verdict::Granted);
            }
            still_blocked
        });
    }

    /// The first key in a range, which is not empty, that another transaction is inserting. It may miss any whose
    /// locks have been spilled.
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
        if let Some(insert) = self.gap_waiters.iter().find(|it| it.waiter.owner == owner) {
            return insert.blockers(&self.gaps).collect();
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

fn entry_of<T: Default>(entries: &mut Vec<(OwnerId, T)>, owner: OwnerId) -> &mut T {
    let at = entries.iter().position(|(holder, _)| *holder == owner).unwrap_or_else(|| {
        entries.push((owner, T::default()));
        entries.len() - 1
    });
    &mut entries[at].1
}

fn gap_owners<'a>(
    gaps: &'a [(OwnerId, Ranges)],
    inserter: OwnerId,
    key: &'a [u8],
) -> impl Iterator<Item = OwnerId> + 'a {
    gaps.iter().filter(move |(owner, gaps)| *owner != inserter && gaps.covers(key)).map(|(owner, _)| *owner)
}
