//! Turns a correlated subquery that no index serves into a hash join with the query around it.
//!
//! Its tables are read once, under only those conditions that cannot fail or warn, into a table that lasts for the
//! statement. Each call is then one probe, and whatever the subquery computes sees just the rows that match.
//! How many calls there will be is not known, so the table is built once the calls so far have cost as much.

use varve_expr::{Expr, Kind};

use super::cost::Cost;
use super::factor::is_harmless;
use super::join::{Joiner, mask};
use super::{Equality, Node, all_of};
use crate::bind::{Group, JoinKind, Query};

/// A subquery that costs less is left as it is.
const LEAST_WORK: f64 = 200.0;
const INSERT_WORK: f64 = 6.0;

/// Whether it reads the query around its own.
pub(super) fn is_correlated(expr: &Expr) -> bool {
    expr.any(&|it| matches!(it.kind, Kind::Outer(_)))
}

fn as_key(term: &Expr) -> Option<Equality> {
    let is_column = |side: &Expr| matches!(side.kind, Kind::Column(_));
    Equality::of(term, |side| is_correlated(side) && !side.any(&is_column), is_column)
}

/// Whether an index spares each call some of its reading, by a search or by an order in which it can stop early.
fn is_served_by_index(node: &Node) -> bool {
    node.any(&|node| {
        matches!(node, Node::Scan(scan) if scan.gives_order || scan.condition.as_ref().is_some_and(|it| it.any(&is_correlated)))
    })
}

impl Joiner<'_, '_, '_> {
    /// The query's rows as a probe of a hash table, and how many entries it costs to build that. `plain` is its
    /// other plan, which costs `each` for a call.
    pub fn decorrelated(&mut self, plain: &Node, each: Cost) -> Option<(Node, u64)> {
        let Query { from, inputs, limit, grouping, windows, .. } = self.query;
        if each.work < LEAST_WORK || !from.conditions.iter().any(|term| as_key(term).is_some()) {
            return None;
        }
        // A join's rows may come in another order, and both plans must give one answer.
        let minds_order = limit.is_some() || !windows.is_empty() || grouping.iter().any(|it| !it.has_parts());
        let mut inner_conditions = from.all_conditions().into_iter().skip(from.conditions.len());
        if is_served_by_index(plain)
            || (inputs.len() > 1 && minds_order)
            || !inner_conditions.all(is_harmless)
        {
            return None;
        }
        let (inside, outside): (Vec<&Expr>, Vec<&Expr>) =
            from.conditions.iter().partition(|term| is_harmless(term));
        let apart =
            Group { members: from.members.clone(), conditions: inside.into_iter().cloned().collect() };
        let (inputs, once) = (mask(from.inputs()), self.plan(apart, None));
        let locks_more = self.planner.conduct(&once.node).locks && once.cost.work > each.work;
        if locks_more || !self.is_constant(&once.node, inputs) {
            return None;
        }
        let entries = once.cost.work + once.cost.rows * INSERT_WORK;
        let keys = outside.iter().filter_map(|term| as_key(term)).collect();
        let residual = all_of(outside.into_iter().filter(|term| as_key(term).is_none()));
        let sides = (
            Node::OneRow { width: self.query.width },
            self.read_once(once.node, once.work_per_entry, inputs),
        );
        Some((self.hash_join(sides, inputs, JoinKind::Inner, keys, residual), entries as u64))
    }
}
