//! Sends each kind of statement to the code that runs it.

use varve_store::Interruption;
use varve_syntax::ast::{AccessMode, Expr, ProgramStatement, ShowKind, Statement};
use varve_types::Result;

use super::Session;
use super::logging::commits_alone;
use crate::connection::Counter;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::variables::Hints;
use crate::{access, errors, maintenance, show};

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
            definition => self.run_definition(definition, sql, params),
        }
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
