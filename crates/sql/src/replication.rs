//! What statements ask of replication, which lies above this crate.

use varve_binlog::{GtidSet, Position};
use varve_syntax::ast::ReplicaCommand;
use varve_types::{Error, Result};

pub trait Replication: Send + Sync {
    /// False if there was nothing to do.
    fn command(&self, command: &ReplicaCommand) -> Result<bool>;

    /// Absent unless a source has been named.
    fn replica_status(&self) -> Option<ReplicaStatus>;

    fn subscribers(&self) -> Vec<Subscriber>;

    /// Its rows of SHOW STATUS.
    fn status(&self) -> Vec<(&'static str, String)>;

    /// Follows a change of the journal's settings.
    fn settings_changed(&self) -> Result<()>;
}

/// A reader of the binary log that has registered as a replica.
#[derive(Clone)]
pub struct Subscriber {
    pub server_id: u32,
    pub host: String,
    pub port: u16,
    pub uuid: String,
}

#[derive(Clone)]
pub struct Fault {
    pub error: Error,
    /// When it happened, since 1970.
    pub micros: i64,
}

/// What a receiver has learnt of its source.
#[derive(Clone, Default)]
pub struct SourceFacts {
    pub is_connected: bool,
    pub acknowledges: bool,
    pub server_id: u32,
    pub uuid: String,
    /// How far its clock is ahead of ours.
    pub clock_lead_micros: i64,
    /// How old the last transaction was when it arrived. Zero once the source has said that it has no more.
    pub delay_micros: i64,
    /// When anything last arrived.
    pub heard_micros: i64,
    /// How far its log has been received.
    pub file: String,
    pub offset: u64,
    /// In a replica set: what it had logged when this server subscribed.
    pub horizon: Option<GtidSet>,
}

pub struct ReplicaStatus {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub requires_tls: bool,
    pub authorities: String,
    pub verifies_host: bool,
    pub fetches_public_key: bool,
    pub retry_seconds: u64,
    pub retry_count: u64,
    pub source: SourceFacts,
    pub is_receiving: bool,
    pub receiver_fault: Option<Fault>,
    pub is_applying: bool,
    pub applier_fault: Option<Fault>,
    pub has_applied_all: bool,
    /// Absent if it cannot be known.
    pub lag_seconds: Option<u64>,
    pub relay_end: Position,
    pub relay_bytes: u64,
    pub retrieved: GtidSet,
    pub executed: GtidSet,
}
