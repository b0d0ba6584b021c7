//! GROUP BY: the rules of ONLY_FULL_GROUP_BY, and the slots of computed keys.
//!
//! A column may stand outside an aggregate if the group keys determine it. They determine the keys
//! themselves, what WHERE equates with a constant or with a determined column, and the whole row
//! once they cover a unique index of NOT NULL columns.

use varve_expr::{CompareOp, Expr, Kind};
use varve_store::IndexKind;
use varve_types::Result;

use super::scope::{Scope, Source};
use super::{Grouping, OrderKey, Query};
use crate::errors;
use crate::plan::conjuncts;

pub(super) fn check_grouped(
    scope: &Scope<'_>,
    filter: Option<&Expr>,
    having: Option<&Expr>,
    order: &[OrderKey],
) -> Result<()> {
    let Some(source) = &scope.source else { return Ok(()) };
    let determined = determined_columns(source, &scope.group_keys, filter);
    let lists: [(&str, Vec<&Expr>); 3] = [
        ("SELECT list", scope.outputs.iter().map(|(_, expr)| expr).collect()),
        ("ORDER BY clause", order.iter().map(|key| &key.expr).collect()),
        ("HAVING clause", having.into_iter().collect()),
    ];
    for (list, exprs) in lists {
        for (number, expr) in (1..).zip(exprs) {
            let is_key = |expr: &Expr| scope.group_keys.contains(expr) || is_any_value(expr);
            if let Some(position) = loose_column(expr, source, &is_key, &|position| !determined[position]) {
                let name = source.full_name(position);
                return Err(match scope.group_keys.is_empty() {
                    true => errors::not_aggregated(number, list, name),
                    false => errors::not_grouped(number, list, name),
                });
            }
        }
    }
    Ok(())
}

fn is_any_value(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Call { function, .. } if function.name() == "any_value")
}

/// Under DISTINCT, an order can rest only on what is selected.
pub(super) fn check_distinct_order(scope: &Scope<'_>, order: &[OrderKey]) -> Result<()> {
    let Some(source) = &scope.source else { return Ok(()) };
    let is_selected = |expr: &Expr| scope.outputs.iter().any(|(_, output)| output == expr);
    for (number, key) in (1..).zip(order) {
        if let Some(position) = loose_column(&key.expr, source, &is_selected, &|_| true) {
            return Err(errors::order_not_in_distinct(number, source.full_name(position)));
        }
    }
    Ok(())
}

/// The first unwanted column that is not inside an excused expression.
fn loose_column(
    expr: &Expr,
    source: &Source,
    is_excused: &dyn Fn(&Expr) -> bool,
    is_unwanted: &dyn Fn(usize) -> bool,
) -> Option<usize> {
    if is_excused(expr) {
        return None;
    }
    let mut found = column_of(expr, source).filter(|&position| is_unwanted(position));
    expr.for_each_operand(|operand| {
        found = found.or_else(|| loose_column(operand, source, is_excused, is_unwanted))
    });
    found
}

fn column_of(expr: &Expr, source: &Source) -> Option<usize> {
    if let Kind::Column(slot) = expr.kind { source.column_in(slot) } else { None }
}

fn determined_columns(source: &Source, keys: &[Expr], filter: Option<&Expr>) -> Vec<bool> {
    let def = source.table.def();
    let mut determined = vec![false; def.columns.len()];
    keys.iter().filter_map(|key| column_of(key, source)).for_each(|position| determined[position] = true);
    let equalities: Vec<(&Expr, &Expr)> = conjuncts(filter)
        .iter()
        .filter_map(|conjunct| match &conjunct.kind {
            Kind::Compare { op: CompareOp::Eq, left, right, .. } => {
                Some([(&**left, &**right), (&**right, &**left)])
            }
            _ => None,
        })
        .flatten()
        .collect();
    loop {
        let is_known =
            |expr: &Expr| expr.is_constant() || column_of(expr, source).is_some_and(|at| determined[at]);
        let newly = equalities.iter().find_map(|(column, other)| {
            column_of(column, source).filter(|&position| !determined[position] && is_known(other))
        });
        let Some(position) = newly else { break };
        determined[position] = true;
    }
    let is_never_null = |position: usize| {
        !def.columns[position].nullable
            || equalities.iter().any(|(side, _)| column_of(side, source) == Some(position))
    };
    let mut unique = def.indexes.iter().filter(|index| index.kind != IndexKind::Plain);
    if unique
        .any(|index| index.columns.iter().all(|key| determined[key.position] && is_never_null(key.position)))
    {
        determined.fill(true);
    }
    determined
}

/// Gives `query` its grouping. What follows the grouping reads a computed key from its slot.
pub(super) fn apply(query: &mut Query, scope: &mut Scope<'_>) {
    let mut keys = Vec::new();
    for key in std::mem::take(&mut scope.group_keys) {
        let slot = if let Kind::Column(slot) = key.kind { slot } else { scope.new_slot() };
        keys.push((key, slot));
    }
    let mut from_slot = |expr: &Expr| {
        let (key, slot) = keys.iter().find(|(key, _)| key == expr && !key.is_constant())?;
        Some(Expr {
            kind: Kind::Column(*slot),
            ty: key.ty,
            nullable: key.nullable,
            coercibility: key.coercibility,
        })
    };
    let order = query.order.iter_mut().map(|key| &mut key.expr);
    query
        .outputs
        .iter_mut()
        .chain(&mut query.having)
        .chain(order)
        .for_each(|expr| expr.rewrite(&mut from_slot));
    query.grouping = Some(Grouping { keys, aggregates: std::mem::take(&mut scope.aggregates) });
}
