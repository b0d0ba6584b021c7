//! The JSON operators and functions that have a syntax of their own.

use varve_types::{Error, Result};

use super::Parser;
use super::expr::plain_call;
use crate::ast::{
    CastType, Expr, ExprKind, JsonColumn, JsonPathColumn, JsonRows, JsonTable, TableExpr, UnaryOp,
};
use crate::lexer::Kind;

/// What JSON_VALUE returns unless it is told.
const VALUE_CHARS: u32 = 512;

impl<'a> Parser<'a> {
    /// `column->'path'` or `column->>'path'`, with the cursor at the arrow.
    pub(super) fn extraction(&mut self, column: Expr<'a>) -> Result<Expr<'a>> {
        let (start, unquotes) = (column.span.start, self.token.span.of(self.sql) == b"->>");
        self.advance();
        let path = self.string_constant()?;
        let extracted = self.node(plain_call("JSON_EXTRACT", vec![column, path]), start)?;
        if unquotes { self.node(plain_call("JSON_UNQUOTE", vec![extracted]), start) } else { Ok(extracted) }
    }

    fn string_constant(&mut self) -> Result<Expr<'a>> {
        let token = self.token;
        match self.constant()? {
            Some(text) if matches!(token.kind, Kind::String | Kind::National | Kind::Word) => Ok(text),
            _ => self.unexpected_at(token),
        }
    }

    /// After MEMBER OF.
    pub(super) fn member_of(&mut self, operand: Expr<'a>) -> Result<ExprKind<'a>> {
        Ok(plain_call("MEMBER_OF", vec![operand, self.bracketed(Self::expr)?]))
    }

    pub(super) fn json_value_arguments(&mut self) -> Result<ExprKind<'a>> {
        let start = self.token.span.start;
        let document = self.expr()?;
        self.expect(Kind::Comma)?;
        let path = self.string_constant()?;
        let unsaid = CastType::Char { length: Some(VALUE_CHARS), charset: None };
        let mut returning = self.clause(&["RETURNING"], Self::cast_type)?.unwrap_or(unsaid);
        if let CastType::Char { length, .. } | CastType::Binary { length } = &mut returning {
            length.get_or_insert(u32::MAX);
        }
        let null = self.leaf(ExprKind::Null, start)?;
        let returning = self.node(ExprKind::Cast(null.into(), returning.into()), start)?;
        let [on_empty, on_error] = self.json_responses()?;
        Ok(plain_call("JSON_VALUE", vec![document, path, returning, on_empty, on_error]))
    }

    /// After JSON_TABLE.
    pub(super) fn json_table(&mut self) -> Result<TableExpr<'a>> {
        let (document, rows) = self.bracketed(|p| {
            let document = p.expr()?;
            p.expect(Kind::Comma)?;
            Ok((document, p.json_rows()?))
        })?;
        let unnamed = || Error::new(3667, "42000", "Every table function must have an alias.");
        let alias = self.table_alias()?.ok_or_else(unnamed)?;
        Ok(TableExpr::JsonTable(JsonTable { document, rows, alias }.into()))
    }

    fn json_rows(&mut self) -> Result<JsonRows<'a>> {
        let path = self.string_constant()?;
        self.expect_word("COLUMNS")?;
        Ok(JsonRows { path, columns: self.nested(|p| p.bracketed(|p| p.list(Self::json_column)))? })
    }

    fn json_column(&mut self) -> Result<JsonColumn<'a>> {
        let next = self.peek();
        if (next.kind == Kind::String || self.is_word(next, "PATH")) && self.eat_word("NESTED") {
            self.eat_word("PATH");
            return self.json_rows().map(JsonColumn::Nested);
        }
        let name = self.name()?;
        if self.eat_phrase(&["FOR", "ORDINALITY"])? {
            return Ok(JsonColumn::Ordinality(name));
        }
        self.charge(size_of::<JsonPathColumn>())?;
        let (data_type, charset) = (self.data_type()?, self.type_charset()?);
        let collation = self.clause(&["COLLATE"], Self::charset_name)?;
        let exists = self.eat_word("EXISTS");
        self.expect_word("PATH")?;
        let path = self.string_constant()?;
        let responses = (!exists).then(|| self.json_responses()).transpose()?;
        Ok(JsonColumn::Path(JsonPathColumn { name, data_type, charset, collation, path, responses }.into()))
    }

    /// What to give ON EMPTY and ON ERROR: a constant, or for the word ERROR a call of JSON_VALUE_ERROR.
    fn json_responses(&mut self) -> Result<[Expr<'a>; 2]> {
        let start = self.token.span.start;
        let null = self.leaf(ExprKind::Null, start)?;
        let (mut responses, mut is_given) = ([null.clone(), null], [false; 2]);
        while self.at_any(&["NULL", "ERROR", "DEFAULT"]) {
            let response = if self.eat_word("ERROR") {
                self.leaf(plain_call("JSON_VALUE_ERROR", Vec::new()), start)?
            } else {
                self.eat_word("DEFAULT");
                let negative = !self.eat(Kind::Plus) && self.eat(Kind::Minus);
                match self.constant()? {
                    Some(it) if negative => self.node(ExprKind::Unary(UnaryOp::Negate, it.into()), start)?,
                    Some(it) => it,
                    None => return self.unexpected(),
                }
            };
            self.expect_word("ON")?;
            let clause = usize::from(!self.at_word("EMPTY"));
            if std::mem::replace(&mut is_given[clause], true) {
                return self.unexpected();
            }
            self.expect_word(["EMPTY", "ERROR"][clause])?;
            responses[clause] = response;
        }
        Ok(responses)
    }
}
