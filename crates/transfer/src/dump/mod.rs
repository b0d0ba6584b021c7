//! `varve dump`: databases as a folder of compressed SQL files, from one snapshot.
//!
//! Workers cut each table into chunks by key as they go, and a journal lists what is safely on disk. A later run
//! trusts those chunks if it can join the same snapshot. Otherwise it keeps only those that the new one has too.

mod accounts;
mod folder;
mod journal;
mod programs;
mod queue;
mod schema;
mod snapshot;
mod table;
mod worker;

use std::path::PathBuf;

use varve_types::meter::Unit;
use varve_wire::Endpoint;

use crate::archive::manifest::{FileEntry, Format, Manifest};
use crate::archive::threads::Crew;
use crate::archive::{Error, Operator, Result};
use folder::Folder;
use journal::{Chunks, Journal, Plan};
use queue::Queue;
use snapshot::Snapshot;
use worker::{Shared, Worker};

/// Every file starts so. The mode lets each value that a table can hold back in unchanged.
const PREAMBLE: &str = "SET NAMES utf8mb4;\n\
    SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00', foreign_key_checks = 0;\n";

pub struct Options {
    pub folder: PathBuf,
    /// All of them, if it is empty.
    pub databases: Vec<String>,
    pub has_accounts: bool,
    pub threads: usize,
    /// About how much SQL goes into one file.
    pub chunk_bytes: u64,
}

pub struct Summary {
    pub tables: usize,
    pub rows: u64,
    pub bytes: u64,
    pub gtids: Option<String>,
}

pub fn run(endpoint: &Endpoint, options: &Options, operator: Operator<'_>) -> Result<Summary> {
    let folder = Folder::claim(&options.folder)?;
    let mut databases = options.databases.clone();
    databases.sort();
    databases.dedup();
    let request = journal::Request { databases, has_accounts: options.has_accounts };
    let earlier = journal::read(&folder)?;
    if earlier.as_ref().is_some_and(|(plan, _)| plan.request != request) {
        return Err(Error::Refused(format!(
            "{} holds an unfinished dump of something else. Repeat its command, or remove it",
            options.folder.display()
        )));
    }
    let (mut snapshot, plan, chunks) =
        start(endpoint, (request, earlier), options.threads, &folder, operator)
            .inspect_err(|_| folder.give_up())?;
    let journal = Journal::begin(&folder, &plan, chunks)?;

    let queue = Queue::new(&plan.tables, &journal.chunks());
    let is_settled = |chunk: &&journal::Chunk| !chunk.is_of_earlier_snapshot;
    let rows_done: u64 = journal.chunks().values().filter(is_settled).map(journal::Chunk::rows).sum();
    let rows: u64 = plan.tables.iter().map(|table| table.estimated_rows).sum();
    operator.meter.begin("dumping", Unit::Items("rows"), rows.saturating_sub(rows_done));
    let (crew, chunk_bytes) = (Crew::new(operator), options.chunk_bytes);
    let shared =
        Shared { endpoint, plan: &plan, folder: &folder, journal: &journal, queue, crew: &crew, chunk_bytes };
    crew.run(std::mem::take(&mut snapshot.readers), |client| Worker::new(client, &shared).run());
    crew.outcome()?;

    let mut files: Vec<FileEntry> = plan.definitions.clone();
    files.extend(journal.chunks().values().flat_map(journal::Chunk::files).cloned());
    files.sort_by(|a, b| a.name.cmp(&b.name));
    let summary = Summary {
        tables: plan.tables.len(),
        rows: files.iter().filter_map(|file| file.rows).sum(),
        bytes: files.iter().map(|file| file.bytes).sum(),
        gtids: plan.moment.gtids.clone(),
    };
    folder.complete(&Manifest {
        format: Format::current(),
        server_version: plan.moment.server_version,
        gtid_executed: plan.moment.gtids,
        databases: plan.databases,
        files,
    })?;
    snapshot.release();
    Ok(summary)
}

/// Gets a snapshot, and decides what is left of an earlier run's work.
fn start(
    endpoint: &Endpoint,
    (request, earlier): (journal::Request, Option<(Plan, Chunks)>),
    threads: usize,
    folder: &Folder,
    operator: Operator<'_>,
) -> Result<(Snapshot, Plan, Chunks)> {
    if let Some((plan, chunks)) = &earlier
        && folder.has_all(&plan.definitions)?
        && let Some((snapshot, moment)) = Snapshot::rejoin(endpoint, plan, threads)?
    {
        (operator.tell)("carrying on with the unfinished dump, from the same snapshot");
        return Ok((snapshot, Plan { moment, ..plan.clone() }, chunks.clone()));
    }
    let (snapshot, moment, schema) = Snapshot::take(endpoint, &request, threads, operator)?;
    schema.notes.iter().for_each(|note| (operator.tell)(note));
    let chunks = earlier.map_or_else(Chunks::new, |(plan, mut chunks)| {
        (operator.tell)(
            "the unfinished dump's snapshot is gone or its tables have changed, so its rows are read again from a \
             new one. Files that would come out the same are kept",
        );
        chunks.retain(|&(at, _), _| schema.tables.get(at).is_some_and(|table| table.is_like(&plan.tables[at])));
        chunks.values_mut().for_each(|chunk| chunk.is_of_earlier_snapshot = true);
        chunks
    });
    let definitions = schema.scripts.iter().map(|(name, sql)| folder.write_script(name, sql));
    let (definitions, databases, tables) =
        (definitions.collect::<Result<_>>()?, schema.databases, schema.tables);
    Ok((
        snapshot,
        Plan { format: Format::current(), request, moment, databases, tables, definitions },
        chunks,
    ))
}
