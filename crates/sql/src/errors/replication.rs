//! Errors about replication and the binary log.

use varve_types::errors;

errors! {
    row_not_found() = 1032, "HY000", "Can't find the row that the source changed";
    refused_in_set(what) = 1235, "42000", "A member of a replica set refuses {what}: see `varve cluster --help`";
    private_history(what) = 1235, "42000",
        "A member of a replica set refuses {what}, since all members must have one history. Use mysqldump \
         --set-gtid-purged=OFF, mysqlbinlog --skip-gtids, myloader --enable-binlog, or varve load without --set-gtid-purged";
    bad_base64() = 1575, "HY000", "Decoding of base64 string failed";
    cannot_show_events(reason) = 1220, "HY000", "Error when executing command SHOW BINLOG EVENTS: {reason}";
    unknown_log_file() = 1373, "HY000", "Target log not found in binlog index";
    no_format_description() = 1609, "HY000",
        "The BINLOG statement was not preceded by a format description BINLOG statement.";
    unsafe_for_replicas() = 1674, "HY000",
        "Statement is unsafe because it uses a system function that may return a different value on the replica.";
    gtid_next_in_transaction() = 1768, "HY000",
        "The system variable @@SESSION.gtid_next cannot change when there is an ongoing transaction.";
    implicit_commit_with_gtid() = 1778, "HY000",
        "Cannot execute statements with implicit commit inside a transaction when @@SESSION.GTID_NEXT == 'UUID:NUMBER'.";
    anonymous_gtid() = 1782, "HY000", "@@SESSION.GTID_NEXT cannot be set to ANONYMOUS when @@GLOBAL.GTID_MODE = ON.";
    gtid_next_is_spent(gtid) = 1837, "HY000",
        "When @@SESSION.GTID_NEXT is set to a GTID, you must explicitly set it to a different value after a COMMIT or \
         ROLLBACK. Current @@SESSION.GTID_NEXT is '{gtid}'.";
    replica_is_running() = 3083, "HY000", "Replication thread(s) for channel '' are already running.";
    replica_is_stopped() = 3084, "HY000", "Replication thread(s) for channel '' are already stopped.";
    awaiting_acknowledgement() = 3168, "HY000",
        "Server isn't available: its last commits before the restart are not known to be acknowledged. Connect a \
         semi-sync reader, or keep them without one by SET GLOBAL rpl_semi_sync_source_enabled = OFF. A member of a replica \
         set waits for a primary instead: see `varve cluster status`";
    purged_would_shrink() = 3546, "HY000",
        "@@GLOBAL.GTID_PURGED cannot be changed: the new value must be a superset of the old value";
    first_file_out_of_range(number, most) = 3567, "HY000",
        "The requested value '{number}' for the next binary log index is out of range. Please use a value between \
         '1' and '{most}'.";
    column_differs(name, ty) = 13146, "HY000", "The column '{name}' is {ty} here, and has another type on the source";
    too_few_columns(here, there) = 13146, "HY000", "It has {here} columns here, and {there} on the source";
}
