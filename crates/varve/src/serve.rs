//! `varve serve`.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Args, ValueEnum};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::Signals;
use varve_server::{CertificateFiles, Keys, Listeners, Server};
use varve_sql::{Config, Instance, StoreOptions};

use crate::size::parse_bytes;

const MIN_MEMORY_BYTES: usize = 32 << 20;

#[derive(Args)]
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
    /// A PEM file with the certificate for TLS and any that it depends on [default: one made in the data folder]
    #[arg(long, value_name = "FILE", requires = "ssl_key")]
    ssl_cert: Option<PathBuf>,
    /// A PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "ssl_cert")]
    ssl_key: Option<PathBuf>,
    /// Admit clients only over TLS or the Unix socket
    #[arg(long)]
    require_secure_transport: bool,
    /// The one folder in which statements may read and make files [default: none]
    #[arg(long, value_name = "DIR")]
    secure_file_priv: Option<PathBuf>,
    /// Log the statements that take longer than long_query_time to this file
    #[arg(long, value_name = "FILE")]
    slow_query_log: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Durability {
    /// Once it is synced to disk: it survives a power cut
    Fsync,
    /// Once it is written: it survives a crash of the server, and is synced within a second
    Write,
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
    // A log that cannot be written, on a full disk perhaps, must not stop the server.
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    let mut stop_signals = catch_signals()?;
    raise_file_limit();

    let Arguments {
        data,
        bind,
        port,
        socket,
        memory,
        durability,
        read_mode,
        server_id,
        ssl_cert,
        ssl_key,
        require_secure_transport,
        secure_file_priv,
        slow_query_log,
    } = arguments;
    let listeners = Listeners::bind(&bind, port, socket.as_deref())?;
    let address = listeners.address();
    let durability = match durability {
        Durability::Fsync => varve_sql::Durability::Fsync,
        Durability::Write => varve_sql::Durability::Write,
    };
    let mut options = StoreOptions::new(memory, durability);
    options.engine.read_mode = match read_mode {
        ReadMode::Buffered => varve_sql::ReadMode::Buffered,
        ReadMode::Direct => varve_sql::ReadMode::Direct,
        ReadMode::Mmap => varve_sql::ReadMode::Mapped,
    };
    tracing::info!("Varve {} is opening {}", env!("CARGO_PKG_VERSION"), data.display());
    let also = socket.as_ref().map(|path| format!(" and {}", path.display())).unwrap_or_default();
    let config = Config {
        data,
        memory_bytes: memory,
        durability,
        bind,
        port: address.port(),
        socket,
        server_id,
        require_secure_transport,
        secure_file_priv,
        slow_query_log,
    };
    let instance = Instance::open(config, options).map_err(|error| error.message().to_owned())?;
    let certificate = ssl_cert.zip(ssl_key).map(|(chain, key)| CertificateFiles { chain, key });
    let keys = Keys::open(&instance.config().data, certificate)?;
    let server = Server::start(Arc::clone(&instance), listeners, keys)
        .map_err(|error| format!("cannot start serving: {error}"))?;
    tracing::info!("ready for connections on {address}{also}");

    stop_signals.forever().next();
    tracing::info!("shutting down");
    server.stop();
    instance.close().map_err(|error| format!("cannot close the data folder: {}", error.message()))?;
    tracing::info!("shutdown complete");
    Ok(())
}

/// The first SIGTERM or SIGINT is reported to the caller. A second ends the process at once,
/// which is as safe as a crash.
fn catch_signals() -> std::io::Result<Signals> {
    let stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        flag::register_conditional_default(signal, Arc::clone(&stopping))?;
        flag::register(signal, Arc::clone(&stopping))?;
    }
    // With a handler, passing the limit on file size fails the write and not the process.
    flag::register(SIGXFSZ, Arc::default())?;
    Signals::new([SIGTERM, SIGINT])
}

/// Every connection and every table file takes a descriptor.
fn raise_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current != maximum
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })
    {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}
