//! Decimals on disk. Neither form depends on the declared precision, so one serves any expression.

use std::cmp::Ordering;

use super::coefficient::Coefficient;
use super::{Decimal, MAX_DIGITS, Rounding};
use crate::float::NumberText;

/// A key starts with `ZERO`, `POSITIVE`, or `POSITIVE` inverted, which is below both.
const ZERO: u8 = 0x80;
const POSITIVE: u8 = ZERO + 1;
const EXPONENT_BIAS: i32 = 128;

impl Decimal {
    pub(crate) fn to_row_bytes(self) -> NumberText {
        let shown = self.as_shown();
        let mut bytes = shown.coefficient.to_bytes();
        bytes.insert(0, shown.scale);
        bytes
    }

    #[inline]
    pub(crate) fn from_row_bytes(bytes: &[u8]) -> Option<Decimal> {
        let (&scale, coefficient) =
            bytes.split_first().filter(|(scale, _)| u32::from(**scale) <= MAX_DIGITS)?;
        Some(Decimal { coefficient: Coefficient::from_bytes(coefficient)?, scale, shown_scale: scale })
    }

    /// With the digits that it does not show.
    pub(crate) fn to_exact_bytes(self) -> NumberText {
        let mut bytes = self.coefficient.to_bytes();
        bytes.insert_from_slice(0, &[self.shown_scale, self.scale]);
        bytes
    }

    pub(crate) fn from_exact_bytes(bytes: &[u8]) -> Option<Decimal> {
        let (&shown_scale, rest) = bytes.split_first()?;
        Some(Decimal { shown_scale, ..Decimal::from_row_bytes(rest)? })
    }

    /// Sign, exponent, then pairs of digits without trailing zeros; all inverted if negative.
    pub(crate) fn append_key(&self, out: &mut Vec<u8>) {
        let shown = self.as_shown();
        let mask = match shown.sign() {
            Ordering::Equal => return out.push(ZERO),
            Ordering::Greater => 0,
            Ordering::Less => 0xFF,
        };
        let digits = shown.coefficient.digits();
        let exponent = digits.len() as i32 - i32::from(shown.scale) + EXPONENT_BIAS;
        let significant = digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        let pairs = digits[..significant]
            .chunks(2)
            .map(|pair| (pair[0] - b'0') * 10 + pair.get(1).map_or(0, |digit| digit - b'0') + 1);
        out.extend([POSITIVE, exponent as u8].into_iter().chain(pairs).chain([0]).map(|byte| byte ^ mask));
    }

    /// The length of the key that starts `input`, whose bytes were each XORed with `mask`.
    pub(crate) fn key_len(input: &[u8], mask: u8) -> Option<usize> {
        match *input.first()? {
            first if first ^ mask == ZERO => Some(1),
            first => Some(memchr::memchr(first ^ POSITIVE, input.get(2..)?)? + 3),
        }
    }

    /// Reads a whole key, giving the value at least `scale` digits after the point.
    pub(crate) fn from_key(key: &[u8], mask: u8, scale: u8) -> Option<Decimal> {
        let [first, exponent, pairs @ .., _] = key else { return Some(Decimal::new(0, scale)) };
        let inversion = first ^ POSITIVE;
        let mut digits = NumberText::new();
        for pair in pairs {
            let pair = (pair ^ inversion).checked_sub(1).filter(|&pair| pair < 100)?;
            digits.extend([b'0' + pair / 10, b'0' + pair % 10]);
        }
        let digits = digits.strip_suffix(b"0").unwrap_or(&digits);
        let exponent = i32::from(exponent ^ inversion) - EXPONENT_BIAS;
        let (value, _) = Decimal::from_digits(inversion != mask, b"", digits, exponent.into())?;
        value.round(scale.max(value.scale).into(), Rounding::TowardZero)
    }
}
