//! A replica's work on a folder that is not being served: giving it a source, and applying log that comes from files.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use varve_binlog::{Event, GtidSet, History};
use varve_sql::Instance;
use varve_store::engine::FileSystem;
use varve_store::{Durability, SmallFile, file_error, query_interrupted};
use varve_types::Result;
use varve_types::meter::Meter;
use varve_wire::Endpoint;

use super::applier::Applier;
use super::{Plan, RELAY_FOLDER, SOURCE_FILE, Upstream, upkeep};
use crate::archive::Archive;

const GROUP_BYTES: usize = 256 << 10;
const FILE_BYTES: u64 = 8 << 20;
/// The relay log runs ahead of the applier by no more than this.
const MAX_FILES: usize = 3;
const WAIT_SLICE: Duration = Duration::from_millis(10);

impl From<&Endpoint> for Upstream {
    fn from(source: &Endpoint) -> Self {
        Self {
            host: source.host.clone(),
            port: source.port,
            user: source.user.clone(),
            password: source.password.clone(),
            prefers_tls: source.prefers_tls,
            requires_tls: source.requires_tls,
            authorities: source.authorities.clone(),
            verifies_host: source.verifies_host,
            fetches_public_key: source.fetches_public_key,
            pin: source.pin.clone(),
            ..Self::default()
        }
    }
}

/// From its next start, the server in `data` follows `upstream`.
pub fn make_replica(fs: &Arc<dyn FileSystem>, data: &Path, upstream: Upstream) -> Result<()> {
    SmallFile::new(fs, data, SOURCE_FILE).save(&Plan {
        upstream: Some(upstream),
        receives: true,
        applies: true,
    })
}

/// Applies the events that `feed` gives to its second argument. The first is what the server has of others'
/// transactions. The folder must be no replica's, and on the operating system's file system.
pub fn roll_forward<E: From<varve_types::Error>>(
    instance: &Arc<Instance>,
    meter: &Meter,
    feed: impl FnOnce(&GtidSet, &mut dyn FnMut(&Event<'_>) -> Result<()>) -> Result<(), E>,
) -> Result<(), E> {
    let (store, folder) = (instance.store(), instance.config().data.join(RELAY_FOLDER));
    let journal = store.journal();
    store.set_following(true);
    // What an earlier run had not applied is fed again.
    remove(&folder)?;
    let relay = Archive::open(store.file_system(), folder.clone(), journal.server_id(), Durability::Write)?;
    let applier = Applier::start(instance, &relay, None)?;
    let wait_until = |is_done: &dyn Fn() -> bool| loop {
        if let Some(fault) = applier.task.fault() {
            return Err(fault.error);
        } else if meter.is_cancelled() {
            return Err(query_interrupted());
        }
        upkeep::purge_applied(&relay, &applier, store)?;
        if is_done() {
            return Ok(());
        }
        std::thread::sleep(WAIT_SLICE);
    };
    let (logged, mut writer) = (journal.logged(), relay.writer());
    let fed = feed(&logged.without(&logged.of_sources(&journal.own_uuids())), &mut |event| {
        writer.append(event, FILE_BYTES)?;
        if writer.buffered_bytes() >= GROUP_BYTES {
            writer.flush().and_then(|()| wait_until(&|| relay.files().len() <= MAX_FILES))?;
        }
        Ok(())
    });
    let applied = fed.and_then(|()| {
        writer.flush()?;
        Ok(wait_until(&|| relay.logged().is_subset(&journal.executed().1))?)
    });
    applier.task.stop();
    applied.and(remove(&folder).map_err(E::from))
}

fn remove(folder: &Path) -> Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(file_error(folder, &error)),
        _ => Ok(()),
    }
}
