//! The names in the database `mysql`.
//!
//! Its tables can be read by name, but are never listed. A dump takes every table that is listed, and restoring
//! these into MySQL would replace its accounts.

use varve_types::{Error, Result};

use super::{SystemTable, grant_tables};

pub(crate) const DATABASE: &str = "mysql";

pub(super) static TABLES: &[&SystemTable] = &[
    &grant_tables::COLUMNS_PRIV,
    &grant_tables::DB,
    &grant_tables::DEFAULT_ROLES,
    &grant_tables::FUNC,
    &grant_tables::GLOBAL_GRANTS,
    &grant_tables::PROCS_PRIV,
    &grant_tables::PROXIES_PRIV,
    &grant_tables::ROLE_EDGES,
    &grant_tables::TABLES_PRIV,
    &grant_tables::USER,
];

/// The other tables of MySQL 8.4.
const LACKED: &str = "component engine_cost general_log gtid_executed help_category help_keyword help_relation \
    help_topic innodb_index_stats innodb_table_stats ndb_binlog_index password_history plugin \
    replication_asynchronous_connection_failover replication_asynchronous_connection_failover_managed \
    replication_group_configuration_version replication_group_member_actions server_cost servers slave_master_info \
    slave_relay_log_info slave_worker_info slow_log time_zone time_zone_leap_second time_zone_name \
    time_zone_transition time_zone_transition_type";

/// Those that only MySQL 5 or MariaDB has.
const FOREIGN: &str = "column_stats event global_priv gtid_slave_pos host index_stats proc roles_mapping \
    table_stats transaction_registry";

pub(crate) const MARIADB_PROCEDURES: [&str; 2] = ["AddGeometryColumn", "DropGeometryColumn"];

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

pub(crate) fn table_named(name: &str) -> Result<&'static SystemTable> {
    TABLES.iter().copied().find(|table| table.name == name).ok_or_else(|| match is_among(LACKED, name) {
        true => Error::unsupported(format_args!("the table {DATABASE}.{name}")),
        false => varve_store::unknown_table(DATABASE, name),
    })
}

pub(crate) fn is_table_of_any_server(name: &str) -> bool {
    TABLES.iter().any(|table| table.name == name) || is_among(LACKED, name) || is_among(FOREIGN, name)
}
