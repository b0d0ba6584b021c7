//! `a = 1 OR b = 2`, where no one index serves both sides: a search for each.
//!
//! A search leaves out the rows that an earlier side accepts, so no row comes twice, and none need
//! be remembered.

use std::sync::Arc;

use varve_expr::{Expr, Kind};

use super::access::Demand;
use super::{Node, TableScan, conjuncts};

const MAX_SIDES: usize = 8;

pub(super) struct Union {
    pub node: Node,
    pub scans: Vec<Arc<TableScan>>,
}

impl Demand<'_> {
    pub fn union(&self) -> Option<Union> {
        (0..self.terms.len()).find_map(|at| self.union_for(at))
    }

    fn union_for(&self, at: usize) -> Option<Union> {
        let term = self.terms[at];
        let Kind::Or(sides) = &term.kind else { return None };
        let has_subquery = term.any(&Expr::runs_statements);
        if sides.len() > MAX_SIDES
            || has_subquery
            || term.is_volatile()
            || self.best_search(&[term]).is_some()
        {
            return None;
        }
        let exclusions: Vec<Expr> =
            sides.iter().map(|side| varve_expr::is_truth(side.clone(), true, true)).collect();
        let (mut nodes, mut scans) = (Vec::new(), Vec::new());
        for (earlier, side) in sides.iter().enumerate() {
            let mut terms: Vec<&Expr> = conjuncts(side).iter().collect();
            let index = self.best_search(&terms)?;
            terms.extend(self.terms[..at].iter().chain(&self.terms[at + 1..]));
            terms.extend(&exclusions[..earlier]);
            let demand = Demand { terms: &terms, order: &[], outputs: self.outputs.clone(), ..*self };
            let scan = demand.through(index);
            nodes.push(demand.node(&scan));
            scans.push(scan);
        }
        Some(Union { node: Node::Append(nodes), scans })
    }
}
