//! The one folder in which statements may read and make files: `secure_file_priv`.
//!
//! A name must start with the folder's path, and have no `..` after that. The rest is opened a part at a time from the
//! folder's descriptor, and no symbolic link is followed. So nothing outside is even looked at, whatever is renamed
//! meanwhile. The folder and the data folder never overlap.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, openat, statat, unlinkat};
use rustix::io::Errno;
use varve_types::{Error, Result};

use super::FileSource;
use crate::errors;
use crate::instance::Instance;

const READ_BYTES: u64 = 64 << 10;
/// As in MySQL: for the owner to change, and its group to read.
const NEW_FILE_MODE: Mode = Mode::from_raw_mode(0o640);
const FOLDER_FLAGS: OFlags = OFlags::PATH.union(OFlags::DIRECTORY);

pub(crate) struct FileFolder {
    /// With no symbolic links.
    pub path: PathBuf,
    given_path: PathBuf,
    descriptor: OwnedFd,
}

impl FileFolder {
    pub fn open(given: &Path, data: &Path) -> Result<Self> {
        let open = || {
            let path = given.canonicalize()?;
            let data = match data.canonicalize() {
                // The engine's files are not on the disk.
                Err(error) if error.kind() == ErrorKind::NotFound => data.to_owned(),
                found => found?,
            };
            if path.starts_with(&data) || data.starts_with(&path) {
                return Err(io::Error::other("it overlaps the data folder"));
            }
            let descriptor = openat(CWD, &path, FOLDER_FLAGS | OFlags::CLOEXEC, Mode::empty())?;
            Ok(Self { path, given_path: std::path::absolute(given)?, descriptor })
        };
        open().map_err(|cause: io::Error| errors::unusable_file_folder(given.display(), cause))
    }
}

/// Where a file is, or is to be.
struct Place<'a> {
    path: &'a Path,
    parent: OwnedFd,
    name: &'a OsStr,
}

impl<'a> Place<'a> {
    fn of(name: &'a [u8], instance: &Instance, failure: impl Fn(Errno) -> Error) -> Result<Self> {
        let folder =
            instance.files.as_ref().ok_or_else(|| errors::file_forbidden("no folder is open to files"))?;
        let path = Path::new(OsStr::from_bytes(name));
        let inside = path.strip_prefix(&folder.path).or_else(|_| path.strip_prefix(&folder.given_path)).ok();
        let mut parts = inside
            .filter(|inside| inside.components().all(|part| matches!(part, Component::Normal(_))))
            .ok_or_else(|| {
                errors::file_forbidden("the path must start with @@secure_file_priv and have no '..'")
            })?
            .iter();
        let name = parts.next_back().unwrap_or(".".as_ref());
        let mut parent = open_in(&folder.descriptor, ".".as_ref(), FOLDER_FLAGS, &failure)?;
        for part in parts {
            parent = open_in(&parent, part, FOLDER_FLAGS, &failure)?;
        }
        Ok(Self { path, parent, name })
    }
}

fn open_in(
    parent: impl AsFd,
    name: &OsStr,
    flags: OFlags,
    failure: impl Fn(Errno) -> Error,
) -> Result<OwnedFd> {
    openat(&parent, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, NEW_FILE_MODE).map_err(|errno| {
        let found = statat(&parent, name, AtFlags::SYMLINK_NOFOLLOW);
        match found.is_ok_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Symlink) {
            true => errors::file_forbidden("the path has a symbolic link"),
            false => failure(errno),
        }
    })
}

/// A file of the folder that is being read.
pub(crate) struct ServerFile<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> ServerFile<'a> {
    pub fn open(name: &'a [u8], instance: &Instance) -> Result<Self> {
        let failure = |errno| errors::cannot_open_file(String::from_utf8_lossy(name), errno);
        let Place { path, parent, name } = Place::of(name, instance, failure)?;
        // Opening a pipe would otherwise wait for a writer, beyond the reach of KILL.
        let file =
            File::from(open_in(parent, name, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY, failure)?);
        match file.metadata().map_err(|cause| errors::cannot_open_file(path.display(), cause))?.is_file() {
            true => Ok(Self { path, file }),
            false => Err(errors::not_a_plain_file(path.display())),
        }
    }
}

impl FileSource for ServerFile<'_> {
    fn read(&mut self, buffer: &mut Vec<u8>) -> Result<bool> {
        buffer.reserve(READ_BYTES as usize);
        let read = (&self.file).take(READ_BYTES).read_to_end(buffer);
        read.map(|bytes| bytes > 0).map_err(|cause| errors::cannot_read_file(self.path.display(), cause))
    }
}

/// A file that did not exist before. It is removed again unless it is finished.
pub(crate) struct NewFile<'a> {
    place: Place<'a>,
    file: File,
    is_finished: bool,
}

impl<'a> NewFile<'a> {
    pub fn create(name: &'a [u8], instance: &Instance) -> Result<Self> {
        let failure = |errno| match errno {
            Errno::EXIST => errors::file_exists(String::from_utf8_lossy(name)),
            _ => errors::cannot_create_file(String::from_utf8_lossy(name), errno),
        };
        let place = Place::of(name, instance, failure)?;
        let file =
            open_in(&place.parent, place.name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, failure)?;
        Ok(Self { place, file: file.into(), is_finished: false })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(|cause| self.failure(cause))
    }

    /// Some file systems report a full disk only when they are made to write.
    pub fn finish(mut self) -> Result<()> {
        self.file.sync_data().map_err(|cause| self.failure(cause))?;
        self.is_finished = true;
        Ok(())
    }

    fn failure(&self, cause: io::Error) -> Error {
        errors::cannot_write_file(self.place.path.display(), cause)
    }
}

impl Drop for NewFile<'_> {
    fn drop(&mut self) {
        let Place { path, parent, name } = &self.place;
        if !self.is_finished
            && let Err(cause) = unlinkat(parent, *name, AtFlags::empty())
        {
            tracing::error!(
                "cannot remove the unfinished file {}: {cause}; delete it by hand",
                path.display()
            );
        }
    }
}
