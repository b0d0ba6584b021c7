//! Arithmetic and bit operators: their result types, and their evaluation.

use varve_types::{Collation, Datum, Decimal, Error, Result, Rounding, SqlMode, SqlType, Value};

use crate::typing::{bigint, decimal_type, exact_digits, string_type};
use crate::{Context, Expr, Kind, Settings, constant, convert, errors, style};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// DIV
    IntDivide,
    Modulo,
}

pub fn arithmetic(op: ArithmeticOp, left: Expr, right: Expr, settings: Settings) -> Expr {
    let (left, right) = (left.into_number(), right.into_number());
    let ty = op.result_type(&left, &right, settings);
    let nullable = left.nullable || right.nullable || op.divides();
    let more_decimals = if op == ArithmeticOp::Divide { settings.division_digits } else { 0 };
    let style = style::derived(&ty, [&left, &right], more_decimals);
    Expr::new(Kind::Arithmetic { op, left: left.into(), right: right.into() }, ty, nullable).styled(style)
}

impl ArithmeticOp {
    fn divides(self) -> bool {
        matches!(self, ArithmeticOp::Divide | ArithmeticOp::IntDivide | ArithmeticOp::Modulo)
    }

    pub(crate) fn result_type(self, left: &Expr, right: &Expr, settings: Settings) -> SqlType {
        let integers = left.ty.is_integer() && right.ty.is_integer();
        let unsigned = left.ty.is_unsigned() || right.ty.is_unsigned();
        if self == ArithmeticOp::IntDivide {
            return bigint(unsigned);
        }
        let Some(((a_whole, a_scale), (b_whole, b_scale))) = exact_digits(left).zip(exact_digits(right))
        else {
            return SqlType::Double;
        };
        match self {
            ArithmeticOp::Divide => decimal_type(a_whole + b_scale, a_scale + settings.division_digits),
            ArithmeticOp::Subtract if integers => {
                bigint(unsigned && !settings.sql_mode.contains(SqlMode::NO_UNSIGNED_SUBTRACTION))
            }
            ArithmeticOp::Modulo if integers => bigint(left.ty.is_unsigned()),
            _ if integers => bigint(unsigned),
            ArithmeticOp::Multiply => decimal_type(a_whole + b_whole, a_scale + b_scale),
            ArithmeticOp::Modulo => decimal_type(a_whole.max(b_whole), a_scale.max(b_scale)),
            _ => decimal_type(a_whole.max(b_whole) + 1, a_scale.max(b_scale)),
        }
    }

    #[inline]
    pub(crate) fn eval<'a>(
        self,
        left: &'a Expr,
        right: &'a Expr,
        ty: &SqlType,
        row: &[Datum<'a>],
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        let a = left.eval(row, cx)?;
        // Only with decimals does MySQL stop at a NULL, and so spare the other side's warnings.
        let is_decimal = |ty: &SqlType| matches!(ty, SqlType::Decimal { .. });
        if a.is_null()
            && (is_decimal(ty)
                || (self == Self::IntDivide && (is_decimal(&left.ty) || is_decimal(&right.ty))))
        {
            return Ok(Datum::Null);
        }
        let b = right.eval(row, cx)?;
        match (a, b) {
            (Datum::Int(a), Datum::Int(b)) if let Some(result) = self.on_signed(a, b) => {
                Ok(Datum::Int(result))
            }
            _ => self.apply(a, b, ty, cx),
        }
    }

    /// `None` unless the result is a BIGINT too.
    #[inline]
    pub(crate) fn on_signed(self, a: i64, b: i64) -> Option<i64> {
        match self {
            ArithmeticOp::Add => a.checked_add(b),
            ArithmeticOp::Subtract => a.checked_sub(b),
            ArithmeticOp::Multiply => a.checked_mul(b),
            ArithmeticOp::Divide => None,
            ArithmeticOp::IntDivide => a.checked_div(b),
            ArithmeticOp::Modulo => a.checked_rem(b),
        }
    }

    #[inline(never)]
    fn apply<'a>(self, a: Datum<'_>, b: Datum<'_>, ty: &SqlType, cx: &Context<'a>) -> Result<Datum<'a>> {
        if a.is_null() || b.is_null() {
            return Ok(Datum::Null);
        }
        let result = match (ty, a.as_integer().zip(b.as_integer())) {
            (SqlType::Double, _) => match (convert::to_f64(a, cx)?, convert::to_f64(b, cx)?) {
                (_, 0.0) if self.divides() => return division_by_zero(cx),
                (a, b) => Some(self.on_doubles(a, b)).filter(|result| result.is_finite()).map(Datum::Double),
            },
            (SqlType::Int { .. }, Some((_, 0))) if self.divides() => return division_by_zero(cx),
            (SqlType::Int { .. }, Some((a, b))) => {
                self.on_integers(a, b).and_then(|result| fitting(result, ty))
            }
            _ => match (convert::to_decimal(a, cx)?, convert::to_decimal(b, cx)?) {
                (_, b) if self.divides() && b.sign().is_eq() => return division_by_zero(cx),
                (a, b) => self.on_decimals(&a, &b, cx).and_then(|result| match ty {
                    SqlType::Int { .. } => fitting(result.to_integer(Rounding::TowardZero), ty),
                    _ => Some(convert::decimal_result(result, ty, cx)),
                }),
            },
        };
        result.ok_or_else(|| {
            errors::overflow(ty, format_args!("({} {} {})", a.to_text(), self.symbol(), b.to_text()))
        })
    }

    fn on_integers(self, a: i128, b: i128) -> Option<i128> {
        match self {
            ArithmeticOp::Add => a.checked_add(b),
            ArithmeticOp::Subtract => a.checked_sub(b),
            ArithmeticOp::Multiply => a.checked_mul(b),
            ArithmeticOp::Divide | ArithmeticOp::IntDivide => a.checked_div(b),
            ArithmeticOp::Modulo => a.checked_rem(b),
        }
    }

    fn on_decimals(self, a: &Decimal, b: &Decimal, cx: &Context<'_>) -> Option<Decimal> {
        match self {
            ArithmeticOp::Add => a.checked_add(b),
            ArithmeticOp::Subtract => a.checked_sub(b),
            ArithmeticOp::Multiply => a.checked_mul(b),
            ArithmeticOp::Divide | ArithmeticOp::IntDivide => a.divide(b, cx.session.division_digits()),
            ArithmeticOp::Modulo => a.checked_rem(b),
        }
    }

    fn on_doubles(self, a: f64, b: f64) -> f64 {
        match self {
            ArithmeticOp::Add => a + b,
            ArithmeticOp::Subtract => a - b,
            ArithmeticOp::Multiply => a * b,
            ArithmeticOp::Divide | ArithmeticOp::IntDivide => a / b,
            ArithmeticOp::Modulo => a % b,
        }
    }

    fn symbol(self) -> &'static str {
        match self {
            ArithmeticOp::Add => "+",
            ArithmeticOp::Subtract => "-",
            ArithmeticOp::Multiply => "*",
            ArithmeticOp::Divide => "/",
            ArithmeticOp::IntDivide => "DIV",
            ArithmeticOp::Modulo => "%",
        }
    }
}

/// The integer as a value of `ty`, if it is in that type's range.
pub(crate) fn fitting(integer: i128, ty: &SqlType) -> Option<Datum<'static>> {
    let (least, greatest) = ty.int_range()?;
    (least..=greatest).contains(&integer).then(|| Datum::integer(integer, ty.is_unsigned()))
}

#[cold]
fn division_by_zero(cx: &Context<'_>) -> Result<Datum<'static>> {
    if cx.session.sql_mode().contains(SqlMode::ERROR_FOR_DIVISION_BY_ZERO) {
        cx.diagnostics.warn(Error::new(1365, "22012", "Division by 0"))?;
    }
    Ok(Datum::Null)
}

/// A constant whose negation BIGINT cannot hold becomes a decimal. For a column that is an error.
pub fn negate(operand: Expr) -> Expr {
    let operand = if operand.ty.temporal_kind().is_some() { operand.local() } else { operand.into_number() };
    let ty = match (&operand.kind, operand.ty) {
        (Kind::Const(value), _) if let Some(integer) = value.as_datum().as_integer() => {
            return constant(
                i64::try_from(-integer).map_or_else(|_| Value::Decimal((-integer).into()), Value::Int),
            );
        }
        (Kind::Param(_), SqlType::UBIGINT) => decimal_type(20, 0),
        (_, SqlType::Int { .. }) => SqlType::BIGINT,
        (_, SqlType::Decimal { .. }) => operand.ty,
        _ => SqlType::Double,
    };
    let (nullable, style) = (operand.nullable, style::derived(&ty, [&operand], 0));
    Expr::new(Kind::Negate(operand.into()), ty, nullable).styled(style)
}

pub(crate) fn eval_negate<'a>(value: Datum<'_>, ty: &SqlType, cx: &Context<'a>) -> Result<Datum<'a>> {
    match ty {
        _ if value.is_null() => Ok(Datum::Null),
        SqlType::Int { .. } => fitting(-convert::to_integer(value, cx)?, ty)
            .ok_or_else(|| errors::overflow(ty, format_args!("-({})", value.to_text()))),
        SqlType::Decimal { .. } => {
            Ok(convert::decimal_result(convert::to_decimal(value, cx)?.negated(), ty, cx))
        }
        _ => Ok(Datum::Double(-convert::to_f64(value, cx)?)),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitOp {
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

/// Whether a bit operator works on the operand's bytes instead of on a 64-bit number.
pub(crate) fn is_bit_string(operand: &Expr) -> bool {
    operand.ty.collation() == Some(Collation::Binary)
        && !matches!(operand.kind, Kind::Hex(_))
        && !matches!(operand.ty, SqlType::Enum(_))
}

pub fn bitwise(op: BitOp, left: Expr, right: Expr) -> Expr {
    let binary = |operand: &Expr| is_bit_string(operand) || matches!(operand.kind, Kind::Hex(_));
    let bytes = string_type(left.ty.max_bytes(), Collation::Binary);
    let (ty, left, right) = match op {
        BitOp::ShiftLeft | BitOp::ShiftRight if is_bit_string(&left) => (bytes, left, right.numeric()),
        BitOp::And | BitOp::Or | BitOp::Xor
            if binary(&left) && binary(&right) && (is_bit_string(&left) || is_bit_string(&right)) =>
        {
            (bytes, left, right)
        }
        _ => (SqlType::UBIGINT, left.local().numeric(), right.local().numeric()),
    };
    let nullable = left.nullable || right.nullable;
    Expr::new(Kind::Bitwise { op, left: left.into(), right: right.into() }, ty, nullable)
}

pub fn bit_not(operand: Expr) -> Expr {
    let (ty, operand) = if is_bit_string(&operand) {
        (string_type(operand.ty.max_bytes(), Collation::Binary), operand)
    } else {
        (SqlType::UBIGINT, operand.local().numeric())
    };
    let nullable = operand.nullable;
    Expr::new(Kind::BitNot(operand.into()), ty, nullable)
}

pub(crate) fn eval_bit_not<'a>(value: Datum<'_>, ty: &SqlType, cx: &Context<'a>) -> Result<Datum<'a>> {
    Ok(match value {
        Datum::Null => Datum::Null,
        Datum::Bytes(bytes) if ty.is_string() => {
            cx.admit(bytes.len())?;
            Datum::Bytes(cx.arena.alloc_slice_fill_iter(bytes.iter().map(|byte| !byte)))
        }
        _ => Datum::UInt(!convert::to_bits(value, cx)?),
    })
}

impl BitOp {
    pub(crate) fn eval<'a>(
        self,
        a: Datum<'_>,
        b: Datum<'_>,
        ty: &SqlType,
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        let bytes = match (a, b) {
            (Datum::Null, _) | (_, Datum::Null) => return Ok(Datum::Null),
            (Datum::Bytes(bytes), _) if ty.is_string() => {
                cx.admit(bytes.len()).map(|()| cx.arena.alloc_slice_copy(bytes))?
            }
            _ => return Ok(Datum::UInt(self.on_numbers(convert::to_bits(a, cx)?, convert::to_bits(b, cx)?))),
        };
        match self {
            BitOp::ShiftLeft | BitOp::ShiftRight => self.shift(bytes, convert::to_bits(b, cx)?),
            _ => self.combine(bytes, b.text_in(cx.arena))?,
        }
        Ok(Datum::Bytes(bytes))
    }

    #[inline]
    pub(crate) fn on_numbers(self, a: u64, b: u64) -> u64 {
        match self {
            BitOp::And => a & b,
            BitOp::Or => a | b,
            BitOp::Xor => a ^ b,
            BitOp::ShiftLeft => a.unbounded_shl(b.min(64) as u32),
            BitOp::ShiftRight => a.unbounded_shr(b.min(64) as u32),
        }
    }

    pub(crate) fn combine(self, bytes: &mut [u8], other: &[u8]) -> Result<()> {
        if bytes.len() != other.len() {
            return Err(Error::new(
                3513,
                "HY000",
                "Binary operands of bitwise operators must be of equal length",
            ));
        }
        for (byte, &other) in bytes.iter_mut().zip(other) {
            *byte = self.on_numbers((*byte).into(), other.into()) as u8;
        }
        Ok(())
    }

    fn shift(self, bytes: &mut [u8], bits: u64) {
        let (len, whole, part) = (bytes.len(), (bits / 8).min(bytes.len() as u64) as usize, bits % 8);
        // An index that wraps below zero is past the end too, so both ends read as zeros.
        let pair = |bytes: &[u8], at: usize| {
            u16::from_be_bytes([at, at.wrapping_add(1)].map(|at| bytes.get(at).copied().unwrap_or(0)))
        };
        if self == BitOp::ShiftLeft {
            (0..len).for_each(|at| bytes[at] = (pair(bytes, at + whole) << part >> 8) as u8);
        } else {
            (0..len).rev().for_each(|at| bytes[at] = (pair(bytes, at.wrapping_sub(whole + 1)) >> part) as u8);
        }
    }
}
