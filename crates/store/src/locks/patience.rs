//! How long to stay awake for a lock.
//!
//! A hot row is held for less time than it takes to sleep and wake. Once one waiter sleeps, the lock lies idle while that
//! wakes, its worker is replaced, and the next statement joins the queue and sleeps too: a convoy that never ends. A waiter
//! that stays awake keeps its worker, so nobody new joins until the sleepers have gone.

use std::time::{Duration, Instant};

use crate::signal::Signal;

const SPIN: Duration = Duration::from_micros(30);
/// A queue that moves at this pace is held up by waking, and not by work, clients or the disk.
const BRISK_TURN: Duration = Duration::from_micros(100);
/// A queue that stands still for this long has a slow holder.
const STANDSTILL: Duration = Duration::from_micros(200);
const LONGEST: Duration = Duration::from_millis(4);

#[derive(Default)]
pub(crate) struct Patience {
    /// Those who want the same row are likely to be alike. If they are longer transactions, they need a free worker to end.
    pub is_single_statement: bool,
    last_queue_was_brisk: bool,
}

impl Patience {
    /// Waits awake, as the last of `queued`, while that seems worth it and its `place` keeps changing. Says whether a verdict came.
    pub(super) fn lasts(&self, queued: usize, signal: &Signal, place: impl Fn() -> Option<usize>) -> bool {
        let spin = if queued == 1 { SPIN } else { Duration::ZERO };
        let limit = match self.is_single_statement && self.last_queue_was_brisk {
            true => brisk_wait(queued + 1).min(LONGEST),
            false => spin,
        };
        let (started, mut last_place, mut look_at) = (Instant::now(), Some(queued - 1), STANDSTILL);
        while signal.verdict().is_none() {
            match started.elapsed() {
                waited if waited >= limit => return false,
                waited if waited >= look_at => {
                    if std::mem::replace(&mut last_place, place()) == last_place {
                        return false;
                    }
                    look_at = waited + STANDSTILL;
                }
                waited if waited >= spin => std::thread::yield_now(),
                _ => std::hint::spin_loop(),
            }
        }
        true
    }

    pub(super) fn learn(&mut self, queued: usize, waited: Duration) {
        self.last_queue_was_brisk = waited < brisk_wait(queued);
    }
}

fn brisk_wait(queued: usize) -> Duration {
    BRISK_TURN * u32::try_from(queued).unwrap_or(u32::MAX)
}
