//! Reads past the page cache. The kernel wants whole aligned sectors, so they go through a buffer of the thread's.

use std::cell::Cell;
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::{fs, io};

use super::aio::{self, Queue, Request};
use crate::fs::Read;

/// A multiple of every common device's sector.
const SECTOR: usize = 4096;

/// The most that a thread's buffer grows to. A longer read is made in pieces.
const BOUNCE_BYTES: usize = 1 << 20;

thread_local!(static BOUNCE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

/// Lends `len` aligned bytes, which hold whatever the last read left.
fn with_bounce<T>(len: usize, f: impl FnOnce(&mut [u8]) -> T) -> T {
    let mut bounce = BOUNCE.try_with(Cell::take).unwrap_or_default();
    if bounce.len() < len + SECTOR {
        bounce = vec![0; len.next_power_of_two() + SECTOR];
    }
    let start = bounce.as_ptr().addr().wrapping_neg() % SECTOR;
    let result = f(&mut bounce[start..start + len]);
    // A thread that is ending keeps no buffer.
    let _ = BOUNCE.try_with(|kept| kept.set(bounce));
    result
}

/// The whole sectors around a range.
#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    len: usize,
    /// Where the range starts in them.
    skip: usize,
}

impl Span {
    fn around(offset: u64, len: usize) -> Self {
        let skip = (offset % SECTOR as u64) as usize;
        Self { offset: offset - skip as u64, len: (skip + len).next_multiple_of(SECTOR), skip }
    }
}

pub fn open(path: &Path) -> io::Result<fs::File> {
    fs::File::options().read(true).custom_flags(libc::O_DIRECT).open(path).map_err(|error| {
        if error.raw_os_error() != Some(libc::EINVAL) {
            return error;
        }
        io::Error::new(ErrorKind::Unsupported, "this file system has no direct I/O: choose buffered reads")
    })
}

pub fn read(file: &fs::File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let span = Span::around(offset, buffer.len());
        let copied = with_bounce(span.len.min(BOUNCE_BYTES), |bounce| {
            let got = FileExt::read_at(file, bounce, span.offset)?;
            let useful = bounce.get(span.skip..got).unwrap_or_default();
            let len = useful.len().min(buffer.len());
            buffer[..len].copy_from_slice(&useful[..len]);
            Ok::<_, io::Error>(len)
        });
        match copied {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(len) => (buffer, offset) = (&mut buffer[len..], offset + len as u64),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

type FileRead<'a, 'b> = (&'a fs::File, &'a mut Read<'b>);

/// Reads in rounds, each as many as the buffer and the queue hold. Without a queue it reads one by one.
pub fn read_together(mut reads: &mut [FileRead<'_, '_>]) -> io::Result<()> {
    let mut queue = if reads.len() > 1 { Queue::borrow() } else { None };
    while !reads.is_empty() {
        let mut room = BOUNCE_BYTES;
        let spans: Vec<_> = (reads.iter().take(aio::DEPTH))
            .map(|(_, read)| Span::around(read.offset, read.buffer.len()))
            .take_while(|span| room.checked_sub(span.len).inspect(|left| room = *left).is_some())
            .collect();
        let round;
        (round, reads) = reads.split_at_mut(spans.len().max(1));
        let filled = queue.as_mut().map(|queue| overlap(queue, round, &spans)).unwrap_or_default();
        // What the queue did not deliver is read plainly, which also finds out why.
        for (at, (file, wanted)) in round.iter_mut().enumerate() {
            if filled.get(at) != Some(&true) {
                read(file, wanted.buffer, wanted.offset)?;
            }
        }
    }
    Ok(())
}

/// Says which of the reads it filled.
fn overlap(queue: &mut Queue, reads: &mut [FileRead<'_, '_>], spans: &[Span]) -> Vec<bool> {
    with_bounce(spans.iter().map(|span| span.len).sum(), |mut bounce| {
        let mut requests = Vec::with_capacity(spans.len());
        for ((file, _), span) in reads.iter().zip(spans) {
            let buffer;
            (buffer, bounce) = bounce.split_at_mut(span.len);
            requests.push(Request { file, offset: span.offset, buffer, got: 0 });
        }
        queue.read(&mut requests);
        let deliver = |(((_, read), span), request): ((&mut FileRead<'_, '_>, &Span), &Request<'_>)| {
            let bytes = request.buffer[..request.got].get(span.skip..span.skip + read.buffer.len());
            bytes.map(|bytes| read.buffer.copy_from_slice(bytes)).is_some()
        };
        reads.iter_mut().zip(spans).zip(&requests).map(deliver).collect()
    })
}
