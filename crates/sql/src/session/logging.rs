//! What the binary log says of the statements that it has as text: those that change the schema or the accounts.

use varve_binlog::{Origin, Query, QuerySettings};
use varve_store::{JobStatement, Note, Table};
use varve_syntax::ast::{AccountStatement, Flush, Maintenance, ProgramStatement, Statement};
use varve_syntax::logged_text;
use varve_types::temporal::{Clock, SECOND, system_time};
use varve_types::{Collation, Result, SqlMode};

use super::{Session, State};
use crate::bind::Dialect;
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::show::create::CreateTable;
use crate::spelling::{Quote, backticked};
use crate::variables::Settings;

/// Whether it is a transaction by itself in a binary log.
pub(super) fn commits_alone(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::CreateTable(create) => !create.awaits_rows,
        Statement::Program(statement) => matches!(**statement, ProgramStatement::Define(_)),
        Statement::Account(statement) => !matches!(
            **statement,
            AccountStatement::SetRole(_)
                | AccountStatement::ShowGrants { .. }
                | AccountStatement::ShowCreate(_)
        ),
        Statement::Maintain { action, .. } => *action != Maintenance::Check,
        Statement::Flush(flush) => !matches!(flush, Flush::Tables { with_read_lock: true, .. }),
        Statement::CreateDatabase(_)
        | Statement::AlterDatabase { .. }
        | Statement::DropDatabase { .. }
        | Statement::AlterTable(_)
        | Statement::RenameTable(_)
        | Statement::Truncate(_)
        | Statement::DropTable { .. }
        | Statement::CreateView(_)
        | Statement::DropView { .. } => true,
        _ => false,
    }
}

impl State {
    fn query_settings(&self, settings: &Settings) -> QuerySettings {
        let collations =
            [settings.client_charset.default_collation(), settings.collation, settings.server_collation];
        QuerySettings {
            skips_foreign_keys: !settings.foreign_key_checks,
            sql_mode: Some(settings.sql_mode.bits()),
            auto_increment: Some(
                [settings.auto_increment_increment, settings.auto_increment_offset].map(|it| it as u16),
            ),
            collations: Some(collations.map(Collation::id)),
            time_zone: Some(settings.time_zone.name().to_string()),
            invoker: Some(self.identity.account.clone()),
            micros: Some((self.now() % SECOND) as u32),
            explicit_defaults_for_timestamp: Some(true),
            utf8mb4_collation: Some(Collation::DEFAULT.id()),
        }
    }

    pub(super) fn seconds(&self) -> u32 {
        (self.now() / SECOND) as u32
    }

    pub fn statement_note(&self, sql: &[u8]) -> Result<Note> {
        if !self.settings.sql_log_bin || self.instance.is_log_server() {
            return Ok(Note::default());
        }
        self.as_query(sql, |query| Note::of_statement(query, self.seconds(), self.given_origin))
    }

    pub(super) fn job_statement(&self, sql: &[u8]) -> Result<JobStatement> {
        self.as_query(sql, |query| JobStatement {
            query: query.encode(),
            seconds: self.seconds(),
            division_digits: self.settings.div_precision_increment as u8,
            cipher_mode: self.settings.cipher_mode.name(),
        })
    }

    fn as_query<T>(&self, sql: &[u8], keep: impl FnOnce(&Query<'_>) -> T) -> Result<T> {
        let text = logged_text(sql, self.settings.sql_mode, &self.identity.account)?;
        Ok(keep(&Query {
            database: self.database.as_deref().unwrap_or_default(),
            text: &Dialect::of(&self.settings, false).as_sent(&text),
            settings: self.query_settings(&self.settings),
            error_code: 0,
        }))
    }

    /// Whether a replica's applier is running a statement that commits alone.
    pub fn is_applying(&self) -> bool {
        self.identity.is_system && self.given_origin.is_some()
    }

    /// A replica has no temporary tables, and must not run a query again.
    pub(super) fn definition_note(&self, statement: &Statement<'_>, sql: &[u8]) -> Result<Note> {
        match statement {
            _ if self.is_private(statement) => Ok(Note::default()),
            Statement::CreateTable(create)
                if create.select.is_some() || create.like.iter().any(|it| self.is_temporary_name(it)) =>
            {
                Ok(Note::default())
            }
            Statement::DropTable { tables, if_exists }
                if tables.iter().any(|name| self.is_temporary_name(name)) =>
            {
                let mut names = Vec::new();
                for name in tables.iter().filter(|name| !self.is_temporary_name(name)) {
                    names.push(format!("{}.{}", backticked(self.database_of(name)?), backticked(&name.name)));
                }
                let guard = if *if_exists { "IF EXISTS " } else { "" };
                self.statement_note(format!("DROP TABLE {guard}{}", names.join(",")).as_bytes())
            }
            _ => self.statement_note(sql),
        }
    }

    /// Begins a transaction's note with the definition of a table that it creates, in MySQL's form for that.
    pub fn note_new_table(&self, table: &Table, note: &mut Note) {
        let def = table.def();
        if self.settings.sql_log_bin && !super::is_hidden_database(&def.database) {
            let mut settings = Settings { sql_mode: SqlMode::ALLOW_INVALID_DATES, ..self.settings.clone() };
            settings.set_names(Collation::DEFAULT);
            let text =
                format!("{} START TRANSACTION", CreateTable(table, Quote::of(settings.sql_mode), &settings));
            let settings = self.query_settings(&settings);
            note.add_statement(
                &Query { database: &def.database, text: text.as_bytes(), settings, error_code: 0 },
                self.seconds(),
            );
        }
    }

    /// Follows the rows of such a transaction.
    pub fn end_note(&self, note: &mut Note) {
        self.given_origin.into_iter().for_each(|origin| note.end_as(origin));
    }

    /// For a transaction under `gtid_next`.
    pub(super) fn origin_of_next(&self) -> Option<Origin> {
        let micros = self.settings.replay.original_micros().unwrap_or_else(|| system_time() as u64);
        self.settings.gtid_next.map(|gtid| Origin { gtid, server_id: self.instance.config.server_id, micros })
    }
}

impl Session {
    /// Runs a statement that commits alone, unless its GTID has been executed. Afterwards that has, in any case.
    pub(super) fn run_under_gtid(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        if self.transactions.open().is_some() {
            return Err(errors::implicit_commit_with_gtid());
        }
        let mut outcome = Ok(Outcome::default());
        if !self.transactions.is_repeated()? {
            self.state.given_origin = self.transactions.origin()?;
            outcome = self.run_statement(statement, sql, params, sink);
            self.state.given_origin = None;
        }
        let outcome = outcome?;
        Ok(Outcome { commit: self.transactions.commit_explicitly()?, ..outcome })
    }
}
