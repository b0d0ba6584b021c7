//! The list of the rows that have changed since a job began. A transaction adds to it in its own batch.
//!
//! Transactions do not commit in the order that they write, so the list is in *epochs*. A transaction writes to the epoch
//! in which it first wrote, and holds a shared lock on that. An epoch that is past and unlocked can get no more entries,
//! so the job can work through it and delete it as a range.
//!
//! A key is the epoch, the row's key and a serial number. The value is the version that was replaced, if the job needs
//! that to find the row's old entries.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use varve_lsm::Direction;
use varve_types::{Datum, Result};

use super::workspace::{Kind, Workspace, end_of, first_key};
use super::{JobSpec, new_indexes};
use crate::errors;
use crate::locks::LockMode;
use crate::table::{StoredRow, Table};
use crate::transaction::Transaction;

const NUMBER_BYTES: usize = size_of::<u64>();
/// The first byte of an epoch's key in the table's metadata lock.
const EPOCH_LOCK: u8 = 3;
/// At first the brake delays one in so many changes.
const GENTLEST_BRAKE: u64 = 256;
const BRAKE_DELAY: Duration = Duration::from_millis(1);

/// A table's delta, while it has a job.
#[derive(Default)]
pub(crate) struct DeltaSlot {
    is_set: AtomicBool,
    delta: ArcSwapOption<Delta>,
}

impl DeltaSlot {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.is_set.load(Relaxed)
    }

    /// A delta is put in only while nobody can be writing.
    pub(super) fn set(&self, delta: Option<Arc<Delta>>) {
        self.is_set.store(delta.is_some(), Relaxed);
        self.delta.store(delta);
    }
}

pub(super) struct Delta {
    workspace: Workspace,
    /// The old table's columns whose changes matter, unless all do.
    watched: Option<Vec<usize>>,
    keeps_versions: bool,
    epoch: AtomicU64,
    /// Those before the present one that have yet to be applied, oldest first.
    past_epochs: Mutex<Vec<u64>>,
    serial: AtomicU64,
    /// One in so many changes is delayed, unless it is zero.
    brake: AtomicU64,
}

/// One entry.
pub(super) struct Change<'a> {
    pub row_key: &'a [u8],
    pub replaced: Option<&'a [u8]>,
}

fn lock_key(epoch: u64) -> Vec<u8> {
    [&[EPOCH_LOCK], &epoch.to_be_bytes()[..]].concat()
}

fn leading_number(bytes: &[u8]) -> Result<u64> {
    bytes.first_chunk().map(|bytes| u64::from_be_bytes(*bytes)).ok_or_else(errors::malformed_job)
}

impl Delta {
    pub fn open(workspace: &Workspace, spec: &JobSpec, old: &Table, new: &Table) -> Result<Self> {
        let parts = new_indexes(old, new).flat_map(|index| index.parts()).map(|part| part.column);
        let ids = parts.map(|at| new.def().columns[at].id).chain(new.def().ttl.map(|ttl| ttl.column_id));
        let watched = ids.filter_map(|id| old.def().columns.iter().position(|it| it.id == id)).collect();
        let is_choosy = spec.rewrite.is_none() && !spec.checks_rows && !spec.needs_stillness;

        let (view, start) = (workspace.keyspace.view(), workspace.key(Kind::Change, &[]));
        let (mut past_epochs, mut epoch) = (Vec::new(), 0_u64);
        while let Some(key) =
            first_key(&view, &workspace.key(Kind::Change, &[&epoch.to_be_bytes()]), &end_of(&start))?
        {
            epoch = leading_number(&key[start.len()..])? + 1;
            past_epochs.push(epoch - 1);
        }
        Ok(Self {
            workspace: workspace.clone(),
            watched: is_choosy.then_some(watched),
            keeps_versions: spec.rewrite.is_none() && !spec.needs_stillness,
            epoch: epoch.into(),
            past_epochs: past_epochs.into(),
            serial: 0.into(),
            brake: 0.into(),
        })
    }

    pub fn start_of(&self, epoch: u64) -> Vec<u8> {
        self.workspace.key(Kind::Change, &[&epoch.to_be_bytes()])
    }

    /// `start` is its epoch's.
    pub fn parse<'a>(start: &[u8], key: &'a [u8], value: &'a [u8]) -> Result<Change<'a>> {
        let row_key = Self::without_serial(key).get(start.len()..).ok_or_else(errors::malformed_job)?;
        Ok(Change { row_key, replaced: value.get(1..) })
    }

    /// Where the entries of the same row begin.
    pub fn without_serial(key: &[u8]) -> &[u8] {
        &key[..key.len().saturating_sub(NUMBER_BYTES)]
    }

    /// Begins another epoch, and gives those that have yet to be applied and can get no more entries.
    pub fn complete_epochs(&self, table: &Table) -> Vec<u64> {
        let mut past = self.past_epochs.lock();
        past.push(self.epoch.fetch_add(1, SeqCst));
        past.iter().copied().filter(|&epoch| table.shared.metadata_lock.is_free(&lock_key(epoch))).collect()
    }

    pub fn note_applied(&self, epoch: u64) {
        self.past_epochs.lock().retain(|&other| other != epoch);
    }

    /// All the epochs before it have been applied.
    pub fn first_unapplied(&self) -> u64 {
        self.past_epochs.lock().first().copied().unwrap_or_else(|| self.epoch.load(SeqCst))
    }

    /// Whether more than `count` committed entries have yet to be applied.
    pub fn has_more_than(&self, mut count: u64) -> Result<bool> {
        let view = self.workspace.keyspace.view();
        let epochs = [&self.past_epochs.lock()[..], &[self.epoch.load(SeqCst)]].concat();
        for epoch in epochs {
            let mut entries =
                view.iter(&self.start_of(epoch), Some(&self.start_of(epoch + 1)), Direction::Forward);
            while entries.next().map_err(errors::engine)?.is_some() {
                let Some(fewer) = count.checked_sub(1) else { return Ok(true) };
                count = fewer;
            }
        }
        Ok(false)
    }

    /// For when writers outrun the job.
    pub fn brake_harder(&self) {
        let stride = match self.brake.load(Relaxed) {
            0 => GENTLEST_BRAKE,
            stride => stride.div_ceil(2),
        };
        self.brake.store(stride, Relaxed);
    }

    pub fn release_brake(&self) {
        self.brake.store(0, Relaxed);
    }
}

impl Transaction {
    /// Enters a row's change in its table's delta.
    #[cold]
    pub(crate) fn report_change(
        &mut self,
        table: &Table,
        before: Option<(StoredRow<'_>, &[Datum<'_>])>,
        after: Option<(&[Datum<'_>], &[u8])>,
    ) -> Result<()> {
        let Some(delta) = table.shared.delta.delta.load_full() else { return Ok(()) };
        let is_unnoticed = match (&delta.watched, before.zip(after)) {
            (Some(watched), Some(((_, old), (new, _)))) => {
                watched.iter().all(|&at| old[at].identical(new[at]))
            }
            _ => false,
        };
        if is_unnoticed {
            return Ok(());
        }
        let (epoch, serial) = (self.join_epoch(table, &delta)?, delta.serial.fetch_add(1, Relaxed) + 1);
        if serial.is_multiple_of(delta.brake.load(Relaxed)) {
            self.store.blocking(|| std::thread::sleep(BRAKE_DELAY));
        }
        // Entries without a version are alike, so a row needs only one.
        let serial = if delta.keeps_versions { serial } else { 0 };
        let mut add = |row_key: &[u8], value: &[u8]| {
            let key =
                delta.workspace.key(Kind::Change, &[&epoch.to_be_bytes(), row_key, &serial.to_be_bytes()]);
            self.pending.put(delta.workspace.keyspace.id(), &key, value);
        };
        match before {
            Some((old, _)) if delta.keeps_versions => add(old.key, &[&[0], old.value].concat()),
            Some((old, _)) => add(old.key, &[]),
            None => {}
        }
        if let Some((_, key)) = after.filter(|(_, key)| before.is_none_or(|(old, _)| old.key != *key)) {
            add(key, &[]);
        }
        Ok(())
    }

    fn join_epoch(&mut self, table: &Table, delta: &Delta) -> Result<u64> {
        let space = &table.shared.metadata_lock;
        if let Some(key) = self.locker.first_held_from(space, &[EPOCH_LOCK]) {
            return leading_number(&key[1..]);
        }
        loop {
            let epoch = delta.epoch.load(SeqCst);
            self.locker.lock(space, &lock_key(epoch), LockMode::Shared, self.timeouts.metadata)?;
            if delta.epoch.load(SeqCst) == epoch {
                return Ok(epoch);
            }
            // The job may have found it unlocked.
            self.locker.lower(space, &lock_key(epoch), None);
        }
    }
}
