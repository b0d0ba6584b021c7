//! What an account may do, with some of its roles.

use std::collections::BTreeSet;
use std::sync::Arc;

use varve_store::{Account, Accounts};
use varve_types::access::{AccountName, Privileges, Reach};
use varve_types::{Collation, like};

pub(super) fn matches_pattern(name: &str, pattern: &str) -> bool {
    like(name.as_bytes(), pattern.as_bytes(), Some('\\'), Collation::Utf8mb4NoPadBin)
}

/// How much of a pattern comes before its first wildcard.
pub(super) fn literal_start(pattern: &str) -> usize {
    let mut is_escaped = false;
    let is_wild = |byte: u8| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        !was_escaped && matches!(byte, b'%' | b'_')
    };
    pattern.bytes().position(is_wild).unwrap_or(pattern.len())
}

#[derive(Default)]
pub(crate) struct Rights {
    pub global: Privileges,
    /// The account, and all the roles that it reaches. Empty if there is no such account.
    pub holders: Vec<Arc<Account>>,
}

impl Rights {
    /// Of `roles`, only those count that the account holds.
    pub fn of(name: &AccountName, roles: &BTreeSet<AccountName>, accounts: &Accounts) -> Self {
        let Some(account) = accounts.get(name) else { return Self::default() };
        let (mut holders, mut seen) = (vec![Arc::clone(account)], BTreeSet::from([name]));
        let mut waiting: Vec<_> = account.roles.intersection(roles).collect();
        while let Some(name) = waiting.pop() {
            if let Some(role) = accounts.get(name).filter(|_| seen.insert(name)) {
                waiting.extend(&role.roles);
                holders.push(Arc::clone(role));
            }
        }
        Self { global: holders.iter().fold(Privileges::NONE, |all, it| all | it.global), holders }
    }

    /// As when it runs a view or a program that it has defined.
    pub fn with_default_roles(name: &AccountName, accounts: &Accounts) -> Self {
        accounts.get(name).map(|it| Self::of(name, &it.default_roles, accounts)).unwrap_or_default()
    }

    fn sum(&self, held: impl Fn(&Account) -> Option<&Privileges>) -> Privileges {
        self.holders.iter().filter_map(|holder| held(holder)).fold(self.global, |all, more| all | *more)
    }

    /// As in MySQL, of the patterns that fit, only the one that says the most counts.
    pub fn on_database(&self, database: &str) -> Privileges {
        self.sum(|holder| {
            holder.databases.get(database).or_else(|| {
                let fitting =
                    holder.databases.iter().filter(|(pattern, _)| matches_pattern(database, pattern));
                fitting.max_by_key(|(pattern, _)| literal_start(pattern)).map(|(_, privileges)| privileges)
            })
        })
    }

    /// On every database that `pattern` fits.
    pub fn on_pattern(&self, pattern: &str) -> Privileges {
        let covers = |own: &str| {
            own.strip_suffix('%').is_some_and(|start| !start.ends_with('\\') && pattern.starts_with(start))
        };
        let by_patterns = self.sum(|holder| {
            holder
                .databases
                .get(pattern)
                .or_else(|| holder.databases.iter().find(|it| covers(it.0)).map(|it| it.1))
        });
        match literal_start(pattern) == pattern.len() {
            true => by_patterns | self.on_database(&pattern.replace("\\_", "_").replace("\\%", "%")),
            false => by_patterns,
        }
    }

    pub fn on_table(&self, database: &str, table: &str) -> Privileges {
        self.on_database(database) | self.sum(|holder| holder.tables.get(database)?.get(table))
    }

    /// Whether it may know that the database exists, and use it.
    pub fn sees_database(&self, database: &str) -> bool {
        self.on_database(database).has_any(Privileges::within(Reach::Database))
            || self.holders.iter().any(|holder| holder.tables.contains_key(database))
            || crate::system::is_database(database)
    }

    pub fn sees_table(&self, database: &str, table: &str) -> bool {
        self.on_table(database, table).has_any(Privileges::within(Reach::Table))
            || crate::system::is_database(database)
    }
}
