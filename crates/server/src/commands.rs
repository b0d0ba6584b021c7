//! Runs a client's commands on its session and writes their replies.

use std::borrow::Cow;
use std::sync::Arc;

use bumpalo::Bump;
use foldhash::HashMap;
use parking_lot::Mutex;
use varve_replication::Dump;
use varve_sql::{Info, Outcome, Param, Session};
use varve_types::{Collation, Result, like};
use varve_wire::reply::{self, Summary};
use varve_wire::{
    Bindings, Capabilities, Command, Handshake, Outbox, Progress, Registration, ResultText, RowFormat,
    ServerStatus, errors,
};

use crate::copying::Pin;
use crate::cursor::Cursor;
use crate::login::Site;
use crate::long_data::LongData;
use crate::output::{Output, ResultWriter};

/// What the connection does after a command.
pub(crate) enum Flow {
    Ready,
    /// Waits, off its thread, until [`Conversation::resume`] can reply.
    Committing,
    /// Reads the binary log, and nothing else from now on.
    Reading(Box<Dump>),
    Quit,
    /// The client has been told why its stream cannot be read any further.
    Refused,
}

pub(crate) struct Conversation {
    site: Arc<Site>,
    session: Session,
    capabilities: Capabilities,
    statements: HashMap<u32, Statement>,
    /// A COM_CHANGE_USER that waits for the client's proof, and the number of that packet.
    changing_user: Option<(Box<Handshake>, u8)>,
    /// The parameter data sent ahead for all statements, which `max_allowed_packet` bounds.
    long_data: LongData,
    parked: Option<Parked>,
    registration: Option<Box<Registration>>,
    pin: Pin,
    /// Where the thread that finishes a commit leaves the result.
    commit_result: Arc<Mutex<Option<Result<()>>>>,
}

struct Statement {
    bindings: Bindings,
    is_query: bool,
    cursor: Option<Box<Cursor>>,
}

/// The last packet of a statement's reply.
struct Ending {
    summary: Summary,
    has_rows: bool,
    info: Option<Info>,
}

/// A command whose statement has run and is not yet durable.
struct Parked {
    ending: Ending,
    sequence: u8,
    /// The query's text and the offset of its next statement, if it has more.
    remainder: Option<(Vec<u8>, usize)>,
}

impl Conversation {
    pub fn new(site: Arc<Site>, session: Session, capabilities: Capabilities) -> Conversation {
        let (statements, commit_result) = Default::default();
        Conversation {
            site,
            changing_user: None,
            long_data: LongData::new(session.reservation()),
            session,
            capabilities,
            statements,
            parked: None,
            registration: None,
            pin: Pin::default(),
            commit_result,
        }
    }

    #[inline]
    pub fn session(&self) -> &Session {
        &self.session
    }

    #[inline]
    pub fn site(&self) -> &Site {
        &self.site
    }

    #[inline]
    pub fn next_sequence(&self) -> u8 {
        self.changing_user.as_ref().map_or(0, |(_, sequence)| *sequence)
    }

    #[inline]
    pub fn is_committing(&self) -> bool {
        self.parked.is_some()
    }

    #[inline]
    pub fn handle(&mut self, payload: Result<&[u8]>, arena: &mut Bump, output: &mut Output<'_>) -> Flow {
        output.outbox.text = ResultText(self.session.results_collation());
        let (result, on_error) = match payload {
            Ok(payload) if let Some((handshake, _)) = self.changing_user.take() => {
                (self.change_user(handshake, payload, output), Flow::Refused)
            }
            Ok(payload) => (Command::parse(payload).and_then(|it| self.run(it, arena, output)), Flow::Ready),
            Err(error) => (Err(error), Flow::Refused),
        };
        result.unwrap_or_else(|error| {
            reply::error(output.outbox, &error);
            on_error
        })
    }

    fn change_user(
        &mut self,
        mut handshake: Box<Handshake>,
        payload: &[u8],
        output: &mut Output<'_>,
    ) -> Result<Flow> {
        let way_out = (&**output.socket, &mut *output.outbox);
        if let Progress::Waiting =
            self.site.advance_login(&mut handshake, payload, &mut self.session, way_out)?
        {
            self.changing_user = Some((handshake, output.outbox.sequence));
        }
        Ok(Flow::Ready)
    }

    pub fn hand_to_source(self, dump: Dump) {
        self.site.source.serve(dump, self.session);
    }

    fn reset(&mut self) {
        self.session.reset();
        self.session.show_as_backup(false);
        self.pin = Pin::default();
        (self.statements, self.long_data) = (Default::default(), LongData::new(self.session.reservation()));
    }

    /// Goes on with the parked command, if its commit is done.
    pub fn resume(&mut self, output: &mut Output<'_>) -> Flow {
        let Some(result) = self.commit_result.lock().take() else { return Flow::Committing };
        let Parked { ending, sequence, remainder } = self.parked.take().expect("a command is parked");
        self.session.commit_finished();
        output.outbox.sequence = sequence;
        output.outbox.text = ResultText(self.session.results_collation());
        let flow = result.and_then(|()| {
            self.write_ending(&ending, output);
            remainder.map_or(Ok(Flow::Ready), |(sql, offset)| self.query(sql.into(), offset, output))
        });
        flow.unwrap_or_else(|error| {
            reply::error(output.outbox, &error);
            Flow::Ready
        })
    }

    #[inline]
    fn run(&mut self, command: Command<'_>, arena: &mut Bump, output: &mut Output<'_>) -> Result<Flow> {
        let out = &mut *output.outbox;
        match command {
            Command::Query(sql) => return self.query(sql.into(), 0, output),
            Command::Execute { id, wants_cursor, arguments } => {
                return self.execute(id, wants_cursor, arguments, arena, output);
            }
            Command::Quit => return Ok(Flow::Quit),
            Command::Ping => reply::ok(out, &summary(&self.session)),
            Command::UseDatabase(name) => {
                self.session.use_database(name)?;
                write_ok(out, &summary(&self.session), &mut self.session, self.capabilities);
            }
            Command::FieldList { table, pattern } => {
                let mut columns = self.session.field_list(table)?;
                if !pattern.is_empty() {
                    columns.retain(|column| {
                        like(column.name.as_bytes(), pattern, Some('\\'), Collation::DEFAULT)
                    });
                }
                reply::field_list(out, self.capabilities, &columns, &summary(&self.session));
            }
            Command::Statistics => out.message(|out| out.extend(self.site.instance.statistics().bytes())),
            Command::Prepare(sql) => {
                let prepared = self.session.prepare(sql)?;
                let (bindings, is_query) = (Bindings::new(prepared.params), !prepared.columns.is_empty());
                self.statements.insert(prepared.id, Statement { bindings, is_query, cursor: None });
                let summary = summary(&self.session);
                reply::prepared(
                    out,
                    self.capabilities,
                    prepared.id,
                    prepared.params,
                    &prepared.columns,
                    &summary,
                );
            }
            Command::LongData { id, param, data } => {
                if let Some(Statement { bindings, .. }) = self.statements.get_mut(&id) {
                    self.long_data.append(bindings, param, data, self.session.max_allowed_packet());
                }
            }
            Command::CloseStatement(id) => {
                if let Some(Statement { mut bindings, .. }) = self.statements.remove(&id) {
                    self.long_data.reset(&mut bindings);
                    self.session.close_statement(id);
                }
            }
            Command::ResetStatement(id) => {
                let statement = find(&mut self.statements, id, "mysqld_stmt_reset")?;
                statement.cursor = None;
                self.long_data.reset(&mut statement.bindings);
                reply::ok(out, &summary(&self.session));
            }
            Command::Fetch { id, rows } => {
                let Statement { cursor, .. } = find(&mut self.statements, id, "mysqld_stmt_fetch")?;
                *cursor = cursor
                    .take()
                    .ok_or_else(|| errors::no_open_cursor(id))?
                    .fetch(rows, output)?
                    .map(Box::new);
                let mut summary = summary(&self.session);
                let flag =
                    if cursor.is_some() { ServerStatus::CURSOR_EXISTS } else { ServerStatus::LAST_ROW_SENT };
                summary.status = summary.status.with(flag, true);
                reply::end_of_rows(output.outbox, self.capabilities, &summary);
            }
            Command::ChangeUser(body) => {
                let handshake = self.site.as_host(&self.session, output.socket, |host| {
                    Handshake::change_user(body, self.capabilities, host, out)
                })?;
                self.changing_user = Some((handshake.into(), out.sequence));
                self.reset();
            }
            Command::AllowMultiStatements(allow) => {
                self.capabilities = self.capabilities.with(Capabilities::MULTI_STATEMENTS, allow);
                reply::end_of_rows(out, self.capabilities, &summary(&self.session));
            }
            Command::RegisterReplica(registration) => {
                self.session.authorize_replication()?;
                self.registration = Some(registration.into());
                reply::ok(out, &summary(&self.session));
            }
            Command::Dump(request) => {
                let asked = (&request, self.registration.as_deref());
                return Ok(Flow::Reading(
                    self.site.source.accept(&self.session, output.socket, asked, out.sequence)?.into(),
                ));
            }
            Command::Copy(request) => {
                self.site.images.serve(request, &mut self.pin, &self.session, output)?
            }
            Command::ResetConnection => {
                self.reset();
                reply::ok(out, &summary(&self.session));
            }
        }
        Ok(Flow::Ready)
    }

    /// Runs the statements of `sql` from `offset` on, until one fails or must wait.
    fn query(&mut self, sql: Cow<'_, [u8]>, mut offset: usize, output: &mut Output<'_>) -> Result<Flow> {
        let multi_statements = self.capabilities.has(Capabilities::MULTI_STATEMENTS);
        loop {
            let mut writer = result_writer(&self.session, self.capabilities, RowFormat::Text, output);
            let outcome = self.session.query(&sql[offset..], multi_statements, &mut writer);
            drop(writer);
            let outcome = output.finish_upload().and(outcome)?;
            let next = outcome.next_statement.map(|length| offset + length);
            if let Some(parked) = self.conclude(outcome, false, output)? {
                parked.remainder = next.map(|next| (sql.into_owned(), next));
                return Ok(Flow::Committing);
            }
            let Some(next) = next else { return Ok(Flow::Ready) };
            offset = next;
            output.flush_if_full()?;
        }
    }

    fn execute(
        &mut self,
        id: u32,
        wants_cursor: bool,
        arguments: &[u8],
        arena: &mut Bump,
        output: &mut Output<'_>,
    ) -> Result<Flow> {
        let Statement { bindings, is_query, cursor } = find(&mut self.statements, id, "mysqld_stmt_execute")?;
        *cursor = None;
        let mut new_cursor = (wants_cursor && *is_query).then(|| Cursor::new(&self.site.spill_folder));
        arena.reset();
        let mut params = bumpalo::collections::Vec::new_in(arena);
        let result =
            bindings.decode(arguments, arena, |value, binary| params.push(Param::new(value, binary)));
        let result = result.and_then(|()| {
            let mut writer = result_writer(&self.session, self.capabilities, RowFormat::Binary, output);
            writer.cursor = new_cursor.as_mut();
            self.session.execute(id, &params, &mut writer)
        });
        drop(params);
        self.long_data.reset(bindings);
        let outcome = result?;
        *cursor = new_cursor.map(Cursor::open).transpose()?.map(Box::new);
        let has_cursor = cursor.is_some();
        Ok(if self.conclude(outcome, has_cursor, output)?.is_some() { Flow::Committing } else { Flow::Ready })
    }

    /// Ends a statement's reply, or parks it until its commit is done.
    #[inline]
    fn conclude(
        &mut self,
        outcome: Outcome,
        has_cursor: bool,
        output: &mut Output<'_>,
    ) -> Result<Option<&mut Parked>> {
        let Outcome { has_rows, affected_rows, last_insert_id, info, next_statement, commit } = outcome;
        let mut summary = Summary { affected_rows, last_insert_id, ..summary(&self.session) };
        summary.status = summary.status.with(ServerStatus::MORE_RESULTS, next_statement.is_some());
        summary.status = summary.status.with(ServerStatus::CURSOR_EXISTS, has_cursor);
        let ending = Ending { summary, has_rows, info };
        if let Some(commit) = commit {
            let (slot, wake) = (Arc::clone(&self.commit_result), output.context.waker());
            commit.on_done(Box::new(move |result| {
                *slot.lock() = Some(result);
                wake();
            }));
            let Some(result) = self.commit_result.lock().take() else {
                let parked = Parked { ending, sequence: output.outbox.sequence, remainder: None };
                return Ok(Some(self.parked.insert(parked)));
            };
            self.session.commit_finished();
            result?;
        }
        self.write_ending(&ending, output);
        Ok(None)
    }

    #[inline]
    fn write_ending(&mut self, ending: &Ending, output: &mut Output<'_>) {
        if ending.has_rows {
            reply::end_of_rows(output.outbox, self.capabilities, &ending.summary);
        } else if let Some(info) = &ending.info {
            reply::ok_with_info(output.outbox, &ending.summary, info);
        } else {
            write_ok(output.outbox, &ending.summary, &mut self.session, self.capabilities);
        }
    }
}

fn find<'a>(
    statements: &'a mut HashMap<u32, Statement>,
    id: u32,
    command: &str,
) -> Result<&'a mut Statement> {
    statements.get_mut(&id).ok_or_else(|| errors::unknown_statement(id, command))
}

#[inline]
fn result_writer<'a, 'b>(
    session: &Session,
    capabilities: Capabilities,
    format: RowFormat,
    output: &'a mut Output<'b>,
) -> ResultWriter<'a, 'b> {
    output.outbox.text = ResultText(session.results_collation());
    ResultWriter {
        output,
        format,
        capabilities,
        status: summary(session).status,
        columns: None,
        converts: false,
        cursor: None,
        bytes: 0,
    }
}

#[inline]
pub(crate) fn write_ok(
    out: &mut Outbox,
    summary: &Summary,
    session: &mut Session,
    capabilities: Capabilities,
) {
    match session.take_changes().filter(|_| capabilities.has(Capabilities::SESSION_TRACK)) {
        Some(changes) => {
            reply::ok_with_changes(out, summary, &changes.variables, changes.database.as_deref())
        }
        None => reply::ok(out, summary),
    }
}

/// The session's state, for a command that changed no rows.
#[inline]
pub(crate) fn summary(session: &Session) -> Summary {
    let state = session.status();
    let status = ServerStatus::default()
        .with(ServerStatus::IN_TRANSACTION, state.in_transaction)
        .with(ServerStatus::READ_ONLY_TRANSACTION, state.read_only_transaction)
        .with(ServerStatus::AUTOCOMMIT, state.autocommit)
        .with(ServerStatus::NO_BACKSLASH_ESCAPES, state.no_backslash_escapes);
    Summary { affected_rows: 0, last_insert_id: 0, status, warnings: state.warnings }
}
