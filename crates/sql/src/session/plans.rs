//! Runs plans, within their privileges, their time limit and a transaction.

use std::time::Duration;

use bumpalo::Bump;
use varve_syntax::ast::{ExplainFormat, Statement};
use varve_types::Result;

use super::program::Access;
use super::{Session, State};
use crate::arena::Arena;
use crate::bind::Arguments;
use crate::exec::{Env, Nesteds};
use crate::listing::Listing;
use crate::outcome::{Discard, Outcome, RowSink};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::{exec, explain};

impl Session {
    pub(super) fn plan_and_run(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        loop {
            let plan = Plan::build(statement, Arguments::new(sql, params, self.dialect(), &self.state))?;
            if let Some(outcome) = self.run_plan(&plan, params, &Arena::new(), sink)? {
                break Ok(outcome);
            }
        }
    }

    /// Gives `None`, having done nothing, if the schema has changed since the plan was made.
    #[inline]
    pub(super) fn run_plan(
        &mut self,
        plan: &Plan,
        params: &[Param<'_>],
        arena: &Bump,
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        let (state, access) = (&self.state, Access::Own(&mut self.transactions));
        let run = || Self::run_with(state, access, plan, params, &Nesteds::new(&plan.nested), arena, sink);
        match plan.time_limit.unwrap_or(state.settings.max_execution_time) {
            limit @ 1.. if !plan.writes() && !state.programs.are_running() => {
                state.connection.signal.within(Duration::from_millis(limit), run)
            }
            _ => run(),
        }
    }

    /// Every plan is run from here: the client's own, and those of stored programs.
    #[inline]
    pub(super) fn run_with(
        state: &State,
        access: Access<'_, '_>,
        plan: &Plan,
        params: &[Param<'_>],
        nesteds: &Nesteds<'_>,
        arena: &Bump,
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        state.authorize(&plan.needs)?;
        let env =
            Env::new(state, arena.alloc_slice_fill_iter(params.iter().map(|param| param.value)), nesteds);
        if plan.tables.is_empty() && plan.invoker.is_none() {
            return exec::run(plan, env, None, sink).map(Some);
        }
        state.instance.check_open()?;
        let transactions = match access {
            Access::Own(transactions) => transactions,
            Access::Lent(loan) => return loan.run(plan, env, sink),
        };
        transactions.statement(
            &state.settings,
            (plan.needs_write_access, plan.writes() || plan.invoker.is_some()),
            |transaction| {
                if plan.needs_write_access {
                    state.admit_change(plan, transaction)?;
                }
                if !transaction.use_tables(&plan.tables, || plan.targets())? {
                    return Ok(None);
                }
                exec::run(plan, env, Some(transaction), sink).map(Some)
            },
        )
    }

    pub(super) fn explain(
        &mut self,
        statement: &Statement<'_>,
        format: ExplainFormat,
        sql: &[u8],
        params: &[Param<'_>],
    ) -> Result<Listing> {
        loop {
            let plan = Plan::build(statement, Arguments::new(sql, params, self.dialect(), &self.state))?;
            self.state.authorize_explaining(&plan)?;
            let mut nesteds = Nesteds::new(&plan.nested);
            if format == ExplainFormat::Analyze {
                if plan.writes() {
                    return Err(varve_types::Error::unsupported(
                        "EXPLAIN ANALYZE of a statement that changes rows",
                    ));
                }
                nesteds.measures = Some(Default::default());
                let access = Access::Own(&mut self.transactions);
                if Self::run_with(&self.state, access, &plan, params, &nesteds, &Arena::new(), &mut Discard)?
                    .is_none()
                {
                    continue;
                }
            }
            let values: Vec<_> = params.iter().map(|param| param.value).collect();
            let env = Env::new(&self.state, &values, &nesteds);
            return match format {
                ExplainFormat::Table => explain::table(&plan, env),
                _ => explain::tree(
                    &plan,
                    env,
                    nesteds.measures.as_ref().map(|measures| measures.borrow()).as_deref(),
                ),
            };
        }
    }
}
