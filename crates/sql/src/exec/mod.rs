//! Runs plans.
//!
//! Operators push batches of rows upwards. A batch is a slice of values, row after row, that lasts
//! only for the call, so an operator that keeps a row copies it and accounts for the copy.

mod aggregate;
pub(crate) mod assign;
mod choose;
mod insert;
mod modify;
mod operators;
mod ranges;
mod scan;
mod sort;

use bumpalo::Bump;
use varve_expr::Context;
use varve_store::{Reads, Transaction};
use varve_types::{Datum, Result};

pub(crate) use choose::{choose, estimate};
pub(crate) use operators::{limit_of, row_count};

use crate::connection::Counter;
use crate::outcome::{Outcome, RowSink};
use crate::plan::{Action, Node, Plan};
use crate::session::State;

/// A batch is passed on when it has this many rows, or this many bytes.
const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 128 << 10;

/// For `wanted`, when the consumer may take every row.
pub(crate) const ALL: usize = usize::MAX;

/// Takes a batch, and says whether it wants more.
type Consumer<'c> = &'c mut dyn FnMut(&[Datum<'_>]) -> Result<bool>;

/// One execution of a plan.
#[derive(Clone, Copy)]
pub(crate) struct Env<'a, 't> {
    pub state: &'a State,
    pub params: &'a [Datum<'a>],
    /// Present if the plan has tables.
    pub reads: Option<&'a Reads<'t>>,
}

impl<'a> Env<'a, '_> {
    #[inline]
    fn context<'b>(&self, arena: &'b Bump) -> Context<'b>
    where
        'a: 'b,
    {
        self.state.context(self.params, arena)
    }

    #[inline]
    fn check_interrupt(&self) -> Result<()> {
        self.state.connection.signal.check()
    }
}

/// `transaction` is present if the plan has tables, and has locked their definitions.
#[inline]
pub(crate) fn run(
    plan: &Plan,
    params: &[Datum<'_>],
    state: &State,
    transaction: Option<&mut Transaction>,
    sink: &mut dyn RowSink,
) -> Result<Outcome> {
    let (env, counters) = (Env { state, params, reads: None }, &state.connection.counters);
    state.diagnostics.set_strict(plan.writes() && !plan.ignores && state.settings.sql_mode.is_strict());
    match (&plan.action, transaction) {
        (Action::Select { rows, columns, has_limit }, transaction) => {
            counters.add(Counter::Select);
            let reads = transaction.map(Transaction::reads);
            let env = Env { reads: reads.as_ref(), ..env };
            let wanted = if *has_limit {
                ALL
            } else {
                usize::try_from(state.settings.sql_select_limit).unwrap_or(ALL)
            };
            let (width, mut sent) = (columns.len(), 0);
            // The columns wait for the first row, so that an early error is all that the client gets.
            operators::limit(rows, width, 0, wanted, env, &mut |batch| {
                if sent == 0 {
                    sink.columns(columns)?;
                }
                sent += batch.len() / width;
                sink.rows(width, batch).map(|()| true)
            })?;
            if sent == 0 {
                sink.columns(columns)?;
            }
            state.found_rows.set(sent as u64);
            Ok(Outcome::rows())
        }
        (Action::Insert(insert), Some(transaction)) => {
            counters.add(Counter::Insert);
            insert::run(insert, plan.ignores, env, transaction)
        }
        (Action::Update { rows, assignments }, Some(transaction)) => {
            counters.add(Counter::Update);
            modify::update(&plan.tables[0], rows, assignments, plan.ignores, env, transaction)
        }
        (Action::Delete { rows }, Some(transaction)) => {
            counters.add(Counter::Delete);
            modify::delete(&plan.tables[0], rows, env, transaction)
        }
        (_, None) => unreachable!("a change has a table, and so a transaction"),
    }
}

/// Gives `node`'s rows to `out`, in batches that are never empty. `wanted` is the most that `out`
/// will use: a hint, which lets a scan read, and a sort keep, no more than that.
fn produce(node: &Node, wanted: usize, env: Env<'_, '_>, out: Consumer<'_>) -> Result<()> {
    match node {
        Node::OneRow { width } => out(&vec![Datum::Null; *width]).map(drop),
        Node::Scan(scan) => scan::run(scan, wanted, env, out),
        Node::Choose(alternatives) => produce(&choose(alternatives, wanted, env)?.root, wanted, env, out),
        Node::Filter { input, width, condition } => operators::filter(input, *width, condition, env, out),
        Node::Aggregate { input, width, grouping, carried } => {
            aggregate::run(input, *width, grouping, carried, env, out)
        }
        Node::Project { input, width, outputs } => {
            operators::project(input, *width, outputs, wanted, env, out)
        }
        Node::Distinct { input, width, keys } => operators::distinct(input, *width, keys, env, out),
        Node::Sort { input, width, order } => sort::run(input, *width, order, wanted, env, out),
        Node::Limit { input, width, limit } => {
            let (offset, count) = limit_of(limit, env)?;
            operators::limit(input, *width, offset, count.min(wanted), env, out)
        }
    }
}
