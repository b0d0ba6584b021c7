//! Mathematical functions.

use std::f64::consts::PI;

use varve_types::{Datum, Error, Result, Rounding, SqlType};

use super::arguments::{Arguments, Outcome, Stop};
use super::binding::Binding;
use super::{Function, function};
use crate::arithmetic::{fitting, is_bit_string};
use crate::typing::{bigint, decimal_type};
use crate::{ArithmeticOp, Expr, Kind, convert, errors};

pub(super) const FUNCTIONS: &[Function] = &[
    function("abs", 1..=1, absolute_type, abs),
    function("acos", 1..=1, real_type, |a| real(a, f64::acos)),
    function("asin", 1..=1, real_type, |a| real(a, f64::asin)),
    function("atan atan2", 1..=2, real_type, atan),
    function("bit_count", 1..=1, Binding::integer, bit_count),
    function("ceiling ceil", 1..=1, whole_type, |a| rounded(a, a.number(0)?, 0, Rounding::Ceiling)),
    function("cos", 1..=1, real_type, |a| real(a, f64::cos)),
    function("cot", 1..=1, real_type, |a| real(a, |x| 1.0 / x.tan())),
    function("degrees", 1..=1, |_| Ok(SqlType::Double), |a| real(a, |x| x * (180.0 / PI))),
    function("exp", 1..=1, real_type, |a| real(a, f64::exp)),
    function("floor", 1..=1, whole_type, |a| rounded(a, a.number(0)?, 0, Rounding::Floor)),
    function("ln", 1..=1, real_type, |a| logarithm(a, f64::ln)),
    function("log", 1..=2, real_type, log),
    function("log10", 1..=1, real_type, |a| logarithm(a, f64::log10)),
    function("log2", 1..=1, real_type, |a| logarithm(a, f64::log2)),
    function("mod", 2..=2, remainder_type, remainder),
    function("pi", 0..=0, pi_type, |_| Ok(Datum::Double(PI))),
    function("pow power", 2..=2, real_type, pow),
    function("radians", 1..=1, |_| Ok(SqlType::Double), |a| real(a, |x| x * (PI / 180.0))),
    function("rand", 0..=1, |_| Ok(SqlType::Double), super::random::rand).volatile_from(0),
    function("round", 1..=2, rounded_type, |a| to_places(a, Rounding::HalfAwayFromZero)).shaped_by(1),
    function("sign", 1..=1, Binding::integer, sign),
    function("sin", 1..=1, real_type, |a| real(a, f64::sin)),
    function("sqrt", 1..=1, real_type, |a| real(a, f64::sqrt)),
    function("tan", 1..=1, real_type, |a| real(a, f64::tan)),
    function("truncate", 2..=2, rounded_type, |a| to_places(a, Rounding::TowardZero)).shaped_by(1),
];

/// The first argument's kind of number, at its widest.
fn number_type(call: &mut Binding) -> SqlType {
    if call.args[0].ty.temporal_kind().is_some() {
        return SqlType::Double;
    }
    call.take_numbers();
    match call.args[0].ty {
        SqlType::Int { unsigned, .. } => bigint(unsigned),
        decimal @ SqlType::Decimal { .. } => decimal,
        _ => SqlType::Double,
    }
}

fn absolute_type(call: &mut Binding) -> Result<SqlType> {
    let ty = number_type(call);
    Ok(call.keeping_decimals(ty, [0]))
}

fn pi_type(call: &mut Binding) -> Result<SqlType> {
    call.style.digits = Some((8, 6));
    Ok(SqlType::Double)
}

fn overflow(args: &Arguments<'_, '_>, operands: &[Datum<'_>]) -> Stop {
    let operands: Vec<_> = operands.iter().map(Datum::to_text).collect();
    errors::overflow(args.ty, format_args!("{}({})", args.function.name(), operands.join(","))).into()
}

fn abs<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    match args.number(0)? {
        Datum::Decimal(value) => Ok(convert::decimal_result(value.abs(), args.ty, args.cx)),
        value => match value.as_integer() {
            Some(integer) => fitting(integer.abs(), args.ty).ok_or_else(|| overflow(args, &[value])),
            None => Ok(Datum::Double(convert::to_f64(value, args.cx)?.abs())),
        },
    }
}

fn sign<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let value = args.double(0)?;
    Ok(Datum::Int(i64::from(value > 0.0) - i64::from(value < 0.0)))
}

fn bit_count<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(Datum::Int(if is_bit_string(&args.exprs[0]) {
        args.text(0)?.iter().map(|byte| i64::from(byte.count_ones())).sum()
    } else {
        convert::to_bits(args.number(0)?, args.cx)?.count_ones().into()
    }))
}

fn remainder_type(call: &mut Binding) -> Result<SqlType> {
    call.take_numbers();
    let ty = ArithmeticOp::Modulo.result_type(&call.args[0], &call.args[1], call.settings);
    call.keeping_decimals(ty, 0..);
    call.maybe_null(ty)
}

fn remainder<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(ArithmeticOp::Modulo.eval(&args.exprs[0], &args.exprs[1], args.ty, args.row, args.cx)?)
}

fn real_type(call: &mut Binding) -> Result<SqlType> {
    call.maybe_null(SqlType::Double)
}

/// NULL outside the function's domain.
fn real<'a>(args: &Arguments<'_, 'a>, compute: fn(f64) -> f64) -> Outcome<Datum<'a>> {
    let operand = args.double(0)?;
    match compute(operand) {
        result if result.is_nan() => Err(Stop::Null),
        result if result.is_infinite() => Err(overflow(args, &[Datum::Double(operand)])),
        result => Ok(Datum::Double(result)),
    }
}

fn atan<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let y = args.double(0)?;
    Ok(Datum::Double(if args.count() > 1 { y.atan2(args.double(1)?) } else { y.atan() }))
}

fn pow<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (base, exponent) = (args.double(0)?, args.double(1)?);
    match base.powf(exponent) {
        result if result.is_finite() => Ok(Datum::Double(result)),
        _ => Err(overflow(args, &[base, exponent].map(Datum::Double))),
    }
}

fn logarithm_operand(args: &Arguments<'_, '_>, index: usize, valid: fn(f64) -> bool) -> Outcome<f64> {
    let operand = args.double(index)?;
    if !valid(operand) {
        args.cx.diagnostics.warn(Error::new(3020, "2201E", "Invalid argument for logarithm"))?;
        return Err(Stop::Null);
    }
    Ok(operand)
}

fn logarithm<'a>(args: &Arguments<'_, 'a>, compute: fn(f64) -> f64) -> Outcome<Datum<'a>> {
    Ok(Datum::Double(compute(logarithm_operand(args, 0, |operand| operand > 0.0)?)))
}

fn log<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    if args.count() == 1 {
        return logarithm(args, f64::ln);
    }
    let base = logarithm_operand(args, 0, |base| base > 0.0 && base != 1.0)?;
    Ok(Datum::Double(logarithm_operand(args, 1, |operand| operand > 0.0)?.ln() / base.ln()))
}

/// A decimal that is sure to fit becomes a BIGINT. A decimal parameter's digits are not sure.
fn whole_type(call: &mut Binding) -> Result<SqlType> {
    const DIGITS_IN_BIGINT: u8 = 18;
    let sure =
        !call.args[0].any(&|expr| matches!((&expr.kind, expr.ty), (Kind::Param(_), SqlType::Decimal { .. })));
    Ok(match number_type(call) {
        SqlType::Decimal { precision, scale } => {
            match precision.saturating_sub(scale) + u8::from(scale > 0) {
                ..DIGITS_IN_BIGINT if sure => SqlType::BIGINT,
                whole => decimal_type(whole, 0),
            }
        }
        other => other,
    })
}

fn rounded_type(call: &mut Binding) -> Result<SqlType> {
    Ok(match number_type(call) {
        SqlType::Decimal { precision, scale } => {
            let places = if call.args.len() == 1 { Some(0) } else { call.known_integer(1) };
            let kept = places.map_or(scale, |places| places.clamp(0, scale.into()) as u8);
            decimal_type(precision.saturating_sub(scale) + 1, kept)
        }
        other => other,
    })
}

fn to_places<'a>(args: &Arguments<'_, 'a>, rounding: Rounding) -> Outcome<Datum<'a>> {
    /// Beyond the digits of any double.
    const MOST_PLACES: i128 = 400;
    let value = args.number(0)?;
    let places = if args.count() > 1 { args.integer(1)?.clamp(-MOST_PLACES, MOST_PLACES) } else { 0 };
    let result = rounded(args, value, places as i32, rounding)?;
    // When the places vary from row to row, every row shows as many as the type has.
    let is_open = |it: &Expr| it.varies_by_itself() || matches!(it.kind, Kind::Variable(_));
    let varies = args.count() > 1 && args.exprs[1].any(&is_open);
    Ok(if varies { convert::to_type_and_scale(result, args.ty, args.cx)? } else { result })
}

fn rounded<'a>(
    args: &Arguments<'_, 'a>,
    value: Datum<'a>,
    places: i32,
    rounding: Rounding,
) -> Outcome<Datum<'a>> {
    let Some(exact) = value.as_decimal().filter(|_| *args.ty != SqlType::Double) else {
        let result = round_double(convert::to_f64(value, args.cx)?, places, rounding);
        return if result.is_finite() { Ok(Datum::Double(result)) } else { Err(overflow(args, &[value])) };
    };
    let scale = if let SqlType::Decimal { scale, .. } = args.exprs[0].ty { scale } else { 0 };
    let result = exact.round(places.min(exact.shown_scale().max(scale).into()), rounding).and_then(
        |result| match args.ty {
            SqlType::Int { .. } => fitting(result.to_integer(rounding), args.ty),
            _ => Some(Datum::Decimal(args.cx.arena.alloc(result))),
        },
    );
    result.ok_or_else(|| overflow(args, &[value, Datum::Int(places.into())]))
}

/// A double's tie goes to the even neighbour.
pub(super) fn round_double(value: f64, places: i32, rounding: Rounding) -> f64 {
    let whole = match rounding {
        Rounding::HalfAwayFromZero => f64::round_ties_even,
        Rounding::TowardZero => f64::trunc,
        Rounding::Floor => f64::floor,
        Rounding::Ceiling => f64::ceil,
    };
    let unit = 10f64.powf(places.abs().into());
    match places {
        ..0 if unit.is_infinite() => 0.0,
        ..0 => whole(value / unit) * unit,
        _ if !(value * unit).is_finite() => value,
        _ => whole(value * unit) / unit,
    }
}
