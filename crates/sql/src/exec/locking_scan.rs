//! Reads a table and locks its rows.

use bumpalo::collections::Vec as ArenaVec;
use varve_store::{LockMode, LockingRead, OnConflict, Reads, Reservation, RowVisitor, ScanSpec, StoredRow};
use varve_types::{Datum, Result};

use super::decoder::Decoder;
use super::{ALL, BATCH_ROWS, Consumer};
use crate::arena::Arena;
use crate::connection::Counter;

pub(super) fn run(
    decoder: &Decoder<'_, '_>,
    reads: &Reads<'_>,
    (spec, mode, on_conflict): (ScanSpec<'_>, LockMode, OnConflict),
    wanted: usize,
    out: Consumer<'_>,
) -> Result<()> {
    let (scan, env, arena) = (decoder.scan, decoder.env, Arena::new());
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

struct Locked<'a, 't> {
    decoder: &'a Decoder<'a, 't>,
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
        self.decoder.passes((row.key, row.value), self.decoder.env.row, &self.scratch)
    }

    fn accept(&mut self, row: StoredRow<'_>) -> Result<bool> {
        let start = self.rows.len();
        self.decoder.append((row.key, row.value), self.decoder.env.row, &mut self.rows, self.arena)?;
        if let Some(slot) = self.decoder.scan.stored_row_slot {
            self.rows[start + slot] = Datum::Bytes(self.arena.alloc_slice_copy(row.key));
            self.rows[start + slot + 1] = Datum::Bytes(self.arena.alloc_slice_copy(row.value));
        }
        self.memory.resize(self.arena.used_bytes())?;
        self.wanted -= 1;
        Ok(self.wanted > 0)
    }
}
