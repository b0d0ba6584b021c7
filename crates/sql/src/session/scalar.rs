//! The values of SET, DO and CALL, which need a plan and a transaction if they have a subquery or a stored function.

use std::sync::Arc;

use varve_syntax::ast::{Expr, ExprKind, Query, QueryBody, Select, SelectItem, Statement};
use varve_types::{ColumnMeta, Datum, Result, SqlType, Value};

use super::Session;
use super::program::Host;
use crate::bind::{Arguments, has_subquery};
use crate::outcome::RowSink;
use crate::parameters::Param;
use crate::plan::Plan;

pub(super) struct OneValue(pub Value, pub SqlType);

impl Default for OneValue {
    fn default() -> Self {
        Self(Value::Null, SqlType::Null)
    }
}

impl RowSink for OneValue {
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()> {
        self.1 = columns[0].ty;
        Ok(())
    }

    fn rows(&mut self, _: usize, values: &[Datum<'_>]) -> Result<()> {
        self.0 = values[0].to_value();
        Ok(())
    }
}

fn needs_plan(expr: &Expr<'_>) -> bool {
    has_subquery(expr)
        || expr.any(&|it| match &it.kind {
            ExprKind::Routine(_) => true,
            ExprKind::Call(call) => !varve_expr::is_native(&call.name),
            _ => false,
        })
}

pub(super) fn query_of(expr: Expr<'_>) -> Statement<'_> {
    let items = vec![SelectItem::Expr { text: expr.span, expr, alias: None }];
    let body = QueryBody::Select(Select { items, ..Select::default() }.into());
    let query = Query { with: None, body, order_by: Vec::new(), limit: None, locking: Vec::new() };
    Statement::Select(query.into(), Vec::new())
}

impl Host<'_, '_> {
    /// Computes an expression once, with no plan if it can. `max_execution_time` does not apply.
    pub fn scalar(&mut self, expr: &Expr<'_>, sql: &[u8], params: &[Param<'_>]) -> Result<(Value, SqlType)> {
        if !needs_plan(expr) {
            return self.state().evaluate_typed(expr, params);
        }
        let (query, mut value) = (query_of(expr.clone()), OneValue::default());
        loop {
            let plan = Plan::build(&query, Arguments::new(sql, params, self.dialect(), self.state()))?;
            if self.run_plan(&plan, params, &mut value)?.is_some() {
                return Ok((value.0, value.1));
            }
        }
    }
}

impl Session {
    pub(super) fn scalar(
        &mut self,
        expr: &Expr<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<(Value, SqlType)> {
        Host::Session(self).scalar(expr, sql, params)
    }
}
