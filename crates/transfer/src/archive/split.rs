//! Cuts a stream of SQL into statements, as the `mysql` client does, holding only one at a time.
//!
//! It reads no further than it must, for a pipe's writer may be waiting to see what a statement did.

use std::io::Read;

use memchr::{memchr, memchr_iter, memchr2, memmem};

use crate::archive::tokens::Tokens;
use crate::archive::{Error, Result};

const READ_BYTES: usize = 256 << 10;
/// The most that `max_allowed_packet` can be.
const MAX_STATEMENT_BYTES: usize = 1 << 30;
const DELIMITER_COMMAND: &[u8] = b"delimiter";
const FIRST_COMMENTS: [&[u8]; 2] = [b"-- MySQL dump", b"-- MariaDB dump"];
const LAST_COMMENT: &[u8] = b"-- Dump completed";

pub struct Statement<'a> {
    /// Without its delimiter, or the comments before it.
    pub sql: &'a [u8],
    pub line: u64,
    pub ending: Ending,
    /// It has a variable in it.
    pub has_variable: bool,
    /// It has a query in it, or `LAST_INSERT_ID`.
    pub reads_rows: bool,
}

/// Only the first occurs outside a shell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Delimiter,
    /// `\G`
    Vertical,
    /// The input ended first.
    Missing,
}

pub struct Splitter<R> {
    input: R,
    /// Its bytes from `start` to `end` have been read and not yet passed. All places are counted from `start`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// How much the statement that was last given out takes, with its delimiter.
    lent: usize,
    delimiter: Vec<u8>,
    /// Of `start`.
    line: u64,
    /// mysqldump's heading has come, and its last line has not.
    awaits_last_comment: bool,
    pub has_backslash_escapes: bool,
    /// `\g` and `\G` end a statement too, and so does the end of the input.
    pub is_for_shell: bool,
}

impl<R: Read> Splitter<R> {
    pub fn new(input: R, delimiter: &[u8]) -> Result<Self> {
        let mut splitter = Self {
            input,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            lent: 0,
            delimiter: delimiter.into(),
            line: 1,
            awaits_last_comment: false,
            has_backslash_escapes: true,
            is_for_shell: false,
        };
        match splitter.ahead(0, 3)? {
            [0xEF, 0xBB, 0xBF] => splitter.pass(3),
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
                let advice = "it is UTF-16, as PowerShell's > makes it. Dump again with --result-file";
                return Err(Error::Refused(advice.into()));
            }
            _ => {}
        }
        Ok(splitter)
    }

    /// Where the last statement began.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn delimiter(&self) -> &[u8] {
        &self.delimiter
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn pass(&mut self, count: usize) {
        self.line += memchr_iter(b'\n', &self.unread()[..count]).count() as u64;
        self.start += count;
    }

    /// Says whether there was more.
    fn fill(&mut self) -> Result<bool> {
        if self.end - self.start > MAX_STATEMENT_BYTES {
            return Err(Error::Refused("a statement is longer than 1 GB".into()));
        }
        if self.buffer.len() - self.end < READ_BYTES {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            self.buffer.resize(self.buffer.len().max(self.end + 4 * READ_BYTES), 0);
        }
        let count = self.input.read(&mut self.buffer[self.end..][..READ_BYTES])?;
        self.end += count;
        Ok(count > 0)
    }

    /// Fewer than `count` bytes only at the end.
    fn ahead(&mut self, at: usize, count: usize) -> Result<&[u8]> {
        while self.end - self.start < at + count && self.fill()? {}
        let rest = self.unread().get(at..).unwrap_or_default();
        Ok(&rest[..count.min(rest.len())])
    }

    /// The place of the first byte from `at` on that `search` finds.
    #[inline]
    fn find(&mut self, mut at: usize, search: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<usize>> {
        loop {
            if let Some(found) = self.unread().get(at..).and_then(&search) {
                return Ok(Some(at + found));
            }
            at = at.max(self.end - self.start);
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    fn line_end(&mut self, at: usize) -> Result<usize> {
        Ok(self.find(at, |bytes| memchr(b'\n', bytes))?.unwrap_or(self.end - self.start))
    }

    /// Where a comment that starts at `at` ends. A version comment is not one, for it has statements' text in it.
    fn comment_end(&mut self, mut at: usize) -> Result<Option<usize>> {
        if !matches!(self.ahead(at, 1)?, b"#" | b"-" | b"/") {
            return Ok(None);
        }
        match self.ahead(at, 3)? {
            [b'#', ..] | [b'-', b'-'] | [b'-', b'-', ..=b' '] => self.line_end(at).map(Some),
            [b'/', b'*', third] if *third != b'!' => loop {
                at = self.find(at + 2, |bytes| memchr(b'*', bytes))?.ok_or(Error::CutShort)?;
                if self.ahead(at, 2)? == b"*/" {
                    return Ok(Some(at + 2));
                }
                at -= 1;
            },
            _ => Ok(None),
        }
    }

    fn quoted_end(&mut self, mut at: usize, quote: u8) -> Result<usize> {
        let escape = if self.has_backslash_escapes && quote != b'`' { b'\\' } else { quote };
        loop {
            at = self.find(at + 1, |bytes| memchr2(quote, escape, bytes))?.ok_or(Error::CutShort)? + 1;
            if self.unread()[at - 1] == quote {
                return Ok(at);
            }
        }
    }

    /// Passes what lies between statements, and says whether one follows.
    fn skip_to_statement(&mut self) -> Result<bool> {
        loop {
            let Some(first) = self.ahead(0, 1)?.first() else {
                return if self.awaits_last_comment { Err(lacks_last_comment()) } else { Ok(false) };
            };
            if first.is_ascii_whitespace() {
                self.pass(1);
            } else if self.follower_of(0, DELIMITER_COMMAND)?.is_some_and(|it| it.is_ascii_whitespace()) {
                let end = self.line_end(0)?;
                let rest = self.unread()[DELIMITER_COMMAND.len()..end].trim_ascii_start();
                let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
                if word.is_empty() {
                    return Err(Error::Refused("DELIMITER has nothing after it".into()));
                }
                // What follows on the line is read as SQL, so that no statement is dropped in silence.
                let word_end = end - rest.len() + word.len();
                self.delimiter = word.into();
                self.pass(word_end);
            } else if let Some(end) = self.comment_end(0)? {
                let comment = &self.unread()[..end];
                self.awaits_last_comment = FIRST_COMMENTS.iter().any(|first| comment.starts_with(first))
                    || (self.awaits_last_comment && !comment.starts_with(LAST_COMMENT));
                self.pass(end);
            } else {
                return Ok(true);
            }
        }
    }

    pub fn next(&mut self) -> Result<Option<Statement<'_>>> {
        let lent = std::mem::take(&mut self.lent);
        self.pass(lent);
        let found = match self.scan() {
            Err(Error::CutShort) if self.is_for_shell => {
                self.lent = self.unread().len();
                let missing = Statement { ending: Ending::Missing, ..self.statement() };
                Some((self.lent, missing))
            }
            found => found?,
        };
        Ok(found.map(|(len, statement)| Statement { sql: &self.unread()[..len], ..statement }))
    }

    fn statement(&self) -> Statement<'static> {
        Statement {
            sql: b"",
            line: self.line,
            ending: Ending::Delimiter,
            has_variable: false,
            reads_rows: false,
        }
    }

    /// Gives the next statement's length, and all of it but its text.
    fn scan(&mut self) -> Result<Option<(usize, Statement<'static>)>> {
        if !self.skip_to_statement()? {
            return Ok(None);
        }
        if self.is_for_shell
            && let Some(end) = self.bare_command_end()?
        {
            self.lent = end;
            return Ok(Some((end, self.statement())));
        }
        let (mut at, mut statement, first) = (0, self.statement(), self.delimiter[0]);
        let matters = |&byte: &u8| byte == first || MATTERS[usize::from(byte)];
        loop {
            at = self.find(at, |bytes| bytes.iter().position(matters))?.ok_or(Error::CutShort)?;
            let (byte, delimiter_len) = (self.unread()[at], self.delimiter.len());
            if byte == first
                && self.ahead(at, delimiter_len)?.len() == delimiter_len
                && self.unread()[at..].starts_with(&self.delimiter)
            {
                self.lent = at + delimiter_len;
                return Ok(Some((at, statement)));
            }
            if byte == b'\\'
                && self.is_for_shell
                && let [_, letter @ (b'g' | b'G')] = self.ahead(at, 2)?
            {
                statement.ending = if *letter == b'G' { Ending::Vertical } else { Ending::Delimiter };
                self.lent = at + 2;
                return Ok(Some((at, statement)));
            }
            at = match byte {
                b'\'' | b'"' | b'`' => self.quoted_end(at, byte)?,
                b'#' | b'-' | b'/' => self.comment_end(at)?.unwrap_or(at + 1),
                _ => {
                    statement.has_variable |= byte == b'@';
                    statement.reads_rows |= self.is_word(at, b"select")?
                        || (at >= 2 && self.is_word(at - 2, b"last_insert_id")?);
                    at + 1
                }
            };
        }
    }

    /// The `mysql` client lets a few words end with their line.
    fn bare_command_end(&mut self) -> Result<Option<usize>> {
        for (word, tokens) in [("use", 2), ("exit", 1), ("quit", 1)] {
            if self.follower_of(0, word.as_bytes())?.is_some_and(|it| it.is_ascii_whitespace()) {
                let end = self.line_end(0)?;
                let line = &self.unread()[..end];
                let is_bare =
                    Tokens::new(line).count() == tokens && memmem::find(line, &self.delimiter).is_none();
                return Ok(is_bare.then_some(end));
            }
        }
        Ok(None)
    }

    /// The byte after `word`, if that stands at `at`.
    fn follower_of(&mut self, at: usize, word: &[u8]) -> Result<Option<u8>> {
        for (at, letter) in (at..).zip(word) {
            if !self.ahead(at, 1)?.eq_ignore_ascii_case(&[*letter]) {
                return Ok(None);
            }
        }
        Ok(self.ahead(at + word.len(), 1)?.first().copied())
    }

    fn is_word(&mut self, at: usize, word: &[u8]) -> Result<bool> {
        let is_of_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let follows_word = at > 0 && is_of_word(self.unread()[at - 1]);
        Ok(!follows_word && self.follower_of(at, word)?.is_some_and(|next| !is_of_word(next)))
    }
}

/// The bytes that can start a string, a comment, a variable or `\G`, and the S that each word of interest has.
const MATTERS: [bool; 256] = {
    let (mut table, bytes, mut at) = ([false; 256], b"'\"`#-/@\\sS", 0);
    while at < bytes.len() {
        table[bytes[at] as usize] = true;
        at += 1;
    }
    table
};

fn lacks_last_comment() -> Error {
    Error::Refused("the file is cut short: it lacks mysqldump's last line, -- Dump completed".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives one byte at a time, so that everything straddles a read.
    struct Drip<'a>(&'a [u8]);

    impl Read for Drip<'_> {
        fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut out[..1])
        }
    }

    fn split(text: &str, delimiter: &str) -> Result<Vec<String>, String> {
        let mut splitter = Splitter::new(Drip(text.as_bytes()), delimiter.as_bytes()).unwrap();
        let mut statements = Vec::new();
        while let Some(it) = splitter.next().map_err(|error| error.to_string())? {
            let marks = [(it.has_variable, "[variable]"), (it.reads_rows, "[reads]")];
            let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
            statements.push(format!("{}{marks}", str::from_utf8(it.sql).unwrap()));
        }
        Ok(statements)
    }

    #[test]
    fn only_a_delimiter_in_the_open_ends_a_statement() {
        let text = "\u{FEFF}-- a;\r\n/* b; **/ x ';\\';''' \";\" `;\\`; # c;\n1--1 -- d;\n;\n\
            delimiter $$\r\n/*!50003 y; z */$$ DELIMITER ;\nselected @a; (SELECT 1); last_insert_id();--";
        let expected = [
            "x ';\\';''' \";\" `;\\`",
            "1--1 -- d;\n",
            "/*!50003 y; z */",
            "selected @a[variable]",
            "(SELECT 1)[reads]",
            "last_insert_id()[reads]",
        ];
        assert_eq!(split(text, ";").unwrap(), expected);
        assert_eq!(split("a; \nb;\nc;\n", ";\n").unwrap(), ["a; \nb", "c"]);
    }

    #[test]
    fn a_delimiter_is_one_word() {
        let text = "DELIMITER $$ -- for programs\na; b$$ DELIMITER // c; d// DELIMITER ;";
        assert_eq!(split(text, ";").unwrap(), ["a; b", "c; d"]);
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        for text in ["a; b", "a 'b;", "a 'b\\", "/* a;", "a; /*"] {
            assert_eq!(split(text, ";"), Err(Error::CutShort.to_string()), "{text}");
        }
        assert_eq!(split("-- MySQL dump 10\na;\n", ";"), Err(lacks_last_comment().to_string()));
        assert_eq!(split("-- MySQL dump 10\na;\n-- Dump completed", ";").unwrap(), ["a"]);
    }
}
