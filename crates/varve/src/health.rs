//! The pages by which a load balancer finds the primary and the replicas.

use std::error::Error;
use std::sync::Arc;

use clap::Args;
use varve_cluster::{Health, Node};
use varve_replication::Replicator;
use varve_server::{HttpListener, Page};
use varve_sql::{Instance, ReadOnly, Replication};

#[derive(Args)]
pub struct HttpFlags {
    /// Answer /primary, /replica and /health on this port; with 0 the system picks one [default: none]
    #[arg(long, value_name = "N")]
    http_port: Option<u16>,
    /// The address for that port [default: --bind]
    #[arg(long, value_name = "ADDR", requires = "http_port")]
    http_bind: Option<String>,
}

impl HttpFlags {
    pub fn bind(&self, default_host: &str) -> Result<Option<HttpListener>, String> {
        let host = self.http_bind.as_deref().unwrap_or(default_host);
        let bind = |port| {
            HttpListener::bind(host, port).map_err(|error| format!("cannot listen on {host}:{port}: {error}"))
        };
        self.http_port.map(bind).transpose()
    }
}

pub fn serve(
    listener: HttpListener,
    (instance, replicator): (&Arc<Instance>, &Arc<Replicator>),
    node: Option<Arc<Node>>,
) -> Result<(), Box<dyn Error>> {
    tracing::info!("answering HTTP on {}", listener.address()?);
    let (instance, replicator) = (Arc::clone(instance), Arc::clone(replicator));
    let pages = move |path: &str| {
        let health =
            node.as_ref().map_or_else(|| of_lone_server(&instance, &replicator), |node| node.health());
        let is_ok = match path {
            "/primary" => health.is_primary,
            "/replica" => health.is_replica,
            "/health" => health.is_well,
            _ => return None,
        };
        // A note can hold users' data, and nobody has logged in here.
        Some(Page { is_ok, text: if is_ok { "yes" } else { "no" }.into() })
    };
    Ok(listener.serve(Arc::new(pages))?)
}

fn of_lone_server(instance: &Arc<Instance>, replicator: &Replicator) -> Health {
    let (journal, replica) = (instance.store().journal(), replicator.replica_status());
    let is_sound = instance.check_open().is_ok() && journal.probe().is_ok();
    let follows =
        replica.as_ref().map(|it| it.source.is_connected && (it.is_applying || instance.is_log_server()));
    Health {
        is_primary: is_sound && follows.is_none() && journal.settings().read_only == ReadOnly::Nobody,
        is_replica: is_sound && follows == Some(true) && !instance.is_log_server(),
        is_well: is_sound && follows != Some(false),
    }
}
