//! The FROM clause: tables, derived tables and joins.

use varve_types::Result;

use super::Parser;
use crate::ast::{
    HintKind, HintPurpose, IndexHint, Join, JoinCondition, JoinKind, Name, NamedQuery, Query, TableExpr,
    TableRef,
};
use crate::error;
use crate::lexer::Kind;

/// The most tables in one join, as in MySQL.
pub const MAX_TABLES: usize = 61;

const JOIN_WORDS: &[&str] = &["JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN"];

/// What brackets in FROM turn out to hold.
enum Bracketed<'a> {
    Query(Box<Query<'a>>),
    Tables(TableExpr<'a>),
}

impl<'a> Parser<'a> {
    pub(super) fn tables(&mut self) -> Result<TableExpr<'a>> {
        let outer_joins = std::mem::take(&mut self.joins);
        let first = self.table_factor()?;
        let tables = self.tables_from(first)?;
        self.joins = outer_joins;
        Ok(tables)
    }

    fn tables_from(&mut self, first: TableExpr<'a>) -> Result<TableExpr<'a>> {
        let mut left = self.joins_from(first)?;
        while self.eat(Kind::Comma) {
            self.count_join()?;
            let factor = self.table_factor()?;
            let right = self.joins_from(factor)?;
            left = TableExpr::Join(
                Join {
                    left,
                    right,
                    kind: JoinKind::Inner,
                    is_straight: false,
                    condition: JoinCondition::None,
                }
                .into(),
            );
        }
        Ok(left)
    }

    fn count_join(&mut self) -> Result<()> {
        self.joins += 1;
        if self.joins >= MAX_TABLES {
            Err(error::too_many_tables(MAX_TABLES))
        } else {
            self.charge(size_of::<Join>())
        }
    }

    fn joins_from(&mut self, mut left: TableExpr<'a>) -> Result<TableExpr<'a>> {
        // The places in the chain of the joins that have no condition yet: `a JOIN b JOIN c ON p ON q`.
        let (mut open, mut length) = (Vec::new(), 0);
        while self.at_any(JOIN_WORDS) {
            self.count_join()?;
            let is_natural = self.eat_word("NATURAL");
            let is_straight = self.at_word("STRAIGHT_JOIN");
            let kind = self.join_words()?;
            let mut right = self.table_factor()?;
            if kind != JoinKind::Inner && !is_natural {
                right = self.joins_from(right)?;
            }
            let condition = if is_natural { JoinCondition::Natural } else { self.join_condition()? };
            match (kind, &condition) {
                (JoinKind::Inner, JoinCondition::None) => open.push(length),
                (_, JoinCondition::None) => return self.unexpected(),
                _ => {}
            }
            left = TableExpr::Join(Join { left, right, kind, is_straight, condition }.into());
            length += 1;
            while self.at_any(&["ON", "USING"])
                && !self.is_word(self.peek(), "DUPLICATE")
                && let Some(place) = open.pop()
            {
                left = nest_right(left, length - place - 1, self.join_condition()?);
                length = place + 1;
            }
        }
        Ok(left)
    }

    fn join_words(&mut self) -> Result<JoinKind> {
        let kind = match self.keyword().as_str() {
            "STRAIGHT_JOIN" => return Ok(self.take(JoinKind::Inner)),
            "LEFT" => self.take(JoinKind::Left),
            "RIGHT" => self.take(JoinKind::Right),
            _ => JoinKind::Inner,
        };
        self.eat_any(if kind == JoinKind::Inner { &["INNER", "CROSS"] } else { &["OUTER"] });
        self.expect_word("JOIN").map(|()| kind)
    }

    fn join_condition(&mut self) -> Result<JoinCondition<'a>> {
        Ok(if !self.is_word(self.peek(), "DUPLICATE") && self.eat_word("ON") {
            JoinCondition::On(self.expr()?)
        } else if self.eat_word("USING") {
            JoinCondition::Using(self.bracketed(|p| p.list(Self::name))?)
        } else {
            JoinCondition::None
        })
    }

    fn table_factor(&mut self) -> Result<TableExpr<'a>> {
        if self.eat_word("LATERAL") {
            let query = self.bracketed(Self::query)?;
            return self.derived(query, true);
        }
        if self.at(Kind::Open) {
            let bracketed = self.bracketed_factor()?;
            return self.finish_factor(bracketed);
        }
        if self.eat(Kind::OpenBrace) {
            self.expect_word("OJ")?;
            let joined = self.nested(|p| p.table_factor().and_then(|first| p.joins_from(first)))?;
            return self.expect(Kind::CloseBrace).map(|()| joined);
        }
        if self.eat_word("JSON_TABLE") {
            return self.json_table();
        }
        self.table_ref().map(TableExpr::Table)
    }

    fn bracketed_factor(&mut self) -> Result<Bracketed<'a>> {
        self.bracketed(|p| {
            if p.at_query() {
                return Ok(Bracketed::Query(p.query()?.into()));
            }
            p.nested(|p| {
                let first = match p.at(Kind::Open).then(|| p.bracketed_factor()).transpose()? {
                    Some(Bracketed::Query(query)) if p.at(Kind::Close) || p.at_query_tail() => {
                        return Ok(Bracketed::Query(p.query_from_bracketed(*query)?.into()));
                    }
                    Some(bracketed) => p.finish_factor(bracketed)?,
                    None => p.table_factor()?,
                };
                p.tables_from(first).map(Bracketed::Tables)
            })
        })
    }

    fn finish_factor(&mut self, bracketed: Bracketed<'a>) -> Result<TableExpr<'a>> {
        match bracketed {
            Bracketed::Query(query) => self.derived(*query, false),
            Bracketed::Tables(tables) => Ok(tables),
        }
    }

    fn derived(&mut self, query: Query<'a>, lateral: bool) -> Result<TableExpr<'a>> {
        let name = self.table_alias()?.ok_or_else(error::derived_without_alias)?;
        Ok(TableExpr::Derived {
            table: NamedQuery { name, columns: self.column_aliases()?, query }.into(),
            lateral,
        })
    }

    pub(super) fn table_alias(&mut self) -> Result<Option<Name<'a>>> {
        (self.eat_word("AS") || self.at_name()).then(|| self.name()).transpose()
    }

    pub(super) fn table_ref(&mut self) -> Result<TableRef<'a>> {
        let name = self.table_name()?;
        self.refuse(&["PARTITION"], "partitions")?;
        let alias = self.table_alias()?;
        let mut hints = Vec::new();
        while let Some(hint) = self.index_hint()? {
            self.charge(size_of::<IndexHint>())?;
            hints.push(hint);
        }
        Ok(TableRef { name, alias, hints })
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
}

/// Moves the last `later` joins of a chain into the right side of the join before them, which gets `condition`.
fn nest_right<'a>(chain: TableExpr<'a>, later: usize, condition: JoinCondition<'a>) -> TableExpr<'a> {
    let TableExpr::Join(mut last) = chain else { return chain };
    if later == 0 {
        last.condition = condition;
        return TableExpr::Join(last);
    }
    match nest_right(last.left, later - 1, condition) {
        TableExpr::Join(mut outer) => {
            outer.right = TableExpr::Join(Join { left: outer.right, ..*last }.into());
            TableExpr::Join(outer)
        }
        other => other,
    }
}
