//! Cuts a stream of SQL into statements, as the `mysql` client does, holding only one at a time.

use std::io::Read;

use memchr::{memchr, memchr_iter, memchr2};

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
    /// It has a variable in it.
    pub has_variable: bool,
    /// It has a query in it, or `LAST_INSERT_ID`.
    pub reads_rows: bool,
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
        match self.ahead(at, 3)? {
            [b'#', ..] | [b'-', b'-'] | [b'-', b'-', ..=b' '] => self.line_end(at).map(Some),
            [b'/', b'*', third] if *third != b'!' => loop {
                at = self.find(at + 2, |bytes| memchr(b'*', bytes))?.ok_or_else(cut_short)?;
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
            at = self.find(at + 1, |bytes| memchr2(quote, escape, bytes))?.ok_or_else(cut_short)? + 1;
            if self.unread()[at - 1] == quote {
                return Ok(at);
            }
        }
    }

    /// Passes what lies between statements, and says whether one follows.
    fn skip_to_statement(&mut self) -> Result<bool> {
        loop {
            let head = self.ahead(0, DELIMITER_COMMAND.len() + 1)?;
            let Some((last, word)) = head.split_last() else {
                return if self.awaits_last_comment { Err(lacks_last_comment()) } else { Ok(false) };
            };
            if head[0].is_ascii_whitespace() {
                self.pass(1);
            } else if word.eq_ignore_ascii_case(DELIMITER_COMMAND) && last.is_ascii_whitespace() {
                let end = self.line_end(0)?;
                self.delimiter = self.unread()[DELIMITER_COMMAND.len()..end].trim_ascii().into();
                if self.delimiter.is_empty() {
                    return Err(Error::Refused("DELIMITER has nothing after it".into()));
                }
                self.pass(end);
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
        if !self.skip_to_statement()? {
            return Ok(None);
        }
        let (mut at, mut has_variable, mut reads_rows, first) = (0, false, false, self.delimiter[0]);
        let matters = |&byte: &u8| byte == first || MATTERS[usize::from(byte)];
        loop {
            at = self.find(at, |bytes| bytes.iter().position(matters))?.ok_or_else(cut_short)?;
            let (byte, delimiter_len) = (self.unread()[at], self.delimiter.len());
            if byte == first
                && self.ahead(at, delimiter_len)?.len() == delimiter_len
                && self.unread()[at..].starts_with(&self.delimiter)
            {
                self.lent = at + delimiter_len;
                return Ok(Some(Statement {
                    sql: &self.unread()[..at],
                    line: self.line,
                    has_variable,
                    reads_rows,
                }));
            }
            at = match byte {
                b'\'' | b'"' | b'`' => self.quoted_end(at, byte)?,
                b'#' | b'-' | b'/' => self.comment_end(at)?.unwrap_or(at + 1),
                _ => {
                    has_variable |= byte == b'@';
                    reads_rows |= self.is_word(at, b"select")?
                        || (at >= 2 && self.is_word(at - 2, b"last_insert_id")?);
                    at + 1
                }
            };
        }
    }

    fn is_word(&mut self, at: usize, word: &[u8]) -> Result<bool> {
        let is_of_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let follows_word = at > 0 && is_of_word(&self.unread()[at - 1]);
        let found = self.ahead(at, word.len() + 1)?.split_last();
        Ok(!follows_word
            && found.is_some_and(|(next, text)| text.eq_ignore_ascii_case(word) && !is_of_word(next)))
    }
}

/// The bytes that can start a string, a comment or a variable, and the S that each word of interest has.
const MATTERS: [bool; 256] = {
    let (mut table, bytes, mut at) = ([false; 256], b"'\"`#-/@sS", 0);
    while at < bytes.len() {
        table[bytes[at] as usize] = true;
        at += 1;
    }
    table
};

fn cut_short() -> Error {
    Error::Refused("the file ends in the middle of a statement".into())
}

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
    fn a_file_that_is_cut_short_is_refused() {
        for text in ["a; b", "a 'b;", "a 'b\\", "/* a;", "a; /*"] {
            assert_eq!(split(text, ";"), Err(cut_short().to_string()), "{text}");
        }
        assert_eq!(split("-- MySQL dump 10\na;\n", ";"), Err(lacks_last_comment().to_string()));
        assert_eq!(split("-- MySQL dump 10\na;\n-- Dump completed", ";").unwrap(), ["a"]);
    }
}
