//! What a hash join tells the scan beneath it: the values of a key column that may find a match.

/// Of a hashed sieve. About one value in thirty passes wrongly.
const BITS_PER_VALUE: usize = 12;
/// A range this small gets a bit for each value, however few there are. It then fits in a core's cache.
const SMALL_RANGE_BITS: u64 = 8 << 20;

/// It may let a value pass that was not put in, but never stops one that was.
pub(super) struct Sieve {
    words: Vec<u64>,
    /// If present, each value from this one on has a bit of its own. If not, values are hashed.
    least: Option<i64>,
}

impl Sieve {
    pub fn of(values: &[i64], max_bytes: usize) -> Self {
        let (least, greatest) = (values.iter().min().copied(), values.iter().max().copied());
        let range_bits = least.zip(greatest).map_or(0, |(least, greatest)| greatest.abs_diff(least));
        let exact_bits = SMALL_RANGE_BITS.min(values.len() as u64 * 8192).max(values.len() as u64 * 32);
        let mut sieve = match range_bits <= exact_bits.min(max_bytes as u64 * 8) {
            true => Self { words: vec![0; range_bits as usize / 64 + 1], least: least.or(Some(0)) },
            false => Self::hashed(max_bytes.min(values.len() * BITS_PER_VALUE / 8)),
        };
        values.iter().for_each(|&value| sieve.insert(value));
        sieve
    }

    /// An empty one, for values that are not known yet.
    pub fn hashed(bytes: usize) -> Self {
        Self { words: vec![0; bytes / 8 + 1], least: None }
    }

    pub fn size_bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    #[inline]
    pub fn insert(&mut self, value: i64) {
        let (word, bits) = self.place(value);
        self.words[word] |= bits;
    }

    #[inline(always)]
    pub fn passes(&self, value: i64) -> bool {
        let (word, bits) = self.place(value);
        self.words.get(word).is_some_and(|word| word & bits == bits)
    }

    #[inline(always)]
    fn place(&self, value: i64) -> (usize, u64) {
        if let Some(least) = self.least {
            let bit = value.wrapping_sub(least) as u64;
            return ((bit / 64) as usize, 1 << (bit % 64));
        }
        let hash = scramble(value as u64);
        (
            scaled_to(hash, self.words.len()),
            1 << (hash % 64) | 1 << (hash / 64 % 64) | 1 << (hash / 4096 % 64),
        )
    }
}

/// Spreads words evenly, and gives no two the same result.
#[inline(always)]
pub(super) fn scramble(word: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mixed = word.wrapping_mul(ODD);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(ODD);
    mixed ^ mixed >> 32
}

/// A place below `len`, by the hash's high bits.
#[inline(always)]
pub(super) fn scaled_to(hash: u64, len: usize) -> usize {
    ((u128::from(hash) * len as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_put_in_passes_and_little_else_does() {
        for step in [2, 1 << 40] {
            let values: Vec<i64> = (-5000..5000).map(|at| at * step).collect();
            let sieve = Sieve::of(&values, 1 << 20);
            assert!(values.iter().all(|&value| sieve.passes(value)));
            assert!(values.iter().filter(|&&value| sieve.passes(value + 1)).count() < 500);
        }
        let extremes = Sieve::of(&[i64::MIN, i64::MAX], 1 << 20);
        assert!(extremes.passes(i64::MIN) && extremes.passes(i64::MAX));
        assert!(!Sieve::of(&[], 1 << 20).passes(0));
    }
}
