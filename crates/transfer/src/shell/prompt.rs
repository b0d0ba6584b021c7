//! Reads statements from a person, with line editing and a history.

use std::io::{self, Write};
use std::path::Path;

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};
use varve_types::Value;

use super::{Shell, describe, escaped, is_recoverable};
use crate::archive::split::{Ending, Splitter, Statement};
use crate::archive::tokens::Tokens;
use crate::archive::{Error, Result};

const HISTORY_ENTRIES: usize = 1000;
/// What has one of these words stays out of the history.
const SECRET_WORDS: [&str; 2] = ["identified", "password"];

const HELP: &str = "\
End a statement with ; or, for a line to each column, with \\G.
DELIMITER // changes the first, for a stored program.
Ctrl-C stops the running statement, or clears what is typed. Ctrl-R searches the history.
exit, quit or Ctrl-D leaves, and an open transaction is rolled back.";

fn failure(error: ReadlineError) -> Error {
    io::Error::other(format!("cannot read the terminal: {error}")).into()
}

/// What has been typed and not yet run.
struct Draft {
    text: String,
    delimiter: Vec<u8>,
}

impl<W: Write> Shell<W> {
    /// Returns when the person leaves, or the connection is lost.
    pub fn converse(&mut self, mut history: Option<&Path>) -> Result<()> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(failure)?.build();
        let mut editor = DefaultEditor::with_config(config).map_err(failure)?;
        if let Some(path) = history.filter(|path| path.exists()) {
            editor.load_history(path).or_else(|error| self.do_without(&mut history, &error))?;
        }
        self.is_talkative = true;
        let version = self.ask("SELECT VERSION()")?;
        writeln!(self.out, "Connected to {version}. Type help for the keys, or exit.")?;
        let (mut prompt, mut entry) = (self.prompt()?, String::new());
        let mut draft = Draft { text: String::new(), delimiter: b";".into() };
        loop {
            self.out.flush()?;
            let going_on = format!("{:>1$}", "-> ", prompt.chars().count());
            let line = match editor.readline(if draft.text.is_empty() { &prompt } else { &going_on }) {
                Ok(line) => line,
                Err(ReadlineError::Eof) => return Ok(()),
                Err(ReadlineError::Interrupted) => {
                    (draft.text, entry) = Default::default();
                    continue;
                }
                Err(error) => return Err(failure(error)),
            };
            let command = if draft.text.is_empty() { line.trim().trim_end_matches(';') } else { "" };
            match command.to_ascii_lowercase().as_str() {
                "exit" | "quit" | "\\q" => return Ok(()),
                "help" | "\\h" | "?" => writeln!(self.out, "{HELP}")?,
                _ => draft.text.extend([&line, "\n"]),
            }
            if self.run_finished(&mut draft)? {
                prompt = self.prompt()?;
            }
            entry.extend([&line, "\n"]);
            if draft.text.is_empty() {
                let whole = std::mem::take(&mut entry);
                if !SECRET_WORDS.iter().any(|word| whole.to_ascii_lowercase().contains(word)) {
                    editor.add_history_entry(whole.trim()).map_err(failure)?;
                    let saved = history.map_or(Ok(()), |path| editor.append_history(path));
                    saved.or_else(|error| self.do_without(&mut history, &error))?;
                }
            }
        }
    }

    fn do_without(&mut self, history: &mut Option<&Path>, error: &ReadlineError) -> io::Result<()> {
        history
            .take()
            .map_or(Ok(()), |path| writeln!(self.out, "No history is kept in {}: {error}", path.display()))
    }

    /// Runs the draft's whole statements, and drops all after one that fails. Says whether any was a USE.
    fn run_finished(&mut self, draft: &mut Draft) -> Result<bool> {
        let (text, mut has_moved) = (std::mem::take(&mut draft.text), false);
        let mut splitter = Splitter::new(text.as_bytes(), &draft.delimiter)?;
        splitter.is_for_shell = true;
        loop {
            splitter.has_backslash_escapes = self.has_backslash_escapes;
            let outcome = match splitter.next() {
                Ok(None) => break,
                Ok(Some(Statement { ending: Ending::Missing, sql, .. })) => {
                    draft.text = String::from_utf8_lossy(sql).into_owned();
                    break;
                }
                Ok(Some(statement)) => {
                    has_moved |= Tokens::new(statement.sql).eat("USE");
                    self.run(&statement)
                        .and_then(|count| if count > 0 { self.show_warnings() } else { Ok(()) })
                }
                Err(error) => Err(error),
            };
            match outcome {
                Ok(()) => {}
                Err(error) if is_recoverable(&error) => {
                    writeln!(self.out, "{}", describe(&error))?;
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        draft.delimiter = splitter.delimiter().into();
        Ok(has_moved)
    }

    fn show_warnings(&mut self) -> Result<()> {
        for row in self.client.query("SHOW WARNINGS LIMIT 10")?.rows {
            if let [level, code, message] = &row[..] {
                writeln!(self.out, "{} {}: {}", shown(level), shown(code), shown(message))?;
            }
        }
        Ok(())
    }

    fn prompt(&mut self) -> Result<String> {
        Ok(self.ask("SELECT IFNULL(DATABASE(), 'varve')")? + "> ")
    }

    fn ask(&mut self, sql: &str) -> Result<String> {
        Ok(self.client.query(sql)?.rows.iter().flatten().map(shown).collect())
    }
}

fn shown(value: &Value) -> String {
    escaped(&value.as_datum().to_text())
}
