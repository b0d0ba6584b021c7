//! From a syntax tree to typed expressions over numbered *slots*.
//!
//! A query works on rows of one width. Each column that it mentions gets a slot in them when it is
//! first met, and so does each aggregate, window function and computed group key. Operators fill the
//! slots that are theirs and leave the others alone, so no expression is renumbered after binding,
//! whatever order the tables are joined in.
//!
//! Two stacks are kept. A *block* is a query with slots of its own; a *scope* is one with names of its
//! own. They differ where a simple view, derived table or EXISTS is merged into the query around it.

mod bound;
mod change;
mod condition;
mod create;
mod cte;
mod derived;
mod expr;
mod formulas;
mod from;
mod grouping;
mod hints;
mod insert;
mod json_table;
mod load;
mod names;
mod needs;
mod places;
mod query;
mod routine;
mod scope;
mod select;
mod size;
mod subquery;
mod system;
mod text;
mod view;
mod window;

use std::sync::Arc;

use varve_expr::Expr;
use varve_store::{IndexKind, Table, TableDef, View};
use varve_syntax::LiteralToken;
use varve_syntax::ast::{self, Span};
use varve_types::access::Privileges;
use varve_types::{Collation, ColumnMeta, Error, Level, Result, SqlMode, SqlType};

pub(crate) use bound::*;
pub(crate) use change::{Assignment, Target, ViewCheck};
pub(crate) use derived::{is_updatable, rename};
pub(crate) use insert::{Insert, OnDuplicate};
pub(crate) use load::{Load, LoadField};
pub(crate) use places::Places;
pub(crate) use query::Bound;
pub(crate) use select::select_all;
pub(crate) use subquery::has_subquery;
pub(crate) use view::{ViewShape, view_shape};

use crate::parameters::Param;
use crate::session::{FunctionCall, State};
use crate::variables::Settings;
use cte::Cte;
use scope::{Block, Clause, Scope, ScopeTable, TableKind};

/// What, besides the schema and the current database, decides the meaning of a statement's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Dialect {
    pub sql_mode: SqlMode,
    pub collation: Collation,
    pub client_charset: varve_types::Charset,
    pub division_digits: u8,
    pub group_concat_max_len: u32,
    pub week_mode: u8,
    pub locale: varve_expr::Locale,
    /// As in a SERIALIZABLE transaction.
    pub locks_plain_reads: bool,
    /// Not zero where temporary or locked tables change what names mean.
    pub name_space: u64,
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
            week_mode: settings.default_week_format as u8,
            locale: settings.locale,
            locks_plain_reads,
            name_space: 0,
        }
    }
}

/// What a statement is bound with.
pub(crate) struct Arguments<'a> {
    pub sql: &'a [u8],
    /// One for each placeholder, or else for each of `literals`.
    pub param_types: Vec<SqlType>,
    /// The planner may be guided by their values, and the binder may not.
    pub params: &'a [Param<'a>],
    /// The literals that may become parameters, so that the plan can be shared.
    pub literals: &'a [LiteralToken],
    pub dialect: Dialect,
    pub database: Option<&'a str>,
    pub state: &'a State,
    /// The table that CREATE TABLE ... SELECT is filling.
    pub new_table: Option<&'a Arc<Table>>,
}

impl<'a> Arguments<'a> {
    pub fn new(sql: &'a [u8], params: &'a [Param<'a>], dialect: Dialect, state: &'a State) -> Self {
        let param_types = params.iter().map(|param| param.ty(dialect.collation)).collect();
        Self {
            sql,
            param_types,
            params,
            literals: &[],
            dialect,
            database: state.database.as_deref(),
            state,
            new_table: None,
        }
    }
}

/// Binds one text: a statement's, a view's, or a stored expression's.
pub(crate) struct Binder<'a> {
    pub arguments: Arguments<'a>,
    pub shared: Shared,
    ctes: Vec<Cte<'a>>,
    /// Each by the first of its WITH clause, and its name.
    cte_names: foldhash::HashMap<(usize, &'a str), usize>,
    /// The innermost CTE in sight. Each knows the one before it.
    visible_cte: Option<usize>,
    /// Whether the text has a `:=` anywhere, once that has been asked.
    assigns_variables: Option<bool>,
    /// If present, gathers each `*` of the text with the columns that it stands for.
    pub wildcards: Option<Vec<(Span, String)>>,
    /// If present, gathers what the names of the text mean.
    pub resolution: Option<Box<varve_syntax::Resolution>>,
}

/// What the texts of one statement have in common.
#[derive(Default)]
pub(crate) struct Shared {
    pub tables: Vec<Arc<Table>>,
    pub views: Vec<Arc<View>>,
    /// The numbers of those `tables` that it names, and does not just reach by a foreign key.
    pub named_tables: Vec<u32>,
    pub functions: Vec<FunctionCall>,
    pub has_triggers: bool,
    pub nested: Vec<Nested<Relation>>,
    /// For each parameter, whether it has been read as one, and whether its value has been built in.
    pub params: Vec<(bool, bool)>,
    /// The result depends on something that a later execution cannot check.
    pub is_single_use: bool,
    pub locks_for_update: bool,
    pub reads_variables: bool,
    /// The statement changes rows, so the tables that it only reads are locked too.
    is_change: bool,
    /// The privileges that it takes to make those changes.
    change_needs: Privileges,
    mentions: Vec<needs::Mention>,
    /// Those on functions and files.
    other_needs: Vec<crate::access::Need>,
    /// The user variables that LOAD DATA sets, in lower case, with the type that it gives them.
    loaded_variables: std::collections::HashMap<String, SqlType>,
    blocks: Vec<Block>,
    scopes: Vec<Scope>,
    open_views: Vec<Arc<View>>,
    /// The tables that subqueries read directly, and not through a derived table.
    subquery_tables: Vec<Arc<Table>>,
    /// Some table has an index on a generated column.
    has_indexed_formulas: bool,
    /// Something is being bound only to learn its type.
    is_on_trial: bool,
    size: size::Size,
    /// How many volatile expressions have been bound.
    volatile_count: usize,
}

impl<'a> Binder<'a> {
    pub fn new(arguments: Arguments<'a>) -> Self {
        let params = vec![(false, false); arguments.param_types.len()];
        Self::sharing(arguments, Shared { params, ..Shared::default() })
    }

    fn sharing(arguments: Arguments<'a>, shared: Shared) -> Self {
        Self {
            arguments,
            shared,
            ctes: Vec::new(),
            cte_names: Default::default(),
            visible_cte: None,
            assigns_variables: None,
            wildcards: None,
            resolution: None,
        }
    }

    /// Runs `work` on another text, as part of this statement.
    pub fn in_text<'b, T>(
        &mut self,
        sql: &'b [u8],
        database: Option<&'b str>,
        dialect: Dialect,
        work: impl FnOnce(&mut Binder<'b>) -> Result<T>,
    ) -> Result<T>
    where
        'a: 'b,
    {
        let arguments = Arguments { database, ..Arguments::new(sql, &[], dialect, self.arguments.state) };
        let mut inner = Binder::sharing(arguments, std::mem::take(&mut self.shared));
        let result = work(&mut inner);
        self.shared = inner.shared;
        result
    }

    fn over_columns(
        &mut self,
        expr: &'a ast::Expr<'a>,
        alias: &str,
        columns: &[ColumnMeta],
        clause: Clause,
    ) -> Result<Expr> {
        self.shared.blocks.push(Block { width: columns.len(), ..Block::default() });
        self.open_scope(None)?.clause = clause;
        let named = |(slot, meta): (usize, &ColumnMeta)| {
            (meta.clone(), varve_expr::column(slot, meta.ty, meta.nullable).styled(meta.style))
        };
        let kind = TableKind::Merged { columns: columns.iter().enumerate().map(named).collect(), view: None };
        self.scope().names = self.add_table(ScopeTable::new(alias.to_owned(), None, kind))?;
        let bound = self.expr(expr)?;
        self.shared.scopes.pop();
        self.shared.blocks.pop();
        Ok(bound)
    }

    /// A shared plan would not give the warning again.
    fn warn(&mut self, warning: Error) {
        self.shared.is_single_use = true;
        self.arguments.state.diagnostics.push(Level::Warning, warning);
    }
}

/// Binds an expression whose slots are the positions of `columns`. It can have no subquery.
pub(crate) fn over_columns(
    expr: &ast::Expr<'_>,
    columns: &[ColumnMeta],
    params: &[Param<'_>],
    state: &State,
) -> Result<Expr> {
    // A query takes its columns' names from the statement's text, which is not at hand.
    if has_subquery(expr) {
        return Err(Error::unsupported("a subquery in this place"));
    }
    let mut binder = Binder::new(Arguments::new(&[], params, Dialect::of(&state.settings, false), state));
    binder.over_columns(expr, "", columns, if columns.is_empty() { Clause::Values } else { Clause::Where })
}

/// Binds an expression of a table's definition. Its slots are the positions of the columns.
pub(crate) fn over_table(table: &TableDef, expr: &ast::Expr<'_>, state: &State) -> Result<Expr> {
    let columns: Vec<_> = (0..table.columns.len()).map(|at| column_meta(table, &table.name, at)).collect();
    // Rows and indexes hold its values, so it must mean the same in every session.
    let dialect = Dialect::of(&Settings::default(), false);
    Binder::new(Arguments::new(&[], &[], dialect, state)).over_columns(
        expr,
        &table.name,
        &columns,
        Clause::Values,
    )
}

/// What a client is told of a table's column.
pub(crate) fn column_meta(table: &TableDef, table_alias: &str, position: usize) -> ColumnMeta {
    let column = &table.columns[position];
    let primary = table.stand_in_primary_key();
    let others = &table.indexes[usize::from(primary.is_some())..];
    let led = || others.iter().filter(|index| index.columns[0].position == position);
    ColumnMeta {
        database: crate::session::visible_database(&table.database).to_owned(),
        table: table_alias.to_owned(),
        org_table: table.name.clone(),
        org_name: column.name.clone(),
        style: column.style,
        is_boolean: column.is_boolean,
        primary_key: primary.is_some_and(|key| key.columns.iter().any(|key| key.position == position)),
        unique_key: led().any(|index| index.kind == IndexKind::Unique && index.columns.len() == 1),
        multiple_key: led().any(|index| {
            index.kind == IndexKind::Plain || (index.kind == IndexKind::Unique && index.columns.len() > 1)
        }),
        auto_increment: column.auto_increment,
        no_default: column.lacks_default(),
        ..ColumnMeta::computed(&column.name, column.ty, column.nullable)
    }
}
