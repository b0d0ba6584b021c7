//! OPTIMIZE, ANALYZE and CHECK TABLE. Each reports on every table in a row of its result.

use std::sync::Arc;

use varve_store::{Table, Transaction};
use varve_syntax::ast::{Maintenance, TableName};
use varve_types::Result;

use crate::listing::Listing;
use crate::session::State;

pub(crate) const HEADINGS: [&str; 4] = ["Table", "Op", "Msg_type", "Msg_text"];

pub(crate) fn run(action: Maintenance, tables: &[TableName<'_>], state: &State) -> Result<Listing> {
    state.instance.check_open()?;
    let operation = match action {
        Maintenance::Optimize => "optimize",
        Maintenance::Analyze => "analyze",
        Maintenance::Check => "check",
    };
    let mut listing = Listing::of_text(&HEADINGS);
    for name in tables {
        let qualified = format!("{}.{}", state.database_of(name)?, name.name);
        let mut report = |kind: &str, text: &str| listing.push(&[&qualified, &operation, &kind, &text]);
        match state.store().blocking(|| maintain(action, name, state)) {
            Ok(problems) if problems.is_empty() => report("status", "OK"),
            Ok(problems) => {
                problems.iter().for_each(|problem| report("Warning", problem));
                report("error", "Corrupt");
            }
            Err(error) => {
                state.connection.signal.check()?;
                report("Error", error.message());
                report("status", "Operation failed");
            }
        }
    }
    Ok(listing)
}

/// Gives the faults that it found.
fn maintain(action: Maintenance, name: &TableName<'_>, state: &State) -> Result<Vec<String>> {
    let (store, signal) = (&state.instance.store, &state.connection.signal);
    if action == Maintenance::Check && store.catalog().view(state.database_of(name)?, &name.name).is_some() {
        return Ok(Vec::new());
    }
    let (_user, table) = hold(name, state)?;
    match action {
        Maintenance::Optimize => store.compact(&table, signal).map(|()| Vec::new()),
        // The planner reads its statistics from the tree itself, but for histograms, which are asked for by name.
        Maintenance::Analyze => Ok(Vec::new()),
        Maintenance::Check => store.check(&table, signal),
    }
}

/// A table, and a transaction that keeps schema changes away from it.
pub(crate) fn hold(name: &TableName<'_>, state: &State) -> Result<(Transaction, Arc<Table>)> {
    let mut user = Transaction::new(&state.instance.store, Arc::clone(&state.connection.signal));
    user.timeouts = state.settings.lock_timeouts();
    loop {
        let table = state.table_named(name.database.as_deref(), &name.name)?;
        if user.use_table(&table)? {
            return Ok((user, table));
        }
    }
}
