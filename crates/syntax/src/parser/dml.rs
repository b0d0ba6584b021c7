//! INSERT, REPLACE, UPDATE and DELETE.

use varve_types::Result;

use super::Parser;
use crate::ast::{
    Assignment, Delete, Expr, Insert, InsertSource, Selection, TableExpr, TableName, Update, With,
};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn insert(&mut self) -> Result<Insert<'a>> {
        let replace = self.at_word("REPLACE");
        self.advance();
        self.eat_any(&["LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"]);
        let ignore = !replace && self.eat_word("IGNORE");
        self.eat_word("INTO");
        let table = self.table_name()?;
        self.refuse(&["PARTITION"], "partitions")?;
        let mut columns = Vec::new();
        let source = if self.eat_word("SET") {
            let mut row = Vec::new();
            for Assignment { column, value } in self.list(Self::assignment)? {
                columns.push(column);
                row.push(value);
            }
            InsertSource::Values(vec![row])
        } else {
            if self.at(Kind::Open) && !self.opens_query() {
                columns = self.bracketed(|p| p.list_or_empty(Self::column_name))?;
            }
            match self.eat_any(&["VALUES", "VALUE"]) {
                true => InsertSource::Values(self.rows(columns.len())?),
                false => InsertSource::Query(self.nested(Self::query)?.into()),
            }
        };
        let (mut row_alias, mut on_duplicate) = (None, Vec::new());
        if !replace {
            if matches!(source, InsertSource::Values(_)) {
                row_alias = self.clause(&["AS"], |p| Ok((p.name()?, p.column_aliases()?)))?;
            }
            let assignments =
                self.clause(&["ON", "DUPLICATE", "KEY", "UPDATE"], |p| p.list(Self::assignment))?;
            on_duplicate = assignments.unwrap_or_default();
        }
        Ok(Insert { table, ignore, replace, columns, source, row_alias, on_duplicate })
    }

    fn rows(&mut self, mut width: usize) -> Result<Vec<Vec<Expr<'a>>>> {
        let has_row_word = self.at_word("ROW");
        self.list(|p| {
            if has_row_word {
                p.expect_word("ROW")?;
            }
            p.expect(Kind::Open)?;
            let row =
                if p.at(Kind::Close) { Vec::new() } else { p.list_sized(width, Self::expr_or_default)? };
            width = row.len();
            p.expect(Kind::Close)?;
            Ok(row)
        })
    }

    pub(super) fn assignment(&mut self) -> Result<Assignment<'a>> {
        let column = self.column_name()?;
        self.expect_assign()?;
        Ok(Assignment { column, value: self.expr_or_default()? })
    }

    pub(super) fn expect_assign(&mut self) -> Result<()> {
        if self.eat(Kind::Assign) { Ok(()) } else { self.expect(Kind::Eq) }
    }

    pub(super) fn update(&mut self, with: Option<With<'a>>) -> Result<Update<'a>> {
        self.advance();
        self.eat_word("LOW_PRIORITY");
        let ignore = self.eat_word("IGNORE");
        let from = self.tables()?;
        self.expect_word("SET")?;
        Ok(Update {
            ignore,
            assignments: self.list(Self::assignment)?,
            rows: self.selection(with, from, true)?,
        })
    }

    pub(super) fn delete(&mut self, with: Option<With<'a>>) -> Result<Delete<'a>> {
        self.advance();
        let mut ignore = false;
        while self.at_any(&["LOW_PRIORITY", "QUICK", "IGNORE"]) {
            ignore |= self.at_word("IGNORE");
            self.advance();
        }
        let before_tables = if self.eat_word("FROM") { "USING" } else { "FROM" };
        let start = (self.lexer.clone(), self.token);
        let targets = self.list(Self::delete_target)?;
        if before_tables == "USING" && targets.len() == 1 && !self.at_word("USING") {
            (self.lexer, self.token) = start;
            let from = TableExpr::Table(self.table_ref()?);
            return Ok(Delete { ignore, targets: Vec::new(), rows: self.selection(with, from, true)? });
        }
        self.expect_word(before_tables)?;
        let from = self.tables()?;
        Ok(Delete { ignore, targets, rows: self.selection(with, from, false)? })
    }

    fn delete_target(&mut self) -> Result<TableName<'a>> {
        self.table_wildcard()?.map_or_else(|| self.table_name(), Ok)
    }

    fn selection(
        &mut self,
        with: Option<With<'a>>,
        from: TableExpr<'a>,
        may_limit: bool,
    ) -> Result<Selection<'a>> {
        let mut rows = Selection { with, from, filter: self.filter()?, order_by: Vec::new(), limit: None };
        if may_limit {
            (rows.order_by, rows.limit) = (self.order_by()?, self.limit_without_offset()?);
        }
        Ok(rows)
    }
}
