//! `varve dump`.

use std::error::Error;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, value_parser};
use indicatif::{HumanBytes, HumanCount};
use varve_transfer::archive::{self, Operator};
use varve_transfer::dump::{self, Options};

use crate::connect::Connect;
use crate::{progress, size};

/// More would be a burden on a server that is in use, unless they are asked for.
const MOST_DEFAULT_THREADS: usize = 8;
const LEAST_CHUNK_BYTES: usize = 1 << 10;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    connect: Connect,
    /// A folder that is new or empty, or has an unfinished dump to carry on with
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Add the accounts, with their password hashes and privileges
    #[arg(long)]
    accounts: bool,
    #[command(flatten)]
    threads: Threads,
    /// About how much SQL goes into each file
    #[arg(long, value_name = "SIZE", default_value = "32M", value_parser = size::parse_bytes)]
    chunk_size: usize,
    /// The databases to dump [default: all]
    #[arg(value_name = "DATABASE")]
    databases: Vec<String>,
}

#[derive(Args)]
pub struct Threads {
    /// How many connections work at once [default: one for each core here, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.map_or_else(|| cores().min(MOST_DEFAULT_THREADS), usize::from)
    }
}

/// Runs a dump or a load, with its progress and its notes on standard error.
pub fn operate<T>(work: impl FnOnce(Operator<'_>) -> Result<T, archive::Error>) -> Result<T, Box<dyn Error>> {
    // The work matters more than a note that nobody takes.
    let tell = &|note: &str| _ = writeln!(io::stderr(), "varve: {note}");
    match progress::watch(|meter| work(Operator { meter, tell }))? {
        Err(archive::Error::Cancelled) => Err("cancelled. The same command carries on".into()),
        result => Ok(result?),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    if arguments.chunk_size < LEAST_CHUNK_BYTES {
        return Err("--chunk-size must be at least 1K".into());
    }
    let endpoint = arguments.connect.endpoint()?;
    let options = Options {
        folder: arguments.out,
        databases: arguments.databases,
        has_accounts: arguments.accounts,
        threads: arguments.threads.count(),
        chunk_bytes: arguments.chunk_size as u64,
    };
    let summary = operate(|operator| dump::run(&endpoint, &options, operator))?;
    let (rows, tables) = (counted(summary.rows, "row"), counted(summary.tables as u64, "table"));
    writeln!(io::stdout(), "dumped {rows} of {tables}, in {}", HumanBytes(summary.bytes))?;
    if let Some(gtids) = summary.gtids {
        writeln!(io::stdout(), "GTID set: {gtids}")?;
    }
    Ok(())
}
