//! MySQL's own binary form of a decimal, which its JSON documents and its binary log hold.

use super::Decimal;
use crate::float::NumberText;

/// Digits go in nines, counted outwards from the point.
fn digit_groups(whole: usize, scale: usize) -> impl Iterator<Item = usize> {
    [whole % 9].into_iter().chain(std::iter::repeat_n(9, whole / 9 + scale / 9)).chain([scale % 9])
}

fn group_bytes(digits: usize) -> usize {
    digits.div_ceil(2).min(4)
}

/// The first bit is set unless the number is negative, which inverts every byte.
fn mask(at: usize, negative: bool) -> u8 {
    (if at == 0 { 0x80 } else { 0 }) ^ if negative { 0xFF } else { 0 }
}

impl Decimal {
    /// Appends a value that fits DECIMAL(precision, scale).
    pub fn write_packed(&self, precision: u8, scale: u8, out: &mut Vec<u8>) {
        let shown = self.showing(scale).as_shown();
        let (digits, start) = (shown.coefficient.digits(), out.len());
        let zeros = std::iter::repeat_n(b'0', usize::from(precision).saturating_sub(digits.len()));
        let mut digits = zeros.chain(digits);
        for count in digit_groups((precision - scale).into(), scale.into()) {
            let group =
                digits.by_ref().take(count).fold(0, |group, digit| group * 10 + u32::from(digit - b'0'));
            out.extend_from_slice(&group.to_be_bytes()[4 - group_bytes(count)..]);
        }
        out[start..].iter_mut().enumerate().for_each(|(at, byte)| *byte ^= mask(at, shown.sign().is_lt()));
    }

    pub fn from_packed(packed: &[u8], precision: u8, scale: u8) -> Option<Decimal> {
        let (negative, whole) = (packed.first()? & 0x80 == 0, precision.checked_sub(scale)?.into());
        let mut bytes = packed.iter().enumerate().map(|(at, byte)| byte ^ mask(at, negative));
        let mut digits = NumberText::new();
        for count in digit_groups(whole, scale.into()) {
            let group = (0..group_bytes(count)).try_fold(0, |it, _| Some(it << 8 | u32::from(bytes.next()?)));
            let group = group.filter(|&group| group < 10u32.pow(count as u32))?;
            digits.extend((0..count as u32).rev().map(|place| b'0' + (group / 10u32.pow(place) % 10) as u8));
        }
        let (whole, fraction) = digits.split_at(whole);
        Some(Decimal::from_digits(negative, whole, fraction, 0)?.0)
    }
}
