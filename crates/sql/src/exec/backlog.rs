//! Rows that a statement has read and has yet to write. They come back once, in order.

use bumpalo::collections::Vec as ArenaVec;
use varve_types::{Datum, Result};

use super::spill::{Spool, pack, unpack};
use crate::arena::Arena;
use crate::session::State;

/// With fewer rows it reports no progress.
const REPORTED_ROWS: usize = 1024;

pub(crate) struct Backlog<'s> {
    state: &'s State,
    rows: Spool,
    widest: usize,
}

impl<'s> Backlog<'s> {
    #[inline]
    pub fn new(state: &'s State) -> Self {
        Self { state, rows: Spool::default(), widest: 0 }
    }

    #[inline]
    pub fn len(&self) -> u64 {
        self.rows.len() as u64
    }

    #[inline]
    pub fn push(&mut self, row: &[Datum<'_>]) -> Result<()> {
        if self.rows.len() == REPORTED_ROWS {
            self.state.connection.signal.progress().stage("reading rows");
        }
        self.widest = self.widest.max(row.len());
        self.rows.push(self.state, |out| pack(row, out))
    }

    /// Each row comes with an arena that lasts as long as it does.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(&[Datum<'_>], &Arena) -> Result<()>) -> Result<()> {
        let (signal, mut arena, mut records) =
            (&self.state.connection.signal, Arena::new(), self.rows.reader());
        let progress = (self.rows.len() > REPORTED_ROWS).then(|| signal.progress());
        if let Some(progress) = progress {
            progress.stage("writing rows");
            progress.expect(self.len());
        }
        for at in 0..self.rows.len() {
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
