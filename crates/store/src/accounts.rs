//! Users and roles, with what they have been granted. They are records of the catalog, and change atomically.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arc_swap::ArcSwap;
use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};
use varve_lsm::Direction;
use varve_types::Result;
use varve_types::access::{AccountName, Privileges, Reach};

use crate::catalog::{ACCOUNT, parse};
use crate::errors;
use crate::journal::Note;
use crate::store::Store;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub name: AccountName,
    /// Tells it from earlier accounts of its name, whose sessions may still be open. A restart ends those.
    #[serde(skip)]
    pub serial: u64,
    pub password: Password,
    pub is_locked: bool,
    pub requires_tls: bool,
    pub global: Privileges,
    /// By a pattern of names.
    pub databases: BTreeMap<String, Privileges>,
    /// By database, and then by table.
    pub tables: BTreeMap<String, BTreeMap<String, Privileges>>,
    pub roles: BTreeSet<AccountName>,
    /// Those of its roles that it may grant to others.
    pub administered_roles: BTreeSet<AccountName>,
    pub default_roles: BTreeSet<AccountName>,
    /// Groups belong to one server, so this one may have none of that name.
    #[serde(default)]
    pub resource_group: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Password {
    pub plugin: Plugin,
    /// MySQL's `authentication_string`, which is empty if there is no password.
    pub hash: Vec<u8>,
    /// What the fast path of `caching_sha2_password` checks against, unless only the hash was given.
    pub digest: Option<[u8; 32]>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plugin {
    #[default]
    CachingSha2,
    Native,
}

/// A copy shares all that has not changed.
pub type Accounts = RedBlackTreeMapSync<AccountName, Arc<Account>>;

#[derive(Default)]
pub(crate) struct AccountBook {
    accounts: ArcSwap<Accounts>,
    version: AtomicU64,
}

impl AccountBook {
    fn set(&self, accounts: Accounts) {
        self.accounts.store(accounts.into());
        self.version.fetch_add(1, Ordering::Release);
    }
}

fn key_of(name: &AccountName) -> Vec<u8> {
    [&[ACCOUNT][..], &serde_json::to_vec(name).expect("a name is plain data")].concat()
}

/// The one account of a folder whose accounts have never been changed.
fn first_account() -> Account {
    let global = Privileges::within(Reach::Dynamic) | Privileges::GRANT_OPTION;
    Account { name: AccountName::new("root", "localhost"), global, ..Account::default() }
}

impl Store {
    /// The privileges that there were when the accounts were last written, if they ever were.
    fn privileges_known(&self) -> Result<Option<Privileges>> {
        let unlisted = Privileges::within(Reach::Dynamic)
            - Privileges::BACKUP_ADMIN
            - Privileges::RESOURCE_GROUP_ADMIN
            - Privileges::RESOURCE_GROUP_USER;
        let view = self.schema.view();
        let record = view.get(&[ACCOUNT]).map_err(errors::engine)?;
        record.map(|record| Ok(parse::<Option<Privileges>>(&record)?.unwrap_or(unlisted))).transpose()
    }

    /// As in MySQL, whoever has SUPER gains the privileges that a later release adds.
    pub(crate) fn load_accounts(&self) -> Result<()> {
        let mut accounts = Accounts::default();
        let (view, root) = (self.schema.view(), first_account());
        let known = self.privileges_known()?;
        if known.is_none() {
            accounts.insert_mut(root.name.clone(), root.into());
        }
        let mut records = view.iter(&[ACCOUNT, 0], Some(&[ACCOUNT + 1]), Direction::Forward);
        while let Some((_, value)) = records.next().map_err(errors::engine)? {
            let mut account: Account = parse(value)?;
            if let Some(known) = known.filter(|_| account.global.has_any(Privileges::SUPER)) {
                account.global |= Privileges::within(Reach::Dynamic) - known;
            }
            accounts.insert_mut(account.name.clone(), account.into());
        }
        self.account_book.set(accounts);
        Ok(())
    }

    pub fn accounts(&self) -> Arc<Accounts> {
        self.account_book.accounts.load_full()
    }

    /// It differs after each change. Accounts that are read after it are at least as new.
    #[inline]
    pub fn accounts_version(&self) -> u64 {
        self.account_book.version.load(Ordering::Acquire)
    }

    /// Makes all of `change` or none. It gives what the log will say was done.
    pub fn change_accounts(&self, change: impl FnOnce(&mut Accounts) -> Result<Note>) -> Result<()> {
        let _changing = self.blocking(|| self.changing_catalog.lock());
        let before = self.accounts();
        let mut after = Accounts::clone(&before);
        let note = change(&mut after)?;

        let mut edit = self.edit_catalog();
        let known = Privileges::within(Reach::Dynamic);
        let writes_all = self.privileges_known()? != Some(known);
        edit.put(&[ACCOUNT], &known);
        before.keys().filter(|name| !after.contains_key(*name)).for_each(|name| edit.delete(&key_of(name)));
        for (name, account) in &after {
            if writes_all || !before.get(name).is_some_and(|old| Arc::ptr_eq(old, account)) {
                edit.put(&key_of(name), &**account);
            }
        }
        self.db.halting_on_panic("account change", || {
            self.blocking(|| edit.commit(&note))?;
            self.account_book.set(after);
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use varve_lsm::Durability;
    use varve_lsm::fs::MemFs;

    use super::*;
    use crate::StoreOptions;

    #[test]
    fn an_administrator_gains_new_privileges_once() {
        let mut options = StoreOptions::new(32 << 20, Durability::Write);
        options.engine.fs = Arc::new(MemFs::new());
        let store = Store::open("/data".as_ref(), options).unwrap();
        let old = Account { global: Privileges::SUPER, ..first_account() };
        let is_group_admin = || {
            store.load_accounts().unwrap();
            store.accounts()[&old.name].global.has_any(Privileges::RESOURCE_GROUP_ADMIN)
        };
        let mut edit = store.edit_catalog();
        edit.put(&[ACCOUNT], &());
        edit.put(&key_of(&old.name), &old);
        edit.commit(&Note::default()).unwrap();
        assert!(is_group_admin());
        store.change_accounts(|_| Ok(Note::default())).unwrap();
        assert!(is_group_admin());
        let revoke = |accounts: &mut Accounts| {
            accounts.insert_mut(old.name.clone(), old.clone().into());
            Ok(Note::default())
        };
        store.change_accounts(revoke).unwrap();
        assert!(!is_group_admin());
    }
}
