//! A store's jobs: finding them at a start, listing them and steering them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use varve_lsm::Batch;
use varve_types::{Error, Result};

use super::crew::{Crew, POLL};
use super::workspace::{Kind, remove_range};
use super::{Job, JobRecord, JobRole, JobStatement};
use crate::catalog::{Catalog, CatalogEdit};
use crate::clock::Clock;
use crate::ddl::Ddl;
use crate::ddl_locks::DdlLocks;
use crate::errors;
use crate::journal::Note;
use crate::keys::index_bounds;
use crate::schema::QualifiedName;
use crate::signal::{Interruption, Signal};
use crate::store::Store;
use crate::table::Table;

const KEPT_REPORTS: usize = 32;

#[derive(Default)]
pub(crate) struct Jobs(Mutex<Board>);

#[derive(Default)]
struct Board {
    /// By the number of the table.
    live: BTreeMap<u32, Arc<Job>>,
    ended: VecDeque<JobReport>,
}

#[derive(Clone)]
pub struct JobReport {
    pub id: u32,
    pub table: QualifiedName,
    pub statement: JobStatement,
    pub state: &'static str,
    pub stage: &'static str,
    /// From zero to one.
    pub done: f64,
    pub time_left: Option<Duration>,
    pub error: Option<Error>,
}

impl Job {
    fn report(&self) -> JobReport {
        let ((stage, done, time_left), control) = (self.gauge.read(), self.control.lock());
        let state = match () {
            _ if control.is_cancelled => "cancelling",
            _ if control.is_paused => "paused",
            _ if control.driver.is_none() || stage.starts_with("waiting") => "waiting",
            _ => "running",
        };
        let (table, statement) = (self.table_name(), self.spec.statement.clone());
        let time_left = time_left.filter(|_| state == "running");
        JobReport { id: self.id, table, statement, state, stage, done, time_left, error: None }
    }
}

impl Jobs {
    pub fn of_table(&self, table: &Table) -> Option<Arc<Job>> {
        self.0.lock().live.get(&table.def().id).cloned()
    }

    /// Nobody may be writing to its table.
    pub(super) fn enter(&self, job: &Arc<Job>, clock: &Clock) {
        job.live_at().into_iter().for_each(|time| clock.hold_horizon(job.id, time));
        job.old.shared.delta.set(Some(Arc::clone(&job.delta)));
        self.0.lock().live.insert(job.old.def().id, Arc::clone(job));
    }

    /// Follows the commit that removed its record.
    pub(super) fn remove(&self, job: &Job, error: Option<&Error>, clock: &Clock) {
        clock.release_horizon(job.id);
        let mut report = JobReport { stage: "", time_left: None, error: error.cloned(), ..job.report() };
        (report.state, report.done) = match error {
            None => ("done", 1.0),
            Some(error) if error.code() == errors::QUERY_INTERRUPTED => ("cancelled", report.done),
            Some(_) => ("failed", report.done),
        };
        job.old.shared.delta.set(None);
        let mut board = self.0.lock();
        board.live.remove(&job.old.def().id);
        if job.role != JobRole::Passing {
            let cause = error.map(|error| format!(": {}", error.message())).unwrap_or_default();
            tracing::info!(
                "DDL job {} on {:?} has ended ({}){cause}",
                job.id,
                report.table.name,
                report.state
            );
            board.ended.truncate(KEPT_REPORTS - 1);
            board.ended.push_front(report);
        }
        drop(board);
        job.control.lock().is_over = true;
    }

    /// Comes before any table of `catalog` is used. What is left of jobs that cannot go on is added to `repairs`.
    pub fn load(
        &self,
        records: Vec<JobRecord>,
        catalog: &Catalog,
        store: &Store,
        repairs: &mut CatalogEdit<'_>,
    ) -> Result<()> {
        self.0.lock().live.clear();
        let mut unused_from = 0_u32.to_be_bytes();
        for mut record in records {
            let old = catalog.tables().find(|table| table.def().id == record.table_id);
            let old = old.ok_or_else(|| errors::damaged("a schema change has no table"))?;
            if record.role != JobRole::Passing && !store.journal.own_uuids().contains(&record.server) {
                record.role = JobRole::Following;
            }
            let job = Arc::new(Job::new(record, old, store)?);
            if job.role == JobRole::Passing {
                job.write_end(false, repairs);
                continue;
            }
            if job.spec.needs_stillness && job.role != JobRole::Following {
                let mut locks = DdlLocks::new(store, Arc::default());
                locks.hold_writes(old);
                job.control.lock().parked_locks = Some(locks);
            }
            self.enter(&job, &store.clock);
            let (lower, upper) = index_bounds(job.id);
            remove_range(&job.workspace.keyspace, &unused_from, &lower, &mut repairs.batch);
            unused_from = upper;
        }
        // Transactions that were open as a job failed have added to its delta since.
        if store.keyspaces.has_had_jobs() {
            remove_range(store.keyspaces.of_jobs()?, &unused_from, &[u8::MAX; 4], &mut repairs.batch);
        }
        Ok(())
    }
}

impl Store {
    /// Those that have not ended and can be steered, oldest first. None goes on in a folder that is only examined.
    pub fn jobs(&self) -> Vec<Arc<Job>> {
        if self.is_inspection {
            return Vec::new();
        }
        let mut jobs: Vec<_> =
            self.jobs.0.lock().live.values().filter(|it| it.role != JobRole::Passing).cloned().collect();
        jobs.sort_by_key(|job| job.id);
        jobs
    }

    /// With the last few that have ended since the start, oldest first.
    pub fn job_reports(&self) -> Vec<JobReport> {
        let mut reports: BTreeMap<u32, JobReport> =
            self.jobs().iter().map(|job| (job.id, job.report())).collect();
        reports.extend(self.jobs.0.lock().ended.iter().map(|report| (report.id, report.clone())));
        reports.into_values().collect()
    }

    /// A paused job ends the pieces that are under way, and stays paused after a restart.
    pub fn set_paused(&self, job: &Job, is_paused: bool, signal: &Signal) -> Result<()> {
        let (workspace, mut batch) = (&job.workspace, Batch::new());
        match is_paused {
            true => {
                batch.put(workspace.keyspace.id(), &workspace.key(Kind::Pause, &[]), &self.journal.uuid().0)
            }
            false => batch.delete(workspace.keyspace.id(), &workspace.key(Kind::Pause, &[])),
        }
        let (crew, mut control) = (Crew { store: self, job, signal }, job.control.lock());
        if control.is_committing || control.is_over {
            return Err(errors::job_is_over(job.id));
        }
        let seq = crew.submit(&batch)?;
        control.is_paused = is_paused;
        control.steerings += 1;
        drop(control);
        self.blocking(|| crew.await_published(seq))
    }

    /// Returns once all that the job has built is gone. `farewell` is logged if no statement is there to log its own.
    pub fn cancel_job(&self, job: &Arc<Job>, farewell: Note, signal: &Arc<Signal>) -> Result<()> {
        loop {
            let mut control = job.control.lock();
            if control.is_over && control.is_cancelled {
                return Ok(());
            } else if control.is_over || control.is_committing {
                return Err(errors::job_is_over(job.id));
            } else if control.is_needed {
                return Err(errors::job_is_needed(job.id));
            }
            control.is_cancelled = true;
            control.driver.iter().for_each(|driver| driver.interrupt(Interruption::Statement));
            drop(control);
            let mut ddl = Ddl::new(self, Arc::clone(signal), Duration::ZERO, Note::default());
            if ddl.try_take_job(job) {
                ddl.farewell = farewell;
                return ddl.abandon_job(&errors::query_interrupted());
            }
            self.blocking(|| signal.sleep(POLL));
            signal.check()?;
        }
    }
}
