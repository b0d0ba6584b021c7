//! A Bloom filter whose probe touches one cache line.

use crate::coding::{Decoder, put_bytes};
use crate::platform::prefetch;
use crate::tally;

const PROBES: u32 = 6;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; 64]);

pub(crate) struct Filter {
    lines: Box<[Line]>,
    /// It holds the prefixes of the rule that is in force.
    has_prefixes: bool,
}

/// The hash of what a filter is asked for.
#[derive(Clone, Copy)]
pub(crate) enum Probe {
    Key(u64),
    Prefix(u64),
}

/// The high half of the hash picks the line, and the low half these bits in it.
#[inline]
fn bits(hash: u64) -> impl Iterator<Item = usize> {
    (0..PROBES).scan(hash as u32, |state, _| {
        *state = state.wrapping_mul(0x9e37_79b9);
        Some((*state >> 23) as usize)
    })
}

impl Filter {
    pub fn build(hashes: &[u64], bits_per_key: usize, has_prefixes: bool) -> Self {
        let lines = vec![Line([0; 64]); (hashes.len() * bits_per_key).div_ceil(512).max(1)].into();
        let mut filter = Self { lines, has_prefixes };
        for (at, &hash) in hashes.iter().enumerate() {
            hashes.get(at + 8).inspect(|ahead| filter.prefetch(**ahead));
            let line = &mut filter.lines[filter.line(hash)];
            bits(hash).for_each(|bit| line.0[bit / 8] |= 1 << (bit % 8));
        }
        filter
    }

    pub fn decode(encoded: &[u8], prefix_name: &str) -> Option<Self> {
        let mut input = Decoder(encoded);
        let has_prefixes = input.bytes()? == prefix_name.as_bytes() && !prefix_name.is_empty();
        let (lines @ [_, ..], []) = input.0.as_chunks() else { return None };
        Some(Self { lines: lines.iter().copied().map(Line).collect(), has_prefixes })
    }

    pub fn encode(&self, prefix_name: &str, out: &mut Vec<u8>) {
        put_bytes(out, if self.has_prefixes { prefix_name.as_bytes() } else { &[] });
        self.lines.iter().for_each(|line| out.extend_from_slice(&line.0));
    }

    #[inline]
    fn line(&self, hash: u64) -> usize {
        (((hash >> 32) * self.lines.len() as u64) >> 32) as usize
    }

    #[inline]
    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.lines[self.line(hash)], 1);
    }

    #[inline]
    pub fn may_hold(&self, probe: Probe) -> bool {
        let hash = match probe {
            Probe::Prefix(_) if !self.has_prefixes => return true,
            Probe::Key(hash) | Probe::Prefix(hash) => hash,
        };
        tally::filter_probe();
        let line = &self.lines[self.line(hash)];
        bits(hash).fold(1, |all, bit| all & (line.0[bit / 8] >> (bit % 8))) == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_every_key_and_about_one_stranger_in_a_hundred() {
        let hashes: Vec<u64> = (0..100_000u32).map(|n| crate::key::hash(&n.to_be_bytes())).collect();
        let (members, strangers) = hashes.split_at(50_000);
        let filter = Filter::build(members, 10, false);
        assert!(members.iter().all(|&hash| filter.may_hold(Probe::Key(hash))));
        assert!(strangers.iter().filter(|&&hash| filter.may_hold(Probe::Key(hash))).count() < 650);
    }
}
