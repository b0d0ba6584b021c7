//! Rows that a statement has read and has yet to write. They come back once, in order.

use bumpalo::collections::Vec as ArenaVec;
use varve_types::{Datum, Result};

use super::spill::{Spool, pack, unpack};
use crate::arena::Arena;
use crate::session::State;

/// With fewer rows it reports no progress.
const REPORTED_ROWS: u64 = 1024;
/// The first rows are kept as they are up to this size, so that a small statement calls no allocator.
const UNPACKED_BYTES: usize = 8 << 10;

pub(crate) struct Backlog<'s> {
    state: &'s State,
    kept: &'s Arena,
    first: ArenaVec<'s, &'s [Datum<'s>]>,
    rest: Spool,
    widest: usize,
}

impl<'s> Backlog<'s> {
    #[inline]
    pub fn new(state: &'s State, kept: &'s Arena) -> Self {
        Self { state, kept, first: ArenaVec::new_in(kept), rest: Spool::default(), widest: 0 }
    }

    #[inline]
    pub fn len(&self) -> u64 {
        (self.first.len() + self.rest.len()) as u64
    }

    #[inline]
    pub fn push(&mut self, row: &[Datum<'_>]) -> Result<()> {
        let kept = self.kept;
        if self.rest.len() == 0 && (self.first.is_empty() || kept.used_bytes() < UNPACKED_BYTES) {
            self.first.push(kept.alloc_slice_fill_iter(row.iter().map(|value| value.copy_into(kept))));
            return Ok(());
        } else if self.len() == REPORTED_ROWS {
            self.state.connection.signal.progress().stage("reading rows");
        }
        self.widest = self.widest.max(row.len());
        self.rest.push(self.state, |out| pack(row, out))
    }

    /// Each row comes with an arena that lasts as long as it does.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(&[Datum<'_>], &Arena) -> Result<()>) -> Result<()> {
        let (signal, mut arena, mut records) =
            (&self.state.connection.signal, Arena::new(), self.rest.reader());
        let progress = (self.len() > REPORTED_ROWS).then(|| signal.progress());
        if let Some(progress) = progress {
            progress.stage("writing rows");
            progress.expect(self.len());
            progress.advance(self.first.len() as u64);
        }
        for row in &self.first {
            signal.check()?;
            arena.reset();
            visit(row, &arena)?;
        }
        for at in 0..self.rest.len() {
            signal.check()?;
            progress.into_iter().for_each(|progress| progress.advance(1));
            arena.reset();
            let mut row = ArenaVec::with_capacity_in(self.widest, &arena);
            row.extend(unpack(records.get(at)?, &arena));
            visit(&row, &arena)?;
        }
        Ok(())
    }
}
