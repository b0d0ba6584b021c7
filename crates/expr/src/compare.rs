//! Comparing two values: strings by collation, exact numbers exactly, and any other pair as doubles.

use std::cmp::Ordering;

use varve_types::json::Json;
use varve_types::{Collation, Datum, Decimal, NumberPrefix, Result, truncated_value};

use crate::{Context, Expr, Kind, convert, temporal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Eq,
    /// `<=>`
    NullSafeEq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl CompareOp {
    /// The operator that says the same with its operands swapped.
    pub fn mirrored(self) -> CompareOp {
        match self {
            CompareOp::Lt => CompareOp::Gt,
            CompareOp::Le => CompareOp::Ge,
            CompareOp::Gt => CompareOp::Lt,
            CompareOp::Ge => CompareOp::Le,
            symmetric => symmetric,
        }
    }

    pub fn opposite(self) -> Option<CompareOp> {
        Some(match self {
            CompareOp::Eq => CompareOp::Ne,
            CompareOp::NullSafeEq => return None,
            CompareOp::Ne => CompareOp::Eq,
            CompareOp::Lt => CompareOp::Ge,
            CompareOp::Le => CompareOp::Gt,
            CompareOp::Gt => CompareOp::Le,
            CompareOp::Ge => CompareOp::Lt,
        })
    }

    pub fn symbol(self) -> &'static str {
        match self {
            CompareOp::Eq => "=",
            CompareOp::NullSafeEq => "<=>",
            CompareOp::Ne => "<>",
            CompareOp::Lt => "<",
            CompareOp::Le => "<=",
            CompareOp::Gt => ">",
            CompareOp::Ge => ">=",
        }
    }

    #[inline]
    pub fn accepts(self, order: Ordering) -> bool {
        // One bit each for less, equal and greater: a table look-up instead of a jump.
        let accepted: u8 = match self {
            CompareOp::Lt => 0b001,
            CompareOp::Eq | CompareOp::NullSafeEq => 0b010,
            CompareOp::Le => 0b011,
            CompareOp::Gt => 0b100,
            CompareOp::Ne => 0b101,
            CompareOp::Ge => 0b110,
        };
        accepted >> (order as i8 + 1) & 1 != 0
    }
}

/// A value, and the expression that it came from.
pub(crate) type Operand<'a> = (&'a Expr, Datum<'a>);

/// `None` if either is NULL.
#[inline(always)]
pub(crate) fn order(
    left: Operand<'_>,
    right: Operand<'_>,
    collation: Option<Collation>,
    cx: &Context<'_>,
) -> Result<Option<Ordering>> {
    match (left.1, right.1) {
        (Datum::Int(a), Datum::Int(b)) => Ok(Some(a.cmp(&b))),
        _ => order_of_others(left, right, collation, cx),
    }
}

fn order_of_others(
    left: Operand<'_>,
    right: Operand<'_>,
    collation: Option<Collation>,
    cx: &Context<'_>,
) -> Result<Option<Ordering>> {
    let (a, b) = (left.1, right.1);
    if let (Some(a), Some(b)) = (a.as_integer(), b.as_integer()) {
        return Ok(Some(a.cmp(&b)));
    }
    match (a, b, collation) {
        (Datum::Null, _, _) | (_, Datum::Null, _) => Ok(None),
        (Datum::Bytes(a), Datum::Bytes(b), Some(collation)) => Ok(Some(collation.compare(a, b))),
        (Datum::Json(_), Datum::Json(_), _) => Ok(Some(order_alike(a, b, None))),
        (Datum::Temporal(a), _, _) => temporal::order(a, b, cx).map(Some),
        (_, Datum::Temporal(b), _) => temporal::order(b, a, cx).map(|order| Some(order.reverse())),
        (
            Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_),
            Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_),
            Some(collation),
        ) => Ok(Some(order_as_text(a, b, collation))),
        _ => match (exact(left, right), exact(right, left)) {
            (Some(a), Some(b)) => Ok(Some(a.compare(&b))),
            _ => Ok(inexact(left, right.0, cx)?.partial_cmp(&inexact(right, left.0, cx)?)),
        },
    }
}

/// A constant string or whole double counts as an exact number beside a column of them, which is also how
/// an index on that column is probed.
fn exact((expr, value): Operand<'_>, (other, other_value): Operand<'_>) -> Option<Decimal> {
    match (value, &other.kind, other_value) {
        (Datum::Bytes(text), Kind::Column(_), Datum::Int(_) | Datum::UInt(_) | Datum::Decimal(_))
            if expr.is_constant() =>
        {
            Decimal::parse_exact(text)
        }
        (Datum::Double(double), Kind::Column(_), Datum::Int(_) | Datum::UInt(_))
            if double.fract() == 0.0 && expr.is_constant() =>
        {
            Some((double as i128).into())
        }
        _ => value.as_decimal(),
    }
}

/// A constant that is no number warns once beside a column, and not for each row.
#[inline]
fn inexact((expr, value): Operand<'_>, other: &Expr, cx: &Context<'_>) -> Result<f64> {
    if let (Datum::Bytes(text), Kind::Const(_) | Kind::Param(_), Kind::Column(_)) =
        (value, &expr.kind, &other.kind)
        && let number = NumberPrefix::of(text)
        && number.has_junk()
        && !cx.diagnostics.is_strict()
        && cx.diagnostics.just_raised(&truncated_value("DOUBLE", text))
    {
        return Ok(number.to_f64().clamp(f64::MIN, f64::MAX));
    }
    convert::to_f64(value, cx)
}

fn order_as_text(a: Datum<'_>, b: Datum<'_>, collation: Collation) -> Ordering {
    a.with_text(|a| b.with_text(|b| collation.compare(a, b)))
}

/// The order of two values of one type, neither of them NULL. An ENUM counts as its text if there is a
/// collation.
#[inline]
pub fn order_alike(a: Datum<'_>, b: Datum<'_>, collation: Option<Collation>) -> Ordering {
    match (a, b) {
        (Datum::Int(a), Datum::Int(b)) => a.cmp(&b),
        (Datum::UInt(a), Datum::UInt(b)) => a.cmp(&b),
        (Datum::Bytes(a), Datum::Bytes(b)) => collation.unwrap_or(Collation::Binary).compare(a, b),
        (Datum::Decimal(a), Datum::Decimal(b)) => a.compare(b),
        (Datum::Json(a), Datum::Json(b)) => Json::of(a).compare(Json::of(b)),
        (Datum::Temporal(a), Datum::Temporal(b)) => a.packed.cmp(&b.packed),
        (Datum::Member(..), _) | (_, Datum::Member(..)) if let Some(collation) = collation => {
            order_as_text(a, b, collation)
        }
        (Datum::Bit(_, a), Datum::Bit(_, b)) | (Datum::Member(_, a), Datum::Member(_, b)) => a.cmp(&b),
        _ => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
    }
}
