//! The statements of replication and the binary log.

use super::{Bytes, Expr, Limit, Name};

#[derive(Clone, Debug, PartialEq)]
pub enum ReplicationStatement<'a> {
    Replica(ReplicaCommand),
    ShowFiles,
    ShowPosition,
    ShowEvents {
        file: Option<Name<'a>>,
        from: Option<u64>,
        limit: Option<Limit<'a>>,
    },
    ShowReplicas(Wording),
    ShowReplicaStatus(Wording),
    PurgeTo(Name<'a>),
    PurgeBefore(Expr<'a>),
    /// RESET BINARY LOGS AND GTIDS
    Reset {
        first_file: Option<u64>,
    },
    /// BINLOG, with events in base64.
    Replay(Bytes<'a>),
}

/// A result names its columns in the words of its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    SourceAndReplica,
    MasterAndSlave,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplicaCommand {
    ChangeSource(Vec<SourceOption>),
    Start(ReplicaThreads),
    Stop(ReplicaThreads),
    Reset { forgets_source: bool },
    RotateRelayLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplicaThreads {
    pub receiver: bool,
    pub applier: bool,
}

impl ReplicaThreads {
    pub const BOTH: Self = Self { receiver: true, applier: true };
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceOption {
    /// In upper case, and with SOURCE for MASTER.
    pub name: String,
    pub value: OptionValue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    Text(String),
    Number(f64),
}
