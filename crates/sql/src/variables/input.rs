//! Reads the value that SET gives a variable.

use varve_types::{Charset, Collation, Datum, Error, Level, Result, truncated_value};

use super::Setting;
use crate::charsets::{charset_named, collation_named};
use crate::errors;
use crate::session::State;

/// A value on its way into a variable.
pub(super) struct Input<'a> {
    pub name: &'static str,
    pub value: Datum<'a>,
    pub state: &'a State,
}

impl Input<'_> {
    pub fn wrong_value(&self) -> Error {
        errors::wrong_variable_value(self.name, self.value.to_text())
    }

    pub fn unsupported(&self) -> Error {
        Error::unsupported(format_args!("{} = {:.64}", self.name, self.value.to_text()))
    }

    /// One of `names`, given by its spelling or by its place.
    pub fn choice(&self, names: &[&str]) -> Result<usize> {
        let chosen = match self.value {
            Datum::Null => None,
            Datum::Bytes(text) => names.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(text)),
            other => {
                let place = other.as_integer().ok_or_else(|| errors::wrong_variable_type(self.name))?;
                usize::try_from(place).ok().filter(|&place| place < names.len())
            }
        };
        chosen.ok_or_else(|| self.wrong_value())
    }

    /// For a choice of which Varve has only the first.
    pub fn only_first(&self, names: &[&str]) -> Result<()> {
        if self.choice(names)? == 0 { Ok(()) } else { Err(self.unsupported()) }
    }

    pub fn switch(&self) -> Result<bool> {
        self.choice(&["OFF", "ON"]).or_else(|_| self.choice(&["FALSE", "TRUE"])).map(|place| place == 1)
    }

    /// A number outside the range becomes its nearer end, with a warning.
    pub fn number(&self, least: u64, greatest: u64) -> Result<u64> {
        let given = self.value.as_integer().ok_or_else(|| errors::wrong_variable_type(self.name))?;
        let taken = given.clamp(least.into(), greatest.into());
        if taken != given {
            self.state
                .diagnostics
                .push(Level::Warning, truncated_value(self.name, given.to_string().as_bytes()));
        }
        Ok(taken as u64)
    }

    pub fn text(&self) -> Result<String> {
        match self.value {
            Datum::Bytes(_) => Ok(self.value.to_text()),
            Datum::Null => Err(self.wrong_value()),
            _ => Err(errors::wrong_variable_type(self.name)),
        }
    }

    /// A collation, by its name or its number.
    pub fn collation(&self) -> Result<Collation> {
        let Some(id) = self.value.as_integer() else { return collation_named(&self.text()?) };
        let found = u16::try_from(id).ok().and_then(Collation::from_id);
        found.ok_or_else(|| errors::unknown_collation(id))
    }

    /// A character set by its name, which stands for its default collation, or by a collation's number.
    pub fn charset(&self) -> Result<Collation> {
        match self.value.as_integer() {
            Some(id) => self.collation().map_err(|_| errors::unknown_charset(id)),
            None => charset_named(&self.text()?).map(Charset::default_collation),
        }
    }

    pub fn equals(&self, setting: &Setting) -> Result<bool> {
        Ok(match setting {
            Setting::Null => self.value.is_null(),
            Setting::Switch(on) => self.switch()? == *on,
            Setting::Number(number) => self.number(0, u64::MAX)? == *number,
            Setting::Seconds(_) => false,
            Setting::Text(text) => self.value.to_text().eq_ignore_ascii_case(text),
        })
    }
}
