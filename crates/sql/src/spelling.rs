//! Names, strings and bytes as they are written in SQL.

use std::fmt::{self, Display, Formatter};

use varve_types::SqlMode;

/// What names are put between.
#[derive(Clone, Copy)]
pub(crate) struct Quote(&'static str);

impl Quote {
    pub const BACKTICK: Self = Self("`");

    pub fn of(mode: SqlMode) -> Self {
        if mode.contains(SqlMode::ANSI_QUOTES) { Self("\"") } else { Self::BACKTICK }
    }
}

pub(crate) struct Identifier<'a>(pub &'a str, pub Quote);

impl Display for Identifier<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(name, Quote(quote)) = *self;
        write!(f, "{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }
}

pub(crate) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let escapes = [("\\", "\\\\"), ("'", "''"), ("\0", "\\0"), ("\n", "\\n"), ("\r", "\\r")];
        write!(f, "'{}'", escapes.iter().fold(self.0.to_owned(), |text, (from, to)| text.replace(from, to)))
    }
}

/// A name as every `sql_mode` reads it.
pub(crate) fn backticked(name: &str) -> String {
    Identifier(name, Quote::BACKTICK).to_string()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}
