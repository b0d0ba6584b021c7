//! Taking dates and times apart, and putting them together.

use varve_types::temporal::{
    DAY, DateRules, DateTime, HOUR, MAX_DIGITS, MINUTE, Reading, SECOND, Temporal, TemporalKind, WeekMode,
    days_in_month, full_year, scan_date_time, scan_time,
};
use varve_types::{Datum, Result, Rounding, SqlType, datetime_overflow};

use crate::errors;
use crate::functions::arguments::{Arguments, Outcome, Stop, optional};
use crate::functions::binding::Binding;
use crate::functions::{Function, function};
use crate::temporal::{self, digits_of};

/// The longest name of a month or a weekday, in any locale.
const NAME_CHARS: u64 = 20;

/// A function of one date or time that gives an integer.
macro_rules! part {
    ($names:literal, |$args:ident| $value:expr) => {
        function($names, 1..=1, Binding::maybe_integer, |$args| Ok(Datum::Int($value.into())))
    };
}

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("date", 1..=1, Binding::maybe_date, cast),
    function("date_literal", 1..=1, |b| literal_type(b, TemporalKind::Date), cast).shaped_by(0),
    function(
        "dayname",
        1..=1,
        |b| b.localized(NAME_CHARS),
        |a| a.string(a.locale(1)?.weekday(a.real_date(0)?.weekday(), false)),
    ),
    part!("dayofmonth day", |a| a.any_date(0)?.day),
    part!("dayofweek", |a| (a.real_date(0)?.weekday() + 1) % 7 + 1),
    part!("dayofyear", |a| a.real_date(0)?.day_of_year()),
    function("extract", 2..=2, extract_type, extract),
    function("from_days", 1..=1, Binding::maybe_date, from_days),
    part!("hour", |a| a.time(0)?.abs() / HOUR),
    function("last_day", 1..=1, Binding::maybe_date, last_day),
    function("makedate", 2..=2, Binding::maybe_date, make_date),
    function("maketime", 3..=3, |b| time_of_seconds(b, 2), make_time),
    part!("microsecond", |a| a.time(0)?.abs() % SECOND),
    part!("minute", |a| a.time(0)?.abs() / MINUTE % 60),
    part!("month", |a| a.any_date(0)?.month),
    function("monthname", 1..=1, |b| b.localized(NAME_CHARS), month_name),
    function("period_add", 2..=2, Binding::integer, period_add),
    function("period_diff", 2..=2, Binding::integer, |a| {
        Ok(Datum::Int((months(a, 0)? - months(a, 1)?) as i64))
    }),
    part!("quarter", |a| a.any_date(0)?.month.div_ceil(3)),
    function(
        "sec_to_time",
        1..=1,
        |b| time_of_seconds(b, 0),
        |a| a.time_result(a.seconds(0, Rounding::HalfAwayFromZero)?),
    ),
    part!("second", |a| a.time(0)?.abs() / SECOND % 60),
    function("time", 1..=1, |b| b.as_precise(TemporalKind::Time), cast).shaped_by(0),
    function("time_literal", 1..=1, |b| literal_type(b, TemporalKind::Time), cast).shaped_by(0),
    part!("time_to_sec", |a| a.time(0)? / SECOND),
    function("timestamp_literal", 1..=1, |b| literal_type(b, TemporalKind::DateTime), cast).shaped_by(0),
    part!("to_days", |a| a.real_date(0)?.day_number()),
    part!("to_seconds", |a| a.real_date(0).map(|at| (at.day_number() * DAY + at.time_of_day()) / SECOND)?),
    function("week", 1..=2, week_type, |a| Ok(Datum::Int(a.real_date(0)?.week(week_mode(a)?).1))),
    part!("weekday", |a| a.real_date(0)?.weekday()),
    part!("weekofyear", |a| a.real_date(0)?.week(WeekMode::numbered(3)).1),
    function("year", 1..=1, |b| b.maybe_null(SqlType::Year), |a| Ok(Datum::UInt(a.any_date(0)?.year.into()))),
    function("yearweek", 1..=2, Binding::maybe_integer, year_week),
];

fn cast<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let kind = args.ty.temporal_kind().ok_or(Stop::Null)?;
    Ok(temporal::cast(args.value(0)?, kind, args.result_digits(), args.cx)?)
}

/// `DATE '2020-01-01'` and the like, which must be wholly of their kind.
fn literal_type(call: &mut Binding, kind: TemporalKind) -> Result<SqlType> {
    fn digits<T>(reading: Reading<T>, kind: TemporalKind) -> Option<u8> {
        (reading.kind == kind && reading.flaw.is_none()).then_some(reading.digits)
    }
    let text = Datum::Bytes(call.known_text(0).ok_or_else(|| errors::wrong_arguments(call.name))?);
    let rules = DateRules::of(call.settings.sql_mode);
    let digits = match kind {
        _ if text == Datum::Bytes(b"") => None,
        TemporalKind::Time => scan_time(text).ok().and_then(|time| digits(time, kind)),
        _ => scan_date_time(text)
            .ok()
            .filter(|date| date.value.obeys(rules))
            .and_then(|date| digits(date, kind)),
    };
    let digits = digits.ok_or_else(|| temporal::wrong_value(&kind.name().to_ascii_uppercase(), text))?;
    // Only an offset or a seventh digit can carry a literal out of the calendar.
    call.nullable = text.with_text(|text| text.starts_with(b"9999") || text.starts_with(b"000"))
        && kind == TemporalKind::DateTime;
    Ok(kind.with_digits(digits))
}

fn extract_type(call: &mut Binding) -> Result<SqlType> {
    if call.unit()?.name() == "WEEK" {
        call.pass_setting(1, call.settings.week_mode);
    }
    call.maybe_integer()
}

/// The digits of the unit's fields, joined.
fn extract<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let unit = args.unit()?;
    if !unit.has_time() {
        let at = if unit.name() == "WEEK" { args.real_date(0)? } else { args.any_date(0)? };
        return Ok(Datum::Int(match unit.name() {
            "WEEK" if args.count() > 2 => at.week(week_mode(args)?).1,
            "WEEK" => at.week(WeekMode::numbered(0)).1,
            "YEAR" => at.year.into(),
            "YEAR_MONTH" => (at.year * 100 + at.month).into(),
            "QUARTER" => at.month.div_ceil(3).into(),
            "MONTH" => at.month.into(),
            _ => at.day.into(),
        }));
    }
    let value = args.value(0)?;
    let time = temporal::time(value, args.cx)?.ok_or(Stop::Null)?;
    let day = match time.kind {
        TemporalKind::Time => 0,
        _ => temporal::date_time(value, DateRules::ANY, args.cx)?.map_or(0, |at| at.value.day),
    };
    let at = Temporal::time(time.value, MAX_DIGITS).fields();
    let digits = unit.fields().iter().fold(0, |digits, &field| match field {
        DAY => day.into(),
        HOUR => digits * 100 + i64::from(at.hour),
        MINUTE => digits * 100 + i64::from(at.minute),
        SECOND => digits * 100 + i64::from(at.second),
        _ => digits * SECOND + i64::from(at.micros),
    });
    Ok(Datum::Int(if time.value < 0 { -digits } else { digits }))
}

fn month_name<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    args.string(args.locale(1)?.month(args.any_date(0)?.month, false).ok_or(Stop::Null)?)
}

fn week_type(call: &mut Binding) -> Result<SqlType> {
    if call.args.len() == 1 {
        call.pass_setting(1, call.settings.week_mode);
    }
    call.maybe_integer()
}

fn week_mode(args: &Arguments<'_, '_>) -> Result<WeekMode> {
    let mode = if args.count() > 1 { optional(args.integer(1))? } else { None };
    Ok(WeekMode::numbered(mode.unwrap_or(0) as u8))
}

fn year_week<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (at, mut mode) = (args.real_date(0)?, week_mode(args)?);
    mode.spans_years = true;
    let (year, week) = at.week(mode);
    Ok(Datum::Int(year * 100 + week))
}

fn from_days<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    /// From here on MySQL gives the zero date, and NULL only just past the year 9999.
    const ABSURD_DAY: i128 = 3_652_500;
    let number = args.integer(0)?;
    let Some(date) =
        DateTime::from_day_number(if (0..ABSURD_DAY).contains(&number) { number as i64 } else { 0 })
    else {
        args.cx.diagnostics.warn(datetime_overflow("from_days"))?;
        return Err(Stop::Null);
    };
    Ok(args.date_result(date, TemporalKind::Date))
}

fn last_day<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let at = args.any_date(0)?;
    if at.month == 0 {
        args.cx
            .diagnostics
            .warn(temporal::incorrect("datetime", args.date_result(at, TemporalKind::Date)))?;
        return Err(Stop::Null);
    }
    Ok(args.date_result(DateTime { day: days_in_month(at.year, at.month), ..at }, TemporalKind::Date))
}

fn make_date<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (year @ 0..=9999, day @ 1..=0xFFFF_FFFF) = (args.integer(0)?, args.integer(1)?) else {
        return Err(Stop::Null);
    };
    let year = if year < 100 { full_year(year as u32) } else { year as u32 };
    let eve = DateTime { year, month: 1, ..DateTime::default() }.day_number();
    Ok(args.date_result(DateTime::from_day_number(eve + day as i64).ok_or(Stop::Null)?, TemporalKind::Date))
}

fn time_of_seconds(call: &mut Binding, index: usize) -> Result<SqlType> {
    let seconds = &call.args[index];
    call.maybe_null(TemporalKind::Time.with_digits(if seconds.ty.is_string() {
        MAX_DIGITS
    } else {
        digits_of(seconds)
    }))
}

fn make_time<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (hours, minutes @ 0..60, micros @ 0..=MINUTE) =
        (args.integer(0)?, args.integer(1)?, args.seconds(2, Rounding::HalfAwayFromZero)?)
    else {
        return Err(Stop::Null);
    };
    if micros == MINUTE {
        return Err(Stop::Null);
    }
    let length = hours.abs().min(1 << 30) as i64 * HOUR + minutes as i64 * MINUTE + micros;
    args.time_result(if hours < 0 { -length } else { length })
}

/// The months since the year 0 of a period, which is YYMM or YYYYMM.
fn months(args: &Arguments<'_, '_>, index: usize) -> Outcome<i128> {
    let period = args.integer(index)?;
    let (year @ 0.., month @ 1..=12) = (period / 100, period % 100) else {
        return Err(errors::wrong_arguments(args.function.name()).into());
    };
    Ok(if year < 100 { full_year(year as u32).into() } else { year } * 12 + month - 1)
}

fn period_add<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let total = args.integer(1)? + months(args, 0)?;
    let year = if (0..1200).contains(&total) { full_year(total as u32 / 12).into() } else { total / 12 };
    Ok(Datum::Int(if total == 0 { 0 } else { (year * 100 + total % 12 + 1) as i64 }))
}
