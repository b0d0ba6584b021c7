//! LOAD DATA. Each row is written, as INSERT writes one, before the next is read.
//!
//! Every error and warning that a row raises is made to name the row's line in the file.

use std::cell::Cell;
use std::time::Duration;

use varve_expr::{Context, Expr};
use varve_store::TriggerEvent::Insert as OnInsert;
use varve_store::TriggerTiming::Before;
use varve_store::{ColumnDef, Transaction};
use varve_types::{Charset, Datum, Diagnostics, Error, Result};

use super::insert::Run;
use super::write::{CHECK_FAILED, CHECK_OPTION_FAILED, unless_ignored};
use super::{Env, assign};
use crate::arena::Arena;
use crate::bind::{Insert, Load, LoadField};
use crate::errors;
use crate::files::{FileRequest, FileSource, RowReader, ServerFile};
use crate::outcome::{Info, Outcome, RowSink};
use crate::plan::{Node, Plan};
use crate::session::State;

pub(super) fn run(
    (insert, load): (&Insert<Node>, &Load),
    plan: &Plan,
    env: Env<'_, '_>,
    transaction: &mut Transaction,
    sink: &mut dyn RowSink,
) -> Result<Outcome> {
    let state = env.state;
    load.format.warn_unless_ascii(&state.diagnostics);
    let mut run = Run::new(insert, plan, None, env, transaction)?;
    let mut source = open(load, state, sink)?;
    let mut reader = RowReader::new(&mut *source, &load.format, load.fields.len(), state);
    reader.skip_lines(load.ignored_lines)?;
    let mut loader = Loader { insert, load, env, ignores: plan.ignores, number: 0, records: 0, skipped: 0 };
    let (mut arena, progress) = (Arena::new(), state.connection.signal.progress());
    progress.stage("loading rows");
    let loaded = (|| {
        while loader.read(&mut reader)? {
            env.check_interrupt()?;
            progress.advance(1);
            arena.reset();
            loader.row(&reader, &mut run, &arena)?;
        }
        Ok(())
    })();
    if let Some(id) = run.first_generated {
        state.last_insert_id.set(id);
    }
    let (Loader { records, skipped, .. }, warnings) = (loader, state.diagnostics.count());
    let info = Info::Loaded { records, deleted: run.duplicates, skipped, warnings };
    loaded.map(|()| Outcome { info: Some(info), ..Outcome::affecting(run.affected) })
}

fn open<'a>(load: &'a Load, state: &State, sink: &'a mut dyn RowSink) -> Result<Box<dyn FileSource + 'a>> {
    if !load.is_local {
        return Ok(Box::new(ServerFile::open(&load.file, &state.instance)?));
    }
    if !state.instance.settings.read().local_infile {
        return Err(errors::local_files_disabled());
    }
    let request = FileRequest {
        name: &load.file,
        max_packet_bytes: state.settings.max_allowed_packet as usize,
        timeout: Duration::from_secs(state.settings.net_read_timeout),
    };
    sink.client_file(request)?.ok_or_else(errors::local_files_disabled)
}

struct Loader<'a, 't> {
    insert: &'a Insert<Node>,
    load: &'a Load,
    env: Env<'a, 't>,
    ignores: bool,
    /// Of the present row, from one. MySQL's messages have it.
    number: u64,
    records: u64,
    skipped: u64,
}

impl<'l> Loader<'l, '_> {
    fn read(&mut self, reader: &mut RowReader<'_>) -> Result<bool> {
        self.number += 1;
        let read = reader.next_row();
        let at_fault = self.load.fields.get(reader.fields().len());
        self.place(reader).mark(at_fault.map(|field| self.subject(field)), read)
    }

    fn place(&self, reader: &RowReader<'_>) -> Place<'l> {
        let diagnostics = &self.env.state.diagnostics;
        Place { line: reader.line, diagnostics, marked: diagnostics.count().into() }
    }

    fn column(&self, position: usize) -> &'l ColumnDef {
        &self.insert.writer.table.def().columns[position]
    }

    fn subject(&self, field: &'l LoadField) -> Subject<'l> {
        match field {
            LoadField::Column { position, .. } => ("column '", &self.column(*position).name),
            LoadField::Variable(name) => ("variable '@", name),
        }
    }

    fn row(&mut self, reader: &RowReader<'_>, run: &mut Run<'l>, arena: &Arena) -> Result<()> {
        let (env, place) = (self.env, self.place(reader));
        let cx = env.context(arena);
        let (row, mut fields) = (self.insert.writer.new_row(&cx), reader.fields());
        let mut gives_auto_value = false;
        for target in &self.load.fields {
            let (field, subject) = (fields.next(), Some(self.subject(target)));
            if let Some(text) = field.flatten().filter(|text| !text.is_ascii()) {
                place.mark(subject, self.check_characters(text))?;
            }
            match target {
                LoadField::Variable(name) => {
                    let mut variables = env.state.user_variables.borrow_mut();
                    place.mark(subject, variables.set_text(name, field.flatten(), self.load.field_type))?;
                }
                LoadField::Column { position, now } => {
                    let column = self.column(*position);
                    gives_auto_value |= column.auto_increment;
                    row[*position] = match field {
                        Some(field) => place.mark(None, self.value(field, column, now, &cx))?,
                        None => place.mark(subject, self.instead_of_missing(column, now, &cx))?,
                    };
                }
            }
        }
        run.warned_of_null.clear();
        for assignment in &self.insert.assignments {
            let column = self.column(assignment.column);
            gives_auto_value |= column.auto_increment;
            place
                .mark(Some(("column '", &column.name)), run.assign(assignment, row, self.number, env, &cx))?;
        }

        let written = run.finish(row, gives_auto_value, self.number, env, &cx, arena);
        // As in MySQL, a row that fails a check is not among the records.
        let counts =
            !written.as_ref().is_err_and(|it| matches!(it.code(), CHECK_FAILED | CHECK_OPTION_FAILED));
        let is_skipped = place.mark(None, unless_ignored(written, self.ignores, &cx))?.is_none();
        self.records += u64::from(counts);
        self.skipped += u64::from(counts && is_skipped);
        if reader.has_surplus {
            let last = self.load.fields.last().map(|field| self.subject(field));
            let after = last.map(|(_, name)| ("after '", name));
            place.mark(after, cx.diagnostics.warn(errors::too_many_fields(self.number)))?;
        }
        Ok(())
    }

    /// A byte that can start no character shows that the file has another character set, so IGNORE does not cover it.
    fn check_characters(&self, text: &[u8]) -> Result<()> {
        let Some(charset) = self.load.field_type.collation().map(|it| it.charset()) else { return Ok(()) };
        let starts_none = |chunk: std::str::Utf8Chunk<'_>| matches!(chunk.invalid(), [..0xC2 | 0xF8.., ..]);
        let is_foreign = match charset {
            Charset::Utf8mb3 if text.iter().any(|&byte| byte >= 0xF0) => true,
            _ => charset.is_unicode() && text.utf8_chunks().any(starts_none),
        };
        is_foreign.then(|| varve_types::invalid_string(text, charset)).flatten().map_or(Ok(()), Err)
    }

    #[inline]
    fn value<'a>(
        &self,
        field: Option<&'a [u8]>,
        column: &ColumnDef,
        now: &'a Option<Expr>,
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        match (field, now) {
            (Some(text), _) => {
                assign::converted(Datum::Bytes(text), &self.load.field_type, column, self.number, cx)
            }
            (None, Some(now)) => assign::converted(now.eval(&[], cx)?, &now.ty, column, self.number, cx),
            _ if column.nullable || column.auto_increment || self.insert.writer.fires(Before, OnInsert) => {
                Ok(Datum::Null)
            }
            _ => {
                cx.diagnostics.warn(errors::null_field(&column.name, self.number))?;
                Ok(assign::blank(column, cx))
            }
        }
    }

    /// As in MySQL, the column gets its type's zero and not its default, unless that is NULL.
    #[cold]
    fn instead_of_missing<'a>(
        &self,
        column: &'a ColumnDef,
        now: &'a Option<Expr>,
        cx: &Context<'a>,
    ) -> Result<Datum<'a>> {
        cx.diagnostics.warn(errors::too_few_fields(self.number))?;
        let defaults_to_null =
            column.nullable && column.default.as_ref().is_none_or(|it| it.as_datum().is_null());
        match now.is_some() || column.auto_increment || defaults_to_null {
            true => self.value(None, column, now, cx),
            false => Ok(assign::blank(column, cx)),
        }
    }
}

/// The words that lead up to a name, and the name.
type Subject<'a> = (&'static str, &'a str);

/// Adds a row's place in the file to the conditions that it raises.
struct Place<'a> {
    line: u64,
    diagnostics: &'a Diagnostics,
    /// How many warnings need nothing more.
    marked: Cell<u64>,
}

impl Place<'_> {
    /// Marks the error of a step, and the warnings since the last. `subject` is for those that may name no column.
    #[inline]
    fn mark<T>(&self, subject: Option<Subject<'_>>, result: Result<T>) -> Result<T> {
        let placed = |error: &mut Error| match subject {
            Some((lead, name)) => {
                error.append(format_args!(" (line {} of the file, {lead}{name}')", self.line))
            }
            None => error.append(format_args!(" (line {} of the file)", self.line)),
        };
        let marked = self.marked.replace(self.diagnostics.count());
        if marked != self.marked.get() {
            self.diagnostics.amend_from(marked, placed);
        }
        result.map_err(|mut error| {
            placed(&mut error);
            error
        })
    }
}
