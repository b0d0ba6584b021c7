//! A replica whose threads a replica set starts and stops. Nothing of this outlasts a restart.

use std::sync::Arc;

use varve_binlog::GtidSet;
use varve_sql::{Fault, SourceFacts};
use varve_syntax::ast::ReplicaThreads;
use varve_types::Result;

use super::{Replica, Upstream};

const RECEIVER: ReplicaThreads = ReplicaThreads { receiver: true, applier: false };
const APPLIER: ReplicaThreads = ReplicaThreads { receiver: false, applier: true };

pub(crate) struct Threads {
    pub source: SourceFacts,
    pub is_receiving: bool,
    pub receiver_fault: Option<Fault>,
    pub is_applying: bool,
    pub applier_fault: Option<Fault>,
}

impl Replica {
    pub fn is_log_server(&self) -> bool {
        self.is_log_server
    }

    pub fn held(&self) -> Result<GtidSet> {
        let journal = (!self.is_log_server).then(|| self.instance.store().journal());
        self.archive().map(|archive| super::held(&archive, journal))
    }

    pub fn threads(&self) -> Threads {
        let parts = self.parts();
        let source = parts.facts.lock().clone();
        Threads {
            source,
            is_receiving: parts.is_receiving(),
            receiver_fault: parts.receiver.as_ref().and_then(|task| task.fault()),
            is_applying: parts.is_applying(),
            applier_fault: parts.applier.as_ref().and_then(|applier| applier.task.fault()),
        }
    }

    /// Once it returns, the last source gets no further acknowledgement.
    pub fn receive_from(&self, upstream: Option<Upstream>) -> Result<()> {
        self.stop(RECEIVER);
        let mut parts = self.parts.lock();
        (parts.plan.upstream, parts.receiver, parts.facts) = (upstream, None, Arc::default());
        drop(parts);
        self.start(RECEIVER).map(drop)
    }

    /// Starts the receiver again, if it has given up.
    pub fn revive_receiver(&self) -> Result<()> {
        self.start(RECEIVER).map(drop)
    }

    pub fn start_applier(&self) -> Result<()> {
        self.start(APPLIER).map(drop)
    }

    pub fn stop_applier(&self) {
        self.stop(APPLIER);
        self.parts.lock().applier = None;
    }
}
