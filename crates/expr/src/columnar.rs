//! Exact arithmetic on a whole batch at once, with each value in one word.
//!
//! Nothing here warns, fails or has an effect. `None` only sends the caller the long way, row by row, as a NULL,
//! an overflow or any other kind of operand does.

use bumpalo::Bump;
use varve_types::{Datum, SqlType};

use crate::{ArithmeticOp, Context, Expr, Kind};

/// Rows, end to end.
#[derive(Clone, Copy)]
pub struct Batch<'b> {
    pub values: &'b [Datum<'b>],
    pub width: usize,
}

impl<'b> Batch<'b> {
    #[inline]
    pub fn rows(self) -> std::slice::ChunksExact<'b, Datum<'b>> {
        self.values.chunks_exact(self.width)
    }
}

impl Expr {
    /// The digits after the point, if its type is a signed integer or a decimal.
    pub(crate) fn exact_scale(&self) -> Option<u8> {
        match self.ty {
            SqlType::Int { unsigned: false, .. } => Some(0),
            SqlType::Decimal { scale, .. } => Some(scale),
            _ => None,
        }
    }

    /// Its value for each row, in units of the last digit of its type.
    pub(crate) fn units<'a>(&self, batch: Batch<'_>, cx: &Context<'a>) -> Option<&'a mut [i64]> {
        let scale = self.exact_scale()?;
        let repeated = |value: Datum<'_>, arena: &'a Bump| {
            Some(arena.alloc_slice_fill_copy(batch.rows().len(), value.as_units(scale)?))
        };
        match &self.kind {
            Kind::Const(value) => repeated(value.as_datum(), cx.arena),
            Kind::Param(index) => repeated(cx.params[*index], cx.arena),
            Kind::Column(slot) => {
                let values = batch.rows().map(|row| row[*slot].as_units(scale).ok_or(()));
                cx.arena.alloc_slice_try_fill_iter(values).ok()
            }
            Kind::Arithmetic { op, left, right } => {
                let scales = [left.exact_scale()?, right.exact_scale()?];
                let at_scale = |operand: &Expr, own: u8| {
                    let (units, factor) =
                        (operand.units(batch, cx)?, 10i64.checked_pow(scale.checked_sub(own)?.into())?);
                    if factor > 1 {
                        units
                            .iter_mut()
                            .try_for_each(|it| it.checked_mul(factor).map(|scaled| *it = scaled))?;
                    }
                    Some(units)
                };
                let aligned = || at_scale(left, scales[0]).zip(at_scale(right, scales[1]));
                match op {
                    ArithmeticOp::Add => combine(aligned()?, i64::checked_add),
                    ArithmeticOp::Subtract => combine(aligned()?, i64::checked_sub),
                    ArithmeticOp::Multiply if scales[0] + scales[1] == scale => {
                        combine((left.units(batch, cx)?, right.units(batch, cx)?), i64::checked_mul)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

#[inline]
fn combine<'a>(
    (left, right): (&'a mut [i64], &'a mut [i64]),
    op: impl Fn(i64, i64) -> Option<i64>,
) -> Option<&'a mut [i64]> {
    left.iter_mut().zip(right).try_for_each(|(a, b)| op(*a, *b).map(|result| *a = result))?;
    Some(left)
}
