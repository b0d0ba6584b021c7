//! SELECT, INSERT, UPDATE and DELETE.

use super::{ColumnName, Expr, Name, Span, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct Select<'a> {
    pub distinct: bool,
    pub items: Vec<SelectItem<'a>>,
    /// Absent for FROM DUAL too.
    pub from: Option<TableExpr<'a>>,
    pub filter: Option<Expr<'a>>,
    pub group_by: Vec<Expr<'a>>,
    pub having: Option<Expr<'a>>,
    pub order_by: Vec<OrderItem<'a>>,
    pub limit: Option<Limit<'a>>,
    pub locking: Option<Locking>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem<'a> {
    /// `*` or `t.*`
    Wildcard(Option<TableName<'a>>),
    /// `text` is the expression as written, brackets included.
    Expr { expr: Expr<'a>, alias: Option<Name<'a>>, text: Span },
}

/// What a statement reads its rows from.
#[derive(Clone, Debug, PartialEq)]
pub enum TableExpr<'a> {
    Table(TableRef<'a>),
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

/// `INSERT ... SET a = 1` arrives as a column list and one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert<'a> {
    pub table: TableName<'a>,
    pub ignore: bool,
    /// Empty if there is no list, or an empty one.
    pub columns: Vec<ColumnName<'a>>,
    pub source: InsertSource<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource<'a> {
    /// At least one row. Rows may be empty, and of unequal length.
    Values(Vec<Vec<Expr<'a>>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment<'a> {
    pub column: ColumnName<'a>,
    pub value: Expr<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update<'a> {
    pub table: TableExpr<'a>,
    pub ignore: bool,
    pub assignments: Vec<Assignment<'a>>,
    pub filter: Option<Expr<'a>>,
    pub order_by: Vec<OrderItem<'a>>,
    /// Never has an offset.
    pub limit: Option<Limit<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete<'a> {
    pub table: TableExpr<'a>,
    pub ignore: bool,
    pub filter: Option<Expr<'a>>,
    pub order_by: Vec<OrderItem<'a>>,
    /// Never has an offset.
    pub limit: Option<Limit<'a>>,
}
