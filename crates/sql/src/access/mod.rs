//! Accounts, and the checks of their privileges.
//!
//! A statement is checked each time it runs, against the accounts as they are then. One that has a plan carries its
//! [`Need`]s in it, so a cached plan is as safe as a new one. Every other kind goes through [`check_statement`].

mod change;
mod grant;
mod login;
mod password;
mod programs;
mod rights;
mod show;
mod statement;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use varve_store::{Account, View};
use varve_syntax::ast::Who;
use varve_types::access::{AccountName, Privileges, Reach};
use varve_types::{Error, Level, Result};

pub(crate) use change::{change, chosen_roles, keep_only_reader};
pub(crate) use login::{admit, login_method};
pub(crate) use password::{password_of, plugin_name};
pub(crate) use rights::Rights;
pub(crate) use show::{role_list, show_create_user, show_grants};
pub(crate) use statement::check_statement;

use crate::connection::Connection;
use crate::errors;
use crate::membership::{MEMBER_SERIAL, member_privileges};
use crate::plan::Plan;
use crate::session::State;

/// Whom a session acts as.
#[derive(Clone, Default)]
pub(crate) struct Identity {
    pub account: AccountName,
    serial: u64,
    /// The applier, which has every privilege whatever account it acts for.
    pub is_system: bool,
    pub roles: BTreeSet<AccountName>,
    /// With the version of the accounts that they were worked out from.
    rights: RefCell<Option<(u64, Arc<Rights>)>>,
}

impl Identity {
    pub fn new(account: &Account, roles: BTreeSet<AccountName>) -> Self {
        Self { account: account.name.clone(), serial: account.serial, roles, ..Self::default() }
    }

    pub fn of_system(account: AccountName) -> Self {
        Self { account, is_system: true, ..Self::default() }
    }

    /// Whether it is another member of the replica set.
    pub fn is_member(&self) -> bool {
        self.serial == MEMBER_SERIAL
    }
}

/// At least one of some privileges, on a table, a view or a routine. FILE is on nothing.
#[derive(Clone)]
pub(crate) struct Need {
    pub any_of: Privileges,
    pub database: String,
    pub name: String,
    /// Present for a routine: its definer, who may always run and change it.
    pub owner: Option<AccountName>,
    /// Who must have it, if not the session.
    pub definer: Option<AccountName>,
    /// The view in the statement's own text through which the table is reached.
    pub view: Option<Arc<View>>,
}

impl State {
    #[inline]
    fn with_rights<T>(&self, work: impl FnOnce(&Arc<Rights>) -> T) -> T {
        let (version, Identity { account, serial, is_system, roles, rights }) =
            (self.store().accounts_version(), &self.identity);
        match &mut *rights.borrow_mut() {
            Some((seen, rights)) if *seen == version => work(rights),
            stale => {
                let accounts = self.store().accounts();
                let rights = match accounts.get(account) {
                    _ if *is_system => Rights {
                        global: Privileges::within(Reach::Dynamic) | Privileges::GRANT_OPTION,
                        holders: Vec::new(),
                    },
                    _ if self.identity.is_member() => {
                        Rights { global: member_privileges(), holders: Vec::new() }
                    }
                    Some(found) if found.serial == *serial => Rights::of(account, roles, &accounts),
                    _ => Rights::default(),
                };
                work(&stale.insert((version, rights.into())).1)
            }
        }
    }

    pub fn rights(&self) -> Arc<Rights> {
        self.with_rights(Arc::clone)
    }

    #[inline]
    pub fn authorize(&self, needs: &[Need]) -> Result<()> {
        self.with_rights(|own| {
            let is_plain = |need: &Need| need.definer.is_none() && own.global.has_any(need.any_of);
            needs.iter().filter(|need| !is_plain(need)).try_for_each(|need| self.authorize_one(need, own))
        })
    }

    fn authorize_one(&self, need: &Need, own: &Rights) -> Result<()> {
        let of_definer =
            need.definer.as_ref().map(|name| Rights::with_default_roles(name, &self.store().accounts()));
        let rights = of_definer.as_ref().unwrap_or(own);
        match (&need.view, &need.definer) {
            _ if rights.on_table(&need.database, &need.name).has_any(need.any_of) => Ok(()),
            _ if rights.holders.first().is_some_and(|it| Some(&it.name) == need.owner.as_ref()) => Ok(()),
            (_, Some(definer)) if rights.holders.is_empty() => {
                Err(errors::no_such_definer(definer.quoted('\'')))
            }
            (Some(view), _) => Err(errors::invalid_view(&view.def().database, &view.def().name)),
            (None, _) if need.any_of == Privileges::FILE => Err(errors::privilege_needed("FILE")),
            (None, _) if need.owner.is_some() => {
                let verb = need.any_of.names().collect::<String>().to_lowercase();
                Err(errors::routine_denied(
                    verb,
                    self.identity.account.quoted('\''),
                    &need.database,
                    &need.name,
                ))
            }
            (None, _) => Err(self.table_denied(need.any_of.names().next().unwrap_or("GRANT"), &need.name)),
        }
    }

    /// A plan tells what a view is made of.
    pub fn authorize_explaining(&self, plan: &Plan) -> Result<()> {
        let rights = self.rights();
        let may_read = |need: &Need| {
            need.view.is_none() || rights.on_table(&need.database, &need.name).has_any(Privileges::SELECT)
        };
        let may_show = |view: &Arc<View>| {
            rights.on_table(&view.def().database, &view.def().name).has_any(Privileges::SHOW_VIEW)
        };
        if plan.needs.iter().all(may_read) && plan.views.iter().all(may_show) {
            Ok(())
        } else {
            Err(errors::cannot_explain_view())
        }
    }

    pub fn may_alter(&self, table: &varve_store::QualifiedName) -> bool {
        self.rights().on_table(&table.database, &table.name).has_any(Privileges::ALTER | Privileges::INDEX)
    }

    pub fn authorize_killing(&self, target: &Connection) -> Result<()> {
        let (held, activity) = (self.rights().global, target.activity.lock());
        let is_own = activity.user.as_ref() == Some(&self.identity.account.user);
        let is_outranked = activity.is_system_user && !held.has_any(Privileges::SYSTEM_USER);
        match (is_own || held.has_any(Privileges::SUPER | Privileges::CONNECTION_ADMIN)) && !is_outranked {
            true => Ok(()),
            false => Err(errors::not_thread_owner(target.id)),
        }
    }

    fn table_denied(&self, verb: &str, table: &str) -> Error {
        let client = AccountName::new(&self.identity.account.user, self.connection.host());
        errors::table_denied(verb, client.quoted('\''), table)
    }

    pub fn database_denied(&self, database: &str) -> Error {
        errors::database_denied(self.identity.account.quoted('\''), database)
    }

    #[inline]
    pub fn has_global(&self, any_of: Privileges) -> bool {
        self.with_rights(|rights| rights.global.has_any(any_of))
    }

    /// At least one of them.
    pub fn require_global(&self, any_of: Privileges) -> Result<()> {
        match self.has_global(any_of) {
            true => Ok(()),
            false => Err(errors::privilege_needed(any_of.names().collect::<Vec<_>>().join(" or "))),
        }
    }

    pub fn account_meant(&self, who: &Who) -> AccountName {
        who.as_ref().unwrap_or(&self.identity.account).clone()
    }

    /// To name another as the definer of a view or a program is to borrow that one's privileges.
    pub fn chosen_definer(&self, who: &Who) -> Result<AccountName> {
        let definer = self.account_meant(who);
        if definer != self.identity.account {
            self.require_global(Privileges::SUPER | Privileges::SET_ANY_DEFINER)?;
            let rights = Rights::with_default_roles(&definer, &self.store().accounts());
            if rights.holders.is_empty() {
                self.require_global(Privileges::SUPER | Privileges::ALLOW_NONEXISTENT_DEFINER)?;
                self.diagnostics.push(Level::Note, errors::no_such_definer(definer.quoted('\'')));
            }
            self.require_rank_of(&rights)?;
        }
        Ok(definer)
    }

    /// Whether the session's account is that one, and has not been dropped.
    pub fn is_definer(&self, definer: &str) -> bool {
        self.rights().holders.first().is_some_and(|own| own.name == AccountName::parse(definer))
    }

    /// Only a system user may act on one.
    pub fn require_rank_of(&self, other: &Rights) -> Result<()> {
        if other.global.has_any(Privileges::SYSTEM_USER) {
            self.require_global(Privileges::SYSTEM_USER)
        } else {
            Ok(())
        }
    }
}
