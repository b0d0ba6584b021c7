//! Where a query meets a table's computed columns and defaults.

use varve_expr::{Expr, Kind};
use varve_store::{ColumnDef, Formula};
use varve_syntax::ast::{self, ExprKind};
use varve_types::{Result, SqlType, Value};

use super::scope::{Clause, TableKind};
use super::{Binder, Input, Source};
use crate::{errors, rules};

impl Source {
    /// The generated columns that an index could be searched by, with their positions.
    pub(super) fn indexed_formulas(&self) -> impl Iterator<Item = (usize, &ColumnDef)> {
        let indexes =
            self.table.indexes().iter().zip(&self.may_search).filter(|(_, may_search)| **may_search);
        let positions = indexes.flat_map(|(index, _)| index.declared_parts()).map(|part| part.column);
        // In a row that an outer join makes up, the column is NULL whatever its expression would give.
        positions
            .map(|at| (at, &self.table.def().columns[at]))
            .filter(|(_, it)| it.is_generated() && !self.is_optional)
    }
}

impl<'a> Binder<'a> {
    /// The indexed column that holds the value of `expr`, if it is in a condition or an order and there is one.
    #[inline(never)]
    pub(super) fn indexed_formula(&mut self, expr: &ast::Expr<'_>) -> Result<Option<Expr>> {
        let scope = self.scope();
        let can_use_index = match scope.clause {
            Clause::Order => scope.is_ungrouped,
            clause => matches!(clause, Clause::Where | Clause::On),
        };
        if !can_use_index || varve_syntax::is_condition(expr) {
            return Ok(None);
        }
        let (here, printed) =
            (self.here(), varve_syntax::print(expr, self.arguments.dialect.collation.charset().name()));
        let owner = |name| self.find(here, name).ok().flatten().map(|(table, _)| table);
        let Some(table) = printed.columns.first().and_then(owner) else { return Ok(None) };
        let scope = &self.shared.scopes[here];
        let TableKind::Input(input) = scope.tables[table].kind else { return Ok(None) };
        let Input::Table(source) = &self.shared.blocks[scope.block].inputs[input] else { return Ok(None) };
        let found = source.indexed_formulas().find(|(_, column)| column.expression() == Some(&printed.text));
        let is_whole =
            !printed.is_incomplete && printed.columns.iter().all(|name| owner(name) == Some(table));
        let Some((position, column)) = found.filter(|_| is_whole) else { return Ok(None) };
        let computed = rules::bind(source.table.def(), &printed.text, self.arguments.state)?;
        if !holds_unchanged(&column.ty, &computed.ty) {
            return Ok(None);
        }
        // Its literals are now part of the plan, and no longer parameters.
        let literals = self.arguments.literals.iter().zip(&mut self.shared.params);
        literals
            .filter(|(token, _)| (expr.span.start..expr.span.end).contains(&token.span.start))
            .for_each(|(_, it)| it.1 = true);
        Ok(Some(Expr { coercibility: computed.coercibility, ..self.value_of(here, (table, position))? }))
    }

    /// `DEFAULT(column)`
    pub(super) fn default_of(&mut self, call: &'a ast::Call<'a>) -> Result<Expr> {
        let [ast::Expr { kind: ExprKind::Column(name), .. }] = &call.args[..] else {
            return Err(varve_syntax::syntax_error(call.name.as_bytes(), 0));
        };
        let value = self.column(name)?;
        let origin = self.origin_of(&value).map(|(input, position)| (&self.block().inputs[input], position));
        let Some((Input::Table(source), position)) = origin else {
            return Err(errors::no_default(&name.name));
        };
        let column = &source.table.def().columns[position];
        let default = match (&column.formula, &column.default) {
            (Some(Formula::Default(_)), _) => return Err(errors::default_of_expression()),
            _ if column.lacks_default() => return Err(errors::no_default(&column.name)),
            (_, Some(default)) => default.clone(),
            _ if column.nullable => Value::Null,
            _ => column.ty.zero(),
        };
        Ok(Expr { kind: Kind::Const(default), ..value })
    }
}

/// Whether a value that fits the column compares there as it did before.
fn holds_unchanged(column: &SqlType, value: &SqlType) -> bool {
    match (column, value) {
        (SqlType::Int { .. }, SqlType::Int { .. }) => column.is_unsigned() == value.is_unsigned(),
        (SqlType::VarChar { .. }, SqlType::VarChar { .. } | SqlType::Text { .. }) => {
            column.collation() == value.collation()
        }
        _ => column == value,
    }
}
