//! Plans one SELECT: chooses how to get the rows of its FROM, in view of what is stacked on them.

use varve_expr::{AggregateFunction, Expr, Kind};
use varve_types::{SqlType, Value};

use super::access::Access;
use super::cost::{Cost, is_static};
use super::factor::factor;
use super::join::{Joiner, Wish};
use super::join_order::DEAR_WORK;
use super::stack::{Stack, grouping_inputs, input_slots, late_exprs};
use super::union::Union;
use super::{Alternative, Node, Planner, Switch};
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
        if query.inputs.len() > 1 {
            factor(&mut query.from, &query.inputs);
        }
        let limit = query
            .limit
            .as_ref()
            .filter(|limit| is_static(&limit.count))
            .and_then(|it| exec::limit_of(it, self.env).ok());
        let wanted = limit.map_or(f64::MAX, |(offset, count)| offset.saturating_add(count) as f64);
        let (order, spares_sort) = helpful_order(&query);
        let keeps_order = order.is_some();
        let order = order.as_deref().unwrap_or_default();
        let stack = |planner: &Planner<'_>, node, is_ordered, work_per_entry| {
            Stack { planner, query: &query, work_per_entry }.on(node, is_ordered, is_ordered && spares_sort)
        };
        let above: Vec<&Expr> = grouping_inputs(&query).chain(late_exprs(&query)).collect();
        let mut joiner = Joiner::new(self, &query, &above, is_semi_consistent);

        let (mut node, mut cost) = match (&query.from.members[..], &query.inputs[..]) {
            ([Member::Input(_)], [Input::Table(source)]) => {
                let terms: Vec<&Expr> = query.from.conditions.iter().collect();
                let cost = if is_costed {
                    joiner.facts(source, &terms).alone
                } else {
                    Cost { rows: 1.0, work: 1.0 }
                };
                let demand = joiner.demand(source, &terms, order);
                let stack = |node, is_ordered| stack(joiner.planner, node, is_ordered, 1.0);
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
                let mut planned = joiner.plan(query.from.clone(), (!order.is_empty()).then_some(wish));
                let streams = spares_sort && (planned.is_ordered || order.is_empty());
                let share_read = if streams { (wanted / planned.cost.rows).min(1.0) } else { 1.0 };
                if planned.cost.work * share_read >= DEAR_WORK
                    && !std::mem::replace(&mut joiner.planner.takes_samples, true)
                {
                    planned = joiner.plan(query.from.clone(), (!order.is_empty()).then_some(wish));
                }
                (
                    stack(joiner.planner, planned.node, planned.is_ordered, planned.work_per_entry),
                    planned.cost,
                )
            }
        };
        if let Some((probe, entries)) = joiner.decorrelated(&node, cost) {
            node = Node::Switch(
                Switch { first: node, entries, later: stack(joiner.planner, probe, false, 1.0) }.into(),
            );
        }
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
