//! Keys: their hash, their fixed-width heads, and searches that compare heads first.
//!
//! A *head* is the first bytes of a string as a big-endian integer, padded with zeros. Unequal heads
//! order their strings; equal heads say nothing, and the strings decide.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use crate::{SeqNo, tally};

/// A version's sequence number, and whether it is a value, a deletion, or a pointer to a large value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag(pub u64);

impl Tag {
    #[inline]
    pub fn new(seq: SeqNo, is_delete: bool) -> Self {
        Self(seq << 2 | u64::from(is_delete))
    }

    pub fn pointer(seq: SeqNo) -> Self {
        Self(seq << 2 | 2)
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.0 & 2 != 0
    }

    /// Whether it is a value that lies beside its key.
    #[inline]
    pub fn is_inline(self) -> bool {
        self.0 & 3 == 0
    }

    #[inline]
    pub fn seq(self) -> SeqNo {
        self.0 >> 2
    }

    #[inline]
    pub fn is_delete(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The one hash of a key, shared by the memtables and every filter.
#[inline]
pub(crate) fn hash(key: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(key)
}

#[inline]
pub(crate) fn head(bytes: &[u8]) -> u64 {
    if let Some(first) = bytes.first_chunk() {
        u64::from_be_bytes(*first)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_be_bytes(*first)) << 32
            | u64::from(u32::from_be_bytes(*last)) << (64 - 8 * bytes.len())
    } else {
        bytes.iter().zip([56, 48, 40]).fold(0, |head, (&byte, shift)| head | u64::from(byte) << shift)
    }
}

#[inline]
pub(crate) fn wide_head(bytes: &[u8]) -> u128 {
    u128::from(head(bytes)) << 64 | u128::from(bytes.get(8..).map_or(0, head))
}

/// Byte order, without a library call for short keys.
#[inline]
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    tally::comparisons(1);
    wide_head(a).cmp(&wide_head(b)).then_with(|| compare_tails(a, b))
}

/// Byte order of two keys whose wide heads are equal.
#[inline]
pub(crate) fn compare_tails(a: &[u8], b: &[u8]) -> Ordering {
    if a.len().min(b.len()) <= 16 { a.len().cmp(&b.len()) } else { a[16..].cmp(&b[16..]) }
}

/// Whether `key` is under an exclusive upper bound.
#[inline]
pub(crate) fn is_below(key: &[u8], upper: Option<&[u8]>) -> bool {
    upper.is_none_or(|upper| compare(key, upper).is_lt())
}

/// The least key above `key`.
pub(crate) fn just_after(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}

/// How many of the sorted `heads` pass `is_before`, in the fewest comparisons and with no branch on them.
#[inline]
fn count_before(heads: &[[u8; 8]], is_before: impl Fn(u64) -> bool) -> usize {
    let Some(halvings) = heads.len().checked_ilog2() else { return 0 };
    tally::comparisons(halvings + 1);
    let is_before = |at: usize| is_before(u64::from_ne_bytes(heads[at]));
    let mut step = 1 << halvings;
    let mut count = select_unpredictable(is_before(step - 1), heads.len() + 1 - step, 0);
    while step > 1 {
        step /= 2;
        count = select_unpredictable(is_before(count + step - 1), count + step, count);
    }
    count
}

#[inline]
pub(crate) fn shared_len(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    words * 8 + a[words * 8..].iter().zip(&b[words * 8..]).take_while(|(a, b)| a == b).count()
}

/// The first position whose key is at least `key`, among sorted keys that all begin with `prefix` and whose
/// native-endian `heads` are taken just after it.
#[inline]
pub(crate) fn search<'k>(
    prefix: &[u8],
    heads: &[[u8; 8]],
    key_at: impl Fn(usize) -> &'k [u8],
    key: &[u8],
) -> usize {
    let (start, rest) = key.split_at(prefix.len().min(key.len()));
    match if prefix.is_empty() { Ordering::Equal } else { compare(start, prefix) } {
        Ordering::Less => return 0,
        Ordering::Greater => return heads.len(),
        Ordering::Equal => {}
    }
    let wanted = head(rest);
    let mut low = count_before(heads, |head| head < wanted);
    let ties = |at: usize| heads.get(at).is_some_and(|head| u64::from_ne_bytes(*head) == wanted);
    // A key that ends within its head is a prefix of every tie, unless it ends in what looks like padding.
    if !ties(low) || (rest.len() <= 8 && rest.last() != Some(&0)) {
        return low;
    }
    let mut high = low + 1;
    tally::comparisons(1);
    if ties(high) {
        high += count_before(&heads[high..], |head| head == wanted);
    }
    while low < high {
        let middle = low.midpoint(high);
        if compare(key_at(middle), key).is_lt() { low = middle + 1 } else { high = middle }
    }
    low
}

/// Sorted keys in flat arrays: the last keys of a run's files, or of a file's blocks.
pub(crate) struct SortedKeys {
    prefix: smallvec::SmallVec<[u8; 24]>,
    heads: Box<[[u8; 8]]>,
    starts: Box<[usize]>,
    bytes: Box<[u8]>,
}

impl SortedKeys {
    /// Of memory, besides the key itself.
    pub const BYTES_PER_KEY: usize = 16;

    pub fn new(keys: &[&[u8]]) -> Self {
        let first = keys.first().copied().unwrap_or_default();
        let prefix = &first[..shared_len(first, keys.last().copied().unwrap_or_default())];
        let ends = keys.iter().scan(0, |end, key| {
            *end += key.len();
            Some(*end)
        });
        Self {
            prefix: prefix.into(),
            heads: keys.iter().map(|key| head(&key[prefix.len()..]).to_ne_bytes()).collect(),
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
        search(&self.prefix, &self.heads, |at| self.get(at), key)
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
                assert_eq!(compare(&probe, &keys[5]), probe.cmp(&keys[5]));
            }
        }
    }
}
