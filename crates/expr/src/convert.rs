//! Using a value as another type. A string that is not wholly a number gives its numeric prefix and a
//! warning. NULL is the caller's business, and reads as zero here.

use varve_types::json::Json;
use varve_types::temporal::{Temporal, TemporalKind};
use varve_types::{Datum, Decimal, NumberPrefix, Result, Rounding, SqlType, truncated_value};

use crate::{Context, temporal};

/// The number that a hexadecimal literal's last eight bytes spell.
pub(crate) fn hex_number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[inline]
pub(crate) fn to_f64(value: Datum<'_>, cx: &Context<'_>) -> Result<f64> {
    match value {
        Datum::Bytes(text) => text_to_f64(text, cx),
        Datum::Json(document) => json_number(document, "DOUBLE", cx).map(|it| it.as_f64().unwrap_or(0.0)),
        _ => Ok(value.as_f64().unwrap_or(0.0)),
    }
}

fn json_number<'a>(document: &'a [u8], wanted: &str, cx: &Context<'a>) -> Result<Datum<'a>> {
    Json::of(document).number(wanted, cx.diagnostics, cx.arena)
}

fn text_to_f64(text: &[u8], cx: &Context<'_>) -> Result<f64> {
    let number = NumberPrefix::of(text);
    let double = number.to_f64();
    if number.has_junk() || !double.is_finite() {
        cx.diagnostics.warn(truncated_value("DOUBLE", text))?;
    }
    Ok(double.clamp(f64::MIN, f64::MAX))
}

/// The nearest integer that BIGINT or BIGINT UNSIGNED can hold.
#[inline]
pub(crate) fn to_integer(value: Datum<'_>, cx: &Context<'_>) -> Result<i128> {
    value.as_integer().map_or_else(|| round_to_integer(value, cx), Ok)
}

fn round_to_integer(value: Datum<'_>, cx: &Context<'_>) -> Result<i128> {
    let (exact, clean, type_name) = match value {
        Datum::Bytes(text) => {
            let number = NumberPrefix::integer(text);
            let exact = number.to_decimal().map(|whole| whole.to_integer(Rounding::TowardZero));
            (exact.unwrap_or_else(|| number.to_f64() as i128), number.is_clean(), "INTEGER")
        }
        Datum::Json(document) => return to_integer(json_number(document, "INTEGER", cx)?, cx),
        // Half a second can carry into the minute, and beyond.
        Datum::Temporal(Temporal { kind, digits: 1.., .. }) => {
            let kind = if kind == TemporalKind::Timestamp { TemporalKind::DateTime } else { kind };
            return to_integer(temporal::cast(value, kind, 0, cx)?, cx);
        }
        _ if let Some(decimal) = value.as_decimal() => {
            (decimal.to_integer(Rounding::HalfAwayFromZero), true, "DECIMAL")
        }
        _ => return Ok((value.as_f64().unwrap_or(0.0).round_ties_even() as i64).into()),
    };
    let integer = exact.clamp(i64::MIN.into(), u64::MAX.into());
    if !clean || integer != exact {
        cx.diagnostics.warn(value.with_text(|text| truncated_value(type_name, text)))?;
    }
    Ok(integer)
}

pub(crate) fn to_decimal(value: Datum<'_>, cx: &Context<'_>) -> Result<Decimal> {
    if let Some(exact) = value.as_decimal() {
        return Ok(exact);
    }
    if let Datum::Json(document) = value {
        return to_decimal(json_number(document, "DECIMAL", cx)?, cx);
    }
    let value = value.as_f64().map_or(value, Datum::Double);
    value.with_text(|text| {
        let number = NumberPrefix::of(text);
        let exact = number.to_decimal();
        if !number.is_clean() || exact.is_none() {
            cx.diagnostics.warn(truncated_value("DECIMAL", text))?;
        }
        Ok(exact.unwrap_or_else(|| Decimal::extreme(Decimal::MAX_PRECISION, 0, number.is_negative())))
    })
}

/// The value in the variant that `ty` uses, for a type that was chosen to hold it.
#[inline]
pub(crate) fn to_type<'a>(value: Datum<'a>, ty: &SqlType, cx: &Context<'a>) -> Result<Datum<'a>> {
    Ok(match *ty {
        _ if value.is_null() => value,
        SqlType::Null => Datum::Null,
        SqlType::Int { unsigned, .. } => Datum::integer(to_integer(value, cx)?, unsigned),
        SqlType::Float => Datum::Float((to_f64(value, cx)? as f32).clamp(f32::MIN, f32::MAX)),
        SqlType::Double => Datum::Double(to_f64(value, cx)?),
        SqlType::Decimal { .. } => Datum::Decimal(cx.arena.alloc(to_decimal(value, cx)?)),
        SqlType::Temporal { kind, digits } => temporal::cast(value, kind, digits, cx)?,
        SqlType::Year => Datum::UInt(to_integer(value, cx)? as u64),
        SqlType::Bit { bits } => Datum::Bit(bits.div_ceil(8), to_integer(value, cx)? as u64),
        SqlType::Enum(_) | SqlType::Json => value,
        SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. } => {
            Datum::Bytes(temporal::local(value, cx).text_in(cx.arena))
        }
    })
}

/// As [`to_type`], and a decimal shows the type's scale instead of its own.
pub(crate) fn to_type_and_scale<'a>(value: Datum<'a>, ty: &SqlType, cx: &Context<'a>) -> Result<Datum<'a>> {
    Ok(match (to_type(value, ty, cx)?, *ty) {
        (Datum::Decimal(decimal), SqlType::Decimal { scale, .. }) if decimal.shown_scale() < scale => {
            Datum::Decimal(cx.arena.alloc(decimal.showing(scale)))
        }
        (converted, _) => converted,
    })
}

/// A computed decimal, which shows the scale of its type even if a CASE among its operands showed less.
#[inline]
pub(crate) fn decimal_result<'a>(value: Decimal, ty: &SqlType, cx: &Context<'a>) -> Datum<'a> {
    Datum::Decimal(cx.arena.alloc(match *ty {
        SqlType::Decimal { scale, .. } if value.shown_scale() < scale => value.showing(scale),
        _ => value,
    }))
}

/// The 64 bits that a bit operator or a cast to an integer sees. A decimal saturates as a signed number.
#[inline]
pub(crate) fn to_bits(value: Datum<'_>, cx: &Context<'_>) -> Result<u64> {
    match (value, to_integer(value, cx)?) {
        (Datum::Decimal(decimal), integer) if integer > i64::MAX.into() => {
            if integer == decimal.to_integer(Rounding::HalfAwayFromZero) {
                cx.diagnostics.warn(value.with_text(|text| truncated_value("DECIMAL", text)))?;
            }
            Ok(i64::MAX as u64)
        }
        (_, integer) => Ok(integer as u64),
    }
}
