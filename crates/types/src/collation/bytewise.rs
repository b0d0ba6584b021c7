//! Sort keys of the collations that compare bytes: the string itself, with zeros escaped away.

const ESCAPE: u8 = 1;

#[inline]
pub(super) fn append_key(text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
    let mut rest = &text[..text.len().min(limit)];
    while let Some(at) = memchr::memchr2(0, ESCAPE, rest) {
        out.extend_from_slice(&rest[..at]);
        out.extend_from_slice(&[ESCAPE, rest[at] + 1]);
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    text.len() <= limit
}

/// The string behind a key without its terminator, whose bytes were each XORed with `mask`.
pub(crate) fn unescape<'a>(key: &'a [u8], mask: u8, arena: &'a bumpalo::Bump) -> Option<&'a [u8]> {
    if mask == 0 && memchr::memchr(ESCAPE, key).is_none() {
        return Some(key);
    }
    let mut text = bumpalo::collections::Vec::with_capacity_in(key.len(), arena);
    let mut bytes = key.iter().map(|byte| byte ^ mask);
    while let Some(byte) = bytes.next() {
        text.push(match byte {
            ESCAPE => bytes.next()?.checked_sub(1).filter(|&escaped| escaped <= ESCAPE)?,
            _ => byte,
        });
    }
    Some(text.into_bump_slice())
}
