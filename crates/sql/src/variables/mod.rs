//! System variables: their values, and the rules for reading and setting them.
//!
//! `table` and `replication` declare each one. A variable that Varve cannot vary still reads as in MySQL, and can
//! be set only to the value that it has.

mod hints;
mod replication;
mod table;

use std::borrow::Cow;
use std::time::Duration;

use varve_binlog::Gtid;
use varve_expr::{CipherMode, Locale};
use varve_store::{Isolation, LockTimeouts, LogSettings, Stride};
use varve_syntax::ast::Scope;
use varve_types::temporal::{Clock, TimeZone};
use varve_types::{
    Charset, Collation, Datum, Decimal, Diagnostics, Error, Level, Result, SqlMode, Value, truncated_value,
};

pub(crate) use hints::Hints;

use crate::charsets::{charset_named, collation_named};
use crate::errors;
use crate::instance::{Config, Instance};
use crate::session::State;

/// The variables that can be set. The instance has one copy, and each session another.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub autocommit: bool,
    pub auto_increment_increment: u64,
    pub auto_increment_offset: u64,
    /// What the client's statements and parameters are written in.
    pub client_charset: Charset,
    /// Of the connection: what literals are converted to.
    pub collation: Collation,
    /// `None` when the client wants results in whatever character set they have.
    pub results: Option<Collation>,
    pub cipher_mode: CipherMode,
    /// What stands in for the current database's collation, until another database is chosen.
    pub database_collation: Option<Collation>,
    pub default_week_format: u64,
    pub div_precision_increment: u64,
    pub cte_max_recursion_depth: u64,
    pub foreign_key_checks: bool,
    pub group_concat_max_len: u64,
    /// `None` is AUTOMATIC.
    pub gtid_next: Option<Gtid>,
    pub information_schema_stats_expiry: u64,
    pub innodb_lock_wait_timeout: u64,
    pub innodb_stats_auto_recalc: bool,
    pub interactive_timeout: u64,
    pub isolation: Isolation,
    /// `lc_time_names`
    pub locale: Locale,
    pub local_infile: bool,
    pub lock_wait_timeout: u64,
    /// Only the global copy counts.
    pub log: LogSettings,
    pub long_query_time: Duration,
    pub max_allowed_packet: u64,
    pub max_connections: u64,
    pub max_error_count: u64,
    /// In milliseconds, for a SELECT. Zero is no limit.
    pub max_execution_time: u64,
    pub max_prepared_stmt_count: u64,
    pub max_sp_recursion_depth: u64,
    pub min_examined_row_limit: u64,
    pub net_read_timeout: u64,
    pub net_write_timeout: u64,
    pub replay: replication::ReplaySettings,
    pub read_only_transactions: bool,
    pub require_secure_transport: bool,
    /// A new foreign key must refer to a whole unique key.
    pub restricts_foreign_keys: bool,
    pub server_collation: Collation,
    pub session_track_schema: bool,
    /// The names, with commas between, of those whose changes the client is told of.
    pub tracked_variables: Cow<'static, str>,
    pub slow_query_log: bool,
    pub sql_log_bin: bool,
    pub sql_mode: SqlMode,
    pub sql_notes: bool,
    pub sql_select_limit: u64,
    pub time_zone: TimeZone,
    /// What the session has fixed the present time at, in microseconds since 1970.
    pub timestamp: Option<i64>,
    pub safe_updates: bool,
    pub unique_checks: bool,
    pub varve_snapshot_keep_seconds: u64,
    pub wait_timeout: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let (timeouts, expressions) = (LockTimeouts::default(), varve_expr::Settings::default());
        Self {
            autocommit: true,
            auto_increment_increment: 1,
            auto_increment_offset: 1,
            client_charset: Charset::Utf8mb4,
            collation: Collation::DEFAULT,
            results: Some(Collation::DEFAULT),
            cipher_mode: CipherMode::DEFAULT,
            div_precision_increment: expressions.division_digits.into(),
            cte_max_recursion_depth: 1000,
            database_collation: None,
            default_week_format: expressions.week_mode.into(),
            foreign_key_checks: true,
            group_concat_max_len: expressions.group_concat_max_len.into(),
            gtid_next: None,
            information_schema_stats_expiry: 86_400,
            innodb_lock_wait_timeout: timeouts.row.as_secs(),
            innodb_stats_auto_recalc: true,
            interactive_timeout: 28_800,
            isolation: Isolation::RepeatableRead,
            locale: expressions.locale,
            local_infile: false,
            lock_wait_timeout: timeouts.metadata.as_secs(),
            log: LogSettings::default(),
            long_query_time: Duration::from_secs(10),
            max_allowed_packet: 64 << 20,
            max_connections: 16_384,
            max_error_count: Diagnostics::DEFAULT_MOST_KEPT.into(),
            max_execution_time: 0,
            max_prepared_stmt_count: 16_382,
            max_sp_recursion_depth: 0,
            min_examined_row_limit: 0,
            net_read_timeout: 30,
            net_write_timeout: 60,
            replay: Default::default(),
            read_only_transactions: false,
            require_secure_transport: false,
            restricts_foreign_keys: true,
            server_collation: Collation::DEFAULT,
            session_track_schema: true,
            tracked_variables:
                "time_zone,autocommit,character_set_client,character_set_results,character_set_connection"
                    .into(),
            slow_query_log: false,
            sql_log_bin: true,
            sql_mode: SqlMode::DEFAULT,
            sql_notes: true,
            sql_select_limit: u64::MAX,
            time_zone: TimeZone::System,
            timestamp: None,
            safe_updates: false,
            unique_checks: true,
            varve_snapshot_keep_seconds: 0,
            wait_timeout: 28_800,
        }
    }
}

impl Settings {
    pub fn set_names(&mut self, collation: Collation) {
        (self.client_charset, self.collation, self.results) =
            (collation.charset(), collation, Some(collation));
    }

    #[inline]
    pub fn stride(&self) -> Stride {
        Stride { increment: self.auto_increment_increment, offset: self.auto_increment_offset }
    }

    #[inline]
    pub fn lock_timeouts(&self) -> LockTimeouts {
        LockTimeouts {
            row: Duration::from_secs(self.innodb_lock_wait_timeout),
            metadata: Duration::from_secs(self.lock_wait_timeout),
        }
    }
}

/// Everything that a variable's value can come from.
struct Source<'a> {
    settings: &'a Settings,
    instance: &'a Instance,
    config: &'a Config,
    database_collation: Collation,
    last_insert_id: u64,
    now: i64,
    /// Of the statement before this one.
    warning_count: u64,
    error_count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Setting {
    Null,
    Switch(bool),
    Number(u64),
    /// Seconds, given in microseconds.
    Seconds(i64),
    Text(String),
}

impl Setting {
    /// As `@@name` gives it.
    pub fn into_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Switch(on) => Value::Int(on.into()),
            Self::Number(number) => Value::UInt(number),
            Self::Seconds(micros) => Value::Decimal(Decimal::new(micros.into(), 6)),
            Self::Text(text) => Value::Bytes(text.into_bytes()),
        }
    }

    /// As SHOW VARIABLES gives it.
    pub fn into_text(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Switch(on) => if on { "ON" } else { "OFF" }.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Seconds(_) => self.into_value().as_datum().to_text(),
            Self::Text(text) => text,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Both,
    Global,
    Session,
    /// A session copies the global value when it starts, and cannot change it.
    Inherited,
}

#[derive(Clone, Copy)]
enum Change {
    /// Read-only in MySQL too.
    Never,
    /// Any other value is refused by name.
    OnlyToSame,
    By(fn(&mut Settings, &Input<'_>) -> Result<()>),
}

pub(crate) struct Variable {
    pub name: &'static str,
    pub reach: Reach,
    get: fn(&Source<'_>) -> Setting,
    change: Change,
}

impl Variable {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        table::VARIABLES.iter().chain(replication::VARIABLES)
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = Self::all().find(|variable| variable.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| errors::unknown_variable(name))
    }

    /// Whether a read with this scope gets the global value.
    pub fn reads_global(&self, scope: Option<Scope>) -> Result<bool> {
        match (scope, self.reach) {
            (Some(Scope::Session), Reach::Global) => Err(errors::variable_is(self.name, "GLOBAL")),
            (Some(Scope::Session), _) => Ok(false),
            (None, reach) => Ok(reach == Reach::Global),
            (Some(_), Reach::Session) => Err(errors::variable_is(self.name, "SESSION")),
            (Some(_), _) => Ok(true),
        }
    }

    pub fn value_in(&self, settings: &Settings, state: &State) -> Setting {
        (self.get)(&Source {
            settings,
            instance: &state.instance,
            config: &state.instance.config,
            database_collation: state.database_collation(settings),
            last_insert_id: state.last_insert_id.get(),
            now: state.now(),
            warning_count: state.earlier_warnings,
            error_count: state.earlier_errors,
        })
    }

    pub fn value(&self, is_global: bool, state: &State) -> Setting {
        match is_global {
            true => self.value_in(&state.instance.settings.read(), state),
            false => self.value_in(&state.settings, state),
        }
    }

    /// Stores `value` in `settings`, which are the global ones or a session's.
    pub fn set(
        &self,
        value: Datum<'_>,
        is_global: bool,
        settings: &mut Settings,
        state: &State,
    ) -> Result<()> {
        let input = Input { name: self.name, value, state };
        match (self.change, self.reach, is_global) {
            (Change::Never, ..) => Err(errors::variable_is(self.name, "read only")),
            (_, Reach::Global, false) => Err(errors::variable_is_global(self.name)),
            (_, Reach::Inherited, false) => Err(errors::session_variable_is_fixed(self.name)),
            (_, Reach::Session, true) => Err(errors::variable_is_session(self.name)),
            (Change::By(set), ..) => set(settings, &input),
            (Change::OnlyToSame, ..) if input.equals(&self.value_in(settings, state))? => Ok(()),
            (Change::OnlyToSame, ..) => Err(input.unsupported()),
        }
    }
}

/// A value on its way into a variable.
struct Input<'a> {
    name: &'static str,
    value: Datum<'a>,
    state: &'a State,
}

impl Input<'_> {
    fn wrong_value(&self) -> Error {
        errors::wrong_variable_value(self.name, self.value.to_text())
    }

    fn unsupported(&self) -> Error {
        Error::unsupported(format_args!("{} = {:.64}", self.name, self.value.to_text()))
    }

    /// One of `names`, given by its spelling or by its place.
    fn choice(&self, names: &[&str]) -> Result<usize> {
        let chosen = match self.value {
            Datum::Null => None,
            Datum::Bytes(text) => names.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(text)),
            other => {
                let place = other.as_integer().ok_or_else(|| errors::wrong_variable_type(self.name))?;
                usize::try_from(place).ok().filter(|&place| place < names.len())
            }
        };
        chosen.ok_or_else(|| self.wrong_value())
    }

    /// For a choice of which Varve has only the first.
    fn only_first(&self, names: &[&str]) -> Result<()> {
        if self.choice(names)? == 0 { Ok(()) } else { Err(self.unsupported()) }
    }

    fn switch(&self) -> Result<bool> {
        self.choice(&["OFF", "ON"]).or_else(|_| self.choice(&["FALSE", "TRUE"])).map(|place| place == 1)
    }

    /// A number outside the range becomes its nearer end, with a warning.
    fn number(&self, least: u64, greatest: u64) -> Result<u64> {
        let given = self.value.as_integer().ok_or_else(|| errors::wrong_variable_type(self.name))?;
        let taken = given.clamp(least.into(), greatest.into());
        if taken != given {
            self.state
                .diagnostics
                .push(Level::Warning, truncated_value(self.name, given.to_string().as_bytes()));
        }
        Ok(taken as u64)
    }

    fn text(&self) -> Result<String> {
        match self.value {
            Datum::Bytes(_) => Ok(self.value.to_text()),
            Datum::Null => Err(self.wrong_value()),
            _ => Err(errors::wrong_variable_type(self.name)),
        }
    }

    /// A collation, by its name or its number.
    fn collation(&self) -> Result<Collation> {
        let Some(id) = self.value.as_integer() else { return collation_named(&self.text()?) };
        let found = u16::try_from(id).ok().and_then(Collation::from_id);
        found.ok_or_else(|| errors::unknown_collation(id))
    }

    /// A character set by its name, which stands for its default collation, or by a collation's number.
    fn charset(&self) -> Result<Collation> {
        match self.value.as_integer() {
            Some(id) => self.collation().map_err(|_| errors::unknown_charset(id)),
            None => charset_named(&self.text()?).map(Charset::default_collation),
        }
    }

    fn equals(&self, setting: &Setting) -> Result<bool> {
        Ok(match setting {
            Setting::Null => self.value.is_null(),
            Setting::Switch(on) => self.switch()? == *on,
            Setting::Number(number) => self.number(0, u64::MAX)? == *number,
            Setting::Seconds(_) => false,
            Setting::Text(text) => self.value.to_text().eq_ignore_ascii_case(text),
        })
    }
}
