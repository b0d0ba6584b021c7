//! The functions of dates and times. Their arguments may be dates, times, strings or numbers.
//!
//! The digits of a second in a result can depend on those written in a string literal, so such arguments
//! shape the result. The unit of an interval is a constant string, which the parser supplies.

pub(super) mod arithmetic;
pub(super) mod clock;
pub(super) mod comparand;
pub(super) mod format;
pub(super) mod locale;
pub(super) mod parts;
mod scan;

use varve_types::temporal::{
    DateRules, DateTime, IntervalUnit, MAX_TIME, Reading, Temporal, TemporalKind, round_micros,
};
use varve_types::{Datum, Result, Rounding, SqlType, Value, truncated_value};

use super::arguments::{Arguments, Outcome, Stop};
use super::binding::Binding;
use crate::temporal::{self, digits_of};
use crate::{Kind, constant, convert, errors};
use locale::Locale;

impl Binding {
    fn maybe_date(&mut self) -> Result<SqlType> {
        self.maybe_null(SqlType::DATE)
    }

    /// With as many digits of a second as any argument has.
    fn as_precise(&mut self, kind: TemporalKind) -> Result<SqlType> {
        self.maybe_null(kind.with_digits(self.args.iter().map(digits_of).max().unwrap_or(0)))
    }

    /// Makes a setting the argument at `index`, unless it is zero, which its absence stands for.
    fn pass_setting(&mut self, index: usize, setting: u8) {
        if setting != 0 {
            self.args.insert(index, constant(Value::Int(setting.into())));
        }
    }

    /// Text with names of months or weekdays in it. The locale becomes the last argument.
    fn localized(&mut self, chars: u64) -> Result<SqlType> {
        self.pass_setting(self.args.len(), self.settings.locale.number());
        self.ascii(chars)
    }

    fn known_text(&self, index: usize) -> Option<&[u8]> {
        if let Kind::Const(Value::Bytes(text)) = &self.args[index].kind { Some(text) } else { None }
    }

    /// The last argument.
    fn unit(&self) -> Result<IntervalUnit> {
        let unit = self.known_text(self.args.len() - 1).and_then(IntervalUnit::named);
        unit.ok_or_else(|| errors::wrong_arguments(self.name))
    }
}

impl<'a> Arguments<'_, 'a> {
    /// A date whose month or day may be zero.
    fn any_date(&self, index: usize) -> Outcome<DateTime> {
        let value = self.value(index)?;
        let rules = match value {
            Datum::Temporal(_) | Datum::Int(0) => DateRules::ANY,
            _ => DateRules { zero_parts: true, ..DateRules::of(self.cx.session.sql_mode()) },
        };
        Ok(temporal::date_time(value, rules, self.cx)?.ok_or(Stop::Null)?.value)
    }

    /// A date that can be counted from.
    fn real_date(&self, index: usize) -> Outcome<DateTime> {
        Ok(self.read_real(self.value(index)?)?.value)
    }

    fn read_real(&self, value: Datum<'_>) -> Outcome<Reading<DateTime>> {
        let mut rules = DateRules {
            missing_days: DateRules::of(self.cx.session.sql_mode()).missing_days,
            ..DateRules::REAL
        };
        if let Datum::Temporal(stored) = value {
            rules.missing_days = true;
            if stored.kind != TemporalKind::Time && !stored.fields().obeys(rules) {
                return Err(Stop::Null);
            }
        }
        temporal::date_time(value, rules, self.cx)?.ok_or(Stop::Null)
    }

    fn time(&self, index: usize) -> Outcome<i64> {
        Ok(temporal::time(self.value(index)?, self.cx)?.ok_or(Stop::Null)?.value)
    }

    /// A number of seconds, in microseconds. An absurd one saturates, with room left to add to it.
    fn seconds(&self, index: usize, rounding: Rounding) -> Outcome<i64> {
        const LIMIT: i128 = 1 << 62;
        let seconds = convert::to_decimal(self.number(index)?, self.cx)?;
        let micros = seconds.checked_mul(&1_000_000.into()).unwrap_or(seconds);
        Ok(micros.to_integer(rounding).clamp(-LIMIT, LIMIT) as i64)
    }

    fn unit(&self) -> Outcome<IntervalUnit> {
        self.value(self.count() - 1)?.with_text(IntervalUnit::named).ok_or(Stop::Null)
    }

    /// What [`Binding::localized`] passed after so many arguments.
    fn locale(&self, index: usize) -> Outcome<Locale> {
        let number = if index < self.count() { self.integer(index)? } else { 0 };
        Locale::numbered(number).ok_or(Stop::Null)
    }

    fn result_digits(&self) -> u8 {
        if let SqlType::Temporal { digits, .. } = *self.ty { digits } else { 0 }
    }

    /// A value of the result's type. If that is a string, it looks like a `kind`.
    fn date_result(&self, at: DateTime, kind: TemporalKind) -> Datum<'a> {
        self.result(Temporal::new(
            self.ty.temporal_kind().unwrap_or(kind),
            self.shown_digits(at.micros.into()),
            at,
        ))
    }

    /// A time that is too long is cut, with a warning.
    fn time_result(&self, micros: i64) -> Outcome<Datum<'a>> {
        let digits = self.shown_digits(micros.clamp(-MAX_TIME, MAX_TIME) % 1_000_000);
        let kept = round_micros(micros, digits, self.cx.session.sql_mode()).clamp(-MAX_TIME, MAX_TIME);
        if micros.abs() > MAX_TIME {
            let (seconds, sign) = (micros.abs() / 1_000_000, if micros < 0 { "-" } else { "" });
            let text = format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
            self.cx.diagnostics.warn(truncated_value("time", text.as_bytes()))?;
        }
        Ok(self.result(Temporal::time(kept, digits)))
    }

    fn shown_digits(&self, fraction: i64) -> u8 {
        if self.ty.temporal_kind().is_none() && fraction != 0 { 6 } else { self.result_digits() }
    }

    fn result(&self, value: Temporal) -> Datum<'a> {
        match self.ty {
            SqlType::Temporal { .. } => Datum::Temporal(value),
            SqlType::Double => Datum::Double(value.to_decimal().to_f64()),
            _ => Datum::Bytes(Datum::Temporal(value).text_in(self.cx.arena)),
        }
    }
}
