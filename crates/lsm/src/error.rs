//! The engine's one error type.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of an engine call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an engine call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused a file operation.
    #[error("I/O error on {}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        source: Arc<io::Error>,
    },
    /// The disk or the quota is full. Writes work again once there is space.
    #[error("the disk is full: no space left to write {}", path.display())]
    DiskFull {
        /// The file that could not grow.
        path: PathBuf,
    },
    /// Stored data is damaged or missing.
    #[error("{} is damaged at offset {offset}: {detail}", path.display())]
    Corruption {
        /// The damaged file.
        path: PathBuf,
        /// Where the damaged block or record begins.
        offset: u64,
        /// What is wrong there.
        detail: String,
    },
    /// The database is already open.
    #[error("the data folder {} is locked: another process is using it; stop that, or choose another folder", path.display())]
    Locked {
        /// The data folder.
        path: PathBuf,
    },
    /// The folder holds something other than a database. It was left untouched.
    #[error("{} is not empty and is not a Varve data folder; choose another", path.display())]
    Foreign {
        /// The folder.
        path: PathBuf,
    },
    /// A newer release wrote this file.
    #[error("{} has format version {found}, but this release reads only up to {supported}", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// The version in the file.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// The request cannot be honoured. Nothing was changed.
    #[error("{0}")]
    Invalid(String),
    /// A panic may have left something half changed, so writes are refused until the database is reopened.
    #[error(
        "the storage engine takes no more writes after a panic ({0}): restart, which loses no acknowledged \
         commit, and report this bug"
    )]
    Panicked(&'static str),
    /// The caller gave up a compaction. The parts that were finished stay.
    #[error("the compaction was cancelled")]
    Cancelled,
    /// The database has been closed.
    #[error("the database is closed")]
    Closed,
}

impl Error {
    pub(crate) fn corruption(path: &Path, offset: u64, detail: impl Into<String>) -> Self {
        Self::Corruption { path: path.into(), offset, detail: detail.into() }
    }

    pub(crate) fn is_out_of_descriptors(&self) -> bool {
        use rustix::io::Errno;
        matches!(self, Self::Io { source, .. } if matches!(Errno::from_io_error(source), Some(Errno::MFILE | Errno::NFILE)))
    }

    pub(crate) fn check_version(path: &Path, found: u32, supported: u32) -> Result<()> {
        if found > supported {
            Err(Self::NewerFormat { path: path.into(), found, supported })
        } else {
            Ok(())
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Error::DiskFull { path: path.into() }
            }
            _ => Error::Io { path: path.into(), source: Arc::new(source) },
        })
    }
}
