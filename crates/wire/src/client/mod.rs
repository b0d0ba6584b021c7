//! A blocking client.

mod dump;
mod endpoint;
mod login;
mod rows;
mod tls;

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use varve_types::temporal::{MAX_DIGITS, Temporal};
use varve_types::{Datum, Value};

pub use dump::DumpStream;
pub use endpoint::Endpoint;
pub use login::ClientLogin;
pub use rows::{Answer, Cells};
pub use tls::TlsMode;

use crate::column::{code_of, type_code};
use crate::command::code;
use crate::encoding::{NULL_MARK, Reader, put_counted};
use crate::params::{UNSIGNED, read_value};
use crate::reply::{END, Summary};
use crate::row::{NULL_BITS_OFFSET, put_temporal};
use crate::{Column, Inbox, Outbox, Received, RowFormat, ServerStatus, Socket};

/// The most that `max_allowed_packet` can be.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("ERROR {code} ({sql_state}): {message}")]
    Server { code: u16, sql_state: String, message: String },
    #[error("the server broke the protocol: {0}")]
    Protocol(#[from] varve_types::Error),
    /// This side will not go on with a login, for want of the protection that it asks for.
    #[error(transparent)]
    Unprotected(varve_types::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ClientError {
    /// The server's number for the error, if the server sent one.
    pub fn code(&self) -> Option<u16> {
        match self {
            ClientError::Server { code, .. } => Some(*code),
            _ => None,
        }
    }
}

type Result<T> = std::result::Result<T, ClientError>;

/// The answer to one statement. A query's values are all strings; a prepared statement's are typed.
#[derive(Debug, Default)]
pub struct Response {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
    pub summary: Summary,
}

#[derive(Debug)]
pub struct Statement {
    pub id: u32,
    pub params: u16,
    pub columns: Vec<Column>,
}

pub struct Client {
    socket: Arc<Socket>,
    inbox: Inbox,
    outbox: Outbox,
    connection_id: u32,
    timeout: Option<Duration>,
}

impl Client {
    /// With no password and no TLS.
    pub fn connect(address: impl ToSocketAddrs, user: &str, database: Option<&str>) -> Result<Client> {
        let socket = Socket::tcp(TcpStream::connect(address)?)?;
        Client::log_in(socket.into(), &ClientLogin { user, database, ..ClientLogin::default() }, None)
    }

    pub fn connect_unix(path: &Path, user: &str, database: Option<&str>) -> Result<Client> {
        let socket = Socket::unix(UnixStream::connect(path)?);
        Client::log_in(socket.into(), &ClientLogin { user, database, ..ClientLogin::default() }, None)
    }

    pub fn connection_id(&self) -> u32 {
        self.connection_id
    }

    /// Bounds each wait for the server.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = Some(timeout);
    }

    /// Runs one statement or several, and gives the response to the last.
    pub fn query(&mut self, sql: impl AsRef<[u8]>) -> Result<Response> {
        self.send_query(sql)?;
        loop {
            let response = self.response()?;
            if !response.summary.status.has(ServerStatus::MORE_RESULTS) {
                return Ok(response);
            }
        }
    }

    /// Sends a query without waiting. [`Client::response`] reads the answer to each statement.
    pub fn send_query(&mut self, sql: impl AsRef<[u8]>) -> Result<()> {
        self.send_command(code::QUERY, sql.as_ref())
    }

    pub fn response(&mut self) -> Result<Response> {
        self.read_response(RowFormat::Text)
    }

    pub fn prepare(&mut self, sql: impl AsRef<[u8]>) -> Result<Statement> {
        self.send_command(code::STMT_PREPARE, sql.as_ref())?;
        let header = self.receive()?;
        let mut reader = Reader(&header);
        let (_ok, id, columns, params) = (reader.u8()?, reader.u32()?, reader.u16()?, reader.u16()?);
        self.read_columns(params.into())?;
        Ok(Statement { id, params, columns: self.read_columns(columns.into())? })
    }

    pub fn execute(&mut self, statement: &Statement, params: &[Datum<'_>]) -> Result<Response> {
        self.send_execute(statement.id, params)?;
        self.read_response(RowFormat::Binary)
    }

    pub fn send_execute(&mut self, statement: u32, params: &[Datum<'_>]) -> Result<()> {
        let mut body = statement.to_le_bytes().to_vec();
        // No cursor, and one iteration.
        body.extend_from_slice(&[0, 1, 0, 0, 0]);
        if !params.is_empty() {
            write_params(&mut body, params);
        }
        self.send_command(code::STMT_EXECUTE, &body)
    }

    pub fn close(&mut self, statement: Statement) -> Result<()> {
        self.send_command(code::STMT_CLOSE, &statement.id.to_le_bytes())
    }

    /// Sends any command, without waiting for an answer.
    pub fn send_command(&mut self, code: u8, body: &[u8]) -> Result<()> {
        self.outbox.sequence = 0;
        self.outbox.message(|out| {
            out.push(code);
            out.extend_from_slice(body);
        });
        self.flush()
    }

    /// Sends the next message of an exchange that a command has begun.
    pub fn answer(&mut self, payload: &[u8]) -> Result<()> {
        self.outbox.message(|out| out.extend_from_slice(payload));
        self.flush()
    }

    /// The server's next message, unless that is an error.
    pub fn receive(&mut self) -> Result<Vec<u8>> {
        self.receive_with(<[u8]>::to_vec)
    }

    fn wait(&self) -> Result<()> {
        if self.socket.wait_readable(self.timeout)? {
            Ok(())
        } else {
            Err(io::Error::from(io::ErrorKind::TimedOut).into())
        }
    }

    /// Takes what has arrived, and says whether there may be more.
    fn read(&mut self) -> Result<bool> {
        match self.inbox.receive(&self.socket)? {
            Received::End => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server hung up").into()),
            received => Ok(received == Received::Part),
        }
    }

    fn flush(&mut self) -> Result<()> {
        let mut unsent = self.outbox.bytes();
        loop {
            unsent = &unsent[self.socket.send(unsent)?..];
            if unsent.is_empty() {
                self.outbox.clear();
                return Ok(());
            }
            if !self.socket.wait_writable(self.timeout)? {
                return Err(io::Error::from(io::ErrorKind::TimedOut).into());
            }
        }
    }

    fn read_columns(&mut self, count: u64) -> Result<Vec<Column>> {
        (0..count).map(|_| Ok(Column::parse(&self.receive()?)?)).collect()
    }

    fn read_response(&mut self, format: RowFormat) -> Result<Response> {
        let columns = match self.next_answer()? {
            Answer::Done(summary) => return Ok(Response { summary, ..Response::default() }),
            Answer::Rows(columns) => columns,
            Answer::WantsFile(_) => return Err(unwanted_request()),
        };
        let mut rows = Vec::new();
        loop {
            match &self.receive()?[..] {
                // A row can begin with the same byte, but only if it is 16 MB long.
                [END, summary @ ..] if summary.len() < 1 << 24 => {
                    return Ok(Response { columns, rows, summary: parse_summary(summary)? });
                }
                row if format == RowFormat::Text => rows.push(parse_text_row(row, columns.len())?),
                row => rows.push(parse_binary_row(row, &columns)?),
            }
        }
    }
}

fn unwanted_request() -> ClientError {
    io::Error::other("the server asked for a local file").into()
}

fn server_error(details: &[u8]) -> Result<ClientError> {
    let mut reader = Reader(details);
    let code = reader.u16()?;
    let sql_state = if reader.0.starts_with(b"#") { &reader.take(6)?[1..] } else { b"HY000" };
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(ClientError::Server { code, sql_state: text(sql_state), message: text(reader.0) })
}

fn parse_summary(bytes: &[u8]) -> Result<Summary> {
    let mut reader = Reader(bytes);
    Ok(Summary {
        affected_rows: reader.varint()?,
        last_insert_id: reader.varint()?,
        status: ServerStatus(reader.u16()?),
        warnings: reader.u16()?,
    })
}

fn parse_text_row(row: &[u8], width: usize) -> Result<Vec<Value>> {
    let mut reader = Reader(row);
    let value = |_| match reader.0 {
        [NULL_MARK, ..] => Ok(reader.u8().map(|_| Value::Null)?),
        _ => Ok(Value::Bytes(reader.counted()?.to_vec())),
    };
    (0..width).map(value).collect()
}

fn parse_binary_row(row: &[u8], columns: &[Column]) -> Result<Vec<Value>> {
    let arena = Bump::new();
    let mut reader = Reader(row);
    let (_header, nulls) = (reader.u8()?, reader.take((columns.len() + NULL_BITS_OFFSET).div_ceil(8))?);
    let value = |(bit, column): (usize, &Column)| match nulls[bit / 8] >> (bit % 8) & 1 {
        1 => Ok(Value::Null),
        _ => Ok(match read_value(&mut reader, column.type_code, column.is_unsigned(), &arena)? {
            Datum::Temporal(value) => {
                Value::Temporal(Temporal { digits: column.decimals.min(MAX_DIGITS), ..value })
            }
            other => other.to_value(),
        }),
    };
    (NULL_BITS_OFFSET..).zip(columns).map(value).collect()
}

fn write_params(out: &mut Vec<u8>, params: &[Datum<'_>]) {
    let null_bits = |eight: &[Datum<'_>]| eight.iter().rfold(0, |bits, p| bits << 1 | u8::from(p.is_null()));
    out.extend(params.chunks(8).map(null_bits));
    // The types follow.
    out.push(1);
    out.extend(params.iter().flat_map(|param| match param {
        Datum::Null => [type_code::NULL, 0],
        Datum::Int(_) => [type_code::LONGLONG, 0],
        Datum::UInt(_) => [type_code::LONGLONG, UNSIGNED],
        Datum::Float(_) => [type_code::FLOAT, 0],
        Datum::Double(_) => [type_code::DOUBLE, 0],
        Datum::Decimal(_) => [type_code::NEW_DECIMAL, 0],
        Datum::Temporal(value) => [code_of(&value.ty()), 0],
        Datum::Bytes(_) | Datum::Bit(..) | Datum::Member(..) | Datum::Json(_) => [type_code::VAR_STRING, 0],
    }));
    for param in params {
        match param {
            Datum::Null => {}
            Datum::Int(value) => out.extend_from_slice(&value.to_le_bytes()),
            Datum::UInt(value) => out.extend_from_slice(&value.to_le_bytes()),
            Datum::Float(value) => out.extend_from_slice(&value.to_le_bytes()),
            Datum::Double(value) => out.extend_from_slice(&value.to_le_bytes()),
            Datum::Temporal(value) => put_temporal(out, *value),
            _ => param.with_text(|text| put_counted(out, text)),
        }
    }
}
