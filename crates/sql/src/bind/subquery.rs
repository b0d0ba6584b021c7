//! Subqueries and row values.

use varve_expr::{self as build, CompareOp, Expr, Kind};
use varve_syntax::ast::{self, BinaryOp, ExprKind, Quantified, QueryBody, UnaryOp};
use varve_types::{Error, Result, SqlType, Value};

use super::from::MAX_INPUTS;
use super::query::Bound;
use super::select::is_plain;
use super::{Binder, Call, Group, JoinKind, Member, Purpose, Relation};
use crate::errors;

impl<'a> Binder<'a> {
    fn subquery(&mut self, query: &'a ast::Query<'a>, purpose: Purpose) -> Result<(Call, Bound)> {
        let here = Some(self.here());
        self.nested(purpose, |binder| binder.query(query, here))
    }

    fn call_of(&self, call: Call, ty: SqlType, nullable: bool) -> Expr {
        let is_volatile = self.shared.nested[call.id].is_volatile;
        let is_test = !matches!(self.shared.nested[call.id].purpose, Purpose::Scalar);
        Expr {
            kind: Kind::Subquery { id: call.id, args: call.args, is_volatile, is_test },
            ..build::column(0, ty, nullable)
        }
    }

    /// The values of a row, of a subquery's one row, or of a scalar as a row of one.
    pub(super) fn row(&mut self, expr: &'a ast::Expr<'a>) -> Result<Vec<Expr>> {
        match &expr.kind {
            ExprKind::Row(values) => {
                let mut row = Vec::with_capacity(values.len());
                for value in values {
                    row.extend(self.deeper(|binder| binder.row(value))?);
                }
                Ok(row)
            }
            ExprKind::Subquery(query) => {
                let (call, bound) = self.subquery(query, Purpose::Scalar)?;
                self.charge(call.args.len() * bound.columns.len())?;
                let value = |(at, column): (i64, &super::Column)| {
                    let mut call = call.clone();
                    call.args.push(build::constant(Value::Int(at)));
                    Expr {
                        coercibility: column.coercibility,
                        style: column.meta.style,
                        ..self.call_of(call, column.meta.ty, true)
                    }
                };
                Ok((0..).zip(&bound.columns).map(value).collect())
            }
            _ => Ok(vec![self.expr(expr)?]),
        }
    }

    #[inline(never)]
    pub(super) fn query_operand(&mut self, expr: &'a ast::Expr<'a>) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Exists(query) => {
                let (call, _) = self.subquery(query, Purpose::Exists)?;
                if let Relation::Query(query) = &mut self.shared.nested[call.id].body
                    && !query.distinct
                {
                    query.outputs.fill(build::constant(Value::Null));
                    query.order.clear();
                }
                Ok(self.call_of(call, SqlType::BIGINT, false))
            }
            ExprKind::Quantified(quantified) => self.quantified(quantified),
            _ => <[Expr; 1]>::try_from(self.row(expr)?)
                .map(|[only]| only)
                .map_err(|_| errors::operand_columns(1)),
        }
    }

    #[inline(never)]
    pub(super) fn comparison(
        &mut self,
        op: CompareOp,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
    ) -> Result<Expr> {
        check_shapes(left, right)?;
        let (left, right) = (self.row(left)?, self.row(right)?);
        self.compare_rows(op, left, right)
    }

    /// Rows compare as words do: by the first place in which they differ.
    fn compare_rows(&mut self, op: CompareOp, left: Vec<Expr>, right: Vec<Expr>) -> Result<Expr> {
        if left.len() != right.len() {
            return Err(errors::operand_columns(left.len()));
        }
        let strict = match op {
            CompareOp::Lt | CompareOp::Le => Some(CompareOp::Lt),
            CompareOp::Gt | CompareOp::Ge => Some(CompareOp::Gt),
            _ => None,
        };
        let (last, mut terms, mut equal_so_far) = (left.len() - 1, Vec::new(), Vec::new());
        for (at, (left, right)) in left.into_iter().zip(right).enumerate() {
            let mut term = equal_so_far.iter().map(|equal| self.copy(equal)).collect::<Result<Vec<_>>>()?;
            if strict.is_some() && at < last {
                equal_so_far.push(build::compare(CompareOp::Eq, self.copy(&left)?, self.copy(&right)?)?);
            }
            term.push(build::compare(strict.filter(|_| at < last).unwrap_or(op), left, right)?);
            terms.push(if term.len() == 1 { term.remove(0) } else { build::and(term) });
        }
        Ok(match op {
            _ if last == 0 => terms.remove(0),
            CompareOp::Eq | CompareOp::NullSafeEq => build::and(terms),
            _ => build::or(terms),
        })
    }

    #[inline(never)]
    pub(super) fn in_list(&mut self, test: &'a ast::InList<'a>) -> Result<Expr> {
        let mut operand = self.row(&test.operand)?;
        if operand.len() == 1 {
            return build::in_list(operand.remove(0), self.list(&test.list)?, test.negated);
        }
        let mut choices = Vec::new();
        for choice in &test.list {
            let (left, right) =
                (operand.iter().map(|it| self.copy(it)).collect::<Result<_>>()?, self.row(choice)?);
            choices.push(self.compare_rows(CompareOp::Eq, left, right)?);
        }
        Ok(if test.negated { build::not(build::or(choices)) } else { build::or(choices) })
    }

    /// `a < ALL (q)` is `NOT (a >= ANY (q))`.
    fn quantified(&mut self, Quantified { operand, op, all, query }: &'a Quantified<'a>) -> Result<Expr> {
        if query.limit.is_some() && matches!(query.body, QueryBody::Select(_)) {
            return Err(Error::unsupported("LIMIT & IN/ALL/ANY/SOME subquery"));
        }
        let op = super::expr::compare_op(*op).and_then(|op| if *all { op.opposite() } else { Some(op) });
        let op = op.ok_or_else(|| errors::wrong_arguments("ANY"))?;
        let operand = self.row(operand)?;
        let (mut call, bound) = self.subquery(query, Purpose::Exists)?;
        if operand.len() > 1 && op != CompareOp::Eq {
            return Err(errors::operand_columns(1));
        }
        let outer = |(value, at): (&Expr, usize)| Expr { kind: Kind::Outer(at), ..*value };
        let left = operand.iter().zip(call.args.len()..).map(outer).collect();
        let right = (0..).zip(&bound.columns).map(|(slot, column)| column.in_slot(slot)).collect();
        let test = self.compare_rows(op, left, right)?;
        let nullable = test.nullable;
        self.shared.nested[call.id].purpose = Purpose::Any { test };
        call.args.extend(operand);
        let any = self.call_of(call, SqlType::BIGINT, nullable);
        Ok(if *all { build::not(any) } else { any })
    }

    /// Whether a NOT IN can meet a NULL, which makes it fail where an anti-join would pass. It is bound
    /// to find out, unless that would bind subqueries of its own twice at each level.
    fn may_be_unknown(&mut self, test: &'a ast::Expr<'a>, select: &ast::Select<'_>) -> Result<bool> {
        if self.shared.is_on_trial || select.filter.as_ref().is_some_and(has_subquery) {
            return Ok(true);
        }
        self.shared.is_on_trial = true;
        let is_nullable = self.expr(test)?.nullable;
        self.shared.is_on_trial = false;
        // Nothing will call it, and the planner need not look at it.
        if let Some(unused) = self.shared.nested.last_mut() {
            unused.body = Relation::Values(Vec::new());
        }
        Ok(is_nullable)
    }

    /// Makes a term of WHERE a semi-join or an anti-join of `group`, if it is a test of a plain
    /// subquery. Says whether it did.
    pub(super) fn as_join(&mut self, term: &'a ast::Expr<'a>, group: &mut Group) -> Result<bool> {
        let (is_negated, test) = match &term.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => (true, &operand.kind),
            kind => (false, kind),
        };
        let (query, operand, is_negated) = match test {
            ExprKind::Exists(query) => (&**query, None, is_negated),
            ExprKind::Quantified(it) => match (it.op, it.all) {
                (BinaryOp::Eq, false) | (BinaryOp::Ne, true) => {
                    (&it.query, Some(&it.operand), is_negated != it.all)
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        let QueryBody::Select(select) = &query.body else { return Ok(false) };
        let Some(from) = &select.from else { return Ok(false) };
        let is_volatile = |expr: &ast::Expr<'_>| {
            expr.any(&|it| matches!(&it.kind, ExprKind::Call(call) if build::is_volatile(&call.name, call.args.len())))
        };
        let has_room = (1..MAX_INPUTS / 4).contains(&self.block().inputs.len());
        if !is_plain(query, select)
            || !query.order_by.is_empty()
            || !has_room
            || operand.is_some_and(is_volatile)
        {
            return Ok(false);
        }
        if is_negated && operand.is_some() && self.may_be_unknown(term, select)? {
            return Ok(false);
        }
        let operand = operand.map(|operand| self.row(operand)).transpose()?;
        self.open_scope(Some(self.here()))?;
        let mut nest = self.from(from, false)?;
        self.select_list(select)?;
        self.filter(select.filter.as_ref(), &mut nest, true)?;
        let outputs =
            self.shared.scopes.pop().unwrap_or_default().outputs.into_iter().map(|(_, output)| output);
        if let Some(operand) = operand {
            nest.require(self.compare_rows(CompareOp::Eq, operand, outputs.collect())?);
        }
        group.members.push(Member::Nest(if is_negated { JoinKind::Anti } else { JoinKind::Semi }, nest));
        Ok(true)
    }
}

pub(crate) fn has_subquery(expr: &ast::Expr<'_>) -> bool {
    expr.any(&|it| matches!(it.kind, ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified(_)))
}

/// Rows are compared flattened, so those inside rows must be seen to match first.
fn check_shapes(left: &ast::Expr<'_>, right: &ast::Expr<'_>) -> Result<()> {
    match (&left.kind, &right.kind) {
        (ExprKind::Row(left), ExprKind::Row(right)) if left.len() == right.len() => {
            left.iter().zip(right).try_for_each(|(left, right)| check_shapes(left, right))
        }
        (ExprKind::Subquery(_), _) | (_, ExprKind::Subquery(_)) => Ok(()),
        (ExprKind::Row(left), _) => Err(errors::operand_columns(left.len())),
        (_, ExprKind::Row(_)) => Err(errors::operand_columns(1)),
        _ => Ok(()),
    }
}
