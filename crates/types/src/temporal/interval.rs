//! The intervals of date arithmetic.

use super::{DAY, DateTime, HOUR, MINUTE, SECOND};

/// A unit as SQL names it. A compound one, such as DAY_MINUTE, has several fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntervalUnit(u8);

/// Each unit's name, whether it counts months or else microseconds, and how many each of its fields is.
const UNITS: [(&str, bool, &[i64]); 20] = [
    ("MICROSECOND", false, &[1]),
    ("SECOND", false, &[SECOND]),
    ("MINUTE", false, &[MINUTE]),
    ("HOUR", false, &[HOUR]),
    ("DAY", false, &[DAY]),
    ("WEEK", false, &[7 * DAY]),
    ("MONTH", true, &[1]),
    ("QUARTER", true, &[3]),
    ("YEAR", true, &[12]),
    ("SECOND_MICROSECOND", false, &[SECOND, 1]),
    ("MINUTE_MICROSECOND", false, &[MINUTE, SECOND, 1]),
    ("MINUTE_SECOND", false, &[MINUTE, SECOND]),
    ("HOUR_MICROSECOND", false, &[HOUR, MINUTE, SECOND, 1]),
    ("HOUR_SECOND", false, &[HOUR, MINUTE, SECOND]),
    ("HOUR_MINUTE", false, &[HOUR, MINUTE]),
    ("DAY_MICROSECOND", false, &[DAY, HOUR, MINUTE, SECOND, 1]),
    ("DAY_SECOND", false, &[DAY, HOUR, MINUTE, SECOND]),
    ("DAY_MINUTE", false, &[DAY, HOUR, MINUTE]),
    ("DAY_HOUR", false, &[DAY, HOUR]),
    ("YEAR_MONTH", true, &[12, 1]),
];

/// Months differ in length, so an interval counts either them or microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interval {
    Months(i64),
    Micros(i64),
}

impl IntervalUnit {
    pub const DAY: IntervalUnit = IntervalUnit(4);

    pub fn named(name: &[u8]) -> Option<IntervalUnit> {
        UNITS
            .iter()
            .position(|unit| unit.0.as_bytes().eq_ignore_ascii_case(name))
            .map(|at| IntervalUnit(at as u8))
    }

    pub fn name(self) -> &'static str {
        UNITS[usize::from(self.0)].0
    }

    pub fn counts_months(self) -> bool {
        UNITS[usize::from(self.0)].1
    }

    /// The months or microseconds in each field, largest first.
    pub fn fields(self) -> &'static [i64] {
        UNITS[usize::from(self.0)].2
    }

    /// Whether a field is a day or longer.
    pub fn has_date(self) -> bool {
        self.counts_months() || self.fields()[0] >= DAY
    }

    /// Whether a field is shorter than a day.
    pub fn has_time(self) -> bool {
        !self.counts_months() && self.fields().iter().any(|&field| field < DAY)
    }

    pub fn has_micros(self) -> bool {
        !self.counts_months() && self.fields().contains(&1)
    }

    /// So many months or microseconds. An absurd amount saturates, and overflows whatever it is added to.
    fn amount(self, amount: i128) -> Interval {
        let amount = amount.clamp((-i64::MAX).into(), i64::MAX.into()) as i64;
        if self.counts_months() { Interval::Months(amount) } else { Interval::Micros(amount) }
    }

    /// So many of a unit that has one field.
    pub fn times(self, count: i128) -> Interval {
        self.amount(count.saturating_mul(self.fields()[0].into()))
    }

    /// Numbers with anything between them. If there are too few, it is the large fields that are missing.
    /// `None` if there are too many.
    pub fn read(self, text: &[u8]) -> Option<Interval> {
        let numbers = || text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let missing = self.fields().len().checked_sub(numbers().count())?;
        let mut total = 0i128;
        for (digits, &field) in numbers().zip(&self.fields()[missing..]) {
            let mut count = digits
                .iter()
                .try_fold(0i64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
            if field == 1 && self.has_micros() {
                count *= 10i64.pow(6usize.saturating_sub(digits.len()) as u32);
            }
            total += i128::from(count) * i128::from(field);
        }
        Some(self.amount(if text.trim_ascii_start().starts_with(b"-") { -total } else { total }))
    }
}

impl Interval {
    pub fn negated(self) -> Interval {
        match self {
            Interval::Months(months) => Interval::Months(-months),
            Interval::Micros(micros) => Interval::Micros(-micros),
        }
    }

    /// `None` outside the years 0 to 9999.
    pub fn added_to(self, start: DateTime) -> Option<DateTime> {
        match self {
            Interval::Months(months) => start.plus_months(months),
            Interval::Micros(micros) => start.plus_micros(micros),
        }
    }
}
