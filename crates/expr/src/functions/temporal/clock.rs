//! The present time, Unix time and time zones.

use varve_types::temporal::{
    DateRules, DateTime, MAX_DIGITS, SECOND, Temporal, TemporalKind, TimeZone, round_micros, system_time,
};
use varve_types::{Datum, Decimal, Error, Result, Rounding, SqlType};

use super::format;
use crate::errors;
use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::functions::{Function, function};
use crate::temporal::{self, digits_of};
use crate::typing::decimal_type;

/// The end of Unix time as MySQL counts it, in January 3001.
const LAST_INSTANT: i64 = 32_536_771_200 * SECOND - 1;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("at_time_zone", 3..=3, at_time_zone_type, at_time_zone)
        .shaped_by(1)
        .shaped_by(2)
        .taking_instants(),
    function(
        "convert_tz",
        3..=3,
        |b| b.maybe_null(TemporalKind::DateTime.with_digits(digits_of(&b.args[0]))),
        convert_tz,
    )
    .shaped_by(0),
    function("curdate current_date", 0..=0, |_| Ok(SqlType::DATE), local_now),
    function("curtime current_time", 0..=1, |b| present(b, TemporalKind::Time), local_now).shaped_by(0),
    function("from_unixtime", 1..=2, from_unix_type, from_unix),
    function(
        "now current_timestamp localtime localtimestamp",
        0..=1,
        |b| present(b, TemporalKind::DateTime),
        local_now,
    )
    .shaped_by(0),
    function(
        "sysdate",
        0..=1,
        |b| present(b, TemporalKind::DateTime),
        |a| shown(a, a.cx.session.time_zone(), system_time()),
    )
    .shaped_by(0)
    .volatile_from(0),
    function("unix_timestamp", 0..=1, unix_type, unix).shaped_by(0).taking_instants(),
    function("utc_date", 0..=0, |_| Ok(SqlType::DATE), utc_now),
    function("utc_time", 0..=1, |b| present(b, TemporalKind::Time), utc_now).shaped_by(0),
    function("utc_timestamp", 0..=1, |b| present(b, TemporalKind::DateTime), utc_now).shaped_by(0),
];

/// The last argument, if there is one, is the digits of a second.
fn present(call: &mut Binding, kind: TemporalKind) -> Result<SqlType> {
    match call.args.len().checked_sub(1).map_or(Some(0), |last| call.known_integer(last)) {
        Some(digits @ 0..=6) => Ok(kind.with_digits(digits as u8)),
        Some(digits @ 7..) => {
            let message =
                format!("Too-big precision {digits} specified for '{}'. Maximum is {MAX_DIGITS}.", call.name);
            Err(Error::new(1426, "42000", message))
        }
        _ => Err(errors::wrong_arguments(call.name)),
    }
}

fn shown<'a>(args: &Arguments<'_, 'a>, zone: &TimeZone, instant: i64) -> Outcome<Datum<'a>> {
    Ok(args.date_result(zone.local(instant).unwrap_or_default(), TemporalKind::DateTime))
}

fn local_now<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    shown(args, args.cx.session.time_zone(), args.cx.session.now())
}

fn utc_now<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    shown(args, &TimeZone::utc(), args.cx.session.now())
}

fn unix_type(call: &mut Binding) -> Result<SqlType> {
    Ok(match call.args.first().map(digits_of) {
        None | Some(0) => SqlType::BIGINT,
        Some(digits) => decimal_type(12, digits),
    })
}

/// Zero for what is no date or is outside Unix time.
fn unix<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let session = args.cx.session;
    let instant = match (args.count() > 0).then(|| args.value(0)).transpose()? {
        None => session.now(),
        Some(Datum::Null) => return Err(Stop::Null),
        Some(Datum::Int(0)) => 0,
        Some(Datum::Temporal(Temporal { packed: 0, kind, .. })) if kind != TemporalKind::Time => 0,
        Some(value) => temporal::date_time(value, DateRules::REAL, args.cx)?
            .map_or(0, |at| at.instant(session.time_zone())),
    };
    let instant = if (SECOND..=LAST_INSTANT).contains(&instant) { instant } else { 0 };
    Ok(match *args.ty {
        SqlType::Decimal { scale, .. } => {
            let coefficient = instant / 10i64.pow((MAX_DIGITS - scale).into());
            Datum::Decimal(args.cx.arena.alloc(Decimal::new(coefficient.into(), scale)))
        }
        _ => Datum::Int(instant / SECOND),
    })
}

fn from_unix_type(call: &mut Binding) -> Result<SqlType> {
    let digits = if call.args[0].ty.is_string() { MAX_DIGITS } else { digits_of(&call.args[0]) };
    if call.args.len() > 1 {
        format::text_type(call)
    } else {
        call.maybe_null(TemporalKind::DateTime.with_digits(digits))
    }
}

fn from_unix<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let digits = if args.count() > 1 { MAX_DIGITS } else { args.result_digits() };
    let instant =
        round_micros(args.seconds(0, Rounding::HalfAwayFromZero)?, digits, args.cx.session.sql_mode());
    if !(0..=LAST_INSTANT).contains(&instant) {
        return Err(Stop::Null);
    }
    let at = args.cx.session.time_zone().local(instant).ok_or(Stop::Null)?;
    if args.count() > 1 {
        format::formatted(args, at, None)
    } else {
        Ok(args.date_result(at, TemporalKind::DateTime))
    }
}

/// A time outside Unix time stays as it is.
fn convert_tz<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let zone = |index| TimeZone::named(args.text(index)?).ok_or(Stop::Null);
    let (from, to, at): (_, _, DateTime) = (zone(1)?, zone(2)?, args.real_date(0)?);
    let instant = Some(from.instant(at)).filter(|instant| (SECOND..=LAST_INSTANT).contains(instant));
    Ok(args.date_result(instant.and_then(|instant| to.local(instant)).unwrap_or(at), TemporalKind::DateTime))
}

/// `CAST(value AT TIME ZONE zone AS DATETIME(digits))`, for which the zone must be UTC.
fn at_time_zone_type(call: &mut Binding) -> Result<SqlType> {
    let zone = call.known_text(1).unwrap_or_default();
    if zone != b"+00:00" && !zone.eq_ignore_ascii_case(b"UTC") {
        return Err(Error::new(
            1298,
            "HY000",
            format!("Unknown or incorrect time zone: '{:.64}'", Datum::Bytes(zone).to_text()),
        ));
    }
    if call.args[0].ty != SqlType::Null && call.args[0].ty.temporal_kind() != Some(TemporalKind::Timestamp) {
        return Err(Error::new(3998, "HY000", "Cannot cast value to TIMESTAMP WITH TIME ZONE."));
    }
    present(call, TemporalKind::DateTime).and_then(|ty| call.maybe_null(ty))
}

fn at_time_zone<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let Datum::Temporal(instant) = args.value(0)? else { return Err(Stop::Null) };
    Ok(args.date_result(instant.fields(), TemporalKind::DateTime))
}
