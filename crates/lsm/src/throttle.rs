//! Holds writers to the rate that background work can keep up with, so that they need never stop.
//!
//! A limit that only followed the backlog would swing with it, since one merge removes many runs at
//! once. So the limit starts from what compaction has lately achieved, divided by what each written byte
//! will cost it, and the backlog only bends that.

use std::time::{Duration, Instant};

/// Shorter delays add up instead of being slept.
const MIN_DELAY: Duration = Duration::from_millis(1);
/// The most that one payment owes, however large it is.
const MAX_CHARGE: Duration = Duration::from_secs(1);
const SLOWEST_BYTES_PER_SECOND: f64 = 5e5;
/// How often the limit is worked out, and how long the past counts in that.
const PERIOD_SECONDS: f64 = 0.05;
const SPEED_MEMORY_SECONDS: f64 = 10.0;
const BACKLOG_MEMORY_SECONDS: f64 = 2.0;
/// In multiples of the backlog that starts a compaction: where the limit begins, where it is just what
/// compaction achieves, and how much more halves it.
pub(crate) const FREE_BACKLOG: f64 = 2.0;
const EVEN_BACKLOG: f64 = 3.0;
const HALVING_BACKLOG: f64 = 4.0;

/// Spreads payments over time.
#[derive(Default)]
pub(crate) struct Bucket {
    /// When the bytes admitted so far will have been paid for.
    paid_at: Option<Instant>,
}

impl Bucket {
    pub fn delay(&mut self, bytes: f64, bytes_per_second: f64, now: Instant) -> Option<Duration> {
        let charge = Duration::from_secs_f64((bytes / bytes_per_second).min(MAX_CHARGE.as_secs_f64()));
        // A sleep overruns, and that time is not lost.
        let paid_at = self.paid_at.filter(|paid_at| now < *paid_at + 2 * MIN_DELAY).unwrap_or(now) + charge;
        self.paid_at = Some(paid_at);
        Some(paid_at.saturating_duration_since(now)).filter(|delay| *delay >= MIN_DELAY)
    }
}

/// How far compaction is behind, in the tree where that is furthest.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    /// In multiples of the backlog that starts a compaction.
    pub backlog: f64,
    /// The bytes that compaction will merge for each byte that is flushed.
    pub write_cost: f64,
}

#[derive(Default)]
pub(crate) struct Throttle {
    pub bucket: Bucket,
    /// When the limit was last worked out, and how much had been merged by then.
    last: Option<(Instant, u64)>,
    /// Fading sums.
    merged_bytes: f64,
    seconds: f64,
    backlog: f64,
    limit: Option<f64>,
}

impl Throttle {
    #[inline]
    pub fn is_limiting(&self) -> bool {
        self.limit.is_some()
    }

    /// The bytes a second that may be written, if there is a limit.
    #[inline]
    pub fn limit(&mut self, now: Instant, measure: impl FnOnce() -> (Load, u64)) -> Option<f64> {
        let elapsed = self.last.map_or(f64::MAX, |(at, _)| (now - at).as_secs_f64());
        if elapsed < PERIOD_SECONDS {
            return self.limit;
        }
        let (load, merged) = measure();
        let fading = |memory: f64| (-elapsed / memory).exp();
        // After a longer gap compaction may have been idle, which says nothing of its speed.
        if let Some((_, merged_before)) = self.last.replace((now, merged)).filter(|_| elapsed < 2.0) {
            self.merged_bytes =
                self.merged_bytes * fading(SPEED_MEMORY_SECONDS) + (merged - merged_before) as f64;
            self.seconds = self.seconds * fading(SPEED_MEMORY_SECONDS) + elapsed;
        }
        self.backlog = load.backlog + (self.backlog - load.backlog) * fading(BACKLOG_MEMORY_SECONDS);
        let backlog = self.backlog.max(load.backlog - HALVING_BACKLOG);
        self.limit = (backlog > FREE_BACKLOG && self.seconds > 0.0).then(|| {
            let even = self.merged_bytes / self.seconds / load.write_cost.max(1.0);
            // The last factor lets the limit come in from infinity, and not at a stroke.
            let easing = (0.5 / (backlog - FREE_BACKLOG)).max(1.0);
            (even * ((EVEN_BACKLOG - backlog) / HALVING_BACKLOG).exp2()).max(SLOWEST_BYTES_PER_SECOND)
                * easing
        });
        self.limit
    }
}

/// The limit while the memtables are `fullness` of the way from where it begins to where writes stop.
pub(crate) fn flush_limit(fullness: f64) -> f64 {
    1e9 * 1e-3f64.powf(fullness)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compaction clears all its backlog at the end of each job, as it does level 0.
    #[test]
    fn the_rate_is_steady_even_if_the_cost_is_misjudged() {
        let (speed, unit_bytes, start) = (100e6, 128e6, Instant::now());
        for true_cost in [4.0, 8.0, 16.0] {
            let (mut throttle, mut waiting, mut in_job, mut work_left, mut merged) =
                (Throttle::default(), 0.0, 0.0, 0.0, 0.0);
            let mut rate_at = |tenth: u64| {
                let load = Load { backlog: (waiting + in_job) / unit_bytes, write_cost: 8.0 };
                let limit =
                    throttle.limit(start + Duration::from_millis(100 * tenth), || (load, merged as u64));
                let rate = limit.unwrap_or(f64::MAX).min(80e6);
                (waiting, work_left, merged) =
                    (waiting + rate / 10.0, work_left - speed / 10.0, merged + speed / 10.0);
                if work_left <= 0.0 {
                    in_job = std::mem::take(&mut waiting);
                    work_left = in_job * true_cost;
                }
                rate
            };
            let mut rates: Vec<f64> = (0..6000).map(&mut rate_at).collect();
            rates.sort_by(f64::total_cmp);
            assert!(rates[0] > rates[3000] / 2.0, "{} against {} at {true_cost}", rates[0], rates[3000]);
        }
    }
}
