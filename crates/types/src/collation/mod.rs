//! Collations: how strings compare, and the sort keys that say the same in bytes.
//!
//! Invariant: `compare(a, b)` equals the byte order of the two sort keys, for any bytes at all, and no
//! sort key is a prefix of another. Sort keys are stored in indexes and may never change.

mod bytewise;
mod padded;
mod table;
mod tables;
mod weights;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub(crate) use bytewise::unescape;
use table::Table;

use crate::Charset;

/// How a collation orders strings.
#[derive(Clone, Copy)]
enum Order {
    Bytes,
    /// By bytes, as if the shorter string were padded with spaces.
    PaddedBytes,
    /// By the characters' codes, padded likewise.
    Padded(&'static Table),
    /// By the codes of the first table, and between equals by those of the next.
    Levels(&'static [Table]),
}

macro_rules! collations {
    ($($variant:ident $id:literal $name:literal $charset:ident $order:expr;)*) => {
        /// The catalog stores a collation under its MySQL name, and the log by its place here.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Collation {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Collation {
            pub const ALL: [Collation; [$($id),*].len()] = [$(Collation::$variant),*];

            /// MySQL's number, as the protocol carries it.
            #[inline]
            pub fn id(self) -> u16 {
                match self { $(Collation::$variant => $id,)* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Collation::$variant => $name,)* }
            }

            #[inline]
            pub fn charset(self) -> Charset {
                match self { $(Collation::$variant => Charset::$charset,)* }
            }

            #[inline(always)]
            fn order(self) -> Order {
                use {Order::*, tables::*};
                match self { $(Collation::$variant => $order,)* }
            }
        }
    };
}

collations! {
    Binary 63 "binary" Binary Bytes;
    Utf8mb4AiCi 255 "utf8mb4_0900_ai_ci" Utf8mb4 Levels(&UNICODE_900[..1]);
    Utf8mb4Bin 46 "utf8mb4_bin" Utf8mb4 PaddedBytes;
    Utf8mb4NoPadBin 309 "utf8mb4_0900_bin" Utf8mb4 Bytes;
    Utf8mb4AsCi 305 "utf8mb4_0900_as_ci" Utf8mb4 Levels(&UNICODE_900[..2]);
    Utf8mb4AsCs 278 "utf8mb4_0900_as_cs" Utf8mb4 Levels(&UNICODE_900);
    Utf8mb4GeneralCi 45 "utf8mb4_general_ci" Utf8mb4 Padded(&GENERAL_CI);
    Utf8mb4UnicodeCi 224 "utf8mb4_unicode_ci" Utf8mb4 Padded(&UNICODE_CI);
    Utf8mb4Unicode520Ci 246 "utf8mb4_unicode_520_ci" Utf8mb4 Padded(&UNICODE_520_CI);
    Utf8mb4SwedishCi 232 "utf8mb4_swedish_ci" Utf8mb4 Padded(&SWEDISH_CI);
    Utf8mb3Bin 83 "utf8mb3_bin" Utf8mb3 PaddedBytes;
    Utf8mb3GeneralCi 33 "utf8mb3_general_ci" Utf8mb3 Padded(&GENERAL_CI);
    Utf8mb3UnicodeCi 192 "utf8mb3_unicode_ci" Utf8mb3 Padded(&UNICODE_CI);
    Utf8mb3Unicode520Ci 214 "utf8mb3_unicode_520_ci" Utf8mb3 Padded(&UNICODE_520_CI);
    Utf8mb3SwedishCi 200 "utf8mb3_swedish_ci" Utf8mb3 Padded(&SWEDISH_CI);
    Latin1Bin 47 "latin1_bin" Latin1 PaddedBytes;
    Latin1SwedishCi 8 "latin1_swedish_ci" Latin1 Padded(&LATIN1_SWEDISH_CI);
    Latin1GeneralCi 48 "latin1_general_ci" Latin1 Padded(&LATIN1_GENERAL_CI);
    Latin1GeneralCs 49 "latin1_general_cs" Latin1 Padded(&LATIN1_GENERAL_CS);
    AsciiBin 65 "ascii_bin" Ascii PaddedBytes;
    AsciiGeneralCi 11 "ascii_general_ci" Ascii Padded(&ASCII_GENERAL_CI);
}

impl Collation {
    pub const DEFAULT: Collation = Collation::Utf8mb4AiCi;
    /// That of a JSON document's text.
    pub const JSON: Collation = Collation::Utf8mb4Bin;
    /// Of names, and of the other strings that the server supplies.
    pub const SYSTEM: Collation = Collation::Utf8mb3GeneralCi;

    pub fn from_id(id: u16) -> Option<Collation> {
        Self::ALL.into_iter().find(|collation| collation.id() == id)
    }

    pub fn from_name(name: &str) -> Option<Collation> {
        let (charset, rest) = name.split_at(name.find('_').unwrap_or(name.len()));
        let charset = Charset::from_name(charset)?;
        Self::ALL.into_iter().find(|collation| {
            collation.charset() == charset
                && collation.name()[charset.name().len()..].eq_ignore_ascii_case(rest)
        })
    }

    /// Whether trailing spaces are insignificant (PAD SPACE).
    #[inline]
    pub fn pads_with_spaces(self) -> bool {
        matches!(self.order(), Order::PaddedBytes | Order::Padded(_))
    }

    /// Whether strings are equal only if their bytes are, so that the sort key loses nothing.
    #[inline]
    pub fn is_bytewise(self) -> bool {
        matches!(self.order(), Order::Bytes)
    }

    /// Whether it is `binary` or a `_bin` collation.
    #[inline]
    pub fn orders_by_code(self) -> bool {
        matches!(self.order(), Order::Bytes | Order::PaddedBytes)
    }

    pub fn ignores_case(self) -> bool {
        self.name().ends_with("_ci")
    }

    /// SHOW COLLATION's `Sortlen`.
    pub fn sort_length(self) -> u8 {
        match self.order() {
            Order::Levels(_) => 0,
            Order::Padded(table) if table.kind == table::Kind::Expanding => 8,
            _ => 1,
        }
    }

    #[inline]
    pub fn compare(self, a: &[u8], b: &[u8]) -> Ordering {
        match self.order() {
            Order::Bytes => a.cmp(b),
            Order::PaddedBytes => padded::compare(a, b),
            Order::Padded(table) => table.compare(a, b, Some(b' ')),
            Order::Levels(levels) => {
                let mut orders = levels.iter().map(|level| level.compare(a, b, None));
                orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            }
        }
    }

    /// Whether LIKE takes one character for the other. Nothing is padded, so only a space is like a space.
    #[inline]
    pub(crate) fn same_character(self, a: &[u8], b: &[u8]) -> bool {
        a == b
            || match self.order() {
                Order::Bytes | Order::PaddedBytes => false,
                // Unicode 4.0 weighs all supplementary characters alike, but LIKE tells them apart.
                _ if matches!(self, Self::Utf8mb4UnicodeCi | Self::Utf8mb4SwedishCi)
                    && a.len().max(b.len()) == 4 =>
                {
                    false
                }
                Order::Padded(table) => table.compare(a, b, None).is_eq(),
                Order::Levels(_) => self.compare(a, b).is_eq(),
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
        let end = |complete: bool, terminator, out: &mut Vec<u8>| {
            if complete {
                out.push(terminator);
            }
            complete
        };
        match self.order() {
            Order::Bytes => end(bytewise::append_key(text, limit, out), 0, out),
            Order::PaddedBytes => end(padded::append_key(text, limit, out), padded::END, out),
            Order::Padded(table) => end(table.append_padded_key(text, limit, out), padded::END, out),
            Order::Levels(levels) => {
                levels.iter().all(|level| end(level.append_codes(text, limit, out), 0, out))
            }
        }
    }

    /// How many bytes to drop from the end of the sort key of `prefix`, so that what is left begins the
    /// sort key of every string that is LIKE `prefix%`.
    pub fn unshared_key_bytes(self, prefix: &[u8]) -> usize {
        let Order::Levels([_, later @ ..]) = self.order() else { return 1 };
        let mut codes = Vec::new();
        for level in later {
            level.append_codes(prefix, usize::MAX, &mut codes);
        }
        1 + codes.len() + later.len()
    }

    /// The length of the sort key at the front of `input`, whose bytes were each XORed with `mask`.
    #[inline]
    pub(crate) fn sort_key_len(self, input: &[u8], mask: u8) -> Option<usize> {
        let last = match self.order() {
            Order::Bytes | Order::Levels([_]) => memchr::memchr(mask, input),
            Order::PaddedBytes | Order::Padded(_) => memchr::memchr(padded::END ^ mask, input),
            Order::Levels(levels) => memchr::memchr_iter(mask, input).nth(levels.len() - 1),
        };
        Some(last? + 1)
    }
}
