//! Assigning to DATE, TIME, DATETIME, TIMESTAMP and YEAR. What cannot be read becomes zero.

use std::ops::RangeInclusive;

use super::Assignment;
use crate::temporal::{
    DateRules, DateTime, Fault, MAX_TIME, SECOND, Temporal, TemporalKind, delimiter_warning, full_year,
    read_date_time, read_time, round_micros,
};
use crate::{Datum, Error, Level, NumberPrefix, Result, errors};

/// The instants that a TIMESTAMP can hold, in microseconds since 1970.
const TIMESTAMP_RANGE: RangeInclusive<i64> = SECOND..=(1 << 31) * SECOND - 1;

impl Assignment<'_, '_> {
    pub(super) fn temporal(&self, value: Datum<'_>, kind: TemporalKind, digits: u8) -> Result<Temporal> {
        let converted = match kind {
            TemporalKind::Time => self.time(value, digits),
            _ => self.date_time(value, kind, digits)?,
        };
        let (stored, complaint) = converted
            .unwrap_or_else(|fault| (Temporal { kind, digits, packed: 0 }, Some(Complaint::Of(fault))));
        let strict = self.diagnostics.is_strict();
        let error = |fault| match fault {
            _ if strict => {
                let name = if kind == TemporalKind::Timestamp { TemporalKind::DateTime } else { kind }.name();
                value.with_text(|text| errors::incorrect_temporal(name, text, self.at))
            }
            Fault::Malformed => errors::data_truncated(self.at),
            Fault::OutOfRange => errors::out_of_range(self.at),
        };
        match complaint {
            Some(Complaint::Of(fault)) => self.diagnostics.warn(error(fault))?,
            Some(Complaint::PartDropped) => self.diagnostics.push(Level::Note, error(Fault::Malformed)),
            None => {}
        }
        Ok(stored)
    }

    fn time(&self, value: Datum<'_>, digits: u8) -> Converted {
        let reading = read_time(if value == Datum::Bytes(b"") { Datum::Int(0) } else { value }, self.clock)?;
        let time = round_micros(reading.value, digits, self.clock.sql_mode()).clamp(-MAX_TIME, MAX_TIME);
        self.note_delimiters(value, reading.kind);
        let drops_date = reading.kind == TemporalKind::DateTime && !matches!(value, Datum::Temporal(_));
        Ok((Temporal::time(time, digits), Complaint::about(reading.flaw, drops_date)))
    }

    fn date_time(&self, value: Datum<'_>, kind: TemporalKind, digits: u8) -> Result<Converted> {
        let mode = self.clock.sql_mode();
        let mut rules = DateRules::of(mode);
        if kind == TemporalKind::Timestamp {
            rules = DateRules { zero_date: rules.zero_date, ..DateRules::REAL };
            // An instant must not pass through local time, in which an hour can occur twice.
            if let Datum::Temporal(instant @ Temporal { kind: TemporalKind::Timestamp, packed: 1.., .. }) =
                value
            {
                return Ok(timestamp(
                    instant.fields().rounded(digits, mode).map(DateTime::to_micros),
                    digits,
                )
                .map(|it| (it, None)));
            }
        }
        let reading = match read_date_time(value, rules, self.clock) {
            Ok(reading) => reading,
            Err(fault) => return Ok(Err(fault)),
        };
        self.note_delimiters(value, reading.kind);
        let Some(local) = reading.value.rounded(digits, mode) else {
            self.diagnostics.warn(errors::datetime_overflow("datetime"))?;
            return Ok(Err(Fault::OutOfRange));
        };
        let complaint =
            Complaint::about(reading.flaw, kind == TemporalKind::Date && local.time_of_day() != 0);
        if kind != TemporalKind::Timestamp || local == DateTime::default() {
            return Ok(Ok((Temporal::new(kind, digits, local), complaint)));
        }
        let zone = self.clock.time_zone();
        let stored =
            timestamp(Some(reading.instant(zone) + (local.to_micros() - reading.value.to_micros())), digits);
        if stored.is_ok() && zone.skips(reading.value) {
            if self.diagnostics.is_strict() {
                return Ok(Err(Fault::OutOfRange));
            }
            self.diagnostics.warn(Error::new(
                1299,
                "HY000",
                format!("Invalid TIMESTAMP value in {}", self.at),
            ))?;
        }
        Ok(stored.map(|stored| (stored, complaint)))
    }

    fn note_delimiters(&self, value: Datum<'_>, kind: TemporalKind) {
        if let Some(warning) = delimiter_warning(value, kind, self.at.row) {
            self.diagnostics.push(Level::Warning, warning);
        }
    }

    pub(super) fn year(&self, value: Datum<'_>) -> Result<u64> {
        if let Datum::Temporal(_) = value {
            let year =
                read_date_time(value, DateRules::ANY, self.clock).map_or(0, |reading| reading.value.year);
            return self.year(Datum::UInt(year.into()));
        }
        let number = self.integer(value, i128::MIN, i128::MAX)?;
        // Zero is the year 2000 if it is a string, unless that has four digits.
        let is_short =
            matches!(value, Datum::Bytes(text) if text.len() != 4 && NumberPrefix::of(text).has_digits());
        match number {
            0 if !is_short => Ok(0),
            0..=99 => Ok(full_year(number as u32).into()),
            1901..=2155 => Ok(number as u64),
            _ => self.diagnostics.warn(errors::out_of_range(self.at)).map(|()| 0),
        }
    }
}

type Converted = Result<(Temporal, Option<Complaint>), Fault>;

enum Complaint {
    Of(Fault),
    /// A date lost its time, or a time its date.
    PartDropped,
}

impl Complaint {
    fn about(flaw: Option<Fault>, drops_part: bool) -> Option<Complaint> {
        flaw.map(Complaint::Of).or(drops_part.then_some(Complaint::PartDropped))
    }
}

fn timestamp(instant: Option<i64>, digits: u8) -> Result<Temporal, Fault> {
    let utc = instant.filter(|instant| TIMESTAMP_RANGE.contains(instant)).and_then(DateTime::from_micros);
    utc.map(|utc| Temporal::new(TemporalKind::Timestamp, digits, utc)).ok_or(Fault::OutOfRange)
}
