//! Hands out a dump's work. One worker at a time finds where a table's next chunk ends, and then dumps that chunk while
//! another finds the next. So chunks are even however the keys are spread, and each is read while it is in the cache.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::journal::{Chunk, Chunks};
use super::table::Table;
use crate::archive::Result;
use crate::archive::threads::Crew;

const LOOK_PERIOD: Duration = Duration::from_millis(100);

pub enum Task {
    /// All that is left of a table. Whoever takes it must call [`Queue::put_back`], or fail.
    Cut(Chunk),
    Dump(Chunk),
}

pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    uncut: VecDeque<Chunk>,
    /// By an earlier run.
    cut: VecDeque<Chunk>,
    cutters: usize,
}

/// The rest of a table, after `last` or from its start.
pub fn rest_of(table: usize, last: Option<&Chunk>) -> Option<Chunk> {
    let (number, after) = match last {
        None => (0, None),
        Some(last) => (last.id.1 + 1, Some(last.through.clone()?)),
    };
    Some(Chunk { id: (table, number), after, through: None, written: None, is_of_earlier_snapshot: false })
}

impl Queue {
    pub fn new(tables: &[Table], chunks: &Chunks) -> Self {
        let last_of = |table| chunks.range((table, 0)..(table + 1, 0)).next_back().map(|(_, chunk)| chunk);
        let mut uncut: Vec<Chunk> = (0..tables.len()).filter_map(|at| rest_of(at, last_of(at))).collect();
        // What cannot be shared starts first, so that it does not end last.
        uncut.sort_by_key(|chunk| {
            (tables[chunk.id.0].can_be_cut(), Reverse(tables[chunk.id.0].estimated_rows))
        });
        let state = State { uncut: uncut.into(), cut: chunks.values().cloned().collect(), cutters: 0 };
        Self { state: state.into(), changed: Condvar::new() }
    }

    /// `None` when all has been handed out.
    pub fn take(&self, crew: &Crew<'_>) -> Result<Option<Task>> {
        let mut state = self.state.lock();
        loop {
            crew.check()?;
            if let Some(chunk) = state.cut.pop_front() {
                return Ok(Some(Task::Dump(chunk)));
            } else if let Some(rest) = state.uncut.pop_front() {
                state.cutters += 1;
                return Ok(Some(Task::Cut(rest)));
            } else if state.cutters == 0 {
                return Ok(None);
            }
            self.changed.wait_for(&mut state, LOOK_PERIOD);
        }
    }

    pub fn put_back(&self, rest: Option<Chunk>) {
        let mut state = self.state.lock();
        state.cutters -= 1;
        rest.into_iter().for_each(|rest| state.uncut.push_front(rest));
        self.changed.notify_all();
    }
}
