//! Finds the delimiter and the header, and matches the file's columns with the table's.
//!
//! The table's names are the evidence: the header is the row that has the most of them, under any delimiter.

use std::collections::HashSet;
use std::io::Read;

use super::formula::unguarded;
use super::quoting::quotes_all;
use super::records::{Record, Records};
use super::source::Source;
use super::table::Column;
use super::{Error, ImportOptions, Result, counted, on_line, shown};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// How far down the header may be.
const HEAD_LINES: u64 = 100;
const HEAD_BYTES: usize = 1 << 20;

pub struct Layout {
    pub delimiter: u8,
    pub first_line: u64,
    /// What the file calls each of its columns.
    pub names: Vec<String>,
    /// Where each of them goes.
    pub targets: Vec<Option<Column>>,
    /// Its writer quotes everything, so a cell's quotes say little.
    pub quotes_all: bool,
    pub has_header: bool,
}

/// One of the first records, as one delimiter cuts it.
struct Candidate {
    delimiter: u8,
    record: Record,
    next_line: u64,
}

impl Layout {
    pub fn find(
        source: &Source<'_>,
        columns: &[Column],
        options: &ImportOptions,
        notes: &mut Vec<String>,
    ) -> Result<Layout> {
        let announced = announced_delimiter(source)?;
        // Above a header, the line that announces it is left out as any title is.
        let is_announced_above_data = announced.is_some() && options.columns.is_some();
        let first_line = options.skip_lines.max(is_announced_above_data.into()).saturating_add(1);
        let known = options.delimiter.or(announced);
        let candidates = candidates(source, known, first_line)?;
        let names = Names::of(columns);
        let mut layout = match &options.columns {
            Some(given) => Layout::given(given, &candidates, known, first_line)?,
            None => Layout::under_header(&candidates, &names, options, notes)?,
        };
        layout.aim(&names, options, notes)?;
        Ok(layout)
    }

    /// The table's columns that get a value, in the file's order.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.targets.iter().flatten()
    }

    fn given(
        names: &[String],
        candidates: &[Candidate],
        known: Option<u8>,
        first_line: u64,
    ) -> Result<Layout> {
        let first_rows = candidates.chunk_by(|a, b| a.delimiter == b.delimiter).map(|rows| &rows[0]);
        let fitting: Vec<_> = first_rows.filter(|row| row.record.cells().len() == names.len()).collect();
        let delimiter = match (known, &fitting[..]) {
            (Some(delimiter), _) => delimiter,
            (None, [only]) => only.delimiter,
            _ if names.len() == 1 || candidates.is_empty() => DELIMITERS[0],
            _ => {
                let (which, cells) = (if fitting.is_empty() { "no" } else { "more than one" }, names.len());
                let problem = format!(
                    "{which} delimiter gives the {cells} cells that --columns names; pass --delimiter, or \
                     --skip-lines if this is not data"
                );
                return Err(on_line(candidates[0].record.line, problem));
            }
        };
        let rows = candidates.iter().filter(|row| row.delimiter == delimiter).map(|row| &row.record);
        let (names, quotes_all) = (names.to_vec(), quotes_all(rows));
        Ok(Layout { delimiter, first_line, names, targets: Vec::new(), quotes_all, has_header: false })
    }

    fn under_header(
        candidates: &[Candidate],
        names: &Names<'_>,
        options: &ImportOptions,
        notes: &mut Vec<String>,
    ) -> Result<Layout> {
        let score = |row: &Candidate| {
            let found = row.record.cells().filter_map(|cell| names.find(cell.text));
            found.map(|column| &column.name).collect::<HashSet<_>>().len()
        };
        // Of equals `max_by_key` takes the last, and the first delimiter should win.
        let best = candidates.iter().rev().max_by_key(|row| (score(row), std::cmp::Reverse(row.record.line)));
        let Some(best) = best.filter(|row| score(row) > 0) else {
            return Err(Error::Refused(match candidates {
                [] => "the file has no header and no rows".into(),
                _ => format!(
                    "none of the first {HEAD_LINES} lines is a header with any of the table's columns ({}); name \
                     the file's columns with --columns, and pass over a header of other names with --skip-lines",
                    names.list()
                ),
            }));
        };
        let rows = candidates.iter().filter(|row| row.delimiter == best.delimiter);
        // A title that is a column's name scores as high as a header that has no other.
        let is_titled_by_best = |row: &&Candidate| {
            let first_name = |it: &Candidate| Some(&names.find(it.record.filled_cells().next()?.text)?.name);
            best.record.filled_cells().count() == 1
                && row.record.line > best.next_line
                && first_name(row) == first_name(best)
        };
        let below = rows.clone().find(|row| row.record.line > best.record.line);
        let Candidate { delimiter, record: header, next_line } =
            below.filter(is_titled_by_best).unwrap_or(best);
        let above = rows.filter(|row| row.record.line < header.line);
        let is_set_apart = above.clone().all(|row| row.next_line < header.line);
        if let Some(row) = above.clone().find(|row| looks_like_data(&row.record, header, is_set_apart)) {
            let (line, lines_above) = (header.line, header.line - 1);
            let problem = format!(
                "this looks like data, but the header is on line {line}; --skip-lines {lines_above} leaves out what \
                 is above it"
            );
            return Err(on_line(row.record.line, problem));
        }
        if above.count() > 0 {
            let skipped = counted(header.line - 1 - options.skip_lines, "line");
            notes.push(format!("left out {skipped} above the header"));
        }
        Ok(Layout {
            delimiter: *delimiter,
            first_line: *next_line,
            names: header.cells().map(|cell| cell.text.to_owned()).collect(),
            targets: Vec::new(),
            quotes_all: quotes_all([header].into_iter()),
            has_header: true,
        })
    }

    fn aim(&mut self, names: &Names<'_>, options: &ImportOptions, notes: &mut Vec<String>) -> Result<()> {
        let origin = if self.has_header { "the header" } else { "--columns" };
        let refusal = |problem: String| Err(Error::Refused(format!("{origin} {problem}")));
        for name in &self.names {
            let target = match names.find(name) {
                Some(column) if self.columns().any(|other| other.name == column.name) => {
                    return refusal(format!(
                        "names the column {} twice; to leave one out, give it no name in --columns",
                        column.name
                    ));
                }
                Some(column) if column.is_generated => {
                    notes.push(format!("left out the column {}, which the table computes", column.name));
                    None
                }
                None if !name.trim().is_empty() && !options.ignores_unknown_columns => {
                    return refusal(format!(
                        "has {}, which is none of the table's columns ({}); --ignore-unknown-columns leaves it out",
                        shown(name),
                        names.list()
                    ));
                }
                found => found,
            };
            self.targets.push(target.cloned());
        }
        let is_missing =
            |column: &&Column| !column.is_generated && self.columns().all(|it| it.name != column.name);
        let missing: Vec<_> = names.columns.iter().filter(is_missing).collect();
        if let Some(column) = missing.iter().find(|column| !column.takes_null && !column.has_default) {
            return refusal(format!("lacks the column {}, which has no default", column.name));
        }
        if !missing.is_empty() {
            let list = missing.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ");
            notes.push(format!("not in the file, and given their defaults: {list}"));
        }
        Ok(())
    }
}

/// Whether a row above the header has as many cells as data would, and is no label with its value and no sentence.
fn looks_like_data(row: &Record, header: &Record, is_set_apart: bool) -> bool {
    let width = header.filled_cells().count();
    let is_spaced = |record: &Record| record.filled_cells().skip(1).all(|cell| cell.text.starts_with(' '));
    let is_label = row.filled_cells().next().is_some_and(|cell| cell.text.trim_end().ends_with(':'));
    let is_title = match row.filled_cells().count() {
        1 => true,
        2 if is_label => true,
        _ => is_set_apart && is_spaced(row) && !is_spaced(header),
    };
    width > 1 && row.cells().len() >= width && !is_title
}

/// That of Excel's `sep=` line.
fn announced_delimiter(source: &Source<'_>) -> Result<Option<u8>> {
    let mut start = Vec::new();
    source.text().take(16).read_to_end(&mut start)?;
    Ok(match start.strip_prefix(b"\"").unwrap_or(&start) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter @ ..=0x7F, rest @ ..]
            if matches!(rest.strip_prefix(b"\"").unwrap_or(rest), [b'\r' | b'\n', ..]) =>
        {
            Some(*delimiter)
        }
        _ => None,
    })
}

/// In order of delimiter, and then of line.
fn candidates(source: &Source<'_>, known: Option<u8>, first_line: u64) -> Result<Vec<Candidate>> {
    let mut found = Vec::new();
    for &delimiter in if known.is_some() { known.as_slice() } else { &DELIMITERS } {
        let starting_at = |line| {
            let mut records = Records::new(source.text(), delimiter, source.encoding, HEAD_BYTES);
            records.skip_to(line).map(|()| records)
        };
        let (mut records, mut bytes) = (starting_at(first_line)?, 0);
        while records.line() < first_line.saturating_add(HEAD_LINES) && bytes < HEAD_BYTES {
            let (mut record, line) = (Record::default(), records.line());
            match records.read(&mut record) {
                Ok(false) => break,
                Ok(true) if record.filled_cells().next().is_none() => {}
                Ok(true) => {
                    bytes += record.cells().map(|cell| cell.text.len() + 1).sum::<usize>();
                    found.push(Candidate { delimiter, record, next_line: records.line() });
                }
                // A title need not be CSV. If this is data, it fails again when it is read as such.
                Err(Error::Line { .. }) => records = starting_at(line + 1)?,
                Err(other) => return Err(other),
            }
        }
    }
    Ok(found)
}

struct Names<'a> {
    columns: &'a [Column],
    folded: Vec<String>,
}

impl<'a> Names<'a> {
    fn of(columns: &'a [Column]) -> Self {
        Names { columns, folded: columns.iter().map(|column| folded(&column.name).collect()).collect() }
    }

    /// `Full name` finds `full_name`, unless the table also has `fullname`.
    fn find(&self, written: &str) -> Option<&'a Column> {
        let exactly = |name: &str| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
        let written = unguarded(written);
        exactly(written).or_else(|| exactly(written.trim())).or_else(|| {
            let wanted: String = folded(written).collect();
            let mut alike = self.columns.iter().zip(&self.folded).filter(|(_, name)| **name == wanted);
            alike.next().filter(|_| !wanted.is_empty() && alike.next().is_none()).map(|(column, _)| column)
        })
    }

    fn list(&self) -> String {
        self.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

pub fn folded(name: &str) -> impl Iterator<Item = char> {
    let is_kept = |it: &char| !it.is_whitespace() && !matches!(it, '_' | '-' | '.' | '\u{FEFF}');
    name.chars().filter(is_kept).flat_map(char::to_lowercase)
}
