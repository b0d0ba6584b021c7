//! The errors of this layer, with MySQL's numbers, SQL states and wording.

use varve_types::{Error, errors};

mod access;
mod definition;
mod files;
mod program;
mod query;
mod replication;
mod resources;
mod schema;

pub(crate) use access::*;
pub(crate) use definition::*;
pub(crate) use files::*;
pub(crate) use program::*;
pub(crate) use query::*;
pub(crate) use replication::*;
pub(crate) use resources::*;
pub(crate) use schema::*;

// Connections and sessions.
errors! {
    too_many_connections() = 1040, "08004", "Too many connections";
    no_database() = 1046, "3D000", "No database selected";
    unknown_thread(id) = 1094, "HY000", "Unknown thread id: {id}";
    locked_for_reading(name) = 1099, "HY000", "Table '{name}' was locked with a READ lock and can't be updated";
    not_locked(name) = 1100, "HY000", "Table '{name:.192}' was not locked with LOCK TABLES";
    tables_are_locked() = 1192, "HY000",
        "Can't execute the given command because you have active locked tables or an active transaction";
    temporary_in_view(name) = 1352, "HY000", "View's SELECT refers to a temporary table '{name}'";
    conflicting_read_lock() = 1223, "HY000", "Can't execute the query because you have a conflicting read lock";
    log_bin_in_transaction() = 1694, "HY000", "Cannot modify @@session.sql_log_bin inside a transaction";
    named_lock_deadlock() = 3058, "HY000",
        "Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and \
         restarting lock acquisition.";
    too_many_of(what, limit) = 3170, "HY000", "A session can have at most {limit} {what}";
    wrong_arguments(to) = 1210, "HY000", "Incorrect arguments to {to}";
    unknown_statement(id) = 1243, "HY000", "Unknown prepared statement handler ({id}) given to mysqld_stmt_execute";
    not_preparable() = 1295, "HY000", "This command is not supported in the prepared statement protocol yet";
    unknown_savepoint(name) = 1305, "42000", "SAVEPOINT {name:.256} does not exist";
    too_many_placeholders() = 1390, "HY000", "Prepared statement contains too many placeholders";
    too_many_prepared(limit) = 1461, "42000",
        "Can't create more than max_prepared_stmt_count statements (current value: {limit})";
    transaction_in_progress() = 1568, "25001",
        "Transaction characteristics can't be changed while a transaction is in progress";
    read_only_transaction() = 1792, "25006", "Cannot execute statement in a READ ONLY transaction.";
    too_many_savepoints(limit) = 3170, "HY000", "A transaction can have at most {limit} savepoints";
}

// Variables.
errors! {
    unresolved_hint_variable(name) = 3128, "HY000", "Unresolved name '{name}' for SET_VAR hint";
    variable_takes_no_hint(name) = 3637, "HY000", "Variable '{name}' cannot be set using SET_VAR hint.";
    repeated_hint(name, value) = 3126, "HY000", "Hint SET_VAR({name}={value})  is ignored as conflicting/duplicated";
    unknown_variable(name) = 1193, "HY000", "Unknown system variable '{name:.64}'";
    variable_is_session(name) = 1228, "HY000",
        "Variable '{name}' is a SESSION variable and can't be used with SET GLOBAL";
    variable_is_global(name) = 1229, "HY000",
        "Variable '{name}' is a GLOBAL variable and should be set with SET GLOBAL";
    wrong_variable_value(name, value) = 1231, "42000",
        "Variable '{name}' can't be set to the value of '{value:.200}'";
    wrong_variable_type(name) = 1232, "42000", "Incorrect argument type to variable '{name}'";
    variable_is(name, kind) = 1238, "HY000", "Variable '{name}' is a {kind} variable";
    illegal_user_variable(name) = 3061, "42000", "User variable name '{name:.100}' is illegal";
    session_variable_is_fixed(name) = 1621, "HY000",
        "SESSION variable '{name}' is read-only. Use SET GLOBAL to assign the value";
}

pub(crate) fn statement_memory_exhausted(limit_bytes: usize) -> Error {
    let message = format!(
        "Memory capacity of {limit_bytes} bytes for one statement exceeded by values that cannot go to disk. \
         Work in smaller pieces, or raise --memory or the resource group's limit."
    );
    Error::new(3170, "HY000", message)
}

pub(crate) fn spill_damaged() -> Error {
    Error::new(1030, "HY000", "A temporary file did not give back what was written to it. Check the disk.")
}

pub(crate) fn no_thread(cause: &std::io::Error) -> Error {
    Error::new(1135, "HY000", format!("Can't create a new thread for a query: {cause}"))
}
