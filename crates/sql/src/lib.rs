//! Sessions, and the binding, planning and execution of statements.
//!
//! An [`Instance`] is an open data folder, and a [`Session`] one client's state in it. A statement
//! that reads or changes rows passes through three folders with plain data between them: `bind`
//! resolves names and types, `plan` chooses how to read the tables, and `exec` runs the plan.
//! Nothing here knows of sockets.

mod access;
mod arena;
mod bind;
mod charsets;
mod check;
mod connection;
mod ddl;
mod directory;
mod errors;
mod exec;
mod explain;
mod files;
mod instance;
mod listing;
mod maintenance;
mod membership;
mod outcome;
mod parameters;
mod plan;
mod plan_cache;
mod replay;
mod replication;
mod resources;
mod rules;
mod session;
mod show;
mod slow_log;
mod spelling;
mod system;
mod variables;
pub mod vitals;

pub use check::{CheckReport, check_folder};
pub use connection::Peer;
pub use files::{FileRequest, FileSource};
pub use instance::{Config, Instance};
pub use membership::MEMBER_USER;
pub use outcome::{Info, Outcome, RowSink};
pub use parameters::Param;
pub use replay::Footprint;
pub use replication::{Fault, ReplicaStatus, Replication, SourceFacts, Subscriber};
pub use session::{ApplierSession, Login, Prepared, Session, SessionChanges, Status, Tls, global_variables};
pub use varve_store::engine::{KeyspaceStats, ReadMode};
pub use varve_store::{Durability, ImageFile, LogHold, PendingCommit, StoreOptions, WaitObserver};
pub use varve_store::{
    Group, GroupDef, MemoryPool, ReadOnly, Reservation, Signal, allow_waiting, step_aside,
};

/// The MySQL release whose behaviour Varve has, as clients are told.
pub const SERVER_VERSION: &str = "8.4.2-Varve";
