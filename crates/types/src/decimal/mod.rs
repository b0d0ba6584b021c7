//! Exact decimal numbers.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::float::NumberText;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decimal {
    coefficient: i128,
    scale: u8,
}

impl Decimal {
    /// `coefficient / 10^scale`.
    pub fn new(coefficient: i128, scale: u8) -> Decimal {
        Decimal { coefficient, scale }
    }

    pub(crate) fn text(&self) -> NumberText {
        NumberText::from_slice(self.to_string().as_bytes())
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let digits = format!("{:01$}", self.coefficient.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.coefficient < 0 { "-" } else { "" };
        write!(f, "{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal, Error> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let coefficient = format!("{whole}{fraction}").parse().map_err(Error::unsupported)?;
        Ok(Decimal::new(coefficient, fraction.len() as u8))
    }
}
