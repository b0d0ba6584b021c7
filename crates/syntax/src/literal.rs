//! The values that tokens stand for.

use std::borrow::Cow;

use memchr::memchr2;
use varve_types::{Result, SqlMode};

use crate::ast::{Literal, Span};
use crate::error;
use crate::lexer::{Kind, Token};

/// Which variant of [`Literal`] a token gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralClass {
    Int,
    Unsigned,
    Decimal,
    Float,
    String,
}

/// A number or a quoted string in a statement's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiteralToken {
    pub class: LiteralClass,
    pub span: Span,
}

impl LiteralToken {
    #[inline]
    pub(crate) fn of(token: Token) -> Option<Self> {
        let class = match token.kind {
            Kind::Int => LiteralClass::Int,
            Kind::Unsigned => LiteralClass::Unsigned,
            Kind::Decimal => LiteralClass::Decimal,
            Kind::Float => LiteralClass::Float,
            Kind::String => LiteralClass::String,
            _ => return None,
        };
        Some(LiteralToken { class, span: token.span })
    }

    /// The value that the parser gives this token of `sql`. Fails for a float out of range.
    #[inline]
    pub fn value(self, sql: &[u8], mode: SqlMode) -> Result<Literal<'_>> {
        let raw = self.span.of(sql);
        let ascii = || str::from_utf8(raw).expect("a number token is ASCII");
        Ok(match self.class {
            LiteralClass::Int => Literal::Int(integer_value(raw) as i64),
            LiteralClass::Unsigned => Literal::Unsigned(integer_value(raw)),
            LiteralClass::Decimal => Literal::Decimal(ascii()),
            LiteralClass::Float => match ascii().parse::<f64>() {
                Ok(value) if value.is_finite() => Literal::Float(value),
                _ => return Err(error::illegal_double(ascii())),
            },
            LiteralClass::String => Literal::String(string_value(raw, mode)),
        })
    }
}

/// The value of an `Int` or `Unsigned` token.
#[inline]
pub(crate) fn integer_value(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))
}

/// The value of a string token, which must still have its quotes.
#[inline]
pub fn string_value(raw: &[u8], mode: SqlMode) -> Cow<'_, [u8]> {
    unquote(raw, !mode.contains(SqlMode::NO_BACKSLASH_ESCAPES))
}

pub(crate) fn unquote(raw: &[u8], backslash_escapes: bool) -> Cow<'_, [u8]> {
    let quote = raw[0];
    let escape = if backslash_escapes { b'\\' } else { quote };
    let mut rest = &raw[1..raw.len() - 1];
    let mut value = Vec::new();
    while let Some(at) = memchr2(quote, escape, rest) {
        value.reserve(rest.len());
        value.extend_from_slice(&rest[..at]);
        match rest[at + 1] {
            b'0' => value.push(0),
            b'b' => value.push(0x08),
            b'n' => value.push(b'\n'),
            b'r' => value.push(b'\r'),
            b't' => value.push(b'\t'),
            b'Z' => value.push(0x1a),
            // The backslash stays, for LIKE to see.
            wildcard @ (b'%' | b'_') => value.extend([b'\\', wildcard]),
            other => value.push(other),
        }
        rest = &rest[at + 2..];
    }
    if value.is_empty() {
        return Cow::Borrowed(rest);
    }
    value.extend_from_slice(rest);
    Cow::Owned(value)
}

/// The bytes of a `Hex` or `Bits` token, padded on the left with zero bits.
pub(crate) fn binary_value(raw: &[u8], bits_per_digit: usize) -> Vec<u8> {
    let digits = raw[2..].strip_suffix(b"'").unwrap_or(&raw[2..]);
    let nibble = |digit: u8| if digit.is_ascii_digit() { digit - b'0' } else { (digit | 0x20) - b'a' + 10 };
    let byte = |digits: &[u8]| digits.iter().fold(0, |byte, &digit| byte << bits_per_digit | nibble(digit));
    digits.rchunks(8 / bits_per_digit).rev().map(byte).collect()
}
