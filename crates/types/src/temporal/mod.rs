//! Dates and times.
//!
//! A [`Temporal`] is a value in a row, packed into one integer that orders as the value does. A
//! [`DateTime`] is a date and time taken apart for computing. A TIME is a signed count of microseconds.
//!
//! A TIMESTAMP holds the date and time in UTC, so that it sorts and compares the same in every session.
//! It must go through [`Temporal::in_zone`] before it is shown or used as anything else.

mod calendar;
mod delimiters;
mod interval;
mod read;
mod zone;

use serde::{Deserialize, Serialize};

pub use calendar::{DateRules, DateTime, WeekMode, days_in_month};
pub use delimiters::delimiter_warning;
pub use interval::{Interval, IntervalUnit};
pub use read::{Fault, Reading, full_year, read_date_time, read_time, scan_date_time, scan_time};
pub use zone::TimeZone;

use crate::float::NumberText;
use crate::{Decimal, SqlMode, SqlType};

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// 838:59:59
pub const MAX_TIME: i64 = 839 * HOUR - SECOND;
/// The most digits in a fraction of a second.
pub const MAX_DIGITS: u8 = 6;

/// What the session contributes to the meaning of a date or a time.
pub trait Clock {
    fn sql_mode(&self) -> SqlMode;
    fn time_zone(&self) -> &TimeZone;
    /// When the statement began, in microseconds since 1970.
    fn now(&self) -> i64;

    fn local_now(&self) -> DateTime {
        self.time_zone().local(self.now()).unwrap_or_default()
    }
}

/// The system's time, in microseconds since 1970.
pub fn system_time() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_micros() as i64)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TemporalKind {
    Date,
    Time,
    DateTime,
    Timestamp,
}

impl TemporalKind {
    pub fn name(self) -> &'static str {
        match self {
            TemporalKind::Date => "date",
            TemporalKind::Time => "time",
            TemporalKind::DateTime => "datetime",
            TemporalKind::Timestamp => "timestamp",
        }
    }

    /// The type with so many digits of a second, if it has seconds.
    pub const fn with_digits(self, digits: u8) -> SqlType {
        SqlType::Temporal { kind: self, digits: if matches!(self, TemporalKind::Date) { 0 } else { digits } }
    }
}

/// The catalog stores defaults through serde, so these fields are part of the disk format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Temporal {
    pub kind: TemporalKind,
    /// How many digits of the fraction it shows. Any others are zero.
    pub digits: u8,
    /// For a TIME, microseconds; for the others, [`DateTime::pack`].
    pub packed: i64,
}

/// The microseconds in the last of so many digits.
fn last_place(digits: u8) -> i64 {
    10i64.pow(MAX_DIGITS.saturating_sub(digits).into())
}

/// Keeps so many digits of a second, rounding half away from zero unless the mode says to cut.
pub fn round_micros(micros: i64, digits: u8, mode: SqlMode) -> i64 {
    let place = last_place(digits);
    let half = if mode.contains(SqlMode::TIME_TRUNCATE_FRACTIONAL) { 0 } else { place / 2 };
    (micros.abs() + half) / place * place * micros.signum()
}

impl Temporal {
    /// Cuts off what the type cannot hold.
    pub fn new(kind: TemporalKind, digits: u8, at: DateTime) -> Temporal {
        match kind {
            TemporalKind::Time => Temporal::time(at.time_of_day(), digits),
            TemporalKind::Date => Temporal { kind, digits: 0, packed: at.date().pack() },
            _ => {
                let micros = at.micros - at.micros % last_place(digits) as u32;
                Temporal { kind, digits, packed: DateTime { micros, ..at }.pack() }
            }
        }
    }

    pub fn time(micros: i64, digits: u8) -> Temporal {
        Temporal { kind: TemporalKind::Time, digits, packed: micros - micros % last_place(digits) }
    }

    pub fn ty(self) -> SqlType {
        self.kind.with_digits(self.digits)
    }

    /// For a TIME, those of its magnitude, with no date and perhaps more than 23 hours.
    #[inline]
    pub fn fields(self) -> DateTime {
        match self.kind {
            TemporalKind::Time => DateTime::default().at(self.packed.abs()),
            _ => DateTime::unpack(self.packed),
        }
    }

    pub fn is_negative(self) -> bool {
        self.packed < 0
    }

    /// A TIMESTAMP as the DATETIME that it is in `zone`. Any other value stays as it is.
    pub fn in_zone(self, zone: &TimeZone) -> Temporal {
        if self.kind != TemporalKind::Timestamp {
            return self;
        }
        let local = TimeZone::utc().convert(self.fields(), zone);
        Temporal { kind: TemporalKind::DateTime, packed: local.map_or(self.packed, DateTime::pack), ..self }
    }

    /// The digits of the text, without the punctuation.
    pub fn to_decimal(self) -> Decimal {
        let at = self.fields();
        let date = i128::from(at.year * 10_000 + at.month * 100 + at.day);
        let whole = match self.kind {
            TemporalKind::Date => date,
            _ => date * 1_000_000 + i128::from(at.hour * 10_000 + at.minute * 100 + at.second),
        };
        let magnitude = (whole * 1_000_000 + i128::from(at.micros)) / i128::from(last_place(self.digits));
        Decimal::new(if self.is_negative() { -magnitude } else { magnitude }, self.digits)
    }

    pub(crate) fn text(self) -> NumberText {
        let (at, mut out) = (self.fields(), NumberText::new());
        let mut put = |before: &[u8], number: u32, width: u32| {
            out.extend_from_slice(before);
            out.extend((0..width).rev().map(|place| b'0' + (number / 10u32.pow(place) % 10) as u8));
        };
        if self.kind == TemporalKind::Time {
            put(if self.is_negative() { b"-" } else { b"" }, at.hour, if at.hour > 99 { 3 } else { 2 });
        } else {
            put(b"", at.year, 4);
            put(b"-", at.month, 2);
            put(b"-", at.day, 2);
            if self.kind == TemporalKind::Date {
                return out;
            }
            put(b" ", at.hour, 2);
        }
        put(b":", at.minute, 2);
        put(b":", at.second, 2);
        if self.digits > 0 {
            put(b".", at.micros / last_place(self.digits) as u32, self.digits.into());
        }
        out
    }
}
