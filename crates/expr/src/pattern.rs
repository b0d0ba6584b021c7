//! A LIKE pattern prepared for many rows.
//!
//! Most patterns are printable ASCII between `%` signs. Those match by searching for bytes, whenever that
//! gives the collation's answer. Everything else goes to the general matcher.

use memchr::memmem::Finder;
use varve_types::{Collation, Datum, Result, like_interruptible};

use crate::{Context, errors};

/// A search that ignores case is quadratic at worst and cannot be interrupted, so it is kept short.
const MAX_SEARCHED_PATTERN_BYTES: usize = 256;

/// The character that an ESCAPE clause names; `None` if it is empty.
pub(crate) fn escape_character(escape: Datum<'_>, collation: Collation) -> Result<Option<char>> {
    if escape.is_null() {
        return Ok(Some('\\'));
    }
    escape.with_text(|text| match collation.charset().decode(text) {
        (character, len) if len >= text.len() => Ok(character),
        _ => Err(errors::wrong_arguments("ESCAPE")),
    })
}

#[derive(Debug)]
pub struct Pattern {
    source: Vec<u8>,
    escape: Option<char>,
    collation: Collation,
    pieces: Option<Pieces>,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        (&self.source, self.escape, self.collation) == (&other.source, other.escape, other.collation)
    }
}

impl Pattern {
    pub(crate) fn new(source: &[u8], escape: Option<char>, collation: Collation) -> Pattern {
        Pattern { source: source.to_vec(), escape, collation, pieces: Pieces::of(source, escape, collation) }
    }

    #[inline]
    pub(crate) fn matches(&self, text: &[u8], cx: &Context<'_>) -> Result<bool> {
        match self.pieces.as_ref().and_then(|pieces| pieces.decide(text)) {
            Some(matched) => Ok(matched),
            None => like_interruptible(text, &self.source, self.escape, self.collation, || {
                cx.session.check_interrupt()
            }),
        }
    }
}

/// The pattern `first%middle%…%last`.
#[derive(Debug)]
struct Pieces {
    first: Vec<u8>,
    middle: Vec<Needle>,
    last: Vec<u8>,
    ignores_case: bool,
    /// Whether a character matches only itself.
    is_exact: bool,
}

impl Pieces {
    fn of(source: &[u8], escape: Option<char>, collation: Collation) -> Option<Pieces> {
        let (ignores_case, is_exact) = (collation.ignores_case(), collation.orders_by_code());
        if source.len() > MAX_SEARCHED_PATTERN_BYTES || !source.iter().all(|byte| matches!(byte, b' '..=b'~'))
        {
            return None;
        }
        let (mut finished, mut piece) = (Vec::new(), Vec::new());
        let mut bytes = source.iter().copied();
        while let Some(byte) = bytes.next() {
            match byte {
                _ if Some(char::from(byte)) == escape => piece.push(bytes.next()?),
                b'%' => finished.push(std::mem::take(&mut piece)),
                b'_' => return None,
                _ => piece.push(byte),
            }
        }
        let mut finished = finished.into_iter();
        let first = finished.next()?;
        let middle = finished.filter(|piece| !piece.is_empty()).map(|piece| Needle::new(piece, ignores_case));
        Some(Pieces { first, middle: middle.collect(), last: piece, ignores_case, is_exact })
    }

    /// `None` if a character outside ASCII might match where its bytes did not, as `é` does `e`.
    #[inline]
    fn decide(&self, text: &[u8]) -> Option<bool> {
        let (head, rest) = text.split_at_checked(self.first.len()).unwrap_or((text, b""));
        let (body, tail) = rest.split_at(rest.len().saturating_sub(self.last.len()));
        let same = |found: &[u8], wanted: &[u8]| {
            wanted.is_empty()
                || if self.ignores_case { found.eq_ignore_ascii_case(wanted) } else { found == wanted }
        };
        let searched = if !same(head, &self.first) {
            head
        } else if !same(tail, &self.last) {
            tail
        } else if self.middle.iter().try_fold(body, |body, needle| needle.after(body)).is_none() {
            body
        } else {
            return Some(true);
        };
        (self.is_exact || searched.is_ascii()).then_some(false)
    }
}

#[derive(Debug)]
enum Needle {
    Exact(Box<Finder<'static>>),
    AnyCase(Vec<u8>),
}

impl Needle {
    fn new(piece: Vec<u8>, ignores_case: bool) -> Needle {
        if ignores_case && piece.iter().any(u8::is_ascii_alphabetic) {
            Needle::AnyCase(piece)
        } else {
            Needle::Exact(Finder::new(&piece).into_owned().into())
        }
    }

    /// The text that follows the first occurrence.
    #[inline]
    fn after<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        match self {
            Needle::Exact(finder) => Some(&text[finder.find(text)? + finder.needle().len()..]),
            Needle::AnyCase(piece) => {
                let letter = piece.iter().position(u8::is_ascii_alphabetic)?;
                let (lower, upper) = (piece[letter].to_ascii_lowercase(), piece[letter].to_ascii_uppercase());
                memchr::memchr2_iter(lower, upper, text.get(letter..)?).find_map(|start| {
                    let (found, rest) = text[start..].split_at_checked(piece.len())?;
                    found.eq_ignore_ascii_case(piece).then_some(rest)
                })
            }
        }
    }
}
