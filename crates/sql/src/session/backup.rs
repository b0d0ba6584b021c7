//! What a session does for a client that copies the server's files.

use std::time::Instant;

use varve_store::{GroupDef, Image};
use varve_types::Result;
use varve_types::access::Privileges;

use super::Session;
use crate::connection::BACKUP_ROLE;
use crate::resources::GROUPS_FILE;

impl Session {
    pub fn authorize_backup(&self) -> Result<()> {
        self.state.instance.refuse_on_log_server("a backup")?;
        self.state.require_global(Privileges::BACKUP_ADMIN)
    }

    pub fn take_image(&self, is_for_replica: bool) -> Result<Image> {
        self.authorize_backup()?;
        if is_for_replica {
            self.authorize_replication()?;
        }
        let store = self.state.store();
        let mut image = store.blocking(|| store.image(is_for_replica))?;
        if let Some(groups) = store.small_file(GROUPS_FILE).load::<Vec<GroupDef>>()? {
            image.add_small_file(GROUPS_FILE, &groups)?;
        }
        Ok(image)
    }

    /// Tells the process list whether the connection is copying files or keeping them.
    pub fn show_as_backup(&self, is_backup: bool) {
        let mut activity = self.state.connection.activity.lock();
        (activity.role, activity.since) = (is_backup.then_some(BACKUP_ROLE), Instant::now());
    }
}
