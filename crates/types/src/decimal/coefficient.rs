//! The integer inside a decimal: an `i128` when it fits, which is nearly always, and wider when not.

use std::cmp::Ordering;

use bnum::cast::As;

use crate::float::NumberText;

/// Holds the 81 digits that a decimal may have.
type Large = bnum::Int<40>;
/// Holds any intermediate result; the worst is a dividend of 81 digits scaled up by 162 more.
pub(super) type Wide = bnum::Int<112>;

/// Invariant: `Large` only for values outside `i128`, so that equal values are equal structurally.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coefficient {
    Small(i128),
    Large(Large),
}

#[inline]
pub(super) fn small_power(exponent: u32) -> Option<i128> {
    static POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut exponent = 1;
        while exponent < powers.len() {
            powers[exponent] = powers[exponent - 1] * 10;
            exponent += 1;
        }
        powers
    };
    POWERS.get(exponent as usize).copied()
}

pub(super) fn wide_power(exponent: u32) -> Wide {
    10u8.as_::<Wide>().pow(exponent)
}

pub(super) fn wide_digits(value: Wide) -> u32 {
    value.abs().checked_ilog10().map_or(0, |log| log + 1)
}

impl Coefficient {
    /// `value` must have at most 81 digits.
    pub(super) fn from_wide(value: Wide) -> Coefficient {
        let small: i128 = value.as_();
        if small.as_::<Wide>() == value { Coefficient::Small(small) } else { Coefficient::Large(value.as_()) }
    }

    /// The number that at most 81 digits, each from 0 to 9, spell.
    pub(super) fn from_digits(negative: bool, digits: impl Iterator<Item = u8> + Clone) -> Coefficient {
        let sign: i8 = if negative { -1 } else { 1 };
        let signed = digits.map(|digit| sign * digit as i8);
        let small =
            signed.clone().try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()));
        small.map(Coefficient::Small).unwrap_or_else(|| {
            let ten: Large = 10u8.as_();
            Coefficient::Large(signed.fold(0u8.as_(), |sum: Large, digit| sum * ten + digit.as_::<Large>()))
        })
    }

    #[inline]
    pub(super) fn small(&self) -> Option<i128> {
        match self {
            Coefficient::Small(value) => Some(*value),
            Coefficient::Large(_) => None,
        }
    }

    pub(super) fn wide(&self) -> Wide {
        match *self {
            Coefficient::Small(value) => value.as_(),
            Coefficient::Large(value) => value.as_(),
        }
    }

    #[inline]
    pub(super) fn sign(&self) -> Ordering {
        match self {
            Coefficient::Small(value) => value.cmp(&0),
            Coefficient::Large(value) if value.is_negative() => Ordering::Less,
            Coefficient::Large(_) => Ordering::Greater,
        }
    }

    /// How many digits the magnitude has; none for zero.
    pub(super) fn digit_count(&self) -> u32 {
        match self {
            Coefficient::Small(value) => value.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1),
            Coefficient::Large(_) => wide_digits(self.wide()),
        }
    }

    /// The magnitude in ASCII digits.
    pub(super) fn digits(&self) -> NumberText {
        let text = |value: u128| NumberText::from_slice(itoa::Buffer::new().format(value).as_bytes());
        match self {
            Coefficient::Small(value) => text(value.unsigned_abs()),
            Coefficient::Large(_) => {
                const CHUNK_DIGITS: usize = 38;
                let (magnitude, chunk) = (self.wide().abs(), wide_power(CHUNK_DIGITS as u32));
                let mut digits = Coefficient::from_wide(magnitude / chunk).digits();
                let low = text((magnitude % chunk).as_());
                digits.resize(digits.len() + CHUNK_DIGITS - low.len(), b'0');
                digits.extend_from_slice(&low);
                digits
            }
        }
    }

    /// Two's complement, low byte first, in the fewest bytes; none for zero.
    pub(super) fn to_bytes(self) -> NumberText {
        let mut bytes = match self {
            Coefficient::Small(value) => NumberText::from_slice(&value.to_le_bytes()),
            Coefficient::Large(value) => NumberText::from_slice(&value.to_le_bytes()),
        };
        while bytes.split_last().is_some_and(|(last, rest)| *last == sign_extension(rest)) {
            bytes.pop();
        }
        bytes
    }

    #[inline]
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Coefficient> {
        fn extended<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
            let mut all = [sign_extension(bytes); N];
            all.get_mut(..bytes.len())?.copy_from_slice(bytes);
            Some(all)
        }
        match extended(bytes) {
            Some(small) => Some(Coefficient::Small(i128::from_le_bytes(small))),
            None => {
                let wide = Large::from_le_bytes(extended(bytes)?).as_();
                (wide_digits(wide) <= super::MAX_DIGITS).then(|| Coefficient::from_wide(wide))
            }
        }
    }
}

#[inline]
fn sign_extension(little_endian: &[u8]) -> u8 {
    if little_endian.last().is_some_and(|&high| high >= 0x80) { 0xFF } else { 0 }
}
