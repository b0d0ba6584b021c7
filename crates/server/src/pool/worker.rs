//! A worker's life: poll, run a turn, and rest while there are too many.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use rustix::buffer::spare_capacity;
use rustix::event::Timespec;
use rustix::event::epoll::{self, Event, EventFlags};
use rustix::io::retry_on_intr;

use super::{BELL, Context, Next, Pool, State, Task};

const EVENTS_PER_POLL: usize = 64;

/// Tasks that keep the queue from emptying cannot hide new requests for longer than this.
const MAX_TURNS_BETWEEN_POLLS: usize = 2 * EVENTS_PER_POLL;

/// How long a spare worker waits to be needed.
const SPARE_LIFE: Duration = Duration::from_secs(30);

thread_local! {
    /// This thread's place in [`State::workers`], if it is a worker.
    static NUMBER: Cell<Option<usize>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    /// No thread has this place.
    Vacant,
    BetweenTurns,
    Running {
        seen_by_monitor: bool,
    },
    /// In a turn, and no longer counted as active.
    Replaced,
}

type Locked<'a, T> = MutexGuard<'a, State<T>>;

impl<T: Task> Pool<T> {
    #[cold]
    pub(super) fn add_worker(self: &Arc<Self>, state: &mut State<T>) {
        if state.spares > 0 {
            state.spares -= 1;
            state.calls += 1;
            state.active += 1;
            self.spare_wanted.notify_one();
            return;
        }
        let result = self.spawn_worker(state);
        if let Err(reason) = &result
            && !state.short_of_threads
        {
            tracing::warn!(
                "statements must wait for a thread: {reason}; look for blocked ones in SHOW PROCESSLIST"
            );
        }
        state.short_of_threads = result.is_err();
    }

    fn spawn_worker(self: &Arc<Self>, state: &mut State<T>) -> Result<(), String> {
        let places = &mut state.workers;
        let number = places.iter().position(|&place| place == Activity::Vacant).unwrap_or(places.len());
        if number == self.limits.threads {
            return Err(format!("all {number} are in use"));
        }
        let pool = Arc::clone(self);
        let builder =
            std::thread::Builder::new().name("worker".into()).stack_size(varve_types::SQL_STACK_BYTES);
        builder.spawn(move || pool.work(number)).map_err(|error| error.to_string())?;
        places.resize(places.len().max(number + 1), Activity::Vacant);
        places[number] = Activity::BetweenTurns;
        state.active += 1;
        Ok(())
    }

    /// Does nothing on a thread that is not a worker in a turn.
    pub(super) fn replace_current_worker(self: &Arc<Self>) {
        let Some(number) = NUMBER.get() else { return };
        let mut state = self.state.lock();
        if matches!(state.workers[number], Activity::Running { .. }) {
            state.workers[number] = Activity::Replaced;
            state.active -= 1;
            self.replaced.fetch_add(1, Ordering::Relaxed);
            self.dispatch(&mut state);
        }
    }

    fn work(self: Arc<Self>, number: usize) {
        NUMBER.set(Some(number));
        let mut scratch = T::Scratch::default();
        let mut events = Vec::with_capacity(EVENTS_PER_POLL);
        let mut state = self.state.lock();
        while !state.closed {
            if state.active > self.limits.active {
                if !self.rest(&mut state) {
                    break;
                }
                continue;
            }
            if state.queue.is_empty()
                || state.turns_since_poll >= MAX_TURNS_BETWEEN_POLLS
                || state.queue.lacks_favourite()
            {
                self.poll(&mut state, &mut events);
            }
            if let Some(token) = state.queue.pop() {
                self.run_turn(&mut state, number, token, &mut scratch);
            }
        }
        state.workers[number] = Activity::Vacant;
        if state.closed {
            // Each worker that leaves wakes the next.
            self.ring(&mut state);
        }
    }

    /// Parks as a spare. False if nobody called for one in time.
    fn rest(self: &Arc<Self>, state: &mut Locked<'_, T>) -> bool {
        state.active -= 1;
        self.dispatch(state);
        state.spares += 1;
        let deadline = Instant::now() + SPARE_LIFE;
        self.spare_wanted.wait_while_until(state, |state| state.calls == 0 && !state.closed, deadline);
        let called = state.calls > 0;
        *if called { &mut state.calls } else { &mut state.spares } -= 1;
        called
    }

    /// Queues the tasks that have events. Sleeps only if the queue is empty.
    fn poll(&self, state: &mut Locked<'_, T>, events: &mut Vec<Event>) {
        let timeout = (!state.queue.is_empty()).then(Timespec::default);
        state.turns_since_poll = 0;
        state.polling += 1;
        MutexGuard::unlocked(state, || {
            retry_on_intr(|| epoll::wait(&self.epoll, spare_capacity(events), timeout.as_ref()))
                .expect("waiting on a valid epoll cannot fail")
        });
        state.polling -= 1;
        for Event { flags, data, .. } in events.drain(..) {
            match data.u64() {
                BELL => state.bell_rung = false,
                token => state.wake(token, |events| {
                    events.readable = true;
                    events.peer_closed |=
                        flags.intersects(EventFlags::RDHUP | EventFlags::HUP | EventFlags::ERR);
                }),
            }
        }
    }

    fn run_turn(
        self: &Arc<Self>,
        state: &mut Locked<'_, T>,
        number: usize,
        token: u64,
        scratch: &mut T::Scratch,
    ) {
        let entry = state.tasks.get_mut(&token).expect("a queued task exists");
        let mut task = entry.task.take().expect("a queued task is not running");
        let events = std::mem::take(&mut entry.events);
        entry.woken = false;
        state.workers[number] = Activity::Running { seen_by_monitor: false };
        state.turns_since_poll += 1;
        state.turn_since_tick = true;
        if std::mem::take(&mut state.monitor_dozing) {
            self.monitor_wanted.notify_one();
        }
        self.dispatch(state);

        let survivor = MutexGuard::unlocked(state, || {
            let context = Context { pool: self, token };
            let next = contain_panic(|| task.run(events, scratch, &context)).unwrap_or_else(|| {
                *scratch = T::Scratch::default();
                Next::End
            });
            if matches!(next, Next::End) {
                // Ending a task can be long work too, such as a rollback.
                contain_panic(|| drop(task));
                return None;
            }
            Some((task, next))
        });

        if std::mem::replace(&mut state.workers[number], Activity::BetweenTurns) == Activity::Replaced {
            self.replaced.fetch_sub(1, Ordering::Relaxed);
            state.active += 1;
        }
        let Some((task, next)) = survivor else {
            state.tasks.remove(&token);
            if state.tasks.is_empty() {
                self.all_tasks_ended.notify_all();
            }
            return;
        };
        let state = &mut **state;
        let entry = state.tasks.get_mut(&token).expect("only its own turn removes a task");
        task.update_group(&mut entry.group);
        entry.task = Some(task);
        match next {
            Next::Wait(timeout) => entry.seconds_left = timeout.map(|timeout| timeout.as_secs()),
            _ => entry.woken = true,
        }
        if entry.woken {
            state.queue.push(token, &entry.group);
        }
    }
}

/// Runs one connection's work, so that a bug in it ends only that connection.
#[inline]
pub(crate) fn contain_panic<R>(work: impl FnOnce() -> R) -> Option<R> {
    let result = catch_unwind(AssertUnwindSafe(work));
    result
        .inspect_err(|_| {
            tracing::error!(
                "after that panic, a connection is closed and its transaction rolled back; the others go on"
            )
        })
        .ok()
}
