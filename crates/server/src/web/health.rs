//! The verdicts by which a load balancer finds the primary and the replicas, and the reason for a bad one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use varve_cluster::{HUNG_AFTER, Health};
use varve_sql::{Instance, ReadOnly, Replication};

use super::Watched;

/// How long a request waits for a probe, before it makes do with the last.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
const LONG_COMMIT: Duration = Duration::from_secs(5);

/// Tries the disk of a server that is in no replica set. However many ask, a disk that hangs keeps one thread.
#[derive(Default)]
pub(super) struct Prober {
    findings: Mutex<Findings>,
    ended: Condvar,
}

#[derive(Default)]
struct Findings {
    probing_since: Option<Instant>,
    has_failed: bool,
}

impl Prober {
    fn finds_sound(self: &Arc<Self>, instance: &Arc<Instance>) -> bool {
        let mut findings = self.findings.lock();
        if findings.probing_since.is_none() {
            let (prober, instance) = (Arc::clone(self), Arc::clone(instance));
            let probe = move || {
                let has_failed = instance.store().journal().probe().is_err();
                *prober.findings.lock() = Findings { probing_since: None, has_failed };
                prober.ended.notify_all();
            };
            match std::thread::Builder::new().name("disk probe".into()).spawn(probe) {
                Ok(_) => findings.probing_since = Some(Instant::now()),
                Err(error) => tracing::debug!("the disk cannot be probed: {error}"),
            }
        }
        let Some(since) = findings.probing_since else { return !findings.has_failed };
        self.ended.wait_while_until(
            &mut findings,
            |it| it.probing_since == Some(since),
            since + PROBE_PATIENCE,
        );
        !findings.has_failed && since.elapsed() < HUNG_AFTER
    }
}

pub(super) struct Condition {
    pub health: Health,
    pub has_sound_disk: bool,
    /// In words that quote no user.
    pub trouble: Option<&'static str>,
}

impl Watched {
    pub(super) fn condition(&self, prober: &Arc<Prober>) -> Condition {
        let Self { instance, replicator, node } = self;
        let has_sound_disk =
            node.as_ref().map_or_else(|| prober.finds_sound(instance), |it| it.has_sound_disk());
        let (journal, is_open) = (instance.store().journal(), instance.check_open().is_ok());
        let follows = replicator
            .replica_status()
            .map(|it| it.source.is_connected && (it.is_applying || instance.is_log_server()));
        let is_sound = has_sound_disk && is_open;
        let health = node.as_ref().map(|node| node.health()).unwrap_or(Health {
            is_primary: is_sound && follows.is_none() && journal.settings().read_only == ReadOnly::Nobody,
            is_replica: is_sound && follows == Some(true) && !instance.is_log_server(),
            is_well: is_sound && follows != Some(false),
        });
        let troubles = [
            (
                !has_sound_disk,
                "The disk takes no writes, or does not answer. See whether it is full, and read the server's log.",
            ),
            (
                !is_open,
                "Tables are closed until the last commits before the restart are acknowledged. Bring back a replica or a log server.",
            ),
            (
                journal.longest_wait() > LONG_COMMIT,
                "Commits are waiting. Under semi-sync, bring back a replica or a log server.",
            ),
            (
                !health.is_well && node.is_some(),
                "This member is not doing its part. See `varve cluster status`.",
            ),
            (!health.is_well, "This replica does not follow its source. See SHOW REPLICA STATUS."),
        ];
        Condition {
            health,
            has_sound_disk,
            trouble: troubles.into_iter().find_map(|(holds, words)| holds.then_some(words)),
        }
    }

    /// A member of a replica set knows it without asking anything that a failover may hold up.
    pub(super) fn health(&self, prober: &Arc<Prober>) -> Health {
        self.node.as_ref().map_or_else(|| self.condition(prober).health, |node| node.health())
    }
}
