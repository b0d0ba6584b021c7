//! The file system seam: every file operation of the engine passes through these two traits.
//!
//! The engine assumes that after a power cut a file holds what was last synced, overlaid with any part of
//! what was written since; that a folder holds what was last synced, with any of the later creations,
//! renames and removals; and that a rename is atomic.

#[cfg(target_os = "linux")]
mod linux;
mod mem;
mod os;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::any::Any;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

#[doc(hidden)]
pub use mem::{Call, Fault, MemFs};
pub use os::OsFs;

use crate::error::{AtPath, Result};

/// How tables are read. It changes speed and the use of memory, never an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadMode {
    /// Through the page cache, with the kernel's read-ahead off.
    #[default]
    Buffered,
    /// Past the page cache (`O_DIRECT`), so that the engine's cache is the only one. Linux only.
    Direct,
    /// From a memory mapping, with the kernel's read-ahead off. Linux only.
    ///
    /// An I/O error under a mapping cannot be returned: the kernel sends `SIGBUS`, which ends the process. So
    /// does reading a table that another program has shortened. No acknowledged commit is lost by that. No other
    /// program may write to a table while the database is open.
    Mapped,
}

/// One of the reads of [`FileSystem::read_together`].
#[non_exhaustive]
pub struct Read<'a> {
    /// What to read from.
    pub file: &'a dyn File,
    /// Where to start.
    pub offset: u64,
    /// What to fill.
    pub buffer: &'a mut [u8],
}

impl Read<'_> {
    fn alone(&mut self) -> io::Result<()> {
        self.file.read_at(self.buffer, self.offset)
    }
}

/// Folders and files.
pub trait FileSystem: Send + Sync {
    /// Creates an empty file, replacing the contents of any that is there.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    /// Opens an existing file for reading and writing.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    /// Opens a file that will never change again, for reading only. A read fetches no more than it asks for.
    fn open_table(&self, path: &Path, mode: ReadMode) -> io::Result<Arc<dyn File>>;
    /// Gives a file a second name, which must be free. Like a creation, it lasts once its folder is synced.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a file. Open handles keep working.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Renames a file within its folder, replacing `to` atomically.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Creates a folder whose parent exists.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// The names in a folder, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    /// Makes a folder's entries durable.
    #[track_caller]
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Locks a folder until the result is dropped. Fails with [`io::ErrorKind::WouldBlock`] if it is locked.
    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>>;

    /// The time of day, by which files age.
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    /// Fills every buffer, waiting for storage once and not once for each where it can. After a failure any
    /// of them may be unfilled.
    fn read_together(&self, reads: &mut [Read<'_>]) -> io::Result<()> {
        reads.iter_mut().try_for_each(Read::alone)
    }
}

/// An open file.
pub trait File: Any + Send + Sync {
    /// Fills `buffer` from `offset`, or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Writes all of `data` at `offset`. After a failure any part of it may have been written.
    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<()>;
    /// The file's length in bytes.
    fn size(&self) -> io::Result<u64>;
    /// Shortens the file.
    fn truncate(&self, size: u64) -> io::Result<()>;
    /// Makes the contents and the length durable.
    #[track_caller]
    fn sync(&self) -> io::Result<()>;

    /// Starts writing out a range that was just written, and waits for what was started before it, so that the
    /// final [`sync`](Self::sync) has little left to do. It makes nothing durable.
    ///
    /// An error means that the file's contents are lost, and a later sync need not report it again.
    fn start_writeback(&self, _offset: u64, _len: u64) -> io::Result<()> {
        Ok(())
    }

    /// Hints that a range will be read next.
    fn will_read(&self, _offset: u64, _len: u64) {}

    /// Hints that the page cache need not keep the file. It affects only what has been synced.
    fn forget_cached(&self) {}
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
            tracing::warn!(
                "cannot remove the obsolete file {}; check its folder's permissions, and the next start \
                 will remove it: {error}",
                path.display()
            );
        }
        _ => {}
    }
}
