//! The warnings for a date or a time that could be read, but whose delimiters are not the standard ones.

use super::TemporalKind;
use crate::number_text::is_space;
use crate::{Datum, Error};

/// What follows the year, the month, the day, the hour and the minute.
const STANDARD: &[u8; 5] = b"-- ::";
/// A first field of so many digits holds all the others.
const COMPACT_DIGITS: usize = 5;

enum Oddity {
    Superfluous,
    InsteadOf(u8),
}

/// The warning for the first odd delimiter in `source`, which was read as a `kind`.
#[inline]
pub fn delimiter_warning(source: Datum<'_>, kind: TemporalKind, row: u64) -> Option<Error> {
    let Datum::Bytes(text) = source else { return None };
    let trailing_space = || {
        let kept = text.trim_ascii_end().len();
        (kept < text.len()).then_some((kept, Oddity::Superfluous))
    };
    let (at, oddity) = match kind {
        _ if text.first().is_some_and(is_space) => (0, Oddity::Superfluous),
        TemporalKind::Time => {
            let doubled = text.windows(2).position(|pair| pair.iter().all(is_space));
            doubled.map(|at| (at, Oddity::Superfluous)).or_else(trailing_space)?
        }
        _ => between_fields(text).or_else(trailing_space)?,
    };
    Some(warning(text, at, oddity, row))
}

fn between_fields(text: &[u8]) -> Option<(usize, Oddity)> {
    let is_delimiter = |byte: &u8| byte.is_ascii_punctuation() || is_space(byte);
    let mut at = 0;
    for (field, &standard) in STANDARD.iter().enumerate() {
        let digits = text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        at += digits;
        match *text.get(at).filter(|_| digits > 0 && (field > 0 || digits < COMPACT_DIGITS))? {
            b'T' if standard == b' ' => {}
            found if !is_delimiter(&found) || text[at..].iter().all(is_space) => return None,
            found if found != standard => return Some((at, Oddity::InsteadOf(standard))),
            _ if text.get(at + 1).is_some_and(is_delimiter) => return Some((at + 1, Oddity::Superfluous)),
            _ => {}
        }
        at += 1;
    }
    None
}

#[cold]
fn warning(text: &[u8], at: usize, oddity: Oddity, row: u64) -> Error {
    let found =
        if is_space(&text[at]) { text[at].escape_ascii().to_string() } else { char::from(text[at]).into() };
    let value = Datum::Bytes(text).to_text();
    let place = format!("Delimiter '{found}' in position {at} in datetime value '{value:.128}' at row {row}");
    match oddity {
        Oddity::Superfluous => {
            Error::new(4096, "HY000", format!("{place} is superfluous and is deprecated. Please remove."))
        }
        Oddity::InsteadOf(standard) => {
            let standard = char::from(standard);
            Error::new(4095, "HY000", format!("{place} is deprecated. Prefer the standard '{standard}'."))
        }
    }
}
