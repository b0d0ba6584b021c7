//! What a long command shares with whoever watches it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stage {
    /// A few lower-case words.
    pub name: &'static str,
    pub unit: Unit,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unit {
    #[default]
    Bytes,
    Items(&'static str),
}

/// Any of the command's threads may report to it.
#[derive(Default)]
pub struct Meter {
    stage: Mutex<Stage>,
    total: AtomicU64,
    done: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Meter {
    /// `total` may be an estimate, and is zero if there is none. Work that an earlier run did is left out of it.
    pub fn begin(&self, name: &'static str, unit: Unit, total: u64) {
        let mut stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        *stage = Stage { name, unit };
        self.total.store(total, Ordering::Relaxed);
        self.done.store(0, Ordering::Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Ordering::Relaxed);
    }

    /// The stage, how much of it is done, and its total.
    pub fn read(&self) -> (Stage, u64, u64) {
        let stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        (*stage, self.done.load(Ordering::Relaxed), self.total.load(Ordering::Relaxed))
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}
