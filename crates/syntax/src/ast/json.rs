//! JSON_TABLE.

use super::{DataType, Expr, Name};

#[derive(Clone, Debug, PartialEq)]
pub struct JsonTable<'a> {
    pub document: Expr<'a>,
    pub rows: JsonRows<'a>,
    pub alias: Name<'a>,
}

/// A path with its COLUMNS clause.
#[derive(Clone, Debug, PartialEq)]
pub struct JsonRows<'a> {
    pub path: Expr<'a>,
    pub columns: Vec<JsonColumn<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JsonColumn<'a> {
    Ordinality(Name<'a>),
    Path(Box<JsonPathColumn<'a>>),
    Nested(JsonRows<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct JsonPathColumn<'a> {
    pub name: Name<'a>,
    pub data_type: DataType,
    pub charset: Option<Name<'a>>,
    pub collation: Option<Name<'a>>,
    pub path: Expr<'a>,
    /// ON EMPTY and ON ERROR, where a call of JSON_VALUE_ERROR stands for ERROR. `None` for EXISTS PATH.
    pub responses: Option<[Expr<'a>; 2]>,
}
