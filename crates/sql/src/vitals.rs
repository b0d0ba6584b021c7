//! What monitoring sees of an instance. It needs no session, and waits for no lock that a statement can hold.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;
use varve_store::JobReport;
use varve_types::Result;

use crate::connection::{BACKUP_ROLE, COMMIT_STAGE, Connection, Counter, LOCK_WAIT_STAGE};
use crate::instance::Instance;
pub use crate::resources::{Amounts, Histogram};

/// Totals since the start, and levels now.
pub struct Vitals {
    pub uptime: Duration,
    pub used: Amounts,
    pub statement_times: Histogram,
    pub slow_statements: u64,
    pub connections: u64,
    pub max_connections: u64,
    pub connections_accepted: u64,
    pub running: u64,
    pub waiting_for_locks: u64,
    pub lock_wait_time: Duration,
    pub deadlocks: u64,
    pub lock_timeouts: u64,
    pub plan_bytes: u64,
}

/// A kind of statement. Both names are absent for the sum of those that have had to make room.
pub struct StatementUse {
    pub database: Option<String>,
    pub outline: Option<String>,
    pub used: Amounts,
    pub p99: Duration,
}

pub struct Process {
    pub id: u32,
    pub user: Option<String>,
    /// Absent while it is idle.
    pub statement: Option<String>,
    /// Since its last statement began.
    pub time: Duration,
    pub stage: &'static str,
    pub done_rows: u64,
    pub expected_rows: Option<u64>,
}

pub struct Blockage {
    pub waiter: Process,
    /// One of those in its way, if that is known.
    pub blocker: Option<Process>,
}

impl Process {
    fn of(connection: &Connection) -> Self {
        let (activity, progress) = (connection.activity.lock(), connection.signal.progress());
        let statement = activity.shown_statement();
        let stage = match activity.role {
            _ if connection.signal.waits_for_lock() => LOCK_WAIT_STAGE,
            Some(role) => role,
            None if connection.awaits_commit() => COMMIT_STAGE,
            None if statement.is_none() => "idle",
            None => connection.stage(),
        };
        Self {
            id: connection.id,
            user: activity.user.clone(),
            statement,
            time: activity.since.elapsed(),
            stage,
            done_rows: progress.done_rows(),
            expected_rows: progress.expected_rows(),
        }
    }
}

impl Instance {
    pub fn vitals(&self) -> Vitals {
        let (connections, (used, statement_times)) = (self.connections(), self.usage.total());
        let count = |holds: fn(&Connection) -> bool| connections.iter().filter(|it| holds(it)).count() as u64;
        let counts = self.counts();
        Vitals {
            uptime: self.uptime(),
            used,
            statement_times,
            slow_statements: counts[Counter::SlowQueries as usize],
            connections: connections.len() as u64,
            max_connections: self.settings.read().max_connections,
            connections_accepted: self.connections_accepted(),
            running: count(Connection::is_running),
            waiting_for_locks: count(|it| it.signal.waits_for_lock()),
            lock_wait_time: self.lock_wait_time(),
            deadlocks: counts[Counter::Deadlocks as usize],
            lock_timeouts: counts[Counter::LockTimeouts as usize],
            plan_bytes: self.plans.bytes(),
        }
    }

    /// By the time that they have taken together.
    pub fn costliest_statements(&self, most: usize) -> Vec<StatementUse> {
        let mut summaries = self.usage.by_statement();
        summaries.sort_unstable_by_key(|it| Reverse(it.amounts.elapsed_nanos));
        let uses = summaries.into_iter().take(most).map(|summary| {
            let [database, outline] =
                [0, 1].map(|at| summary.label.as_ref().map(|it| it.parts[at].to_string()));
            StatementUse {
                database,
                outline,
                used: summary.amounts,
                p99: Duration::from_micros(summary.p99_micros),
            }
        });
        uses.collect()
    }

    /// The statements and backups that have run for `least`, longest first, but for those that wait for a lock.
    pub fn long_processes(&self, least: Duration, most: usize) -> Vec<Process> {
        let is_at_work = |it: &Connection| it.is_running() || it.activity.lock().role == Some(BACKUP_ROLE);
        let connections = self.connections();
        let mut long: Vec<_> = connections
            .iter()
            .filter(|it| is_at_work(it) && !it.signal.waits_for_lock())
            .map(|it| Process::of(it))
            .collect();
        long.retain(|it| it.time >= least);
        long.sort_unstable_by_key(|it| Reverse(it.time));
        long.truncate(most);
        long
    }

    /// The longest first.
    pub fn blockages(&self, most: usize) -> Vec<Blockage> {
        let connections = self.connections();
        let by_number: HashMap<_, _> = connections.iter().map(|it| (it.signal.number(), it)).collect();
        let mut waiters: Vec<_> = connections.iter().filter(|it| it.signal.waits_for_lock()).collect();
        waiters.sort_by_cached_key(|it| it.activity.lock().since);
        let blockages = waiters.into_iter().take(most).map(|waiter| {
            let blocker = waiter.signal.blocker().and_then(|number| by_number.get(&number));
            Blockage { waiter: Process::of(waiter), blocker: blocker.map(|it| Process::of(it)) }
        });
        blockages.collect()
    }

    /// Those under way, each with its statement.
    pub fn schema_jobs(&self) -> Result<Vec<(JobReport, String)>> {
        let under_way = self.store.jobs();
        let jobs = self
            .store
            .job_reports()
            .into_iter()
            .filter(|report| under_way.iter().any(|job| job.id() == report.id));
        jobs.map(|job| crate::show::jobs::statement_of(&job).map(|statement| (job, statement))).collect()
    }
}
