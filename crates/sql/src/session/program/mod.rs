//! Runs stored programs, and the statements that go with them: CALL, SIGNAL, GET DIAGNOSTICS and dynamic SQL.
//!
//! A program's variables are the parameters of its statements, whose plans are in the cache that all sessions
//! share. A procedure's statements run in the session as the client's own would. A trigger or a function starts
//! in the middle of another statement, so it gets a [`State`] of its own, and borrows the transaction.

mod call;
mod compiled;
mod conditions;
mod dynamic;
mod fragments;
mod frame;
mod host;
mod inner;
mod interpreter;
mod sinks;
mod trigger;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use varve_store::{Routine, RoutineKind};
use varve_syntax::ast::{ProgramStatement, TableName};
use varve_types::Result;

pub(crate) use compiled::Program;
pub(super) use host::{Access, Host};
pub(crate) use inner::{FunctionCall, Invoker, Loan};
pub(crate) use trigger::Triggers;

use super::{Session, State};
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::{errors, show};

/// What a session knows of its programs.
#[derive(Default)]
pub(crate) struct Programs {
    running: Running,
    /// The ids that PREPARE has given names to, which are in lower case.
    named_statements: HashMap<String, u32>,
    /// Those of them that EXECUTE is running.
    executing: Vec<u32>,
    /// Of the last statement that could start a trigger or a function.
    invoker: RefCell<Option<Arc<Invoker>>>,
    /// The state that the last trigger or function had, for the next.
    spare: RefCell<Option<Box<State>>>,
}

/// The programs under way.
#[derive(Clone, Default)]
struct Running {
    /// Where the stack stood when the outermost began.
    stack_base: Option<usize>,
    routines: Vec<Arc<Routine>>,
    /// "trigger" or "function", inside a statement.
    inside: Option<&'static str>,
    /// The numbers of the tables that the statements around these name.
    busy_tables: Vec<u32>,
    locks_plain_reads: bool,
    /// The session around them holds the global read lock.
    is_under_read_lock: bool,
}

impl Programs {
    #[inline]
    pub fn are_under_read_lock(&self) -> bool {
        self.running.is_under_read_lock
    }

    #[inline]
    pub fn are_running(&self) -> bool {
        self.running.stack_base.is_some()
    }
}

impl State {
    pub fn routine_named(&self, kind: RoutineKind, name: &TableName<'_>) -> Result<Arc<Routine>> {
        let database = self.or_current(name.database.as_deref())?;
        let found =
            self.store().catalog().database(database).and_then(|it| it.routine(kind, &name.name).cloned());
        found.ok_or_else(|| errors::unknown_routine(kind.name(), format_args!("{database}.{}", name.name)))
    }
}

impl Session {
    pub(super) fn program_statement(
        &mut self,
        statement: &ProgramStatement<'_>,
        sql: &[u8],
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        match statement {
            ProgramStatement::Prepare { name, text } => self.prepare_named(name, text),
            ProgramStatement::Execute { name, arguments } => self.execute_named(name, arguments, sink),
            ProgramStatement::Deallocate(name) => self.deallocate(name),
            ProgramStatement::Call(call) => Host::Session(self).call(call, sql, params, sink),
            ProgramStatement::Signal(signal) => conditions::signal(signal, None, params, &self.state),
            ProgramStatement::GetDiagnostics(get) => conditions::get(get, None, params, &self.state, sink),
            ProgramStatement::Show(listing, filter) => {
                show::programs::list(listing, filter.as_ref(), params, &self.state)?.send(sink)
            }
            ProgramStatement::Define(definition) => {
                let admission = self.admit_shared_definition()?;
                let outcome = self
                    .schema_change(self.state.statement_note(sql)?, admission)?
                    .define_program(definition);
                self.relock_tables().and(outcome)
            }
        }
    }
}
