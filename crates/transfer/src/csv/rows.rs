//! The records that are data: below the header, above any footer, not empty, and of the right width.

use std::collections::VecDeque;
use std::io::BufRead;

use super::layout::Layout;
use super::quoting::{BYTE_ORDER_MARK, Header, is_marked_as_data};
use super::records::{Cell, Record, Records};
use super::table::Column;
use super::{Error, ImportOptions, Result, counted, on_line, shown};

/// How near the end a row is suspected of being a footer.
const FOOTER_REACH: usize = 3;

const TOTAL_LABELS: [&str; 10] =
    ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "somme", "totale", "totaal"];

/// What follows the label, if that is the first word or words.
fn after_total_label(text: &str) -> Option<&str> {
    TOTAL_LABELS.iter().find_map(|known| {
        let (label, rest) = text.trim().split_at_checked(known.len())?;
        let is_whole = || rest.chars().next().is_none_or(|it| it.is_whitespace() || matches!(it, ':' | '('));
        (known.eq_ignore_ascii_case(label) && is_whole()).then(|| rest.trim_start())
    })
}

pub fn starts_with_total(text: &str) -> bool {
    after_total_label(text).is_some()
}

pub struct Rows<'a, R> {
    records: Records<R>,
    layout: &'a Layout,
    options: &'a ImportOptions,
    header: Header,
    current: Record,
    ahead: VecDeque<Record>,
    /// The line and the width of the first row.
    first: Option<(u64, usize)>,
}

impl<'a, R: BufRead> Rows<'a, R> {
    pub fn new(mut records: Records<R>, layout: &'a Layout, options: &'a ImportOptions) -> Result<Self> {
        records.skip_to(layout.first_line)?;
        let header = Header::of(layout.names.iter().map(String::as_str));
        Ok(Rows {
            records,
            layout,
            options,
            header,
            current: Record::default(),
            ahead: VecDeque::new(),
            first: None,
        })
    }

    /// False after the last row.
    pub fn advance(&mut self) -> Result<bool> {
        let footer_rows = self.options.footer_rows.map(usize::from);
        let mut spare = std::mem::take(&mut self.current);
        while self.ahead.len() <= footer_rows.unwrap_or(FOOTER_REACH) && self.records.read(&mut spare)? {
            if !self.is_empty(&spare) {
                self.ahead.push_back(std::mem::take(&mut spare));
            }
        }
        let has_more = self.ahead.len() > footer_rows.unwrap_or(0);
        let Some(next) = self.ahead.pop_front_if(|_| has_more) else { return Ok(false) };
        self.current = next;
        self.check().map_err(|problem| self.with_footer_hint(on_line(self.line(), problem)))?;
        Ok(true)
    }

    pub fn line(&self) -> u64 {
        self.current.line
    }

    /// The row's cells that go into the table.
    pub fn cells(&self) -> impl Iterator<Item = (Cell<'_>, &'a Column)> {
        let targets = self.layout.targets.iter().map(Option::as_ref);
        self.current.cells().zip(targets).filter_map(|(cell, target)| Some((cell, target?)))
    }

    /// Adds to a complaint about this row how to leave it out, if it may be a footer.
    pub fn with_footer_hint(&self, mut error: Error) -> Error {
        let is_sparse = self.current.filled_cells().count() < self.layout.columns().count();
        if let Error::Line { problem, .. } | Error::Cell { problem, .. } = &mut error
            && self.is_near_the_end()
            && (is_sparse || self.total_label().is_some())
        {
            *problem +=
                &format!("; if a footer starts here, --footer-rows {} leaves it out", self.ahead.len() + 1);
        }
        error
    }

    fn is_near_the_end(&self) -> bool {
        self.options.footer_rows.is_none() && self.ahead.len() < FOOTER_REACH
    }

    /// Quotes that were put there on purpose make a cell mean just what it says.
    fn is_literal(&self, cell: Cell<'_>) -> bool {
        cell.is_quoted && !self.layout.quotes_all
    }

    fn is_empty(&self, record: &Record) -> bool {
        let is_string = |(cell, target): (_, &Option<Column>)| {
            self.is_literal(cell) && target.as_ref().is_some_and(Column::is_string)
        };
        record.filled_cells().next().is_none() && !record.cells().zip(&self.layout.targets).any(is_string)
    }

    fn total_label(&self) -> Option<&str> {
        let first = self.current.filled_cells().next().filter(|&cell| !self.is_literal(cell))?;
        // With more words it may be a name, such as Total Energies. That is taken for one if data follows.
        let may_be_name = after_total_label(first.text)?.starts_with(char::is_alphanumeric);
        let is_data = |row: &Record| {
            let mut cells = row.filled_cells();
            cells.next().is_some_and(|cell| !starts_with_total(cell.text)) && cells.next().is_some()
        };
        let is_name = may_be_name && self.ahead.iter().any(is_data);
        (!is_name && self.layout.names.len() > 1).then_some(first.text)
    }

    fn is_header(&self, is_first: bool) -> bool {
        let row = &self.current;
        let starts_a_file = |cell: Cell<'_>| !cell.is_quoted && cell.text.starts_with(BYTE_ORDER_MARK);
        let is_data = || match self.layout.quotes_all && row.filled_cells().all(|cell| cell.is_quoted) {
            // One word is little evidence, and here nothing could mark it as data.
            true => self.header.distinct_names == 1 && !is_first,
            false => is_marked_as_data(row),
        };
        self.header.is_repeated_by(row.cells().map(|cell| cell.text))
            && (row.cells().any(starts_a_file) || !is_data())
    }

    fn check(&mut self) -> Result<(), String> {
        let (names, width) = (&self.layout.names, self.current.cells().len());
        let (first_line, first_width) = *self.first.get_or_insert((self.current.line, width));
        if self.is_near_the_end()
            && let Some(label) = self.total_label()
        {
            return Err(format!(
                "{} looks like a row of totals; if it is data, pass --footer-rows 0",
                shown(label)
            ));
        }
        let is_first = first_line == self.current.line;
        if self.is_header(is_first) {
            let hint = match (is_first, self.layout.has_header) {
                (true, true) => format!("--skip-lines {} leaves out what is above it", first_line - 1),
                (true, false) => format!("--skip-lines {first_line} passes over it"),
                (false, _) => "remove it".into(),
            };
            return Err(format!(
                "this is a header among the data; {hint}. If it is data, put quotes around just one of its cells"
            ));
        }
        let is_named = |at: usize| names.get(at).is_some_and(|name| !name.trim().is_empty());
        let is_left_out =
            |at: usize| at < names.len() && (!self.layout.has_header || self.options.ignores_unknown_columns);
        let stray = self
            .current
            .cells()
            .enumerate()
            .find(|&(at, cell)| !is_named(at) && !cell.is_blank() && !is_left_out(at));
        let mismatch = |with: &str, expected: usize| {
            let hint = match expected {
                _ if width < expected => "",
                1 => "; if the file has one column, pass a --delimiter that it does not use",
                _ => "; a cell with the delimiter in it needs quotes",
            };
            Err(format!("the row has {}, and {with} {expected}{hint}", counted(width as u64, "cell")))
        };
        let origin = if self.layout.has_header { "the header has" } else { "--columns names" };
        match stray {
            Some((at, cell)) if at < names.len() => Err(format!(
                "{} is in column {}, which has no header; --ignore-unknown-columns leaves it out",
                shown(cell.text),
                at + 1
            )),
            _ if stray.is_some() || (width..names.len()).any(is_named) => mismatch(origin, names.len()),
            // Empty cells beyond the header are harmless only if every row has them. Otherwise a row has shifted.
            _ if width != first_width && width.max(first_width) > names.len() => {
                mismatch(&format!("line {first_line} has"), first_width)
            }
            _ => Ok(()),
        }
    }
}
