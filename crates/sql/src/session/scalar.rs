//! The values of SET and DO, which need a plan and a transaction if they have a subquery or a stored function.

use std::sync::Arc;

use varve_syntax::ast::{Expr, ExprKind, Query, QueryBody, Select, SelectItem, Statement};
use varve_types::{ColumnMeta, Datum, Result, SqlType, Value};

use super::Session;
use super::program::Access;
use crate::arena::Arena;
use crate::bind::Arguments;
use crate::exec::Nesteds;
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

pub(super) fn needs_plan(expr: &Expr<'_>) -> bool {
    expr.any(&|it| match &it.kind {
        ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified(_) | ExprKind::Routine(_) => true,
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

impl Session {
    pub(super) fn scalar(
        &mut self,
        expr: &Expr<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<(Value, SqlType)> {
        if !needs_plan(expr) {
            return self.state.evaluate_typed(expr, params);
        }
        let mut value = OneValue::default();
        let query = query_of(expr.clone());
        // Not by `plan_and_run`, which would hold it to `max_execution_time`.
        let outcome = loop {
            let plan = Plan::build(&query, Arguments::new(sql, params, self.dialect(), &self.state))?;
            let (access, nesteds) = (Access::Own(&mut self.transactions), Nesteds::new(&plan.nested));
            if let Some(outcome) =
                Self::run_with(&self.state, access, &plan, params, &nesteds, &Arena::new(), &mut value)?
            {
                break outcome;
            }
        };
        outcome.commit.map_or(Ok(()), |commit| commit.wait())?;
        Ok((value.0, value.1))
    }
}
