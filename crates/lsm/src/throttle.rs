//! Slows writers smoothly as background work falls behind, so that they seldom have to stop.

use std::time::{Duration, Instant};

/// The rates allowed at the least and at the most pressure.
const FASTEST_BYTES_PER_SECOND: f64 = 1e9;
const SLOWEST_BYTES_PER_SECOND: f64 = 1e6;
/// Shorter delays add up instead of being slept.
const MIN_DELAY: Duration = Duration::from_millis(1);
/// The most that one commit owes, however large it is.
const MAX_CHARGE: Duration = Duration::from_secs(1);

/// Where `value` stands between `low` and `high`, from 0 to 1.
#[inline]
pub(crate) fn pressure(value: usize, low: usize, high: usize) -> f64 {
    if value <= low { 0.0 } else { ((value - low) as f64 / high.saturating_sub(low).max(1) as f64).min(1.0) }
}

#[derive(Default)]
pub(crate) struct Throttle {
    /// When the writes admitted so far will have been paid for.
    paid_at: Option<Instant>,
}

impl Throttle {
    /// How long a write must wait. Equal steps of pressure cut the rate by equal factors.
    pub fn delay(&mut self, bytes: usize, pressure: f64, now: Instant) -> Option<Duration> {
        let rate =
            FASTEST_BYTES_PER_SECOND * (SLOWEST_BYTES_PER_SECOND / FASTEST_BYTES_PER_SECOND).powf(pressure);
        let charge = Duration::from_secs_f64(bytes as f64 / rate).min(MAX_CHARGE);
        let paid_at = self.paid_at.map_or(now, |paid_at| paid_at.max(now)) + charge;
        self.paid_at = Some(paid_at);
        Some(paid_at - now).filter(|delay| *delay >= MIN_DELAY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_falls_in_small_steps_and_never_to_zero() {
        let time_for_a_megabyte = |step| {
            let (mut throttle, start) = (Throttle::default(), Instant::now());
            let write = |now, _| now + throttle.delay(1000, pressure(step, 0, 20), now).unwrap_or_default();
            ((0..2000).fold(start, write) - start).as_secs_f64() / 2.0
        };
        let times: Vec<f64> = (4..=20).map(time_for_a_megabyte).collect();
        assert!(times.windows(2).all(|pair| pair[0] < pair[1] && pair[1] < pair[0] * 1.7), "{times:?}");
        assert!((0.99..1.01).contains(&time_for_a_megabyte(100)));
    }
}
