//! A small SQL client: statements from a script or from a `prompt`, and their results in some `layout`.

mod layout;
mod prompt;
mod upload;

use std::io::{ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::time::Instant;

use varve_wire::reply::Summary;
use varve_wire::{Answer, Cells, Client, ClientError, Column, ServerStatus};

pub use layout::Layout;
use layout::{Printer, escaped};

use crate::archive::split::{Ending, Splitter, Statement};
use crate::archive::{Context, Error, Result};
use crate::quote::identifier;

pub struct Shell<W> {
    client: Client,
    out: W,
    layout: Layout,
    /// A person is typing, and is told what each statement did.
    is_talkative: bool,
    has_backslash_escapes: bool,
}

impl<W: Write> Shell<W> {
    pub fn new(mut client: Client, database: Option<&str>, layout: Layout, out: W) -> Result<Self> {
        let opening = database.map_or("DO 0".into(), |name| format!("USE {}", identifier(name)));
        let has_backslash_escapes = escapes(&client.query(opening)?.summary);
        Ok(Self { client, out, layout, is_talkative: false, has_backslash_escapes })
    }

    /// Stops at the first error.
    pub fn run_script(&mut self, script: impl Read) -> Result<()> {
        let mut splitter = Splitter::new(script, b";")?;
        splitter.is_for_shell = true;
        loop {
            splitter.has_backslash_escapes = self.has_backslash_escapes;
            let Some(statement) = splitter.next()?.filter(|it| !is_farewell(it.sql)) else { return Ok(()) };
            self.run(&statement).within(format_args!("line {}", statement.line))?;
        }
    }

    /// Gives the number of its warnings.
    fn run(&mut self, statement: &Statement<'_>) -> Result<u16> {
        if statement.sql.trim_ascii().is_empty() {
            return Ok(0);
        }
        let layout = if statement.ending == Ending::Vertical { Layout::Vertical } else { self.layout };
        self.client.send_query(statement.sql)?;
        let warnings = self.show_answers(statement.sql, layout);
        self.out.flush()?;
        warnings
    }

    fn show_answers(&mut self, sql: &[u8], layout: Layout) -> Result<u16> {
        let began = Instant::now();
        loop {
            let (summary, rows) = match self.client.next_answer()? {
                Answer::Done(summary) => (summary, None),
                Answer::Rows(columns) => {
                    self.show_rows(&columns, layout).map(|(end, rows)| (end, Some(rows)))?
                }
                Answer::WantsFile(name) => {
                    upload::send(&name, sql, &mut self.client)?;
                    continue;
                }
            };
            self.has_backslash_escapes = escapes(&summary);
            if self.is_talkative {
                let outcome = match (rows, summary.affected_rows) {
                    (Some(1), _) => "1 row".into(),
                    (Some(rows), _) => format!("{rows} rows"),
                    (None, 0) => "OK".into(),
                    (None, 1) => "OK, 1 row affected".into(),
                    (None, rows) => format!("OK, {rows} rows affected"),
                };
                writeln!(self.out, "{outcome} ({:.3} s)", began.elapsed().as_secs_f64())?;
            }
            if !summary.status.has(ServerStatus::MORE_RESULTS) {
                return Ok(summary.warnings);
            }
        }
    }

    fn show_rows(&mut self, columns: &[Column], layout: Layout) -> Result<(Summary, u64)> {
        let mut printer = Printer::new(layout, columns, &mut self.out);
        loop {
            let print =
                |cells: Cells<'_>| Ok::<_, Error>(printer.row(&cells.collect::<Result<Vec<_>, _>>()?)?);
            match self.client.next_row_or_end(print) {
                Ok(ControlFlow::Continue(printed)) => printed?,
                Ok(ControlFlow::Break(summary)) => return Ok((summary, printer.finish()?)),
                Err(error) => return printer.finish().map_err(Error::from).and(Err(error.into())),
            }
        }
    }
}

fn escapes(summary: &Summary) -> bool {
    !summary.status.has(ServerStatus::NO_BACKSLASH_ESCAPES)
}

/// Whether the connection can take another statement.
fn is_recoverable(error: &Error) -> bool {
    matches!(error, Error::Server(ClientError::Server { .. }) | Error::Refused(_))
}

/// As when the output goes to `head`.
pub fn has_lost_reader(error: &Error) -> bool {
    matches!(error.cause(), Error::File(error) if error.kind() == ErrorKind::BrokenPipe)
}

fn is_farewell(sql: &[u8]) -> bool {
    [&b"exit"[..], b"quit"].iter().any(|word| sql.trim_ascii().eq_ignore_ascii_case(word))
}

/// An error can quote what anyone has stored.
pub fn describe(error: &Error) -> String {
    escaped(&error.to_string())
}
