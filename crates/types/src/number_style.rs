//! What a numeric column's definition adds to its type: ZEROFILL, FLOAT(M,D), and UNSIGNED on a type with
//! fractions.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use crate::temporal::Clock;
use crate::{Datum, Decimal, Destination, Diagnostics, Result, SqlType, convert_for_column, errors};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberStyle {
    /// Only for FLOAT, DOUBLE and DECIMAL; an integer's type says it.
    pub unsigned: bool,
    /// The width to which the text is padded with zeros.
    pub zerofill: Option<u8>,
    /// The M and D of FLOAT(M,D).
    pub digits: Option<(u8, u8)>,
}

impl NumberStyle {
    #[inline]
    pub fn is_plain(self) -> bool {
        self == NumberStyle::default()
    }

    #[inline]
    pub fn shapes_text(self) -> bool {
        self.zerofill.is_some() || self.digits.is_some()
    }

    /// The value as a column of type `ty` and of this style stores it.
    #[inline]
    pub fn convert<'a>(
        self,
        value: Datum<'a>,
        ty: &SqlType,
        at: &Destination<'_>,
        diagnostics: &Diagnostics,
        clock: &dyn Clock,
        arena: &'a Bump,
    ) -> Result<Datum<'a>> {
        if !self.unsigned && self.digits.is_none() {
            return convert_for_column(value, ty, at, diagnostics, clock, arena);
        }
        // Rounding to D places must see every digit, even on the way to a FLOAT.
        let wide = if self.digits.is_some() { &SqlType::Double } else { ty };
        let narrowed = self.narrow(
            convert_for_column(value, wide, at, diagnostics, clock, arena)?,
            at,
            diagnostics,
            arena,
        )?;
        convert_for_column(narrowed, ty, at, diagnostics, clock, arena)
    }

    fn narrow<'a>(
        self,
        value: Datum<'a>,
        at: &Destination<'_>,
        diagnostics: &Diagnostics,
        arena: &'a Bump,
    ) -> Result<Datum<'a>> {
        let given = match value {
            Datum::Decimal(exact) if self.unsigned && exact.sign().is_lt() => {
                diagnostics.warn(errors::out_of_range(at))?;
                return Ok(Datum::Decimal(arena.alloc(Decimal::new(0, exact.shown_scale()))));
            }
            Datum::Float(single) => single.into(),
            Datum::Double(double) => double,
            _ => return Ok(value),
        };
        let (mut rounded, mut greatest) = (given, f64::MAX);
        if let Some((precision, scale)) = self.digits {
            let unit = 10f64.powi(scale.into());
            rounded = given.floor() + ((given - given.floor()) * unit).round_ties_even() / unit;
            greatest = 10f64.powi((precision - scale).into()) - 1.0 / unit;
        }
        let kept = rounded.clamp(if self.unsigned { 0.0 } else { -greatest }, greatest);
        if kept != rounded || (self.unsigned && given < 0.0) {
            diagnostics.warn(errors::out_of_range(at))?;
        }
        Ok(Datum::Double(kept))
    }

    pub fn text(self, value: Datum<'_>) -> String {
        let text = match (self.digits, value.as_f64()) {
            (Some((_, scale)), Some(number)) => fixed_text(number, scale.into()),
            _ => value.to_text(),
        };
        format!("{text:0>0$}", self.zerofill.unwrap_or(0).into())
    }

    /// The type as SHOW CREATE TABLE spells it.
    pub fn spell(self, ty: &SqlType) -> String {
        let plain = ty.to_string();
        let mut text = plain.trim_end_matches(" unsigned").to_owned();
        match (self.digits, self.zerofill) {
            (Some((precision, scale)), _) => text += &format!("({precision},{scale})"),
            (_, Some(width)) if ty.is_integer() => text += &format!("({width})"),
            _ => {}
        }
        if self.unsigned || ty.is_unsigned() {
            text += " unsigned";
        }
        if self.zerofill.is_some() && *ty != SqlType::Year { text + " zerofill" } else { text }
    }
}

/// Digits beyond those that tell the number from its neighbours are zeros.
fn fixed_text(number: f64, decimals: usize) -> String {
    let shortest = number.to_string();
    match shortest.split_once('.').unwrap_or((&shortest, "")) {
        (whole, fraction) if fraction.len() < decimals => format!("{whole}.{fraction:0<decimals$}"),
        _ => format!("{number:.decimals$}"),
    }
}
