//! A running member: its lease, its watch on the disk, and the thread that drives it.

use std::sync::Arc;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Instant;

use parking_lot::Mutex;
use varve_replication::{Levers, Replicator};
use varve_sql::{Durability, Instance};
use varve_store::{Chore, may_have_lost_power, random_uuid};

use crate::disk::DiskWatch;
use crate::driver::{CALM_PERIOD, Driver, FAREWELL, URGENT_PERIOD};
use crate::error::{Error, Result};
use crate::joining::{Membership, Ticket};
use crate::lease::Lease;
use crate::record::{Kind, Profile};
use crate::registry::Registry;

pub struct NodeOptions {
    pub kind: Kind,
    pub is_remote: bool,
    /// Where the others reach it.
    pub host: String,
    /// The fingerprint of its certificate.
    pub certificate: String,
    pub boot_id: String,
    /// Replaces the process by a new one. It is to return only if it cannot, having said why.
    pub restart: Box<dyn Fn() + Send>,
}

/// What a load balancer needs to know.
#[derive(Clone, Default)]
pub struct Health {
    pub is_primary: bool,
    /// It follows a primary, and has tables to read.
    pub is_replica: bool,
    /// It does its part, whichever that is.
    pub is_well: bool,
}

pub(crate) struct Shared {
    pub levers: Arc<Levers>,
    pub lease: Lease,
    pub disk: DiskWatch,
    pub health: Mutex<Health>,
}

pub struct Node {
    registry: Arc<Registry>,
    shared: Arc<Shared>,
    driver: Mutex<Option<(mpsc::Sender<()>, JoinHandle<Ticket>)>>,
    left: Mutex<Option<Ticket>>,
    /// Stops writes when the lease lapses, which is just when the driver may be waiting for etcd.
    _sentry: Chore,
}

impl Node {
    pub fn start(
        (instance, replicator): (&Arc<Instance>, &Arc<Replicator>),
        registry: Registry,
        mut ticket: Ticket,
        NodeOptions { kind, is_remote, host, certificate, boot_id, restart }: NodeOptions,
    ) -> Result<Self> {
        let membership = &mut ticket.membership;
        membership.memory.is_forgetful |= may_have_lost_power(membership.unsynced_in.as_deref(), &boot_id);
        membership.unsynced_in = (instance.config().durability == Durability::Write).then_some(boot_id);
        ticket.file.save(membership)?;

        let (registry, levers) = (Arc::new(registry), Arc::new(Levers::new(instance, replicator)?));
        let (lease, disk) = (Lease::keep(&registry)?, DiskWatch::start(&levers)?);
        let shared = Arc::new(Shared { levers, lease, disk, health: Mutex::default() });
        let (set, run, port) = (membership.set.clone(), random_uuid()?, instance.config().port);
        let profile = Profile { set, run, kind, is_remote, host, port, certificate };
        let driver = Driver::new(instance, (&shared, Arc::clone(&registry)), (ticket, profile), restart)?;
        let (_sentry, watched) = (Chore::default(), Arc::clone(&shared));
        _sentry.start("watching the lease", CALM_PERIOD, move || {
            if watched.lease.id().is_none() {
                watched.levers.refuse_writes();
            }
            Ok(())
        })?;
        let (stop, stopped) = mpsc::channel();
        let thread =
            std::thread::Builder::new().name("replica set".into()).spawn(move || driver.run(&stopped));
        let thread = thread.map_err(|error| Error::Refused(format!("cannot start a thread: {error}")))?;
        Ok(Self { registry, shared, driver: Some((stop, thread)).into(), left: Mutex::default(), _sentry })
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub fn has_sound_disk(&self) -> bool {
        self.shared.disk.fault().is_none()
    }

    pub fn health(&self) -> Health {
        let mut health = self.shared.health.lock().clone();
        health.is_primary &= self.shared.lease.id().is_some();
        let is_sound = self.has_sound_disk();
        (health.is_well, health.is_replica) = (health.is_well && is_sound, health.is_replica && is_sound);
        health
    }

    /// Comes before the server stops. A primary lets its last commits through, and the others then elect another at once.
    pub fn leave(&self) {
        let Some((stop, thread)) = self.driver.lock().take() else { return };
        drop(stop);
        *self.left.lock() = thread.join().ok();
        let (Shared { levers, lease, disk, health }, began) = (&*self.shared, Instant::now());
        levers.refuse_writes();
        let was_primary = health.lock().is_primary;
        while was_primary
            && began.elapsed() < FAREWELL
            && levers.standing().is_ok_and(|log| !log.is_drained())
        {
            std::thread::sleep(URGENT_PERIOD);
        }
        *health.lock() = Health::default();
        if let Err(error) = lease.give_up() {
            tracing::warn!(
                "the other members must wait for this one's lease to lapse: {error}; check that etcd is up"
            );
        }
        disk.stop();
    }

    /// Follows a shutdown that has synced everything.
    pub fn note_synced(&self) -> Result<()> {
        let Some(Ticket { membership, file, .. }) = self.left.lock().take() else { return Ok(()) };
        Ok(file.save(&Membership { unsynced_in: None, ..membership })?)
    }
}
