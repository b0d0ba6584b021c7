//! The tables that list what Varve cannot have: events and tablespaces. Tools read them all the same.

use varve_types::Result;

use super::types::{BIGINT, DATETIME, ENUM, LONGTEXT, TEXT, TIMESTAMP, UINT, UNUSED, exact, varchar};
use super::{NAME, OBJECT_NAME, Rows, SystemTable};
use crate::session::State;

pub(crate) static EVENTS: SystemTable = SystemTable {
    name: "EVENTS",
    columns: &[&[
        ("EVENT_CATALOG", OBJECT_NAME),
        ("EVENT_SCHEMA", OBJECT_NAME),
        ("EVENT_NAME", NAME),
        ("DEFINER", exact(288)),
        ("TIME_ZONE", OBJECT_NAME),
        ("EVENT_BODY", varchar(3)),
        ("EVENT_DEFINITION", LONGTEXT),
        ("EVENT_TYPE", varchar(9)),
        ("EXECUTE_AT", DATETIME),
        ("INTERVAL_VALUE", varchar(256)),
        ("INTERVAL_FIELD", ENUM),
        ("SQL_MODE", ENUM),
        ("STARTS", DATETIME),
        ("ENDS", DATETIME),
        ("STATUS", exact(21)),
        ("ON_COMPLETION", varchar(12)),
        ("CREATED", TIMESTAMP),
        ("LAST_ALTERED", TIMESTAMP),
        ("LAST_EXECUTED", DATETIME),
        ("EVENT_COMMENT", exact(2048)),
        ("ORIGINATOR", UINT),
        ("CHARACTER_SET_CLIENT", NAME),
        ("COLLATION_CONNECTION", NAME),
        ("DATABASE_COLLATION", NAME),
    ]],
    rows: none,
};

pub(super) static FILES: SystemTable = SystemTable {
    name: "FILES",
    columns: &[&[
        ("FILE_ID", BIGINT),
        ("FILE_NAME", TEXT),
        ("FILE_TYPE", varchar(256)),
        ("TABLESPACE_NAME", exact(268)),
        ("TABLE_CATALOG", varchar(0)),
        ("TABLE_SCHEMA", UNUSED),
        ("TABLE_NAME", UNUSED),
        ("LOGFILE_GROUP_NAME", varchar(256)),
        ("LOGFILE_GROUP_NUMBER", BIGINT),
        ("ENGINE", NAME),
        ("FULLTEXT_KEYS", UNUSED),
        ("DELETED_ROWS", UNUSED),
        ("UPDATE_COUNT", UNUSED),
        ("FREE_EXTENTS", BIGINT),
        ("TOTAL_EXTENTS", BIGINT),
        ("EXTENT_SIZE", BIGINT),
        ("INITIAL_SIZE", BIGINT),
        ("MAXIMUM_SIZE", BIGINT),
        ("AUTOEXTEND_SIZE", BIGINT),
        ("CREATION_TIME", UNUSED),
        ("LAST_UPDATE_TIME", UNUSED),
        ("LAST_ACCESS_TIME", UNUSED),
        ("RECOVER_TIME", UNUSED),
        ("TRANSACTION_COUNTER", UNUSED),
        ("VERSION", BIGINT),
        ("ROW_FORMAT", varchar(256)),
        ("TABLE_ROWS", UNUSED),
        ("AVG_ROW_LENGTH", UNUSED),
        ("DATA_LENGTH", UNUSED),
        ("MAX_DATA_LENGTH", UNUSED),
        ("INDEX_LENGTH", UNUSED),
        ("DATA_FREE", BIGINT),
        ("CREATE_TIME", UNUSED),
        ("UPDATE_TIME", UNUSED),
        ("CHECK_TIME", UNUSED),
        ("CHECKSUM", UNUSED),
        ("STATUS", varchar(256)),
        ("EXTRA", varchar(256)),
    ]],
    rows: none,
};

pub(super) fn none(_: &State, _: &mut Rows<'_>) -> Result<()> {
    Ok(())
}
