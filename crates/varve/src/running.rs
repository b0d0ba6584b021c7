//! The life of a process that serves: its signals, its start and its end.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::{Args, ValueEnum};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use varve_cluster::{Kind, Node, NodeOptions};
use varve_replication::Replicator;
use varve_server::{CertificateFiles, HttpListener, Keys, Listeners, Server, Watched};
use varve_sql::{Config, Instance, StoreOptions};

use crate::config::BadSetting;
use crate::logging::LogFlags;
use crate::membership::{Joined, MemberFlags};
use crate::process::{catch_signals, keep_files_private, raise_file_limit};
use crate::variables::{self, Assignment};

pub const READY: &str = "ready for connections on";

/// How long a shutdown waits for commits to be acknowledged.
const GRACE: Duration = Duration::from_secs(5);

/// Descriptors kept from clients for logs, spilled work and files being written.
const OTHER_FILES: u64 = 128;

#[derive(Clone, Copy, ValueEnum)]
pub enum Durability {
    /// Once it is synced to disk: it survives a power cut
    Fsync,
    /// Once it is written: it survives a crash of the server, and is synced within a second
    Write,
}

impl From<Durability> for varve_sql::Durability {
    fn from(durability: Durability) -> Self {
        match durability {
            Durability::Fsync => Self::Fsync,
            Durability::Write => Self::Write,
        }
    }
}

#[derive(Args)]
struct Certificate {
    /// A PEM file with the certificate for TLS and any that it depends on [default: one made in the data folder]
    #[arg(long, value_name = "FILE", requires = "ssl_key")]
    ssl_cert: Option<PathBuf>,
    /// A PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "ssl_cert")]
    ssl_key: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Monitoring")]
struct HttpFlags {
    /// Serve the status page, /metrics and health checks on this port; with 0 the system picks one [default: none]
    #[arg(long, value_name = "N")]
    http_port: Option<u16>,
    /// The address for that port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1", requires = "http_port")]
    http_bind: String,
}

impl HttpFlags {
    fn bind(&self) -> Result<Option<HttpListener>, String> {
        let host = &self.http_bind;
        let refusal = |port, error| {
            format!("cannot listen on {host}:{port}: {error}; choose another --http-port or --http-bind")
        };
        self.http_port
            .map(|port| HttpListener::bind(host, port).map_err(|error| refusal(port, error)))
            .transpose()
    }
}

/// The flags that a database server and a log server share.
#[derive(Args)]
pub struct Serving {
    /// A TOML file whose keys are these flags; one that is given here overrides it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Start with this global variable, as SET GLOBAL would give it; repeat for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = variables::parse)]
    set: Vec<Assignment>,
    #[command(flatten)]
    certificate: Certificate,
    #[command(flatten)]
    http: HttpFlags,
    #[command(flatten)]
    pub log: LogFlags,
    #[command(flatten)]
    member: MemberFlags,
}

/// Serves until SIGTERM or SIGINT.
pub fn run(
    (config, mut options): (Config, StoreOptions),
    kind: Kind,
    Serving { certificate: Certificate { ssl_cert, ssl_key }, http, member, set, .. }: Serving,
    replicate: impl FnOnce(&Arc<Instance>) -> varve_types::Result<Arc<Replicator>>,
) -> Result<(), Box<dyn Error>> {
    let joined = member.join(kind, &config, &mut options)?;
    varve_backup::refuse_unfinished(&config.data)?;
    catch_signals(&Arc::default())?;
    // Log rotation sends it to MySQL, and a terminal that closes sends it to all.
    signal_hook::flag::register(SIGHUP, Arc::default())?;
    let mut stop_signals = Signals::new([SIGTERM, SIGINT])?;
    let file_limit = raise_file_limit().unwrap_or(u64::MAX);
    let own_files = options.engine.tuning.open_files as u64 + OTHER_FILES + varve_server::SPARE_DESCRIPTORS;

    let listeners = Listeners::bind(&config.bind, config.port, config.socket.as_deref())?;
    let http = http.bind()?;
    keep_files_private();
    let address = listeners.address();
    tracing::info!("Varve {} is opening {}", env!("CARGO_PKG_VERSION"), config.data.display());
    let also = config.socket.as_ref().map(|path| format!(" and {}", path.display())).unwrap_or_default();
    let instance = Instance::open(Config { port: address.port(), ..config }, options).map_err(advised)?;
    let ceiling = file_limit.saturating_sub(own_files).max(file_limit / 8);
    let is_short_of_files = instance.limit_connections(ceiling);
    variables::apply(&set, &instance).map_err(BadSetting)?;
    let certificate = ssl_cert.zip(ssl_key).map(|(chain, key)| CertificateFiles { chain, key });
    let keys = match (certificate.is_some(), Keys::open(&instance.config().data, certificate)) {
        (true, Err(error)) => return Err(BadSetting(error.to_string()).into()),
        (_, keys) => keys?,
    };
    let replicator = replicate(&instance).map_err(|error| error.message().to_owned())?;
    let (certificate, tls) = (keys.fingerprint.clone(), Arc::clone(&keys.tls));
    let server = Server::start(Arc::clone(&instance), Arc::clone(replicator.source()), listeners, keys)
        .map_err(|error| format!("cannot start serving: {error}"))?;
    let node = joined.map(|Joined { registry, ticket, options }| {
        Node::start((&instance, &replicator), registry, ticket, NodeOptions { certificate, ..options })
    });
    let node = node.transpose()?.map(Arc::new);
    tracing::info!("{READY} {address}{also}");
    if let Some(listener) = http {
        tracing::info!("the status page is at http://{}", listener.address()?);
        Watched { instance: Arc::clone(&instance), replicator: Arc::clone(&replicator), node: node.clone() }
            .serve(listener, tls)?;
    }
    if let Err(error) = sd_notify::notify(&[NotifyState::Ready]) {
        tracing::warn!("cannot tell systemd that the server is up: {error}; check NOTIFY_SOCKET");
    }
    if is_short_of_files {
        tracing::warn!(
            "the limit on open files cannot be raised past {file_limit}, so max_connections is {ceiling}: \
             raise the hard limit (ulimit -Hn, or LimitNOFILE in systemd) to admit more"
        );
    }

    stop_signals.forever().next();
    tracing::info!("shutting down");
    node.iter().for_each(|node| node.leave());
    stop(server, &replicator, &instance).map_err(|error| {
        format!("cannot close the data folder: {}; the next start recovers it from its log", error.message())
    })?;
    node.map_or(Ok(()), |node| node.note_synced())?;
    tracing::info!("shutdown complete");
    Ok(())
}

fn advised(error: varve_types::Error) -> String {
    let advice = match error.code() {
        1021 => "; free some, and start again",
        1030 => "; check the folder's permissions and its disk, and if a file is damaged, restore a backup",
        _ => "",
    };
    format!("{}{advice}", error.message())
}

/// Readers are the last to go, since the commits under way may need their acknowledgements.
fn stop(server: Server, replicator: &Replicator, instance: &Instance) -> varve_types::Result<()> {
    let (stopping, stopped) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let patience = scope.spawn(move || {
            while stopped.recv_timeout(GRACE) == Err(RecvTimeoutError::Timeout) {
                if instance.store().journal().waiting_commits() > 0 {
                    tracing::warn!(
                        "some commits have not been acknowledged, and will wait for that after the next start; see that a replica or a log server connects then"
                    );
                    return instance.abandon_commits();
                }
            }
            Ok(())
        });
        replicator.interrupt();
        server.stop();
        let replication = replicator.stop();
        drop(stopping);
        let abandoned = patience.join().expect("closing does not panic");
        instance.close().and(abandoned).and(replication)
    })
}
