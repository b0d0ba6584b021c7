//! What a server answers to a command.
//!
//! A result is [`columns`], then rows, then [`end_of_rows`] or an [`error`].

use std::fmt::Display;
use std::io::Write;

use varve_types::{ColumnMeta, Error, SqlType};

use crate::column::write_definition;
use crate::encoding::{NULL_MARK, put_counted, put_varint};
use crate::{Capabilities, Outbox, ServerStatus};

pub(crate) const OK: u8 = 0x00;
const FILE_REQUEST: u8 = 0xFB;
pub(crate) const END: u8 = 0xFE;
pub(crate) const ERROR: u8 = 0xFF;

/// Clients keep no more of an error's text than this.
const MAX_MESSAGE_BYTES: usize = 511;

const MAX_INFO_BYTES: usize = 128;

/// How a command ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub affected_rows: u64,
    pub last_insert_id: u64,
    pub status: ServerStatus,
    pub warnings: u16,
}

impl Summary {
    #[inline]
    fn write(&self, out: &mut Vec<u8>, mark: u8) {
        out.push(mark);
        put_varint(out, self.affected_rows);
        put_varint(out, self.last_insert_id);
        out.extend_from_slice(&self.status.0.to_le_bytes());
        out.extend_from_slice(&self.warnings.to_le_bytes());
    }
}

#[inline]
pub fn ok(out: &mut Outbox, summary: &Summary) {
    out.message(|out| summary.write(out, OK));
}

/// Asks the client for one of its files.
pub fn file_request(out: &mut Outbox, name: &[u8]) {
    out.message(|out| out.extend([FILE_REQUEST].iter().chain(name)));
}

/// `info` is a short line, such as "Rows matched: 1".
pub fn ok_with_info(out: &mut Outbox, summary: &Summary, info: &impl Display) {
    let mut line = [0; MAX_INFO_BYTES];
    let mut room = &mut line[..];
    // A line that does not fit is cut short.
    let _ = write!(room, "{info}");
    let length = MAX_INFO_BYTES - room.len();
    out.message(|out| {
        summary.write(out, OK);
        put_counted(out, &line[..length]);
    });
}

/// For a client that tracks its session: the variables that have been set, and any new database.
pub fn ok_with_changes(
    out: &mut Outbox,
    summary: &Summary,
    variables: &[(&str, String)],
    database: Option<&str>,
) {
    const VARIABLE: u8 = 0;
    const DATABASE: u8 = 1;
    let (text, mut changes) = (out.text, Vec::new());
    let mut add = |kind, fields: &[&str]| {
        let mut change = Vec::new();
        fields.iter().for_each(|field| put_counted(&mut change, &text.encode(field)));
        changes.push(kind);
        put_counted(&mut changes, &change);
    };
    variables.iter().for_each(|(name, value)| add(VARIABLE, &[name, value]));
    database.into_iter().for_each(|name| add(DATABASE, &[name]));
    out.message(|out| {
        Summary { status: summary.status.with(ServerStatus::SESSION_CHANGED, true), ..*summary }
            .write(out, OK);
        put_counted(out, b"");
        put_counted(out, &changes);
    });
}

pub fn error(out: &mut Outbox, error: &Error) {
    write_error(out, error, true);
}

/// An error in place of the greeting, when the client does not yet expect an SQL state.
pub fn refusal(out: &mut Outbox, error: &Error) {
    write_error(out, error, false);
}

fn write_error(out: &mut Outbox, error: &Error, with_state: bool) {
    let text = out.text;
    out.message(|out| {
        out.push(ERROR);
        out.extend_from_slice(&error.code().to_le_bytes());
        if with_state {
            out.push(b'#');
            out.extend_from_slice(error.sql_state().as_bytes());
        }
        let message = error.message();
        out.extend_from_slice(&text.encode(&message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]));
    });
}

#[inline]
pub fn columns(out: &mut Outbox, capabilities: Capabilities, columns: &[ColumnMeta], status: ServerStatus) {
    out.message(|out| put_varint(out, columns.len() as u64));
    definitions(out, capabilities, columns, status);
}

#[inline]
pub fn end_of_rows(out: &mut Outbox, capabilities: Capabilities, summary: &Summary) {
    if capabilities.has(Capabilities::DEPRECATE_EOF) {
        out.message(|out| Summary { affected_rows: 0, last_insert_id: 0, ..*summary }.write(out, END));
    } else {
        eof(out, summary.status, summary.warnings);
    }
}

pub fn prepared(
    out: &mut Outbox,
    capabilities: Capabilities,
    id: u32,
    params: u16,
    columns: &[ColumnMeta],
    summary: &Summary,
) {
    // A count that does not fit is sent as none: each result brings its own definitions.
    let column_count = u16::try_from(columns.len()).unwrap_or(0);
    out.message(|out| {
        out.push(OK);
        out.extend_from_slice(&id.to_le_bytes());
        out.extend_from_slice(&column_count.to_le_bytes());
        out.extend_from_slice(&params.to_le_bytes());
        out.push(0);
        out.extend_from_slice(&summary.warnings.to_le_bytes());
    });
    if params > 0 {
        let param = ColumnMeta::computed("?", SqlType::varchar(16_383), true);
        definitions(out, capabilities, std::iter::repeat_n(&param, params.into()), summary.status);
    }
    if column_count > 0 {
        definitions(out, capabilities, columns, summary.status);
    }
}

/// Answers COM_FIELD_LIST, which clients use to complete names. Defaults are not reported.
pub fn field_list(out: &mut Outbox, capabilities: Capabilities, columns: &[ColumnMeta], summary: &Summary) {
    let text = out.text;
    for column in columns {
        out.message(|out| {
            write_definition(out, column, text);
            out.push(NULL_MARK);
        });
    }
    end_of_rows(out, capabilities, summary);
}

#[inline]
fn definitions<'a>(
    out: &mut Outbox,
    capabilities: Capabilities,
    columns: impl IntoIterator<Item = &'a ColumnMeta>,
    status: ServerStatus,
) {
    let text = out.text;
    for column in columns {
        out.message(|out| write_definition(out, column, text));
    }
    if !capabilities.has(Capabilities::DEPRECATE_EOF) {
        eof(out, status, 0);
    }
}

#[inline]
fn eof(out: &mut Outbox, status: ServerStatus, warnings: u16) {
    let ([w0, w1], [s0, s1]) = (warnings.to_le_bytes(), status.0.to_le_bytes());
    out.message(|out| out.extend_from_slice(&[END, w0, w1, s0, s1]));
}
