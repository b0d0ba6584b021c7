//! HyperLogLog sketches, which tell within about 5% how many different keys some files hold together.

use crate::coding::{Decoder, put_bytes};

const REGISTER_BITS: u32 = 9;
const REGISTERS: usize = 1 << REGISTER_BITS;

/// For each register, the highest rank among the hashes that fall in it.
#[derive(Clone)]
pub(crate) struct Sketch([u8; REGISTERS]);

impl Default for Sketch {
    fn default() -> Self {
        Self([0; REGISTERS])
    }
}

impl Sketch {
    /// The sketch of so many keys, without the luck of any real ones. That of more keys includes it.
    pub fn typical(keys: f64) -> Self {
        Self(std::array::from_fn(|at| {
            let quantile = (at as f64 + 0.5) / REGISTERS as f64;
            (keys / REGISTERS as f64 / -quantile.ln()).log2().ceil() as u8
        }))
    }

    #[inline]
    pub fn add(&mut self, hash: u64) {
        let register = &mut self.0[hash as usize % REGISTERS];
        *register = (*register).max((hash | (REGISTERS as u64 - 1)).leading_zeros() as u8 + 1);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = (*ours).max(*theirs));
    }

    pub fn merge_packed(&mut self, other: &PackedSketch) {
        match other.0[..].try_into() {
            Ok(registers) => self.merge(&Self(registers)),
            Err(_) => other.0.as_chunks().0.iter().for_each(|pair| {
                let pair = usize::from(u16::from_le_bytes(*pair));
                let register = &mut self.0[pair % REGISTERS];
                *register = (*register).max((pair / REGISTERS) as u8);
            }),
        }
    }

    pub fn keys(&self) -> f64 {
        let (registers, empty) = (REGISTERS as f64, self.0.iter().filter(|rank| **rank == 0).count());
        let sum: f64 = self.0.iter().map(|rank| (-f64::from(*rank)).exp2()).sum();
        let estimate = 0.7213 / (1.0 + 1.079 / registers) * registers * registers / sum;
        // With few keys, the registers that are still empty tell more.
        if empty > 0 && estimate <= 2.5 * registers {
            registers * (registers / empty as f64).ln()
        } else {
            estimate
        }
    }

    pub fn pack(&self) -> PackedSketch {
        let used = (0..).zip(self.0).filter(|(_, rank)| *rank > 0);
        let pairs: Box<[u8]> = used
            .flat_map(|(at, rank): (u16, _)| (u16::from(rank) << REGISTER_BITS | at).to_le_bytes())
            .collect();
        PackedSketch(if pairs.len() < REGISTERS { pairs } else { self.0.into() })
    }
}

/// Every register, or if that is shorter only those in use, each with its number.
#[derive(Clone, Debug, Default)]
pub(crate) struct PackedSketch(Box<[u8]>);

impl PackedSketch {
    pub fn memory_bytes(&self) -> usize {
        self.0.len()
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.0);
    }

    pub fn decode(input: &mut Decoder) -> Option<Self> {
        Some(Self(input.bytes()?.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_counts_shared_keys_once() {
        let of = |keys: std::ops::Range<u32>| {
            let mut sketch = Sketch::default();
            keys.for_each(|n| sketch.add(crate::key::hash(&n.to_be_bytes())));
            sketch.pack()
        };
        for size in [10, 100, 1000, 100_000] {
            let mut union = Sketch::default();
            [of(0..2 * size), of(size..3 * size)].iter().for_each(|part| union.merge_packed(part));
            let error = union.keys() / f64::from(3 * size) - 1.0;
            assert!(error.abs() < 0.12, "{error} for {size}");
            assert!((Sketch::typical(size.into()).keys() / f64::from(size) - 1.0).abs() < 0.02);
        }
    }
}
