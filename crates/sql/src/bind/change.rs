//! Binds INSERT, UPDATE and DELETE.

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::Table;
use varve_syntax::ast::{self, ColumnName, ExprKind, InsertSource, LockWait, Locking, OrderItem};
use varve_types::{Collation, Result, SqlType, TextSize};

use super::scope::{Clause, Scope, unknown_column};
use super::{Binder, Query};
use crate::errors;

const STORED_BYTES: SqlType = SqlType::Text { size: TextSize::Long, collation: Collation::Binary };

/// Its value is computed over the whole row, as the assignments before it have left it.
pub(crate) struct Assignment {
    pub column: usize,
    /// Absent for DEFAULT.
    pub value: Option<Expr>,
}

pub(crate) struct Insert {
    pub table: Arc<Table>,
    pub rows: usize,
    /// The same number for each row, one row after another.
    pub assignments: Vec<Assignment>,
    /// The columns that get their defaults.
    pub omitted: Vec<usize>,
}

impl Binder<'_> {
    pub fn insert(&mut self, insert: &ast::Insert<'_>) -> Result<Insert> {
        let table = self.table(&insert.table)?;
        let mut scope = Scope::of_whole_row(&table, &insert.table.name);
        let (InsertSource::Values(rows), false, []) =
            (&insert.source, insert.replace, &insert.on_duplicate[..])
        else {
            return Err(varve_types::Error::unsupported("this form of INSERT"));
        };
        let mut columns = Vec::new();
        for name in &insert.columns {
            let position = target(name, &scope)?;
            if columns.contains(&position) {
                return Err(errors::column_given_twice(&table.def().columns[position].name));
            }
            columns.push(position);
        }
        if columns.is_empty() && !rows[0].is_empty() {
            columns.extend(0..scope.width);
        }
        if let Some(at) = rows.iter().position(|row| row.len() != columns.len()) {
            return Err(errors::value_count(at + 1));
        }
        let mut assignments = Vec::with_capacity(rows.len() * columns.len());
        for (&column, value) in rows.iter().flat_map(|row| columns.iter().zip(row)) {
            assignments.push(self.assignment(&table, column, value, &mut scope)?);
        }
        let omitted = (0..scope.width).filter(|position| !columns.contains(position)).collect();
        Ok(Insert { table, rows: rows.len(), assignments, omitted })
    }

    pub fn update(&mut self, update: &ast::Update<'_>) -> Result<(Query, Vec<Assignment>)> {
        let ast::Selection { from: table, filter, order_by, limit, .. } = &update.rows;
        let (query, table, alias) = self.rows_to_change(table, filter.as_ref(), order_by, limit.as_ref())?;
        let mut scope = Scope::of_whole_row(&table, &alias);
        let assignments = update.assignments.iter().map(|assignment| {
            self.assignment(&table, target(&assignment.column, &scope)?, &assignment.value, &mut scope)
        });
        Ok((query, assignments.collect::<Result<_>>()?))
    }

    pub fn delete(&mut self, delete: &ast::Delete<'_>) -> Result<Query> {
        let ast::Selection { from: table, filter, order_by, limit, .. } = &delete.rows;
        self.rows_to_change(table, filter.as_ref(), order_by, limit.as_ref()).map(|(query, ..)| query)
    }

    /// A query that locks the rows, and gives the stored key and value of each.
    fn rows_to_change(
        &mut self,
        from: &ast::TableExpr<'_>,
        filter: Option<&ast::Expr<'_>>,
        order_by: &[OrderItem<'_>],
        limit: Option<&ast::Limit<'_>>,
    ) -> Result<(Query, Arc<Table>, String)> {
        let mut source = self.source(from, Some(Locking { exclusive: true, wait: LockWait::Wait }))?;
        source.stored_row_slot = Some(0);
        let (table, alias) = (Arc::clone(&source.table), source.alias.clone());
        let mut scope = Scope::of_source(Some(source));
        let outputs = [(); 2].map(|()| varve_expr::column(scope.new_slot(), STORED_BYTES, false)).into();
        let filter = self.filter(filter, &mut scope)?;
        let (order, limit) = (self.order(order_by, &mut scope)?, self.limit(limit)?);
        let (width, source) = (scope.width, scope.source);
        let query = Query {
            width,
            source,
            filter,
            grouping: None,
            having: None,
            outputs,
            distinct: false,
            order,
            limit,
        };
        Ok((query, table, alias))
    }

    fn assignment(
        &mut self,
        table: &Table,
        column: usize,
        value: &ast::Expr<'_>,
        scope: &mut Scope<'_>,
    ) -> Result<Assignment> {
        if matches!(value.kind, ExprKind::Default) {
            return Ok(Assignment { column, value: None });
        }
        let value = self.expr(value, scope, Clause::Values)?;
        let is_string = table.def().columns[column].ty.is_string();
        Ok(Assignment { column, value: Some(if is_string { value } else { value.numeric() }) })
    }
}

fn target(name: &ColumnName<'_>, scope: &Scope<'_>) -> Result<usize> {
    let position = scope.source.as_ref().and_then(|source| source.position_of(name));
    position.ok_or_else(|| unknown_column(name, Clause::Values))
}
