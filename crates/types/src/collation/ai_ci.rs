//! `utf8mb4_0900_ai_ci`: Unicode 9's primary weights, blind to accents and case.
//!
//! A string's key is its characters' codes joined. Codes come from a frozen table that
//! `tools/collations.py` made from MySQL's own weights; `docs/formats-rows.md` has its layout. No code
//! holds a zero byte, and a printable ASCII character's code is one byte.

use std::cmp::Ordering;

use crate::utf8;

const TABLE_BYTES: &[u8] = include_bytes!("utf8mb4_0900_ai_ci.bin");
static TABLE: &[u8] = TABLE_BYTES;

/// Marks an index entry whose page is computed instead of listed.
const COUNTING_PAGE: u32 = 1 << 31;
const PAGE_HEADER_BYTES: usize = 257 * 2;
const INVALID_BYTE_LEAD: u8 = 0xFF;
const HANGUL_SYLLABLES: std::ops::Range<u32> = 0xAC00..0xD7A4;

/// The code of each byte that is a whole character with a one-byte code; zero for the others.
static SIMPLE: [u8; 256] = {
    let mut codes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        if let [code] = listed_code(TABLE_BYTES, byte) {
            codes[byte as usize] = *code;
        }
        byte += 1;
    }
    codes
};

const fn index_entry(table: &[u8], point: u32) -> u32 {
    let at = (point >> 8) as usize * 4;
    u32::from_le_bytes([table[at], table[at + 1], table[at + 2], table[at + 3]])
}

const fn listed_code(table: &[u8], point: u32) -> &[u8] {
    let page = table.split_at(index_entry(table, point) as usize).1;
    let at = (point & 0xFF) as usize * 2;
    let start = u16::from_le_bytes([page[at], page[at + 1]]) as usize;
    let end = u16::from_le_bytes([page[at + 2], page[at + 3]]) as usize;
    page.split_at(PAGE_HEADER_BYTES + end).0.split_at(PAGE_HEADER_BYTES + start).1
}

/// Gives `emit` the code of the first character, in one or more pieces, and returns its length.
#[inline]
fn weigh_first(text: &[u8], mut emit: impl FnMut(&[u8])) -> usize {
    let (character, len) = utf8::decode(text);
    match character.map(u32::from) {
        None => emit(&[INVALID_BYTE_LEAD, text[0]]),
        Some(point) if HANGUL_SYLLABLES.contains(&point) => {
            let index = point - HANGUL_SYLLABLES.start;
            emit(listed_code(TABLE, 0x1100 + index / 588));
            emit(listed_code(TABLE, 0x1161 + index % 588 / 28));
            if !index.is_multiple_of(28) {
                emit(listed_code(TABLE, 0x11A7 + index % 28));
            }
        }
        Some(point) => match index_entry(TABLE, point) {
            entry if entry & COUNTING_PAGE == 0 => emit(listed_code(TABLE, point)),
            entry => {
                let [lead, trail, high, _] = entry.to_le_bytes();
                let count = u16::from_be_bytes([high, point as u8]);
                emit(&[lead, trail, (count / 255) as u8 + 1, (count % 255) as u8 + 1]);
            }
        },
    }
    len
}

#[inline]
pub(super) fn append_key(text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
    // Assume that every byte is simple, which takes no branches, and look for the exceptions after.
    let start = out.len();
    out.extend(text[..text.len().min(limit)].iter().map(|&byte| SIMPLE[usize::from(byte)]));
    let Some(simple) = memchr::memchr(0, &out[start..]) else {
        return text.len() <= limit;
    };
    out.truncate(start + simple);
    append_mixed(&text[simple..], start.saturating_add(limit), out)
}

fn append_mixed(mut text: &[u8], stop: usize, out: &mut Vec<u8>) -> bool {
    while !text.is_empty() && out.len() < stop {
        let len = match SIMPLE[usize::from(text[0])] {
            0 => weigh_first(text, |code| out.extend_from_slice(code)),
            code => {
                out.push(code);
                1
            }
        };
        text = &text[len..];
    }
    text.is_empty()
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

pub(super) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let same = same_ascii_len(a, b);
    let (a, b) = (&a[same..], &b[same..]);
    for (at, (&x, &y)) in a.iter().zip(b).enumerate() {
        let (x, y) = (SIMPLE[usize::from(x)], SIMPLE[usize::from(y)]);
        if x == 0 || y == 0 {
            return compare_mixed(&a[at..], &b[at..]);
        }
        if x != y {
            return x.cmp(&y);
        }
    }
    let common = a.len().min(b.len());
    compare_mixed(&a[common..], &b[common..])
}

fn compare_mixed(a: &[u8], b: &[u8]) -> Ordering {
    if a == b { Ordering::Equal } else { key_bytes(a).cmp(key_bytes(b)) }
}

/// The key, weighed only as far as it is read.
fn key_bytes(mut text: &[u8]) -> impl Iterator<Item = u8> {
    let mut code = smallvec::SmallVec::<[u8; 40]>::new();
    let mut taken = 0;
    std::iter::from_fn(move || {
        while taken == code.len() {
            if text.is_empty() {
                return None;
            }
            code.clear();
            taken = 0;
            text = &text[weigh_first(text, |piece| code.extend_from_slice(piece))..];
        }
        taken += 1;
        Some(code[taken - 1])
    })
}
