//! ORDER BY. Rows that sort as equal keep the order in which they came.
//!
//! Each row is sorted by the first bytes of its key, held as one integer, and its values are compared
//! only when those tie. When just the first rows are wanted, or duplicates are not, the buffer is
//! sorted and trimmed whenever it has doubled, so it stays near the size of the result. A buffer that outgrows its
//! share of memory becomes a sorted run on disk. Under a parallel scan each thread sorts its own piece first.

use std::cell::RefCell;
use std::cmp::Ordering;

use varve_types::{Datum, Result, SqlType, Value};

use super::parallel::{Input, Stage, produce_staged};
use super::spill::{Outbox, Share, Sorter};
use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env};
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
    let stage = |input: Input<'_>, env: Env<'_, '_>, out: Consumer<'_>| {
        let mut sort = Sort::new(order, width, width, wanted);
        input(&mut |batch| sort.push(batch, env).map(|()| true))?;
        sort.finish(env, out)
    };
    let mut sort = Sort::new(order, width, order.kept_width, wanted);
    produce_staged(input, env, Some(Stage { run: &stage, width }), &mut |batch, is_staged| {
        sort.buffer.has_sorted_stretches |= is_staged;
        sort.push(batch, env).map(|()| true)
    })?;
    sort.finish(env, out)
}

struct Sort<'a> {
    buffer: Buffer<'a>,
    /// How many leading columns go on.
    kept_width: usize,
    wanted: usize,
    trim_at_bytes: usize,
    /// Once enough rows are kept, the head of the last: no row after it can be among the first.
    last_head: u128,
    share: Share,
    runs: Sorter,
}

impl<'a> Sort<'a> {
    #[inline]
    fn new(order: &'a Order, width: usize, kept_width: usize, wanted: usize) -> Self {
        let trim_at_bytes = match (wanted, order.is_unique) {
            (ALL, false) => ALL,
            (ALL, true) => TRIM_FOR_DUPLICATES_BYTES,
            _ => TRIM_FOR_LIMIT_BYTES,
        };
        let (buffer, share, runs) = (Buffer::new(order, width), Share::default(), Sorter::default());
        Self { buffer, kept_width, wanted, trim_at_bytes, last_head: u128::MAX, share, runs }
    }

    #[inline]
    fn push(&mut self, batch: &[Datum<'_>], env: Env<'_, '_>) -> Result<()> {
        let mut checked_bytes = self.buffer.bytes.len();
        for row in batch.chunks_exact(self.buffer.width) {
            let head = self.buffer.head(row);
            if head <= self.last_head {
                self.buffer.push(head, row);
            }
            // A batch may borrow one large value for each of its rows.
            if self.buffer.bytes.len() > checked_bytes + BATCH_BYTES {
                self.make_room(env)?;
                checked_bytes = self.buffer.bytes.len();
            }
        }
        self.make_room(env)
    }

    #[inline]
    fn make_room(&mut self, env: Env<'_, '_>) -> Result<()> {
        let (buffer, wanted) = (&mut self.buffer, self.wanted);
        if buffer.size_bytes() >= self.trim_at_bytes
            && (buffer.order.is_unique || buffer.entries.len() > wanted)
        {
            buffer.sort(wanted);
            buffer.compact();
            self.trim_at_bytes = self.trim_at_bytes.max(buffer.size_bytes() * 2);
            self.last_head = buffer.entries.get(wanted - 1).map_or(self.last_head, |entry| entry.head);
        }
        if self.share.allows(buffer.size_bytes(), env.state) { Ok(()) } else { self.spill(env) }
    }

    #[cold]
    fn spill(&mut self, env: Env<'_, '_>) -> Result<()> {
        self.buffer.sort(self.wanted);
        let (buffer, kept_width) = (&self.buffer, self.kept_width);
        self.runs.push_run(buffer.entries.len(), env, |at, key| {
            let entry = &buffer.entries[at];
            buffer
                .order
                .keys
                .iter()
                .for_each(|(column, part)| part.encode(buffer.value(entry, *column), key));
            (0..kept_width).map(move |column| buffer.value(entry, column))
        })?;
        self.buffer.entries.clear();
        self.buffer.cells.clear();
        self.buffer.bytes.clear();
        Ok(())
    }

    #[inline]
    fn finish(mut self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
        if !self.runs.is_empty() {
            return self.merge_runs(env, out);
        }
        self.buffer.sort(self.wanted);
        let mut arena = Arena::new();
        for entries in self.buffer.entries.chunks(BATCH_ROWS) {
            env.check_interrupt()?;
            arena.reset();
            let mut batch =
                bumpalo::collections::Vec::with_capacity_in(entries.len() * self.kept_width, &arena);
            for entry in entries {
                batch.extend((0..self.kept_width).map(|column| self.buffer.value(entry, column)));
            }
            if !out(&batch)? {
                break;
            }
        }
        Ok(())
    }

    #[cold]
    fn merge_runs(mut self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
        self.spill(env)?;
        let Self { buffer, share, runs, .. } = self;
        let is_unique = buffer.order.is_unique;
        drop((buffer, share));
        let (mut sorted, mut outbox, mut last_key) = (runs.finish(env)?, Outbox::new(out), Vec::new());
        while let Some((key, row)) = sorted.next(env)? {
            if key != last_key && !outbox.push_packed(row)? {
                return Ok(());
            }
            if is_unique {
                key.clone_into(&mut last_key);
            }
        }
        outbox.flush().map(drop)
    }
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
    /// The rows came in long stretches that were each in order.
    has_sorted_stretches: bool,
}

impl<'a> Buffer<'a> {
    #[inline]
    fn new(order: &'a Order, width: usize) -> Self {
        let (entries, cells, bytes, key) = Default::default();
        Self { order, width, entries, cells, bytes, key, has_sorted_stretches: false }
    }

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
        if self.has_sorted_stretches {
            // This sort finds the stretches, and only merges them.
            entries.sort_by(|a, b| a.head.cmp(&b.head).then_with(|| self.compare_values(a, b)));
        } else {
            entries.sort_unstable_by_key(|entry| entry.head);
            for tied in entries.chunk_by_mut(|a, b| a.head == b.head).filter(|tied| tied.len() > 1) {
                tied.sort_unstable_by(|a, b| self.compare_values(a, b).then(a.first_cell.cmp(&b.first_cell)));
            }
        }
        if self.order.is_unique {
            entries.dedup_by(|a, b| a.head == b.head && self.compare_values(a, b).is_eq());
        }
        entries.truncate(wanted);
        self.entries = entries;
    }

    /// Frees the values of the rows that sorting dropped.
    fn compact(&mut self) {
        let mut kept =
            Buffer { has_sorted_stretches: self.has_sorted_stretches, ..Buffer::new(self.order, self.width) };
        for entry in &self.entries {
            kept.push(
                entry.head,
                &(0..self.width).map(|column| self.value(entry, column)).collect::<Vec<_>>(),
            );
        }
        *self = kept;
    }
}
