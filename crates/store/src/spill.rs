//! Files for what does not fit in memory and need not outlive the process.
//!
//! They have no name, so the system frees them when they are dropped, and after a crash.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use varve_types::{Error, Result};

use crate::errors;

/// Where spill files go, and how much they hold.
pub struct SpillSpace {
    folder: PathBuf,
    held_bytes: AtomicU64,
    written_bytes: AtomicU64,
}

impl SpillSpace {
    pub(crate) fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { folder, held_bytes: AtomicU64::new(0), written_bytes: AtomicU64::new(0) })
    }

    pub fn create(self: &Arc<Self>) -> Result<SpillFile> {
        let file = tempfile::tempfile_in(&self.folder).map_err(|error| self.error(&error))?;
        Ok(SpillFile { space: Arc::clone(self), file, len: AtomicU64::new(0) })
    }

    /// The size of the files that exist now.
    pub fn held_bytes(&self) -> u64 {
        self.held_bytes.load(Ordering::Relaxed)
    }

    /// Since the server started.
    pub fn written_bytes(&self) -> u64 {
        self.written_bytes.load(Ordering::Relaxed)
    }

    fn error(&self, cause: &std::io::Error) -> Error {
        errors::spill_failed(&self.folder, cause)
    }
}

/// Any number of threads may append and read at once.
pub struct SpillFile {
    space: Arc<SpillSpace>,
    file: File,
    len: AtomicU64,
}

impl SpillFile {
    /// Returns the offset at which `bytes` now lie.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        let count = bytes.len() as u64;
        let offset = self.len.fetch_add(count, Ordering::Relaxed);
        self.space.held_bytes.fetch_add(count, Ordering::Relaxed);
        self.space.written_bytes.fetch_add(count, Ordering::Relaxed);
        self.file.write_all_at(bytes, offset).map_err(|error| self.space.error(&error))?;
        Ok(offset)
    }

    pub fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.file.read_exact_at(into, offset).map_err(|error| self.space.error(&error))
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        self.space.held_bytes.fetch_sub(*self.len.get_mut(), Ordering::Relaxed);
    }
}
