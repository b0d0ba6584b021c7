//! The errors of schema changes and of the rules that a table sets for its rows.

use varve_types::{Error, errors};

// Changing tables.
errors! {
    keys_not_toggled(table) = 1031, "HY000", "Table storage engine for '{table}' doesn't have this option";
    order_ignored(table) = 1105, "HY000", "ORDER BY ignored as there is a user-defined clustered index in the table '{table}'";
    column_converted(column, from, to) = 1246, "HY000", "Converting column '{column}' from {from} to {to}";
    view_not_merged() = 1354, "HY000", "View merge algorithm can't be used here for now (assumed undefined algorithm)";
    temporary_stays_made() = 1751, "HY000", "The creation of some temporary tables could not be rolled back.";
    temporary_stays_dropped() = 1752, "HY000", "Some temporary tables were dropped, but these operations could not be rolled back.";
    replacing_outside_view() = 3059, "HY000", "REPLACE cannot be executed as it requires deleting rows that are not in the view";
    no_hash_index() = 3502, "HY000", "This storage engine does not support the HASH index algorithm, storage engine default was used instead.";
    all_columns_dropped() = 1090, "42000", "You can't delete all columns with ALTER TABLE; use DROP TABLE instead";
    invalid_null() = 1138, "22004", "Invalid use of NULL value";
    truncated_in_copy(column, row) = 1265, "01000", "Data truncated for column '{column}' at row {row}";
    invalid_on_update(column) = 1294, "HY000", "Invalid ON UPDATE clause for '{column}' column";
    wrong_table_option(option, problem) = 1525, "HY000", "Incorrect {option} value: {problem}";
    view_moved(from, to) = 1450, "HY000", "Changing schema from '{from}' to '{to}' is not allowed.";
    unknown_algorithm(name) = 1800, "HY000", "Unknown ALGORITHM '{name:.64}'";
    unknown_lock(name) = 1801, "HY000", "Unknown LOCK type '{name:.64}'";
    algorithm_unfit(algorithm, other) = 1845, "0A000",
        "ALGORITHM={algorithm} is not supported for this operation. Try ALGORITHM={other}.";
    inplace_cannot_change_type() = 1846, "0A000",
        "ALGORITHM=INPLACE is not supported. Reason: Cannot change column type INPLACE. Try ALGORITHM=COPY.";
    invisible_primary_key() = 3522, "HY000", "A primary key index cannot be invisible";
    ambiguous_constraint(name, clause) = 3939, "HY000",
        "Table has multiple constraints with the name '{name}'. Use constraint specific '{clause}' clause.";
    unknown_constraint(name) = 3940, "HY000", "Constraint '{name:.192}' does not exist.";
    constraint_always_enforced(name) = 3950, "HY000",
        "Altering constraint enforcement is not supported for the constraint '{name}'. Enforcement state alter is \
         not supported for the PRIMARY, UNIQUE and FOREIGN KEY type constraints.";
}

// Generated columns, expression defaults and functional indexes.
errors! {
    generated_is_impure(column) = 3102, "HY000",
        "Expression of generated column '{column}' contains a disallowed function.";
    generated_given_value(column, table) = 3105, "HY000",
        "The value specified for generated column '{column}' in table '{table}' is not allowed.";
    not_for_generated(what) = 3106, "HY000", "'{what}' is not supported for generated columns.";
    generated_refers_ahead() = 3107, "HY000",
        "Generated column can refer only to generated columns defined prior to it.";
    generated_needs_column(column) = 3108, "HY000", "Column '{column}' has a generated column dependency.";
    generated_refers_to_auto(column) = 3109, "HY000",
        "Generated column '{column}' cannot refer to auto-increment column.";
    functional_refers_to_auto(index) = 3754, "HY000",
        "Functional index '{index}' cannot refer to an auto-increment column.";
    functional_primary_key() = 3756, "HY000", "The primary key cannot be a functional index";
    functional_on_text() = 3757, "HY000",
        "Cannot create a functional index on an expression that returns a BLOB or TEXT. Please consider using CAST.";
    functional_is_impure(index) = 3758, "HY000",
        "Expression of functional index '{index}' contains a disallowed function.";
    functional_on_column() = 3762, "HY000",
        "Functional index on a column is not supported. Consider using a regular index instead.";
    generated_calls(column, function) = 3763, "HY000",
        "Expression of generated column '{column}' contains a disallowed function: {function}.";
    default_needs_column(column, table) = 3766, "HY000",
        "Column '{column}' of table '{table}' has a default value expression dependency and cannot be dropped or \
         renamed.";
    default_refers_ahead(column) = 3767, "HY000",
        "Default value expression of column '{column}' cannot refer to a column defined after it if that column is \
         a generated column or has an expression as default value.";
    default_refers_to_auto(column) = 3768, "HY000",
        "Default value expression of column '{column}' cannot refer to an auto-increment column.";
    default_is_impure(column) = 3769, "HY000",
        "Default value expression of column '{column}' contains a disallowed function.";
    default_calls(column, function) = 3770, "HY000",
        "Default value expression of column '{column}' contains a disallowed function: {function}.";
    formula_has_variable(column) = 3772, "HY000",
        "Default value expression of column '{column}' cannot refer user or system variables.";
    default_of_expression() = 3773, "HY000", "DEFAULT function cannot be used with default value expressions";
    functional_needs_column(column) = 3837, "HY000",
        "Column '{column}' has a functional index dependency and cannot be dropped or renamed.";
}

// Checks.
errors! {
    check_is_not_boolean(name) = 3812, "HY000",
        "An expression of non-boolean type specified to a check constraint '{name}'.";
    check_refers_to_other(name) = 3813, "HY000", "Column check constraint '{name}' references other column.";
    check_calls(name, function) = 3814, "HY000",
        "An expression of a check constraint '{name}' contains disallowed function: {function}.";
    check_is_impure(name) = 3815, "HY000", "An expression of a check constraint '{name}' contains disallowed function.";
    check_has_variable(name) = 3816, "HY000",
        "An expression of a check constraint '{name}' cannot refer to a user or system variable.";
    check_refers_to_auto(name) = 3818, "HY000", "Check constraint '{name}' cannot refer to an auto-increment column.";
    check_violated(name) = 3819, "HY000", "Check constraint '{name}' is violated.";
    check_refers_to_unknown(name, column) = 3820, "HY000",
        "Check constraint '{name}' refers to non-existing column '{column}'.";
    unknown_check(name) = 3821, "HY000", "Check constraint '{name:.192}' is not found in the table.";
    duplicate_check(name) = 3822, "HY000", "Duplicate check constraint name '{name}'.";
    check_on_cascading(column, name, key) = 3823, "HY000",
        "Column '{column}' cannot be used in a check constraint '{name}': needed in a foreign key constraint '{key}' \
         referential action.";
    check_needs_column(name, column) = 3959, "HY000",
        "Check constraint '{name}' uses column '{column}', hence column cannot be dropped or renamed.";
}

// Foreign keys.
errors! {
    cannot_add_foreign_key() = 1215, "HY000", "Cannot add foreign key constraint";
    foreign_key_mismatch(name) = 1239, "42000",
        "Incorrect foreign key definition for '{name}': Key reference and table reference don't match";
    hidden_parent_is_missing() = 1452, "23000", "Cannot add or update a child row: a foreign key constraint fails";
    hidden_child_remains() = 1451, "23000", "Cannot delete or update a parent row: a foreign key constraint fails";
    parent_has_child(key) = 1451, "23000",
        "Cannot delete or update a parent row: a foreign key constraint fails ({key})";
    child_missing_parent(key) = 1452, "23000",
        "Cannot add or update a child row: a foreign key constraint fails ({key})";
    foreign_key_needs_index(index) = 1553, "HY000", "Cannot drop index '{index}': needed in a foreign key constraint";
    truncating_parent(key) = 1701, "42000", "Cannot truncate a table referenced in a foreign key constraint ({key})";
    cascade_duplicates(table, child) = 1761, "23000",
        "Foreign key constraint for table '{table}' would lead to a duplicate entry in table '{child}'";
    parent_lacks_index(name, table) = 1822, "HY000",
        "Failed to add the foreign key constraint. Missing index for constraint '{name}' in the referenced table \
         '{table}'";
    unknown_parent(table) = 1824, "HY000", "Failed to open the referenced table '{table}'";
    duplicate_foreign_key(name) = 1826, "HY000", "Duplicate foreign key constraint name '{name}'";
    foreign_key_needs_column(column, name) = 1828, "HY000",
        "Cannot drop column '{column}': needed in a foreign key constraint '{name}'";
    child_needs_column(column, name, table) = 1829, "HY000",
        "Cannot drop column '{column}': needed in a foreign key constraint '{name}' of table '{table}'";
    set_null_on_not_null(column, name) = 1830, "HY000",
        "Column '{column}' cannot be NOT NULL: needed in a foreign key constraint '{name}' SET NULL";
    foreign_key_fixes_type(column, name) = 1832, "HY000",
        "Cannot change column '{column}': used in a foreign key constraint '{name}'";
    child_fixes_type(column, name, database, table) = 1833, "HY000",
        "Cannot change column '{column}': used in a foreign key constraint '{name}' of table '{database}.{table}'";
    cascade_too_deep(limit) = 3008, "HY000", "Foreign key cascade delete/update exceeds max depth of {limit}.";
    action_on_generated(clause) = 3104, "HY000", "Cannot define foreign key with {clause} clause on a generated column.";
    dropping_parent(table, name, child) = 3730, "HY000",
        "Cannot drop table '{table}' referenced by a foreign key constraint '{name}' on table '{child}'.";
    foreign_key_on_virtual(name, column) = 3733, "HY000",
        "Foreign key '{name}' uses virtual column '{column}' which is not supported.";
    parent_lacks_column(column, name, table) = 3734, "HY000",
        "Failed to add the foreign key constraint. Missing column '{column}' for constraint '{name}' in the \
         referenced table '{table}'";
    incompatible_reference(column, parent_column, name) = 3780, "HY000",
        "Referencing column '{column}' and referenced column '{parent_column}' in foreign key constraint '{name}' \
         are incompatible.";
    foreign_key_in_create_select() = 3978, "HY000",
        "Foreign key creation is not allowed with CREATE TABLE as SELECT and CREATE TABLE with START TRANSACTION \
         statement.";
    parent_lacks_unique_key(name, table) = 6125, "HY000",
        "Failed to add the foreign key constraint. Missing unique key for constraint '{name}' in the referenced \
         table '{table}'";
}

pub(crate) fn lock_needed(reason: &str) -> Error {
    Error::new(1846, "0A000", format!("LOCK=NONE is not supported. Reason: {reason}. Try LOCK=SHARED."))
}

pub(crate) fn unknown_job(id: u64) -> Error {
    Error::new(varve_store::NO_SUCH_JOB, "HY000", format!("No DDL job {id} is under way"))
}
