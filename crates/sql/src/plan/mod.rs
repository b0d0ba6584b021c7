//! Plans: how a bound statement will run, as plain data that any number of sessions can share.
//!
//! A plan is made without looking at its parameters' values. Where the best index depends on them,
//! it keeps each that could be best, and the executor chooses ([`Node::Choose`]).

mod access;
mod condition;
mod query;

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::Table;
use varve_syntax::ast::Statement;
use varve_types::key::KeyPart;
use varve_types::{ColumnMeta, Error, Result, SqlType};

pub(crate) use access::{Reading, TableScan};
pub(crate) use condition::{Condition, conjuncts};

use crate::bind::{Arguments, Assignment, Binder, Dialect, Grouping, Insert, Limit};
use crate::connection::Counter;
use crate::parameters::{self, Param};

pub(crate) struct Plan {
    pub action: Action,
    /// Errors in single rows become warnings.
    pub ignores: bool,
    /// It changes rows, or locks them FOR UPDATE.
    pub needs_write_access: bool,
    pub tables: Vec<Arc<Table>>,
    pub param_types: Vec<SqlType>,
    pub uses_param: Vec<bool>,
    pub is_reusable: bool,
    dialect: Dialect,
}

pub(crate) enum Action {
    /// `has_limit` says that LIMIT overrides `sql_select_limit`.
    Select {
        rows: Node,
        columns: Arc<[ColumnMeta]>,
        has_limit: bool,
    },
    Insert(Insert),
    /// `rows` gives the stored key and value of each row, locked.
    Update {
        rows: Node,
        assignments: Vec<Assignment>,
    },
    Delete {
        rows: Node,
    },
}

/// An operator. `width` is always that of its input's rows.
pub(crate) enum Node {
    /// One row of NULLs.
    OneRow {
        width: usize,
    },
    Scan(Arc<TableScan>),
    /// Alternatives that give the same rows.
    Choose(Vec<Alternative>),
    Filter {
        input: Box<Node>,
        width: usize,
        condition: Expr,
    },
    /// `carried` slots keep their values from each group's first row.
    Aggregate {
        input: Box<Node>,
        width: usize,
        grouping: Grouping,
        carried: Vec<usize>,
    },
    Project {
        input: Box<Node>,
        width: usize,
        outputs: Vec<Expr>,
    },
    /// Keeps the first of the rows that agree in their leading columns, which `keys` describe.
    Distinct {
        input: Box<Node>,
        width: usize,
        keys: Vec<KeyPart>,
    },
    Sort {
        input: Box<Node>,
        width: usize,
        order: Order,
    },
    Limit {
        input: Box<Node>,
        width: usize,
        limit: Limit,
    },
}

pub(crate) struct Order {
    /// Each column to sort by, with its type and direction.
    pub keys: Vec<(usize, KeyPart)>,
    /// Of rows that sort as equal, only the first is kept.
    pub is_unique: bool,
    /// How many leading columns go on. The others were only there to sort by.
    pub kept_width: usize,
}

pub(crate) struct Alternative {
    pub root: Node,
    /// The scan at the bottom of `root`.
    pub scan: Arc<TableScan>,
    /// Whether every row must be read, and sorted or grouped, before the first goes on.
    pub reads_all: bool,
}

impl Plan {
    pub fn exists_for(statement: &Statement<'_>) -> bool {
        matches!(
            statement,
            Statement::Select(..) | Statement::Insert(_) | Statement::Update(_) | Statement::Delete(_)
        )
    }

    pub fn build(statement: &Statement<'_>, arguments: Arguments<'_>) -> Result<Self> {
        arguments.state.connection.counters.add(Counter::PlansBuilt);
        let mut binder = Binder::new(arguments);
        let (action, ignores) = match statement {
            Statement::Select(select, _) => {
                let (query, columns) = binder.select(select)?;
                let has_limit = query.limit.is_some();
                (
                    Action::Select { rows: query::plan(query, false), columns: columns.into(), has_limit },
                    false,
                )
            }
            Statement::Insert(insert) => (Action::Insert(binder.insert(insert)?), insert.ignore),
            Statement::Update(update) => {
                let (query, assignments) = binder.update(update)?;
                (Action::Update { rows: query::plan(query, true), assignments }, update.ignore)
            }
            Statement::Delete(delete) => {
                (Action::Delete { rows: query::plan(binder.delete(delete)?, false) }, delete.ignore)
            }
            _ => return Err(Error::unsupported("EXPLAIN of this kind of statement")),
        };
        let Binder {
            arguments: Arguments { param_types, dialect, .. }, tables, uses_param, is_reusable, ..
        } = binder;
        let needs_write_access = match statement {
            Statement::Select(select, _) => select.locking.iter().any(|it| it.locking.exclusive),
            _ => true,
        };
        Ok(Self {
            action,
            ignores,
            needs_write_access,
            tables,
            param_types,
            uses_param,
            is_reusable,
            dialect,
        })
    }

    /// Whether it is still the plan for these parameters. The schema is checked again under its locks.
    #[inline]
    pub fn fits(&self, params: &[Param<'_>], dialect: Dialect) -> bool {
        self.dialect == dialect
            && parameters::fit(&self.param_types, params, dialect.collation)
            && !self.tables.iter().any(|table| table.is_retired())
    }

    #[inline]
    pub fn writes(&self) -> bool {
        !matches!(self.action, Action::Select { .. })
    }

    pub fn columns(&self) -> Option<&Arc<[ColumnMeta]>> {
        if let Action::Select { columns, .. } = &self.action { Some(columns) } else { None }
    }
}

impl Node {
    pub fn input(&self) -> Option<&Node> {
        match self {
            Self::OneRow { .. } | Self::Scan(_) | Self::Choose(_) => None,
            Self::Filter { input, .. }
            | Self::Aggregate { input, .. }
            | Self::Project { input, .. }
            | Self::Distinct { input, .. }
            | Self::Sort { input, .. }
            | Self::Limit { input, .. } => Some(input),
        }
    }
}

/// How values of `expr` are ordered and told apart.
pub(crate) fn key_part(expr: &Expr, descending: bool) -> KeyPart {
    let ty = match expr.ty {
        SqlType::Int { unsigned, .. } => SqlType::Int { width: varve_types::IntWidth::Big, unsigned },
        other => other,
    };
    KeyPart { ty, nullable: true, descending }
}
