//! `varve load`: a dump into a server, in parallel and exactly once.
//!
//! Every kind of dump is a list of SQL files. They are checked first, and then one reader goes through them in order and
//! hands their rows to workers. Secondary indexes and foreign keys are added last.

mod builds;
mod deferral;
mod hatch;
mod input;
mod ledger;
mod mydumper;
mod reader;
mod script;
mod statement;
mod target;
mod truncation;
mod worker;

use std::path::PathBuf;

use varve_types::meter::Unit;
use varve_wire::{Client, Endpoint};

use crate::archive::ask::{self, Ask};
use crate::archive::threads::Crew;
use crate::archive::{Error, Operator, Result};
use input::Input;
use ledger::Ledger;
use reader::Reader;
use worker::Shared;

pub struct Options {
    pub path: PathBuf,
    /// For a file that names none.
    pub database: Option<String>,
    pub sets_gtid_purged: bool,
    pub threads: usize,
}

pub struct Summary {
    pub rows: u64,
    /// Those that earlier runs loaded.
    pub earlier_rows: u64,
    /// What the server had to say of the rows of this run.
    pub warnings: u64,
}

pub fn run(endpoint: &Endpoint, options: &Options, operator: Operator<'_>) -> Result<Summary> {
    let connect = || connect(endpoint, options);
    // A wrong password should not wait for a long file to be read.
    let (mut control, mut session) = (connect()?, connect()?);
    let input = Input::survey(options, operator)?;
    let gtids = match (options.sets_gtid_purged, &input.gtids) {
        (true, None) => return Err(Error::Refused("the dump has no GTID set for --set-gtid-purged".into())),
        (is_wanted, gtids) => gtids.as_deref().filter(|_| is_wanted),
    };
    let Some(home) = input.databases.keys().next() else {
        return Err(Error::Refused(format!("{} has no database in it", options.path.display())));
    };
    let ledger = Ledger::new(home, &input.identity);
    target::await_other_loads(&mut session, &ledger.name, operator)?;
    let is_resuming = target::is_resuming(&mut control, &input, (home, &ledger.name))?;
    target::check_engines(&mut control, &input)?;
    let mut scripts: Vec<_> = input.scripts.iter().enumerate().collect();
    if is_resuming {
        (operator.tell)("carrying on with the unfinished load");
        let complete = ledger.complete_files(&mut control)?;
        scripts.retain(|(file, script)| !(script.has_only_rows && complete.contains(file)));
    } else if let Some(gtids) = gtids {
        target::check_unexecuted(&mut control, gtids)?;
    }
    let unverified = scripts.iter().map(|(_, script)| *script).filter(|script| script.has_only_rows);
    input::verify(unverified.collect(), options.threads, operator)?;
    let (supervisor, workers) =
        (connect()?, (0..options.threads).map(|_| connect()).collect::<Result<Vec<_>>>()?);

    target::create_databases(&mut session, &input)?;
    if !is_resuming {
        ledger.create(&mut session)?;
    }
    operator.meter.begin("loading", Unit::Bytes, scripts.iter().map(|(_, script)| script.bytes).sum());
    let (crew, mut refusals) = (Crew::new(operator), 0);
    let (hatch, builds, rows, warnings) = Default::default();
    let shared = Shared { crew: &crew, ledger: &ledger, hatch, builds, rows, warnings };
    let connections: Vec<u32> = workers.iter().chain([&session]).map(Client::connection_id).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| crew.run(workers, |client| worker::work(client, &shared)));
        scope.spawn(|| worker::supervise(supervisor, &connections, &shared));
        let mut reader = Reader::new(&shared, &mut session, &mut control, is_resuming);
        let loaded = scripts.iter().try_for_each(|(file, script)| reader.load(*file, script));
        crew.report(loaded.and_then(|()| reader.complete_tables()).and_then(|()| shared.hatch.close(&crew)));
        refusals = reader.refusals;
    });
    let (rows, warnings) = (shared.rows.into_inner(), shared.warnings.into_inner());
    crew.outcome()?;

    gtids.map_or(Ok(()), |gtids| target::add_purged(&mut control, gtids))?;
    let earlier_rows = ledger.rows(&mut control)?.saturating_sub(rows);
    ledger.remove(&mut control)?;
    match refusals {
        0 => Ok(Summary { rows, earlier_rows, warnings }),
        1 => Err(Error::Refused("all is loaded, but for the statement that the server refused".into())),
        count => Err(Error::Refused(format!(
            "all is loaded, but for the {count} statements that the server refused"
        ))),
    }
}

fn connect(endpoint: &Endpoint, options: &Options) -> Result<Client> {
    let mut client = ask::connect(endpoint, "NO_AUTO_VALUE_ON_ZERO")?;
    client.run("SET foreign_key_checks = 0, max_error_count = 65535")?;
    // The source may be older than this rule.
    if !client.rows("SHOW VARIABLES LIKE 'restrict_fk_on_non_standard_key'")?.is_empty() {
        client.run("SET restrict_fk_on_non_standard_key = OFF")?;
    }
    if options.sets_gtid_purged {
        client.run("SET sql_log_bin = 0")?;
    }
    Ok(client)
}
