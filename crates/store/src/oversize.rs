//! What a transaction does when it outgrows its share of memory: its locks, its writes and its note each move to
//! files as they grow, and its commit names those in one small record.

use std::sync::Arc;
use std::time::Duration;

use varve_lsm::{PendingCommit, SeqNo};
use varve_types::Result;

use crate::locks::Locker;
use crate::memory::Reservation;
use crate::store::Store;
use crate::transaction::Transaction;

/// A part is worth spilling if it is at least one in so many of all that is held.
const WORTHWHILE_SHARE: usize = 4;
/// A note stays in its commit's record while its events take no more than one in so many of the limit. Every reader
/// of the binary log holds those in memory.
const NOTE_SHARE: usize = 4;
/// Enough for a sync. A wait for a replica may take for ever, and must hold no thread.
const PATIENCE: Duration = Duration::from_millis(250);

/// Records that a transaction holds `bytes`, unless it should spill instead.
#[inline]
fn fits(bytes: usize, memory: &mut Reservation, store: &Store) -> bool {
    bytes <= store.transaction_memory_bytes && memory.cover_modestly(bytes)
}

/// For a read, during which nothing but locks can grow or be moved.
#[inline]
pub(crate) fn make_room_for_locks(
    locker: &mut Locker,
    other_bytes: usize,
    memory: &mut Reservation,
    store: &Store,
) -> Result<()> {
    let bytes = other_bytes + locker.size_bytes();
    if fits(bytes, memory, store) {
        return Ok(());
    }
    if locker.spillable_bytes() >= bytes / WORTHWHILE_SHARE || memory.cover(bytes).is_err() {
        locker.spill(&store.db)?;
    }
    memory.resize(other_bytes + locker.size_bytes())
}

impl Transaction {
    #[inline]
    fn size_bytes(&self) -> usize {
        self.pending.size_bytes() + self.note.size_bytes() + self.locker.size_bytes()
    }

    /// Follows each change.
    #[inline]
    pub(crate) fn make_room(&mut self) -> Result<()> {
        if self.note.unattached_bytes() > self.store.transaction_memory_bytes / NOTE_SHARE {
            self.note.attach(self.pending.batch(), &self.store.db)?;
        }
        if fits(self.size_bytes(), &mut self.memory, &self.store) { Ok(()) } else { self.spill() }
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        let worthwhile = self.size_bytes() / WORTHWHILE_SHARE;
        if self.locker.spillable_bytes() >= worthwhile {
            self.locker.spill(&self.store.db)?;
        }
        if self.pending.size_bytes() + self.note.size_bytes() >= worthwhile {
            self.spill_writes()?;
        }
        self.memory.resize(self.size_bytes()).or_else(|_| {
            self.locker.spill(&self.store.db)?;
            self.spill_writes()?;
            self.memory.resize(self.size_bytes())
        })
    }

    fn spill_writes(&mut self) -> Result<()> {
        // The note points into the batch.
        self.note.attach(self.pending.batch(), &self.store.db)?;
        self.shelving.withdraw();
        let savepoints: Vec<SeqNo> = self.savepoints.iter().map(|(_, writes)| *writes).collect();
        self.pending.spill(&self.store.db, &savepoints, &self.locker.signal)
    }

    /// Leaves a batch and a note that stand for all its changes. Only a commit or a rollback may follow.
    #[inline]
    pub(crate) fn seal(&mut self) -> Result<()> {
        if !self.pending.is_spilled() && !self.note.is_attached() {
            return Ok(());
        }
        Arc::clone(&self.locker.signal).without_limits(|| self.seal_files())
    }

    /// Waits a little for a commit whose locks are in files, and says whether it was published. Otherwise the thread that
    /// publishes everybody's commits would have to remove them.
    #[inline]
    pub(crate) fn sees_out(&self, commit: &PendingCommit) -> bool {
        // A failure is left for whoever waits next.
        self.locker.has_spilled() && self.store.db.wait_published(commit.seq(), PATIENCE).is_ok_and(|is| is)
    }

    #[cold]
    fn seal_files(&mut self) -> Result<()> {
        self.savepoints.clear();
        if self.pending.is_spilled() {
            self.spill_writes()?;
            self.pending.turn_into_tables(&self.store.db, &self.locker.signal)?;
        }
        self.note.seal(self.pending.batch_mut(), &self.store.db)
    }
}
