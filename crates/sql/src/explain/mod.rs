//! EXPLAIN. It shows the way of reading that these parameters would choose.

mod table;
mod text;
mod tree;

use varve_expr::{Expr, Kind};
use varve_types::Result;

pub(crate) use table::table;
pub(crate) use tree::tree;

use crate::exec::{self, ALL, Env};
use crate::plan::{Action, Alternative, Node, Parallel, Plan, TableScan, is_static};

fn root(plan: &Plan) -> Option<&Node> {
    match &plan.action {
        Action::Select(select) => Some(&select.rows),
        Action::Update(change) | Action::Delete(change) => Some(&change.rows),
        Action::Insert(insert) => insert.query.as_ref().map(|(rows, _)| rows),
    }
}

/// Whether its ranges are known without running anything.
fn is_measurable(scan: &TableScan) -> bool {
    scan.condition.as_ref().is_none_or(|condition| condition.is_static())
}

fn chosen<'p>(alternatives: &'p [Alternative], wanted: usize, env: Env<'_, '_>) -> Result<&'p Node> {
    if alternatives.iter().flat_map(|it| &it.scans).all(|scan| is_measurable(scan)) {
        return Ok(&exec::choose(alternatives, wanted, env)?.root);
    }
    let narrowest =
        alternatives.iter().max_by_key(|it| (it.scans[0].fixed_parts, it.scans[0].condition.is_some()));
    Ok(&narrowest.unwrap_or(&alternatives[0]).root)
}

/// How many rows the operators under `node` are asked for.
fn wanted_below(node: &Node, wanted: usize, env: Env<'_, '_>) -> Result<usize> {
    Ok(match node {
        Node::Limit { limit, .. } if is_static(&limit.count) => {
            exec::limit_of(limit, env).map(|(a, b)| a.saturating_add(b))?
        }
        Node::Project { .. } | Node::Parallel(_) | Node::Gate { .. } => wanted,
        _ => ALL,
    })
}

fn estimated_rows(scan: &TableScan, env: Env<'_, '_>) -> Result<u64> {
    let (store, index) = (env.state.store(), &scan.index);
    Ok(match scan.fixed_parts {
        parts if parts > 0 && index.is_unique() && parts >= index.declared_parts().len() => 1,
        _ if is_measurable(scan) => exec::estimate(scan, env)?.entries.max(1),
        0 => store.estimate(index, &[index.whole_range()]).entries.max(1),
        parts => store.rows_per_key(index)[parts - 1].round() as u64,
    })
}

/// Whether its scan is long enough, with these parameters, to be shared among idle cores.
fn is_shared(parallel: &Parallel, wanted: usize, env: Env<'_, '_>) -> Result<bool> {
    let is_unknown = |node: &Node| match node {
        Node::Choose(alternatives) => {
            !alternatives.iter().flat_map(|it| &it.scans).all(|scan| is_measurable(scan))
        }
        _ => false,
    };
    if std::iter::successors(Some(&parallel.input), |node| node.driven_input()).any(is_unknown) {
        return Ok(false);
    }
    let Some(scan) = exec::driver(&parallel.input, wanted, env)? else { return Ok(false) };
    let is_short = wanted != ALL
        && scan.within_exact_ranges.filter.is_none()
        && !parallel.pays_for(wanted as u64, env.state);
    Ok(!is_short && parallel.pays_for(estimated_rows(scan, env)?, env.state))
}

/// The subqueries in an operator's own expressions, and whether each has arguments from outside.
fn subqueries(node: &Node) -> Vec<(usize, bool)> {
    fn gather(expr: &Expr, found: &mut Vec<(usize, bool)>) {
        if let Kind::Subquery { id, args, .. } = &expr.kind
            && !found.iter().any(|(known, _)| known == id)
        {
            found.push((*id, !args.iter().all(is_static)));
        }
        expr.for_each_operand(|operand| gather(operand, found));
    }
    let mut found = Vec::new();
    node.exprs().into_iter().for_each(|expr| gather(expr, &mut found));
    found
}
