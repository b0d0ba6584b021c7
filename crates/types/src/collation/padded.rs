//! `utf8mb4_bin`: byte order, as if every string went on with spaces for ever.
//!
//! Trimming is not enough for a sort key, because `'a \t' < 'a' < 'a b'`. So each space says
//! whether the first byte after its run is below or above a space, and the end sorts between the two.

use std::cmp::Ordering;

const CONTROL: u8 = 1;
const SPACE_BEFORE_LOWER: u8 = 2;
pub(super) const END: u8 = 3;
const SPACE_BEFORE_HIGHER: u8 = b' ';

pub(super) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let common = a.len().min(b.len());
    let against_padding =
        |tail: &[u8]| tail.iter().find(|&&byte| byte != b' ').map_or(Ordering::Equal, |byte| byte.cmp(&b' '));
    a[..common]
        .cmp(&b[..common])
        .then_with(|| against_padding(&a[common..]))
        .then_with(|| against_padding(&b[common..]).reverse())
}

pub(super) fn append_key(mut text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
    let stop = out.len().saturating_add(limit);
    while let Some(spaces) = text.iter().position(|&byte| byte != b' ') {
        if out.len() >= stop {
            return false;
        }
        let byte = text[spaces];
        if byte < b' ' {
            out.resize(out.len() + spaces, SPACE_BEFORE_LOWER);
            out.extend_from_slice(&[CONTROL, byte + b' ']);
        } else {
            out.resize(out.len() + spaces, SPACE_BEFORE_HIGHER);
            out.push(byte);
        }
        text = &text[spaces + 1..];
    }
    true
}
