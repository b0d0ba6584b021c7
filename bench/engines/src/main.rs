//! Runs the same work on Varve's engine and its peers, and prints Markdown. `docs/engine-performance.md` has the method.

mod amplification;
mod cgroup;
mod compare;
mod data;
mod engines;
mod proc;
mod scale;
mod soak;
mod steps;
mod table;
mod unsynced;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::worker::Launcher;

#[cfg(feature = "jemalloc")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// By default jemalloc keeps freed pages for ten seconds, or for ever once their thread is idle, and pads each
/// cached block with a page. Any of those takes resident memory far past the budget.
#[cfg(feature = "jemalloc")]
#[allow(unsafe_code)]
// SAFETY: jemalloc declares this symbol, weakly, as a pointer to a C string, and only reads it.
#[unsafe(export_name = "malloc_conf")]
static ALLOCATOR_OPTIONS: &[u8; 64] = b"dirty_decay_ms:500,background_thread:true,cache_oblivious:false\0";

/// Runs the same work on Varve's engine, RocksDB, fjall and LMDB. With no command it compares their speed.
#[derive(Parser)]
#[command(name = "bench/engines/run", bin_name = "bench/engines/run")]
struct Cli {
    /// Where to make the databases, which are removed afterwards
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/target/data"))]
    dir: PathBuf,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compare: compare::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Write and space amplification under overwrite, and comparisons for each read
    Amplification(amplification::Args),
    /// The rate, debt and memory of each second of a long overwrite
    Soak(soak::Args),
    /// What Varve's operations cost with few files and with very many
    Scale(scale::Args),
    #[command(hide = true)]
    Worker { order: String },
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let Cli { dir, command, compare } = Cli::parse();
    let launcher = || Launcher::new(&dir);
    match command {
        None => compare::report(&compare, &launcher()?),
        Some(Command::Amplification(args)) => amplification::report(&args, &launcher()?),
        Some(Command::Soak(args)) => soak::report(&args, &launcher()?),
        Some(Command::Scale(args)) => scale::report(&args, &launcher()?),
        Some(Command::Worker { order }) => worker::serve(&order),
    }
}
