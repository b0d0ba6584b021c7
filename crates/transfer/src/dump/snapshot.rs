//! Puts every worker's connection on one snapshot, and finds the schema and the GTID set that go with it.
//!
//! A guard locks the tables' definitions before the snapshot, and lets go only when each worker has done the same. So no
//! worker ever queues behind a schema change that is waiting for another. Views, programs and new tables have no such
//! lock: they are listed before and after, and a difference starts it all again.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use varve_wire::{Client, Endpoint};

use super::journal::{Plan, Request};
use super::schema::{Listing, Schema};
use super::table::Table;
use crate::archive::ask::{self, Ask};
use crate::archive::{Context, Error, Operator, Result};

const BEGIN: &str = "START TRANSACTION WITH CONSISTENT SNAPSHOT";
/// How long Varve keeps the snapshot of a dump that has stopped.
const KEEP_SECONDS: u32 = 3600;
/// While MySQL's tables are being locked, writers wait too.
const LOCK_WAIT_SECONDS: u32 = 2;
const ATTEMPTS: u32 = 20;
const ATTEMPTS_WITHOUT_LOCK: u32 = 5;
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const TABLES_PER_QUERY: usize = 100;

/// What a snapshot is of.
#[derive(Clone, Serialize, Deserialize)]
pub struct Moment {
    pub server_version: String,
    pub gtids: Option<String>,
    /// Only Varve has one.
    handle: Option<Handle>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Handle {
    session: u32,
    /// After a restart, another session has that number.
    identity: Identity,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Identity {
    server_uuid: String,
    sequence: u64,
    gtids: String,
}

impl Identity {
    /// `None` if the server cannot share the transaction's snapshot.
    fn of(client: &mut Client) -> Result<Option<Self>> {
        let mut status =
            |name: &str| Result::<_>::Ok(client.rows(format!("SHOW STATUS LIKE '{name}'"))?.pop());
        let Some((sequence, gtids)) =
            status("Varve_snapshot_sequence")?.zip(status("Binlog_snapshot_gtid_executed")?)
        else {
            return Ok(None);
        };
        let server_uuid = client.row("SELECT @@server_uuid")?.text(0);
        Ok(Some(Self { server_uuid, sequence: sequence.number(1), gtids: gtids.text(1) }))
    }
}

impl Moment {
    pub fn can_be_joined(&self) -> bool {
        self.handle.is_some()
    }
}

pub struct Snapshot {
    /// On Varve, the idle session that others join. If it ends without a commit, the server keeps its snapshot.
    anchor: Option<Client>,
    pub readers: Vec<Client>,
}

impl Snapshot {
    pub fn take(
        endpoint: &Endpoint,
        request: &Request,
        threads: usize,
        operator: Operator<'_>,
    ) -> Result<(Self, Moment, Schema)> {
        let mut obstacle = String::new();
        for _ in 0..ATTEMPTS {
            obstacle = match Self::try_to_take(endpoint, request, threads) {
                Ok(Some(taken)) => return Ok(taken),
                Ok(None) => "the schema changed".into(),
                Err(error) if error.is_lock_conflict() || is_of_changed_schema(&error) => error.to_string(),
                Err(error) => return Err(error),
            };
            (operator.tell)(&format!("trying again for a snapshot: {obstacle}"));
            std::thread::sleep(RETRY_PAUSE);
            operator.check()?;
        }
        Err(Error::Refused(format!("no snapshot after {ATTEMPTS} attempts: {obstacle}")))
    }

    /// `None` if the schema changed meanwhile.
    fn try_to_take(
        endpoint: &Endpoint,
        request: &Request,
        threads: usize,
    ) -> Result<Option<(Self, Moment, Schema)>> {
        let mut guard = connect(endpoint)?;
        let mut readers = (0..threads).map(|_| connect_reader(endpoint)).collect::<Result<Vec<_>>>()?;
        let server_version = guard.row("SELECT VERSION()")?.text(0);
        guard.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION READ ONLY")?;
        let listing = Listing::read(&mut guard, request)?;
        let tables = listing.table_names();
        lock_definitions(&mut guard, &tables)?;

        let mut anchor = connect_reader(endpoint)?;
        anchor.run(format!("{BEGIN}, READ ONLY"))?;
        let (anchor, gtids, handle) = match Identity::of(&mut anchor)? {
            Some(identity) => {
                let session = anchor.connection_id();
                readers.iter_mut().try_for_each(|reader| reader.run(from_session(session)))?;
                (Some(anchor), Some(identity.gtids.clone()), Some(Handle { session, identity }))
            }
            None => (None, start_together(&mut anchor, &mut readers, &tables)?, None),
        };
        readers.iter_mut().try_for_each(|reader| lock_definitions(reader, &tables))?;
        if Listing::read(&mut guard, request)? != listing {
            return Ok(None);
        }
        let (schema, mut snapshot) = (listing.describe(&mut guard)?, Self { anchor, readers });
        snapshot.anchor.iter_mut().try_for_each(|anchor| hold(anchor, &tables))?;
        Ok(Some((snapshot, Moment { server_version, gtids, handle }, schema)))
    }

    /// Takes over an earlier run's snapshot, if the server still has it and its tables are as they were.
    pub fn rejoin(endpoint: &Endpoint, plan: &Plan, threads: usize) -> Result<Option<(Self, Moment)>> {
        let joined: Option<Vec<Client>> =
            (0..=threads).map(|_| join(endpoint, plan)).collect::<Result<_>>()?;
        let Some((mut readers, handle)) = joined.zip(plan.moment.handle.clone()) else { return Ok(None) };
        let mut anchor = readers.swap_remove(0);
        anchor.run(format!(
            "SET varve_snapshot_keep_seconds = {KEEP_SECONDS}; {}",
            from_session(handle.session)
        ))?;
        hold(&mut anchor, &names_of(plan))?;
        let handle = Some(Handle { session: anchor.connection_id(), ..handle });
        Ok(Some((Self { anchor: Some(anchor), readers }, Moment { handle, ..plan.moment.clone() })))
    }

    pub fn release(self) {
        if let Some(mut anchor) = self.anchor {
            // The dump is complete whatever comes of this, and a snapshot that is kept expires.
            let _released = anchor.run("COMMIT");
        }
    }
}

fn connect(endpoint: &Endpoint) -> Result<Client> {
    let mut client = ask::connect(endpoint, "ALLOW_INVALID_DATES")?;
    client.run(format!("SET lock_wait_timeout = {LOCK_WAIT_SECONDS}, sql_quote_show_create = 1"))?;
    Ok(client)
}

/// It gets each string as it is stored.
fn connect_reader(endpoint: &Endpoint) -> Result<Client> {
    let mut client = connect(endpoint)?;
    client
        .run("SET character_set_results = NULL; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")?;
    Ok(client)
}

fn from_session(session: u32) -> String {
    format!("{BEGIN} FROM SESSION {session}, READ ONLY")
}

fn names_of(plan: &Plan) -> Vec<String> {
    plan.tables.iter().map(Table::full_name).collect()
}

fn hold(anchor: &mut Client, tables: &[String]) -> Result<()> {
    lock_definitions(anchor, tables)?;
    anchor.run(format!("SET varve_snapshot_keep_seconds = {KEEP_SECONDS}"))
}

/// Another reader for the plan's snapshot. `None` if that is gone, or a table has changed since.
pub fn join(endpoint: &Endpoint, plan: &Plan) -> Result<Option<Client>> {
    let Some(handle) = &plan.moment.handle else { return Ok(None) };
    let mut client = connect_reader(endpoint)?;
    match client.run(from_session(handle.session)) {
        Err(error) if error.code().is_some() && !error.is_interruption() => return Ok(None),
        joined => joined?,
    }
    if Identity::of(&mut client)?.as_ref() != Some(&handle.identity) {
        return Ok(None);
    }
    match lock_definitions(&mut client, &names_of(plan)) {
        Err(error) if is_of_changed_schema(&error) => Ok(None),
        locked => locked.map(|()| Some(client)),
    }
}

/// Something that was listed is gone, or is not what it was.
fn is_of_changed_schema(error: &Error) -> bool {
    matches!(error.code(), Some(1049 | 1146 | 1305 | 1347 | 1360 | 1412))
}

/// Takes each table's shared metadata lock, until the transaction ends.
fn lock_definitions(client: &mut Client, tables: &[String]) -> Result<()> {
    tables.chunks(TABLES_PER_QUERY).try_for_each(|some| {
        client.run(some.iter().map(|name| format!("SELECT 1 FROM {name} LIMIT 0;")).collect::<String>())
    })
}

/// For a server that cannot share a snapshot: starts one on each reader while nothing commits to `tables`. Gives the
/// GTID set, if there is one.
fn start_together(helper: &mut Client, readers: &mut [Client], tables: &[String]) -> Result<Option<String>> {
    helper.run("COMMIT")?;
    let mut variable = |name: &str| {
        Result::<_>::Ok(
            helper.rows(format!("SHOW GLOBAL VARIABLES LIKE '{name}'"))?.pop().map(|row| row.text(1)),
        )
    };
    let has_gtids = variable("gtid_mode")?.is_some_and(|mode| mode == "ON");
    let shows_commits = has_gtids && variable("gtid_owned")?.is_some();
    let executed = |helper: &mut Client| {
        Result::<_>::Ok(helper.row("SELECT @@global.gtid_executed")?.text(0).replace('\n', ""))
    };
    let mut start = || {
        readers.iter_mut().try_for_each(|reader| reader.send_query(format!("{BEGIN}, READ ONLY")))?;
        readers.iter_mut().try_for_each(|reader| reader.response().map(drop))
    };
    for _ in (0..ATTEMPTS_WITHOUT_LOCK).filter(|_| shows_commits) {
        let before = executed(helper)?;
        start()?;
        // A transaction is visible a moment before its GTID counts as executed. Until then that is owned.
        if helper.row("SELECT @@global.gtid_owned")?.text(0).is_empty() && executed(helper)? == before {
            return Ok(Some(before));
        }
    }
    if !tables.is_empty() {
        let locks: Vec<String> = tables.iter().map(|name| format!("{name} READ")).collect();
        helper.run(format!("LOCK TABLES {}", locks.join(", "))).within("cannot pause the tables' writers")?;
    }
    start()?;
    let gtids = has_gtids.then(|| executed(helper)).transpose()?;
    helper.run("UNLOCK TABLES").map(|()| gtids)
}
