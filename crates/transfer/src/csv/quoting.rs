//! What quotes say, on which an export and an import must agree.
//!
//! Quotes that a cell needs say nothing about its writer. Needless ones around every cell are a habit. Around just one
//! cell of a row, they say that the row is data, though it looks like a header or a total.

use std::collections::HashSet;

use super::formula::GUARD;
use super::layout::folded;
use super::records::{Cell, Record};
use super::values::NULL_MARK;

pub const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// Whether an import or a spreadsheet would take it for something else without them.
pub fn needs_quotes(text: &str) -> bool {
    // A spreadsheet may split at any of these.
    let splits = |byte: u8| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\r' | b'\n');
    let has_splitter = text.bytes().fold(false, |found, byte| found | splits(byte));
    let is_padded = text.trim().len() < text.len() || text.starts_with(BYTE_ORDER_MARK);
    has_splitter || is_padded || text.starts_with(GUARD) || matches!(text, "" | "NULL" | NULL_MARK)
}

fn has_needless_quotes(cell: &Cell<'_>) -> bool {
    cell.is_quoted && !needs_quotes(cell.text)
}

/// Whether the writer of these records quotes everything.
pub fn quotes_all<'a>(records: impl Iterator<Item = &'a Record> + Clone) -> bool {
    let cells = || records.clone().flat_map(Record::filled_cells);
    cells().all(|cell| cell.is_quoted) && cells().any(|cell| has_needless_quotes(&cell))
}

/// It has one cell in needless quotes, or none that could be.
pub fn is_marked_as_data(record: &Record) -> bool {
    match record.cells().filter(has_needless_quotes).count() {
        0 => record.filled_cells().all(|cell| cell.is_quoted),
        count => count == 1,
    }
}

/// The names of a file's columns, by which a second header is known.
pub struct Header {
    /// Empty for a column that has no name.
    names: Vec<String>,
    pub distinct_names: usize,
}

/// A guard makes no difference, nor do quotes that a byte-order mark has hidden from the parser.
fn letters(text: &str) -> impl Iterator<Item = char> {
    folded(text).filter(|&it| it != '"' && !GUARD.contains(it))
}

impl Header {
    pub fn of<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        // Names that are all numbers cannot be told from data.
        let has_word =
            names.clone().any(|name| !name.trim().is_empty() && name.trim().parse::<f64>().is_err());
        let names: Vec<String> = names.filter(|_| has_word).map(|name| letters(name).collect()).collect();
        let distinct_names = names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len();
        Header { names, distinct_names }
    }

    /// Whether the cells of the named columns are those names, in any order.
    pub fn is_repeated_by<'a>(&self, cells: impl Iterator<Item = &'a str>) -> bool {
        let place =
            |text| self.names.iter().position(|name| !name.is_empty() && name.chars().eq(letters(text)));
        let named = cells.zip(&self.names).filter(|(_, name)| !name.is_empty());
        let places: Option<Vec<usize>> = named.map(|(text, _)| place(text)).collect();
        places.is_some_and(|places| {
            !places.is_empty() && places.iter().collect::<HashSet<_>>().len() == self.distinct_names
        })
    }
}
