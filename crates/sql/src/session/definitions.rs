//! What a session does around a schema change, and which of `ddl`'s each statement is.

use varve_store::{Admission, DEFINITION_CHANGED, Note, SPOILT_JOB};
use varve_syntax::ast::Statement;
use varve_types::Result;

use super::{Session, is_hidden_database};
use crate::ddl::SchemaChange;
use crate::outcome::Outcome;
use crate::parameters::Param;

impl Session {
    pub(super) fn run_definition(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Outcome> {
        self.check_may_change(statement)?;
        let outcome = self.define(statement, sql, params);
        if outcome.is_ok() {
            self.follow_renames(statement);
        }
        self.tidy_temporaries();
        self.relock_tables().and(outcome)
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

    pub(super) fn schema_change(
        &mut self,
        note: Note,
        admission: Option<Admission>,
    ) -> Result<SchemaChange<'_>> {
        self.transactions.commit_implicitly()?;
        self.transactions.check_not_read_only(&self.state.settings)?;
        Ok(SchemaChange::new(&self.state, note).admitted(admission))
    }
}
