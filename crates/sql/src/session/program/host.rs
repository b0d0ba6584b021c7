//! Where a program's statements run.

use std::mem::replace;

use varve_store::ProgramDef;
use varve_syntax::ast::{ProgramStatement, Statement};
use varve_types::{Error, Result};

use super::Loan;
use crate::arena::Arena;
use crate::bind::Dialect;
use crate::errors;
use crate::exec::Nesteds;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::session::transaction::TransactionControl;
use crate::session::{Session, State};

/// How much stack the programs under way may have used. A worker has room besides for the statement around
/// them, and for the one inside them.
const MAX_STACK_BYTES: usize = 5 << 20;

pub(in crate::session) enum Host<'h, 't> {
    Session(&'h mut Session),
    /// Inside another statement.
    Inner(&'h mut State, Loan<'h, 't>),
}

/// How a plan gets at its tables.
pub(in crate::session) enum Access<'a, 't> {
    Own(&'a mut TransactionControl),
    Lent(Loan<'a, 't>),
}

#[inline(never)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Host<'_, '_> {
    pub fn state(&self) -> &State {
        match self {
            Self::Session(session) => &session.state,
            Self::Inner(state, _) => state,
        }
    }

    pub fn state_mut(&mut self) -> &mut State {
        match self {
            Self::Session(session) => &mut session.state,
            Self::Inner(state, _) => state,
        }
    }

    /// Every procedure, function and trigger is entered and left here. `work` runs under the program's own database,
    /// `sql_mode` and character sets, and as its definer if it asks for that.
    pub fn within<T>(
        &mut self,
        program: &ProgramDef,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let state = self.state_mut();
        let invoker = state.identity_of(program)?.map(|definer| replace(&mut state.identity, definer));
        let stack_base = state.programs.running.stack_base;
        state.programs.running.stack_base = stack_base.or_else(|| Some(stack_position()));
        let database = state.database.replace(program.database.clone());
        let settings = &mut state.settings;
        let outside = (
            replace(&mut settings.sql_mode, program.sql_mode),
            replace(&mut settings.client_charset, program.client_collation.charset()),
            replace(&mut settings.collation, program.collation),
        );
        let result = work(self);
        let state = self.state_mut();
        (state.settings.sql_mode, state.settings.client_charset, state.settings.collation) = outside;
        (state.database, state.programs.running.stack_base) = (database, stack_base);
        invoker.into_iter().for_each(|invoker| state.identity = invoker);
        result
    }

    /// Bounds recursion of every kind: of blocks, handlers, calls and triggers.
    pub fn check_stack(&self) -> Result<()> {
        match self.state().programs.running.stack_base.map(|base| base.abs_diff(stack_position())) {
            Some(used) if used > MAX_STACK_BYTES => Err(errors::programs_too_deep(used)),
            _ => Ok(()),
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Session(session) => session.dialect(),
            Self::Inner(state, _) => Dialect {
                name_space: state.name_space,
                ..Dialect::of(&state.settings, state.programs.running.locks_plain_reads)
            },
        }
    }

    /// Gives `None`, having done nothing, if the schema has changed since the plan was made.
    pub fn run_plan(
        &mut self,
        plan: &Plan,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        let (state, access) = match self {
            Self::Session(session) => (&session.state, Access::Own(&mut session.transactions)),
            Self::Inner(state, loan) => (&**state, Access::Lent(loan.again())),
        };
        let outcome =
            Session::run_with(state, access, plan, params, &Nesteds::new(&plan.nested), &Arena::new(), sink)?;
        outcome.map(|outcome| self.settled(outcome)).transpose()
    }

    /// Runs a statement that has no plan.
    pub fn dispatch(
        &mut self,
        statement: &Statement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let what = match (&mut *self, statement) {
            (Self::Session(session), _) => {
                return session
                    .dispatch(statement, sql, params, sink)
                    .and_then(|outcome| self.settled(outcome));
            }
            (Self::Inner(state, _), Statement::Program(it)) if let ProgramStatement::Call(call) = &**it => {
                state.clear_warnings();
                return self.call(call, sql, params, sink);
            }
            (_, Statement::Set(_) | Statement::SetTransaction(_)) => "SET of a system variable",
            (_, Statement::Temporary(_)) => "CREATE or DROP of a temporary table",
            (_, Statement::Kill { .. }) => "KILL",
            (_, Statement::ResourceGroup(_)) => "SET RESOURCE GROUP",
            _ => "savepoints",
        };
        Err(Error::unsupported(format_args!("{what} in a stored function or trigger")))
    }

    /// The next statement cannot start before this one's commit is done.
    fn settled(&self, mut outcome: Outcome) -> Result<Outcome> {
        if let Some(commit) = outcome.commit.take() {
            self.state().store().blocking(|| commit.wait())?;
        }
        Ok(outcome)
    }
}
