//! One client's session: the commands of the protocol, with no packets in sight.

mod accounts;
mod applier;
mod backup;
mod definitions;
mod dispatch;
mod flush;
mod hinted;
mod histograms;
mod jobs;
mod logging;
mod plans;
mod prepared;
mod program;
mod replication;
mod resources;
mod restore;
mod savepoints;
mod scalar;
mod set;
mod snapshot;
mod startup;
mod state;
mod table_locks;
mod temporary;
mod text;
mod timing;
mod tracking;
mod transaction;
mod user_variables;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use varve_store::Signal;
use varve_syntax::ast::{Show, ShowKind, Statement, TableName};
use varve_types::{Collation, ColumnMeta, Level, Result, SqlMode};

pub use accounts::{Login, Tls};
pub use applier::ApplierSession;
pub(crate) use jobs::JobThreads;
pub use prepared::Prepared;
pub(crate) use program::{FunctionCall, Invoker, Loan, Program, Triggers};
pub use startup::global_variables;
pub(crate) use state::State;
pub(crate) use temporary::{drop_leftovers, visible_database};
pub use tracking::SessionChanges;
pub(crate) use varve_store::is_hidden_database;

use crate::access;
use crate::bind::{self, Dialect};
use crate::connection::Connection;
use crate::errors;
use crate::instance::Instance;
use crate::outcome::{Outcome, RowSink};
use crate::resources::{Label, Sample};
use crate::variables::Settings;
use prepared::PreparedStatement;
use resources::Stay;
use timing::Start;
use transaction::{Next, TransactionControl};

/// Dropping a session rolls back its transaction.
pub struct Session {
    state: State,
    transactions: TransactionControl,
    prepared: HashMap<u32, PreparedStatement, foldhash::fast::RandomState>,
    last_prepared_id: u32,
    /// The statement whose commit is under way, with its text if that may be logged.
    committing: Option<(Start, Sample, Vec<u8>)>,
    account_label: Option<Arc<Label>>,
    /// Of the client's present statement, if it is known without reading the text again.
    statement_label: Option<Arc<Label>>,
    stay: Option<Stay>,
}

/// What each reply tells the client of its session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub in_transaction: bool,
    pub read_only_transaction: bool,
    pub autocommit: bool,
    pub no_backslash_escapes: bool,
    pub warnings: u16,
}

impl Session {
    pub(crate) fn new(instance: Arc<Instance>, connection: Arc<Connection>, settings: Settings) -> Self {
        Self {
            transactions: TransactionControl::new(&instance.store, Arc::clone(&connection.signal)),
            state: State::new(instance, connection, settings),
            prepared: HashMap::default(),
            last_prepared_id: 0,
            committing: None,
            account_label: None,
            statement_label: None,
            stay: None,
        }
    }

    pub fn id(&self) -> u32 {
        self.state.connection.id
    }

    pub fn signal(&self) -> &Arc<Signal> {
        &self.state.connection.signal
    }

    pub fn use_database(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            return Err(errors::no_database());
        }
        if !self.state.rights().sees_database(name) {
            return Err(self.state.database_denied(name));
        }
        self.state.set_database(Some(crate::directory::database_named(Some(name), &self.state)?.name));
        Ok(())
    }

    /// Returns to the state just after login, but for the current database.
    pub fn reset(&mut self) {
        self.transactions.rollback();
        self.transactions.next = Next::default();
        self.transactions.give_origin(None);
        self.prepared.clear();
        self.release_tables();
        self.drop_all_temporaries();
        self.state.reset();
    }

    #[inline]
    pub fn max_allowed_packet(&self) -> usize {
        self.state.settings.max_allowed_packet as usize
    }

    /// What results are converted to; `None` if the client wants them as they are.
    #[inline]
    pub fn results_collation(&self) -> Option<Collation> {
        self.state.settings.results
    }

    #[inline]
    pub fn wait_timeout(&self) -> Duration {
        Duration::from_secs(self.state.settings.wait_timeout)
    }

    #[inline]
    pub fn net_read_timeout(&self) -> Duration {
        Duration::from_secs(self.state.settings.net_read_timeout)
    }

    #[inline]
    pub fn net_write_timeout(&self) -> Duration {
        Duration::from_secs(self.state.settings.net_write_timeout)
    }

    #[inline]
    pub fn status(&self) -> Status {
        let (open, settings) = (self.transactions.open(), &self.state.settings);
        Status {
            in_transaction: open.is_some(),
            read_only_transaction: open.is_some_and(|open| open.read_only),
            autocommit: settings.autocommit,
            no_backslash_escapes: settings.sql_mode.contains(SqlMode::NO_BACKSLASH_ESCAPES),
            warnings: u16::try_from(self.state.diagnostics.own_count()).unwrap_or(u16::MAX),
        }
    }

    /// The columns of a table in the current database.
    pub fn field_list(&self, table: &str) -> Result<Vec<ColumnMeta>> {
        let kind = ShowKind::Columns { table: TableName { database: None, name: table.into() }, full: false };
        access::check_statement(&Statement::Show(Show { kind, filter: None }.into()), &self.state)?;
        let table = self.state.table_named(None, table)?;
        let def = table.def();
        Ok((0..def.columns.len()).map(|position| bind::column_meta(def, &def.name, position)).collect())
    }

    #[inline]
    fn dialect(&self) -> Dialect {
        let locks_plain_reads = self.transactions.locks_plain_reads(&self.state.settings);
        let sql_mode = self.state.hinted_mode.unwrap_or(self.state.settings.sql_mode);
        Dialect {
            sql_mode,
            name_space: self.state.name_space,
            ..Dialect::of(&self.state.settings, locks_plain_reads)
        }
    }

    /// The bookkeeping around every statement.
    #[inline]
    fn as_statement(
        &mut self,
        sql: &[u8],
        sink: &mut dyn RowSink,
        run: impl FnOnce(&mut Self, &mut dyn RowSink) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let start = Start::of(sql, &self.state.connection, self.state.settings.long_query_time);
        let result = self
            .state
            .connection
            .signal
            .check()
            .and_then(|()| self.state.instance.try_open())
            .and_then(|_| run(self, sink));
        let ended = self.state.connection.end_statement();
        self.measure_statement(start, ended, (sql, sink.result_bytes()), &result);
        self.leave_group();
        self.state.computed.get_mut().release();
        self.state.random_sequences.clear();
        self.state.row_count = match &result {
            Ok(outcome) if !outcome.has_rows => outcome.affected_rows as i64,
            _ => -1,
        };
        result.inspect_err(|error| self.state.diagnostics.push(Level::Error, error.clone()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.keep_snapshot();
        self.transactions.rollback();
        self.release_tables();
        self.drop_all_temporaries();
        self.state.instance.disconnect(&self.state.connection);
    }
}
