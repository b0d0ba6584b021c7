//! Holds back each commit that has a GTID until it is acknowledged. Any other passes with those before it.
//!
//! Whom to believe is not decided here: a store that nobody tells of acknowledgements publishes nothing.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use varve_lsm::{Batch, Gate, GateTicket, SeqNo};
use varve_types::Result;

use super::Journal;
use super::ledger::Ledger;
use crate::errors;

pub(super) struct AcknowledgementGate {
    ledger: Arc<Mutex<Ledger>>,
    /// The latest, which lets through as much as any earlier one.
    ticket: Mutex<Option<Arc<GateTicket>>>,
    acknowledged: AtomicU64,
    on_arrival: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl AcknowledgementGate {
    pub fn new(ledger: &Arc<Mutex<Ledger>>) -> Arc<Self> {
        let (ticket, acknowledged, on_arrival) = Default::default();
        Arc::new(Self { ledger: Arc::clone(ledger), ticket, acknowledged, on_arrival })
    }

    /// The ticket is taken first, so the ledger has every commit that it covers.
    fn open_as_far_as_allowed(&self) {
        let Some(ticket) = self.ticket.lock().clone() else { return };
        let (acknowledged, ledger) = (self.acknowledged.load(SeqCst), self.ledger.lock());
        let first_owed = ledger.unpublished.partition_point(|commit| commit.first_seq <= acknowledged);
        let limit = ledger.unpublished.get(first_owed).map_or(SeqNo::MAX, |commit| commit.first_seq - 1);
        drop(ledger);
        ticket.pass_through(limit);
    }
}

impl Gate for AcknowledgementGate {
    fn arrive(&self, ticket: GateTicket) {
        let mut latest = self.ticket.lock();
        if latest.as_ref().is_none_or(|latest| latest.seq() < ticket.seq()) {
            *latest = Some(ticket.into());
        }
        drop(latest);
        self.on_arrival.get().into_iter().for_each(|tell| tell());
        self.open_as_far_as_allowed();
    }
}

impl Journal {
    pub(super) fn set_gate(&self, is_gated: bool) {
        self.db.set_gate(is_gated.then(|| Arc::clone(&self.gate) as _));
        // Or what was published without the gate would hold back the commits that need no acknowledgement.
        self.acknowledge(self.db.published());
    }

    /// `tell` is called, on a committing thread, whenever more commits reach the gate. Only the first counts.
    pub fn on_arrival(&self, tell: Box<dyn Fn() + Send + Sync>) {
        self.gate.on_arrival.get_or_init(|| tell);
    }

    /// Publishes the transactions as far as a cursor's progress.
    pub fn acknowledge(&self, progress: SeqNo) {
        if self.gate.acknowledged.fetch_max(progress, SeqCst) < progress {
            self.gate.open_as_far_as_allowed();
        }
    }

    /// The progress of a cursor that has read every transaction logged so far.
    pub fn end_progress(&self) -> SeqNo {
        self.ledger.lock().end.next_seq.saturating_sub(1)
    }

    /// How many commits that have GTIDs are not yet published.
    pub fn waiting_commits(&self) -> usize {
        let mut ledger = self.ledger.lock();
        ledger.forget_published(self.db.published());
        ledger.unpublished.len()
    }

    /// How long the oldest of them has waited, counted from the first call after it was logged.
    pub fn longest_wait(&self) -> Duration {
        let (mut ledger, now) = (self.ledger.lock(), Instant::now());
        ledger.forget_published(self.db.published());
        let unseen = ledger.unpublished.iter_mut().rev().take_while(|commit| commit.since.is_none());
        unseen.for_each(|commit| commit.since = Some(now));
        ledger.unpublished.front().and_then(|oldest| oldest.since).map_or(Duration::ZERO, |since| now - since)
    }

    /// A record says what was published before it, and nothing says so of the last. After this one, a restart need
    /// not wait to hear of that transaction again.
    pub(crate) fn mark_published(&self) -> Result<()> {
        let end = self.end_progress();
        if self.settings().is_semi_sync && self.marked_seq.load(Relaxed) < end && end <= self.db.published() {
            self.db.submit(&Batch::new(), &[]).map(drop).map_err(errors::engine)?;
            self.marked_seq.store(end, Relaxed);
        }
        Ok(())
    }
}
