//! Inserting, changing and deleting rows, with their index entries.
//!
//! A change first takes every lock and makes every check, and only then writes, so one that fails
//! leaves nothing behind. Only unique indexes are read.

use std::sync::Arc;

use bumpalo::Bump;
use smallvec::SmallVec;
use varve_lsm::Direction;
use varve_types::{Datum, Result};

use crate::index::Index;
use crate::keys::KeyRange;
use crate::locks::{Blocked, LockMode, Previous};
use crate::overlay::Overlay;
use crate::table::{StoredRow, Table};
use crate::transaction::Transaction;

const KEPT_BUFFER_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(crate) struct WriteBuffers {
    bytes: Vec<u8>,
    arena: Bump,
}

impl WriteBuffers {
    #[inline]
    pub fn trim(&mut self) {
        if self.bytes.capacity() > KEPT_BUFFER_BYTES || self.arena.allocated_bytes() > KEPT_BUFFER_BYTES {
            *self = Self::default();
        }
    }
}

/// Encodes keys and values that last for one row's change.
struct Encoder<'a> {
    bytes: &'a mut Vec<u8>,
    arena: &'a Bump,
}

impl<'a> Encoder<'a> {
    fn keep(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> &'a [u8] {
        self.bytes.clear();
        encode(self.bytes);
        self.arena.alloc_slice_copy(self.bytes)
    }

    fn entry(&mut self, index: &Index, columns: &[Datum<'_>], row_key: &[u8]) -> Entry<'a> {
        let mut declared_len = 0;
        let key = self.keep(|out| declared_len = index.encode_secondary_key(columns, row_key, out));
        let value = self.keep(|out| index.encode_value(columns, out));
        Entry { key, value, unique_prefix: index.requires_unique(columns).then(|| &key[..declared_len]) }
    }
}

/// A secondary index's entry for one version of a row.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a [u8],
    value: &'a [u8],
    /// The start of the key, if no other row may have it. Whoever adds or removes it locks it.
    unique_prefix: Option<&'a [u8]>,
}

/// The version of a row that is being replaced.
#[derive(Clone, Copy)]
struct Before<'a> {
    stored: StoredRow<'a>,
    columns: &'a [Datum<'a>],
}

impl Transaction {
    /// Adds a row, whose values already have their columns' types.
    pub fn insert(&mut self, table: &Arc<Table>, columns: &[Datum<'_>]) -> Result<()> {
        self.change(table, None, Some(columns))
    }

    /// Replaces a row that a locking read locked exclusively. `before` is `stored`, decoded.
    pub fn update(
        &mut self,
        table: &Arc<Table>,
        stored: StoredRow<'_>,
        before: &[Datum<'_>],
        after: &[Datum<'_>],
    ) -> Result<()> {
        self.change(table, Some(Before { stored, columns: before }), Some(after))
    }

    /// Removes a row that a locking read locked exclusively. `before` is `stored`, decoded.
    pub fn delete(&mut self, table: &Arc<Table>, stored: StoredRow<'_>, before: &[Datum<'_>]) -> Result<()> {
        self.change(table, Some(Before { stored, columns: before }), None)
    }

    /// Updates a row, or with no `after` deletes it, as a foreign key's action. As in MySQL, the log's
    /// note leaves it out: whoever applies the note takes the same action.
    pub fn cascade(
        &mut self,
        table: &Arc<Table>,
        stored: StoredRow<'_>,
        before: &[Datum<'_>],
        after: Option<&[Datum<'_>]>,
    ) -> Result<()> {
        self.use_for_writing(table)?;
        self.is_cascading = true;
        let changed = self.change(table, Some(Before { stored, columns: before }), after);
        self.is_cascading = false;
        changed
    }

    fn change(
        &mut self,
        table: &Arc<Table>,
        before: Option<Before<'_>>,
        after: Option<&[Datum<'_>]>,
    ) -> Result<()> {
        self.store.recover_counters(table)?;
        let mut buffers = std::mem::take(&mut self.buffers);
        buffers.arena.reset();
        let encoder = Encoder { bytes: &mut buffers.bytes, arena: &buffers.arena };
        let result = self.check_and_write(table, before, after, encoder);
        self.buffers = buffers;
        result?;
        self.locker.rows_changed += 1;
        self.make_room()
    }

    fn check_and_write(
        &mut self,
        table: &Arc<Table>,
        before: Option<Before<'_>>,
        after: Option<&[Datum<'_>]>,
        mut encoder: Encoder<'_>,
    ) -> Result<()> {
        let clustered = table.clustered();
        let old_key = before.map(|before| before.stored.key);
        let new_key = after.map(|after| match before {
            Some(before) if clustered.same_columns(before.columns, after) => before.stored.key,
            _ => encoder.keep(|out| table.encode_new_key(after, out)),
        });
        let (before, after) = (before.zip(old_key), after.zip(new_key));
        let arrives = after.filter(|_| new_key != old_key);

        if let Some((columns, key)) = arrives
            && !self.claim(clustered, key)?
        {
            return Err(clustered.duplicate_error(table.def(), columns));
        }
        // The row may have expired since it was read, and others have relied on its absence. So a new expiry
        // takes the locks of an insert.
        let renews =
            before.zip(after).is_some_and(|((old, _), (new, _))| !clustered.same_expiry(old.columns, new));
        if let Some(key) = new_key.filter(|_| renews) {
            self.lock_for_insert(clustered, key)?;
        }
        if new_key != old_key {
            clustered.statistics.count_write();
        }
        let mut entries: SmallVec<[(Option<Entry<'_>>, Option<Entry<'_>>); 4]> = SmallVec::new();
        for index in table.secondary() {
            if let Some(((before, _), (after, _))) = before.zip(after)
                && !renews
                && index.same_columns(before.columns, after)
            {
                continue;
            }
            let old = before.map(|(before, key)| encoder.entry(index, before.columns, key));
            let new = after.map(|(columns, key)| encoder.entry(index, columns, key));
            if !self.lock_entries(index, old, new, renews)? {
                return Err(index.duplicate_error(table.def(), after.map_or(&[], |(columns, _)| columns)));
            }
            index.statistics.count_write();
            entries.push((old, new));
        }
        if let Some((before, _)) = before
            && let Some(at) = table.def().auto_increment_position()
            && after.is_none_or(|(after, _)| !after[at].identical(before.columns[at]))
        {
            table.auto_increment().before_removing(before.columns[at], &self.store)?;
        }

        if clustered.storage.expires
            && let Some(((columns, _), at)) = after.zip(table.def().auto_increment_position())
        {
            self.use_counter(table)?;
            table.auto_increment().observe(columns[at]);
        }

        if table.shared.delta.is_set() {
            self.report_change(table, before.map(|(before, _)| (before.stored, before.columns)), after)?;
        }

        let keyspace = self.store.keyspaces.get(clustered.storage).id();
        if let Some((before, key)) = before {
            self.hide_snapshot_entries(table, key, Some(before), &mut encoder)?;
        }
        if let Some((_, key)) = arrives {
            self.hide_snapshot_entries(table, key, None, &mut encoder)?;
        }
        if let Some(key) = old_key.filter(|_| old_key != new_key) {
            self.pending.delete(keyspace, key);
        }
        let mut replaced = before.map(|(before, _)| before.stored);
        // The note describes only the table's current layout.
        if let Some((before, key)) = before
            && clustered.has_old_layout(before.stored.value)
        {
            replaced = Some(StoredRow {
                key,
                value: encoder.keep(|out| clustered.encode_value(before.columns, out)),
            });
        }
        encoder.bytes.clear();
        after.iter().for_each(|(columns, _)| clustered.encode_value(columns, encoder.bytes));
        let after = after.map(|(columns, key)| {
            self.pending.put(keyspace, key, encoder.bytes);
            ((self.pending.batch().len() - 1, StoredRow { key, value: encoder.bytes }), columns)
        });
        for (old, new) in entries {
            if let Some(old) = old.filter(|old| new.is_none_or(|new| new.key != old.key)) {
                self.pending.delete(keyspace, old.key);
            }
            if let Some(new) = new {
                self.pending.put(keyspace, new.key, new.value);
            }
        }
        if self.is_cascading || !self.is_logged || table.logged.is_temporary {
            return Ok(());
        }
        let before = replaced.zip(before.map(|(before, _)| before.columns));
        self.note.add_row(&table.logged, before, after, self.skips_foreign_keys);
        Ok(())
    }

    /// Takes the locks for replacing one secondary entry by another. False if `new` is a duplicate.
    fn lock_entries(
        &mut self,
        index: &Index,
        old: Option<Entry<'_>>,
        new: Option<Entry<'_>>,
        renews: bool,
    ) -> Result<bool> {
        let (old_prefix, new_prefix) =
            (old.and_then(|old| old.unique_prefix), new.and_then(|new| new.unique_prefix));
        if old_prefix != new_prefix {
            if let Some(prefix) = old_prefix {
                self.locker.lock(&index.locks, prefix, LockMode::Exclusive, self.timeouts.row)?;
            }
            if let Some(prefix) = new_prefix
                && !self.claim(index, prefix)?
            {
                return Ok(false);
            }
        } else if let Some((old, prefix)) = old.zip(old_prefix).filter(|_| renews) {
            self.latest.release();
            self.locker.lock(&index.locks, prefix, LockMode::Exclusive, self.timeouts.row)?;
            let overlay = Overlay { view: self.latest.view(index.storage)?, writes: self.pending.index() };
            let mut holders = overlay.cursor(KeyRange::point(prefix, &Bump::new()), Direction::Forward);
            if holders.advance(|key, _| Ok(key == old.key))? {
                return Ok(false);
            }
        }
        if let Some(new) = new.filter(|new| renews || old.is_none_or(|old| old.key != new.key)) {
            self.lock_for_insert(index, new.key)?;
        }
        Ok(true)
    }

    fn lock_for_insert(&mut self, index: &Index, key: &[u8]) -> Result<()> {
        let mut waited = None;
        while let Err(blocked) = self.locker.try_lock_insert(&index.locks, key)? {
            self.latest.release();
            match blocked {
                Blocked::ByGap => self.locker.wait_for_gap(&index.locks, key, self.timeouts.row)?,
                Blocked::ByRecord => {
                    let previous =
                        self.locker.lock(&index.locks, key, LockMode::Exclusive, self.timeouts.row)?;
                    waited = waited.or(Some(previous));
                }
            }
        }
        waited.into_iter().for_each(|previous| self.locker.tie_to_insert(&index.locks, key, previous));
        Ok(())
    }

    /// Locks a primary key, or a unique index's value, for an insert. Returns false if a row has
    /// it, and then keeps a shared lock on it, as InnoDB does.
    fn claim(&mut self, index: &Index, key: &[u8]) -> Result<bool> {
        let (locks, timeout) = (&index.locks, self.timeouts.row);
        loop {
            let blocked = match self.locker.try_lock_insert(locks, key)? {
                Ok(previous) if self.is_taken(index, key, previous)? => {
                    self.locker.withdraw_insert(locks, key, previous);
                    return Ok(false);
                }
                Ok(_) => return Ok(true),
                Err(blocked) => blocked,
            };
            // A duplicate must be reported even while others hold shared locks or gaps on it.
            self.latest.release();
            let previous = self.locker.lock(locks, key, LockMode::Shared, timeout)?;
            if self.is_taken(index, key, previous)? {
                return Ok(false);
            }
            self.latest.release();
            if blocked == Blocked::ByRecord {
                self.locker.lock(locks, key, LockMode::Exclusive, timeout)?;
                if self.locker.try_lock_insert(locks, key)?.is_ok() {
                    self.locker.tie_to_insert(locks, key, previous);
                    return Ok(true);
                }
            }
            // The gap's owner may want to insert this very key.
            self.locker.lower(locks, key, previous);
            self.locker.wait_for_gap(locks, key, timeout)?;
        }
    }

    fn is_taken(&mut self, index: &Index, key: &[u8], previous: Previous) -> Result<bool> {
        let view = self.latest.view(index.storage)?;
        if !index.is_clustered() {
            let (arena, overlay) = (Bump::new(), Overlay { view, writes: self.pending.index() });
            return overlay
                .cursor(KeyRange::point(key, &arena), Direction::Forward)
                .advance(|_, _| Ok(false));
        }
        let found = match previous {
            // We cannot have written a row that we had not locked.
            None if !self.locker.may_hold_in_bulk(&index.locks, key) => view.get(key, |_| ())?,
            _ => Overlay { view, writes: self.pending.index() }.get(key, |_| Ok(()))?,
        };
        Ok(found.is_some())
    }

    /// A change applies to the newest version of a row, but plain reads lay it over the snapshot,
    /// which may hold an older version with other index entries. Those would show as a second row,
    /// so they are replaced by the entries of `current`. For the committed data that is a no-op.
    fn hide_snapshot_entries(
        &mut self,
        table: &Table,
        key: &[u8],
        current: Option<Before<'_>>,
        encoder: &mut Encoder<'_>,
    ) -> Result<()> {
        let Some(snapshot) = self.snapshot.get().filter(|_| !table.secondary().is_empty()) else {
            return Ok(());
        };
        let arena = encoder.arena;
        let storage = table.clustered().storage;
        let (view, keyspace) =
            (self.store.view_at(storage, snapshot)?, self.store.keyspaces.get(storage).id());
        let seen = view.get(key, |value| &*arena.alloc_slice_copy(value))?;
        if seen == current.map(|current| current.stored.value) {
            return Ok(());
        }
        let seen = seen.map(|value| table.decode(StoredRow { key, value }, arena)).transpose()?;
        for index in table.secondary() {
            if let Some((seen, current)) = seen.as_deref().zip(current)
                && index.same_columns(seen, current.columns)
                && index.same_expiry(seen, current.columns)
            {
                continue;
            }
            if let Some(seen) = &seen {
                self.pending.delete(keyspace, encoder.entry(index, seen, key).key);
            }
            if let Some(current) = current {
                let entry = encoder.entry(index, current.columns, key);
                self.pending.put(keyspace, entry.key, entry.value);
            }
        }
        Ok(())
    }
}
