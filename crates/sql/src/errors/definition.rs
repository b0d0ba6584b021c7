//! The errors in a definition of a table, a column or an index.

use varve_types::errors;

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
