//! Turns a correlated subquery that no index serves into a hash join with the query around it.
//!
//! Its tables are read once, without the conditions that name the outer query, into a table that lasts for the
//! statement. Each call is then one probe, and whatever the subquery computes sees just the rows that match.
//! How many calls there will be is not known, so the table is built once the calls so far have cost as much.

use varve_expr::{Expr, Kind};

use super::cost::Cost;
use super::join::{Joiner, mask};
use super::{Equality, Node, all_of};
use crate::bind::{Group, JoinKind};

/// A subquery that costs less is left as it is.
const LEAST_WORK: f64 = 200.0;
const INSERT_WORK: f64 = 6.0;

/// Whether it reads the query around its own.
pub(super) fn is_correlated(expr: &Expr) -> bool {
    expr.any(&|it| matches!(it.kind, Kind::Outer(_)))
}

fn as_key(term: &Expr) -> Option<Equality> {
    let reads_row = |side: &Expr| side.any(&|it| matches!(it.kind, Kind::Column(_)));
    Equality::of(
        term,
        |side| is_correlated(side) && !reads_row(side),
        |side| reads_row(side) && !is_correlated(side),
    )
}

impl Joiner<'_, '_, '_> {
    /// The query's rows as a probe of a hash table, and how many calls at a cost of `each` should come before that.
    pub fn decorrelated(&mut self, each: Cost) -> Option<(Node, u64)> {
        let from = &self.query.from;
        if each.work < LEAST_WORK || !from.conditions.iter().any(|term| as_key(term).is_some()) {
            return None;
        }
        let (outside, inside): (Vec<&Expr>, Vec<&Expr>) =
            from.conditions.iter().partition(|term| is_correlated(term));
        let apart =
            Group { members: from.members.clone(), conditions: inside.into_iter().cloned().collect() };
        let (inputs, once) = (mask(from.inputs()), self.plan(apart, None));
        let locks_more = self.planner.conduct(&once.node).locks && once.cost.work > each.work;
        if locks_more || !self.is_constant(&once.node, inputs) {
            return None;
        }
        let calls = (once.cost.work + once.cost.rows * INSERT_WORK) / each.work;
        let keys = outside.iter().filter_map(|term| as_key(term)).collect();
        let residual = all_of(outside.into_iter().filter(|term| as_key(term).is_none()));
        let sides = (
            Node::OneRow { width: self.query.width },
            self.read_once(once.node, once.work_per_entry, inputs),
        );
        Some((self.hash_join(sides, inputs, JoinKind::Inner, keys, residual), calls as u64))
    }
}
