//! STR_TO_DATE: reading a date or a time by a format.

use varve_types::temporal::{DAY, DateRules, DateTime, MAX_DIGITS, TemporalKind, WeekMode, full_year};
use varve_types::{Datum, Error, Result, SqlType};

use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::temporal;

/// Names are read in English, whatever the locale.
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// A format's plain bytes, and with `true` its specifiers.
fn items(format: &[u8]) -> impl Iterator<Item = (bool, u8)> {
    let mut bytes = format.iter().copied();
    std::iter::from_fn(move || {
        let byte = bytes.next()?;
        Some(
            (byte == b'%')
                .then(|| bytes.next())
                .flatten()
                .map_or((false, byte), |specifier| (true, specifier)),
        )
    })
}

pub(super) fn result_type(call: &mut Binding) -> Result<SqlType> {
    let format = call.known_text(1).unwrap_or(b"%Y%f");
    let has = |specifiers: &[u8]| items(format).any(|(special, byte)| special && specifiers.contains(&byte));
    let kind = match (has(b"MVUXYWabcjmvuxyw"), has(b"HISThiklrsf")) {
        (true, true) => TemporalKind::DateTime,
        (false, true) => TemporalKind::Time,
        _ => TemporalKind::Date,
    };
    call.maybe_null(kind.with_digits(if has(b"f") { MAX_DIGITS } else { 0 }))
}

pub(super) fn str_to_date<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (text, format) = (args.text(0)?, args.text(1)?);
    let kind = args.ty.temporal_kind().ok_or(Stop::Null)?;
    let rules = DateRules::of(args.cx.session.sql_mode());
    let is_allowed = |at: &DateTime| {
        kind == TemporalKind::Time
            || (at.obeys(rules) && (rules.zero_date || at.year.min(at.month).min(at.day) > 0))
    };
    let mut scanner = Scanner { rest: text, ..Scanner::default() };
    let Some(at) = scanner.follow(format).and_then(|()| scanner.finish()).filter(is_allowed) else {
        let message = format!(
            "Incorrect datetime value: '{:.128}' for function str_to_date",
            Datum::Bytes(text).to_text()
        );
        args.cx.diagnostics.warn(Error::new(1411, "HY000", message))?;
        return Err(Stop::Null);
    };
    if !scanner.rest.trim_ascii().is_empty() {
        args.cx.diagnostics.warn(temporal::truncated(kind, Datum::Bytes(text)))?;
    }
    match kind {
        TemporalKind::Time => args.time_result(i64::from(at.day) * DAY + at.time_of_day()),
        _ => Ok(args.date_result(at, kind)),
    }
}

#[derive(Default)]
struct Scanner<'t> {
    rest: &'t [u8],
    at: DateTime,
    has_short_hour: bool,
    is_afternoon: bool,
    day_of_year: u32,
    /// Monday is 0.
    weekday: Option<u32>,
    /// Each with the specifier that gave it.
    week: Option<(u8, u32)>,
    week_year: Option<(u8, u32)>,
}

impl Scanner<'_> {
    /// Text that ends early leaves the other fields zero.
    fn follow(&mut self, format: &[u8]) -> Option<()> {
        for (special, byte) in items(format) {
            self.rest = self.rest.trim_ascii_start();
            match special {
                _ if self.rest.is_empty() => break,
                true => self.field(byte)?,
                false if byte.is_ascii_whitespace() => {}
                false => self.rest = self.rest.strip_prefix(&[byte])?,
            }
        }
        Some(())
    }

    fn take(&mut self, most: usize, wanted: fn(&u8) -> bool) -> &[u8] {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.iter().take(most).take_while(|byte| wanted(byte)).count());
        taken
    }

    /// The value and the count of up to `most` digits.
    fn digits(&mut self, most: usize) -> Option<(u32, usize)> {
        let digits = self.take(most, u8::is_ascii_digit);
        Some((str::from_utf8(digits).ok()?.parse().ok()?, digits.len()))
    }

    fn number(&mut self, most: usize) -> Option<u32> {
        self.digits(most).map(|(value, _)| value)
    }

    /// The place of the only name whose first `chars` letters start with the next word.
    fn name(&mut self, names: &[&str], chars: usize) -> Option<u32> {
        let word = self.take(usize::MAX, u8::is_ascii_alphabetic);
        let starts =
            |name: &str| name.as_bytes().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let mut places = (0..).zip(names).filter(|(_, name)| word.len() <= chars && starts(name));
        places.next().filter(|_| places.next().is_none()).map(|(place, _)| place)
    }

    fn field(&mut self, specifier: u8) -> Option<()> {
        match specifier {
            b'Y' => {
                self.at.year =
                    self.digits(4).map(|(year, count)| if count <= 2 { full_year(year) } else { year })?
            }
            b'y' => self.at.year = full_year(self.number(2)?),
            b'm' | b'c' => self.at.month = self.number(2)?,
            b'M' => self.at.month = self.name(&MONTHS, usize::MAX)? + 1,
            b'b' => self.at.month = self.name(&MONTHS, 3)? + 1,
            b'd' | b'e' => self.at.day = self.number(2)?,
            b'D' => {
                self.at.day = self.number(2)?;
                self.take(2, |_| true);
            }
            b'H' | b'k' => self.at.hour = self.number(2)?,
            b'h' | b'I' | b'l' => (self.at.hour, self.has_short_hour) = (self.number(2)?, true),
            b'i' => self.at.minute = self.number(2)?,
            b'S' | b's' => self.at.second = self.number(2)?,
            b'f' => {
                self.at.micros = self.digits(6).map(|(value, count)| value * 10u32.pow(6 - count as u32))?
            }
            b'p' => {
                let half = self.take(2, |_| true).to_ascii_uppercase();
                self.is_afternoon =
                    [b"AM", b"PM"].iter().position(|it| half == *it).filter(|_| self.has_short_hour)? == 1;
            }
            b'r' => self.follow(b"%I:%i:%S %p")?,
            b'T' => self.follow(b"%H:%i:%S")?,
            b'W' => self.weekday = Some(self.name(&WEEKDAYS, usize::MAX)?),
            b'a' => self.weekday = Some(self.name(&WEEKDAYS, 3)?),
            b'w' => self.weekday = Some((self.number(1).filter(|&day| day < 7)? + 6) % 7),
            b'j' => self.day_of_year = self.number(3)?,
            b'U' | b'u' => self.week = Some((specifier, self.number(2).filter(|&week| week <= 53)?)),
            b'V' | b'v' => {
                self.week = Some((specifier, self.number(2).filter(|week| (1..=53).contains(week))?))
            }
            b'X' | b'x' => self.week_year = Some((specifier, self.number(4)?)),
            b'.' => _ = self.take(usize::MAX, u8::is_ascii_punctuation),
            b'@' => _ = self.take(usize::MAX, u8::is_ascii_alphabetic),
            b'#' => _ = self.take(usize::MAX, u8::is_ascii_digit),
            _ => return None,
        }
        Some(())
    }

    fn finish(&self) -> Option<DateTime> {
        let mut at = self.at;
        if self.has_short_hour {
            at.hour = Some(at.hour).filter(|hour| (1..=12).contains(hour))? % 12
                + 12 * u32::from(self.is_afternoon);
        }
        let mut day_number =
            (self.day_of_year > 0).then(|| DateTime { month: 1, day: self.day_of_year, ..at }.day_number());
        if let Some(((specifier, week), weekday)) = self.week.zip(self.weekday) {
            let year = match (specifier, self.week_year) {
                (b'V', Some((b'X', year))) | (b'v', Some((b'x', year))) => year,
                (b'U' | b'u', None) => at.year,
                _ => return None,
            };
            let from_monday = specifier.is_ascii_lowercase();
            let first = WeekMode::numbered(from_monday.into()).first_day(year.into());
            day_number =
                Some(first + 7 * (i64::from(week) - 1) + i64::from((weekday + u32::from(!from_monday)) % 7));
        }
        if let Some(number) = day_number {
            let DateTime { year, month, day, .. } = DateTime::from_day_number(number)?;
            at = DateTime { year, month, day, ..at };
        }
        at.is_in_range().then_some(at)
    }
}
