//! Reads a result one row at a time, and copies none of it.

use std::ops::ControlFlow;

use super::{Client, MAX_MESSAGE_BYTES, Result, parse_summary, server_error, unwanted_request};
use crate::Column;
use crate::encoding::{NULL_MARK, Reader};
use crate::reply::{END, ERROR, OK, Summary};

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

/// How the answer to a statement begins.
pub enum Answer {
    Done(Summary),
    /// [`Client::next_row`] must be called to the end.
    Rows(Vec<Column>),
    /// For LOAD DATA LOCAL. [`Client::answer`] sends it, in pieces that end with an empty one.
    WantsFile(Vec<u8>),
}

impl Client {
    /// Sends one query. Unless it has no columns, [`Client::next_row`] must then be called to the end.
    pub fn start_query(&mut self, sql: impl AsRef<[u8]>) -> Result<Vec<Column>> {
        self.send_query(sql)?;
        match self.next_answer()? {
            Answer::Done(_) => Ok(Vec::new()),
            Answer::Rows(columns) => Ok(columns),
            Answer::WantsFile(_) => Err(unwanted_request()),
        }
    }

    pub fn next_answer(&mut self) -> Result<Answer> {
        match &self.receive()?[..] {
            [OK, summary @ ..] => parse_summary(summary).map(Answer::Done),
            [NULL_MARK, name @ ..] => Ok(Answer::WantsFile(name.into())),
            count => self.read_columns(Reader(count).varint()?).map(Answer::Rows),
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
        self.next_row_or_end(read).map(ControlFlow::continue_value)
    }

    #[inline]
    pub fn next_row_or_end<T>(
        &mut self,
        read: impl FnOnce(Cells<'_>) -> T,
    ) -> Result<ControlFlow<Summary, T>> {
        self.receive_with(|message| match message {
            // A row can begin with the same byte, but only if it is 16 MB long.
            [END, summary @ ..] if summary.len() < 1 << 24 => parse_summary(summary).map(ControlFlow::Break),
            row => Ok(ControlFlow::Continue(read(Cells(Reader(row))))),
        })?
    }

    /// Lends the server's next message, unless that is an error.
    pub fn receive_with<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        loop {
            if let Some(message) = self.inbox.next(self.outbox.sequence, MAX_MESSAGE_BYTES) {
                self.outbox.sequence = message.next_sequence;
                return match message.payload {
                    Ok([ERROR, details @ ..]) => Err(server_error(details)?),
                    Ok(payload) => Ok(read(payload)),
                    // A server that hangs up on an idle client says why out of turn.
                    Err(broken) => match self.inbox.next_in_any_order(MAX_MESSAGE_BYTES).map(|it| it.payload)
                    {
                        Some(Ok([ERROR, details @ ..])) => Err(server_error(details)?),
                        _ => Err(broken.into()),
                    },
                };
            }
            self.wait()?;
            self.read()?;
        }
    }
}
