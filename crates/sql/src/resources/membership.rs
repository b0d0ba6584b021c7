//! Which group a connection is in. It is worked out when anything that bears on it changes, not for each statement.

use std::sync::Arc;

use varve_store::Group;
use varve_types::access::{AccountName, Privileges};
use varve_types::{Level, Result};

use crate::connection::Connection;
use crate::errors;
use crate::instance::Instance;
use crate::session::State;

/// Each gives way to the next.
#[derive(Default)]
pub(crate) struct Membership {
    /// Absent until login, and for the server's own connections.
    pub account: Option<AccountName>,
    /// By SET RESOURCE GROUP.
    pub chosen: Option<Arc<Group>>,
    /// For one statement.
    pub hinted: Option<Arc<Group>>,
}

impl Instance {
    /// A statement that is running takes its CPU share from the new group at once.
    pub(crate) fn regroup(&self, connection: &Connection, change: impl FnOnce(&mut Membership)) {
        let mut membership = connection.membership.lock();
        change(&mut membership);
        let Some(account) = &membership.account else { return };
        let of_account = || {
            let group = self.groups.named(self.store.accounts().get(account)?.resource_group.as_ref()?)?;
            let def = group.def();
            (def.is_enabled && !def.is_system).then_some(group)
        };
        let group = membership.hinted.clone().or_else(|| membership.chosen.clone()).or_else(of_account);
        connection.signal.set_group(group.unwrap_or_else(|| Arc::clone(&self.groups.of_users)));
    }

    /// Follows a change to the groups, or to those of accounts.
    pub(crate) fn regroup_all(&self) {
        self.connections().iter().for_each(|connection| self.regroup(connection, |_| ()));
    }
}

impl State {
    /// Says whether the statement has moved. A hint that cannot be followed is a warning.
    pub fn follow_group_hint(&self, name: &str) -> bool {
        let may_choose =
            Privileges::SUPER | Privileges::RESOURCE_GROUP_ADMIN | Privileges::RESOURCE_GROUP_USER;
        let warning = match self.instance.groups.named(name) {
            None => errors::unknown_group(name),
            Some(_) if !self.has_global(may_choose) => {
                errors::privilege_needed("SUPER OR RESOURCE_GROUP_ADMIN OR RESOURCE_GROUP_USER")
            }
            Some(group) if group.def().is_system => {
                let reason = "System resource group can't be bound with a session thread";
                errors::cannot_bind_group(&group.def().name, self.connection.id, reason)
            }
            Some(group) if !group.def().is_enabled => return false,
            group => {
                self.instance.regroup(&self.connection, |membership| membership.hinted = group);
                return true;
            }
        };
        self.diagnostics.push(Level::Warning, warning);
        false
    }

    /// What an account is to keep for `RESOURCE GROUP name`. A replica need not have its source's groups.
    pub fn group_for_account(&self, name: &str) -> Result<Option<String>> {
        match self.instance.groups.named(name) {
            Some(group) if Arc::ptr_eq(&group, &self.instance.groups.of_users) => Ok(None),
            _ if self.identity.is_system || self.settings.gtid_next.is_some() => Ok(Some(name.into())),
            None => Err(errors::unknown_group(name)),
            Some(group) if group.def().is_system => Err(errors::system_group_for_account(name)),
            Some(group) => Ok(Some(group.def().name.clone())),
        }
    }
}
