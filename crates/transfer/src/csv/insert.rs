//! Sends rows in batches, and traces the server's complaints back to a line.
//!
//! The server works on one batch while the next is being made. No more than that is under way, so that after a failure
//! the transaction holds just the rows before the failed batch, and halving the batch finds the row.

use std::ops::Range;

use varve_types::meter::Meter;
use varve_wire::{Client, ClientError};

use super::server::{field, patiently, texts};
use super::table::{Column, TableName};
use super::{Error, Result, on_line, shown};
use crate::quote;

const BATCH_BYTES: usize = 256 << 10;

#[derive(Default)]
struct Batch {
    /// `(1,'a'),(2,'b'),`
    sql: Vec<u8>,
    /// Each row's line, and its place in `sql`.
    rows: Vec<(u64, Range<usize>)>,
    /// The place of every row's every value.
    values: Vec<Range<usize>>,
}

pub struct Inserter<'a> {
    client: &'a mut Client,
    meter: &'a Meter,
    columns: Vec<&'a Column>,
    /// The statement, up to its rows.
    head: String,
    /// The most that its rows may take.
    room: usize,
    filling: Batch,
    sent: Batch,
}

impl<'a> Inserter<'a> {
    pub fn new(
        client: &'a mut Client,
        table: &TableName,
        columns: Vec<&'a Column>,
        max_packet_bytes: usize,
        meter: &'a Meter,
    ) -> Self {
        let names: Vec<_> = columns.iter().map(|column| quote::identifier(&column.name)).collect();
        let head = format!("INSERT INTO {} ({}) VALUES ", table.sql(), names.join(","));
        let room = max_packet_bytes.saturating_sub(head.len() + 2);
        Inserter { client, meter, columns, head, room, filling: Batch::default(), sent: Batch::default() }
    }

    /// `values` are places in `literals`.
    pub fn add(&mut self, line: u64, literals: &[u8], values: &[Range<usize>]) -> Result<()> {
        let bytes = literals.len() + values.len() + 2;
        if bytes > self.room {
            return Err(on_line(line, "the row is larger than max_allowed_packet"));
        }
        if self.filling.sql.len() + bytes > self.room.min(BATCH_BYTES) {
            self.send()?;
        }
        let batch = &mut self.filling;
        let start = batch.sql.len();
        batch.sql.push(b'(');
        for (at, value) in values.iter().enumerate() {
            batch.sql.extend_from_slice(if at == 0 { b"" } else { b"," });
            batch.values.push(batch.sql.len()..batch.sql.len() + value.len());
            batch.sql.extend_from_slice(&literals[value.clone()]);
        }
        batch.sql.extend_from_slice(b"),");
        batch.rows.push((line, start..batch.sql.len() - 1));
        Ok(())
    }

    /// Returns once the server has taken every row.
    pub fn finish(mut self) -> Result<()> {
        self.send()?;
        self.settle()
    }

    fn send(&mut self) -> Result<()> {
        self.settle()?;
        std::mem::swap(&mut self.sent, &mut self.filling);
        if self.sent.rows.is_empty() { Ok(()) } else { self.start(0..self.sent.rows.len()) }
    }

    fn start(&mut self, rows: Range<usize>) -> Result<()> {
        let place = self.sent.rows[rows.start].1.start..self.sent.rows[rows.end - 1].1.end;
        Ok(self.client.send_query([self.head.as_bytes(), &self.sent.sql[place]].concat())?)
    }

    /// The number of warnings.
    fn wait(&mut self) -> Result<u16> {
        Ok(patiently(self.client, self.meter, Client::response)?.summary.warnings)
    }

    /// Waits for the batch that is under way, if one is.
    fn settle(&mut self) -> Result<()> {
        if self.sent.rows.is_empty() {
            return Ok(());
        }
        match self.wait() {
            Ok(0) => {}
            Ok(_) => return Err(self.trace_warning()?),
            Err(Error::Client(error)) if is_about_a_row(&error) => return Err(self.trace_error(error)?),
            Err(other) => return Err(other),
        }
        self.sent.sql.clear();
        self.sent.rows.clear();
        self.sent.values.clear();
        Ok(())
    }

    fn trace_error(&mut self, original: ClientError) -> Result<Error> {
        let mut suspects = 0..self.sent.rows.len();
        while !suspects.is_empty() {
            let half = suspects.start..suspects.start + suspects.len().div_ceil(2);
            self.start(half.clone())?;
            match self.wait() {
                Ok(_) => suspects.start = half.end,
                Err(Error::Client(error)) if is_about_a_row(&error) => match half.len() {
                    1 => return Ok(self.blame(half.start, &error.to_string())),
                    _ => suspects = half,
                },
                Err(other) => return Err(other),
            }
        }
        // Another client has removed the cause.
        Ok(original.into())
    }

    /// In strict mode, what is left as a warning is a value that was stored as something else.
    fn trace_warning(&mut self) -> Result<Error> {
        let warnings = texts(self.client, "SHOW WARNINGS")?;
        let message = warnings.first().map_or("", |warning| field(warning, 2));
        let problem = format!("the server would not store the value as it is: {message}");
        let row = without_row(message).1.filter(|row| (1..=self.sent.rows.len()).contains(row));
        Ok(match row {
            Some(row) => self.blame(row - 1, &problem),
            None => Error::Refused(format!("in the rows from line {} on, {problem}", self.sent.rows[0].0)),
        })
    }

    fn blame(&self, row: usize, message: &str) -> Error {
        let (line, message) = (self.sent.rows[row].0, without_row(message).0);
        let message: String = message.chars().map(|it| if it.is_control() { ' ' } else { it }).collect();
        let is_named = |column: &&Column| {
            [" '", "."].iter().any(|before| {
                message.contains("olumn '") && message.contains(&format!("{before}{}'", column.name))
            })
        };
        let Some(at) = self.columns.iter().rposition(is_named) else { return on_line(line, message) };
        let literal =
            String::from_utf8_lossy(&self.sent.sql[self.sent.values[row * self.columns.len() + at].clone()]);
        let text = literal.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(&literal);
        let Column { name, sql_type, .. } = self.columns[at];
        let problem = format!("{} does not fit {sql_type}: {message}", shown(text));
        Error::Cell { line, column: name.clone(), problem }
    }
}

/// A row's number within its batch would only mislead the reader.
fn without_row(message: &str) -> (&str, Option<usize>) {
    let split =
        message.rsplit_once(" at row ").and_then(|(start, row)| Some((start, Some(row.parse().ok()?))));
    split.unwrap_or((message, None))
}

/// Not so a timeout, a deadlock, a lack of privilege or a failure of the server, which another try would only repeat.
fn is_about_a_row(error: &ClientError) -> bool {
    // A wrong value, no default, a CHECK, JSON that is too deep, and a trigger's SIGNAL.
    const OF_NO_CLASS: [u16; 5] = [1366, 1364, 3819, 3157, 1644];
    let ClientError::Server { code, sql_state, .. } = error else { return false };
    OF_NO_CLASS.contains(code) || ["01", "21", "22", "23"].iter().any(|class| sql_state.starts_with(class))
}
