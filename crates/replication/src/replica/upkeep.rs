//! Removes the files of an archive that are no longer needed.

use std::sync::atomic::Ordering;

use varve_binlog::History;
use varve_store::{LogSettings, Store};
use varve_types::Result;

use super::applier::Applier;
use crate::archive::Archive;

/// For a log server. A file is as old as its last transaction, which came before the next file.
pub(super) fn purge_old(archive: &Archive, settings: LogSettings) -> Result<()> {
    let horizon = archive.now().checked_sub(settings.expire_seconds).filter(|_| settings.expire_seconds > 0);
    horizon.map_or(Ok(()), |horizon| archive.rotate_if_older(horizon))?;
    archive.purge_before(archive.first_needed(|next, bytes| {
        horizon >= Some(next.created.into()) || (settings.space_bytes > 0 && bytes > settings.space_bytes)
    }))
}

pub(super) fn purge_applied(relay: &Archive, applier: &Applier, store: &Store) -> Result<()> {
    let done = store.journal().executed().1.union(&relay.purged());
    let needed = relay.first_needed(|next, _| next.previous.is_subset(&done));
    let needed = needed.min(applier.reading_file.load(Ordering::Relaxed));
    if relay.files()[0].number < needed {
        // They were acknowledged, and until now the relay log may have been their only safe copy here.
        store.sync()?;
        relay.purge_before(needed)?;
    }
    Ok(())
}
