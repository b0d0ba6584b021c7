//! The error every SQL layer returns: MySQL's number, SQL state and message.

use std::borrow::Cow;
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One pointer wide, so that a `Result` costs the successful path nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    code: u16,
    sql_state: Cow<'static, str>,
    message: String,
    /// What else SIGNAL said of it, such as TABLE_NAME.
    items: Vec<(&'static str, String)>,
    is_ignorable: bool,
}

impl Error {
    #[cold]
    pub fn new(code: u16, sql_state: &'static str, message: impl Into<String>) -> Self {
        Self::with_items(code, sql_state.into(), message.into(), Vec::new())
    }

    #[cold]
    pub fn with_items(
        code: u16,
        sql_state: Cow<'static, str>,
        message: String,
        items: Vec<(&'static str, String)>,
    ) -> Self {
        Self(Box::new(Details { code, sql_state, message, items, is_ignorable: true }))
    }

    /// Marks an error that left a trigger or a function, which the IGNORE of their statement does not cover.
    pub fn beyond_ignore(mut self) -> Self {
        self.0.is_ignorable = false;
        self
    }

    /// Adds to the end of the message.
    #[cold]
    pub fn append(&mut self, more: fmt::Arguments<'_>) {
        self.0.message += &more.to_string();
    }

    pub fn is_ignorable(&self) -> bool {
        self.0.is_ignorable
    }

    pub fn items(&self) -> &[(&'static str, String)] {
        &self.0.items
    }

    /// Refuses by name something that MySQL has and Varve does not.
    #[cold]
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(1235, "42000", format!("This version of Varve doesn't yet support '{what}'"))
    }

    pub fn code(&self) -> u16 {
        self.0.code
    }

    pub fn sql_state(&self) -> &str {
        &self.0.sql_state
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

/// Defines a function for each `name(arguments) = number, "state", "message with {arguments}";`.
#[macro_export]
macro_rules! errors {
    ($($name:ident($($argument:ident),*) = $code:literal, $state:literal, $message:literal;)*) => {$(
        #[cold]
        pub(crate) fn $name($($argument: impl ::std::fmt::Display),*) -> $crate::Error {
            $crate::Error::new($code, $state, format!($message))
        }
    )*};
}
