//! A connected stream, TCP or Unix.

use std::io;
use std::net::TcpStream;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{self, RecvFlags, SendFlags, Shutdown};

/// No call blocks but the two that say so.
pub struct Socket(OwnedFd);

impl Socket {
    pub fn tcp(stream: TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        // A peer that vanishes must not hold its locks for ever.
        net::sockopt::set_socket_keepalive(&stream, true)?;
        Ok(Socket(stream.into()))
    }

    pub fn unix(stream: UnixStream) -> Socket {
        Socket(stream.into())
    }

    /// Reads into the spare capacity of `buffer`. `None` if nothing has arrived.
    #[inline]
    pub(crate) fn receive(&self, buffer: &mut Vec<u8>) -> io::Result<Option<usize>> {
        match retry_on_intr(|| net::recv(&self.0, spare_capacity(buffer), RecvFlags::DONTWAIT)) {
            Ok((count, _)) => Ok(Some(count)),
            Err(Errno::AGAIN) => Ok(None),
            Err(errno) => Err(errno.into()),
        }
    }

    /// Sends as much as the kernel takes, which may be nothing, and says how much.
    #[inline]
    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        match retry_on_intr(|| net::send(&self.0, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)) {
            Err(Errno::AGAIN) => Ok(0),
            result => Ok(result?),
        }
    }

    /// Blocks until there is something to read; false if the time ran out.
    pub(crate) fn wait_readable(&self, timeout: Option<Duration>) -> io::Result<bool> {
        self.wait(PollFlags::IN, timeout)
    }

    /// Blocks until there is room to send; false if the time ran out.
    pub fn wait_writable(&self, timeout: Option<Duration>) -> io::Result<bool> {
        self.wait(PollFlags::OUT, timeout)
    }

    fn wait(&self, flags: PollFlags, timeout: Option<Duration>) -> io::Result<bool> {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        Ok(retry_on_intr(|| poll(&mut [PollFd::new(&self.0, flags)], timeout.as_ref()))? > 0)
    }

    /// Ends the connection from any thread. Whoever polls or reads it sees the end.
    pub fn hang_up(&self) {
        self.shut_down(Shutdown::Both);
    }

    /// Tells the peer that nothing more will be sent.
    pub fn finish_sending(&self) {
        self.shut_down(Shutdown::Write);
    }

    fn shut_down(&self, how: Shutdown) {
        // This fails only when the connection has ended already.
        let _ = net::shutdown(&self.0, how);
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
