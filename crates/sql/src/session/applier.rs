//! The session in which a replica's worker applies its source's transactions.
//!
//! Any number of them can be applied before one commit, which carries all their GTIDs.

use std::sync::Arc;

use varve_binlog::{Event, EventSource, Events, Kind, Origin, Query};
use varve_store::{Isolation, PendingCommit, Signal};
use varve_syntax::ast::Statement;
use varve_types::access::AccountName;
use varve_types::temporal::{SECOND, TimeZone};
use varve_types::{Collation, Error, Result, SqlMode};

use super::Session;
use super::logging::commits_alone;
use crate::access::Identity;
use crate::charsets::parsable;
use crate::ddl::Marker;
use crate::instance::Instance;
use crate::outcome::{Discard, Outcome};
use crate::replay::{Footprint, Replay};
use crate::variables::Settings;

const USER: &str = "system user";
const NOT_SUPPORTED: u16 = 1235;

pub struct ApplierSession {
    pub(super) session: Session,
    replay: Replay,
}

/// The source has judged the rows already, so nothing here is strict.
fn row_settings() -> Settings {
    let mut settings = Settings {
        sql_mode: SqlMode::EMPTY,
        isolation: Isolation::ReadCommitted,
        restricts_foreign_keys: false,
        ..Settings::default()
    };
    settings.replay.is_pseudo_replica = true;
    settings
}

impl ApplierSession {
    pub fn new(instance: &Arc<Instance>) -> Self {
        let mut session = instance.connect_within(row_settings());
        session.state.identity = Identity::of_system(AccountName::new(USER, ""));
        let mut activity = session.state.connection.activity.lock();
        (activity.user, activity.is_system_user, activity.role) = (Some(USER.into()), true, Some("Query"));
        drop(activity);
        Self { session, replay: Replay::default() }
    }

    pub fn signal(&self) -> &Arc<Signal> {
        &self.session.state.connection.signal
    }

    /// Adds what a transaction will touch. It fails for one that changes more than rows.
    pub fn trace(&mut self, events: Events<'_>, footprint: &mut Footprint) -> Result<()> {
        for event in events {
            match event? {
                event if event.header.kind != Kind::QUERY => {
                    self.replay.trace(&event, &self.session.state, footprint)?
                }
                event if event.query_text()?.starts_with(b"CREATE") => {
                    return Err(Error::unsupported("tracing a new table"));
                }
                event if Marker::parse(event.query_text()?).is_some() => {
                    return Err(Error::unsupported("tracing a schema change"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the events after a transaction's first. A statement that commits alone does so at once.
    pub fn apply(&mut self, origin: Origin, events: &mut impl EventSource) -> Result<()> {
        match events.next_event()? {
            Some(first) if first.header.kind == Kind::QUERY && first.query_text()? == b"BEGIN" => {}
            Some(first) if first.header.kind == Kind::QUERY => return self.run_query(&first, Some(origin)),
            other => return Err(crate::replay::refusal(other.map_or(Kind::STOP, |it| it.header.kind))),
        }
        let Session { state, transactions, .. } = &mut self.session;
        state.diagnostics.clear();
        state.connection.signal.check()?;
        if transactions.open().is_none() {
            transactions.begin(transactions.characteristics(&state.settings));
            state.admit_shared_change(&mut transactions.transaction)?;
        }
        let start = transactions.transaction.savepoint();
        while let Some(event) = events.next_event()? {
            let Session { state, transactions, .. } = &mut self.session;
            match event.header.kind {
                Kind::QUERY if event.query_text()? == b"ROLLBACK" => {
                    transactions.transaction.rollback_to(start)
                }
                Kind::QUERY if event.query_text()? == b"COMMIT" => {}
                Kind::QUERY => self.run_query(&event, None)?,
                _ => self.replay.apply(&event, state, &mut transactions.transaction)?,
            }
        }
        let transaction = &mut self.session.transactions.transaction;
        transaction.release(start);
        transaction.note.end_as(origin);
        Ok(())
    }

    /// It has an `origin` if it is a transaction by itself.
    #[cold]
    fn run_query(&mut self, event: &Event<'_>, origin: Option<Origin>) -> Result<()> {
        let query = event.query()?;
        let outcome = self.assume(&query, event.header.seconds).and_then(|()| {
            let sql = parsable(query.text, self.session.state.settings.client_charset);
            self.session.transactions.give_origin(origin);
            let outcome = self.session.as_statement(&sql, &mut Discard, |session, _| {
                session.run_logged(&sql, &query, origin.is_some())
            })?;
            outcome.commit.map_or(Ok(()), PendingCommit::wait)
        });
        self.session.transactions.give_origin(None);
        self.session.state.settings = row_settings();
        self.replay.new_table =
            self.session.transactions.new_table.as_ref().map(|draft| Arc::clone(draft.table()));
        outcome.map_err(|mut error| {
            let text = varve_syntax::without_secrets(query.text, 0);
            error.append(format_args!(
                ". Database: '{}'. Query: '{:.200}'",
                query.database,
                String::from_utf8_lossy(&text)
            ));
            error
        })
    }

    /// Takes on the settings that the statement had on the source.
    pub(super) fn assume(&mut self, query: &Query<'_>, seconds: u32) -> Result<()> {
        let (state, given) = (&mut self.session.state, &query.settings);
        let refusal = match given {
            _ if query.error_code != 0 => Some("a statement that failed on the source"),
            _ if given.explicit_defaults_for_timestamp == Some(false) => {
                Some("explicit_defaults_for_timestamp = OFF")
            }
            _ if given.utf8mb4_collation.is_some_and(|id| id != Collation::DEFAULT.id()) => {
                Some("another default_collation_for_utf8mb4")
            }
            _ => None,
        };
        refusal.map_or(Ok(()), |what| Err(Error::unsupported(what)))?;
        state.set_database(Some(query.database.to_owned()).filter(|name| !name.is_empty()));
        state.identity =
            Identity::of_system(given.invoker.clone().unwrap_or_else(|| AccountName::new(USER, "")));

        let settings = &mut state.settings;
        settings.foreign_key_checks = !given.skips_foreign_keys;
        settings.timestamp = Some(i64::from(seconds) * SECOND + i64::from(given.micros.unwrap_or(0)));
        if let Some(bits) = given.sql_mode {
            settings.sql_mode = SqlMode::from_bits(bits)
                .ok_or_else(|| Error::unsupported(format_args!("the sql_mode {bits}")))?;
        }
        if let Some(stride) = given.auto_increment {
            [settings.auto_increment_increment, settings.auto_increment_offset] =
                stride.map(|it| it.max(1).into());
        }
        if let Some([client, connection, server]) = given.collations {
            (settings.client_charset, settings.collation) =
                (collation(client)?.charset(), collation(connection)?);
            // Only CREATE DATABASE can need it.
            settings.server_collation = collation(server).unwrap_or(Collation::DEFAULT);
        }
        if let Some(name) = &given.time_zone {
            let zone = TimeZone::named(name.as_bytes());
            settings.time_zone =
                zone.ok_or_else(|| Error::unsupported(format_args!("the time zone {name}")))?;
        }
        Ok(())
    }

    /// Gives nothing if there is nothing to wait for.
    pub fn commit(&mut self) -> Result<Option<PendingCommit>> {
        self.replay.new_table = None;
        self.session.transactions.commit()
    }

    /// For transactions that change only rows. It commits if `await_turn` says so, and otherwise rolls back.
    pub fn commit_in_turn(
        &mut self,
        compresses: bool,
        await_turn: impl FnOnce() -> bool,
    ) -> Option<Result<Option<PendingCommit>>> {
        let prepared = self.session.transactions.transaction.prepare(compresses);
        let committed = await_turn().then(|| prepared?.commit());
        self.rollback();
        committed
    }

    pub fn rollback(&mut self) {
        self.replay.new_table = None;
        self.session.transactions.rollback();
    }
}

/// Such a statement changes no row and no definition, so a replica need not stop at a form that it lacks.
fn is_upkeep(sql: &[u8]) -> bool {
    let verb = sql.trim_ascii_start().split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    ["ANALYZE", "FLUSH", "REPAIR"].iter().any(|it| verb.eq_ignore_ascii_case(it.as_bytes()))
}

fn collation(id: u16) -> Result<Collation> {
    Collation::from_id(id).ok_or_else(|| Error::unsupported(format_args!("the collation number {id}")))
}

impl Session {
    fn run_logged(&mut self, sql: &[u8], query: &Query<'_>, is_alone: bool) -> Result<Outcome> {
        self.state.clear_warnings();
        let parsed = match varve_syntax::parse(sql, self.state.settings.sql_mode) {
            Err(error) if is_alone && error.code() == NOT_SUPPORTED && is_upkeep(sql) => {
                return Ok(Outcome { commit: self.transactions.commit_explicitly()?, ..Outcome::default() });
            }
            parsed => parsed?,
        };
        if parsed.end < sql.len() || parsed.placeholders > 0 {
            return Err(varve_syntax::syntax_error(sql, parsed.end));
        }
        if let (Statement::CreateDatabase(create), Some([.., server])) =
            (&parsed.statement, query.settings.collations)
            && create.charset.is_none()
            && create.collation.is_none()
        {
            collation(server)?;
        }
        match (&parsed.statement, is_alone) {
            (Statement::CreateTable(create), _) if create.select.is_some() => {
                Err(crate::replay::refusal(Kind::QUERY))
            }
            (statement, true) if commits_alone(statement) => {
                self.run_under_gtid(statement, sql, &[], &mut Discard)
            }
            (Statement::CreateTable(create), false) if create.awaits_rows => {
                self.begin_table(create).map(|()| Outcome::default())
            }
            (Statement::Savepoint(_), false) if let Some(marker) = Marker::parse(query.text) => {
                self.heed_marker(marker, query).map(|()| Outcome::default())
            }
            (
                statement @ (Statement::Savepoint(_)
                | Statement::RollbackToSavepoint(_)
                | Statement::ReleaseSavepoint(_)),
                false,
            ) => self.run_statement(statement, sql, &[], &mut Discard),
            _ => Err(crate::replay::refusal(Kind::QUERY)),
        }
    }
}
