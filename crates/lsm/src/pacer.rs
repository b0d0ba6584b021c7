//! Limits the I/O of compaction while queries are reading files too, unless it has fallen behind.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::stats::Counters;
use crate::throttle::Bucket;

/// Queries count as active for this long after they last missed the cache.
const QUIET_AFTER: Duration = Duration::from_millis(200);

pub(crate) struct Pacer {
    bytes_per_second: f64,
    /// Writers would have to pay for any further delay.
    pub is_behind: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    bucket: Bucket,
    cache_misses: u64,
    missed_at: Option<Instant>,
}

impl Pacer {
    pub fn new(bytes_per_second: u64) -> Self {
        Self {
            bytes_per_second: bytes_per_second.max(1) as f64,
            is_behind: false.into(),
            state: Mutex::default(),
        }
    }

    /// Sleeps, if need be, for `bytes` that have been read or written.
    pub fn pay(&self, bytes: u64, counters: &Counters) {
        if let Some(delay) = self.delay(bytes, counters.cache_misses.get(), Instant::now()) {
            counters.paced_micros.add(delay.as_micros() as u64);
            std::thread::sleep(delay);
        }
    }

    fn delay(&self, bytes: u64, cache_misses: u64, now: Instant) -> Option<Duration> {
        let state = &mut *self.state.lock();
        if std::mem::replace(&mut state.cache_misses, cache_misses) != cache_misses {
            state.missed_at = Some(now);
        }
        let gives_way =
            !self.is_behind.load(Relaxed) && state.missed_at.is_some_and(|at| now < at + QUIET_AFTER);
        gives_way.then(|| state.bucket.delay(bytes as f64, self.bytes_per_second, now)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compaction_waits_only_for_queries_and_only_while_it_keeps_up() {
        let (pacer, start) = (Pacer::new(1000), Instant::now());
        let after = |seconds| start + Duration::from_secs(seconds);
        assert_eq!(pacer.delay(500, 0, after(0)), None);
        assert_eq!(pacer.delay(500, 1, after(1)), Some(Duration::from_millis(500)));
        assert_eq!(pacer.delay(500, 1, after(2)), None);
        pacer.is_behind.store(true, Relaxed);
        assert_eq!(pacer.delay(500, 2, after(3)), None);
    }
}
