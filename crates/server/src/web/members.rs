//! The status page's table of the replica set, or of a lone server's source and replicas.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use varve_cluster::{MemberStatus, Node, SetStatus};
use varve_sql::Replication;

use super::Watched;
use super::login::Viewer;

/// However many people watch, etcd and the members are asked no more often.
const FRESH_TIME: Duration = Duration::from_secs(2);

type Answer = Arc<Result<SetStatus, String>>;

#[derive(Default)]
pub(super) struct Roll {
    last: Mutex<Option<(Instant, Answer)>>,
    asking: Mutex<()>,
}

impl Roll {
    /// Only one request at a time waits for a silent member, so that threads are left for health checks.
    fn call(&self, node: &Node) -> Option<Answer> {
        let is_stale = self.last.lock().as_ref().is_none_or(|(at, _)| at.elapsed() > FRESH_TIME);
        if is_stale && let Some(_asking) = self.asking.try_lock() {
            let answer = node.registry().status().map_err(|error| error.to_string());
            *self.last.lock() = Some((Instant::now(), answer.into()));
        }
        self.last.lock().as_ref().map(|(_, answer)| Arc::clone(answer))
    }

    pub fn report(&self, watched: &Watched, viewer: Viewer) -> Value {
        let Some(node) = &watched.node else { return of_lone_server(watched, viewer) };
        match self.call(node).as_deref() {
            None => json!({ "summary": "Asking the members.", "members": [] }),
            Some(Err(error)) => {
                json!({ "summary": viewer.may_see(&**error).unwrap_or("etcd does not have the set, or cannot be read."), "members": [] })
            }
            Some(Ok(status)) => {
                let member =
                    |MemberStatus { address, role, is_well, lag_seconds, note, .. }: &MemberStatus| {
                        json!({
                            "address": address,
                            "role": role,
                            "isWell": is_well,
                            "lagSeconds": lag_seconds,
                            "note": viewer.may_see(note),
                        })
                    };
                json!({ "summary": status.summary(), "members": Value::from_iter(status.members.iter().map(member)) })
            }
        }
    }
}

fn of_lone_server(Watched { instance, replicator, .. }: &Watched, viewer: Viewer) -> Value {
    let source = replicator.replica_status().map(|status| {
        let fault = status.applier_fault.or(status.receiver_fault);
        json!({
            "address": format!("{}:{}", status.host, status.port),
            "role": "source",
            "isWell": status.source.is_connected && (status.is_applying || instance.is_log_server()),
            "lagSeconds": status.lag_seconds,
            "note": viewer.may_see(fault.map(|it| it.error.message().to_owned())),
        })
    });
    let replicas = replicator.subscribers().into_iter().map(|replica| {
        let address = match replica.host.as_str() {
            "" => format!("server {}", replica.server_id),
            host => format!("{host}:{}", replica.port),
        };
        json!({ "address": address, "role": "replica", "isWell": true })
    });
    let members = Value::from_iter(source.into_iter().chain(replicas));
    json!({ "summary": "This server is in no replica set.", "members": members })
}
