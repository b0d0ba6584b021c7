//! Gives a query's rows to the client, to variables or to a file.

use varve_types::{Datum, Level, Result};

use super::{ALL, Env, export, limit_of, operators, produce};
use crate::connection::Counter;
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::plan::Select;

#[inline]
pub(super) fn run(select: &Select, env: Env<'_, '_>, sink: &mut dyn RowSink) -> Result<Outcome> {
    match &select.export {
        Some(export) => export::run(select, export, env),
        None if select.into.is_empty() => send_rows(select, env, sink),
        None => into_variables(select, env),
    }
}

#[inline]
pub(super) fn send_rows(select: &Select, env: Env<'_, '_>, sink: &mut dyn RowSink) -> Result<Outcome> {
    let (columns, width) = (&select.columns, select.columns.len());
    let mut has_columns = false;
    // The columns wait for the first row, so that an early error is all that the client gets.
    let mut send = |rows: &[Datum<'_>]| {
        if !std::mem::replace(&mut has_columns, true) {
            sink.columns(columns)?;
        }
        env.state.connection.counters.add_many(Counter::RowsSent, rows.len() / width);
        if rows.is_empty() { Ok(()) } else { sink.rows(width, rows) }
    };
    let mut found = 0;
    let wanted = if select.has_limit || env.state.programs.are_running() {
        ALL
    } else {
        usize::try_from(env.state.settings.sql_select_limit).unwrap_or(ALL)
    };
    if select.counts_all_rows {
        let (offset, count) =
            select.counted_limit.as_ref().map_or(Ok((0, wanted)), |limit| limit_of(limit, env))?;
        produce(&select.rows, ALL, env, &mut |batch| {
            let rows = batch.len() / width;
            let [start, end] =
                [offset, offset.saturating_add(count)].map(|at| at.saturating_sub(found).min(rows) * width);
            found += rows;
            if start < end { send(&batch[start..end]) } else { Ok(()) }.map(|()| true)
        })?;
    } else {
        operators::limit(&select.rows, width, 0, wanted, env, &mut |batch| {
            found += batch.len() / width;
            send(batch).map(|()| true)
        })?;
    }
    send(&[])?;
    env.state.found_rows.set(found as u64);
    Ok(Outcome::rows())
}

fn into_variables(select: &Select, env: Env<'_, '_>) -> Result<Outcome> {
    let mut found = 0;
    produce(&select.rows, 2, env, &mut |batch| {
        for row in batch.chunks_exact(select.columns.len()) {
            found += 1;
            if found > 1 {
                return Err(errors::several_rows_into());
            }
            for ((name, value), column) in select.into.iter().zip(row).zip(&*select.columns) {
                env.state.user_variables.borrow_mut().set(name, value.to_value(), column.ty)?;
            }
        }
        Ok(true)
    })?;
    if found == 0 {
        env.state.diagnostics.push(Level::Warning, errors::no_rows_into());
    }
    Ok(Outcome::affecting(found))
}
