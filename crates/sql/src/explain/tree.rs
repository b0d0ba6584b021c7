//! EXPLAIN FORMAT=TREE and EXPLAIN ANALYZE: a line for each operator, under the one that it feeds.

use std::collections::HashSet;
use std::fmt::Write;

use varve_store::Direction;
use varve_types::{Result, SqlType, TextSize};

use super::text::Names;
use super::{chosen, estimated_rows, is_shared, root, subqueries, wanted_below};
use crate::bind::JoinKind;
use crate::exec::{ALL, Env, Measure, Measures};
use crate::listing::Listing;
use crate::plan::{Action, Node, Plan, TableScan};

struct Printer<'p, 'a> {
    plan: &'p Plan,
    env: Env<'a, 'a>,
    measures: Option<&'p Measures>,
    /// A query that is used twice is shown once.
    shown: HashSet<usize>,
    text: String,
}

pub(crate) fn tree<'a>(plan: &Plan, env: Env<'a, 'a>, measures: Option<&Measures>) -> Result<Listing> {
    let mut printer = Printer { plan, env, measures, shown: HashSet::new(), text: String::new() };
    let heading = match &plan.action {
        Action::Select(_) => None,
        Action::Insert(insert) => Some(format!("Insert into {}", insert.writer.table.def().name)),
        Action::Update(_) => Some("Update".to_owned()),
        Action::Delete(_) => Some("Delete".to_owned()),
    };
    heading.iter().for_each(|heading| printer.line(0, heading));
    if let Some(root) = root(plan) {
        printer.node(root, &Names::of(root), usize::from(heading.is_some()), ALL)?;
    }
    let mut listing = Listing::new(&[(
        "EXPLAIN",
        SqlType::Text { size: TextSize::Long, collation: varve_types::Collation::DEFAULT },
    )]);
    listing.push(&[&printer.text]);
    Ok(listing)
}

impl<'p> Printer<'p, '_> {
    fn line(&mut self, depth: usize, text: &str) {
        writeln!(self.text, "{}-> {text}", "    ".repeat(depth)).expect("writing to a String cannot fail");
    }

    fn measure(&self, node: &Node) -> Option<&'p Measure> {
        self.measures?.of(node)
    }

    fn query(&mut self, id: usize, depth: usize) -> Result<()> {
        let body = &self.plan.nested[id].body;
        if self.shown.insert(id) { self.node(body, &Names::of(body), depth, ALL) } else { Ok(()) }
    }

    fn node(&mut self, node: &'p Node, names: &Names, depth: usize, wanted: usize) -> Result<()> {
        if let Node::Choose(alternatives) = node {
            let run = alternatives.iter().map(|it| &it.root).find(|root| self.measure(root).is_some());
            return self.node(
                run.map_or_else(|| chosen(alternatives, wanted, self.env), Ok)?,
                names,
                depth,
                wanted,
            );
        }
        let mut below = depth;
        if let Node::Parallel(parallel) = node {
            let threads = self.measure(node).map_or(0, |measure| measure.threads);
            if threads > 0 || is_shared(parallel, wanted, self.env)? {
                let staged = if parallel.is_staged { ", each with its part of the step above" } else { "" };
                let used = self.measures.map_or(String::new(), |_| format!(" (threads={})", threads.max(1)));
                self.line(depth, &format!("Parallel over key ranges{staged}{used}"));
                below += 1;
            }
        }
        if let Some(mut text) = self.describe(node, names)? {
            match self.measure(node) {
                Some(Measure { runs, values, time, .. }) => {
                    let (runs, rows) = (*runs as f64, (*values / self.width(node) as u64) as f64);
                    let milliseconds = time.as_secs_f64() * 1000.0 / runs;
                    text += &format!(
                        " (actual time={milliseconds:.3} rows={} loops={runs})",
                        (rows / runs * 100.0).round() / 100.0
                    );
                }
                None if self.measures.is_some() => text += " (never executed)",
                None => {}
            }
            self.line(depth, &text);
            below += 1;
        }
        for input in node.inputs() {
            self.node(input, names, below, wanted_below(node, wanted, self.env)?)?;
        }
        if let Node::Call(call) | Node::Derived { call, .. } = node {
            self.query(call.id, below)?;
        }
        for (id, is_dependent) in subqueries(node) {
            self.line(
                below,
                &format!("Select #{} (subquery{})", id + 2, if is_dependent { "; dependent" } else { "" }),
            );
            self.query(id, below + 1)?;
        }
        Ok(())
    }

    /// Of the rows that it gives.
    fn width(&self, node: &Node) -> usize {
        match node {
            Node::Scan(scan) => scan.width,
            Node::Choose(alternatives) => self.width(&alternatives[0].root),
            Node::Call(call) => self.plan.nested[call.id].width,
            Node::OneRow { width } | Node::Derived { width, .. } => *width,
            Node::JsonTable(table) => table.width,
            Node::System(scan) => scan.table.width(),
            Node::Values(rows) => rows[0].len(),
            Node::Project { outputs, .. } => outputs.len(),
            Node::Sort { order, .. } => order.kept_width,
            Node::LastRound(_) => {
                self.plan.nested.iter().find(|it| std::ptr::eq(&it.body, node)).map_or(1, |it| it.width)
            }
            _ => node.inputs().first().map_or(1, |input| self.width(input)),
        }
    }

    /// `None` for an operator that only moves values about.
    fn describe(&self, node: &Node, names: &Names) -> Result<Option<String>> {
        let join = |kind: &JoinKind| match kind {
            JoinKind::Inner => "inner join",
            JoinKind::Left => "left join",
            JoinKind::Semi => "semijoin",
            JoinKind::Anti => "antijoin",
        };
        Ok(Some(match node {
            Node::Choose(_) | Node::Parallel(_) | Node::Project { .. } | Node::Call(_) => return Ok(None),
            Node::Switch(switch) => {
                format!("The first of these until it has read {} rows, then the second", switch.entries)
            }
            Node::Gate { condition, .. } => format!("Only if {}", names.text(condition)),
            Node::OneRow { .. } => "One row".into(),
            Node::Scan(scan) => self.scan(scan, names)?,
            Node::Derived { alias, .. } => format!("Rows of {alias}"),
            Node::JsonTable(_) => "Rows of a JSON document".to_owned(),
            Node::System(scan) => format!("System table {}", scan.table.name),
            Node::Values(rows) => format!("Values ({} rows)", rows.len()),
            Node::Loop { kind, .. } => format!("Nested loop {}", join(kind)),
            Node::Hash(hash) => {
                let keys = hash
                    .keys
                    .iter()
                    .map(|key| format!("({} = {})", names.text(&key.probe), names.text(&key.stored)));
                let conditions: Vec<_> =
                    keys.chain(hash.residual.iter().map(|residual| names.text(residual))).collect();
                format!("Hash {} {}", join(&hash.kind), conditions.join(" and ")).trim_end().to_owned()
            }
            Node::Filter { condition, .. } => format!("Filter: {}", names.text(condition)),
            Node::Aggregate { grouping, is_ordered, .. } => {
                let aggregates: Vec<_> =
                    grouping.aggregates.iter().map(|(it, _)| names.aggregate(it)).collect();
                match names.list(grouping.keys.iter().map(|(key, _)| key), ", ") {
                    keys if keys.is_empty() => format!("Aggregate: {}", aggregates.join(", ")),
                    keys => format!(
                        "Group {}by {keys}: {}",
                        if *is_ordered { "in order " } else { "" },
                        aggregates.join(", ")
                    )
                    .trim_end_matches([':', ' '])
                    .to_owned(),
                }
            }
            Node::Window { window, .. } => {
                format!(
                    "Window over ({})",
                    names.list(window.partition.iter().chain(&window.order).map(|key| &key.expr), ", ")
                )
            }
            Node::Distinct { .. } => "Remove duplicates".into(),
            Node::Sort { input, order, .. } => {
                let key = |(column, part): &(usize, varve_types::key::KeyPart)| {
                    let input = if let Node::Distinct { input, .. } = &**input { input } else { input };
                    let input = if let Node::Parallel(parallel) = &**input { &parallel.input } else { input };
                    let expr = if let Node::Project { outputs, .. } = input {
                        outputs[*column].clone()
                    } else {
                        varve_expr::column(*column, part.ty, true)
                    };
                    names.text(&expr) + if part.descending { " DESC" } else { "" }
                };
                let keys: Vec<_> = order.keys.iter().map(key).collect();
                format!(
                    "Sort{}: {}",
                    if order.is_unique { " and remove duplicates" } else { "" },
                    keys.join(", ")
                )
            }
            Node::Limit { limit, .. } => {
                format!("Limit: {}", names.list(limit.offset.iter().chain([&limit.count]), ", "))
            }
            Node::Append(_) => "Append".into(),
            Node::Match { keeps_common, all, .. } => {
                format!(
                    "{}{}",
                    if *keeps_common { "Intersect" } else { "Except" },
                    if *all { " all" } else { "" }
                )
            }
            Node::Recursive(_) => "Repeat until no rows are new".into(),
            Node::LastRound(_) => "Rows of the last round".into(),
        }))
    }

    fn scan(&self, scan: &TableScan, names: &Names) -> Result<String> {
        let (alias, index) = (&scan.alias, &scan.index);
        let kind = if index.is_clustered() || scan.fetches_rows { "Index" } else { "Covering index" };
        let mut text = match &scan.condition {
            None if index.is_clustered() && !scan.gives_order => format!("Table scan on {alias}"),
            None => format!("{kind} scan on {alias} using {}", index.name()),
            Some(condition) => {
                let how = if condition.parts() <= scan.fixed_parts { "lookup" } else { "range scan" };
                format!(
                    "{kind} {how} on {alias} using {} ({})",
                    index.name(),
                    names.condition(condition, scan)
                )
            }
        };
        if scan.direction == Direction::Backward {
            text += " (reverse)";
        }
        if let Some(filter) = &scan.within_exact_ranges.filter {
            text += &format!(", with filter {}", names.text(filter));
        }
        Ok(text + &format!("  (rows={})", estimated_rows(scan, self.env)?))
    }
}
