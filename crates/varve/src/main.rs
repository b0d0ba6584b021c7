//! The `varve` command.

mod backup;
mod bench;
mod check;
mod clone;
mod cluster;
mod connect;
mod dump;
mod export;
mod health;
mod import;
mod load;
mod log_server;
mod membership;
mod plan;
mod progress;
mod restore;
mod running;
mod scratch;
mod serve;
mod size;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the database server until SIGTERM or SIGINT
    Serve(serve::Arguments),
    /// Keep a copy of a source's binary log, acknowledge it and serve it on
    LogServer(log_server::Arguments),
    /// See and steer a replica set
    Cluster(cluster::Arguments),
    /// Write databases to a folder of SQL files, from one snapshot
    Dump(dump::Arguments),
    /// Load a dump, a mysqldump file or a mydumper folder
    Load(load::Arguments),
    /// Add the rows of a CSV file to a table
    Import(import::Arguments),
    /// Write a table as CSV
    Export(export::Arguments),
    /// Copy a running server's files to a folder or to S3
    Backup(backup::Arguments),
    /// Make a data folder from a backup
    Restore(restore::Arguments),
    /// Measure a scratch Varve, or any MySQL or PostgreSQL server
    Bench(bench::Arguments),
    /// Predict what each compaction strategy would cost for some data
    Plan(plan::Arguments),
    /// Verify the files, tables and indexes of a data folder
    Check(check::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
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
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("varve: {error}");
            ExitCode::FAILURE
        }
    }
}
