//! Binds a whole query: set operations, VALUES, and the clauses that apply to their result.

use std::mem::take;

use varve_expr::{Coercibility, Expr};
use varve_syntax::ast::{self, QueryBody, SetOp};
use varve_types::{ColumnMeta, Result};

use super::derived::Definition;
use super::scope::{Block, Clause};
use super::{Binder, Call, Column, Nested, Purpose, Query, Relation, SetOperand};
use crate::errors;

/// The shape of a query's result.
#[derive(Clone)]
pub(crate) struct Bound {
    pub columns: Vec<Column>,
    /// Columns in which no two rows agree, if such are known.
    pub key: Option<Vec<usize>>,
}

pub(super) type Operand = (SetOp, bool, Call, Bound);

impl<'a> Binder<'a> {
    /// Binds a statement's own query.
    pub fn top_query(&mut self, query: &'a ast::Query<'a>) -> Result<(Relation, Bound)> {
        self.in_block(|binder| binder.query(query, None)).map(|(bound, _)| bound)
    }

    /// Runs `work` in a new block, and gives what that took from the one around it.
    pub(super) fn in_block<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Expr>)> {
        self.shared.blocks.push(Block::default());
        let result = work(self)?;
        Ok((result, self.shared.blocks.pop().unwrap_or_default().captures))
    }

    pub(super) fn nested(
        &mut self,
        purpose: Purpose,
        work: impl FnOnce(&mut Self) -> Result<(Relation, Bound)>,
    ) -> Result<(Call, Bound)> {
        let volatile_before = self.shared.volatile_count;
        let ((body, bound), args) = self.in_block(|binder| binder.measuring_nested(work))?;
        let is_volatile = self.shared.volatile_count > volatile_before;
        self.shared.nested.push(Nested { body, width: bound.columns.len(), purpose, is_volatile });
        Ok((Call { id: self.shared.nested.len() - 1, args }, bound))
    }

    /// Binds `query` in the innermost block, which is new. Its names go on to `parent`.
    pub(super) fn query(
        &mut self,
        query: &'a ast::Query<'a>,
        parent: Option<usize>,
    ) -> Result<(Relation, Bound)> {
        self.with(query.with.as_ref(), parent, |binder| match &query.body {
            QueryBody::Select(select) => binder.select(select, Some(query), parent, None),
            body => binder.with_tail(query, parent, |binder| binder.body(body, parent)),
        })
    }

    /// Puts the query's ORDER BY and LIMIT over the result that `body` binds.
    pub(super) fn with_tail(
        &mut self,
        query: &'a ast::Query<'a>,
        parent: Option<usize>,
        body: impl FnOnce(&mut Self) -> Result<(Relation, Bound)>,
    ) -> Result<(Relation, Bound)> {
        if query.order_by.is_empty() && query.limit.is_none() {
            return body(self);
        }
        let (call, bound) = self.nested(Purpose::Rows { is_kept: false }, body)?;
        self.open_scope(parent)?;
        // Unlike a derived table's, these columns may share names.
        let places: Vec<String> = (0..bound.columns.len()).map(|at| format!("\0{at}")).collect();
        let columns: Vec<&str> = places.iter().map(String::as_str).collect();
        let definition =
            Definition { query, alias: "<union>", columns: &columns, parent, is_optional: false };
        let (from, _) = self.add_derived(call, bound.clone(), definition)?;
        let outputs: Vec<Expr> =
            (0..).zip(&bound.columns).map(|(slot, column)| column.in_slot(slot)).collect();
        self.scope().outputs =
            bound.columns.iter().map(|it| it.meta.name.clone()).zip(outputs.clone()).collect();
        for item in &query.order_by {
            if let ast::ExprKind::Column(name) = &item.expr.kind
                && let Some(table) = &name.table
            {
                return Err(errors::table_in_global_order(table));
            }
        }
        let (order, limit) = (self.order(&query.order_by)?, self.limit(query.limit.as_ref())?);
        let scope = self.shared.scopes.pop().unwrap_or_default();
        if let Some(at) =
            order.iter().position(|key| scope.has_aggregate(&key.expr) || scope.has_window(&key.expr))
        {
            return Err(errors::aggregate_in_union_order(at + 1));
        }
        let query = self.complete(Query { from, outputs, order, limit, ..Query::default() });
        Ok((Relation::Query(query.into()), bound))
    }

    /// Completes a query with the innermost block's slots and tables.
    pub(super) fn complete(&mut self, query: Query) -> Query {
        let block = self.block();
        let (inputs, straight_joins) = (take(&mut block.inputs), take(&mut block.straight_joins));
        let mut query = Query { width: block.width.max(1), inputs, straight_joins, ..query };
        super::system::narrow_scans(&mut query, &mut self.shared.nested);
        query
    }

    pub(super) fn body(
        &mut self,
        body: &'a QueryBody<'a>,
        parent: Option<usize>,
    ) -> Result<(Relation, Bound)> {
        match body {
            QueryBody::Select(select) => self.select(select, None, parent, None),
            QueryBody::Nested(query) => self.query(query, parent),
            QueryBody::Values(rows) => self.values(rows, parent),
            QueryBody::Set(first, rest) => {
                let mut operands = vec![self.operand(SetOp::Union, true, first, parent)?];
                for ast::SetOperand { op, all, body } in rest {
                    operands.push(self.operand(*op, *all, body, parent)?);
                }
                self.combine(&operands).map(|(operands, bound)| (Relation::Set(operands), bound))
            }
        }
    }

    pub(super) fn operand(
        &mut self,
        op: SetOp,
        all: bool,
        body: &'a QueryBody<'a>,
        parent: Option<usize>,
    ) -> Result<Operand> {
        let (call, bound) =
            self.nested(Purpose::Rows { is_kept: false }, |binder| binder.body(body, parent))?;
        Ok((op, all, call, bound))
    }

    /// Brings the operands of a set operation to common types.
    pub(super) fn combine(&mut self, operands: &[Operand]) -> Result<(Vec<SetOperand>, Bound)> {
        let first = &operands[0].3.columns;
        if operands.iter().any(|(.., bound)| bound.columns.len() != first.len()) {
            return Err(errors::set_column_count());
        }
        let operand = |(op, all, call, _): &Operand| SetOperand {
            op: *op,
            all: *all,
            call: call.clone(),
            outputs: Vec::new(),
        };
        let (mut combined, mut columns): (Vec<_>, _) = (operands.iter().map(operand).collect(), Vec::new());
        for (slot, named) in first.iter().enumerate() {
            let choices: Vec<Expr> =
                operands.iter().map(|(.., bound)| bound.columns[slot].in_slot(slot)).collect();
            let is_explicit = choices.iter().any(|choice| choice.coercibility == Coercibility::Explicit);
            let choices = varve_expr::unify("UNION", choices, self.settings())
                .map_err(|error| if is_explicit { error } else { errors::as_of_union(error) })?;
            if choices[0].coercibility == Coercibility::None {
                return Err(errors::union_mixes_collations());
            }
            columns.push(column_of(&named.meta.name, &choices));
            combined.iter_mut().zip(choices).for_each(|(operand, choice)| operand.outputs.push(choice));
        }
        Ok((combined, Bound { columns, key: None }))
    }

    fn values(&mut self, rows: &'a [Vec<ast::Expr<'a>>], parent: Option<usize>) -> Result<(Relation, Bound)> {
        if let Some(at) = rows.iter().position(|row| row.len() != rows[0].len()) {
            return Err(errors::value_count(at + 1));
        }
        // Their literals decide the columns' types.
        self.open_scope(parent)?.clause = Clause::Fields;
        self.scope().in_aggregate = true;
        let (mut bound, mut columns) = (vec![Vec::new(); rows.len()], Vec::new());
        for at in 0..rows[0].len() {
            let choices = rows.iter().map(|row| self.expr(&row[at])).collect::<Result<_>>()?;
            let choices = varve_expr::unify("VALUES", choices, self.settings())?;
            columns.push(column_of(&format!("column_{at}"), &choices));
            bound.iter_mut().zip(choices).for_each(|(row, value)| row.push(value));
        }
        self.shared.scopes.pop();
        Ok((Relation::Values(bound), Bound { columns, key: None }))
    }
}

/// The column that holds any of `choices`, which have one type.
fn column_of(name: &str, choices: &[Expr]) -> Column {
    let meta = ColumnMeta::computed(name, choices[0].ty, choices.iter().any(|choice| choice.nullable));
    Column { meta: ColumnMeta { style: choices[0].style, ..meta }, coercibility: choices[0].coercibility }
}
