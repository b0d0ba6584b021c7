//! Reading dates and times from strings, numbers and each other, as leniently as MySQL does.

use super::zone::read_offset;
use super::{
    Clock, DAY, DateRules, DateTime, HOUR, MAX_DIGITS, MAX_TIME, MINUTE, SECOND, Temporal, TemporalKind,
    TimeZone,
};
use crate::number_text::is_space;
use crate::{Datum, Decimal, Rounding, SqlMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Malformed,
    OutOfRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading<T> {
    pub value: T,
    /// What the source looked like: a DATE, a TIME or a DATETIME.
    pub kind: TemporalKind,
    /// How many digits of a second it gave.
    pub digits: u8,
    /// What was wrong with a source that gave a value nonetheless.
    pub flaw: Option<Fault>,
    /// The offset from UTC that followed the time, in seconds.
    offset: Option<i32>,
    /// The instant meant, if the source had an offset or was a TIMESTAMP.
    instant: Option<i64>,
    /// The seventh digit of the fraction is five or more.
    rounds_up: bool,
}

impl<T> Reading<T> {
    fn of(value: T, kind: TemporalKind, Fraction { digits, rounds_up, .. }: Fraction) -> Self {
        Reading { value, kind, digits, flaw: None, offset: None, instant: None, rounds_up }
    }

    fn with<U>(self, value: U) -> Reading<U> {
        let Reading { kind, digits, flaw, offset, instant, rounds_up, .. } = self;
        Reading { value, kind, digits, flaw, offset, instant, rounds_up }
    }

    fn carry(&self, mode: SqlMode) -> i64 {
        (self.rounds_up && !mode.contains(SqlMode::TIME_TRUNCATE_FRACTIONAL)).into()
    }
}

impl Reading<DateTime> {
    /// Microseconds since 1970. Only the source can tell which is meant of an hour that occurs twice.
    pub fn instant(&self, zone: &TimeZone) -> i64 {
        self.instant.unwrap_or_else(|| zone.instant(self.value))
    }
}

#[derive(Clone, Copy, Default)]
struct Fraction {
    micros: u32,
    digits: u8,
    rounds_up: bool,
}

impl Fraction {
    fn of(value: Temporal) -> Fraction {
        Fraction { digits: value.digits, ..Fraction::default() }
    }
}

struct Scanner<'a>(&'a [u8]);

impl Scanner<'_> {
    fn skip(&mut self, unwanted: impl Fn(&u8) -> bool) -> usize {
        let count = self.0.iter().take_while(|byte| unwanted(byte)).count();
        self.0 = &self.0[count..];
        count
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    fn at_digit(&self) -> bool {
        self.0.first().is_some_and(u8::is_ascii_digit)
    }

    /// Up to `most` digits: their value, which saturates, and their count.
    fn number(&mut self, most: usize) -> (u32, usize) {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        let value = digits
            .iter()
            .fold(0u32, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        (value, count)
    }

    fn fraction(&mut self) -> Fraction {
        if !self.eat(b'.') {
            return Fraction::default();
        }
        let (value, count) = self.number(MAX_DIGITS.into());
        let rounds_up = matches!(self.0.first(), Some(b'5'..=b'9'));
        self.skip(u8::is_ascii_digit);
        Fraction { micros: value * 10u32.pow(6 - count as u32), digits: count as u8, rounds_up }
    }

    fn junk(&self) -> Option<Fault> {
        (!self.0.iter().all(is_space)).then_some(Fault::Malformed)
    }
}

/// The year that two digits stand for.
pub fn full_year(year: u32) -> u32 {
    year + if year < 70 { 2000 } else { 1900 }
}

/// A date and perhaps a time, from a string or a number. Only the fields' ranges are checked.
pub fn scan_date_time(source: Datum<'_>) -> Result<Reading<DateTime>, Fault> {
    let reading = match source {
        Datum::Bytes(_) | Datum::Member(..) => source.with_text(|text| date_time_of_text(text, false))?,
        _ => date_time_of_number(source)?,
    };
    if reading.value.is_in_range() { Ok(reading) } else { Err(Fault::Malformed) }
}

/// With `needs_time`, a date alone is refused, since `10:11:12` could be one.
fn date_time_of_text(text: &[u8], needs_time: bool) -> Result<Reading<DateTime>, Fault> {
    let mut input = Scanner(text);
    input.skip(is_space);
    let run = input.0.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'T')).count();
    let is_compact = matches!(input.0.get(run), None | Some(b'.'));
    let compact_year = if matches!(run, 4 | 8 | 14..) { 4 } else { 2 };
    let (mut fields, mut count, mut year_digits, mut is_parted) = ([0; 6], 0, 0, is_compact);
    while count < fields.len() && input.at_digit() {
        let width = if count == 0 { compact_year } else { 2 };
        let (value, digits) = input.number(if is_compact { width } else { usize::MAX });
        year_digits = if count == 0 { digits } else { year_digits };
        fields[count] = value;
        count += 1;
        if count == 3 && input.eat(b'T') {
            is_parted = true;
        } else if count < fields.len() {
            input.skip(u8::is_ascii_punctuation);
            if input.0.first().is_some_and(is_space) {
                if count != 3 && input.junk().is_some() {
                    return Err(Fault::Malformed);
                }
                is_parted = true;
                input.skip(|byte| is_space(byte) || byte.is_ascii_punctuation());
            }
        }
    }
    if count < 3 || (needs_time && (count == 3 || !is_parted)) {
        return Err(Fault::Malformed);
    }
    let fraction = input.fraction();
    let mut offset = None;
    if let [b'+' | b'-', ..] = input.0 {
        let written = std::mem::take(&mut input.0).trim_ascii_end();
        offset = Some(
            read_offset(written)
                .filter(|_| written.len() == 6 && written != b"-00:00")
                .ok_or(Fault::Malformed)?,
        );
    }
    let [year, month, day, hour, minute, second] = fields;
    let year = if year_digits == 2 && fields != [0; 6] { full_year(year) } else { year };
    let value = DateTime { year, month, day, hour, minute, second, micros: fraction.micros };
    let kind = if count == 3 { TemporalKind::Date } else { TemporalKind::DateTime };
    Ok(Reading { flaw: input.junk(), offset, ..Reading::of(value, kind, fraction) })
}

/// The sign, whole part and fraction of a number.
fn split_number(number: Datum<'_>) -> Result<(bool, u64, Fraction), Fault> {
    if let Some(integer) = number.as_integer() {
        return Ok((integer < 0, integer.unsigned_abs() as u64, Fraction::default()));
    }
    let exact =
        number.as_decimal().or_else(|| Decimal::from_f64(number.as_f64()?)).ok_or(Fault::OutOfRange)?;
    let whole = u64::try_from(exact.to_integer(Rounding::TowardZero).unsigned_abs()).unwrap_or(u64::MAX);
    let text = exact.text();
    let mut input = Scanner(&text);
    input.skip(|&byte| byte != b'.');
    Ok((exact.sign().is_lt(), whole, input.fraction()))
}

fn date_time_of_number(number: Datum<'_>) -> Result<Reading<DateTime>, Fault> {
    let (negative, whole, fraction) = split_number(number)?;
    let (date, time, kind) = match whole {
        _ if negative => return Err(Fault::OutOfRange),
        0..=99_991_231 => (whole, 0, TemporalKind::Date),
        101_000_000..=99_999_999_999_999 => (whole / 1_000_000, whole % 1_000_000, TemporalKind::DateTime),
        _ => return Err(Fault::Malformed),
    };
    let (date, time) = (date as u32, time as u32);
    let year = match date {
        0 => 0,
        101..=691_231 | 700_101..=991_231 => full_year(date / 10_000),
        1..=100 | 691_232..=700_100 => return Err(Fault::Malformed),
        _ => date / 10_000,
    };
    let fraction = if kind == TemporalKind::Date { Fraction::default() } else { fraction };
    let [[month, day], [minute, second]] = [date, time].map(|digits| [digits / 100 % 100, digits % 100]);
    let value = DateTime { year, month, day, hour: time / 10_000, minute, second, micros: fraction.micros };
    Ok(Reading::of(value, kind, fraction))
}

/// Any value but NULL as a date and time in the session's zone. A TIME counts from the start of today.
pub fn read_date_time(
    source: Datum<'_>,
    rules: DateRules,
    clock: &dyn Clock,
) -> Result<Reading<DateTime>, Fault> {
    let source = crate::json::temporal_source(source);
    let reading = match source {
        Datum::Temporal(time) if time.kind == TemporalKind::Time => {
            let value = clock.local_now().date().plus_micros(time.packed).ok_or(Fault::OutOfRange)?;
            Reading::of(value, TemporalKind::DateTime, Fraction::of(time))
        }
        Datum::Temporal(value) => {
            let local = value.in_zone(clock.time_zone());
            let instant = (value.kind == TemporalKind::Timestamp).then(|| value.fields().to_micros());
            Reading { instant, ..Reading::of(local.fields(), local.kind, Fraction::of(local)) }
        }
        _ => scan_date_time(source)?,
    };
    if !reading.value.obeys(rules) {
        let is_number = !matches!(source, Datum::Bytes(_) | Datum::Temporal(_));
        return Err(if is_number && !reading.value.has_zero_date() {
            Fault::Malformed
        } else {
            Fault::OutOfRange
        });
    }
    settled(reading, clock).ok_or(Fault::OutOfRange)
}

/// Applies the rounding of a seventh digit, and the offset.
fn settled(mut reading: Reading<DateTime>, clock: &dyn Clock) -> Option<Reading<DateTime>> {
    let mut value = reading.value;
    if reading.carry(clock.sql_mode()) != 0 {
        value = match value.time_of_day() + 1 {
            DAY => value.plus_micros(1)?,
            time => value.at(time),
        };
    }
    if let Some(offset) = reading.offset {
        reading.instant = Some(TimeZone::Offset(offset).instant(value));
        value = TimeZone::Offset(offset).convert(value, clock.time_zone())?;
    }
    Some(reading.with(value))
}

/// A date with a time, if the source of a TIME is written as one.
fn full_date_time(source: Datum<'_>) -> Option<Reading<DateTime>> {
    let reading = match source {
        Datum::Bytes(text) if text.trim_ascii_start().len() >= 12 => date_time_of_text(text, true).ok()?,
        _ if source.as_f64()? >= 1e10 => date_time_of_number(source).ok()?,
        _ => return None,
    };
    reading.value.is_in_range().then_some(reading)
}

/// A TIME from a string or a number. One that is too long is cut to the longest there is.
pub fn scan_time(source: Datum<'_>) -> Result<Reading<i64>, Fault> {
    if let Some(reading) = full_date_time(source) {
        return Ok(reading.with(reading.value.time_of_day()));
    }
    let unpacked = |digits: u64| [digits / 10_000, digits / 100 % 100, digits % 100];
    let (negative, [hours, minutes, seconds], fraction, junk) = match source {
        Datum::Member(..) => return source.with_text(|text| scan_time(Datum::Bytes(text))),
        Datum::Bytes(text) => {
            let mut input = Scanner(text);
            input.skip(is_space);
            let negative = input.eat(b'-');
            let (first, digits) = input.number(usize::MAX);
            if first == u32::MAX || (digits == 0 && !matches!(input.0, [b'.' | b':', b'0'..=b'9', ..])) {
                return Err(Fault::Malformed);
            }
            input.skip(is_space);
            let days_follow = input.at_digit() && input.0.len() > 1;
            let hours = if days_follow {
                u64::from(first) * 24 + u64::from(input.number(usize::MAX).0)
            } else {
                first.into()
            };
            let mut next = || {
                let follows = matches!(input.0, [b':', b'0'..=b'9', ..]) && input.eat(b':');
                follows.then(|| u64::from(input.number(usize::MAX).0))
            };
            let fields = match next() {
                None if !days_follow => unpacked(hours),
                minutes => [hours, minutes.unwrap_or(0), next().unwrap_or(0)],
            };
            (negative, fields, input.fraction(), input.junk())
        }
        _ => {
            let (negative, whole, fraction) = split_number(source)?;
            (negative, if whole > 8_385_959 { [839, 0, 0] } else { unpacked(whole) }, fraction, None)
        }
    };
    if minutes.max(seconds) > 59 {
        return Err(Fault::OutOfRange);
    }
    let length = hours.min(839) as i64 * HOUR
        + minutes as i64 * MINUTE
        + seconds as i64 * SECOND
        + i64::from(fraction.micros);
    let flaw = if length > MAX_TIME { Some(Fault::OutOfRange) } else { junk };
    let value = length.min(MAX_TIME) * if negative { -1 } else { 1 };
    Ok(Reading { flaw, ..Reading::of(value, TemporalKind::Time, fraction) })
}

/// Any value but NULL as a TIME. A date gives its time of day.
pub fn read_time(source: Datum<'_>, clock: &dyn Clock) -> Result<Reading<i64>, Fault> {
    let source = crate::json::temporal_source(source);
    if let Datum::Temporal(value) = source {
        let local = value.in_zone(clock.time_zone());
        let time = if local.kind == TemporalKind::Time { local.packed } else { local.fields().time_of_day() };
        return Ok(Reading::of(time, local.kind, Fraction::of(local)));
    }
    if let Some(reading) = full_date_time(source) {
        return settled(reading, clock).map(|it| it.with(it.value.time_of_day())).ok_or(Fault::OutOfRange);
    }
    let reading = scan_time(source)?;
    let carry = reading.carry(clock.sql_mode()) * if reading.value < 0 { -1 } else { 1 };
    Ok(reading.with((reading.value + carry).clamp(-MAX_TIME, MAX_TIME)))
}
