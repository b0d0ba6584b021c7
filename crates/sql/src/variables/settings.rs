//! The values of the variables that can be set, and their defaults.

use std::borrow::Cow;
use std::time::Duration;

use varve_binlog::Gtid;
use varve_expr::{CipherMode, Locale};
use varve_store::{Isolation, LockTimeouts, LogSettings, Stride};
use varve_types::temporal::TimeZone;
use varve_types::{Charset, Collation, Diagnostics, SqlMode};

use super::replication::ReplaySettings;

/// The instance has one copy, and each session another.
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
    /// What a SET that is under way will make `last_insert_id`, if all of it succeeds.
    pub new_insert_id: Option<u64>,
    pub replay: ReplaySettings,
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
            new_insert_id: None,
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
