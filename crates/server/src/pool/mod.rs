//! The threads that poll sockets and run what arrives on them.
//!
//! All sockets are in one edge-triggered epoll. A worker with nothing to do polls it, queues the
//! tasks that have events and runs the first itself, so a request is never handed to another
//! thread. One poll serves many requests under load, and the queue is shared, so that a long turn
//! holds up no other task.
//!
//! One worker for each core is *active*. A worker that blocks, or that the monitor finds in a long
//! turn, stops counting until its turn ends, and a spare or a new thread takes its place. Once too many have
//! been replaced the pool is *crowded*, and tasks must not block, so that there is a thread for whoever they wait for.
//!
//! Invariants, under the one mutex:
//! - A task is idle, queued or running. Events that come while it runs queue it again afterwards.
//! - While a task is queued, no worker sleeps in the poll unless a wake-up is on its way.
//! - While nobody polls, as many workers are active as the limits allow.

mod monitor;
mod queue;
#[cfg(test)]
mod tests;
mod worker;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex};
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{EventfdFlags, eventfd};
use varve_sql::{Group, GroupDef, WaitObserver};

use queue::Queue;
use worker::Activity;
pub(crate) use worker::contain_panic;

/// The token of the event counter that wakes a poller. Tasks count from the next.
const BELL: u64 = 0;

/// Something that waits on a socket and is run in turns.
pub(crate) trait Task: AsFd + Send + Sized + 'static {
    /// Memory that belongs to the worker and is lent for a turn.
    type Scratch: Default;

    /// May be called with no cause. A panic drops the task and harms no other.
    fn run(&mut self, events: Events, scratch: &mut Self::Scratch, context: &Context<'_, Self>) -> Next;

    /// Says, after each turn, in whose lane it is to queue.
    fn update_group(&self, _: &mut Arc<Group>) {}
}

/// What has happened since a task's last turn began. Each is reported once.
#[derive(Clone, Copy, Default)]
pub(crate) struct Events {
    pub readable: bool,
    pub peer_closed: bool,
    pub timed_out: bool,
}

pub(crate) enum Next {
    /// Until an event or a [`Context::waker`]. The timeout may come a second late.
    Wait(Option<Duration>),
    /// There is more to do, after others have had a turn.
    Yield,
    End,
}

/// What a task can ask of the pool during its turn.
pub(crate) struct Context<'a, T> {
    pool: &'a Arc<Pool<T>>,
    token: u64,
}

impl<T: Task> Context<'_, T> {
    /// Gives the task another turn, from any thread.
    pub fn waker(&self) -> impl FnOnce() + Send + 'static {
        let (pool, token) = (Arc::clone(self.pool), self.token);
        move || {
            let mut state = pool.state.lock();
            state.wake(token, |_| ());
            pool.dispatch(&mut state);
        }
    }

    /// For a task that ends while its socket lives on.
    pub fn stop_watching(&self, socket: impl AsFd) {
        epoll::delete(&self.pool.epoll, socket).expect("a task's socket is in the epoll");
    }

    pub fn about_to_block(&self) {
        varve_sql::step_aside();
        self.pool.replace_current_worker();
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.pool.replaced.load(Ordering::Relaxed) >= self.pool.limits.blocked
    }

    /// Whether the task should end as soon as it can.
    #[inline]
    pub fn is_stopping(&self) -> bool {
        self.pool.stopping.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub active: usize,
    /// So many replaced workers make the pool crowded.
    pub blocked: usize,
    pub threads: usize,
}

pub(crate) struct Pool<T> {
    limits: Limits,
    epoll: OwnedFd,
    bell: OwnedFd,
    stopping: AtomicBool,
    /// How many workers are [`Activity::Replaced`].
    replaced: AtomicUsize,
    /// For tasks that name none.
    default_group: Arc<Group>,
    state: Mutex<State<T>>,
    spare_wanted: Condvar,
    monitor_wanted: Condvar,
    all_tasks_ended: Condvar,
}

struct State<T> {
    tasks: HashMap<u64, Entry<T>>,
    last_token: u64,
    queue: Queue,
    /// A place for each thread, by its number.
    workers: Vec<Activity>,
    active: usize,
    polling: usize,
    /// Parked workers that nobody has called for yet.
    spares: usize,
    /// Calls for a spare that none has answered yet.
    calls: usize,
    turns_since_poll: usize,
    turn_since_tick: bool,
    bell_rung: bool,
    monitor_dozing: bool,
    short_of_threads: bool,
    closed: bool,
}

struct Entry<T> {
    /// Absent while a worker runs it.
    task: Option<Box<T>>,
    events: Events,
    /// Whether it is owed a turn. Unless it is running, it is then in the queue.
    woken: bool,
    seconds_left: Option<u64>,
    group: Arc<Group>,
}

impl<T> State<T> {
    /// Does nothing for a task that has ended.
    #[inline]
    fn wake(&mut self, token: u64, note: impl FnOnce(&mut Events)) {
        let Some(entry) = self.tasks.get_mut(&token) else { return };
        note(&mut entry.events);
        if !std::mem::replace(&mut entry.woken, true) && entry.task.is_some() {
            self.queue.push(token, &entry.group);
        }
    }
}

impl<T: Task> Pool<T> {
    pub fn start(limits: Limits) -> io::Result<Arc<Self>> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        // Each write is an edge of its own, so the counter never needs reading.
        epoll::add(&epoll, &bell, EventData::new_u64(BELL), EventFlags::IN | EventFlags::ET)?;
        let state = State {
            tasks: HashMap::default(),
            last_token: BELL,
            queue: Queue::default(),
            workers: Vec::new(),
            active: 0,
            polling: 0,
            spares: 0,
            calls: 0,
            turns_since_poll: 0,
            turn_since_tick: false,
            bell_rung: false,
            monitor_dozing: false,
            short_of_threads: false,
            closed: false,
        };
        let pool = Arc::new(Pool {
            limits,
            epoll,
            bell,
            stopping: AtomicBool::new(false),
            replaced: AtomicUsize::new(0),
            default_group: Group::new(GroupDef::default()),
            state: Mutex::new(state),
            spare_wanted: Condvar::new(),
            monitor_wanted: Condvar::new(),
            all_tasks_ended: Condvar::new(),
        });
        pool.start_monitor()?;
        Ok(pool)
    }

    /// Takes a task and gives it a first turn.
    pub fn add(self: &Arc<Self>, task: T) -> io::Result<()> {
        let mut state = self.state.lock();
        state.last_token += 1;
        let token = state.last_token;
        let interest = EventFlags::IN | EventFlags::RDHUP | EventFlags::ET;
        epoll::add(&self.epoll, &task, EventData::new_u64(token), interest)?;
        let mut group = Arc::clone(&self.default_group);
        task.update_group(&mut group);
        let (task, events) = (Some(Box::new(task)), Events::default());
        let entry = Entry { task, events, woken: false, seconds_left: None, group };
        state.tasks.insert(token, entry);
        state.wake(token, |_| ());
        self.dispatch(&mut state);
        Ok(())
    }

    pub fn wait_observer(self: &Arc<Self>) -> Arc<dyn WaitObserver> {
        Arc::new(Observer(Arc::downgrade(self)))
    }

    /// Asks every task to end, waits until all have, and lets the threads go.
    pub fn stop(self: &Arc<Self>) {
        let mut state = self.state.lock();
        self.stopping.store(true, Ordering::Relaxed);
        for token in state.tasks.keys().copied().collect::<Vec<_>>() {
            state.wake(token, |_| ());
        }
        self.dispatch(&mut state);
        self.all_tasks_ended.wait_while(&mut state, |state| !state.tasks.is_empty());
        state.closed = true;
        self.ring(&mut state);
        self.spare_wanted.notify_all();
        self.monitor_wanted.notify_all();
    }

    /// Restores the invariants after a change to the queue or to the workers.
    #[inline]
    fn dispatch(self: &Arc<Self>, state: &mut State<T>) {
        if state.polling > 0 {
            if !state.queue.is_empty() {
                self.ring(state);
            }
        } else if state.active < self.limits.active {
            self.add_worker(state);
        }
    }

    /// Wakes one poller.
    fn ring(&self, state: &mut State<T>) {
        if !std::mem::replace(&mut state.bell_rung, true) {
            rustix::io::write(&self.bell, &1u64.to_ne_bytes()).expect("a 64-bit counter does not fill up");
        }
    }
}

/// Weak, because the pool's tasks own the store that owns this.
struct Observer<T>(Weak<Pool<T>>);

impl<T: Task> WaitObserver for Observer<T> {
    fn begin_wait(&self) {
        if let Some(pool) = self.0.upgrade() {
            pool.replace_current_worker();
        }
    }

    /// The worker counts again only when its turn ends: until then it could not poll anyway.
    fn end_wait(&self) {}
}
