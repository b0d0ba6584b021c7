//! Each privilege that an account holds itself, and not through a role.

use varve_store::Account;
use varve_types::Result;
use varve_types::access::{Privileges, Reach};

use super::absent::none;
use super::grant_tables::each_account;
use super::types::varchar;
use super::{CATALOG, Columns, NAME, Rows, SystemTable, mysql, yes_or_no};
use crate::listing::Cell;
use crate::session::State;

const GRANTEE: Columns = &[("GRANTEE", varchar(292)), ("TABLE_CATALOG", varchar(512))];
const TABLE: Columns = &[("TABLE_SCHEMA", NAME), ("TABLE_NAME", NAME)];
const PRIVILEGE: Columns = &[("PRIVILEGE_TYPE", NAME), ("IS_GRANTABLE", varchar(3))];

pub(super) static USER_PRIVILEGES: SystemTable = SystemTable {
    name: "USER_PRIVILEGES",
    columns: &[GRANTEE, PRIVILEGE],
    rows: |state, rows| each_visible(state, rows, |account, rows| list(account, &[], account.global, rows)),
};

pub(super) static SCHEMA_PRIVILEGES: SystemTable = SystemTable {
    name: "SCHEMA_PRIVILEGES",
    columns: &[GRANTEE, &[("TABLE_SCHEMA", NAME)], PRIVILEGE],
    rows: |state, rows| each_visible(state, rows, on_databases),
};

pub(super) static TABLE_PRIVILEGES: SystemTable = SystemTable {
    name: "TABLE_PRIVILEGES",
    columns: &[GRANTEE, TABLE, PRIVILEGE],
    rows: |state, rows| each_visible(state, rows, on_tables),
};

pub(super) static COLUMN_PRIVILEGES: SystemTable = SystemTable {
    name: "COLUMN_PRIVILEGES",
    columns: &[GRANTEE, TABLE, &[("COLUMN_NAME", NAME)], PRIVILEGE],
    rows: none,
};

/// The session's own account, or all of them for one who may read the grant tables.
fn each_visible(
    state: &State,
    rows: &mut Rows<'_>,
    describe: fn(&Account, &mut Rows<'_>) -> Result<()>,
) -> Result<()> {
    let rights = state.rights();
    match rights.on_database(mysql::DATABASE).has_any(Privileges::SELECT) {
        true => each_account(state, rows, describe),
        false => rights.holders.first().map_or(Ok(()), |own| describe(own, rows)),
    }
}

fn on_databases(account: &Account, rows: &mut Rows<'_>) -> Result<()> {
    account.databases.iter().try_for_each(|(pattern, &held)| list(account, &[pattern], held, rows))
}

fn on_tables(account: &Account, rows: &mut Rows<'_>) -> Result<()> {
    account.tables.iter().try_for_each(|(database, tables)| {
        tables.iter().try_for_each(|(table, &held)| list(account, &[database, table], held, rows))
    })
}

fn list(account: &Account, target: &[&dyn Cell], held: Privileges, rows: &mut Rows<'_>) -> Result<()> {
    // MySQL does not escape a quote here.
    let grantee = format!("'{}'@'{}'", account.name.user, account.name.host);
    let usage = (!held.has_any(Privileges::within(Reach::Global))).then_some("USAGE");
    let may_grant = yes_or_no(held.has_any(Privileges::GRANT_OPTION));
    usage.into_iter().chain(held.names()).try_for_each(|privilege| {
        rows.cells(&[&grantee, &CATALOG]).cells(target).cells(&[&privilege, &may_grant]).end_row()
    })
}
