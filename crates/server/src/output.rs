//! Sending replies from a bounded buffer.

use std::sync::Arc;
use std::time::Duration;

use bumpalo::Bump;
use varve_sql::{FileRequest, FileSource, RowSink, Signal};
use varve_types::{Charset, ColumnMeta, Datum, Result};
use varve_wire::{Capabilities, Outbox, ResultText, RowFormat, ServerStatus, Socket, errors, reply};

use crate::connection::Connection;
use crate::cursor::Cursor;
use crate::pool::Context;
use crate::upload::{ClientFile, Upload};

/// A result is sent whenever this much of it has gathered.
const SEND_BYTES: usize = 64 << 10;

/// How often a worker that waits for a client looks whether the server is stopping.
pub(crate) const WAIT_SLICE: Duration = Duration::from_millis(250);

/// No client is dropped for a shorter pause.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// One connection's way out, for one turn.
pub(crate) struct Output<'a> {
    pub outbox: &'a mut Outbox,
    pub context: &'a Context<'a, Connection>,
    pub socket: &'a Arc<Socket>,
    pub signal: &'a Signal,
    /// How long the client may take none of what is sent.
    pub timeout: Duration,
    /// Present once the client has been asked for a file.
    pub upload: Option<Box<Upload>>,
}

impl Output<'_> {
    /// Sends everything, blocking if the client is slow. After an error every later call fails too.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        let mut unsent = self.outbox.bytes();
        while !unsent.is_empty() {
            match self.socket.send(unsent) {
                Ok(sent) if sent == unsent.len() || self.wait_for_room() => unsent = &unsent[sent..],
                _ => {
                    // Part of a packet may have gone, and nothing can follow that.
                    self.socket.hang_up();
                    return Err(errors::write_failed());
                }
            }
        }
        self.outbox.clear();
        Ok(())
    }

    #[inline]
    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.outbox.bytes().len() >= SEND_BYTES { self.flush() } else { Ok(()) }
    }

    /// A client that has stalled cannot keep a thread which others lack, nor a place in its group past the time
    /// that the group gives a statement.
    pub fn patience(&self, timeout: Duration) -> Duration {
        match self.signal.with_group(|group| group.def().run_time_millis) {
            _ if self.context.is_crowded() => timeout.min(LEAST_PATIENCE),
            0 => timeout,
            millis => timeout.min(Duration::from_millis(millis).max(LEAST_PATIENCE)),
        }
    }

    #[cold]
    fn wait_for_room(&self) -> bool {
        self.context.about_to_block();
        let mut waited = Duration::ZERO;
        loop {
            waited += WAIT_SLICE;
            match self.socket.wait_writable(Some(WAIT_SLICE)) {
                Ok(false) if waited < self.patience(self.timeout) && !self.context.is_stopping() => {}
                result => return matches!(result, Ok(true)),
            }
        }
    }
}

/// Streams one statement's rows to the client.
pub(crate) struct ResultWriter<'a, 'b> {
    pub output: &'a mut Output<'b>,
    pub format: RowFormat,
    pub capabilities: Capabilities,
    pub status: ServerStatus,
    /// Kept only if rows need them: to be binary, converted or padded.
    pub columns: Option<Arc<[ColumnMeta]>>,
    /// Whether any column's text may need converting.
    pub converts: bool,
    /// If present, it takes the rows in place of the client.
    pub cursor: Option<&'a mut Cursor>,
    pub bytes: u64,
}

/// The character sets from and to which a column's text is converted, unless its bytes can always stay.
#[inline]
fn conversion(column: &ColumnMeta, text: ResultText) -> Option<(Charset, Charset)> {
    let own = column.ty.collation()?;
    let (from, to) = (own.charset(), text.collation_for(own).charset());
    (!to.takes_bytes_of(from)).then_some((from, to))
}

#[inline]
fn may_change(value: &Datum<'_>) -> bool {
    matches!(value, Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_))
        && !value.with_text(<[u8]>::is_ascii)
}

#[cold]
fn write_converted(
    format: RowFormat,
    out: &mut Outbox,
    columns: &[ColumnMeta],
    row: &[Datum<'_>],
) -> Result<()> {
    let arena = Bump::new();
    let converted =
        row.iter().zip(columns).map(|(value, column)| match (*value, conversion(column, out.text)) {
            (text @ (Datum::Bytes(_) | Datum::Member(..) | Datum::Json(_)), Some((from, to))) => {
                Datum::Bytes(to.convert(text.text_in(&arena), from).text_in(&arena))
            }
            (value, _) => value,
        });
    let row: Vec<_> = converted.collect();
    format.write(out, columns, &row)
}

impl RowSink for ResultWriter<'_, '_> {
    fn columns(&mut self, columns: &Arc<[ColumnMeta]>) -> Result<()> {
        let mut capabilities = self.capabilities;
        if let Some(cursor) = &mut self.cursor {
            cursor.outbox.text = self.output.outbox.text;
            // The packet that ends the reply ends the columns too.
            capabilities = capabilities.with(Capabilities::DEPRECATE_EOF, true);
        }
        reply::columns(self.output.outbox, capabilities, columns, self.status);
        self.converts = columns.iter().any(|column| conversion(column, self.output.outbox.text).is_some());
        let is_styled = columns.iter().any(|column| !column.style.is_plain());
        self.columns =
            (self.converts || is_styled || self.format == RowFormat::Binary).then(|| Arc::clone(columns));
        Ok(())
    }

    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()> {
        let columns = self.columns.as_deref().unwrap_or_default();
        for row in values.chunks_exact(width) {
            let out = self.cursor.as_mut().map_or(&mut *self.output.outbox, |cursor| &mut cursor.outbox);
            let before = out.bytes().len();
            if self.converts && row.iter().any(|value| may_change(value)) {
                write_converted(self.format, out, columns, row)?;
            } else {
                self.format.write(out, columns, row)?;
            }
            self.bytes += (out.bytes().len() - before) as u64;
            match &mut self.cursor {
                Some(cursor) => cursor.count_row()?,
                None => self.output.flush_if_full()?,
            }
        }
        Ok(())
    }

    fn result_bytes(&self) -> u64 {
        self.bytes
    }

    fn client_file(&mut self, request: FileRequest<'_>) -> Result<Option<Box<dyn FileSource + '_>>> {
        if !self.capabilities.has(Capabilities::LOCAL_FILES) {
            return Ok(None);
        }
        self.output.request_file(request)?;
        Ok(Some(Box::new(ClientFile(self.output))))
    }

    fn takes_several_results(&self) -> bool {
        self.capabilities.has(Capabilities::MULTI_RESULTS)
            || self.capabilities.has(Capabilities::MULTI_STATEMENTS)
    }

    /// Sent at once, since the procedure may go on for long.
    fn end_result(&mut self) -> Result<()> {
        let summary = reply::Summary {
            status: self.status.with(ServerStatus::MORE_RESULTS, true),
            ..Default::default()
        };
        reply::end_of_rows(self.output.outbox, self.capabilities, &summary);
        self.output.flush()
    }

    fn outputs(&mut self, _: &[usize], columns: &Arc<[ColumnMeta]>, values: &[Datum<'_>]) -> Result<()> {
        if !self.capabilities.has(Capabilities::PS_MULTI_RESULTS) {
            return Ok(());
        }
        self.status =
            self.status.with(ServerStatus::OUT_PARAMETERS, true).with(ServerStatus::MORE_RESULTS, true);
        self.columns(columns)?;
        self.rows(columns.len(), values)?;
        self.end_result()
    }
}
