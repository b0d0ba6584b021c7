//! Rows that are kept in order, and the way from packed rows back to batches.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use varve_types::{Datum, Result};

use super::{Spool, SpoolReader, pack, unpack, unpack_copy};
use crate::arena::Arena;
use crate::exec::{BATCH_BYTES, BATCH_ROWS, Consumer, Env};

/// Any number of rows, which outlive the batches that they came in.
pub(in crate::exec) struct Rows {
    width: usize,
    spool: Spool,
}

impl Rows {
    #[inline]
    pub fn new(width: usize) -> Self {
        Self { width, spool: Spool::default() }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spool.len()
    }

    #[inline]
    pub fn push(&mut self, batch: &[Datum<'_>], env: Env<'_, '_>) -> Result<()> {
        batch.chunks_exact(self.width).try_for_each(|row| self.spool.push(env.state, |out| pack(row, out)))
    }

    #[inline]
    pub fn reader(&self) -> RowReader<'_> {
        RowReader { records: self.spool.reader(), width: self.width }
    }

    /// Says whether `out` wants more.
    pub fn give(&self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool> {
        let (mut records, mut outbox) = (self.spool.reader(), Outbox::new(out));
        for at in 0..self.len() {
            env.check_interrupt()?;
            if !outbox.push_packed(records.get(at)?)? {
                return Ok(false);
            }
        }
        outbox.flush()
    }
}

pub(in crate::exec) struct RowReader<'r> {
    records: SpoolReader<&'r Spool>,
    width: usize,
}

impl RowReader<'_> {
    #[inline]
    pub fn row<'a>(&mut self, at: usize, arena: &'a Bump) -> Result<&'a [Datum<'a>]> {
        let mut row = ArenaVec::with_capacity_in(self.width, arena);
        row.extend(unpack_copy(self.records.get(at)?, arena));
        Ok(row.into_bump_slice())
    }
}

/// Gathers rows that do not last into batches. Each method says whether the consumer wants more.
pub(in crate::exec) struct Outbox<'c> {
    packed: Vec<u8>,
    rows: usize,
    out: Consumer<'c>,
}

impl<'c> Outbox<'c> {
    #[inline]
    pub fn new(out: Consumer<'c>) -> Self {
        Self { packed: Vec::new(), rows: 0, out }
    }

    #[inline]
    pub fn push(&mut self, row: &[Datum<'_>]) -> Result<bool> {
        pack(row, &mut self.packed);
        self.count_row()
    }

    #[inline]
    pub fn push_packed(&mut self, row: &[u8]) -> Result<bool> {
        self.packed.extend_from_slice(row);
        self.count_row()
    }

    #[inline]
    fn count_row(&mut self) -> Result<bool> {
        self.rows += 1;
        if self.rows < BATCH_ROWS && self.packed.len() < BATCH_BYTES / 4 { Ok(true) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(true);
        }
        let arena = Arena::new();
        let wants_more = (self.out)(&unpack(&self.packed, &arena).collect::<Vec<_>>());
        self.packed.clear();
        wants_more
    }
}
