//! The sockets that clients connect to.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use varve_sql::Peer;
use varve_wire::Socket;

/// Clients that the kernel holds until they are accepted. The system may allow fewer.
const BACKLOG: i32 = 4096;

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error(
        "cannot listen on {bind}:{port}: another program is using that port; stop it or choose another port"
    )]
    PortTaken { bind: String, port: u16 },
    #[error("cannot listen on {}: another server is using that socket; choose another --socket", .0.display())]
    SocketTaken(PathBuf),
    #[error("cannot listen on {}: it exists and is not a socket; choose another --socket", .0.display())]
    NotASocket(PathBuf),
    #[error("cannot listen on {address}: {source}; check {flags}")]
    Other { address: String, source: io::Error, flags: &'static str },
}

/// Bound before the data is opened, so that a taken address is reported at once.
pub struct Listeners {
    pub(crate) all: Vec<Listener>,
    address: SocketAddr,
}

impl Listeners {
    /// With port 0 the system picks one.
    pub fn bind(bind: &str, port: u16, socket: Option<&Path>) -> Result<Listeners, BindError> {
        let (tcp, address) = bind_tcp(bind, port).map_err(|source| match source.kind() {
            ErrorKind::AddrInUse => BindError::PortTaken { bind: bind.into(), port },
            _ => BindError::Other { address: format!("{bind}:{port}"), source, flags: "--bind and the port" },
        })?;
        let unix = socket.map(bind_unix).transpose()?;
        Ok(Listeners { all: [tcp].into_iter().chain(unix).collect(), address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

fn bind_tcp(bind: &str, port: u16) -> io::Result<(Listener, SocketAddr)> {
    let listener = TcpListener::bind((bind, port))?;
    rustix::net::listen(&listener, BACKLOG)?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    Ok((Listener::Tcp(listener), address))
}

fn bind_unix(path: &Path) -> Result<Listener, BindError> {
    let other = |source| BindError::Other { address: path.display().to_string(), source, flags: "--socket" };
    if let Ok(metadata) = path.symlink_metadata() {
        if !metadata.file_type().is_socket() {
            return Err(BindError::NotASocket(path.into()));
        }
        match UnixStream::connect(path) {
            Ok(_) => return Err(BindError::SocketTaken(path.into())),
            // A server that was killed left it behind.
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => std::fs::remove_file(path),
            Err(error) => Err(error),
        }
        .map_err(other)?;
    }
    let listener = UnixListener::bind(path).map_err(other)?;
    listener.set_nonblocking(true).map_err(other)?;
    Ok(Listener::Unix(listener, path.into()))
}

pub(crate) enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

impl Listener {
    pub fn accept(&self) -> io::Result<(Socket, Peer)> {
        match self {
            Listener::Tcp(listener) => {
                let (stream, address) = listener.accept()?;
                Ok((Socket::tcp(stream)?, address.into()))
            }
            Listener::Unix(listener, _) => {
                let peer = Peer { host: "localhost".into(), port: 0, is_local: true };
                Ok((Socket::unix(listener.accept()?.0), peer))
            }
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Listener::Tcp(listener) => listener.as_fd(),
            Listener::Unix(listener, _) => listener.as_fd(),
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Listener::Unix(_, path) = self
            && let Err(error) = std::fs::remove_file(&path)
        {
            tracing::warn!("cannot remove {}, which the next start will replace: {error}", path.display());
        }
    }
}
