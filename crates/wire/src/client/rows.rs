//! Reads a result one row at a time, and copies none of it.

use super::{Client, MAX_MESSAGE_BYTES, Result, server_error};
use crate::Column;
use crate::encoding::{NULL_MARK, Reader};
use crate::reply::{END, ERROR, OK};

/// The values of a row, as text; `None` is NULL.
pub struct Cells<'a>(Reader<'a>);

impl<'a> Iterator for Cells<'a> {
    type Item = Result<Option<&'a [u8]>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let cell = match *self.0.0.first()? {
            NULL_MARK => self.0.u8().map(|_| None),
            _ => self.0.counted().map(Some),
        };
        Some(cell.inspect_err(|_| self.0.0 = &[]).map_err(Into::into))
    }
}

impl Client {
    /// Sends one query. Unless it has no columns, [`Client::next_row`] must then be called to the end.
    pub fn start_query(&mut self, sql: impl AsRef<[u8]>) -> Result<Vec<Column>> {
        self.send_query(sql)?;
        match &self.receive()?[..] {
            [OK, ..] => Ok(Vec::new()),
            count => self.read_columns(Reader(count).varint()?),
        }
    }

    /// Reads one answer, in either format, and gives the number of its rows or else of those that were changed.
    pub fn count_response(&mut self) -> Result<u64> {
        let (has_rows, count) = self.receive_with(|message| match message {
            [OK, summary @ ..] => (false, Reader(summary).varint()),
            columns => (true, Reader(columns).varint()),
        })?;
        if !has_rows {
            return Ok(count?);
        }
        (0..count?).try_for_each(|_| self.receive_with(|_| ()))?;
        let mut rows = 0;
        while self.next_row(|_| ())?.is_some() {
            rows += 1;
        }
        Ok(rows)
    }

    /// `None` after the last row.
    pub fn next_row<T>(&mut self, read: impl FnOnce(Cells<'_>) -> T) -> Result<Option<T>> {
        self.receive_with(|message| match message {
            // A row can begin with the same byte, but only if it is 16 MB long.
            [END, summary @ ..] if summary.len() < 1 << 24 => None,
            row => Some(read(Cells(Reader(row)))),
        })
    }

    /// Lends the server's next message, unless that is an error.
    pub fn receive_with<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        loop {
            if let Some(message) = self.inbox.next(self.outbox.sequence, MAX_MESSAGE_BYTES) {
                self.outbox.sequence = message.next_sequence;
                return match message.payload? {
                    [ERROR, details @ ..] => Err(server_error(details)?),
                    payload => Ok(read(payload)),
                };
            }
            self.wait()?;
            self.read()?;
        }
    }
}
