//! One benchmark of one server: its own database, its steps, and the notes on where it ran.

use std::collections::BTreeMap;
use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use varve_types::meter::{Meter, Unit};
use varve_wire::Endpoint;

use crate::client::{Client, Protocol};
use crate::error::{Error, Result};
use crate::process::{self, ServerProcess};
use crate::results::{LONGEST_NAME_BYTES, Results, Shape, Step};
use crate::runner::{self, Actor, Group, Operation};
use crate::{host, workload};

const DATABASE_PREFIX: &str = "varve_bench_";
/// For a MySQL server's first answers. A step's statements may take as long as they need.
const FIRST_TIMEOUT: Duration = Duration::from_secs(10);
/// Those that decide speed or durability, for whichever servers have them.
const SETTINGS: &str = "default_storage_engine log_bin sync_binlog binlog_format transaction_isolation tx_isolation \
    collation_server varve_memory varve_durability innodb_buffer_pool_size innodb_flush_log_at_trx_commit innodb_flush_method \
    innodb_redo_log_capacity innodb_log_file_size innodb_io_capacity innodb_doublewrite rocksdb_block_cache_size \
    rocksdb_flush_log_at_trx_commit rocksdb_use_direct_reads rocksdb_default_cf_options rpl_semi_sync_source_enabled \
    shared_buffers synchronous_commit fsync wal_level wal_compression max_wal_size default_transaction_isolation";

pub struct Plan {
    pub endpoint: Endpoint,
    pub protocol: Protocol,
    /// By default, what the server says that it is.
    pub label: Option<String>,
    pub shape: Shape,
    /// Each timed step runs with each of these counts, and loads with the last.
    pub clients: Vec<usize>,
    pub step_time: Duration,
    /// The timed steps to run, or none for all. Loads always run.
    pub steps: Vec<String>,
    pub repeats: u32,
    /// By default, that of whatever listens on the port, if the server is on this host.
    pub pid: Option<u32>,
}

/// One repeat, as a workload sees it.
pub(crate) struct Session<'a> {
    pub plan: &'a Plan,
    database: String,
    process: Option<&'a ServerProcess>,
    meter: &'a Meter,
    tell: &'a dyn Fn(&Step),
    steps: Vec<Step>,
    /// How many have been timed, of how many.
    progress: (u64, u64),
    /// Every server gets the same statements.
    seeds: Rng,
}

/// `tell` hears of each step as it ends.
pub fn run(plan: &Plan, meter: &Meter, tell: &dyn Fn(&Step)) -> Result<Results> {
    let timed_steps = workload::check(plan)?;
    if plan.label.as_ref().is_some_and(|label| label.is_empty() || label.len() > LONGEST_NAME_BYTES) {
        return Err(Error::Refused(format!("a label must have from 1 to {LONGEST_NAME_BYTES} bytes")));
    }
    if let Some(pid) = plan.pid.filter(|&pid| !process::exists(pid)) {
        return Err(Error::Refused(format!("there is no process {pid} on this host")));
    }
    let connect = || Client::connect(&plan.endpoint, plan.protocol, None, false);
    let mut notes = BTreeMap::new();
    let impatient = Endpoint { timeout: Some(FIRST_TIMEOUT), ..plan.endpoint.clone() };
    let (name, data) =
        describe_server(&mut Client::connect(&impatient, plan.protocol, None, false)?, &mut notes)?;
    let mut addresses = (plan.endpoint.host.as_str(), plan.endpoint.port).to_socket_addrs()?;
    let is_local = addresses.any(|address| address.ip().is_loopback());
    let pid = plan.pid.or_else(|| is_local.then(|| process::listener(plan.endpoint.port)).flatten());
    let process = pid.map(|pid| ServerProcess { pid, data: Some(data).filter(|it| it.is_dir()) });
    host::describe(&mut notes);
    if let Some(process) = &process {
        process.describe(&mut notes);
    }
    let file_system = process.as_ref().and_then(|it| host::file_system(it.data.as_deref()?));
    notes.extend(file_system.map(|it| ("File system".into(), it)));
    notes.insert("Server's host".into(), if process.is_some() { "this one" } else { "unknown" }.into());

    let mut steps = Vec::new();
    for repeat in 0..plan.repeats {
        // CREATE fails rather than take over a database that exists.
        let database = format!("{DATABASE_PREFIX}{:016x}", fastrand::u64(..));
        connect()?
            .query(&format!("CREATE DATABASE {database}"))
            .map_err(|error| error.within("making its database"))?;
        let (process, seeds) = (process.as_ref(), Rng::with_seed(repeat.into()));
        let mut session = Session {
            plan,
            database,
            process,
            meter,
            tell,
            steps: Vec::new(),
            progress: (0, timed_steps),
            seeds,
        };
        let outcome = workload::run(&mut session);
        let dropped =
            connect().and_then(|mut client| client.query(&format!("DROP DATABASE {}", session.database)));
        match (outcome, dropped) {
            (outcome, Ok(_)) => outcome?,
            (outcome, Err(error)) => {
                let cause = outcome.err().unwrap_or(error);
                return Err(Error::Refused(format!(
                    "{cause}. The database {} is left, and can be dropped",
                    session.database
                )));
            }
        }
        steps.append(&mut session.steps);
    }
    Ok(Results { label: plan.label.clone().unwrap_or(name), shape: plan.shape.clone(), notes, steps })
}

/// Gives its name and its data folder.
fn describe_server(client: &mut Client, notes: &mut BTreeMap<String, String>) -> Result<(String, PathBuf)> {
    let version = client
        .value(client.either("SELECT CONCAT(VERSION(), ', ', @@version_comment)", "SELECT version()"))?;
    let rows = client.rows(client.either("SHOW GLOBAL VARIABLES", "SHOW ALL"))?;
    let settings: BTreeMap<_, _> =
        rows.iter().filter_map(|row| Some((row.first()?.as_str(), row.get(1)?.clone()))).collect();
    let is_rocksdb =
        settings.get("default_storage_engine").is_some_and(|it| it.eq_ignore_ascii_case("rocksdb"));
    let name =
        ["Varve", "MariaDB", "PostgreSQL"].into_iter().find(|name| version.contains(name)).unwrap_or("MySQL");
    // Varve takes InnoDB's settings and has no use for them.
    let applies = |setting: &&str| !setting.starts_with("innodb") || !(is_rocksdb || name == "Varve");
    notes.extend(
        SETTINGS.split(' ').filter(applies).filter_map(|it| Some((it.into(), settings.get(it)?.clone()))),
    );
    notes.insert("Server".into(), version);
    if client.protocol == Protocol::Mysql {
        let cipher = client.rows("SHOW SESSION STATUS LIKE 'Ssl_version'")?.concat().pop();
        notes.extend(cipher.filter(|it| !it.is_empty()).map(|it| ("TLS".into(), it)));
    }
    let data = settings.get("datadir").or(settings.get("data_directory")).cloned().unwrap_or_default();
    Ok((if is_rocksdb { "MyRocks" } else { name }.into(), data.into()))
}

impl Session<'_> {
    /// For work that is not measured.
    pub fn connect(&self) -> Result<Client> {
        Client::connect(
            &self.plan.endpoint,
            self.plan.protocol,
            Some(&self.database),
            self.plan.shape.is_prepared,
        )
    }

    /// Runs until `operation` has no more to do, which is after `total` operations.
    pub fn load(&mut self, name: &str, total: u64, operation: Operation<'_>) -> Result<()> {
        let (meter, clients) = (self.meter, self.plan.clients.last().copied().unwrap_or(1));
        meter.begin("loading", Unit::Items("rows"), total);
        let operation =
            &|actor: &mut Actor| operation(actor).inspect(|done| meter.advance(done.unwrap_or(0)));
        self.measure(&[Group { name: name.into(), clients, period: None, operation }], None)
    }

    /// Runs for the plan's time with each count of clients, if the plan has the step.
    pub fn time(&mut self, name: &str, operation: &(dyn Fn(&mut Actor) -> Result<()> + Sync)) -> Result<()> {
        self.time_beside(name, operation, None)
    }

    /// The same, while one more client does an operation at a period. That one is reported under the name given.
    pub fn time_beside(
        &mut self,
        name: &str,
        operation: &(dyn Fn(&mut Actor) -> Result<()> + Sync),
        other: Option<(&str, Duration, Operation<'_>)>,
    ) -> Result<()> {
        let (plan, operation) = (self.plan, &|actor: &mut Actor| operation(actor).map(|()| Some(1)));
        for &clients in
            plan.clients.iter().filter(|_| plan.steps.is_empty() || plan.steps.iter().any(|it| it == name))
        {
            self.meter.begin("measuring", Unit::Items("steps"), self.progress.1);
            self.meter.advance(self.progress.0);
            self.progress.0 += 1;
            let mut groups = vec![Group { name: name.into(), clients, period: None, operation }];
            groups.extend(other.map(|(name, period, operation)| Group {
                name: name.into(),
                clients: 1,
                period: Some(period),
                operation,
            }));
            self.measure(&groups, Some(plan.step_time))?;
        }
        Ok(())
    }

    /// The cost is charged to the first group, and all are listed under its count of clients.
    fn measure(&mut self, groups: &[Group<'_>], limit: Option<Duration>) -> Result<()> {
        let mut actors = Vec::new();
        for group in groups {
            let actor = |number| {
                Ok(Actor { client: self.connect()?, rng: self.seeds.fork(), number, text: String::new() })
            };
            actors.push((0..group.clients as u64).map(actor).collect::<Result<Vec<_>>>()?);
        }
        let before = self.process.map(ServerProcess::usage);
        let mut steps = runner::run(groups, &mut actors, limit, self.meter)
            .map_err(|error| error.within(&groups[0].name))?;
        steps[0].cost = self.process.zip(before).map(|(process, before)| process.cost_since(&before));
        for step in steps {
            self.steps.push(Step { clients: groups[0].clients, ..step });
            self.steps.last().into_iter().for_each(self.tell);
        }
        Ok(())
    }
}
