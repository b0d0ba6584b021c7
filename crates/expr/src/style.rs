//! How ZEROFILL and the fixed decimals of `DOUBLE(M,D)` carry into expressions.
//!
//! Zeros fill only the column's own text. Decimals pass through arithmetic, choices and aggregates for as
//! long as every operand has a fixed number of them. They change no value, only its text and what it equals.

use varve_types::{Datum, NumberStyle, Result, SqlType, Value};

use crate::typing::{exact_digits, string_type};
use crate::{
    ArithmeticOp, Coercibility, CompareOp, Context, Expr, Kind, Settings, arithmetic, between, call, compare,
    constant,
};

/// The whole digits that a computed double claims.
const WHOLE_DIGITS: u8 = 17;
const MAX_DECIMALS: u8 = 30;

impl Expr {
    pub fn styled(self, style: NumberStyle) -> Expr {
        Expr { style, ..self }
    }

    fn fixed_decimals(&self) -> Option<u8> {
        match self.ty {
            SqlType::Float | SqlType::Double => self.style.digits.map(|(_, decimals)| decimals),
            SqlType::Null => Some(0),
            _ => exact_digits(self).map(|(_, scale)| scale),
        }
    }

    /// The text of `value`, which is this expression's and is not NULL.
    #[inline]
    pub(crate) fn text_of<'a>(&self, value: Datum<'a>, cx: &Context<'a>) -> &'a [u8] {
        match self.style.shapes_text() {
            true => cx.arena.alloc_slice_copy(self.style.text(value).as_bytes()),
            false => value.text_in(cx.arena),
        }
    }

    /// Makes a number with a style into its text, for an operation that would not ask for that.
    pub(crate) fn spell_out(&mut self, settings: Settings) {
        if self.style.shapes_text() {
            let ty = string_type(self.ty.max_chars(), settings.collation);
            *self = self.clone().converted(ty).claiming(Coercibility::Numeric);
        }
    }
}

/// The style of a result of type `ty` that has `more` decimals than any of `operands`.
pub(crate) fn derived<'e>(
    ty: &SqlType,
    operands: impl IntoIterator<Item = &'e Expr>,
    more: u8,
) -> NumberStyle {
    let decimals = matches!(ty, SqlType::Float | SqlType::Double).then(|| most_decimals(operands)).flatten();
    let decimals = decimals.map(|most| most + more).filter(|&decimals| decimals <= MAX_DECIMALS);
    NumberStyle { digits: decimals.map(|decimals| (WHOLE_DIGITS + decimals, decimals)), ..Default::default() }
}

fn most_decimals<'e>(operands: impl IntoIterator<Item = &'e Expr>) -> Option<u8> {
    operands.into_iter().try_fold(0, |most, operand| Some(operand.fixed_decimals()?.max(most)))
}

/// The decimals to which `operands` are compared, if they are compared as doubles and all have a fixed number.
pub(crate) fn compared_decimals(operands: &[&Expr]) -> Option<u8> {
    let has_fixed_double = operands.iter().any(|operand| operand.style.digits.is_some());
    let is_numeric = |operand: &&Expr| operand.ty.temporal_kind().is_none();
    (has_fixed_double && operands.iter().all(is_numeric)).then(|| most_decimals(operands.iter().copied()))?
}

/// A comparison in which numbers that agree to so many `decimals` are equal. Beside a column, a constant
/// becomes the bounds of all that it equals, so that an index can serve.
pub(crate) fn compare_to(decimals: u8, op: CompareOp, left: Expr, right: Expr) -> Result<Expr> {
    let is_column = |operand: &Expr| matches!(operand.kind, Kind::Column(_));
    if is_column(&right) && left.is_constant() {
        return compare_to(decimals, op.mirrored(), right, left);
    } else if !is_column(&left) || !right.is_constant() || op == CompareOp::NullSafeEq {
        return compare(op, rounded(left, decimals)?, rounded(right, decimals)?);
    }
    match op {
        CompareOp::Lt | CompareOp::Ge => compare(op, left, widened(right, ArithmeticOp::Subtract, decimals)),
        CompareOp::Le | CompareOp::Gt => compare(op, left, widened(right, ArithmeticOp::Add, decimals)),
        _ => between_to(decimals, left, [right.clone(), right], op == CompareOp::Ne),
    }
}

pub(crate) fn between_to(decimals: u8, operand: Expr, [low, high]: [Expr; 2], negated: bool) -> Result<Expr> {
    let low = widened(low, ArithmeticOp::Subtract, decimals);
    between(operand, low, widened(high, ArithmeticOp::Add, decimals), negated)
}

/// A plain double that lies the margin away from `bound`.
fn widened(bound: Expr, op: ArithmeticOp, decimals: u8) -> Expr {
    arithmetic(op, bound, constant(Value::Double(margin(decimals))), Settings::default())
}

/// Half of the last of so many `decimals`. Numbers that are nearer than that are equal.
pub(crate) fn margin(decimals: u8) -> f64 {
    0.5 / 10f64.powi(decimals.into())
}

/// A plain double, rounded to so many `decimals`.
fn rounded(number: Expr, decimals: u8) -> Result<Expr> {
    let args = vec![number.converted(SqlType::Double), constant(Value::Int(decimals.into()))];
    call("round", args, Settings::default())
}
