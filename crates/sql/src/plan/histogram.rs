//! The share of a table's rows that pass conditions, by its columns' histograms.
//!
//! A condition on one column becomes spans of that column's [`Histogram`]. AND intersects them and OR unites
//! them, so `a >= 3 AND a < 5` is one range. Different columns are taken to be independent.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use varve_expr::{CompareOp, Context, Expr, Kind};
use varve_store::{Histogram, Table};
use varve_types::key::{Probe, probe};
use varve_types::{Collation, Diagnostics, SqlType};

use super::cost::{guessed_share, is_static};
use super::{Planner, TableScan};
use crate::arena::Arena;
use crate::exec::Env;

/// A share is far off when it is this many times the other.
const FAR_RATIO: f64 = 8.0;

/// In order, and disjoint.
type Spans = Vec<Range<f64>>;

/// The conditions on one column, and what was known of them when a plan was made.
pub(super) struct ColumnShare {
    table: Arc<Table>,
    column: usize,
    terms: Vec<Expr>,
    histogram: Option<Arc<Histogram>>,
    share: Option<f64>,
}

impl ColumnShare {
    /// Not if ANALYZE has changed the histogram, or if these parameters give a share that is far off.
    pub fn holds(&self, env: Env<'_, '_>) -> bool {
        let histogram = self.table.def().columns[self.column].histogram.get();
        let shares = || self.share.zip(share(histogram.as_deref()?, &self.terms, env));
        histogram.as_ref().map(Arc::as_ptr) == self.histogram.as_ref().map(Arc::as_ptr)
            && shares().is_none_or(|(then, now)| then.max(now) <= then.min(now) * FAR_RATIO)
    }
}

impl Planner<'_> {
    /// Of the rows that `scan` reads, the share that passes all of `terms`: by histograms, or else by a guess. The
    /// plan is made again when that no longer holds.
    pub(super) fn passing_share(&mut self, scan: &TableScan, terms: &[Expr]) -> f64 {
        let columns = column_shares(scan, terms, self.env);
        let of_column = |it: &ColumnShare| it.share.unwrap_or(it.terms.iter().map(guessed_share).product());
        let others = terms.iter().filter(|term| tested_column(scan, term).is_none());
        let share = columns.iter().map(of_column).chain(others.map(guessed_share)).product();
        self.column_shares.extend(columns);
        share
    }
}

/// As [`Planner::passing_share`], but only what histograms tell.
pub(crate) fn known_share(scan: &TableScan, terms: &[Expr], env: Env<'_, '_>) -> f64 {
    column_shares(scan, terms, env).iter().filter_map(|column| column.share).product()
}

fn column_shares(scan: &TableScan, terms: &[Expr], env: Env<'_, '_>) -> Vec<ColumnShare> {
    let mut tests: Vec<_> =
        terms.iter().filter_map(|term| Some((tested_column(scan, term)?, term))).collect();
    tests.sort_by_key(|(column, _)| *column);
    let of_column = |tests: &[(usize, &Expr)]| {
        let (column, terms): (_, Vec<Expr>) = (tests[0].0, tests.iter().map(|it| it.1.clone()).collect());
        let histogram = scan.table.def().columns[column].histogram.get();
        let share = histogram.as_deref().and_then(|histogram| share(histogram, &terms, env));
        ColumnShare { table: Arc::clone(&scan.table), column, terms, histogram, share }
    };
    tests.chunk_by(|a, b| a.0 == b.0).map(of_column).collect()
}

/// The place in the table of the one column that `term` compares with constants, if that is all it does.
fn tested_column(scan: &TableScan, term: &Expr) -> Option<usize> {
    let bare = |operand: &Expr| {
        let Kind::Column(slot) = operand.kind else { return None };
        scan.slots.iter().position(|&it| it == Some(slot))
    };
    // A histogram orders text by its column's collation.
    let compared = |operand: &Expr, collation: &Option<Collation>| {
        bare(operand).filter(|_| operand.ty.collation() == *collation)
    };
    match &term.kind {
        Kind::And(terms) | Kind::Or(terms) => {
            let mut columns = terms.iter().map(|term| tested_column(scan, term));
            columns.next()?.filter(|&first| columns.all(|other| other == Some(first)))
        }
        Kind::Compare { left, right, collation, .. } if is_static(right) => compared(left, collation),
        Kind::Compare { left, right, collation, .. } if is_static(left) => compared(right, collation),
        Kind::Between { operand, low, high, collation, .. } if is_static(low) && is_static(high) => {
            compared(operand, collation)
        }
        Kind::In { operand, list, collation, .. } if list.iter().all(is_static) => {
            compared(operand, collation)
        }
        Kind::IsNull { operand, .. } => bare(operand),
        _ => None,
    }
}

/// Of the rows that pass all of `terms`, for each of which [`tested_column`] gave the histogram's column.
fn share(histogram: &Histogram, terms: &[Expr], env: Env<'_, '_>) -> Option<f64> {
    if histogram.rows() == 0 {
        return None;
    }
    // Running the statement will raise any warnings and errors.
    let (arena, quiet) = (Arena::new(), Diagnostics::default());
    let spans =
        Placer { histogram, cx: Context { diagnostics: &quiet, ..env.context(&arena) } }.all(terms)?;
    // A value that the sample lacks may be in the table all the same.
    Some(spans.iter().map(|span| span.end - span.start).sum::<f64>().clamp(histogram.share_of(1) / 2.0, 1.0))
}

struct Placer<'a> {
    histogram: &'a Histogram,
    cx: Context<'a>,
}

impl<'a> Placer<'a> {
    fn all(&self, terms: &'a [Expr]) -> Option<Spans> {
        let failing = terms.iter().map(|term| Some(outside(&self.passing(term)?, 1.0)));
        Some(outside(&united(failing)?, 1.0))
    }

    fn passing(&self, term: &'a Expr) -> Option<Spans> {
        let nulls = self.histogram.null_span();
        let (spans, negated) = match &term.kind {
            Kind::And(terms) => return self.all(terms),
            Kind::Or(terms) => return united(terms.iter().map(|term| self.passing(term))),
            Kind::Compare { op, right, .. } if is_static(right) => return self.compared(*op, right),
            Kind::Compare { op, left, .. } => return self.compared(op.mirrored(), left),
            Kind::Between { low, high, negated, .. } => {
                (united([self.compared(CompareOp::Lt, low), self.compared(CompareOp::Gt, high)])?, !negated)
            }
            Kind::In { list, negated, .. } => {
                (united(list.iter().map(|value| self.compared(CompareOp::Eq, value)))?, *negated)
            }
            Kind::IsNull { negated, .. } => (vec![nulls.clone()], *negated),
            _ => return None,
        };
        Some(if negated { outside(&spans, nulls.start) } else { spans })
    }

    /// Where `column <op> value` holds.
    fn compared(&self, op: CompareOp, value: &'a Expr) -> Option<Spans> {
        let (histogram, nulls) = (self.histogram, self.histogram.null_span());
        let (takes_lower, takes_higher) = (op.accepts(Ordering::Less), op.accepts(Ordering::Greater));
        // An ENUM does not sort as its labels do.
        if matches!(histogram.ty, SqlType::Enum(_)) && takes_lower != takes_higher {
            return None;
        }
        let (nearest, order) = match probe(&histogram.ty, value.eval(&[], &self.cx).ok()?, self.cx.arena) {
            Probe::Exact(nearest) => (nearest, Ordering::Equal),
            Probe::Above(nearest) => (nearest, Ordering::Less),
            Probe::Below(nearest) => (nearest, Ordering::Greater),
            Probe::Null => return Some(Vec::from_iter((op == CompareOp::NullSafeEq).then_some(nulls))),
            Probe::Unusable => return None,
        };
        let Range { start, end } = histogram.span_of(nearest);
        let parts =
            [(takes_lower, 0.0..start), (op.accepts(order), start..end), (takes_higher, end..nulls.start)];
        Some(parts.into_iter().filter_map(|(is_taken, span)| is_taken.then_some(span)).collect())
    }
}

/// `None` if any part is.
fn united(parts: impl IntoIterator<Item = Option<Spans>>) -> Option<Spans> {
    let mut spans = Spans::new();
    for part in parts {
        spans.extend(part?);
    }
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    Some(spans)
}

/// What `spans` leave of the rows up to `end`.
fn outside(spans: &[Range<f64>], end: f64) -> Spans {
    let starts = [0.0].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([end]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
}
