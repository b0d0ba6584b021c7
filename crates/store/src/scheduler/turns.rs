//! Which threads of long statements may run.
//!
//! There is a seat for each core. With an allowance of 1.5 cores the first seat is always in use, the second rests
//! for as long as it has been used, and the others stay empty. There is no thread to keep time: the last to have
//! joined the queue does it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, MutexGuard};

use super::demand::Demand;
use super::{Group, Scheduler};
use crate::signal::Signal;

/// Long statements get this part of the machine, whatever short ones want.
const LEAST_ALLOWANCE: f64 = 0.25;

/// A seat that could be used for less of the time than this stays empty, and one that need rest less never does.
const NEGLIGIBLE: f64 = 0.1;

/// A short statement that finds every core taken waits about this long.
const BRIEF_TURN: Duration = Duration::from_millis(1);
const FULL_TURN: Duration = Duration::from_millis(4);

/// A turn that has not been given back by now is taken to be blocked.
const LEASE: Duration = Duration::from_millis(20);

/// Within a group, a statement queues as if it had come later by the CPU time that it has had, up to this.
const MAX_HANDICAP: Duration = Duration::from_millis(100);

pub(super) struct Turns {
    pub demand: Demand,
    seats: Vec<Seat>,
    queue: Vec<Request>,
    last_ticket: u64,
}

struct Seat {
    /// The ticket of the thread that has it, and when that got it.
    taken: Option<(u64, Instant)>,
    rests_until: Instant,
}

pub(super) struct Request {
    ticket: u64,
    connection: u32,
    group: Arc<Group>,
    due: Instant,
    bell: Arc<Condvar>,
}

#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub ticket: u64,
    pub ends: Instant,
}

impl Turns {
    pub fn new(cores: usize, now: Instant) -> Self {
        let seats = (0..cores).map(|_| Seat { taken: None, rests_until: now }).collect();
        Self { demand: Demand::new(now), seats, queue: Vec::new(), last_ticket: 0 }
    }

    /// In cores.
    fn allowance(&self, now: Instant) -> f64 {
        let cores = self.seats.len() as f64;
        (cores - self.demand.cores(now)).max(cores * LEAST_ALLOWANCE)
    }

    pub fn idle_cores(&self, now: Instant) -> usize {
        let running = self.seats.iter().filter(|seat| seat.taken.is_some()).count();
        (self.allowance(now).round() as usize).saturating_sub(running + self.queue.len())
    }

    pub fn join(
        &mut self,
        connection: u32,
        group: Arc<Group>,
        cpu_so_far: Duration,
        now: Instant,
    ) -> (u64, Arc<Condvar>) {
        self.last_ticket += 1;
        let (ticket, bell, due) = (self.last_ticket, Arc::default(), now + cpu_so_far.min(MAX_HANDICAP));
        self.queue.push(Request { ticket, connection, group, due, bell: Arc::clone(&bell) });
        (ticket, bell)
    }

    pub fn is_queued(&self, ticket: u64) -> bool {
        self.queue.binary_search_by_key(&ticket, |request| request.ticket).is_ok()
    }

    /// Does nothing if the turn has lapsed.
    pub fn vacate(&mut self, ticket: u64, now: Instant) {
        let allowance = self.allowance(now);
        for (at, seat) in self.seats.iter_mut().enumerate() {
            if let Some((_, since)) = seat.taken.take_if(|(holder, _)| *holder == ticket) {
                let duty = allowance - at as f64;
                let rest = if duty > 1.0 - NEGLIGIBLE { 0.0 } else { 1.0 / duty.max(NEGLIGIBLE) - 1.0 };
                seat.rests_until = now + now.duration_since(since).min(FULL_TURN).mul_f64(rest);
            }
        }
    }

    /// Gives out the seats that can be used now, and says when to try again.
    pub fn deal(&mut self, is_awaited: impl Fn(u32) -> bool, now: Instant) -> Instant {
        let (allowance, mut again) = (self.allowance(now), now + LEASE / 2);
        for (at, seat) in self.seats.iter_mut().enumerate() {
            if seat.taken.is_some_and(|(_, since)| now < since + LEASE) {
                continue;
            }
            let is_allowed = allowance - at as f64 >= NEGLIGIBLE;
            let is_open = is_allowed && seat.rests_until <= now;
            let ranks = self.queue.iter().enumerate().filter_map(|(place, request)| {
                let is_urgent = is_awaited(request.connection);
                (is_open || is_urgent || self.demand.owes(&request.group))
                    .then(|| ((!is_urgent, request.group.standing(), request.due), place))
            });
            seat.taken = ranks.min().map(|(_, place)| {
                let request = self.queue.remove(place);
                request.bell.notify_one();
                (request.ticket, now)
            });
            if is_allowed && !is_open {
                again = again.min(seat.rests_until);
            }
        }
        again
    }

    fn turn_length(&self, now: Instant) -> Duration {
        if self.demand.cores(now) > NEGLIGIBLE { BRIEF_TURN } else { FULL_TURN }
    }
}

impl Scheduler {
    /// Has the keeper of time look again, unless that is the thread with `own_ticket`.
    fn deal(&self, turns: &mut Turns, own_ticket: Option<u64>, now: Instant) -> Instant {
        let awaited = self.awaited.lock();
        let again = turns.deal(|connection| awaited.contains_key(&connection), now);
        if let Some(keeper) = turns.queue.last().filter(|keeper| Some(keeper.ticket) != own_ticket) {
            keeper.bell.notify_one();
        }
        again
    }

    /// Gives back the `last` turn and waits for the next. `None` if the statement must stop.
    pub(super) fn next_turn(&self, signal: &Signal, group: Arc<Group>, last: Option<Turn>) -> Option<Turn> {
        let mut turns = self.turns.lock();
        let mut now = Instant::now();
        last.into_iter().for_each(|last| turns.vacate(last.ticket, now));
        let (ticket, bell) = turns.join(signal.number(), group, signal.cpu_time(), now);
        while turns.is_queued(ticket) {
            if signal.ensure_not_stopped().is_err() {
                turns.queue.retain(|request| request.ticket != ticket);
                self.deal(&mut turns, None, now);
                return None;
            }
            let keeps_time = turns.queue.last().is_some_and(|request| request.ticket == ticket);
            let again = keeps_time.then(|| self.deal(&mut turns, Some(ticket), now));
            if turns.is_queued(ticket) {
                sleep(&bell, &mut turns, again.into_iter().chain(signal.deadline()).min());
                now = Instant::now();
            }
        }
        Some(Turn { ticket, ends: now + turns.turn_length(now) })
    }

    pub(super) fn give_back(&self, turn: Turn) {
        let (mut turns, now) = (self.turns.lock(), Instant::now());
        turns.vacate(turn.ticket, now);
        self.deal(&mut turns, None, now);
    }

    /// Wakes a connection's threads that wait for a turn, to see why they must stop.
    pub(crate) fn rouse(&self, connection: u32) {
        for request in self.turns.lock().queue.iter().filter(|request| request.connection == connection) {
            request.bell.notify_one();
        }
    }
}

fn sleep(bell: &Condvar, turns: &mut MutexGuard<'_, Turns>, until: Option<Instant>) {
    match until {
        Some(until) => drop(bell.wait_until(turns, until)),
        None => bell.wait(turns),
    }
}
