//! Schema changes that no client's statement drives: after a restart, and beside a source's. Also the commands that steer one.

use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;
use varve_binlog::Query;
use varve_expr::CipherMode;
use varve_store::{Admission, Interruption, Job, JobRole, NO_SUCH_JOB, Note, ReadOnly, Signal};
use varve_syntax::ast::{AlterTable, JobCommand, Statement};
use varve_types::access::Privileges;
use varve_types::{Error, Result, SqlMode};

use super::{ApplierSession, Session, State};
use crate::charsets::parsable;
use crate::ddl::{Marker, SchemaChange};
use crate::errors;
use crate::instance::Instance;
use crate::outcome::{Discard, Outcome};

#[derive(Default)]
pub(crate) struct JobThreads(Mutex<Vec<(Arc<Signal>, JoinHandle<()>)>>);

impl JobThreads {
    /// If it cannot, the job waits for the next start or for its statement.
    pub fn resume(&self, instance: &Arc<Instance>, job: Arc<Job>) {
        let (id, mut applier) = (job.id(), ApplierSession::new(instance));
        let signal = Arc::clone(applier.signal());
        let thread = std::thread::Builder::new()
            .name("ddl".into())
            .stack_size(varve_types::SQL_STACK_BYTES)
            .spawn(move || {
                if let Err(error) = applier.resume(&job) {
                    tracing::warn!("DDL job {id} has stopped: {}; unless the server is stopping, see SHOW DDL JOBS, mend the cause, and resume it or run its statement again", error.message());
                }
            });
        let mut threads = self.0.lock();
        threads.retain(|(_, thread)| !thread.is_finished());
        match thread {
            Ok(thread) => threads.push((signal, thread)),
            Err(error) => tracing::error!(
                "DDL job {id} cannot be resumed: {error}; raise the limit on threads, and then RESUME DDL JOB {id}"
            ),
        }
    }

    /// Only `close` can end a wait for an acknowledgement.
    pub fn stop<T>(&self, close: impl FnOnce() -> T) -> T {
        let threads = std::mem::take(&mut *self.0.lock());
        threads.iter().for_each(|(signal, _)| signal.interrupt(Interruption::Shutdown));
        let closed = close();
        // A panic has been reported where it happened.
        threads.into_iter().for_each(|(_, thread)| _ = thread.join());
        closed
    }
}

fn with_alter<T>(sql: &[u8], mode: SqlMode, work: impl FnOnce(&AlterTable<'_>) -> Result<T>) -> Result<T> {
    match &varve_syntax::parse(sql, mode)?.statement {
        Statement::AlterTable(alter) => work(alter),
        _ => Err(Error::unsupported("a DDL job for a statement that is not ALTER TABLE")),
    }
}

impl ApplierSession {
    fn resume(&mut self, job: &Arc<Job>) -> Result<()> {
        let statement = &job.spec().statement;
        let query = Query::decode(&statement.query)?;
        self.assume(&query, statement.seconds)?;
        let settings = &mut self.session.state.settings;
        settings.div_precision_increment = statement.division_digits.into();
        settings.cipher_mode = CipherMode::all()
            .find(|mode| mode.name() == statement.cipher_mode)
            .ok_or_else(|| Error::unsupported(&statement.cipher_mode))?;
        settings.sql_log_bin = job.role() == JobRole::Leading { is_logged: true };
        let sql = parsable(query.text, settings.client_charset);
        let resumed = self.session.as_statement(&sql, &mut Discard, |Session { state, .. }, _| {
            state.clear_warnings();
            // A server that has become a replica must log nothing of its own.
            let admission =
                Admission { pass: None, clearance: ReadOnly::Users, is_patient: true, is_urgent: false };
            let change = SchemaChange::new(state, state.statement_note(&sql)?).admitted(Some(admission));
            with_alter(&sql, state.settings.sql_mode, |alter| change.resume(alter, job))
                .map(|()| Outcome::default())
        });
        resumed.map(drop)
    }
}

impl Session {
    /// Follows the source's job, and passes its marker on. If that fails, the statement will do all the work when it comes.
    pub(super) fn heed_marker(&mut self, (marker, text): (Marker, Vec<u8>), query: &Query<'_>) -> Result<()> {
        let (state, transaction) = (&self.state, &mut self.transactions.transaction);
        transaction.note.add_statement(query, state.seconds());
        let sql = parsable(&text, state.settings.client_charset);
        let admission =
            Admission { pass: None, clearance: ReadOnly::Administrators, is_patient: false, is_urgent: true };
        let change = SchemaChange::new(state, Note::default()).admitted(Some(admission));
        let heeded = state.job_statement(&sql).and_then(|statement| match marker {
            // It would wait for its own transaction.
            Marker::Begin if transaction.uses_tables() => Ok(None),
            Marker::Begin => {
                with_alter(&sql, state.settings.sql_mode, |alter| change.begin_following(alter, statement))
            }
            Marker::End => change.stop_following(&statement).map(|()| None),
        });
        match heeded {
            Ok(job) => {
                job.into_iter().for_each(|job| state.instance.job_threads.resume(&state.instance, job))
            }
            Err(error) if error.code() == NO_SUCH_JOB => {}
            Err(error) => {
                state.connection.signal.check()?;
                tracing::warn!(
                    "cannot follow the source's DDL job: {}; nothing need be done, but the replica will lag while it runs the ALTER TABLE itself",
                    error.message()
                );
            }
        }
        Ok(())
    }
}

impl State {
    pub(super) fn steer_job(&self, command: JobCommand, id: u64) -> Result<()> {
        let (store, signal) = (self.store(), &self.connection.signal);
        let job = store
            .jobs()
            .into_iter()
            .find(|job| u64::from(job.id()) == id)
            .ok_or_else(|| errors::unknown_job(id))?;
        if job.role() == JobRole::Following || !self.may_alter(&job.table_name()) {
            self.require_global(Privileges::SUPER | Privileges::CONNECTION_ADMIN)?;
        }
        self.instance.check_open()?;
        match command {
            JobCommand::Pause => store.set_paused(&job, true, signal),
            // One that a full disk has stopped has no statement to drive it.
            JobCommand::Resume => store
                .set_paused(&job, false, signal)
                .map(|()| self.instance.job_threads.resume(&self.instance, job)),
            JobCommand::Cancel => {
                store.cancel_job(&job, Marker::End.note(&job.spec().statement, job.role())?, signal)
            }
        }
    }
}
