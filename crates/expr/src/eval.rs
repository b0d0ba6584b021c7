//! Evaluation. Leaves are read in line, and predicates give a truth value without making a datum.

use smallvec::SmallVec;
use varve_types::{Collation, Datum, Result, like_interruptible};

use crate::compare::{Operand, order};
use crate::{CompareOp, Context, Expr, Kind, arithmetic, cast, convert, derivation, pattern};

/// True, false or unknown.
type Truth = Result<Option<bool>>;

impl Expr {
    /// `row` must have a value at each slot that the expression names.
    #[inline(always)]
    pub fn eval<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<Datum<'a>> {
        match &self.kind {
            Kind::Column(slot) => Ok(row[*slot]),
            Kind::Param(index) => Ok(cx.params[*index]),
            Kind::Const(value) => Ok(value.as_datum()),
            _ if let Some(integer) = self.computed_integer(row, cx) => Ok(Datum::Int(integer)),
            _ => self.compute(row, cx),
        }
    }

    /// Whether a WHERE clause keeps the row.
    #[inline]
    pub fn is_true(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Result<bool> {
        Ok(self.truth(row, cx)? == Some(true))
    }

    fn compute<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<Datum<'a>> {
        match &self.kind {
            Kind::Call { function, args, collation } => function.eval(args, &self.ty, *collation, row, cx),
            Kind::Arithmetic { op, left, right } => op.eval(left, right, &self.ty, row, cx),
            _ => self.compute_rarer(row, cx),
        }
    }

    /// Apart from `compute`, so that the common operators do not pay for this one's stack frame.
    #[inline(never)]
    fn compute_rarer<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<Datum<'a>> {
        match &self.kind {
            Kind::Column(_)
            | Kind::Param(_)
            | Kind::Const(_)
            | Kind::Call { .. }
            | Kind::Arithmetic { .. } => self.eval(row, cx),
            Kind::Hex(bytes) => Ok(Datum::Bytes(bytes)),
            Kind::Outer(index) => Ok(cx.nesting.outer(*index)),
            Kind::Subquery { id, args, .. } => cx.nesting.subquery(*id, &values_of(args, row, cx)?, cx.arena),
            Kind::Routine { id, args, .. } => {
                let value = cx.nesting.routine(*id, &values_of(args, row, cx)?)?;
                cx.admit(value.as_datum().with_text(<[u8]>::len))?;
                Ok(value.as_datum().copy_into(cx.arena))
            }
            Kind::Variable(variable) => {
                let value = cx.session.variable(variable)?;
                cx.admit(value.as_datum().with_text(<[u8]>::len))?;
                convert::to_type(value.as_datum().copy_into(cx.arena), &self.ty, cx)
            }
            Kind::AssignUserVariable { name, value } => {
                let value = value.eval(row, cx)?;
                cx.session.set_user_variable(name, value, self.ty).map(|()| value)
            }
            Kind::Bitwise { op, left, right } => {
                op.eval(left.eval(row, cx)?, right.eval(row, cx)?, &self.ty, cx)
            }
            Kind::Negate(operand) => arithmetic::eval_negate(operand.eval(row, cx)?, &self.ty, cx),
            Kind::BitNot(operand) => arithmetic::eval_bit_not(operand.eval(row, cx)?, &self.ty, cx),
            Kind::Case { operand, branches, otherwise, collation } => {
                let chosen = choose_branch(operand.as_deref(), branches, *collation, row, cx)?;
                convert::to_type(chosen.unwrap_or(otherwise).eval(row, cx)?, &self.ty, cx)
            }
            Kind::Cast { operand, length } => cast::eval(operand, &self.ty, *length, row, cx),
            Kind::Recode { operand, on_loss } => {
                derivation::eval_recode(operand.eval(row, cx)?, &operand.ty, &self.ty, on_loss, cx)
            }
            Kind::Collate(operand) => convert::to_type(operand.eval(row, cx)?, &self.ty, cx),
            Kind::And(_)
            | Kind::Or(_)
            | Kind::Xor(..)
            | Kind::Not(_)
            | Kind::Compare { .. }
            | Kind::Between { .. }
            | Kind::In { .. }
            | Kind::IsNull { .. }
            | Kind::IsTruth { .. }
            | Kind::Like { .. }
            | Kind::InSet { .. }
            | Kind::InRows { .. }
            | Kind::Matches { .. } => {
                Ok(self.truth(row, cx)?.map_or(Datum::Null, |truth| Datum::Int(truth.into())))
            }
        }
    }

    #[inline(always)]
    fn operand<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<Operand<'a>> {
        Ok((self, self.eval(row, cx)?))
    }

    #[inline]
    pub(crate) fn truth(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Truth {
        match self.simple_truth(row, cx) {
            Some(truth) => Ok(Some(truth)),
            None => self.any_truth(row, cx),
        }
    }

    #[inline(never)]
    fn any_truth(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Truth {
        match &self.kind {
            Kind::Compare { op, left, right, collation } => {
                let (left, right) = (left.operand(row, cx)?, right.operand(row, cx)?);
                Ok(match order(left, right, *collation, cx)? {
                    Some(order) => Some(op.accepts(order)),
                    None => (*op == CompareOp::NullSafeEq).then(|| left.1.is_null() && right.1.is_null()),
                })
            }
            Kind::And(operands) => first_with(false, operands.iter().map(|operand| operand.truth(row, cx))),
            Kind::Between { operand, low, high, negated, collation } => {
                let operand = operand.operand(row, cx)?;
                let from_low = order(operand, low.operand(row, cx)?, *collation, cx)?;
                let from_high = order(operand, high.operand(row, cx)?, *collation, cx)?;
                let outside = from_low.is_some_and(|order| order.is_lt())
                    || from_high.is_some_and(|order| order.is_gt());
                Ok(if outside { Some(*negated) } else { from_low.and(from_high).map(|_| !negated) })
            }
            _ => self.rarer_truth(row, cx),
        }
    }

    #[inline(never)]
    fn rarer_truth(&self, row: &[Datum<'_>], cx: &Context<'_>) -> Truth {
        let (truth, negated) = match &self.kind {
            Kind::Or(operands) => {
                (first_with(true, operands.iter().map(|operand| operand.truth(row, cx)))?, false)
            }
            Kind::Xor(left, right) => match left.truth(row, cx)? {
                Some(left) => (right.truth(row, cx)?, left),
                None => (None, false),
            },
            Kind::Not(operand) => (operand.truth(row, cx)?, true),
            Kind::In { operand, list, negated, collation } => {
                (is_among(operand.operand(row, cx)?, list, *collation, row, cx)?, *negated)
            }
            Kind::InSet { operand, set, negated } => (set.contains(operand.eval(row, cx)?), *negated),
            Kind::InRows { columns, set } => (set.contains(&values_of(columns, row, cx)?), false),
            Kind::IsNull { operand, negated } => (Some(operand.eval(row, cx)?.is_null()), *negated),
            Kind::IsTruth { operand, truth, negated } => {
                (Some(operand.truth(row, cx)? == Some(*truth)), *negated)
            }
            Kind::Like { operand, pattern, escape, negated, collation } => {
                let escape = pattern::escape_character(escape.eval(row, cx)?, *collation)?;
                let (text, pattern) = (operand.eval(row, cx)?, pattern.eval(row, cx)?);
                if text.is_null() || pattern.is_null() {
                    return Ok(None);
                }
                let (text, pattern) = (text.text_in(cx.arena), pattern.text_in(cx.arena));
                let check = || cx.session.check_interrupt();
                (Some(like_interruptible(text, pattern, escape, *collation, check)?), *negated)
            }
            Kind::Matches { operand, pattern, negated } => match operand.eval(row, cx)? {
                Datum::Null => (None, false),
                text => (Some(pattern.matches(text.text_in(cx.arena), cx)?), *negated),
            },
            _ => match self.eval_numeric(row, cx)? {
                Datum::Null => (None, false),
                value => (Some(convert::to_f64(value, cx)? != 0.0), false),
            },
        };
        Ok(truth.map(|truth| truth != negated))
    }

    /// Evaluates where a number is wanted, which makes one of a hexadecimal literal.
    #[inline]
    pub(crate) fn eval_numeric<'a>(&'a self, row: &[Datum<'a>], cx: &Context<'a>) -> Result<Datum<'a>> {
        match &self.kind {
            Kind::Hex(bytes) => Ok(Datum::UInt(convert::hex_number(bytes))),
            _ => self.eval(row, cx),
        }
    }
}

fn values_of<'a>(exprs: &'a [Expr], row: &[Datum<'a>], cx: &Context<'a>) -> Result<SmallVec<[Datum<'a>; 4]>> {
    exprs.iter().map(|expr| expr.eval(row, cx)).collect()
}

/// AND if `decisive` is false and OR if it is true, stopping at the first operand that settles it.
#[inline]
fn first_with(decisive: bool, truths: impl Iterator<Item = Truth>) -> Truth {
    let mut undecided = Some(!decisive);
    for truth in truths {
        match truth? {
            Some(truth) if truth == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => undecided = None,
        }
    }
    Ok(undecided)
}

fn is_among(
    operand: Operand<'_>,
    list: &[Expr],
    collation: Option<Collation>,
    row: &[Datum<'_>],
    cx: &Context<'_>,
) -> Truth {
    let equals =
        |item: &Expr| Ok(order(operand, item.operand(row, cx)?, collation, cx)?.map(|order| order.is_eq()));
    first_with(true, list.iter().map(equals))
}

fn choose_branch<'e>(
    operand: Option<&Expr>,
    branches: &'e [(Expr, Expr)],
    collation: Option<Collation>,
    row: &[Datum<'_>],
    cx: &Context<'_>,
) -> Result<Option<&'e Expr>> {
    let operand = operand.map(|operand| operand.operand(row, cx)).transpose()?;
    for (when, then) in branches {
        let truth = match operand {
            Some(operand) => is_among(operand, std::slice::from_ref(when), collation, row, cx)?,
            None => when.truth(row, cx)?,
        };
        if truth == Some(true) {
            return Ok(Some(then));
        }
    }
    Ok(None)
}
