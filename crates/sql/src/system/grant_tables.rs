//! The accounts, in the shape of MySQL's grant tables. Whoever may read a table sees all its rows.

use varve_store::Account;
use varve_types::access::{Privileges as P, Reach};
use varve_types::{Collation, IntWidth, Result, SqlType, TextSize};

use super::absent::none;
use super::types::{CHOICE, ENUM, TEXT, TIMESTAMP, UINT, exact};
use super::{Columns, Rows, SystemTable};
use crate::access::plugin_name;
use crate::listing::{Cell, NULL};
use crate::session::State;

const HOST: SqlType = SqlType::Char { chars: 255, collation: Collation::AsciiGeneralCi };
const USER_NAME: SqlType = exact_char(32);
const NAME: SqlType = exact_char(64);
const GRANTOR: SqlType = exact(288);
const BLOB: SqlType = SqlType::Text { size: TextSize::Regular, collation: Collation::Binary };
const TINYINT: SqlType = SqlType::Int { width: IntWidth::Tiny, unsigned: false };
const USMALLINT: SqlType = SqlType::Int { width: IntWidth::Small, unsigned: true };

const fn exact_char(chars: u32) -> SqlType {
    SqlType::Char { chars, collation: Collation::Utf8mb3Bin }
}

const fn caseless_char(chars: u32) -> SqlType {
    SqlType::Char { chars, collation: Collation::SYSTEM }
}

/// A stretch of columns that each say whether a privilege is held.
struct Flags {
    columns: Columns,
    privileges: &'static [P],
}

macro_rules! flags {
    ($($column:ident $privilege:ident)*) => {
        Flags {
            columns: &[$((concat!(stringify!($column), "_priv"), CHOICE)),*],
            privileges: &[$(P::$privilege),*],
        }
    };
}

const GLOBAL_FLAGS: Flags = flags! {
    Select SELECT  Insert INSERT  Update UPDATE  Delete DELETE  Create CREATE  Drop DROP  Reload RELOAD
    Shutdown SHUTDOWN  Process PROCESS  File FILE  Grant GRANT_OPTION  References REFERENCES  Index INDEX
    Alter ALTER  Show_db SHOW_DATABASES  Super SUPER  Create_tmp_table CREATE_TEMPORARY_TABLES
    Lock_tables LOCK_TABLES  Execute EXECUTE  Repl_slave REPLICATION_SLAVE  Repl_client REPLICATION_CLIENT
    Create_view CREATE_VIEW  Show_view SHOW_VIEW  Create_routine CREATE_ROUTINE  Alter_routine ALTER_ROUTINE
    Create_user CREATE_USER  Event EVENT  Trigger TRIGGER  Create_tablespace CREATE_TABLESPACE
};

const ROLE_FLAGS: Flags = flags! { Create_role CREATE_ROLE  Drop_role DROP_ROLE };

const DATABASE_FLAGS: Flags = flags! {
    Select SELECT  Insert INSERT  Update UPDATE  Delete DELETE  Create CREATE  Drop DROP  Grant GRANT_OPTION
    References REFERENCES  Index INDEX  Alter ALTER  Create_tmp_table CREATE_TEMPORARY_TABLES
    Lock_tables LOCK_TABLES  Create_view CREATE_VIEW  Show_view SHOW_VIEW  Create_routine CREATE_ROUTINE
    Alter_routine ALTER_ROUTINE  Execute EXECUTE  Event EVENT  Trigger TRIGGER
};

const ACCOUNT: Columns = &[("Host", HOST), ("User", USER_NAME)];
const ACCOUNT_ON_DATABASE: Columns = &[("Host", HOST), ("Db", NAME), ("User", USER_NAME)];

pub(super) static USER: SystemTable = SystemTable {
    name: "user",
    columns: &[
        ACCOUNT,
        GLOBAL_FLAGS.columns,
        &[
            ("ssl_type", CHOICE),
            ("ssl_cipher", BLOB),
            ("x509_issuer", BLOB),
            ("x509_subject", BLOB),
            ("max_questions", UINT),
            ("max_updates", UINT),
            ("max_connections", UINT),
            ("max_user_connections", UINT),
            ("plugin", NAME),
            ("authentication_string", TEXT),
            ("password_expired", CHOICE),
            ("password_last_changed", TIMESTAMP),
            ("password_lifetime", USMALLINT),
            ("account_locked", CHOICE),
        ],
        ROLE_FLAGS.columns,
        &[
            ("Password_reuse_history", USMALLINT),
            ("Password_reuse_time", USMALLINT),
            ("Password_require_current", CHOICE),
            ("User_attributes", SqlType::Json),
        ],
    ],
    rows: |state, rows| each_account(state, rows, user),
};

pub(super) static DB: SystemTable = SystemTable {
    name: "db",
    columns: &[ACCOUNT_ON_DATABASE, DATABASE_FLAGS.columns],
    rows: |state, rows| each_account(state, rows, database_grants),
};

pub(super) static TABLES_PRIV: SystemTable = SystemTable {
    name: "tables_priv",
    columns: &[
        ACCOUNT_ON_DATABASE,
        &[
            ("Table_name", NAME),
            ("Grantor", GRANTOR),
            ("Timestamp", TIMESTAMP),
            ("Table_priv", CHOICE),
            ("Column_priv", CHOICE),
        ],
    ],
    rows: |state, rows| each_account(state, rows, table_grants),
};

pub(super) static GLOBAL_GRANTS: SystemTable = SystemTable {
    name: "global_grants",
    columns: &[&[
        ("USER", USER_NAME),
        ("HOST", HOST),
        ("PRIV", caseless_char(32)),
        ("WITH_GRANT_OPTION", CHOICE),
    ]],
    rows: |state, rows| each_account(state, rows, dynamic_grants),
};

pub(super) static ROLE_EDGES: SystemTable = SystemTable {
    name: "role_edges",
    columns: &[&[
        ("FROM_HOST", HOST),
        ("FROM_USER", USER_NAME),
        ("TO_HOST", HOST),
        ("TO_USER", USER_NAME),
        ("WITH_ADMIN_OPTION", CHOICE),
    ]],
    rows: |state, rows| each_account(state, rows, role_grants),
};

pub(super) static DEFAULT_ROLES: SystemTable = SystemTable {
    name: "default_roles",
    columns: &[&[
        ("HOST", HOST),
        ("USER", USER_NAME),
        ("DEFAULT_ROLE_HOST", HOST),
        ("DEFAULT_ROLE_USER", USER_NAME),
    ]],
    rows: |state, rows| each_account(state, rows, default_roles),
};

pub(super) static COLUMNS_PRIV: SystemTable = SystemTable {
    name: "columns_priv",
    columns: &[
        ACCOUNT_ON_DATABASE,
        &[("Table_name", NAME), ("Column_name", NAME), ("Timestamp", TIMESTAMP), ("Column_priv", CHOICE)],
    ],
    rows: none,
};

pub(super) static PROCS_PRIV: SystemTable = SystemTable {
    name: "procs_priv",
    columns: &[
        ACCOUNT_ON_DATABASE,
        &[
            ("Routine_name", caseless_char(64)),
            ("Routine_type", ENUM),
            ("Grantor", GRANTOR),
            ("Proc_priv", CHOICE),
            ("Timestamp", TIMESTAMP),
        ],
    ],
    rows: none,
};

pub(super) static PROXIES_PRIV: SystemTable = SystemTable {
    name: "proxies_priv",
    columns: &[
        ACCOUNT,
        &[
            ("Proxied_host", HOST),
            ("Proxied_user", USER_NAME),
            ("With_grant", TINYINT),
            ("Grantor", GRANTOR),
            ("Timestamp", TIMESTAMP),
        ],
    ],
    rows: none,
};

pub(super) static FUNC: SystemTable = SystemTable {
    name: "func",
    columns: &[&[("name", NAME), ("ret", TINYINT), ("dl", exact_char(128)), ("type", CHOICE)]],
    rows: none,
};

/// All as they were at one moment.
pub(super) fn each_account(
    state: &State,
    rows: &mut Rows<'_>,
    describe: impl Fn(&Account, &mut Rows<'_>) -> Result<()>,
) -> Result<()> {
    for account in state.store().accounts().values() {
        if !rows.are_wanted() {
            break;
        }
        describe(account, rows)?;
    }
    Ok(())
}

fn flag(holds: bool) -> &'static str {
    if holds { "Y" } else { "N" }
}

impl Rows<'_> {
    fn flags(&mut self, flags: &Flags, held: P) -> &mut Self {
        flags.privileges.iter().fold(self, |rows, &one| rows.cells(&[&flag(held.has_all(one))]))
    }
}

fn user(account: &Account, rows: &mut Rows<'_>) -> Result<()> {
    let Account { name, password, global, .. } = account;
    rows.cells(&[&name.host, &name.user]).flags(&GLOBAL_FLAGS, *global);
    rows.cells(&[&if account.requires_tls { "ANY" } else { "" }, &"", &"", &""])
        .cells(&[&0_u64 as &dyn Cell; 4]);
    rows.cells(&[&plugin_name(password.plugin), &String::from_utf8_lossy(&password.hash).into_owned()]);
    rows.cells(&[&flag(false), &NULL, &NULL, &flag(account.is_locked)]).flags(&ROLE_FLAGS, *global);
    rows.cells(&[&NULL as &dyn Cell; 4]).end_row()
}

fn database_grants(Account { name, databases, .. }: &Account, rows: &mut Rows<'_>) -> Result<()> {
    databases.iter().try_for_each(|(pattern, &held)| {
        rows.cells(&[&name.host, pattern, &name.user]).flags(&DATABASE_FLAGS, held).end_row()
    })
}

fn table_grants(Account { name, tables, .. }: &Account, rows: &mut Rows<'_>) -> Result<()> {
    for (database, tables) in tables {
        for (table, held) in tables {
            let names: Vec<_> =
                held.names().chain(held.has_any(P::GRANT_OPTION).then_some("GRANT")).collect();
            rows.cells(&[&name.host, database, &name.user, table, &"", &NULL, &names.join(","), &""])
                .end_row()?;
        }
    }
    Ok(())
}

fn dynamic_grants(Account { name, global, .. }: &Account, rows: &mut Rows<'_>) -> Result<()> {
    let may_grant = flag(global.has_any(P::GRANT_OPTION));
    (*global - P::within(Reach::Global))
        .names()
        .try_for_each(|privilege| rows.cells(&[&name.user, &name.host, &privilege, &may_grant]).end_row())
}

fn role_grants(Account { name, roles, administered_roles, .. }: &Account, rows: &mut Rows<'_>) -> Result<()> {
    roles.iter().try_for_each(|role| {
        let may_grant = flag(administered_roles.contains(role));
        rows.cells(&[&role.host, &role.user, &name.host, &name.user, &may_grant]).end_row()
    })
}

fn default_roles(Account { name, default_roles, .. }: &Account, rows: &mut Rows<'_>) -> Result<()> {
    default_roles
        .iter()
        .try_for_each(|role| rows.cells(&[&name.host, &name.user, &role.host, &role.user]).end_row())
}
