//! The verdicts by which a load balancer finds the primary and the replicas.

use varve_cluster::Health;
use varve_sql::{ReadOnly, Replication};

use super::Watched;

impl Watched {
    /// Outside a replica set, this tries the disk.
    pub(super) fn health(&self) -> Health {
        self.health_if(|| self.instance.store().journal().probe().is_ok())
    }

    /// A member of a replica set watches its disk by itself.
    pub(super) fn health_if(&self, has_sound_disk: impl FnOnce() -> bool) -> Health {
        let Self { instance, replicator, node } = self;
        if let Some(node) = node {
            return node.health();
        }
        let (journal, replica) = (instance.store().journal(), replicator.replica_status());
        let is_sound = instance.check_open().is_ok() && has_sound_disk();
        let follows =
            replica.as_ref().map(|it| it.source.is_connected && (it.is_applying || instance.is_log_server()));
        Health {
            is_primary: is_sound && follows.is_none() && journal.settings().read_only == ReadOnly::Nobody,
            is_replica: is_sound && follows == Some(true) && !instance.is_log_server(),
            is_well: is_sound && follows != Some(false),
        }
    }
}
