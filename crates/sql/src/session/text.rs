//! Statements sent as text, which share their plans through the cache.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use smallvec::SmallVec;
use varve_syntax::{Fingerprint, Parsed, parse, syntax_error};
use varve_types::{Charset, Result, SqlMode};

use super::Session;
use crate::arena::Arena;
use crate::bind::Arguments;
use crate::charsets::parsable;
use crate::outcome::{Outcome, RowSink};
use crate::parameters::Param;
use crate::plan::Plan;
use crate::plan_cache::{CachedPlan, Key};
use crate::resources::Shape;
use crate::variables::Hints;

thread_local! {
    static FINGERPRINT: RefCell<Fingerprint> = RefCell::default();
}

impl Session {
    /// Runs the first statement of `sql`. Others may follow it only with `multi_statements`.
    pub fn query(&mut self, sql: &[u8], multi_statements: bool, sink: &mut dyn RowSink) -> Result<Outcome> {
        match parsable(sql, self.state.settings.client_charset) {
            Cow::Borrowed(sql) => self.run_text(sql, multi_statements, sink),
            Cow::Owned(sql) => {
                let outcome = self.run_text(&sql, multi_statements, sink)?;
                let next_statement =
                    outcome.next_statement.map(|end| Charset::Utf8mb4.char_count(&sql[..end]));
                Ok(Outcome { next_statement, ..outcome })
            }
        }
    }

    fn run_text(&mut self, sql: &[u8], multi_statements: bool, sink: &mut dyn RowSink) -> Result<Outcome> {
        self.as_statement(sql, sink, |session, sink| {
            let mode = session.state.settings.sql_mode;
            let unterminated = sql.trim_ascii_end().strip_suffix(b";").unwrap_or(sql);
            let cached = FINGERPRINT.with_borrow_mut(|fingerprint| {
                (!session.state.is_in_mysql_database() && fingerprint.read(unterminated, mode))
                    .then(|| session.run_cached(unterminated, fingerprint, sink))
            });
            cached.unwrap_or_else(|| {
                if let Some(skipped) = session.state.skip_system_restore(sql, multi_statements)? {
                    return Ok(skipped);
                }
                let parsed = parse_text(sql, mode, multi_statements)
                    .inspect_err(|_| session.state.clear_warnings())?;
                let outcome = session.dispatch(&parsed.statement, &sql[..parsed.end], &[], sink)?;
                Ok(Outcome { next_statement: (parsed.end < sql.len()).then_some(parsed.end), ..outcome })
            })
        })
    }

    fn run_cached(
        &mut self,
        sql: &[u8],
        fingerprint: &Fingerprint,
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        self.state.clear_warnings();
        if !fingerprint.has_variable_hint() {
            return self.find_plan_and_run(sql, fingerprint, sink);
        }
        let hints = Hints::read(sql, self.state.settings.sql_mode, &self.state.diagnostics)?;
        self.under(hints.as_ref(), |session| session.find_plan_and_run(sql, fingerprint, sink))
    }

    fn find_plan_and_run(
        &mut self,
        sql: &[u8],
        fingerprint: &Fingerprint,
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let (arena, dialect, literals) = (Arena::new(), self.dialect(), fingerprint.literals());
        let mut params = SmallVec::<[Param<'_>; 4]>::with_capacity(literals.len());
        for &token in literals {
            params.push(Param::of_token(token, sql, dialect, &arena)?);
        }
        loop {
            let database = self.state.database.as_deref().unwrap_or_default();
            let (plans, key) =
                (&self.state.instance.plans, Key { dialect, database, fingerprint: fingerprint.text() });
            let fits = |cached: &Arc<CachedPlan>| {
                cached.pins_match(sql, literals) && cached.plan.fits(&params, dialect, &self.state)
            };
            let cached = match plans.get(key).filter(fits) {
                Some(cached) => cached,
                None => {
                    let statement = parse_text(sql, dialect.sql_mode, false)?.statement;
                    let arguments =
                        Arguments { literals, ..Arguments::new(sql, &params, dialect, &self.state) };
                    let shape = Shape::of(sql, dialect.sql_mode, self.state.database.as_deref());
                    let cached =
                        Arc::new(CachedPlan::new(Plan::build(&statement, arguments)?, shape, sql, literals));
                    if cached.plan.is_reusable {
                        plans.insert(key, Arc::clone(&cached));
                    }
                    cached
                }
            };
            self.enter_group_as(&cached.shape)?;
            if let Some(outcome) = self.run_plan(&cached.plan, &params, &arena, sink)? {
                return Ok(outcome);
            }
        }
    }
}

fn parse_text(sql: &[u8], mode: SqlMode, multi_statements: bool) -> Result<Parsed<'_>> {
    let parsed = parse(sql, mode)?;
    if parsed.placeholders > 0 {
        return Err(syntax_error(sql, sql.iter().position(|&byte| byte == b'?').unwrap_or(0)));
    }
    if parsed.end < sql.len() && !multi_statements {
        return Err(syntax_error(sql, parsed.end));
    }
    Ok(parsed)
}
