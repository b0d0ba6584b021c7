//! Keys: their hash, their fixed-width heads, and searches that compare heads first.
//!
//! A *head* is the first bytes of a string as a big-endian integer, padded with zeros. Unequal heads
//! order their strings; equal heads say nothing, and the strings decide.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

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
/// native-endian `heads` are taken just after it. `narrow` gives the positions that a head must fall among.
#[inline]
pub(crate) fn search<'k>(
    prefix: &[u8],
    heads: &[[u8; 8]],
    narrow: impl Fn(u64) -> Range<usize>,
    key_at: impl Fn(usize) -> &'k [u8],
    key: &[u8],
) -> usize {
    let (start, rest) = key.split_at(prefix.len().min(key.len()));
    match if prefix.is_empty() { Ordering::Equal } else { compare(start, prefix) } {
        Ordering::Less => return 0,
        Ordering::Greater => return heads.len(),
        Ordering::Equal => {}
    }
    let (wanted, among) = (head(rest), narrow(head(rest)));
    let low = among.start + count_before(&heads[among], |head| head < wanted);
    // A key that ends within its head is a prefix of every tie, unless it ends in what looks like padding.
    if !has_head(heads, low, wanted) || (rest.len() <= 8 && rest.last() != Some(&0)) {
        return low;
    }
    tally::comparisons(1);
    let ties = 1 + if has_head(heads, low + 1, wanted) {
        count_before(&heads[low + 1..], |it| it == wanted)
    } else {
        0
    };
    search_ties(low..low + ties, key_at, key)
}

/// Like [`search`] if `key` is there. If not it gives any position, which spares a lookup some comparisons.
#[inline]
pub(crate) fn search_present<'k>(
    prefix_len: usize,
    heads: &[[u8; 8]],
    key_at: impl Fn(usize) -> &'k [u8],
    key: &[u8],
) -> usize {
    let wanted = key.get(prefix_len..).map_or(0, head);
    let low = count_before(heads, |head| head < wanted);
    tally::comparisons(1);
    match has_head(heads, low + 1, wanted) {
        true => search_ties(low..low + count_before(&heads[low..], |head| head == wanted), key_at, key),
        false => low,
    }
}

#[inline]
fn has_head(heads: &[[u8; 8]], at: usize, wanted: u64) -> bool {
    heads.get(at).is_some_and(|head| u64::from_ne_bytes(*head) == wanted)
}

#[inline]
fn search_ties<'k>(mut ties: Range<usize>, key_at: impl Fn(usize) -> &'k [u8], key: &[u8]) -> usize {
    while !ties.is_empty() {
        let middle = ties.start.midpoint(ties.end);
        if compare(key_at(middle), key).is_lt() { ties.start = middle + 1 } else { ties.end = middle }
    }
    ties.start
}
