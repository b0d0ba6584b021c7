//! The syntax of dates and times, all of which becomes plain calls. A unit becomes a string argument.

use varve_types::Result;
use varve_types::temporal::IntervalUnit;

use super::Parser;
use super::expr::{Level, plain_call};
use crate::ast::{Expr, ExprKind, Literal, Text, TextForm};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// `INTERVAL amount unit`
    pub(super) fn interval(&mut self) -> Result<(Expr<'a>, IntervalUnit)> {
        self.expect_word("INTERVAL")?;
        Ok((self.expr()?, self.interval_unit()?))
    }

    fn unit_here(&self) -> Option<IntervalUnit> {
        let word = self.token.span.of(self.sql);
        let odbc = word.split_at_checked(8).filter(|(prefix, _)| prefix.eq_ignore_ascii_case(b"SQL_TSI_"));
        IntervalUnit::named(odbc.map_or(word, |(_, name)| name)).filter(|_| self.at(Kind::Word))
    }

    pub(super) fn interval_unit(&mut self) -> Result<IntervalUnit> {
        self.unit_here().map_or_else(|| self.unexpected(), Ok).map(|unit| self.take(unit))
    }

    /// Whether an interval starts here, and not a call of the function INTERVAL, which has a comma.
    pub(super) fn at_interval(&mut self) -> Result<bool> {
        if !self.at_word("INTERVAL") {
            return Ok(false);
        }
        let (mut ahead, mut depth) = (self.lexer.clone(), 0usize);
        let (is_interval, last) = loop {
            let token = ahead.next_token();
            match token.kind {
                Kind::Open => depth += 1,
                Kind::Comma if depth == 1 => break (false, token),
                Kind::Close if depth > 1 => depth -= 1,
                Kind::Close | Kind::End | Kind::Invalid => break (true, token),
                _ if depth == 0 => break (true, token),
                _ => {}
            }
        };
        // Nested calls each read the same text, which would otherwise be free.
        self.charge((last.span.start - self.token.span.start) as usize).map(|()| is_interval)
    }

    /// A word of the syntax as an argument. It is never a parameter.
    fn word_argument(&mut self, word: &'static str) -> Result<Expr<'a>> {
        let text = Text { bytes: word.as_bytes().into(), form: TextForm::Quoted, charset: None };
        self.leaf(ExprKind::Text(Box::new(text)), self.consumed)
    }

    fn shifted(
        &mut self,
        subtract: bool,
        date: Expr<'a>,
        (amount, unit): (Expr<'a>, IntervalUnit),
    ) -> Result<ExprKind<'a>> {
        let unit = self.word_argument(unit.name())?;
        Ok(plain_call(if subtract { "DATE_SUB" } else { "DATE_ADD" }, vec![date, amount, unit]))
    }

    /// The interval after `date +` or `date -`.
    pub(super) fn shift_by_interval(&mut self, date: Expr<'a>, subtract: bool) -> Result<ExprKind<'a>> {
        let interval = self.interval()?;
        self.shifted(subtract, date, interval)
    }

    /// An operand that has to do with time and has a syntax of its own, if the word at the cursor begins one.
    pub(super) fn temporal_operand(&mut self, keyword: &str, next: Kind) -> Result<Option<ExprKind<'a>>> {
        let arguments: fn(&mut Self) -> Result<ExprKind<'a>> = match keyword {
            "INTERVAL" if self.at_interval()? => {
                let interval = self.interval()?;
                self.expect(Kind::Plus)?;
                let date = self.expr_at(Level::Comparison)?;
                return self.shifted(false, date, interval).map(Some);
            }
            _ if next != Kind::Open => return Ok(None),
            "ADDDATE" => |p| p.shift_arguments(false, true),
            "SUBDATE" => |p| p.shift_arguments(true, true),
            "DATE_ADD" => |p| p.shift_arguments(false, false),
            "DATE_SUB" => |p| p.shift_arguments(true, false),
            "EXTRACT" => Self::extract_arguments,
            "GET_FORMAT" => Self::get_format_arguments,
            "TIMESTAMPADD" => |p| {
                let (unit, amount, date) = p.unit_and_two()?;
                p.shifted(false, date, (amount, unit))
            },
            "TIMESTAMPDIFF" => |p| {
                let (unit, start, end) = p.unit_and_two()?;
                Ok(plain_call("TIMESTAMPDIFF", vec![start, end, p.word_argument(unit.name())?]))
            },
            _ => return Ok(None),
        };
        self.advance();
        self.bracketed(arguments).map(Some)
    }

    fn shift_arguments(&mut self, subtract: bool, takes_days: bool) -> Result<ExprKind<'a>> {
        let date = self.expr()?;
        self.expect(Kind::Comma)?;
        let interval = if takes_days && !self.at_interval()? {
            (self.expr()?, IntervalUnit::DAY)
        } else {
            self.interval()?
        };
        self.shifted(subtract, date, interval)
    }

    fn extract_arguments(&mut self) -> Result<ExprKind<'a>> {
        let unit = self.interval_unit()?;
        self.expect_word("FROM")?;
        Ok(plain_call("EXTRACT", vec![self.expr()?, self.word_argument(unit.name())?]))
    }

    fn get_format_arguments(&mut self) -> Result<ExprKind<'a>> {
        let Some(kind) =
            ["DATE", "TIME", "DATETIME", "TIMESTAMP"].into_iter().find(|kind| self.eat_word(kind))
        else {
            return self.unexpected();
        };
        let kind = self.word_argument(kind)?;
        self.expect(Kind::Comma)?;
        Ok(plain_call("GET_FORMAT", vec![kind, self.expr()?]))
    }

    fn unit_and_two(&mut self) -> Result<(IntervalUnit, Expr<'a>, Expr<'a>)> {
        if self.unit_here().is_some_and(|unit| unit.fields().len() > 1) {
            return self.unexpected();
        }
        let unit = self.interval_unit()?;
        let mut next = || self.expect(Kind::Comma).and_then(|()| self.expr());
        Ok((unit, next()?, next()?))
    }

    /// `DATE '2020-01-01'` and the like, if one is here.
    pub(super) fn temporal_literal(&mut self) -> Result<Option<ExprKind<'a>>> {
        let name = match self.keyword().as_str() {
            "DATE" => "DATE_LITERAL",
            "TIME" => "TIME_LITERAL",
            "TIMESTAMP" => "TIMESTAMP_LITERAL",
            _ => return Ok(None),
        };
        if self.peek().kind != Kind::String {
            return Ok(None);
        }
        self.advance();
        let start = self.token.span.start;
        let text = ExprKind::Literal(Literal::String(self.string()?));
        Ok(Some(plain_call(name, vec![self.leaf(text, start)?])))
    }

    /// `{name expression}` is the expression, but for the strings of `d`, `t` and `ts`.
    pub(super) fn odbc_escape(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span.start;
        self.expect(Kind::OpenBrace)?;
        let (name, inner) = (self.name()?, self.expr()?);
        self.expect(Kind::CloseBrace)?;
        let name = match &*name {
            _ if !matches!(inner.kind, ExprKind::Literal(Literal::String(_))) => return Ok(inner),
            "d" => "DATE_LITERAL",
            "t" => "TIME_LITERAL",
            "ts" => "TIMESTAMP_LITERAL",
            _ => return Ok(inner),
        };
        self.node(plain_call(name, vec![inner]), start)
    }

    /// What follows the operand in `CAST(operand AT TIME ZONE 'UTC' AS DATETIME(digits))`.
    pub(super) fn at_time_zone(&mut self, operand: Expr<'a>) -> Result<ExprKind<'a>> {
        self.eat_phrase(&["AT", "TIME", "ZONE"])?;
        self.eat_word("INTERVAL");
        let start = self.token.span.start;
        let zone = ExprKind::Literal(Literal::String(self.string()?));
        let zone = self.leaf(zone, start)?;
        self.expect_word("AS")?;
        self.expect_word("DATETIME")?;
        let digits = ExprKind::Literal(Literal::Int(self.optional_length()?.unwrap_or(0).into()));
        Ok(plain_call("AT_TIME_ZONE", vec![operand, zone, self.leaf(digits, self.consumed)?]))
    }
}
