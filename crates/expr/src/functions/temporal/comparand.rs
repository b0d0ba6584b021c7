//! A constant that is compared with a date, a time or a YEAR.
//!
//! It is converted once, to a value on the same scale as what it is compared with. So a row costs a
//! comparison of integers, and an index can be probed with the very value that a filter would use.

use varve_types::temporal::{
    DateRules, DateTime, MAX_DIGITS, MAX_TIME, SECOND, Temporal, TemporalKind, TimeZone, delimiter_warning,
    full_year, read_date_time, read_time, round_micros,
};
use varve_types::{Datum, Error, Level, Result, Rounding, SqlType, Value};

use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::functions::{Function, function};
use crate::temporal;
use crate::{Expr, Kind, constant, convert};

/// The second argument of these is the name of the other side's type.
static REQUIRED_DATE: Function = function("as_date", 2..=2, Binding::integer, |a| date(a, true));
static DATE: Function = function("as_date_or_zero", 2..=2, Binding::integer, |a| date(a, false));
static TIME: Function = function("as_time", 2..=2, Binding::integer, time);
static YEAR: Function = function("as_year", 2..=2, Binding::integer, year);

/// `value`, made ready for comparing with `other`. If `required`, a string that is no date is an error;
/// otherwise it counts as the zero date.
pub(crate) fn comparand(value: Expr, other: &Expr, required: bool) -> Expr {
    let is_column = matches!(other.kind, Kind::Column(_));
    let given = value.ty.temporal_kind();
    let is_constant = || value.ty != SqlType::Null && value.is_constant();
    let (function, ty) = match other.ty {
        // As in MySQL, a string loses its time beside a DATE if neither is a constant.
        SqlType::DATE if required && value.ty.is_string() && !is_constant() && !other.is_constant() => {
            (&DATE, SqlType::DATE)
        }
        SqlType::Temporal { .. } | SqlType::Year if !is_constant() => return value,
        SqlType::Year if is_column && (value.ty.is_integer() || value.ty.is_string()) => {
            (&YEAR, SqlType::BIGINT)
        }
        SqlType::Temporal { kind, .. } if given == Some(kind) => return value,
        SqlType::Temporal { kind: TemporalKind::Time, .. } if is_column && given.is_none() => {
            (&TIME, other.ty)
        }
        SqlType::Temporal { kind, .. }
            if kind != TemporalKind::Time && (is_column || value.ty.is_string()) =>
        {
            let scale = if kind == TemporalKind::Timestamp { kind } else { TemporalKind::DateTime };
            (if required { &REQUIRED_DATE } else { &DATE }, scale.with_digits(MAX_DIGITS))
        }
        _ => return value,
    };
    let name = other.ty.temporal_kind().map_or("year", TemporalKind::name);
    through(function, value, name, ty)
}

/// A string as a DATETIME, which is the zero one if the string is no date.
pub(crate) fn as_date_time(value: Expr) -> Expr {
    through(&DATE, value, "datetime", TemporalKind::DateTime.with_digits(MAX_DIGITS))
}

fn through(function: &'static Function, value: Expr, name: &str, ty: SqlType) -> Expr {
    let nullable = value.nullable;
    let args = vec![value, constant(Value::Bytes(name.into()))];
    Expr::new(Kind::Call { function, args, collation: None }, ty, nullable)
}

pub(crate) fn is_comparand(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Call { function, .. } if [&REQUIRED_DATE, &DATE, &TIME].contains(&function))
}

fn warn_once(args: &Arguments<'_, '_>, warning: Error) -> Result<()> {
    let diagnostics = args.cx.diagnostics;
    let is_repeat =
        !diagnostics.is_strict() && args.exprs[0].is_constant() && diagnostics.just_raised(&warning);
    if is_repeat { Ok(()) } else { diagnostics.warn(warning) }
}

fn date<'a>(args: &Arguments<'_, 'a>, required: bool) -> Outcome<Datum<'a>> {
    let (value, session) = (args.present(0)?, args.cx.session);
    let is_text = matches!(value, Datum::Bytes(_) | Datum::Member(..));
    let rules = if is_text { DateRules::of(session.sql_mode()) } else { DateRules::ANY };
    let reading = read_date_time(value, rules, session).ok();
    if reading.is_none_or(|reading| reading.flaw.is_some()) {
        let name = args.value(1)?.to_text();
        if reading.is_none() && is_text && required && !args.cx.diagnostics.is_strict() {
            return Err(temporal::wrong_value(&name.to_ascii_uppercase(), value).into());
        }
        warn_once(args, temporal::incorrect(if name == "date" { "date" } else { "datetime" }, value))?;
    }
    let oddity = reading.and_then(|reading| delimiter_warning(value, reading.kind, 1));
    if let Some(warning) = oddity.filter(|warning| !args.cx.diagnostics.just_raised(warning)) {
        args.cx.diagnostics.push(Level::Warning, warning);
    }
    let kind = args.ty.temporal_kind().ok_or(Stop::Null)?;
    let at = match reading {
        Some(reading)
            if kind == TemporalKind::Timestamp
                && reading.value.obeys(DateRules::REAL)
                && reading.value.year > 0 =>
        {
            TimeZone::utc().local(reading.instant(session.time_zone())).unwrap_or(reading.value)
        }
        Some(reading) => reading.value,
        None if is_text => DateTime::default(),
        None => beside_digits(
            convert::to_decimal(value, args.cx)?.to_integer(Rounding::Floor),
            args.text(1)? == b"date",
        ),
    };
    Ok(Datum::Temporal(Temporal::new(kind, MAX_DIGITS, at)))
}

/// For a number that is no date, a value that equals no date and falls among them as its digits do.
fn beside_digits(number: i128, is_date: bool) -> DateTime {
    let digits = number.clamp(0, 99_999_999_999_999) as u64
        * if is_date && number < 100_000_000 { 1_000_000 } else { 1 };
    let mut overflowed = false;
    let [month, day, hour, minute, second] =
        [(8, 15), (6, 31), (4, 31), (2, 63), (0, 63)].map(|(place, most)| {
            let field = (digits / 10u64.pow(place) % 100) as u32;
            overflowed |= field > most;
            if overflowed { most } else { field }
        });
    DateTime { year: (digits / 10u64.pow(10)) as u32, month, day, hour, minute, second, micros: 1 }
}

fn time<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let value = args.present(0)?;
    let reading = read_time(value, args.cx.session).ok();
    if reading.is_none_or(|reading| reading.flaw.is_some()) {
        warn_once(args, temporal::incorrect("time", value))?;
    }
    // What is no time must equal none. As in MySQL, any other is rounded as the column would store it.
    let (micros, digits) = (reading.map_or(MAX_TIME + SECOND, |reading| reading.value), args.result_digits());
    Ok(Datum::Temporal(Temporal::time(round_micros(micros, digits, args.cx.session.sql_mode()), digits)))
}

fn year<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let value = args.present(0)?;
    Ok(Datum::Int(match convert::to_integer(value, args.cx)? {
        0 if !matches!(value, Datum::Bytes(text) if text.len() != 4) => 0,
        year @ 0..=99 => full_year(year as u32).into(),
        year => year.min(i64::MAX.into()) as i64,
    }))
}
