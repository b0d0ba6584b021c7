//! The errors of this layer, under MySQL's numbers.

use varve_types::Error;

/// The number of the error after which the whole transaction must be rolled back.
pub const DEADLOCK: u16 = 1213;
pub const DEFINITION_CHANGED: u16 = 1412;
pub const SHUTTING_DOWN: u16 = 1053;
pub const QUERY_INTERRUPTED: u16 = 1317;
/// MySQL's number for a KILL of what is not there.
pub const NO_SUCH_JOB: u16 = 1094;
/// MySQL's number for a KILL that is not allowed.
pub(crate) const NEEDED_JOB: u16 = 1095;
/// A table was changed under a job that needed it still, and its statement must start again.
pub const SPOILT_JOB: u16 = 1799;
/// What failed may work once there is space.
pub const DISK_FULL: u16 = 1021;
pub const LOCK_WAIT_TIMEOUT: u16 = 1205;
/// The number of the error that `INSERT IGNORE` turns into a warning.
pub const DUPLICATE_ENTRY: u16 = 1062;
// The errors that IF EXISTS and IF NOT EXISTS excuse.
pub const DATABASE_EXISTS: u16 = 1007;
pub const NO_DATABASE_TO_DROP: u16 = 1008;
pub const TABLE_EXISTS: u16 = 1050;
/// The data folder is in use, is not one, or is from a newer release. Nothing says that it is damaged.
pub const UNUSABLE_FOLDER: u16 = 1016;

pub(crate) fn engine(error: varve_lsm::Error) -> Error {
    let code = match error {
        varve_lsm::Error::DiskFull { .. } => DISK_FULL,
        varve_lsm::Error::Locked { .. }
        | varve_lsm::Error::Foreign { .. }
        | varve_lsm::Error::NewerFormat { .. } => UNUSABLE_FOLDER,
        _ => 1030,
    };
    Error::new(code, "HY000", error.to_string())
}

/// For work that the engine gives up once `signal` says so.
pub(crate) fn interrupted_or_engine(signal: &crate::Signal, error: varve_lsm::Error) -> Error {
    match (&error, signal.check()) {
        (varve_lsm::Error::Cancelled, Err(interruption)) => interruption,
        _ => engine(error),
    }
}

pub(crate) fn panicked() -> Error {
    Error::new(1815, "HY000", "A panic, which is a bug in Varve: report it")
}

pub(crate) fn malformed_note() -> Error {
    damaged("a note is malformed")
}

pub(crate) fn malformed_job() -> Error {
    damaged("a schema change's working data is malformed")
}

pub(crate) fn job_is_over(id: u32) -> Error {
    Error::new(NO_SUCH_JOB, "HY000", format!("DDL job {id} has ended, or is committing"))
}

pub(crate) fn job_is_needed(id: u32) -> Error {
    let message =
        format!("The source has finished DDL job {id}, so this replica must too. STOP REPLICA comes first");
    Error::new(NEEDED_JOB, "HY000", message)
}

pub(crate) fn job_is_spoilt() -> Error {
    Error::new(SPOILT_JOB, "HY000", "Rows were changed under a schema change that cannot follow such changes")
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(1030, "HY000", format!("The stored data is damaged: {what}"))
}

pub(crate) fn newer_format(what: &str, found: u64, known: u64) -> Error {
    let message = format!(
        "Format version {found} of {what} is newer than the {known} that this Varve knows: upgrade Varve"
    );
    Error::new(UNUSABLE_FOLDER, "HY000", message)
}

pub(crate) fn no_data_folder(folder: &std::path::Path, reason: impl std::fmt::Display) -> Error {
    Error::new(UNUSABLE_FOLDER, "HY000", format!("{} is not a Varve data folder: {reason}", folder.display()))
}

pub(crate) fn deadlock() -> Error {
    Error::new(DEADLOCK, "40001", "Deadlock found when trying to get lock; try restarting transaction")
}

pub(crate) fn lock_wait_timeout() -> Error {
    Error::new(LOCK_WAIT_TIMEOUT, "HY000", "Lock wait timeout exceeded; try restarting transaction")
}

pub(crate) fn lock_nowait() -> Error {
    let message = "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.";
    Error::new(3572, "HY000", message)
}

pub(crate) fn duplicate_entry(value: &str, table: &str, index: &str) -> Error {
    let value: String = value.chars().take(64).collect();
    Error::new(DUPLICATE_ENTRY, "23000", format!("Duplicate entry '{value}' for key '{table}.{index}'"))
}

pub(crate) fn definition_changed() -> Error {
    Error::new(DEFINITION_CHANGED, "HY000", "Table definition has changed, please retry transaction")
}

pub(crate) fn memory_exhausted(capacity_bytes: usize) -> Error {
    let message = format!(
        "Memory capacity of {capacity_bytes} bytes for statements and transactions exceeded. \
         Work in smaller pieces, or start the server with a larger --memory."
    );
    Error::new(3170, "HY000", message)
}

pub fn database_exists(name: &str) -> Error {
    Error::new(DATABASE_EXISTS, "HY000", format!("Can't create database '{name}'; database exists"))
}

pub(crate) fn no_database_to_drop(name: &str) -> Error {
    Error::new(NO_DATABASE_TO_DROP, "HY000", format!("Can't drop database '{name}'; database doesn't exist"))
}

/// Error 1049.
pub fn unknown_database(name: &str) -> Error {
    Error::new(1049, "42000", format!("Unknown database '{name}'"))
}

/// Error 1146.
pub fn unknown_table(database: &str, name: &str) -> Error {
    Error::new(1146, "42S02", format!("Table '{database}.{name}' doesn't exist"))
}

/// Error 1347: a table was named where a `kind` such as VIEW was needed, or the reverse.
pub fn wrong_object(database: &str, name: &str, kind: &str) -> Error {
    Error::new(1347, "HY000", format!("'{database}.{name}' is not {kind}"))
}

/// Error 1050.
pub fn table_exists(name: &str) -> Error {
    Error::new(TABLE_EXISTS, "42S01", format!("Table '{name}' already exists"))
}

pub(crate) fn ttl_with_foreign_key() -> Error {
    Error::unsupported("TTL on a table that has a foreign key, or that one refers to")
}

pub(crate) fn ids_exhausted() -> Error {
    Error::new(1030, "HY000", "Every table and index number has been used; dump and reload the data")
}

pub(crate) fn query_timed_out() -> Error {
    Error::new(3024, "HY000", "Query execution was interrupted, maximum statement execution time exceeded")
}

pub fn query_interrupted() -> Error {
    Error::new(QUERY_INTERRUPTED, "70100", "Query execution was interrupted")
}

pub(crate) fn shutting_down() -> Error {
    Error::new(SHUTTING_DOWN, "08S01", "Server shutdown in progress")
}

pub fn file(path: &std::path::Path, cause: &std::io::Error) -> Error {
    Error::new(io_code(cause), "HY000", format!("I/O error on {}: {cause}", path.display()))
}

fn io_code(cause: &std::io::Error) -> u16 {
    if cause.kind() == std::io::ErrorKind::StorageFull { DISK_FULL } else { 1030 }
}

pub(crate) fn spill_failed(folder: &std::path::Path, cause: &std::io::Error) -> Error {
    Error::new(
        io_code(cause),
        "HY000",
        format!("I/O error on a temporary file in {}: {cause}", folder.display()),
    )
}

/// Error 1290.
pub fn read_only(level: crate::ReadOnly) -> Error {
    let option = if level == crate::ReadOnly::Administrators { "--super-read-only" } else { "--read-only" };
    let message =
        format!("The MySQL server is running with the {option} option so it cannot execute this statement");
    Error::new(1290, "HY000", message)
}

pub(crate) fn gtid_executed(gtid: varve_binlog::Gtid) -> Error {
    Error::new(1837, "HY000", format!("The transaction {gtid} has already been executed"))
}

pub(crate) fn gtids_exhausted() -> Error {
    Error::new(
        1775,
        "HY000",
        "Every number for a GTID or a binary log file has been used: reset the binary log",
    )
}

pub(crate) fn purged_overlaps() -> Error {
    let reason = "the added gtid set must not overlap with @@GLOBAL.GTID_EXECUTED";
    Error::new(3546, "HY000", format!("@@GLOBAL.GTID_PURGED cannot be changed: {reason}"))
}

pub(crate) fn no_thread_to_wait_on() -> Error {
    let message = "The statement would have to wait or run long, and too many others are doing so; try again";
    Error::new(1135, "HY000", message)
}

pub(crate) fn group_is_full(group: &str, running: u64, queued: u64) -> Error {
    let message = format!(
        "Resource group '{group}' is full (MAX_STATEMENTS = {running}, MAX_QUEUED = {queued}); try again"
    );
    Error::new(1226, "42000", message)
}

pub(crate) fn queued_too_long(group: &str, millis: u64) -> Error {
    let message = format!("Resource group '{group}' had no place within its QUEUE_TIMEOUT of {millis} ms");
    Error::new(1226, "42000", message)
}
