//! The operating system's files.

use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use super::{File, FileSystem, ReadMode};
#[cfg(target_os = "linux")]
use super::{Read, linux};

/// The real file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct OsFs;

impl FileSystem for OsFs {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(fs::File::options().read(true).write(true).create(true).truncate(true).open(path)?))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(fs::File::options().read(true).write(true).open(path)?))
    }

    #[cfg(target_os = "linux")]
    fn open_table(&self, path: &Path, mode: ReadMode) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(linux::TableFile::open(path, mode)?))
    }

    #[cfg(not(target_os = "linux"))]
    fn open_table(&self, path: &Path, mode: ReadMode) -> io::Result<Arc<dyn File>> {
        match mode {
            ReadMode::Buffered => Ok(Arc::new(fs::File::open(path)?)),
            _ => Err(io::Error::new(io::ErrorKind::Unsupported, "direct and mapped reads need Linux")),
        }
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::hard_link(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        fs::DirBuilder::new().mode(0o750).create(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        fs::File::open(path)?.sync_all()
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        let folder = fs::File::open(path)?;
        folder.try_lock()?;
        Ok(Box::new(FolderLock(folder)))
    }

    #[cfg(target_os = "linux")]
    fn read_together(&self, reads: &mut [Read<'_>]) -> io::Result<()> {
        linux::read_together(reads)
    }
}

struct FolderLock(fs::File);

impl Drop for FolderLock {
    /// Closing alone would leave the lock with any child process that is between fork and exec.
    fn drop(&mut self) {
        if let Err(error) = self.0.unlock() {
            tracing::warn!(
                "cannot unlock the data folder; nothing need be done, as closing it does that too: \
                 {error}"
            );
        }
    }
}

impl File for fs::File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }

    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<()> {
        self.write_all_at(data, offset)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }

    #[cfg(target_os = "linux")]
    fn start_writeback(&self, offset: u64, len: u64) -> io::Result<()> {
        linux::start_writeback(self, offset, len)
    }

    #[cfg(target_os = "linux")]
    fn forget_cached(&self) {
        linux::forget_cached(self);
    }
}
