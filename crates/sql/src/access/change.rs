//! Runs the statements that change accounts. Each makes all of its changes or none.

use std::collections::BTreeSet;
use std::sync::Arc;

use varve_store::{Account, Accounts, Note, Password, Store};
use varve_syntax::ast::{AccountOptions, AccountStatement, RoleChoice, Span, UserSpec, Who};
use varve_types::access::{AccountName, Privileges};
use varve_types::{Error, Level, Result};

use super::show::identified_clause;
use super::{Rights, grant, password};
use crate::errors;
use crate::session::State;

pub(crate) fn change(statement: &AccountStatement, sql: &[u8], state: &State) -> Result<()> {
    state.store().change_accounts(|accounts| {
        let mut change = Change { accounts, state, hashed: Vec::new(), failed: Vec::new() };
        change.run(statement, sql).and_then(|()| state.statement_note(&change.logged(sql)))
    })
}

/// Leaves a log server its one account.
pub(crate) fn keep_only_reader(store: &Store, user: &str, password: &str) -> Result<()> {
    let global = Privileges::REPLICATION_SLAVE
        | Privileges::REPLICATION_CLIENT
        | Privileges::REPLICATION_SLAVE_ADMIN
        | Privileges::BINLOG_ADMIN
        | Privileges::SYSTEM_VARIABLES_ADMIN
        | Privileges::RELOAD
        | Privileges::PROCESS;
    let (name, password) = (AccountName::new(user, "%"), password::password_of(password)?);
    store.change_accounts(|accounts| {
        *accounts = Accounts::default()
            .insert(name.clone(), Account { name, password, global, ..Account::default() }.into());
        Ok(Note::default())
    })
}

/// The roles that SET ROLE or SET DEFAULT ROLE means.
pub(crate) fn chosen_roles(choice: &RoleChoice, account: &Account) -> Result<BTreeSet<AccountName>> {
    match choice {
        RoleChoice::Default => Ok(account.default_roles.clone()),
        RoleChoice::AllExcept(left_out) => {
            Ok(account.roles.iter().filter(|it| !left_out.contains(it)).cloned().collect())
        }
        RoleChoice::Listed(roles) => match roles.iter().find(|role| !account.roles.contains(role)) {
            Some(role) => Err(errors::role_not_granted(role.quoted('`'), account.name.quoted('`'))),
            None => Ok(roles.iter().cloned().collect()),
        },
    }
}

struct Change<'a> {
    accounts: &'a mut Accounts,
    state: &'a State,
    /// What stands in the log for each part of the statement that has a password.
    hashed: Vec<(Span, String)>,
    /// The accounts that were to exist and do not, or the reverse.
    failed: Vec<String>,
}

impl Change<'_> {
    fn run(&mut self, statement: &AccountStatement, sql: &[u8]) -> Result<()> {
        let unknown = |name: &AccountName| errors::unknown_account(name.quoted('`'));
        match statement {
            AccountStatement::Create { is_role, is_lenient, users, options } => {
                users.iter().try_for_each(|user| self.create(user, options, *is_lenient))?;
                self.conclude(if *is_role { "CREATE ROLE" } else { "CREATE USER" })
            }
            AccountStatement::Alter { is_lenient, users, options, .. } => {
                for user in users {
                    let found = self.find(&user.user, *is_lenient)?;
                    let account = self.altered(found.clone().unwrap_or_default(), user, options)?;
                    found.into_iter().for_each(|_| self.put(account.clone()));
                }
                self.conclude("ALTER USER")
            }
            AccountStatement::Drop { is_role, is_lenient, users } => {
                for user in users {
                    let Some(account) = self.find(user, *is_lenient)? else { continue };
                    // DROP ROLE alone is enough only for what cannot log in.
                    if !account.is_locked {
                        self.state.require_global(Privileges::CREATE_USER)?;
                    }
                    self.state.check_defines_nothing(&account.name, "DROP USER")?;
                    self.accounts.remove_mut(&account.name);
                    self.take_role_from_all(&account.name);
                }
                self.conclude(if *is_role { "DROP ROLE" } else { "DROP USER" })
            }
            AccountStatement::Rename(renamings) => {
                renamings.iter().try_for_each(|(from, to)| self.rename(from, to))?;
                self.conclude("RENAME USER")
            }
            AccountStatement::SetPassword(user, text) => {
                let mut account = self.existing(user, |_| errors::no_matching_user())?;
                account.password = password::from_text(account.password.plugin, text)?;
                let text = format!(
                    "ALTER USER {} {}",
                    account.name.quoted('`'),
                    identified_clause(&account.password)
                );
                self.hashed.push((Span { start: 0, end: sql.len() as u32 }, text));
                self.put(account);
                Ok(())
            }
            AccountStatement::SetDefaultRoles(users, choice) => self.edit(users, unknown, |account, _| {
                chosen_roles(choice, account).map(|roles| account.default_roles = roles)
            }),
            AccountStatement::Privileges { is_grant, privileges, has_all, level, users } => {
                let (target, privileges) = grant::resolve(level, *privileges, *has_all, self.state)?;
                match is_grant {
                    true => self.edit(
                        users,
                        |_| errors::grant_to_nobody(),
                        |account, change| target.grant(privileges, account, change.state),
                    ),
                    false => self.edit(
                        users,
                        |it| errors::no_such_grant(&it.user, &it.host),
                        |account, _| target.revoke(privileges, account),
                    ),
                }
            }
            AccountStatement::RevokeEverything(users) => self.edit(
                users,
                |_| errors::cannot_revoke_all(),
                |account, _| {
                    (account.global, account.databases, account.tables) = Default::default();
                    Ok(())
                },
            ),
            AccountStatement::Roles { is_grant, roles, users, with_admin_option } => {
                self.edit(users, unknown, |account, change| {
                    roles.iter().try_for_each(|role| match is_grant {
                        true => change.give_role(role, account, *with_admin_option),
                        false => {
                            change.existing(&Some(role.clone()), unknown).map(|_| take_role(role, account))
                        }
                    })
                })
            }
            AccountStatement::SetRole(_)
            | AccountStatement::ShowGrants { .. }
            | AccountStatement::ShowCreate(_) => {
                unreachable!("these change no account")
            }
        }
    }

    fn logged(&self, sql: &[u8]) -> Vec<u8> {
        let (mut text, mut copied) = (Vec::new(), 0);
        for (span, clause) in &self.hashed {
            text.extend([Span { start: copied, end: span.start }.of(sql), clause.as_bytes()].concat());
            copied = span.end;
        }
        [&text, &sql[copied as usize..]].concat()
    }

    fn put(&mut self, account: Account) {
        self.accounts.insert_mut(account.name.clone(), Arc::new(account));
    }

    fn existing(&self, who: &Who, missing: impl Fn(&AccountName) -> Error) -> Result<Account> {
        let name = self.state.account_meant(who);
        let account = self.accounts.get(&name).ok_or_else(|| missing(&name))?;
        if name != self.state.identity.account {
            self.state.require_rank_of(&Rights::of(&name, &account.roles, self.accounts))?;
        }
        Ok(Account::clone(account))
    }

    /// A missing account is noted, or else fails the statement at its end.
    fn find(&mut self, who: &Who, is_lenient: bool) -> Result<Option<Account>> {
        let name = self.state.account_meant(who);
        if self.accounts.contains_key(&name) {
            return self.existing(who, |_| errors::no_matching_user()).map(Some);
        }
        self.pass_over(&name, is_lenient.then_some(errors::account_is_missing));
        Ok(None)
    }

    fn pass_over(&mut self, name: &AccountName, note: Option<fn(String) -> Error>) {
        match note {
            Some(note) => self.state.diagnostics.push(Level::Note, note(name.quoted('\''))),
            None => self.failed.push(name.quoted('\'')),
        }
    }

    fn conclude(&self, operation: &str) -> Result<()> {
        if self.failed.is_empty() {
            Ok(())
        } else {
            Err(errors::account_operation_failed(operation, self.failed.join(",")))
        }
    }

    fn edit(
        &mut self,
        users: &[Who],
        missing: impl Fn(&AccountName) -> Error,
        edit: impl Fn(&mut Account, &Self) -> Result<()>,
    ) -> Result<()> {
        users.iter().try_for_each(|user| {
            let mut account = self.existing(user, &missing)?;
            edit(&mut account, self).map(|()| self.put(account))
        })
    }

    fn create(&mut self, user: &UserSpec, options: &AccountOptions, is_lenient: bool) -> Result<()> {
        let name = self.state.account_meant(&user.user);
        refuse_anonymous(&name)?;
        let account = self.altered(
            Account { name, serial: self.state.instance.unique_number(), ..Account::default() },
            user,
            options,
        )?;
        match self.accounts.contains_key(&account.name) {
            true => self.pass_over(&account.name, is_lenient.then_some(errors::account_exists)),
            false => {
                self.state.check_defines_nothing(&account.name, "CREATE USER")?;
                self.put(account);
            }
        }
        Ok(())
    }

    fn altered(
        &mut self,
        mut account: Account,
        user: &UserSpec,
        options: &AccountOptions,
    ) -> Result<Account> {
        if let Some(given) = &user.identification {
            let plugin =
                given.plugin.as_deref().map_or(Ok(account.password.plugin), password::plugin_named)?;
            let make: fn(_, &[u8]) -> Result<Password> =
                if given.is_hashed { password::from_hash } else { password::from_text };
            account.password = make(plugin, &given.secret)?;
            self.hashed.push((given.span, identified_clause(&account.password)));
        }
        for role in options.default_roles.iter().flatten() {
            self.give_role(role, &mut account, false)?;
            account.default_roles.insert(role.clone());
        }
        if let Some(name) = &options.resource_group {
            account.resource_group = self.state.group_for_account(name)?;
        }
        account.requires_tls = options.requires_tls.unwrap_or(account.requires_tls);
        account.is_locked = options.is_locked.unwrap_or(account.is_locked);
        Ok(account)
    }

    fn rename(&mut self, from: &Who, to: &AccountName) -> Result<()> {
        refuse_anonymous(to)?;
        let Some(account) = self.find(from, false)? else { return Ok(()) };
        let is_a_role = self.accounts.values().any(|other| other.roles.contains(&account.name));
        if is_a_role || self.accounts.contains_key(to) {
            self.pass_over(&account.name, None);
        } else {
            [&account.name, to]
                .into_iter()
                .try_for_each(|name| self.state.check_defines_nothing(name, "RENAME USER"))?;
            self.accounts.remove_mut(&account.name);
            self.put(Account { name: to.clone(), serial: self.state.instance.unique_number(), ..account });
        }
        Ok(())
    }

    fn give_role(&self, name: &AccountName, account: &mut Account, with_admin_option: bool) -> Result<()> {
        let role = self.existing(&Some(name.clone()), |name| errors::unknown_account(name.quoted('`')))?;
        if Rights::of(name, &role.roles, self.accounts).holders.iter().any(|it| it.name == account.name) {
            return Err(errors::role_loop(account.name.quoted('`'), name.quoted('`')));
        }
        account.administered_roles.extend(with_admin_option.then(|| name.clone()));
        account.roles.insert(role.name);
        Ok(())
    }

    fn take_role_from_all(&mut self, role: &AccountName) {
        for holder in self.accounts.clone().values().filter(|it| it.roles.contains(role)) {
            let mut holder = Account::clone(holder);
            take_role(role, &mut holder);
            self.put(holder);
        }
    }
}

fn take_role(role: &AccountName, account: &mut Account) {
    for roles in [&mut account.roles, &mut account.administered_roles, &mut account.default_roles] {
        roles.remove(role);
    }
}

fn refuse_anonymous(name: &AccountName) -> Result<()> {
    if name.user.is_empty() { Err(Error::unsupported("anonymous accounts")) } else { Ok(()) }
}
