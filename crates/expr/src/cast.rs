//! CAST, CONVERT and COLLATE.

use varve_types::temporal::{MAX_DIGITS, TemporalKind};
use varve_types::{
    Charset, Collation, Datum, Decimal, Destination, Error, Level, Result, SqlType, invalid_string,
    out_of_range, truncated_value,
};

use crate::typing::{max_chars, string_type};
use crate::{Coercibility, Context, Expr, Kind, Settings, convert, errors, temporal};

/// A target type as it is written, before defaults and limits are applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastTo {
    Signed,
    Unsigned,
    Decimal { precision: Option<u32>, scale: Option<u32> },
    Float { precision: Option<u32> },
    Double,
    Char { length: Option<u32>, charset: Option<Charset> },
    Binary { length: Option<u32> },
    Temporal { kind: TemporalKind, digits: u32 },
    Year,
    Json,
}

pub fn cast(operand: Expr, to: CastTo, settings: Settings) -> Result<Expr> {
    let string = |length: Option<u32>, collation| {
        (string_type(length.map_or_else(|| max_chars(&operand, collation), u64::from), collation), length)
    };
    let (ty, length) = match to {
        CastTo::Signed => (SqlType::BIGINT, None),
        CastTo::Unsigned => (SqlType::UBIGINT, None),
        CastTo::Decimal { precision, scale } => {
            (decimal_target(precision.unwrap_or(0), scale.unwrap_or(0))?, None)
        }
        CastTo::Float { precision: None | Some(..=24) } => (SqlType::Float, None),
        CastTo::Float { precision: Some(precision @ 54..) } => return Err(too_precise(precision, 53)),
        CastTo::Float { .. } | CastTo::Double => (SqlType::Double, None),
        CastTo::Char { length, charset } => {
            string(length, charset.map_or(settings.collation, Charset::default_collation))
        }
        CastTo::Temporal { digits: digits @ 7.., .. } => return Err(too_precise(digits, MAX_DIGITS)),
        CastTo::Temporal { kind, digits } => (kind.with_digits(digits as u8), None),
        CastTo::Json => return Ok(operand.cast_to_json()),
        CastTo::Year => (SqlType::Year, None),
        CastTo::Binary { length } => string(length, Collation::Binary),
    };
    let nullable = operand.nullable || ty.is_string() || matches!(to, CastTo::Temporal { .. } | CastTo::Year);
    let operand = if ty.is_string() { operand } else { operand.numeric() };
    Ok(Expr::new(Kind::Cast { operand: operand.into(), length }, ty, nullable)
        .claiming(Coercibility::Implicit))
}

fn decimal_target(precision: u32, scale: u32) -> Result<SqlType> {
    let precision = if (precision, scale) == (0, 0) { 10 } else { precision };
    if precision < scale {
        let message = "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '').";
        Err(Error::new(1427, "42000", message))
    } else if precision > Decimal::MAX_PRECISION.into() {
        Err(too_precise(precision, Decimal::MAX_PRECISION))
    } else if scale > Decimal::MAX_SCALE.into() {
        let message =
            format!("Too big scale {scale} specified for column 'CAST'. Maximum is {}.", Decimal::MAX_SCALE);
        Err(Error::new(1425, "42000", message))
    } else {
        Ok(SqlType::Decimal { precision: precision as u8, scale: scale as u8 })
    }
}

fn too_precise(precision: u32, most: u8) -> Error {
    Error::new(
        1426,
        "42000",
        format!("Too-big precision {precision} specified for 'CAST'. Maximum is {most}."),
    )
}

pub fn collate(operand: Expr, collation: Collation) -> Result<Expr> {
    let charset = match operand.ty {
        SqlType::Null => Charset::Binary,
        ty => ty.collation().unwrap_or(collation).charset(),
    };
    if charset != collation.charset() {
        let message =
            format!("COLLATION '{}' is not valid for CHARACTER SET '{}'", collation.name(), charset.name());
        return Err(Error::new(1253, "42000", message));
    }
    let ty = string_type(max_chars(&operand, collation), collation);
    Ok(Expr::new(Kind::Collate(operand.local().into()), ty, true).claiming(Coercibility::Explicit))
}

pub(crate) fn eval<'a>(
    operand: &'a Expr,
    ty: &SqlType,
    length: Option<u32>,
    row: &[Datum<'a>],
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    let value = temporal::local(operand.eval(row, cx)?, cx);
    match *ty {
        _ if value.is_null() => Ok(value),
        _ if let Some(collation) = ty.collation() => {
            let text = cx.converted(operand.text_of(value, cx), &operand.ty, collation.charset())?.0;
            to_string(text, collation.charset(), length, cx)
        }
        // What a client is sent of a TIMESTAMP is its local time.
        SqlType::Temporal { kind: TemporalKind::Timestamp, .. } => Ok(value),
        SqlType::Year => temporal::cast_to_year(value, cx),
        SqlType::Int { unsigned, .. } => to_integer(value, unsigned, cx),
        SqlType::Decimal { precision, scale } => {
            let exact = convert::to_decimal(value, cx)?;
            let fitted = exact.fit(precision, scale);
            if fitted.is_none() {
                let column = format!("CAST({:.64} AS DECIMAL({precision},{scale}))", value.to_text());
                cx.diagnostics.warn(out_of_range(&Destination { column: &column, row: 1 }))?;
            }
            let extreme = || Decimal::extreme(precision, scale, exact.sign().is_lt());
            Ok(Datum::Decimal(cx.arena.alloc(fitted.unwrap_or_else(extreme))))
        }
        SqlType::Float => match convert::to_f64(value, cx)? {
            double if double.abs() <= f32::MAX.into() => Ok(Datum::Float(double as f32)),
            _ => Err(errors::overflow(ty, format_args!("cast({} as float)", value.to_text()))),
        },
        _ => convert::to_type(value, ty, cx),
    }
}

/// A number of the other signedness keeps its bits.
fn to_integer(value: Datum<'_>, unsigned: bool, cx: &Context<'_>) -> Result<Datum<'static>> {
    let integer = match value {
        Datum::Decimal(_) if !unsigned => convert::to_bits(value, cx)?.into(),
        _ => convert::to_integer(value, cx)?,
    };
    if let Datum::Bytes(_) = value {
        let complaint = match unsigned {
            true if integer < 0 => {
                Some("Cast to unsigned converted negative integer to its positive complement")
            }
            false if integer > i64::MAX.into() => {
                Some("Cast to signed converted positive out-of-range integer to its negative complement")
            }
            _ => None,
        };
        if let Some(message) = complaint {
            cx.diagnostics.push(Level::Warning, Error::new(1105, "HY000", message));
        }
    }
    Ok(Datum::integer(integer, unsigned))
}

fn to_string<'a>(
    text: &'a [u8],
    charset: Charset,
    length: Option<u32>,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    if let Some(invalid) = invalid_string(text, charset) {
        return cx.diagnostics.warn(invalid).map(|()| Datum::Null);
    }
    let Some(length) = length.map(|length| length as usize) else { return Ok(Datum::Bytes(text)) };
    let binary = charset == Charset::Binary;
    let limit = cx.session.max_allowed_packet();
    if length > limit {
        let name = if binary { "cast_as_binary" } else { "cast_as_char" };
        return cx.diagnostics.warn(errors::result_too_long(name, limit)).map(|()| Datum::Null);
    }
    let kept = &text[..charset.prefix_len(text, length)];
    if kept.len() < text.len() {
        let type_name = format!("{}({})", if binary { "BINARY" } else { "CHAR" }, kept.len());
        cx.diagnostics.warn(truncated_value(&type_name, text))?;
    } else if binary && kept.len() < length {
        cx.admit(length)?;
        let padded = cx.arena.alloc_slice_fill_copy(length, 0);
        padded[..kept.len()].copy_from_slice(kept);
        return Ok(Datum::Bytes(padded));
    }
    Ok(Datum::Bytes(kept))
}
