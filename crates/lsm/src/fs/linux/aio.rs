//! Linux's native asynchronous reads. Unlike io_uring they take no descriptor, and containers allow them.

use std::os::fd::AsRawFd;
use std::{fs, io, mem, ptr};

use libc::{c_long, c_ulong, syscall};
use parking_lot::Mutex;

/// The most reads in flight on one queue.
pub const DEPTH: usize = 64;

/// The system has room for 65,536 reads in all, by default, and other programs want some.
const MAX_QUEUES: usize = 64;

const READ_COMMAND: u16 = 0;

/// Destroying a context takes milliseconds, so they are kept.
static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), may_make: MAX_QUEUES });

struct Pool {
    idle: Vec<c_ulong>,
    may_make: usize,
}

/// The kernel's `io_event`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Event {
    data: u64,
    _request: u64,
    result: i64,
    _second_result: i64,
}

pub struct Request<'a> {
    pub file: &'a fs::File,
    pub offset: u64,
    pub buffer: &'a mut [u8],
    /// How many bytes arrived.
    pub got: usize,
}

/// A kernel context with nothing in flight, or `None` once it has failed.
pub struct Queue(Option<c_ulong>);

impl Queue {
    /// Gives none if the kernel refuses or all are in use.
    pub fn borrow() -> Option<Self> {
        let mut pool = POOL.lock();
        if let Some(context) = pool.idle.pop() {
            return Some(Self(Some(context)));
        }
        pool.may_make = pool.may_make.checked_sub(1)?;
        let mut context: c_ulong = 0;
        // SAFETY: the kernel writes one integer, to a live variable.
        if unsafe { syscall(libc::SYS_io_setup, DEPTH as c_long, &raw mut context) } != 0 {
            tracing::warn!(
                "some direct reads will not overlap; for full speed raise fs.aio-max-nr and restart: {}",
                io::Error::last_os_error()
            );
            pool.may_make = 0;
            return None;
        }
        Some(Self(Some(context)))
    }

    /// Runs up to [`DEPTH`] reads at once. One that fails or cannot be started gets nothing.
    pub fn read(&mut self, requests: &mut [Request<'_>]) {
        let Some(context) = self.0 else { return };
        let mut blocks: Vec<_> = requests.iter_mut().take(DEPTH).enumerate().map(control_block).collect();
        let pointers: Vec<_> = blocks.iter_mut().map(ptr::from_mut).collect();
        // SAFETY: each block names an open file and a buffer that we hold alone, and this function does not
        // return before the kernel has finished with all that it accepted.
        let mut in_flight =
            unsafe { syscall(libc::SYS_io_submit, context, pointers.len() as c_long, pointers.as_ptr()) };
        let mut events = [Event::default(); DEPTH];
        while in_flight > 0 {
            let forever = ptr::null::<libc::timespec>();
            // SAFETY: `events` has room for all that is in flight.
            let ended = unsafe {
                syscall(libc::SYS_io_getevents, context, in_flight, in_flight, events.as_mut_ptr(), forever)
            };
            if let Ok(count) = usize::try_from(ended) {
                for event in &events[..count] {
                    requests[event.data as usize].got = usize::try_from(event.result).unwrap_or(0);
                }
                in_flight -= ended;
            } else if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                // SAFETY: the context is ours. The call waits for the reads in flight, which frees the buffers.
                unsafe { syscall(libc::SYS_io_destroy, context) };
                self.0 = None;
                return;
            }
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        POOL.lock().idle.extend(self.0);
    }
}

fn control_block((index, request): (usize, &mut Request<'_>)) -> libc::iocb {
    // SAFETY: the structure holds only integers.
    let mut block: libc::iocb = unsafe { mem::zeroed() };
    block.aio_data = index as u64;
    block.aio_lio_opcode = READ_COMMAND;
    block.aio_fildes = request.file.as_raw_fd() as u32;
    block.aio_buf = request.buffer.as_mut_ptr().expose_provenance() as u64;
    block.aio_nbytes = request.buffer.len() as u64;
    block.aio_offset = request.offset as i64;
    block
}
