//! The short path of filters: signed integers that stay in registers.
//!
//! Nothing here warns, fails or has an effect. `None` only sends the caller the long way, as NULL, an
//! overflow or any other kind of operand does.

use varve_types::{Datum, Value};

use crate::{Context, Expr, Kind};

impl Expr {
    /// The truth of a comparison or BETWEEN of simple integers.
    #[inline(always)]
    pub(crate) fn simple_truth(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Option<bool> {
        match &self.kind {
            Kind::Compare { op, left, right, collation: None } => {
                Some(op.accepts(left.simple_integer(row, cx)?.cmp(&right.simple_integer(row, cx)?)))
            }
            Kind::Between { operand, low, high, negated, collation: None } => {
                let range = low.leaf_integer(row, cx)?..=high.leaf_integer(row, cx)?;
                Some(range.contains(&operand.simple_integer(row, cx)?) != *negated)
            }
            _ => None,
        }
    }

    /// A leaf, or one operation on leaves.
    #[inline(always)]
    fn simple_integer(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Option<i64> {
        self.leaf_integer(row, cx).or_else(|| self.computed_integer(row, cx))
    }

    #[inline(always)]
    fn leaf_integer(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Option<i64> {
        let value = match self.kind {
            Kind::Const(Value::Int(value)) => return Some(value),
            Kind::Column(slot) => row.get(slot)?,
            Kind::Param(index) => cx.params.get(index)?,
            _ => return None,
        };
        if let Datum::Int(value) = *value { Some(value) } else { None }
    }

    pub(crate) fn computed_integer(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Option<i64> {
        match &self.kind {
            Kind::Arithmetic { op, left, right } => {
                op.on_signed(left.leaf_integer(row, cx)?, right.leaf_integer(row, cx)?)
            }
            Kind::Call { function, args, collation } => {
                let Kind::Column(slot) = args.first()?.kind else { return None };
                let Datum::Bytes(text) = *row.get(slot)? else { return None };
                function.measure(text, *collation)
            }
            _ => None,
        }
    }
}
