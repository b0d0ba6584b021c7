//! A small HTTP server for load balancers' checks. Each request has a connection and a thread to itself.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAX_CONNECTIONS: usize = 64;
const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
const REQUEST_TIME: Duration = Duration::from_secs(2);
/// After a failure to accept, which is likely to be for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Page {
    /// Whether the answer is 200, and not 503.
    pub is_ok: bool,
    pub text: String,
}

/// Gives the page at a path, if there is one.
pub type Pages = dyn Fn(&str) -> Option<Page> + Send + Sync;

pub struct HttpListener(TcpListener);

impl HttpListener {
    pub fn bind(host: &str, port: u16) -> io::Result<Self> {
        TcpListener::bind((host, port)).map(Self)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// For as long as the process lives.
    pub fn serve(self, pages: Arc<Pages>) -> io::Result<()> {
        let accept = move || {
            for stream in self.0.incoming() {
                let Ok(stream) = stream.inspect_err(|_| std::thread::sleep(ACCEPT_PAUSE)) else { continue };
                if Arc::strong_count(&pages) <= MAX_CONNECTIONS {
                    let pages = Arc::clone(&pages);
                    let work = move || answer(stream, &*pages).unwrap_or_else(note_failure);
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

/// Its method and path, unless it is malformed or too long.
fn read_request(stream: &mut TcpStream) -> io::Result<Option<(String, String)>> {
    let (mut bytes, mut filled, began) = (vec![0; MAX_REQUEST_BYTES], 0, Instant::now());
    while filled < bytes.len() {
        let time_left = REQUEST_TIME.checked_sub(began.elapsed()).ok_or(io::ErrorKind::TimedOut)?;
        stream.set_read_timeout(Some(time_left))?;
        match stream.read(&mut bytes[filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&bytes[..filled]) {
            Ok(httparse::Status::Partial) => {}
            Ok(_) => return Ok(request.method.map(String::from).zip(request.path.map(String::from))),
            Err(_) => break,
        }
    }
    Ok(None)
}

fn answer(mut stream: TcpStream, pages: &Pages) -> io::Result<()> {
    let request = read_request(&mut stream)?;
    let (status, text) = match request.as_ref().map(|(method, path)| (method.as_str(), path)) {
        None => ("400 Bad Request", String::new()),
        // OPTIONS is what HAProxy sends unless it is told otherwise.
        Some(("GET" | "HEAD" | "OPTIONS", path)) => match pages(path.split('?').next().unwrap_or_default()) {
            Some(Page { is_ok, text }) => {
                (if is_ok { "200 OK" } else { "503 Service Unavailable" }, text + "\n")
            }
            None => ("404 Not Found", String::new()),
        },
        Some(_) => ("405 Method Not Allowed", String::new()),
    };
    let body = if request.is_some_and(|(method, _)| method == "HEAD") { "" } else { &text };
    let response = format!(
        "HTTP/1.1 {status}\r\nAllow: GET, HEAD, OPTIONS\r\nCache-Control: no-store\r\nConnection: close\r\n\
         Content-Length: {}\r\nContent-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n\r\n{body}",
        text.len()
    );
    stream.set_write_timeout(Some(REQUEST_TIME))?;
    stream.write_all(response.as_bytes())
}
