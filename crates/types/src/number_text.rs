//! Reading numbers from text: literals, and strings used where a number is wanted.

use bumpalo::Bump;

use crate::{Datum, Decimal, Result, errors};

/// Exponents saturate here, far beyond any type's range and any string's length.
const MAX_EXPONENT: i64 = 1 << 40;

/// The longest number that a string starts with, after any white space. No number at all reads as zero.
pub struct NumberPrefix<'a> {
    /// From the sign to the last digit.
    text: &'a [u8],
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
    rest: &'a [u8],
}

/// MySQL's white space, which has the vertical tab that Rust's lacks.
pub(crate) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn split_while(text: &[u8], wanted: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !wanted(byte)).unwrap_or(text.len()))
}

fn without_sign(text: &[u8]) -> &[u8] {
    if let [b'+' | b'-', rest @ ..] = text { rest } else { text }
}

impl<'a> NumberPrefix<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let mut number = Self::integer(text);
        let start = split_while(text, is_space).1;
        let mut rest = &without_sign(start)[number.whole.len()..];
        if let [b'.', after @ ..] = rest {
            (number.fraction, rest) = split_while(after, u8::is_ascii_digit);
        }
        if !number.has_digits() {
            return number;
        }
        if let [b'e' | b'E', signed @ ..] = rest
            && let (digits @ [_, ..], after) = split_while(without_sign(signed), u8::is_ascii_digit)
        {
            let size =
                digits.iter().fold(0, |size, digit| (size * 10 + i64::from(digit - b'0')).min(MAX_EXPONENT));
            number.exponent = if signed[0] == b'-' { -size } else { size };
            rest = after;
        }
        NumberPrefix { text: &start[..start.len() - rest.len()], rest, ..number }
    }

    /// Stops at a point or an exponent, as CAST to an integer does.
    pub fn integer(text: &'a [u8]) -> Self {
        let start = split_while(text, is_space).1;
        let (whole, rest) = split_while(without_sign(start), u8::is_ascii_digit);
        let rest = if whole.is_empty() { start } else { rest };
        NumberPrefix { text: &start[..start.len() - rest.len()], whole, fraction: b"", exponent: 0, rest }
    }

    pub fn has_digits(&self) -> bool {
        !(self.whole.is_empty() && self.fraction.is_empty())
    }

    /// Whether anything but white space follows the number.
    pub fn has_junk(&self) -> bool {
        !self.rest.iter().all(is_space)
    }

    /// Whether the string is a number and nothing else.
    pub fn is_clean(&self) -> bool {
        self.has_digits() && !self.has_junk()
    }

    /// Infinite if the number is beyond a double's range.
    pub fn to_f64(&self) -> f64 {
        str::from_utf8(self.text).ok().and_then(|text| text.parse().ok()).unwrap_or(0.0)
    }

    /// `None` if the whole part has too many digits. Fraction digits that do not fit are cut.
    pub fn to_decimal(&self) -> Option<Decimal> {
        self.decimal_and_exactness().map(|(value, _)| value)
    }

    pub(crate) fn to_exact_decimal(&self) -> Option<Decimal> {
        self.decimal_and_exactness().and_then(|(value, exact)| (exact && self.is_clean()).then_some(value))
    }

    pub fn is_negative(&self) -> bool {
        self.text.starts_with(b"-")
    }

    fn decimal_and_exactness(&self) -> Option<(Decimal, bool)> {
        Decimal::from_digits(self.is_negative(), self.whole, self.fraction, self.exponent)
    }
}

/// Types a literal as MySQL does: an integer if it is only digits and fits 64 bits, a double if it has
/// an exponent, and otherwise a decimal.
#[inline]
pub fn parse_number_literal<'a>(text: &[u8], arena: &'a Bump) -> Result<Datum<'a>> {
    // Eighteen digits cannot overflow.
    if (1..=18).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
        return Ok(Datum::Int(text.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'))));
    }
    parse_other_literal(text, arena)
}

fn parse_other_literal<'a>(text: &[u8], arena: &'a Bump) -> Result<Datum<'a>> {
    let number = NumberPrefix::of(text);
    if !number.is_clean() {
        return Err(errors::illegal_literal("number", text));
    }
    if text.iter().any(|byte| matches!(byte, b'e' | b'E')) {
        let value = number.to_f64();
        return if value.is_finite() {
            Ok(Datum::Double(value))
        } else {
            Err(errors::illegal_literal("double", text))
        };
    }
    let value = number.to_decimal().ok_or_else(|| errors::illegal_literal("decimal", text))?;
    if !text.contains(&b'.') {
        let integer = value.to_integer(crate::Rounding::TowardZero);
        if let Ok(fitting) =
            i64::try_from(integer).map(Datum::Int).or(u64::try_from(integer).map(Datum::UInt))
        {
            return Ok(fitting);
        }
    }
    Ok(Datum::Decimal(arena.alloc(value)))
}
