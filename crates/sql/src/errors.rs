//! The errors of this layer, with MySQL's numbers, SQL states and wording.

use varve_types::{Error, errors};

mod access;
mod files;
mod program;
mod replication;
mod resources;
mod schema;

pub(crate) use access::*;
pub(crate) use files::*;
pub(crate) use program::*;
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

// Queries and changes.
errors! {
    cannot_be_null(column) = 1048, "23000", "Column '{column}' cannot be null";
    unknown_table(name) = 1051, "42S02", "Unknown table '{name}'";
    ambiguous_column(name, clause) = 1052, "23000", "Column '{name}' in {clause} is ambiguous";
    unknown_column(name, clause) = 1054, "42S22", "Unknown column '{name}' in '{clause}'";
    not_grouped(number, list, column) = 1055, "42000",
        "Expression #{number} of {list} is not in GROUP BY clause and contains nonaggregated column '{column}' \
         which is not functionally dependent on columns in GROUP BY clause; \
         this is incompatible with sql_mode=only_full_group_by";
    cannot_group_on(name) = 1056, "42000", "Can't group on '{name:.192}'";
    not_unique_table(name) = 1066, "42000", "Not unique table/alias: '{name}'";
    no_tables_used() = 1096, "HY000", "No tables used";
    column_given_twice(name) = 1110, "42000", "Column '{name}' specified twice";
    misplaced_aggregate() = 1111, "HY000", "Invalid use of group function";
    too_many_columns() = 1117, "42000", "Too many columns";
    value_count(row) = 1136, "21S01", "Column count doesn't match value count at row {row}";
    not_aggregated(number, list, column) = 1140, "42000",
        "In aggregated query without GROUP BY, expression #{number} of {list} contains nonaggregated column \
         '{column}'; this is incompatible with sql_mode=only_full_group_by";
    unknown_key(key, table) = 1176, "42000", "Key '{key}' doesn't exist in table '{table}'";
    wrong_usage(one, other) = 1221, "HY000", "Incorrect usage of {one} and {other}";
    no_default(column) = 1364, "HY000", "Field '{column}' doesn't have a default value";
    spaces_removed(name) = 1466, "HY000", "Leading spaces are removed from name '{name:.256}'";
    too_complex() = 3170, "HY000",
        "The statement repeats its aliases, views, CTEs or compared rows too often to be planned within memory";
    statement_too_deep(limit) = 1436, "HY000",
        "Thread stack overrun: with its views, aliases and CTEs, the statement is nested more than {limit} levels deep";
    aggregate_in_plain_order(number) = 3029, "HY000",
        "Expression #{number} of ORDER BY contains aggregate function and applies to the result of a \
         non-aggregated query";
    order_not_in_distinct(number, column) = 3065, "HY000",
        "Expression #{number} of ORDER BY clause is not in SELECT list, references column '{column}' which is not \
         in SELECT list; this is incompatible with DISTINCT";
}

// Joins, subqueries, views and common table expressions.
errors! {
    target_in_subquery(name) = 1093, "HY000", "You can't specify target table '{name}' for update in FROM clause";
    unknown_table_in(name, place) = 1109, "42S02", "Unknown table '{name:.64}' in {place}";
    too_many_tables(limit) = 1116, "HY000", "Too many tables; MySQL can only use {limit} tables in a join";
    several_rows_into() = 1172, "42000", "Result consisted of more than one row";
    union_mixes_collations() = 1271, "HY000", "Illegal mix of collations for operation 'UNION'";
    set_column_count() = 1222, "21000", "The used SELECT statements have a different number of columns";
    operand_columns(count) = 1241, "21000", "Operand should contain {count} column(s)";
    several_subquery_rows() = 1242, "21000", "Subquery returns more than 1 row";
    unsupported_reference(name, why) = 1247, "42S22", "Reference '{name}' not supported ({why})";
    table_in_global_order(name) = 1250, "42000",
        "Table '{name:.64}' from one of the SELECTs cannot be used in global ORDER clause";
    not_updatable(name, verb) = 1288, "HY000", "The target table {name} of the {verb} is not updatable";
    no_rows_into() = 1329, "02000", "No data - zero rows fetched, selected, or processed";
    column_not_updatable(name) = 1348, "HY000", "Column '{name}' is not updatable";
    variable_in_view() = 1351, "HY000", "View's SELECT contains a variable or parameter";
    column_names_count() = 1353, "HY000",
        "In definition of view, derived table or common table expression, SELECT list and column names list have \
         different column counts";
    invalid_view(database, name) = 1356, "HY000",
        "View '{database}.{name}' references invalid table(s) or column(s) or function(s) or definer/invoker of view \
         lack rights to use them";
    check_option_misplaced(database, name) = 1368, "HY000", "CHECK OPTION on non-updatable view '{database}.{name}'";
    check_option_failed(view) = 1369, "HY000", "CHECK OPTION failed '{view}'";
    several_tables_of_view(view) = 1393, "HY000", "Can not modify more than one base table through a join view '{view}'";
    join_view_needs_columns(view) = 1394, "HY000", "Can not insert into join view '{view}' without fields list";
    key_updated_twice(first, second) = 1706, "HY000", "Primary key/partition key update is not allowed since the table is updated both as '{first}' and '{second}'.";
    unsafe_update() = 1175, "HY000", "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column. ";
    delete_from_join_view(view) = 1395, "HY000", "Can not delete from join view '{view}'";
    view_recursion(database, name) = 1462, "HY000", "`{database}`.`{name}` contains view recursion";
    not_insertable(name) = 1471, "HY000", "The target table {name} of the INSERT is not insertable-into";
    queries_too_deep() = 1473, "HY000", "Too high level of nesting for select";
    aggregate_in_union_order(number) = 3028, "HY000",
        "Expression #{number} of ORDER BY contains aggregate function and applies to a UNION, EXCEPT or INTERSECT";
    unresolved_lock(name) = 3568, "HY000", "Unresolved table name `{name:.64}` in locking clause.";
    locked_twice(name) = 3569, "HY000", "Table `{name}` appears in multiple locking clauses.";
    recursion_needs_union(name) = 3573, "HY000", "Recursive Common Table Expression '{name}' should contain a UNION";
    recursion_needs_anchor(name) = 3574, "HY000",
        "Recursive Common Table Expression '{name}' should have one or more non-recursive query blocks followed by \
         one or more recursive ones";
    recursion_with_grouping(name) = 3575, "HY000",
        "Recursive Common Table Expression '{name}' can contain neither aggregation nor window functions in \
         recursive query block";
    recursion_in_outer_join(name) = 3576, "HY000",
        "In recursive query block of Recursive Common Table Expression '{name}', the recursive table must neither be \
         in the right argument of a LEFT JOIN, nor be forced to be non-first with join order hints";
    recursion_misplaced(name) = 3577, "HY000",
        "In recursive query block of Recursive Common Table Expression '{name}', the recursive table must be \
         referenced only once, and not in any subquery";
    grouping_of_non_key(number) = 3602, "HY000", "Argument #{number} of GROUPING function is not in GROUP BY";
    recursion_too_long(rounds) = 3636, "HY000",
        "Recursive query aborted after {rounds} iterations. Try increasing @@cte_max_recursion_depth to a larger value.";
}

// Windows.
errors! {
    unknown_window(name) = 3579, "HY000", "Window name '{name:.64}' is not defined.";
    window_circle() = 3580, "HY000", "There is a circularity in the window dependency graph.";
    window_repartitions() = 3581, "HY000", "A window which depends on another cannot define partitioning.";
    window_has_frame(name) = 3582, "HY000",
        "Window '{name}' has a frame definition, so cannot be referenced by another window.";
    window_reorders(name, base) = 3583, "HY000",
        "Window '{name}' cannot inherit '{base}' since both contain an ORDER BY clause.";
    frame_starts_at_end(name) = 3584, "HY000", "Window '{name}': frame start cannot be UNBOUNDED FOLLOWING.";
    frame_ends_at_start(name) = 3585, "HY000", "Window '{name}': frame end cannot be UNBOUNDED PRECEDING.";
    frame_illegal(name) = 3586, "HY000", "Window '{name}': frame start or end is negative, NULL or of non-integral type";
    frame_order_type(name) = 3587, "HY000",
        "Window '{name}' with RANGE N PRECEDING/FOLLOWING frame requires exactly one ORDER BY expression, of numeric \
         or temporal type";
    frame_needs_interval(name) = 3588, "HY000",
        "Window '{name}' with RANGE frame has ORDER BY expression of datetime type. Only INTERVAL bound value allowed.";
    frame_interval_of_number(name) = 3589, "HY000",
        "Window '{name}' with RANGE frame has ORDER BY expression of numeric type, INTERVAL bound value not allowed.";
    frame_not_constant(name) = 3590, "HY000", "Window '{name}' has a non-constant frame bound.";
    window_defined_twice(name) = 3591, "HY000", "Window '{name:.64}' is defined twice.";
    window_by_position(name) = 3592, "HY000",
        "Window '{name}': ORDER BY or PARTITION BY uses legacy position indication which is not supported, use expression.";
    window_misplaced(name) = 3593, "HY000", "You cannot use the window function '{name}' in this context.'";
    window_alias_misplaced(name) = 3594, "HY000",
        "You cannot use the alias '{name}' of an expression containing a window function in this context.'";
    frame_interval_in_rows(name) = 3596, "HY000", "Window '{name}': INTERVAL can only be used with RANGE frames.";
    too_many_windows(count, limit) = 4086, "HY000",
        "Too many windows in SELECT: {count}. Maximum allowed is {limit}. Use named windows to share windows between \
         window functions.";
}

/// Whether a name could not be resolved, which inside a view is the view's fault.
pub(crate) fn is_of_names(error: &Error) -> bool {
    matches!(error.code(), 1049 | 1051 | 1054 | 1146 | 1176 | 1305 | 1356)
}

/// Whether a privilege was lacking on a table or a routine.
pub(crate) fn is_denial(error: &Error) -> bool {
    matches!(error.code(), 1142 | 1370)
}

// Definitions.
errors! {
    name_too_long(name) = 1059, "42000", "Identifier name '{name:.100}' is too long";
    duplicate_column(name) = 1060, "42S21", "Duplicate column name '{name}'";
    duplicate_key_name(name) = 1061, "42000", "Duplicate key name '{name}'";
    wrong_column_specifier(name) = 1063, "42000", "Incorrect column specifier for column '{name}'";
    invalid_default(name) = 1067, "42000", "Invalid default value for '{name}'";
    second_primary_key() = 1068, "42000", "Multiple primary key defined";
    too_many_keys(limit) = 1069, "42000", "Too many keys specified; max {limit} keys allowed";
    too_many_key_parts(limit) = 1070, "42000", "Too many key parts specified; max {limit} parts allowed";
    key_too_long(limit) = 1071, "42000", "Specified key was too long; max key length is {limit} bytes";
    unknown_key_column(name) = 1072, "42000", "Key column '{name}' doesn't exist in table";
    column_too_long(name, limit) = 1074, "42000",
        "Column length too big for column '{name}' (max = {limit}); use BLOB or TEXT instead";
    wrong_auto_key() = 1075, "42000",
        "Incorrect table definition; there can be only one auto column and it must be defined as a key";
    wrong_key_prefix() = 1089, "HY000",
        "Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, \
         or the storage engine doesn't support unique prefix keys";
    cannot_drop(name) = 1091, "42000", "Can't DROP '{name}'; check that column/key exists";
    json_key(name) = 3152, "42000", "JSON column '{name}' supports indexing only via generated columns on a specified JSON path.";
    functional_on_json() = 3753, "42000", "Cannot create a functional index on a function that returns a JSON or GEOMETRY value.";
    default_of_blob(name) = 1101, "42000", "BLOB, TEXT, GEOMETRY or JSON column '{name}' can't have a default value";
    wrong_database_name(name) = 1102, "42000", "Incorrect database name '{name:.100}'";
    wrong_table_name(name) = 1103, "42000", "Incorrect table name '{name:.100}'";
    unknown_charset(name) = 1115, "42000", "Unknown character set: '{name:.64}'";
    row_too_large(limit) = 1118, "42000",
        "Row size too large. The maximum row size for the used table type, not counting BLOBs, is {limit}. This \
         includes storage overhead, check the manual. You have to change some columns to TEXT or BLOBs";
    wrong_column_name(name) = 1166, "42000", "Incorrect column name '{name:.100}'";
    unindexable_column(name) = 1167, "42000", "The used storage engine can't index column '{name}'";
    blob_key(name) = 1170, "42000", "BLOB/TEXT column '{name}' used in key specification without a key length";
    nullable_primary_key() = 1171, "42000",
        "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead";
    collation_mismatch(collation, charset) = 1253, "42000",
        "COLLATION '{collation}' is not valid for CHARACTER SET '{charset}'";
    unknown_collation(name) = 1273, "HY000", "Unknown collation: '{name:.64}'";
    wrong_index_name(name) = 1280, "42000", "Incorrect index name '{name:.100}'";
    unknown_engine(name) = 1286, "42000", "Unknown storage engine '{name:.64}'";
    empty_key_part(name) = 1391, "HY000", "Key part '{name}' length cannot be 0";
    scale_too_big(scale, name, limit) = 1425, "42000",
        "Too big scale {scale} specified for column '{name}'. Maximum is {limit}.";
    precision_too_big(precision, name, limit) = 1426, "42000",
        "Too-big precision {precision} specified for '{name}'. Maximum is {limit}.";
    scale_above_precision(name) = 1427, "42000",
        "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '{name}').";
    display_width_too_big(name, limit) = 1439, "42000",
        "Display width out of range for column '{name}' (max = {limit})";
    table_comment_too_long(name, limit) = 1628, "HY000", "Comment for table '{name}' is too long (max = {limit})";
    column_comment_too_long(name, limit) = 1629, "HY000", "Comment for field '{name}' is too long (max = {limit})";
    index_comment_too_long(name, limit) = 1688, "HY000", "Comment for index '{name}' is too long (max = {limit})";
    duplicate_index(name, table) = 1831, "HY000",
        "Duplicate index '{name}' defined on the table '{table}'. \
         This is deprecated and will be disallowed in a future release.";
    no_columns() = 4028, "HY000", "A table must have at least one visible column.";
}

/// A set operation does not list the collations that it cannot mix, unless one is explicit.
pub(crate) fn as_of_union(error: Error) -> Error {
    match error.code() {
        1267 | 1270 => union_mixes_collations(),
        _ => error,
    }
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
