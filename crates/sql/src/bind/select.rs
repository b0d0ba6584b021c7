//! Binds SELECT, and the clauses that UPDATE and DELETE share with it.

use varve_expr::{Expr, Kind};
use varve_syntax::ast::{self, ExprKind, Literal, LockWait, Locking, OrderItem, SelectItem, TextForm};
use varve_types::{ColumnMeta, Result, SqlMode};

use super::expr::copy_output;
use super::scope::{Clause, Scope};
use super::{Binder, Limit, OrderKey, Query, column_meta, grouping};
use crate::errors;

const MAX_COLUMNS: usize = 4096;
const MAX_GENERATED_NAME_CHARS: usize = 255;

impl Binder<'_> {
    pub fn select(&mut self, whole: &ast::Query<'_>) -> Result<(Query, Vec<ColumnMeta>)> {
        let (ast::QueryBody::Select(select), None) = (&whole.body, &whole.with) else {
            return Err(varve_types::Error::unsupported("this form of query"));
        };
        if select.group_by.len().max(whole.order_by.len()) > MAX_COLUMNS {
            return Err(errors::too_many_columns());
        }
        let for_share = Locking { exclusive: false, wait: LockWait::Wait };
        let locking = whole.locking.first().map(|it| it.locking).or(self
            .arguments
            .dialect
            .locks_plain_reads
            .then_some(for_share));
        let mut scope =
            Scope::of_source(select.from.as_ref().map(|from| self.source(from, locking)).transpose()?);

        scope.allows_aggregates = true;
        let mut outputs = Vec::new();
        for item in &select.items {
            self.select_item(item, &mut scope, &mut outputs)?;
            if outputs.len() > MAX_COLUMNS {
                return Err(errors::too_many_columns());
            }
        }
        scope.allows_aggregates = false;
        let filter = self.filter(select.filter.as_ref(), &mut scope)?;

        scope.outputs = outputs;
        scope.allows_aggregates = true;
        for key in &select.group_by {
            let key = self.group_key(key, &mut scope)?;
            scope.group_keys.push(key);
        }
        let having =
            select.having.as_ref().map(|having| self.expr(having, &mut scope, Clause::Having)).transpose()?;
        let is_aggregated = !scope.group_keys.is_empty() || !scope.aggregates.is_empty();
        let mut order = self.order(&whole.order_by, &mut scope)?;
        if !is_aggregated && let Some(at) = order.iter().position(|key| scope.has_aggregate(&key.expr)) {
            return Err(errors::aggregate_in_plain_order(at + 1));
        }
        let is_one_row = is_aggregated && scope.group_keys.is_empty();
        if is_one_row {
            order.clear();
        }
        if self.arguments.dialect.sql_mode.contains(SqlMode::ONLY_FULL_GROUP_BY) {
            if is_aggregated {
                grouping::check_grouped(&scope, filter.as_ref(), having.as_ref(), &order)?;
            }
            if select.distinct {
                grouping::check_distinct_order(&scope, &order)?;
            }
        }

        let columns =
            scope.outputs.iter().map(|(name, expr)| output_meta(name, expr, &scope, is_one_row)).collect();
        let mut query = Query {
            width: 0,
            source: None,
            filter,
            grouping: None,
            having,
            outputs: std::mem::take(&mut scope.outputs).into_iter().map(|(_, expr)| expr).collect(),
            distinct: select.distinct,
            order,
            limit: self.limit(whole.limit.as_ref())?,
        };
        if is_aggregated {
            grouping::apply(&mut query, &mut scope);
        }
        Ok((Query { width: scope.width.max(1), source: scope.source, ..query }, columns))
    }

    fn select_item(
        &mut self,
        item: &SelectItem<'_>,
        scope: &mut Scope<'_>,
        outputs: &mut Vec<(String, Expr)>,
    ) -> Result<()> {
        match item {
            SelectItem::Expr { expr, alias, text } => {
                let name = match alias.as_deref() {
                    Some(alias) => self.alias(alias),
                    None => self.generated_name(expr, *text),
                };
                outputs.push((name, self.expr(expr, scope, Clause::Fields)?));
            }
            SelectItem::Wildcard(of, _) => {
                let source = scope.source.as_ref().filter(|source| {
                    of.as_ref().is_none_or(|name| source.is_named(name.database.as_deref(), Some(&name.name)))
                });
                let table = match (source, of) {
                    (Some(source), _) => source.table.clone(),
                    (None, Some(name)) => return Err(errors::unknown_table(&name.name)),
                    (None, None) => return Err(errors::no_tables_used()),
                };
                for (position, column) in table.def().columns.iter().enumerate() {
                    outputs.extend(scope.column_at(position).map(|expr| (column.name.clone(), expr)));
                }
            }
        }
        Ok(())
    }

    fn alias(&mut self, written: &str) -> String {
        let alias = written.trim_ascii_start();
        if alias != written {
            self.warn(errors::spaces_removed(written));
        }
        alias.to_owned()
    }

    fn generated_name(&self, expr: &ast::Expr<'_>, written: ast::Span) -> String {
        let text = match &expr.kind {
            ExprKind::Column(column) => column.name.as_bytes(),
            ExprKind::Null => b"NULL",
            ExprKind::Literal(Literal::String(text)) => text.trim_ascii_start(),
            ExprKind::Text(text) if text.form == TextForm::Quoted => text.bytes.trim_ascii_start(),
            ExprKind::Literal(_) => expr.span.of(self.arguments.sql),
            _ => written.of(self.arguments.sql),
        };
        let text = &text[..text.len().min(4 * MAX_GENERATED_NAME_CHARS)];
        String::from_utf8_lossy(text).chars().take(MAX_GENERATED_NAME_CHARS).collect()
    }

    pub(super) fn filter(
        &mut self,
        filter: Option<&ast::Expr<'_>>,
        scope: &mut Scope<'_>,
    ) -> Result<Option<Expr>> {
        filter.map(|filter| self.expr(filter, scope, Clause::Where)).transpose()
    }

    fn group_key(&mut self, key: &ast::Expr<'_>, scope: &mut Scope<'_>) -> Result<Expr> {
        let bound = match output_numbered(key, scope, Clause::Group)? {
            Some(at) => copy_output(at, scope)?,
            None => self.expr(key, scope, Clause::Group)?,
        };
        if let ExprKind::Column(name) = &key.kind {
            self.warn_if_output_hidden(name, &bound, scope, Clause::Group)?;
        }
        if !scope.has_aggregate(&bound) {
            return Ok(bound);
        }
        let output = scope.outputs.iter().find(|(_, output)| *output == bound);
        Err(output.map_or_else(errors::misplaced_aggregate, |(name, _)| errors::cannot_group_on(name)))
    }

    pub(super) fn order(&mut self, items: &[OrderItem<'_>], scope: &mut Scope<'_>) -> Result<Vec<OrderKey>> {
        let mut keys = Vec::new();
        for OrderItem { expr, descending } in items {
            // A bare name means an output before it means a column. Inside an expression it is the other way round.
            let output = match &expr.kind {
                ExprKind::Column(name) => scope.output_named(name, Clause::Order)?,
                _ => output_numbered(expr, scope, Clause::Order)?,
            };
            let expr = match output {
                Some(at) => copy_output(at, scope)?,
                None => self.expr(expr, scope, Clause::Order)?,
            };
            keys.push(OrderKey { expr, descending: *descending });
        }
        Ok(keys)
    }

    pub(super) fn limit(&mut self, limit: Option<&ast::Limit<'_>>) -> Result<Option<Limit>> {
        let Some(ast::Limit { count, offset }) = limit else { return Ok(None) };
        let mut operand = |operand| self.expr(operand, &mut Scope::default(), Clause::Values);
        Ok(Some(Limit { count: operand(count)?, offset: offset.as_ref().map(operand).transpose()? }))
    }
}

/// The place in the select list that an integer in GROUP BY or ORDER BY stands for.
fn output_numbered(expr: &ast::Expr<'_>, scope: &Scope<'_>, clause: Clause) -> Result<Option<usize>> {
    let ExprKind::Literal(Literal::Int(number)) = expr.kind else { return Ok(None) };
    let at = usize::try_from(number - 1).ok().filter(|&at| at < scope.outputs.len());
    at.map(Some).ok_or_else(|| errors::unknown_column(number, clause.name()))
}

/// An aggregate over no rows still gives one, with NULL in every column that is not aggregated.
fn output_meta(name: &str, expr: &Expr, scope: &Scope<'_>, is_one_row: bool) -> ColumnMeta {
    let column = |slot| scope.source.as_ref().and_then(|source| Some((source, source.column_in(slot)?)));
    let mut nullable = expr.nullable;
    expr.for_each_column(&mut |slot| nullable |= is_one_row && column(slot).is_some());
    match expr.kind {
        Kind::Column(slot) if let Some((source, position)) = column(slot) => ColumnMeta {
            name: name.to_owned(),
            nullable,
            ..column_meta(source.table.def(), &source.alias, position)
        },
        _ => ColumnMeta::computed(name, expr.ty, nullable),
    }
}
