//! What it costs to read one table of a join, and how many rows that gives.
//!
//! Conditions on constants are put to the tree itself. For those on other tables there are sampled
//! counts of the rows that share a key, and failing that a guess.

use std::sync::Arc;

use varve_expr::{CompareOp, Expr, Kind};

use super::access::Demand;
use super::condition::{Condition, fixed_slot};
use super::{Guard, Planner, TableScan};
use crate::bind::Source;
use crate::exec::{self, FETCH_COST, SEEK_COST};

/// The share of rows that is taken to pass an equality, and any other condition.
const EQUALITY_SHARE: f64 = 0.1;
pub(super) const OTHER_SHARE: f64 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub rows: f64,
    /// In steps to an index's next entry.
    pub work: f64,
}

pub(super) struct TableFacts<'q> {
    pub source: &'q Source,
    pub total_rows: f64,
    /// Of reading it with the conditions that involve no other table of its join.
    pub alone: Cost,
    /// How many entries that reads.
    pub entries: f64,
    /// For each index.
    rows_per_key: Vec<Arc<[f64]>>,
}

/// Whether it can be computed now, while planning.
pub(crate) fn is_static(expr: &Expr) -> bool {
    !expr.is_volatile()
        && !expr.any(&|it| matches!(it.kind, Kind::Column(_) | Kind::Outer(_)) || it.runs_statements())
}

pub(super) fn guessed_share(term: &Expr) -> f64 {
    if matches!(term.kind, Kind::Compare { op: CompareOp::Eq, .. }) { EQUALITY_SHARE } else { OTHER_SHARE }
}

impl Cost {
    const NONE: Self = Self { rows: 0.0, work: 0.0 };

    fn plus(self, other: Self) -> Self {
        Self { rows: self.rows + other.rows, work: self.work + other.work }
    }
}

impl Condition {
    pub fn is_static(&self) -> bool {
        !self.any(&|value| !is_static(value))
    }

    /// Whether `wanted` holds for any of the values that it compares with.
    pub(super) fn any(&self, wanted: &impl Fn(&Expr) -> bool) -> bool {
        match self {
            Self::All(terms) | Self::Any(terms) => terms.iter().any(|term| term.any(wanted)),
            Self::Compare { value, .. } | Self::Like { pattern: value, .. } => wanted(value),
            Self::In { values, .. } => values.iter().any(wanted),
            Self::Null { .. } => false,
        }
    }
}

impl Planner<'_> {
    /// `demand` has the terms that involve no other table of the join.
    pub(super) fn facts<'q>(&mut self, source: &'q Source, demand: &Demand<'_>) -> TableFacts<'q> {
        let store = self.env.state.store();
        let total_rows = store
            .estimate(source.table.clustered(), &[source.table.clustered().whole_range()])
            .entries
            .max(1) as f64;
        let rows_per_key = source.table.indexes().iter().map(|index| store.rows_per_key(index)).collect();
        let mut facts = TableFacts {
            source,
            total_rows,
            alone: Cost { rows: total_rows, work: f64::MAX },
            entries: total_rows,
            rows_per_key,
        };
        let mut narrowest = None;
        for access in demand.accesses() {
            let cost = self.scan_cost(&access.scan, &facts);
            if cost.work < facts.alone.work {
                (facts.alone.work, facts.entries) = (cost.work, cost.rows.max(1.0));
            }
            if narrowest.is_none() || cost.rows < facts.alone.rows {
                (facts.alone.rows, narrowest) = (cost.rows, Some(access.scan));
            }
        }
        if let Some(scan) = narrowest {
            if scan.condition.as_ref().is_none_or(Condition::is_static) {
                self.guards.push(Guard { scan: Arc::clone(&scan), entries: facts.alone.rows });
            }
            let terms = scan.within_exact_ranges.filter.as_ref().map_or(&[][..], super::conjuncts);
            facts.alone.rows = (facts.alone.rows * self.passing_share(&scan, terms)).max(1.0);
        }
        if let Some(Cost { rows, work }) = demand.union().map(|it| self.union_cost(&it.scans, &facts)) {
            facts.alone =
                Cost { rows: facts.alone.rows.min(rows.max(1.0)), work: facts.alone.work.min(work) };
        }
        if self.takes_samples {
            let share = self.sampled_share(source, demand.width, demand.terms, facts.alone.rows / total_rows);
            facts.alone.rows = (total_rows * share).clamp(1.0, facts.entries);
        }
        facts
    }

    pub(super) fn union_cost(&self, scans: &[Arc<TableScan>], facts: &TableFacts<'_>) -> Cost {
        scans.iter().map(|scan| self.scan_cost(scan, facts)).fold(Cost::NONE, Cost::plus)
    }

    pub(super) fn scan_cost(&self, scan: &TableScan, facts: &TableFacts<'_>) -> Cost {
        let measured = scan
            .condition
            .as_ref()
            .filter(|it| it.is_static())
            .and_then(|_| exec::estimate(scan, self.env).ok());
        let (seeks, rows) = match (&scan.condition, measured, scan.fixed_parts) {
            (None, ..) => (1, facts.total_rows),
            (_, Some(estimate), _) => (estimate.ranges, estimate.entries as f64),
            (_, None, 0) => (1, facts.total_rows * OTHER_SHARE),
            (_, None, parts) => {
                let at = scan.table.indexes().iter().position(|index| Arc::ptr_eq(index, &scan.index));
                (1, facts.rows_with_key(at.unwrap_or(0), parts))
            }
        };
        let row_work = if scan.fetches_rows { 1.0 + FETCH_COST } else { 1.0 };
        Cost { rows, work: seeks as f64 * SEEK_COST + rows * row_work }
    }
}

impl TableFacts<'_> {
    fn rows_with_key(&self, index: usize, parts: usize) -> f64 {
        let of = &self.source.table.indexes()[index];
        if of.is_unique() && parts >= of.declared_parts().len() {
            1.0
        } else {
            self.rows_per_key[index][parts - 1]
        }
    }

    /// About how many different values the column in `slot` has, if an index tells.
    pub fn distinct_values(&self, slot: usize) -> Option<f64> {
        let leads = |index: &Arc<varve_store::Index>| {
            index.parts().first().is_some_and(|part| self.source.slots[part.column] == Some(slot))
        };
        Some(self.total_rows / self.rows_with_key(self.source.table.indexes().iter().position(leads)?, 1))
    }

    /// The best search by the equalities among `terms`, if an index serves any.
    pub fn lookup<'e>(&self, terms: impl Iterator<Item = &'e Expr> + Clone) -> Option<Cost> {
        let each_side = |term: &Expr| {
            let Kind::Or(sides) = &term.kind else { return None };
            let search = |side| self.search(super::conjuncts(side).iter());
            sides.iter().try_fold(Cost::NONE, |sum, side| Some(sum.plus(search(side)?)))
        };
        terms.clone().filter_map(each_side).chain(self.search(terms)).min_by(|a, b| a.work.total_cmp(&b.work))
    }

    /// How many rows share the values that `terms` fix, if an index has two or more of those columns. Such columns
    /// seldom vary apart from each other.
    pub fn rows_with_compound_key<'e>(&self, terms: impl Iterator<Item = &'e Expr>) -> Option<f64> {
        let compound = self.fixed_prefixes(terms).filter(|(_, parts)| *parts > 1);
        compound.map(|(at, parts)| self.rows_with_key(at, parts)).reduce(f64::min)
    }

    /// Each index whose first columns `terms` allow one value in, and how many those are.
    fn fixed_prefixes<'e>(
        &self,
        terms: impl Iterator<Item = &'e Expr>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let fixed: smallvec::SmallVec<[usize; 8]> =
            terms.filter_map(|term| Some(fixed_slot(term, self.source)?.0)).collect();
        let prefixes = self.source.table.indexes().iter().map(move |index| {
            let slots = index.parts().iter().map(|part| self.source.slots[part.column]);
            slots.take_while(|slot| slot.is_some_and(|slot| fixed.contains(&slot))).count()
        });
        prefixes.enumerate().filter(|(_, parts)| *parts > 0)
    }

    fn search<'e>(&self, terms: impl Iterator<Item = &'e Expr>) -> Option<Cost> {
        let searches =
            self.fixed_prefixes(terms).filter(|(at, _)| self.source.may_search[*at]).map(|(at, parts)| {
                let (rows, is_clustered) =
                    (self.rows_with_key(at, parts), self.source.table.indexes()[at].is_clustered());
                Cost { rows, work: SEEK_COST + rows * if is_clustered { 1.0 } else { 1.0 + FETCH_COST } }
            });
        searches.min_by(|a, b| a.work.total_cmp(&b.work))
    }
}
