//! `varve sql`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use clap::{Args, ValueEnum};
use signal_hook::consts::{SIGINT, SIGPIPE};
use signal_hook::iterator::Signals;
use varve_transfer::shell::{self, Layout, Shell};
use varve_wire::Endpoint;

use crate::connect::Connect;

const HISTORY_FILE: &str = ".varve_history";
const KILL_TIME: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    connect: Connect,
    /// Run these statements, in place of reading standard input
    #[arg(short, long, value_name = "SQL", allow_hyphen_values = true)]
    execute: Option<OsString>,
    /// How rows are printed [default: table to a terminal, and otherwise tabs]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The database to use
    database: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// In a grid
    Table,
    /// A line for each column
    Vertical,
    /// With tabs between values, under the columns' names
    Tabs,
    /// The same, without the names
    Values,
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let (endpoint, is_watched) = (arguments.connect.endpoint()?, io::stdout().is_terminal());
    let layout = match arguments.format.unwrap_or(if is_watched { Format::Table } else { Format::Tabs }) {
        Format::Table => Layout::Table,
        Format::Vertical => Layout::Vertical,
        Format::Tabs => Layout::Tabs { has_header: true },
        Format::Values => Layout::Tabs { has_header: false },
    };
    let client = endpoint.connect()?;
    let (id, out) = (client.connection_id(), BufWriter::new(io::stdout()));
    let mut shell = Shell::new(client, arguments.database.as_deref(), layout, out)?;
    let is_typed = arguments.execute.is_none() && io::stdin().is_terminal();
    stop_statement_at_interrupt(endpoint, id, !is_typed)?;
    let outcome = match arguments.execute {
        Some(sql) => shell.run_script(sql.as_bytes()),
        None if is_typed => {
            shell.converse(std::env::home_dir().map(|home| home.join(HISTORY_FILE)).as_deref())
        }
        None => shell.run_script(io::stdin()),
    };
    if outcome.as_ref().is_err_and(shell::has_lost_reader) {
        std::process::exit(128 + SIGPIPE);
    }
    Ok(outcome.map_err(|error| shell::describe(&error))?)
}

/// The server would not notice a client's end until the statement had ended, and committed.
fn stop_statement_at_interrupt(endpoint: Endpoint, connection_id: u32, ends_process: bool) -> io::Result<()> {
    let mut interrupts = Signals::new([SIGINT])?;
    let kill = format!("KILL {} {connection_id}", if ends_process { "CONNECTION" } else { "QUERY" });
    let endpoint = Endpoint { timeout: Some(KILL_TIME), ..endpoint };
    let watch = move || {
        for _ in &mut interrupts {
            let stopped = endpoint.connect().and_then(|mut client| client.query(&kill));
            if let Err(error) = &stopped {
                eprintln!("varve: the statement may still be running: {error}");
            }
            if ends_process || stopped.is_err() {
                std::process::exit(128 + SIGINT);
            }
        }
    };
    std::thread::Builder::new().name("interrupts".into()).spawn(watch).map(drop)
}
