//! EXPLAIN, in MySQL's table form. It shows the way of reading that these parameters would choose.

use varve_store::Direction;
use varve_types::key::KeyPart;
use varve_types::{Result, SqlType};

use crate::exec::{self, ALL, Env};
use crate::listing::{Listing, NULL, NUMBER, TEXT};
use crate::parameters::Param;
use crate::plan::{Action, Condition, Node, Plan, TableScan};
use crate::session::State;

#[derive(Default)]
struct Line<'p> {
    table: Option<&'p str>,
    access: Option<&'static str>,
    possible_keys: Vec<&'p str>,
    key: Option<&'p str>,
    key_bytes: Option<String>,
    compared_with: Option<String>,
    rows: Option<u64>,
    notes: Vec<&'static str>,
}

pub(crate) fn describe(plan: &Plan, params: &[Param<'_>], state: &State) -> Result<Listing> {
    let params: Vec<_> = params.iter().map(|param| param.value).collect();
    let env = Env { state, params: &params, reads: None };
    let (kind, line) = match &plan.action {
        Action::Select { rows, .. } => ("SIMPLE", Line::of(rows, env)?),
        Action::Update { rows, .. } => ("UPDATE", Line::of(rows, env)?),
        Action::Delete { rows } => ("DELETE", Line::of(rows, env)?),
        Action::Insert(insert) => {
            ("INSERT", Line { table: Some(&insert.table.def().name), access: Some("ALL"), ..Line::default() })
        }
    };
    let mut listing = Listing::new(&[
        ("id", NUMBER),
        ("select_type", TEXT),
        ("table", TEXT),
        ("partitions", TEXT),
        ("type", TEXT),
        ("possible_keys", TEXT),
        ("key", TEXT),
        ("key_len", TEXT),
        ("ref", TEXT),
        ("rows", NUMBER),
        ("filtered", SqlType::Double),
        ("Extra", TEXT),
    ]);
    let joined = |words: &[&str], separator| (!words.is_empty()).then(|| words.join(separator));
    listing.push(&[
        &1,
        &kind,
        &line.table,
        &NULL,
        &line.access,
        &joined(&line.possible_keys, ","),
        &line.key,
        &line.key_bytes,
        &line.compared_with,
        &line.rows,
        // Varve does not guess how many rows a filter will pass.
        &line.rows.map(|_| 100.0),
        &joined(&line.notes, "; "),
    ]);
    Ok(listing)
}

impl<'p> Line<'p> {
    fn of(root: &'p Node, env: Env<'_, '_>) -> Result<Self> {
        let (mut line, mut wanted, mut next) = (Self::default(), ALL, Some(root));
        while let Some(node) = next {
            next = node.input();
            match node {
                Node::Limit { limit, .. } => {
                    wanted = exec::limit_of(limit, env).map(|(a, b)| a.saturating_add(b))?
                }
                Node::Choose(alternatives) => {
                    let searches =
                        alternatives.iter().filter(|alternative| alternative.scan.condition.is_some());
                    line.possible_keys = searches.map(|alternative| alternative.scan.index.name()).collect();
                    next = Some(&exec::choose(alternatives, wanted, env)?.root);
                }
                Node::Sort { .. } => line.notes.push("Using filesort"),
                Node::Distinct { .. } => line.notes.push("Using temporary"),
                Node::Aggregate { grouping, .. } if !grouping.keys.is_empty() => {
                    line.notes.push("Using temporary")
                }
                Node::OneRow { .. } => line.notes = vec!["No tables used"],
                Node::Scan(scan) => line.add_scan(scan, env)?,
                Node::Aggregate { .. } | Node::Filter { .. } | Node::Project { .. } => {}
            }
        }
        line.notes.dedup();
        line.notes.reverse();
        Ok(line)
    }

    fn add_scan(&mut self, scan: &'p TableScan, env: Env<'_, '_>) -> Result<()> {
        let (index, estimate) = (&scan.index, exec::estimate(scan, env)?);
        if estimate.ranges == 0 {
            *self = Self { notes: vec!["Impossible WHERE"], ..Self::default() };
            return Ok(());
        }
        let parts = scan.condition.as_ref().map(Condition::parts);
        let is_lookup = parts.is_some_and(|parts| parts <= scan.fixed_parts);
        let is_const =
            parts.is_some() && index.is_unique() && scan.fixed_parts >= index.declared_parts().len();
        let access = match parts {
            Some(_) if is_const => "const",
            Some(_) if is_lookup => "ref",
            Some(_) => "range",
            None if index.is_clustered() && !scan.gives_order => "ALL",
            None => "index",
        };
        (self.table, self.access) = (Some(scan.alias.as_str()), Some(access));
        self.rows = Some(if is_const { 1 } else { estimate.entries.max(1) });
        if access != "ALL" {
            let used = &index.parts()[..parts.unwrap_or(index.declared_parts().len())];
            self.key = Some(index.name());
            self.key_bytes = Some(used.iter().map(|part| key_bytes(part.encoding)).sum::<u64>().to_string());
            self.compared_with = (is_const || is_lookup).then(|| vec!["const"; used.len()].join(","));
        }
        if parts.is_some() && self.possible_keys.is_empty() {
            self.possible_keys.push(index.name());
        }
        let reading = if estimate.is_exact { &scan.within_exact_ranges } else { &scan.within_loose_ranges };
        let notes = [
            (!index.is_clustered() && !scan.fetches_rows, "Using index"),
            (scan.direction == Direction::Backward, "Backward index scan"),
            (reading.filter.is_some(), "Using where"),
        ];
        self.notes.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
        Ok(())
    }
}

/// The length of a key part as MySQL counts it.
fn key_bytes(part: KeyPart) -> u64 {
    part.ty.max_bytes()
        + u64::from(part.nullable)
        + if matches!(part.ty, SqlType::VarChar { .. }) { 2 } else { 0 }
}
