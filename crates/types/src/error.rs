//! The error every SQL layer returns: MySQL's number, SQL state and message.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One pointer wide, so that a `Result` costs the successful path nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    code: u16,
    sql_state: &'static str,
    message: String,
}

impl Error {
    #[cold]
    pub fn new(code: u16, sql_state: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, sql_state, message: message.into() }))
    }

    /// Refuses by name something that MySQL has and Varve does not.
    #[cold]
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(1235, "42000", format!("This version of Varve doesn't yet support '{what}'"))
    }

    pub fn code(&self) -> u16 {
        self.0.code
    }

    pub fn sql_state(&self) -> &'static str {
        self.0.sql_state
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ERROR {} ({}): {}", self.code(), self.sql_state(), self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
