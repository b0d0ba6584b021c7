use std::io::{ErrorKind, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use super::*;

type Waker = Box<dyn FnOnce() + Send>;

/// Obeys one byte at a time, and echoes it when done.
struct Puppet {
    socket: UnixStream,
    gate: Arc<Mutex<()>>,
    wakers: mpsc::Sender<Waker>,
    parked: bool,
    restless: bool,
    timeout: Option<Duration>,
}

const ECHO: u8 = b'e';
const BLOCK_AT_GATE: u8 = b'b';
const BLOCK_UNANNOUNCED: u8 = b'u';
const PARK: u8 = b'k';
const PANIC: u8 = b'p';
const YIELD_FOR_EVER: u8 = b'y';
const TIME_OUT: u8 = b't';
/// Sent by a puppet that is about to block.
const BLOCKING: u8 = b'.';

impl AsFd for Puppet {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Task for Puppet {
    type Scratch = ();

    fn run(&mut self, events: Events, (): &mut (), context: &Context<'_, Self>) -> Next {
        if context.is_stopping() || events.timed_out || events.peer_closed {
            return Next::End;
        }
        if !events.readable && std::mem::take(&mut self.parked) {
            self.socket.write_all(&[PARK]).unwrap();
        }
        let mut order = [0];
        while self.socket.read(&mut order).map_err(|error| error.kind()) != Err(ErrorKind::WouldBlock) {
            match order[0] {
                BLOCK_AT_GATE | BLOCK_UNANNOUNCED => {
                    if order == [BLOCK_AT_GATE] {
                        context.about_to_block();
                    }
                    self.socket.write_all(&[BLOCKING]).unwrap();
                    drop(self.gate.lock());
                }
                PARK => {
                    self.parked = true;
                    self.wakers.send(Box::new(context.waker())).unwrap();
                    continue;
                }
                PANIC => panic!("as ordered"),
                YIELD_FOR_EVER => self.restless = true,
                TIME_OUT => self.timeout = Some(Duration::ZERO),
                _ => {}
            }
            self.socket.write_all(&order).unwrap();
        }
        if self.restless { Next::Yield } else { Next::Wait(self.timeout) }
    }
}

struct Stage {
    pool: Arc<Pool<Puppet>>,
    gate: Arc<Mutex<()>>,
    wakers: (mpsc::Sender<Waker>, mpsc::Receiver<Waker>),
}

impl Stage {
    fn new(active: usize, threads: usize) -> Stage {
        let pool = Pool::start(Limits { active, blocked: threads, threads }).unwrap();
        Stage { pool, gate: Arc::default(), wakers: mpsc::channel() }
    }

    fn order(&self, order: u8) -> UnixStream {
        let (mut ours, socket) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        socket.set_nonblocking(true).unwrap();
        let (gate, wakers) = (Arc::clone(&self.gate), self.wakers.0.clone());
        self.pool
            .add(Puppet { socket, gate, wakers, parked: false, restless: false, timeout: None })
            .unwrap();
        ours.write_all(&[order]).unwrap();
        ours
    }
}

/// `None` if the task has ended.
fn answer(mut socket: &UnixStream) -> Option<u8> {
    let mut byte = [0];
    (socket.read(&mut byte).unwrap() == 1).then_some(byte[0])
}

#[test]
fn no_event_is_lost_between_workers() {
    let stage = Stage::new(3, 8);
    std::thread::scope(|scope| {
        for mut socket in (0..8).map(|_| stage.order(ECHO)) {
            scope.spawn(move || {
                for _ in 0..2000 {
                    assert_eq!(answer(&socket), Some(ECHO));
                    socket.write_all(&[ECHO]).unwrap();
                }
                assert_eq!(answer(&socket), Some(ECHO));
            });
        }
    });
    stage.pool.stop();
}

#[test]
fn a_worker_that_blocks_is_replaced_whether_or_not_it_says_so() {
    for order in [BLOCK_AT_GATE, BLOCK_UNANNOUNCED] {
        let stage = Stage::new(1, 8);
        let gate = stage.gate.lock();
        let blocked: Vec<_> = (0..5).map(|_| stage.order(order)).collect();
        assert!(blocked.iter().all(|socket| answer(socket) == Some(BLOCKING)));
        assert_eq!(answer(&stage.order(ECHO)), Some(ECHO));
        drop(gate);
        assert!(blocked.iter().all(|socket| answer(socket) == Some(order)));
        stage.pool.stop();
    }
}

#[test]
fn at_the_cap_tasks_wait_for_a_thread() {
    let stage = Stage::new(1, 2);
    let gate = stage.gate.lock();
    let blocked = [stage.order(BLOCK_AT_GATE), stage.order(BLOCK_AT_GATE)];
    assert!(blocked.iter().all(|socket| answer(socket) == Some(BLOCKING)));
    let waiting = stage.order(ECHO);
    assert!(stage.pool.state.lock().short_of_threads);
    drop(gate);
    assert_eq!(answer(&waiting), Some(ECHO));
    assert_eq!(stage.pool.state.lock().workers.len(), 2);
    stage.pool.stop();
}

#[test]
fn the_pool_is_crowded_for_as_long_as_too_many_block() {
    let stage = Stage::new(1, 2);
    let (gate, context) = (stage.gate.lock(), Context { pool: &stage.pool, token: 0 });
    let blocked = [stage.order(BLOCK_UNANNOUNCED), stage.order(BLOCK_AT_GATE)];
    assert!(blocked.iter().all(|socket| answer(socket) == Some(BLOCKING)));
    while !context.is_crowded() {
        std::thread::yield_now();
    }
    drop(gate);
    stage.pool.stop();
    assert_eq!(stage.pool.replaced.load(Ordering::Relaxed), 0);
}

#[test]
fn a_parked_task_holds_no_thread() {
    let stage = Stage::new(1, 1);
    let parked = stage.order(PARK);
    let wake = stage.wakers.1.recv().unwrap();
    assert_eq!(answer(&stage.order(ECHO)), Some(ECHO));
    wake();
    assert_eq!(answer(&parked), Some(PARK));
    stage.pool.stop();
}

#[test]
fn a_panic_ends_only_its_task() {
    let stage = Stage::new(1, 1);
    assert_eq!(answer(&stage.order(PANIC)), None);
    assert_eq!(answer(&stage.order(ECHO)), Some(ECHO));
    stage.pool.stop();
}

#[test]
fn a_task_that_is_always_ready_starves_nobody() {
    let stage = Stage::new(1, 1);
    let (mut quiet, restless) = (stage.order(ECHO), stage.order(YIELD_FOR_EVER));
    assert_eq!((answer(&quiet), answer(&restless)), (Some(ECHO), Some(YIELD_FOR_EVER)));
    quiet.write_all(&[ECHO]).unwrap();
    assert_eq!(answer(&quiet), Some(ECHO));
    stage.pool.stop();
}

#[test]
fn waits_end_by_timeout_or_by_stopping() {
    let stage = Stage::new(1, 1);
    let (patient, impatient) = (stage.order(ECHO), stage.order(TIME_OUT));
    assert_eq!((answer(&patient), answer(&impatient)), (Some(ECHO), Some(TIME_OUT)));
    assert_eq!(answer(&impatient), None);
    stage.pool.stop();
    assert_eq!(answer(&patient), None);
}
