//! What being in a replica set changes: the set says who takes writes, its members log in under an account that is in no
//! table, and nothing may be written that the others would not get.

use std::sync::Arc;

use varve_store::{Account, Interruption, ReadOnly};
use varve_types::Result;
use varve_types::access::{AccountName, Privileges};

use crate::instance::Instance;
use crate::{access, errors};

pub const MEMBER_USER: &str = "varve.member";
/// No stored account has it.
pub(crate) const MEMBER_SERIAL: u64 = u64::MAX;

pub(crate) fn member_privileges() -> Privileges {
    Privileges::REPLICATION_SLAVE | Privileges::REPLICATION_CLIENT | Privileges::BACKUP_ADMIN
}

impl Instance {
    /// Lets in whoever knows the set's secret.
    pub fn admit_members(&self, secret: &str) -> Result<()> {
        let account = Account {
            name: AccountName::new(MEMBER_USER, "%"),
            serial: MEMBER_SERIAL,
            password: access::password_of(secret)?,
            requires_tls: true,
            ..Account::default()
        };
        *self.member_account.lock() = Some(Arc::new(account));
        Ok(())
    }

    /// It waits for no commit and needs no disk.
    pub fn set_writable(&self, is_writable: bool) {
        let (journal, log) = (self.store.journal(), &mut self.settings.write().log);
        journal.set_frozen(!is_writable);
        self.store.set_following(!is_writable);
        log.read_only = if is_writable { ReadOnly::Nobody } else { ReadOnly::Administrators };
        journal.set_settings(*log);
    }

    /// Spares the server's own threads, the binary log's readers and backups.
    pub fn disconnect_clients(&self) {
        let connections = self.connections().into_iter();
        let clients = connections.filter(|it| {
            let activity = it.activity.lock();
            activity.role.is_none() && activity.user.as_ref().is_some_and(|user| user != MEMBER_USER)
        });
        clients.for_each(|connection| connection.kill(Interruption::Connection));
    }

    pub fn refuse_in_set(&self, what: &str) -> Result<()> {
        if self.store.journal().is_member() { Err(errors::refused_in_set(what)) } else { Ok(()) }
    }

    /// For what would give this member a history of its own.
    pub(crate) fn refuse_private_history(&self, what: &str) -> Result<()> {
        if self.store.journal().is_member() { Err(errors::private_history(what)) } else { Ok(()) }
    }
}
