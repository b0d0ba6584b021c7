//! Exact decimal numbers, with MySQL's rules for scale and rounding.
//!
//! MySQL computes with more digits than it shows: `1/3` prints as 0.3333 but is 0.333333333, so
//! `1/3*3` prints as 1.0000. A [`Decimal`] therefore has two scales, the digits it holds and the digits
//! it shows. Arithmetic and comparison use all it holds; text and the encodings round to what it shows.
//! Because a value knows both, no result depends on the scale in a static type.
//!
//! A column holds at most 65 digits. An intermediate result may have 81, in MySQL's nine groups of nine.

mod arithmetic;
mod coefficient;
mod encoding;
mod packed;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use coefficient::{Coefficient, Wide, small_power, wide_digits, wide_power};

use crate::float::{self, NumberText};
use crate::{Error, NumberPrefix, errors};

const GROUP_DIGITS: u32 = 9;
const MAX_DIGITS: u32 = 9 * GROUP_DIGITS;

/// `==` tells 1.0 from 1.00; [`Decimal::compare`] does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    coefficient: Coefficient,
    /// The value is `coefficient / 10^scale`.
    scale: u8,
    /// Never more than `scale`.
    shown_scale: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    HalfAwayFromZero,
    TowardZero,
    Floor,
    Ceiling,
}

impl Rounding {
    /// What to add to a quotient that was cut toward zero. `sign` is the remainder's, and `half`
    /// says whether the remainder is at least half the divisor.
    fn step(self, sign: Ordering, half: bool) -> i8 {
        let away = match self {
            Rounding::HalfAwayFromZero => half,
            Rounding::TowardZero => false,
            Rounding::Floor => sign.is_lt(),
            Rounding::Ceiling => sign.is_gt(),
        };
        if away { sign as i8 } else { 0 }
    }
}

/// How many fraction digits fit beside `whole_digits`, if those fit at all.
fn room_for_fraction(whole_digits: u32) -> Option<u32> {
    MAX_DIGITS.checked_sub(whole_digits.checked_next_multiple_of(GROUP_DIGITS)?)
}

impl Decimal {
    pub const MAX_PRECISION: u8 = 65;
    pub const MAX_SCALE: u8 = 30;
    /// The digits that a division shows beyond its dividend's: MySQL's `div_precision_increment`.
    pub const DIVISION_DIGITS: u8 = 4;
    pub const ZERO: Decimal = Decimal::new(0, 0);

    /// `coefficient / 10^scale`, for a scale of at most 81.
    #[inline]
    pub const fn new(coefficient: i128, scale: u8) -> Decimal {
        Decimal { coefficient: Coefficient::Small(coefficient), scale, shown_scale: scale }
    }

    /// The value of DECIMAL(precision, scale) that is furthest from zero.
    pub fn extreme(precision: u8, scale: u8, negative: bool) -> Decimal {
        let nines = std::iter::repeat_n(9, precision.into());
        Decimal { coefficient: Coefficient::from_digits(negative, nines), scale, shown_scale: scale }
    }

    /// Cuts fraction digits that do not fit; `None` if the whole part does not.
    fn from_wide(value: Wide, scale: u32) -> Option<Decimal> {
        let kept = scale.min(room_for_fraction(wide_digits(value).saturating_sub(scale))?);
        let coefficient = Coefficient::from_wide(value / wide_power(scale - kept));
        Some(Decimal { coefficient, scale: kept as u8, shown_scale: kept as u8 })
    }

    /// `whole.fraction × 10^exponent` from ASCII digits, and whether every digit was kept.
    pub(crate) fn from_digits(
        negative: bool,
        whole: &[u8],
        fraction: &[u8],
        exponent: i64,
    ) -> Option<(Decimal, bool)> {
        let all = whole.iter().chain(fraction).map(|digit| digit - b'0');
        let significant = all.skip_while(|&digit| digit == 0);
        let count = significant.clone().count() as i64;
        let written_scale = fraction.len() as i64 - exponent;
        let whole_digits = if count == 0 { 0 } else { count - written_scale };
        let scale = written_scale.clamp(0, room_for_fraction(whole_digits.max(0).try_into().ok()?)?.into());
        let kept = (whole_digits + scale).max(0) as usize;
        let exact = significant.clone().skip(kept).all(|digit| digit == 0);
        let coefficient =
            Coefficient::from_digits(negative, significant.chain(std::iter::repeat(0)).take(kept));
        Some((Decimal { coefficient, scale: scale as u8, shown_scale: scale as u8 }, exact))
    }

    /// The number in `text`, if that is a number and nothing else and no digit of it is lost.
    pub fn parse_exact(text: &[u8]) -> Option<Decimal> {
        NumberPrefix::of(text).to_exact_decimal()
    }

    /// The number that the double prints as, or `None` if that has too many digits.
    pub fn from_f64(value: f64) -> Option<Decimal> {
        NumberPrefix::of(&float::double_text(value)).to_decimal()
    }

    /// Shows the digits that a division hid, as far as a column could hold them.
    pub(crate) fn revealed(&self) -> Decimal {
        let room = Decimal::MAX_PRECISION.saturating_sub(self.whole_digits()).min(Decimal::MAX_SCALE);
        Decimal { shown_scale: self.scale.min(room).max(self.shown_scale), ..*self }
    }

    pub fn to_f64(&self) -> f64 {
        // Both operands are exact as doubles, so the one division rounds correctly.
        if let (Some(value), Some(power)) = (self.coefficient.small(), small_power(self.scale.into()))
            && value.unsigned_abs() < 1 << 53
            && self.scale <= 22
        {
            return value as i64 as f64 / power as f64;
        }
        NumberPrefix::of(&self.full_text()).to_f64()
    }

    /// The nearest integer in the given direction, saturating at the ends of `i128`.
    pub fn to_integer(&self, rounding: Rounding) -> i128 {
        let whole = self.round(0, rounding).and_then(|whole| whole.coefficient.small());
        whole.unwrap_or(if self.sign().is_lt() { i128::MIN } else { i128::MAX })
    }

    /// The value in units of its last digit, and its scale, if it is that small and shows all its digits.
    #[inline]
    pub fn as_scaled(&self) -> Option<(i64, u8)> {
        let units = i64::try_from(self.coefficient.small()?).ok()?;
        (self.scale == self.shown_scale).then_some((units, self.scale))
    }

    /// How the value compares with zero.
    #[inline]
    pub fn sign(&self) -> Ordering {
        self.coefficient.sign()
    }

    /// The digits shown after the point.
    #[inline]
    pub fn shown_scale(&self) -> u8 {
        self.shown_scale
    }

    /// The digits before the point; none for a magnitude below one.
    pub fn whole_digits(&self) -> u8 {
        self.coefficient.digit_count().saturating_sub(self.scale.into()) as u8
    }

    /// Rounds or pads to `scale` digits after the point, or for a negative scale rounds to tens,
    /// hundreds and so on. `None` if the result has too many digits.
    pub fn round(&self, scale: i32, rounding: Rounding) -> Option<Decimal> {
        let scale = scale.clamp(-(MAX_DIGITS as i32) - 1, MAX_DIGITS as i32);
        let kept = scale.max(0) as u32;
        let dropped = (i32::from(self.scale) - scale).max(0) as u32;
        let padding = (kept + dropped) - u32::from(self.scale);
        let small = || {
            let (value, unit) = (self.coefficient.small()?, small_power(dropped)?);
            let (quotient, rest) = if dropped == 0 { (value, 0) } else { (value / unit, value % unit) };
            let step = rounding.step(rest.cmp(&0), rest.abs() >= unit - rest.abs());
            let padded = (quotient + i128::from(step)).checked_mul(small_power(padding)?)?;
            Some(Decimal::new(padded, kept as u8))
        };
        small().or_else(|| {
            let (value, unit) = (self.coefficient.wide(), wide_power(dropped));
            let rest = value % unit;
            let step = rounding.step(Ord::cmp(&rest, &Wide::default()), rest.abs() >= unit - rest.abs());
            let rounded = value / unit + Coefficient::Small(step.into()).wide();
            Decimal::from_wide(rounded * wide_power(padding), kept)
        })
    }

    /// The value as DECIMAL(precision, scale) holds it, or `None` if it is out of that type's range.
    pub fn fit(&self, precision: u8, scale: u8) -> Option<Decimal> {
        let rounded = self.round(scale.into(), Rounding::HalfAwayFromZero)?;
        (rounded.whole_digits() <= precision.saturating_sub(scale)).then_some(rounded)
    }

    /// The same value, showing exactly `scale` digits after the point as far as there is room.
    pub fn showing(&self, scale: u8) -> Decimal {
        if scale <= self.scale {
            return Decimal { shown_scale: scale, ..*self };
        }
        self.round(scale.into(), Rounding::TowardZero).unwrap_or(*self)
    }

    /// Without the digits it holds but does not show.
    pub fn as_shown(&self) -> Decimal {
        if self.scale == self.shown_scale {
            return *self;
        }
        // Dropping a digit leaves room for the carry, so this cannot overflow.
        self.round(self.shown_scale.into(), Rounding::HalfAwayFromZero).unwrap_or(*self)
    }

    pub(crate) fn text(&self) -> NumberText {
        self.as_shown().full_text()
    }

    pub(crate) fn full_text(&self) -> NumberText {
        let (digits, scale) = (self.coefficient.digits(), usize::from(self.scale));
        let mut out = NumberText::from_slice(if self.sign().is_lt() { b"-" } else { b"" });
        out.resize(out.len() + (scale + 1).saturating_sub(digits.len()), b'0');
        out.extend_from_slice(&digits);
        if scale > 0 {
            out.insert(out.len() - scale, b'.');
        }
        out
    }
}

impl From<i128> for Decimal {
    #[inline]
    fn from(value: i128) -> Decimal {
        Decimal::new(value, 0)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.text()))
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal, Error> {
        Decimal::parse_exact(text.as_bytes())
            .ok_or_else(|| errors::truncated_value("DECIMAL", text.as_bytes()))
    }
}
