//! A connected stream, TCP or Unix.

use std::io;
use std::net::TcpStream;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{self, RecvFlags, SendFlags, Shutdown};
use rustls::ServerConnection;

use crate::compression::Frames;
use crate::layers::Layers;
use crate::{Compression, Inbox, Keys, Received};

/// The least room that a read is given.
const READ_BYTES: usize = 16 << 10;

/// No call blocks but the two that say so.
pub struct Socket {
    descriptor: OwnedFd,
    layers: OnceLock<Box<Mutex<Layers>>>,
}

/// What a connection's TLS has settled on, under OpenSSL's names.
#[derive(Clone, Debug)]
pub struct Cipher {
    pub version: &'static str,
    pub suite: String,
}

#[inline]
pub(crate) fn receive_raw(socket: &OwnedFd, buffer: &mut Vec<u8>) -> io::Result<Received> {
    buffer.reserve(READ_BYTES);
    match retry_on_intr(|| net::recv(socket, spare_capacity(buffer), RecvFlags::DONTWAIT)) {
        Ok((0, _)) => Ok(Received::End),
        Ok(_) if buffer.len() == buffer.capacity() => Ok(Received::Part),
        Ok(_) | Err(Errno::AGAIN) => Ok(Received::Everything),
        Err(errno) => Err(errno.into()),
    }
}

#[inline]
pub(crate) fn send_raw(socket: &OwnedFd, bytes: &[u8]) -> io::Result<usize> {
    match retry_on_intr(|| net::send(socket, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)) {
        Err(Errno::AGAIN) => Ok(0),
        result => Ok(result?),
    }
}

impl Socket {
    /// Tries each of the host's addresses, for `timeout` if that is given.
    pub fn connect(host: &str, port: u16, timeout: Option<Duration>) -> io::Result<Self> {
        let mut connected = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in std::net::ToSocketAddrs::to_socket_addrs(&(host, port))? {
            connected = connected.or_else(|_| match timeout {
                Some(timeout) => TcpStream::connect_timeout(&address, timeout),
                None => TcpStream::connect(address),
            });
        }
        connected.and_then(Self::tcp)
    }

    pub fn tcp(stream: TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        // A peer that vanishes must not hold its locks for ever.
        net::sockopt::set_socket_keepalive(&stream, true)?;
        Ok(Socket { descriptor: stream.into(), layers: OnceLock::new() })
    }

    pub fn unix(stream: UnixStream) -> Socket {
        Socket { descriptor: stream.into(), layers: OnceLock::new() }
    }

    /// What `inbox` has yet to hand out is the start of TLS's handshake.
    pub fn start_tls(&self, keys: &Keys, inbox: &mut Inbox) -> io::Result<()> {
        let tls = ServerConnection::new(Arc::clone(&keys.tls)).map_err(io::Error::other)?;
        self.begin_tls(tls.into(), inbox);
        Ok(())
    }

    /// What is sent before the handshake has ended is held back until it has.
    pub(crate) fn begin_tls(&self, mut tls: rustls::Connection, inbox: &mut Inbox) {
        tls.set_buffer_limit(None);
        let mut layers = self.layers.get_or_init(Box::default).lock();
        (layers.tls, layers.early) = (Some(tls), inbox.take_unread());
    }

    /// What `inbox` has yet to hand out is already compressed.
    pub fn start_compression(&self, compression: Compression, inbox: &mut Inbox) {
        self.layers.get_or_init(Box::default).lock().frames =
            Some(Frames::new(compression, inbox.take_unread()));
    }

    pub fn is_compressed(&self) -> bool {
        self.layers.get().is_some_and(|layers| layers.lock().frames.is_some())
    }

    pub fn cipher(&self) -> Option<Cipher> {
        let suite = self.layers.get()?.lock().tls.as_ref()?.negotiated_cipher_suite()?;
        let name = suite.suite().as_str()?;
        Some(match name.strip_prefix("TLS13_") {
            Some(name) => Cipher { version: "TLSv1.3", suite: format!("TLS_{name}") },
            None => {
                let name = name.trim_start_matches("TLS_").replace("WITH_", "").replace("AES_", "AES");
                Cipher { version: "TLSv1.2", suite: name.replace("1305_SHA256", "1305").replace('_', "-") }
            }
        })
    }

    /// Appends to `buffer`.
    #[inline]
    pub(crate) fn receive(&self, buffer: &mut Vec<u8>) -> io::Result<Received> {
        match self.layers.get() {
            None => receive_raw(&self.descriptor, buffer),
            Some(layers) => layers.lock().receive(&self.descriptor, buffer),
        }
    }

    /// Sends as much as the kernel takes, which may be nothing, and says how much. The next call must begin with
    /// the rest.
    #[inline]
    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        match self.layers.get() {
            None => send_raw(&self.descriptor, bytes),
            Some(layers) => layers.lock().send(&self.descriptor, bytes),
        }
    }

    /// Blocks until there is something to read; false if the time ran out.
    pub fn wait_readable(&self, timeout: Option<Duration>) -> io::Result<bool> {
        self.wait(PollFlags::IN, timeout)
    }

    /// Blocks until there is room to send; false if the time ran out.
    pub fn wait_writable(&self, timeout: Option<Duration>) -> io::Result<bool> {
        self.wait(PollFlags::OUT, timeout)
    }

    fn wait(&self, flags: PollFlags, timeout: Option<Duration>) -> io::Result<bool> {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        Ok(retry_on_intr(|| poll(&mut [PollFd::new(&self.descriptor, flags)], timeout.as_ref()))? > 0)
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
        let _ = net::shutdown(&self.descriptor, how);
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}
