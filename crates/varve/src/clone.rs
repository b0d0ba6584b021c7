//! `varve serve --clone-from`.

use std::error::Error;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use varve_backup::{DEFAULT_THREADS, LogHold, Workers};
use varve_lsm::fs::OsFs;
use varve_replication::{Replicator, Upstream};
use varve_sql::Replication;

use crate::connect::Login;
use crate::{process, progress};

const LOOK_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Address {
    host: String,
    port: u16,
}

pub fn parse_address(text: &str) -> Result<Address, String> {
    let parts = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = parts.filter(|(host, _)| !host.is_empty()).ok_or("write it as HOST:PORT")?;
    Ok(Address { host: host.trim_start_matches('[').trim_end_matches(']').into(), port })
}

/// Leaves in `data` a replica that is ready to start. A finished clone is left as it is, whatever it follows by now.
pub fn prepare(
    Address { host, port }: Address,
    login: &Login,
    data: &Path,
) -> Result<Option<LogHold>, Box<dyn Error>> {
    if varve_backup::is_clone(data) {
        return Ok(None);
    }
    process::keep_files_private();
    tracing::info!("cloning {host}:{port} into {}", data.display());
    let source = login.at(host, port)?;
    let make_replica =
        || varve_replication::make_replica(&(Arc::new(OsFs) as _), data, Upstream::from(&source));
    let cloned = progress::watch(|meter| {
        varve_backup::clone(&source, data, Workers { threads: DEFAULT_THREADS, meter }, make_replica)
    });
    Ok(cloned??)
}

/// Keeps the hold until the replica has received what the source did during the copy, or has given up.
pub fn hold_until_received(hold: LogHold, replicator: Weak<Replicator>) {
    let started = std::thread::Builder::new().name("log hold".into()).spawn(move || {
        let hold = hold;
        while replicator.upgrade().and_then(|it| it.replica_status()).is_some_and(|status| {
            status.is_receiving && !hold.source_gtids.is_subset(&status.retrieved.union(&status.executed))
        }) {
            std::thread::sleep(LOOK_PERIOD);
        }
    });
    if let Err(error) = started {
        tracing::warn!(
            "cannot start a thread: {error}; purge no binary log on the source until this replica has caught up"
        );
    }
}
