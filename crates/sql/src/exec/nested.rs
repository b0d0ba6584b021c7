//! Runs nested queries. Each keeps its last result, which serves again while its arguments stay the same.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bumpalo::Bump;
use varve_expr::Nesting;
use varve_store::Reservation;
use varve_types::{Datum, Result, Value};

use super::quantified::{self, Shortcut};
use super::{ALL, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::{Call, Nested, Purpose};
use crate::errors;
use crate::plan::Node;
use crate::session::Loan;

/// The nested queries of one execution.
pub(crate) struct Nesteds<'a> {
    plans: &'a [Nested<Node>],
    results: RefCell<Vec<Option<Rc<Kept>>>>,
    /// The last round of each recursive query under way.
    pub(super) rounds: RefCell<Vec<(usize, Rc<Rows>)>>,
    /// For EXPLAIN ANALYZE, by each operator's address.
    pub measures: Option<RefCell<HashMap<usize, Measure>>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Measure {
    pub runs: u64,
    /// Rows times their width.
    pub values: u64,
    /// In the operator and those under it.
    pub time: Duration,
}

/// Rows that own their values.
pub(super) struct Rows {
    pub width: usize,
    pub values: Vec<Value>,
    memory: Reservation,
}

struct Kept {
    args: Vec<Value>,
    rows: Rows,
    shortcut: OnceCell<Shortcut>,
}

impl<'a> Nesteds<'a> {
    #[inline]
    pub fn new(plans: &'a [Nested<Node>]) -> Self {
        Self { plans, results: RefCell::default(), rounds: RefCell::default(), measures: None }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }
}

impl Rows {
    pub fn new(width: usize, env: Env<'_, '_>) -> Self {
        Self { width, values: Vec::new(), memory: env.state.reservation() }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn push(&mut self, values: &[Datum<'_>]) -> Result<()> {
        let bytes = |value: &Datum<'_>| {
            2 * size_of::<Value>()
                + if let Datum::Bytes(bytes) | Datum::Json(bytes) = value { bytes.len() } else { 0 }
        };
        self.memory.grow(values.iter().map(bytes).sum())?;
        self.values.extend(values.iter().map(Datum::to_value));
        Ok(())
    }

    pub fn row(&self, at: usize) -> impl Iterator<Item = Datum<'_>> {
        self.values[at * self.width..][..self.width].iter().map(Value::as_datum)
    }

    /// Says whether `out` wants more.
    pub fn give(&self, out: Consumer<'_>) -> Result<bool> {
        for values in self.values.chunks(BATCH_ROWS * self.width) {
            if !out(&values.iter().map(Value::as_datum).collect::<Vec<_>>())? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Env<'_, '_> {
    /// The first `wanted` rows of a nested query.
    fn result(&self, id: usize, args: &[Datum<'_>], wanted: usize) -> Result<Rc<Kept>> {
        let (plan, results) = (&self.nesteds.plans[id], &self.nesteds.results);
        let is_fresh =
            |kept: &Rc<Kept>| kept.args.iter().zip(args).all(|(kept, arg)| arg.identical(kept.as_datum()));
        let may_reuse = !plan.is_volatile || matches!(plan.purpose, Purpose::Rows { .. });
        if let Some(kept) =
            results.borrow().get(id).cloned().flatten().filter(|kept| may_reuse && is_fresh(kept))
        {
            return Ok(kept);
        }
        self.check_interrupt()?;
        let mut rows = Rows::new(plan.width, *self);
        produce(&plan.body, wanted, Env { row: &[], outer: args, ..*self }, &mut |batch| {
            rows.push(batch).map(|()| rows.len() < wanted)
        })?;
        let kept = Rc::new(Kept {
            args: args.iter().map(Datum::to_value).collect(),
            rows,
            shortcut: OnceCell::new(),
        });
        let mut results = results.borrow_mut();
        results.resize(self.nesteds.plans.len(), None);
        Ok(Rc::clone(results[id].insert(kept)))
    }
}

impl Nesting for Env<'_, '_> {
    #[inline]
    fn outer(&self, index: usize) -> Datum<'_> {
        self.outer[index]
    }

    fn routine(&self, id: u32, args: &[Datum<'_>]) -> Result<Value> {
        match (self.reads, self.idle) {
            (Some(reads), _) => self.state.call_function(id, args, Loan::Reads(reads)),
            (_, Some(transaction)) => {
                self.state.call_function(id, args, Loan::Whole(&mut transaction.borrow_mut()))
            }
            _ => varve_expr::Unnested.routine(id, args),
        }
    }

    fn subquery<'a>(&self, id: usize, args: &[Datum<'_>], arena: &'a Bump) -> Result<Datum<'a>> {
        let plan = &self.nesteds.plans[id];
        match (&plan.purpose, args) {
            (Purpose::Scalar, [args @ .., Datum::Int(column)]) => {
                let kept = self.result(id, args, 2)?;
                if kept.rows.len() > 1 {
                    return Err(errors::several_subquery_rows());
                }
                Ok(kept
                    .rows
                    .values
                    .get(*column as usize)
                    .map_or(Datum::Null, |value| value.as_datum().copy_into(arena)))
            }
            (Purpose::Any { test }, _) => {
                let kept = self.result(id, &args[..args.len() - plan.width], ALL)?;
                quantified::any(test, &kept.rows, &kept.shortcut, Env { outer: args, ..*self })
            }
            _ => Ok(Datum::Int((self.result(id, args, 1)?.rows.len() > 0).into())),
        }
    }
}

pub(super) fn rows(call: &Call, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let (arena, plan) = (Arena::new(), &env.nesteds.plans[call.id]);
    let cx = env.context(&arena);
    let args = call.args.iter().map(|arg| arg.eval(env.row, &cx)).collect::<Result<Vec<_>>>()?;
    match plan.purpose {
        Purpose::Rows { is_kept: false } => {
            produce(&plan.body, wanted, Env { row: &[], outer: &args, ..env }, out)
        }
        _ => env.result(call.id, &args, ALL)?.rows.give(out).map(drop),
    }
}

pub(super) fn derived(
    call: &Call,
    slots: Range<usize>,
    width: usize,
    wanted: usize,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    rows(call, wanted, env, &mut |batch| {
        let mut wide = Vec::with_capacity(batch.len() / slots.len() * width);
        for row in batch.chunks_exact(slots.len()) {
            let start = wide.len();
            wide.extend_from_slice(env.row);
            wide.resize(start + width, Datum::Null);
            wide[start..][slots.clone()].copy_from_slice(row);
        }
        out(&wide)
    })
}

/// Counts what `run` gives, and times it without what its consumer does.
#[cold]
pub(super) fn measure(
    measures: &RefCell<HashMap<usize, Measure>>,
    node: &Node,
    out: Consumer<'_>,
    run: impl FnOnce(Consumer<'_>) -> Result<()>,
) -> Result<()> {
    let (started, mut values, mut elsewhere) = (Instant::now(), 0, Duration::ZERO);
    run(&mut |batch| {
        let left = Instant::now();
        values += batch.len() as u64;
        out(batch).inspect(|_| elsewhere += left.elapsed())
    })?;
    let mut measures = measures.borrow_mut();
    let measure = measures.entry(std::ptr::from_ref(node).addr()).or_default();
    (measure.runs, measure.values) = (measure.runs + 1, measure.values + values);
    measure.time += started.elapsed().saturating_sub(elsewhere);
    Ok(())
}
