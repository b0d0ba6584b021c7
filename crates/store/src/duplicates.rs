//! Finding the row that an insert would collide with, for statements that then change that row.
//!
//! A plain insert that meets a duplicate keeps a shared lock, and two of those cannot both be raised.
//! Here every lock is exclusive from the start, so writers of one key take turns.

use std::sync::Arc;

use bumpalo::Bump;
use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::{Datum, Result};

use crate::index::Index;
use crate::keys::{Key, KeyRange};
use crate::locks::{LockMode, Previous};
use crate::overlay::Overlay;
use crate::table::{StoredRow, Table};
use crate::transaction::Transaction;

impl Transaction {
    /// The first row that shares a unique key with `row`, locked exclusively. If there is none, the keys
    /// stay locked, so that an insert of `row` will meet none either.
    pub fn lock_duplicate<'a>(
        &mut self,
        table: &Arc<Table>,
        row: &[Datum<'_>],
        arena: &'a Bump,
    ) -> Result<Option<StoredRow<'a>>> {
        let mut free: SmallVec<[(&Index, Key, Previous); 2]> = SmallVec::new();
        let mut key = Vec::new();
        for index in table.indexes() {
            if index.declared_parts().is_empty() || !index.requires_unique(row) {
                continue;
            }
            key.clear();
            index.encode_declared(row, &mut key);
            loop {
                let previous = self.lock_exclusively(index, &key)?;
                if let Some(found) = self.lock_holder(table, index, &key, arena)? {
                    for (index, key, previous) in free.into_iter().rev() {
                        self.locker.withdraw_insert(&index.locks, &key, previous);
                        self.locker.lower(&index.locks, &key, previous);
                    }
                    return Ok(Some(found));
                }
                if self.locker.try_lock_insert(&index.locks, &key)?.is_ok() {
                    self.locker.tie_to_insert(&index.locks, &key, previous);
                    free.push((index, Key::from_slice(&key), previous));
                    break;
                }
                // The gap's owner may want to insert this very key.
                self.locker.lower(&index.locks, &key, previous);
                self.latest.release();
                self.locker.wait_for_gap(&index.locks, &key, self.timeouts.row)?;
            }
        }
        Ok(None)
    }

    fn lock_exclusively(&mut self, index: &Index, key: &[u8]) -> Result<Previous> {
        if let Some(previous) = self.locker.try_lock(&index.locks, key, LockMode::Exclusive)? {
            return Ok(previous);
        }
        self.latest.release();
        self.locker.lock(&index.locks, key, LockMode::Exclusive, self.timeouts.row)
    }

    /// The row that has a unique key which we have locked.
    fn lock_holder<'a>(
        &mut self,
        table: &Table,
        index: &Index,
        key: &[u8],
        arena: &'a Bump,
    ) -> Result<Option<StoredRow<'a>>> {
        if index.is_clustered() {
            return self.newest_row(table, key, arena);
        }
        // While we wait for the row, its holder may give it another primary key.
        while let Some(row_key) = self.row_key_under(table, index, key, arena)? {
            let previous = self.lock_exclusively(table.clustered(), &row_key)?;
            if self.row_key_under(table, index, key, arena)?.as_ref() == Some(&row_key) {
                return self.newest_row(table, &row_key, arena);
            }
            self.locker.lower(&table.clustered().locks, &row_key, previous);
        }
        Ok(None)
    }

    fn row_key_under(
        &mut self,
        table: &Table,
        index: &Index,
        prefix: &[u8],
        arena: &Bump,
    ) -> Result<Option<Vec<u8>>> {
        let (overlay, mut row_key) =
            (Overlay { view: self.latest.view(index.storage)?, writes: self.pending.index() }, Vec::new());
        let mut entries = overlay.cursor(KeyRange::point(prefix, arena), Direction::Forward);
        let found =
            entries.advance(|entry, _| table.row_key_of(index, entry, &mut row_key).map(|()| false))?;
        Ok(found.then_some(row_key))
    }

    /// A row that we have locked, as it is now.
    pub fn newest_row<'a>(
        &mut self,
        table: &Table,
        key: &[u8],
        arena: &'a Bump,
    ) -> Result<Option<StoredRow<'a>>> {
        Overlay { view: self.latest.view(table.clustered().storage)?, writes: self.pending.index() }
            .get(key, |value| {
                Ok(StoredRow { key: arena.alloc_slice_copy(key), value: arena.alloc_slice_copy(value) })
            })
    }
}
