//! Character sets: where a string's characters end, and how it is written in another set.
//!
//! All of them write ASCII alike, so ASCII text is never converted or copied.

use std::borrow::Cow;

use crate::{Collation, utf8};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Charset {
    Ascii,
    Binary,
    /// Windows-1252, with its five gaps filled by the control characters of the same numbers.
    Latin1,
    /// UTF-8 of at most three bytes.
    Utf8mb3,
    Utf8mb4,
}

/// The characters of latin1 from `80` to `9F`. Its other bytes are their own code points.
const LATIN1_EXTRAS: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž', '\u{8F}', '\u{90}',
    '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}', 'ž', 'Ÿ',
];

/// A string in another character set.
#[derive(Debug)]
pub struct Converted<'a> {
    /// Has a `?` for each character that was lost.
    pub text: Cow<'a, [u8]>,
    /// Where in the original the first lost character starts.
    pub first_loss: Option<usize>,
}

impl Charset {
    pub const ALL: [Charset; 5] =
        [Charset::Ascii, Charset::Binary, Charset::Latin1, Charset::Utf8mb3, Charset::Utf8mb4];

    pub fn name(self) -> &'static str {
        match self {
            Charset::Ascii => "ascii",
            Charset::Binary => "binary",
            Charset::Latin1 => "latin1",
            Charset::Utf8mb3 => "utf8mb3",
            Charset::Utf8mb4 => "utf8mb4",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Charset::Ascii => "US ASCII",
            Charset::Binary => "Binary pseudo charset",
            Charset::Latin1 => "cp1252 West European",
            Charset::Utf8mb3 | Charset::Utf8mb4 => "UTF-8 Unicode",
        }
    }

    pub fn from_name(name: &str) -> Option<Charset> {
        let name = if name.eq_ignore_ascii_case("utf8") { "utf8mb3" } else { name };
        Self::ALL.into_iter().find(|charset| charset.name().eq_ignore_ascii_case(name))
    }

    pub fn default_collation(self) -> Collation {
        match self {
            Charset::Ascii => Collation::AsciiGeneralCi,
            Charset::Binary => Collation::Binary,
            Charset::Latin1 => Collation::Latin1SwedishCi,
            Charset::Utf8mb3 => Collation::Utf8mb3GeneralCi,
            Charset::Utf8mb4 => Collation::Utf8mb4AiCi,
        }
    }

    /// The collation that the attribute BINARY stands for.
    pub fn bin_collation(self) -> Collation {
        match self {
            Charset::Ascii => Collation::AsciiBin,
            Charset::Binary => Collation::Binary,
            Charset::Latin1 => Collation::Latin1Bin,
            Charset::Utf8mb3 => Collation::Utf8mb3Bin,
            Charset::Utf8mb4 => Collation::Utf8mb4Bin,
        }
    }

    #[inline]
    pub fn is_unicode(self) -> bool {
        matches!(self, Charset::Utf8mb3 | Charset::Utf8mb4)
    }

    #[inline]
    pub fn max_char_bytes(self) -> u32 {
        match self {
            Charset::Ascii | Charset::Binary | Charset::Latin1 => 1,
            Charset::Utf8mb3 => 3,
            Charset::Utf8mb4 => 4,
        }
    }

    #[inline]
    pub fn char_count(self, text: &[u8]) -> usize {
        if self.is_unicode() && !text.is_ascii() { utf8::chars(text).count() } else { text.len() }
    }

    /// The length in bytes of the first `chars` characters, or of all if there are fewer.
    #[inline]
    pub fn prefix_len(self, text: &[u8], chars: usize) -> usize {
        let bytes = chars.min(text.len());
        if self.is_unicode() && !text[..bytes].is_ascii() {
            utf8::chars(text).take(chars).map(<[u8]>::len).sum()
        } else {
            bytes
        }
    }

    /// The length of the longest prefix that is made of whole, valid characters.
    #[inline]
    pub fn valid_len(self, text: &[u8]) -> usize {
        let before = |least: u8| text.iter().position(|&byte| byte >= least).unwrap_or(text.len());
        let valid_utf8 = |text| str::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len);
        match self {
            Charset::Binary | Charset::Latin1 => text.len(),
            _ if text.is_ascii() => text.len(),
            Charset::Ascii => before(0x80),
            Charset::Utf8mb3 => valid_utf8(&text[..before(0xF0)]),
            Charset::Utf8mb4 => valid_utf8(text),
        }
    }

    /// The first character and its length; `None` with length 1 for a byte that starts no character.
    #[inline]
    pub fn decode(self, text: &[u8]) -> (Option<char>, usize) {
        match (self, text.first()) {
            (Charset::Utf8mb3, Some(0xF0..)) | (Charset::Ascii, Some(0x80..)) => (None, 1),
            (Charset::Utf8mb3 | Charset::Utf8mb4, _) => utf8::decode(text),
            (Charset::Latin1, Some(&byte @ 0x80..0xA0)) => (Some(LATIN1_EXTRAS[usize::from(byte - 0x80)]), 1),
            (_, byte) => (byte.map(|&byte| char::from(byte)), 1),
        }
    }

    /// The character's bytes, if this set has it.
    #[inline]
    pub fn encode(self, character: char, buffer: &mut [u8; 4]) -> Option<&[u8]> {
        buffer[0] = match (self, character) {
            (_, ..='\x7F') | (Charset::Binary, ..='\u{FF}') | (Charset::Latin1, '\u{A0}'..='\u{FF}') => {
                character as u8
            }
            (Charset::Latin1, _) => 0x80 + LATIN1_EXTRAS.iter().position(|&extra| extra == character)? as u8,
            (Charset::Ascii, _) | (Charset::Utf8mb3, '\u{10000}'..) => return None,
            _ => return Some(character.encode_utf8(buffer).as_bytes()),
        };
        Some(&buffer[..1])
    }

    /// Whether every string of `other` is taken with its bytes as they are. Those of a binary string may
    /// then not be valid.
    #[inline]
    pub fn takes_bytes_of(self, other: Charset) -> bool {
        self == other
            || matches!(
                (self, other),
                (Charset::Binary, _)
                    | (_, Charset::Binary | Charset::Ascii)
                    | (Charset::Utf8mb4, Charset::Utf8mb3)
            )
    }

    /// `text`, which is in `from`, as this set writes it.
    #[inline]
    pub fn convert(self, text: &[u8], from: Charset) -> Converted<'_> {
        if self.takes_bytes_of(from) || text.is_ascii() {
            return Converted { text: text.into(), first_loss: None };
        }
        self.convert_beyond_ascii(text, from)
    }

    fn convert_beyond_ascii(self, text: &[u8], from: Charset) -> Converted<'_> {
        if self.is_unicode() && from.is_unicode() && self.valid_len(text) == text.len() {
            return Converted { text: text.into(), first_loss: None };
        }
        let (mut out, mut first_loss, mut at) = (Vec::with_capacity(text.len()), None, 0);
        let mut buffer = [0; 4];
        while at < text.len() {
            let (character, len) = from.decode(&text[at..]);
            match character.and_then(|character| self.encode(character, &mut buffer)) {
                Some(bytes) => out.extend_from_slice(bytes),
                None => {
                    first_loss.get_or_insert(at);
                    out.push(b'?');
                }
            }
            at += len;
        }
        Converted { text: out.into(), first_loss }
    }

    /// `text`, which is in this set, for a message or a name.
    pub fn to_string(self, text: &[u8]) -> String {
        String::from_utf8_lossy(&Charset::Utf8mb4.convert(text, self).text).into_owned()
    }
}

impl<'a> Converted<'a> {
    /// The text, copied to the arena only if it is not the original.
    #[inline]
    pub fn text_in(self, arena: &'a bumpalo::Bump) -> &'a [u8] {
        match self.text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => arena.alloc_slice_copy(&text),
        }
    }
}
