//! `varve load`.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use varve_transfer::load::{self, Options};

use crate::connect::Connect;
use crate::dump::{Threads, counted, operate};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    connect: Connect,
    /// The database for a mysqldump file that names none
    #[arg(long, value_name = "NAME")]
    database: Option<String>,
    /// For starting a replica: keep the load out of the binary log, and add the dump's GTID set to gtid_purged
    #[arg(long)]
    set_gtid_purged: bool,
    #[command(flatten)]
    threads: Threads,
    /// A folder from varve dump or mydumper, or a file from mysqldump, which may be compressed with gzip or zstd
    #[arg(value_name = "DIR|FILE")]
    path: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let endpoint = arguments.connect.endpoint()?;
    let options = Options {
        path: arguments.path,
        database: arguments.database,
        sets_gtid_purged: arguments.set_gtid_purged,
        threads: arguments.threads.count(),
    };
    let summary = operate(|operator| load::run(&endpoint, &options, operator))?;
    let mut report = format!("loaded {}", counted(summary.rows, "row"));
    if summary.earlier_rows > 0 {
        report += &format!(", after {} loaded earlier", HumanCount(summary.earlier_rows));
    }
    if summary.warnings > 0 {
        report += &format!(", with {}", counted(summary.warnings, "warning"));
    }
    writeln!(io::stdout(), "{report}")?;
    Ok(())
}
