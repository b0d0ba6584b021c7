//! Reads a table. The filter sees each entry where it lies, and only rows that pass are copied.

use std::borrow::Cow;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use varve_expr::Expr;
use varve_store::{LockingRead, Reads, Reservation, RowVisitor, ScanSpec, StoredRow};
use varve_types::{Datum, Result};

use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, ranges};
use crate::arena::Arena;
use crate::connection::Counter;
use crate::plan::{Reading, TableScan};

/// However few rows pass, the scan looks up from its work after this many entries.
const ENTRIES_PER_STRETCH: usize = 2048;
/// After this many entries, it pays to fit the filter to the parameters.
const ENTRIES_BEFORE_SPECIALIZING: usize = 64;
/// The filter's row is on the stack if it has no more slots than this.
const NARROW_ROW: usize = 8;

pub(super) fn run(scan: &TableScan, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let reads = env.reads.expect("a plan with a table has a transaction");
    let arena = Arena::new();
    let cx = env.context(&arena);
    let ranges = ranges::of(scan, env.row, &cx)?;
    let reading = if ranges.is_exact { &scan.within_exact_ranges } else { &scan.within_loose_ranges };
    let mut decoder = Decoder { scan, reading, filter: reading.filter.as_ref().map(Cow::Borrowed), env };
    if reading.has_long_list {
        decoder.specialize(&arena);
    }
    let spec =
        ScanSpec { table: &scan.table, index: &scan.index, ranges: ranges.list, direction: scan.direction };
    let Some((mode, on_conflict)) = scan.lock.filter(|_| env.locks_gaps || !scan.locks_only_with_gaps) else {
        return read_plainly(decoder, reads, spec, wanted, out);
    };

    // A lock wait cannot be suspended, so the rows are gathered before any goes on.
    let (rows, memory) = (ArenaVec::new_in(&arena), env.state.reservation());
    let mut locked = Locked { decoder, scratch: Arena::new(), arena: &arena, rows, wanted, memory };
    if scan.locks_in_turn && wanted == ALL {
        let request = LockingRead { mode, on_conflict, may_stop: true };
        locked.wanted = 1;
        return reads.lock_rows_in_turn(spec, request, &mut locked, |locked| {
            let wants_more = locked.rows.is_empty() || out(&locked.rows)?;
            locked.rows.clear();
            locked.wanted = 1;
            Ok(wants_more)
        });
    }
    reads.lock_rows(spec, LockingRead { mode, on_conflict, may_stop: wanted != ALL }, &mut locked)?;
    for batch in locked.rows.chunks(BATCH_ROWS * scan.width) {
        if !out(batch)? {
            break;
        }
    }
    Ok(())
}

fn read_plainly(
    mut decoder: Decoder<'_, '_>,
    reads: &Reads<'_>,
    spec: ScanSpec<'_>,
    mut wanted: usize,
    out: Consumer<'_>,
) -> Result<()> {
    let width = decoder.scan.width;
    let mut entries = reads.scan(spec, decoder.scan.fetches_rows)?;
    let mut arena = Arena::new();
    let mut stretch =
        if decoder.filter.is_some() { ENTRIES_BEFORE_SPECIALIZING } else { ENTRIES_PER_STRETCH };
    loop {
        let batch_rows = wanted.clamp(1, BATCH_ROWS.min(BATCH_BYTES / 64 / width + 1));
        let mut rows = ArenaVec::with_capacity_in(batch_rows * width, &arena);
        let (batch_values, byte_limit) = (batch_rows * width, arena.used_bytes() + BATCH_BYTES);
        let expected = if decoder.filter.is_some() { batch_rows.max(16) } else { batch_rows };
        let allowed = stretch;
        let more = entries.advance(expected, |key, value| {
            if decoder.passes(key, value, &arena)? {
                decoder.append(key, value, &mut rows, &arena)?;
            }
            stretch -= 1;
            Ok(stretch > 0 && rows.len() < batch_values && arena.used_bytes() < byte_limit)
        })?;
        decoder.env.state.connection.counters.add_many(Counter::RowsRead, allowed - stretch);
        if (!rows.is_empty() && !out(&rows)?) || !more {
            return Ok(());
        }
        wanted = wanted.saturating_sub(rows.len() / width);
        drop(rows);
        decoder.env.check_interrupt()?;
        decoder.specialize(&arena);
        arena.reset();
        stretch = ENTRIES_PER_STRETCH;
    }
}

struct Decoder<'a, 't> {
    scan: &'a TableScan,
    reading: &'a Reading,
    filter: Option<Cow<'a, Expr>>,
    env: Env<'a, 't>,
}

impl<'a> Decoder<'a, '_> {
    fn specialize(&mut self, arena: &Bump) {
        if let Some(Cow::Borrowed(filter)) = self.filter {
            self.filter = Some(Cow::Owned(filter.specialize(&self.env.context(arena))));
        }
    }

    #[inline(always)]
    fn passes(&self, key: &[u8], value: &[u8], arena: &Bump) -> Result<bool> {
        let Some(filter) = &self.filter else { return Ok(true) };
        let (mut narrow, width) = ([Datum::Null; NARROW_ROW], self.reading.filter_width);
        let row = narrow.get_mut(..width).unwrap_or_else(|| arena.alloc_slice_fill_copy(width, Datum::Null));
        if let Some(earlier) = self.env.row.get(..width) {
            row.copy_from_slice(earlier);
        }
        self.reading.filter_columns.read(key, value, row, arena)?;
        filter.is_true(row, &self.env.context(arena))
    }

    #[inline(always)]
    fn append<'b>(
        &self,
        key: &[u8],
        value: &[u8],
        rows: &mut ArenaVec<'b, Datum<'b>>,
        arena: &'b Bump,
    ) -> Result<()>
    where
        'a: 'b,
    {
        let start = rows.len();
        rows.extend_from_slice_copy(self.env.row);
        rows.resize(start + self.scan.width, Datum::Null);
        self.reading.output_columns.copy(key, value, &mut rows[start..], arena)
    }
}

struct Locked<'a, 't> {
    decoder: Decoder<'a, 't>,
    scratch: Arena,
    arena: &'a Arena,
    rows: ArenaVec<'a, Datum<'a>>,
    wanted: usize,
    memory: Reservation,
}

impl RowVisitor for Locked<'_, '_> {
    fn matches(&mut self, row: StoredRow<'_>) -> Result<bool> {
        self.scratch.reset();
        self.decoder.env.state.connection.counters.add(Counter::RowsRead);
        self.decoder.passes(row.key, row.value, &self.scratch)
    }

    fn accept(&mut self, row: StoredRow<'_>) -> Result<bool> {
        let start = self.rows.len();
        self.decoder.append(row.key, row.value, &mut self.rows, self.arena)?;
        if let Some(slot) = self.decoder.scan.stored_row_slot {
            self.rows[start + slot] = Datum::Bytes(self.arena.alloc_slice_copy(row.key));
            self.rows[start + slot + 1] = Datum::Bytes(self.arena.alloc_slice_copy(row.value));
        }
        self.memory.resize(self.arena.used_bytes())?;
        self.wanted -= 1;
        Ok(self.wanted > 0)
    }
}
