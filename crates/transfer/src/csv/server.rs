//! Reads the server's answers.

use std::io::ErrorKind;
use std::time::Duration;

use varve_types::Value;
use varve_types::meter::Meter;
use varve_wire::{Client, ClientError};

use super::{Error, Result};

/// How often a wait for the server looks at the meter.
const POLL: Duration = Duration::from_millis(100);

/// Waits until `receive`, which must read just one message, has it or the meter is cancelled.
pub fn patiently<T>(
    client: &mut Client,
    meter: &Meter,
    mut receive: impl FnMut(&mut Client) -> Result<T, ClientError>,
) -> Result<T> {
    client.set_timeout(POLL);
    let answer = loop {
        match receive(client) {
            _ if meter.is_cancelled() => return Err(Error::Cancelled),
            // The system's own timeouts have a number, and mean that the connection is lost.
            Err(ClientError::Io(error))
                if error.kind() == ErrorKind::TimedOut && error.raw_os_error().is_none() => {}
            answer => break answer,
        }
    };
    client.set_timeout(Duration::MAX);
    Ok(answer?)
}

pub fn texts(client: &mut Client, sql: &str) -> Result<Vec<Vec<Option<String>>>> {
    let text = |value: &Value| Some(value.as_datum()).filter(|it| !it.is_null()).map(|it| it.to_text());
    Ok(client.query(sql)?.rows.iter().map(|row| row.iter().map(text).collect()).collect())
}

pub fn field(row: &[Option<String>], at: usize) -> &str {
    row.get(at).and_then(Option::as_deref).unwrap_or_default()
}
