//! Sends each kind of statement to the code that runs it.

use std::time::Duration;

use bumpalo::Bump;
use varve_store::{Admission, DEFINITION_CHANGED, Interruption, Note, SPOILT_JOB};
use varve_syntax::ast::{AccessMode, ExplainFormat, Expr, ProgramStatement, ShowKind, Statement};
use varve_types::Result;

use super::logging::commits_alone;
use super::program::Access;
use super::{Session, State, is_hidden_database};
use crate::arena::Arena;
use crate::bind::Arguments;
use crate::connection::Counter;
use crate::ddl::SchemaChange;
use crate::exec::{Env, Nesteds};
use crate::listing::Listing;
use crate::outcome::{Discard, Outcome, RowSink};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::variables::Hints;
use crate::{access, errors, exec, explain, maintenance, show};

impl Session {
    pub(super) fn dispatch(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        if matches!(statement, Statement::Show(show) if matches!(show.kind, ShowKind::Warnings { .. } | ShowKind::WarningCount { .. }))
            || matches!(statement, Statement::Program(it) if matches!(**it, ProgramStatement::GetDiagnostics(_)))
        {
            self.state.diagnostics.inherit();
        } else {
            self.state.clear_warnings();
        }
        access::check_statement(statement, &self.state)?;
        self.enter_group_with(statement, sql)?;
        match self.transactions.has_origin() && commits_alone(statement) && !self.state.is_private(statement)
        {
            true => self.run_under_gtid(statement, sql, params, sink),
            false if statement.takes_variable_hints() => {
                let hints = Hints::read(sql, self.state.settings.sql_mode, &self.state.diagnostics)?;
                self.under(hints.as_ref(), |session| session.run_statement(statement, sql, params, sink))
            }
            false => self.run_statement(statement, sql, params, sink),
        }
    }

    /// Its privileges have been checked.
    pub(super) fn run_statement(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let done = |result: Result<()>| result.map(|()| Outcome::default());
        match statement {
            Statement::Empty => Ok(Outcome::default()),
            Statement::Select(..)
            | Statement::Export(_)
            | Statement::Insert(_)
            | Statement::Load(_)
            | Statement::Update(_)
            | Statement::Delete(_) => self.plan_and_run(statement, sql, params, sink),
            Statement::Do(values) => {
                done(values.iter().try_for_each(|value| self.scalar(value, sql, params).map(drop)))
            }
            Statement::Explain(explained, format) => {
                self.explain(explained, *format, sql, params)?.send(sink)
            }

            Statement::Program(statement) => self.program_statement(statement, sql, params, sink),
            Statement::Temporary(statement) => self.temporary(statement, sql, params),
            Statement::LockTables(tables) => done(self.lock_tables(tables)),
            Statement::UnlockTables => done(self.unlock_tables()),
            Statement::Flush(flush) => done(self.flush(flush)),
            Statement::Maintain { tables, histograms: Some(change), .. } => {
                self.change_histograms(tables, change, sql)?.send(sink)
            }
            Statement::Maintain { action, tables, .. } => {
                self.transactions.commit_implicitly()?;
                maintenance::run(*action, tables, &self.state)?.send(sink)
            }

            Statement::Begin { access, consistent_snapshot: false, .. } => done(self.begin(*access)),
            Statement::Begin { access, from_session, .. } => {
                done(self.begin_with_snapshot(*access, from_session.as_ref(), params))
            }
            Statement::Commit { chain } => self.end_transaction(true, *chain),
            Statement::Rollback { chain } => self.end_transaction(false, *chain),
            Statement::Savepoint(name) => done(self.transactions.set_savepoint(name, &self.state.settings)),
            Statement::RollbackToSavepoint(name) => {
                self.transactions.rollback_to_savepoint(name)?;
                self.transactions.warn_of_rollback(&self.state.diagnostics);
                Ok(Outcome::default())
            }
            Statement::ReleaseSavepoint(name) => done(self.transactions.release_savepoint(name)),

            Statement::Account(statement) => self.account_statement(statement, sql, sink),
            Statement::ResourceGroup(statement) => done(self.group_statement(statement)),
            Statement::Replication(statement) => self.replication_statement(statement, params, sink),
            Statement::CreateTable(create) if create.awaits_rows => done(self.begin_table(create)),
            Statement::Use(name) => done(self.use_database(name)),
            Statement::Set(items) => done(self.set(items, sql, params)),
            Statement::SetTransaction(set) => done(self.set_transaction(set)),
            Statement::Show(statement) => show::list(statement, params, &self.state)?.send(sink),
            Statement::SteerJob { command, id } => done(self.state.steer_job(*command, *id)),
            Statement::Kill { query_only, id } => done(self.kill(id, *query_only, params)),
            definition => {
                self.check_may_change(definition)?;
                let outcome = self.define(definition, sql, params);
                if outcome.is_ok() {
                    self.follow_renames(definition);
                }
                self.tidy_temporaries();
                self.relock_tables().and(outcome)
            }
        }
    }

    /// One that another schema change has overtaken starts again, unless it has run a query.
    fn define(&mut self, statement: &Statement<'_>, sql: &[u8], params: &[Param<'_>]) -> Result<Outcome> {
        let runs_query = matches!(statement, Statement::CreateTable(create) if create.select.is_some());
        loop {
            match self.define_once(statement, sql, params) {
                Err(error) if matches!(error.code(), DEFINITION_CHANGED | SPOILT_JOB) && !runs_query => {
                    self.state.clear_warnings();
                    self.state.connection.signal.check()?;
                }
                outcome => return outcome,
            }
        }
    }

    fn define_once(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        let admission = self.admit_definition(statement)?;
        let note = self.state.definition_note(statement, sql)?;
        match statement {
            Statement::CreateDatabase(create) => self.schema_change(note, admission)?.create_database(create),
            Statement::DropDatabase { name, if_exists } => {
                let outcome = self.schema_change(note, admission)?.drop_database(name, *if_exists)?;
                if self.state.database.as_deref() == Some(name) {
                    self.state.set_database(None);
                }
                Ok(outcome)
            }
            Statement::CreateTable(create) if let Some(select) = &create.select => {
                self.schema_change(note, admission)?.create_selected(statement, (create, select), sql, params)
            }
            Statement::CreateTable(create) => self.schema_change(note, admission)?.create_table(create),
            Statement::DropTable { tables, if_exists } => {
                self.schema_change(note, admission)?.drop_tables(tables, *if_exists)
            }
            Statement::DropView { views, if_exists } => {
                self.schema_change(note, admission)?.drop_views(views, *if_exists)
            }
            Statement::CreateView(create) => self.schema_change(note, admission)?.create_view(create, sql),
            Statement::Truncate(table) => self.schema_change(note, admission)?.truncate(table),
            Statement::AlterTable(alter)
                if let Some(to) = &alter.new_name
                    && is_hidden_database(self.state.database_of(&alter.name)?) =>
            {
                self.rename_temporary(alter, to, sql)
            }
            Statement::AlterTable(alter) => {
                let statement = self.state.job_statement(sql)?;
                self.schema_change(note, admission)?.alter_table(alter, statement)
            }
            Statement::RenameTable(renames) => self.schema_change(note, admission)?.rename_tables(renames),
            Statement::AlterDatabase { name, options } => {
                self.schema_change(note, admission)?.alter_database(name.as_deref(), options)
            }
            _ => unreachable!("every other statement is dispatched by its own arm"),
        }
    }

    pub(super) fn plan_and_run(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        loop {
            let plan = Plan::build(statement, Arguments::new(sql, params, self.dialect(), &self.state))?;
            if let Some(outcome) = self.run_plan(&plan, params, &Arena::new(), sink)? {
                break Ok(outcome);
            }
        }
    }

    /// Gives `None`, having done nothing, if the schema has changed since the plan was made.
    #[inline]
    pub(super) fn run_plan(
        &mut self,
        plan: &Plan,
        params: &[Param<'_>],
        arena: &Bump,
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        let (state, access) = (&self.state, Access::Own(&mut self.transactions));
        let run = || Self::run_with(state, access, plan, params, &Nesteds::new(&plan.nested), arena, sink);
        match plan.time_limit.unwrap_or(state.settings.max_execution_time) {
            limit @ 1.. if !plan.writes() && !state.programs.are_running() => {
                state.connection.signal.within(Duration::from_millis(limit), run)
            }
            _ => run(),
        }
    }

    /// Every plan is run from here: the client's own, and those of stored programs.
    #[inline]
    pub(super) fn run_with(
        state: &State,
        access: Access<'_, '_>,
        plan: &Plan,
        params: &[Param<'_>],
        nesteds: &Nesteds<'_>,
        arena: &Bump,
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        state.authorize(&plan.needs)?;
        let env =
            Env::new(state, arena.alloc_slice_fill_iter(params.iter().map(|param| param.value)), nesteds);
        if plan.tables.is_empty() && plan.invoker.is_none() {
            return exec::run(plan, env, None, sink).map(Some);
        }
        state.instance.check_open()?;
        let transactions = match access {
            Access::Own(transactions) => transactions,
            Access::Lent(loan) => return loan.run(plan, env, sink),
        };
        transactions.statement(
            &state.settings,
            (plan.needs_write_access, plan.writes() || plan.invoker.is_some()),
            |transaction| {
                if plan.needs_write_access {
                    state.admit_change(plan, transaction)?;
                }
                if !transaction.use_tables(&plan.tables, || plan.targets())? {
                    return Ok(None);
                }
                exec::run(plan, env, Some(transaction), sink).map(Some)
            },
        )
    }

    fn explain(
        &mut self,
        statement: &Statement<'_>,
        format: ExplainFormat,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Listing> {
        loop {
            let plan = Plan::build(statement, Arguments::new(sql, params, self.dialect(), &self.state))?;
            self.state.authorize_explaining(&plan)?;
            let mut nesteds = Nesteds::new(&plan.nested);
            if format == ExplainFormat::Analyze {
                if plan.writes() {
                    return Err(varve_types::Error::unsupported(
                        "EXPLAIN ANALYZE of a statement that changes rows",
                    ));
                }
                nesteds.measures = Some(Default::default());
                let access = Access::Own(&mut self.transactions);
                if Self::run_with(&self.state, access, &plan, params, &nesteds, &Arena::new(), &mut Discard)?
                    .is_none()
                {
                    continue;
                }
            }
            let values: Vec<_> = params.iter().map(|param| param.value).collect();
            let env = Env::new(&self.state, &values, &nesteds);
            return match format {
                ExplainFormat::Table => explain::table(&plan, env),
                _ => explain::tree(
                    &plan,
                    env,
                    nesteds.measures.as_ref().map(|measures| measures.borrow()).as_deref(),
                ),
            };
        }
    }

    pub(super) fn schema_change(
        &mut self,
        note: Note,
        admission: Option<Admission>,
    ) -> Result<SchemaChange<'_>> {
        self.transactions.commit_implicitly()?;
        self.transactions.check_not_read_only(&self.state.settings)?;
        Ok(SchemaChange::new(&self.state, note).admitted(admission))
    }

    pub(super) fn begin(&mut self, access: Option<AccessMode>) -> Result<()> {
        self.state.connection.counters.add(Counter::Begin);
        // As in MySQL, a transaction that BEGIN ends hands its characteristics on.
        let mut characteristics = self.transactions.characteristics(&self.state.settings);
        self.transactions.commit_implicitly()?;
        self.release_tables();
        characteristics.read_only =
            access.map_or(characteristics.read_only, |access| access == AccessMode::ReadOnly);
        self.transactions.begin(characteristics);
        Ok(())
    }

    fn end_transaction(&mut self, commits: bool, chain: bool) -> Result<Outcome> {
        self.state.connection.counters.add(if commits { Counter::Commit } else { Counter::Rollback });
        let characteristics = self.transactions.characteristics(&self.state.settings);
        let mut outcome = Outcome::default();
        match commits {
            true => outcome.commit = self.transactions.commit_explicitly()?,
            false => {
                self.transactions.warn_of_rollback(&self.state.diagnostics);
                self.transactions.rollback();
            }
        }
        self.transactions.next = Default::default();
        if chain {
            self.transactions.begin(characteristics);
        }
        Ok(outcome)
    }

    fn kill(&self, id: &Expr<'_>, query_only: bool, params: &[Param<'_>]) -> Result<()> {
        let id = self.state.evaluate(id, params)?.as_datum().to_text();
        let target = id.parse().ok().and_then(|id| self.state.instance.connection(id));
        let reason = if query_only { Interruption::Statement } else { Interruption::Connection };
        let target = target.ok_or_else(|| errors::unknown_thread(format_args!("{id:.64}")))?;
        self.state.authorize_killing(&target)?;
        target.kill(reason);
        self.state.connection.signal.check()
    }
}
