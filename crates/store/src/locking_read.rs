//! Reads that lock what they find, and see the newest committed rows: the first half of UPDATE,
//! DELETE and SELECT ... FOR UPDATE.
//!
//! The rule is *lock, then read*. A row's lock is always on its clustered key, whichever index led
//! to it. A range is read in passes:
//!
//! 1. Lock the rest of the range against inserts. From here on, no new row can enter it.
//! 2. Note the first insert that is already under way there, and only then take a view, so that
//!    every row is in one or the other.
//! 3. Lock and visit the rows up to that insert, or up to a row that someone else holds.
//! 4. Give back the gap that was not reached, wait for the holder, and start again from there.
//!
//! Step 4 keeps a waiting scan from blocking inserts that InnoDB would allow.
//!
//! A long pass over the clustered index that locks gaps holds every row that it meets, so it *sweeps* their locks
//! into one range.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::Result;

use crate::errors;
use crate::keys::{Key, KeyRange, just_after};
use crate::locks::{LockMode, LockSpace, Locker, Previous};
use crate::memory::Reservation;
use crate::overlay::Overlay;
use crate::oversize::make_room_for_locks;
use crate::pending::IndexedWrites;
use crate::scan::{MULTI_GET_KEYS, ScanSpec};
use crate::table::StoredRow;
use crate::transaction::Latest;

/// A pass locks so many rows singly before it sweeps.
const ROWS_BEFORE_SWEEPING: usize = 64;

/// What to do about a row that another transaction holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Wait,
    /// As InnoDB's UPDATE: under READ COMMITTED, do not wait if the committed row does not match.
    WaitIfMatching,
    Fail,
    Skip,
}

#[derive(Clone, Copy, Debug)]
pub struct LockingRead {
    pub mode: LockMode,
    pub on_conflict: OnConflict,
    /// The visitor may stop early, so no row may be locked before its turn.
    pub may_stop: bool,
}

pub trait RowVisitor {
    fn matches(&mut self, row: StoredRow<'_>) -> Result<bool>;
    /// Takes a locked row that matches, and returns whether to go on.
    fn accept(&mut self, row: StoredRow<'_>) -> Result<bool>;

    /// Whether to stop inside a range, to go on later.
    fn is_full(&self) -> bool {
        false
    }
}

/// The parts of a transaction that a locking read changes.
pub(crate) struct Locking<'t> {
    pub locks_gaps: bool,
    pub timeout: Duration,
    pub locker: &'t mut Locker,
    pub latest: &'t mut Latest,
    pub memory: &'t mut Reservation,
    /// What the transaction holds besides locks.
    pub other_bytes: usize,
}

impl Locking<'_> {
    /// If the visitor stops the read inside a range, returns what is left of that range.
    pub fn lock_rows(
        &mut self,
        writes: IndexedWrites<'_>,
        spec: ScanSpec<'_>,
        request: LockingRead,
        visitor: &mut dyn RowVisitor,
    ) -> Result<Option<Rest>> {
        let mut read = Read {
            spec,
            request,
            visitor,
            locks_gaps: self.locks_gaps,
            timeout: self.timeout,
            locker: self.locker,
            latest: self.latest,
            writes,
            memory: self.memory,
            other_bytes: self.other_bytes,
        };
        loop {
            read.check_limits()?;
            let Some(range) = read.spec.upcoming().next() else { return Ok(None) };
            if read.spec.upcoming_row_keys().next().is_none() {
                read.spec.consume(1);
                if let Some(rest) = read.range(range)? {
                    return Ok(Some(rest));
                }
            } else if !read.points()? {
                return Ok(None);
            }
        }
    }
}

struct Read<'a> {
    spec: ScanSpec<'a>,
    request: LockingRead,
    visitor: &'a mut dyn RowVisitor,
    /// Without gap locks, the locks on rows that do not match are not kept either.
    locks_gaps: bool,
    timeout: Duration,
    locker: &'a mut Locker,
    latest: &'a mut Latest,
    writes: IndexedWrites<'a>,
    memory: &'a mut Reservation,
    other_bytes: usize,
}

/// How a pass over a range ended.
enum PassEnd {
    Exhausted,
    StoppedAfter(Key),
    AtInsert(Key),
    AtLockedRow { entry: Key, row_key: Key },
}

impl<'a> Read<'a> {
    fn row_locks(&self) -> &'a Arc<LockSpace> {
        &self.spec.table.clustered().locks
    }

    fn check_limits(&mut self) -> Result<()> {
        self.locker.signal.check()?;
        make_room_for_locks(self.locker, self.other_bytes, self.memory, &self.latest.store)
    }

    /// Waits for a lock that is taken, unless the request says otherwise. `None` means skip it.
    fn wait_for(&mut self, space: &Arc<LockSpace>, key: &[u8], mode: LockMode) -> Result<Option<Previous>> {
        match self.request.on_conflict {
            OnConflict::Wait | OnConflict::WaitIfMatching => {
                self.latest.release();
                self.locker.lock(space, key, mode, self.timeout).map(Some)
            }
            OnConflict::Fail => Err(errors::lock_nowait()),
            OnConflict::Skip => Ok(None),
        }
    }

    /// Reads some rows by primary key, all with one multi-get. Returns whether to go on.
    fn points(&mut self) -> Result<bool> {
        let (space, mode) = (self.row_locks(), self.request.mode);
        let mut keys: SmallVec<[&[u8]; 4]> = SmallVec::new();
        let mut locks: SmallVec<[(Previous, Option<bool>); 4]> = SmallVec::new();
        for key in self.spec.upcoming_row_keys().take(if self.request.may_stop { 1 } else { MULTI_GET_KEYS })
        {
            let previous = match self.locker.try_lock(space, key, mode)? {
                Some(previous) => Some(previous),
                // Some of the keys so far may have no row. Their locks must go before any wait.
                None if !keys.is_empty() => break,
                None if self.locker.is_swept_by_other(space, key) => {
                    // A range is locked only where it has rows.
                    self.spec.consume(1);
                    let stopped = self.range(KeyRange::new(key, &just_after(key)))?;
                    return Ok(stopped.is_none() || !self.request.may_stop);
                }
                None => self.wait_for(space, key, mode)?,
            };
            self.spec.consume(1);
            if let Some(previous) = previous {
                keys.push(key);
                locks.push((previous, None));
            }
        }

        let overlay = Overlay { view: self.latest.view(self.spec.index.storage)?, writes: self.writes };
        let stopped = overlay.multi_get(&keys, |at, value| {
            let row = StoredRow { key: keys[at], value };
            let matches = self.visitor.matches(row)?;
            locks[at].1 = Some(matches);
            if matches { self.visitor.accept(row) } else { Ok(true) }
        })?;

        for (key, (previous, matched)) in keys.iter().zip(locks).rev() {
            if matched.is_none() && self.locks_gaps {
                self.locker.lock_gap(space, key, &just_after(key));
            }
            if !matched.is_some_and(|matched| matched || self.locks_gaps) {
                self.locker.lower(space, key, previous);
            }
        }
        Ok(stopped.is_none())
    }

    /// Reads a range in as many passes as its conflicts make it. If stopped, returns what is left.
    fn range(&mut self, whole: KeyRange<'_>) -> Result<Option<Rest>> {
        let index_locks = &self.spec.index.locks;
        let mut rest =
            Rest { lower: whole.lower.into(), upper: whole.upper.into(), direction: self.spec.direction };
        while !rest.range().is_empty() {
            if self.locks_gaps {
                self.locker.begin_scan(index_locks, whole.lower, whole.upper);
            }
            let end = self.pass(rest.range());
            match &end {
                Ok(PassEnd::Exhausted) => rest.exhaust(),
                Ok(PassEnd::StoppedAfter(key)) => rest.move_past(key),
                Ok(PassEnd::AtInsert(key) | PassEnd::AtLockedRow { entry: key, .. }) => rest.move_to(key),
                Err(_) => {}
            }
            self.lock_gap_behind(&rest, whole);
            match end? {
                PassEnd::Exhausted => {}
                PassEnd::StoppedAfter(_) => return Ok(Some(rest)),
                PassEnd::AtInsert(key) => match self.wait_for(index_locks, &key, LockMode::Shared)? {
                    Some(previous) => self.locker.lower(index_locks, &key, previous),
                    None => rest.move_past(&key),
                },
                PassEnd::AtLockedRow { entry, row_key } => {
                    let granted = self.wait_for(self.row_locks(), &row_key, self.request.mode)?;
                    let go_on = match granted {
                        Some(previous) => self.reread(&entry, &row_key, previous)?,
                        None => Some(true),
                    };
                    // An entry that has gone may come back at any moment, so its place is read again.
                    if let Some(go_on) = go_on {
                        rest.move_past(&entry);
                        if !go_on {
                            return Ok(Some(rest));
                        }
                    }
                }
            }
        }
        Ok(None)
    }

    fn lock_gap_behind(&mut self, rest: &Rest, whole: KeyRange<'_>) {
        if self.locks_gaps {
            let (lower, upper) = match rest.direction {
                Direction::Forward => (whole.lower, &rest.lower[..]),
                Direction::Backward => (&rest.upper[..], whole.upper),
            };
            self.locker.lock_gap(&self.spec.index.locks, lower, upper);
        }
    }

    fn pass(&mut self, range: KeyRange<'_>) -> Result<PassEnd> {
        let ScanSpec { table, index, direction, .. } = self.spec;
        let skips_unmatched = self.request.on_conflict == OnConflict::WaitIfMatching
            && index.is_clustered()
            && !self.locks_gaps;
        let insert = match skips_unmatched {
            // An uncommitted row has no committed version that could match.
            true => None,
            false => self.locker.first_foreign_insert(&index.locks, range.lower, range.upper, direction)?,
        };
        let after_insert = insert.as_deref().map(just_after);
        let range = match (direction, &insert, &after_insert) {
            (Direction::Forward, Some(insert), _) => KeyRange::new(range.lower, insert),
            (Direction::Backward, _, Some(after)) => KeyRange::new(after, range.upper),
            _ => range,
        };

        let mut end = None;
        if !range.is_empty() {
            let view = self.latest.view(self.spec.index.storage)?;
            let view_seq = view.stored.seq();
            let mut cursor = Overlay { view, writes: self.writes }.cursor(range, direction);
            let mut row_key = Vec::new();
            let may_sweep =
                index.is_clustered() && self.locks_gaps && self.request.on_conflict != OnConflict::Skip;
            let mut rows_before_sweeping = match may_sweep {
                true if self.locker.continues_sweep(range, direction) => 0,
                true => ROWS_BEFORE_SWEEPING,
                false => usize::MAX,
            };
            let advanced = cursor.advance(|entry, value| {
                self.check_limits()?;
                row_key.clear();
                match index.is_clustered() {
                    true => row_key.extend_from_slice(entry),
                    false => table.row_key_of(index, entry, &mut row_key)?,
                }
                let scanned = StoredRow { key: entry, value };
                let (space, mode) = (self.row_locks(), self.request.mode);
                let granted = match rows_before_sweeping {
                    0 => self.locker.try_sweep(space, (range, direction), &row_key, mode)?,
                    _ => self.locker.try_lock(space, &row_key, mode)?,
                };
                rows_before_sweeping = rows_before_sweeping.saturating_sub(1);
                let Some(previous) = granted else {
                    let skip = self.request.on_conflict == OnConflict::Skip
                        || (skips_unmatched && !self.visitor.matches(scanned)?);
                    if !skip {
                        end = Some(PassEnd::AtLockedRow { entry: entry.into(), row_key: row_key[..].into() });
                    }
                    return Ok(skip);
                };
                let go_on = match index.is_clustered() && self.latest.published() == view_seq {
                    true => self.offer(scanned, previous)?,
                    false => self.reread(entry, &row_key, previous)?.unwrap_or(true),
                };
                if !go_on || self.visitor.is_full() {
                    end = Some(PassEnd::StoppedAfter(entry.into()));
                }
                Ok(end.is_none())
            });
            if rows_before_sweeping == 0 {
                self.locker.end_sweep(self.row_locks(), direction, self.request.mode);
            }
            advanced?;
        }
        Ok(end.or(insert.map(PassEnd::AtInsert)).unwrap_or(PassEnd::Exhausted))
    }

    /// Offers the newest version of a row that has just been locked. `None` if the row is gone, or
    /// has moved away from `entry`.
    fn reread(&mut self, entry: &[u8], row_key: &[u8], previous: Previous) -> Result<Option<bool>> {
        let ScanSpec { table, index, .. } = self.spec;
        let overlay = Overlay { view: self.latest.view(self.spec.index.storage)?, writes: self.writes };
        let mut value = overlay.get(row_key, |value| Ok(value.to_vec()))?;
        if let Some(current) = value.as_deref().filter(|_| !index.is_clustered()) {
            let (arena, mut current_entry) = (Bump::new(), Vec::new());
            let columns = table.decode(StoredRow { key: row_key, value: current }, &arena)?;
            index.encode_secondary_key(columns, row_key, &mut current_entry);
            if current_entry != entry {
                value = None;
            }
        }
        match value {
            Some(value) => self.offer(StoredRow { key: row_key, value: &value }, previous).map(Some),
            None => {
                self.locker.lower(self.row_locks(), row_key, previous);
                Ok(None)
            }
        }
    }

    fn offer(&mut self, row: StoredRow<'_>, previous: Previous) -> Result<bool> {
        if self.visitor.matches(row)? {
            return self.visitor.accept(row);
        }
        if !self.locks_gaps {
            self.locker.lower(self.row_locks(), row.key, previous);
        }
        Ok(true)
    }
}

/// The part of a range that is still to be read.
pub(crate) struct Rest {
    lower: Key,
    upper: Key,
    direction: Direction,
}

impl Rest {
    pub fn range(&self) -> KeyRange<'_> {
        KeyRange::new(&self.lower, &self.upper)
    }

    fn move_to(&mut self, key: &[u8]) {
        match self.direction {
            Direction::Forward => self.lower = key.into(),
            Direction::Backward => self.upper = just_after(key),
        }
    }

    fn move_past(&mut self, key: &[u8]) {
        match self.direction {
            Direction::Forward => self.lower = just_after(key),
            Direction::Backward => self.upper = key.into(),
        }
    }

    fn exhaust(&mut self) {
        match self.direction {
            Direction::Forward => self.lower = self.upper.clone(),
            Direction::Backward => self.upper = self.lower.clone(),
        }
    }
}
