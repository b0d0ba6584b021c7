//! INSERT, REPLACE, UPDATE and DELETE.

use super::{ColumnName, Expr, Limit, Name, OrderItem, Query, TableExpr, TableName, With};

/// `INSERT ... SET a = 1` arrives as a column list and one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert<'a> {
    pub table: TableName<'a>,
    pub ignore: bool,
    /// REPLACE
    pub replace: bool,
    /// Empty if there is no list, or an empty one.
    pub columns: Vec<ColumnName<'a>>,
    pub source: InsertSource<'a>,
    /// The name of the new row, and perhaps of its columns, in ON DUPLICATE KEY UPDATE.
    pub row_alias: Option<(Name<'a>, Vec<Name<'a>>)>,
    pub on_duplicate: Vec<Assignment<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource<'a> {
    /// At least one row. Rows may be empty, and of unequal length.
    Values(Vec<Vec<Expr<'a>>>),
    Query(Box<Query<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment<'a> {
    pub column: ColumnName<'a>,
    pub value: Expr<'a>,
}

/// The clauses with which UPDATE and DELETE choose their rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection<'a> {
    pub with: Option<With<'a>>,
    pub from: TableExpr<'a>,
    pub filter: Option<Expr<'a>>,
    pub order_by: Vec<OrderItem<'a>>,
    /// Never has an offset.
    pub limit: Option<Limit<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update<'a> {
    pub ignore: bool,
    pub assignments: Vec<Assignment<'a>>,
    pub rows: Selection<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete<'a> {
    pub ignore: bool,
    /// The tables to delete from. Empty in the form that has just one.
    pub targets: Vec<TableName<'a>>,
    pub rows: Selection<'a>,
}
