//! Why a benchmark stops.

use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Two clients got in each other's way, and one must try again.
    #[error("{}", plain(.0))]
    Conflict(String),
    #[error("{}", plain(.0))]
    Server(String),
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{}", plain(.0))]
    Refused(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn within(self, what: &str) -> Self {
        if let Self::Cancelled = self { self } else { Self::Refused(format!("{what}: {self}")) }
    }
}

/// Text from a file or a server must not be able to steer the terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
