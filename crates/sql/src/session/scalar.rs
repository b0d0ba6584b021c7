//! The values of SET and DO, which need a plan and a transaction if they have a subquery.

use std::sync::Arc;

use varve_syntax::ast::{Expr, ExprKind, Query, QueryBody, Select, SelectItem, Statement};
use varve_types::{ColumnMeta, Datum, Result, SqlType, Value};

use super::Session;
use crate::outcome::RowSink;
use crate::parameters::Param;

struct OneValue(Value, SqlType);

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

fn has_subquery(expr: &Expr<'_>) -> bool {
    expr.any(&|it| matches!(it.kind, ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified(_)))
}

impl Session {
    pub(super) fn scalar(
        &mut self,
        expr: &Expr<'_>,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<(Value, SqlType)> {
        if !has_subquery(expr) {
            return self.state.evaluate_typed(expr, params);
        }
        let items = vec![SelectItem::Expr { expr: expr.clone(), alias: None, text: expr.span }];
        let body = QueryBody::Select(Select { items, ..Select::default() }.into());
        let query = Query { with: None, body, order_by: Vec::new(), limit: None, locking: Vec::new() };
        let mut value = OneValue(Value::Null, SqlType::Null);
        let outcome =
            self.plan_and_run(&Statement::Select(query.into(), Vec::new()), sql, params, &mut value)?;
        outcome.commit.map_or(Ok(()), |commit| commit.wait())?;
        Ok((value.0, value.1))
    }
}
