//! Binds SELECT, and the clauses that UPDATE and DELETE share with it.

use varve_expr::{Aggregate, Expr};
use varve_syntax::ast::{self, ExprKind, Literal, OrderItem, Select, SelectItem, TextForm};
use varve_types::{ColumnMeta, Result, SqlMode};

use super::query::Bound;
use super::scope::{Clause, Named};
use super::{Binder, Column, Group, Limit, OrderKey, Places, Query, Relation, grouping};
use crate::errors;
use crate::spelling::backticked;

const MAX_COLUMNS: usize = 4096;
const MAX_GENERATED_NAME_CHARS: usize = 255;

/// Binds more outputs, while the query's tables are still in sight.
pub(super) type Extension<'e, 'a> = &'e mut dyn FnMut(&mut Binder<'a>) -> Result<Vec<Expr>>;

/// Whether the query gives one row for each that its FROM and WHERE do, with values that can be
/// computed at any time and any number of times.
pub(super) fn is_plain(query: &ast::Query<'_>, select: &Select<'_>) -> bool {
    let is_simple = |expr: &ast::Expr<'_>| {
        !expr.any(&|expr| match &expr.kind {
            ExprKind::Call(call) => {
                Aggregate::is_aggregate(&call.name) || varve_expr::is_volatile(&call.name, call.args.len())
            }
            ExprKind::Subquery(_) | ExprKind::Exists(_) | ExprKind::Quantified(_) => true,
            kind => matches!(kind, ExprKind::Window(_) | ExprKind::AssignUserVariable(..)),
        })
    };
    query.with.is_none()
        && query.limit.is_none()
        && query.locking.is_empty()
        && select.group_by.is_empty()
        && select.having.is_none()
        && select.items.iter().all(|item| !matches!(item, SelectItem::Expr { expr, .. } if !is_simple(expr)))
}

impl<'a> Binder<'a> {
    /// `tail` has the ORDER BY, LIMIT and locking clauses, if they are this SELECT's own.
    pub(super) fn select(
        &mut self,
        select: &'a Select<'a>,
        tail: Option<&'a ast::Query<'a>>,
        parent: Option<usize>,
        extension: Option<Extension<'_, 'a>>,
    ) -> Result<(Relation, Bound)> {
        let order_by = tail.map_or(&[][..], |tail| &tail.order_by);
        if select.group_by.len().max(order_by.len()) > MAX_COLUMNS {
            return Err(errors::too_many_columns());
        }
        let scope = self.open_scope(parent)?;
        (scope.joins_in_order, scope.rolls_up) = (select.joins_in_order, select.rollup);
        let mut from =
            select.from.as_ref().map(|from| self.from(from, false)).transpose()?.unwrap_or_default();
        self.lock(tail.map_or(&[], |tail| &tail.locking))?;
        self.define_windows(&select.windows)?;
        let origins = self.select_list(select)?;
        self.filter(select.filter.as_ref(), &mut from, true)?;

        self.scope().clause = Clause::Group;
        for key in &select.group_by {
            let key = self.group_key(key)?;
            self.scope().group_keys.push(key);
        }
        self.scope().clause = Clause::Having;
        let having = select.having.as_ref().map(|having| self.condition(having)).transpose()?;
        let is_aggregated = !select.group_by.is_empty() || !self.scope().aggregates.is_empty();
        self.scope().is_ungrouped = !is_aggregated && !select.distinct;
        let mut order = self.order(order_by)?;
        if !is_aggregated && let Some(at) = order.iter().position(|key| self.scope().has_aggregate(&key.expr))
        {
            return Err(errors::aggregate_in_plain_order(at + 1));
        }
        let is_one_row = is_aggregated && select.group_by.is_empty();
        if is_one_row {
            order.clear();
        }
        let limit = self.limit(tail.and_then(|tail| tail.limit.as_ref()))?;
        self.scope().clause = Clause::Values;
        let hidden = extension.map_or(Ok(Vec::new()), |extend| extend(self))?;

        let mut scope = self.shared.scopes.pop().unwrap_or_default();
        let (names, outputs): (Vec<_>, Vec<_>) = std::mem::take(&mut scope.outputs).into_iter().unzip();
        let windows = std::mem::take(&mut scope.windows);
        let mut query = Query {
            from,
            having,
            windows,
            outputs,
            distinct: select.distinct,
            order,
            limit,
            ..Query::default()
        };
        if self.arguments.dialect.sql_mode.contains(SqlMode::ONLY_FULL_GROUP_BY) {
            if is_aggregated {
                grouping::check_grouped(&query, &scope, select.rollup, self.block())?;
            }
            if select.distinct {
                grouping::check_distinct_order(&query, self.block())?;
            }
        }
        let places = Places::default();
        let place = |key: &Expr| places.position(key, &query.outputs);
        let key = scope
            .group_keys
            .iter()
            .map(place)
            .collect::<Option<_>>()
            .filter(|_| is_aggregated && !select.rollup);
        if is_aggregated || !scope.grouping_calls.is_empty() {
            self.group(&mut query, scope, select.rollup)?;
        }
        if select.rollup {
            // MySQL's result has no ENUM after a ROLLUP, so members sort by their text.
            for expr in query.outputs.iter_mut().chain(query.order.iter_mut().map(|key| &mut key.expr)) {
                *expr = varve_expr::member_as_text(expr.clone());
            }
        }
        let column = |((name, expr), origin): ((_, &Expr), _)| Column {
            meta: output_meta(name, expr, origin),
            coercibility: expr.coercibility,
        };
        let mut columns: Vec<_> = names.into_iter().zip(&query.outputs).zip(origins).map(column).collect();
        columns.extend(hidden.iter().map(|expr| column(((String::new(), expr), None))));
        query.outputs.extend(hidden);
        Ok((Relation::Query(self.complete(query).into()), Bound { columns, key }))
    }

    /// Fills the scope's outputs, and describes each that is a bare column.
    pub(super) fn select_list(&mut self, select: &'a Select<'a>) -> Result<Vec<Option<ColumnMeta>>> {
        let (here, mut origins) = (self.here(), Vec::new());
        self.scope().clause = Clause::Fields;
        for item in &select.items {
            match item {
                SelectItem::Expr { expr, alias, text } => {
                    let name = match alias.as_deref() {
                        Some(alias) => self.alias(alias),
                        None => self.generated_name(expr, *text),
                    };
                    self.resolve(here, &[], |it, _| it.set_name(item, name.clone()));
                    let value = self.expr(expr)?;
                    self.scope().outputs.push((name, value));
                    let named =
                        if let ExprKind::Column(name) = &expr.kind { self.find(here, name)? } else { None };
                    let origin = named.map(|named| self.meta_of(named));
                    if alias.is_none() {
                        self.respell_output(item, origin.as_ref());
                    }
                    origins.push(origin);
                }
                SelectItem::Wildcard(of, span) => {
                    let columns = self.wildcard(of.as_ref(), *span)?;
                    self.resolve(here, &columns, |it, meant| it.set_wildcard(item, meant));
                    for named in columns {
                        let value = self.value_of(here, named)?;
                        let output = (self.name_of(here, named).to_owned(), self.padded(value)?);
                        self.scope().outputs.push(output);
                        origins.push(Some(self.meta_of(named)));
                    }
                }
            }
            if origins.len() > MAX_COLUMNS {
                return Err(errors::too_many_columns());
            }
        }
        Ok(origins)
    }

    pub(super) fn is_in_wildcard(&self, named: Named) -> bool {
        self.definition_of(self.here(), named).is_none_or(|column| column.is_visible)
    }

    fn wildcard(&mut self, of: Option<&ast::TableName<'_>>, span: ast::Span) -> Result<Vec<Named>> {
        let here = self.here();
        let scope = &self.shared.scopes[here];
        let mut columns = match of {
            None if scope.tables.is_empty() => return Err(errors::no_tables_used()),
            None => scope.names.clone(),
            Some(name) => {
                let table = scope
                    .tables
                    .iter()
                    .position(|table| table.is_named(name.database.as_deref(), &name.name));
                self.columns_of(here, table.ok_or_else(|| errors::unknown_table(&name.name))?).collect()
            }
        };
        columns.retain(|&named| self.is_in_wildcard(named));
        if self.wildcards.is_some() {
            let spell = |&named: &Named| {
                format!(
                    "{}.{}",
                    backticked(&scope.tables[named.0].alias),
                    backticked(self.name_of(here, named))
                )
            };
            let list = columns.iter().map(spell).collect::<Vec<_>>().join(", ");
            self.wildcards.get_or_insert_default().push((span, list));
        }
        Ok(columns)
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
            ExprKind::Call(call) if call.name.eq_ignore_ascii_case("name_const") && !call.args.is_empty() => {
                return self.generated_name(&call.args[0], written);
            }
            ExprKind::Literal(_) => expr.span.of(self.arguments.sql),
            _ => written.of(self.arguments.sql),
        };
        let text = &text[..text.len().min(4 * MAX_GENERATED_NAME_CHARS)];
        String::from_utf8_lossy(text).chars().take(MAX_GENERATED_NAME_CHARS).collect()
    }

    /// Adds WHERE to `group`. With `may_join`, its EXISTS and IN terms become joins where they can.
    pub(super) fn filter(
        &mut self,
        filter: Option<&'a ast::Expr<'a>>,
        group: &mut Group,
        may_join: bool,
    ) -> Result<()> {
        self.scope().clause = Clause::Where;
        match filter {
            None => {}
            Some(ast::Expr { kind: ExprKind::And(terms), .. }) => {
                self.deeper(|binder| {
                    terms.iter().try_for_each(|term| binder.filter(Some(term), group, may_join))
                })?;
            }
            Some(term) if may_join && self.as_join(term, group)? => {}
            Some(term) => group.require(self.filter_term(term)?),
        }
        Ok(())
    }

    fn group_key(&mut self, key: &'a ast::Expr<'a>) -> Result<Expr> {
        let bound = match self.output_numbered(key)? {
            Some(output) => output,
            None => self.expr(key)?,
        };
        if let ExprKind::Column(name) = &key.kind {
            self.warn_if_output_hidden(self.here(), name, &bound)?;
        }
        let scope = self.scope();
        if !scope.has_aggregate(&bound) && !scope.has_window(&bound) {
            return Ok(bound);
        }
        let output = scope.outputs.iter().find(|(_, output)| *output == bound);
        Err(output.map_or_else(errors::misplaced_aggregate, |(name, _)| errors::cannot_group_on(name)))
    }

    pub(super) fn order(&mut self, items: &'a [OrderItem<'a>]) -> Result<Vec<OrderKey>> {
        self.scope().clause = Clause::Order;
        let mut keys = Vec::new();
        for OrderItem { expr, descending } in items {
            // A bare name means an output before it means a column. Inside an expression it is the other way round.
            let output = match &expr.kind {
                ExprKind::Column(name) => {
                    self.scope().output_named(name)?.map(|at| self.copy_output(at)).transpose()?
                }
                _ => self.output_numbered(expr)?,
            };
            keys.push(OrderKey {
                expr: output.map_or_else(|| self.expr(expr), Ok)?,
                descending: *descending,
            });
        }
        Ok(keys)
    }

    pub(super) fn limit(&mut self, limit: Option<&'a ast::Limit<'a>>) -> Result<Option<Limit>> {
        let Some(ast::Limit { count, offset }) = limit else { return Ok(None) };
        self.scope().clause = Clause::Values;
        Ok(Some(Limit {
            count: self.expr(count)?,
            offset: offset.as_ref().map(|offset| self.expr(offset)).transpose()?,
        }))
    }

    /// The output that an integer in GROUP BY or ORDER BY stands for.
    fn output_numbered(&mut self, expr: &ast::Expr<'_>) -> Result<Option<Expr>> {
        let ExprKind::Literal(Literal::Int(number)) = expr.kind else { return Ok(None) };
        let scope = self.scope();
        let at = usize::try_from(number - 1).ok().filter(|&at| at < scope.outputs.len());
        let at = at.ok_or_else(|| errors::unknown_column(number, scope.clause.name()))?;
        self.copy_output(at).map(Some)
    }

    fn copy_output(&mut self, at: usize) -> Result<Expr> {
        let output = self.scope().outputs[at].1.clone();
        self.charge_named(&output).map(|()| output)
    }
}

/// The text of a query for all of a table or a view.
pub(crate) fn select_all(database: &str, name: &str) -> String {
    format!("TABLE {}.{}", backticked(database), backticked(name))
}

pub(super) fn output_meta(name: String, expr: &Expr, origin: Option<ColumnMeta>) -> ColumnMeta {
    match origin {
        Some(origin) => ColumnMeta { name, ty: expr.ty, nullable: expr.nullable, ..origin },
        None => ColumnMeta { style: expr.style, ..ColumnMeta::computed(name, expr.ty, expr.nullable) },
    }
}
