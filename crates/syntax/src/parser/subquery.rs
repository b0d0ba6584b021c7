//! Queries and rows inside expressions. Brackets may hold either, or a plain expression.

use varve_types::Result;

use super::Parser;
use crate::ast::{BinaryOp, Expr, ExprKind, InList, Quantified, Query};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// What stands between brackets: a list of expressions, or a query as a list of one.
    fn bracket_content(&mut self) -> Result<Vec<Expr<'a>>> {
        let start = self.token.span.start;
        self.bracketed(|p| {
            let query = if p.at_query() {
                p.subquery()?
            } else {
                let mut list = p.list(Self::expr)?;
                match &mut list[..] {
                    [Expr { kind: kind @ ExprKind::Subquery(_), .. }] if p.at_query_tail() => {
                        let ExprKind::Subquery(first) = std::mem::replace(kind, ExprKind::Null) else {
                            return Ok(list);
                        };
                        p.query_from_bracketed(*first)?.into()
                    }
                    _ => return Ok(list),
                }
            };
            Ok(vec![p.node(ExprKind::Subquery(query), start)?])
        })
    }

    fn subquery(&mut self) -> Result<Box<Query<'a>>> {
        // Inside any statement it is a second level, where INTO cannot stand.
        if self.query_nesting == 0 { self.nested(Self::query) } else { self.query() }.map(Box::new)
    }

    pub(super) fn bracketed_operand(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span.start;
        match <[Expr<'a>; 1]>::try_from(self.bracket_content()?) {
            Ok([only]) => Ok(only),
            Err(row) => self.node(ExprKind::Row(row.into()), start),
        }
    }

    /// After ROW.
    pub(super) fn row_arguments(&mut self) -> Result<ExprKind<'a>> {
        let row = self.list(Self::expr)?;
        if row.len() < 2 { self.unexpected() } else { Ok(ExprKind::Row(row.into())) }
    }

    /// After EXISTS.
    pub(super) fn exists_argument(&mut self) -> Result<ExprKind<'a>> {
        self.subquery().map(ExprKind::Exists)
    }

    /// After IN.
    pub(super) fn in_operands(&mut self, operand: Expr<'a>, negated: bool) -> Result<ExprKind<'a>> {
        Ok(match <[Expr<'a>; 1]>::try_from(self.bracket_content()?) {
            Ok([Expr { kind: ExprKind::Subquery(query), .. }]) => {
                let op = if negated { BinaryOp::Ne } else { BinaryOp::Eq };
                ExprKind::Quantified(Quantified { operand, op, all: negated, query: *query }.into())
            }
            Ok(only) => ExprKind::In(InList { operand, list: only.into(), negated }.into()),
            Err(list) => ExprKind::In(InList { operand, list, negated }.into()),
        })
    }

    pub(super) fn at_quantifier(&self) -> bool {
        self.at_any(&["ALL", "ANY", "SOME"]) && self.peek().kind == Kind::Open
    }

    pub(super) fn quantified(&mut self, operand: Expr<'a>, op: BinaryOp) -> Result<ExprKind<'a>> {
        if op == BinaryOp::NullSafeEq {
            return self.unexpected();
        }
        let all = self.at_word("ALL");
        self.advance();
        let query = *self.bracketed(Self::subquery)?;
        Ok(ExprKind::Quantified(Quantified { operand, op, all, query }.into()))
    }
}
