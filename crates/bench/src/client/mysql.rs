//! MySQL's protocol.

use std::io::ErrorKind;

use varve_types::Datum;
use varve_wire::{Client, ClientError, Endpoint};

use super::{Arg, Driver};
use crate::error::{Error, Result};

/// A row changed since MariaDB's snapshot, a duplicate key, a lock wait timeout and a deadlock.
const CONFLICTS: [u16; 4] = [1020, 1062, 1205, 1213];

impl From<ClientError> for Error {
    fn from(error: ClientError) -> Self {
        match error.code() {
            Some(code) if CONFLICTS.contains(&code) => Self::Conflict(error.to_string()),
            _ => Self::Server(error.to_string()),
        }
    }
}

pub(super) fn connect(endpoint: &Endpoint, database: Option<&str>) -> Result<Client> {
    let mut client = endpoint.connect().map_err(|error| match error {
        // PostgreSQL waits for the client to speak first.
        ClientError::Io(cause) if cause.kind() == ErrorKind::TimedOut => {
            Error::Server(format!("connecting: {cause}. If the server is PostgreSQL, give --postgres"))
        }
        other => Error::from(other),
    })?;
    client.query("SET autocommit = 1")?;
    database.map(|name| client.query(format!("USE {name}"))).transpose()?;
    Ok(client)
}

impl Driver for Client {
    fn query(&mut self, sql: &str) -> Result<u64> {
        Ok(self.send_query(sql).and_then(|()| self.count_response())?)
    }

    fn prepare(&mut self, template: &str) -> Result<u32> {
        Ok(Client::prepare(self, template)?.id)
    }

    fn execute(&mut self, statement: u32, args: &[Arg<'_>]) -> Result<u64> {
        let params = args.iter().map(|arg| match *arg {
            Arg::Int(number) => Datum::Int(number as i64),
            Arg::Text(text) => Datum::Bytes(text.as_bytes()),
        });
        Ok(self.send_execute(statement, &params.collect::<Vec<_>>()).and_then(|()| self.count_response())?)
    }

    fn rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>> {
        let text = |value: Datum<'_>| if value.is_null() { String::new() } else { value.to_text() };
        let rows = Client::query(self, sql)?.rows;
        Ok(rows.iter().map(|row| row.iter().map(|value| text(value.as_datum())).collect()).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_silent_server_may_be_postgres() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, timeout) = (listener.local_addr().unwrap().port(), Some(Duration::from_millis(20)));
        let endpoint = Endpoint { host: "127.0.0.1".into(), port, timeout, ..Endpoint::default() };
        assert!(connect(&endpoint, None).is_err_and(|error| error.to_string().contains("--postgres")));
    }
}
