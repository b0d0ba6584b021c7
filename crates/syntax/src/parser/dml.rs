//! SELECT, INSERT, UPDATE and DELETE.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{
    Assignment, Delete, Expr, HintKind, HintPurpose, IndexHint, Insert, InsertSource, Limit, LockWait,
    Locking, Name, OrderItem, Select, SelectItem, TableExpr, TableName, TableRef, Update,
};
use crate::error;
use crate::lexer::Kind;

/// Words after SELECT that only advise the planner, or another engine's table locks.
const SELECT_ADVICE: &[&str] = &[
    "HIGH_PRIORITY",
    "STRAIGHT_JOIN",
    "SQL_SMALL_RESULT",
    "SQL_BIG_RESULT",
    "SQL_BUFFER_RESULT",
    "SQL_NO_CACHE",
];

const JOIN_WORDS: &[&str] = &["JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN"];

impl<'a> Parser<'a> {
    pub(super) fn select(&mut self) -> Result<Select<'a>> {
        self.advance();
        let distinct = self.select_options()?;
        let mut is_first = true;
        let items = self.list(|p| p.select_item(std::mem::take(&mut is_first)))?;
        self.refuse(&["INTO"], "SELECT ... INTO")?;
        let from =
            if self.eat_word("FROM") && !self.eat_word("DUAL") { Some(self.table_expr()?) } else { None };
        let filter = self.filter()?;
        let group_by = self.clause(&["GROUP", "BY"], |p| p.list(Self::expr))?.unwrap_or_default();
        if !group_by.is_empty() {
            self.refuse(&["WITH"], "WITH ROLLUP")?;
        }
        let having = self.clause(&["HAVING"], Self::expr)?;
        self.refuse(&["WINDOW"], "window functions")?;
        let order_by = self.order_by()?;
        let limit = self.limit()?;
        let locking = self.locking()?;
        self.refuse(&["INTO"], "SELECT ... INTO")?;
        if self.at_any(&["UNION", "INTERSECT", "EXCEPT"]) {
            return self.refuse_word("");
        }
        Ok(Select { distinct, items, from, filter, group_by, having, order_by, limit, locking })
    }

    /// Gives whether DISTINCT was among them.
    fn select_options(&mut self) -> Result<bool> {
        let (mut all, mut distinct) = (false, false);
        loop {
            if self.eat_any(&["DISTINCT", "DISTINCTROW"]) {
                distinct = true;
            } else if self.eat_word("ALL") {
                all = true;
            } else if !self.eat_any(SELECT_ADVICE) {
                self.refuse(&["SQL_CALC_FOUND_ROWS"], "SQL_CALC_FOUND_ROWS")?;
                return if all && distinct { Err(error::all_and_distinct()) } else { Ok(distinct) };
            }
        }
    }

    fn select_item(&mut self, is_first: bool) -> Result<SelectItem<'a>> {
        if is_first && self.eat(Kind::Star) {
            return Ok(SelectItem::Wildcard(None));
        }
        if let Some(table) = self.table_wildcard()? {
            return Ok(SelectItem::Wildcard(Some(table)));
        }
        let start = self.token.span.start;
        let expr = self.expr()?;
        let text = self.span_from(start);
        let has_alias = self.eat_word("AS") || self.at(Kind::String) || self.at_name();
        Ok(SelectItem::Expr { expr, alias: has_alias.then(|| self.name_or_string()).transpose()?, text })
    }

    /// `t.*` or `db.t.*`, if that is what comes.
    fn table_wildcard(&mut self) -> Result<Option<TableName<'a>>> {
        let mut ahead = self.lexer.clone();
        for qualifiers in 1..=2 {
            if ahead.next_token().kind != Kind::Dot {
                break;
            }
            if ahead.next_token().kind == Kind::Star {
                let table = if qualifiers == 2 {
                    self.table_name()?
                } else {
                    TableName { database: None, name: self.name()? }
                };
                self.expect(Kind::Dot)?;
                self.expect(Kind::Star)?;
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    fn table_expr(&mut self) -> Result<TableExpr<'a>> {
        if self.at(Kind::Open) || self.at(Kind::OpenBrace) || self.at_word("LATERAL") {
            return Err(Error::unsupported("derived tables and nested joins"));
        }
        self.refuse(&["JSON_TABLE"], "JSON_TABLE")?;
        let name = self.table_name()?;
        self.refuse(&["PARTITION"], "partitions")?;
        let alias = (self.eat_word("AS") || self.at_name()).then(|| self.name()).transpose()?;
        let mut hints = Vec::new();
        while let Some(hint) = self.index_hint()? {
            self.charge(size_of::<IndexHint>())?;
            hints.push(hint);
        }
        if self.at(Kind::Comma) || self.at_any(JOIN_WORDS) {
            return Err(Error::unsupported("joins"));
        }
        Ok(TableExpr::Table(TableRef { name, alias, hints }))
    }

    fn index_hint(&mut self) -> Result<Option<IndexHint<'a>>> {
        let kind = match self.keyword().as_str() {
            "USE" => self.take(HintKind::Use),
            "FORCE" => self.take(HintKind::Force),
            "IGNORE" => self.take(HintKind::Ignore),
            _ => return Ok(None),
        };
        self.expect_any(&["INDEX", "KEY"])?;
        let purpose = self.clause(&["FOR"], |p| {
            if p.eat_phrase(&["ORDER", "BY"])? {
                Ok(HintPurpose::OrderBy)
            } else if p.eat_phrase(&["GROUP", "BY"])? {
                Ok(HintPurpose::GroupBy)
            } else {
                p.expect_word("JOIN").map(|()| HintPurpose::Join)
            }
        })?;
        let indexes = self.bracketed(|p| match kind {
            HintKind::Use => p.list_or_empty(Self::index_name),
            _ => p.list(Self::index_name),
        })?;
        Ok(Some(IndexHint { kind, purpose, indexes }))
    }

    fn index_name(&mut self) -> Result<Name<'a>> {
        if self.eat_word("PRIMARY") { Ok("PRIMARY".into()) } else { self.name() }
    }

    fn filter(&mut self) -> Result<Option<Expr<'a>>> {
        self.clause(&["WHERE"], Self::expr)
    }

    fn order_by(&mut self) -> Result<Vec<OrderItem<'a>>> {
        let item = |p: &mut Self| Ok(OrderItem { expr: p.expr()?, descending: p.descending() });
        Ok(self.clause(&["ORDER", "BY"], |p| p.list(item))?.unwrap_or_default())
    }

    /// `[ASC | DESC]`
    pub(super) fn descending(&mut self) -> bool {
        !self.eat_word("ASC") && self.eat_word("DESC")
    }

    pub(super) fn limit(&mut self) -> Result<Option<Limit<'a>>> {
        self.clause(&["LIMIT"], |p| {
            let first = p.limit_operand()?;
            Ok(match p.eat(Kind::Comma) {
                true => Limit { offset: Some(first), count: p.limit_operand()? },
                false => Limit { count: first, offset: p.clause(&["OFFSET"], Self::limit_operand)? },
            })
        })
    }

    fn limit_without_offset(&mut self) -> Result<Option<Limit<'a>>> {
        self.clause(&["LIMIT"], |p| Ok(Limit { count: p.limit_operand()?, offset: None }))
    }

    fn limit_operand(&mut self) -> Result<Expr<'a>> {
        if self.at(Kind::Int) || self.at(Kind::Unsigned) { self.operand() } else { self.placeholder() }
    }

    fn locking(&mut self) -> Result<Option<Locking>> {
        if self.eat_phrase(&["LOCK", "IN", "SHARE", "MODE"])? {
            return Ok(Some(Locking { exclusive: false, wait: LockWait::Wait }));
        }
        self.clause(&["FOR"], |p| {
            let exclusive = p.at_word("UPDATE");
            p.expect_any(&["UPDATE", "SHARE"])?;
            p.refuse(&["OF"], "locking clauses with OF")?;
            let wait = if p.eat_word("NOWAIT") {
                LockWait::NoWait
            } else if p.eat_phrase(&["SKIP", "LOCKED"])? {
                LockWait::SkipLocked
            } else {
                LockWait::Wait
            };
            Ok(Locking { exclusive, wait })
        })
    }

    pub(super) fn insert(&mut self) -> Result<Insert<'a>> {
        self.advance();
        self.eat_any(&["LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"]);
        let ignore = self.eat_word("IGNORE");
        self.eat_word("INTO");
        let table = self.table_name()?;
        self.refuse(&["PARTITION"], "partitions")?;
        let mut columns = Vec::new();
        let rows = if self.eat_word("SET") {
            let mut row = Vec::new();
            for Assignment { column, value } in self.list(Self::assignment)? {
                columns.push(column);
                row.push(value);
            }
            vec![row]
        } else {
            if self.at(Kind::Open) {
                columns = self.bracketed(|p| {
                    p.refuse_insert_select().and_then(|()| p.list_or_empty(Self::column_name))
                })?;
            }
            self.refuse_insert_select()?;
            self.expect_any(&["VALUES", "VALUE"])?;
            self.refuse(&["ROW"], "row constructors")?;
            self.rows(columns.len())?
        };
        if self.at_word("AS") || self.eat_phrase(&["ON", "DUPLICATE"])? {
            return Err(Error::unsupported("ON DUPLICATE KEY UPDATE"));
        }
        Ok(Insert { table, ignore, columns, source: InsertSource::Values(rows) })
    }

    fn refuse_insert_select(&self) -> Result<()> {
        if self.at(Kind::Open) || self.at_any(&["SELECT", "WITH", "TABLE"]) {
            return Err(Error::unsupported("INSERT ... SELECT"));
        }
        Ok(())
    }

    fn rows(&mut self, mut width: usize) -> Result<Vec<Vec<Expr<'a>>>> {
        self.list(|p| {
            p.expect(Kind::Open)?;
            let row =
                if p.at(Kind::Close) { Vec::new() } else { p.list_sized(width, Self::expr_or_default)? };
            width = row.len();
            p.expect(Kind::Close)?;
            Ok(row)
        })
    }

    fn assignment(&mut self) -> Result<Assignment<'a>> {
        let column = self.column_name()?;
        self.expect_assign()?;
        Ok(Assignment { column, value: self.expr_or_default()? })
    }

    pub(super) fn expect_assign(&mut self) -> Result<()> {
        if self.eat(Kind::Assign) { Ok(()) } else { self.expect(Kind::Eq) }
    }

    pub(super) fn update(&mut self) -> Result<Update<'a>> {
        self.advance();
        self.eat_word("LOW_PRIORITY");
        let ignore = self.eat_word("IGNORE");
        let table = self.table_expr()?;
        self.expect_word("SET")?;
        Ok(Update {
            table,
            ignore,
            assignments: self.list(Self::assignment)?,
            filter: self.filter()?,
            order_by: self.order_by()?,
            limit: self.limit_without_offset()?,
        })
    }

    pub(super) fn delete(&mut self) -> Result<Delete<'a>> {
        const MULTI_TABLE: &str = "multiple-table DELETE";
        self.advance();
        let mut ignore = false;
        while self.at_any(&["LOW_PRIORITY", "QUICK", "IGNORE"]) {
            ignore |= self.at_word("IGNORE");
            self.advance();
        }
        if self.at_name() {
            if self.table_wildcard()?.is_none() {
                self.table_name()?;
            }
            let names_tables = self.at(Kind::Comma) || self.at_word("FROM");
            return if names_tables { Err(Error::unsupported(MULTI_TABLE)) } else { self.unexpected() };
        }
        self.expect_word("FROM")?;
        let table = self.table_expr()?;
        self.refuse(&["USING"], MULTI_TABLE)?;
        Ok(Delete {
            table,
            ignore,
            filter: self.filter()?,
            order_by: self.order_by()?,
            limit: self.limit_without_offset()?,
        })
    }
}
