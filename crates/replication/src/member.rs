//! The levers by which a replica set moves one member's replication. When to pull them is not decided here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_binlog::{GtidSet, History};
use varve_sql::{Fault, Instance};
use varve_store::{JobRole, NO_SUCH_JOB, Note, ReadOnly};
use varve_types::{Error, Result};

use crate::archive::Archive;
use crate::{Replicator, Service, Upstream, salvage};

/// How long a thread that has failed rests before it is started again.
const REST: Duration = Duration::from_secs(2);
const CATALOG_TIME: Duration = Duration::from_secs(1);

pub struct Levers {
    instance: Arc<Instance>,
    replicator: Arc<Replicator>,
    archive: Arc<Archive>,
    /// When threads that had failed were last started again.
    revived_at: Mutex<Instant>,
}

/// Where a member's log stands.
pub struct Standing {
    /// A commit has its GTID and is being written, so `held` may yet grow though it takes no writes.
    pub is_logging: bool,
    /// In the log or the relay log.
    pub held: GtidSet,
    /// Those that readers may see.
    pub executed: GtidSet,
    /// Those that it knows a primary to have published.
    pub published: GtidSet,
    /// The end of its own log, in the measure of `acknowledged`.
    pub progress: u64,
    pub acknowledged: BTreeMap<String, u64>,
    pub service: Option<Service>,
    pub takes_writes: bool,
    pub is_linked: bool,
    pub horizon: Option<GtidSet>,
    pub link_fault: Option<Error>,
    pub applier_fault: Option<Error>,
}

impl Standing {
    /// Whether every commit has been answered.
    pub fn is_drained(&self) -> bool {
        !self.is_logging && self.held.is_subset(&self.executed)
    }
}

impl Levers {
    pub fn new(instance: &Arc<Instance>, replicator: &Arc<Replicator>) -> Result<Self> {
        Ok(Self {
            instance: Arc::clone(instance),
            archive: replicator.replica.archive()?,
            replicator: Arc::clone(replicator),
            revived_at: Instant::now().into(),
        })
    }

    pub fn standing(&self) -> Result<Standing> {
        let (journal, Replicator { source, replica, .. }) =
            (self.instance.store().journal(), &*self.replicator);
        let (threads, executed) = (replica.threads(), self.instance.history().executed().1);
        let error = |fault: Option<Fault>| fault.map(|fault| fault.error);
        // In this order, no commit can slip past all three.
        let (takes_writes, is_logging) = (self.takes_writes(), journal.is_logging());
        Ok(Standing {
            is_logging,
            held: replica.held()?,
            published: self.archive.published().union(&executed),
            executed,
            progress: journal.end_progress(),
            acknowledged: source.progress().into_iter().map(|(name, at)| (name.to_string(), at)).collect(),
            service: source.service(),
            takes_writes,
            is_linked: threads.source.is_connected,
            horizon: threads.source.horizon,
            link_fault: error(threads.receiver_fault),
            applier_fault: error(threads.applier_fault),
        })
    }

    fn takes_writes(&self) -> bool {
        self.instance.store().journal().settings().read_only == ReadOnly::Nobody
    }

    /// All that it holds must have been applied.
    pub fn take_writes(&self) -> Result<()> {
        self.replicator.replica.stop_applier();
        self.instance.check_open().and_then(|()| self.set_gate(true))?;
        self.instance.set_writable(true);
        Ok(())
    }

    pub fn refuse_writes(&self) {
        self.instance.set_writable(false);
    }

    fn set_gate(&self, is_gated: bool) -> Result<()> {
        if self.instance.store().journal().settings().is_semi_sync != is_gated {
            self.instance.change_log_settings(|settings| settings.is_semi_sync = is_gated)?;
        }
        Ok(())
    }

    pub fn link(&self, upstream: Option<Upstream>) -> Result<()> {
        self.replicator.replica.receive_from(upstream)
    }

    pub fn serve(&self, service: Option<Service>) -> Result<()> {
        self.replicator.source.set_service(service)
    }

    pub fn publish(&self, gtids: &GtidSet) {
        self.archive.publish(gtids);
    }

    /// Makes all that it holds survive a power cut.
    pub fn sync(&self) -> Result<()> {
        self.archive.sync().and_then(|()| self.instance.store().sync())
    }

    /// Fails if the disk takes no writes, and hangs if the disk does.
    pub fn probe(&self) -> Result<()> {
        self.archive.sync().and_then(|()| self.instance.store().journal().probe())
    }

    /// Keeps the threads running that should be. A former primary applies nothing until its own last commits are published.
    pub fn tend(&self) -> Result<()> {
        let (store, replica) = (self.instance.store(), &self.replicator.replica);
        let (journal, threads, mut revived_at) = (store.journal(), replica.threads(), self.revived_at.lock());
        let has_rested = revived_at.elapsed() >= REST;
        if has_rested {
            *revived_at = Instant::now();
        }
        if has_rested && !threads.is_receiving {
            replica.revive_receiver()?;
        }
        let is_idle = !threads.is_applying && (threads.applier_fault.is_none() || has_rested);
        if is_idle
            && !replica.is_log_server()
            && !self.takes_writes()
            && !journal.is_logging()
            && journal.logged().is_subset(&self.archive.published().union(&journal.executed().1))
        {
            self.set_gate(false)?;
            store.await_catalog(CATALOG_TIME);
            replica.start_applier()?;
        }
        Ok(())
    }

    /// A schema change from when it was the primary cannot commit, and may hold the applier back.
    pub fn cancel_own_jobs(&self) -> Result<()> {
        let store = self.instance.store();
        if store.journal().settings().is_semi_sync {
            return Ok(());
        }
        for job in store.jobs().iter().filter(|job| job.role() != JobRole::Following) {
            match store.cancel_job(job, Note::default(), &Arc::default()) {
                Err(error) if error.code() != NO_SUCH_JOB => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Saves `gtids`, which must be the last that it holds, in a file of that name, and has them gone by the next start.
    /// The server must then be started again at once.
    pub fn discard(&self, gtids: &GtidSet, name: &str) -> Result<PathBuf> {
        let (store, kept) = (self.instance.store(), self.replicator.replica.held()?.without(gtids));
        let logs: [&dyn History; 2] = [&**store.journal(), &*self.archive];
        store.sync()?;
        let path = salvage::save(&self.instance, logs, &kept, name)?;
        self.archive.discard(gtids)?;
        store.discard_at_next_start(gtids).map(|()| path)
    }

    /// The set's rows of SHOW STATUS.
    pub fn show(&self, status: Vec<(&'static str, String)>) {
        *self.replicator.set_status.lock() = status;
    }
}
