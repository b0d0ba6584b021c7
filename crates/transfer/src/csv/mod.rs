//! One table as CSV.
//!
//! An import is a chain: `source` decodes the file, `records` cuts it up, `layout` finds the header, `rows` keeps what
//! is data, `values` turns cells into SQL, and `insert` sends that in one transaction.
//!
//! Nothing is dropped, rounded or guessed in silence. What a file leaves open is an error that names the flag which
//! settles it, and what was inferred is told in a note. Whatever `export` writes, `import` reads back with no flag.

mod convention;
mod export;
mod formula;
mod import;
mod insert;
mod layout;
mod number;
mod quoting;
mod records;
mod rows;
mod server;
mod source;
mod table;
mod temporal;
mod values;

use std::fmt::Display;
use std::io;

use varve_wire::ClientError;

pub use convention::Way;
pub use encoding_rs::Encoding;
pub use export::{Destination, export};
pub use import::{Import, ImportOptions};
pub use number::DecimalMark;
pub use source::encoding_named;
pub use table::TableName;
pub use temporal::DateOrder;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Refused(String),
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    #[error("line {line}, column {column}: {problem}")]
    Cell { line: u64, column: String, problem: String },
    #[error("cancelled")]
    Cancelled,
    #[error("the server did not confirm the commit ({0}), so the table has all of the rows or none")]
    CommitUnconfirmed(ClientError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn on_line(line: u64, problem: impl Into<String>) -> Error {
    Error::Line { line, problem: problem.into() }
}

/// Adds to an I/O error what was being done.
fn failed_to(action: impl Display) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {action}: {error}"))
}

/// A value for a message: short, and with nothing in it that a terminal would obey.
fn shown(text: &str) -> String {
    const MAX_BYTES: usize = 60;
    let start = &text[..text.floor_char_boundary(MAX_BYTES)];
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
