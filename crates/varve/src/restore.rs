//! `varve restore`.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use varve_backup::{Location, Moment, Restore, Restored, Route, Stop};
use varve_binlog::Gtid;
use varve_sql::{Config, Durability, Instance, StoreOptions};
use varve_types::meter::Meter;

use crate::backup::{Threads, describe};
use crate::process;

/// For rolling forward. Work that needs more goes on in files.
const MEMORY_BYTES: usize = 1 << 30;

#[derive(Args)]
#[command(group = ArgGroup::new("stop").requires("log"))]
pub struct Arguments {
    /// Where the backups are kept
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX")]
    from: Location,
    /// The data folder to make, which must be empty or new
    #[arg(long, value_name = "DIR", required_unless_present = "verify")]
    data: Option<PathBuf>,
    /// Restore nothing, and read and check all that the restore would need
    #[arg(long)]
    verify: bool,
    /// Which backup [default: the newest that comes before the stop]
    #[arg(long, value_name = "NAME")]
    backup: Option<String>,
    /// Roll forward through these binary log files, folders of them or log servers' folders, oldest first
    #[arg(long, value_name = "PATH", num_args = 1..)]
    log: Vec<PathBuf>,
    /// Stop just before this transaction
    #[arg(long, value_name = "GTID", group = "stop", value_parser = parse_gtid)]
    before_gtid: Option<Gtid>,
    /// Stop just after this transaction
    #[arg(long, value_name = "GTID", group = "stop", value_parser = parse_gtid)]
    after_gtid: Option<Gtid>,
    /// Stop before the first transaction of this time or later; without Z or an offset it is local
    #[arg(long, value_name = "TIME", group = "stop")]
    before_time: Option<Moment>,
    #[command(flatten)]
    threads: Threads,
}

fn parse_gtid(text: &str) -> Result<Gtid, String> {
    text.parse().map_err(|error: varve_types::Error| error.message().to_owned())
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let Arguments { from, data, verify, backup, log, before_gtid, after_gtid, before_time, threads } =
        arguments;
    let stop = before_gtid.map(Stop::BeforeGtid).or(after_gtid.map(Stop::AfterGtid));
    let stop = stop.or(before_time.map(Stop::BeforeTime)).unwrap_or(Stop::End);
    let (restore, data) = (Restore { from, backup, logs: log, stop }, data.filter(|_| !verify));
    let Restored { backup, read, route } = threads.watch(|workers| match &data {
        Some(data) => restore.run(data, workers, |route| roll_forward(data, route, workers.meter)),
        None => restore.verify(workers),
    })?;

    let mut out = std::io::stdout().lock();
    writeln!(out, "backup {}, of {}: read {}", backup.name, backup.time, describe(read))?;
    if let Some(Route { transactions, last, torn_file, .. }) = &route {
        let last = last.map(|last| format!(", the last {} of {}", last.gtid, Moment(last.micros)));
        writeln!(out, "transactions from the log: {transactions}{}", last.unwrap_or_default())?;
        if let Some(path) = torn_file {
            writeln!(out, "{} ends in the middle of a transaction, which is left out", path.display())?;
        }
    }
    let gtids = route.as_ref().map_or(&backup.gtids, |route| &route.gtids).one_line();
    match data {
        Some(data) => writeln!(out, "{} is restored, with the GTIDs '{gtids}'", data.display())?,
        None => writeln!(out, "OK: a restore would have the GTIDs '{gtids}'")?,
    }
    Ok(())
}

fn roll_forward(data: &Path, route: &Route, meter: &Meter) -> varve_backup::Result<()> {
    process::keep_files_private();
    process::raise_file_limit();
    let config = Config {
        data: data.into(),
        memory_bytes: MEMORY_BYTES,
        // What a power cut takes is applied again, and closing syncs it all.
        durability: Durability::Write,
        bind: String::new(),
        port: 0,
        socket: None,
        server_id: 1,
        require_secure_transport: false,
        secure_file_priv: None,
        slow_query_log: None,
    };
    let options = StoreOptions::new(config.memory_bytes, config.durability);
    let instance = Instance::open(config, options)?;
    let applied = varve_replication::roll_forward(&instance, meter, |executed, apply| {
        route.follow(executed, meter, apply)
    });
    applied.and(instance.close().map_err(Into::into))
}
