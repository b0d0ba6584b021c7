//! Turns a scan's entries into rows. The filter sees each entry where it lies, and only rows that pass are copied.
//!
//! A long scan fits its filter to the parameters. Comparisons of a number or a date then become [`Test`]s on one
//! word, which go first, over a whole stretch of entries at a time. So do the sieves of hash joins.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use varve_expr::{CompareOp, Expr, Kind};
use varve_store::{ColumnReader, Entry, UnitsReader};
use varve_types::key::{Probe, probe};
use varve_types::{Datum, Result, SqlType};

use super::Env;
use super::sieve::Sieve;
use crate::arena::Arena;
use crate::plan::{Reading, TableScan, all_of, conjuncts};

/// The filter's row is on the stack if it has no more slots than this.
const NARROW_ROW: usize = 8;
/// A sieve is judged after this many entries, and dropped if it lets most pass.
const SIEVE_TRIAL_ENTRIES: usize = 16384;

pub(super) struct Decoder<'a, 't> {
    pub scan: &'a TableScan,
    reading: &'a Reading,
    fitted: Option<Box<Fitted<'a>>>,
    pub env: Env<'a, 't>,
}

#[derive(Default)]
struct Fitted<'a> {
    /// Each with its term, which settles an entry that the test cannot read.
    tests: Vec<(Test, Expr)>,
    sieves: Vec<Sifting<'a>>,
    /// The other terms.
    rest: Option<(Expr, ColumnReader)>,
}

enum Test {
    Within(UnitsReader, i64, i64),
    Compare(UnitsReader, CompareOp, UnitsReader),
}

struct Sifting<'a> {
    column: UnitsReader,
    sieve: &'a Sieve,
    seen: usize,
    passed: usize,
}

impl<'a, 't> Decoder<'a, 't> {
    #[inline]
    pub fn new(scan: &'a TableScan, has_exact_ranges: bool, env: Env<'a, 't>, arena: &Bump) -> Self {
        let reading = if has_exact_ranges { &scan.within_exact_ranges } else { &scan.within_loose_ranges };
        let mut decoder = Self { scan, reading, fitted: None, env };
        if let (true, Some(filter)) = (reading.has_long_list, &reading.filter) {
            decoder.fitted = Some(decoder.fitted_for(filter, arena).into());
        }
        decoder
    }

    #[inline]
    pub fn has_filter(&self) -> bool {
        self.reading.filter.is_some()
    }

    /// Whether the filter may see an entry before the one ahead of it has gone on.
    pub fn takes_stretches(&self) -> bool {
        !self.reading.is_volatile && (self.fitted.is_some() || !self.has_filter())
    }

    #[inline]
    pub fn fit(&mut self, arena: &Bump) {
        if let (None, Some(filter)) = (&self.fitted, &self.reading.filter)
            && filter.can_be_replaced()
        {
            self.fitted = Some(self.fitted_for(filter, arena).into());
        }
    }

    fn fitted_for(&self, filter: &Expr, arena: &Bump) -> Fitted<'a> {
        let (filter, mut tests, mut others) =
            (filter.specialize(&self.env.context(arena)), Vec::new(), Vec::new());
        for term in conjuncts(&filter) {
            match self.test_for(term, arena).filter(|_| !self.reading.is_volatile) {
                Some(test) => tests.push((test, term.clone())),
                None => others.push(term),
            }
        }
        let rest = all_of(others).map(|rest| {
            let mut is_read = vec![false; self.scan.width];
            rest.for_each_column(&mut |slot| is_read[slot] = true);
            let columns = (0..).zip(&self.scan.slots).filter_map(|(column, slot)| Some((column, (*slot)?)));
            (rest, self.scan.holder().reader(columns.filter(|(_, slot)| is_read[*slot])))
        });
        Fitted { tests, sieves: Vec::new(), rest }
    }

    fn units_in(&self, slot: usize) -> Option<(UnitsReader, SqlType)> {
        let column = self.scan.slots.iter().position(|&filled| filled == Some(slot))?;
        let ty = self.scan.table.def().columns[column].ty;
        Some((self.scan.holder().units_reader(column, ty)?, ty))
    }

    fn test_for(&self, term: &Expr, arena: &Bump) -> Option<Test> {
        let column =
            |operand: &Expr| if let Kind::Column(slot) = operand.kind { self.units_in(slot) } else { None };
        let within = |operand: &Expr, bounds: &[(CompareOp, &Expr)]| {
            let ((reader, ty), mut range) = (column(operand)?, [i64::MIN, i64::MAX]);
            for (op, comparand) in bounds {
                let [low, high] = accepted_units(&ty, *op, comparand, arena)?;
                range = [range[0].max(low), range[1].min(high)];
            }
            Some(Test::Within(reader, range[0], range[1]))
        };
        match &term.kind {
            Kind::Between { operand, low, high, negated: false, collation: None } => {
                within(operand, &[(CompareOp::Ge, low), (CompareOp::Le, high)])
            }
            Kind::Compare { op, left, right, collation: None } => match column(left).zip(column(right)) {
                Some(((a, a_ty), (b, b_ty))) => (a_ty == b_ty).then_some(Test::Compare(a, *op, b)),
                None => within(left, &[(*op, right)]).or_else(|| within(right, &[(op.mirrored(), left)])),
            },
            _ => None,
        }
    }

    /// From now on, drops the entries whose value for `slot` does not pass `sieve`, if the scan fills that slot.
    pub fn sift(&mut self, slot: usize, sieve: &'a Sieve, arena: &Bump) {
        if let Some((column, _)) = self.units_in(slot).filter(|_| !self.reading.is_volatile) {
            self.fit(arena);
            self.fitted.get_or_insert_default().sieves.push(Sifting { column, sieve, seen: 0, passed: 0 });
        }
    }

    /// `earlier` is the row of the tables that were joined before this one.
    #[inline(always)]
    pub fn passes(&self, entry: Entry<'_>, earlier: &[Datum<'_>], arena: &Bump) -> Result<bool> {
        match (&self.fitted, &self.reading.filter) {
            (None, None) => Ok(true),
            (None, Some(filter)) => self.holds(filter, &self.reading.filter_columns, entry, earlier, arena),
            (Some(fitted), _) => self.passes_fitted(fitted, entry, earlier, arena),
        }
    }

    fn passes_fitted(
        &self,
        fitted: &Fitted<'_>,
        entry: Entry<'_>,
        earlier: &[Datum<'_>],
        arena: &Bump,
    ) -> Result<bool> {
        for (test, term) in &fitted.tests {
            if !test.verdict(entry).map_or_else(|| self.settle(term, entry, arena), Ok)? {
                return Ok(false);
            }
        }
        if !fitted.sieves.iter().all(|it| it.passes(entry)) {
            return Ok(false);
        }
        fitted
            .rest
            .as_ref()
            .map_or(Ok(true), |(rest, columns)| self.holds(rest, columns, entry, earlier, arena))
    }

    #[cold]
    fn settle(&self, term: &Expr, entry: Entry<'_>, arena: &Bump) -> Result<bool> {
        self.holds(term, &self.reading.filter_columns, entry, &[], arena)
    }

    #[inline(always)]
    fn holds(
        &self,
        condition: &Expr,
        columns: &ColumnReader,
        (key, value): Entry<'_>,
        earlier: &[Datum<'_>],
        arena: &Bump,
    ) -> Result<bool> {
        let (mut narrow, width) = ([Datum::Null; NARROW_ROW], self.reading.filter_width);
        let row = narrow.get_mut(..width).unwrap_or_else(|| arena.alloc_slice_fill_copy(width, Datum::Null));
        if let Some(earlier) = earlier.get(..width) {
            row.copy_from_slice(earlier);
        }
        columns.read(key, value, row, arena)?;
        condition.is_true(row, &self.env.context(arena))
    }

    /// Moves the entries that pass to the front, and counts them.
    pub fn select(&mut self, entries: &mut [Entry<'_>], scratch: &mut Bump) -> Result<usize> {
        let Some(mut fitted) = self.fitted.take() else { return Ok(entries.len()) };
        let mut count = entries.len();
        for (test, term) in &fitted.tests {
            let settle = |entry| self.settle(term, entry, scratch);
            count =
                retain(&mut entries[..count], |entry| test.verdict(entry).map_or_else(|| settle(entry), Ok))?;
        }
        for sifting in &mut fitted.sieves {
            sifting.seen += count;
            count = retain(&mut entries[..count], |entry| Ok(sifting.passes(entry)))?;
            sifting.passed += count;
        }
        fitted.sieves.retain(|it| it.seen < SIEVE_TRIAL_ENTRIES || it.passed < it.seen / 8 * 7);
        if let Some((rest, columns)) = &fitted.rest {
            count = self.select_by(rest, columns, &mut entries[..count], scratch)?;
        }
        scratch.reset();
        self.fitted = Some(fitted);
        Ok(count)
    }

    /// Decodes what `condition` needs of all the entries first, which is quicker than one by one.
    fn select_by(
        &self,
        condition: &Expr,
        columns: &ColumnReader,
        entries: &mut [Entry<'_>],
        scratch: &mut Bump,
    ) -> Result<usize> {
        if columns.may_compute() {
            return retain(entries, |entry| {
                scratch.reset();
                self.holds(condition, columns, entry, self.env.row, scratch)
            });
        }
        let (width, decoded) = (self.reading.filter_width.max(1), Arena::new());
        let rows = decoded.alloc_slice_fill_copy(entries.len() * width, Datum::Null);
        if let Some(earlier) = self.env.row.get(..width) {
            rows.chunks_exact_mut(width).for_each(|row| row.copy_from_slice(earlier));
        }
        columns.read_all(entries, rows, width, &decoded)?;
        let (mut at, mut count) = (0, 0);
        while at < entries.len() {
            scratch.reset();
            let (cx, room) =
                (self.env.context(scratch), (scratch.allocated_bytes(), scratch.chunk_capacity()));
            // One context serves until a row leaves something in the arena.
            for row in rows[at * width..].chunks_exact(width) {
                entries[count] = entries[at];
                (at, count) = (at + 1, count + usize::from(condition.is_true(row, &cx)?));
                if (scratch.allocated_bytes(), scratch.chunk_capacity()) != room {
                    break;
                }
            }
        }
        Ok(count)
    }

    #[inline(always)]
    pub fn append<'b>(
        &self,
        (key, value): Entry<'_>,
        earlier: &[Datum<'b>],
        rows: &mut ArenaVec<'b, Datum<'b>>,
        arena: &'b Bump,
    ) -> Result<()> {
        let start = rows.len();
        rows.extend_from_slice_copy(earlier);
        rows.resize(start + self.scan.width, Datum::Null);
        self.reading.output_columns.copy(key, value, &mut rows[start..], arena)
    }

    /// Fills a row for each entry. The slots that the scan does not fill are left as they are.
    pub fn fill<'b>(&self, entries: &[Entry<'_>], rows: &mut [Datum<'b>], arena: &'b Bump) -> Result<()> {
        self.reading.output_columns.copy_all(entries, rows, self.scan.width, arena)
    }
}

impl Test {
    #[inline(always)]
    fn verdict(&self, entry: Entry<'_>) -> Option<bool> {
        match self {
            Self::Within(column, low, high) => {
                column.read(entry).map(|units| (*low <= units) & (units <= *high))
            }
            Self::Compare(left, op, right) => Some(op.accepts(left.read(entry)?.cmp(&right.read(entry)?))),
        }
    }
}

impl Sifting<'_> {
    #[inline(always)]
    fn passes(&self, entry: Entry<'_>) -> bool {
        self.column.read(entry).is_none_or(|units| self.sieve.passes(units))
    }
}

/// With no branch on the verdict, which a processor could not predict.
#[inline(always)]
fn retain<'e>(entries: &mut [Entry<'e>], mut keeps: impl FnMut(Entry<'e>) -> Result<bool>) -> Result<usize> {
    let mut count = 0;
    for at in 0..entries.len() {
        let entry = entries[at];
        entries[count] = entry;
        count += usize::from(keeps(entry)?);
    }
    Ok(count)
}

/// The least and the greatest units for which `column op comparand` holds.
fn accepted_units(column: &SqlType, op: CompareOp, comparand: &Expr, arena: &Bump) -> Option<[i64; 2]> {
    let Kind::Const(comparand) = &comparand.kind else { return None };
    let is_temporal = |value| matches!(value, Datum::Temporal(_));
    let (comparand, scale) =
        (comparand.as_datum(), if let SqlType::Decimal { scale, .. } = *column { scale } else { 0 });
    if !matches!(comparand, Datum::Int(_) | Datum::UInt(_) | Datum::Decimal(_) | Datum::Temporal(_))
        || is_temporal(comparand) != column.temporal_kind().is_some()
    {
        return None;
    }
    // The greatest units below the comparand, and the least above it.
    let beside = |nearest: Datum<'_>, below: i64, above: i64| {
        let units = nearest.as_units(scale)?;
        units.checked_sub(below).zip(units.checked_add(above))
    };
    let (below, above) = match probe(column, comparand, arena) {
        Probe::Exact(nearest) => beside(nearest, 1, 1)?,
        Probe::Above(nearest) => beside(nearest, 0, 1)?,
        Probe::Below(nearest) => beside(nearest, 1, 0)?,
        Probe::Null | Probe::Unusable => return None,
    };
    Some(match op {
        CompareOp::Eq | CompareOp::NullSafeEq => [below + 1, above - 1],
        CompareOp::Lt => [i64::MIN, below],
        CompareOp::Le => [i64::MIN, above - 1],
        CompareOp::Gt => [above, i64::MAX],
        CompareOp::Ge => [below + 1, i64::MAX],
        CompareOp::Ne => return None,
    })
}
