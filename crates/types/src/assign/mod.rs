//! Assigning a value to a column: the conversion, and MySQL's complaints about what it loses.
//!
//! Under strict diagnostics a loss is an error. Otherwise it is a warning, and the column gets the
//! nearest value it can hold. Rounding a fraction and cutting trailing spaces are never errors.

mod json;
mod members;
mod temporal;

use std::fmt;

use bumpalo::Bump;

use crate::number_text::is_space;
use crate::temporal::Clock;
use crate::{
    Collation, Datum, Decimal, Diagnostics, Level, NumberPrefix, Result, Rounding, SqlType, errors, float,
};

/// Where a value is going, for messages.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    pub column: &'a str,
    /// Counted from one within the statement.
    pub row: u64,
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column '{}' at row {}", self.column, self.row)
    }
}

/// The value as a column of type `ty` stores it. NULL passes through.
#[inline]
pub fn convert_for_column<'a>(
    value: Datum<'a>,
    ty: &SqlType,
    at: &Destination<'_>,
    diagnostics: &Diagnostics,
    clock: &dyn Clock,
    arena: &'a Bump,
) -> Result<Datum<'a>> {
    if value.is_null() {
        return Ok(value);
    }
    let assignment = Assignment { at, diagnostics, clock, arena };
    let value = match (value, ty) {
        (Datum::Json(document), _) => assignment.out_of_json(document, ty)?,
        (_, SqlType::Temporal { .. }) => value,
        (Datum::Temporal(instant), _) => Datum::Temporal(instant.in_zone(clock.time_zone())),
        _ => value,
    };
    match *ty {
        SqlType::Null => Ok(Datum::Null),
        SqlType::Int { width, unsigned } => {
            let (least, greatest) = width.range(unsigned);
            let integer = match value.as_integer() {
                Some(integer) if (least..=greatest).contains(&integer) => integer,
                _ => assignment.integer(value, least, greatest)?,
            };
            Ok(Datum::integer(integer, unsigned))
        }
        SqlType::Float => Ok(Datum::Float(assignment.double(value, f32::MAX.into())? as f32)),
        SqlType::Double => Ok(Datum::Double(assignment.double(value, f64::MAX)?)),
        SqlType::Decimal { precision, scale } => {
            Ok(Datum::Decimal(arena.alloc(assignment.decimal(value, precision, scale)?)))
        }
        SqlType::Temporal { kind, digits } => assignment.temporal(value, kind, digits).map(Datum::Temporal),
        SqlType::Json => assignment.json(value).map(Datum::Json),
        SqlType::Year => assignment.year(value).map(Datum::UInt),
        SqlType::Bit { bits } => Ok(Datum::Bit(bits.div_ceil(8), assignment.bits(value, bits)?)),
        SqlType::Enum(members) => Ok(Datum::Member(members, assignment.member(value, members)?)),
        SqlType::Char { collation, .. }
        | SqlType::VarChar { collation, .. }
        | SqlType::Text { collation, .. } => Ok(Datum::Bytes(assignment.string(value, ty, collation)?)),
    }
}

/// A value of type `from`, with its text in the character set of a column of type `to`. This comes before
/// [`convert_for_column`].
#[inline]
pub fn recode_for_column<'a>(
    value: Datum<'a>,
    from: &SqlType,
    to: &SqlType,
    at: &Destination<'_>,
    diagnostics: &Diagnostics,
    arena: &'a Bump,
) -> Result<Datum<'a>> {
    if *to == SqlType::Json && !value.is_null() && from.collation() == Some(Collation::Binary) {
        return Err(crate::json::from_binary_string());
    }
    let Some((from, to)) = from.collation().zip(to.collation()) else { return Ok(value) };
    let text = match value {
        Datum::Bytes(text) => text,
        Datum::Member(..) | Datum::Json(_) if from.charset() != to.charset() => value.text_in(arena),
        _ => return Ok(value),
    };
    let converted = to.charset().convert(text, from.charset());
    if let Some(loss) = converted.first_loss {
        diagnostics.warn(errors::incorrect_string(&text[loss..], at))?;
    }
    Ok(Datum::Bytes(converted.text_in(arena)))
}

struct Assignment<'s, 'a> {
    at: &'s Destination<'s>,
    diagnostics: &'s Diagnostics,
    clock: &'s dyn Clock,
    arena: &'a Bump,
}

impl<'a> Assignment<'_, 'a> {
    fn integer(&self, value: Datum<'_>, least: i128, greatest: i128) -> Result<i128> {
        let mut complaint = None;
        let integer = match value {
            Datum::Bytes(text) => {
                let number = NumberPrefix::of(text);
                if !number.has_digits() {
                    complaint = Some(errors::incorrect_value("integer", text, self.at));
                } else if number.has_junk() {
                    complaint = Some(errors::data_truncated(self.at));
                }
                let rounded = number.to_decimal().map(|exact| exact.to_integer(Rounding::HalfAwayFromZero));
                rounded.unwrap_or_else(|| number.to_f64() as i128)
            }
            // A negative decimal is out of an unsigned column's range even if it would round to zero.
            Datum::Decimal(exact) if least == 0 && exact.sign().is_lt() => -1,
            _ if let Some(exact) = value.as_decimal() => exact.to_integer(Rounding::HalfAwayFromZero),
            _ => value.as_f64().unwrap_or(0.0).round_ties_even() as i128,
        };
        let stored = integer.clamp(least, greatest);
        if stored != integer {
            complaint = Some(errors::out_of_range(self.at));
        }
        complaint.map_or(Ok(()), |complaint| self.diagnostics.warn(complaint))?;
        Ok(stored)
    }

    fn double(&self, value: Datum<'_>, greatest: f64) -> Result<f64> {
        let double = match value {
            Datum::Bytes(text) => {
                let number = NumberPrefix::of(text);
                if !number.is_clean() {
                    self.diagnostics.warn(errors::data_truncated(self.at))?;
                }
                number.to_f64()
            }
            _ => value.as_f64().unwrap_or(0.0),
        };
        if double.abs() > greatest {
            self.diagnostics.warn(errors::out_of_range(self.at))?;
        }
        Ok(double.clamp(-greatest, greatest))
    }

    fn decimal(&self, value: Datum<'_>, precision: u8, scale: u8) -> Result<Decimal> {
        let (exact, negative) = match value {
            Datum::Bytes(text) => {
                let number = NumberPrefix::of(text);
                let exact = number.to_decimal();
                let flawed = number.has_junk() || exact.is_none();
                if !number.has_digits() || (flawed && self.diagnostics.is_strict()) {
                    self.diagnostics.warn(errors::incorrect_value("decimal", text, self.at))?;
                } else if number.has_junk() {
                    self.note_truncation();
                }
                (exact, number.is_negative())
            }
            _ => match value.as_decimal() {
                Some(exact) => (Some(exact), exact.sign().is_lt()),
                None => {
                    value.as_f64().map_or((None, false), |double| (Decimal::from_f64(double), double < 0.0))
                }
            },
        };
        let Some((exact, stored)) = exact.and_then(|exact| Some((exact, exact.fit(precision, scale)?)))
        else {
            self.diagnostics.warn(errors::out_of_range(self.at))?;
            return Ok(Decimal::extreme(precision, scale, negative));
        };
        if stored.compare(&exact).is_ne() {
            self.note_truncation();
        }
        Ok(stored)
    }

    fn string(&self, value: Datum<'a>, ty: &SqlType, collation: Collation) -> Result<&'a [u8]> {
        let charset = collation.charset();
        // TEXT is limited in bytes, the others in characters.
        let limit = ty.max_chars() as usize;
        let text = self.text_within(value, limit);
        let fitting = match ty {
            _ if text.len() <= limit => text.len(),
            SqlType::Text { .. } => limit,
            _ => charset.prefix_len(text, limit),
        };
        let (mut kept, cut) = text.split_at(charset.valid_len(&text[..fitting]));
        if kept.len() < fitting && charset.valid_len(&cut[..cut.len().min(4)]) == 0 {
            self.diagnostics.warn(errors::incorrect_string(cut, self.at))?;
        } else if !cut.is_empty() {
            self.report_cut(cut, ty)?;
        }
        if let SqlType::Char { .. } = ty {
            if collation != Collation::Binary {
                kept = &kept[..kept.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)];
            } else if kept.len() < limit {
                let padded = self.arena.alloc_slice_fill_copy(limit, 0);
                padded[..kept.len()].copy_from_slice(kept);
                kept = padded;
            }
        }
        Ok(kept)
    }

    /// A floating-point number gives up digits to fit a narrow column. A decimal gives all that it holds.
    #[inline]
    fn text_within(&self, value: Datum<'a>, width: usize) -> &'a [u8] {
        let shortened = match value {
            Datum::Bytes(text) => return text,
            Datum::Float(single) => float::text_within(single.into(), true, width),
            Datum::Double(double) => float::text_within(double, false, width),
            Datum::Decimal(decimal) => Some(decimal.full_text()),
            _ => None,
        };
        shortened.map_or_else(|| value.text_in(self.arena), |text| self.arena.alloc_slice_copy(&text))
    }

    fn report_cut(&self, cut: &[u8], ty: &SqlType) -> Result<()> {
        if ty.collation() != Some(Collation::Binary) && cut.iter().all(is_space) {
            if !matches!(ty, SqlType::Char { .. }) {
                self.note_truncation();
            }
            Ok(())
        } else if self.diagnostics.is_strict() {
            Err(errors::too_long(self.at))
        } else {
            self.diagnostics.warn(errors::data_truncated(self.at))
        }
    }

    fn note_truncation(&self) {
        self.diagnostics.push(Level::Note, errors::data_truncated(self.at));
    }
}
