//! Binds a query that stands for a table: a view, a derived table or a common table expression.
//!
//! A view or derived table that only selects and joins is *merged*: its tables join the query around
//! it, so that conditions reach their indexes and its rows can be changed.

use std::sync::Arc;

use varve_expr::{Coercibility, Expr, Kind};
use varve_store::{CheckOption, View, ViewAlgorithm};
use varve_syntax::ast::{self, QueryBody, Statement};
use varve_types::{ColumnMeta, Result};

use super::from::Joined;
use super::query::Bound;
use super::scope::{MergedView, ScopeTable, TableKind};
use super::select::is_plain;
use super::{Binder, Call, Derived, Dialect, Input, JoinKind, Member, Purpose, Relation};
use crate::errors;

/// What binding a query once more counts against the statement's size.
pub(super) const QUERY_NODES: usize = 64;

/// A query that stands for a table.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a, 'n> {
    pub query: &'a ast::Query<'a>,
    pub alias: &'n str,
    /// Empty if the query names its own.
    pub columns: &'n [&'n str],
    pub parent: Option<usize>,
    /// An outer join may put NULLs in its place.
    pub is_optional: bool,
}

impl<'a> Binder<'a> {
    pub(super) fn view(&mut self, view: &Arc<View>, alias: &str, is_optional: bool) -> Result<Joined> {
        let def = view.def();
        if self.shared.open_views.iter().any(|open| Arc::ptr_eq(open, view)) {
            return Err(errors::view_recursion(&def.database, &def.name));
        }
        self.charge(QUERY_NODES + def.query.len() / 4)?;
        self.shared.views.push(Arc::clone(view));
        self.shared.open_views.push(Arc::clone(view));
        let parsed = varve_syntax::parse(def.query.as_bytes(), def.sql_mode)?;
        let invalid = || errors::invalid_view(&def.database, &def.name);
        let Statement::Select(query, _) = &parsed.statement else { return Err(invalid()) };
        let columns: Vec<&str> = def.columns.iter().map(String::as_str).collect();
        let dialect = Dialect { collation: def.collation, ..self.arguments.dialect };
        let joined = self.in_text(def.query.as_bytes(), def.default_database.as_deref(), dialect, |binder| {
            let definition = Definition { query, alias, columns: &columns, parent: None, is_optional };
            match binder.merge(definition, Some(view))? {
                Some(merged) => Ok(merged),
                None => binder.derived(definition, false),
            }
        });
        let joined = joined.map_err(|error| if errors::is_of_names(&error) { invalid() } else { error })?;
        self.shared.open_views.pop();
        if let Some(table) = self.scope().tables.last_mut() {
            table.database = Some(def.database.clone());
        }
        Ok(joined)
    }

    pub(super) fn derived(&mut self, definition: Definition<'a, '_>, may_merge: bool) -> Result<Joined> {
        if may_merge && let Some(merged) = self.merge(definition, None)? {
            return Ok(merged);
        }
        let purpose = Purpose::Rows { is_kept: self.shared.blocks.len() > 1 };
        let (call, bound) = self.nested(purpose, |binder| {
            binder.query(definition.query, definition.parent).map(|rows| as_table(definition.query, rows))
        })?;
        self.add_derived(call, bound, definition)
    }

    pub(super) fn add_derived(
        &mut self,
        call: Call,
        bound: Bound,
        definition: Definition<'_, '_>,
    ) -> Result<Joined> {
        self.add_rows(call, bound, definition.alias, definition.columns, definition.is_optional)
    }

    pub(super) fn add_rows(
        &mut self,
        call: Call,
        bound: Bound,
        alias: &str,
        names: &[&str],
        is_optional: bool,
    ) -> Result<Joined> {
        let Bound { mut columns, key } = bound;
        rename(columns.iter_mut().map(|column| &mut column.meta).collect(), names)?;
        columns.iter_mut().for_each(|column| column.meta.nullable |= is_optional);
        let first_slot = self.block().new_slots(columns.len());
        let derived = Derived { alias: alias.to_owned(), call, first_slot, columns, key };
        self.add_input(Input::Derived(derived), alias, None)
    }

    /// `None` if the query must be run by itself.
    pub(super) fn merge(
        &mut self,
        definition: Definition<'a, '_>,
        view: Option<&View>,
    ) -> Result<Option<Joined>> {
        let Definition { query, is_optional, .. } = definition;
        let QueryBody::Select(select) = &query.body else { return Ok(None) };
        let is_column = |item: &ast::SelectItem<'_>| match item {
            ast::SelectItem::Expr { expr, .. } => matches!(expr.kind, ast::ExprKind::Column(_)),
            ast::SelectItem::Wildcard(..) => true,
        };
        let Some(from) = &select.from else { return Ok(None) };
        // A computed column would not turn NULL with the tables under it.
        let is_mergeable = is_updatable(query)
            && !self.scope().rolls_up
            && (query.order_by.is_empty() || (view.is_some() && self.block().has_targets))
            && (!is_optional || select.items.iter().all(is_column))
            && !view.is_some_and(|view| view.def().algorithm == ViewAlgorithm::TempTable);
        if !is_mergeable {
            return Ok(None);
        }

        let first_input = self.block().inputs.len();
        self.open_scope(definition.parent)?.joins_in_order = select.joins_in_order;
        let mut group = self.from(from, is_optional)?;
        let origins = self.select_list(select)?;
        // A condition that has become a join could not be checked against a row.
        let may_join = self.shared.open_views.iter().all(|view| view.def().check_option == CheckOption::None);
        let own_filter = group.conditions.len()..;
        self.filter(select.filter.as_ref(), &mut group, may_join)?;
        if !query.order_by.is_empty() {
            self.block().view_order = self.order(&query.order_by)?;
        }
        let scope = self.shared.scopes.pop().unwrap_or_default();
        let mut columns: Vec<(ColumnMeta, Expr)> = Vec::new();
        for ((name, expr), origin) in scope.outputs.into_iter().zip(origins) {
            columns.push((super::select::output_meta(name, &expr, origin), expr));
        }
        rename(columns.iter_mut().map(|(meta, _)| meta).collect(), definition.columns)?;

        let inputs = first_input..self.block().inputs.len();
        let view = view.map(|view| {
            let has_outer_join = group.members.iter().any(|it| matches!(it, Member::Nest(JoinKind::Left, _)));
            let mut merged = MergedView {
                inputs,
                has_outer_join,
                checks: Vec::new(),
                filters: group.conditions[own_filter].to_vec(),
            };
            if view.def().check_option != CheckOption::None {
                merged.checks.clone_from(&merged.filters);
            }
            for table in scope.tables {
                if let TableKind::Merged { view: Some(under), .. } = table.kind {
                    let cascades = view.def().check_option == CheckOption::Cascaded;
                    merged.checks.extend(if cascades { under.filters.clone() } else { under.checks });
                    merged.filters.extend(under.filters);
                }
            }
            merged
        });
        let kind = TableKind::Merged { columns, view };
        let names = self.add_table(ScopeTable::new(definition.alias.to_owned(), None, kind))?;
        Ok(Some((group, names)))
    }
}

/// Makes the values of a query that MySQL cannot merge those of the table in which it would store them.
pub(super) fn as_table(
    written: &ast::Query<'_>,
    (mut relation, mut bound): (Relation, Bound),
) -> (Relation, Bound) {
    if let Relation::Query(query) = &mut relation
        && !is_updatable(written)
    {
        let aggregates = query.grouping.as_ref().map_or(&[][..], |grouping| &grouping.aggregates);
        for (output, column) in query.outputs.iter().zip(&mut bound.columns) {
            if output.ty.is_string() && aggregates.iter().any(|(_, slot)| output.kind == Kind::Column(*slot))
            {
                column.coercibility = Coercibility::Implicit;
            }
        }
        query.outputs = query.outputs.drain(..).map(varve_expr::as_stored).collect();
    }
    (relation, bound)
}

/// Whether each of the query's rows is a row of its tables.
pub(crate) fn is_updatable(query: &ast::Query<'_>) -> bool {
    matches!(&query.body, QueryBody::Select(select) if select.from.is_some() && !select.distinct && is_plain(query, select))
}

/// Gives a table's columns `names`, if there are any, and checks that no two have the same.
pub(crate) fn rename(mut columns: Vec<&mut ColumnMeta>, names: &[&str]) -> Result<()> {
    if !names.is_empty() && names.len() != columns.len() {
        return Err(errors::column_names_count());
    }
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = (*name).to_owned());
    let mut seen = std::collections::HashSet::new();
    match columns.iter().find(|column| !seen.insert(column.name.to_lowercase())) {
        Some(again) => Err(errors::duplicate_column(&again.name)),
        None => Ok(()),
    }
}
