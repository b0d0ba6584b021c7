//! Stacks a SELECT's operators on the rows of its FROM.

use varve_expr::{Expr, Kind};

use super::{Node, Order, Planner, key_part};
use crate::bind::{Grouping, Input, Places, Query};

pub(super) struct Stack<'s, 'a> {
    pub planner: &'s Planner<'a>,
    pub query: &'s Query,
    /// What the rows' joins cost for each entry of their first table.
    pub work_per_entry: f64,
}

impl Stack<'_, '_> {
    /// Everything from the grouping to the sort, over rows that may be in order for either already.
    pub fn on(&self, mut node: Node, is_ordered: bool, is_sorted: bool) -> Node {
        let query = self.query;
        let in_parallel =
            |node, width, stage| self.planner.in_parallel(node, width, self.work_per_entry, stage);
        if !query.windows.is_empty() && query.grouping.is_none() {
            node = in_parallel(node, query.width, None);
        }
        if let Some(grouping) = &query.grouping {
            node = in_parallel(node, query.width, grouping.has_parts().then(|| grouping.exprs().collect()));
            let carried = input_slots(query, late_exprs(query));
            node = Node::Aggregate {
                input: node.into(),
                width: query.width,
                grouping: grouping.clone(),
                carried,
                is_ordered,
            };
        }
        node = node.filtered(query.having.clone(), query.width);
        for window in &query.windows {
            node = Node::Window { input: node.into(), width: query.width, window: window.clone() };
        }

        if !is_sorted && is_projected_after_sort(query) {
            return sorted_then_projected(query, in_parallel(node, query.width, None));
        }

        let mut outputs = query.outputs.clone();
        let (mut keys, places) = (Vec::new(), Places::default());
        for key in query.order.iter().filter(|_| !is_sorted) {
            let column = places.position(&key.expr, &outputs).unwrap_or_else(|| {
                outputs.push(key.expr.clone());
                outputs.len() - 1
            });
            keys.push((column, key_part(key.expr.ty, key.descending)));
        }
        let (width, kept_width) = (outputs.len(), query.outputs.len());
        node = projected(node, query.width, outputs);

        // A sort by every column brings duplicates together, so it can drop them itself.
        let is_unique =
            query.distinct && width == kept_width && (0..width).all(|at| keys.iter().any(|key| key.0 == at));
        let is_sorted_next = !keys.is_empty() && (is_unique || !query.distinct);
        node = in_parallel(node, width, is_sorted_next.then(Vec::new));
        if query.distinct && !is_unique {
            let keys =
                (0..).zip(&query.outputs).map(|(at, output)| (at, key_part(output.ty, false))).collect();
            node = Node::Distinct { input: node.into(), width, keys };
        }
        if !keys.is_empty() {
            node = Node::Sort { input: node.into(), width, order: Order { keys, is_unique, kept_width } };
        }
        node
    }
}

/// Assignments to variables must see the rows in order, and a subquery need not be run for a row
/// that a LIMIT drops.
fn is_projected_after_sort(query: &Query) -> bool {
    let is_late = |expr: &Expr| expr.is_volatile() || expr.any(&Expr::runs_statements);
    let has_early_keys = !query.order.is_empty() && !query.order.iter().any(|key| is_late(&key.expr));
    !query.distinct && has_early_keys && query.outputs.iter().any(is_late)
}

fn sorted_then_projected(query: &Query, input: Node) -> Node {
    let mut columns: Vec<Expr> = query.order.iter().map(|key| key.expr.clone()).collect();
    let keys = (0..).zip(&query.order).map(|(at, key)| (at, key_part(key.expr.ty, key.descending))).collect();
    let (mut outputs, mut places) = (query.outputs.clone(), vec![None; query.width]);
    for output in &mut outputs {
        output.rewrite(&mut |expr| {
            let Kind::Column(slot) = expr.kind else { return None };
            let place = *places[slot].get_or_insert_with(|| {
                columns.push(expr.clone());
                columns.len() - 1
            });
            Some(Expr { kind: Kind::Column(place), ..*expr })
        });
    }
    let width = columns.len();
    let (input, order) =
        (projected(input, query.width, columns), Order { keys, is_unique: false, kept_width: width });
    projected(Node::Sort { input: input.into(), width, order }, width, outputs)
}

pub(super) fn projected(input: Node, width: usize, outputs: Vec<Expr>) -> Node {
    let is_identity =
        outputs.len() == width && (0..).zip(&outputs).all(|(at, output)| output.kind == Kind::Column(at));
    if is_identity { input } else { Node::Project { input: input.into(), width, outputs } }
}

/// What is computed after any grouping.
pub(super) fn late_exprs(query: &Query) -> impl Iterator<Item = &Expr> {
    let order = query.order.iter().map(|key| &key.expr);
    query
        .outputs
        .iter()
        .chain(&query.having)
        .chain(order)
        .chain(query.windows.iter().flat_map(|window| window.exprs()))
}

pub(super) fn grouping_inputs(query: &Query) -> impl Iterator<Item = &Expr> {
    query.grouping.iter().flat_map(Grouping::exprs)
}

/// The slots that `exprs` read and the query's tables fill.
pub(super) fn input_slots<'q>(query: &Query, exprs: impl Iterator<Item = &'q Expr>) -> Vec<usize> {
    let mut is_read = vec![false; query.width];
    exprs.for_each(|expr| expr.for_each_column(&mut |slot| is_read[slot] = true));
    query.inputs.iter().flat_map(Input::slots).filter(|&slot| is_read[slot]).collect()
}
