//! Stacks a query's operators on each way of reading its table.

use std::sync::Arc;

use varve_expr::{Expr, Kind};

use super::access::{Access, Demand};
use super::{Alternative, Node, Order, key_part};
use crate::bind::Query;

pub(super) fn plan(mut query: Query, is_semi_consistent: bool) -> Node {
    query.order.retain(|key| !key.expr.is_constant());
    let rows = match &query.source {
        None => {
            let row = Node::OneRow { width: query.width };
            stack(&query, filtered(row, query.filter.as_ref(), query.width), true)
        }
        Some(source) => {
            let is_grouped = query.grouping.is_some();
            let demand = Demand {
                source,
                width: query.width,
                filter: query.filter.as_ref(),
                outputs: table_slots(&query, grouping_inputs(&query).chain(late_exprs(&query))),
                order: if is_grouped { &[] } else { &query.order },
                is_semi_consistent,
            };
            let alternative = |Access { scan, is_ordered }| {
                let (scan, is_ordered) = (Arc::new(scan), is_ordered && !is_grouped);
                Alternative {
                    root: stack(&query, Node::Scan(Arc::clone(&scan)), is_ordered),
                    scan,
                    reads_all: !is_ordered,
                }
            };
            let mut alternatives: Vec<_> = demand.accesses().into_iter().map(alternative).collect();
            if alternatives.len() == 1 { alternatives.remove(0).root } else { Node::Choose(alternatives) }
        }
    };
    match query.limit {
        Some(limit) => Node::Limit { input: rows.into(), width: query.outputs.len(), limit },
        None => rows,
    }
}

/// What is computed after any grouping.
fn late_exprs(query: &Query) -> impl Iterator<Item = &Expr> {
    query.outputs.iter().chain(&query.having).chain(query.order.iter().map(|key| &key.expr))
}

fn grouping_inputs(query: &Query) -> impl Iterator<Item = &Expr> {
    query.grouping.iter().flat_map(|grouping| {
        let arguments = grouping.aggregates.iter().flat_map(|(aggregate, _)| &aggregate.args);
        grouping.keys.iter().map(|(key, _)| key).chain(arguments)
    })
}

/// The slots that `exprs` read and the table's columns fill.
fn table_slots<'q>(query: &Query, exprs: impl Iterator<Item = &'q Expr>) -> Vec<usize> {
    let mut is_read = vec![false; query.width];
    exprs.for_each(|expr| expr.for_each_column(&mut |slot| is_read[slot] = true));
    query
        .source
        .iter()
        .flat_map(|source| source.slots.iter().flatten().copied())
        .filter(|&slot| is_read[slot])
        .collect()
}

fn filtered(input: Node, condition: Option<&Expr>, width: usize) -> Node {
    match condition {
        Some(condition) => Node::Filter { input: input.into(), width, condition: condition.clone() },
        None => input,
    }
}

/// Everything from the grouping to the sort, over rows that may be in order already.
fn stack(query: &Query, mut node: Node, is_ordered: bool) -> Node {
    if let Some(grouping) = &query.grouping {
        let carried = table_slots(query, late_exprs(query));
        node =
            Node::Aggregate { input: node.into(), width: query.width, grouping: grouping.clone(), carried };
    }
    node = filtered(node, query.having.as_ref(), query.width);

    let mut outputs = query.outputs.clone();
    let mut keys = Vec::new();
    for key in query.order.iter().filter(|_| !is_ordered) {
        let column = outputs.iter().position(|output| *output == key.expr).unwrap_or_else(|| {
            outputs.push(key.expr.clone());
            outputs.len() - 1
        });
        keys.push((column, key_part(&key.expr, key.descending)));
    }
    let (width, kept_width) = (outputs.len(), query.outputs.len());
    let is_identity =
        width == query.width && (0..).zip(&outputs).all(|(at, output)| output.kind == Kind::Column(at));
    if !is_identity {
        node = Node::Project { input: node.into(), width: query.width, outputs };
    }

    // A sort by every column brings duplicates together, so it can drop them itself.
    let is_unique =
        query.distinct && width == kept_width && (0..width).all(|at| keys.iter().any(|key| key.0 == at));
    if query.distinct && !is_unique {
        let keys = query.outputs.iter().map(|output| key_part(output, false)).collect();
        node = Node::Distinct { input: node.into(), width, keys };
    }
    if !keys.is_empty() {
        node = Node::Sort { input: node.into(), width, order: Order { keys, is_unique, kept_width } };
    }
    node
}
