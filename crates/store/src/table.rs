//! One version of a table's schema, with everything worked out that reads and writes need.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use bumpalo::Bump;
use varve_lsm::{Direction, SeqNo, View};
use varve_types::{Datum, Result};

use crate::auto_increment::AutoIncrement;
use crate::column_reader::ColumnReader;
use crate::errors;
use crate::index::Index;
use crate::job::DeltaSlot;
use crate::journal::LoggedTable;
use crate::keys::INDEX_PREFIX_BYTES;
use crate::locks::LockSpace;
use crate::schema::TableDef;
use crate::store::Store;

/// A row as the clustered index holds it.
#[derive(Clone, Copy, Debug)]
pub struct StoredRow<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
}

/// A schema change makes a new `Table` and retires the old one.
pub struct Table {
    def: TableDef,
    /// The clustered index, then the secondary ones.
    indexes: Vec<Arc<Index>>,
    all_columns: ColumnReader,
    pub(crate) logged: LoggedTable,
    pub(crate) shared: Arc<Shared>,
    retired: AtomicBool,
}

/// What the versions of a table have in common.
pub(crate) struct Shared {
    /// One lock: shared by the transactions that use the table, exclusive for a schema change.
    pub metadata_lock: Arc<LockSpace>,
    pub holds: Arc<Holds>,
    pub delta: DeltaSlot,
    pub auto_increment: AutoIncrement,
    last_row_number: AtomicU64,
    /// The two counters have been moved past the stored rows.
    has_counters: AtomicBool,
}

impl Shared {
    fn lock(&self) -> (Arc<LockSpace>, Arc<Holds>) {
        (Arc::clone(&self.metadata_lock), Arc::clone(&self.holds))
    }
}

/// What is known of a metadata lock without taking it. It passes to the table's successors with the lock.
#[derive(Default)]
pub(crate) struct Holds {
    /// How many keep writers out: sessions with LOCK TABLES ... READ, and schema changes.
    pub read_locks: AtomicU64,
    /// A session has it under LOCK TABLES ... WRITE.
    pub is_write_locked: AtomicBool,
}

impl Table {
    /// A table whose counters start after `last_auto_value`, and which snapshots before `since` cannot read.
    pub(crate) fn new(def: TableDef, last_auto_value: u64, since: SeqNo) -> Self {
        Self::under_lock(Default::default(), def, last_auto_value, since)
    }

    /// The same, to take this one's place. A session that has locked this one has locked that too.
    pub(crate) fn successor(&self, def: TableDef, last_auto_value: u64, since: SeqNo) -> Self {
        Self::under_lock(self.shared.lock(), def, last_auto_value, since)
    }

    fn under_lock(
        (metadata_lock, holds): (Arc<LockSpace>, Arc<Holds>),
        def: TableDef,
        last_auto_value: u64,
        since: SeqNo,
    ) -> Self {
        let shared = Shared {
            metadata_lock,
            holds,
            delta: DeltaSlot::default(),
            auto_increment: AutoIncrement::new(def.id, last_auto_value),
            last_row_number: AtomicU64::new(0),
            has_counters: AtomicBool::new(false),
        };
        let indexes = indexes_of(&def, since).map(Arc::new).collect();
        Self::assemble(def, indexes, Arc::new(shared))
    }

    /// The same rows under `def`. Indexes that it has gained are empty.
    pub(crate) fn redefined(&self, def: TableDef) -> Self {
        let indexes =
            indexes_of(&def, 0).map(|index| match self.indexes.iter().find(|old| old.id() == index.id()) {
                Some(old) => index.succeeding(old),
                None => index,
            });
        let indexes = indexes.map(Arc::new).collect();
        Self::assemble(def, indexes, Arc::clone(&self.shared))
    }

    /// The same table, with counters that have seen no row.
    pub(crate) fn with_counter(self, last_auto_value: u64) -> Self {
        Self { indexes: self.indexes, ..Self::under_lock(self.shared.lock(), self.def, last_auto_value, 0) }
    }

    fn assemble(def: TableDef, indexes: Vec<Arc<Index>>, shared: Arc<Shared>) -> Self {
        let all_columns = indexes[0].reader((0..def.columns.len()).map(|column| (column, column)));
        let logged = LoggedTable::new(&def);
        Self { def, indexes, all_columns, logged, shared, retired: AtomicBool::new(false) }
    }

    #[cold]
    fn read_counters(&self, view: &View) -> Result<()> {
        let edge = |index: &Index, direction| {
            let range = index.whole_range();
            let mut entries = view.iter(range.lower, Some(range.upper), direction);
            let entry = entries.next().map_err(errors::engine)?;
            Result::<_>::Ok(entry.map(|(key, value)| (key.to_vec(), value.to_vec())))
        };
        if self.def.clustering_key().is_none()
            && let Some((key, _)) = edge(self.clustered(), Direction::Backward)?
        {
            let number = key.get(INDEX_PREFIX_BYTES..).and_then(|bytes| bytes.try_into().ok());
            let number = number.ok_or_else(|| errors::damaged("a hidden row number has the wrong length"))?;
            self.shared.last_row_number.fetch_max(u64::from_be_bytes(number), Ordering::Relaxed);
        }
        let Some(column) = self.def.auto_increment_position() else { return Ok(()) };
        let leads =
            |index: &&Arc<Index>| index.declared_parts().first().is_some_and(|part| part.column == column);
        let index = self.indexes.iter().find(leads);
        let index = index.ok_or_else(|| errors::damaged("an AUTO_INCREMENT column has no index"))?;
        let direction =
            if index.parts()[0].encoding.descending { Direction::Forward } else { Direction::Backward };
        if let Some((key, value)) = edge(index, direction)? {
            let (arena, mut highest) = (Bump::new(), [Datum::Null]);
            index.reader([(column, 0)]).read(&key, &value, &mut highest, &arena)?;
            self.auto_increment().observe(highest[0]);
        }
        Ok(())
    }

    pub fn def(&self) -> &TableDef {
        &self.def
    }

    pub fn indexes(&self) -> &[Arc<Index>] {
        &self.indexes
    }

    pub fn clustered(&self) -> &Index {
        &self.indexes[0]
    }

    pub fn secondary(&self) -> &[Arc<Index>] {
        &self.indexes[1..]
    }

    pub fn auto_increment(&self) -> &AutoIncrement {
        &self.shared.auto_increment
    }

    /// Every column of `row`, in table order.
    #[inline]
    pub fn decode<'a>(&self, row: StoredRow<'a>, arena: &'a Bump) -> Result<&'a mut [Datum<'a>]> {
        let columns = arena.alloc_slice_fill_copy(self.def.columns.len(), Datum::Null);
        self.all_columns.read(row.key, row.value, columns, arena)?;
        Ok(columns)
    }

    /// Appends the clustered key of a new row.
    pub(crate) fn encode_new_key(&self, row: &[Datum<'_>], out: &mut Vec<u8>) {
        self.clustered().encode_declared(row, out);
        if self.def.clustering_key().is_none() {
            let number = self.shared.last_row_number.fetch_add(1, Ordering::Relaxed) + 1;
            out.extend_from_slice(&number.to_be_bytes());
        }
    }

    /// Appends the clustered key of the row that a secondary entry stands for.
    #[inline]
    pub(crate) fn row_key_of(&self, index: &Index, entry_key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(self.clustered().prefix());
        out.extend_from_slice(index.split_key(entry_key)?.1);
        Ok(())
    }

    /// Whether the table has been dropped or replaced by a newer version.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    pub(crate) fn retire(&self) {
        self.retired.store(true, Ordering::Release);
    }
}

impl Store {
    /// Moves a table's counters past every value that its stored rows hold. It must come before they are
    /// used or a row is changed, and is left until then so that opening a folder reads no table.
    #[inline]
    pub fn recover_counters(&self, table: &Table) -> Result<()> {
        if !table.shared.has_counters.load(Ordering::Acquire) {
            table.read_counters(&self.keyspaces.get(table.clustered().storage).view())?;
            table.shared.has_counters.store(true, Ordering::Release);
        }
        Ok(())
    }
}

fn indexes_of(def: &TableDef, since: SeqNo) -> impl Iterator<Item = Index> {
    let secondary = def.secondary_indexes().iter();
    std::iter::once(Index::clustered(def, since))
        .chain(secondary.map(move |index| Index::new(def, index, since)))
}
