//! Counts of durations, from which a percentile can be read to within about 6%.

/// Each doubling is split into 2 to the power of this many buckets.
const FINE_BITS: u32 = 3;

/// About 19 hours. Anything longer counts as this.
const MAX_MICROS: u64 = (1 << 36) - 1;

#[derive(Clone, Default)]
pub struct Histogram(Vec<u64>);

#[inline]
fn bucket_of(micros: u64) -> usize {
    let shift = (micros | 1).ilog2().saturating_sub(FINE_BITS);
    ((u64::from(shift) << FINE_BITS) + (micros >> shift)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket >> FINE_BITS).saturating_sub(1);
    let least = ((bucket - (shift << FINE_BITS)) as u64) << shift;
    least + (1 << shift) / 2
}

impl Histogram {
    #[inline]
    pub fn count(&mut self, micros: u64) {
        self.add(bucket_of(micros.min(MAX_MICROS)), 1);
    }

    pub fn absorb(&mut self, other: &Self) {
        other.0.iter().enumerate().rev().for_each(|(bucket, &count)| self.add(bucket, count));
    }

    #[inline]
    fn add(&mut self, bucket: usize, count: u64) {
        if bucket >= self.0.len() {
            self.0.reserve_exact(bucket + 1 - self.0.len());
            self.0.resize(bucket + 1, 0);
        }
        self.0[bucket] += count;
    }

    /// How many took less than `micros`, which is exact for a power of two.
    pub fn count_below(&self, micros: u64) -> u64 {
        self.0.iter().take(bucket_of(micros)).sum()
    }

    /// In microseconds. Zero if nothing has been counted.
    pub fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.0.iter().sum::<u64>() * percent).div_ceil(100), 0);
        let reaches_rank = |count: &u64| {
            seen += count;
            seen >= rank
        };
        self.0.iter().position(reaches_rank).map_or(0, middle_of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_near_the_true_ones() {
        let mut rng = fastrand::Rng::with_seed(7);
        for bits in 1..=36 {
            let mut values: Vec<_> = (0..200).map(|_| rng.u64(..1 << bits)).collect();
            let mut halves = [Histogram::default(), Histogram::default()];
            values.iter().for_each(|&value| halves[rng.usize(..2)].count(value));
            let [mut whole, other] = halves;
            whole.absorb(&other);
            values.sort_unstable();
            let half = 1 << (bits - 1);
            assert_eq!(whole.count_below(half), values.partition_point(|&value| value < half) as u64);
            for percent in [1, 50, 99, 100] {
                let truth = values[2 * percent as usize - 1];
                assert!(whole.percentile(percent).abs_diff(truth) <= truth / 16, "{percent}% of {bits} bits");
            }
        }
    }
}
