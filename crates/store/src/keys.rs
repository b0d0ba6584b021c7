//! How index entries share the engine's key space.
//!
//! A key starts with its index's number and one more byte: how many of the following bytes the
//! prefix filters cover. The engine can therefore filter any key without seeing the catalog.

use bumpalo::Bump;
use smallvec::SmallVec;

pub(crate) const INDEX_NUMBER_BYTES: usize = 4;
pub(crate) const INDEX_PREFIX_BYTES: usize = INDEX_NUMBER_BYTES + 1;
/// The name under which the engine records [`filtered_prefix_len`] in its files.
pub(crate) const PREFIX_RULE: &str = "index-prefix-1";

/// An owned key. Those made of a few integers need no allocation.
pub(crate) type Key = SmallVec<[u8; 24]>;

pub(crate) fn index_prefix(index_id: u32, filtered_bytes: u8) -> [u8; INDEX_PREFIX_BYTES] {
    let [a, b, c, d] = index_id.to_be_bytes();
    [a, b, c, d, filtered_bytes]
}

/// The bounds of everything stored under an index number. No index has the number `u32::MAX`.
pub(crate) fn index_bounds(index_id: u32) -> ([u8; 4], [u8; 4]) {
    (index_id.to_be_bytes(), (index_id + 1).to_be_bytes())
}

pub(crate) fn filtered_prefix_len(key: &[u8]) -> Option<usize> {
    let filtered = usize::from(*key.get(INDEX_PREFIX_BYTES - 1)?);
    let len = INDEX_PREFIX_BYTES + filtered;
    (filtered > 0 && key.len() >= len).then_some(len)
}

/// The first key past all those that start with `prefix`, which starts with an index number.
#[inline]
pub fn successor_in<'a>(prefix: &[u8], arena: &'a Bump) -> &'a [u8] {
    let last = prefix.iter().rposition(|&byte| byte != u8::MAX).expect("an index number is below u32::MAX");
    let successor = arena.alloc_slice_copy(&prefix[..=last]);
    successor[last] += 1;
    successor
}

/// The keys from `lower` up to, and not including, `upper`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyRange<'a> {
    pub lower: &'a [u8],
    pub upper: &'a [u8],
    /// The range is exactly the keys that start with `lower`, which ends where a column does.
    pub is_point: bool,
}

impl<'a> KeyRange<'a> {
    #[inline]
    pub fn new(lower: &'a [u8], upper: &'a [u8]) -> Self {
        Self { lower, upper, is_point: false }
    }

    #[inline]
    pub fn point(prefix: &'a [u8], arena: &'a Bump) -> Self {
        Self { lower: prefix, upper: successor_in(prefix, arena), is_point: true }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lower >= self.upper
    }
}

/// The least key above `key`.
pub(crate) fn just_after(key: &[u8]) -> Key {
    let mut next = Key::from_slice(key);
    next.push(0);
    next
}
