//! Plans: how a bound statement will run, as plain data that any number of sessions can share.
//!
//! Where the best index for a table depends on the parameters, the plan keeps each that could be best,
//! and the executor chooses ([`Node::Choose`]). A join's order cannot wait for that, so its plan
//! remembers the sizes that it was made for, and is made again when they are far off ([`Guard`]).

mod access;
mod condition;
mod correlation;
mod cost;
mod equality;
mod factor;
mod histogram;
mod join;
mod join_order;
mod node;
mod parallel;
mod pushdown;
mod query;
mod relation;
mod sample;
mod stack;
mod union;

use std::sync::Arc;

use varve_expr::{Expr, Kind};
use varve_store::{Table, View};
use varve_syntax::ast::{self, QueryBody, Statement};
use varve_types::{ColumnMeta, Error, Result, SqlType};

pub(crate) use access::{Reading, TableScan};
pub(crate) use condition::Condition;
pub(crate) use cost::is_static;
pub(crate) use equality::Equality;
pub(crate) use histogram::known_share;
pub(crate) use node::{Alternative, HashJoin, Node, Order, Parallel, Recursion, Switch, key_part};

use crate::access::Need;
use crate::bind::{Arguments, Binder, Bound, Dialect, Insert, Nested, Relation, Shared, Target};
use crate::connection::Counter;
use crate::errors;
use crate::exec::{self, Env, Export, Nesteds};
use crate::files::Format;
use crate::parameters::{self, Param};
use crate::session::{Invoker, State};
use cost::Cost;
use pushdown::Top;

/// A size is far off when it is this many times the other, and this many rows more.
const GUARD_RATIO: f64 = 8.0;
const GUARD_ROWS: f64 = 64.0;

pub(crate) struct Plan {
    pub action: Action,
    /// The queries inside it, by their numbers.
    pub nested: Vec<Nested<Node>>,
    /// Errors in single rows become warnings.
    pub ignores: bool,
    /// It changes rows, or locks them FOR UPDATE.
    pub needs_write_access: bool,
    /// Its result goes into a stored program's variable, so strict mode applies as to a change.
    pub assigns: bool,
    /// Present if it can start a trigger or a stored function.
    pub invoker: Option<Arc<Invoker>>,
    pub tables: Vec<Arc<Table>>,
    pub views: Vec<Arc<View>>,
    /// They are checked each time it runs.
    pub needs: Vec<Need>,
    guards: Vec<Guard>,
    column_shares: Vec<histogram::ColumnShare>,
    pub param_types: Vec<SqlType>,
    pub uses_param: Vec<bool>,
    pub is_reusable: bool,
    /// In milliseconds, from a hint.
    pub time_limit: Option<u64>,
    dialect: Dialect,
}

pub(crate) enum Action {
    Select(Select),
    Insert(Box<Insert<Node>>),
    Update(Change),
    Delete(Change),
}

pub(crate) struct Select {
    pub rows: Node,
    pub columns: Arc<[ColumnMeta]>,
    /// LIMIT overrides `sql_select_limit`.
    pub has_limit: bool,
    /// SQL_CALC_FOUND_ROWS.
    pub counts_all_rows: bool,
    /// Its LIMIT, which `rows` then lacks.
    pub counted_limit: Option<crate::bind::Limit>,
    /// The user variables that take the row, in place of the client.
    pub into: Vec<String>,
    /// The file that takes the rows, in place of the client.
    pub export: Option<Box<Export>>,
}

/// UPDATE or DELETE.
pub(crate) struct Change {
    /// It locks the rows, and gives the slots that the targets read.
    pub rows: Node,
    pub width: usize,
    pub targets: Vec<Target>,
    /// A join can meet a row more than once.
    pub is_join: bool,
    /// It has no LIMIT, and a target that no key narrows, which `sql_safe_updates` forbids.
    pub is_unbounded: bool,
}

/// How many entries a scan had when a join was ordered by that.
struct Guard {
    scan: Arc<TableScan>,
    entries: f64,
}

struct Planner<'a> {
    env: Env<'a, 'a>,
    /// Of each nested query planned so far.
    nested_costs: Vec<Cost>,
    nested_conducts: Vec<parallel::Conduct>,
    /// A join has proved dear, so conditions are tried on samples. The plan then serves only these parameters.
    takes_samples: bool,
    guards: Vec<Guard>,
    column_shares: Vec<histogram::ColumnShare>,
}

impl Plan {
    pub fn exists_for(statement: &Statement<'_>) -> bool {
        matches!(
            statement,
            Statement::Select(..)
                | Statement::Export(_)
                | Statement::Insert(_)
                | Statement::Update(_)
                | Statement::Delete(_)
        )
    }

    pub fn build(statement: &Statement<'_>, arguments: Arguments<'_>) -> Result<Self> {
        let (state, params) = (arguments.state, arguments.params);
        state.connection.counters.add(Counter::PlansBuilt);
        let (values, nesteds): (Vec<_>, _) =
            (params.iter().map(|param| param.value).collect(), Nesteds::new(&[]));
        let mut planner = Planner {
            env: Env::new(state, &values, &nesteds),
            nested_costs: Vec::new(),
            nested_conducts: Vec::new(),
            takes_samples: false,
            guards: Vec::new(),
            column_shares: Vec::new(),
        };
        let mut binder = Binder::new(arguments);
        let (action, nested, ignores) = match statement {
            Statement::Select(query, into) => {
                let (relation, bound) = binder.top_query(query)?;
                let nested = planner.nested(Top::Relation(&relation), &mut binder.shared)?;
                (Action::Select(planner.select(query, into, relation, bound)?), nested, false)
            }
            Statement::Export(export) => {
                let (ast::Export { query, into }, dialect) = (&**export, binder.arguments.dialect);
                let format = into.format.as_ref().map(|format| Format::new(format, dialect)).transpose()?;
                let export = Some(Export { file: dialect.as_sent(&into.file).into(), format }.into());
                binder.mention_file();
                let (relation, bound) = binder.top_query(query)?;
                let nested = planner.nested(Top::Relation(&relation), &mut binder.shared)?;
                (
                    Action::Select(Select { export, ..planner.select(query, &[], relation, bound)? }),
                    nested,
                    false,
                )
            }
            Statement::Insert(insert) => {
                planner.insert(binder.insert(insert)?, &mut binder.shared, insert.ignore)?
            }
            Statement::Load(load) => {
                // A client cannot be stopped in the middle of its file, so MySQL goes on past bad rows.
                let ignores = load.ignore || (load.is_local && !load.replace);
                planner.insert(binder.load(load)?, &mut binder.shared, ignores)?
            }
            Statement::CreateTable(create)
                if let Some((table, select)) = binder.arguments.new_table.zip(create.select.as_ref()) =>
            {
                planner.insert(binder.fill(table, select)?, &mut binder.shared, select.ignore)?
            }
            Statement::Update(update) => {
                let (query, targets) = binder.update(update)?;
                let nested = planner.nested(Top::Query(&query), &mut binder.shared)?;
                (Action::Update(planner.change(query, targets, true)), nested, update.ignore)
            }
            Statement::Delete(delete) => {
                let (query, targets) = binder.delete(delete)?;
                let nested = planner.nested(Top::Query(&query), &mut binder.shared)?;
                (Action::Delete(planner.change(query, targets, false)), nested, delete.ignore)
            }
            _ => return Err(Error::unsupported("EXPLAIN of this kind of statement")),
        };
        let Binder { arguments: Arguments { param_types, dialect, sql, .. }, shared, .. } = binder;
        let needs = shared.needs();
        state.authorize(&needs)?;
        Ok(Self {
            needs,
            needs_write_access: shared.locks_for_update || !matches!(action, Action::Select(_)),
            action,
            nested,
            ignores,
            assigns: false,
            invoker: (shared.has_triggers || !shared.functions.is_empty()).then(|| {
                let (tables, functions) = (shared.named_tables, shared.functions);
                Arc::new(Invoker { tables, functions, locks_plain_reads: dialect.locks_plain_reads })
            }),
            tables: shared.tables,
            views: shared.views,
            guards: planner.guards,
            column_shares: planner.column_shares,
            param_types,
            uses_param: shared
                .params
                .into_iter()
                .map(|(is_read, is_built_in)| is_read && !is_built_in)
                .collect(),
            is_reusable: !shared.is_single_use && !planner.takes_samples,
            time_limit: varve_syntax::time_limit_hint(sql, dialect.sql_mode),
            dialect,
        })
    }

    /// Whether it is still the plan for these parameters. The schema is checked again under its locks.
    #[inline]
    pub fn fits(&self, params: &[Param<'_>], dialect: Dialect, state: &State) -> bool {
        self.dialect == dialect
            && parameters::fit(&self.param_types, params, dialect.collation)
            && !self.tables.iter().any(|table| table.is_retired())
            && !self.views.iter().any(|view| view.is_retired())
            && !self.invoker.iter().flat_map(|it| &it.functions).any(|call| call.routine.is_retired())
            && (self.guards.is_empty() && self.column_shares.is_empty() || self.sizes_hold(params, state))
    }

    fn sizes_hold(&self, params: &[Param<'_>], state: &State) -> bool {
        let (values, nesteds): (Vec<_>, _) =
            (params.iter().map(|param| param.value).collect(), Nesteds::new(&[]));
        if !self.column_shares.iter().all(|share| share.holds(Env::new(state, &values, &nesteds))) {
            return false;
        }
        self.guards.iter().all(|Guard { scan, entries }| {
            let Ok(now) = exec::estimate(scan, Env::new(state, &values, &nesteds)) else { return true };
            let now = now.entries as f64;
            now.max(*entries) <= now.min(*entries) * GUARD_RATIO + GUARD_ROWS
        })
    }

    #[inline]
    pub fn writes(&self) -> bool {
        !matches!(self.action, Action::Select(_))
    }

    /// The tables that its own rows go into or come out of.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = &Arc<Table>> {
        let (inserted, changed) = match &self.action {
            Action::Select(_) => (None, &[][..]),
            Action::Insert(insert) => (Some(&insert.writer), &[][..]),
            Action::Update(change) | Action::Delete(change) => (None, &change.targets[..]),
        };
        inserted.into_iter().chain(changed.iter().map(|target| &target.writer)).map(|writer| &writer.table)
    }

    pub fn columns(&self) -> Option<&Arc<[ColumnMeta]>> {
        match &self.action {
            Action::Select(select) if select.into.is_empty() && select.export.is_none() => {
                Some(&select.columns)
            }
            _ => None,
        }
    }
}

impl Planner<'_> {
    /// Each comes after those inside it.
    fn nested(&mut self, top: Top<'_>, shared: &mut Shared) -> Result<Vec<Nested<Node>>> {
        pushdown::push_conditions(top, &mut shared.nested);
        let plan = |Nested { body, width, purpose, is_volatile }| {
            let (body, cost) = self.relation(body, true)?;
            self.nested_conducts.push(self.conduct(&body));
            self.nested_costs.push(cost);
            Ok(Nested { body, width, purpose, is_volatile })
        };
        std::mem::take(&mut shared.nested).into_iter().map(plan).collect()
    }

    fn select(
        &mut self,
        query: &ast::Query<'_>,
        into: &[ast::Name<'_>],
        mut relation: Relation,
        bound: Bound,
    ) -> Result<Select> {
        if !into.is_empty() && into.len() != bound.columns.len() {
            return Err(errors::set_column_count());
        }
        let first = if let QueryBody::Set(first, _) = &query.body { first } else { &query.body };
        let counts_all_rows = matches!(first, QueryBody::Select(select) if select.counts_all_rows);
        let counted_limit = match &mut relation {
            Relation::Query(query) if counts_all_rows => query.limit.take(),
            _ => None,
        };
        let outputs: Vec<Expr> =
            (0..).zip(&bound.columns).map(|(slot, column)| column.in_slot(slot).for_client()).collect();
        let columns = bound.columns.into_iter().map(|column| column.meta).collect();
        let rows = stack::projected(self.relation(relation, false)?.0, outputs.len(), outputs);
        let into = into.iter().map(|name| name.to_string()).collect();
        Ok(Select {
            rows,
            columns,
            has_limit: query.limit.is_some(),
            counts_all_rows,
            counted_limit,
            into,
            export: None,
        })
    }

    fn insert(
        &mut self,
        bound: Insert<Relation>,
        shared: &mut Shared,
        ignores: bool,
    ) -> Result<(Action, Vec<Nested<Node>>, bool)> {
        let nested = self.nested(source_of(&bound), shared)?;
        let planned = bound.planned(|relation| Ok(self.relation(relation, false)?.0))?;
        Ok((Action::Insert(planned.into()), nested, ignores))
    }

    fn change(&mut self, query: crate::bind::Query, targets: Vec<Target>, is_update: bool) -> Change {
        let (width, is_join) = (query.outputs.len(), query.inputs.len() > 1);
        let has_limit = query.limit.is_some();
        let rows = self.query(query, false, is_update && !is_join).0;
        Change { is_unbounded: !has_limit && rows.scans_whole_target(), rows, width, targets, is_join }
    }
}

fn source_of(insert: &Insert<Relation>) -> Top<'_> {
    insert.query.as_ref().map_or(Top::None, |(relation, _)| Top::Relation(relation))
}

/// The terms that are joined by AND at the top of a condition.
pub(crate) fn conjuncts(condition: &Expr) -> &[Expr] {
    if let Kind::And(terms) = &condition.kind { terms } else { std::slice::from_ref(condition) }
}

pub(crate) fn all_of<'e>(terms: impl IntoIterator<Item = &'e Expr>) -> Option<Expr> {
    let mut terms: Vec<Expr> = terms.into_iter().cloned().collect();
    if terms.len() > 1 { Some(varve_expr::and(terms)) } else { terms.pop() }
}
