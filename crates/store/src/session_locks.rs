//! Locks that belong to a session and outlive its transactions: LOCK TABLES and GET_LOCK.
//!
//! A table's metadata lock has two keys. Everyone who uses the table shares the first, which a WRITE
//! lock takes for itself. Those who change it also share the second. A READ lock puts a gap lock on
//! that, which holds back new writers, and then takes it for a moment, which outwaits the others.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use varve_types::Result;

use crate::locks::{LockMode, LockSpace, Locker};
use crate::signal::Signal;
use crate::store::Store;
use crate::table::{Shared, Table};
use crate::transaction::Transaction;

const WRITERS: &[u8] = &[1];
const AFTER_WRITERS: &[u8] = &[2];

/// Holds back a table's new writers. It must be dropped along with its locker.
pub(crate) struct WriteHold(Arc<Shared>);

impl WriteHold {
    pub fn new(table: &Table, locker: &mut Locker) -> Self {
        locker.lock_gap(&table.shared.metadata_lock, WRITERS, AFTER_WRITERS);
        table.shared.holds.read_locks.fetch_add(1, Ordering::SeqCst);
        Self(Arc::clone(&table.shared))
    }

    pub fn is_on(&self, table: &Table) -> bool {
        Arc::ptr_eq(&self.0.holds, &table.shared.holds)
    }
}

impl Drop for WriteHold {
    fn drop(&mut self) {
        self.0.holds.read_locks.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Says that a table is locked for writing. It must be dropped along with the lock.
struct WriteMark(Arc<Shared>);

impl WriteMark {
    fn new(table: &Table) -> Self {
        table.shared.holds.is_write_locked.store(true, Ordering::SeqCst);
        Self(Arc::clone(&table.shared))
    }
}

impl Drop for WriteMark {
    fn drop(&mut self) {
        self.0.holds.is_write_locked.store(false, Ordering::SeqCst);
    }
}

/// Released when dropped.
pub struct TableLocks {
    read: Vec<WriteHold>,
    written: Vec<WriteMark>,
    locker: Locker,
}

impl TableLocks {
    pub fn new(store: &Store, signal: Arc<Signal>) -> Self {
        Self { locker: Locker::new(Arc::clone(&store.waits), signal), read: Vec::new(), written: Vec::new() }
    }

    /// Lets go of the tables that are locked for writing, unless they or their successors are among `tables`.
    pub fn keep_only(&mut self, tables: &[&Table]) {
        let is_kept =
            |space: &Arc<LockSpace>| tables.iter().any(|it| Arc::ptr_eq(&it.shared.metadata_lock, space));
        for mark in self.written.extract_if(.., |mark| !is_kept(&mark.0.metadata_lock)) {
            let space = Arc::clone(&mark.0.metadata_lock);
            drop(mark);
            self.locker.signal.locked_tables.lock().retain(|other| !Arc::ptr_eq(other, &space));
            self.locker.lower(&space, &[], None);
        }
    }

    /// One that is locked already stays as it is. Returns false if a schema change got there first: start again.
    pub fn lock(&mut self, table: &Arc<Table>, for_writing: bool, timeout: Duration) -> Result<bool> {
        let space = &table.shared.metadata_lock;
        if self.locker.signal.has_locked(table) {
            return Ok(true);
        } else if for_writing {
            self.locker.lock(space, &[], LockMode::Exclusive, timeout)?;
            // Only a schema change can still be holding writers back.
            while table.shared.holds.read_locks.load(Ordering::SeqCst) > 0 {
                self.locker.lower(space, &[], None);
                self.locker.wait_for_gap(space, WRITERS, timeout)?;
                self.locker.lock(space, &[], LockMode::Exclusive, timeout)?;
            }
            self.written.push(WriteMark::new(table));
        } else {
            self.locker.lock(space, &[], LockMode::Shared, timeout)?;
            self.read.push(WriteHold::new(table, &mut self.locker));
            self.locker.lock(space, WRITERS, LockMode::Exclusive, timeout)?;
            self.locker.lower(space, WRITERS, None);
        }
        self.locker.signal.locked_tables.lock().push(Arc::clone(space));
        self.locker.signal.has_locked_tables.store(true, Ordering::Relaxed);
        Ok(!table.is_retired())
    }
}

impl Drop for TableLocks {
    fn drop(&mut self) {
        self.locker.signal.has_locked_tables.store(false, Ordering::Relaxed);
        self.locker.signal.locked_tables.lock().clear();
    }
}

impl Signal {
    /// Whether the session's LOCK TABLES covers the table, so that its statements need no lock of their own.
    #[inline]
    pub(crate) fn has_locked(&self, table: &Table) -> bool {
        self.has_locked_tables.load(Ordering::Relaxed)
            && self.locked_tables.lock().iter().any(|space| Arc::ptr_eq(space, &table.shared.metadata_lock))
    }
}

impl Transaction {
    /// [`Self::use_table`] for each of a statement's tables, and [`Self::use_for_writing`] for its `targets`.
    ///
    /// While writers are held back it does not keep the tables that it has just taken, since whoever holds them may need those.
    #[inline]
    pub fn use_tables<'t, I: Iterator<Item = &'t Arc<Table>>>(
        &mut self,
        tables: &[Arc<Table>],
        targets: impl Fn() -> I,
    ) -> Result<bool> {
        let earlier = self.tables.len();
        loop {
            for table in tables {
                if !self.use_table(table)? {
                    return Ok(false);
                }
            }
            let is_held = |table: &&Arc<Table>| {
                table.shared.holds.read_locks.load(Ordering::SeqCst) > 0
                    && self.tables[earlier..].iter().any(|it| Arc::ptr_eq(it, table))
            };
            let Some(held) = targets().find(is_held) else { break };
            for table in self.tables.drain(earlier..).rev() {
                self.locker.lower(&table.shared.metadata_lock, &[], None);
            }
            self.locker.wait_for_gap(&held.shared.metadata_lock, WRITERS, self.timeouts.metadata)?;
        }
        targets().try_for_each(|table| self.use_for_writing(table)).map(|()| true)
    }

    /// Whether a schema change might have to wait for it.
    pub fn uses_tables(&self) -> bool {
        !self.tables.is_empty()
    }

    /// Whether the session itself has the table under LOCK TABLES ... READ.
    pub fn has_locked_for_reading(&self, table: &Table) -> bool {
        self.locker.signal.has_locked(table) && !table.shared.holds.is_write_locked.load(Ordering::SeqCst)
    }

    /// Waits for other sessions' READ locks. It follows [`Self::use_table`] for a table that will be changed.
    #[inline]
    pub fn use_for_writing(&mut self, table: &Table) -> Result<()> {
        let (space, timeout) = (&table.shared.metadata_lock, self.timeouts.metadata);
        while !self.locker.signal.has_locked(table) {
            let previous = self.locker.lock(space, WRITERS, LockMode::Shared, timeout)?;
            if previous.is_some() || table.shared.holds.read_locks.load(Ordering::SeqCst) == 0 {
                break;
            }
            self.locker.lower(space, WRITERS, None);
            self.locker.wait_for_gap(space, WRITERS, timeout)?;
        }
        Ok(())
    }
}

/// The locks of GET_LOCK, across all sessions.
#[derive(Default)]
pub(crate) struct NamedLockSpace {
    locks: Arc<LockSpace>,
    holders: Mutex<HashMap<Vec<u8>, u64>>,
}

/// One session's share of them. Released when dropped.
pub struct NamedLocks {
    space: Arc<NamedLockSpace>,
    locker: Locker,
    session: u64,
    /// How many times each has been taken.
    held: HashMap<Vec<u8>, u64>,
}

impl NamedLocks {
    pub fn new(store: &Store, signal: Arc<Signal>, session: u64) -> Self {
        let locker = Locker::new(Arc::clone(&store.waits), signal);
        Self { space: Arc::clone(&store.named_locks), locker, session, held: HashMap::new() }
    }

    pub fn count(&self) -> usize {
        self.held.len()
    }

    pub fn take(&mut self, name: &[u8], timeout: Duration) -> Result<()> {
        let taken = self.locker.lock(&self.space.locks, name, LockMode::Exclusive, timeout);
        if taken.is_err() {
            self.locker.lower(&self.space.locks, name, None);
        }
        taken?;
        *self.held.entry(name.to_vec()).or_default() += 1;
        self.space.holders.lock().insert(name.to_vec(), self.session);
        Ok(())
    }

    /// Undoes one [`Self::take`]. False if the session does not hold the lock.
    pub fn release(&mut self, name: &[u8]) -> bool {
        let Some(count) = self.held.get_mut(name) else { return false };
        *count -= 1;
        if *count == 0 {
            self.held.remove(name);
            self.space.holders.lock().remove(name);
            self.locker.release(&self.space.locks, name);
        }
        if self.held.is_empty() {
            self.locker.release_all();
        }
        true
    }

    /// Gives how many takings that undid.
    pub fn release_all(&mut self) -> u64 {
        let mut holders = self.space.holders.lock();
        let count = self.held.drain().map(|(name, count)| holders.remove(&name).map_or(0, |_| count)).sum();
        drop(holders);
        self.locker.release_all();
        count
    }

    /// The session that holds a lock.
    pub fn holder(&self, name: &[u8]) -> Option<u64> {
        self.space.holders.lock().get(name).copied()
    }
}

impl Drop for NamedLocks {
    fn drop(&mut self) {
        self.release_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_locks_that_overlap_for_ever_take_no_more_memory() {
        let locker = Locker::new(Arc::default(), Arc::default());
        let mut locks = NamedLocks { space: Arc::default(), locker, session: 1, held: HashMap::new() };
        locks.take(&[0], Duration::ZERO).unwrap();
        let size_bytes = locks.locker.size_bytes();
        for name in 1..100 {
            locks.take(&[name], Duration::ZERO).unwrap();
            assert!(locks.release(&[name - 1]) && locks.space.locks.is_free(&[name - 1]));
        }
        assert_eq!((locks.locker.mark(), locks.locker.size_bytes()), (1, size_bytes));
    }
}
