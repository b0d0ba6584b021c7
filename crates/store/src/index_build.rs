//! Fills a new secondary index from its table, which nobody is changing.
//!
//! Entries are gathered in a buffer of bounded size and written in key order, which is the order
//! that the engine takes fastest. Uniqueness is checked afterwards, when duplicates are neighbours.

use bumpalo::Bump;
use varve_lsm::{Batch, KeyspaceId};
use varve_types::{Datum, Result};

use crate::errors;
use crate::index::Index;
use crate::keys::INDEX_PREFIX_BYTES;
use crate::memory::Reservation;
use crate::signal::Signal;
use crate::store::Store;
use crate::table::{StoredRow, Table};

const MAX_BUFFER_BYTES: usize = 1 << 30;
pub(crate) const BATCH_BYTES: usize = 1 << 20;

pub(crate) fn fill(store: &Store, table: &Table, index: &Index, signal: &Signal) -> Result<()> {
    let mut needed: Vec<usize> = index.parts().iter().map(|part| part.column).collect();
    needed.extend(index.lifetime.map(|lifetime| lifetime.column));
    needed.sort_unstable();
    needed.dedup();
    let reader = table.clustered().reader(needed.iter().map(|&column| (column, column)));
    let buffer_bytes = (store.memory().capacity_bytes() / 4).min(MAX_BUFFER_BYTES);
    let mut memory = Reservation::new(store.memory());
    let (mut buffer, mut arena) = (SortBuffer::default(), Bump::new());

    let keyspace = store.keyspaces.get(index.storage).id();
    store.for_each_entry(table.clustered(), (signal, "building an index"), |_, key, value| {
        arena.reset();
        let columns = arena.alloc_slice_fill_copy(table.def().columns.len(), Datum::Null);
        reader.read(key, value, columns, &arena)?;
        buffer.push(index, columns, key);
        // A pool that others have drained only makes the sorted stretches shorter.
        if buffer.size_bytes() > buffer_bytes || memory.cover(buffer.size_bytes()).is_err() {
            buffer.write_out(store, keyspace, signal)?;
        }
        Ok(())
    })?;
    buffer.write_out(store, keyspace, signal)?;
    if index.is_unique() { check_unique(store, table, index, signal) } else { Ok(()) }
}

#[derive(Default)]
struct SortBuffer {
    bytes: Vec<u8>,
    entries: Vec<SortEntry>,
}

struct SortEntry {
    /// The key's first bytes after the index prefix, which settle most comparisons.
    head: u64,
    start: u32,
    key_end: u32,
    end: u32,
}

impl SortBuffer {
    fn size_bytes(&self) -> usize {
        self.bytes.len() + self.entries.len() * size_of::<SortEntry>()
    }

    fn push(&mut self, index: &Index, columns: &[Datum<'_>], row_key: &[u8]) {
        let start = self.bytes.len();
        index.encode_secondary_key(columns, row_key, &mut self.bytes);
        let key_end = self.bytes.len();
        let mut head = [0; 8];
        head.iter_mut().zip(&self.bytes[start + INDEX_PREFIX_BYTES..]).for_each(|(to, from)| *to = *from);
        index.encode_value(columns, &mut self.bytes);
        let (start, key_end, end) = (start as u32, key_end as u32, self.bytes.len() as u32);
        self.entries.push(SortEntry { head: u64::from_be_bytes(head), start, key_end, end });
    }

    fn write_out(&mut self, store: &Store, keyspace: KeyspaceId, signal: &Signal) -> Result<()> {
        let key = |entry: &SortEntry| &self.bytes[entry.start as usize..entry.key_end as usize];
        self.entries.sort_unstable_by(|a, b| a.head.cmp(&b.head).then_with(|| key(a).cmp(key(b))));
        let mut batch = Batch::new();
        for (at, entry) in self.entries.iter().enumerate() {
            batch.put(keyspace, key(entry), &self.bytes[entry.key_end as usize..entry.end as usize]);
            if batch.size_bytes() >= BATCH_BYTES || at + 1 == self.entries.len() {
                signal.check()?;
                store.db.write(&batch).map_err(errors::engine)?;
                batch.clear();
            }
        }
        self.bytes.clear();
        self.entries.clear();
        Ok(())
    }
}

fn check_unique(store: &Store, table: &Table, index: &Index, signal: &Signal) -> Result<()> {
    let mut previous = Vec::new();
    store.for_each_entry(index, (signal, "checking an index"), |view, key, _| {
        let declared = index.split_key(key)?.0;
        if declared == previous && !has_null(index, key)? {
            let (mut row_key, arena) = (Vec::new(), Bump::new());
            table.row_key_of(index, key, &mut row_key)?;
            let value = view.get(&row_key, <[u8]>::to_vec)?;
            let value = value.ok_or_else(|| errors::damaged("a new index has an entry without a row"))?;
            let row = table.decode(StoredRow { key: &row_key, value: &value }, &arena)?;
            return Err(index.duplicate_error(table.def(), row));
        }
        declared.clone_into(&mut previous);
        Ok(())
    })
}

/// In a key, NULL is its marker and nothing more.
fn has_null(index: &Index, key: &[u8]) -> Result<bool> {
    let mut start = INDEX_PREFIX_BYTES;
    let mut parts = index.declared_parts().iter().zip(index.part_ends(key)?);
    Ok(parts.any(|(part, end)| end - std::mem::replace(&mut start, end) == 1 && part.encoding.nullable))
}
