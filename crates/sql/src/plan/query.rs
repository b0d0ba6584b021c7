//! Plans one SELECT: stacks its operators on the rows of its FROM.

use varve_expr::{AggregateFunction, Expr, Kind};
use varve_types::{SqlType, Value};

use super::access::Access;
use super::cost::{Cost, is_static};
use super::join::{Joiner, Wish};
use super::union::Union;
use super::{Alternative, Node, Order, Planner, key_part};
use crate::bind::{Input, Limit, Member, OrderKey, Query, Source};
use crate::exec;

/// The share of its rows that grouping is taken to leave.
const GROUPS_SHARE: f64 = 0.2;

impl Planner<'_> {
    /// The cost is a mere guess unless `is_costed`: a statement's own query has no use for one.
    pub(super) fn query(
        &mut self,
        mut query: Query,
        is_costed: bool,
        is_semi_consistent: bool,
    ) -> (Node, Cost) {
        query.order.retain(|key| !key.expr.is_constant());
        let limit = query
            .limit
            .as_ref()
            .filter(|limit| is_static(&limit.count))
            .and_then(|it| exec::limit_of(it, self.env).ok());
        let wanted = limit.map_or(f64::MAX, |(offset, count)| offset.saturating_add(count) as f64);
        let (order, spares_sort) = helpful_order(&query);
        let keeps_order = order.is_some();
        let order = order.as_deref().unwrap_or_default();
        let stack = |node, is_ordered| stack(&query, node, is_ordered, is_ordered && spares_sort);
        let above: Vec<&Expr> = grouping_inputs(&query).chain(late_exprs(&query)).collect();
        let mut joiner = Joiner::new(self, &query, &above, is_semi_consistent);

        let (node, mut cost) = match (&query.from.members[..], &query.inputs[..]) {
            ([Member::Input(_)], [Input::Table(source)]) => {
                let terms: Vec<&Expr> = query.from.conditions.iter().collect();
                let cost = if is_costed {
                    joiner.facts(source, &terms).alone
                } else {
                    Cost { rows: 1.0, work: 1.0 }
                };
                let demand = joiner.demand(source, &terms, order);
                let alternative = |Access { scan, is_ordered }| {
                    let is_ordered = is_ordered && keeps_order;
                    Alternative {
                        root: stack(demand.node(&scan), is_ordered),
                        scans: vec![scan],
                        reads_all: !is_ordered,
                    }
                };
                let node = match extremes(&query, source, &joiner) {
                    Some(rows) => stack(rows, false),
                    None => {
                        let is_ordered = keeps_order && order.is_empty();
                        let union = demand.union().map(|Union { node, scans }| Alternative {
                            root: stack(node, is_ordered),
                            scans,
                            reads_all: !is_ordered,
                        });
                        Node::one_of(demand.accesses().into_iter().map(alternative).chain(union).collect())
                    }
                };
                (node, cost)
            }
            _ => {
                let wish = Wish { order, rows: if spares_sort { wanted } else { f64::MAX } };
                let planned = joiner.plan(query.from.clone(), (!order.is_empty()).then_some(wish));
                (stack(planned.node, planned.is_ordered), planned.cost)
            }
        };
        if let Some(grouping) = &query.grouping {
            cost.rows = if grouping.keys.is_empty() { 1.0 } else { cost.rows * GROUPS_SHARE };
        }
        cost.rows = cost.rows.min(wanted).max(1.0);
        match query.limit {
            Some(limit) => (Node::Limit { input: node.into(), width: query.outputs.len(), limit }, cost),
            None => (node, cost),
        }
    }
}

/// The order of the tables' rows that would bring each group's together, or else spare the sort, and
/// whether it spares the sort.
fn helpful_order(query: &Query) -> (Option<Vec<OrderKey>>, bool) {
    let Some(grouping) = &query.grouping else {
        return (query.windows.is_empty().then(|| query.order.clone()), true);
    };
    let is_column = |(key, _): &(Expr, usize)| matches!(key.kind, Kind::Column(_));
    if grouping.keys.is_empty() || grouping.level_slot.is_some() || !grouping.keys.iter().all(is_column) {
        return (None, false);
    }
    let is_key = |wanted: &OrderKey| grouping.keys.iter().any(|(key, _)| *key == wanted.expr);
    let spares_sort = query.windows.is_empty() && query.order.iter().all(is_key);
    let mut order = if spares_sort { query.order.clone() } else { Vec::new() };
    let descending = order.last().is_some_and(|key| key.descending);
    for (key, _) in &grouping.keys {
        if !order.iter().any(|known| known.expr == *key) {
            order.push(OrderKey { expr: key.clone(), descending });
        }
    }
    (Some(order), spares_sort)
}

/// For a query of nothing but MIN and MAX that indexes can answer: the first row in each one's order.
fn extremes(query: &Query, source: &Source, joiner: &Joiner<'_, '_, '_>) -> Option<Node> {
    let grouping = query.grouping.as_ref().filter(|it| it.keys.is_empty() && !it.aggregates.is_empty())?;
    if !input_slots(query, late_exprs(query)).is_empty() {
        return None;
    }
    let first_row = |(aggregate, _): &(varve_expr::Aggregate, usize)| {
        let (AggregateFunction::Min | AggregateFunction::Max, [column]) =
            (&aggregate.function, &aggregate.args[..])
        else {
            return None;
        };
        // An ENUM sorts by number, and yet MIN and MAX go by its text.
        if matches!(column.ty, SqlType::Enum(_)) {
            return None;
        }
        let order =
            [OrderKey { expr: column.clone(), descending: aggregate.function == AggregateFunction::Max }];
        let not_null = column.nullable.then(|| varve_expr::is_null(column.clone(), true));
        let terms: Vec<&Expr> = query.from.conditions.iter().chain(&not_null).collect();
        let mut demand = joiner.demand(source, &terms, &order);
        grouping_inputs(query)
            .for_each(|input| input.for_each_column(&mut |slot| demand.outputs[slot] = true));
        // With a filter left over, the first match may be any way in.
        let is_direct = |it: &Access| it.is_ordered && it.scan.within_exact_ranges.filter.is_none();
        let access = demand.accesses().into_iter().find(is_direct)?;
        let limit = Limit { count: varve_expr::constant(Value::Int(1)), offset: None };
        Some(Node::Limit { input: demand.node(&access.scan).into(), width: query.width, limit })
    };
    grouping.aggregates.iter().map(first_row).collect::<Option<_>>().map(Node::Append)
}

/// What is computed after any grouping.
fn late_exprs(query: &Query) -> impl Iterator<Item = &Expr> {
    let order = query.order.iter().map(|key| &key.expr);
    query
        .outputs
        .iter()
        .chain(&query.having)
        .chain(order)
        .chain(query.windows.iter().flat_map(|window| window.exprs()))
}

fn grouping_inputs(query: &Query) -> impl Iterator<Item = &Expr> {
    query.grouping.iter().flat_map(|grouping| {
        let arguments = grouping.aggregates.iter().flat_map(|(aggregate, _)| &aggregate.args);
        grouping.keys.iter().map(|(key, _)| key).chain(arguments)
    })
}

/// The slots that `exprs` read and the query's tables fill.
fn input_slots<'q>(query: &Query, exprs: impl Iterator<Item = &'q Expr>) -> Vec<usize> {
    let mut is_read = vec![false; query.width];
    exprs.for_each(|expr| expr.for_each_column(&mut |slot| is_read[slot] = true));
    query.inputs.iter().flat_map(Input::slots).filter(|&slot| is_read[slot]).collect()
}

/// Everything from the grouping to the sort, over rows that may be in order for either already.
fn stack(query: &Query, mut node: Node, is_ordered: bool, is_sorted: bool) -> Node {
    if let Some(grouping) = &query.grouping {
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
        return sorted_then_projected(query, node);
    }

    let mut outputs = query.outputs.clone();
    let mut keys = Vec::new();
    for key in query.order.iter().filter(|_| !is_sorted) {
        let column = outputs.iter().position(|output| *output == key.expr).unwrap_or_else(|| {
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
    if query.distinct && !is_unique {
        let keys = (0..).zip(&query.outputs).map(|(at, output)| (at, key_part(output.ty, false))).collect();
        node = Node::Distinct { input: node.into(), width, keys };
    }
    if !keys.is_empty() {
        node = Node::Sort { input: node.into(), width, order: Order { keys, is_unique, kept_width } };
    }
    node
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
