//! SHOW GRANTS and SHOW CREATE USER.

use std::collections::{BTreeMap, BTreeSet};

use varve_store::{Password, Plugin};
use varve_syntax::ast::{RoleChoice, Who};
use varve_types::Result;
use varve_types::access::{AccountName, Privileges, Reach};

use super::password::plugin_name;
use super::{Rights, chosen_roles};
use crate::errors;
use crate::listing::Listing;
use crate::session::State;
use crate::spelling::{backticked, hex};
use crate::system::mysql;

pub(crate) fn role_list<'a>(roles: impl IntoIterator<Item = &'a AccountName>) -> String {
    roles.into_iter().map(|role| role.quoted('`')).collect::<Vec<_>>().join(",")
}

pub(crate) fn show_grants(who: &Who, using: &[AccountName], state: &State) -> Result<Listing> {
    let (name, accounts) = (state.account_meant(who), state.store().accounts());
    let account = accounts.get(&name).ok_or_else(|| errors::no_such_grant(&name.user, &name.host))?;
    let roles = match (who, using) {
        (None, []) => state.identity.roles.clone(),
        _ => chosen_roles(&RoleChoice::Listed(using.to_vec()), account)?,
    };
    let (rights, grantee) = (Rights::of(&name, &roles, &accounts), name.quoted('`'));
    let mut listing = Listing::of_text(&[&format!("Grants for {name}")]);
    let mut grant = |list: String, held: Privileges, target: &str| {
        let list = if list.is_empty() { "USAGE" } else { &list };
        let option = if held.has_any(Privileges::GRANT_OPTION) { " WITH GRANT OPTION" } else { "" };
        listing.push(&[&format!("GRANT {list} ON {target} TO {grantee}{option}")]);
    };
    let list = |held: Privileges, separator| held.names().collect::<Vec<_>>().join(separator);

    let fixed = rights.global & Privileges::within(Reach::Global);
    grant(list(fixed, ", "), rights.global, "*.*");
    if let dynamic = list(rights.global - fixed, ",")
        && !dynamic.is_empty()
    {
        grant(dynamic, rights.global, "*.*");
    }
    // Databases come before tables.
    let mut narrower = BTreeMap::<(bool, &str, Option<&str>), Privileges>::new();
    for holder in &rights.holders {
        let on_databases = holder.databases.iter().map(|(database, held)| (database, None, held));
        let on_tables = holder.tables.iter().flat_map(|(database, tables)| {
            tables.iter().map(move |(table, held)| (database, Some(table.as_str()), held))
        });
        for (database, table, held) in on_databases.chain(on_tables) {
            *narrower.entry((table.is_some(), database, table)).or_default() |= *held;
        }
    }
    for ((is_table, database, table), held) in narrower {
        let has_all = held.has_all(Privileges::within(if is_table { Reach::Table } else { Reach::Database }));
        let target = format!("{}.{}", backticked(database), table.map_or("*".into(), backticked));
        grant(if has_all { "ALL PRIVILEGES".into() } else { list(held, ", ") }, held, &target);
    }
    let plain: BTreeSet<_> = &account.roles - &account.administered_roles;
    for (roles, option) in [(&plain, ""), (&account.administered_roles, " WITH ADMIN OPTION")] {
        if !roles.is_empty() {
            listing.push(&[&format!("GRANT {} TO {grantee}{option}", role_list(roles))]);
        }
    }
    Ok(listing)
}

pub(super) fn identified_clause(password: &Password) -> String {
    let clause = format!("IDENTIFIED WITH '{}'", plugin_name(password.plugin));
    match (password.plugin, &password.hash[..]) {
        (_, []) => clause,
        (Plugin::Native, hash) => format!("{clause} AS '{}'", String::from_utf8_lossy(hash)),
        // Its salt may hold any byte.
        (Plugin::CachingSha2, hash) => format!("{clause} AS 0x{}", hex(hash)),
    }
}

pub(crate) fn show_create_user(who: &Who, state: &State) -> Result<Listing> {
    let (name, accounts) = (state.account_meant(who), state.store().accounts());
    let account = accounts
        .get(&name)
        .ok_or_else(|| errors::account_operation_failed("SHOW CREATE USER", name.quoted('\'')))?;
    let identified = match account.password.hash.is_empty()
        || state.rights().on_database(mysql::DATABASE).has_any(Privileges::SELECT)
    {
        true => identified_clause(&account.password),
        false => format!("IDENTIFIED WITH '{}' AS '<secret>'", plugin_name(account.password.plugin)),
    };
    let roles = Some(role_list(&account.default_roles)).filter(|roles| !roles.is_empty());
    let group = account.resource_group.as_deref().map(backticked);
    let text = format!(
        "CREATE USER {} {identified}{} REQUIRE {} PASSWORD EXPIRE DEFAULT ACCOUNT {} PASSWORD HISTORY DEFAULT \
         PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT{}",
        name.quoted('`'),
        roles.map(|roles| format!(" DEFAULT ROLE {roles}")).unwrap_or_default(),
        if account.requires_tls { "SSL" } else { "NONE" },
        if account.is_locked { "LOCK" } else { "UNLOCK" },
        group.map(|group| format!(" /*V! RESOURCE GROUP {group} */")).unwrap_or_default(),
    );
    let mut listing = Listing::of_text(&[&format!("CREATE USER for {name}")]);
    listing.push(&[&text]);
    Ok(listing)
}
