//! Writes a table as CSV that a spreadsheet can open safely, and that an import reads back as the same table.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use varve_types::meter::{Meter, Unit};
use varve_wire::{Cells, Client};

use super::formula::{GUARD, needs_guard};
use super::quoting::{BYTE_ORDER_MARK, Header, needs_quotes};
use super::rows::starts_with_total;
use super::server::patiently;
use super::table::{Column, Kind};
use super::values::NULL_MARK;
use super::{Error, Result, TableName, failed_to};
use crate::quote;

const BUFFER_BYTES: usize = 256 << 10;

/// No default of the server's may cut the result short, and a slow reader of the output is no reason to hang up.
const SETTINGS: &str = "SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00', max_execution_time = 0, \
                        sql_select_limit = 18446744073709551615, net_write_timeout = 86400, \
                        transaction_isolation = 'REPEATABLE-READ'";

pub enum Destination<'a> {
    StandardOutput,
    /// It appears only when it is complete.
    File {
        path: &'a Path,
        may_overwrite: bool,
    },
}

/// Gives the number of rows.
pub fn export(
    mut client: Client,
    table: &TableName,
    destination: Destination<'_>,
    is_raw: bool,
    meter: &Meter,
) -> Result<u64> {
    let Destination::File { path, may_overwrite } = destination else {
        return write_table(&mut client, table, &mut io::stdout().lock(), is_raw, meter);
    };
    let refusal = |problem| Err(Error::Refused(format!("{} {problem}", path.display())));
    match fs::symlink_metadata(path) {
        Ok(found) if !found.is_file() => return refusal("exists, and is not a plain file"),
        Ok(_) if !may_overwrite => return refusal("exists; --overwrite replaces it"),
        _ => {}
    }
    let failed = failed_to(format!("write {}", path.display()));
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A file that was private stays so.
    let mode = fs::metadata(path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut names = tempfile::Builder::new();
    let mut partial =
        names.prefix(".varve-export-").permissions(mode).tempfile_in(folder).map_err(&failed)?;
    let rows = write_table(&mut client, table, partial.as_file_mut(), is_raw, meter)?;
    partial.as_file().sync_all().map_err(&failed)?;
    let placed = if may_overwrite { partial.persist(path) } else { partial.persist_noclobber(path) };
    placed.map_err(|refused| failed(refused.error))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(&failed)?;
    Ok(rows)
}

fn write_table(
    client: &mut Client,
    table: &TableName,
    out: &mut dyn Write,
    is_raw: bool,
    meter: &Meter,
) -> Result<u64> {
    client.query(SETTINGS)?;
    // Using the table in a transaction keeps its columns as they are.
    client.query("START TRANSACTION READ ONLY")?;
    client.query(format!("SELECT 1 FROM {} LIMIT 1", table.sql()))?;
    let columns = table.columns(client)?;
    let key: Vec<_> = table.primary_key(client)?.iter().map(|name| quote::identifier(name)).collect();
    let estimate = table.property(client, "TABLE_ROWS")?.and_then(|rows| rows.parse().ok());
    meter.begin("exporting", Unit::Items("rows"), estimate.unwrap_or(0));

    let list = columns.iter().map(selected).collect::<Vec<_>>().join(", ");
    let order = if key.is_empty() { String::new() } else { format!(" ORDER BY {}", key.join(", ")) };
    client.start_query(format!("SELECT {list} FROM {}{order}", table.sql()))?;
    let header = Header::of(columns.iter().map(|column| column.name.as_str()));
    let (mut writer, mut rows) = (Writer { out: Vec::new(), is_raw, header, places: Vec::new() }, 0);
    writer.header(&columns);
    loop {
        let row = patiently(client, meter, |client| client.next_row(|cells| writer.row(cells, &columns)))?;
        let is_over = row.transpose()?.is_none();
        if is_over || writer.out.len() >= BUFFER_BYTES {
            out.write_all(&writer.out).and_then(|()| out.flush()).map_err(failed_to("write the rows"))?;
            writer.out.clear();
        }
        if is_over {
            return Ok(rows);
        }
        rows += 1;
        meter.advance(1);
    }
}

fn selected(column: &Column) -> String {
    let name = quote::identifier(&column.name);
    match column.kind {
        // The server shows only six digits of a FLOAT.
        Kind::Float => format!("CAST({name} AS DOUBLE)"),
        Kind::Bit => format!("CAST({name} AS UNSIGNED)"),
        _ => name,
    }
}

struct Writer {
    out: Vec<u8>,
    is_raw: bool,
    header: Header,
    /// Where in `out` the cells of the last row are.
    places: Vec<Range<usize>>,
}

impl Writer {
    fn header(&mut self, columns: &[Column]) {
        // Without the mark, Excel takes UTF-8 for the system's code page.
        self.push(if self.is_raw { "" } else { BYTE_ORDER_MARK });
        for column in columns {
            self.text(&column.name);
            self.push(",");
        }
        self.end_line();
    }

    fn row(&mut self, cells: Cells<'_>, columns: &[Column]) -> Result<()> {
        let mut looks_empty = true;
        self.places.clear();
        for (cell, column) in cells.zip(columns) {
            let start = self.out.len();
            if let Some(bytes) = cell? {
                self.value(bytes, column)?;
                looks_empty = looks_empty
                    && column.is_generated
                    && str::from_utf8(bytes).is_ok_and(|text| text.trim().is_empty());
            }
            self.places.push(start..self.out.len());
            self.push(",");
        }
        if looks_empty && let Some(null) = self.places.iter().find(|place| place.is_empty()) {
            self.out.splice(null.clone(), NULL_MARK.bytes());
        } else if let Some(place) = self.cell_to_mark() {
            self.out.insert(place.end, b'"');
            self.out.insert(place.start, b'"');
        }
        self.end_line();
        Ok(())
    }

    /// The cell whose quotes will say that the row is data, if it could pass for a header or a total.
    fn cell_to_mark(&self) -> Option<Range<usize>> {
        let text = |place: &Range<usize>| str::from_utf8(&self.out[place.clone()]).expect("it was text");
        let bare = self.places.iter().find(|place| !place.is_empty() && self.out[place.start] != b'"')?;
        let misleads =
            starts_with_total(text(bare)) || self.header.is_repeated_by(self.places.iter().map(text));
        misleads.then(|| bare.clone())
    }

    fn value(&mut self, bytes: &[u8], column: &Column) -> Result<()> {
        if column.kind == Kind::Binary {
            let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
            self.push("0x");
            self.out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
            return Ok(());
        }
        let text = str::from_utf8(bytes).map_err(|_| {
            Error::Refused(format!("the column {} has text that is not valid Unicode", column.name))
        })?;
        match column.kind {
            Kind::Float => self.push(shortest_float(text).as_deref().unwrap_or(text)),
            Kind::Timestamp if !text.starts_with("0000") => {
                [text, "+00:00"].iter().for_each(|it| self.push(it))
            }
            _ if column.is_number() => self.push(text),
            _ => self.text(text),
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        let is_guarded = needs_guard(text, self.is_raw);
        if !is_guarded && !needs_quotes(text) {
            return self.push(text);
        }
        self.push("\"");
        self.push(if is_guarded { GUARD } else { "" });
        for piece in text.split_inclusive('"') {
            self.push(piece);
            self.push(if piece.ends_with('"') { "\"" } else { "" });
        }
        self.push("\"");
    }

    /// In place of the last comma.
    fn end_line(&mut self) {
        self.out.pop();
        self.push("\n");
    }

    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

/// The fewest digits that a server, which reads them as a DOUBLE first, stores as the same FLOAT.
fn shortest_float(double: &str) -> Option<String> {
    let single = double.parse::<f64>().ok()? as f32;
    let short = format!("{single:?}");
    let read_back = short.parse::<f64>().ok()?;
    let is_faithful = read_back as f32 == single && read_back.abs() <= f32::MAX.into();
    is_faithful.then(|| short.trim_end_matches(".0").to_owned())
}
