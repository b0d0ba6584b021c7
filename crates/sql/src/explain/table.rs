//! EXPLAIN in MySQL's table form: a line for each table, in the order of the join.

use varve_expr::Kind;
use varve_store::Direction;
use varve_types::key::KeyPart;
use varve_types::{Result, SqlType};

use super::text::Names;
use super::{chosen, estimated_rows, is_measurable, is_shared, root, subqueries, wanted_below};
use crate::bind::JoinKind;
use crate::exec::{self, ALL, Env};
use crate::listing::{Listing, NULL, NUMBER, TEXT};
use crate::plan::{Action, Condition, Node, Plan, TableScan, conjuncts, known_share};

#[derive(Default)]
struct Line<'p> {
    id: u64,
    kind: &'static str,
    table: Option<String>,
    access: Option<&'static str>,
    possible_keys: Vec<&'p str>,
    key: Option<&'p str>,
    key_bytes: Option<String>,
    compared_with: Option<String>,
    rows: Option<u64>,
    /// The share of them that histograms say will pass the filter.
    passing: f64,
    /// Last first.
    notes: Vec<&'static str>,
}

struct Lister<'p, 'a> {
    env: Env<'a, 'a>,
    lines: Vec<Line<'p>>,
    /// The nested queries met so far, each with its kind. The first has the id 2.
    queries: Vec<(usize, &'static str)>,
    /// What the operators passed so far have to say of the next table.
    next: Line<'p>,
    names: Names,
}

pub(crate) fn table<'a>(plan: &Plan, env: Env<'a, 'a>) -> Result<Listing> {
    let mut lister = Lister {
        env,
        lines: Vec::new(),
        queries: Vec::new(),
        next: Line::default(),
        names: Names::default(),
    };
    let kind = match &plan.action {
        Action::Select(_) | Action::Insert(_) if plan.nested.is_empty() => "SIMPLE",
        Action::Select(_) | Action::Insert(_) => "PRIMARY",
        Action::Update(_) => "UPDATE",
        Action::Delete(_) => "DELETE",
    };
    if let Action::Insert(insert) = &plan.action {
        let table = Some(insert.writer.table.def().name.clone());
        lister.lines.push(Line { id: 1, kind: "INSERT", table, access: Some("ALL"), ..Line::default() });
    }
    root(plan).map_or(Ok(()), |root| lister.query(root, 1, kind))?;
    let mut listed = 0;
    while let Some(&(id, kind)) = lister.queries.get(listed) {
        listed += 1;
        lister.query(&plan.nested[id].body, listed as u64 + 1, kind)?;
    }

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
    let filtered = listing.columns.iter_mut().find(|column| column.name == "filtered");
    filtered.expect("it is listed above").style.digits = Some((4, 2));
    let joined = |words: &[&str], separator| (!words.is_empty()).then(|| words.join(separator));
    for line in &mut lister.lines {
        line.notes.dedup();
        line.notes.reverse();
        listing.push(&[
            &line.id,
            &line.kind,
            &line.table,
            &NULL,
            &line.access,
            &joined(&line.possible_keys, ","),
            &line.key,
            &line.key_bytes,
            &line.compared_with,
            &line.rows,
            &line.rows.map(|_| 100.0 * line.passing),
            &joined(&line.notes, "; "),
        ]);
    }
    Ok(listing)
}

impl<'p> Lister<'p, '_> {
    fn query(&mut self, root: &'p Node, id: u64, kind: &'static str) -> Result<()> {
        let (first, queries) = (self.lines.len(), self.queries.len());
        self.names = Names::of(root);
        self.visit(root, ALL)?;
        if self.lines.len() == first && !self.queries[queries..].iter().any(|(_, kind)| *kind == "UNION") {
            self.lines.push(Line { notes: vec!["No tables used"], ..Line::default() });
        }
        self.next = Line::default();
        self.lines[first..].iter_mut().for_each(|line| (line.id, line.kind) = (id, kind));
        Ok(())
    }

    /// Gives the id that the query is listed under.
    fn meet(&mut self, id: usize, kind: &'static str) -> usize {
        2 + self.queries.iter().position(|(known, _)| *known == id).unwrap_or_else(|| {
            self.queries.push((id, kind));
            self.queries.len() - 1
        })
    }

    fn visit(&mut self, node: &'p Node, wanted: usize) -> Result<()> {
        for (id, is_dependent) in subqueries(node) {
            self.meet(id, if is_dependent { "DEPENDENT SUBQUERY" } else { "SUBQUERY" });
        }
        match node {
            Node::Choose(alternatives) => {
                let searches =
                    alternatives.iter().flat_map(|it| &it.scans).filter(|scan| scan.condition.is_some());
                for name in searches.map(|scan| scan.index.name()) {
                    if !self.next.possible_keys.contains(&name) {
                        self.next.possible_keys.push(name);
                    }
                }
                return self.visit(chosen(alternatives, wanted, self.env)?, wanted);
            }
            Node::Scan(scan) => {
                let mut line = std::mem::take(&mut self.next);
                line.describe(scan, &self.names, self.env)?;
                self.lines.push(line);
            }
            Node::Derived { call, .. } => {
                let id =
                    self.meet(call.id, if call.args.is_empty() { "DERIVED" } else { "DEPENDENT DERIVED" });
                let line = std::mem::take(&mut self.next);
                self.lines.push(Line { table: Some(format!("<derived{id}>")), access: Some("ALL"), ..line });
            }
            Node::Parallel(parallel) if is_shared(parallel, wanted, self.env)? => {
                self.next.notes.push("Using parallel scan")
            }
            Node::Switch(switch) => return self.visit(&switch.later, wanted),
            Node::Call(call) => _ = self.meet(call.id, "UNION"),
            Node::Sort { .. } | Node::Window { .. } => self.next.notes.push("Using filesort"),
            Node::Distinct { .. } => self.next.notes.push("Using temporary"),
            Node::Aggregate { grouping, is_ordered: false, .. } if !grouping.keys.is_empty() => {
                self.next.notes.push("Using temporary")
            }
            _ => {}
        }
        for (at, input) in node.inputs().into_iter().enumerate() {
            match (node, at) {
                (Node::Hash(_), 1) => self.next.notes.push("Using join buffer (hash join)"),
                (Node::Loop { kind: JoinKind::Semi, .. }, 1) => self.next.notes.push("FirstMatch"),
                (Node::Loop { kind: JoinKind::Anti, .. }, 1) => self.next.notes.push("Not exists"),
                _ => {}
            }
            self.visit(input, wanted_below(node, wanted, self.env)?)?;
        }
        Ok(())
    }
}

impl<'p> Line<'p> {
    fn describe(&mut self, scan: &'p TableScan, names: &Names, env: Env<'_, '_>) -> Result<()> {
        let (index, estimate) =
            (&scan.index, is_measurable(scan).then(|| exec::estimate(scan, env)).transpose()?);
        if estimate.as_ref().is_some_and(|estimate| estimate.ranges == 0) {
            *self = Self { notes: vec!["Impossible WHERE"], ..Self::default() };
            return Ok(());
        }
        let parts = scan.condition.as_ref().map(Condition::parts);
        let is_lookup = parts.is_some_and(|parts| parts <= scan.fixed_parts);
        let is_one_row = scan.finds_one_row();
        let access = match parts {
            Some(_) if is_one_row && estimate.is_some() => "const",
            Some(_) if is_one_row => "eq_ref",
            Some(_) if is_lookup => "ref",
            Some(_) => "range",
            None if index.is_clustered() && !scan.gives_order => "ALL",
            None => "index",
        };
        (self.table, self.access, self.rows) =
            (Some(scan.alias.clone()), Some(access), Some(estimated_rows(scan, env)?));
        if access != "ALL" {
            let used = &index.parts()[..parts.unwrap_or(index.declared_parts().len())];
            let comparands = (0..used.len())
                .map(|part| scan.condition.as_ref().map_or("const".into(), |it| comparand(it, part, names)));
            self.key = Some(index.name());
            self.key_bytes = Some(used.iter().map(|part| key_bytes(part.encoding)).sum::<u64>().to_string());
            self.compared_with = (is_one_row || is_lookup).then(|| comparands.collect::<Vec<_>>().join(","));
        }
        if parts.is_some() && self.possible_keys.is_empty() {
            self.possible_keys.push(index.name());
        }
        let reading = if estimate.is_none_or(|it| it.is_exact) {
            &scan.within_exact_ranges
        } else {
            &scan.within_loose_ranges
        };
        self.passing = known_share(scan, reading.filter.as_ref().map_or(&[], conjuncts), env);
        let notes = [
            (!index.is_clustered() && !scan.fetches_rows, "Using index"),
            (scan.direction == Direction::Backward, "Backward index scan"),
            (reading.filter.is_some(), "Using where"),
        ];
        self.notes.extend(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
        Ok(())
    }
}

fn comparand(condition: &Condition, wanted: usize, names: &Names) -> String {
    let terms =
        if let Condition::All(terms) = condition { &terms[..] } else { std::slice::from_ref(condition) };
    let found = terms.iter().find_map(|term| match term {
        Condition::Compare { part, value, .. } if *part == wanted && !crate::plan::is_static(value) => {
            Some(value)
        }
        _ => None,
    });
    match found {
        None => "const".to_owned(),
        Some(value) if matches!(value.kind, Kind::Column(_)) => names.text(value),
        Some(_) => "func".to_owned(),
    }
}

/// The length of a key part as MySQL counts it.
fn key_bytes(part: KeyPart) -> u64 {
    part.ty.max_bytes()
        + u64::from(part.nullable)
        + if matches!(part.ty, SqlType::VarChar { .. }) { 2 } else { 0 }
}
