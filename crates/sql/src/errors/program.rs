//! The errors of stored programs and dynamic SQL.

use varve_types::errors;

// Definitions.
errors! {
    routine_exists(kind, name) = 1304, "42000", "{kind} {name:.192} already exists";
    unknown_routine(kind, name) = 1305, "42000", "{kind} {name:.400} does not exist";
    no_return(database, name) = 1320, "42000", "No RETURN found in FUNCTION {database}.{name}";
    unknown_trigger() = 1360, "HY000", "Trigger does not exist";
    trigger_of_temporary(name) = 1361, "HY000", "Trigger's '{name}' is view or temporary table";
    trigger_in_wrong_database() = 1435, "HY000", "Trigger in wrong schema";
    wrong_routine_name(name) = 1458, "42000", "Incorrect routine name '{name:.192}'";
    native_function_name(name) = 1585, "HY000", "This function '{name}' has the same name as a native function";
    routine_comment_too_long(name, limit) = 1629, "HY000", "Comment for routine '{name}' is too long (max = {limit})";
    unknown_neighbour(name) = 3011, "HY000",
        "Referenced trigger '{name:.192}' for the given action time and event type does not exist.";
    trigger_exists_here(name, database, table) = 4099, "HY000",
        "Trigger '{name}' already exists on the table '{database}'.'{table}'.";
    trigger_exists_elsewhere(database, name) = 4100, "HY000",
        "Trigger '{database}'.'{name}' already exists on a different table. The 'IF NOT EXISTS' clause is only \
         supported for triggers associated with the same table.";
}

// Running.
errors! {
    unknown_named_statement(name, verb) = 1243, "HY000", "Unknown prepared statement handler ({name:.192}) given to {verb}";
    client_takes_one_result(database, name) = 1312, "0A000",
        "PROCEDURE {database}.{name} can't return a result set in the given context";
    routine_argument_count(kind, database, name, expected, given) = 1318, "42000",
        "Incorrect number of arguments for {kind} {database}.{name}; expected {expected}, got {given}";
    ended_without_return(name) = 1321, "2F005", "FUNCTION {name} ended without RETURN";
    cursor_is_open() = 1325, "24000", "Cursor is already open";
    cursor_is_closed() = 1326, "24000", "Cursor is not open";
    fetch_variable_count() = 1328, "HY000", "Incorrect number of FETCH variables";
    case_not_found() = 1339, "20000", "Case not found for CASE statement";
    field_is_fixed(name) = 1362, "HY000", "Updating of column '{name}' of this row is not allowed in trigger";
    argument_is_no_variable(number, database, name) = 1414, "42000",
        "OUT or INOUT argument {number} for routine {database}.{name} is not a variable or NEW pseudo-variable in \
         BEFORE trigger";
    recursive_function() = 1424, "HY000", "Recursive stored functions and triggers are not allowed.";
    programs_too_deep(bytes) = 1436, "HY000", "Thread stack overrun: stored programs have used {bytes} bytes of stack";
    table_in_use(name) = 1442, "HY000",
        "Can't update table '{name}' in stored function/trigger because it is already used by statement which \
         invoked this stored function/trigger.";
    recursive_statement() = 1444, "HY000",
        "The prepared statement contains a stored routine call that refers to that same statement. It's not allowed \
         to execute a prepared statement in such a recursive manner";
    recursion_limit(limit, name) = 1456, "HY000",
        "Recursive limit {limit} (as set by the max_sp_recursion_depth variable) was exceeded for routine {name}";
    resignal_outside_handler() = 1645, "0K000", "RESIGNAL when handler not active";
    item_truncated(name) = 1647, "HY000", "Data truncated for condition item '{name}'";
    item_too_long(name) = 1648, "HY000", "Data too long for condition item '{name}'";
    invalid_condition_number() = 1758, "35000", "Invalid condition number";
    stacked_outside_handler() = 3004, "0Z002", "GET STACKED DIAGNOSTICS when handler not active";
}
