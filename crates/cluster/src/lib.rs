//! Replica sets. `docs/failover-protocol.md` has the protocol, and why it is safe.
//!
//! Members agree through the `record`s that they keep in `etcd`, and send each other nothing but their logs. The `protocol`
//! looks at those records and at its own server, and says what to do next. It does no I/O: the `driver` does that.

mod disk;
mod driver;
mod error;
mod etcd;
mod joining;
mod lease;
mod node;
mod operator;
mod protocol;
mod record;
mod registry;
#[cfg(test)]
mod simulation;
mod status;

pub use disk::HUNG_AFTER;
pub use error::{Error, Result};
pub use etcd::EtcdOptions;
pub use joining::{Candidate, Ticket, refuse_members_folder};
pub use node::{Health, Node, NodeOptions};
pub use operator::Operator;
pub use record::Kind;
pub use registry::Registry;
pub use status::{MemberStatus, SetStatus};
