//! Logging in, and the statements about accounts.

use varve_syntax::ast::AccountStatement;
use varve_types::access::Privileges;
use varve_types::login::{Method, Proof};
use varve_types::{Collation, Result, SqlMode};

use super::{Session, State};
use crate::access::{self, Identity};
use crate::errors;
use crate::outcome::{Outcome, RowSink};
use crate::resources::{Label, Membership};

/// What a client says of itself in the handshake.
pub struct Login<'a> {
    pub user: &'a str,
    pub proof: &'a Proof,
    pub tls: Option<Tls>,
    pub database: Option<&'a str>,
    pub collation_id: u16,
    /// UPDATE is to report the rows that it matched, not those that it changed.
    pub found_rows: bool,
    /// `sql_mode` is to have IGNORE_SPACE.
    pub ignores_space: bool,
    /// A person is typing, so `interactive_timeout` applies.
    pub is_interactive: bool,
}

#[derive(Clone, Debug)]
pub struct Tls {
    pub version: &'static str,
    pub cipher: String,
}

impl State {
    fn assume(&mut self, identity: Identity) {
        self.identity = identity;
        let is_system_user = self.rights().global.has_any(Privileges::SYSTEM_USER);
        self.connection.activity.lock().is_system_user = is_system_user;
    }
}

impl Session {
    pub fn is_on_unix_socket(&self) -> bool {
        self.state.connection.peer.is_on_unix_socket()
    }

    /// How `user` is to prove who it is, unless it has no password.
    pub fn login_method(&self, user: &str) -> Option<Method> {
        access::login_method(user, &self.state)
    }

    /// After a failure the session has no privilege.
    pub fn login(&mut self, login: Login<'_>) -> Result<()> {
        let state = &mut self.state;
        (state.identity, state.tls) = (Identity::default(), login.tls);
        state.instance.try_open()?;
        let account = access::admit(login.user, login.proof, state)?;
        state.assume(Identity::new(&account, account.default_roles.clone()));
        let is_administrator = state.has_global(Privileges::SUPER | Privileges::CONNECTION_ADMIN);
        state.connection.signal.allow_running_long(is_administrator);
        // Clients that fill the server must not keep out those whose acknowledgements they wait for.
        if !state.identity.is_member() {
            let seated = state.instance.seat(&state.connection, is_administrator);
            seated.inspect_err(|_| state.identity = Identity::default())?;
        }
        state.instance.regroup(&state.connection, |membership| {
            *membership = Membership { account: Some(account.name.clone()), ..Membership::default() };
        });
        self.account_label = Some(Label::new(&account.name.user, account.name.host.as_str()));
        state.user = format!("{}@{}", login.user, state.connection.host());
        state.connection.activity.lock().user = Some(login.user.to_owned());
        state.reports_matched_rows = login.found_rows;
        if login.ignores_space {
            state.settings.sql_mode = state.settings.sql_mode | SqlMode::IGNORE_SPACE;
        }
        if login.is_interactive {
            state.settings.wait_timeout = state.settings.interactive_timeout;
        }
        // As in MySQL, a collation that the server does not have gives way to its default.
        state.settings.set_names(Collation::from_id(login.collation_id).unwrap_or(Collation::DEFAULT));
        state.set_database(None);
        login.database.filter(|name| !name.is_empty()).map_or(Ok(()), |name| self.use_database(name))
    }

    pub(super) fn account_statement(
        &mut self,
        statement: &AccountStatement,
        sql: &[u8],
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        let state = &self.state;
        match statement {
            AccountStatement::ShowGrants { user, using } => {
                return access::show_grants(user, using, state)?.send(sink);
            }
            AccountStatement::ShowCreate(user) => return access::show_create_user(user, state)?.send(sink),
            AccountStatement::SetRole(choice) => {
                let (name, accounts) = (state.identity.account.clone(), state.store().accounts());
                let account = accounts.get(&name).ok_or_else(|| errors::unknown_account(name.quoted('`')))?;
                self.state.assume(Identity::new(account, access::chosen_roles(choice, account)?));
            }
            _ => {
                self.transactions.commit_implicitly()?;
                self.transactions.check_not_read_only(&state.settings)?;
                let _pass = self.admit_shared_definition()?;
                access::change(statement, sql, &self.state)?;
                if matches!(statement, AccountStatement::Alter { options, .. } if options.resource_group.is_some())
                {
                    self.state.instance.regroup_all();
                }
            }
        }
        Ok(Outcome::default())
    }
}
