//! `varve log-server`.

use std::error::Error;
use std::path::PathBuf;

use clap::Args;
use varve_cluster::Kind;
use varve_replication::{Replicator, Upstream};
use varve_sql::{Config, StoreOptions};

use crate::connect::Connect;
use crate::running::{self, Durability, Serving};

/// It has no tables, and needs this only for its readers' few statements.
const MEMORY_BYTES: usize = 32 << 20;

#[derive(Args)]
#[command(mut_arg("cluster", |cluster| cluster.conflicts_with_all(["host", "port"])))]
pub struct Arguments {
    #[command(flatten)]
    source: Connect,
    /// The folder for the binary log, which is made if it does not exist
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The address to listen on for readers, who log in as --user does on the source
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1")]
    bind: String,
    /// The TCP port for readers; with 0 the system picks one
    #[arg(long, value_name = "N", default_value_t = 3307)]
    listen_port: u16,
    /// When a transaction is acknowledged
    #[arg(long, value_enum, default_value_t = Durability::Fsync)]
    durability: Durability,
    /// This server's number, as @@server_id reports it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    server_id: u32,
    /// Purge the files older than this; 0 keeps them [default: as last set, or 30 days]
    #[arg(long, value_name = "SECONDS")]
    binlog_expire_logs_seconds: Option<u32>,
    /// Admit readers only over TLS
    #[arg(long)]
    require_secure_transport: bool,
    #[command(flatten)]
    serving: Serving,
}

pub fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    arguments.serving.log.start();
    let upstream = Upstream::from(&arguments.source.endpoint()?);
    let config = Config {
        data: arguments.data,
        memory_bytes: MEMORY_BYTES,
        durability: arguments.durability.into(),
        bind: arguments.bind,
        port: arguments.listen_port,
        socket: None,
        server_id: arguments.server_id,
        require_secure_transport: arguments.require_secure_transport,
        secure_file_priv: None,
        slow_query_log: None,
    };
    // Its own store is hardly ever written. Were it left unsynced, a power cut would change its UUID.
    let options = StoreOptions::new(MEMORY_BYTES, varve_sql::Durability::Fsync);
    running::run((config, options), Kind::LogServer, arguments.serving, |instance| {
        if let Some(seconds) = arguments.binlog_expire_logs_seconds {
            instance.change_log_settings(|settings| settings.expire_seconds = seconds.into())?;
        }
        Replicator::start_log_server(instance, upstream)
    })
}
