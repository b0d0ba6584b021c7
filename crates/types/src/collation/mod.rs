//! Character sets and collations: how strings compare, and the sort keys that say the same in bytes.
//!
//! Invariant: `compare(a, b)` equals the byte order of the two sort keys, for any bytes at all, and no
//! sort key is a prefix of another. Sort keys are stored in indexes and may never change.

mod ai_ci;
mod bytewise;
mod padded;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub(crate) use bytewise::unescape;

use crate::utf8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Charset {
    Binary,
    Utf8mb4,
}

impl Charset {
    pub const ALL: [Charset; 2] = [Charset::Binary, Charset::Utf8mb4];

    pub fn name(self) -> &'static str {
        match self {
            Charset::Binary => "binary",
            Charset::Utf8mb4 => "utf8mb4",
        }
    }

    pub fn from_name(name: &str) -> Option<Charset> {
        Self::ALL.into_iter().find(|charset| charset.name().eq_ignore_ascii_case(name))
    }

    pub fn default_collation(self) -> Collation {
        match self {
            Charset::Binary => Collation::Binary,
            Charset::Utf8mb4 => Collation::Utf8mb4AiCi,
        }
    }

    #[inline]
    pub fn max_char_bytes(self) -> u32 {
        match self {
            Charset::Binary => 1,
            Charset::Utf8mb4 => 4,
        }
    }

    #[inline]
    pub fn char_count(self, text: &[u8]) -> usize {
        match self {
            Charset::Utf8mb4 if !text.is_ascii() => utf8::chars(text).count(),
            _ => text.len(),
        }
    }

    /// The length in bytes of the first `chars` characters, or of all if there are fewer.
    #[inline]
    pub fn prefix_len(self, text: &[u8], chars: usize) -> usize {
        let bytes = chars.min(text.len());
        match self {
            Charset::Utf8mb4 if !text[..bytes].is_ascii() => {
                utf8::chars(text).take(chars).map(<[u8]>::len).sum()
            }
            _ => bytes,
        }
    }

    /// The length of the longest prefix that is made of whole, valid characters.
    #[inline]
    pub fn valid_len(self, text: &[u8]) -> usize {
        match self {
            Charset::Utf8mb4 if !text.is_ascii() => {
                str::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len)
            }
            _ => text.len(),
        }
    }
}

/// The catalog stores a collation under its MySQL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Collation {
    #[serde(rename = "binary")]
    Binary,
    #[serde(rename = "utf8mb4_0900_ai_ci")]
    Utf8mb4AiCi,
    /// Code point order, as if the shorter string were padded with spaces.
    #[serde(rename = "utf8mb4_bin")]
    Utf8mb4Bin,
    #[serde(rename = "utf8mb4_0900_bin")]
    Utf8mb4NoPadBin,
}

impl Collation {
    pub const DEFAULT: Collation = Collation::Utf8mb4AiCi;
    pub const ALL: [Collation; 4] =
        [Collation::Binary, Collation::Utf8mb4AiCi, Collation::Utf8mb4Bin, Collation::Utf8mb4NoPadBin];

    /// MySQL's number, as the protocol carries it.
    #[inline]
    pub fn id(self) -> u16 {
        match self {
            Collation::Binary => 63,
            Collation::Utf8mb4AiCi => 255,
            Collation::Utf8mb4Bin => 46,
            Collation::Utf8mb4NoPadBin => 309,
        }
    }

    pub fn from_id(id: u16) -> Option<Collation> {
        Self::ALL.into_iter().find(|collation| collation.id() == id)
    }

    pub fn name(self) -> &'static str {
        match self {
            Collation::Binary => "binary",
            Collation::Utf8mb4AiCi => "utf8mb4_0900_ai_ci",
            Collation::Utf8mb4Bin => "utf8mb4_bin",
            Collation::Utf8mb4NoPadBin => "utf8mb4_0900_bin",
        }
    }

    pub fn from_name(name: &str) -> Option<Collation> {
        Self::ALL.into_iter().find(|collation| collation.name().eq_ignore_ascii_case(name))
    }

    #[inline]
    pub fn charset(self) -> Charset {
        match self {
            Collation::Binary => Charset::Binary,
            Collation::Utf8mb4AiCi | Collation::Utf8mb4Bin | Collation::Utf8mb4NoPadBin => Charset::Utf8mb4,
        }
    }

    /// Whether trailing spaces are insignificant (PAD SPACE).
    pub fn pads_with_spaces(self) -> bool {
        self == Collation::Utf8mb4Bin
    }

    #[inline]
    pub fn compare(self, a: &[u8], b: &[u8]) -> Ordering {
        match self {
            Collation::Binary | Collation::Utf8mb4NoPadBin => a.cmp(b),
            Collation::Utf8mb4AiCi => ai_ci::compare(a, b),
            Collation::Utf8mb4Bin => padded::compare(a, b),
        }
    }

    /// Appends the sort key, its terminator included.
    #[inline]
    pub fn append_sort_key(self, text: &[u8], out: &mut Vec<u8>) {
        self.append_sort_key_prefix(text, usize::MAX, out);
    }

    /// Appends the sort key, but may stop once `limit` bytes are written. True if it did not stop.
    #[inline]
    pub(crate) fn append_sort_key_prefix(self, text: &[u8], limit: usize, out: &mut Vec<u8>) -> bool {
        let complete = match self {
            Collation::Binary | Collation::Utf8mb4NoPadBin => bytewise::append_key(text, limit, out),
            Collation::Utf8mb4AiCi => ai_ci::append_key(text, limit, out),
            Collation::Utf8mb4Bin => padded::append_key(text, limit, out),
        };
        if complete {
            out.push(self.key_terminator());
        }
        complete
    }

    /// The byte that ends a sort key and occurs nowhere else in it.
    #[inline]
    pub(crate) fn key_terminator(self) -> u8 {
        if self.pads_with_spaces() { padded::END } else { 0 }
    }

    /// Whether strings are equal only if their bytes are, so that the sort key loses nothing.
    #[inline]
    pub fn is_bytewise(self) -> bool {
        matches!(self, Collation::Binary | Collation::Utf8mb4NoPadBin)
    }
}
