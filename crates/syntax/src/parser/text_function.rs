//! The string functions that have a syntax of their own.

use varve_types::{Error, Result};

use super::Parser;
use super::expr::{Level, plain_call};
use crate::ast::{Bytes, Call, CastType, Concatenation, Expr, ExprKind, Literal, OrderItem, Trim, TrimSide};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn position_arguments(&mut self) -> Result<ExprKind<'a>> {
        let needle = self.expr_at(Level::BitOr)?;
        self.expect_word("IN")?;
        Ok(plain_call("LOCATE", vec![needle, self.expr()?]))
    }

    pub(super) fn substring_arguments(&mut self) -> Result<ExprKind<'a>> {
        let mut args = vec![self.expr()?];
        let in_words = self.eat_word("FROM");
        if !in_words {
            self.expect(Kind::Comma)?;
        }
        args.push(self.expr()?);
        let has_length = if in_words { self.eat_word("FOR") } else { self.eat(Kind::Comma) };
        if has_length {
            args.push(self.expr()?);
        }
        Ok(plain_call("SUBSTRING", args))
    }

    pub(super) fn trim_arguments(&mut self) -> Result<ExprKind<'a>> {
        let side = match self.keyword().as_str() {
            "BOTH" => self.take(Some(TrimSide::Both)),
            "LEADING" => self.take(Some(TrimSide::Leading)),
            "TRAILING" => self.take(Some(TrimSide::Trailing)),
            _ => None,
        };
        let first = if side.is_some() && self.at_word("FROM") { None } else { Some(self.expr()?) };
        let (remove, operand) = match first {
            Some(operand) if side.is_none() && !self.at_word("FROM") => (None, operand),
            remove => {
                self.expect_word("FROM")?;
                (remove, self.expr()?)
            }
        };
        Ok(ExprKind::Trim(Box::new(Trim { side: side.unwrap_or(TrimSide::Both), remove, operand })))
    }

    pub(super) fn char_arguments(&mut self) -> Result<ExprKind<'a>> {
        let start = self.token.span.start;
        let mut args = self.list(Self::expr)?;
        if !self.eat_word("USING") {
            return Ok(plain_call("CHAR", args));
        }
        let in_charset = CastType::Char { length: None, charset: Some(self.charset_name()?) };
        let null = self.leaf(ExprKind::Null, start)?;
        args.push(self.node(ExprKind::Cast(null.into(), in_charset.into()), start)?);
        Ok(plain_call("CHAR_USING", args))
    }

    pub(super) fn weight_string_arguments(&mut self) -> Result<ExprKind<'a>> {
        let start = self.token.span.start;
        let mut args = vec![self.expr()?];
        if self.eat_word("AS") {
            if self.eat_word("BINARY") {
                let binary = CastType::Binary { length: self.optional_length()? };
                args = vec![self.node(ExprKind::Cast(args.remove(0).into(), binary.into()), start)?];
            } else {
                self.expect_word("CHAR")?;
                args.push(self.bracketed(Self::expr)?);
            }
        }
        Ok(plain_call("WEIGHT_STRING", args))
    }

    pub(super) fn group_concat(&mut self) -> Result<ExprKind<'a>> {
        let name = self.any_name()?;
        self.expect(Kind::Open)?;
        let distinct = self.eat_word("DISTINCT");
        let mut args = self.list(Self::expr)?;
        let (values, mut order) = (args.len(), Vec::new());
        for OrderItem { expr, descending } in self.order_by()? {
            let position = match expr.kind {
                ExprKind::Literal(Literal::Int(number)) if (1..=values as i64).contains(&number) => {
                    number as usize
                }
                ExprKind::Literal(Literal::Int(number)) => {
                    return Err(Error::new(
                        1054,
                        "42S22",
                        format!("Unknown column '{number}' in 'order clause'"),
                    ));
                }
                _ => {
                    args.push(expr);
                    args.len()
                }
            };
            order.push((position - 1, descending));
        }
        let separator = self.clause(&["SEPARATOR"], Self::string_or_binary)?.unwrap_or(Bytes::Borrowed(b","));
        self.expect(Kind::Close)?;
        self.refuse(&["OVER"], "group_concat as window function")?;
        let concatenation = Some(Concatenation { values, order, separator }.into());
        Ok(ExprKind::Call(Call { name, args, distinct, star: false, concatenation }.into()))
    }

    /// `left SOUNDS LIKE right`
    pub(super) fn sounds_like(&mut self, left: Expr<'a>, right: Expr<'a>) -> Result<ExprKind<'a>> {
        let mut sound = |operand: Expr<'a>| {
            let start = operand.span.start;
            self.node(plain_call("SOUNDEX", vec![operand]), start).map(Box::new)
        };
        Ok(ExprKind::Binary(crate::ast::BinaryOp::Eq, sound(left)?, sound(right)?))
    }
}
