//! The order among the batches that workers are applying.
//!
//! A batch starts when every earlier one that touches the same rows is done, and commits after all earlier ones have.
//! The oldest is therefore never held up by another, but for a lock that nothing foretold: see [`Turn::GiveWay`].

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use varve_sql::Footprint;
use varve_store::Signal;

/// How often a batch that waits for its turn looks whether it is in the way.
const LOOK: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Schedule {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    batches: VecDeque<Scheduled>,
    entered: u64,
    /// The number of the batch that commits next.
    turn: u64,
    /// What is known of those that have not been entered.
    rest: Backlog,
    is_over: bool,
}

/// The transactions that are yet to be applied.
#[derive(Clone, Copy, Default)]
pub(super) enum Backlog {
    #[default]
    Unknown,
    /// The source committed the oldest at about this time.
    Since(u64),
    Empty,
}

struct Scheduled {
    number: u64,
    /// Absent if it may touch anything.
    footprint: Option<Footprint>,
    /// When the source committed its first transaction.
    micros: Option<u64>,
    worker: Arc<Signal>,
}

#[derive(Clone, Copy)]
pub(super) struct Ticket {
    number: u64,
    /// The batches up to this must be done before it starts.
    follows: Option<u64>,
}

impl Ticket {
    pub fn behind_all(self) -> Self {
        Self { follows: self.number.checked_sub(1), ..self }
    }
}

#[derive(PartialEq)]
pub(super) enum Turn {
    Come,
    /// The batch whose turn it is waits for a lock, which may be ours. Undo everything and try again later.
    GiveWay,
    Over,
}

impl Schedule {
    pub fn enter(&self, footprint: Option<Footprint>, micros: Option<u64>, worker: &Arc<Signal>) -> Ticket {
        let mut state = self.state.lock();
        let conflicts = |other: &&Scheduled| {
            footprint.as_ref().zip(other.footprint.as_ref()).is_none_or(|(a, b)| a.overlaps(b))
        };
        let ticket = Ticket {
            number: state.entered,
            follows: state.batches.iter().rfind(conflicts).map(|it| it.number),
        };
        state.entered += 1;
        state.rest = micros.map_or(Backlog::Unknown, Backlog::Since);
        state.batches.push_back(Scheduled {
            number: ticket.number,
            footprint,
            micros,
            worker: Arc::clone(worker),
        });
        ticket
    }

    /// False if the applier is stopping.
    pub fn await_start(&self, ticket: Ticket) -> bool {
        let mut state = self.state.lock();
        let must_wait =
            |state: &mut State| state.batches.front().is_some_and(|it| Some(it.number) <= ticket.follows);
        self.changed.wait_while(&mut state, |state| !state.is_over && must_wait(state));
        !state.is_over
    }

    pub fn await_turn(&self, ticket: Ticket, holds_locks: bool) -> Turn {
        let mut state = self.state.lock();
        loop {
            if state.is_over {
                return Turn::Over;
            } else if state.turn == ticket.number {
                return Turn::Come;
            } else if !holds_locks {
                self.changed.wait(&mut state);
            } else if self.changed.wait_for(&mut state, LOOK).timed_out()
                && state.batches.iter().any(|it| it.number == state.turn && it.worker.waits_for_lock())
            {
                return Turn::GiveWay;
            }
        }
    }

    /// The batch has its place in the log, so the next can take its own and share the sync.
    pub fn pass_turn(&self) {
        self.state.lock().turn += 1;
        self.changed.notify_all();
    }

    /// The batch has been published, and so have all before it.
    pub fn leave(&self, ticket: Ticket) {
        let mut state = self.state.lock();
        let done = state.batches.partition_point(|it| it.number <= ticket.number);
        let _freed: Vec<_> = state.batches.drain(..done).collect();
        drop(state);
        self.changed.notify_all();
    }

    pub fn end(&self) {
        self.state.lock().is_over = true;
        self.changed.notify_all();
    }

    /// All that has been received has been entered.
    pub fn note_no_more(&self) {
        self.state.lock().rest = Backlog::Empty;
    }

    pub fn backlog(&self) -> Backlog {
        let state = self.state.lock();
        state.batches.front().and_then(|oldest| oldest.micros).map_or(state.rest, Backlog::Since)
    }
}
