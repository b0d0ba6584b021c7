//! GRANT and REVOKE of privileges.

use std::collections::BTreeMap;

use varve_store::{Account, unknown_table};
use varve_syntax::ast::GrantLevel;
use varve_types::Result;
use varve_types::access::{AccountName, Privileges, Reach};

use crate::session::State;
use crate::system::mysql;
use crate::{errors, system};

const MAX_NAME_CHARS: usize = 64;

pub(super) enum Target {
    Global,
    Database(String),
    Table(String, String),
}

/// What a statement is about, and all the privileges that it names, which must exist at that level.
pub(super) fn resolve(
    level: &GrantLevel,
    listed: Privileges,
    has_all: bool,
    state: &State,
) -> Result<(Target, Privileges)> {
    let database = |name: &Option<String>| match state.or_current(name.as_deref())? {
        name if system::is_database(name) => Err(state.database_denied(name)),
        name if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) => {
            Err(errors::wrong_database_name(name))
        }
        name => Ok(name.to_owned()),
    };
    let (target, reach) = match level {
        GrantLevel::Global => (Target::Global, Reach::Dynamic),
        GrantLevel::Database(name) => (Target::Database(database(name)?), Reach::Database),
        GrantLevel::Table(_, table) if table.chars().count() > MAX_NAME_CHARS => {
            return Err(errors::wrong_table_name(table));
        }
        GrantLevel::Table(name, table) => (Target::Table(database(name)?, table.clone()), Reach::Table),
    };
    let misplaced = listed - Privileges::within(reach) - Privileges::GRANT_OPTION;
    match (misplaced - Privileges::within(Reach::Global)).names().next() {
        _ if misplaced.is_empty() => {
            Ok((target, if has_all { listed | Privileges::within(reach) } else { listed }))
        }
        Some(dynamic) => Err(errors::illegal_privilege_level(dynamic)),
        None if reach == Reach::Table => Err(errors::illegal_table_grant()),
        None => Err(errors::wrong_usage("DB GRANT", "GLOBAL PRIVILEGES")),
    }
}

fn exists(database: &str, table: &str, state: &State) -> bool {
    match database {
        mysql::DATABASE => mysql::table_named(table).is_ok(),
        _ => state.store().catalog().database(database).is_some_and(|it| it.has(table)),
    }
}

impl Target {
    pub fn grant(&self, privileges: Privileges, account: &mut Account, state: &State) -> Result<()> {
        match self {
            Self::Global => account.global |= privileges,
            Self::Table(database, table)
                if !privileges.has_any(Privileges::CREATE) && !exists(database, table, state) =>
            {
                return Err(unknown_table(database, table));
            }
            _ if privileges.is_empty() => {}
            Self::Database(pattern) => *account.databases.entry(pattern.clone()).or_default() |= privileges,
            Self::Table(database, table) => {
                *account.tables.entry(database.clone()).or_default().entry(table.clone()).or_default() |=
                    privileges;
            }
        }
        Ok(())
    }

    pub fn revoke(&self, privileges: Privileges, account: &mut Account) -> Result<()> {
        let take_from = |grants: &mut BTreeMap<String, Privileges>, name: &str| {
            let held = grants.remove(name)?;
            grants.extend(Some((name.to_owned(), held - privileges)).filter(|(_, left)| !left.is_empty()));
            Some(held)
        };
        let AccountName { user, host } = &account.name;
        match self {
            Self::Global => account.global = account.global - privileges,
            Self::Database(pattern) => {
                take_from(&mut account.databases, pattern)
                    .ok_or_else(|| errors::no_such_grant(user, host))?;
            }
            Self::Table(database, table) => {
                let held = account.tables.get_mut(database).and_then(|tables| take_from(tables, table));
                held.filter(|held| held.has_any(privileges))
                    .ok_or_else(|| errors::no_such_table_grant(user, host, table))?;
                account.tables.retain(|_, tables| !tables.is_empty());
            }
        }
        Ok(())
    }
}
