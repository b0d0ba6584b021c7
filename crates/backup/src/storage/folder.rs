//! A folder of the file system. A file is written under a name that is never listed, synced, and then renamed.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::num::NonZero;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Advice, fadvise};

use super::{Access, Filler, Lock, Sink, Storage};
use crate::error::{AtPath, Error, Result};

const PARTIAL_PREFIX: &str = ".varve-partial-";
/// The files hold users' data, so they are no more open than a server's own.
const FOLDER_MODE: u32 = 0o750;
const FILE_MODE: u32 = 0o640;
const READ_BYTES: usize = 256 << 10;
/// What has been written starts for the disk in pieces of this size, so that the final sync has little left to do.
const WRITEBACK_BYTES: u64 = 4 << 20;

pub(crate) struct Folder {
    pub root: PathBuf,
}

impl Folder {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into() }
    }

    /// Durably, with any above it that are missing.
    pub fn create(path: &Path) -> Result<()> {
        if path.is_dir() {
            return Ok(());
        }
        let parent = path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
        Self::create(parent)?;
        match fs::DirBuilder::new().mode(FOLDER_MODE).create(path) {
            Err(_) if path.is_dir() => {}
            made => made.at(path)?,
        }
        sync(parent)
    }

    /// Removes what killed writers have left. Nobody may be writing.
    fn sweep(&self) -> Result<()> {
        for (_, entry) in
            entries(&self.root)?.into_iter().filter(|(name, _)| name.starts_with(PARTIAL_PREFIX))
        {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
        Ok(())
    }
}

fn sync(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

fn entries(folder: &Path) -> Result<Vec<(String, fs::DirEntry)>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry);
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing.and_then(|all| all.map(|entry| entry.map(named)).collect()).at(folder),
    }
}

/// Starts the writing of a range's dirty pages, and frees its clean ones. Advice that is refused changes no result.
fn let_go(file: &File, offset: u64, bytes: u64) {
    let _ = fadvise(file, offset, NonZero::new(bytes), Advice::DontNeed);
}

impl Storage for Folder {
    fn place(&self, name: &str) -> String {
        self.root.join(name).display().to_string()
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let mut listed = Vec::new();
        for (name, entry) in entries(&self.root.join(folder))? {
            match entry.metadata() {
                _ if name.starts_with(PARTIAL_PREFIX) || name == "lost+found" => {}
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                metadata => listed.push((name, metadata.at(&entry.path())?.len())),
            }
        }
        Ok(listed)
    }

    fn read(&self, name: &str, sink: &mut Sink<'_>) -> Result<()> {
        let (path, mut buffer) = (self.root.join(name), vec![0; READ_BYTES]);
        let unreadable = |error: io::Error| Error::unreadable(&path, &error);
        let mut file = File::open(&path).map_err(unreadable)?;
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => sink(&buffer[..read.map_err(unreadable)?])?,
            }
        }
    }

    fn write(&self, name: &str, _: u64, fill: &mut Filler<'_>) -> Result<()> {
        let path = self.root.join(name);
        path.parent().map_or(Ok(()), Self::create)?;
        let permissions = fs::Permissions::from_mode(FILE_MODE);
        let partial =
            tempfile::Builder::new().prefix(PARTIAL_PREFIX).permissions(permissions).tempfile_in(&self.root);
        let partial = partial.at(&path)?;
        let (mut file, mut written, mut started) = (partial.as_file(), 0, 0);
        fill(&mut |bytes| {
            file.write_all(bytes).at(&path)?;
            written += bytes.len() as u64;
            if written - started >= WRITEBACK_BYTES {
                let_go(file, started, WRITEBACK_BYTES);
                started += WRITEBACK_BYTES;
            }
            Ok(())
        })?;
        file.sync_data().at(&path)?;
        // Or a large copy would push all else out of the page cache.
        let_go(file, 0, written);
        partial.persist(&path).map(drop).map_err(|failure| failure.error).at(&path)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.root.join(name);
        fs::remove_file(&path).at(&path)
    }

    fn settle(&self, folder: &str) -> Result<()> {
        // Whoever made the folder may have been killed before it had synced the one above.
        let paths = [self.root.join(folder), self.root.clone()];
        paths.iter().filter(|path| path.exists()).try_for_each(|path| sync(path))
    }

    /// It is the `flock` on the folder itself, which is also what a server takes.
    fn try_lock(&self, access: Access) -> Result<Option<Box<dyn Lock>>> {
        Self::create(&self.root)?;
        let lock = FolderLock(File::open(&self.root).at(&self.root)?);
        let is_taken = |attempt| match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error).at(&self.root),
        };
        let is_alone = is_taken(lock.0.try_lock())?;
        if is_alone {
            self.sweep()?;
        }
        let is_held = if access == Access::Adding { is_taken(lock.0.try_lock_shared())? } else { is_alone };
        Ok(is_held.then(|| Box::new(lock) as _))
    }
}

struct FolderLock(File);

impl Lock for FolderLock {
    fn is_held(&self) -> bool {
        true
    }
}
