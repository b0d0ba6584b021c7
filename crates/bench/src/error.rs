//! Why a benchmark stops.

use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Two clients got in each other's way, and one must try again.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Server(String),
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Refused(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn within(self, what: &str) -> Self {
        if let Self::Cancelled = self { self } else { Self::Refused(format!("{what}: {self}")) }
    }
}
