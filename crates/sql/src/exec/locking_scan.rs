//! Reads a table and locks its rows. A lock wait cannot be suspended, so rows are gathered a stretch at a time.

use bumpalo::collections::Vec as ArenaVec;
use varve_store::{LockMode, LockingRead, OnConflict, Reads, RowVisitor, ScanSpec, StoredRow};
use varve_types::{Datum, Result};

use super::decoder::Decoder;
use super::{ALL, BATCH_ROWS, Consumer};
use crate::arena::Arena;

/// A stretch is passed on when it takes this much memory.
const STRETCH_BYTES: usize = 256 << 10;

pub(super) fn run(
    decoder: &Decoder<'_, '_>,
    reads: &Reads<'_>,
    (spec, mode, on_conflict): (ScanSpec<'_>, LockMode, OnConflict),
    mut wanted: usize,
    out: Consumer<'_>,
) -> Result<()> {
    // Whoever takes the rows may stop at any, and those after it must not be locked.
    let is_in_turn = decoder.scan.locks_in_turn && wanted == ALL;
    let request = LockingRead { mode, on_conflict, may_stop: is_in_turn || wanted != ALL };
    let (mut read, mut arena, mut scratch) = (reads.locking_scan(spec, request), Arena::new(), Arena::new());
    let width = decoder.scan.width;
    loop {
        let (rows, limit) = (ArenaVec::new_in(&arena), if is_in_turn { 1 } else { wanted });
        let mut stretch = Stretch { decoder, scratch: &mut scratch, arena: &arena, rows, wanted: limit };
        let mut has_more = true;
        while has_more && stretch.wanted > 0 && !stretch.is_full() {
            has_more = read.advance(&mut stretch)?;
        }
        for batch in stretch.rows.chunks(BATCH_ROWS * width) {
            if !out(batch)? {
                return Ok(());
            }
        }
        if wanted != ALL {
            wanted = stretch.wanted;
        }
        if !has_more || wanted == 0 {
            return Ok(());
        }
        drop(stretch);
        arena.reset();
    }
}

struct Stretch<'s, 'a, 't> {
    decoder: &'s Decoder<'a, 't>,
    scratch: &'s mut Arena,
    arena: &'s Arena,
    rows: ArenaVec<'s, Datum<'s>>,
    wanted: usize,
}

impl RowVisitor for Stretch<'_, '_, '_> {
    fn matches(&mut self, row: StoredRow<'_>) -> Result<bool> {
        self.scratch.reset();
        self.decoder.env.count_read(1);
        self.decoder.passes((row.key, row.value), self.decoder.env.row, self.scratch)
    }

    fn accept(&mut self, row: StoredRow<'_>) -> Result<bool> {
        let start = self.rows.len();
        self.decoder.append((row.key, row.value), self.decoder.env.row, &mut self.rows, self.arena)?;
        if let Some(slot) = self.decoder.scan.stored_row_slot {
            self.rows[start + slot] = Datum::Bytes(self.arena.alloc_slice_copy(row.key));
            self.rows[start + slot + 1] = Datum::Bytes(self.arena.alloc_slice_copy(row.value));
        }
        self.wanted -= 1;
        Ok(self.wanted > 0)
    }

    #[inline]
    fn is_full(&self) -> bool {
        !self.rows.is_empty() && self.arena.used_bytes() >= STRETCH_BYTES
    }
}
