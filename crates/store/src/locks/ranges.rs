//! Ranges of keys that one transaction has locked in one index.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::keys::Key;

#[derive(Default)]
pub(super) struct Ranges {
    /// Lower bound to exclusive upper bound. The ranges neither overlap nor touch.
    held: BTreeMap<Key, Key>,
    /// The range of a running scan. It is kept apart because the scan may give part of it back.
    pub scanning: Option<(Key, Key)>,
}

impl Ranges {
    pub fn covers(&self, key: &[u8]) -> bool {
        let scanning =
            self.scanning.as_ref().is_some_and(|(lower, upper)| &lower[..] <= key && key < &upper[..]);
        scanning || self.last_starting_by(key).is_some_and(|(_, upper)| key < &upper[..])
    }

    pub fn add(&mut self, lower: &[u8], upper: &[u8]) {
        if lower >= upper {
            return;
        }
        let (mut lower, mut upper) = (Key::from_slice(lower), Key::from_slice(upper));
        while let Some((start, end)) = self.last_starting_by(&upper).filter(|(_, end)| **end >= lower) {
            let (start, end) = (start.clone(), end.clone());
            self.held.remove(&start);
            lower = lower.min(start);
            upper = upper.max(end);
        }
        self.held.insert(lower, upper);
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    /// All but a running scan's.
    pub fn to_vec(&self) -> Vec<(Key, Key)> {
        self.held.iter().map(|(lower, upper)| (lower.clone(), upper.clone())).collect()
    }

    /// Takes all but a running scan's.
    pub fn take_held(&mut self) -> Self {
        Self { held: std::mem::take(&mut self.held), scanning: None }
    }

    fn last_starting_by(&self, key: &[u8]) -> Option<(&Key, &Key)> {
        self.held.range::<[u8], _>((Bound::Unbounded, Bound::Included(key))).next_back()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_ranges_cover_what_their_parts_did() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut gaps, mut expected) = (Ranges::default(), [false; 64]);
            for _ in 0..8 {
                let lower = rng.u8(..56);
                let upper = lower + rng.u8(..8);
                gaps.add(&[lower], &[upper]);
                expected[usize::from(lower)..usize::from(upper)].fill(true);
                for key in 0..64 {
                    assert_eq!(gaps.covers(&[key]), expected[usize::from(key)], "seed {seed}, key {key}");
                }
            }
        }
    }
}
