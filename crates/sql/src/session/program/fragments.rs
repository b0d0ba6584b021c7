//! Runs the statements and expressions of a body, with plans from the cache.

use std::sync::Arc;

use varve_store::{ColumnDef, ProgramDef};
use varve_syntax::ast::{
    BinaryOp, Expr, ExprKind, Fragment, IsTest, ProgramStatement, Role, Statement, Target,
};
use varve_types::{Level, Result, SqlMode, SqlType, Value};

use super::frame::{Frame, as_number};
use super::host::Host;
use super::interpreter::Interpreter;
use super::sinks::Gathered;
use super::{Program, conditions};
use crate::bind::{Arguments, Dialect};
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::plan_cache::{CachedPlan, Key};
use crate::resources::Shape;
use crate::session::scalar::{OneValue, query_of};

impl Interpreter<'_, '_, '_, '_> {
    pub fn statement(&mut self, number: usize) -> Result<()> {
        let (frame, host, relay) = (&*self.frame, &mut *self.host, &mut self.relay);
        let fragment = &frame.program.body.fragments[number];
        let params = frame.params(fragment);
        let outcome = match fragment.role {
            Role::Planned => Some(host.run_cached((self.def, frame.program, number), &params, relay)?),
            _ => match &fragment.statement(self.def.sql_mode)? {
                Statement::Program(it) if let ProgramStatement::GetDiagnostics(get) = &**it => {
                    conditions::get(get, self.caught.last(), &params, host.state(), relay).map(|_| None)?
                }
                Statement::Program(it) if let ProgramStatement::Signal(signal) = &**it => {
                    host.state_mut().clear_warnings();
                    Some(conditions::signal(signal, self.caught.last(), &params, host.state())?)
                }
                statement => Some(host.dispatch(statement, &fragment.text, &params, relay)?),
            },
        };
        drop(params);
        if let Some(outcome) = outcome {
            host.state_mut().row_count = if outcome.has_rows { -1 } else { outcome.affected_rows as i64 };
        }
        relay.end_result()?;
        let mut outputs = std::mem::take(&mut relay.outputs).into_iter();
        outputs.try_for_each(|(place, value, ty)| {
            self.store(&Target::Local(fragment.variables[place].1), (value, ty))
        })
    }

    pub fn gather(&mut self, query: usize, rows: &mut Gathered) -> Result<()> {
        let params = self.frame.params(&self.frame.program.body.fragments[query]);
        self.host.run_cached((self.def, self.frame.program, query), &params, rows).map(drop)
    }

    /// As in MySQL, the first row is assigned even if a second makes the statement fail.
    pub fn select_into(&mut self, query: usize, targets: &[Target]) -> Result<()> {
        let mut rows = Gathered::new(true, self.host.state());
        let gathered = self.gather(query, &mut rows);
        if rows.columns.is_empty() {
            return gathered;
        } else if rows.columns.len() != targets.len() {
            return Err(errors::set_column_count());
        }
        let row = rows.fetch();
        let state = self.host.state_mut();
        state.row_count = row.is_some().into();
        match row {
            Some(row) => {
                targets.iter().zip(row).try_for_each(|(target, computed)| self.store(target, computed))?
            }
            None if gathered.is_ok() => state.diagnostics.push(Level::Warning, errors::no_rows_into()),
            None => {}
        }
        gathered
    }

    pub fn assign(&mut self, target: &Target, value: Option<usize>) -> Result<()> {
        let Some(value) = value else {
            self.host.state_mut().clear_warnings();
            return self.store(target, (Value::Null, SqlType::Null));
        };
        let mut computed = self.evaluate(value, None)?;
        match target {
            Target::User(_) => self.host.state_mut().row_count = 0,
            Target::Local(variable) => {
                if self.frame.program.body.fragments[value].is_hexadecimal
                    && !self.frame.ty(*variable).is_string()
                {
                    computed = as_number(computed);
                }
            }
        }
        self.store(target, computed)
    }

    pub fn store(&mut self, target: &Target, (value, ty): (Value, SqlType)) -> Result<()> {
        let state = self.host.state();
        match target {
            Target::Local(variable) => self.frame.assign(*variable, value.as_datum(), &ty, state),
            Target::User(name) => state.user_variables.borrow_mut().set(name, value, ty),
        }
    }

    /// Whether a condition is true, or a value equals the `operand` of CASE.
    pub fn test(&mut self, fragment: usize, operand: Option<&(Value, SqlType)>) -> Result<bool> {
        Ok(self.evaluate(fragment, operand)?.0.as_datum().as_integer() == Some(1))
    }

    pub fn evaluate(
        &mut self,
        fragment: usize,
        operand: Option<&(Value, SqlType)>,
    ) -> Result<(Value, SqlType)> {
        let operand = operand.map(|(value, ty)| (value, ColumnDef::new(0, "", *ty, true)));
        let frame: &Frame<'_> = self.frame;
        let mut params = frame.params(&frame.program.body.fragments[fragment]);
        params.extend(operand.iter().map(|(value, column)| Param::of_variable(value.as_datum(), column)));
        // It is run as a query, and must not count as one.
        let (found_rows, mut value) = (self.host.state().found_rows.get(), OneValue::default());
        self.host.run_cached((self.def, frame.program, fragment), &params, &mut value)?;
        self.host.state().found_rows.set(found_rows);
        Ok((value.0, value.1))
    }
}

impl Host<'_, '_> {
    fn run_cached(
        &mut self,
        (def, program, number): (&ProgramDef, &Program, usize),
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        self.state_mut().clear_warnings();
        let fragment = &program.body.fragments[number];
        // The text keeps its meaning even if the body has changed these settings.
        let dialect = Dialect {
            sql_mode: def.sql_mode,
            client_charset: def.client_collation.charset(),
            ..self.dialect()
        };
        let key = Key { dialect, database: &def.database, fingerprint: &program.keys[number] };
        loop {
            let state = self.state();
            let cached = match state.instance.plans.get(key).filter(|it| it.plan.fits(params, dialect, state))
            {
                Some(cached) => cached,
                None => {
                    let statement = as_statement(fragment, def.sql_mode)?;
                    let arguments = Arguments::new(&fragment.text, params, dialect, state);
                    let mut plan =
                        Plan::build(&statement, Arguments { database: Some(&def.database), ..arguments })?;
                    plan.assigns = fragment.role == Role::Assigned;
                    let cached = Arc::new(CachedPlan::new(plan, Shape::of_fragment(), &[], &[]));
                    if cached.plan.is_reusable {
                        state.instance.plans.insert(key, Arc::clone(&cached));
                    }
                    cached
                }
            };
            if let Some(outcome) = self.run_plan(&cached.plan, params, sink)? {
                return Ok(outcome);
            }
        }
    }
}

/// An expression becomes a query for its value.
fn as_statement(fragment: &Fragment, mode: SqlMode) -> Result<Statement<'_>> {
    if fragment.role == Role::Planned {
        return fragment.statement(mode);
    }
    let expr = fragment.expression(mode)?;
    let span = expr.span;
    let kind = match fragment.role {
        Role::Test => ExprKind::Is { operand: expr.into(), test: IsTest::True, negated: false },
        Role::Comparand => {
            let operand = Expr { kind: ExprKind::Placeholder(fragment.variables.len()), span };
            ExprKind::Binary(BinaryOp::Eq, operand.into(), expr.into())
        }
        _ => expr.kind,
    };
    Ok(query_of(Expr { kind, span }))
}
