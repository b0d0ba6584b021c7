//! A Bloom filter whose probe touches one cache line.

use crate::platform::prefetch;

const PROBES: u32 = 6;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

pub(super) struct Filter(Box<[Line]>);

/// The high half of the hash picks the line, and the low half these bits in it.
#[inline]
fn bits(hash: u64) -> impl Iterator<Item = usize> {
    (0..PROBES).scan(hash as u32, |state, _| {
        *state = state.wrapping_mul(0x9e37_79b9);
        Some((*state >> 23) as usize)
    })
}

impl Filter {
    pub fn build(hashes: &[u64], bits_per_key: usize) -> Self {
        let mut filter = Self(vec![Line([0; 64]); (hashes.len() * bits_per_key).div_ceil(512).max(1)].into());
        for &hash in hashes {
            let line = &mut filter.0[filter.line(hash)];
            bits(hash).for_each(|bit| line.0[bit / 8] |= 1 << (bit % 8));
        }
        filter
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (lines, rest) = bytes.as_chunks();
        (!lines.is_empty() && rest.is_empty()).then(|| Self(lines.iter().copied().map(Line).collect()))
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        self.0.iter().for_each(|line| out.extend_from_slice(&line.0));
    }

    #[inline]
    fn line(&self, hash: u64) -> usize {
        (((hash >> 32) * self.0.len() as u64) >> 32) as usize
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.0[self.line(hash)], 1);
    }

    #[inline]
    pub fn may_contain(&self, hash: u64) -> bool {
        let line = &self.0[self.line(hash)];
        bits(hash).fold(1, |all, bit| all & (line.0[bit / 8] >> (bit % 8))) == 1
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_every_key_and_about_one_stranger_in_a_hundred() {
        let hashes: Vec<u64> = (0..100_000u32).map(|n| crate::key::hash(&n.to_be_bytes())).collect();
        let (members, strangers) = hashes.split_at(50_000);
        let filter = Filter::build(members, 10);
        assert!(members.iter().all(|&hash| filter.may_contain(hash)));
        assert!(strangers.iter().filter(|&&hash| filter.may_contain(hash)).count() < 650);
    }
}
