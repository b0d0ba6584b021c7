//! A transaction's uncommitted writes.
//!
//! They are kept as the very batch that the engine will commit. An ordered index over the batch
//! lets the transaction read them, and is built only when it does: a transaction that only writes
//! pays nothing for it.

use std::collections::{BTreeMap, btree_map};
use std::ops::Bound;

use varve_lsm::{Batch, Direction, KeyspaceId, Mark, Op};

use crate::keys::{Key, KeyRange};

const INDEX_ENTRY_BYTES: usize = 80;
/// A larger batch is freed, not kept for the next transaction.
const KEPT_BATCH_BYTES: usize = 32 << 10;

/// A pending put's value, or `None` for a pending delete.
pub(crate) type Write<'a> = Option<&'a [u8]>;

/// An index is in one keyspace, and a key starts with its index's number. So keys alone tell writes apart.
#[derive(Clone, Default)]
pub(crate) struct PendingWrites {
    batch: Batch,
    /// The newest write of each key, among those before `indexed_to`.
    newest: BTreeMap<Key, Mark>,
    indexed_to: Mark,
    /// Each indexed write that hid an older one of its key, with that one.
    overwrites: Vec<(Mark, Mark)>,
}

impl PendingWrites {
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// Gives the writes up, to be committed with others.
    pub fn take_batch(&mut self) -> Batch {
        std::mem::take(self).batch
    }

    pub fn size_bytes(&self) -> usize {
        self.batch.size_bytes() + (self.newest.len() + self.overwrites.len()) * INDEX_ENTRY_BYTES
    }

    pub fn put(&mut self, keyspace: KeyspaceId, key: &[u8], value: &[u8]) {
        self.batch.put(keyspace, key, value);
    }

    pub fn delete(&mut self, keyspace: KeyspaceId, key: &[u8]) {
        self.batch.delete(keyspace, key);
    }

    /// Makes the writes so far readable.
    #[inline]
    pub fn index(&mut self) -> IndexedWrites<'_> {
        if self.indexed_to != self.batch.mark() {
            for (mark, op) in self.batch.ops_from(self.indexed_to) {
                if let Some(older) = self.newest.insert(Key::from_slice(parts(op).0), mark) {
                    self.overwrites.push((mark, older));
                }
            }
            self.indexed_to = self.batch.mark();
        }
        IndexedWrites(self)
    }

    /// The writes that [`Self::index`] has made readable.
    pub fn indexed(&self) -> IndexedWrites<'_> {
        IndexedWrites(self)
    }

    /// Undoes the writes from `mark` on.
    pub fn truncate(&mut self, mark: Mark) {
        if mark < self.indexed_to {
            for (_, op) in self.batch.ops_from(mark) {
                self.newest.remove(parts(op).0);
            }
            while let Some((_, older)) = self.overwrites.pop_if(|(newer, _)| *newer >= mark) {
                if older < mark {
                    self.newest.insert(Key::from_slice(parts(self.batch.entry(older)).0), older);
                }
            }
            self.indexed_to = mark;
        }
        self.batch.truncate(mark);
    }

    pub fn clear(&mut self) {
        if self.batch.size_bytes() > KEPT_BATCH_BYTES {
            *self = Self::default();
        } else if !self.batch.is_empty() {
            self.batch.clear();
            self.newest.clear();
            self.overwrites.clear();
            self.indexed_to = self.batch.mark();
        }
    }
}

pub(crate) fn parts(op: Op<'_>) -> (&[u8], Write<'_>) {
    match op {
        Op::Put { key, value, .. } => (key, Some(value)),
        Op::Delete { key, .. } => (key, None),
        Op::DeleteRange { .. } | Op::Ingest { .. } => unreachable!("transactions write single keys"),
    }
}

/// Pending writes whose index is up to date.
#[derive(Clone, Copy)]
pub(crate) struct IndexedWrites<'a>(&'a PendingWrites);

impl<'a> IndexedWrites<'a> {
    pub fn batch(self) -> &'a Batch {
        &self.0.batch
    }

    pub fn to_owned(self) -> PendingWrites {
        self.0.clone()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.newest.is_empty()
    }

    #[inline]
    pub fn get(self, key: &[u8]) -> Option<Write<'a>> {
        self.0.newest.get(key).map(|&mark| parts(self.0.batch.entry(mark)).1)
    }

    /// The writes in `range`, which is not empty.
    pub fn range(self, range: KeyRange<'_>, direction: Direction) -> WritesInRange<'a> {
        let keys =
            self.0.newest.range::<[u8], _>((Bound::Included(range.lower), Bound::Excluded(range.upper)));
        WritesInRange { batch: &self.0.batch, keys, direction }
    }
}

pub(crate) struct WritesInRange<'a> {
    batch: &'a Batch,
    keys: btree_map::Range<'a, Key, Mark>,
    direction: Direction,
}

impl<'a> Iterator for WritesInRange<'a> {
    type Item = (&'a [u8], Write<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let (_, &mark) = match self.direction {
            Direction::Forward => self.keys.next(),
            Direction::Backward => self.keys.next_back(),
        }?;
        Some(parts(self.batch.entry(mark)))
    }
}
