//! Runs the statements of replication, and tells the source what a reader's session has asked for.

use std::time::{Duration, Instant};

use base64::Engine;
use varve_binlog::{Event, GtidSet, Kind, file_number};
use varve_store::Note;
use varve_syntax::ast::{CreateTable, Expr, ReplicaCommand, ReplicationStatement};
use varve_types::access::Privileges;
use varve_types::{Error, Level, Result, Value};

use super::{Session, State};
use crate::ddl::SchemaChange;
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::replay::Replay;
use crate::show::{replication as show, wanted_rows};

const MAX_FIRST_FILE: u32 = 2_000_000_000;
/// How often a wait for GTIDs looks whether it has been killed.
const WAIT_SLICE: Duration = Duration::from_millis(20);

impl Session {
    pub(super) fn replication_statement(
        &mut self,
        statement: &ReplicationStatement<'_>,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let (state, history) = (&self.state, self.state.instance.history());
        match statement {
            ReplicationStatement::ShowFiles => return show::files(&*history).send(sink),
            ReplicationStatement::ShowPosition => return show::position(&*history).send(sink),
            ReplicationStatement::ShowReplicas(wording) => return show::replicas(*wording, state).send(sink),
            ReplicationStatement::ShowReplicaStatus(wording) => {
                return show::replica_status(*wording, state).send(sink);
            }
            ReplicationStatement::ShowEvents { file, from, limit } => {
                let wanted = wanted_rows(limit.as_ref(), params, state)?;
                return show::events((file.as_deref(), from.unwrap_or(0)), wanted, state, sink);
            }
            ReplicationStatement::Replay(text) => return self.replay(text),
            ReplicationStatement::Replica(command) => self.command_replica(command)?,
            ReplicationStatement::PurgeTo(name) => {
                let file =
                    file_number(name).filter(|&number| history.files().iter().any(|it| it.number == number));
                state
                    .store()
                    .blocking(|| history.purge_before(file.ok_or_else(errors::unknown_log_file)?))?;
            }
            ReplicationStatement::PurgeBefore(time) => {
                // A file is as old as its last transaction, which came before the next file.
                let seconds = state.seconds_since_1970(time, params)?;
                let last =
                    history.files().into_iter().take_while(|file| f64::from(file.created) < seconds).last();
                last.map_or(Ok(()), |file| state.store().blocking(|| history.purge_before(file.number)))?;
            }
            ReplicationStatement::Reset { first_file } => {
                let number = first_file.unwrap_or(1);
                let first = u32::try_from(number).ok().filter(|it| (1..=MAX_FIRST_FILE).contains(it));
                let first = first.ok_or_else(|| errors::first_file_out_of_range(number, MAX_FIRST_FILE))?;
                state.instance.refuse_on_log_server("RESET BINARY LOGS AND GTIDS")?;
                state.instance.refuse_in_set("RESET BINARY LOGS AND GTIDS")?;
                self.transactions.commit_implicitly()?;
                state.store().blocking(|| state.store().journal().reset(first))?;
            }
        }
        Ok(Outcome::default())
    }

    fn command_replica(&mut self, command: &ReplicaCommand) -> Result<()> {
        let state = &self.state;
        self.transactions.commit_implicitly()?;
        let replication =
            state.instance.replication().ok_or_else(|| Error::unsupported("replication in this program"))?;
        if !state.store().blocking(|| replication.command(command))? {
            let starts = matches!(command, ReplicaCommand::Start(_));
            state.diagnostics.push(
                Level::Note,
                if starts { errors::replica_is_running() } else { errors::replica_is_stopped() },
            );
        }
        Ok(())
    }

    /// BINLOG. `mysqlbinlog` puts rows in the same statement as their table maps.
    fn replay(&mut self, text: &[u8]) -> Result<Outcome> {
        let bytes = decode_base64(text).ok_or_else(errors::bad_base64)?;
        if let Some(format) =
            Event::parse(&bytes, false).ok().filter(|it| it.header.kind == Kind::FORMAT_DESCRIPTION)
        {
            self.state.replays_checksums = Some(format.format()?.1);
            return Ok(Outcome::default());
        }
        let state = &self.state;
        state.instance.refuse_on_log_server("BINLOG").and_then(|()| state.instance.check_open())?;
        let have_checksums = state.replays_checksums.ok_or_else(errors::no_format_description)?;
        let mut replay = Replay::default();
        replay.new_table = self.transactions.new_table.as_ref().map(|draft| draft.table().clone());
        let outcome = self.transactions.statement(&state.settings, (true, true), |transaction| {
            state.admit_shared_change(transaction)?;
            transaction.is_logged = state.settings.sql_log_bin;
            let mut events = varve_binlog::Events { rest: &bytes, have_checksums };
            events.try_for_each(|event| replay.apply(&event?.verified()?, state, transaction))?;
            Ok(Some(Outcome::default()))
        });
        outcome.map(Option::unwrap_or_default)
    }

    /// CREATE TABLE ... START TRANSACTION
    pub(super) fn begin_table(&mut self, create: &CreateTable<'_>) -> Result<()> {
        let (state, transactions) = (&self.state, &mut self.transactions);
        state.instance.check_open()?;
        if transactions.open().is_none() {
            transactions.begin(transactions.characteristics(&state.settings));
        }
        if transactions.new_table.is_some() {
            return Err(Error::unsupported("two of CREATE TABLE ... START TRANSACTION in one transaction"));
        }
        let mut new_table = None;
        transactions.statement(&state.settings, (true, true), |transaction| {
            state.admit_shared_change(transaction)?;
            let draft = new_table.insert(SchemaChange::new(state, Note::default()).draft_unrelated(create)?);
            state.note_new_table(draft.table(), &mut transaction.note);
            Ok(Some(Outcome::default()))
        })?;
        transactions.new_table = new_table;
        Ok(())
    }

    pub fn authorize_replication(&self) -> Result<()> {
        self.state.require_global(Privileges::REPLICATION_SLAVE)
    }

    /// Whether it has logged in with its replica set's secret.
    pub fn is_member(&self) -> bool {
        self.state.identity.is_member()
    }

    /// As text, unless it is NULL.
    pub fn user_variable(&self, name: &str) -> Option<String> {
        let variables = self.state.user_variables.borrow();
        variables
            .get(name)
            .filter(|(value, _)| *value != Value::Null)
            .map(|(value, _)| value.as_datum().to_text())
    }

    /// The connection will run no more statements, so it lets go of all that they left it.
    pub fn become_reader(&mut self, is_by_gtid: bool) {
        self.reset();
        let mut activity = self.state.connection.activity.lock();
        (activity.role, activity.since) =
            (Some(if is_by_gtid { "Binlog Dump GTID" } else { "Binlog Dump" }), Instant::now());
    }
}

impl State {
    fn seconds_since_1970(&self, time: &Expr<'_>, params: &[Param<'_>]) -> Result<f64> {
        let (time, call) =
            (self.evaluate(time, params)?, varve_syntax::parse_expression("UNIX_TIMESTAMP(?)")?);
        let seconds = self.evaluate(&call, &[Param::new(time.as_datum(), false)])?;
        let seconds = seconds.as_datum().to_text().parse().ok().filter(|&seconds| seconds > 0.0);
        seconds.ok_or_else(|| errors::wrong_arguments("PURGE LOGS BEFORE"))
    }

    /// SET GLOBAL gtid_purged. A plus sign asks to add to the set, and otherwise the new set must hold the old.
    pub(super) fn set_purged(&self, text: &str) -> Result<()> {
        self.instance.refuse_on_log_server("SET gtid_purged").and_then(|()| self.instance.check_open())?;
        self.instance.refuse_private_history("SET gtid_purged")?;
        let added = match text.trim_start().strip_prefix('+') {
            Some(added) => added.parse()?,
            None => {
                let (old, new): (_, GtidSet) = (self.instance.history().purged(), text.parse()?);
                old.is_subset(&new).then(|| new.without(&old)).ok_or_else(errors::purged_would_shrink)?
            }
        };
        self.store().blocking(|| self.store().journal().add_purged(added))
    }

    pub(super) fn await_executed(&self, gtids: &GtidSet, timeout: Duration) -> Result<bool> {
        let (history, engine, started) = (self.instance.history(), self.store().engine(), Instant::now());
        loop {
            let published = engine.published();
            if gtids.is_subset(&history.executed().1) {
                self.store().await_catalog(WAIT_SLICE);
                return Ok(true);
            }
            self.connection.signal.check()?;
            let Some(left) = timeout.checked_sub(started.elapsed()) else { return Ok(false) };
            if engine.wait_published(published + 1, left.min(WAIT_SLICE)).is_err() {
                // The engine has stopped, and nothing more will come.
                self.connection.signal.sleep(left.min(WAIT_SLICE));
            }
        }
    }
}

/// Each event is encoded by itself, so there can be padding in the middle.
fn decode_base64(text: &[u8]) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let mut bytes = Vec::new();
    for piece in digits.chunk_by(|&a, &b| a != b'=' || b == b'=') {
        base64::engine::general_purpose::STANDARD.decode_vec(piece, &mut bytes).ok()?;
    }
    Some(bytes).filter(|bytes| !bytes.is_empty())
}
