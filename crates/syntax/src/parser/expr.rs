//! Operators, by precedence climbing.
//!
//! Precedence alone does not describe MySQL: `a IN (1) IN (2)` and
//! `a LIKE b + 1` are syntax errors. So an operator also says how tightly its
//! left operand must be bound, and is passed over if that one is looser.

use std::mem;

use varve_types::{Result, SqlMode};

use super::{MAX_DEPTH, Parser};
use crate::ast::{Between, BinaryOp, Call, CastType, Expr, ExprKind, IsTest, Like, UnaryOp};
use crate::error;
use crate::lexer::Kind;
use crate::literal::LiteralToken;

/// Brackets nest without deepening the tree: `a + (b + (c ...` opens two expressions a level.
const MAX_NESTING: usize = 2 * MAX_DEPTH + 2;

/// About what a node keeps behind its pointers.
const NODE_BYTES: usize = 96;

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Level {
    Or,
    Xor,
    And,
    Not,
    Comparison,
    Predicate,
    BitOr,
    BitAnd,
    Shift,
    Sum,
    Product,
    BitXor,
    Concat,
    Unary,
}

#[derive(Clone, Copy, PartialEq)]
enum Infix {
    Or,
    And,
    /// The operator's own level, then its right operand's.
    Binary(BinaryOp, Level, Level),
    Is,
    /// BETWEEN, IN, LIKE and their kin, perhaps after NOT.
    Predicate,
    Concat,
    Collate,
}

impl Infix {
    fn level(self) -> Level {
        match self {
            Infix::Or => Level::Or,
            Infix::And => Level::And,
            Infix::Binary(_, level, _) => level,
            Infix::Is => Level::Comparison,
            Infix::Predicate => Level::Predicate,
            Infix::Concat => Level::Concat,
            Infix::Collate => Level::Unary,
        }
    }

    fn left_level(self) -> Level {
        if self == Infix::Predicate { Level::BitOr } else { self.level() }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn expr(&mut self) -> Result<Expr<'a>> {
        self.expr_at(Level::Or)
    }

    /// A value of INSERT or UPDATE.
    #[inline]
    pub(super) fn expr_or_default(&mut self) -> Result<Expr<'a>> {
        let span = self.token.span;
        // Bulk inserts are mostly bare literals, which need no search for an operator.
        if let Some(literal) = LiteralToken::of(self.token)
            && matches!(self.sql.get(span.end as usize), Some(b',' | b')'))
        {
            let kind = ExprKind::Literal(literal.value(self.sql, self.mode)?);
            return Ok(self.take(Expr { kind, span }));
        }
        if self.at_word("DEFAULT") && self.peek().kind != Kind::Open {
            return Ok(self.take(Expr { kind: ExprKind::Default, span }));
        }
        self.expr()
    }

    /// An expression whose operators all bind at least as tightly as `min`.
    pub(super) fn expr_at(&mut self, min: Level) -> Result<Expr<'a>> {
        if self.nesting == MAX_NESTING {
            return Err(error::too_deep(MAX_DEPTH));
        }
        self.nesting += 1;
        let sibling_depth = mem::take(&mut self.operand_depth);
        let start = self.token.span.start;
        let (mut left, mut level) = self.prefixed(min)?;
        while let Some(infix) = self.infix()
            && infix.level() >= min
            && level >= infix.left_level()
        {
            let kind = self.apply(infix, left, start)?;
            // Unlike IS NULL, a test of truth cannot be compared or tested again.
            let tests_truth = matches!(kind, ExprKind::Is { test: IsTest::True | IsTest::False, .. });
            level = if tests_truth { Level::Not } else { infix.level() };
            left = self.node(kind, start)?;
        }
        self.operand_depth = self.operand_depth.max(sibling_depth);
        self.nesting -= 1;
        Ok(left)
    }

    /// Makes the parent of all the operands that the open expression has so far.
    pub(super) fn node(&mut self, kind: ExprKind<'a>, start: u32) -> Result<Expr<'a>> {
        self.operand_depth += 1;
        if self.operand_depth > MAX_DEPTH {
            return Err(error::too_deep(MAX_DEPTH));
        }
        self.leaf(kind, start)
    }

    pub(super) fn leaf(&mut self, kind: ExprKind<'a>, start: u32) -> Result<Expr<'a>> {
        self.charge(NODE_BYTES)?;
        Ok(Expr { kind, span: self.span_from(start) })
    }

    fn prefixed(&mut self, min: Level) -> Result<(Expr<'a>, Level)> {
        let start = self.token.span.start;
        let (op, level) = match self.token.kind {
            Kind::Minus => (UnaryOp::Negate, Level::Unary),
            Kind::Tilde => (UnaryOp::BitNot, Level::Unary),
            Kind::Bang => (UnaryOp::Not, Level::Unary),
            Kind::Plus => {
                self.advance();
                return Ok((self.expr_at(Level::Unary)?, Level::Unary));
            }
            _ if self.at_word("NOT") && self.mode.contains(SqlMode::HIGH_NOT_PRECEDENCE) => {
                (UnaryOp::Not, Level::Unary)
            }
            _ if self.at_word("NOT") && min <= Level::Not => (UnaryOp::Not, Level::Not),
            _ if self.at_word("BINARY") => {
                self.advance();
                let operand = Box::new(self.expr_at(Level::Unary)?);
                let cast = ExprKind::Cast(operand, Box::new(CastType::Binary { length: None }));
                return Ok((self.node(cast, start)?, Level::Unary));
            }
            _ => return Ok((self.operand()?, Level::Unary)),
        };
        self.advance();
        let operand = Box::new(self.expr_at(level)?);
        Ok((self.node(ExprKind::Unary(op, operand), start)?, level))
    }

    /// The operator at the cursor, if there is one.
    fn infix(&self) -> Option<Infix> {
        let comparison = |op| Infix::Binary(op, Level::Comparison, Level::Predicate);
        let shift = |op| Infix::Binary(op, Level::Shift, Level::Sum);
        let sum = |op| Infix::Binary(op, Level::Sum, Level::Product);
        let product = |op| Infix::Binary(op, Level::Product, Level::BitXor);
        Some(match self.token.kind {
            Kind::Pipes if self.mode.contains(SqlMode::PIPES_AS_CONCAT) => Infix::Concat,
            Kind::Pipes => Infix::Or,
            Kind::Ampersands => Infix::And,
            Kind::Eq => comparison(BinaryOp::Eq),
            Kind::NullSafeEq => comparison(BinaryOp::NullSafeEq),
            Kind::Ne => comparison(BinaryOp::Ne),
            Kind::Lt => comparison(BinaryOp::Lt),
            Kind::Le => comparison(BinaryOp::Le),
            Kind::Gt => comparison(BinaryOp::Gt),
            Kind::Ge => comparison(BinaryOp::Ge),
            Kind::Pipe => Infix::Binary(BinaryOp::BitOr, Level::BitOr, Level::BitAnd),
            Kind::Ampersand => Infix::Binary(BinaryOp::BitAnd, Level::BitAnd, Level::Shift),
            Kind::ShiftLeft => shift(BinaryOp::ShiftLeft),
            Kind::ShiftRight => shift(BinaryOp::ShiftRight),
            Kind::Plus => sum(BinaryOp::Add),
            Kind::Minus => sum(BinaryOp::Subtract),
            Kind::Star => product(BinaryOp::Multiply),
            Kind::Slash => product(BinaryOp::Divide),
            Kind::Percent => product(BinaryOp::Modulo),
            Kind::Caret => Infix::Binary(BinaryOp::BitXor, Level::BitXor, Level::Concat),
            Kind::Word => match self.keyword().as_str() {
                "OR" => Infix::Or,
                "XOR" => Infix::Binary(BinaryOp::Xor, Level::Xor, Level::And),
                "AND" => Infix::And,
                "IS" => Infix::Is,
                "NOT" | "BETWEEN" | "IN" | "LIKE" | "REGEXP" | "RLIKE" => Infix::Predicate,
                "SOUNDS" if self.is_word(self.peek(), "LIKE") => Infix::Predicate,
                "MEMBER" if self.is_word(self.peek(), "OF") => Infix::Predicate,
                "DIV" => product(BinaryOp::IntDivide),
                "MOD" => product(BinaryOp::Modulo),
                "COLLATE" => Infix::Collate,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Consumes the operator at the cursor and its other operands.
    fn apply(&mut self, infix: Infix, left: Expr<'a>, start: u32) -> Result<ExprKind<'a>> {
        match infix {
            Infix::Or => Ok(ExprKind::Or(self.chain(infix, left, Level::Xor)?.into())),
            Infix::And => Ok(ExprKind::And(self.chain(infix, left, Level::Not)?.into())),
            Infix::Concat => Ok(plain_call("CONCAT", self.chain(infix, left, Level::Unary)?)),
            Infix::Binary(op, level, right_level) => {
                self.advance();
                if level == Level::Sum && self.at_interval()? {
                    return self.shift_by_interval(left, op == BinaryOp::Subtract);
                }
                if level == Level::Comparison && self.at_quantifier() {
                    return self.quantified(left, op);
                }
                Ok(ExprKind::Binary(op, Box::new(left), Box::new(self.expr_at(right_level)?)))
            }
            Infix::Is => self.is_test(left),
            Infix::Predicate => self.predicate(left, start),
            Infix::Collate => {
                self.advance();
                Ok(ExprKind::Collate(Box::new(left), Box::new(self.charset_name()?)))
            }
        }
    }

    fn chain(&mut self, infix: Infix, first: Expr<'a>, operand_level: Level) -> Result<Vec<Expr<'a>>> {
        let mut operands = vec![first];
        while self.infix() == Some(infix) {
            self.advance();
            operands.push(self.expr_at(operand_level)?);
        }
        Ok(operands)
    }

    fn is_test(&mut self, operand: Expr<'a>) -> Result<ExprKind<'a>> {
        self.advance();
        let negated = self.eat_word("NOT");
        let test = match self.keyword().as_str() {
            "NULL" | "UNKNOWN" => IsTest::Null,
            "TRUE" => IsTest::True,
            "FALSE" => IsTest::False,
            _ => return self.unexpected(),
        };
        Ok(self.take(ExprKind::Is { operand: Box::new(operand), test, negated }))
    }

    fn predicate(&mut self, operand: Expr<'a>, start: u32) -> Result<ExprKind<'a>> {
        let negated = self.eat_word("NOT");
        if self.eat_word("BETWEEN") {
            let low = self.expr_at(Level::BitOr)?;
            self.expect_word("AND")?;
            let high = self.expr_at(Level::Predicate)?;
            Ok(ExprKind::Between(Box::new(Between { operand, low, high, negated })))
        } else if self.eat_word("IN") {
            self.in_operands(operand, negated)
        } else if self.eat_word("LIKE") {
            let pattern = self.expr_at(Level::Concat)?;
            let escape = self.clause(&["ESCAPE"], |p| p.expr_at(Level::Concat))?;
            Ok(ExprKind::Like(Box::new(Like { operand, pattern, escape, negated })))
        } else if self.eat_any(&["REGEXP", "RLIKE"]) {
            let call = plain_call("REGEXP_LIKE", vec![operand, self.expr_at(Level::BitOr)?]);
            Ok(if negated { ExprKind::Unary(UnaryOp::Not, Box::new(self.node(call, start)?)) } else { call })
        } else if !negated && self.eat_phrase(&["SOUNDS", "LIKE"])? {
            let other = self.expr_at(Level::BitOr)?;
            self.sounds_like(operand, other)
        } else if !negated && self.eat_phrase(&["MEMBER", "OF"])? {
            self.member_of(operand)
        } else {
            self.unexpected()
        }
    }
}

pub(super) fn plain_call<'a>(name: &'static str, args: Vec<Expr<'a>>) -> ExprKind<'a> {
    ExprKind::Call(Box::new(Call::new(name.into(), args)))
}
