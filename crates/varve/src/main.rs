//! The `varve` command.

mod backup;
mod bench;
mod check;
mod clone;
mod cluster;
mod config;
mod connect;
mod dump;
mod examples;
mod export;
mod import;
mod load;
mod log_server;
mod logging;
mod membership;
mod plan;
mod process;
mod progress;
mod restore;
mod running;
mod scratch;
mod serve;
mod size;
mod sql;
mod variables;

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

/// As for a bad flag.
const BAD_CONFIGURATION: u8 = 2;

/// A block cache that is filled and emptied by many threads fragments glibc's heap.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// By default jemalloc keeps freed pages for ten seconds, or for ever once their thread is idle, and pads each
/// cached block with a page. Any of those takes resident memory far past the budget.
#[allow(unsafe_code)]
// SAFETY: jemalloc declares this symbol, weakly, as a pointer to a C string, and only reads it.
#[unsafe(export_name = "_rjem_malloc_conf")]
static ALLOCATOR_OPTIONS: &[u8; 64] = b"dirty_decay_ms:500,background_thread:true,cache_oblivious:false\0";

#[derive(Parser)]
#[command(name = "varve", version, about, after_help = examples::VARVE)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the database server until SIGTERM or SIGINT
    #[command(after_help = examples::SERVE)]
    Serve(serve::Arguments),
    /// Run statements, at a prompt or from a script
    #[command(after_help = examples::SQL)]
    Sql(sql::Arguments),
    /// Keep a copy of a source's binary log, acknowledge it and serve it on
    #[command(after_help = examples::LOG_SERVER)]
    LogServer(log_server::Arguments),
    /// See and steer a replica set
    #[command(after_help = examples::CLUSTER)]
    Cluster(cluster::Arguments),
    /// Write databases to a folder of SQL files, from one snapshot
    #[command(after_help = examples::DUMP)]
    Dump(dump::Arguments),
    /// Load a dump, a mysqldump file or a mydumper folder
    #[command(after_help = examples::LOAD)]
    Load(load::Arguments),
    /// Add the rows of a CSV file to a table
    #[command(after_help = examples::IMPORT)]
    Import(import::Arguments),
    /// Write a table as CSV
    #[command(after_help = examples::EXPORT)]
    Export(export::Arguments),
    /// Copy a running server's files to a folder or to S3
    #[command(after_help = examples::BACKUP)]
    Backup(backup::Arguments),
    /// Make a data folder from a backup
    #[command(after_help = examples::RESTORE)]
    Restore(restore::Arguments),
    /// Measure a scratch Varve, or any MySQL or PostgreSQL server
    #[command(after_help = examples::BENCH)]
    Bench(bench::Arguments),
    /// Predict what each compaction strategy would cost for some data
    #[command(after_help = examples::PLAN)]
    Plan(plan::Arguments),
    /// Verify the files, tables and indexes of a data folder
    #[command(after_help = examples::CHECK)]
    Check(check::Arguments),
    /// Print a script that makes a shell complete commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    let words = match config::with_file(Arguments::command(), std::env::args_os().collect()) {
        Ok(words) => words,
        Err(error) => {
            eprintln!("varve: {error}");
            return BAD_CONFIGURATION.into();
        }
    };
    let result = match Arguments::parse_from(words).command {
        Command::Sql(arguments) => sql::run(arguments),
        Command::Completions { shell } => print_completions(shell),
        Command::Serve(arguments) => serve::run(arguments),
        Command::LogServer(arguments) => log_server::run(arguments),
        Command::Cluster(arguments) => cluster::run(arguments),
        Command::Dump(arguments) => dump::run(arguments),
        Command::Load(arguments) => load::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Backup(arguments) => backup::run(arguments),
        Command::Restore(arguments) => restore::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Plan(arguments) => plan::run(arguments),
        Command::Check(arguments) => return check::run(&arguments),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    match logging::has_started() {
        true => tracing::error!("{error}"),
        false => eprintln!("varve: {error}"),
    }
    if error.is::<config::BadSetting>() { BAD_CONFIGURATION.into() } else { ExitCode::FAILURE }
}

fn print_completions(shell: Shell) -> Result<(), Box<dyn Error>> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "varve", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        let program = Arguments::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().unwrap().to_string();
            let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  varve ")).collect();
            assert!(!examples.is_empty(), "{command}");
            for example in examples {
                let parts = example.split(['#', '<', '>']).next().unwrap().split('"');
                let words = parts.enumerate().flat_map(|(at, part)| match at % 2 {
                    0 => part.split_whitespace().collect(),
                    _ => vec![part],
                });
                Arguments::try_parse_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
        }
    }
}
