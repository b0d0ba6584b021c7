//! MySQL's calendar: the Gregorian, carried back to a year 0 that has no leap day.

use super::{DAY, HOUR, MINUTE, SECOND, round_micros};
use crate::SqlMode;

/// The day numbers of 0001-01-01, 1970-01-01 and 9999-12-31.
const YEAR_ONE: i64 = 366;
const UNIX_EPOCH: i64 = 719_528;
const LAST_DAY: i64 = 3_652_424;

const DAYS_BEFORE_MONTH: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];

/// Any field may be zero, and a day may be one that its month lacks, as far as `sql_mode` lets them in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DateTime {
    pub year: u32,
    pub month: u32,
    pub day: u32,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub micros: u32,
}

/// Which dates are let in that no calendar has.
#[derive(Clone, Copy, Debug)]
pub struct DateRules {
    /// 0000-00-00
    pub zero_date: bool,
    /// 2020-00-15
    pub zero_parts: bool,
    /// 2020-02-31
    pub missing_days: bool,
}

impl DateRules {
    pub const REAL: DateRules = DateRules { zero_date: false, zero_parts: false, missing_days: false };

    /// What a value that is already a date is held to.
    pub const ANY: DateRules = DateRules { zero_date: true, zero_parts: true, missing_days: true };

    pub fn of(mode: SqlMode) -> DateRules {
        DateRules {
            zero_date: !mode.contains(SqlMode::NO_ZERO_DATE),
            zero_parts: !mode.contains(SqlMode::NO_ZERO_IN_DATE),
            missing_days: mode.contains(SqlMode::ALLOW_INVALID_DATES),
        }
    }
}

/// A way to number weeks.
#[derive(Clone, Copy, Debug)]
pub struct WeekMode {
    starts_on_monday: bool,
    /// Week 1 is the first with four days in the year, and not the first that starts in it.
    by_majority: bool,
    /// A week keeps one number across the turn of the year, so there is no week 0.
    pub spans_years: bool,
}

impl WeekMode {
    /// The modes 0 to 7 of WEEK().
    pub fn numbered(mode: u8) -> WeekMode {
        let starts_on_monday = mode & 1 != 0;
        WeekMode {
            starts_on_monday,
            by_majority: starts_on_monday != (mode & 4 != 0),
            spans_years: mode & 2 != 0,
        }
    }

    /// The day number on which week 1 of `year` starts.
    pub fn first_day(self, year: i64) -> i64 {
        let new_year = days_before(year) + 1;
        match (new_year + if self.starts_on_monday { 5 } else { 6 }).rem_euclid(7) {
            into_week if into_week == 0 || (self.by_majority && into_week < 4) => new_year - into_week,
            into_week => new_year + 7 - into_week,
        }
    }
}

fn is_leap(year: u32) -> bool {
    year != 0 && year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

fn days_before(year: i64) -> i64 {
    365 * year + (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400
}

/// `month` is from 1 to 13.
fn days_before_month(year: u32, month: u32) -> u32 {
    DAYS_BEFORE_MONTH[month.clamp(1, 13) as usize - 1] + u32::from(month > 2 && is_leap(year))
}

pub fn days_in_month(year: u32, month: u32) -> u32 {
    days_before_month(year, month + 1) - days_before_month(year, month)
}

impl DateTime {
    /// How many low bits of the packed form hold the fraction, and how many the whole time of day.
    pub(crate) const FRACTION_BITS: u32 = 20;
    pub(crate) const TIME_BITS: u32 = 37;

    /// From the top: 14 bits of year, 4 of month, 5 of day, 5 of hour, 6 of minute, 6 of second, 20 of
    /// microseconds.
    #[inline]
    pub fn pack(self) -> i64 {
        let date = self.year << 9 | self.month << 5 | self.day;
        let time = self.hour << 12 | self.minute << 6 | self.second;
        i64::from(date) << Self::TIME_BITS | i64::from(time) << Self::FRACTION_BITS | i64::from(self.micros)
    }

    #[inline]
    pub(super) fn unpack(packed: i64) -> DateTime {
        let field = |shift: u32, bits: u32| (packed >> shift) as u32 & ((1 << bits) - 1);
        DateTime {
            year: field(46, 14),
            month: field(42, 4),
            day: field(37, 5),
            hour: field(32, 5),
            minute: field(26, 6),
            second: field(20, 6),
            micros: field(0, 20),
        }
    }

    /// The same day at midnight.
    pub fn date(self) -> DateTime {
        DateTime { hour: 0, minute: 0, second: 0, micros: 0, ..self }
    }

    /// The same day, so many microseconds after midnight.
    pub fn at(self, time: i64) -> DateTime {
        let [hour, minute, second, micros] =
            [time / HOUR, time / MINUTE % 60, time / SECOND % 60, time % SECOND].map(|field| field as u32);
        DateTime { hour, minute, second, micros, ..self }
    }

    pub fn time_of_day(self) -> i64 {
        let [hour, minute, second, micros] =
            [self.hour, self.minute, self.second, self.micros].map(i64::from);
        hour * HOUR + minute * MINUTE + second * SECOND + micros
    }

    pub fn has_zero_date(self) -> bool {
        self.year | self.month | self.day == 0
    }

    /// Whether each field is within its widest range.
    pub fn is_in_range(self) -> bool {
        self.year <= 9999
            && self.month <= 12
            && self.day <= 31
            && self.hour < 24
            && self.minute.max(self.second) < 60
    }

    pub fn obeys(self, rules: DateRules) -> bool {
        if self.has_zero_date() {
            return rules.zero_date;
        }
        (rules.zero_parts || (self.month != 0 && self.day != 0))
            && (rules.missing_days || self.month == 0 || self.day <= days_in_month(self.year, self.month))
    }

    pub fn day_of_year(self) -> u32 {
        days_before_month(self.year, self.month) + self.day
    }

    /// What TO_DAYS gives: 0000-01-01 is day 1.
    pub fn day_number(self) -> i64 {
        days_before(self.year.into()) + i64::from(self.day_of_year())
    }

    /// `None` past the year 9999. As in MySQL, the days of year 0 all give the zero date.
    pub fn from_day_number(number: i64) -> Option<DateTime> {
        if !(YEAR_ONE..=LAST_DAY).contains(&number) {
            return (0..YEAR_ONE).contains(&number).then(DateTime::default);
        }
        // Four centuries have 146,097 days, so the guess is at most one year late.
        let guess = (number + 2) * 400 / 146_097;
        let year = if days_before(guess) < number { guess } else { guess - 1 };
        let (day_of_year, year) = ((number - days_before(year)) as u32, year as u32);
        let month = (1..=12).rfind(|&month| days_before_month(year, month) < day_of_year)?;
        Some(DateTime {
            year,
            month,
            day: day_of_year - days_before_month(year, month),
            ..DateTime::default()
        })
    }

    /// Monday is 0.
    pub fn weekday(self) -> u32 {
        ((self.day_number() + 5) % 7) as u32
    }

    /// The year that the week counts in, and its number.
    pub fn week(self, mode: WeekMode) -> (i64, i64) {
        let (day, mut year) = (self.day_number(), i64::from(self.year));
        if mode.spans_years {
            year += i64::from(day >= mode.first_day(year + 1)) - i64::from(day < mode.first_day(year));
        }
        (year, (day - mode.first_day(year)).div_euclid(7) + 1)
    }

    /// Microseconds since 1970 on the same clock.
    pub fn to_micros(self) -> i64 {
        (self.day_number() - UNIX_EPOCH) * DAY + self.time_of_day()
    }

    pub fn from_micros(micros: i64) -> Option<DateTime> {
        Some(Self::from_day_number(micros.div_euclid(DAY) + UNIX_EPOCH)?.at(micros.rem_euclid(DAY)))
    }

    pub fn plus_micros(self, micros: i64) -> Option<DateTime> {
        Self::from_micros(self.to_micros().checked_add(micros)?)
    }

    /// A day that the new month lacks becomes its last.
    pub fn plus_months(self, months: i64) -> Option<DateTime> {
        let total = (i64::from(self.year) * 12 + i64::from(self.month) - 1).checked_add(months)?;
        let total = u32::try_from(total).ok().filter(|&total| total < 120_000)?;
        let (year, month) = (total / 12, total % 12 + 1);
        Some(DateTime { year, month, day: self.day.min(days_in_month(year, month)), ..self })
    }

    /// `None` if the rounding carries into a day that does not exist.
    pub fn rounded(self, digits: u8, mode: SqlMode) -> Option<DateTime> {
        if self.micros == 0 {
            return Some(self);
        }
        match round_micros(self.time_of_day(), digits, mode) {
            time @ ..DAY => Some(self.at(time)),
            _ => self.date().plus_micros(DAY).filter(|_| self.obeys(DateRules::REAL)),
        }
    }
}
