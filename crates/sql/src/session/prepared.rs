//! Prepared statements. Each keeps its plan for as long as the schema and its arguments' types allow.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use varve_store::Reservation;
use varve_syntax::ast::{GroupAction, ProgramStatement, Statement};
use varve_syntax::{parse, syntax_error};
use varve_types::{Charset, ColumnMeta, Result, SqlMode, SqlType};

use super::Session;
use crate::arena::Arena;
use crate::bind::{Arguments, Dialect};
use crate::charsets::parsable;
use crate::errors;
use crate::instance::Instance;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::{Param, string_type};
use crate::plan::Plan;
use crate::resources::Shape;
use crate::variables::Hints;

/// What a statement and its plan are taken to hold, for each byte of text.
const BYTES_PER_TEXT_BYTE: usize = 32;

/// What a client is told of a statement that it has prepared.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub id: u32,
    pub params: u16,
    /// Empty if there is no result, or if its shape is known only when it runs.
    pub columns: Arc<[ColumnMeta]>,
}

#[derive(Clone)]
pub(super) struct PreparedStatement {
    source: Arc<Source>,
    /// Absent for the kinds of statement that have none.
    plan: Option<Arc<Plan>>,
}

/// The text, with what it meant when it was prepared.
struct Source {
    sql: Box<[u8]>,
    sql_mode: SqlMode,
    client_charset: Charset,
    database: Option<String>,
    params: usize,
    shape: Shape,
    /// Only for a statement that has a plan.
    hints: Option<Hints>,
    _admission: Admission,
}

impl Source {
    #[inline]
    fn dialect(&self, now: Dialect) -> Dialect {
        let sql_mode =
            if self.hints.as_ref().is_some_and(Hints::sets_mode) { now.sql_mode } else { self.sql_mode };
        Dialect { sql_mode, client_charset: self.client_charset, ..now }
    }
}

/// A place under `max_prepared_stmt_count`, and the memory that goes with it.
struct Admission {
    instance: Arc<Instance>,
    memory: Reservation,
}

impl Admission {
    fn new(instance: &Arc<Instance>, text_bytes: usize) -> Result<Self> {
        let limit = instance.settings.read().max_prepared_stmt_count;
        let others = instance.prepared_statements.fetch_add(1, Ordering::Relaxed);
        let mut admission =
            Self { instance: Arc::clone(instance), memory: Reservation::new(instance.store.memory()) };
        if others as u64 >= limit {
            return Err(errors::too_many_prepared(limit));
        }
        admission.memory.grow(text_bytes * BYTES_PER_TEXT_BYTE)?;
        Ok(admission)
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.instance.prepared_statements.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Session {
    pub fn prepare(&mut self, sql: &[u8]) -> Result<Prepared> {
        self.state.clear_warnings();
        let sql = &*parsable(sql, self.state.settings.client_charset);
        let admission = Admission::new(&self.state.instance, sql.len())?;
        let dialect = self.dialect();
        let parsed = parse(sql, dialect.sql_mode)?;
        if parsed.end < sql.len() {
            return Err(syntax_error(sql, parsed.end));
        }
        if matches!(parsed.statement, Statement::Use(_) | Statement::Load(_))
            || matches!(&parsed.statement, Statement::ResourceGroup(it) if !matches!(it.action, GroupAction::Set { .. }))
            || matches!(&parsed.statement, Statement::Program(it) if !matches!(**it, ProgramStatement::Call(_) | ProgramStatement::Show(..)))
        {
            return Err(errors::not_preparable());
        }
        let params = u16::try_from(parsed.placeholders).map_err(|_| errors::too_many_placeholders())?;
        let has_plan = Plan::exists_for(&parsed.statement);
        let hints =
            if has_plan { Hints::read(sql, dialect.sql_mode, &self.state.diagnostics)? } else { None };
        let source = Arc::new(Source {
            sql: sql.into(),
            sql_mode: dialect.sql_mode,
            client_charset: dialect.client_charset,
            database: self.state.database.clone(),
            params: parsed.placeholders,
            shape: Shape::of(sql, dialect.sql_mode, self.state.database.as_deref()),
            hints,
            _admission: admission,
        });
        let plan = has_plan.then(|| {
            // Until values arrive, MySQL too takes a parameter for a string.
            let types = vec![string_type(dialect.collation); source.params];
            self.under(source.hints.as_ref(), |session| {
                session.plan_prepared(&source, &parsed.statement, &vec![Param::NULL; source.params], &types)
            })
        });
        let plan = plan.transpose()?;
        let columns = plan.as_ref().and_then(|plan| plan.columns()).cloned().unwrap_or_default();
        let id = loop {
            self.last_prepared_id =
                self.last_prepared_id.checked_add(1).filter(|&id| id < u32::MAX).unwrap_or(1);
            if !self.prepared.contains_key(&self.last_prepared_id) {
                break self.last_prepared_id;
            }
        };
        self.prepared.insert(id, PreparedStatement { source, plan });
        Ok(Prepared { id, params, columns })
    }

    pub fn execute(&mut self, id: u32, params: &[Param<'_>], sink: &mut dyn RowSink) -> Result<Outcome> {
        let (from, to) = (self.state.settings.client_charset, self.state.settings.collation.charset());
        if to.takes_bytes_of(from) {
            return self.execute_converted(id, params, sink);
        }
        let arena = Arena::new();
        let params: Vec<_> = params.iter().map(|param| param.converted(from, to, &arena)).collect();
        self.execute_converted(id, &params, sink)
    }

    fn execute_converted(
        &mut self,
        id: u32,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let PreparedStatement { source, plan } = self.prepared_for(id, params, "mysqld_stmt_execute")?;
        self.as_statement(&source.sql, sink, |session, sink| {
            session.statement_label = Some(Arc::clone(&source.shape.label));
            session.run_prepared(id, &source, plan, params, sink)
        })
    }

    #[inline]
    fn prepared_for(&self, id: u32, params: &[Param<'_>], command: &str) -> Result<PreparedStatement> {
        let statement = self.prepared.get(&id).ok_or_else(|| errors::unknown_statement(id))?;
        if params.len() != statement.source.params {
            return Err(errors::wrong_arguments(command));
        }
        Ok(statement.clone())
    }

    /// For EXECUTE, which is a statement already.
    pub(super) fn execute_inside(
        &mut self,
        id: u32,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let PreparedStatement { source, plan } = self.prepared_for(id, params, "EXECUTE")?;
        self.run_prepared(id, &source, plan, params, sink)
    }

    #[inline]
    fn run_prepared(
        &mut self,
        id: u32,
        source: &Source,
        plan: Option<Arc<Plan>>,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        match plan {
            Some(plan) => {
                self.state.clear_warnings();
                self.under(source.hints.as_ref(), |session| {
                    session.execute_plan(id, source, plan, params, sink)
                })
            }
            None => self.in_database(source.database.as_deref(), |session| {
                session.dispatch(&parse(&source.sql, source.sql_mode)?.statement, &source.sql, params, sink)
            }),
        }
    }

    pub fn close_statement(&mut self, id: u32) {
        self.prepared.remove(&id);
    }

    #[inline]
    fn execute_plan(
        &mut self,
        id: u32,
        source: &Source,
        mut plan: Arc<Plan>,
        params: &[Param<'_>],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        self.enter_group_as(&source.shape)?;
        let arena = Arena::new();
        let mut fits = plan.is_reusable && plan.fits(params, source.dialect(self.dialect()), &self.state);
        loop {
            if !fits {
                let statement = parse(&source.sql, source.sql_mode)?.statement;
                plan = self.plan_prepared(source, &statement, params, &plan.param_types)?;
                self.prepared.entry(id).and_modify(|prepared| prepared.plan = Some(Arc::clone(&plan)));
            }
            if let Some(outcome) = self.run_plan(&plan, params, &arena, sink)? {
                return Ok(outcome);
            }
            fits = false;
        }
    }

    /// A parameter that is NULL keeps its `earlier` type, so that values and NULLs share a plan.
    fn plan_prepared(
        &self,
        source: &Source,
        statement: &Statement<'_>,
        params: &[Param<'_>],
        earlier: &[SqlType],
    ) -> Result<Arc<Plan>> {
        let dialect = source.dialect(self.dialect());
        let mut arguments = Arguments::new(&source.sql, params, dialect, &self.state);
        arguments.database = source.database.as_deref();
        for (ty, earlier) in
            arguments.param_types.iter_mut().zip(earlier).filter(|(ty, _)| **ty == SqlType::Null)
        {
            *ty = *earlier;
        }
        Plan::build(statement, arguments).map(Arc::new)
    }

    /// Runs `work` with the default database that a statement had when it was prepared.
    #[inline]
    fn in_database<T>(&mut self, database: Option<&str>, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.state.database.as_deref() == database {
            return work(self);
        }
        let current = std::mem::replace(&mut self.state.database, database.map(str::to_owned));
        let result = work(self);
        self.state.database = current;
        result
    }
}
