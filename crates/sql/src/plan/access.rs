//! The ways to read one table that are worth keeping in a plan.

use std::sync::Arc;

use varve_expr::{Expr, Kind};
use varve_store::{ColumnReader, Direction, Index, LockMode, OnConflict, Table};
use varve_syntax::ast::LockWait;

use super::condition::{Condition, Extractor, fixed_slot};
use super::{Node, all_of};
use crate::bind::{OrderKey, Source};

pub(crate) struct TableScan {
    pub table: Arc<Table>,
    pub alias: String,
    pub index: Arc<Index>,
    /// Absent when the whole index is read.
    pub condition: Option<Condition>,
    /// How many of the index's leading columns the filter allows one value in.
    pub fixed_parts: usize,
    pub direction: Direction,
    /// The query has an order, and this index gives it.
    pub gives_order: bool,
    /// Each entry is exchanged for its row.
    pub fetches_rows: bool,
    pub lock: Option<(LockMode, OnConflict)>,
    /// Under READ COMMITTED the read is a plain one.
    pub locks_only_with_gaps: bool,
    /// A LIMIT above a join or a filter may end the read, so each row is used before the next is locked.
    pub locks_in_turn: bool,
    pub width: usize,
    /// The slot of each column that the query mentions.
    pub slots: Vec<Option<usize>>,
    pub stored_row_slot: Option<usize>,
    /// For when the ranges say exactly what the condition does, so that its terms need no checking.
    pub within_exact_ranges: Reading,
    pub within_loose_ranges: Reading,
}

impl TableScan {
    /// The index whose entries have the columns.
    pub fn holder(&self) -> &Index {
        if self.fetches_rows { self.table.clustered() } else { &self.index }
    }

    pub fn finds_one_row(&self) -> bool {
        self.condition.is_some()
            && self.index.is_unique()
            && self.fixed_parts >= self.index.declared_parts().len()
    }

    /// Whether parts of its ranges can be read apart from each other, and joined end to end.
    pub fn can_split(&self) -> bool {
        self.direction == Direction::Forward && self.lock.is_none() && !self.finds_one_row()
    }
}

/// How an entry becomes a row. The columns that only later operators need are not decoded for an
/// entry that the filter rejects.
pub(crate) struct Reading {
    pub filter: Option<Expr>,
    /// The filter has a list that is to be indexed before the first row, not after the first batch.
    pub has_long_list: bool,
    /// The filter must see each entry in turn, and whole.
    pub is_volatile: bool,
    pub filter_columns: ColumnReader,
    /// The filter reads no slot from here on.
    pub filter_width: usize,
    /// Those that the operators above need. Any other slot is left NULL.
    pub output_columns: ColumnReader,
}

/// What a query needs from its table.
pub(super) struct Demand<'a> {
    pub source: &'a Source,
    pub width: usize,
    /// They read nothing but this table and those joined before it.
    pub terms: &'a [&'a Expr],
    /// For each slot, whether anything but `terms` reads it.
    pub outputs: Vec<bool>,
    pub order: &'a [OrderKey],
    /// A locked row whose committed version does not match need not be waited for.
    pub is_semi_consistent: bool,
    pub has_limit: bool,
}

/// One way to meet a demand.
pub(super) struct Access {
    pub scan: Arc<TableScan>,
    /// Its rows need no sort.
    pub is_ordered: bool,
}

struct Candidate<'a> {
    index: &'a Arc<Index>,
    condition: Option<Condition>,
    /// The terms of the filter that the condition does not wholly say.
    residual: Vec<&'a Expr>,
    /// The direction in which it gives the order, if it does.
    direction: Option<Direction>,
    fixed_parts: usize,
    is_covering: bool,
}

impl Candidate<'_> {
    fn finds_one_row(&self) -> bool {
        self.condition.is_some()
            && self.index.is_unique()
            && self.fixed_parts >= self.index.declared_parts().len()
    }
}

impl<'a> Demand<'a> {
    /// At least one.
    pub fn accesses(&self) -> Vec<Access> {
        let fixed = self.fixed_slots();
        let indexes = self.source.table.indexes();
        let mut candidates: Vec<_> = (0..indexes.len()).map(|at| self.candidate(at, &fixed)).collect();
        if let Some(best) = candidates.iter().position(Candidate::finds_one_row) {
            return vec![Access { is_ordered: true, ..self.access(candidates.swap_remove(best)) }];
        }

        let has_order = !self.order.is_empty();
        let is_of_use = |it: &Candidate<'_>| it.condition.is_some() || (has_order && it.direction.is_some());
        // A search that fetches no rows reads part of what a whole scan would.
        let beats_any_scan = |it: &Candidate<'_>| it.is_covering || self.source.avoids_scan;
        let needs_scan = !candidates.iter().any(|it| is_of_use(it) && beats_any_scan(it));
        let key_bytes =
            |index: &Index| index.parts().iter().map(|part| part.encoding.ty.max_bytes()).sum::<u64>();
        let covering =
            (1..indexes.len()).filter(|&at| candidates[at].is_covering && self.source.may_search[at]);
        let scanned = covering.min_by_key(|&at| key_bytes(&indexes[at])).unwrap_or(0);
        let kept = (0..).zip(candidates).filter(|(at, it)| is_of_use(it) || (needs_scan && *at == scanned));
        kept.map(|(_, candidate)| self.access(candidate)).collect()
    }

    fn fixed_slots(&self) -> Vec<usize> {
        self.terms.iter().filter_map(|term| Some(fixed_slot(term, self.source)?.0)).collect()
    }

    /// The index that `terms` narrow in the most columns, if they narrow any.
    pub fn best_search(&self, terms: &[&Expr]) -> Option<usize> {
        let demand = Demand { terms, outputs: self.outputs.clone(), ..*self };
        let fixed = demand.fixed_slots();
        let candidates =
            (0..self.source.table.indexes().len()).rev().map(|at| (at, demand.candidate(at, &fixed)));
        let searches = candidates.filter(|(_, it)| it.condition.is_some());
        searches.max_by_key(|(_, it)| (it.finds_one_row(), it.fixed_parts)).map(|(at, _)| at)
    }

    pub fn through(&self, index: usize) -> Arc<TableScan> {
        self.access(self.candidate(index, &self.fixed_slots())).scan
    }

    /// A subquery or a stored function may lock rows, which cannot be done from inside another locking read.
    fn defers(&self, term: &Expr) -> bool {
        self.source.locking.is_some() && term.any(&Expr::runs_statements)
    }

    fn deferred(&self) -> Option<Expr> {
        all_of(self.terms.iter().copied().filter(|term| self.defers(term)))
    }

    /// The operator that gives the rows of `scan` that meet all the terms.
    pub fn node(&self, scan: &Arc<TableScan>) -> Node {
        Node::Scan(Arc::clone(scan)).filtered(self.deferred(), self.width)
    }

    fn candidate(&self, at: usize, fixed: &[usize]) -> Candidate<'a> {
        let source = self.source;
        let index = &source.table.indexes()[at];
        let (mut conditions, mut residual) = (Vec::new(), Vec::new());
        for &term in self.terms {
            let mut is_whole = true;
            conditions.extend(Extractor { source, index }.extract(term, &mut is_whole));
            if !is_whole {
                residual.push(term);
            }
        }
        let condition = Condition::all(conditions).filter(|it| source.may_search[at] && it.narrows());
        let is_fixed = |column: usize| source.slots[column].is_some_and(|slot| fixed.contains(&slot));
        let mut is_read = self.outputs.clone();
        self.terms.iter().for_each(|term| term.for_each_column(&mut |slot| is_read[slot] = true));
        let has_columns = (0..source.slots.len())
            .all(|column| source.slots[column].is_none_or(|slot| !is_read[slot]) || index.covers(column));
        Candidate {
            index,
            residual: if condition.is_some() { residual } else { self.terms.to_vec() },
            condition,
            direction: self
                .direction_for_order(index, fixed)
                .filter(|_| source.may_order[at] || self.order.is_empty()),
            fixed_parts: index.parts().iter().take_while(|part| is_fixed(part.column)).count(),
            // A lock is on the row, so a locking read always fetches it.
            is_covering: index.is_clustered() || (has_columns && source.locking.is_none()),
        }
    }

    fn direction_for_order(&self, index: &Index, fixed: &[usize]) -> Option<Direction> {
        let is_free = |slot: Option<usize>| slot.is_none_or(|slot| !fixed.contains(&slot));
        let parts = index.parts().iter().filter(|part| is_free(self.source.slots[part.column]));
        // A prefix of a column does not order by it.
        let mut parts = parts.map(|part| {
            (self.source.slots[part.column].filter(|_| part.prefix.is_none()), part.encoding.descending)
        });
        let mut is_reversed = None;
        for key in self.order {
            let slot = if let Kind::Column(slot) = key.expr.kind { Some(slot) } else { None };
            if !is_free(slot) {
                continue;
            }
            let Some((part_slot, descending)) = parts.next() else {
                // The primary key has been passed, so no two rows are still tied.
                self.source.table.def().clustering_key()?;
                break;
            };
            let reverses = descending != key.descending;
            if slot.is_none() || slot != part_slot || *is_reversed.get_or_insert(reverses) != reverses {
                return None;
            }
        }
        Some(if is_reversed == Some(true) { Direction::Backward } else { Direction::Forward })
    }

    fn access(&self, candidate: Candidate<'_>) -> Access {
        let source = self.source;
        let holder = if candidate.is_covering { candidate.index } else { source.table.clustered() };
        let lock = source.locking.map(|locking| {
            let on_conflict = match locking.wait {
                LockWait::Wait if self.is_semi_consistent => OnConflict::WaitIfMatching,
                LockWait::Wait => OnConflict::Wait,
                LockWait::NoWait => OnConflict::Fail,
                LockWait::SkipLocked => OnConflict::Skip,
            };
            (if locking.exclusive { LockMode::Exclusive } else { LockMode::Shared }, on_conflict)
        });
        let scan = TableScan {
            table: Arc::clone(&source.table),
            alias: source.alias.clone(),
            index: Arc::clone(candidate.index),
            fixed_parts: if candidate.condition.is_some() { candidate.fixed_parts } else { 0 },
            condition: candidate.condition,
            direction: candidate.direction.unwrap_or(Direction::Forward),
            gives_order: candidate.direction.is_some() && !self.order.is_empty(),
            fetches_rows: !candidate.is_covering,
            lock,
            locks_only_with_gaps: source.locks_only_with_gaps,
            locks_in_turn: self.has_limit && candidate.direction.is_some(),
            slots: source.slots.clone(),
            width: self.width,
            stored_row_slot: source.stored_row_slot,
            within_exact_ranges: self.reading(holder, candidate.residual),
            within_loose_ranges: self.reading(holder, self.terms.to_vec()),
        };
        Access { scan: scan.into(), is_ordered: candidate.direction.is_some() }
    }

    fn reading(&self, holder: &Index, terms: Vec<&Expr>) -> Reading {
        let filter = all_of(terms.into_iter().filter(|term| !self.defers(term)));
        let mut is_deferred = vec![false; self.width];
        self.deferred().iter().for_each(|terms| terms.for_each_column(&mut |slot| is_deferred[slot] = true));
        let mut is_filtered = vec![false; self.width];
        filter.iter().for_each(|filter| filter.for_each_column(&mut |slot| is_filtered[slot] = true));
        let columns = || (0..).zip(&self.source.slots).filter_map(|(column, slot)| Some((column, (*slot)?)));

        Reading {
            has_long_list: filter.as_ref().is_some_and(Expr::has_long_list),
            is_volatile: filter
                .as_ref()
                .is_some_and(|it| it.is_volatile() || it.any(&|it| matches!(it.kind, Kind::Routine { .. }))),
            filter,
            filter_width: is_filtered.iter().rposition(|&is_read| is_read).map_or(0, |last| last + 1),
            filter_columns: holder.reader(columns().filter(|(_, slot)| is_filtered[*slot])),
            output_columns: holder
                .reader(columns().filter(|(_, slot)| self.outputs[*slot] || is_deferred[*slot])),
        }
    }
}
