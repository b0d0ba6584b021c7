//! Assigning to ENUM, SET and BIT.

use super::Assignment;
use crate::{Collation, Datum, Members, Result, Rounding, errors};

impl Assignment<'_, '_> {
    /// A string is taken for labels first, and failing that for a number.
    pub(super) fn member(&self, value: Datum<'_>, members: Members) -> Result<u64> {
        let (number, is_whole) = match value {
            Datum::Member(source, number) if source == members => return Ok(number),
            Datum::Bytes(_) | Datum::Member(..) | Datum::Temporal(_) => {
                value.with_text(|text| of_text(text, members))
            }
            _ => match value.as_integer().unwrap_or_else(|| value.as_f64().unwrap_or(0.0) as i128) as u64 {
                number if members.is_set() => (number & members.limit(), number <= members.limit()),
                number if (1..=members.limit()).contains(&number) => (number, true),
                _ => (0, false),
            },
        };
        if !is_whole {
            self.diagnostics.warn(errors::data_truncated(self.at))?;
        }
        Ok(number)
    }

    /// A string gives its bytes, and a negative number its two's complement.
    pub(super) fn bits(&self, value: Datum<'_>, bits: u8) -> Result<u64> {
        let number = match value {
            Datum::Bytes(_) | Datum::Member(..) => value.with_text(|bytes| {
                bytes.iter().try_fold(0u64, |number, &byte| Some(number.checked_mul(256)? | u64::from(byte)))
            }),
            _ => {
                let rounded = value.as_decimal().map(|exact| exact.to_integer(Rounding::HalfAwayFromZero));
                let integer = rounded.unwrap_or_else(|| value.as_f64().unwrap_or(0.0) as i128);
                (i64::MIN.into()..=u64::MAX.into()).contains(&integer).then_some(integer as u64)
            }
        };
        let greatest = !u64::MAX.unbounded_shl(bits.into());
        match number {
            Some(number) if number <= greatest => Ok(number),
            _ if self.diagnostics.is_strict() || self.clock.sql_mode().is_strict() => {
                self.diagnostics.warn(errors::too_long(self.at)).map(|()| greatest)
            }
            _ => self.diagnostics.warn(errors::out_of_range(self.at)).map(|()| greatest),
        }
    }
}

/// The value, and whether all of the text was understood.
fn of_text(mut text: &[u8], members: Members) -> (u64, bool) {
    while members.collation() != Collation::Binary
        && let [rest @ .., b' '] = text
    {
        text = rest;
    }
    if members.is_set() && text.is_empty() {
        return (0, true);
    }
    let labels = text.split(|&byte| byte == b',' && members.is_set()).map(|label| members.find(label));
    let (number, is_whole) =
        labels.fold((0, true), |(all, whole), one| (all | one.unwrap_or(0), whole && one.is_some()));
    let numeral = || str::from_utf8(text).ok()?.trim_start().parse().ok().filter(|&it| it <= members.limit());
    match number {
        0 => numeral().map_or((0, false), |number| (number, true)),
        _ => (number, is_whole),
    }
}
