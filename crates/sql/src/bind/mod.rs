//! From a syntax tree to typed expressions over numbered *slots*.
//!
//! A query works on rows of one width. Each column that it mentions gets a slot in them when it is
//! first met, and so does each aggregate and each computed group key. Operators fill the slots that
//! are theirs and leave the others alone, so no expression is renumbered after binding.

mod change;
mod expr;
mod grouping;
mod scope;
mod select;
mod text;

use std::sync::Arc;

use varve_expr::{Aggregate, Expr};
use varve_store::{IndexKind, Table, TableDef};
use varve_syntax::LiteralToken;
use varve_syntax::ast::{self, Locking};
use varve_types::{Collation, ColumnMeta, Error, Level, Result, SqlMode, SqlType};

pub(crate) use change::{Assignment, Insert};
pub(crate) use scope::Source;

use crate::parameters::Param;
use crate::session::State;
use crate::variables::Settings;
use scope::Scope;

/// What, besides the schema and the current database, decides the meaning of a statement's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Dialect {
    pub sql_mode: SqlMode,
    pub collation: Collation,
    pub client_charset: varve_types::Charset,
    pub division_digits: u8,
    pub group_concat_max_len: u32,
    /// As in a SERIALIZABLE transaction.
    pub locks_plain_reads: bool,
}

impl Dialect {
    #[inline]
    pub fn of(settings: &Settings, locks_plain_reads: bool) -> Self {
        Self {
            sql_mode: settings.sql_mode,
            collation: settings.collation,
            client_charset: settings.client_charset,
            division_digits: settings.div_precision_increment as u8,
            group_concat_max_len: settings.group_concat_max_len.try_into().unwrap_or(u32::MAX),
            locks_plain_reads,
        }
    }
}

/// What a statement is bound with.
pub(crate) struct Arguments<'a> {
    pub sql: &'a [u8],
    /// One for each placeholder, or else for each of `literals`.
    pub param_types: Vec<SqlType>,
    /// The literals that may become parameters, so that the plan can be shared.
    pub literals: &'a [LiteralToken],
    pub dialect: Dialect,
    pub database: Option<&'a str>,
    pub state: &'a State,
}

impl<'a> Arguments<'a> {
    pub fn new(sql: &'a [u8], params: &[Param<'_>], dialect: Dialect, state: &'a State) -> Self {
        let param_types = params.iter().map(|param| param.ty(dialect.collation)).collect();
        Self { sql, param_types, literals: &[], dialect, database: state.database.as_deref(), state }
    }
}

/// A query whose names and types are settled, and whose way of reading is not.
pub(crate) struct Query {
    /// Of its rows. Never zero, so that a batch's length tells how many there are.
    pub width: usize,
    pub source: Option<Source>,
    pub filter: Option<Expr>,
    pub grouping: Option<Grouping>,
    pub having: Option<Expr>,
    pub outputs: Vec<Expr>,
    pub distinct: bool,
    pub order: Vec<OrderKey>,
    pub limit: Option<Limit>,
}

/// Keys and aggregates, each with the slot that it fills.
#[derive(Clone)]
pub(crate) struct Grouping {
    pub keys: Vec<(Expr, usize)>,
    pub aggregates: Vec<(Aggregate, usize)>,
}

pub(crate) struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone)]
pub(crate) struct Limit {
    pub count: Expr,
    pub offset: Option<Expr>,
}

pub(crate) struct Binder<'a> {
    pub arguments: Arguments<'a>,
    pub tables: Vec<Arc<Table>>,
    pub uses_param: Vec<bool>,
    /// False once the result depends on something that a later execution cannot check.
    pub is_reusable: bool,
    /// Whether the text has a `:=` anywhere, once that has been asked.
    assigns_variables: Option<bool>,
}

impl<'a> Binder<'a> {
    pub fn new(arguments: Arguments<'a>) -> Self {
        Self {
            uses_param: vec![false; arguments.param_types.len()],
            arguments,
            tables: Vec::new(),
            is_reusable: true,
            assigns_variables: None,
        }
    }

    /// A shared plan would not give the warning again.
    fn warn(&mut self, warning: Error) {
        self.is_reusable = false;
        self.arguments.state.diagnostics.push(Level::Warning, warning);
    }

    fn table(&mut self, name: &ast::TableName<'_>) -> Result<Arc<Table>> {
        let database =
            name.database.as_deref().or(self.arguments.database).ok_or_else(crate::errors::no_database)?;
        let table = self.arguments.state.table_named(Some(database), &name.name)?;
        self.tables.push(Arc::clone(&table));
        Ok(table)
    }

    fn source(&mut self, from: &ast::TableExpr<'_>, locking: Option<Locking>) -> Result<Source> {
        let ast::TableExpr::Table(reference) = from else { return Err(Error::unsupported("joins")) };
        let alias = reference.alias.as_deref().unwrap_or(&reference.name.name);
        let mut source = Source::new(self.table(&reference.name)?, alias, locking);
        source.apply_hints(&reference.hints)?;
        Ok(source)
    }
}

/// Binds an expression whose slots are the positions of `columns`.
pub(crate) fn over_columns(
    expr: &ast::Expr<'_>,
    columns: &[ColumnMeta],
    params: &[Param<'_>],
    state: &State,
) -> Result<Expr> {
    let mut binder = Binder::new(Arguments::new(&[], params, Dialect::of(&state.settings, false), state));
    let clause = if columns.is_empty() { scope::Clause::Fields } else { scope::Clause::Where };
    binder.expr(expr, &mut Scope::of_columns(columns), clause)
}

/// What a client is told of a table's column.
pub(crate) fn column_meta(table: &TableDef, table_alias: &str, position: usize) -> ColumnMeta {
    let column = &table.columns[position];
    // Without a primary key, a unique key that cannot hold NULL is reported as one.
    let primary = table.indexes.first().filter(|index| {
        index.kind != IndexKind::Plain
            && index.columns.iter().all(|key| !table.columns[key.position].nullable)
    });
    let others = &table.indexes[usize::from(primary.is_some())..];
    let led = || others.iter().filter(|index| index.columns[0].position == position);
    ColumnMeta {
        database: table.database.clone(),
        table: table_alias.to_owned(),
        org_table: table.name.clone(),
        org_name: column.name.clone(),
        style: column.style,
        primary_key: primary.is_some_and(|key| key.columns.iter().any(|key| key.position == position)),
        unique_key: led().any(|index| index.kind == IndexKind::Unique && index.columns.len() == 1),
        multiple_key: led().any(|index| {
            index.kind == IndexKind::Plain || (index.kind == IndexKind::Unique && index.columns.len() > 1)
        }),
        auto_increment: column.auto_increment,
        no_default: column.default.is_none() && !column.auto_increment,
        ..ColumnMeta::computed(&column.name, column.ty, column.nullable)
    }
}
