//! ANALYZE TABLE … UPDATE HISTOGRAM and DROP HISTOGRAM. As in MySQL, most refusals are rows of the result.

use std::collections::HashSet;
use std::sync::Arc;

use varve_store::{Histogram, Note, Reservation, Table};
use varve_syntax::ast::{HistogramChange, TableName};
use varve_types::{Result, SqlType};

use super::{Session, State};
use crate::directory::Object;
use crate::listing::Listing;
use crate::{errors, maintenance};

const SERVER_IS_READ_ONLY: u16 = 1290;
/// A definition is in memory this many times over while it is committed.
const COMMITTED_COPIES: usize = 4;

/// What is said of a column or of the whole statement: what was done, or why nothing was.
type Message = std::result::Result<String, String>;

impl Session {
    pub(super) fn change_histograms(
        &mut self,
        tables: &[TableName<'_>],
        change: &HistogramChange<'_>,
        sql: &[u8],
    ) -> Result<Listing> {
        let mut seen = HashSet::new();
        if let Some(name) = change.columns.iter().find(|name| !seen.insert(name.to_lowercase())) {
            return Err(errors::duplicate_column(name));
        }
        self.transactions.commit_implicitly()?;
        self.state.instance.check_open()?;
        let refusal = |text: &str| Ok(listing("", &[Err(text.to_owned())]));
        let [name] = tables else {
            return refusal("Only one table can be specified while modifying histogram statistics.");
        };
        let _pass = match self.admit_shared_definition() {
            Ok(pass) if !self.transactions.characteristics(&self.state.settings).read_only => pass,
            Err(error) if error.code() != SERVER_IS_READ_ONLY => return Err(error),
            _ => return refusal("The server is in read-only mode."),
        };
        let state = &self.state;
        let database = state.or_current(name.database.as_deref())?;
        let messages = match check_table(database, name, state) {
            Ok(()) => state.store().blocking(|| apply(name, change, sql, state))?,
            Err(text) => vec![Err(text)],
        };
        Ok(listing(&format!("{database}.{}", name.name), &messages))
    }
}

fn listing(table: &str, messages: &[Message]) -> Listing {
    let mut listing = Listing::of_text(&maintenance::HEADINGS);
    for message in messages {
        let (Ok(text) | Err(text)) = message;
        listing.push(&[&table, &"histogram", &if message.is_ok() { "status" } else { "Error" }, text]);
    }
    listing
}

fn check_table(database: &str, name: &TableName<'_>, state: &State) -> std::result::Result<(), String> {
    let found = state.check_locked(database, &name.name, &name.name, false).and(Object::named(name, state));
    let kind = match found.map_err(|error| error.message().to_owned())? {
        Object::Table(_) if state.is_temporary_name(name) => "temporary table",
        Object::Table(_) => return Ok(()),
        Object::View(_) | Object::System(_) => "view",
    };
    Err(format!("Cannot create histogram statistics for a {kind}."))
}

/// Gives a message for each column, in order of name.
fn apply(
    name: &TableName<'_>,
    change: &HistogramChange<'_>,
    sql: &[u8],
    state: &State,
) -> Result<Vec<Message>> {
    let (_user, table) = maintenance::hold(name, state)?;
    let mut job = Job { table: &table, state, changes: Vec::new(), memory: state.reservation() };
    let mut messages = Vec::new();
    for column in &change.columns {
        messages.push(match change.buckets {
            Some(buckets) => job.update(column, buckets)?,
            None => (&**column, job.remove(column)),
        });
    }
    if !job.changes.is_empty() {
        let note = if change.is_logged { state.statement_note(sql)? } else { Note::default() };
        state.store().set_histograms(&table, &job.changes, &note)?;
    }
    messages.sort();
    Ok(messages.into_iter().map(|(_, message)| message).collect())
}

struct Job<'a> {
    table: &'a Table,
    state: &'a State,
    changes: Vec<(usize, Option<Arc<Histogram>>)>,
    memory: Reservation,
}

impl<'a> Job<'a> {
    /// Also gives the name as the message spells it.
    fn update(&mut self, name: &'a str, buckets: u32) -> Result<(&'a str, Message)> {
        let def = self.table.def();
        let refusal = |reason: &str| Ok((name, Err(format!("The column '{name}' {reason}."))));
        let at = match def.column_position(name) {
            None => return refusal("does not exist"),
            Some(at) if def.columns[at].ty == SqlType::Json => {
                return refusal("has an unsupported data type");
            }
            Some(at) if def.is_unique_column(at) => {
                return refusal("is covered by a single-part unique index");
            }
            Some(at) => at,
        };
        let histogram =
            self.state.store().build_histogram(self.table, at, buckets, &self.state.connection.signal)?;
        self.memory.grow(COMMITTED_COPIES * histogram.stored_bytes())?;
        self.changes.push((at, Some(Arc::new(histogram))));
        let name = &def.columns[at].name;
        Ok((name, Ok(format!("Histogram statistics created for column '{name}'."))))
    }

    fn remove(&mut self, name: &str) -> Message {
        let def = self.table.def();
        let at = def.column_position(name).filter(|&at| !def.columns[at].histogram.is_empty());
        self.changes
            .push((at.ok_or_else(|| format!("No histogram statistics found for column '{name}'."))?, None));
        Ok(format!("Histogram statistics removed for column '{name}'."))
    }
}
