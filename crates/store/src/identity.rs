//! The UUID under which a server numbers its transactions.
//!
//! A power cut can take commits that were not yet synced, after a replica has received them. Their numbers must never
//! be given out again, so a start that may have lost any, or has discarded any, takes a new UUID.

use serde::{Deserialize, Serialize};
use varve_binlog::Uuid;
use varve_types::{Error, Result};

use crate::small_file::SmallFile;

pub(crate) const FILE_NAME: &str = "identity.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub uuid: Uuid,
    pub former: Vec<Uuid>,
    /// Present while the log may have commits that are not synced: which run of the operating system holds them.
    unsynced_in: Option<String>,
}

/// Different each time the operating system starts. Empty if that cannot be known.
pub(crate) fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

/// Whether writes that were left unsynced, in that run of the operating system, may be gone.
pub fn may_have_lost_power(unsynced_in: Option<&str>, boot_id: &str) -> bool {
    unsynced_in.is_some_and(|earlier| earlier != boot_id || earlier.is_empty())
}

pub fn random_uuid() -> Result<Uuid> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::new(1815, "HY000", format!("No random numbers: {error}")))?;
    Ok(Uuid::from_random(bytes))
}

impl Identity {
    /// The log must have been synced since it was opened.
    pub fn assume(
        file: &SmallFile,
        (boot_id, leaves_unsynced): (&str, bool),
        has_discarded: bool,
    ) -> Result<Self> {
        let found: Option<Self> = file.load()?;
        let mut identity = found.clone().unwrap_or_default();
        if has_discarded || may_have_lost_power(identity.unsynced_in.as_deref(), boot_id) {
            identity.former.push(identity.uuid);
            identity.uuid = random_uuid()?;
            tracing::warn!(
                "the last commits may be gone, so new ones take the UUID {}; check that no replica has \
                 GTIDs that this server lacks",
                identity.uuid
            );
        } else if found.is_none() {
            identity.uuid = random_uuid()?;
        }
        identity.unsynced_in = leaves_unsynced.then(|| boot_id.to_owned());
        if found.as_ref() != Some(&identity) {
            file.save(&identity)?;
        }
        Ok(identity)
    }

    /// Follows the last sync of a run.
    pub fn note_synced(file: &SmallFile) -> Result<()> {
        let unsynced = file.load::<Self>()?.filter(|identity| identity.unsynced_in.is_some());
        unsynced.map_or(Ok(()), |identity| file.save(&Self { unsynced_in: None, ..identity }))
    }
}
