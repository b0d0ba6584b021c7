//! Statements about users, roles and privileges.

use varve_types::access::{AccountName, Privileges};

use super::Span;

/// `None` is CURRENT_USER.
pub type Who = Option<AccountName>;

#[derive(Clone, Debug, PartialEq)]
pub enum AccountStatement {
    /// CREATE USER or CREATE ROLE. `is_lenient` is IF NOT EXISTS or IF EXISTS.
    Create {
        is_role: bool,
        is_lenient: bool,
        users: Vec<UserSpec>,
        options: AccountOptions,
    },
    Alter {
        /// The user is written `USER()`, which in a definer's program is not the current user.
        names_client: bool,
        is_lenient: bool,
        users: Vec<UserSpec>,
        options: AccountOptions,
    },
    Drop {
        is_role: bool,
        is_lenient: bool,
        users: Vec<Who>,
    },
    Rename(Vec<(Who, AccountName)>),
    SetPassword(Who, Vec<u8>),
    SetDefaultRoles(Vec<Who>, RoleChoice),
    /// GRANT, or else REVOKE. WITH GRANT OPTION is among `privileges`, to which `has_all` adds those of the level.
    Privileges {
        is_grant: bool,
        privileges: Privileges,
        has_all: bool,
        level: GrantLevel,
        users: Vec<Who>,
    },
    /// REVOKE ALL, GRANT OPTION
    RevokeEverything(Vec<Who>),
    Roles {
        is_grant: bool,
        roles: Vec<AccountName>,
        users: Vec<Who>,
        with_admin_option: bool,
    },
    SetRole(RoleChoice),
    ShowGrants {
        user: Who,
        using: Vec<AccountName>,
    },
    ShowCreate(Who),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UserSpec {
    pub user: Who,
    pub identification: Option<Identification>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Identification {
    pub plugin: Option<String>,
    /// A password, which may be empty, or with `is_hashed` its hash.
    pub secret: Vec<u8>,
    pub is_hashed: bool,
    /// The whole clause.
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountOptions {
    pub default_roles: Option<Vec<AccountName>>,
    pub requires_tls: Option<bool>,
    pub is_locked: Option<bool>,
    pub resource_group: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RoleChoice {
    Default,
    AllExcept(Vec<AccountName>),
    Listed(Vec<AccountName>),
}

/// A missing database is the current one.
#[derive(Clone, Debug, PartialEq)]
pub enum GrantLevel {
    Global,
    Database(Option<String>),
    Table(Option<String>, String),
}
