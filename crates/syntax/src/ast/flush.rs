//! FLUSH.

use super::TableName;

#[derive(Clone, Debug, PartialEq)]
pub enum Flush<'a> {
    /// With no names, every table.
    Tables {
        names: Vec<TableName<'a>>,
        with_read_lock: bool,
    },
    Others(Vec<Flushed>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flushed {
    /// Every log there is.
    Logs,
    BinaryLogs,
    RelayLogs,
    EngineLogs,
    /// The error, general or slow log.
    TextLogs,
    Privileges,
    Status,
    UserResources,
}
