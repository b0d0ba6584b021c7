//! A window on a file that arrives in pieces, which knows the line that it has reached.

use std::time::Duration;

use varve_store::Signal;
use varve_types::Result;

/// A file that is read from start to end.
pub trait FileSource {
    /// Appends the next piece, or gives false at the end. While it waits for a client it returns now and then with
    /// nothing appended, so that KILL is noticed.
    fn read(&mut self, buffer: &mut Vec<u8>) -> Result<bool>;
}

/// What LOAD DATA LOCAL asks of its client.
pub struct FileRequest<'a> {
    pub name: &'a [u8],
    pub max_packet_bytes: usize,
    /// How long the client may send nothing.
    pub timeout: Duration,
}

pub(super) struct Input<'a> {
    source: &'a mut dyn FileSource,
    signal: &'a Signal,
    buffer: Vec<u8>,
    position: usize,
    has_ended: bool,
    line_break: u8,
    /// The number of the line that `buffer[counted]` is on.
    line: u64,
    counted: usize,
}

impl<'a> Input<'a> {
    pub fn new(source: &'a mut dyn FileSource, line_break: u8, signal: &'a Signal) -> Self {
        Self {
            source,
            signal,
            buffer: Vec::new(),
            position: 0,
            has_ended: false,
            line_break,
            line: 1,
            counted: 0,
        }
    }

    /// What comes next: at least `bytes`, unless the file ends first.
    #[inline]
    pub fn ahead(&mut self, bytes: usize) -> Result<&[u8]> {
        if self.buffer.len() - self.position < bytes {
            self.fill(bytes)?;
        }
        Ok(&self.buffer[self.position..])
    }

    #[cold]
    fn fill(&mut self, bytes: usize) -> Result<()> {
        self.line();
        self.buffer.drain(..self.position);
        (self.position, self.counted) = (0, 0);
        while self.buffer.len() < bytes && !self.has_ended {
            self.signal.check()?;
            self.has_ended = !self.source.read(&mut self.buffer)?;
        }
        Ok(())
    }

    /// Passes bytes that [`Self::ahead`] has shown.
    #[inline]
    pub fn skip(&mut self, bytes: usize) {
        self.position += bytes;
    }

    /// Passes `expected`, if it comes next.
    #[inline]
    pub fn eat(&mut self, expected: &[u8]) -> Result<bool> {
        let ahead = self.ahead(expected.len())?;
        let is_there = ahead.len() >= expected.len() && expected.iter().zip(ahead).all(|(a, b)| a == b);
        self.skip(if is_there { expected.len() } else { 0 });
        Ok(is_there)
    }

    #[inline]
    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.ahead(1)?.is_empty())
    }

    /// Counted from one, as an editor does.
    pub fn line(&mut self) -> u64 {
        self.line +=
            memchr::memchr_iter(self.line_break, &self.buffer[self.counted..self.position]).count() as u64;
        self.counted = self.position;
        self.line
    }
}
