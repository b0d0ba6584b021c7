//! SELECT ... INTO OUTFILE and INTO DUMPFILE.

use std::sync::Arc;

use varve_store::ColumnDef;
use varve_types::{Charset, ColumnMeta, Datum, Level, Result, SqlType, TextSize};

use super::{Env, assign, select};
use crate::arena::Arena;
use crate::errors;
use crate::files::{FieldWriter, Format, NewFile};
use crate::outcome::{Outcome, RowSink};
use crate::plan::Select;

/// The file is written whenever this much has gathered.
const WRITE_BYTES: usize = 64 << 10;

pub(crate) struct Export {
    pub file: Vec<u8>,
    /// Absent for DUMPFILE, which has the values and nothing else.
    pub format: Option<Format>,
}

pub(super) fn run(select: &Select, export: &Export, env: Env<'_, '_>) -> Result<Outcome> {
    let (state, width, format) = (env.state, select.columns.len(), export.format.as_ref());
    let charset = format.and_then(|it| it.charset).filter(|&it| it != Charset::Binary);
    let column = |(place, meta): (usize, _)| Column::new(meta, format.map(|it| (it, place, width)), charset);
    let columns: Vec<_> = select.columns.iter().enumerate().map(column).collect();
    format.inspect(|format| format.warn_unless_ascii(&state.diagnostics));
    if columns.iter().flat_map(|it| &it.writer).any(FieldWriter::is_ambiguous) {
        state.diagnostics.push(Level::Warning, errors::ambiguous_separator());
    }
    let file = NewFile::create(&export.file, &state.instance)?;
    let mut sink = FileSink { env, columns, file, buffer: Vec::new(), arena: Arena::new(), rows: 0 };
    select::send_rows(select, env, &mut sink)?;
    let FileSink { mut file, buffer, rows, .. } = sink;
    file.write(&buffer)?;
    state.store().blocking(|| file.finish())?;
    Ok(Outcome::affecting(rows))
}

struct Column<'a> {
    meta: &'a ColumnMeta,
    writer: Option<FieldWriter<'a>>,
    /// Present if its text is converted, which is done as for a column in the file's character set.
    converted: Option<ColumnDef>,
}

impl<'a> Column<'a> {
    fn new(
        meta: &'a ColumnMeta,
        layout: Option<(&'a Format, usize, usize)>,
        charset: Option<Charset>,
    ) -> Self {
        let converted = charset.filter(|_| meta.ty.collation().is_some()).map(|charset| {
            let ty = SqlType::Text { size: TextSize::Long, collation: charset.default_collation() };
            ColumnDef::new(0, &meta.name, ty, true)
        });
        let writer = layout.map(|(format, place, width)| FieldWriter::new(format, &meta.ty, place, width));
        Self { meta, writer, converted }
    }

    #[inline]
    fn write(&self, value: Datum<'_>, out: &mut Vec<u8>) {
        let mut put = |text: &[u8]| match &self.writer {
            Some(writer) => writer.write(text, out),
            None => out.extend_from_slice(text),
        };
        match (value, &self.writer) {
            (Datum::Null, Some(writer)) => writer.write_null(out),
            (Datum::Null, None) => put(&[0]),
            _ if self.meta.style.is_plain() => value.with_text(put),
            _ => put(self.meta.style.text(value).as_bytes()),
        }
    }
}

struct FileSink<'a, 't> {
    env: Env<'a, 't>,
    columns: Vec<Column<'a>>,
    file: NewFile<'a>,
    buffer: Vec<u8>,
    arena: Arena,
    rows: u64,
}

impl RowSink for FileSink<'_, '_> {
    fn columns(&mut self, _: &Arc<[ColumnMeta]>) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, width: usize, values: &[Datum<'_>]) -> Result<()> {
        for row in values.chunks_exact(width) {
            self.rows += 1;
            self.arena.reset();
            let cx = self.env.context(&self.arena);
            for (&value, column) in row.iter().zip(&self.columns) {
                let value = match &column.converted {
                    Some(to) => assign::converted(value, &column.meta.ty, to, self.rows, &cx)?,
                    None => value,
                };
                column.write(value, &mut self.buffer);
                if self.buffer.len() >= WRITE_BYTES {
                    self.file.write(&self.buffer)?;
                    self.buffer.clear();
                }
            }
        }
        Ok(())
    }
}
