//! Cuts text into records.
//!
//! `csv_core` finds the cells, but it makes something of any input: an unclosed quote takes the rest of the file.
//! So this checks the quotes of each cell, bounds a record, and remembers which cells were quoted.

use std::io::{self, BufRead};
use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use encoding_rs::{Encoding, UTF_8};

use super::{Result, on_line};

/// Twice the width of a spreadsheet.
const MAX_CELLS: usize = 1 << 15;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

impl Cell<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }
}

#[derive(Default)]
pub struct Record {
    /// Where it starts, counted from one.
    pub line: u64,
    text: String,
    cells: Vec<(Range<usize>, bool)>,
}

impl Record {
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> {
        self.cells
            .iter()
            .map(|(range, is_quoted)| Cell { text: &self.text[range.clone()], is_quoted: *is_quoted })
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells().filter(|cell| !cell.is_blank())
    }
}

pub struct Records<R> {
    input: R,
    parser: Reader,
    delimiter: u8,
    /// What the text was decoded from.
    encoding: &'static Encoding,
    max_bytes: usize,
    line: u64,
    piece: [u8; 4096],
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R, delimiter: u8, encoding: &'static Encoding, max_bytes: usize) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Records { input, parser, delimiter, encoding, max_bytes, line: 1, piece: [0; _] }
    }

    /// The line that is read next.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Goes forward without regard to quotes.
    pub fn skip_to(&mut self, line: u64) -> io::Result<()> {
        while self.line < line && self.peek()?.is_some() {
            let input = self.input.fill_buf()?;
            let length = memchr::memchr2(b'\r', b'\n', input).unwrap_or(input.len());
            self.input.consume(length);
            self.take_line_end()?;
        }
        Ok(())
    }

    /// False at the end. Empty lines are no records.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let mut bytes = std::mem::take(&mut record.text).into_bytes();
        record.cells.clear();
        loop {
            bytes.clear();
            self.take_spaces(&mut bytes)?;
            if !self.take_line_end()? {
                break;
            }
        }
        if self.peek()?.is_none() {
            return Ok(false);
        }
        record.line = self.line;
        let mut start = 0;
        loop {
            let is_quoted = self.peek()? == Some(b'"');
            if is_quoted {
                bytes.truncate(start);
            }
            let is_last = self.read_cell(&mut bytes, is_quoted)?;
            record.cells.push((start..bytes.len(), is_quoted));
            if is_last {
                break;
            } else if record.cells.len() == MAX_CELLS {
                return Err(on_line(record.line, format!("the row has more than {MAX_CELLS} cells")));
            }
            // Keeps two halves of a character from passing for a whole one.
            bytes.push(b',');
            start = bytes.len();
            self.take_spaces(&mut bytes)?;
        }
        let is_sound = |text: &String| self.encoding == UTF_8 || !text.contains(char::REPLACEMENT_CHARACTER);
        record.text = String::from_utf8(bytes).ok().filter(is_sound).ok_or_else(|| {
            let name = self.encoding.name();
            on_line(
                record.line,
                format!("this is not {name}; the file is damaged, or needs another --encoding"),
            )
        })?;
        Ok(true)
    }

    /// Appends a cell's text, and says whether it ends the record.
    fn read_cell(&mut self, out: &mut Vec<u8>, is_quoted: bool) -> Result<bool> {
        let (start, mut quotes, mut bytes_after_quote) = (out.len(), 0, 0);
        let (is_last, terminator) = loop {
            let input = self.input.fill_buf()?;
            let (result, taken, given) = self.parser.read_field(input, &mut self.piece);
            out.extend_from_slice(&self.piece[..given]);
            let raw = &input[..taken];
            if is_quoted {
                quotes += memchr::memchr_iter(b'"', raw).count();
                bytes_after_quote =
                    memchr::memrchr(b'"', raw).map_or(bytes_after_quote + taken, |at| taken - at - 1);
            }
            let last = raw.last().copied();
            self.input.consume(taken);
            if out.len() > self.max_bytes {
                let cause = if is_quoted { "a quote is never closed, or " } else { "" };
                return Err(on_line(self.line, format!("{cause}the row is larger than max_allowed_packet")));
            }
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => break (record_end, last),
                ReadFieldResult::End => break (true, None),
            }
        };
        if is_quoted {
            let padding = bytes_after_quote - usize::from(terminator.is_some());
            let (text, after) = out[start..].split_at(out.len() - start - padding);
            let last_line = self.line + line_ends(text);
            let are_paired = quotes == 2 + 2 * memchr::memchr_iter(b'"', text).count();
            if !are_paired || !after.iter().all(u8::is_ascii_whitespace) {
                return Err(on_line(
                    self.line,
                    match terminator {
                        None if quotes % 2 == 1 => "a quote opens here and is never closed".into(),
                        _ => format!(
                            "a quote opens here, and text follows the one on line {last_line} that should close it; \
                         a quote is missing, or one inside the cell must be doubled"
                        ),
                    },
                ));
            }
            self.line = last_line;
            out.truncate(out.len() - padding);
        }
        if is_last {
            self.line += 1;
            if terminator == Some(b'\r') {
                self.take(b'\n')?;
            }
        }
        Ok(is_last)
    }

    /// The parser would not see a quote behind them.
    fn take_spaces(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        while self.delimiter != b' ' && out.len() <= self.max_bytes && self.take(b' ')? {
            out.push(b' ');
        }
        Ok(())
    }

    fn take_line_end(&mut self) -> io::Result<bool> {
        let is_there = self.take(b'\r')? | self.take(b'\n')?;
        self.line += u64::from(is_there);
        Ok(is_there)
    }

    fn take(&mut self, byte: u8) -> io::Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.input.consume(is_next.into());
        Ok(is_next)
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.input.fill_buf()?.first().copied())
    }
}

fn line_ends(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\r', b'\n', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    /// Each record's line and cells, with quoted ones in brackets. No size of buffer may change them.
    fn read(text: &str) -> String {
        let with_buffer = |capacity| {
            let mut records =
                Records::new(BufReader::with_capacity(capacity, text.as_bytes()), b',', UTF_8, 40);
            let (mut record, mut seen) = (Record::default(), String::new());
            let show =
                |cell: Cell<'_>| if cell.is_quoted { format!("[{}]", cell.text) } else { cell.text.into() };
            loop {
                match records.read(&mut record) {
                    Ok(true) => {
                        seen += &format!(
                            "{}:{};",
                            record.line,
                            record.cells().map(show).collect::<Vec<_>>().join("|")
                        )
                    }
                    Ok(false) => return seen,
                    Err(error) => return error.to_string(),
                }
            }
        };
        let whole = with_buffer(1000);
        (1..5).for_each(|capacity| assert_eq!(with_buffer(capacity), whole));
        whole
    }

    #[test]
    fn cells_keep_their_line_and_their_quoting() {
        assert_eq!(
            read("a, b ,\r\n\r\n  \n\"x\r\ny\"\"\", \"\" ,5\" é\rz,"),
            "1:a| b |;4:[x\r\ny\"]|[]|5\" é;6:z|;"
        );
        assert_eq!(read("\"a\"\n \"b\" \r\n,\"c\""), "1:[a];2:[b];3:|[c];");
    }

    #[test]
    fn a_stray_quote_swallows_nothing() {
        for text in ["a\n\"b\nc\n", "a\n\"", "a\n\"b\"\""] {
            assert_eq!(read(text), "line 2: a quote opens here and is never closed");
        }
        assert!(
            read("\"a\nb\n\"c\"\n")
                .starts_with("line 1: a quote opens here, and text follows the one on line 3")
        );
        assert!(read("\"a\"b,c").contains("text follows the one on line 1"));
        assert!(read(&format!("\"{}", "a\n".repeat(50))).starts_with("line 1: a quote is never closed, or"));
    }

    #[test]
    fn odd_texts_read_the_same_through_any_buffer() {
        let alphabet = ['"', ',', ' ', '\r', '\n', 'a'];
        for number in (0..alphabet.len().pow(6)).step_by(97) {
            read(
                &(0..6)
                    .map(|place| alphabet[number / alphabet.len().pow(place) % alphabet.len()])
                    .collect::<String>(),
            );
        }
    }
}
