//! Adding to dates and times, and the distances between them.

use varve_types::temporal::{
    DateTime, Interval, IntervalUnit, MAX_DIGITS, MAX_TIME, SECOND, TemporalKind, scan_date_time,
};
use varve_types::{Datum, Result, Rounding, SqlType, datetime_overflow};

use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::functions::{Function, call, function};
use crate::temporal::{self, digits_of};
use crate::{Expr, Settings, string};

/// The length that a date or a time claims when it is given as a string.
const TEXT_CHARS: u32 = 29;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("addtime", 2..=2, add_time_type, |a| add_time(a, 1)).shaped_by(1),
    function("date_add", 3..=3, shifted_type, |a| shifted(a, |interval| interval)),
    function("date_sub", 3..=3, shifted_type, |a| shifted(a, Interval::negated)),
    function("datediff", 2..=2, Binding::maybe_integer, |a| {
        Ok(Datum::Int(a.real_date(0)?.day_number() - a.real_date(1)?.day_number()))
    }),
    function("subtime", 2..=2, add_time_type, |a| add_time(a, -1)).shaped_by(1),
    function("timediff", 2..=2, |b| b.as_precise(TemporalKind::Time), time_difference)
        .shaped_by(0)
        .shaped_by(1),
    function("timestamp", 1..=2, |b| b.as_precise(TemporalKind::DateTime), timestamp)
        .shaped_by(0)
        .shaped_by(1),
    function("timestampdiff", 3..=3, |b| b.unit().and_then(|_| b.maybe_integer()), difference),
];

/// `date + INTERVAL amount unit`, or with `subtract`, `date - INTERVAL amount unit`.
pub fn add_interval(
    date: Expr,
    amount: Expr,
    unit: IntervalUnit,
    subtract: bool,
    settings: Settings,
) -> Result<Expr> {
    let unit = string(unit.name().into(), settings.collation);
    call(if subtract { "date_sub" } else { "date_add" }, vec![date, amount, unit], settings)
}

fn text_type(call: &mut Binding) -> Result<SqlType> {
    call.maybe_null(SqlType::Char { chars: TEXT_CHARS, collation: call.settings.collation })
}

fn shifted_type(call: &mut Binding) -> Result<SqlType> {
    let (unit, amount) = (call.unit()?, &call.args[1]);
    let added_digits = match unit.fields() {
        [SECOND] if !amount.ty.is_string() => digits_of(amount),
        fields if fields == [SECOND] || unit.has_micros() => MAX_DIGITS,
        _ => 0,
    };
    let SqlType::Temporal { kind, digits } = call.args[0].ty else { return text_type(call) };
    let kind = match kind {
        TemporalKind::Date if !unit.has_time() => kind,
        TemporalKind::Time if !unit.has_date() || unit.has_micros() => kind,
        _ => TemporalKind::DateTime,
    };
    call.maybe_null(kind.with_digits(digits.max(added_digits)))
}

fn overflow(args: &Arguments<'_, '_>, field: &str) -> Stop {
    args.cx.diagnostics.warn(datetime_overflow(field)).map_or_else(Stop::from, |()| Stop::Null)
}

fn interval(args: &Arguments<'_, '_>, unit: IntervalUnit) -> Outcome<Interval> {
    match unit.fields() {
        [SECOND] => Ok(Interval::Micros(args.seconds(1, Rounding::TowardZero)?)),
        [_] => Ok(unit.times(args.integer(1)?)),
        _ => unit.read(args.text(1)?).ok_or_else(|| overflow(args, "date_add_interval")),
    }
}

fn shifted<'a>(args: &Arguments<'_, 'a>, signed: fn(Interval) -> Interval) -> Outcome<Datum<'a>> {
    let unit = args.unit()?;
    if args.ty.temporal_kind() == Some(TemporalKind::Time) {
        let (start, Interval::Micros(micros)) = (args.time(0)?, signed(interval(args, unit)?)) else {
            return Err(Stop::Null);
        };
        let end = start.checked_add(micros).filter(|end| (-MAX_TIME..=MAX_TIME).contains(end));
        return args.time_result(end.ok_or_else(|| overflow(args, "time"))?);
    }
    let start = args.read_real(args.value(0)?)?;
    let end =
        signed(interval(args, unit)?).added_to(start.value).ok_or_else(|| overflow(args, "datetime"))?;
    Ok(args.date_result(end, if unit.has_time() { TemporalKind::DateTime } else { start.kind }))
}

fn add_time_type(call: &mut Binding) -> Result<SqlType> {
    match call.args[0].ty.temporal_kind() {
        Some(TemporalKind::Time) => call.as_precise(TemporalKind::Time),
        Some(_) => call.as_precise(TemporalKind::DateTime),
        None => text_type(call),
    }
}

/// An argument that is taken for a date and time if it looks like one, and otherwise for a time.
enum Moment {
    Time(i64),
    Date(DateTime, TemporalKind),
}

fn moment(args: &Arguments<'_, '_>, index: usize) -> Outcome<Moment> {
    let value = args.value(index)?;
    let reading = temporal::time(value, args.cx)?.ok_or(Stop::Null)?;
    Ok(match (reading.kind, value) {
        (TemporalKind::Time, _) => Moment::Time(reading.value),
        (kind, Datum::Temporal(date)) => Moment::Date(date.fields(), kind),
        (kind, _) => Moment::Date(scan_date_time(value).map_err(|_| Stop::Null)?.value, kind),
    })
}

/// The second argument, which must have no date.
fn addend(args: &Arguments<'_, '_>) -> Outcome<i64> {
    match moment(args, 1)? {
        Moment::Time(time) => Ok(time),
        Moment::Date(..) => Err(Stop::Null),
    }
}

fn plus_time<'a>(args: &Arguments<'_, 'a>, start: DateTime, sign: i64) -> Outcome<Datum<'a>> {
    let time = addend(args)?;
    let end = start.plus_micros(sign * time).ok_or_else(|| overflow(args, "add_time"))?;
    if end.has_zero_date() { Err(Stop::Null) } else { Ok(args.date_result(end, TemporalKind::DateTime)) }
}

fn add_time<'a>(args: &Arguments<'_, 'a>, sign: i64) -> Outcome<Datum<'a>> {
    match moment(args, 0)? {
        Moment::Date(start, _) => plus_time(args, start, sign),
        Moment::Time(start) => args.time_result(start + sign * addend(args)?),
    }
}

fn timestamp<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    match args.count() {
        1 => Ok(temporal::cast(args.value(0)?, TemporalKind::DateTime, args.result_digits(), args.cx)?),
        _ => plus_time(args, args.any_date(0)?, 1),
    }
}

/// NULL unless the two are of one kind.
fn time_difference<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let has_date =
        args.exprs.iter().any(|arg| arg.ty.temporal_kind().is_some_and(|kind| kind != TemporalKind::Time));
    let read = |index: usize| match args.exprs[index].ty.temporal_kind() {
        None if has_date => {
            args.read_real(args.value(index)?).map(|date| Moment::Date(date.value, date.kind))
        }
        _ => moment(args, index),
    };
    match (read(0)?, read(1)?) {
        (Moment::Time(end), Moment::Time(start)) => args.time_result(end - start),
        (Moment::Date(end, kind), Moment::Date(start, other)) if kind == other => {
            args.time_result(end.to_micros() - start.to_micros())
        }
        _ => Err(Stop::Null),
    }
}

/// How many whole units lie from the first argument to the second.
fn difference<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (unit, start, end) = (args.unit()?, args.real_date(0)?, args.real_date(1)?);
    let amount = if unit.counts_months() {
        let month = |at: DateTime| i64::from(at.year * 12 + at.month);
        let within = |at: DateTime| (at.day, at.time_of_day());
        let (early, late) = (start.min(end), start.max(end));
        let months = month(late) - month(early) - i64::from(within(late) < within(early));
        if end < start { -months } else { months }
    } else {
        end.to_micros() - start.to_micros()
    };
    Ok(Datum::Int(amount / unit.fields()[0]))
}
