//! A whole file mapped into memory.

use std::io::ErrorKind;
use std::ptr::{self, NonNull};
use std::{fs, io};

use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, munmap};
use rustix::param::page_size;

/// The kernel cuts one piece of advice down to the device's read-ahead window, which is this by default.
const ADVICE_BYTES: usize = 128 << 10;

pub struct Mapping(NonNull<[u8]>);

// SAFETY: the memory is only ever read, and belongs to no thread.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: &fs::File) -> io::Result<Self> {
        let len = usize::try_from(file.metadata()?.len()).map_err(|_| ErrorKind::FileTooLarge)?;
        if len == 0 {
            return Ok(Self(NonNull::from(&[][..])));
        }
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = unsafe { mmap(ptr::null_mut(), len, ProtFlags::READ, MapFlags::SHARED, file, 0) }?;
        // Unadvised, a fault reads the device's whole read-ahead window around the page.
        // SAFETY: this advice changes neither the contents nor the validity of any memory.
        let _ = unsafe { madvise(start, len, Advice::Random) };
        let start = NonNull::new(start.cast()).ok_or(ErrorKind::AddrNotAvailable)?;
        Ok(Self(NonNull::slice_from_raw_parts(start, len)))
    }

    pub fn bytes(&self, offset: u64, len: usize) -> io::Result<&[u8]> {
        // SAFETY: the mapping lives as long as `self`, and the engine never changes a table's file. That no
        // other program does is a condition of `ReadMode::Mapped`.
        let all = unsafe { self.0.as_ref() };
        let bytes = usize::try_from(offset).ok().and_then(|offset| all.get(offset..)?.get(..len));
        bytes.ok_or(ErrorKind::UnexpectedEof.into())
    }

    pub fn read(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if buffer.is_empty() {
            return Ok(());
        }
        let bytes = self.bytes(offset, buffer.len())?;
        // Otherwise each page would wait for storage by itself.
        if bytes.as_ptr().addr() % page_size() + bytes.len() > page_size() {
            start_fetching(bytes);
        }
        buffer.copy_from_slice(bytes);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of our own mapping, and nothing borrows from it any more.
        if !self.0.is_empty() && unsafe { munmap(self.0.as_ptr().cast(), self.0.len()) }.is_err() {
            tracing::warn!("cannot unmap a table; nothing need be done, and a restart frees its space");
        }
    }
}

/// Asks for the pages under some mapped bytes, without waiting for them.
pub fn start_fetching(bytes: &[u8]) {
    for piece in bytes.chunks(ADVICE_BYTES) {
        let before = piece.as_ptr().addr() % page_size();
        let page = piece.as_ptr().wrapping_sub(before).cast_mut();
        // SAFETY: this advice changes neither the contents nor the validity of any memory.
        let _ = unsafe { madvise(page.cast(), before + piece.len(), Advice::WillNeed) };
    }
}
