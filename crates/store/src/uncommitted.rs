//! What READ UNCOMMITTED reads: other transactions' pending writes.
//!
//! A transaction's own batch is touched by no other thread. After each statement it copies what it
//! has added to a *shelf*, and it empties the shelf before it gives up a lock. So a shelf holds whole
//! statements, on rows that nobody else can change, and laying it over the committed data keeps
//! every index in step with its table.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use varve_lsm::{Batch, Mark, Snapshot};
use varve_types::Result;

use crate::live::Views;
use crate::memory::Reservation;
use crate::pending::{self, IndexedWrites, PendingWrites};
use crate::store::Store;
use crate::table::Table;

/// A larger transaction is seen only when it commits, since each reader would have to copy it.
const MAX_SHELVED_BYTES: usize = 1 << 20;
/// A larger shelf is freed, not kept for the next transaction.
const KEPT_BYTES: usize = 8 << 10;
/// A reader then leaves out the shelves that keep changing under it.
const MAX_TRIES: usize = 3;

#[derive(Default)]
pub(crate) struct Shelves(Mutex<Vec<Weak<Shelf>>>);

#[derive(Default)]
pub(crate) struct Shelf(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    writes: Batch,
    times_emptied: u64,
}

impl Contents {
    fn version(&self) -> (u64, Mark) {
        (self.times_emptied, self.writes.mark())
    }
}

impl Shelf {
    pub fn empty(&self) {
        let mut contents = self.0.lock();
        contents.times_emptied += 1;
        match contents.writes.size_bytes() > KEPT_BYTES {
            true => contents.writes = Batch::new(),
            false => contents.writes.clear(),
        }
    }
}

/// A transaction's side of its shelf.
#[derive(Default)]
pub(crate) struct Shelving {
    shelf: Option<Arc<Shelf>>,
    /// The writes before this are on the shelf.
    shelved_to: Mark,
}

impl Shelving {
    /// Brings the shelf up to date with `writes`.
    #[inline]
    pub fn update(&mut self, writes: &Batch, shelves: &Shelves) {
        if writes.mark() == self.shelved_to {
            return;
        }
        if writes.size_bytes() > MAX_SHELVED_BYTES {
            return self.withdraw();
        }
        let mut contents = self.shelf.get_or_insert_with(|| shelves.add()).0.lock();
        for (_, op) in writes.ops_from(self.shelved_to) {
            match pending::parts(op) {
                (key, Some(value)) => contents.writes.put(op.keyspace(), key, value),
                (key, None) => contents.writes.delete(op.keyspace(), key),
            }
        }
        self.shelved_to = writes.mark();
    }

    /// The writes from `mark` on are being undone. The next update puts the others back.
    pub fn truncate(&mut self, mark: Mark) {
        if mark < self.shelved_to {
            self.withdraw();
        }
    }

    /// The shelf, if it has anything on it. The caller must empty it before the locks go.
    #[inline]
    pub fn hand_over(&mut self) -> Option<Arc<Shelf>> {
        self.shelf.clone().filter(|_| std::mem::take(&mut self.shelved_to) != Mark::default())
    }

    #[inline]
    pub fn withdraw(&mut self) {
        if std::mem::take(&mut self.shelved_to) != Mark::default() {
            self.shelf.iter().for_each(|shelf| shelf.empty());
        }
    }
}

impl Shelves {
    fn add(&self) -> Arc<Shelf> {
        let (shelf, mut shelves) = (Arc::default(), self.0.lock());
        if shelves.len() == shelves.capacity() {
            shelves.retain(|shelf| shelf.strong_count() > 0);
        }
        shelves.push(Arc::downgrade(&shelf));
        shelf
    }
}

/// The committed data, and everybody's pending writes to some tables.
pub(crate) struct Uncommitted {
    pub snapshot: Snapshot,
    pub views: Views,
    pub writes: PendingWrites,
    _memory: Reservation,
}

impl Uncommitted {
    pub fn gather(store: &Store, tables: &[Arc<Table>], own: IndexedWrites<'_>) -> Result<Self> {
        let indexes = || tables.iter().flat_map(|table| table.indexes());
        let is_wanted = |key: &[u8]| indexes().any(|index| key.starts_with(index.prefix()));
        let (mut memory, mut tries) = (Reservation::new(store.memory()), 0);
        let (copies, snapshot) = loop {
            let shelves: Vec<Arc<Shelf>> = store.shelves.0.lock().iter().filter_map(Weak::upgrade).collect();
            let mut copies = Vec::new();
            memory.release();
            for shelf in shelves {
                let contents = shelf.0.lock();
                if contents.writes.iter().any(|op| is_wanted(pending::parts(op).0)) {
                    memory.grow(contents.writes.size_bytes())?;
                    copies.push((Arc::clone(&shelf), contents.version(), contents.writes.clone()));
                }
            }
            let (snapshot, copied) = (store.clock.snapshot(), copies.len());
            // A shelf that has changed may be of a transaction that the snapshot has a later state of. The snapshot
            // is whole without it.
            copies.retain(|(shelf, version, _)| shelf.0.lock().version() == *version);
            tries += 1;
            if copies.len() == copied || tries == MAX_TRIES {
                break (copies, snapshot);
            }
        };

        let mut writes = own.spilled();
        for op in copies.iter().map(|(.., copy)| copy).chain([own.batch()]).flat_map(Batch::iter) {
            match pending::parts(op) {
                (key, _) if !is_wanted(key) => {}
                (key, Some(value)) => writes.put(op.keyspace(), key, value),
                (key, None) => writes.delete(op.keyspace(), key),
            }
        }
        writes.index();
        memory.resize(writes.size_bytes())?;
        Ok(Self { snapshot, views: Views::default(), writes, _memory: memory })
    }
}
