//! The errors of queries, and of the statements that change rows.

use varve_types::{Error, errors};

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

/// A set operation does not list the collations that it cannot mix, unless one is explicit.
pub(crate) fn as_of_union(error: Error) -> Error {
    match error.code() {
        1267 | 1270 => union_mixes_collations(),
        _ => error,
    }
}
