//! A job as the statement that drives it sees it: begin or take over, build, catch up, and publish or give up.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use varve_types::{Datum, Error, Result};

use super::catch_up::CHANGES_WORTH_DELETING;
use super::crew::{Crew, Makers, POLL, ROW_BYTES};
use super::{Job, JobRecord, JobRole, JobSpec};
use crate::alter::{Draft, add_layout};
use crate::ddl::{Ddl, numbered_afresh};
use crate::ddl_locks::{DdlLocks, Patience};
use crate::errors;
use crate::journal::Note;
use crate::schema::TableDef;
use crate::settings::ReadOnly;
use crate::signal::Signal;
use crate::table::Table;

/// A round of no more changes is followed by an attempt at the lock, under which twice as many may be applied at first.
const FEW_CHANGES: u64 = 1000;
/// How often a job that follows its source catches up.
const FOLLOWING_PERIOD: Duration = Duration::from_millis(100);
/// How long a job that has failed waits for the global read lock to go, before it ends without telling replicas.
const FAREWELL_PATIENCE: Duration = Duration::from_secs(1);

impl<'a> Ddl<'a> {
    /// Whether it is changed sooner than a job could be announced.
    pub fn is_small(&self, table: &Table) -> bool {
        let size = self.store.estimate(table.clustered(), &[table.clustered().whole_range()]);
        size.entries.max(size.bytes / ROW_BYTES) <= self.store.piece_rows
    }

    /// For a table that has been locked. `herald` is logged with the job's record.
    pub fn begin_job(
        &mut self,
        old: &Arc<Table>,
        mut spec: JobSpec,
        role: JobRole,
        herald: &Note,
    ) -> Result<Arc<Job>> {
        let (store, mut begun) = (self.store, None);
        self.change(herald, &[], |catalog, edit| {
            let id = catalog.next_id()?;
            if let Some(rewrite) = &mut spec.rewrite {
                rewrite.order.iter_mut().try_for_each(|index| catalog.next_id().map(|id| index.id = id))?;
                // A session can set its time to any.
                rewrite.live_at = rewrite.live_at.map(|time| time.min(store.journal.now_micros()));
                spec.def = numbered_afresh(spec.def, catalog)?;
            } else {
                add_layout(old, &mut spec.def);
                let mut unbuilt = spec.def.indexes.iter_mut().filter(|index| index.id == 0);
                unbuilt.try_for_each(|index| catalog.next_id().map(|id| index.id = id))?;
            }
            let record = JobRecord { id, table_id: old.def().id, server: store.journal.uuid(), role, spec };
            edit.put_job(id, &record);
            Job::new(record, old, store).map(|job| begun = Some(Arc::new(job)))
        })?;
        let job = begun.expect("the change has been made");
        self.try_take_job(&job);
        store.db.halting_on_panic("schema change", || store.jobs.enter(&job, &store.clock));
        Ok(job)
    }

    /// False if another statement drives it, or it has ended. This one must hold no lock, unless it has begun the job.
    pub fn try_take_job(&mut self, job: &Arc<Job>) -> bool {
        let mut control = job.control.lock();
        if control.driver.is_some() || control.is_over {
            return false;
        }
        (control.driver, control.is_wanted) = (Some(Arc::clone(self.signal())), false);
        control.is_needed = self.is_urgent();
        if let Some(mut locks) = control.parked_locks.take() {
            locks.locker.signal = Arc::clone(self.signal());
            self.locks = locks;
        }
        self.job = Some(Arc::clone(job));
        true
    }

    /// Waits until whoever drives a following job has built it. False if it has failed meanwhile.
    pub fn take_job(&mut self, job: &Arc<Job>) -> Result<bool> {
        self.unlock();
        while !self.try_take_job(job) {
            let mut control = job.control.lock();
            if control.is_over {
                return Ok(false);
            }
            control.is_wanted = true;
            drop(control);
            self.signal().sleep(POLL);
            self.signal().check().inspect_err(|_| job.control.lock().is_wanted = false)?;
        }
        Ok(true)
    }

    /// Leaves the job as it is, for another statement or the next start.
    pub fn leave_job(&mut self) {
        let Some(job) = self.job.take() else { return };
        self.unlock();
        let unused = DdlLocks::new(self.store, Arc::clone(self.signal()));
        let locks = std::mem::replace(&mut self.locks, unused);
        job.delta.release_brake();
        let mut control = job.control.lock();
        control.parked_locks = (job.spec.needs_stillness && job.role != JobRole::Following).then_some(locks);
        (control.driver, control.is_committing, control.is_needed) = (None, false, false);
    }

    /// Removes the job and all that it has built. If that fails too, it stays to be cancelled.
    pub fn abandon_job(&mut self, cause: &Error) -> Result<()> {
        let Some(job) = self.job.clone() else { return Ok(()) };
        self.unlock();
        let (store, farewell) = (self.store, std::mem::take(&mut self.farewell));
        // The statement's own signal may say to stop.
        let may_log = || store.pass_read_lock(&Arc::default(), FAREWELL_PATIENCE).ok();
        let pass = (farewell.rendered_bytes() > 0).then(may_log).flatten();
        let is_logged = pass.is_some() && store.journal.settings().read_only < ReadOnly::Administrators;
        let mut edit = store.edit_catalog();
        job.write_end(false, &mut edit);
        edit.commit(&if is_logged { farewell } else { Note::default() }).inspect_err(|_| self.leave_job())?;
        store.jobs.remove(&job, Some(cause), &store.clock);
        self.job = None;
        Ok(())
    }

    fn with_crew<T>(&mut self, work: impl FnOnce(&mut Self, Crew<'_>) -> Result<T>) -> Result<T> {
        let (job, signal): (Arc<Job>, Arc<Signal>) =
            (self.job.clone().expect("a job has been taken"), Arc::clone(self.signal()));
        if job.control.lock().is_cancelled {
            return Err(errors::query_interrupted());
        }
        work(self, Crew { store: self.store, job: &job, signal: &signal })
    }

    /// Does what is left of the bulk of the work. Gives the number of rows, if the job reads them.
    pub fn build(&mut self, makers: Makers<'_, '_>) -> Result<u64> {
        self.with_crew(|_, crew| {
            let (job, rows) = (crew.job, crew.job.old.clustered());
            // A job that could be resumed may have made something of rows that have since gone.
            let is_needless =
                job.role == JobRole::Passing && !crew.store.has_entry(rows, rows.whole_range())?;
            if is_needless { Ok(0) } else { crew.build(makers) }
        })
    }

    /// Keeps up with the table until the job's statement comes, and then leaves the job to that.
    pub fn follow(&mut self, makers: Makers<'_, '_>) -> Result<()> {
        self.with_crew(|_, crew| {
            let mut rounds = Rounds::new(crew);
            while !crew.job.control.lock().is_wanted {
                if rounds.next(makers)? {
                    crew.enter_stage("waiting for the source");
                    crew.signal.sleep(FOLLOWING_PERIOD);
                }
            }
            Ok(())
        })?;
        self.leave_job();
        Ok(())
    }

    /// Catches up until little is left and the table is locked.
    pub fn close_in(&mut self, makers: Makers<'_, '_>) -> Result<()> {
        self.with_crew(|ddl, crew| {
            let (mut rounds, mut patience) = (Rounds::new(crew), Patience::new(ddl.lock_timeout));
            let mut steerings = crew.job.control.lock().steerings;
            while !ddl.locks.has(&crew.job.old) || ddl.is_unlocked {
                let is_close = rounds.next(makers)?;
                // A pause is no wait for the table.
                if std::mem::replace(&mut steerings, crew.job.control.lock().steerings) != steerings {
                    patience = Patience::new(ddl.lock_timeout);
                }
                if is_close && !ddl.try_lock(std::slice::from_ref(&crew.job.old), &mut patience)? {
                    crew.enter_stage("waiting for the table");
                }
            }
            crew.enter_stage("finishing");
            Ok(())
        })
    }

    /// Visits the new table's rows, on several threads, and gives their number. Writes must be held.
    pub fn visit_rows(
        &mut self,
        (stage, makers): (&'static str, Makers<'_, '_>),
        visit: impl Fn(&[Datum<'_>], &Bump) -> Result<()> + Sync,
    ) -> Result<u64> {
        self.with_crew(|_, crew| {
            crew.catch_up_if_possible(makers)?;
            crew.enter_stage(stage);
            crew.visit_rows(makers, visit)
        })
    }

    /// Applies the last changes under the lock, and gives the table under `def`, which must store its rows as the job's
    /// definition does. Gives nothing if a pause, or too many changes, have come while the lock was awaited. After too many,
    /// the next attempt takes twice as many, since each may have to wait for a transaction that large.
    pub fn draft_built(
        &mut self,
        old: &Arc<Table>,
        def: TableDef,
        last_auto_value: Option<u64>,
        makers: Makers<'_, '_>,
    ) -> Result<Option<Draft>> {
        self.with_crew(|ddl, crew| {
            let (job, store) = (crew.job, crew.store);
            if !job.spec.needs_stillness && job.control.lock().is_paused {
                return Ok(None);
            }
            if !job.spec.needs_stillness && job.delta.has_more_than(FEW_CHANGES << ddl.attempts.min(32))? {
                ddl.attempts += 1;
                return Ok(None);
            }
            ddl.relies_on_rows = true;
            crew.catch_up_if_possible(makers)?;
            store.recover_counters(old)?;
            let mut table = job.new.redefined(def);
            if let Some(last) = last_auto_value.or(job.rewrites().then(|| old.auto_increment().last())) {
                table = table.with_counter(last);
                store.recover_counters(&table)?;
            }
            Ok(Some(Draft::replacing(old, table)))
        })
    }

    /// Runs the commit that publishes the job, if there is one. It cannot be cancelled meanwhile.
    pub(crate) fn ending_job(&mut self, commit: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let Some(job) = self.job.clone() else { return commit(self) };
        let mut control = job.control.lock();
        if control.is_cancelled {
            return Err(errors::query_interrupted());
        }
        control.is_committing = true;
        drop(control);
        commit(self).inspect_err(|_| job.control.lock().is_committing = false)?;
        // Were the job abandoned after this, what it has just published would be deleted.
        self.job = None;
        self.store
            .db
            .halting_on_panic("schema change", || self.store.jobs.remove(&job, None, &self.store.clock));
        Ok(())
    }
}

impl Crew<'_> {
    fn catch_up_if_possible(&self, makers: Makers<'_, '_>) -> Result<u64> {
        match self.job.spec.needs_stillness {
            true if self.job.delta.has_more_than(0)? => Err(errors::job_is_spoilt()),
            true => Ok(0),
            false => self.catch_up(makers),
        }
    }
}

/// Rounds of catching up. Each must be shorter than the last, or writers are slowed until it is.
struct Rounds<'a> {
    crew: Crew<'a>,
    last_changes: u64,
    undeleted_changes: u64,
}

impl<'a> Rounds<'a> {
    fn new(crew: Crew<'a>) -> Self {
        crew.enter_stage("catching up");
        Self { crew, last_changes: u64::MAX, undeleted_changes: 0 }
    }

    /// Says whether it had little to do.
    fn next(&mut self, makers: Makers<'_, '_>) -> Result<bool> {
        let crew = self.crew;
        crew.sit_out_pause()?;
        let changes = crew.catch_up_if_possible(makers)?;
        self.undeleted_changes += changes;
        if self.undeleted_changes >= CHANGES_WORTH_DELETING {
            self.undeleted_changes = 0;
            crew.forget_applied()?;
        }
        let last_changes = std::mem::replace(&mut self.last_changes, changes);
        if changes <= FEW_CHANGES {
            crew.job.delta.release_brake();
        } else if changes > last_changes / 4 * 3 {
            crew.enter_stage("catching up");
            // The writer there is the applier, which must not fall behind.
            if crew.job.role != JobRole::Following {
                crew.job.delta.brake_harder();
            }
        }
        Ok(changes <= FEW_CHANGES)
    }
}
