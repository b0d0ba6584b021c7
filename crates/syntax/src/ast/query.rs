//! Queries: SELECT and what is built from it.

use super::{Call, Expr, JsonTable, Name, Span, TableName};

/// A query with the clauses that apply to the whole of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Query<'a> {
    pub with: Option<With<'a>>,
    pub body: QueryBody<'a>,
    pub order_by: Vec<OrderItem<'a>>,
    pub limit: Option<Limit<'a>>,
    pub locking: Vec<LockingClause<'a>>,
}

/// `TABLE t` arrives as `SELECT * FROM t`.
#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody<'a> {
    Select(Box<Select<'a>>),
    /// At least one row.
    Values(Vec<Vec<Expr<'a>>>),
    /// A query in brackets that has clauses of its own.
    Nested(Box<Query<'a>>),
    /// Operators of one precedence, applied from left to right.
    Set(Box<QueryBody<'a>>, Vec<SetOperand<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetOperand<'a> {
    pub op: SetOp,
    pub all: bool,
    pub body: QueryBody<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOp {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug, PartialEq)]
pub struct With<'a> {
    pub recursive: bool,
    pub tables: Vec<NamedQuery<'a>>,
}

/// A common table expression, or a derived table.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedQuery<'a> {
    pub name: Name<'a>,
    /// Empty if the query names its own columns.
    pub columns: Vec<Name<'a>>,
    pub query: Query<'a>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select<'a> {
    pub distinct: bool,
    /// SQL_CALC_FOUND_ROWS
    pub counts_all_rows: bool,
    /// STRAIGHT_JOIN
    pub joins_in_order: bool,
    pub items: Vec<SelectItem<'a>>,
    /// Absent for FROM DUAL too.
    pub from: Option<TableExpr<'a>>,
    pub filter: Option<Expr<'a>>,
    pub group_by: Vec<Expr<'a>>,
    pub rollup: bool,
    pub having: Option<Expr<'a>>,
    pub windows: Vec<(Name<'a>, Window<'a>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem<'a> {
    /// `*` or `t.*`. The span of `TABLE t` is its first word.
    Wildcard(Option<TableName<'a>>, Span),
    /// `text` is the expression as written, brackets included.
    Expr { expr: Expr<'a>, alias: Option<Name<'a>>, text: Span },
}

/// What a statement reads its rows from.
#[derive(Clone, Debug, PartialEq)]
pub enum TableExpr<'a> {
    Table(TableRef<'a>),
    Derived {
        table: Box<NamedQuery<'a>>,
        lateral: bool,
    },
    JsonTable(Box<JsonTable<'a>>),
    /// A comma too.
    Join(Box<Join<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join<'a> {
    pub left: TableExpr<'a>,
    pub right: TableExpr<'a>,
    pub kind: JoinKind,
    /// STRAIGHT_JOIN: the left side is to be read first.
    pub is_straight: bool,
    pub condition: JoinCondition<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition<'a> {
    None,
    On(Expr<'a>),
    Using(Vec<Name<'a>>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableRef<'a> {
    pub name: TableName<'a>,
    pub alias: Option<Name<'a>>,
    pub hints: Vec<IndexHint<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IndexHint<'a> {
    pub kind: HintKind,
    pub purpose: Option<HintPurpose>,
    /// Empty only for `USE INDEX ()`.
    pub indexes: Vec<Name<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Use,
    Force,
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintPurpose {
    Join,
    OrderBy,
    GroupBy,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderItem<'a> {
    pub expr: Expr<'a>,
    pub descending: bool,
}

/// Each operand is an integer literal or a placeholder.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit<'a> {
    pub count: Expr<'a>,
    pub offset: Option<Expr<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LockingClause<'a> {
    pub locking: Locking,
    /// Empty for all the tables.
    pub of: Vec<TableName<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locking {
    /// FOR UPDATE, as against FOR SHARE and LOCK IN SHARE MODE.
    pub exclusive: bool,
    pub wait: LockWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockWait {
    Wait,
    NoWait,
    SkipLocked,
}

/// A call with OVER.
#[derive(Clone, Debug, PartialEq)]
pub struct WindowCall<'a> {
    pub call: Call<'a>,
    pub window: Window<'a>,
    /// `OVER w`, which unlike `OVER (w)` may name a window that has a frame.
    pub is_reference: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window<'a> {
    /// The named window that this one extends.
    pub base: Option<Name<'a>>,
    pub partition_by: Vec<OrderItem<'a>>,
    pub order_by: Vec<OrderItem<'a>>,
    pub frame: Option<Frame<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame<'a> {
    /// RANGE, as against ROWS.
    pub by_value: bool,
    pub start: FrameBound<'a>,
    pub end: FrameBound<'a>,
}

/// An absent distance is UNBOUNDED.
#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound<'a> {
    Preceding(Option<Distance<'a>>),
    CurrentRow,
    Following(Option<Distance<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Distance<'a> {
    pub amount: Expr<'a>,
    /// Present for an INTERVAL.
    pub unit: Option<varve_types::temporal::IntervalUnit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView<'a> {
    pub name: TableName<'a>,
    pub or_replace: bool,
    /// ALTER VIEW
    pub must_exist: bool,
    /// In upper case, if given.
    pub algorithm: Option<&'static str>,
    pub definer: super::Who,
    pub invoker_security: bool,
    pub columns: Vec<Name<'a>>,
    pub query: Query<'a>,
    pub text: Span,
    pub check_option: Option<CheckOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckOption {
    Local,
    Cascaded,
}
