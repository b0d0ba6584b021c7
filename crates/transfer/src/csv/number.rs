//! Numbers as people write them.

use std::fmt;

use super::convention::Way;

const MINUS_SIGNS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];

/// Beyond any column's range, in either direction.
const MAX_EXPONENT: i64 = 400;

/// A spreadsheet shows, and saves, an integer of this many digits as its first few and an exponent.
const SHORTENED_DIGITS: i64 = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl Way for DecimalMark {
    const ALL: &[Self] = &[Self::Point, Self::Comma];
    const FLAG: &str = "--decimal";

    fn name(self) -> &'static str {
        ["point", "comma"][self as usize]
    }

    fn description(self) -> &'static str {
        ["a decimal point", "a decimal comma"][self as usize]
    }
}

#[derive(PartialEq)]
pub struct Number {
    pub is_negative: bool,
    /// As written, without marks.
    digits: String,
    /// The power of ten that they are multiplied by.
    exponent: i64,
}

impl Number {
    pub fn read(text: &str, mark: DecimalMark) -> Option<Number> {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negated = bracketed.or(text.strip_prefix(MINUS_SIGNS)).or(text.strip_suffix(MINUS_SIGNS));
        let unsigned = negated.or(text.strip_prefix('+')).unwrap_or(text).trim();
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?.into()),
            None => (unsigned, 0i64),
        };
        let (decimal, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let is_group_mark =
            |it: char| it == other || matches!(it, ' ' | '\u{A0}' | '\u{2009}' | '\u{202F}' | '\'' | '’');
        let is_whole = match whole.chars().find(|it| !it.is_ascii_digit()) {
            // Nobody writes both thousands marks and an exponent.
            Some(group_mark) => {
                is_group_mark(group_mark) && mantissa == unsigned && is_grouped(whole, group_mark)
            }
            None => true,
        };
        if !is_whole
            || !is_digits(fraction)
            || whole.len() + fraction.len() == 0
            || exponent.abs() > MAX_EXPONENT
        {
            return None;
        }
        let mut digits = String::with_capacity(mantissa.len());
        digits.extend(whole.chars().filter(char::is_ascii_digit));
        digits.push_str(fraction);
        Some(Number { is_negative: negated.is_some(), digits, exponent: exponent - fraction.len() as i64 })
    }

    pub fn is_zero(&self) -> bool {
        self.digits.bytes().all(|digit| digit == b'0')
    }

    /// How many digits it needs after the point.
    pub fn scale(&self) -> usize {
        let zeros = self.digits.len() - self.digits.trim_end_matches('0').len();
        if self.is_zero() { 0 } else { usize::try_from(-self.exponent - zeros as i64).unwrap_or(0) }
    }

    pub fn looks_shortened(&self) -> bool {
        self.exponent > 0 && self.digits.len() as i64 + self.exponent >= SHORTENED_DIGITS && !self.is_zero()
    }
}

/// As SQL writes it, with no exponent and no needless zero.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::try_from(-self.exponent).unwrap_or(0);
        let (whole, fraction) = self.digits.split_at(self.digits.len().saturating_sub(decimals));
        let zeros = |f: &mut fmt::Formatter<'_>, count: usize| (0..count).try_for_each(|_| f.write_str("0"));
        f.write_str(if self.is_negative { "-" } else { "" })?;
        match whole.trim_start_matches('0') {
            "" => f.write_str("0")?,
            whole => f.write_str(whole).and_then(|()| zeros(f, self.exponent.max(0) as usize))?,
        }
        if self.scale() > 0 {
            f.write_str(".")?;
            zeros(f, decimals - fraction.len())?;
            f.write_str(fraction.trim_end_matches('0'))?;
        }
        Ok(())
    }
}

pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// In threes, or as in India: 12,34,567.
fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.split(mark);
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    let fits =
        |size: usize| (1..=size).contains(&first.len()) && groups.clone().all(|group| group.len() == size);
    whole.split(mark).all(is_digits) && !first.starts_with('0') && last.len() == 3 && (fits(3) || fits(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_gives_its_own_reading_or_none() {
        for (text, with_point, with_comma) in [
            ("007", "7", "7"),
            ("1.234", "1.234", "1234"),
            ("0.234", "0.234", ""),
            ("1234,567", "", "1234.567"),
            ("-1,234.50", "-1234.5", ""),
            ("1.234.567", "", "1234567"),
            ("12,34,567.8", "1234567.8", ""),
            ("\u{2212}1\u{202F}234,5", "", "-1234.5"),
            ("1'234.", "1234", ""),
            ("(.05)", "-0.05", ""),
            ("12,0-", "", "-12"),
            ("+1.234E+4", "12340", ""),
            ("15e-4", "0.0015", "0.0015"),
            ("0e5", "0", "0"),
        ] {
            let read = |mark| Number::read(text, mark).map(|it| it.to_string()).unwrap_or_default();
            assert_eq!(
                [read(DecimalMark::Point), read(DecimalMark::Comma)],
                [with_point, with_comma],
                "{text}"
            );
        }
        for text in [
            "",
            ".",
            "-",
            "--1",
            "1,2,3",
            "1 2",
            "1,234 567",
            "1e",
            "1e999",
            "NaN",
            "5%",
            "$5",
            "0x10",
            "(-1)",
        ] {
            assert!(DecimalMark::ALL.iter().all(|&mark| Number::read(text, mark).is_none()), "{text}");
        }
    }
}
