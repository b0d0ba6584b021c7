use std::fmt::Display;
use std::io;

use varve_wire::ClientError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("the file ends in the middle of a statement")]
    CutShort,
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Server(#[from] ClientError),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error("{0}: {1}")]
    Within(String, Box<Error>),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn cause(&self) -> &Self {
        if let Self::Within(_, cause) = self { cause.cause() } else { self }
    }

    /// The server's number for it.
    pub(crate) fn code(&self) -> Option<u16> {
        if let Self::Server(error) = self.cause() { error.code() } else { None }
    }

    /// Whether the connection or its statement was ended from outside.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self.cause(), Self::Server(ClientError::Io(_)))
            || matches!(self.code(), Some(1053 | 1317 | 4031))
    }

    /// Whether others' locks were in the way.
    pub(crate) fn is_lock_conflict(&self) -> bool {
        matches!(self.code(), Some(1205 | 1213))
    }
}

pub(crate) trait Context<T> {
    /// Says where an error arose.
    fn within(self, place: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|error| match error.into() {
            Error::Cancelled => Error::Cancelled,
            error => Error::Within(place.to_string(), error.into()),
        })
    }
}
