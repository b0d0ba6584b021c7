//! Sorted keys in flat arrays: the last keys of a run's files, or of a file's blocks.
//!
//! The span of their [heads](crate::key) is cut into equal buckets, about one for each key, and a search
//! compares only within the bucket of the key that it wants. That takes a comparison or two if the keys are
//! evenly spread, and at worst those of a binary search.

use smallvec::SmallVec;

use crate::key;

pub(crate) struct SortedKeys {
    prefix: SmallVec<[u8; 24]>,
    heads: Box<[[u8; 8]]>,
    buckets: Buckets,
    /// The position of each bucket's first key, and then the number of keys.
    bucket_starts: Box<[u32]>,
    starts: Box<[usize]>,
    bytes: Box<[u8]>,
}

#[derive(Clone, Copy)]
struct Buckets {
    lowest: u64,
    span: u64,
    /// The number of buckets for each unit of the span, as a fraction of 2⁶⁴.
    density: u64,
}

impl Buckets {
    fn new(lowest: u64, highest: u64, count: usize) -> Self {
        let span = highest - lowest;
        let density = ((count as u128) << 64) / (u128::from(span) + 1);
        Self { lowest, span, density: density.try_into().unwrap_or(u64::MAX) }
    }

    #[inline]
    fn of(self, head: u64) -> usize {
        ((u128::from(head.saturating_sub(self.lowest).min(self.span)) * u128::from(self.density)) >> 64)
            as usize
    }
}

impl SortedKeys {
    /// Of memory, besides the key itself.
    pub const BYTES_PER_KEY: usize = 20;

    pub fn new(keys: &[&[u8]]) -> Self {
        let [first, last] = [keys.first(), keys.last()].map(|key| key.copied().unwrap_or_default());
        let prefix = &first[..key::shared_len(first, last)];
        let head = |key: &[u8]| key::head(&key[prefix.len()..]);
        let buckets = Buckets::new(head(first), head(last), keys.len());
        let mut bucket_starts = Vec::with_capacity(keys.len() + 1);
        for (at, key) in (0..).zip(keys) {
            bucket_starts.resize(bucket_starts.len().max(buckets.of(head(key)) + 1), at);
        }
        bucket_starts.resize(keys.len().max(1) + 1, keys.len() as u32);
        let ends = keys.iter().scan(0, |end, key| {
            *end += key.len();
            Some(*end)
        });
        Self {
            prefix: prefix.into(),
            heads: keys.iter().map(|key| head(key).to_ne_bytes()).collect(),
            buckets,
            bucket_starts: bucket_starts.into(),
            starts: std::iter::once(0).chain(ends).collect(),
            bytes: keys.concat().into(),
        }
    }

    #[inline]
    pub fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.starts[at]..self.starts[at + 1]]
    }

    /// The first position whose key is at least `key`.
    #[inline]
    pub fn search(&self, key: &[u8]) -> usize {
        let narrow = |head| {
            let bucket = self.buckets.of(head);
            self.bucket_starts[bucket] as usize..self.bucket_starts[bucket + 1] as usize
        };
        key::search(&self.prefix, &self.heads, narrow, |at| self.get(at), key)
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::compare;

    #[test]
    fn heads_agree_with_byte_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let shared = vec![0; rng.usize(..20)];
            let mut key = || {
                let tail: Vec<u8> = (0..rng.usize(..12)).map(|_| [0, 0, 1, 255][rng.usize(..4)]).collect();
                [&shared[..shared.len() - usize::from(rng.u8(..40) == 0).min(shared.len())], &tail].concat()
            };
            let mut keys: Vec<Vec<u8>> = (0..12).map(|_| key()).collect();
            keys.sort();
            let sorted = SortedKeys::new(&keys.iter().map(Vec::as_slice).collect::<Vec<_>>());
            for probe in keys.iter().cloned().chain((0..12).map(|_| key())) {
                assert_eq!(sorted.search(&probe), keys.partition_point(|key| *key < probe));
                let place = key::search_present(sorted.prefix.len(), &sorted.heads, |at| &keys[at], &probe);
                assert!(!keys.contains(&probe) || place == sorted.search(&probe));
                assert_eq!(compare(&probe, &keys[5]), probe.cmp(&keys[5]));
            }
        }
    }
}
