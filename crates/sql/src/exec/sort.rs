//! ORDER BY. Rows that sort as equal keep the order in which they came.
//!
//! Each row is sorted by the first bytes of its key, held as one integer, and its values are compared
//! only when those tie. When just the first rows are wanted, or duplicates are not, the buffer is
//! sorted and trimmed whenever it has doubled, so it stays near the size of the result.

use std::cell::RefCell;
use std::cmp::Ordering;

use varve_types::{Datum, Result, SqlType, Value};

use super::{ALL, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::plan::{Node, Order};

const HEAD_BYTES: usize = size_of::<u128>();
/// A smaller buffer is not worth trimming.
const TRIM_FOR_LIMIT_BYTES: usize = 256 << 10;
const TRIM_FOR_DUPLICATES_BYTES: usize = 8 << 20;

pub(super) fn run(
    input: &Node,
    width: usize,
    order: &Order,
    wanted: usize,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let least_trim = match (wanted, order.is_unique) {
        (ALL, false) => ALL,
        (ALL, true) => TRIM_FOR_DUPLICATES_BYTES,
        _ => TRIM_FOR_LIMIT_BYTES,
    };
    let mut buffer = Buffer {
        order,
        width,
        entries: Vec::new(),
        cells: Vec::new(),
        bytes: Vec::new(),
        key: RefCell::default(),
    };
    let (mut memory, mut trim_at) = (env.state.reservation(), least_trim);
    // Once enough rows are kept, the head of the last: no row after it can be among the first.
    let mut last_head = u128::MAX;
    produce(input, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(width) {
            let head = buffer.head(row);
            if head <= last_head {
                buffer.push(head, row);
            }
        }
        memory.resize(buffer.size_bytes())?;
        if buffer.size_bytes() >= trim_at && (order.is_unique || buffer.entries.len() > wanted) {
            buffer.sort(wanted);
            buffer.compact();
            trim_at = least_trim.max(buffer.size_bytes() * 2);
            last_head = buffer.entries.get(wanted - 1).map_or(u128::MAX, |entry| entry.head);
        }
        Ok(true)
    })?;

    buffer.sort(wanted);
    let mut arena = Arena::new();
    for entries in buffer.entries.chunks(BATCH_ROWS) {
        env.check_interrupt()?;
        arena.reset();
        let mut batch = bumpalo::collections::Vec::with_capacity_in(entries.len() * order.kept_width, &arena);
        for entry in entries {
            batch.extend((0..order.kept_width).map(|column| buffer.value(entry, column)));
        }
        if !out(&batch)? {
            break;
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Entry {
    head: u128,
    /// Where the row's cells start, which is also its place in the order of arrival.
    first_cell: usize,
}

/// A value that borrows nothing, so that the buffer can grow and be compacted.
enum Cell {
    Other(Value),
    Bytes { start: usize, end: usize },
    Json { start: usize, end: usize },
}

struct Buffer<'a> {
    order: &'a Order,
    width: usize,
    entries: Vec<Entry>,
    cells: Vec<Cell>,
    bytes: Vec<u8>,
    key: RefCell<Vec<u8>>,
}

impl Buffer<'_> {
    fn size_bytes(&self) -> usize {
        self.entries.len() * size_of::<Entry>() + self.cells.len() * size_of::<Cell>() + self.bytes.len()
    }

    #[inline]
    fn head(&mut self, row: &[Datum<'_>]) -> u128 {
        let key = self.key.get_mut();
        key.clear();
        for (column, part) in &self.order.keys {
            let room = HEAD_BYTES - key.len();
            if !part.encode_truncated(row[*column], room, key) || key.len() >= HEAD_BYTES {
                break;
            }
        }
        key.extend_from_slice(&[0; HEAD_BYTES]);
        key.first_chunk().map_or(0, |head| u128::from_be_bytes(*head))
    }

    #[inline]
    fn push(&mut self, head: u128, row: &[Datum<'_>]) {
        self.entries.push(Entry { head, first_cell: self.cells.len() });
        self.cells.extend(row.iter().map(|value| match *value {
            Datum::Bytes(bytes) => {
                self.bytes.extend_from_slice(bytes);
                Cell::Bytes { start: self.bytes.len() - bytes.len(), end: self.bytes.len() }
            }
            Datum::Json(document) => {
                self.bytes.extend_from_slice(document);
                Cell::Json { start: self.bytes.len() - document.len(), end: self.bytes.len() }
            }
            other => Cell::Other(other.to_value()),
        }));
    }

    #[inline]
    fn value(&self, entry: &Entry, column: usize) -> Datum<'_> {
        match &self.cells[entry.first_cell + column] {
            Cell::Other(value) => value.as_datum(),
            Cell::Json { start, end } => Datum::Json(&self.bytes[*start..*end]),
            Cell::Bytes { start, end } => Datum::Bytes(&self.bytes[*start..*end]),
        }
    }

    #[inline(never)]
    fn compare_values(&self, a: &Entry, b: &Entry) -> Ordering {
        let mut orders = self.order.keys.iter().map(|(column, part)| {
            match (self.value(a, *column), self.value(b, *column), part.ty) {
                (
                    Datum::Bytes(a),
                    Datum::Bytes(b),
                    SqlType::Char { collation, .. }
                    | SqlType::VarChar { collation, .. }
                    | SqlType::Text { collation, .. },
                ) => {
                    if part.descending {
                        collation.compare(b, a)
                    } else {
                        collation.compare(a, b)
                    }
                }
                (a, b, _) if a.identical(b) => Ordering::Equal,
                (a, b, _) => {
                    let mut keys = self.key.borrow_mut();
                    keys.clear();
                    part.encode(a, &mut keys);
                    let middle = keys.len();
                    part.encode(b, &mut keys);
                    keys[..middle].cmp(&keys[middle..])
                }
            }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// Leaves the first `wanted` entries, in order.
    fn sort(&mut self, wanted: usize) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_unstable_by_key(|entry| entry.head);
        for tied in entries.chunk_by_mut(|a, b| a.head == b.head).filter(|tied| tied.len() > 1) {
            tied.sort_unstable_by(|a, b| self.compare_values(a, b).then(a.first_cell.cmp(&b.first_cell)));
        }
        if self.order.is_unique {
            entries.dedup_by(|a, b| a.head == b.head && self.compare_values(a, b).is_eq());
        }
        entries.truncate(wanted);
        self.entries = entries;
    }

    /// Frees the values of the rows that sorting dropped.
    fn compact(&mut self) {
        let mut kept = Buffer {
            entries: Vec::new(),
            cells: Vec::new(),
            bytes: Vec::new(),
            key: RefCell::default(),
            ..*self
        };
        for entry in &self.entries {
            kept.push(
                entry.head,
                &(0..self.width).map(|column| self.value(entry, column)).collect::<Vec<_>>(),
            );
        }
        *self = kept;
    }
}
