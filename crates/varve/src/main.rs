//! The `varve` command.

mod check;
mod connect;
mod log_server;
mod plan;
mod running;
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
    /// Predict what each compaction strategy would cost for some data
    Plan(plan::Arguments),
    /// Verify the files, tables and indexes of a data folder
    Check(check::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::LogServer(arguments) => log_server::run(arguments),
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
