//! Reading tables and pacing writes with what Linux offers beyond POSIX.

#![allow(unsafe_code)]

mod aio;
mod direct;
mod mapping;

use std::any::Any;
use std::io::{ErrorKind, IoSliceMut};
use std::num::NonZeroU64;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{Advice, fadvise};
use rustix::io::{ReadWriteFlags, preadv2};

use self::mapping::Mapping;
use super::{File, Read, ReadMode};

/// A file that no longer changes.
pub(super) struct TableFile {
    file: fs::File,
    access: Access,
}

enum Access {
    Buffered,
    Direct,
    Mapped(Mapping),
}

impl TableFile {
    pub fn open(path: &Path, mode: ReadMode) -> io::Result<Self> {
        let file = if mode == ReadMode::Direct { direct::open(path)? } else { fs::File::open(path)? };
        let access = match mode {
            ReadMode::Buffered => {
                advise(&file, 0, 0, Advice::Random);
                Access::Buffered
            }
            ReadMode::Direct => Access::Direct,
            ReadMode::Mapped => Access::Mapped(Mapping::new(&file)?),
        };
        Ok(Self { file, access })
    }

    /// Fills `buffer` if the page cache has all of it. Any error is left for the read that waits to meet.
    fn read_cached(&self, buffer: &mut [u8], offset: u64) -> bool {
        let len = buffer.len();
        // To this call the greatest offset means the file's own position.
        offset != u64::MAX
            && preadv2(&self.file, &mut [IoSliceMut::new(buffer)], offset, ReadWriteFlags::NOWAIT) == Ok(len)
    }
}

impl File for TableFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        match &self.access {
            Access::Buffered => self.file.read_exact_at(buffer, offset),
            Access::Direct => direct::read(&self.file, buffer, offset),
            Access::Mapped(mapping) => mapping.read(buffer, offset),
        }
    }

    fn write_at(&self, _: &[u8], _: u64) -> io::Result<()> {
        Err(ErrorKind::PermissionDenied.into())
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn truncate(&self, _: u64) -> io::Result<()> {
        Err(ErrorKind::PermissionDenied.into())
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    fn will_read(&self, offset: u64, len: u64) {
        if len > 0 && !matches!(self.access, Access::Direct) {
            advise(&self.file, offset, len, Advice::WillNeed);
        }
    }

    fn forget_cached(&self) {
        forget_cached(&self.file);
    }
}

/// Sets every read going, and only then waits for any.
pub(super) fn read_together(reads: &mut [Read<'_>]) -> io::Result<()> {
    if let [only] = reads {
        return only.alone();
    }
    let (mut waiting, mut mapped, mut direct) = (Vec::new(), Vec::new(), Vec::new());
    for read in reads.iter_mut().filter(|read| !read.buffer.is_empty()) {
        let Some(table) = (read.file as &dyn Any).downcast_ref::<TableFile>() else {
            waiting.push(read);
            continue;
        };
        match &table.access {
            Access::Buffered if table.read_cached(read.buffer, read.offset) => {}
            Access::Buffered => {
                advise(&table.file, read.offset, read.buffer.len() as u64, Advice::WillNeed);
                waiting.push(read);
            }
            Access::Direct => direct.push((&table.file, read)),
            Access::Mapped(mapping) => {
                let bytes = mapping.bytes(read.offset, read.buffer.len())?;
                mapping::start_fetching(bytes);
                mapped.push((bytes, read));
            }
        }
    }
    direct::read_together(&mut direct)?;
    mapped.into_iter().for_each(|(bytes, read)| read.buffer.copy_from_slice(bytes));
    waiting.into_iter().try_for_each(Read::alone)
}

/// Leaves out a last page that is partly written: the next write would have to wait for it, or dirty it again.
pub(super) fn start_writeback(file: &fs::File, offset: u64, len: u64) -> io::Result<()> {
    let page = rustix::param::page_size() as u64;
    let [start, end] = [offset, offset.saturating_add(len)].map(|at| at - at % page);
    sync_file_range(file, start, end - start, libc::SYNC_FILE_RANGE_WRITE)?;
    sync_file_range(file, 0, start, libc::SYNC_FILE_RANGE_WAIT_BEFORE)
}

fn sync_file_range(file: &fs::File, offset: u64, len: u64, flags: libc::c_uint) -> io::Result<()> {
    // To the kernel a length of 0 means the rest of the file.
    // SAFETY: the call takes only integers, and the descriptor is open.
    if len == 0 || unsafe { libc::sync_file_range(file.as_raw_fd(), offset as _, len as _, flags) } == 0 {
        return Ok(());
    }
    match io::Error::last_os_error() {
        // Some sandboxes lack the call. The sync then does all the work.
        error if matches!(error.raw_os_error(), Some(libc::ENOSYS | libc::EPERM)) => Ok(()),
        error => Err(error),
    }
}

pub(super) fn forget_cached(file: &fs::File) {
    advise(file, 0, 0, Advice::DontNeed);
}

/// A length of 0 means the rest of the file. Advice that is refused changes no result.
fn advise(file: &fs::File, offset: u64, len: u64, advice: Advice) {
    let _ = fadvise(file, offset, NonZeroU64::new(len), advice);
}
