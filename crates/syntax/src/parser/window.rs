//! OVER and WINDOW.

use varve_types::{Error, Result};

use super::Parser;
use crate::ast::{Call, Distance, ExprKind, Frame, FrameBound, Name, Window, WindowCall};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    /// A function that exists only with OVER, and takes from `least` to `most` arguments.
    pub(super) fn window_function(&mut self, least: usize, most: usize) -> Result<ExprKind<'a>> {
        let name = self.any_name()?;
        let args = self.bracketed(|p| {
            let args = if most == 0 { Vec::new() } else { p.list(Self::expr)? };
            if (least..=most).contains(&args.len()) { Ok(args) } else { p.unexpected() }
        })?;
        if self.at_word("FROM") && self.is_word(self.peek(), "LAST") {
            return Err(Error::unsupported("FROM LAST"));
        }
        self.refuse(&["IGNORE"], "IGNORE NULLS")?;
        self.eat_phrase(&["FROM", "FIRST"])?;
        self.eat_phrase(&["RESPECT", "NULLS"])?;
        if !self.at_word("OVER") {
            return self.unexpected();
        }
        self.perhaps_over(Call::new(name, args))
    }

    pub(super) fn perhaps_over(&mut self, call: Call<'a>) -> Result<ExprKind<'a>> {
        if !self.eat_word("OVER") {
            return Ok(ExprKind::Call(call.into()));
        }
        self.charge(size_of::<WindowCall>())?;
        let is_reference = !self.at(Kind::Open);
        let window = match is_reference {
            true => Window { base: Some(self.name()?), ..Window::default() },
            false => self.bracketed(Self::window)?,
        };
        Ok(ExprKind::Window(WindowCall { call, window, is_reference }.into()))
    }

    pub(super) fn named_window(&mut self) -> Result<(Name<'a>, Window<'a>)> {
        let name = self.name()?;
        self.expect_word("AS")?;
        Ok((name, self.bracketed(Self::window)?))
    }

    fn window(&mut self) -> Result<Window<'a>> {
        let base = self.at_name().then(|| self.name()).transpose()?;
        let partition_by = self.keys_after(&["PARTITION", "BY"])?;
        let order_by = self.order_by()?;
        self.refuse(&["GROUPS"], "GROUPS")?;
        let frame = self.at_any(&["ROWS", "RANGE"]).then(|| self.frame()).transpose()?;
        self.refuse(&["EXCLUDE"], "EXCLUDE")?;
        Ok(Window { base, partition_by, order_by, frame })
    }

    fn frame(&mut self) -> Result<Frame<'a>> {
        let by_value = self.at_word("RANGE");
        self.advance();
        let has_end = self.eat_word("BETWEEN");
        let start = self.frame_bound()?;
        if !has_end {
            let is_after = matches!(start, FrameBound::Following(_));
            return if is_after {
                self.unexpected()
            } else {
                Ok(Frame { by_value, start, end: FrameBound::CurrentRow })
            };
        }
        self.expect_word("AND")?;
        Ok(Frame { by_value, start, end: self.frame_bound()? })
    }

    fn frame_bound(&mut self) -> Result<FrameBound<'a>> {
        if self.eat_phrase(&["CURRENT", "ROW"])? {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = if self.eat_word("UNBOUNDED") {
            None
        } else if self.at_word("INTERVAL") {
            Some(self.interval().map(|(amount, unit)| Distance { amount, unit: Some(unit) })?)
        } else if matches!(self.token.kind, Kind::Decimal | Kind::Float) {
            Some(Distance { amount: self.operand()?, unit: None })
        } else {
            Some(Distance { amount: self.limit_operand()?, unit: None })
        };
        let is_before = self.at_word("PRECEDING");
        self.expect_any(&["PRECEDING", "FOLLOWING"])?;
        Ok(if is_before { FrameBound::Preceding(distance) } else { FrameBound::Following(distance) })
    }
}
