//! Errors about accounts and privileges.

use varve_types::errors;

errors! {
    database_denied(account, database) = 1044, "42000", "Access denied for user {account} to database '{database:.192}'";
    access_denied(account, password) = 1045, "28000", "Access denied for user {account} (using password: {password})";
    not_thread_owner(id) = 1095, "HY000", "You are not owner of thread {id}";
    no_matching_user() = 1133, "42000", "Can't find any matching row in the user table";
    no_such_grant(user, host) = 1141, "42000", "There is no such grant defined for user '{user}' on host '{host}'";
    table_denied(verb, account, table) = 1142, "42000", "{verb} command denied to user {account} for table '{table:.64}'";
    illegal_table_grant() = 1144, "42000",
        "Illegal GRANT/REVOKE command; please consult the manual to see which privileges can be used";
    no_such_table_grant(user, host, table) = 1147, "42000",
        "There is no such grant defined for user '{user}' on host '{host}' on table '{table:.192}'";
    mysql_is_read_only() = 1235, "42000",
        "Varve's database 'mysql' is read-only: change accounts with CREATE USER, ALTER USER, GRANT and REVOKE";
    restore_skipped(name) = 1235, "42000",
        "Skipped '{name}': Varve restores nothing of the database 'mysql', so no accounts. Make them with CREATE USER \
         and GRANT, and dump stored programs with --routines";
    privilege_needed(names) = 1227, "42000",
        "Access denied; you need (at least one of) the {names} privilege(s) for this operation";
    cannot_revoke_all() = 1269, "HY000", "Can't revoke all privileges for one or more of the requested users";
    cannot_explain_view() = 1345, "HY000", "EXPLAIN/SHOW can not be issued; lacking privileges for underlying table";
    routine_denied(verb, account, database, name) = 1370, "42000",
        "{verb} command denied to user {account} for routine '{database:.64}.{name:.64}'";
    account_operation_failed(operation, accounts) = 1396, "HY000", "Operation {operation} failed for {accounts:.256}";
    grant_to_nobody() = 1410, "42000", "You are not allowed to create a user with GRANT";
    no_such_definer(account) = 1449, "HY000", "The user specified as a definer ({account}) does not exist";
    account_is_definer(account, kind) = 4005, "HY000", "User {account} is referenced as a definer account in a {kind}.";
    cannot_change_definer(operation, account, kind) = 4006, "HY000",
        "Operation {operation} failed for {account} as it is referenced as a definer account in a {kind}.";
    unknown_plugin(name) = 1524, "HY000", "Plugin '{name:.192}' is not loaded";
    password_too_long(most) = 1819, "HY000", "A password can have at most {most} bytes";
    malformed_hash() = 1827, "HY000", "The password hash doesn't have the expected format.";
    account_locked(account) = 3118, "HY000", "Access denied for user {account}. Account is locked.";
    insecure_transport() = 3159, "HY000",
        "Connections using insecure transport are prohibited while --require_secure_transport=ON.";
    account_is_missing(account) = 3162, "HY000", "Authorization ID {account} does not exist.";
    account_exists(account) = 3163, "HY000", "Authorization ID {account} already exists.";
    unknown_account(account) = 3523, "HY000", "Unknown authorization ID {account}";
    role_not_granted(role, account) = 3530, "HY000", "{role} is not granted to {account}";
    system_schema_rejected(name) = 3552, "HY000", "Access to system schema '{name}' is rejected.";
    illegal_privilege_level(name) = 3619, "HY000", "Illegal privilege level specified for {name}";
    role_loop(account, role) = 4027, "HY000",
        "User account {account} is directly or indirectly granted to the role {role}. The GRANT would create a loop";
}
