//! Why a copy failed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use varve_wire::ClientError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One file is missing, damaged or unreadable, and others may be sound.
    #[error("{place} {problem}")]
    Fault { place: String, problem: String },
    #[error("{}", list(.0))]
    Faults(Vec<Error>),
    #[error("cannot use {place}: {cause}")]
    Storage { place: String, cause: String },
    #[error(transparent)]
    Connection(#[from] ClientError),
    #[error("{}", .0.message())]
    Database(#[from] varve_types::Error),
    #[error("{0}")]
    Refused(String),
    #[error("cancelled; the same command carries on from here")]
    Cancelled,
}

fn list(faults: &[Error]) -> String {
    let mut lines: Vec<_> = faults.iter().map(|fault| format!("\n  {fault}")).collect();
    lines.sort_unstable();
    format!("{} of the backup's files cannot be used:{}", faults.len(), lines.concat())
}

pub(crate) fn newer(found: u32, supported: u32) -> String {
    format!("has format version {found}, but this release reads only up to {supported}")
}

impl Error {
    pub(crate) fn missing(place: impl Display) -> Self {
        Self::Fault { place: place.to_string(), problem: "is missing".into() }
    }

    pub(crate) fn damaged(place: impl Display, how: impl Display) -> Self {
        Self::Fault { place: place.to_string(), problem: format!("is damaged: {how}") }
    }

    pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::missing(path.display()),
            _ => {
                Self::Fault { place: path.display().to_string(), problem: format!("cannot be read: {cause}") }
            }
        }
    }

    pub(crate) fn unless_none(faults: Vec<Self>) -> Result<()> {
        if faults.is_empty() { Ok(()) } else { Err(Self::Faults(faults)) }
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Storage { place: path.display().to_string(), cause: cause.to_string() })
    }
}
