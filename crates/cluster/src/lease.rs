//! Keeps a member's lease, on a thread that no load can hold up, for as long as the member heeds etcd.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_store::Chore;

use crate::error::Result;
use crate::registry::Registry;

/// Most of a failover's time. etcd grants no less than two seconds.
const TIME_TO_LIVE: Duration = Duration::from_secs(3);
const RENEWAL_PERIOD: Duration = Duration::from_millis(400);
/// A member that has been at one step for so long, on a hung disk perhaps, lets its lease lapse.
const STUCK_AFTER: Duration = Duration::from_secs(20);

pub(crate) struct Lease {
    registry: Arc<Registry>,
    /// Its id, and when it lapses at the earliest.
    held: Arc<Mutex<Option<(i64, Instant)>>>,
    wanted_at: Arc<Mutex<Instant>>,
    renewal: Chore,
}

fn renew(registry: &Registry, held: &Mutex<Option<(i64, Instant)>>) -> Result<()> {
    let (asked_at, old) = (Instant::now(), held.lock().map(|(id, _)| id));
    let renewed = old.map(|id| registry.etcd.renew(id).map(|time| (id, time))).transpose()?;
    let (id, time) = match renewed.filter(|(_, time)| !time.is_zero()) {
        Some(renewed) => renewed,
        None => {
            *held.lock() = None;
            registry.etcd.grant(TIME_TO_LIVE)?
        }
    };
    *held.lock() = Some((id, asked_at + time));
    Ok(())
}

impl Lease {
    pub fn keep(registry: &Arc<Registry>) -> Result<Self> {
        let (registry, wanted_at) = (Arc::clone(registry), Arc::new(Mutex::new(Instant::now())));
        let lease = Self { registry, held: Arc::default(), wanted_at, renewal: Chore::default() };
        let (registry, held, wanted_at) =
            (Arc::clone(&lease.registry), Arc::clone(&lease.held), Arc::clone(&lease.wanted_at));
        lease.renewal.start("renewing the lease", RENEWAL_PERIOD, move || {
            if wanted_at.lock().elapsed() >= STUCK_AFTER {
                return Ok(());
            }
            renew(&registry, &held).map_err(|error| varve_types::Error::new(2003, "HY000", error.to_string()))
        })?;
        Ok(lease)
    }

    pub fn note_wanted(&self) {
        *self.wanted_at.lock() = Instant::now();
    }

    /// Unless it may have lapsed.
    pub fn id(&self) -> Option<i64> {
        self.held.lock().filter(|(_, until)| Instant::now() < *until).map(|(id, _)| id)
    }

    /// The others then need not wait for it to lapse.
    pub fn give_up(&self) -> Result<()> {
        self.renewal.stop();
        let held = self.held.lock().take();
        held.map_or(Ok(()), |(id, _)| self.registry.etcd.revoke(id))
    }
}
