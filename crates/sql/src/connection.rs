//! What other threads can see of a session, and do to it: its activity, its counters and KILL.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use varve_store::{Interruption, SharedSnapshot, Signal};
use varve_syntax::without_secrets;

use crate::resources::Membership;

/// How much of a running statement the process list can show.
const SHOWN_STATEMENT_BYTES: usize = 1024;

pub(crate) const COMMIT_STAGE: &str = "waiting for its commit";
pub(crate) const BACKUP_ROLE: &str = "Backup";
pub(crate) const LOCK_WAIT_STAGE: &str = "waiting for a lock";

/// Where a client connects from.
#[derive(Clone, Debug)]
pub struct Peer {
    pub host: String,
    /// Zero on a Unix socket.
    pub port: u16,
    pub is_local: bool,
}

impl From<SocketAddr> for Peer {
    fn from(address: SocketAddr) -> Self {
        let ip = address.ip().to_canonical();
        Self { host: ip.to_string(), port: address.port(), is_local: ip.is_loopback() }
    }
}

impl Peer {
    /// The host as accounts name it.
    pub(crate) fn account_host(&self) -> &str {
        if self.is_local { "localhost" } else { &self.host }
    }

    pub fn is_on_unix_socket(&self) -> bool {
        self.port == 0
    }
}

pub(crate) struct Connection {
    pub id: u32,
    pub peer: Peer,
    pub signal: Arc<Signal>,
    pub counters: Counters,
    /// What the operators of its statement hold, on all its threads.
    pub statement_bytes: AtomicUsize,
    /// What the counters stood at when FLUSH STATUS last ran.
    flushed_counts: Mutex<Counts>,
    pub activity: Mutex<Activity>,
    pub membership: Mutex<Membership>,
    /// Of its open transaction, if that began WITH CONSISTENT SNAPSHOT.
    pub snapshot: Mutex<Weak<SharedSnapshot>>,
    /// Whether it counts towards `max_connections`, as a client does once it has logged in.
    pub is_seated: AtomicBool,
    /// Its statement has ended, and its client waits for the disk or for replicas.
    pub is_committing: AtomicBool,
    hang_up: Box<dyn Fn() + Send + Sync>,
}

pub(crate) struct Activity {
    /// Absent until login.
    pub user: Option<String>,
    pub is_system_user: bool,
    /// The command of a connection that runs no statements of a client's.
    pub role: Option<&'static str>,
    pub database: Option<String>,
    /// Empty while idle. It may hold a password.
    statement: Vec<u8>,
    /// When the last statement started.
    pub since: Instant,
}

impl Activity {
    /// The statement that is running, as others may see it.
    pub fn shown_statement(&self) -> Option<String> {
        (!self.statement.is_empty())
            .then(|| String::from_utf8_lossy(&without_secrets(&self.statement, 0)).into_owned())
    }
}

impl Connection {
    pub fn new(id: u32, peer: Peer, signal: Signal, hang_up: Box<dyn Fn() + Send + Sync>) -> Self {
        let activity = Activity {
            user: None,
            is_system_user: false,
            role: None,
            database: None,
            statement: Vec::new(),
            since: Instant::now(),
        };
        Self {
            id,
            peer,
            signal: signal.into(),
            counters: Counters::default(),
            statement_bytes: AtomicUsize::new(0),
            flushed_counts: Mutex::default(),
            activity: activity.into(),
            membership: Mutex::default(),
            snapshot: Mutex::default(),
            is_seated: false.into(),
            is_committing: false.into(),
            hang_up,
        }
    }

    pub fn host(&self) -> &str {
        self.peer.account_host()
    }

    #[inline]
    pub fn begin_statement(&self, sql: &[u8]) -> Instant {
        let now = Instant::now();
        self.signal.begin_statement(now);
        self.counters.add(Counter::Questions);
        let mut activity = self.activity.lock();
        activity.statement.extend_from_slice(&sql[..sql.len().min(SHOWN_STATEMENT_BYTES)]);
        activity.since = now;
        now
    }

    #[inline]
    pub fn end_statement(&self) -> Instant {
        let now = Instant::now();
        self.signal.end_statement(now);
        self.activity.lock().statement.clear();
        now
    }

    pub fn is_running(&self) -> bool {
        self.awaits_commit() || !self.activity.lock().statement.is_empty()
    }

    pub fn awaits_commit(&self) -> bool {
        self.is_committing.load(Ordering::Relaxed)
    }

    /// What its statement is doing, if it has one.
    pub fn stage(&self) -> &'static str {
        self.signal.progress().current_stage().unwrap_or("executing")
    }

    pub fn counts_since_flush(&self) -> Counts {
        let (flushed, mut counts) = (self.flushed_counts.lock(), Counts::default());
        self.counters.add_to(&mut counts);
        std::array::from_fn(|at| counts[at].saturating_sub(flushed[at]))
    }

    /// Starts the session's own counts again. The global ones go on.
    pub fn flush_counts(&self) {
        let mut flushed = self.flushed_counts.lock();
        *flushed = Counts::default();
        self.counters.add_to(&mut flushed);
    }

    pub fn kill(&self, reason: Interruption) {
        self.signal.interrupt(reason);
        if reason == Interruption::Connection {
            (self.hang_up)();
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Counter {
    Begin,
    Commit,
    Delete,
    Insert,
    InsertSelect,
    Load,
    Replace,
    ReplaceSelect,
    Rollback,
    Select,
    Update,
    Questions,
    PlansBuilt,
    RowsRead,
    RowsSent,
    SlowQueries,
    Deadlocks,
    LockTimeouts,
}

/// Each [`Counter`]'s name in SHOW STATUS.
pub(crate) const COUNTER_NAMES: [&str; 18] = [
    "Com_begin",
    "Com_commit",
    "Com_delete",
    "Com_insert",
    "Com_insert_select",
    "Com_load",
    "Com_replace",
    "Com_replace_select",
    "Com_rollback",
    "Com_select",
    "Com_update",
    "Questions",
    "Varve_plans_built",
    "Innodb_rows_read",
    "Varve_rows_sent",
    "Slow_queries",
    "Varve_deadlocks",
    "Varve_lock_timeouts",
];

pub(crate) type Counts = [u64; COUNTER_NAMES.len()];

/// Written only by the thread that runs the session.
#[derive(Default)]
pub(crate) struct Counters([AtomicU64; COUNTER_NAMES.len()]);

impl Counters {
    #[inline]
    pub fn add(&self, counter: Counter) {
        self.add_many(counter, 1);
    }

    #[inline]
    pub fn add_many(&self, counter: Counter, count: usize) {
        self.0[counter as usize].store(self.get(counter) + count as u64, Ordering::Relaxed);
    }

    /// For a counter that the threads which assist a statement write too.
    #[inline]
    pub fn add_shared(&self, counter: Counter, count: usize) {
        self.0[counter as usize].fetch_add(count as u64, Ordering::Relaxed);
    }

    #[inline]
    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter as usize].load(Ordering::Relaxed)
    }

    pub fn add_to(&self, totals: &mut Counts) {
        for (total, count) in totals.iter_mut().zip(&self.0) {
            *total += count.load(Ordering::Relaxed);
        }
    }
}
