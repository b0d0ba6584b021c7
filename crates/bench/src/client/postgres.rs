//! PostgreSQL's protocol, without TLS. The usual client crate would add an async runtime's cost to each statement.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::{DataRowBody, ErrorResponseBody, Message};
use postgres_protocol::message::frontend;
use varve_wire::Endpoint;

use super::{Arg, Driver};
use crate::error::{Error, Result};

const READ_BYTES: usize = 64 << 10;
/// A duplicate key, a failure to serialize and a deadlock.
const CONFLICTS: [&str; 3] = ["23505", "40001", "40P01"];

pub(super) struct Postgres {
    stream: TcpStream,
    chunk: Vec<u8>,
    received: BytesMut,
    unsent: BytesMut,
    statements: u32,
}

fn error_of(body: &ErrorResponseBody) -> Result<Error> {
    let field = |kind: u8| {
        let found = body.fields().find(|field| Ok(field.type_() == kind))?;
        io::Result::Ok(
            found.map(|field| String::from_utf8_lossy(field.value_bytes()).into_owned()).unwrap_or_default(),
        )
    };
    let (state, message) = (field(b'C')?, field(b'M')?);
    let text = format!("ERROR {state}: {message}");
    Ok(if CONFLICTS.contains(&state.as_str()) { Error::Conflict(text) } else { Error::Server(text) })
}

impl Postgres {
    pub fn connect(
        Endpoint { host, port, user, password, requires_tls, .. }: &Endpoint,
        database: &str,
    ) -> Result<Self> {
        if *requires_tls {
            return Err(Error::Refused("TLS to PostgreSQL is not supported".into()));
        }
        let stream = TcpStream::connect((host.as_str(), *port))
            .map_err(|error| Error::Server(format!("cannot reach {host}:{port}: {error}")))?;
        stream.set_nodelay(true)?;
        let (received, unsent, statements) = Default::default();
        let mut this = Self { stream, chunk: vec![0; READ_BYTES], received, unsent, statements };
        frontend::startup_message([("user", user.as_str()), ("database", database)], &mut this.unsent)?;
        this.log_in(user, password.as_bytes())?;
        this.finish(|_| Ok(())).map(|_| this)
    }

    fn log_in(&mut self, user: &str, password: &[u8]) -> Result<()> {
        let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
        loop {
            match self.receive()? {
                Message::AuthenticationOk => return Ok(()),
                Message::AuthenticationMd5Password(body) => frontend::password_message(
                    md5_hash(user.as_bytes(), password, body.salt()).as_bytes(),
                    &mut self.unsent,
                )?,
                Message::AuthenticationSasl(_) => {
                    frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut self.unsent)?
                }
                Message::AuthenticationSaslContinue(body) => {
                    scram.update(body.data())?;
                    frontend::sasl_response(scram.message(), &mut self.unsent)?;
                }
                Message::AuthenticationSaslFinal(body) => scram.finish(body.data())?,
                Message::ErrorResponse(body) => return Err(error_of(&body)?),
                _ => {
                    return Err(Error::Refused(
                        "PostgreSQL must log the account in by trust, scram-sha-256 or md5".into(),
                    ));
                }
            }
        }
    }

    /// Sends first whatever is waiting.
    fn receive(&mut self) -> Result<Message> {
        self.stream.write_all(&self.unsent)?;
        self.unsent.clear();
        loop {
            if let Some(message) = Message::parse(&mut self.received)? {
                return Ok(message);
            }
            match self.stream.read(&mut self.chunk) {
                Ok(0) => return Err(Error::Server("the server hung up".into())),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                count => self.received.extend_from_slice(&self.chunk[..count?]),
            }
        }
    }

    /// Reads until the server is ready again, and gives the count in the last statement's tag.
    fn finish(&mut self, mut take_row: impl FnMut(DataRowBody) -> Result<()>) -> Result<u64> {
        let mut outcome = Ok(0);
        loop {
            match self.receive() {
                Ok(Message::ReadyForQuery(_)) => return outcome,
                Ok(Message::DataRow(row)) => take_row(row)?,
                Ok(Message::CommandComplete(body)) => {
                    outcome =
                        Ok(body.tag()?.rsplit(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0))
                }
                Ok(Message::ErrorResponse(body)) => outcome = Err(error_of(&body)?),
                Ok(_) => {}
                // A fatal error comes just before the end, and says more.
                Err(end) => return outcome.and(Err(end)),
            }
        }
    }
}

impl Driver for Postgres {
    fn query(&mut self, sql: &str) -> Result<u64> {
        frontend::query(sql, &mut self.unsent)?;
        self.finish(|_| Ok(()))
    }

    fn prepare(&mut self, template: &str) -> Result<u32> {
        let mut parts = template.split('?');
        let start = parts.next().unwrap_or_default().to_owned();
        let sql = (1..).zip(parts).fold(start, |sql, (number, part)| format!("{sql}${number}{part}"));
        self.statements += 1;
        frontend::parse(&self.statements.to_string(), &sql, [], &mut self.unsent)?;
        frontend::sync(&mut self.unsent);
        self.finish(|_| Ok(())).map(|_| self.statements)
    }

    /// Values go as text, since only the server knows their types, and rows come in binary.
    fn execute(&mut self, statement: u32, args: &[Arg<'_>]) -> Result<u64> {
        let write = |arg: &Arg<'_>, out: &mut BytesMut| {
            match *arg {
                Arg::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
                Arg::Text(text) => out.extend_from_slice(text.as_bytes()),
            }
            Ok(IsNull::No)
        };
        frontend::bind("", itoa::Buffer::new().format(statement), [], args, write, [1], &mut self.unsent)
            .map_err(|_| Error::Refused("a statement is too large for PostgreSQL".into()))?;
        frontend::execute("", 0, &mut self.unsent)?;
        frontend::sync(&mut self.unsent);
        self.finish(|_| Ok(()))
    }

    fn rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        frontend::query(sql, &mut self.unsent)?;
        self.finish(|row| {
            let text = |range: Option<_>| {
                Ok(String::from_utf8_lossy(&row.buffer()[range.unwrap_or(0..0)]).into_owned())
            };
            rows.push(row.ranges().map(text).collect()?);
            Ok(())
        })?;
        Ok(rows)
    }
}
