//! Decides how far commits have been acknowledged: by enough readers, or by a timeout that the operator has set.
//!
//! In a replica set only members count, and only for the epoch in which they subscribed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use varve_store::{Journal, LogSettings};

use super::on_or_off;

/// Of the readers that have gone, only those that came furthest can still count.
const MAX_REMEMBERED_READERS: usize = 1 << 16;

/// Those whose acknowledgements count.
#[derive(Clone, Debug, PartialEq)]
pub struct Electorate {
    pub voters: BTreeSet<String>,
    pub needed: usize,
}

impl Electorate {
    /// How far enough of them have come, given how far each has. With none needed, that is all the way.
    pub fn agreed(&self, progress_of: impl Fn(&str) -> u64) -> u64 {
        let Some(place) = self.needed.checked_sub(1) else { return u64::MAX };
        let mut progress: Vec<u64> = self.voters.iter().map(|voter| progress_of(voter)).collect();
        progress.sort_unstable_by(|a, b| b.cmp(a));
        progress.get(place).copied().unwrap_or(0)
    }
}

/// What a member offers to the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub epoch: u64,
    /// A commit needs the agreement of each. Only a primary has any.
    pub electorates: Vec<Electorate>,
}

impl Service {
    pub fn agreed(&self, progress_of: impl Fn(&str) -> u64) -> u64 {
        self.electorates.iter().map(|it| it.agreed(&progress_of)).min().unwrap_or(0)
    }
}

pub(super) struct Quorum {
    journal: Arc<Journal>,
    tally: Mutex<Tally>,
    /// The timeout has passed, and commits wait for nobody until enough readers have caught up.
    is_waived: AtomicBool,
    /// It is the primary of a set that has no other voter.
    is_alone: AtomicBool,
}

#[derive(Default)]
struct Tally {
    /// Each reader's name and progress, the furthest first. One that has gone still has what it acknowledged.
    readers: Vec<(Arc<str>, u64)>,
    /// While waived: where the log ended at the last look.
    to_catch_up: u64,
    times_waived: u64,
    acknowledgements: u64,
    service: Option<Service>,
}

impl Tally {
    fn agreed(&self, journal: &Journal) -> u64 {
        let progress_of = |name: &str| self.readers.iter().find(|it| &*it.0 == name).map_or(0, |it| it.1);
        match self.service.as_ref().map(|service| service.agreed(progress_of)) {
            Some(u64::MAX) => journal.end_progress(),
            Some(agreed) => agreed,
            None if journal.is_member() => 0,
            None => self.readers.get(journal.settings().acknowledgements as usize - 1).map_or(0, |it| it.1),
        }
    }

    fn epoch(&self) -> Option<u64> {
        self.service.as_ref().map(|service| service.epoch)
    }
}

impl Quorum {
    pub fn new(journal: &Arc<Journal>) -> Arc<Self> {
        let (tally, is_waived, is_alone) = Default::default();
        Arc::new(Self { journal: Arc::clone(journal), tally, is_waived, is_alone })
    }

    /// The reader has every transaction as far as `progress`. If it says less than before, it has lost some.
    pub fn count(&self, name: &Arc<str>, progress: u64, epoch: Option<u64>) {
        let mut tally = self.tally.lock();
        if epoch != tally.epoch() {
            return;
        }
        tally.acknowledgements += 1;
        tally.readers.retain(|(other, _)| other != name);
        let place = tally.readers.partition_point(|(_, other)| *other >= progress);
        tally.readers.insert(place, (Arc::clone(name), progress));
        tally.readers.truncate(MAX_REMEMBERED_READERS);
        let agreed = tally.agreed(&self.journal);
        drop(tally);
        self.journal.acknowledge(agreed);
    }

    /// Follows a change of the settings.
    pub fn reconsider(&self) {
        let settings = self.journal.settings();
        if !settings.is_semi_sync || settings.timeout_millis == LogSettings::FOR_EVER {
            self.is_waived.store(false, SeqCst);
        }
        let agreed = self.tally.lock().agreed(&self.journal);
        self.journal.acknowledge(agreed);
    }

    /// Whatever passes under the old service was logged before this returns.
    pub fn serve(&self, service: Option<Service>) {
        let mut tally = self.tally.lock();
        if service.as_ref().map(|it| it.epoch) != tally.epoch() {
            tally.readers.clear();
        }
        self.is_alone.store(service.as_ref().is_some_and(|it| it.agreed(|_| 0) == u64::MAX), SeqCst);
        tally.service = service;
    }

    pub fn service(&self) -> Option<Service> {
        self.tally.lock().service.clone()
    }

    pub fn epoch(&self) -> Option<u64> {
        self.tally.lock().epoch()
    }

    pub fn progress(&self) -> Vec<(Arc<str>, u64)> {
        self.tally.lock().readers.clone()
    }

    pub fn pass_if_waived(&self) {
        if self.is_waived.load(SeqCst) {
            self.journal.acknowledge(self.journal.end_progress());
        } else if self.is_alone.load(SeqCst) {
            self.reconsider();
        }
    }

    pub fn keep_time(&self) {
        let (settings, end, mut tally) =
            (self.journal.settings(), self.journal.end_progress(), self.tally.lock());
        let caught_up = tally.agreed(&self.journal) >= std::mem::replace(&mut tally.to_catch_up, end);
        if self.is_waived.load(SeqCst) {
            if caught_up {
                self.is_waived.store(false, SeqCst);
                tracing::info!("enough readers have caught up, and commits wait for them again");
            }
        } else if self.journal.longest_wait() > Duration::from_millis(settings.timeout_millis) {
            self.is_waived.store(true, SeqCst);
            tally.times_waived += 1;
            tracing::warn!(
                "no acknowledgement came in {} ms, so commits no longer wait, and a failover could lose them; see to the replicas",
                settings.timeout_millis
            );
        }
        drop(tally);
        self.pass_if_waived();
    }

    pub fn status(&self) -> Vec<(&'static str, String)> {
        let (is_on, waiting) = (self.journal.settings().is_semi_sync, self.journal.waiting_commits());
        let tally = self.tally.lock();
        vec![
            ("Rpl_semi_sync_source_net_waits", tally.acknowledgements.to_string()),
            ("Rpl_semi_sync_source_no_times", tally.times_waived.to_string()),
            (
                "Rpl_semi_sync_source_status",
                on_or_off(is_on && !self.is_waived.load(SeqCst) && !self.is_alone.load(SeqCst)),
            ),
            ("Rpl_semi_sync_source_wait_sessions", if is_on { waiting } else { 0 }.to_string()),
        ]
    }
}
