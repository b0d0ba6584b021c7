//! Runs nested queries. Each keeps its last result, which serves again while its arguments stay the same.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use varve_expr::Nesting;
use varve_types::{Datum, Result, Value};

use super::join::JoinTable;
use super::measure::Measures;
use super::memo::Memo;
use super::quantified::{self, Shortcut};
use super::spill::Rows;
use super::{ALL, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::{Call, Nested, Purpose};
use crate::errors;
use crate::plan::{Node, Switch};
use crate::session::Loan;

/// The nested queries of one execution, and all else that it keeps from one run of an operator to the next.
pub(crate) struct Nesteds<'a> {
    plans: &'a [Nested<Node>],
    results: RefCell<Vec<Option<Arc<Kept>>>>,
    own_common: Common,
    /// Present on a thread that assists the statement.
    pub(super) assisting: Option<Assisting<'a>>,
    /// The last round of each recursive query under way.
    pub(super) rounds: RefCell<Vec<(usize, Rc<Rows>)>>,
    /// By this thread.
    pub(super) entries_read: Cell<u64>,
    /// For EXPLAIN ANALYZE.
    pub measures: Option<RefCell<Measures>>,
}

/// What all the statement's threads share.
#[derive(Default)]
pub(super) struct Common {
    /// Of the queries that have no arguments.
    results: Memo<Kept>,
    /// Of the hash joins whose right side is the same each time.
    pub tables: Memo<JoinTable>,
    /// For each [`Node::Switch`], how many entries its first way has read.
    spent: Memo<AtomicU64>,
}

#[derive(Clone, Copy)]
pub(super) struct Assisting<'a> {
    plans: &'a [Nested<Node>],
    common: &'a Common,
    is_measured: bool,
    /// No more is wanted of the thread.
    pub is_abandoned: &'a AtomicBool,
}

struct Kept {
    args: Vec<Value>,
    rows: Rows,
    shortcut: OnceLock<Shortcut>,
}

impl<'a> Nesteds<'a> {
    #[inline]
    pub fn new(plans: &'a [Nested<Node>]) -> Self {
        let (results, own_common, rounds, entries_read) = Default::default();
        Self { plans, results, own_common, assisting: None, rounds, entries_read, measures: None }
    }

    pub(super) fn for_assistants(&'a self, is_abandoned: &'a AtomicBool) -> Assisting<'a> {
        Assisting {
            plans: self.plans,
            common: self.common(),
            is_measured: self.measures.is_some(),
            is_abandoned,
        }
    }

    pub(super) fn of_assistant(assisting: Assisting<'a>) -> Self {
        let measures = assisting.is_measured.then(RefCell::default);
        Self { assisting: Some(assisting), measures, ..Self::new(assisting.plans) }
    }

    pub(super) fn common(&self) -> &Common {
        self.assisting.map_or(&self.own_common, |it| it.common)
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
        let run = || {
            let mut rows = Rows::new(plan.width);
            produce(&plan.body, wanted, Env { row: &[], outer: args, ..*self }, &mut |batch| {
                rows.push(batch, *self).map(|()| rows.len() < wanted)
            })?;
            Ok(Kept { args: args.iter().map(Datum::to_value).collect(), rows, shortcut: OnceLock::new() })
        };
        let kept = match may_reuse && args.is_empty() {
            true => self.nesteds.common().results.get_or_make(plan, *self, run)?,
            false => run()?.into(),
        };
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

pub(super) fn switch(switch: &Switch, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    let spent = env.nesteds.common().spent.get_or_make(switch, env, || Ok(AtomicU64::new(0)))?;
    if spent.load(Relaxed) >= switch.entries {
        return produce(&switch.later, wanted, env, out);
    }
    let before = env.nesteds.entries_read.get();
    produce(&switch.first, wanted, env, out)?;
    spent.fetch_add(env.nesteds.entries_read.get() - before, Relaxed);
    Ok(())
}
