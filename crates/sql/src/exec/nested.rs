//! Runs nested queries. Each keeps its last result, which serves again while its arguments stay the same.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use varve_expr::Nesting;
use varve_types::{Datum, Result, Value};

use super::join::Tables;
use super::measure::Measures;
use super::quantified::{self, Shortcut};
use super::spill::Rows;
use super::{ALL, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::{Call, Nested, Purpose};
use crate::errors;
use crate::plan::Node;
use crate::session::Loan;

/// The nested queries of one execution, and all else that it keeps from one run of an operator to the next.
pub(crate) struct Nesteds<'a> {
    plans: &'a [Nested<Node>],
    results: RefCell<Vec<Option<Arc<Kept>>>>,
    /// Those of the hash joins whose right side is the same each time.
    pub(super) tables: Tables,
    /// Of the operators that count theirs, by address.
    runs: RefCell<Vec<(usize, u64)>>,
    /// The last round of each recursive query under way.
    pub(super) rounds: RefCell<Vec<(usize, Rc<Rows>)>>,
    /// Present on a thread that assists the statement. It is set when no more is wanted of it.
    pub(super) abandoned: Option<&'a AtomicBool>,
    /// For EXPLAIN ANALYZE.
    pub measures: Option<RefCell<Measures>>,
}

/// What a thread that assists the statement starts from.
pub(super) struct Seed<'a> {
    plans: &'a [Nested<Node>],
    results: Vec<Option<Arc<Kept>>>,
    tables: Tables,
    runs: Vec<(usize, u64)>,
    is_measured: bool,
}

struct Kept {
    args: Vec<Value>,
    rows: Rows,
    shortcut: OnceLock<Shortcut>,
}

impl<'a> Nesteds<'a> {
    #[inline]
    pub fn new(plans: &'a [Nested<Node>]) -> Self {
        let (results, tables, runs, rounds) = Default::default();
        Self { plans, results, tables, runs, rounds, abandoned: None, measures: None }
    }

    pub(super) fn seed(&self) -> Seed<'a> {
        let (results, tables, runs) =
            (self.results.borrow().clone(), self.tables.clone(), self.runs.borrow().clone());
        Seed { plans: self.plans, results, tables, runs, is_measured: self.measures.is_some() }
    }

    pub(super) fn from_seed(seed: Seed<'a>, abandoned: &'a AtomicBool) -> Self {
        Self {
            results: seed.results.into(),
            tables: seed.tables,
            runs: seed.runs.into(),
            abandoned: Some(abandoned),
            measures: seed.is_measured.then(RefCell::default),
            ..Self::new(seed.plans)
        }
    }

    /// How many times `node` has been run, with this one.
    pub(super) fn count_run(&self, node: &Node) -> u64 {
        let (mut runs, address) = (self.runs.borrow_mut(), std::ptr::from_ref(node).addr());
        let (_, count) = match runs.iter().position(|(of, _)| *of == address) {
            Some(at) => &mut runs[at],
            None => runs.push_mut((address, 0)),
        };
        *count += 1;
        *count
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }
}

impl Env<'_, '_> {
    /// The first `wanted` rows of a nested query.
    fn result(&self, id: usize, args: &[Datum<'_>], wanted: usize) -> Result<Arc<Kept>> {
        let (plan, results) = (&self.nesteds.plans[id], &self.nesteds.results);
        let is_fresh =
            |kept: &Arc<Kept>| kept.args.iter().zip(args).all(|(kept, arg)| arg.identical(kept.as_datum()));
        let may_reuse = !plan.is_volatile || matches!(plan.purpose, Purpose::Rows { .. });
        if let Some(kept) =
            results.borrow().get(id).cloned().flatten().filter(|kept| may_reuse && is_fresh(kept))
        {
            return Ok(kept);
        }
        self.check_interrupt()?;
        let mut rows = Rows::new(plan.width);
        produce(&plan.body, wanted, Env { row: &[], outer: args, ..*self }, &mut |batch| {
            rows.push(batch, *self).map(|()| rows.len() < wanted)
        })?;
        let kept = Arc::new(Kept {
            args: args.iter().map(Datum::to_value).collect(),
            rows,
            shortcut: OnceLock::new(),
        });
        let mut results = results.borrow_mut();
        results.resize(self.nesteds.plans.len(), None);
        Ok(Arc::clone(results[id].insert(kept)))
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
                match kept.rows.len() {
                    0 => Ok(Datum::Null),
                    1 => Ok(kept.rows.reader().row(0, arena)?[*column as usize]),
                    _ => Err(errors::several_subquery_rows()),
                }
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
        _ => env.result(call.id, &args, ALL)?.rows.give(env, out).map(drop),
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
