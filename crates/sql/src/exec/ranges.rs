//! Turns an index condition, with this execution's parameters, into ranges of keys.
//!
//! A condition becomes a union of *boxes*, each an interval for every column of the index. A box
//! becomes one range: its leading columns that allow one value, then the first that allows more.
//! So `a IN (1, 2) AND b > 5 AND c = 7` gives `(1, >5)` and `(2, >5)`, and leaves `c` to the filter.
//!
//! Intervals are kept as encoded bytes, so a collation or a descending column needs no further thought.

use std::cmp::Ordering;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use varve_expr::{CompareOp, Context, Expr};
use varve_store::{Index, KeyRange, successor_in};
use varve_types::key::{KeyPart, Probe, probe};
use varve_types::{Datum, Result};

use crate::plan::{Condition, TableScan};

/// AND multiplies boxes. Past this many intervals in all, terms are left to the filter.
const MAX_INTERVALS: usize = 1 << 20;

pub(super) struct Ranges<'a> {
    /// In key order, and disjoint.
    pub list: &'a [KeyRange<'a>],
    /// Every key in them satisfies the condition.
    pub is_exact: bool,
}

#[inline]
pub(super) fn of<'a>(scan: &'a TableScan, row: &'a [Datum<'a>], cx: &Context<'a>) -> Result<Ranges<'a>> {
    let Some(condition) = &scan.condition else {
        return Ok(Ranges {
            list: std::slice::from_ref(cx.arena.alloc(scan.index.whole_range())),
            is_exact: true,
        });
    };
    let mut builder = Builder {
        index: &scan.index,
        width: condition.parts(),
        row,
        cx: *cx,
        scratch: Vec::with_capacity(64),
        budget: MAX_INTERVALS,
        is_exact: true,
    };
    let mut boxes = ArenaVec::new_in(cx.arena);
    builder.add(condition, &mut boxes)?;
    let mut list = ArenaVec::with_capacity_in(boxes.len() / builder.width, cx.arena);
    for intervals in boxes.chunks_exact(builder.width) {
        list.push(builder.range(intervals));
    }
    merge(&mut list);
    Ok(Ranges { list: list.into_bump_slice(), is_exact: builder.is_exact })
}

fn merge(ranges: &mut ArenaVec<'_, KeyRange<'_>>) {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by(|a, b| a.lower.cmp(b.lower));
    ranges.dedup_by(|next, kept| {
        let touches = next.lower <= kept.upper;
        if touches && next != kept {
            *kept = KeyRange::new(kept.lower, kept.upper.max(next.upper));
        }
        touches
    });
}

/// A place among a column's encodings: just before, or just after, all that start with `bytes`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Edge<'a> {
    bytes: &'a [u8],
    is_after: bool,
}

impl Edge<'_> {
    fn compare(self, other: Self) -> Ordering {
        let common = self.bytes.len().min(other.bytes.len());
        let outside = |edge: Self| if edge.is_after { Ordering::Greater } else { Ordering::Less };
        self.bytes[..common].cmp(&other.bytes[..common]).then(
            match self.bytes.len().cmp(&other.bytes.len()) {
                Ordering::Less => outside(self),
                Ordering::Equal => self.is_after.cmp(&other.is_after),
                Ordering::Greater => outside(other).reverse(),
            },
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Interval<'a> {
    low: Edge<'a>,
    high: Edge<'a>,
    /// Both edges are at one whole value.
    is_point: bool,
}

impl<'a> Interval<'a> {
    const EVERYTHING: Interval<'static> = Interval::starting_with(&[]);

    const fn starting_with(bytes: &'a [u8]) -> Self {
        Self { low: Edge { bytes, is_after: false }, high: Edge { bytes, is_after: true }, is_point: false }
    }

    fn intersect(self, other: Self) -> Option<Self> {
        let low = if self.low.compare(other.low).is_ge() { self.low } else { other.low };
        let high = if self.high.compare(other.high).is_le() { self.high } else { other.high };
        low.compare(high).is_lt().then_some(Self { low, high, is_point: self.is_point || other.is_point })
    }
}

/// Boxes of `width` intervals each, end to end.
type Boxes<'a> = ArenaVec<'a, Interval<'a>>;

struct Builder<'a> {
    index: &'a Index,
    width: usize,
    /// Of the tables joined before this one.
    row: &'a [Datum<'a>],
    cx: Context<'a>,
    scratch: Vec<u8>,
    budget: usize,
    is_exact: bool,
}

impl<'a> Builder<'a> {
    /// Appends boxes that together hold every key which satisfies `condition`.
    fn add(&mut self, condition: &'a Condition, out: &mut Boxes<'a>) -> Result<()> {
        match condition {
            Condition::All(terms) => return self.add_all(terms, out),
            Condition::Any(terms) => return terms.iter().try_for_each(|term| self.add(term, out)),
            Condition::Compare { part, op, value } => self.add_comparison(*part, *op, value, out)?,
            Condition::In { values, .. } if values.len() * self.width > self.budget => {
                self.add_everything(out)
            }
            Condition::In { part, values } => {
                out.reserve(values.len() * self.width);
                values.iter().try_for_each(|value| self.add_comparison(*part, CompareOp::Eq, value, out))?;
            }
            Condition::Null { part, negated: false } => self.add_null(*part, out),
            Condition::Null { part, negated: true } => {
                let values = self.not_null(*part);
                self.add_box(*part, values, out);
            }
            Condition::Like { part, pattern, escape } => self.add_like(*part, pattern, escape, out)?,
        }
        Ok(())
    }

    fn add_all(&mut self, terms: &'a [Condition], out: &mut Boxes<'a>) -> Result<()> {
        let (width, arena) = (self.width, self.cx.arena);
        let mut product = Boxes::new_in(arena);
        self.add(&terms[0], &mut product)?;
        for term in &terms[1..] {
            let mut factor = Boxes::new_in(arena);
            self.add(term, &mut factor)?;
            let Some(budget) = self.budget.checked_sub((product.len() / width).saturating_mul(factor.len()))
            else {
                self.is_exact = false;
                break;
            };
            self.budget = budget;
            let mut narrowed = Boxes::new_in(arena);
            for (a, b) in
                product.chunks_exact(width).flat_map(|a| factor.chunks_exact(width).map(move |b| (a, b)))
            {
                let start = narrowed.len();
                narrowed.extend(a.iter().zip(b).map_while(|(a, b)| a.intersect(*b)));
                if narrowed.len() < start + width {
                    narrowed.truncate(start);
                }
            }
            product = narrowed;
        }
        out.extend_from_slice_copy(&product);
        Ok(())
    }

    fn add_box(&mut self, part: usize, interval: Interval<'a>, out: &mut Boxes<'a>) {
        self.budget = self.budget.saturating_sub(self.width);
        out.extend((0..self.width).map(|at| if at == part { interval } else { Interval::EVERYTHING }));
    }

    fn add_everything(&mut self, out: &mut Boxes<'a>) {
        self.is_exact = false;
        self.add_box(0, Interval::EVERYTHING, out);
    }

    fn add_null(&mut self, part: usize, out: &mut Boxes<'a>) {
        if self.encoding(part).nullable {
            let null = self.point(part, Datum::Null);
            self.add_box(part, null, out);
        }
    }

    fn add_comparison(
        &mut self,
        part: usize,
        op: CompareOp,
        value: &'a Expr,
        out: &mut Boxes<'a>,
    ) -> Result<()> {
        match probe(&self.encoding(part).ty, value.eval(self.row, &self.cx)?, self.cx.arena) {
            Probe::Exact(nearest) => self.add_around(part, op, nearest, Ordering::Equal, out),
            Probe::Above(nearest) => self.add_around(part, op, nearest, Ordering::Less, out),
            Probe::Below(nearest) => self.add_around(part, op, nearest, Ordering::Greater, out),
            Probe::Null if op == CompareOp::NullSafeEq => self.add_null(part, out),
            Probe::Null => {}
            Probe::Unusable => self.add_everything(out),
        }
        Ok(())
    }

    /// `nearest` is the storable value nearest to the comparand, and `order` how it compares with it.
    fn add_around(
        &mut self,
        part: usize,
        op: CompareOp,
        nearest: Datum<'_>,
        order: Ordering,
        out: &mut Boxes<'a>,
    ) {
        let (point, mut takes_nearest) = (self.point(part, nearest), op.accepts(order));
        let (mut takes_before, mut takes_after) = (op.accepts(Ordering::Less), op.accepts(Ordering::Greater));
        // Values on both sides of the comparand may share its prefix.
        takes_nearest |= (takes_before || takes_after) && self.index.parts()[part].prefix.is_some();
        if self.encoding(part).descending {
            std::mem::swap(&mut takes_before, &mut takes_after);
        }
        if takes_before {
            let high = if takes_nearest { point.high } else { point.low };
            let before = Interval { high, ..self.not_null(part) };
            self.add_box(part, before, out);
        }
        if takes_after {
            let low = if takes_nearest { point.low } else { point.high };
            let after = Interval { low, ..self.not_null(part) };
            self.add_box(part, after, out);
        }
        if takes_nearest && !takes_before && !takes_after {
            self.add_box(part, point, out);
        }
    }

    /// The strings that start with the pattern's text up to its first special character.
    fn add_like(
        &mut self,
        part: usize,
        pattern: &'a Expr,
        escape: &'a Expr,
        out: &mut Boxes<'a>,
    ) -> Result<()> {
        let (Datum::Bytes(pattern), Datum::Bytes(escape), Some(collation)) = (
            pattern.eval(self.row, &self.cx)?,
            escape.eval(self.row, &self.cx)?,
            self.encoding(part).ty.collation(),
        ) else {
            self.add_everything(out);
            return Ok(());
        };
        let is_special = |byte: &u8| matches!(byte, b'%' | b'_' | b'\\') || escape.first() == Some(byte);
        let mut prefix = &pattern[..pattern.iter().position(is_special).unwrap_or(pattern.len())];
        prefix = &prefix[..collation.charset().valid_len(prefix)];
        if let Datum::Bytes(indexed) = self.index.parts()[part].cut(Datum::Bytes(prefix)) {
            prefix = indexed;
        }
        // Under PAD SPACE, how a space is encoded depends on what follows it.
        while collation.pads_with_spaces()
            && let [rest @ .., b' '] = prefix
        {
            prefix = rest;
        }
        let key = self.point(part, Datum::Bytes(prefix)).low.bytes;
        let unterminated = &key[..key.len() - collation.unshared_key_bytes(prefix)];
        self.add_box(part, Interval::starting_with(unterminated), out);
        Ok(())
    }

    fn encoding(&self, part: usize) -> KeyPart {
        self.index.parts()[part].encoding
    }

    fn point(&mut self, part: usize, value: Datum<'_>) -> Interval<'a> {
        self.scratch.clear();
        let part = &self.index.parts()[part];
        self.is_exact &= part.prefix.is_none();
        part.encoding.encode(part.cut(value), &mut self.scratch);
        Interval { is_point: true, ..Interval::starting_with(self.cx.arena.alloc_slice_copy(&self.scratch)) }
    }

    fn not_null(&mut self, part: usize) -> Interval<'a> {
        match self.encoding(part) {
            KeyPart { nullable: false, .. } => Interval::EVERYTHING,
            KeyPart { descending: false, .. } => {
                Interval { low: self.point(part, Datum::Null).high, ..Interval::EVERYTHING }
            }
            KeyPart { descending: true, .. } => {
                Interval { high: self.point(part, Datum::Null).low, ..Interval::EVERYTHING }
            }
        }
    }

    fn range(&mut self, intervals: &[Interval<'a>]) -> KeyRange<'a> {
        let arena = self.cx.arena;
        let points = intervals.iter().take_while(|interval| interval.is_point).count();
        self.scratch.clear();
        self.scratch.extend_from_slice(self.index.prefix());
        intervals[..points].iter().for_each(|point| self.scratch.extend_from_slice(point.low.bytes));
        if points == self.index.parts().len() {
            return KeyRange::point(arena.alloc_slice_copy(&self.scratch), arena);
        }
        let Interval { low, high, .. } = intervals.get(points).copied().unwrap_or(Interval::EVERYTHING);
        self.is_exact &= intervals.iter().skip(points + 1).all(|interval| *interval == Interval::EVERYTHING);
        KeyRange::new(key_at(&mut self.scratch, low, arena), key_at(&mut self.scratch, high, arena))
    }
}

fn key_at<'a>(prefix: &mut Vec<u8>, edge: Edge<'_>, arena: &'a Bump) -> &'a [u8] {
    prefix.extend_from_slice(edge.bytes);
    let key = if edge.is_after { successor_in(prefix, arena) } else { arena.alloc_slice_copy(prefix) };
    prefix.truncate(prefix.len() - edge.bytes.len());
    key
}
