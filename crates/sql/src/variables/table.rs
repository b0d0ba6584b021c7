//! The system variables, but for those of replication, in order of name.

use std::time::Duration;

use varve_expr::{CipherMode, Locale};
use varve_store::{Durability, Isolation};
use varve_types::temporal::{SECOND, TimeZone};
use varve_types::{Collation, Error, Level, Result, SqlMode};

use super::Reach::{Both, Global, Inherited, Session};
use super::Setting::{Null, Number, Switch};
use super::declare::{fixed, number, read_only, settable, switch, text};
use super::{Input, Setting, Settings, Source, Variable};
use crate::SERVER_VERSION;

const YEAR_SECONDS: u64 = 365 * 24 * 3600;
const MAX_LIST_BYTES: usize = 4096;
const ISOLATION_NAMES: [&str; 4] = ["READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE"];
const ISOLATIONS: [Isolation; 4] = [
    Isolation::ReadUncommitted,
    Isolation::ReadCommitted,
    Isolation::RepeatableRead,
    Isolation::Serializable,
];

fn set_results_charset(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    settings.results = (!input.value.is_null()).then(|| input.charset()).transpose()?;
    Ok(())
}

fn set_cipher_mode(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    let name = input.text()?.to_ascii_lowercase();
    let is_stream_mode = ["-cfb1", "-cfb8", "-cfb128", "-ofb"].iter().any(|mode| name.ends_with(mode));
    let refusal = || if is_stream_mode { input.unsupported() } else { input.wrong_value() };
    settings.cipher_mode = CipherMode::all().find(|mode| mode.name() == name).ok_or_else(refusal)?;
    Ok(())
}

fn data_folder(now: &Source<'_>) -> Setting {
    std::path::absolute(&now.config.data).map_or(Null, |path| text(path.join("").display()))
}

fn hostname(_: &Source<'_>) -> Setting {
    std::fs::read_to_string("/proc/sys/kernel/hostname").map_or(Null, |name| text(name.trim_end()))
}

fn isolation(now: &Source<'_>) -> Setting {
    let place = ISOLATIONS.iter().position(|&isolation| isolation == now.settings.isolation);
    place.map_or(Null, |place| text(ISOLATION_NAMES[place]))
}

fn set_isolation(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    settings.isolation = ISOLATIONS[input.choice(&ISOLATION_NAMES)?];
    Ok(())
}

fn set_last_insert_id(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    input.number(0, u64::MAX).map(|id| settings.new_insert_id = Some(id))
}

fn set_locale(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    let found = match input.value.as_integer() {
        Some(number) => Locale::numbered(number),
        None => Locale::named(&input.text()?),
    };
    settings.locale = found.ok_or_else(|| Locale::unknown(&input.value.to_text()))?;
    Ok(())
}

fn set_long_query_time(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    let seconds = input.value.as_f64().ok_or_else(|| crate::errors::wrong_variable_type(input.name))?;
    settings.long_query_time = Duration::from_secs_f64(seconds.clamp(0.0, YEAR_SECONDS as f64));
    Ok(())
}

fn set_tracked_variables(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    let names = Some(input.text()?).filter(|names| names.len() <= MAX_LIST_BYTES);
    settings.tracked_variables = names.ok_or_else(|| input.wrong_value())?.into();
    Ok(())
}

fn set_sql_mode(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    settings.sql_mode = match input.value.as_integer() {
        Some(bits) => {
            u64::try_from(bits).ok().and_then(SqlMode::from_bits).ok_or_else(|| input.wrong_value())?
        }
        None => SqlMode::parse(&without_retired_mode(&input.text()?, input))?,
    };
    Ok(())
}

/// Dumps of MySQL 5.7 and MariaDB set it for each stored program. It asks for what GRANT always does.
fn without_retired_mode(modes: &str, input: &Input<'_>) -> String {
    const RETIRED: &str = "NO_AUTO_CREATE_USER";
    let is_kept = |mode: &&str| !mode.eq_ignore_ascii_case(RETIRED);
    if modes.split(',').any(|mode| !is_kept(&mode)) {
        let message = format!("sql_mode {RETIRED} is left out, since GRANT never creates a user");
        input.state.diagnostics.push(Level::Warning, Error::new(1287, "HY000", message));
    }
    modes
        .split(',')
        .filter(is_kept)
        .flat_map(|mode| [mode, ","])
        .collect::<String>()
        .trim_end_matches(',')
        .into()
}

fn set_time_zone(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    let name = input.text()?;
    let unknown = || Error::new(1298, "HY000", format!("Unknown or incorrect time zone: '{name:.64}'"));
    settings.time_zone = TimeZone::named(name.as_bytes()).ok_or_else(unknown)?;
    Ok(())
}

/// Zero lets the clock run again.
fn set_timestamp(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    settings.timestamp =
        match input.value.as_f64().ok_or_else(|| crate::errors::wrong_variable_type(input.name))? {
            0.0 => None,
            seconds @ 1.0..=2_147_483_647.0 => Some((seconds * SECOND as f64).round() as i64),
            _ => return Err(input.wrong_value()),
        };
    Ok(())
}

pub(super) static VARIABLES: &[Variable] = &[
    number!(auto_increment_increment, Both, 1, 65_535),
    number!(auto_increment_offset, Both, 1, 65_535),
    switch!("autocommit", Both, autocommit),
    read_only("bind_address", Global, |now| text(&now.config.bind)),
    settable("block_encryption_mode", Both, |now| text(now.settings.cipher_mode.name()), set_cipher_mode),
    settable(
        "character_set_client",
        Both,
        |now| text(now.settings.client_charset.name()),
        |to, input| input.charset().map(|chosen| to.client_charset = chosen.charset()),
    ),
    settable(
        "character_set_connection",
        Both,
        |now| text(now.settings.collation.charset().name()),
        |to, input| input.charset().map(|chosen| to.collation = chosen),
    ),
    settable(
        "character_set_database",
        Both,
        |now| text(now.database_collation.charset().name()),
        |to, input| input.charset().map(|chosen| to.database_collation = Some(chosen)),
    ),
    fixed("character_set_filesystem", Both, |_| text("binary")),
    settable(
        "character_set_results",
        Both,
        |now| now.settings.results.map_or(Null, |results| text(results.charset().name())),
        set_results_charset,
    ),
    settable(
        "character_set_server",
        Both,
        |now| text(now.settings.server_collation.charset().name()),
        |to, input| input.charset().map(|chosen| to.server_collation = chosen),
    ),
    read_only("character_set_system", Global, |_| text(Collation::SYSTEM.charset().name())),
    settable(
        "collation_connection",
        Both,
        |now| text(now.settings.collation.name()),
        |to, input| input.collation().map(|collation| to.collation = collation),
    ),
    settable(
        "collation_database",
        Both,
        |now| text(now.database_collation.name()),
        |to, input| input.collation().map(|chosen| to.database_collation = Some(chosen)),
    ),
    settable(
        "collation_server",
        Both,
        |now| text(now.settings.server_collation.name()),
        |to, input| input.collation().map(|collation| to.server_collation = collation),
    ),
    settable(
        "completion_type",
        Both,
        |_| text("NO_CHAIN"),
        |_, input| input.only_first(&["NO_CHAIN", "CHAIN", "RELEASE"]),
    ),
    number!(cte_max_recursion_depth, Both, 0, u32::MAX.into()),
    read_only("datadir", Global, data_folder),
    settable(
        "default_collation_for_utf8mb4",
        Both,
        |_| text(Collation::DEFAULT.name()),
        |_, input| {
            if input.collation()? == Collation::DEFAULT { Ok(()) } else { Err(input.unsupported()) }
        },
    ),
    fixed("default_storage_engine", Both, |_| text("InnoDB")),
    fixed("default_table_encryption", Both, |_| Switch(false)),
    fixed("default_tmp_storage_engine", Both, |_| text("InnoDB")),
    number!(default_week_format, Both, 0, 7),
    number!(div_precision_increment, Both, 0, 30),
    read_only("error_count", Session, |now| Number(now.error_count)),
    fixed("explicit_defaults_for_timestamp", Both, |_| Switch(true)),
    switch!("foreign_key_checks", Both, foreign_key_checks),
    number!(group_concat_max_len, Both, 4, u64::MAX),
    read_only("hostname", Global, hostname),
    settable("identity", Session, |now| Number(now.last_insert_id), set_last_insert_id),
    number!(information_schema_stats_expiry, Both, 0, YEAR_SECONDS),
    fixed("init_connect", Global, |_| text("")),
    fixed("innodb_adaptive_hash_index", Global, |_| Switch(false)),
    number!(innodb_lock_wait_timeout, Both, 1, 1 << 30),
    switch!("innodb_stats_auto_recalc", Global, innodb_stats_auto_recalc),
    fixed("innodb_stats_persistent", Global, |_| Switch(false)),
    read_only("innodb_version", Global, |_| text(SERVER_VERSION.split('-').next().unwrap_or_default())),
    number!(interactive_timeout, Both, 1, YEAR_SECONDS),
    settable("last_insert_id", Session, |now| Number(now.last_insert_id), set_last_insert_id),
    settable("lc_time_names", Both, |now| text(now.settings.locale.name()), set_locale),
    read_only("license", Global, |_| text(env!("CARGO_PKG_LICENSE"))),
    switch!("local_infile", Global, local_infile),
    number!(lock_wait_timeout, Both, 1, YEAR_SECONDS),
    fixed("log_bin_trust_function_creators", Global, |_| Switch(true)),
    fixed("log_output", Global, |_| text("FILE")),
    fixed("log_queries_not_using_indexes", Global, |_| Switch(false)),
    fixed("log_slow_admin_statements", Global, |_| Switch(true)),
    settable(
        "long_query_time",
        Both,
        |now| Setting::Seconds(now.settings.long_query_time.as_micros() as i64),
        set_long_query_time,
    ),
    read_only("lower_case_table_names", Global, |_| Number(0)),
    number!(max_allowed_packet, Inherited, 1024, 1 << 30),
    settable(
        "max_connections",
        Global,
        |now| Number(now.settings.max_connections),
        |to, input| {
            let most = input.state.instance.connection_ceiling().min(100_000);
            input.number(1, most).map(|number| to.max_connections = number)
        },
    ),
    number!(max_error_count, Both, 0, 65_535),
    number!(max_execution_time, Both, 0, u64::MAX),
    number!(max_prepared_stmt_count, Global, 0, 4 << 20),
    number!(max_sp_recursion_depth, Both, 0, 255),
    number!(min_examined_row_limit, Both, 0, u64::MAX),
    number!(net_read_timeout, Both, 1, YEAR_SECONDS),
    number!(net_write_timeout, Both, 1, YEAR_SECONDS),
    read_only("performance_schema", Global, |_| Switch(false)),
    read_only("port", Global, |now| Number(now.config.port.into())),
    read_only("protocol_version", Global, |_| Number(10)),
    switch!("require_secure_transport", Global, require_secure_transport),
    switch!("restrict_fk_on_non_standard_key", Both, restricts_foreign_keys),
    read_only("secure_file_priv", Global, |now| match &now.config.secure_file_priv {
        Some(folder) => text(folder.join("").display()),
        None => text("NULL"),
    }),
    fixed("server_id", Global, |now| Number(now.config.server_id.into())),
    fixed("session_track_gtids", Both, |_| text("OFF")),
    switch!("session_track_schema", Both, session_track_schema),
    fixed("session_track_state_change", Both, |_| Switch(false)),
    settable(
        "session_track_system_variables",
        Both,
        |now| text(&now.settings.tracked_variables),
        set_tracked_variables,
    ),
    fixed("session_track_transaction_info", Both, |_| text("OFF")),
    switch!("slow_query_log", Global, slow_query_log),
    fixed("slow_query_log_file", Global, |now| text(now.instance.slow_log.path.display())),
    read_only("socket", Global, |now| now.config.socket.as_ref().map_or(Null, |path| text(path.display()))),
    fixed("sql_auto_is_null", Both, |_| Switch(false)),
    switch!("sql_log_bin", Session, sql_log_bin),
    settable("sql_mode", Both, |now| text(now.settings.sql_mode), set_sql_mode),
    switch!("sql_notes", Both, sql_notes),
    fixed("sql_quote_show_create", Both, |_| Switch(true)),
    fixed("sql_require_primary_key", Both, |_| Switch(false)),
    switch!("sql_safe_updates", Both, safe_updates),
    number!(sql_select_limit, Both, 0, u64::MAX),
    read_only("system_time_zone", Global, |_| text(TimeZone::system_abbreviation())),
    fixed("terminology_use_previous", Both, |_| text("NONE")),
    settable("time_zone", Both, |now| text(now.settings.time_zone.name()), set_time_zone),
    settable("timestamp", Session, |now| Setting::Seconds(now.now), set_timestamp),
    settable("transaction_isolation", Both, isolation, set_isolation),
    switch!("transaction_read_only", Both, read_only_transactions),
    switch!("unique_checks", Both, unique_checks),
    read_only("varve_durability", Global, |now| match now.config.durability {
        Durability::Fsync => text("fsync"),
        _ => text("write"),
    }),
    read_only("varve_memory", Global, |now| Number(now.config.memory_bytes as u64)),
    number!(varve_snapshot_keep_seconds, Session, 0, 24 * 3600),
    read_only("version", Global, |_| text(SERVER_VERSION)),
    read_only("version_comment", Global, |_| text(concat!("Varve ", env!("CARGO_PKG_VERSION")))),
    read_only("version_compile_machine", Global, |_| text(std::env::consts::ARCH)),
    read_only("version_compile_os", Global, |_| text("Linux")),
    number!(wait_timeout, Both, 1, YEAR_SECONDS),
    read_only("warning_count", Session, |now| Number(now.warning_count)),
];
