//! Prints a result as it arrives.

use std::fmt::Write as _;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;
use varve_wire::Column;

/// A table is drawn whenever this much has arrived, and its columns only widen from then on.
const PAGE_BYTES: usize = 1 << 20;
/// A longer cell spills over its column, so that it does not make every row as long.
const MAX_WIDTH: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Table,
    /// A line for each column.
    Vertical,
    /// For programs, as the `mysql` client's batch mode has it.
    Tabs {
        has_header: bool,
    },
}

/// Text that cannot steer a terminal. Bytes that are no text come in hexadecimal.
fn harmless(bytes: &[u8]) -> String {
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return bytes.iter().fold("0x".into(), |mut hex, byte| {
            write!(hex, "{byte:02X}").expect("a string takes anything");
            hex
        });
    };
    escaped(text)
}

pub(super) fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() && character != '\n' {
            true => shown.extend(character.escape_debug()),
            false => shown.push(character),
        }
    }
    shown
}

pub(super) struct Printer<'a, W> {
    layout: Layout,
    columns: &'a [Column],
    out: &'a mut W,
    names: Vec<String>,
    rows: u64,
    page: Vec<Vec<String>>,
    page_bytes: usize,
    /// Empty until the table's heading has been drawn.
    widths: Vec<usize>,
}

impl<'a, W: Write> Printer<'a, W> {
    pub fn new(layout: Layout, columns: &'a [Column], out: &'a mut W) -> Self {
        let names = columns.iter().map(|column| harmless(column.name.as_bytes())).collect();
        Self { layout, columns, out, names, rows: 0, page: Vec::new(), page_bytes: 0, widths: Vec::new() }
    }

    pub fn row(&mut self, cells: &[Option<&[u8]>]) -> io::Result<()> {
        self.rows += 1;
        let cells = cells.iter().map(|cell| cell.unwrap_or(b"NULL"));
        match self.layout {
            Layout::Tabs { has_header } => {
                if has_header && self.rows == 1 {
                    write_tabbed(self.columns.iter().map(|column| column.name.as_bytes()), self.out)?;
                }
                write_tabbed(cells, self.out)
            }
            Layout::Vertical => {
                writeln!(self.out, "{0} {1}. row {0}", "*".repeat(27), self.rows)?;
                let width = self.names.iter().map(|name| name.width()).max().unwrap_or(0);
                self.names.iter().zip(cells).try_for_each(|(name, cell)| {
                    writeln!(self.out, "{}{name}: {}", " ".repeat(width - name.width()), harmless(cell))
                })
            }
            Layout::Table => {
                let row: Vec<_> = cells.map(harmless).collect();
                self.page_bytes += row.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
                self.page.push(row);
                if self.page_bytes < PAGE_BYTES { Ok(()) } else { self.draw_page() }
            }
        }
    }

    /// Gives the number of rows.
    pub fn finish(mut self) -> io::Result<u64> {
        if self.layout == Layout::Table && self.rows > 0 {
            self.draw_page()?;
            self.draw_rule()?;
        }
        Ok(self.rows)
    }

    fn draw_page(&mut self) -> io::Result<()> {
        let (page, names, is_first) =
            (std::mem::take(&mut self.page), self.names.clone(), self.widths.is_empty());
        self.page_bytes = 0;
        self.widths.resize(names.len(), 0);
        for row in page.iter().chain([&names]) {
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.lines().map(|line| line.width().min(MAX_WIDTH)).fold(*width, usize::max);
            }
        }
        if is_first {
            self.draw_rule()?;
            self.draw_row(&names, false)?;
            self.draw_rule()?;
        }
        page.iter().try_for_each(|row| self.draw_row(row, true))
    }

    fn draw_rule(&mut self) -> io::Result<()> {
        self.widths.iter().try_for_each(|width| write!(self.out, "+{}", "-".repeat(width + 2)))?;
        writeln!(self.out, "+")
    }

    fn draw_row(&mut self, row: &[String], aligns_numbers: bool) -> io::Result<()> {
        let mut cells: Vec<_> = row.iter().map(|cell| cell.lines()).collect();
        for _ in 0..row.iter().map(|cell| cell.lines().count()).fold(1, usize::max) {
            for ((lines, width), column) in cells.iter_mut().zip(&self.widths).zip(self.columns) {
                let line = lines.next().unwrap_or_default();
                let padding = " ".repeat(width.saturating_sub(line.width()));
                match aligns_numbers && column.is_number() {
                    true => write!(self.out, "| {padding}{line} "),
                    false => write!(self.out, "| {line}{padding} "),
                }?;
            }
            writeln!(self.out, "|")?;
        }
        Ok(())
    }
}

fn write_tabbed<'a>(cells: impl Iterator<Item = &'a [u8]>, out: &mut impl Write) -> io::Result<()> {
    let mut line = Vec::new();
    for cell in cells {
        for &byte in cell {
            match b"\t\n\0\\".iter().position(|&special| special == byte) {
                Some(at) => line.extend([b'\\', b"tn0\\"[at]]),
                None => line.push(byte),
            }
        }
        line.push(b'\t');
    }
    line.pop();
    line.push(b'\n');
    out.write_all(&line)
}
