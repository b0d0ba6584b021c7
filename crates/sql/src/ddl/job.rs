//! Drives an ALTER TABLE that reads its table.
//!
//! The statement is planned when its job begins, and again when it ends, since the table's relatives may have changed. So it
//! makes no difference who ends it: the client's statement, the server after a restart, or a replica's applier.

use std::sync::Arc;

use varve_binlog::{Query, QuerySettings};
use varve_store::{
    ColumnDef, DEFINITION_CHANGED, Draft, IndexDef, Job, JobRole, JobSpec, JobStatement, Note,
    QUERY_INTERRUPTED, Rewrite, RowMaker, SHUTTING_DOWN, is_hidden_database,
};
use varve_syntax::ast::AlterTable;
use varve_types::Result;
use varve_types::temporal::Clock;

use super::alter::{Alteration, last_auto_value};
use super::marker::Marker;
use super::rebuild::{self, Maker};
use super::{SchemaChange, work};
use crate::errors;
use crate::rules::{self, Link};

type Makers<'m, 'a> = &'m mut [&'a mut dyn RowMaker];

impl SchemaChange<'_> {
    /// Ends the job that has been building what the statement asks for, if there is one, and gives the rows to report.
    ///
    /// It has seen the table at other moments than its source's did. If it fails for that, the applier begins afresh.
    pub(super) fn adopt(&mut self, alter: &AlterTable<'_>, statement: &JobStatement) -> Result<Option<u64>> {
        let (state, store) = (self.state, self.state.store());
        let job = self.following_job(statement).filter(|_| !state.is_temporary_name(&alter.name));
        let Some(job) = job else { return Ok(None) };
        if !store.blocking(|| self.ddl.take_job(&job))? {
            return Ok(None);
        }
        match self.drive(alter, &job, !state.is_applying()) {
            Err(_) if state.is_applying() && self.following_job(statement).is_none() => {
                state.connection.signal.check().map(|()| None)
            }
            rows => rows.map(Some),
        }
    }

    /// The job that has been building what the statement asks for, and waits for it.
    fn following_job(&self, statement: &JobStatement) -> Option<Arc<Job>> {
        fn timeless(statement: &JobStatement) -> Option<Query<'_>> {
            let query = Query::decode(&statement.query).ok()?;
            Some(Query { settings: QuerySettings { micros: None, invoker: None, ..query.settings }, ..query })
        }
        let is_it = |job: &Arc<Job>| {
            let is_added = |column: &&ColumnDef| job.old().def().columns.iter().all(|it| it.id != column.id);
            let mut added = job.table().def().columns.iter().filter(is_added);
            // Only a default can depend on who ran the statement, and when.
            match added.any(|column| column.formula.is_some() && !column.is_generated()) {
                true => job.spec().statement == *statement,
                false => timeless(&job.spec().statement) == timeless(statement),
            }
        };
        self.state.store().jobs().into_iter().filter(|job| job.role() == JobRole::Following).find(is_it)
    }

    fn begin(
        &mut self,
        alter: &AlterTable<'_>,
        plan: Alteration,
        statement: JobStatement,
        role: JobRole,
    ) -> Result<Arc<Job>> {
        let Alteration { old, mut def, work, order, .. } = plan;
        let rewrite = work.rebuilds.then(|| Rewrite {
            keeps_key: order.is_empty() && work::keeps_key(old.def(), &def),
            order: (!order.is_empty()).then(|| IndexDef::plain("", order)),
            live_at: old.def().ttl.and(work.stillness).map(|_| self.state.now().max(0).unsigned_abs()),
        });
        if rewrite.is_none() {
            let has_rows = self.state.store().has_entry(old.clustered(), old.clustered().whole_range())?;
            rebuild::freeze_defaults(old.def(), &mut def, has_rows || role != JobRole::Passing, self.state)?;
        }
        let herald = Marker::Begin.note(&statement, role)?;
        let needs_stillness =
            role == JobRole::Passing || work.stillness.is_some() || work::asks_for_lock(alter, "SHARED");
        let spec =
            JobSpec { def, rewrite, checks_rows: work.unchecked.has_checks, needs_stillness, statement };
        self.ddl.begin_job(&old, spec, role, &herald)
    }

    /// Gives the number of rows to report.
    pub(super) fn begin_and_drive(
        &mut self,
        alter: &AlterTable<'_>,
        plan: Alteration,
        statement: JobStatement,
        role: JobRole,
    ) -> Result<u64> {
        let is_passing = is_hidden_database(&plan.old.def().database) || self.ddl.is_small(&plan.old);
        let job = self.begin(alter, plan, statement, if is_passing { JobRole::Passing } else { role })?;
        if job.spec().needs_stillness {
            self.ddl.hold_writes(job.old());
        }
        if !is_passing && !work::asks_for_lock(alter, "EXCLUSIVE") {
            self.ddl.unlock();
        }
        self.drive(alter, &job, true)
    }

    /// Begins what a source has begun, if it is worth it. Somebody must then [`resume`](Self::resume) it.
    pub fn begin_following(
        mut self,
        alter: &AlterTable<'_>,
        statement: JobStatement,
    ) -> Result<Option<Arc<Job>>> {
        if self.following_job(&statement).is_some() {
            return Ok(None);
        }
        let plan = self.plan(alter)?;
        if plan.work.is_instant() || self.ddl.is_small(&plan.old) {
            return Ok(None);
        }
        let job = self.begin(alter, plan, statement, JobRole::Following)?;
        self.ddl.leave_job();
        Ok(Some(job))
    }

    pub fn stop_following(self, statement: &JobStatement) -> Result<()> {
        let (state, job) = (self.state, self.following_job(statement));
        job.map_or(Ok(()), |job| state.store().cancel_job(&job, Note::default(), &state.connection.signal))
    }

    /// For a job that no statement drives.
    pub fn resume(mut self, alter: &AlterTable<'_>, job: &Arc<Job>) -> Result<()> {
        match job.role() {
            _ if !self.ddl.try_take_job(job) => Ok(()),
            JobRole::Following => self.with_makers(alter, job, |this, makers| {
                this.ddl.build(makers).and_then(|_| this.ddl.follow(makers))
            }),
            _ => self.drive(alter, job, true).map(drop),
        }
    }

    /// Takes a job to its end, and gives the number of rows to report. New foreign keys need no check if a source has made it.
    fn drive(&mut self, alter: &AlterTable<'_>, job: &Arc<Job>, checks_parents: bool) -> Result<u64> {
        self.with_makers(alter, job, |this, makers| {
            let (mut rows, mut has_checked) = (this.ddl.build(makers)?, false);
            loop {
                match this.try_to_finish(
                    alter,
                    job,
                    (&mut rows, checks_parents.then_some(&mut has_checked)),
                    makers,
                ) {
                    Ok(Ending::Published { counts_rows }) => return Ok(if counts_rows { rows } else { 0 }),
                    Ok(Ending::Checked) => {}
                    Err(error) if error.code() != DEFINITION_CHANGED => return Err(error),
                    Ok(Ending::Behind) | Err(_) => this.ddl.unlock(),
                }
            }
        })
    }

    fn try_to_finish(
        &mut self,
        alter: &AlterTable<'_>,
        job: &Job,
        (rows, has_checked): (&mut u64, Option<&mut bool>),
        makers: Makers<'_, '_>,
    ) -> Result<Ending> {
        self.ddl.close_in(makers)?;
        let Alteration { old, def: planned, mut relatives, work, .. } = self.plan_again(alter)?;
        let mut def = job.table().def().clone();
        def.foreign_keys = planned.foreign_keys;
        def.columns
            .iter_mut()
            .zip(planned.columns)
            .for_each(|(column, now)| column.histogram = now.histogram);

        let links = work.unchecked.foreign_keys.iter().map(|&at| &def.foreign_keys[at]).map(|key| {
            let mut tables = relatives.iter().map(Draft::table).chain([job.table()]);
            Link::to_parent(job.table(), key, tables.find(|it| it.def().qualified_name() == key.parent))
        });
        let links: Vec<Link> = links.collect();
        let parents = links.iter().filter_map(|link| Some(&link.target.as_ref()?.0));
        let tables: Vec<_> = parents.filter(|it| !Arc::ptr_eq(it, job.table())).chain([&old]).collect();
        if let Some(has_checked) = has_checked.filter(|_| !links.is_empty())
            && !(*has_checked && tables.iter().all(|table| self.ddl.holds_writes(table)))
        {
            tables.iter().for_each(|table| self.ddl.hold_writes(table));
            if job.role() != JobRole::Passing {
                self.ddl.unlock();
            }
            (*rows, *has_checked) = (self.check_parents(&links, makers)?, true);
            return Ok(Ending::Checked);
        }

        let Some(draft) = self.ddl.draft_built(&old, def, last_auto_value(alter), makers)? else {
            return Ok(Ending::Behind);
        };
        relatives.push(draft);
        self.ddl
            .publish(relatives, Vec::new(), None)
            .map(|()| Ending::Published { counts_rows: work.counts_rows })
    }

    /// Its warnings have been given already.
    fn plan_again(&mut self, alter: &AlterTable<'_>) -> Result<Alteration> {
        let (diagnostics, given) = (&self.state.diagnostics, self.state.diagnostics.branch());
        given.absorb(diagnostics);
        let plan = self.plan(alter);
        diagnostics.branch().absorb(diagnostics);
        diagnostics.absorb(&given);
        plan
    }

    fn check_parents(&mut self, links: &[Link], makers: Makers<'_, '_>) -> Result<u64> {
        let store = self.state.store();
        self.ddl.visit_rows(("checking foreign keys", makers), |row, arena| {
            for link in links.iter().filter(|link| link.applies_to(row)) {
                let sought = link.target.as_ref().zip(link.range(row, arena));
                if !sought.map_or(Ok(false), |((_, index), range)| store.has_entry(index, range))? {
                    return Err(errors::child_missing_parent(&link.description));
                }
            }
            Ok(())
        })
    }

    /// Runs `work` on a job that has been taken. If that fails the job ends, unless somebody will come back to it.
    fn with_makers<T>(
        &mut self,
        alter: &AlterTable<'_>,
        job: &Job,
        work: impl FnOnce(&mut Self, Makers<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        let (state, mut makers) = (self.state, Vec::new());
        let result = state.store().blocking(|| {
            self.ddl.farewell = Marker::End.note(&job.spec().statement, job.role())?;
            state.diagnostics.set_strict(state.settings.sql_mode.is_strict());
            rules::provide_derivations(job.table().def(), &state.instance)?;
            let threads = if job.role() == JobRole::Passing { 1 } else { state.store().scheduler().cores };
            makers = (0..threads).map(|_| Maker::new(job, alter, state)).collect::<Result<_>>()?;
            work(self, &mut makers.iter_mut().map(|maker| maker as _).collect::<Vec<_>>())
        });
        makers.iter().for_each(|maker| state.diagnostics.absorb(maker.diagnostics()));
        let Err(error) = &result else { return result };
        let is_awaited = match state.connection.signal.ensure_not_stopped().map_err(|stop| stop.code()) {
            Err(SHUTTING_DOWN) => true,
            // The applier will run the statement again when it is started.
            Err(QUERY_INTERRUPTED) => state.is_applying(),
            _ => false,
        };
        if is_awaited && job.role() != JobRole::Passing {
            self.ddl.leave_job();
        } else if let Err(stuck) = state.store().blocking(|| self.ddl.abandon_job(error)) {
            let mut error = error.clone();
            error.append(format_args!(
                ". Its DDL job {} stays, to be resumed or cancelled: {}",
                job.id(),
                stuck.message()
            ));
            return Err(error);
        }
        result
    }
}

enum Ending {
    Published {
        counts_rows: bool,
    },
    /// The new foreign keys hold, and will while writers are kept out.
    Checked,
    /// Too much was written while the locks were awaited.
    Behind,
}
