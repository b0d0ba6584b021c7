//! `varve serve`.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use varve_cluster::Kind;
use varve_replication::Replicator;
use varve_sql::{Config, StoreOptions};

use crate::clone::{self, Address};
use crate::connect::Login;
use crate::running::{self, Durability, Serving};
use crate::size::parse_bytes;

const MIN_MEMORY_BYTES: usize = 32 << 20;

#[derive(Args)]
#[command(mut_group("Login", |login| login.requires("clone_from")))]
pub struct Arguments {
    /// The data folder, which is made if it does not exist
    #[arg(long, value_name = "DIR", default_value = "./varve-data")]
    data: PathBuf,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1")]
    bind: String,
    /// The TCP port; with 0 the system picks one
    #[arg(long, value_name = "N", default_value_t = 3306)]
    port: u16,
    /// Listen on this Unix socket too
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// One budget for the cache, the memtables and the rest
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = parse_memory)]
    memory: usize,
    /// When a commit is acknowledged
    #[arg(long, value_enum, default_value_t = Durability::Fsync)]
    durability: Durability,
    /// How data files are read
    #[arg(long, value_enum, default_value_t = ReadMode::Buffered)]
    read_mode: ReadMode,
    /// This server's number, as @@server_id reports it
    #[arg(long, value_name = "N", default_value_t = 1)]
    server_id: u32,
    /// Admit clients only over TLS or the Unix socket
    #[arg(long)]
    require_secure_transport: bool,
    /// The one folder in which statements may read and make files [default: none]
    #[arg(long, value_name = "DIR")]
    secure_file_priv: Option<PathBuf>,
    /// Log the statements that take longer than long_query_time to this file
    #[arg(long, value_name = "FILE")]
    slow_query_log: Option<PathBuf>,
    #[command(flatten)]
    serving: Serving,
    /// If the data folder is empty or new, first copy this server into it, and then follow it as a replica
    #[arg(long, value_name = "HOST:PORT", value_parser = clone::parse_address, help_heading = "Cloning", conflicts_with = "cluster")]
    clone_from: Option<Address>,
    #[command(flatten, next_help_heading = "Cloning")]
    login: Login,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReadMode {
    /// Through the page cache
    Buffered,
    /// Past the page cache, so that --memory is the only cache
    Direct,
    /// From a memory mapping, where an I/O error ends the process
    Mmap,
}

pub fn parse_memory(text: &str) -> Result<usize, String> {
    match parse_bytes(text)? {
        ..MIN_MEMORY_BYTES => Err(format!("the server needs at least {}M", MIN_MEMORY_BYTES >> 20)),
        bytes => Ok(bytes),
    }
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    arguments.serving.log.start();
    let cloned = arguments.clone_from.map(|source| clone::prepare(source, &arguments.login, &arguments.data));
    let hold = cloned.transpose()?.flatten();
    let config = Config {
        data: arguments.data,
        memory_bytes: arguments.memory,
        durability: arguments.durability.into(),
        bind: arguments.bind,
        port: arguments.port,
        socket: arguments.socket,
        server_id: arguments.server_id,
        require_secure_transport: arguments.require_secure_transport,
        secure_file_priv: arguments.secure_file_priv,
        slow_query_log: arguments.slow_query_log,
    };
    let mut options = StoreOptions::new(config.memory_bytes, config.durability);
    options.engine.read_mode = match arguments.read_mode {
        ReadMode::Buffered => varve_sql::ReadMode::Buffered,
        ReadMode::Direct => varve_sql::ReadMode::Direct,
        ReadMode::Mmap => varve_sql::ReadMode::Mapped,
    };
    running::run((config, options), Kind::Database, arguments.serving, |instance| {
        let replicator = Replicator::start(instance)?;
        hold.into_iter().for_each(|hold| clone::hold_until_received(hold, Arc::downgrade(&replicator)));
        Ok(replicator)
    })
}
