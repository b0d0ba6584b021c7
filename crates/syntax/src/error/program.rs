//! The faults that parsing finds in a stored program.

use varve_types::errors;

errors! {
    created_in_program(kind) = 1303, "2F003", "Can't create a {kind} from within another stored routine";
    no_matching_label(verb, label) = 1308, "42000", "{verb} with no matching label: {label:.192}";
    label_redefined(label) = 1309, "42000", "Redefining label {label:.192}";
    wrong_end_label(label) = 1310, "42000", "End-label {label:.192} without match";
    return_outside_function() = 1313, "42000", "RETURN is only allowed in a FUNCTION";
    not_in_program(what) = 1314, "0A000", "{what} is not allowed in stored procedures";
    undefined_condition(name) = 1319, "42000", "Undefined CONDITION: {name:.192}";
    cursor_with_into() = 1323, "42000", "Cursor SELECT must not have INTO";
    undefined_cursor(name) = 1324, "42000", "Undefined CURSOR: {name:.192}";
    undeclared_variable(name) = 1327, "42000", "Undeclared variable: {name:.64}";
    duplicate_parameter(name) = 1330, "42000", "Duplicate parameter: {name:.192}";
    duplicate_variable(name) = 1331, "42000", "Duplicate variable: {name:.192}";
    duplicate_condition(name) = 1332, "42000", "Duplicate condition: {name:.192}";
    duplicate_cursor(name) = 1333, "42000", "Duplicate cursor: {name:.192}";
    dynamic_in_statement() = 1336, "0A000", "Dynamic SQL is not allowed in stored function or trigger";
    variable_too_late() = 1337, "42000", "Variable or condition declaration after cursor or handler declaration";
    cursor_too_late() = 1338, "42000", "Cursor declaration after handler declaration";
    variable_in_view() = 1351, "HY000", "View's SELECT contains a variable or parameter";
    dropped_in_program(kind) = 1357, "HY000", "Can't drop or alter a {kind} from within another stored routine";
    row_is_fixed(row, when) = 1362, "HY000", "Updating of {row} row is not allowed in {when}trigger";
    no_such_row(row, event) = 1363, "HY000", "There is no {row} row in on {event} trigger";
    bad_sql_state(state) = 1407, "42000", "Bad SQLSTATE: '{state:.64}'";
    duplicate_handler() = 1413, "42000", "Duplicate handler declared in the same block";
    rows_in_statement(kind) = 1415, "0A000", "Not allowed to return a result set from a {kind}";
    commit_in_statement() = 1422, "HY000",
        "Explicit or implicit commit is not allowed in stored function or trigger.";
    too_deep(limit) = 1436, "HY000", "Thread stack overrun: statements are nested more than {limit} levels deep";
    autocommit_in_statement() = 1445, "HY000", "Not allowed to set autocommit from a stored function or trigger";
    zero_condition() = 1525, "HY000", "Incorrect CONDITION value: '0'";
    duplicate_item(name) = 1641, "42000", "Duplicate condition information item '{name}'";
    signal_needs_state() = 1646, "HY000", "SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE";
    too_many_names(limit) = 3170, "HY000", "A stored program can declare at most {limit} names and conditions";
}
