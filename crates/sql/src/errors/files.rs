//! Errors about the files that statements read and write.

use varve_types::errors;

errors! {
    cannot_create_file(name, cause) = 1, "HY000", "Can't create/write to file '{name:.200}' ({cause})";
    cannot_read_file(name, cause) = 2, "HY000", "Error reading file '{name:.200}' ({cause})";
    cannot_write_file(name, cause) = 3, "HY000", "Error writing file '{name:.200}' ({cause})";
    cannot_open_file(name, cause) = 13, "HY000", "Can't get stat of '{name:.200}' ({cause})";
    unusable_file_folder(name, cause) = 1018, "HY000", "--secure-file-priv cannot be {name}: {cause}";
    wrong_separator() = 1083, "42000", "Field separator argument is not what is expected; check the manual";
    not_a_plain_file(name) = 1085, "HY000", "The file '{name:.200}' must be a regular file";
    file_exists(name) = 1086, "HY000", "File '{name:.200}' already exists";
    file_row_too_long(limit) = 1118, "42000",
        "Row size too large. A row of a file can have at most max_allowed_packet ({limit}) bytes";
    too_few_fields(row) = 1261, "01000", "Row {row} doesn't contain data for all columns";
    too_many_fields(row) = 1262, "01000", "Row {row} was truncated; it contained more data than there were input columns";
    null_field(column, row) = 1263, "22004",
        "Column set to default value; NULL supplied to NOT NULL column '{column}' at row {row}";
    file_forbidden(reason) = 1290, "HY000",
        "The server is running with the --secure-file-priv option so it cannot execute this statement: {reason}";
    file_too_long(limit) = 1301, "HY000", "Result of load_file() was larger than max_allowed_packet ({limit}) - truncated";
    ambiguous_separator() = 1475, "HY000",
        "First character of the FIELDS TERMINATED string is ambiguous; please use non-optional and non-empty FIELDS \
         ENCLOSED BY";
    separator_beyond_ascii() = 1638, "HY000", "Non-ASCII separator arguments are not fully supported";
    local_files_disabled() = 3948, "42000",
        "Loading local data is disabled; this must be enabled on both the client and server sides";
}
