//! A table of each character's *code*: its weights, renumbered in order into few bytes.
//!
//! Strings order as their characters' codes joined. `docs/formats-rows.md` has the layout. In a table of a
//! collation that pads, a space's code is a space and no other code holds one. In any other, no code holds
//! a zero byte.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::padded;
use crate::utf8;

/// Marks an index entry whose page is computed instead of listed.
const COUNTING_PAGE: u32 = 1 << 31;
/// The index entry of a page whose characters are their own codes.
const UNCHANGED_PAGE: u32 = 1 << 30;
const PAGE_HEADER_BYTES: usize = 257 * 2;
const INVALID_BYTE_LEAD: u8 = 0xFF;
const HANGUL_SYLLABLES: std::ops::Range<u32> = 0xAC00..0xD7A4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// One level of Unicode 9's weights.
    Level,
    /// An older Unicode's primary weights, of which a character may have several or none.
    Expanding,
    /// Each character weighs what one other does.
    Folding,
    SingleByte,
}

pub(super) struct Table {
    bytes: &'static [u8],
    /// From renumbered codes back to weights.
    pub runs: &'static [u8],
    pub kind: Kind,
    /// The code of each byte that is a whole character with a one-byte code; zero for the others.
    simple: [u8; 256],
}

impl Table {
    pub const fn new(bytes: &'static [u8], runs: &'static [u8], kind: Kind) -> Table {
        let mut table = Table { bytes, runs, kind, simple: [0; 256] };
        let mut byte = 0;
        while byte < if matches!(kind, Kind::SingleByte) { 256 } else { 128 } {
            if let [code] = table.listed_code(byte) {
                table.simple[byte as usize] = *code;
            }
            byte += 1;
        }
        table
    }

    /// The least byte that a renumbered code has after its first.
    pub fn least_trail(&self) -> u8 {
        if self.kind == Kind::Level { 1 } else { b' ' + 1 }
    }

    const fn index_entry(&self, point: u32) -> u32 {
        let at = (point >> 8) as usize * 4;
        u32::from_le_bytes([self.bytes[at], self.bytes[at + 1], self.bytes[at + 2], self.bytes[at + 3]])
    }

    const fn listed_code(&self, point: u32) -> &'static [u8] {
        let page = self.bytes.split_at(self.index_entry(point) as usize).1;
        let at = (point & 0xFF) as usize * 2;
        let start = u16::from_le_bytes([page[at], page[at + 1]]) as usize;
        let end = u16::from_le_bytes([page[at + 2], page[at + 3]]) as usize;
        page.split_at(PAGE_HEADER_BYTES + end).0.split_at(PAGE_HEADER_BYTES + start).1
    }

    /// Gives `emit` the code of the first character, in one or more pieces, and returns its length.
    #[inline]
    fn weigh_first(&self, text: &[u8], mut emit: impl FnMut(&[u8])) -> usize {
        let (character, len) = match self.kind {
            Kind::SingleByte => (Some(char::from(text[0])), 1),
            _ => utf8::decode(text),
        };
        match character.map(u32::from) {
            None => emit(&[INVALID_BYTE_LEAD, text[0]]),
            Some(point)
                if self.kind == Kind::Level
                    && HANGUL_SYLLABLES.contains(&point)
                    && self.listed_code(point).is_empty() =>
            {
                let index = point - HANGUL_SYLLABLES.start;
                emit(self.listed_code(0x1100 + index / 588));
                emit(self.listed_code(0x1161 + index % 588 / 28));
                if !index.is_multiple_of(28) {
                    emit(self.listed_code(0x11A7 + index % 28));
                }
            }
            Some(point) => match self.index_entry(point) {
                UNCHANGED_PAGE => emit(&text[..len]),
                entry if entry & COUNTING_PAGE == 0 => emit(self.listed_code(point)),
                entry => {
                    let [lead, trail, high, _] = entry.to_le_bytes();
                    let count = u16::from_be_bytes([high, point as u8]);
                    let least = self.least_trail();
                    let base = 256 - u16::from(least);
                    emit(&[lead, trail, (count / base) as u8 + least, (count % base) as u8 + least]);
                }
            },
        }
        len
    }

    /// May stop once `limit` bytes are written. True if it did not stop.
    #[inline]
    pub fn append_codes(&self, text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
        // Assume that every byte is simple, which takes no branches, and look for the exceptions after.
        let start = out.len();
        out.extend(text[..text.len().min(limit)].iter().map(|&byte| self.simple[usize::from(byte)]));
        let Some(simple) = memchr::memchr(0, &out[start..]) else {
            return text.len() <= limit;
        };
        out.truncate(start + simple);
        self.append_mixed(&text[simple..], start.saturating_add(limit), out)
    }

    fn append_mixed(&self, mut text: &[u8], stop: usize, out: &mut Vec<u8>) -> bool {
        while !text.is_empty() && out.len() < stop {
            let len = match self.simple[usize::from(text[0])] {
                0 => self.weigh_first(text, |code| out.extend_from_slice(code)),
                code => {
                    out.push(code);
                    1
                }
            };
            text = &text[len..];
        }
        text.is_empty()
    }

    /// The key that [`padded`] makes of the codes.
    pub fn append_padded_key(&self, text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        let complete = self.append_codes(text, limit, out);
        if out[start..].iter().all(|&code| code > b' ') {
            return complete;
        }
        if !complete {
            // How a space is written depends on what follows it, however far on.
            out.truncate(start);
            self.append_codes(text, usize::MAX, out);
        }
        let codes = SmallVec::<[u8; 256]>::from_slice(&out[start..]);
        out.truncate(start);
        padded::append_key(&codes, limit, out)
    }

    /// The shorter string's codes go on with `padding` for ever.
    pub fn compare(&self, a: &[u8], b: &[u8], padding: Option<u8>) -> Ordering {
        let same = same_ascii_len(a, b);
        let (a, b) = (&a[same..], &b[same..]);
        for (at, (&x, &y)) in a.iter().zip(b).enumerate() {
            let (x, y) = (self.simple[usize::from(x)], self.simple[usize::from(y)]);
            if x == 0 || y == 0 {
                return self.compare_mixed(&a[at..], &b[at..], padding);
            }
            if x != y {
                return x.cmp(&y);
            }
        }
        let common = a.len().min(b.len());
        self.compare_mixed(&a[common..], &b[common..], padding)
    }

    fn compare_mixed(&self, a: &[u8], b: &[u8], padding: Option<u8>) -> Ordering {
        if a == b {
            return Ordering::Equal;
        }
        let (mut a, mut b) = (self.codes(a), self.codes(b));
        loop {
            match (a.next(), b.next()) {
                (None, None) => return Ordering::Equal,
                (x, y) if x.or(padding) == y.or(padding) => {}
                (x, y) => return x.or(padding).cmp(&y.or(padding)),
            }
        }
    }

    /// The codes, weighed only as far as they are read.
    fn codes(&self, mut text: &[u8]) -> impl Iterator<Item = u8> {
        let mut code = SmallVec::<[u8; 40]>::new();
        let mut taken = 0;
        std::iter::from_fn(move || {
            while taken == code.len() {
                if text.is_empty() {
                    return None;
                }
                code.clear();
                taken = 0;
                text = &text[self.weigh_first(text, |piece| code.extend_from_slice(piece))..];
            }
            taken += 1;
            Some(code[taken - 1])
        })
    }
}

/// How many leading bytes are the same ASCII in both, and so weigh the same. It may count too few.
#[inline]
fn same_ascii_len(a: &[u8], b: &[u8]) -> usize {
    const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);
    let mut len = 0;
    for (x, y) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let (x, y) = (u64::from_le_bytes(*x), u64::from_le_bytes(*y));
        match (x ^ y) | (x & HIGH_BITS) {
            0 => len += 8,
            unlike => return len + unlike.trailing_zeros() as usize / 8,
        }
    }
    len
}
