//! The system variables of replication and the binary log. Most of the global ones outlast a restart.

use varve_store::{Durability, LogSettings, ReadOnly};
use varve_types::Result;

use super::Reach::{Both, Global, Session};
use super::Setting::{Number, Switch};
use super::declare::{fixed, number, read_only, settable, switch, text};
use super::{Input, Settings, Variable};
use crate::errors;

const MAX_APPLIER_THREADS: u64 = 1024;
/// What MySQL has for a time that is not given.
const NO_TIME: u64 = 1 << 55;
const NO_VERSION: u64 = 999_999;

/// What `mysqlbinlog` says of the statements that follow.
#[derive(Clone, Debug)]
pub(crate) struct ReplaySettings {
    original_commit_timestamp: u64,
    original_server_version: u64,
    immediate_server_version: u64,
    pseudo_thread_id: u64,
    /// They have run on another server already.
    pub is_pseudo_replica: bool,
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self {
            original_commit_timestamp: NO_TIME,
            original_server_version: NO_VERSION,
            immediate_server_version: NO_VERSION,
            pseudo_thread_id: 0,
            is_pseudo_replica: false,
        }
    }
}

impl ReplaySettings {
    pub fn original_micros(&self) -> Option<u64> {
        Some(self.original_commit_timestamp).filter(|micros| (1..NO_TIME).contains(micros))
    }
}

const fn wait_point(name: &'static str) -> Variable {
    settable(
        name,
        Global,
        |_| text("AFTER_SYNC"),
        |_, input| input.only_first(&["AFTER_SYNC", "AFTER_COMMIT"]),
    )
}

fn set_gtid_next(settings: &mut Settings, input: &Input<'_>) -> Result<()> {
    settings.gtid_next = match input.text()?.trim() {
        word if word.eq_ignore_ascii_case("AUTOMATIC") => None,
        word if word.eq_ignore_ascii_case("ANONYMOUS") => return Err(errors::anonymous_gtid()),
        gtid => {
            input.state.instance.refuse_on_log_server("gtid_next")?;
            input.state.instance.refuse_private_history("gtid_next")?;
            Some(gtid.parse()?)
        }
    };
    Ok(())
}

/// Turning one on turns on the weaker, and turning one off turns off the stronger.
fn set_read_only(settings: &mut Settings, input: &Input<'_>, weaker: ReadOnly, own: ReadOnly) -> Result<()> {
    let level = &mut settings.log.read_only;
    input.switch().map(|on| *level = if on { own.max(*level) } else { weaker.min(*level) })
}

pub(super) static VARIABLES: &[Variable] = &[
    fixed("binlog_checksum", Global, |_| text("CRC32")),
    number!("binlog_expire_logs_seconds", Global, log.expire_seconds, 0, u32::MAX.into()),
    settable(
        "binlog_format",
        Both,
        |_| text("ROW"),
        |_, input| match input.choice(&["MIXED", "STATEMENT", "ROW"])? {
            2 => Ok(()),
            _ => Err(input.unsupported()),
        },
    ),
    fixed("binlog_row_image", Both, |_| text("FULL")),
    fixed("binlog_row_metadata", Global, |_| text("FULL")),
    fixed("binlog_row_value_options", Both, |_| text("")),
    fixed("binlog_rows_query_log_events", Both, |_| Switch(false)),
    number!("binlog_space_limit", Global, log.space_bytes, 0, u64::MAX),
    fixed("binlog_transaction_compression", Both, |_| Switch(false)),
    fixed("enforce_gtid_consistency", Global, |_| text("ON")),
    read_only("gtid_executed", Global, |now| text(now.instance.history().executed().1)),
    fixed("gtid_mode", Global, |_| text("ON")),
    settable(
        "gtid_next",
        Session,
        |now| now.settings.gtid_next.map_or_else(|| text("AUTOMATIC"), text),
        set_gtid_next,
    ),
    // It is kept in the log, so SET gives it to the journal.
    settable(
        "gtid_purged",
        Global,
        |now| text(now.instance.history().purged()),
        |_, input| input.text().map(drop),
    ),
    number!("immediate_server_version", Session, replay.immediate_server_version, 0, NO_VERSION),
    read_only("log_bin", Global, |_| Switch(true)),
    read_only("log_replica_updates", Global, |_| Switch(true)),
    read_only("log_slave_updates", Global, |_| Switch(true)),
    number!("max_binlog_size", Global, log.file_bytes, 4096, 1 << 30),
    number!("original_commit_timestamp", Session, replay.original_commit_timestamp, 0, NO_TIME),
    number!("original_server_version", Session, replay.original_server_version, 0, NO_VERSION),
    switch!("pseudo_replica_mode", Session, replay.is_pseudo_replica),
    switch!("pseudo_slave_mode", Session, replay.is_pseudo_replica),
    number!("pseudo_thread_id", Session, replay.pseudo_thread_id, 0, u32::MAX.into()),
    settable(
        "read_only",
        Global,
        |now| Switch(now.settings.log.read_only >= ReadOnly::Users),
        |to, input| set_read_only(to, input, ReadOnly::Nobody, ReadOnly::Users),
    ),
    number!("replica_parallel_workers", Global, log.applier_threads, 0, MAX_APPLIER_THREADS),
    fixed("replica_preserve_commit_order", Global, |_| Switch(true)),
    switch!("rpl_semi_sync_master_enabled", Global, log.is_semi_sync),
    number!("rpl_semi_sync_master_timeout", Global, log.timeout_millis, 0, LogSettings::FOR_EVER),
    number!("rpl_semi_sync_master_wait_for_slave_count", Global, log.acknowledgements, 1, 65_535),
    fixed("rpl_semi_sync_master_wait_no_slave", Global, |_| Switch(true)),
    wait_point("rpl_semi_sync_master_wait_point"),
    switch!("rpl_semi_sync_replica_enabled", Global, log.acknowledges),
    switch!("rpl_semi_sync_slave_enabled", Global, log.acknowledges),
    switch!("rpl_semi_sync_source_enabled", Global, log.is_semi_sync),
    number!("rpl_semi_sync_source_timeout", Global, log.timeout_millis, 0, LogSettings::FOR_EVER),
    number!("rpl_semi_sync_source_wait_for_replica_count", Global, log.acknowledgements, 1, 65_535),
    fixed("rpl_semi_sync_source_wait_no_replica", Global, |_| Switch(true)),
    wait_point("rpl_semi_sync_source_wait_point"),
    read_only("server_uuid", Global, |now| text(now.instance.store.journal().uuid())),
    number!("slave_parallel_workers", Global, log.applier_threads, 0, MAX_APPLIER_THREADS),
    settable(
        "super_read_only",
        Global,
        |now| Switch(now.settings.log.read_only == ReadOnly::Administrators),
        |to, input| set_read_only(to, input, ReadOnly::Users, ReadOnly::Administrators),
    ),
    fixed("sync_binlog", Global, |now| Number((now.config.durability == Durability::Fsync).into())),
];
