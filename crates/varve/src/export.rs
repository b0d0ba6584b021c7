//! `varve export`.

use std::error::Error;
use std::path::PathBuf;

use clap::Args;
use varve_transfer::csv::{self, Destination, TableName};

use crate::connect::Connect;
use crate::progress;

#[derive(Args)]
pub struct Arguments {
    /// The table or view
    #[arg(value_name = "DATABASE.TABLE")]
    table: TableName,
    /// The file to write, which appears only when it is complete [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// For programs: no byte-order mark, and no guard on text that a spreadsheet would run as a formula
    #[arg(long)]
    raw: bool,
    #[command(flatten, next_help_heading = "Connection")]
    connect: Connect,
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let destination = match &arguments.out {
        Some(path) => Destination::File { path, may_overwrite: arguments.overwrite },
        None => Destination::StandardOutput,
    };
    let client = arguments.connect.endpoint()?.connect()?;
    let rows =
        progress::watch(|meter| csv::export(client, &arguments.table, destination, arguments.raw, meter))??;
    if let Some(path) = &arguments.out {
        eprintln!("Exported {} to {}", csv::counted(rows, "row"), path.display());
    }
    Ok(())
}
