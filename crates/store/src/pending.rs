//! A transaction's uncommitted writes.
//!
//! They are kept as the very batch that the engine will commit. An ordered index over the batch
//! lets the transaction read them, and is built only when it does: a transaction that only writes
//! pays nothing for it. When the batch grows large it is spilled, and the next lies over what has been.

use std::cmp::Ordering;
use std::collections::{BTreeMap, btree_map};
use std::ops::Bound;

use varve_lsm::{Batch, Db, Direction, KeyspaceId, Mark, Op, ScratchIter, SeqNo};
use varve_types::Result;

use crate::errors;
use crate::keys::{Key, KeyRange};
use crate::signal::Signal;
use crate::spilled_writes::SpilledWrites;

/// What a write costs in the index, or in being sorted for a spill.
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
    spilled: Option<Box<SpilledWrites>>,
}

/// A place among pending writes.
#[derive(Clone, Copy)]
pub(crate) struct WriteMark {
    /// How many come before it.
    pub count: SeqNo,
    in_batch: Mark,
}

impl PendingWrites {
    /// The writes since the last spill.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// For what is no write.
    pub fn batch_mut(&mut self) -> &mut Batch {
        &mut self.batch
    }

    #[inline]
    pub fn is_spilled(&self) -> bool {
        self.spilled.is_some()
    }

    #[inline]
    fn spilled_count(&self) -> SeqNo {
        self.spilled.as_ref().map_or(0, |spilled| spilled.count)
    }

    #[inline]
    pub fn mark(&self) -> WriteMark {
        WriteMark { count: self.spilled_count() + self.batch.len() as SeqNo, in_batch: self.batch.mark() }
    }

    /// Moves the batch to disk. It can then be truncated only to `savepoints`, which are ascending counts.
    pub fn spill(&mut self, db: &Db, savepoints: &[SeqNo], signal: &Signal) -> Result<()> {
        self.drop_index();
        let mut spilled = self.spilled.take().unwrap_or_else(|| SpilledWrites::new(db).into());
        let added = spilled.add(&self.batch, savepoints, signal).map(|()| self.batch = Batch::new());
        self.spilled = Some(spilled).filter(|spilled| spilled.count > 0);
        added
    }

    /// Replaces writes that have all been spilled by a batch that can only be committed.
    pub fn turn_into_tables(&mut self, db: &Db, signal: &Signal) -> Result<()> {
        if let Some(spilled) = &self.spilled {
            *self = Self { batch: spilled.to_batch(db, signal)?, ..Self::default() };
        }
        Ok(())
    }

    #[inline]
    fn drop_index(&mut self) {
        self.newest.clear();
        self.overwrites.clear();
        self.indexed_to = Mark::default();
    }

    /// Gives the writes up, to be committed with others.
    pub fn take_batch(&mut self) -> Batch {
        std::mem::take(self).batch
    }

    pub fn size_bytes(&self) -> usize {
        self.batch.size_bytes() + self.batch.len() * INDEX_ENTRY_BYTES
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

    /// Undoes the writes from `mark` on, and says where the batch was cut.
    pub fn truncate(&mut self, mark: WriteMark) -> Mark {
        let Some(spilled) = self.spilled.as_mut().filter(|spilled| mark.count <= spilled.count) else {
            self.truncate_batch(mark.in_batch);
            return mark.in_batch;
        };
        spilled.truncate(mark.count);
        *self = Self { spilled: self.spilled.take().filter(|_| mark.count > 0), ..Self::default() };
        Mark::default()
    }

    fn truncate_batch(&mut self, mark: Mark) {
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
        if self.batch.size_bytes() > KEPT_BATCH_BYTES || self.is_spilled() {
            *self = Self::default();
        } else if !self.batch.is_empty() {
            self.drop_index();
        }
        self.batch.clear();
    }
}

pub(crate) fn parts(op: Op<'_>) -> (&[u8], Write<'_>) {
    match op {
        Op::Put { key, value, .. } => (key, Some(value)),
        Op::Delete { key, .. } => (key, None),
        _ => unreachable!("transactions write single keys"),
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

    /// Only those that have been spilled, for others to be laid over.
    pub fn spilled(self) -> PendingWrites {
        PendingWrites { spilled: self.0.spilled.clone(), ..PendingWrites::default() }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.newest.is_empty() && !self.0.is_spilled()
    }

    /// It reads no file, and so may be wrong in saying yes.
    #[inline]
    pub fn may_have(self, key: &[u8]) -> bool {
        self.0.newest.contains_key(key)
            || self.0.spilled.as_ref().is_some_and(|spilled| spilled.versions.may_overlap(key, key))
    }

    /// Calls `read` with the newest write of `key`, if there is one.
    #[inline]
    pub fn get_with<T>(self, key: &[u8], read: impl FnOnce(Write<'_>) -> T) -> Result<Option<T>> {
        match (self.0.newest.get(key), &self.0.spilled) {
            (Some(&mark), _) => Ok(Some(read(parts(self.0.batch.entry(mark)).1))),
            (None, None) => Ok(None),
            (None, Some(spilled)) => spilled.versions.get_with(key, read).map_err(errors::engine),
        }
    }

    /// The writes in `range`, which is not empty.
    pub fn range(self, range: KeyRange<'_>, direction: Direction) -> WritesInRange<'a> {
        let keys =
            self.0.newest.range::<[u8], _>((Bound::Included(range.lower), Bound::Excluded(range.upper)));
        let spilled =
            self.0.spilled.as_ref().map(|it| it.versions.iter(range.lower, Some(range.upper), direction));
        let (batch, spilled) = (&self.0.batch, spilled.map(Box::new));
        let mut writes =
            WritesInRange { batch, keys, direction, recent: None, has_started: spilled.is_none(), spilled };
        writes.advance_recent();
        writes
    }
}

pub(crate) struct WritesInRange<'a> {
    batch: &'a Batch,
    keys: btree_map::Range<'a, Key, Mark>,
    direction: Direction,
    /// The next of the batch.
    recent: Option<(&'a [u8], Write<'a>)>,
    /// Absent once it has no more.
    spilled: Option<Box<ScratchIter>>,
    has_started: bool,
}

impl WritesInRange<'_> {
    /// Once this says no, it always will.
    #[inline]
    pub fn may_have_more(&self) -> bool {
        self.recent.is_some() || self.spilled.is_some()
    }

    pub fn peek(&mut self) -> Result<Option<(&[u8], Write<'_>)>> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.advance_spilled()?;
        }
        Ok(if self.order().is_le() { self.recent } else { self.spilled.as_ref().and_then(|it| it.current()) })
    }

    /// Moves past the write that [`Self::peek`] gave.
    pub fn advance(&mut self) -> Result<()> {
        let order = self.order();
        if order.is_le() {
            self.advance_recent();
        }
        if order.is_ge() { self.advance_spilled() } else { Ok(()) }
    }

    /// Of the batch's next key against the next that was spilled.
    #[inline]
    fn order(&self) -> Ordering {
        match (self.recent, self.spilled.as_ref().and_then(|spilled| spilled.current())) {
            (_, None) => Ordering::Less,
            (None, _) => Ordering::Greater,
            (Some((recent, _)), Some((spilled, _))) if self.direction == Direction::Forward => {
                recent.cmp(spilled)
            }
            (Some((recent, _)), Some((spilled, _))) => spilled.cmp(recent),
        }
    }

    #[inline]
    fn advance_recent(&mut self) {
        let next =
            if self.direction == Direction::Forward { self.keys.next() } else { self.keys.next_back() };
        self.recent = next.map(|(_, &mark)| parts(self.batch.entry(mark)));
    }

    fn advance_spilled(&mut self) -> Result<()> {
        if let Some(mut spilled) = self.spilled.take() {
            spilled.advance().map_err(errors::engine)?;
            self.spilled = spilled.current().is_some().then_some(spilled);
        }
        Ok(())
    }
}
