//! SHOW. Each kind lists everything, and LIKE or WHERE then filters the list.

pub(crate) mod create;
mod engine;
pub(crate) mod jobs;
pub(crate) mod programs;
pub(crate) mod replication;
mod schema;
mod server;
mod view;

use std::ops::Range;

use varve_syntax::ast::{Expr, Limit, Show, ShowFilter, ShowKind, TableName};
use varve_types::{Collation, Datum, Result, Value, like};

pub(crate) use create::describe_foreign_key;
pub(crate) use server::{processes, status, variables, visible_connections};
pub(crate) use view::with_databases;

use crate::arena::Arena;
use crate::listing::Listing;
use crate::parameters::Param;
use crate::session::State;
use crate::spelling::Quote;
use crate::{bind, directory, exec};

pub(crate) fn list(show: &Show<'_>, params: &[Param<'_>], state: &State) -> Result<Listing> {
    let pattern = if let Some(ShowFilter::Like(pattern)) = &show.filter { Some(&**pattern) } else { None };
    let mut listing = everything(&show.kind, pattern, params, state)?;
    match &show.filter {
        None => {}
        Some(ShowFilter::Like(_))
            if matches!(show.kind, ShowKind::Tables { .. } | ShowKind::TableStatus { .. }) => {}
        Some(ShowFilter::Like(pattern)) => {
            let names_files = matches!(show.kind, ShowKind::Databases);
            if names_files {
                listing.columns[0].name += &format!(" ({})", String::from_utf8_lossy(pattern));
            }
            let collation = if names_files { Collation::Utf8mb4NoPadBin } else { Collation::DEFAULT };
            listing
                .rows
                .retain(|row| row[0].as_datum().with_text(|name| like(name, pattern, Some('\\'), collation)));
        }
        Some(ShowFilter::Where(condition)) => keep_where(&mut listing, condition, params, state)?,
    }
    Ok(listing.in_zone(&state.settings.time_zone))
}

/// Only the lists of tables, which can be long, apply `pattern` themselves.
fn everything(
    kind: &ShowKind<'_>,
    pattern: Option<&[u8]>,
    params: &[Param<'_>],
    state: &State,
) -> Result<Listing> {
    let table = |name: &TableName<'_>| state.table_named(name.database.as_deref(), &name.name);
    let one_row = |headings: [&str; 2], name: &str, definition: String| {
        let mut listing = Listing::of_text(&headings);
        listing.push(&[&name, &definition]);
        listing
    };
    let quote = Quote::of(state.settings.sql_mode);
    Ok(match kind {
        ShowKind::Databases => schema::databases(state)?,
        ShowKind::Tables { database, full } => schema::tables(database.as_deref(), pattern, *full, state)?,
        ShowKind::Columns { table: name, full } => schema::columns(name, *full, state)?,
        ShowKind::Index(name) => schema::indexes(name, state)?,
        ShowKind::Events { database } => schema::events(database.as_deref(), state)?,
        ShowKind::CreateTable(name) | ShowKind::CreateView(name)
            if let Some(view) = state.database_named(name.database.as_deref())?.views.get(&*name.name) =>
        {
            let def = view.def();
            let is_current = state.database.as_ref() == Some(&def.database);
            let qualified = (!is_current).then(|| view::with_databases(def, state)).flatten();
            let query = qualified.as_deref().unwrap_or(&def.query);
            let text = create::CreateView { def, query, names_database: !is_current, quote }.to_string();
            let mut listing =
                Listing::of_text(&["View", "Create View", "character_set_client", "collation_connection"]);
            listing.push(&[&def.name, &text, &def.collation.charset().name(), &def.collation.name()]);
            listing
        }
        ShowKind::CreateView(name) => {
            return Err(varve_store::wrong_object(&table(name)?.def().database, &name.name, "VIEW"));
        }
        ShowKind::CreateTable(name) => {
            let table = table(name)?;
            state.store().recover_counters(&table)?;
            let text = create::CreateTable(&table, quote, &state.settings).to_string();
            one_row(["Table", "Create Table"], &name.name, text)
        }
        ShowKind::CreateDatabase { name, if_not_exists } => {
            let def = &directory::database_named(Some(name), state)?;
            let create = create::CreateDatabase { def, if_not_exists: *if_not_exists, quote };
            one_row(["Database", "Create Database"], name, create.to_string())
        }
        ShowKind::TableStatus { database } => schema::table_status(database.as_deref(), pattern, state)?,
        ShowKind::Variables { global } => server::variables(*global, state),
        ShowKind::Status { global } => server::status(*global, state),
        ShowKind::Warnings { errors_only, limit } => {
            let mut listing = server::warnings(*errors_only, state);
            let wanted = wanted_rows(limit.as_ref(), params, state)?;
            listing.rows = listing.rows.into_iter().take(wanted.end).skip(wanted.start).collect();
            listing
        }
        ShowKind::WarningCount { errors_only } => server::warning_count(*errors_only, state),
        ShowKind::Engines => schema::engines(state)?,
        ShowKind::EngineStatus => engine::status(state),
        ShowKind::Collation => schema::collations(state)?,
        ShowKind::CharacterSet => schema::charsets(state)?,
        ShowKind::DdlJobs => jobs::list(state)?,
        ShowKind::ProcessList { full } => server::processes(*full, state),
    })
}

/// The places of the rows that a LIMIT lets through.
pub(crate) fn wanted_rows(
    limit: Option<&Limit<'_>>,
    params: &[Param<'_>],
    state: &State,
) -> Result<Range<usize>> {
    let Some(Limit { count, offset }) = limit else { return Ok(0..usize::MAX) };
    let rows = |operand| exec::row_count(state.evaluate(operand, params)?.as_datum());
    let offset = offset.as_ref().map_or(Ok(0), rows)?;
    Ok(offset..offset.saturating_add(rows(count)?))
}

fn keep_where(
    listing: &mut Listing,
    condition: &Expr<'_>,
    params: &[Param<'_>],
    state: &State,
) -> Result<()> {
    let condition = bind::over_columns(condition, &listing.columns, params, state)?;
    let (arena, params) = (Arena::new(), params.iter().map(|param| param.value).collect::<Vec<_>>());
    for row in std::mem::take(&mut listing.rows) {
        let values: Vec<Datum<'_>> = row.iter().map(Value::as_datum).collect();
        if condition.is_true(&values, &state.context(&params, &arena))? {
            listing.rows.push(row);
        }
    }
    Ok(())
}
