//! Queries: WITH, set operations, SELECT and its clauses.

use varve_types::Result;

use super::Parser;
use crate::ast::{
    Expr, Limit, LockWait, Locking, LockingClause, Name, NamedQuery, OrderItem, Query, QueryBody, Select,
    SelectItem, SetOp, SetOperand, TableExpr, TableName, TableRef, With,
};
use crate::error;
use crate::lexer::Kind;

/// As in MySQL.
const MAX_QUERY_NESTING: usize = 63;

const QUERY_WORDS: &[&str] = &["SELECT", "WITH", "TABLE"];

/// Words after SELECT that only advise the planner, or another engine's table locks.
const SELECT_ADVICE: &[&str] =
    &["HIGH_PRIORITY", "SQL_SMALL_RESULT", "SQL_BIG_RESULT", "SQL_BUFFER_RESULT", "SQL_NO_CACHE"];

impl<'a> Parser<'a> {
    /// Whether a query begins here with a word. `VALUES(a)` is a function.
    pub(super) fn at_query(&self) -> bool {
        self.at_any(QUERY_WORDS) || (self.at_word("VALUES") && self.is_word(self.peek(), "ROW"))
    }

    /// Whether a bracket at the cursor would hold a query, where it could also hold a list of columns.
    pub(super) fn opens_query(&self) -> bool {
        let next = self.peek();
        next.kind == Kind::Open
            || self.is_word(next, "VALUES")
            || QUERY_WORDS.iter().any(|word| self.is_word(next, word))
    }

    /// Whether what comes can only extend a query that has just been closed by a bracket.
    pub(super) fn at_query_tail(&self) -> bool {
        self.at_any(&["UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT"])
    }

    pub(super) fn query(&mut self) -> Result<Query<'a>> {
        let with = self.with()?;
        self.query_after(with)
    }

    pub(super) fn query_after(&mut self, with: Option<With<'a>>) -> Result<Query<'a>> {
        self.nested(|p| {
            let first = p.query_primary()?;
            let query = p.query_from(first)?;
            Ok(match (with, &query.with) {
                (None, _) => query,
                (with, None) => Query { with, ..query },
                (with, Some(_)) => Query { with, ..bare(QueryBody::Nested(query.into())) },
            })
        })
    }

    /// Counts a level of queries or of bracketed tables.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.query_nesting > MAX_QUERY_NESTING {
            return Err(error::queries_too_deep());
        }
        self.charge(size_of::<Query>() + size_of::<Select>())?;
        self.query_nesting += 1;
        let parsed = inner(self);
        self.query_nesting -= 1;
        parsed
    }

    pub(super) fn with(&mut self) -> Result<Option<With<'a>>> {
        self.clause(&["WITH"], |p| {
            let recursive = p.eat_word("RECURSIVE");
            let table = |p: &mut Self| {
                let (name, columns) = (p.name()?, p.column_aliases()?);
                p.expect_word("AS")?;
                Ok(NamedQuery { name, columns, query: p.nested(|p| p.bracketed(Self::query))? })
            };
            Ok(With { recursive, tables: p.list(table)? })
        })
    }

    pub(super) fn column_aliases(&mut self) -> Result<Vec<Name<'a>>> {
        if self.at(Kind::Open) { self.bracketed(|p| p.list(Self::name)) } else { Ok(Vec::new()) }
    }

    /// The rest of a query whose first operand was `bracketed`.
    pub(super) fn query_from_bracketed(&mut self, bracketed: Query<'a>) -> Result<Query<'a>> {
        self.query_from(as_operand(bracketed))
    }

    fn query_from(&mut self, first: QueryBody<'a>) -> Result<Query<'a>> {
        let first = self.intersections(first)?;
        let mut rest = Vec::new();
        while self.at_any(&["UNION", "EXCEPT"]) {
            let op = if self.at_word("UNION") { SetOp::Union } else { SetOp::Except };
            let mut operand = self.set_operand(op)?;
            operand.body = self.intersections(operand.body)?;
            rest.push(operand);
        }
        let mut body = if rest.is_empty() { first } else { QueryBody::Set(first.into(), rest) };
        let (order_by, limit) = (self.order_by()?, self.limit()?);
        self.select_into()?;
        let mut locking = self.locking_clauses()?;
        if !locking.is_empty() && !matches!(body, QueryBody::Select(_)) {
            lock_last_select(&mut body, std::mem::take(&mut locking));
        }
        self.select_into()?;
        Ok(match body {
            QueryBody::Nested(inner) if order_by.is_empty() && limit.is_none() && locking.is_empty() => {
                *inner
            }
            body => Query { with: None, body, order_by, limit, locking },
        })
    }

    fn intersections(&mut self, first: QueryBody<'a>) -> Result<QueryBody<'a>> {
        let mut rest = Vec::new();
        while self.at_word("INTERSECT") {
            rest.push(self.set_operand(SetOp::Intersect)?);
        }
        Ok(if rest.is_empty() { first } else { QueryBody::Set(first.into(), rest) })
    }

    fn set_operand(&mut self, op: SetOp) -> Result<SetOperand<'a>> {
        if self.has_into() {
            return Err(error::misplaced_into());
        }
        self.advance();
        self.charge(size_of::<Select>())?;
        let all = !self.eat_word("DISTINCT") && self.eat_word("ALL");
        Ok(SetOperand { op, all, body: self.query_primary()? })
    }

    fn query_primary(&mut self) -> Result<QueryBody<'a>> {
        let span = self.token.span;
        if self.at(Kind::Open) {
            let is_outermost = usize::from(self.query_nesting == self.into_nesting);
            self.into_nesting += is_outermost;
            let query = self.bracketed(Self::query);
            self.into_nesting -= is_outermost;
            Ok(as_operand(query?))
        } else if self.eat_word("VALUES") {
            let row = |p: &mut Self| p.expect_word("ROW").and_then(|()| p.bracketed(|p| p.list(Self::expr)));
            Ok(QueryBody::Values(self.list(row)?))
        } else if self.eat_word("TABLE") {
            let table = TableRef { name: self.table_name()?, alias: None, hints: Vec::new() };
            let (items, from) = (vec![SelectItem::Wildcard(None, span)], Some(TableExpr::Table(table)));
            Ok(QueryBody::Select(Select { items, from, ..Select::default() }.into()))
        } else {
            self.expect_word("SELECT")?;
            Ok(QueryBody::Select(self.select()?.into()))
        }
    }

    fn select(&mut self) -> Result<Select<'a>> {
        let mut select = self.select_options()?;
        let mut is_first = true;
        select.items = self.list(|p| p.select_item(std::mem::take(&mut is_first)))?;
        self.select_into()?;
        if self.eat_word("FROM") && !self.eat_word("DUAL") {
            select.from = Some(self.tables()?);
        }
        select.filter = self.filter()?;
        let keys = |p: &mut Self| {
            select.rollup = p.peek().kind == Kind::Open && p.eat_word("ROLLUP");
            if select.rollup { p.bracketed(|p| p.list(Self::expr)) } else { p.list(Self::expr) }
        };
        select.group_by = self.clause(&["GROUP", "BY"], keys)?.unwrap_or_default();
        if !select.group_by.is_empty() && !select.rollup && self.is_word(self.peek(), "ROLLUP") {
            select.rollup = self.eat_phrase(&["WITH", "ROLLUP"])?;
        }
        select.having = self.clause(&["HAVING"], Self::expr)?;
        select.windows = self.clause(&["WINDOW"], |p| p.list(Self::named_window))?.unwrap_or_default();
        Ok(select)
    }

    fn has_into(&self) -> bool {
        !self.into.is_empty() || self.into_file.is_some()
    }

    /// `INTO @a, @b` or a file, which may stand in any of three places but belongs to the statement.
    fn select_into(&mut self) -> Result<()> {
        if !self.at_word("INTO") {
            return Ok(());
        }
        if self.has_into() || self.query_nesting > self.into_nesting {
            return Err(error::misplaced_into());
        }
        self.advance();
        if self.at_word("OUTFILE") || (self.at_word("DUMPFILE") && self.peek().kind == Kind::String) {
            self.into_file = Some(self.file_of_into()?);
        } else {
            self.into = self.list(Self::variable_of_into)?;
        }
        Ok(())
    }

    fn select_options(&mut self) -> Result<Select<'a>> {
        let (mut all, mut select) = (false, Select::default());
        loop {
            if self.eat_any(&["DISTINCT", "DISTINCTROW"]) {
                select.distinct = true;
            } else if self.eat_word("ALL") {
                all = true;
            } else if self.eat_word("SQL_CALC_FOUND_ROWS") {
                select.counts_all_rows = true;
            } else if self.eat_word("STRAIGHT_JOIN") {
                select.joins_in_order = true;
            } else if !self.eat_any(SELECT_ADVICE) {
                return if all && select.distinct { Err(error::all_and_distinct()) } else { Ok(select) };
            }
        }
    }

    fn select_item(&mut self, is_first: bool) -> Result<SelectItem<'a>> {
        let start = self.token.span.start;
        if is_first && self.eat(Kind::Star) {
            return Ok(SelectItem::Wildcard(None, self.span_from(start)));
        }
        if let Some(table) = self.table_wildcard()? {
            return Ok(SelectItem::Wildcard(Some(table), self.span_from(start)));
        }
        let expr = self.expr()?;
        let text = self.span_from(start);
        let has_alias = self.eat_word("AS") || self.at(Kind::String) || self.at_name();
        Ok(SelectItem::Expr { expr, alias: has_alias.then(|| self.name_or_string()).transpose()?, text })
    }

    /// `t.*` or `db.t.*`, if that is what comes.
    pub(super) fn table_wildcard(&mut self) -> Result<Option<TableName<'a>>> {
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

    pub(super) fn filter(&mut self) -> Result<Option<Expr<'a>>> {
        self.clause(&["WHERE"], Self::expr)
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem<'a>>> {
        self.keys_after(&["ORDER", "BY"])
    }

    /// Empty unless `phrase` is here.
    pub(super) fn keys_after(&mut self, phrase: &[&str]) -> Result<Vec<OrderItem<'a>>> {
        let key = |p: &mut Self| Ok(OrderItem { expr: p.expr()?, descending: p.descending() });
        Ok(self.clause(phrase, |p| p.list(key))?.unwrap_or_default())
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

    pub(super) fn limit_without_offset(&mut self) -> Result<Option<Limit<'a>>> {
        self.clause(&["LIMIT"], |p| Ok(Limit { count: p.limit_operand()?, offset: None }))
    }

    pub(super) fn limit_operand(&mut self) -> Result<Expr<'a>> {
        if self.locals.is_in_body && self.at_name() {
            return self.local_variable();
        }
        if self.at(Kind::Int) || self.at(Kind::Unsigned) { self.operand() } else { self.placeholder() }
    }

    fn locking_clauses(&mut self) -> Result<Vec<LockingClause<'a>>> {
        let mut clauses = Vec::new();
        loop {
            let (exclusive, mut wait, mut of) =
                (self.is_word(self.peek(), "UPDATE"), LockWait::Wait, Vec::new());
            if self.eat_word("FOR") {
                self.expect_any(&["UPDATE", "SHARE"])?;
                of = self.clause(&["OF"], |p| p.list(Self::table_name))?.unwrap_or_default();
                if self.eat_word("NOWAIT") {
                    wait = LockWait::NoWait;
                } else if self.eat_phrase(&["SKIP", "LOCKED"])? {
                    wait = LockWait::SkipLocked;
                }
            } else if !self.eat_phrase(&["LOCK", "IN", "SHARE", "MODE"])? {
                return Ok(clauses);
            }
            self.charge(size_of::<LockingClause>())?;
            clauses.push(LockingClause { locking: Locking { exclusive, wait }, of });
        }
    }
}

fn bare(body: QueryBody<'_>) -> Query<'_> {
    Query { with: None, body, order_by: Vec::new(), limit: None, locking: Vec::new() }
}

/// Brackets round a query with no clauses of its own say nothing that the tree does not.
fn as_operand(query: Query<'_>) -> QueryBody<'_> {
    let is_bare = query.with.is_none()
        && query.order_by.is_empty()
        && query.limit.is_none()
        && query.locking.is_empty();
    if is_bare { query.body } else { QueryBody::Nested(query.into()) }
}

/// A locking clause after a set operation, or after brackets, belongs to the SELECT just before it.
fn lock_last_select<'a>(body: &mut QueryBody<'a>, locking: Vec<LockingClause<'a>>) {
    match body {
        QueryBody::Values(_) => {}
        QueryBody::Select(_) => {
            let select = std::mem::replace(body, QueryBody::Values(Vec::new()));
            *body = QueryBody::Nested(Query { locking, ..bare(select) }.into());
        }
        QueryBody::Nested(query) if matches!(query.body, QueryBody::Select(_)) => {
            query.locking.extend(locking)
        }
        QueryBody::Nested(query) => lock_last_select(&mut query.body, locking),
        QueryBody::Set(first, rest) => {
            lock_last_select(rest.last_mut().map_or(first, |last| &mut last.body), locking);
        }
    }
}
