//! The file system seam: every file operation of the engine passes through these two traits.
//!
//! The engine assumes that after a power cut a file holds what was last synced, overlaid with any part of
//! what was written since; that a folder holds what was last synced, with any of the later creations,
//! renames and removals; and that a rename is atomic.

mod mem;
mod os;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use mem::{Call, Fault, MemFs};
pub use os::OsFs;

use crate::error::{AtPath, Result};

/// Folders and files.
pub trait FileSystem: Send + Sync {
    /// Creates an empty file, replacing the contents of any that is there.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    /// Opens an existing file for reading and writing.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    /// Removes a file. Open handles keep working.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Renames a file within its folder, replacing `to` atomically.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Creates a folder whose parent exists.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// The names in a folder, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    /// Makes a folder's entries durable.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Locks a folder until the result is dropped. Fails with [`io::ErrorKind::WouldBlock`] if it is locked.
    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>>;
}

/// An open file.
pub trait File: Send + Sync {
    /// Fills `buffer` from `offset`, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Writes all of `data` at `offset`. After a failure any part of it may have been written.
    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<()>;
    /// The file's length in bytes.
    fn size(&self) -> io::Result<u64>;
    /// Shortens the file.
    fn truncate(&self, size: u64) -> io::Result<()>;
    /// Makes the contents and the length durable.
    fn sync(&self) -> io::Result<()>;
}

/// The numbers of the files in `dir` that are named `<number><suffix>`, ascending.
pub(crate) fn list_numbered(fs: &dyn FileSystem, dir: &Path, suffix: &str) -> Result<Vec<u64>> {
    let names = fs.list(dir).at(dir)?;
    let mut numbers: Vec<u64> =
        names.iter().filter_map(|name| name.strip_suffix(suffix)?.parse().ok()).collect();
    numbers.sort_unstable();
    Ok(numbers)
}

/// Removes a file that nothing needs. A failure only wastes space until the next open, so it is just logged.
pub(crate) fn discard(fs: &dyn FileSystem, path: &Path) {
    match fs.remove(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            tracing::warn!("cannot remove the obsolete file {}: {error}", path.display());
        }
        _ => {}
    }
}
