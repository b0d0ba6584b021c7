//! Measures each statement, for the tables of use and the slow query log.
//! One that commits is timed until its commit is done.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use varve_store::{DEADLOCK, LOCK_WAIT_TIMEOUT};
use varve_syntax::without_secrets;
use varve_types::Result;

use super::Session;
use crate::connection::{Connection, Counter};
use crate::outcome::Outcome;
use crate::resources::{Amounts, Label, Sample};
use crate::slow_log::{Entry, MAX_STATEMENT_BYTES};

const SYNTAX_ERROR: u16 = 1064;

/// Where a connection's meters stood as a statement began.
#[derive(Clone, Copy)]
pub(super) struct Start {
    at: Instant,
    lock_wait_micros: u64,
    rows_sent: u64,
    rows_read: u64,
    /// `long_query_time`, which the statement may change.
    limit: Duration,
}

impl Start {
    #[inline]
    pub fn of(sql: &[u8], connection: &Connection, limit: Duration) -> Self {
        Self {
            at: connection.begin_statement(sql),
            lock_wait_micros: connection.signal.lock_wait_micros(),
            rows_sent: connection.counters.get(Counter::RowsSent),
            rows_read: connection.counters.get(Counter::RowsRead),
            limit,
        }
    }
}

impl Session {
    #[inline]
    pub(super) fn measure_statement(
        &mut self,
        start: Start,
        ended: Instant,
        (sql, bytes_sent): (&[u8], u64),
        result: &Result<Outcome>,
    ) {
        let end = match result {
            Ok(outcome) => outcome.next_statement.unwrap_or(sql.len()),
            // In text that does not parse, a password could be anywhere.
            Err(error) if error.code() == SYNTAX_ERROR => 0,
            Err(_) => sql.len(),
        };
        let sql = &sql[..end.min(sql.len()).min(MAX_STATEMENT_BYTES)];
        let (state, connection) = (&self.state, &self.state.connection);
        match result.as_ref().map_err(|error| error.code()) {
            Err(DEADLOCK) => connection.counters.add(Counter::Deadlocks),
            Err(LOCK_WAIT_TIMEOUT) => connection.counters.add(Counter::LockTimeouts),
            _ => {}
        }
        let label_of_text = || {
            let shown = if result.is_ok() { sql.into() } else { without_secrets(sql, 0) };
            Label::of_statement(&shown, state.settings.sql_mode, state.database.as_deref())
        };
        let sample = Sample {
            account: self.account_label.clone(),
            statement: self.statement_label.take().or_else(|| (!sql.is_empty()).then(label_of_text)),
            group_serial: connection.signal.with_group(|group| group.serial),
            amounts: Amounts {
                statements: 1,
                errors: result.is_err().into(),
                cpu_nanos: connection.signal.cpu_time().as_nanos() as u64,
                elapsed_nanos: 0,
                rows_read: connection.counters.get(Counter::RowsRead) - start.rows_read,
                rows_sent: connection.counters.get(Counter::RowsSent) - start.rows_sent,
                rows_changed: result.as_ref().map_or(0, |it| if it.has_rows { 0 } else { it.affected_rows }),
                bytes_sent,
            },
        };
        if result.as_ref().is_ok_and(|outcome| outcome.commit.is_some()) {
            let text = if state.instance.slow_log.is_on() { sql.to_vec() } else { Vec::new() };
            connection.is_committing.store(true, Ordering::Relaxed);
            self.committing = Some((start, sample, text));
        } else {
            self.record(start, ended, sample, sql);
        }
    }

    /// Follows the end of the commit that a statement's outcome held.
    #[inline]
    pub fn commit_finished(&mut self) {
        if let Some((start, sample, sql)) = self.committing.take() {
            self.state.connection.is_committing.store(false, Ordering::Relaxed);
            self.record(start, Instant::now(), sample, &sql);
        }
    }

    #[inline]
    fn record(&self, start: Start, ended: Instant, mut sample: Sample, sql: &[u8]) {
        let elapsed = ended - start.at;
        sample.amounts.elapsed_nanos = elapsed.as_nanos() as u64;
        self.state.instance.usage.record(sample);
        if elapsed > start.limit {
            self.report_slow(start, sql);
        }
    }

    #[cold]
    fn report_slow(&self, start: Start, statement: &[u8]) {
        let (state, connection) = (&self.state, &self.state.connection);
        let rows_examined = connection.counters.get(Counter::RowsRead) - start.rows_read;
        if rows_examined < state.settings.min_examined_row_limit {
            return;
        }
        connection.counters.add(Counter::SlowQueries);
        if state.instance.slow_log.is_on() && !statement.is_empty() {
            state.instance.slow_log.write(&Entry {
                user: &state.identity.account.user,
                host: connection.host(),
                connection_id: connection.id,
                database: state.database.as_deref(),
                time: start.at.elapsed(),
                lock_time: Duration::from_micros(
                    connection.signal.lock_wait_micros() - start.lock_wait_micros,
                ),
                rows_sent: connection.counters.get(Counter::RowsSent) - start.rows_sent,
                rows_examined,
                statement,
            });
        }
    }
}
