//! A small HTTP server. Each request has a connection and a thread to itself, and one port takes both HTTP and HTTPS.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::{ServerConfig, ServerConnection, Stream};
use varve_sql::Peer;

const MAX_CONNECTIONS: usize = 64;
const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
/// For the whole of a request, and again for the whole of its answer.
const TRANSFER_TIME: Duration = Duration::from_secs(2);
/// After a failure to accept, which is likely to be for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// The first byte of a TLS handshake, with which no method begins.
const TLS_HANDSHAKE: u8 = 0x16;

/// Were a name ever taken for markup, it could still run nothing and send nothing elsewhere.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) struct Request<'a> {
    /// Without the query.
    pub path: &'a str,
    pub peer: Peer,
    pub has_tls: bool,
    headers: &'a [httparse::Header<'a>],
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        str::from_utf8(header.value).ok()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ok,
    BadRequest,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Failed,
    Unavailable,
}

impl Status {
    fn line(self) -> &'static str {
        match self {
            Self::Ok => "200 OK",
            Self::BadRequest => "400 Bad Request",
            Self::Forbidden => "403 Forbidden",
            Self::NotFound => "404 Not Found",
            Self::MethodNotAllowed => "405 Method Not Allowed",
            Self::Failed => "500 Internal Server Error",
            Self::Unavailable => "503 Service Unavailable",
        }
    }
}

pub(super) struct Response {
    status: Status,
    content_type: &'static str,
    body: Cow<'static, str>,
}

impl Response {
    pub fn ok(content_type: &'static str, body: impl Into<Cow<'static, str>>) -> Self {
        Self { status: Status::Ok, content_type, body: body.into() }
    }

    pub fn text(status: Status, line: &str) -> Self {
        Self { status, ..Self::ok("text/plain", format!("{line}\n")) }
    }

    fn write(&self, has_body: bool, out: &mut impl Write) -> io::Result<()> {
        let Self { status, content_type, body } = self;
        let text = format!(
            "HTTP/1.1 {}\r\nAllow: GET, HEAD, OPTIONS\r\nCache-Control: no-store\r\nConnection: close\r\n\
             Content-Length: {}\r\nContent-Security-Policy: {CONTENT_POLICY}\r\n\
             Content-Type: {content_type}; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n\r\n{}",
            status.line(),
            body.len(),
            if has_body { &**body } else { "" }
        );
        out.write_all(text.as_bytes())?;
        out.flush()
    }
}

type Router = dyn Fn(&Request<'_>) -> Response + Send + Sync;

pub struct HttpListener(TcpListener);

impl HttpListener {
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        TcpListener::bind((host, port)).map(Self)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// For as long as the process lives.
    pub(super) fn serve(self, router: Arc<Router>, tls: Arc<ServerConfig>) -> io::Result<()> {
        let accept = move || {
            for stream in self.0.incoming() {
                let Ok(stream) = stream.inspect_err(|_| std::thread::sleep(ACCEPT_PAUSE)) else { continue };
                if Arc::strong_count(&router) <= MAX_CONNECTIONS {
                    let (router, tls) = (Arc::clone(&router), Arc::clone(&tls));
                    let work = move || converse(stream, &*router, tls).unwrap_or_else(note_failure);
                    std::thread::Builder::new()
                        .name("http".into())
                        .spawn(work)
                        .map_or_else(note_failure, drop);
                }
            }
        };
        std::thread::Builder::new().name("http".into()).spawn(accept).map(drop)
    }
}

fn note_failure(error: io::Error) {
    tracing::debug!("an HTTP request was not answered: {error}");
}

/// A stream on which a client cannot gain time by trickling.
struct Timed {
    stream: TcpStream,
    since: Instant,
}

impl Timed {
    fn limit(&self) -> io::Result<&TcpStream> {
        let left = TRANSFER_TIME.checked_sub(self.since.elapsed()).ok_or(io::ErrorKind::TimedOut)?;
        self.stream.set_read_timeout(Some(left))?;
        self.stream.set_write_timeout(Some(left))?;
        Ok(&self.stream)
    }
}

impl Read for Timed {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.limit()?.read(bytes)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.limit()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn converse(stream: TcpStream, router: &Router, tls: Arc<ServerConfig>) -> io::Result<()> {
    let (peer, mut first) = (stream.peer_addr()?.into(), [0]);
    let mut stream = Timed { stream, since: Instant::now() };
    stream.limit()?.peek(&mut first)?;
    if first != [TLS_HANDSHAKE] {
        let (response, has_body) = respond(&read_head(&mut stream)?, (peer, false), router);
        stream.since = Instant::now();
        return response.write(has_body, &mut stream);
    }
    let mut connection = ServerConnection::new(tls).map_err(io::Error::other)?;
    let mut stream = Stream::new(&mut connection, &mut stream);
    let (response, has_body) = respond(&read_head(&mut stream)?, (peer, true), router);
    stream.sock.since = Instant::now();
    response.write(has_body, &mut stream)?;
    stream.conn.send_close_notify();
    stream.flush()
}

/// Until it is whole, malformed or too long.
fn read_head(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, mut filled) = (vec![0; MAX_REQUEST_BYTES], 0);
    let is_partial = |head: &[u8]| {
        httparse::Request::new(&mut [httparse::EMPTY_HEADER; MAX_HEADERS])
            .parse(head)
            .is_ok_and(|it| it.is_partial())
    };
    while filled < bytes.len() && is_partial(&bytes[..filled]) {
        match stream.read(&mut bytes[filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

/// Also says whether the body is wanted.
fn respond(head: &[u8], (peer, has_tls): (Peer, bool), router: &Router) -> (Response, bool) {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let is_whole = request.parse(head).is_ok_and(|it| it.is_complete());
    let response = match request.method.zip(request.path).filter(|_| is_whole) {
        None => Response::text(Status::BadRequest, "The request is malformed, or longer than 8 KB."),
        // OPTIONS is what HAProxy sends unless it is told otherwise.
        Some(("GET" | "HEAD" | "OPTIONS", target)) => {
            let path = target.split_once('?').map_or(target, |(path, _)| path);
            router(&Request { path, peer, has_tls, headers: request.headers })
        }
        Some(_) => Response::text(Status::MethodNotAllowed, "These pages can only be read."),
    };
    (response, request.method != Some("HEAD"))
}
