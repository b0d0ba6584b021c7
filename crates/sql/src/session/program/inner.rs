//! Triggers and functions, which run inside another statement.

use std::sync::Arc;

use varve_store::{Reads, Routine, Transaction, View};
use varve_types::access::AccountName;
use varve_types::temporal::Clock;
use varve_types::{Datum, Error, Level, Result, SqlType, Value};

use super::frame::Frame;
use super::host::Host;
use super::{Program, interpreter};
use crate::errors;
use crate::exec::{self, Env};
use crate::outcome::{Discard, Outcome, RowSink};
use crate::plan::Plan;
use crate::session::State;

/// What programs need to know of the statement that starts them.
pub(crate) struct Invoker {
    /// The numbers of the tables that it names, which they may not change.
    pub tables: Vec<u32>,
    pub functions: Vec<FunctionCall>,
    pub locks_plain_reads: bool,
}

pub(crate) struct FunctionCall {
    pub routine: Arc<Routine>,
    pub argument_types: Vec<SqlType>,
    /// Who calls it, if not the session: the definer of the view that names it.
    pub caller: Option<AccountName>,
    /// The view in the statement's own text through which it is reached.
    pub view: Option<Arc<View>>,
}

/// What a statement lends them of its transaction.
pub(crate) enum Loan<'a, 't> {
    Whole(&'a mut Transaction),
    /// It has scans open.
    Reads(&'a Reads<'t>),
}

impl<'t> Loan<'_, 't> {
    pub(super) fn again(&mut self) -> Loan<'_, 't> {
        match self {
            Self::Whole(transaction) => Loan::Whole(transaction),
            Self::Reads(reads) => Loan::Reads(reads),
        }
    }

    /// As in MySQL, what a failed statement has written is undone only if the outermost statement fails too.
    pub(in crate::session) fn run(
        self,
        plan: &Plan,
        env: Env<'_, '_>,
        sink: &mut dyn RowSink,
    ) -> Result<Option<Outcome>> {
        let running = &env.state.programs.running;
        if let Some(busy) = plan.targets().find(|table| running.busy_tables.contains(&table.def().id)) {
            return Err(errors::table_in_use(&busy.def().name));
        }
        match self {
            Self::Reads(reads) if plan.writes() || reads.has_lent() => {
                reads.lend(|transaction| Loan::Whole(transaction).run(plan, env, sink)).unwrap_or_else(|| {
                    Err(Error::unsupported("a stored function that changes rows in this place"))
                })
            }
            Self::Reads(reads) => {
                for table in &plan.tables {
                    if !reads.use_table(table)? {
                        return Ok(None);
                    }
                }
                exec::run(plan, env.borrowing(reads), None, sink).map(Some)
            }
            Self::Whole(transaction) => {
                if plan.needs_write_access && transaction.is_read_only {
                    return Err(errors::read_only_transaction());
                }
                if plan.needs_write_access {
                    env.state.admit_change(plan, transaction)?;
                }
                if let Some(table) = plan.targets().find(|table| transaction.has_locked_for_reading(table)) {
                    return Err(errors::locked_for_reading(&table.def().name));
                }
                if !transaction.use_tables(&plan.tables, || plan.targets())? {
                    return Ok(None);
                }
                exec::run(plan, env, Some(transaction), sink).map(Some)
            }
        }
    }
}

impl State {
    /// Comes before a plan that has triggers or functions is run.
    pub fn begin_invoking(&self, invoker: &Arc<Invoker>) {
        self.programs.invoker.replace(Some(Arc::clone(invoker)));
    }

    /// Calls one of the running statement's functions.
    pub fn call_function(&self, id: u32, args: &[Datum<'_>], loan: Loan<'_, '_>) -> Result<Value> {
        let invoker = self.programs.invoker.borrow().clone().expect("a plan with a function has an invoker");
        let FunctionCall { routine, argument_types, caller, view } = &invoker.functions[id as usize];
        if self.programs.running.routines.iter().any(|running| Arc::ptr_eq(running, routine)) {
            return Err(errors::recursive_function());
        }
        let (def, mut frame) = (&routine.def().program, Frame::new(Program::of(routine)?, self));
        for (parameter, (arg, ty)) in args.iter().zip(argument_types).enumerate() {
            frame.assign(parameter, *arg, ty, self)?;
        }
        self.inside("function", loan, |host| {
            if let Some(caller) = caller {
                host.state_mut().identity = self.identity_of_definer(caller)?;
            }
            host.state_mut().programs.running.routines.push(Arc::clone(routine));
            interpreter::run(def, &mut frame, host, &mut Discard)?;
            host.state()
                .diagnostics
                .warnings()
                .into_iter()
                .for_each(|it| self.diagnostics.push(it.level, it.error));
            Ok(())
        })
        .map_err(|error| match view {
            Some(view) if errors::is_denial(&error) => {
                errors::invalid_view(&view.def().database, &view.def().name)
            }
            _ => error,
        })?;
        let result = frame.program.variables.len() - 1;
        if frame.is_assigned(result) {
            Ok(frame.take(result))
        } else {
            Err(errors::ended_without_return(&def.name))
        }
    }

    /// Runs `work` as a "trigger" or a "function" of the statement under way. Only what it does to tables, user
    /// variables and named locks outlasts it.
    pub(super) fn inside(
        &self,
        kind: &'static str,
        mut loan: Loan<'_, '_>,
        work: impl FnOnce(&mut Host<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let fresh =
            || State::new(Arc::clone(&self.instance), Arc::clone(&self.connection), self.settings.clone());
        let mut inner = self.programs.spare.take().unwrap_or_else(|| Box::new(fresh()));
        inner.inherit(self, kind);
        let exchange = |inner: &State| {
            self.user_variables.swap(&inner.user_variables);
            self.named_locks.swap(&inner.named_locks);
        };
        exchange(&inner);
        let result = work(&mut Host::Inner(&mut inner, loan.again()));
        exchange(&inner);
        if result.is_err() {
            let earlier_errors =
                inner.diagnostics.warnings().into_iter().filter(|it| it.level == Level::Error);
            earlier_errors.for_each(|it| self.diagnostics.push(it.level, it.error));
        }
        self.programs.spare.replace(Some(inner));
        result.map_err(Error::beyond_ignore)
    }

    /// Takes all that a trigger or a function sees of its session.
    fn inherit(&mut self, outer: &Self, kind: &'static str) {
        self.settings.clone_from(&outer.settings);
        self.settings.timestamp = Some(outer.now());
        self.user.clone_from(&outer.user);
        self.identity.clone_from(&outer.identity);
        self.reports_matched_rows = outer.reports_matched_rows;
        self.last_insert_id.set(outer.last_insert_id.get());
        self.found_rows.set(outer.found_rows.get());
        self.row_count = outer.row_count;
        self.temporaries.clone_from(&outer.temporaries);
        // LOCK TABLES does not limit what a program names.
        self.name_space = if outer.temporaries.are_any() { outer.name_space } else { 0 };
        self.diagnostics.clear();

        let running = &mut self.programs.running;
        running.clone_from(&outer.programs.running);
        running.inside = Some(kind);
        running.is_under_read_lock |= outer.read_lock.is_some();
        if let Some(invoker) = &*outer.programs.invoker.borrow() {
            running.busy_tables.extend(&invoker.tables);
            running.locks_plain_reads = invoker.locks_plain_reads;
        }
    }
}
