//! Cuts a file into rows and fields.
//!
//! A field is *enclosed* if its first byte is the enclosure. It then lasts until an enclosure that is followed by a
//! separator or the end of the file. One row is held at a time, and its buffers serve for the next.

use std::ops::Range;

use varve_store::Reservation;
use varve_types::Result;

use super::format::{ESCAPES, Stops};
use super::input::Input;
use super::{FileSource, Format};
use crate::errors;
use crate::session::State;

/// What follows a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Field,
    Line,
    File,
}

pub(crate) struct RowReader<'a> {
    input: Input<'a>,
    format: &'a Format,
    bare_stops: Stops,
    enclosed_stops: Stops,
    /// How many fields a row should have.
    width: usize,
    /// The row's fields end to end, without their escapes and enclosures.
    text: Vec<u8>,
    /// `None` is NULL.
    fields: Vec<Option<Range<usize>>>,
    max_row_bytes: usize,
    memory: Reservation,
    /// The line of the file on which the row starts.
    pub line: u64,
    /// The row's line has more than `width` fields.
    pub has_surplus: bool,
}

impl<'a> RowReader<'a> {
    pub fn new(source: &'a mut dyn FileSource, format: &'a Format, width: usize, state: &'a State) -> Self {
        let line_break = if format.row_end() == b"\r" { b'\r' } else { b'\n' };
        Self {
            input: Input::new(source, line_break, &state.connection.signal),
            format,
            bare_stops: Stops::new([format.escape, Some(format.field_end[0]), Some(format.row_end()[0])]),
            enclosed_stops: Stops::new([format.escape, format.enclosure]),
            width,
            text: Vec::new(),
            fields: Vec::new(),
            max_row_bytes: state.settings.max_allowed_packet as usize,
            memory: state.reservation(),
            line: 1,
            has_surplus: false,
        }
    }

    /// Those of the row, which may be fewer than it should have. `None` is NULL.
    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        self.fields.iter().map(|field| field.clone().map(|range| &self.text[range]))
    }

    pub fn skip_lines(&mut self, count: u64) -> Result<()> {
        for _ in 0..count {
            match &self.format.line_end {
                _ if self.input.is_at_end()? => break,
                Some(line_end) => self.skip_past(line_end, self.true_escape())?.is_some(),
                None => self.next_row()?,
            };
        }
        Ok(())
    }

    /// Gives false at the end of the file.
    pub fn next_row(&mut self) -> Result<bool> {
        let format = self.format;
        self.text.clear();
        self.fields.clear();
        if !format.line_start.is_empty() {
            self.skip_past(&format.line_start, None)?;
        }
        self.line = self.input.line();
        let mut ending = Ending::Field;
        while ending == Ending::Field && self.fields.len() < self.width && !self.input.is_at_end()? {
            ending = self.field()?;
        }
        // As in MySQL, neither one empty field too many nor the surplus of an unfinished last line counts.
        self.has_surplus = match &format.line_end {
            Some(line_end) if ending == Ending::Field => {
                self.skip_past(line_end, self.true_escape())? == Some(true)
            }
            _ => false,
        };
        Ok(!self.fields.is_empty())
    }

    /// One that is the enclosure too escapes only itself.
    fn true_escape(&self) -> Option<u8> {
        self.format.escape.filter(|_| self.format.escape != self.format.enclosure)
    }

    /// Says whether anything came before `mark`, or gives `None` if the file has no more of them.
    fn skip_past(&mut self, mark: &[u8], escape: Option<u8>) -> Result<Option<bool>> {
        let mut has_skipped = false;
        while !self.input.eat(mark)? {
            let bytes = match *self.input.ahead(2)? {
                [] => return Ok(None),
                [first, _, ..] if Some(first) == escape => 2,
                _ => 1,
            };
            self.input.skip(bytes);
            has_skipped = true;
        }
        Ok(Some(has_skipped))
    }

    fn field(&mut self) -> Result<Ending> {
        let (format, start) = (self.format, self.text.len());
        let enclosure = match format.enclosure {
            Some(enclosure) if self.input.eat(&[enclosure])? => Some(enclosure),
            _ => None,
        };
        let mut has_null_mark = false;
        let ending = loop {
            self.copy_to_stop(enclosure.is_some())?;
            let ahead = self.input.ahead(2)?;
            let (Some(&byte), next) = (ahead.first(), ahead.get(1).copied()) else {
                // It was never closed, so it was not an enclosure.
                self.text.splice(start..start, enclosure);
                break Ending::File;
            };
            if let Some(next) = next {
                let is_doubled = next == byte && Some(byte) == enclosure.or(format.escape);
                let is_escaped = Some(byte) == self.true_escape();
                if is_doubled || is_escaped {
                    let meant = ESCAPES.iter().find(|(letter, _)| is_escaped && *letter == next);
                    self.text.push(meant.map_or(next, |(_, byte)| *byte));
                    has_null_mark |= is_escaped && next == b'N';
                    self.input.skip(2);
                    continue;
                }
            }
            let closes = Some(byte) == enclosure;
            self.input.skip(closes.into());
            if (closes || enclosure.is_none())
                && let Some(ending) = self.ending()?
            {
                break ending;
            }
            self.input.skip((!closes).into());
            self.text.push(byte);
        };
        let text = &self.text[start..];
        let is_null = (has_null_mark && text.len() == 1)
            || (format.enclosure.is_some() && enclosure.is_none() && text == b"NULL");
        self.fields.push((!is_null).then_some(start..self.text.len()));
        Ok(ending)
    }

    #[inline]
    fn copy_to_stop(&mut self, is_enclosed: bool) -> Result<()> {
        let stops = if is_enclosed { &self.enclosed_stops } else { &self.bare_stops };
        loop {
            let ahead = self.input.ahead(1)?;
            let run = stops.run(ahead);
            if self.text.len() + run.len() > self.max_row_bytes {
                return Err(errors::file_row_too_long(self.max_row_bytes));
            }
            self.text.extend_from_slice(run);
            self.memory.cover(self.text.capacity())?;
            let (copied, goes_on) = (run.len(), !run.is_empty() && run.len() == ahead.len());
            self.input.skip(copied);
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// Passes a separator, if one comes next.
    #[inline]
    fn ending(&mut self) -> Result<Option<Ending>> {
        Ok(match &self.format.line_end {
            Some(line_end) if self.input.eat(line_end)? => Some(Ending::Line),
            _ if self.input.eat(&self.format.field_end)? => Some(Ending::Field),
            _ => self.input.is_at_end()?.then_some(Ending::File),
        })
    }
}
