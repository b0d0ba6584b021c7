//! Runs plans.
//!
//! Operators push batches of rows upwards. A batch is a slice of values, row after row, that lasts
//! only for the call, so an operator that keeps a row copies it and accounts for the copy.

mod aggregate;
pub(crate) mod assign;
mod backlog;
mod choose;
mod decoder;
mod distinct;
mod export;
mod feed;
mod generator;
mod insert;
mod join;
mod key_table;
mod load;
mod locking_scan;
mod measure;
mod memo;
mod modify;
mod nested;
mod operators;
mod parallel;
mod quantified;
mod ranges;
mod scan;
mod select;
mod sets;
mod sieve;
mod sort;
mod spill;
mod triggered;
mod window;
mod write;

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use bumpalo::Bump;
use varve_expr::Context;
use varve_store::{Progress, Reads, Transaction};
use varve_types::{Datum, Result};

pub(crate) use backlog::Backlog;
pub(crate) use choose::{FETCH_COST, SEEK_COST, choose, estimate};
pub(crate) use export::Export;
pub(crate) use measure::{Measure, Measures};
pub(crate) use nested::Nesteds;
pub(crate) use operators::{limit_of, row_count};
pub(crate) use parallel::driver;
pub(crate) use write::RowWriter;

use crate::bind::OnDuplicate;
use crate::connection::Counter;
use crate::outcome::{Outcome, RowSink};
use crate::plan::{Action, Node, Plan};
use crate::session::State;
use aggregate::Layout;
use distinct::Rule;
use feed::Feed;

/// A batch is passed on when it has this many rows, or this many bytes.
const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 128 << 10;

/// For `wanted`, when the consumer may take every row.
pub(crate) const ALL: usize = usize::MAX;

/// Takes a batch, and says whether it wants more.
type Consumer<'c> = &'c mut dyn FnMut(&[Datum<'_>]) -> Result<bool>;

/// Where an operator is run.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a, 't> {
    pub state: &'a State,
    pub params: &'a [Datum<'a>],
    nesteds: &'a Nesteds<'a>,
    /// Present while tables may be read.
    reads: Option<&'a Reads<'t>>,
    /// Present while no table is being read, if a stored function may want to write.
    idle: Option<&'a RefCell<&'t mut Transaction>>,
    locks_gaps: bool,
    calls_functions: bool,
    /// On the right side of a join, the row of the left. Otherwise empty.
    row: &'a [Datum<'a>],
    /// In a nested query, its arguments.
    outer: &'a [Datum<'a>],
}

impl<'a> Env<'a, '_> {
    pub fn new(state: &'a State, params: &'a [Datum<'a>], nesteds: &'a Nesteds<'a>) -> Self {
        Self {
            state,
            params,
            nesteds,
            reads: None,
            idle: None,
            locks_gaps: false,
            calls_functions: false,
            row: &[],
            outer: &[],
        }
    }

    #[inline]
    pub fn context<'b>(&'b self, arena: &'b Bump) -> Context<'b> {
        Context { nesting: self, ..self.state.context(self.params, arena) }
    }

    #[inline]
    fn reading<'b, 't>(self, reads: &'b Reads<'t>) -> Env<'b, 't>
    where
        'a: 'b,
    {
        let Self { state, params, nesteds, locks_gaps, calls_functions, row, outer, .. } = self;
        Env {
            state,
            params,
            nesteds,
            reads: Some(reads),
            idle: None,
            locks_gaps,
            calls_functions,
            row,
            outer,
        }
    }

    /// For a stored function's query, which reads as the statement around it does.
    pub fn borrowing<'b, 't>(self, reads: &'b Reads<'t>) -> Env<'b, 't>
    where
        'a: 'b,
    {
        Env { locks_gaps: reads.locks_gaps(), ..self.reading(reads) }
    }

    fn lending<'b, 't>(self, transaction: &'b RefCell<&'t mut Transaction>) -> Env<'b, 't>
    where
        'a: 'b,
    {
        let Self { state, params, nesteds, locks_gaps, calls_functions, row, outer, .. } = self;
        Env {
            state,
            params,
            nesteds,
            reads: None,
            idle: Some(transaction),
            locks_gaps,
            calls_functions,
            row,
            outer,
        }
    }

    /// Runs a statement's reading phase, in which its stored functions can write.
    #[inline]
    fn read<T>(self, transaction: &mut Transaction, work: impl FnOnce(Env<'_, '_>) -> T) -> T {
        match self.calls_functions {
            true => transaction.lending_reads(|reads| work(self.reading(reads))),
            false => work(self.reading(&transaction.reads())),
        }
    }

    #[inline]
    fn check_interrupt(&self) -> Result<()> {
        if self.nesteds.assisting.is_some_and(|it| it.is_abandoned.load(Relaxed)) {
            return Err(varve_store::query_interrupted());
        }
        self.state.connection.signal.check()
    }

    #[inline]
    fn count_read(&self, entries: usize) {
        self.nesteds.entries_read.update(|read| read + entries as u64);
        self.state.connection.counters.add_shared(Counter::RowsRead, entries);
    }

    #[inline]
    fn progress(&self) -> &Progress {
        self.state.connection.signal.progress()
    }
}

/// `transaction` is present if the plan has tables or functions, and has locked the tables' definitions.
#[inline]
pub(crate) fn run(
    plan: &Plan,
    mut env: Env<'_, '_>,
    mut transaction: Option<&mut Transaction>,
    sink: &mut dyn RowSink,
) -> Result<Outcome> {
    let (state, counters) = (env.state, &env.state.connection.counters);
    state
        .diagnostics
        .set_strict((plan.writes() || plan.assigns) && !plan.ignores && state.settings.sql_mode.is_strict());
    env.locks_gaps = transaction.as_ref().map_or(env.locks_gaps, |it| it.isolation().is_repeatable());
    if !state.programs.are_running() {
        state.has_tables.set(!plan.tables.is_empty());
    }
    if let Some(invoker) = &plan.invoker {
        state.begin_invoking(invoker);
        env.calls_functions = !invoker.functions.is_empty();
        transaction.iter_mut().for_each(|it| it.expect_inner_statements());
    }
    match (&plan.action, transaction) {
        (Action::Select(select), transaction) => {
            counters.add(Counter::Select);
            match transaction {
                Some(transaction) if plan.tables.is_empty() => {
                    select::run(select, env.lending(&transaction.into()), sink)
                }
                Some(transaction) => env.read(transaction, |env| select::run(select, env, sink)),
                None => select::run(select, env, sink),
            }
        }
        (Action::Insert(insert), Some(transaction)) if let Some(load) = &insert.load => {
            counters.add(Counter::Load);
            load::run((insert, load), plan, env, transaction, sink)
        }
        (Action::Insert(insert), Some(transaction)) => {
            counters.add(match (&insert.on_duplicate, &insert.query) {
                (OnDuplicate::Replace, None) => Counter::Replace,
                (OnDuplicate::Replace, Some(_)) => Counter::ReplaceSelect,
                (_, None) => Counter::Insert,
                (_, Some(_)) => Counter::InsertSelect,
            });
            insert::run(insert, plan, env, transaction)
        }
        (Action::Update(change) | Action::Delete(change), _)
            if change.is_unbounded && state.settings.safe_updates =>
        {
            Err(crate::errors::unsafe_update())
        }
        (Action::Update(change), Some(transaction)) => {
            counters.add(Counter::Update);
            modify::update(change, plan.ignores, env, transaction)
        }
        (Action::Delete(change), Some(transaction)) => {
            counters.add(Counter::Delete);
            modify::delete(change, plan.ignores, env, transaction)
        }
        (_, None) => unreachable!("a change has a table, and so a transaction"),
    }
}

/// Gives `node`'s rows to `out`, in batches that are never empty, until `out` wants no more. `wanted`
/// is the most that `out` will use: a hint, which lets a scan read, and a sort keep, no more than that.
#[inline]
fn produce(node: &Node, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    produce_from(node, wanted, env, Feed::default(), out)
}

/// As [`produce`], with word for the scan that drives `node`.
#[inline]
fn produce_from(
    node: &Node,
    wanted: usize,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    if env.nesteds.measures.is_none() {
        return operate(node, wanted, env, feed, out);
    }
    let is_new_run = feed.portion.is_none_or(|portion| portion.is_first);
    env.nesteds.measure(node, is_new_run, out, |out| operate(node, wanted, env, feed, out))
}

fn operate(node: &Node, wanted: usize, env: Env<'_, '_>, feed: Feed<'_>, out: Consumer<'_>) -> Result<()> {
    match node {
        Node::OneRow { width } if env.row.is_empty() => out(&vec![Datum::Null; *width]).map(drop),
        Node::OneRow { .. } => out(env.row).map(drop),
        Node::Scan(scan) => scan::run(scan, wanted, env, feed, out),
        Node::Choose(alternatives) => {
            // The choice was made once for all the portions.
            let chosen =
                feed.portion.and_then(|portion| alternatives.iter().find(|it| it.is_just(portion.scan)));
            let chosen = chosen.map_or_else(|| choose(alternatives, wanted, env), Ok)?;
            produce_from(&chosen.root, wanted, env, feed, out)
        }
        Node::Switch(switch) => nested::switch(switch, wanted, env, out),
        Node::Parallel(_) => parallel::run(node, wanted, env, None, &mut |batch, _| out(batch)),
        Node::Gate { condition, input } => {
            let is_open = feed.portion.is_some_and(|portion| !portion.is_first)
                || condition.is_true(env.row, &env.context(&crate::arena::Arena::new()))?;
            if is_open { produce_from(input, wanted, env, feed, out) } else { Ok(()) }
        }
        Node::Call(call) => nested::rows(call, wanted, env, out),
        Node::Derived { call, slots, width, .. } => {
            nested::derived(call, slots.clone(), *width, wanted, env, out)
        }
        Node::JsonTable(table) => table.produce(&env.context(&crate::arena::Arena::new()), out),
        Node::System(scan) => scan.produce(env.outer, env.state, out),
        Node::Values(rows) => sets::values(rows, env, out),
        Node::Loop { left, right, width, kind } => {
            join::by_loop((left, right), *width, *kind, wanted, env, feed, out)
        }
        Node::Hash(hash) => join::by_hash(hash, env, feed, out),
        Node::Filter { input, width, condition } => {
            operators::filter(input, *width, condition, env, feed, out)
        }
        Node::Aggregate { input, width, grouping, carried, is_ordered } => {
            aggregate::run(input, Layout { grouping, width: *width, carried }, *is_ordered, env, out)
        }
        Node::Window { input, width, window } => window::run(input, *width, window, env, out),
        Node::Project { input, width, outputs } => {
            operators::project(input, *width, outputs, wanted, env, feed, out)
        }
        Node::Distinct { input, width, keys } => {
            distinct::run((input, None), *width, keys, Rule::default(), env, out)
        }
        Node::Sort { input, width, order } => sort::run(input, *width, order, wanted, env, out),
        Node::Limit { input, width, limit } => {
            let (offset, count) = limit_of(limit, env)?;
            operators::limit(input, *width, offset, count.min(wanted), env, out)
        }
        Node::Append(inputs) => sets::append(inputs, wanted, env, out),
        Node::Match { left, right, keys, keeps_common, all } => distinct::run(
            (left, Some(right)),
            keys.len(),
            keys,
            Rule { keeps_common: *keeps_common, all: *all },
            env,
            out,
        ),
        Node::Recursive(recursion) => sets::recursive(recursion, env, out),
        Node::LastRound(id) => sets::last_round(*id, env, out),
    }
}

/// As [`produce`], and says whether `out` still wants more.
fn produce_part(node: &Node, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool> {
    let mut wants_more = true;
    produce(node, wanted, env, &mut |batch| out(batch).inspect(|more| wants_more = *more))?;
    Ok(wants_more)
}
