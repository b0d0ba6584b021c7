//! Marks the parts of a plan that may run on several threads. Whether they do is settled as they run, by how many
//! entries there turn out to be and how many cores are idle.

use varve_expr::{Expr, Kind, Variable};

use super::{Node, Parallel, Planner};
use crate::exec::FETCH_COST;

/// Each piece would index a longer IN list or OR anew.
const MAX_LIST_ITEMS: usize = 1024;
/// Of a row's share in a grouping or a sort.
const STAGE_WORK: f64 = 2.0;

/// What a query does besides computing from its tables.
#[derive(Clone, Copy)]
pub(super) struct Conduct {
    /// It may give other rows when it is run again, or depends on more of the session than another thread has.
    pub varies: bool,
    pub locks: bool,
}

impl Planner<'_> {
    pub(super) fn conduct(&self, root: &Node) -> Conduct {
        let has = |in_node: &dyn Fn(&Node) -> bool,
                   in_expr: &dyn Fn(&Expr) -> bool,
                   in_nested: fn(Conduct) -> bool| {
            let of_nested = |id: usize| self.nested_conducts.get(id).is_none_or(|it| in_nested(*it));
            let is_call = |expr: &Expr| matches!(expr.kind, Kind::Subquery { id, .. } if of_nested(id));
            root.any(&|node| {
                in_node(node)
                    || matches!(node, Node::Call(call) | Node::Derived { call, .. } if of_nested(call.id))
                    || node.exprs().into_iter().any(|expr| in_expr(expr) || expr.any(&is_call))
            })
        };
        let is_foreign =
            |it: &Expr| matches!(it.kind, Kind::Routine { .. } | Kind::Variable(Variable::System { .. }));
        Conduct {
            varies: has(
                &|node| matches!(node, Node::System(_) | Node::LastRound(_)),
                &|expr| expr.is_volatile() || expr.any(&is_foreign),
                |it| it.varies,
            ),
            locks: has(&|node| matches!(node, Node::Scan(scan) if scan.lock.is_some()), &|_| false, |it| {
                it.locks
            }),
        }
    }

    /// `input` reads no row but its own. `join_work` is what its joins cost for each entry of the scan that drives it.
    /// `stage` is present if the operator above can do part of its work on each thread, with all that it computes.
    pub(super) fn in_parallel(
        &self,
        input: Node,
        width: usize,
        join_work: f64,
        stage: Option<Vec<&Expr>>,
    ) -> Node {
        let driven: Vec<&Node> = std::iter::successors(Some(&input), |node| node.driven_input()).collect();
        let scans = match driven[driven.len() - 1] {
            Node::Scan(scan) => vec![scan],
            Node::Choose(alternatives) => alternatives.iter().flat_map(|it| &it.scans).collect(),
            _ => Vec::new(),
        };
        if !scans.iter().any(|scan| scan.can_split()) {
            return input;
        }
        let stage = stage.map(|exprs| Node::Values(vec![exprs.into_iter().cloned().collect()]));
        let stage = stage.filter(|stage| self.can_share(stage));
        // Handing a row over costs as much as reading it.
        let only_copies = |node: &&Node| match node {
            Node::Scan(scan) => scan.within_exact_ranges.filter.is_none() && !scan.fetches_rows,
            Node::Project { outputs, .. } => outputs.iter().all(|it| matches!(it.kind, Kind::Column(_))),
            other => matches!(other, Node::Gate { .. }),
        };
        if (stage.is_none() && driven.iter().all(only_copies)) || !self.can_share(&input) {
            return input;
        }
        let mut work_per_entry =
            join_work.max(if scans.iter().all(|it| it.fetches_rows) { FETCH_COST } else { 1.0 });
        work_per_entry += if stage.is_some() { STAGE_WORK } else { 0.0 };
        for expr in driven.into_iter().chain(&stage).flat_map(Node::exprs) {
            work_per_entry += self.subquery_work(expr);
        }
        Node::Parallel(Parallel { input, width, work_per_entry, is_staged: stage.is_some() }.into())
    }

    fn can_share(&self, node: &Node) -> bool {
        let Conduct { varies, locks } = self.conduct(node);
        let is_long_list = |it: &Expr| matches!(&it.kind, Kind::In { list, .. } | Kind::Or(list) if list.len() > MAX_LIST_ITEMS);
        !varies && !locks && !node.any(&|node| node.exprs().into_iter().any(|expr| expr.any(&is_long_list)))
    }

    /// Of the subqueries in `expr` that are run again for each row.
    fn subquery_work(&self, expr: &Expr) -> f64 {
        const CALL_WORK: f64 = 10.0;
        /// Few rows may ever reach a dear one.
        const MOST_WORK: f64 = 200.0;
        let mut work = match &expr.kind {
            Kind::Subquery { id, args, .. } if !args.iter().all(Expr::is_constant) => {
                self.nested_costs[*id].work.clamp(CALL_WORK, MOST_WORK)
            }
            _ => 0.0,
        };
        expr.for_each_operand(|operand| work += self.subquery_work(operand));
        work
    }
}
