//! The string functions that have a syntax of their own.

use varve_types::{Error, Result};

use super::Parser;
use super::expr::plain_call;
use crate::ast::{Bytes, Call, CastType, Concatenation, Expr, ExprKind, Literal, OrderItem};
use crate::lexer::Kind;
use crate::literal::binary_value;

impl<'a> Parser<'a> {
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
        let separator = self.clause(&["SEPARATOR"], Self::separator)?.unwrap_or(Bytes::Borrowed(b","));
        self.expect(Kind::Close)?;
        self.refuse(&["OVER"], "group_concat as window function")?;
        let concatenation = Some(Concatenation { values, order, separator }.into());
        Ok(ExprKind::Call(Call { name, args, distinct, star: false, concatenation }.into()))
    }

    fn separator(&mut self) -> Result<Bytes<'a>> {
        match self.token.kind {
            Kind::Hex => Ok(binary_value(self.advance(), 4).into()),
            Kind::Bits => Ok(binary_value(self.advance(), 1).into()),
            _ => self.string(),
        }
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
