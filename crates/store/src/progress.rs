//! How far a statement has come, for the process list.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

/// Any of a statement's threads may report to it. It starts afresh with each statement.
#[derive(Default)]
pub struct Progress {
    expected_rows: AtomicU64,
    done_rows: AtomicU64,
    /// Spares most statements the mutex.
    has_stage: AtomicBool,
    stage: Mutex<&'static str>,
}

impl Progress {
    /// Adds to the total, which may be an estimate.
    #[inline]
    pub fn expect(&self, rows: u64) {
        let add = |total: u64| Some(total.saturating_add(rows));
        let _always_updated = self.expected_rows.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
    }

    #[inline]
    pub fn advance(&self, rows: u64) {
        self.done_rows.fetch_add(rows, Ordering::Relaxed);
    }

    /// Names what the statement is doing, in a few lower-case words.
    pub fn stage(&self, name: &'static str) {
        *self.stage.lock() = name;
        self.has_stage.store(true, Ordering::Release);
    }

    pub fn current_stage(&self) -> Option<&'static str> {
        self.has_stage.load(Ordering::Acquire).then(|| *self.stage.lock())
    }

    pub fn done_rows(&self) -> u64 {
        self.done_rows.load(Ordering::Relaxed)
    }

    /// `None` if nothing is expected, or the estimate has proved too low.
    pub fn expected_rows(&self) -> Option<u64> {
        Some(self.expected_rows.load(Ordering::Relaxed)).filter(|&rows| rows > 0 && rows >= self.done_rows())
    }

    #[inline]
    pub(crate) fn reset(&self) {
        self.expected_rows.store(0, Ordering::Relaxed);
        self.done_rows.store(0, Ordering::Relaxed);
        self.has_stage.store(false, Ordering::Relaxed);
    }
}
