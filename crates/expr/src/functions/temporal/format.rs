//! Writing dates and times by a format.

use std::io::Write;

use varve_types::temporal::{DateTime, MAX_DIGITS, Temporal, TemporalKind, WeekMode};
use varve_types::{Charset, Collation, Datum, Result, SqlType};

use super::locale::Locale;
use super::scan;
use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::functions::{Function, function};

/// No two characters of a format give more than twenty.
const GROWTH: usize = 10;
/// The most bytes that one specifier gives.
const FIELD_BYTES: usize = 8 * GROWTH;

/// Each standard's format for a date and for a time.
const STANDARDS: [(&str, &str, &str); 5] = [
    ("USA", "%m.%d.%Y", "%h:%i:%s %p"),
    ("JIS", "%Y-%m-%d", "%H:%i:%s"),
    ("ISO", "%Y-%m-%d", "%H:%i:%s"),
    ("EUR", "%d.%m.%Y", "%H.%i.%s"),
    ("INTERNAL", "%Y%m%d", "%H%i%s"),
];

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("date_format", 2..=2, text_type, |a| formatted(a, a.any_date(0)?, None)),
    function("get_format", 2..=2, |b| b.ascii(17), standard),
    function("str_to_date", 2..=2, scan::result_type, scan::str_to_date).shaped_by(1),
    function("time_format", 2..=2, text_type, time_format),
];

pub(super) fn text_type(call: &mut Binding) -> Result<SqlType> {
    let chars = call.chars([1]);
    // A parameter claims nearly all that a VARCHAR can hold, which must not make the result a TEXT.
    call.localized((chars * GROWTH as u64).min(chars.max(1024)))
}

fn standard<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let name = args.text(1)?;
    let found = STANDARDS.iter().find(|standard| standard.0.as_bytes().eq_ignore_ascii_case(name));
    let &(name, date, time) = found.ok_or(Stop::Null)?;
    args.string(match (args.text(0)?, name) {
        (b"DATE", _) => date,
        (b"TIME", _) => time,
        (_, "USA" | "EUR") => "%Y-%m-%d %H.%i.%s",
        (_, "INTERNAL") => "%Y%m%d%H%i%s",
        _ => "%Y-%m-%d %H:%i:%s",
    })
}

fn time_format<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let time = Temporal::time(args.time(0)?, MAX_DIGITS);
    formatted(args, time.fields(), Some(time))
}

/// By the format in argument 1. `time` is the TIME that `at` stands for, if it does.
pub(super) fn formatted<'a>(
    args: &Arguments<'_, 'a>,
    at: DateTime,
    time: Option<Temporal>,
) -> Outcome<Datum<'a>> {
    let format = Some(args.text(1)?).filter(|format| !format.is_empty()).ok_or(Stop::Null)?;
    let specifiers = format.iter().filter(|&&byte| byte == b'%').count();
    let mut out = args.buffer(format.len() + specifiers * FIELD_BYTES + 1)?;
    let (locale, charset) =
        (args.locale(2)?, args.ty.collation().map_or(Charset::Binary, Collation::charset));
    if time.is_some_and(Temporal::is_negative) {
        out.push(b'-');
    }
    let kind = if time.is_some() { TemporalKind::Time } else { TemporalKind::DateTime };
    let mut bytes = format.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte == b'%').then(|| bytes.next()).flatten() {
            Some(specifier) => {
                let mut field = [0; FIELD_BYTES];
                let mut free = &mut field[..];
                write_field(&mut free, specifier, at, kind, locale).ok_or(Stop::Null)?;
                let unused = free.len();
                let from = if specifier.is_ascii() { Charset::Utf8mb4 } else { charset };
                out.extend_from_slice_copy(&charset.convert(&field[..field.len() - unused], from).text);
            }
            None => out.push(byte),
        }
    }
    Ok(Datum::Bytes(out.into_bump_slice()))
}

/// `None` if the value lacks the field.
fn write_field(
    out: &mut impl Write,
    specifier: u8,
    at: DateTime,
    kind: TemporalKind,
    locale: Locale,
) -> Option<()> {
    let DateTime { year, month, day, hour, minute, second, micros } = at;
    let dated = || (kind != TemporalKind::Time).then_some(at);
    let weekday = || dated().filter(|_| year | month != 0).map(DateTime::weekday);
    let week = |mode| dated().map(|at| at.week(WeekMode::numbered(mode)));
    let (hour12, half) = ((hour + 11) % 12 + 1, if hour % 24 < 12 { "AM" } else { "PM" });
    let written = match specifier {
        b'a' | b'W' => write!(out, "{}", locale.weekday(weekday()?, specifier == b'a')),
        b'b' | b'M' => write!(out, "{}", locale.month(month, specifier == b'b')?),
        b'c' => write!(out, "{month}"),
        b'D' => {
            let suffix = ["th", "st", "nd", "rd"].get(dated()?.day as usize % 10).filter(|_| day / 10 != 1);
            write!(out, "{day}{}", suffix.unwrap_or(&"th"))
        }
        b'd' => write!(out, "{day:02}"),
        b'e' => write!(out, "{day}"),
        b'f' => write!(out, "{micros:06}"),
        b'H' => write!(out, "{hour:02}"),
        b'h' | b'I' => write!(out, "{hour12:02}"),
        b'i' => write!(out, "{minute:02}"),
        b'j' => write!(out, "{:03}", dated()?.day_of_year()),
        b'k' => write!(out, "{hour}"),
        b'l' => write!(out, "{hour12}"),
        b'm' => write!(out, "{month:02}"),
        b'p' => write!(out, "{half}"),
        b'r' => write!(out, "{hour12:02}:{minute:02}:{second:02} {half}"),
        b'S' | b's' => write!(out, "{second:02}"),
        b'T' => write!(out, "{hour:02}:{minute:02}:{second:02}"),
        b'U' => write!(out, "{:02}", week(0)?.1),
        b'u' => write!(out, "{:02}", week(1)?.1),
        b'V' => write!(out, "{:02}", week(2)?.1),
        b'v' => write!(out, "{:02}", week(3)?.1),
        b'w' => write!(out, "{}", (weekday()? + 1) % 7),
        b'X' => write!(out, "{:04}", week(2)?.0),
        b'x' => write!(out, "{:04}", week(3)?.0),
        b'Y' => write!(out, "{year:04}"),
        b'y' => write!(out, "{:02}", year % 100),
        other => out.write_all(&[other]),
    };
    written.ok()
}
