//! The errors of replication, under MySQL's numbers.

use std::fmt::Display;

use varve_binlog::GtidSet;
use varve_binlog::errors::cannot_serve;
use varve_types::Error;
use varve_wire::ClientError;

pub(crate) const UNSUPPORTED: u16 = 1235;
/// After these, connecting again would not help.
pub(crate) const SOURCE_REFUSED: u16 = 13114;
pub(crate) const UNUSABLE_SOURCE: u16 = 13117;

/// A client keeps only the start of a long message.
fn brief(gtids: &GtidSet) -> String {
    format!("{:.250}", gtids.one_line())
}

pub(crate) fn purged(missing: &GtidSet) -> Error {
    cannot_serve(format_args!(
        "Cannot replicate because the source purged required binary logs. Replicate the missing transactions from \
         elsewhere, or provision a new replica from backup. The missing transactions are '{}'",
        brief(missing)
    ))
}

pub(crate) fn reader_is_ahead(extra: &GtidSet) -> Error {
    cannot_serve(format_args!(
        "Replica has more GTIDs than the source has, using the source's SERVER_UUID. The source may have lost the end \
         of its log, or have been reset or restored. The transactions that it lacks are '{}'",
        brief(extra)
    ))
}

pub(crate) fn unknown_file(name: &str) -> Error {
    cannot_serve(format_args!(
        "Could not find first log file name in binary log index file: '{name:.100}' has been purged, or never was"
    ))
}

pub(crate) fn wrong_position(name: &str, offset: u64) -> Error {
    cannot_serve(format_args!(
        "Client requested source to start replication from position {offset}, where no event of '{name}' begins"
    ))
}

pub(crate) fn checksums_not_taken() -> Error {
    cannot_serve(
        "Replica can not handle replication events with the checksum that source is configured to log: set @source_binlog_checksum first",
    )
}

pub(crate) fn replaced_by_namesake() -> Error {
    cannot_serve("A replica with the same server_uuid/server_id as this replica has connected to the source")
}

pub(crate) fn other_epoch(epoch: u64) -> Error {
    Error::new(3168, "HY000", format!("This member does not serve its log in epoch {epoch}"))
}

pub(crate) fn lost_reader(cause: impl Display) -> Error {
    Error::new(1160, "08S01", format!("The reader was lost: {cause}"))
}

pub(crate) fn must_stop_first() -> Error {
    Error::new(
        1198,
        "HY000",
        "This operation cannot be performed with a running replica; run STOP REPLICA first",
    )
}

pub(crate) fn must_stop_receiver() -> Error {
    Error::new(
        3021,
        "HY000",
        "This operation cannot be performed with a running replica io thread; run STOP REPLICA IO_THREAD first.",
    )
}

pub(crate) fn not_a_replica() -> Error {
    Error::new(
        1200,
        "HY000",
        "The server is not configured as replica; fix with CHANGE REPLICATION SOURCE TO",
    )
}

pub(crate) fn wrong_option(name: &str) -> Error {
    Error::new(1210, "HY000", format!("Incorrect arguments to {name}"))
}

pub(crate) fn no_thread(cause: impl Display) -> Error {
    Error::new(1135, "HY000", format!("Can't create a thread: {cause}"))
}

pub(crate) fn unusable_source(reason: impl Display) -> Error {
    Error::new(UNUSABLE_SOURCE, "HY000", format!("The source cannot be followed: {reason}"))
}

pub(crate) fn of_source(error: impl Into<ClientError>) -> Error {
    match error.into() {
        ClientError::Server { code: 1236, message, .. } => Error::new(
            SOURCE_REFUSED,
            "HY000",
            format!("Got fatal error 1236 from source when reading data from binary log: '{message}'"),
        ),
        ClientError::Server { code, message, .. } => Error::new(code, "HY000", message),
        ClientError::Protocol(error) | ClientError::Unprotected(error) => error,
        ClientError::Io(error) => Error::new(2003, "HY000", format!("No connection to the source: {error}")),
    }
}

pub(crate) fn panicked() -> Error {
    Error::new(
        1815,
        "HY000",
        "Internal error: a replication thread panicked, which is a bug in Varve; please report it",
    )
}

pub(crate) fn wrong_folder(whose: &str) -> Error {
    Error::new(varve_store::UNUSABLE_FOLDER, "HY000", format!("the data folder is {whose}"))
}
