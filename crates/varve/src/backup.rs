//! `varve backup`.

use std::error::Error;
use std::io::Write;
use std::num::NonZero;

use clap::{ArgGroup, Args};
use indicatif::HumanBytes;
use varve_backup::{Amount, Backup, DEFAULT_THREADS, Location, Pruned, Repository, Taken, Workers};

use crate::connect::Connect;
use crate::progress;

#[derive(Args)]
// Whoever names a server expects a backup of it.
#[command(group = ArgGroup::new("upkeep").conflicts_with_all(["host", "port", "Login"]))]
pub struct Arguments {
    #[command(flatten)]
    server: Connect,
    /// Where the backups are kept; it is made if it does not exist
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX")]
    to: Location,
    #[command(flatten)]
    threads: Threads,
    /// Afterwards, remove all but the newest N backups
    #[arg(long, value_name = "N")]
    keep: Option<NonZero<usize>>,
    /// Take no backup, and only do what --keep says
    #[arg(long, group = "upkeep", requires = "keep")]
    prune: bool,
    /// Take no backup, and list those that there are
    #[arg(long, group = "upkeep", conflicts_with = "keep")]
    list: bool,
    /// Take no backup, and read and check all those that there are
    #[arg(long, group = "upkeep", conflicts_with = "keep")]
    verify: bool,
}

#[derive(Args)]
pub struct Threads {
    /// How many files to work on at once
    #[arg(long = "threads", value_name = "N", default_value_t = DEFAULT_THREADS)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    count: u16,
}

impl Threads {
    /// Shows the work's progress, and lets Ctrl-C cancel it.
    pub fn watch<T>(
        &self,
        work: impl FnOnce(Workers<'_>) -> varve_backup::Result<T>,
    ) -> Result<T, Box<dyn Error>> {
        Ok(progress::watch(|meter| work(Workers { threads: self.count, meter }))??)
    }
}

pub fn describe(Amount { files, bytes }: Amount) -> String {
    format!("{} in {files} {}", HumanBytes(bytes), if files == 1 { "file" } else { "files" })
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let (Arguments { to, threads, .. }, mut out) = (&arguments, std::io::stdout());
    let repository = if arguments.prune || arguments.list || arguments.verify {
        Repository::open(to)?
    } else {
        let server = arguments.server.endpoint()?;
        let (repository, Taken { backup, copied }) =
            threads.watch(|workers| Repository::back_up(&server, to, workers))?;
        let (size, copied) = (HumanBytes(backup.bytes), describe(copied));
        writeln!(out, "backup {} is complete: {size}, of which {copied} had to be copied", backup.name)?;
        repository
    };
    if arguments.list {
        list(&repository)?;
    } else if arguments.verify {
        let names = repository.names()?;
        let newest = names.last().ok_or_else(|| format!("{to} holds no complete backup"))?;
        let read = threads.watch(|workers| repository.verify(&names, workers))?;
        writeln!(out, "OK: backups {}, the newest {newest}, {}", names.len(), describe(read))?;
    } else if let Some(keep) = arguments.keep {
        let Pruned { backups, freed } = threads.watch(|workers| repository.prune(keep, workers))?;
        backups.iter().try_for_each(|name| writeln!(out, "removed backup {name}"))?;
        writeln!(out, "freed {}", describe(freed))?;
    }
    Ok(())
}

/// One that cannot be read does not hide the rest.
fn list(repository: &Repository) -> Result<(), Box<dyn Error>> {
    let (mut out, mut faults) = (std::io::stdout().lock(), Vec::new());
    for name in repository.names()? {
        match repository.backup(&name) {
            Ok(Backup { name, server_uuid, time, gtids, bytes }) => {
                writeln!(out, "{name}\t{time}\t{}\t{server_uuid}\t{}", HumanBytes(bytes), gtids.one_line())?
            }
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(varve_backup::Error::Faults(faults).into()) }
}
