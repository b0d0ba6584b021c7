//! What a statement can see of its session: everything but the transaction.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use varve_expr::{CipherMode, Context, LockRequest, RandomSequences, SessionInfo};
use varve_store::{
    DEADLOCK, Database, LOCK_WAIT_TIMEOUT, NamedLocks, Reservation, Store, Table, unknown_database,
    unknown_table,
};
use varve_syntax::ast::{self, TableName};
use varve_types::temporal::{Clock, TimeZone, system_time};
use varve_types::{Collation, Datum, Diagnostics, Result, SqlMode, SqlType, Value};

use super::Tls;
use super::program::Programs;
use super::table_locks::LockedTables;
use super::temporary::{Temporaries, visible_database};
use super::tracking::Untold;
use super::user_variables::UserVariables;
use crate::access::{Identity, role_list};
use crate::arena::Arena;
use crate::connection::{Connection, Peer};
use crate::instance::Instance;
use crate::parameters::Param;
use crate::variables::{Settings, Variable};
use crate::{SERVER_VERSION, bind, ddl, errors};

const MAX_NAMED_LOCKS: usize = 1 << 16;

pub(crate) struct State {
    pub instance: Arc<Instance>,
    pub connection: Arc<Connection>,
    pub settings: Settings,
    /// As it logged in: `name@host`, with the client's own host.
    pub user: String,
    pub identity: Identity,
    pub tls: Option<Tls>,
    pub database: Option<String>,
    pub reports_matched_rows: bool,
    pub diagnostics: Diagnostics,
    /// How many conditions the statement before this one raised.
    pub earlier_warnings: u64,
    pub earlier_errors: u64,
    pub user_variables: RefCell<UserVariables>,
    pub last_insert_id: Cell<u64>,
    /// What this statement gave to `LAST_INSERT_ID(value)`, which the client is told.
    pub assigned_insert_id: Cell<Option<u64>>,
    pub found_rows: Cell<u64>,
    /// The client's present statement names a table.
    pub has_tables: Cell<bool>,
    pub row_count: i64,
    /// A trigger or a function has a state of its own, which takes from this one what `State::inherit` gives it.
    pub programs: Programs,
    /// While a statement that commits by itself runs under a GTID that it was given.
    pub given_origin: Option<varve_binlog::Origin>,
    /// Whether the events of BINLOG statements have checksums, once one has said so.
    pub(super) replays_checksums: Option<bool>,
    /// While a statement runs under SET_VAR: the `sql_mode` that it is bound with.
    pub(super) hinted_mode: Option<SqlMode>,
    pub(super) untold: Untold,
    pub(super) temporaries: Temporaries,
    pub(super) locked_tables: Option<LockedTables>,
    /// FLUSH TABLES WITH READ LOCK
    pub(super) read_lock: Option<varve_store::ReadLock>,
    /// Zero while table names mean what they do in any session. Otherwise no other state has had this number.
    pub(super) name_space: u64,
    pub(super) named_locks: RefCell<NamedLocks>,
    /// When this statement began, in microseconds since 1970.
    started: i64,
    /// For the strings that this statement's expressions compute.
    pub(super) computed: RefCell<Reservation>,
    pub(super) random_sequences: RandomSequences,
    /// Whether the log has been told that this session is restoring the database `mysql`.
    pub(super) has_skipped_restore: bool,
}

impl State {
    pub(super) fn new(instance: Arc<Instance>, connection: Arc<Connection>, settings: Settings) -> Self {
        Self {
            user_variables: UserVariables::new(Reservation::new(instance.store.memory())).into(),
            computed: Reservation::new(instance.store.memory()).into(),
            given_origin: None,
            replays_checksums: None,
            hinted_mode: None,
            untold: Untold::default(),
            temporaries: Temporaries::default(),
            locked_tables: None,
            read_lock: None,
            name_space: 0,
            named_locks: NamedLocks::new(
                &instance.store,
                Arc::clone(&connection.signal),
                connection.id.into(),
            )
            .into(),
            instance,
            connection,
            settings,
            user: String::new(),
            identity: Identity::default(),
            tls: None,
            database: None,
            reports_matched_rows: false,
            diagnostics: Diagnostics::default(),
            earlier_warnings: 0,
            earlier_errors: 0,
            last_insert_id: Cell::new(0),
            assigned_insert_id: Cell::new(None),
            found_rows: Cell::new(0),
            has_tables: Cell::new(false),
            random_sequences: RandomSequences::default(),
            has_skipped_restore: false,
            row_count: 0,
            programs: Programs::default(),
            started: system_time(),
        }
    }

    /// With default settings, for work that the server does by itself.
    pub fn of_no_client(instance: &Arc<Instance>) -> Self {
        let peer = Peer { host: String::new(), port: 0, is_local: true };
        let connection = Arc::new(Connection::new(0, peer, Default::default(), Box::new(|| {})));
        Self::new(Arc::clone(instance), connection, Settings::default())
    }

    /// For a thread that assists the present statement. It has all that an expression without effects can read, but
    /// for system variables.
    pub fn for_assistant(&self) -> Result<Self> {
        let settings = Settings { timestamp: Some(self.now()), ..self.settings.clone() };
        Ok(Self {
            user: self.user.clone(),
            identity: self.identity.clone(),
            database: self.database.clone(),
            diagnostics: self.diagnostics.branch(),
            user_variables: self.user_variables.borrow().copy(self.reservation())?.into(),
            last_insert_id: self.last_insert_id.clone(),
            found_rows: self.found_rows.clone(),
            has_tables: true.into(),
            row_count: self.row_count,
            ..Self::new(Arc::clone(&self.instance), Arc::clone(&self.connection), settings)
        })
    }

    pub(super) fn reset(&mut self) {
        let settings = self.instance.settings.read().clone();
        *self = Self {
            user: std::mem::take(&mut self.user),
            identity: std::mem::take(&mut self.identity),
            tls: self.tls.take(),
            database: self.database.take(),
            reports_matched_rows: self.reports_matched_rows,
            ..Self::new(Arc::clone(&self.instance), Arc::clone(&self.connection), settings)
        };
    }

    /// Keeps plans that were made before, or by other sessions, from being used.
    pub(super) fn rename_space(&mut self) {
        let is_private = self.temporaries.are_any() || self.locked_tables.is_some();
        self.name_space = if is_private { self.instance.unique_number() } else { 0 };
    }

    pub(super) fn set_database(&mut self, database: Option<String>) {
        self.connection.activity.lock().database.clone_from(&database);
        if database.is_some() || self.database.is_some() {
            self.track_database();
        }
        self.database = database;
        self.settings.database_collation = None;
    }

    /// Every statement starts so, but for those that show the warnings.
    #[inline]
    pub(super) fn clear_warnings(&mut self) {
        self.earlier_warnings = self.diagnostics.count();
        self.earlier_errors = self.diagnostics.error_count();
        self.diagnostics.clear();
        self.diagnostics.set_strict(false);
        self.diagnostics.limit(self.settings.max_error_count as u16, self.settings.sql_notes);
        self.assigned_insert_id.set(None);
        self.started = system_time();
    }

    #[inline]
    pub fn store(&self) -> &Store {
        &self.instance.store
    }

    #[inline]
    pub fn reservation(&self) -> Reservation {
        Reservation::new(self.store().memory())
    }

    pub fn or_current<'a>(&'a self, database: Option<&'a str>) -> Result<&'a str> {
        let name = database.or(self.database.as_deref()).ok_or_else(errors::no_database)?;
        if self.may_name(name) { Ok(name) } else { Err(errors::wrong_database_name(visible_database(name))) }
    }

    pub fn database_of<'a>(&'a self, table: &'a TableName<'_>) -> Result<&'a str> {
        Ok(self.holder_of(self.or_current(table.database.as_deref())?, &table.name))
    }

    /// With no name, the current database.
    pub fn database_named(&self, name: Option<&str>) -> Result<Arc<Database>> {
        let name = self.or_current(name)?;
        let found = self.store().catalog().database(name).cloned();
        found.ok_or_else(|| ddl::refuse_system_database(name).err().unwrap_or_else(|| unknown_database(name)))
    }

    /// `collation_database`: unless it has been set, that of the current database, or else of the server.
    pub fn database_collation(&self, settings: &Settings) -> Collation {
        let own =
            || self.database_named(None).map_or(settings.server_collation, |database| database.def.collation);
        settings.database_collation.unwrap_or_else(own)
    }

    pub fn table_named(&self, database: Option<&str>, name: &str) -> Result<Arc<Table>> {
        self.lasting_table(self.holder_of(self.or_current(database)?, name), name)
    }

    /// Looks past any temporary table of that name.
    pub fn lasting_table(&self, database: &str, name: &str) -> Result<Arc<Table>> {
        let database = self.database_named(Some(database))?;
        database.tables.get(name).cloned().ok_or_else(|| unknown_table(&database.def.name, name))
    }

    #[inline]
    pub fn context<'a>(&'a self, params: &'a [Datum<'a>], arena: &'a Bump) -> Context<'a> {
        Context {
            params,
            arena,
            diagnostics: &self.diagnostics,
            session: self,
            nesting: &varve_expr::Unnested,
        }
    }

    /// Computes an expression that names no column.
    pub fn evaluate(&self, expr: &ast::Expr<'_>, params: &[Param<'_>]) -> Result<Value> {
        self.evaluate_typed(expr, params).map(|(value, _)| value)
    }

    pub fn evaluate_typed(&self, expr: &ast::Expr<'_>, params: &[Param<'_>]) -> Result<(Value, SqlType)> {
        let (expr, arena) = (bind::over_columns(expr, &[], params, self)?.for_client(), Arena::new());
        let params: Vec<_> = params.iter().map(|param| param.value).collect();
        Ok((expr.eval(&[], &self.context(&params, &arena))?.to_value(), expr.ty))
    }
}

impl Clock for State {
    fn sql_mode(&self) -> SqlMode {
        self.settings.sql_mode
    }

    fn time_zone(&self) -> &TimeZone {
        &self.settings.time_zone
    }

    fn now(&self) -> i64 {
        self.settings.timestamp.unwrap_or(self.started)
    }
}

impl SessionInfo for State {
    fn database(&self) -> Option<&str> {
        self.database.as_deref()
    }

    fn user(&self) -> String {
        self.user.clone()
    }

    fn current_user(&self) -> String {
        self.identity.account.to_string()
    }

    fn current_roles(&self) -> Option<String> {
        let held = self.rights().holders.first().map(|account| &account.roles & &self.identity.roles)?;
        (!held.is_empty()).then(|| role_list(&held))
    }

    fn version(&self) -> &str {
        SERVER_VERSION
    }

    fn connection_id(&self) -> u64 {
        self.connection.id.into()
    }

    fn last_insert_id(&self) -> u64 {
        self.last_insert_id.get()
    }

    fn set_last_insert_id(&self, id: u64) {
        self.last_insert_id.set(id);
        self.assigned_insert_id.set(Some(id));
    }

    fn row_count(&self) -> i64 {
        self.row_count
    }

    fn found_rows(&self) -> u64 {
        self.found_rows.get()
    }

    fn max_allowed_packet(&self) -> usize {
        self.settings.max_allowed_packet as usize
    }

    fn division_digits(&self) -> u8 {
        self.settings.div_precision_increment as u8
    }

    fn cipher_mode(&self) -> CipherMode {
        self.settings.cipher_mode
    }

    fn server_id(&self) -> u32 {
        self.instance.config.server_id
    }

    fn random_sequences(&self) -> &RandomSequences {
        &self.random_sequences
    }

    fn variable(&self, variable: &varve_expr::Variable) -> Result<Value> {
        Ok(match variable {
            varve_expr::Variable::User { name, .. } => {
                self.user_variables.borrow().get(name).map_or(Value::Null, |(value, _)| value.clone())
            }
            varve_expr::Variable::System { name, global } => {
                Variable::named(name)?.value(*global, self).into_value()
            }
        })
    }

    fn set_user_variable(&self, name: &str, value: Datum<'_>, ty: SqlType) -> Result<()> {
        self.user_variables.borrow_mut().set(name, value.to_value(), ty)
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        self.computed.borrow_mut().cover(bytes)
    }

    fn named_lock(&self, request: LockRequest) -> Result<Option<u64>> {
        let mut locks = self.named_locks.borrow_mut();
        Ok(match request {
            LockRequest::Take(..) if locks.count() >= MAX_NAMED_LOCKS => {
                return Err(errors::too_many_of("named locks", MAX_NAMED_LOCKS));
            }
            LockRequest::Take(name, timeout) => match locks.take(name.as_bytes(), timeout) {
                Err(error) if error.code() == LOCK_WAIT_TIMEOUT => Some(0),
                Err(error) if error.code() == DEADLOCK => return Err(errors::named_lock_deadlock()),
                taken => taken.map(|()| Some(1))?,
            },
            LockRequest::Release(name) if locks.release(name.as_bytes()) => Some(1),
            LockRequest::Release(name) => locks.holder(name.as_bytes()).map(|_| 0),
            LockRequest::ReleaseAll => Some(locks.release_all()),
            LockRequest::Holder(name) => locks.holder(name.as_bytes()),
        })
    }

    fn load_file(&self, name: &[u8]) -> Result<Option<Vec<u8>>> {
        crate::files::load_file(name, self)
    }

    fn await_gtids(&self, gtids: &varve_binlog::GtidSet, timeout: Duration) -> Result<bool> {
        self.store().blocking(|| self.await_executed(gtids, timeout))
    }

    fn check_interrupt(&self) -> Result<()> {
        self.connection.signal.check()
    }

    fn sleep(&self, duration: Duration) -> Result<bool> {
        self.store().blocking(|| self.connection.signal.sleep(duration));
        match self.connection.signal.check() {
            // To go on would give, or write, rows that were computed from a sleep cut short.
            Err(error) if self.has_tables.get() || self.programs.are_running() => Err(error),
            checked => Ok(checked.is_ok()),
        }
    }
}
