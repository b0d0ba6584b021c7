//! Decides how far commits have been acknowledged: by enough readers, or by a timeout that the operator has set.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use varve_store::{Journal, LogSettings};

use super::on_or_off;

/// Of the readers that have gone, only those that came furthest can still count.
const MAX_REMEMBERED_READERS: usize = 1 << 16;

pub(super) struct Quorum {
    journal: Arc<Journal>,
    tally: Mutex<Tally>,
    /// The timeout has passed, and commits wait for nobody until enough readers have caught up.
    is_waived: AtomicBool,
}

#[derive(Default)]
struct Tally {
    /// Each reader's name and progress, the furthest first. One that has gone still has what it acknowledged.
    readers: Vec<(Arc<str>, u64)>,
    /// While waived: where the log ended at the last look.
    to_catch_up: u64,
    times_waived: u64,
    acknowledgements: u64,
}

impl Tally {
    fn agreed(&self, settings: &LogSettings) -> u64 {
        self.readers.get(settings.acknowledgements as usize - 1).map_or(0, |(_, progress)| *progress)
    }
}

impl Quorum {
    pub fn new(journal: &Arc<Journal>) -> Arc<Self> {
        Arc::new(Self { journal: Arc::clone(journal), tally: Mutex::default(), is_waived: false.into() })
    }

    /// The reader has every transaction as far as `progress`. If it says less than before, it has lost some.
    pub fn count(&self, name: &Arc<str>, progress: u64) {
        let mut tally = self.tally.lock();
        tally.acknowledgements += 1;
        tally.readers.retain(|(other, _)| other != name);
        let place = tally.readers.partition_point(|(_, other)| *other >= progress);
        tally.readers.insert(place, (Arc::clone(name), progress));
        tally.readers.truncate(MAX_REMEMBERED_READERS);
        let agreed = tally.agreed(&self.journal.settings());
        drop(tally);
        self.journal.acknowledge(agreed);
    }

    /// Follows a change of the settings.
    pub fn reconsider(&self) {
        let settings = self.journal.settings();
        if !settings.is_semi_sync || settings.timeout_millis == LogSettings::FOR_EVER {
            self.is_waived.store(false, SeqCst);
        }
        let agreed = self.tally.lock().agreed(&settings);
        self.journal.acknowledge(agreed);
    }

    pub fn pass_if_waived(&self) {
        if self.is_waived.load(SeqCst) {
            self.journal.acknowledge(self.journal.end_progress());
        }
    }

    pub fn keep_time(&self) {
        let (settings, end, mut tally) =
            (self.journal.settings(), self.journal.end_progress(), self.tally.lock());
        let caught_up = tally.agreed(&settings) >= std::mem::replace(&mut tally.to_catch_up, end);
        if self.is_waived.load(SeqCst) {
            if caught_up {
                self.is_waived.store(false, SeqCst);
                tracing::info!("enough readers have caught up, and commits wait for them again");
            }
        } else if self.journal.longest_wait() > Duration::from_millis(settings.timeout_millis) {
            self.is_waived.store(true, SeqCst);
            tally.times_waived += 1;
            tracing::warn!(
                "no acknowledgement came in {} ms, so commits no longer wait",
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
            ("Rpl_semi_sync_source_status", on_or_off(is_on && !self.is_waived.load(SeqCst))),
            ("Rpl_semi_sync_source_wait_sessions", if is_on { waiting } else { 0 }.to_string()),
        ]
    }
}
