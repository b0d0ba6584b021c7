//! An open data folder, and all that its sessions share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};
use varve_binlog::History;
use varve_store::{
    Account, Durability, Interruption, LogSettings, Signal, Store, StoreOptions, TableDef, WaitObserver,
};
use varve_types::{Error, Result};

use crate::connection::{Connection, Counter, Counts, Peer};
use crate::errors;
use crate::files::FileFolder;
use crate::plan_cache::PlanCache;
use crate::replication::Replication;
use crate::resources::{Groups, Ledger};
use crate::session::{JobThreads, Session};
use crate::slow_log::SlowLog;
use crate::variables::Settings;

/// The plan cache gets this fraction of the memory budget.
const PLAN_CACHE_DIVISOR: usize = 50;

/// Each of the tables of use by account and by statement gets at most this fraction.
const USAGE_DIVISOR: usize = 200;

/// How many clients past `max_connections` are greeted, since one may prove to be an administrator.
const SPARE_GREETINGS: u64 = 64;

/// How the server was started. The address is only reported, through system variables.
#[derive(Clone, Debug)]
pub struct Config {
    pub data: PathBuf,
    pub memory_bytes: usize,
    pub durability: Durability,
    pub bind: String,
    pub port: u16,
    pub socket: Option<PathBuf>,
    pub server_id: u32,
    pub require_secure_transport: bool,
    /// The folder in which statements may read and make files.
    pub secure_file_priv: Option<PathBuf>,
    /// If given, the log is on from the start.
    pub slow_query_log: Option<PathBuf>,
}

pub struct Instance {
    pub(crate) config: Config,
    pub(crate) store: Arc<Store>,
    pub(crate) plans: PlanCache,
    pub(crate) files: Option<FileFolder>,
    /// The global values of the system variables, which each session starts from.
    pub(crate) settings: RwLock<Settings>,
    pub(crate) slow_log: SlowLog,
    pub(crate) groups: Groups,
    pub(crate) usage: Ledger,
    pub(crate) prepared_statements: AtomicUsize,
    pub(crate) parallelism: Parallelism,
    pub(crate) job_threads: JobThreads,
    /// False until the store's tables may be used.
    is_open: AtomicBool,
    opening: Mutex<()>,
    replication: OnceLock<Weak<dyn Replication>>,
    /// Present in a log server, whose binary log is not the store's.
    archive: OnceLock<Arc<dyn History>>,
    pub(crate) member_account: Mutex<Option<Arc<Account>>>,
    connections: Mutex<Connections>,
    started: Instant,
    last_number: AtomicU64,
}

/// Zero leaves each to the executor.
#[derive(Default)]
pub(crate) struct Parallelism {
    pub threads: AtomicUsize,
    pub piece_work: AtomicUsize,
}

#[derive(Default)]
struct Connections {
    open: BTreeMap<u32, Arc<Connection>>,
    last_id: u32,
    accepted: u64,
    seated: u64,
    /// What the limit on open files leaves room for.
    ceiling: Option<u64>,
    counts_of_closed: Counts,
    lock_wait_micros_of_closed: u64,
}

impl Instance {
    pub fn open(mut config: Config, options: StoreOptions) -> Result<Arc<Self>> {
        let store = Store::open(&config.data, StoreOptions { server_id: config.server_id, ..options })?;
        let slow_log =
            SlowLog::new(config.slow_query_log.clone().unwrap_or_else(|| config.data.join("slow.log")));
        slow_log.switch(config.slow_query_log.is_some())?;
        let files = config.secure_file_priv.map(|path| FileFolder::open(&path, &config.data)).transpose()?;
        config.secure_file_priv = files.as_ref().map(|folder| folder.path.clone());
        let groups = Groups::load(&store)?;
        let instance = Arc::new(Self {
            usage: Ledger::new(config.memory_bytes / USAGE_DIVISOR, groups.cpus.len()),
            groups,
            files,
            slow_log,
            plans: PlanCache::new(config.memory_bytes / PLAN_CACHE_DIVISOR),
            settings: Settings {
                require_secure_transport: config.require_secure_transport,
                slow_query_log: config.slow_query_log.is_some(),
                log: store.journal().settings(),
                ..Settings::default()
            }
            .into(),
            prepared_statements: AtomicUsize::new(0),
            parallelism: Parallelism::default(),
            job_threads: JobThreads::default(),
            store,
            is_open: false.into(),
            opening: Mutex::new(()),
            replication: OnceLock::new(),
            archive: OnceLock::new(),
            member_account: Mutex::default(),
            connections: Mutex::default(),
            started: Instant::now(),
            last_number: AtomicU64::new(0),
            config,
        });
        if !instance.try_open()? {
            tracing::warn!("{}", errors::awaiting_acknowledgement().message());
        }
        Ok(instance)
    }

    /// For tests: scans are shared among this many threads, idle cores or not, in pieces of about this many entries.
    pub fn force_parallelism(&self, threads: usize, piece_work: usize) {
        self.parallelism.threads.store(threads, Ordering::Relaxed);
        self.parallelism.piece_work.store(piece_work, Ordering::Relaxed);
    }

    /// Says whether tables may be used: whether all that the log was found to hold is published.
    #[inline]
    pub(crate) fn try_open(self: &Arc<Self>) -> Result<bool> {
        if self.is_open.load(Ordering::Acquire) { Ok(true) } else { self.open_tables() }
    }

    #[cold]
    fn open_tables(self: &Arc<Self>) -> Result<bool> {
        let _opening = self.opening.lock();
        if !self.is_open.load(Ordering::Acquire) && !self.store.is_held() {
            if self.store.was_held() {
                self.store.load()?;
                self.regroup_all();
            }
            crate::session::drop_leftovers(&self.store)?;
            for table in self.store.catalog().tables() {
                if let Err(error) = crate::rules::provide_derivations(table.def(), self) {
                    let TableDef { database, name, .. } = table.def();
                    tracing::error!(
                        "a virtual column of {database}.{name} cannot be read: {error}; drop it and add it again"
                    );
                }
            }
            self.is_open.store(true, Ordering::Release);
            self.store.jobs().into_iter().for_each(|job| self.job_threads.resume(self, job));
        }
        Ok(self.is_open.load(Ordering::Acquire))
    }

    #[inline]
    pub fn check_open(self: &Arc<Self>) -> Result<()> {
        if self.try_open()? { Ok(()) } else { Err(errors::awaiting_acknowledgement()) }
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    /// The binary log that it serves.
    pub fn history(&self) -> Arc<dyn History> {
        self.archive.get().cloned().unwrap_or_else(|| Arc::clone(self.store.journal()) as _)
    }

    /// Only the first counts.
    pub fn set_replication(&self, replication: Weak<dyn Replication>) {
        self.replication.get_or_init(|| replication);
    }

    pub(crate) fn replication(&self) -> Option<Arc<dyn Replication>> {
        self.replication.get().and_then(Weak::upgrade)
    }

    /// From now on it serves `archive` as its binary log, to one account that can make no tables.
    pub fn become_log_server(&self, archive: Arc<dyn History>, user: &str, password: &str) -> Result<()> {
        self.archive.get_or_init(|| archive);
        crate::access::keep_only_reader(&self.store, user, password)
    }

    pub fn is_log_server(&self) -> bool {
        self.archive.get().is_some()
    }

    pub(crate) fn refuse_on_log_server(&self, what: &str) -> Result<()> {
        if self.is_log_server() {
            Err(Error::unsupported(format_args!("{what} on a log server")))
        } else {
            Ok(())
        }
    }

    /// As SET GLOBAL does, but that it tells nobody and waits for no commit.
    pub fn change_log_settings(&self, change: impl FnOnce(&mut LogSettings)) -> Result<()> {
        let log = &mut self.settings.write().log;
        let mut changed = *log;
        change(&mut changed);
        self.store.keep_settings(changed).map(|()| *log = changed)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn set_wait_observer(&self, observer: Arc<dyn WaitObserver>) {
        self.store.set_wait_observer(observer);
    }

    /// Admits a client, which has yet to log in. KILL calls `hang_up`, from another thread.
    pub fn connect(self: &Arc<Self>, peer: Peer, hang_up: Box<dyn Fn() + Send + Sync>) -> Result<Session> {
        let settings = self.settings.read().clone();
        let connections = self.connections.lock();
        if connections.open.len() as u64 >= settings.max_connections + SPARE_GREETINGS {
            return Err(errors::too_many_connections());
        }
        Ok(self.admit(connections, peer, hang_up, settings))
    }

    /// Counts a client that has proved who it is. As in MySQL, one more is let in if it is an administrator.
    pub(crate) fn seat(&self, connection: &Connection, is_administrator: bool) -> Result<()> {
        let wanted = self.settings.read().max_connections;
        let mut connections = self.connections.lock();
        if !connection.is_seated.load(Ordering::Relaxed) {
            if connections.seated >= wanted + u64::from(is_administrator) {
                return Err(errors::too_many_connections());
            }
            connections.seated += 1;
            connection.is_seated.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Keeps `max_connections` at or under `ceiling`. Says whether that lowered it.
    pub fn limit_connections(&self, ceiling: u64) -> bool {
        self.connections.lock().ceiling = Some(ceiling);
        let wanted = &mut self.settings.write().max_connections;
        std::mem::replace(wanted, ceiling.min(*wanted)) > ceiling
    }

    pub(crate) fn connection_ceiling(&self) -> u64 {
        self.connections.lock().ceiling.unwrap_or(u64::MAX)
    }

    /// For one of the server's own threads. It is in the process list, and no limit keeps it out.
    pub(crate) fn connect_within(self: &Arc<Self>, settings: Settings) -> Session {
        let peer = Peer { host: String::new(), port: 0, is_local: false };
        let session = self.admit(self.connections.lock(), peer, Box::new(|| {}), settings);
        self.connection(session.id())
            .iter()
            .for_each(|it| it.signal.set_group(Arc::clone(&self.groups.of_system)));
        session
    }

    fn admit(
        self: &Arc<Self>,
        mut connections: MutexGuard<'_, Connections>,
        peer: Peer,
        hang_up: Box<dyn Fn() + Send + Sync>,
        settings: Settings,
    ) -> Session {
        let id = loop {
            connections.last_id = connections.last_id.checked_add(1).unwrap_or(1);
            if !connections.open.contains_key(&connections.last_id) {
                break connections.last_id;
            }
        };
        let signal = Signal::scheduled(self.store.scheduler(), id);
        let connection = Arc::new(Connection::new(id, peer, signal, hang_up));
        connections.open.insert(id, Arc::clone(&connection));
        connections.accepted += 1;
        drop(connections);
        Session::new(Arc::clone(self), connection, settings)
    }

    pub(crate) fn disconnect(&self, connection: &Connection) {
        let mut connections = self.connections.lock();
        connections.open.remove(&connection.id);
        connections.seated -= u64::from(connection.is_seated.load(Ordering::Relaxed));
        connection.counters.add_to(&mut connections.counts_of_closed);
        connections.lock_wait_micros_of_closed += connection.signal.lock_wait_micros();
    }

    pub(crate) fn connection(&self, id: u32) -> Option<Arc<Connection>> {
        self.connections.lock().open.get(&id).cloned()
    }

    pub(crate) fn connections(&self) -> Vec<Arc<Connection>> {
        self.connections.lock().open.values().cloned().collect()
    }

    pub(crate) fn connections_accepted(&self) -> u64 {
        self.connections.lock().accepted
    }

    /// The counters of every session there has been.
    pub(crate) fn counts(&self) -> Counts {
        let connections = self.connections.lock();
        let mut totals = connections.counts_of_closed;
        connections.open.values().for_each(|connection| connection.counters.add_to(&mut totals));
        totals
    }

    /// Of every session there has been.
    pub(crate) fn lock_wait_time(&self) -> Duration {
        let connections = self.connections.lock();
        let of_open: u64 = connections.open.values().map(|it| it.signal.lock_wait_micros()).sum();
        Duration::from_micros(connections.lock_wait_micros_of_closed + of_open)
    }

    /// Never zero, and never the same twice.
    pub(crate) fn unique_number(&self) -> u64 {
        self.last_number.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(crate) fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    /// The answer to COM_STATISTICS.
    pub fn statistics(&self) -> String {
        let (seconds, counts) = (self.uptime().as_secs(), self.counts());
        let (questions, slow) = (counts[Counter::Questions as usize], counts[Counter::SlowQueries as usize]);
        let threads = self.connections.lock().open.len();
        let rate = questions as f64 / seconds.max(1) as f64;
        format!(
            "Uptime: {seconds}  Threads: {threads}  Questions: {questions}  Slow queries: {slow}  \
             Queries per second avg: {rate:.3}"
        )
    }

    /// Makes every running statement fail, and every later one.
    pub fn interrupt_all(&self) {
        self.connections().iter().for_each(|connection| connection.kill(Interruption::Shutdown));
    }

    /// Closes while commits wait to be acknowledged. They may yet be, after a restart, so their clients get no answer.
    pub fn abandon_commits(&self) -> Result<()> {
        self.connections().iter().for_each(|connection| connection.kill(Interruption::Connection));
        self.close()
    }

    /// Makes all commits durable and releases the folder.
    pub fn close(&self) -> Result<()> {
        self.job_threads.stop(|| self.store.close())
    }
}
