//! Adds a file's rows to a table, all of them or none.

use std::io::BufRead;
use std::path::Path;

use encoding_rs::Encoding;
use varve_types::meter::{Meter, Unit};
use varve_wire::{Client, ClientError};

use super::convention::Doubt;
use super::insert::Inserter;
use super::layout::Layout;
use super::records::{Cell, Records};
use super::rows::Rows;
use super::server::{field, texts};
use super::source::Source;
use super::table::Column;
use super::values::Values;
use super::{DateOrder, DecimalMark, Error, Result, TableName, shown};
use crate::quote;

/// Zero stays zero, in a date and under AUTO_INCREMENT, since an export may have it.
const SETTINGS: &str = "SET NAMES utf8mb4, autocommit = 0, sql_notes = 1, max_error_count = 1, \
                        foreign_key_checks = 1, unique_checks = 1, sql_select_limit = 18446744073709551615, \
                        sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO'";

/// What is `None` is found from the file.
#[derive(Default)]
pub struct ImportOptions {
    pub encoding: Option<&'static Encoding>,
    pub delimiter: Option<u8>,
    pub skip_lines: u64,
    /// For a file with no header. A column with an empty name is left out.
    pub columns: Option<Vec<String>>,
    pub ignores_unknown_columns: bool,
    pub footer_rows: Option<u8>,
    pub null: Option<String>,
    pub keeps_spaces: bool,
    pub decimal_mark: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    /// The earliest that a year of two digits can be.
    pub first_year: Option<u32>,
    pub time_zone: Option<String>,
}

/// Rows that the server has taken, in a transaction that only [`Import::commit`] keeps.
pub struct Import {
    client: Client,
    pub rows: u64,
    /// What was inferred or left out.
    pub notes: Vec<String>,
}

impl Import {
    pub fn stage(
        mut client: Client,
        table: &TableName,
        path: &Path,
        options: &ImportOptions,
        meter: &Meter,
    ) -> Result<Import> {
        client.query(SETTINGS)?;
        if let Some(zone) = &options.time_zone {
            client.query(format!("SET time_zone = {}", quote::string(zone)))?;
        }
        let columns = table.columns(&mut client)?;
        if table.property(&mut client, "ENGINE")?.as_deref() != Some("InnoDB") {
            return Err(Error::Refused(format!("{table} is a view, or a table without transactions")));
        }
        let limit = texts(&mut client, "SELECT @@max_allowed_packet")?.concat();
        let max_packet_bytes = field(&limit, 0).parse().map_err(std::io::Error::other)?;

        let mut notes = Vec::new();
        let source = Source::open(path, options.encoding, meter, &mut notes)?;
        let layout = Layout::find(&source, &columns, options, &mut notes)?;
        let file = CsvFile { source: &source, layout: &layout, options, max_packet_bytes, meter };
        let mut values = Values::new(options, &layout);
        let inserter = Inserter::new(&mut client, table, layout.columns().collect(), max_packet_bytes, meter);
        let rows = file.insert(&mut values, inserter)?;
        if meter.is_cancelled() {
            return Err(Error::Cancelled);
        }
        notes.extend(values.notes());
        Ok(Import { client, rows, notes })
    }

    /// Cannot be cancelled.
    pub fn commit(mut self, meter: &Meter) -> Result<()> {
        meter.begin("committing", Unit::Items("rows"), 0);
        meter.advance(self.rows);
        match self.client.query("COMMIT") {
            Ok(_) => Ok(()),
            // These are rolled back: a deadlock, a lock's timeout, and KILL QUERY.
            Err(error @ ClientError::Server { code: 1213 | 1205 | 1317, .. }) => Err(error.into()),
            Err(error) => Err(Error::CommitUnconfirmed(error)),
        }
    }
}

struct CsvFile<'a> {
    source: &'a Source<'a>,
    layout: &'a Layout,
    options: &'a ImportOptions,
    max_packet_bytes: usize,
    meter: &'a Meter,
}

impl CsvFile<'_> {
    fn rows(&self, stage: &'static str) -> Result<Rows<'_, impl BufRead>> {
        let Self { source, layout, .. } = self;
        self.meter.begin(stage, Unit::Bytes, source.length);
        // A byte takes two hexadecimal digits.
        let records =
            Records::new(source.text(), layout.delimiter, source.encoding, 2 * self.max_packet_bytes);
        Rows::new(records, layout, self.options)
    }

    fn insert(&self, values: &mut Values<'_>, mut inserter: Inserter<'_>) -> Result<u64> {
        let (mut rows, mut count) = (self.rows("importing")?, 0);
        let (mut literals, mut places) = (Vec::new(), Vec::new());
        while rows.advance()? {
            literals.clear();
            places.clear();
            for (cell, column) in rows.cells() {
                let start = literals.len();
                while let Err(doubt) = values.push(&mut literals, cell, column, rows.line()) {
                    match doubt {
                        Doubt::Undecided(_) if !values.has_seen_all => self.survey(values)?,
                        _ => return Err(refusal(&rows, cell, column, doubt)),
                    }
                }
                places.push(start..literals.len());
            }
            inserter.add(rows.line(), &literals, &places)?;
            count += 1;
        }
        inserter.finish().map(|()| count)
    }

    /// Reads the whole file for its evidence. Only a file with an ambiguous value pays for this.
    fn survey(&self, values: &mut Values<'_>) -> Result<()> {
        let (stage, done, total) = self.meter.read();
        let (mut rows, mut scratch) = (self.rows("looking for the file's conventions")?, Vec::new());
        while rows.advance()? {
            for (cell, column) in rows.cells().filter(|(_, column)| !column.is_string()) {
                scratch.clear();
                if let Err(doubt @ Doubt::Invalid(_)) = values.push(&mut scratch, cell, column, rows.line()) {
                    return Err(refusal(&rows, cell, column, doubt));
                }
            }
        }
        values.has_seen_all = true;
        self.meter.begin(stage.name, stage.unit, total.saturating_sub(done));
        Ok(())
    }
}

fn refusal(rows: &Rows<'_, impl BufRead>, cell: Cell<'_>, column: &Column, doubt: Doubt) -> Error {
    let error = |problem| {
        let problem = format!("{} {problem}", shown(cell.text));
        Error::Cell { line: rows.line(), column: column.name.clone(), problem }
    };
    match doubt {
        Doubt::Undecided(problem) => error(problem),
        Doubt::Invalid(problem) => rows.with_footer_hint(error(problem)),
    }
}
