//! What a member of a replica set asks of its log: to stop growing, to lose its tail, and to say whether it still works.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use varve_binlog::GtidSet;
use varve_lsm::{Batch, Packed, SeqNo};
use varve_types::Result;

use super::Journal;
use crate::errors;

/// A disk that has no room for this much is of no use to a primary.
const PROBE_BYTES: usize = 64 << 10;
const LOOK_PERIOD: Duration = Duration::from_millis(1);

impl Journal {
    /// Whether the server is in a replica set, which then decides whether it takes writes.
    #[inline]
    pub fn is_member(&self) -> bool {
        self.is_member
    }

    /// From the moment that it is frozen, it gives out no GTID. One that it has given out may still be on its way to the log.
    pub fn set_frozen(&self, is_frozen: bool) {
        self.ledger.lock().is_frozen = is_frozen;
    }

    /// Whether a commit has its GTID, and is not yet among those that are logged.
    pub fn is_logging(&self) -> bool {
        self.ledger.lock().logging > 0
    }

    /// The last commit before the first that has one of `gtids`, unless none has.
    pub(crate) fn last_before(&self, gtids: &GtidSet) -> Result<Option<SeqNo>> {
        let mut ledger = self.ledger.lock();
        let (_, published) = ledger.published(self.db.published());
        if !published.intersection(gtids).is_empty() {
            return Err(errors::damaged("transactions that have been published cannot be discarded"));
        }
        let first = ledger.unpublished.iter().find(|it| it.gtids.iter().any(|&gtid| gtids.contains(gtid)));
        Ok(first.map(|commit| commit.first_seq - 1))
    }

    /// Fails if the disk takes no writes, and hangs if the disk does. Of two at once, only one may notice.
    pub fn probe(&self) -> Result<()> {
        if self.has_refused.swap(false, Relaxed) {
            let filler =
                self.db.submit_stamped(&Batch::new(), &vec![0; PROBE_BYTES], &Packed::PLAIN, &mut ());
            filler.map(drop).map_err(|error| self.refusal(error))?;
        }
        // A sync does not wait for a write that is under way.
        let progress = self.end_progress();
        while self.is_logging() && self.end_progress() == progress {
            std::thread::sleep(LOOK_PERIOD);
        }
        self.db.sync().map_err(errors::engine)
    }

    #[cold]
    pub(super) fn refusal(&self, error: varve_lsm::Error) -> varve_types::Error {
        self.has_refused.store(true, Relaxed);
        errors::engine(error)
    }
}
