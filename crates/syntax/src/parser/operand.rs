//! What operators work on: literals, names, variables, CASE and calls.

use std::borrow::Cow;

use varve_types::Result;

use super::expr::plain_call;
use super::{Parser, name_from};
use crate::ast::{
    BinaryOp, Bytes, Call, Case, ColumnName, Expr, ExprKind, Name, SystemVariable, TableName, Text, TextForm,
};
use crate::keywords::introduced_charset;
use crate::lexer::Kind;
use crate::literal::{LiteralToken, binary_value, string_value, unquote};

impl<'a> Parser<'a> {
    pub(super) fn operand(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span.start;
        if let Some(constant) = self.constant()? {
            return Ok(constant);
        }
        match self.token.kind {
            Kind::Open => self.bracketed_operand(),
            Kind::Question => self.placeholder(),
            Kind::AtAt => {
                let variable = self.system_variable()?;
                self.leaf(ExprKind::SystemVariable(Box::new(variable)), start)
            }
            Kind::UserVariable => {
                let name = Box::new(self.user_variable()?);
                if !self.eat(Kind::Assign) {
                    return self.leaf(ExprKind::UserVariable(name), start);
                }
                let value = Box::new(self.expr()?);
                self.node(ExprKind::AssignUserVariable(name, value), start)
            }
            Kind::OpenBrace => self.odbc_escape(),
            Kind::Word => match self.keyword_operand()? {
                Some(kind) => self.node(kind, start),
                None => self.column(),
            },
            _ => self.column(),
        }
    }

    pub(super) fn placeholder(&mut self) -> Result<Expr<'a>> {
        let span = self.token.span;
        self.expect(Kind::Question)?;
        self.placeholders += 1;
        Ok(Expr { kind: ExprKind::Placeholder(self.placeholders - 1), span })
    }

    /// A literal of any kind, if one is here.
    pub(super) fn constant(&mut self) -> Result<Option<Expr<'a>>> {
        let token = self.token;
        let kind = match (token.kind, LiteralToken::of(token)) {
            (Kind::String, _) if self.peek().kind == Kind::String => self.text(None)?,
            (_, Some(literal)) => self.take(ExprKind::Literal(literal.value(self.sql, self.mode)?)),
            (Kind::Hex | Kind::Bits, _) => self.text(None)?,
            (Kind::National, _) => self.text(Some("utf8mb3"))?,
            _ if self.eat_word("NULL") => ExprKind::Null,
            _ if self.eat_word("TRUE") => ExprKind::Bool(true),
            _ if self.eat_word("FALSE") => ExprKind::Bool(false),
            (Kind::Word, _) => match introduced_charset(token.span.of(self.sql)) {
                Some(charset) => {
                    self.advance();
                    self.text(Some(charset))?
                }
                None if let Some(literal) = self.temporal_literal()? => literal,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        self.leaf(kind, token.span.start).map(Some)
    }

    fn text(&mut self, charset: Option<&'static str>) -> Result<ExprKind<'a>> {
        let (form, mut bytes): (_, Bytes) = match self.token.kind {
            Kind::Hex => (TextForm::Hex, binary_value(self.advance(), 4).into()),
            Kind::Bits => (TextForm::Bits, binary_value(self.advance(), 1).into()),
            Kind::National => (TextForm::Quoted, string_value(&self.advance()[1..], self.mode)),
            _ => (TextForm::Quoted, self.string()?),
        };
        while form == TextForm::Quoted && self.at(Kind::String) {
            bytes.to_mut().extend_from_slice(&self.string()?);
        }
        Ok(ExprKind::Text(Box::new(Text { bytes, form, charset })))
    }

    pub(super) fn user_variable(&mut self) -> Result<Name<'a>> {
        let raw = &self.advance()[1..];
        name_from(match raw.first() {
            Some(b'`') => unquote(raw, false),
            Some(b'\'' | b'"') => string_value(raw, self.mode),
            _ => Cow::Borrowed(raw),
        })
    }

    /// `@@name` or `@@scope.name`
    pub(super) fn system_variable(&mut self) -> Result<SystemVariable<'a>> {
        self.expect(Kind::AtAt)?;
        let scope = if self.peek().kind == Kind::Dot { self.scope() } else { None };
        if scope.is_some() {
            self.advance();
        }
        Ok(SystemVariable { scope, name: self.variable_name()? })
    }

    /// A system variable's name, which may have a component's before it.
    pub(super) fn variable_name(&mut self) -> Result<Name<'a>> {
        let name = self.any_name()?;
        Ok(if self.eat(Kind::Dot) { format!("{name}.{}", self.any_name()?).into() } else { name })
    }

    pub(super) fn column_name(&mut self) -> Result<ColumnName<'a>> {
        let mut column = ColumnName { database: None, table: None, name: self.name()? };
        while column.database.is_none() && self.eat(Kind::Dot) {
            column = ColumnName { database: column.table, table: Some(column.name), name: self.name()? };
        }
        Ok(column)
    }

    fn column(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span.start;
        let column = self.column_name()?;
        match self.token.kind {
            Kind::Arrow => {
                let column = self.column_or_variable(column).and_then(|kind| self.leaf(kind, start))?;
                self.extraction(column)
            }
            Kind::Open if column.database.is_some() => self.unexpected(),
            Kind::Open if column.table.is_some() => {
                let call = self.routine_call(TableName { database: column.table, name: column.name })?;
                self.node(ExprKind::Routine(call.into()), start)
            }
            Kind::Open => {
                let call = self.call(column.name)?;
                self.node(call, start)
            }
            _ => self.column_or_variable(column).and_then(|kind| self.leaf(kind, start)),
        }
    }

    /// An operand with a syntax of its own, if the word at the cursor begins one.
    fn keyword_operand(&mut self) -> Result<Option<ExprKind<'a>>> {
        let next = self.peek().kind;
        let keyword = self.keyword();
        let arguments: fn(&mut Self) -> Result<ExprKind<'a>> = match keyword.as_str() {
            "CASE" => return self.case().map(Some),
            word if let Some(operand) = self.temporal_operand(word, next)? => return Ok(Some(operand)),
            "CURRENT_USER" | "CURRENT_DATE" | "CURRENT_TIME" | "CURRENT_TIMESTAMP" | "LOCALTIME"
            | "LOCALTIMESTAMP" | "UTC_DATE" | "UTC_TIME" | "UTC_TIMESTAMP" => {
                let name = self.any_name()?;
                let bare = |name| ExprKind::Call(Call::new(name, Vec::new()).into());
                return Ok(Some(if next == Kind::Open { self.call(name)? } else { bare(name) }));
            }
            _ if next != Kind::Open => return Ok(None),

            "VALUES" if self.locals.is_in_body => |p| Ok(plain_call("VALUES", vec![p.unhidden_column()?])),
            // Reserved words that name functions too.
            "DATABASE" | "IF" | "INSERT" | "INTERVAL" | "LEFT" | "REPEAT" | "REPLACE" | "RIGHT"
            | "SCHEMA" | "GROUPING" | "VALUES" => {
                let name = self.any_name()?;
                return self.call(name).map(Some);
            }
            "EXISTS" => Self::exists_argument,
            "ROW" => Self::row_arguments,
            "CUME_DIST" | "DENSE_RANK" | "PERCENT_RANK" | "RANK" | "ROW_NUMBER" => {
                return self.window_function(0, 0).map(Some);
            }
            "FIRST_VALUE" | "LAST_VALUE" | "NTILE" => return self.window_function(1, 1).map(Some),
            "NTH_VALUE" => return self.window_function(2, 2).map(Some),
            "LAG" | "LEAD" => return self.window_function(1, 3).map(Some),
            "MATCH" => {
                return self.refuse_word("the function");
            }
            "AVG" | "BIT_AND" | "BIT_OR" | "BIT_XOR" | "COUNT" | "MAX" | "MIN" | "STD" | "STDDEV"
            | "STDDEV_POP" | "STDDEV_SAMP" | "SUM" | "VARIANCE" | "VAR_POP" | "VAR_SAMP" => {
                return self.aggregate().map(Some);
            }
            "GROUP_CONCAT" => return self.group_concat().map(Some),
            "JSON_VALUE" => Self::json_value_arguments,
            "CHAR" => Self::char_arguments,
            "WEIGHT_STRING" => Self::weight_string_arguments,
            "DEFAULT" => |p| Ok(plain_call("DEFAULT", vec![p.unhidden_column()?])),
            "CAST" => Self::cast_arguments,
            "CONVERT" => Self::convert_arguments,
            "MOD" => Self::mod_arguments,
            "POSITION" => Self::position_arguments,
            "SUBSTRING" | "SUBSTR" | "MID" => Self::substring_arguments,
            "TRIM" => Self::trim_arguments,
            _ => return Ok(None),
        };
        self.advance();
        self.bracketed(arguments).map(Some)
    }

    fn call(&mut self, name: Name<'a>) -> Result<ExprKind<'a>> {
        self.expect(Kind::Open)?;
        let args = self.list_or_empty(Self::expr)?;

        self.finish_call(Call::new(name, args))
    }

    fn aggregate(&mut self) -> Result<ExprKind<'a>> {
        let is_count = self.at_word("COUNT");
        let name = self.any_name()?;
        self.expect(Kind::Open)?;
        let distinct = !self.eat_word("ALL") && self.eat_word("DISTINCT");
        let star = is_count && !distinct && self.eat(Kind::Star);
        let args = match (star, is_count && distinct) {
            (true, _) => Vec::new(),
            (_, true) => self.list(Self::expr)?,
            _ => vec![self.expr()?],
        };
        self.finish_call(Call { name, args, distinct, star, concatenation: None })
    }

    fn finish_call(&mut self, call: Call<'a>) -> Result<ExprKind<'a>> {
        self.expect(Kind::Close)?;
        self.perhaps_over(call)
    }

    fn case(&mut self) -> Result<ExprKind<'a>> {
        self.advance();
        let operand = (!self.at_word("WHEN")).then(|| self.expr()).transpose()?;
        let mut branches = Vec::new();
        while branches.is_empty() || self.at_word("WHEN") {
            self.expect_word("WHEN")?;
            let condition = self.expr()?;
            self.expect_word("THEN")?;
            self.charge(2 * size_of::<Expr>())?;
            branches.push((condition, self.expr()?));
        }
        let otherwise = self.clause(&["ELSE"], Self::expr)?;
        self.expect_word("END")?;
        Ok(ExprKind::Case(Box::new(Case { operand, branches, otherwise })))
    }

    fn mod_arguments(&mut self) -> Result<ExprKind<'a>> {
        let dividend = Box::new(self.expr()?);
        self.expect(Kind::Comma)?;
        Ok(ExprKind::Binary(BinaryOp::Modulo, dividend, Box::new(self.expr()?)))
    }
}
