//! AUTO_INCREMENT counters that never go back, at no cost to inserts.
//!
//! After a restart a counter resumes from the higher of the table's highest value and a saved
//! floor. So the floor needs saving only when a value above it stops being in the table: before
//! its row is deleted, or when the insert that drew it is rolled back. A row that expires is
//! never deleted, so there the floor goes into the log just ahead of each commit that passes it.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use varve_types::{Datum, Result};

use crate::catalog::CatalogEdit;
use crate::journal::Note;
use crate::store::Store;

/// Generated values are `offset + n * increment`.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub increment: u64,
    pub offset: u64,
}

impl Stride {
    pub fn first_above(self, last: u64) -> u64 {
        // MySQL ignores an offset that is greater than the increment.
        let offset = if self.offset > self.increment { self.increment } else { self.offset };
        match last.checked_sub(offset) {
            Some(past) => (past / self.increment)
                .saturating_add(1)
                .saturating_mul(self.increment)
                .saturating_add(offset),
            None => offset,
        }
    }

    /// Where InnoDB starts to number rows without copying their table. With any stride but the usual one it
    /// passes over a value, and a replica must give each row the number that its source did.
    pub fn first_in_place(self, last: u64) -> u64 {
        if self.increment == 1 && self.offset == 1 {
            return last.saturating_add(1);
        }
        let start = if last == 0 { 0 } else { last.saturating_add(1) };
        let offset = if self.offset > self.increment { 0 } else { self.offset };
        (start.abs_diff(offset) / self.increment)
            .saturating_add(1)
            .saturating_mul(self.increment)
            .saturating_add(offset)
    }
}

pub struct AutoIncrement {
    table_id: u32,
    last: AtomicU64,
    saved_floor: AtomicU64,
    /// Keeps floors in rising order in the log.
    saving: Mutex<()>,
}

impl AutoIncrement {
    pub(crate) fn new(table_id: u32, saved_floor: u64) -> Self {
        Self { table_id, last: saved_floor.into(), saved_floor: saved_floor.into(), saving: Mutex::new(()) }
    }

    /// The highest value drawn or stored so far.
    pub fn last(&self) -> u64 {
        self.last.load(Ordering::Relaxed)
    }

    /// Draws `count` consecutive values and returns the first. Values stop rising at `max`, where
    /// the insert then fails as a duplicate.
    pub fn draw(&self, count: u64, stride: Stride, max: u64) -> u64 {
        let first = |last| stride.first_above(last).min(max);
        let span = count.saturating_sub(1).saturating_mul(stride.increment);
        let advance = |last: u64| Some(first(last).saturating_add(span).min(max).max(last));
        let (Ok(before) | Err(before)) =
            self.last.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance);
        first(before)
    }

    /// Makes sure that a value which a client chose is never generated.
    #[inline]
    pub fn observe(&self, value: Datum<'_>) {
        let value = counted(value);
        if value > self.last() {
            self.last.fetch_max(value, Ordering::Relaxed);
        }
    }

    pub(crate) fn before_removing(&self, value: Datum<'_>, store: &Store) -> Result<()> {
        self.save_through(counted(value), store, |edit| edit.submit())
    }

    /// It does not wait behind commits that may never be acknowledged.
    pub(crate) fn save(&self, store: &Store) -> Result<()> {
        match store.journal.settings().is_semi_sync {
            true => self.save_before_commit(store),
            false => self.save_through(self.last(), store, |edit| edit.commit(&Note::default()).map(drop)),
        }
    }

    /// The floor lasts if the next commit does, and shares its sync.
    pub(crate) fn save_before_commit(&self, store: &Store) -> Result<()> {
        self.save_through(self.last(), store, |edit| edit.submit())
    }

    fn save_through(&self, value: u64, store: &Store, log: fn(&CatalogEdit<'_>) -> Result<()>) -> Result<()> {
        let is_saved = || value <= self.saved_floor.load(Ordering::Acquire);
        if is_saved() {
            return Ok(());
        }
        let _saving = self.saving.lock();
        if !is_saved() {
            let floor = self.last().max(value);
            let mut edit = store.edit_catalog();
            edit.put_auto_increment(self.table_id, floor);
            log(&edit)?;
            self.saved_floor.store(floor, Ordering::Release);
        }
        Ok(())
    }
}

#[inline]
fn counted(value: Datum<'_>) -> u64 {
    match value {
        Datum::Int(value) => u64::try_from(value).unwrap_or(0),
        Datum::UInt(value) => value,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_follow_the_stride_and_stop_at_the_maximum() {
        let counter = AutoIncrement::new(1, 0);
        let stride = Stride { increment: 10, offset: 5 };
        assert_eq!(counter.draw(2, stride, 127), 5);
        assert_eq!(counter.draw(1, stride, 127), 25);
        counter.observe(Datum::Int(-4));
        counter.observe(Datum::Int(115));
        assert_eq!(counter.draw(1, stride, 127), 125);
        assert_eq!(counter.draw(3, stride, 127), 127);
        assert_eq!(counter.draw(1, stride, 127), 127);
    }
}
