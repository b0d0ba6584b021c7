//! Decimal arithmetic. Each operation tries `i128` first and widens only if that overflows.
//!
//! `None` means that the result has too many digits, or that the divisor is zero.

use std::cmp::Ordering;

use super::coefficient::{Coefficient, Wide, small_power, wide_power};
use super::{Decimal, GROUP_DIGITS, MAX_DIGITS};

impl Decimal {
    /// The coefficient at a scale no smaller than this value's own.
    #[inline]
    fn small_at(&self, scale: u32) -> Option<i128> {
        match scale - u32::from(self.scale) {
            0 => self.coefficient.small(),
            extra => self.coefficient.small()?.checked_mul(small_power(extra)?),
        }
    }

    fn wide_at(&self, scale: u32) -> Wide {
        self.coefficient.wide() * wide_power(scale - u32::from(self.scale))
    }

    /// A result of `scale` digits that shows `shown_scale` of them.
    #[inline]
    fn computed(
        small: Option<i128>,
        wide: impl FnOnce() -> Wide,
        scale: u32,
        shown_scale: u8,
    ) -> Option<Decimal> {
        let result = match small {
            Some(small) if scale <= MAX_DIGITS => Decimal::new(small, scale as u8),
            _ => Decimal::from_wide(wide(), scale)?,
        };
        Some(Decimal { shown_scale: shown_scale.min(result.scale), ..result })
    }

    /// Applies an operation that needs both operands at one scale.
    #[inline]
    fn aligned(
        &self,
        other: &Decimal,
        small: impl FnOnce(i128, i128) -> Option<i128>,
        wide: impl FnOnce(Wide, Wide) -> Wide,
    ) -> Option<Decimal> {
        let scale = self.scale.max(other.scale).into();
        let small = self.small_at(scale).zip(other.small_at(scale)).and_then(|(a, b)| small(a, b));
        let wide = || wide(self.wide_at(scale), other.wide_at(scale));
        Self::computed(small, wide, scale, self.shown_scale.max(other.shown_scale))
    }

    #[inline]
    pub fn compare(&self, other: &Decimal) -> Ordering {
        let scale = self.scale.max(other.scale).into();
        match (self.small_at(scale), other.small_at(scale)) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => Ord::cmp(&self.wide_at(scale), &other.wide_at(scale)),
        }
    }

    pub fn checked_add(&self, other: &Decimal) -> Option<Decimal> {
        self.aligned(other, i128::checked_add, |a, b| a + b)
    }

    /// Adds `units / 10^scale` in place, if that takes one addition of integers, and says whether it did.
    #[inline]
    pub fn add_scaled(&mut self, units: i64, scale: u8) -> bool {
        match &mut self.coefficient {
            Coefficient::Small(sum) if (self.scale, self.shown_scale) == (scale, scale) => {
                sum.checked_add(units.into()).map(|total| *sum = total).is_some()
            }
            _ => false,
        }
    }

    pub fn checked_sub(&self, other: &Decimal) -> Option<Decimal> {
        self.aligned(other, i128::checked_sub, |a, b| a - b)
    }

    /// The remainder has the dividend's sign.
    pub fn checked_rem(&self, divisor: &Decimal) -> Option<Decimal> {
        if divisor.sign().is_eq() {
            return None;
        }
        self.aligned(divisor, i128::checked_rem, |a, b| a % b)
    }

    pub fn checked_mul(&self, other: &Decimal) -> Option<Decimal> {
        let small =
            self.coefficient.small().zip(other.coefficient.small()).and_then(|(a, b)| a.checked_mul(b));
        let wide = || self.coefficient.wide() * other.coefficient.wide();
        let shown_scale = (self.shown_scale + other.shown_scale).min(Self::MAX_SCALE);
        Self::computed(small, wide, u32::from(self.scale + other.scale), shown_scale)
    }

    /// The quotient is cut off, not rounded, after as many groups of nine digits as MySQL computes.
    /// It shows `extra_digits` more than the dividend, as `div_precision_increment` asks.
    pub fn divide(&self, divisor: &Decimal, extra_digits: u8) -> Option<Decimal> {
        if divisor.sign().is_eq() {
            return None;
        }
        let grouped = |scale: u8| u32::from(scale).next_multiple_of(GROUP_DIGITS);
        let wanted = grouped(self.scale + divisor.scale + extra_digits);
        let scale = wanted.max(grouped(self.scale) + grouped(divisor.scale)).min(MAX_DIGITS);
        let dividend_scale = scale + u32::from(divisor.scale);
        let small = self
            .small_at(dividend_scale)
            .zip(divisor.coefficient.small())
            .and_then(|(a, b)| a.checked_div(b));
        let wide = || self.wide_at(dividend_scale) / divisor.coefficient.wide();
        Self::computed(small, wide, scale, (self.shown_scale + extra_digits).min(Self::MAX_SCALE))
    }

    pub fn negated(&self) -> Decimal {
        let small = self.coefficient.small().and_then(i128::checked_neg).map(Coefficient::Small);
        Decimal {
            coefficient: small.unwrap_or_else(|| Coefficient::from_wide(-self.coefficient.wide())),
            ..*self
        }
    }

    pub fn abs(&self) -> Decimal {
        if self.sign().is_lt() { self.negated() } else { *self }
    }
}
