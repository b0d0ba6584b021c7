//! Dates and times in expressions: reading them from other values, casting to them and comparing them.

use std::cmp::Ordering;

use varve_types::json;
use varve_types::temporal::{
    DateRules, DateTime, MAX_DIGITS, MAX_TIME, Reading, Temporal, TemporalKind, delimiter_warning, full_year,
    read_date_time, read_time, round_micros, scan_date_time, scan_time,
};
use varve_types::{
    Datum, Error, Level, NumberPrefix, Result, SqlType, Value, datetime_overflow, truncated_value,
};

use crate::typing::{decimal_type, exact_digits};
use crate::{Coercibility, Context, Expr, Kind, convert};

impl Expr {
    /// A TIMESTAMP as the DATETIME that it is in the session's zone. Any other expression stays as it is.
    pub fn local(self) -> Expr {
        match self.ty {
            SqlType::Temporal { kind: TemporalKind::Timestamp, digits } => {
                self.converted(TemporalKind::DateTime.with_digits(digits))
            }
            _ => self,
        }
    }

    /// A few functions give a date as text, but where a number is wanted they give the date's.
    pub(crate) fn date_as_double(mut self) -> Expr {
        if let Kind::Call { function, args, .. } = &self.kind
            && match function.name() {
                "nullif" => args[0].ty.temporal_kind().is_some(),
                name => {
                    self.ty.is_string() && matches!(name, "date_add" | "date_sub" | "addtime" | "subtime")
                }
            }
        {
            (self.ty, self.coercibility) = (SqlType::Double, Coercibility::Numeric);
        }
        self
    }

    /// The expression as an operand of arithmetic, where a date, a time, a YEAR and a BIT are exact numbers.
    pub(crate) fn into_number(self) -> Expr {
        let ty = match (self.ty, exact_digits(&self)) {
            (SqlType::Temporal { digits: 0, .. }, _) => SqlType::BIGINT,
            (SqlType::Temporal { .. }, Some((whole, scale))) => decimal_type(whole, scale),
            (SqlType::Year | SqlType::Bit { .. }, _) => SqlType::UBIGINT,
            _ => return self.date_as_double().numeric(),
        };
        self.converted(ty)
    }
}

/// How many digits of a second the expression can have as a date or a time.
pub(crate) fn digits_of(expr: &Expr) -> u8 {
    match (expr.ty, &expr.kind) {
        (_, Kind::Const(Value::Bytes(text))) => {
            let text = Datum::Bytes(text);
            let as_time = scan_time(text).map(|time| time.digits);
            as_time.or_else(|_| scan_date_time(text).map(|date| date.digits)).unwrap_or(MAX_DIGITS)
        }
        (SqlType::Null, _) => 0,
        _ if let Some((_, decimals)) = expr.style.digits => decimals.min(MAX_DIGITS),
        // It gives a date as text, and MySQL counts the digits of a constant text.
        (_, Kind::Call { function, args, .. }) if function.name() == "nullif" && expr.is_constant() => {
            digits_of(&args[0])
        }
        _ => exact_digits(expr).map_or(MAX_DIGITS, |(_, scale)| scale.min(MAX_DIGITS)),
    }
}

/// The type that holds all of `choices`, if they are all dates and times.
pub(crate) fn common_type(choices: impl Iterator<Item = SqlType>) -> Option<SqlType> {
    let common = choices.filter(|ty| *ty != SqlType::Null).map(Some).reduce(|a, b| match (a?, b?) {
        (SqlType::Temporal { kind, digits }, SqlType::Temporal { kind: other, digits: others }) => {
            Some(if kind == other { kind } else { TemporalKind::DateTime }.with_digits(digits.max(others)))
        }
        _ => None,
    });
    common.flatten().filter(|ty| ty.temporal_kind().is_some())
}

pub(crate) fn incorrect(type_name: &str, value: Datum<'_>) -> Error {
    Error::new(1292, "22007", format!("Incorrect {type_name} value: '{:.128}'", value.to_text()))
}

pub(crate) fn truncated(kind: TemporalKind, value: Datum<'_>) -> Error {
    value.with_text(|text| truncated_value(kind.name(), text))
}

/// `None` for NULL and, with a warning, for what is no date.
pub(crate) fn date_time(
    value: Datum<'_>,
    rules: DateRules,
    cx: &Context<'_>,
) -> Result<Option<Reading<DateTime>>> {
    if value.is_null() {
        return Ok(None);
    }
    let reading = read_date_time(value, rules, cx.session).ok();
    match reading {
        None if let Datum::Json(_) = value => {
            cx.diagnostics.warn(json::invalid_for_cast(json::TEMPORAL_TYPES))?
        }
        None => cx.diagnostics.warn(incorrect("datetime", value))?,
        Some(Reading { flaw: Some(_), kind, .. }) => cx.diagnostics.warn(truncated(kind, value))?,
        Some(_) => {}
    }
    note_delimiters(value, reading, cx);
    Ok(reading)
}

/// `None` for NULL and, with a warning, for what is no time.
pub(crate) fn time(value: Datum<'_>, cx: &Context<'_>) -> Result<Option<Reading<i64>>> {
    if value.is_null() {
        return Ok(None);
    }
    // A string that is too long is cut, but such a number is refused.
    let reading = read_time(value, cx.session)
        .ok()
        .filter(|it| it.flaw.is_none() || value.as_f64().is_none() || matches!(value, Datum::Member(..)));
    if reading.is_none() && matches!(value, Datum::Json(_)) {
        cx.diagnostics.warn(json::invalid_for_cast(json::TEMPORAL_TYPES))?;
    } else if reading.is_none_or(|reading| reading.flaw.is_some()) {
        cx.diagnostics.warn(truncated(TemporalKind::Time, value))?;
    }
    note_delimiters(value, reading, cx);
    Ok(reading)
}

fn note_delimiters<T>(value: Datum<'_>, reading: Option<Reading<T>>, cx: &Context<'_>) {
    if let Some(warning) = reading.and_then(|reading| delimiter_warning(value, reading.kind, 1)) {
        cx.diagnostics.push(Level::Warning, warning);
    }
}

/// Only a TIMESTAMP is ever cast to a TIMESTAMP.
pub(crate) fn cast(
    value: Datum<'_>,
    kind: TemporalKind,
    digits: u8,
    cx: &Context<'_>,
) -> Result<Datum<'static>> {
    let mode = cx.session.sql_mode();
    let cast = match value {
        Datum::Temporal(same) if same.kind == kind && same.digits <= digits => {
            Some(Temporal { digits, ..same })
        }
        _ if kind == TemporalKind::Time => time(value, cx)?.map(|time| {
            Temporal::time(round_micros(time.value, digits, mode).clamp(-MAX_TIME, MAX_TIME), digits)
        }),
        _ => {
            let rules = if let Datum::Temporal(_) = value { DateRules::ANY } else { DateRules::of(mode) };
            let Some(reading) = date_time(value, rules, cx)? else { return Ok(Datum::Null) };
            let rounded =
                reading.value.rounded(if kind == TemporalKind::Date { MAX_DIGITS } else { digits }, mode);
            if rounded.is_none() {
                cx.diagnostics.warn(datetime_overflow("datetime"))?;
            }
            rounded.map(|at| Temporal::new(kind, digits, at))
        }
    };
    Ok(cast.map_or(Datum::Null, Datum::Temporal))
}

pub(crate) fn cast_to_year(value: Datum<'_>, cx: &Context<'_>) -> Result<Datum<'static>> {
    let year = match value {
        Datum::Temporal(_) => {
            return Ok(date_time(value, DateRules::ANY, cx)?
                .map_or(Datum::Null, |at| Datum::UInt(at.value.year.into())));
        }
        Datum::Bytes(text) if !NumberPrefix::integer(text).has_digits() => {
            return cx.diagnostics.warn(wrong_value("YEAR", value)).map(|()| Datum::Null);
        }
        _ => convert::to_integer(value, cx)?,
    };
    match year {
        0 if !matches!(value, Datum::Bytes(_)) => Ok(Datum::UInt(0)),
        0..=99 => Ok(Datum::UInt(full_year(year as u32).into())),
        1901..=2155 => Ok(Datum::UInt(year as u64)),
        _ => cx.diagnostics.warn(value.with_text(|text| truncated_value("YEAR", text))).map(|()| Datum::Null),
    }
}

pub(crate) fn wrong_value(type_name: &str, value: Datum<'_>) -> Error {
    Error::new(1525, "HY000", format!("Incorrect {type_name} value: '{:.128}'", value.to_text()))
}

/// A TIMESTAMP in the session's zone, and any other value as it is.
#[inline]
pub(crate) fn local<'a>(value: Datum<'a>, cx: &Context<'_>) -> Datum<'a> {
    match value {
        Datum::Temporal(value) => Datum::Temporal(value.in_zone(cx.session.time_zone())),
        other => other,
    }
}

/// The order of a date or a time and any value but NULL. A string that is no date counts as the zero date.
pub(crate) fn order(left: Temporal, right: Datum<'_>, cx: &Context<'_>) -> Result<Ordering> {
    let packed = |value| Ok(date_time(value, DateRules::ANY, cx)?.map_or(0, |reading| reading.value.pack()));
    let left_value = Datum::Temporal(left);
    match right {
        Datum::Temporal(right) if left.kind == right.kind => Ok(left.packed.cmp(&right.packed)),
        Datum::Bytes(_) | Datum::Member(..) if left.kind == TemporalKind::Time => {
            Ok(left_value.with_text(|left| right.with_text(|right| left.cmp(right))))
        }
        Datum::Temporal(_) | Datum::Bytes(_) | Datum::Member(..) => {
            let (left, right): (Result<i64>, Result<i64>) = (packed(left_value), packed(right));
            Ok(left?.cmp(&right?))
        }
        _ => {
            let left = left.in_zone(cx.session.time_zone()).to_decimal();
            let inexact = || left.to_f64().total_cmp(&(right.as_f64().unwrap_or(0.0) + 0.0));
            Ok(right.as_decimal().map_or_else(inexact, |right| left.compare(&right)))
        }
    }
}
