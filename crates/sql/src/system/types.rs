//! The types that MySQL gives the columns of its system tables.

use std::sync::LazyLock;

use varve_types::temporal::TemporalKind;
use varve_types::{Collation, IntWidth, Members, SqlType, TextSize};

pub(super) const INT: SqlType = SqlType::Int { width: IntWidth::Int, unsigned: false };
pub(super) const UINT: SqlType = SqlType::Int { width: IntWidth::Int, unsigned: true };
pub(super) const BIGINT: SqlType = SqlType::BIGINT;
pub(super) const UBIGINT: SqlType = SqlType::UBIGINT;
pub(super) const DATETIME: SqlType = TemporalKind::DateTime.with_digits(0);
pub(super) const TIMESTAMP: SqlType = TemporalKind::Timestamp.with_digits(0);
pub(super) const TEXT: SqlType = exact_text(TextSize::Regular);
pub(super) const MEDIUMTEXT: SqlType = exact_text(TextSize::Medium);
pub(super) const LONGTEXT: SqlType = exact_text(TextSize::Long);
/// Of a column that is always NULL.
pub(super) const UNUSED: SqlType = SqlType::VarChar { chars: 0, collation: Collation::Binary };
/// No constant can hold the type of an ENUM or a SET, so this stands for the one in [`MEMBERS`].
pub(super) const ENUM: SqlType = SqlType::Char { chars: 255, collation: Collation::Utf8mb3Bin };
/// The same for one in [`CHOICES`], where case does not matter.
pub(super) const CHOICE: SqlType = SqlType::Char { chars: 255, collation: Collation::SYSTEM };

/// A VARCHAR in which case does not matter.
pub(super) const fn varchar(chars: u32) -> SqlType {
    SqlType::VarChar { chars, collation: Collation::SYSTEM }
}

/// A VARCHAR in which it does.
pub(super) const fn exact(chars: u32) -> SqlType {
    SqlType::VarChar { chars, collation: Collation::Utf8mb3Bin }
}

const fn exact_text(size: TextSize) -> SqlType {
    SqlType::Text { size, collation: Collation::Utf8mb3Bin }
}

const REFERENCE_ACTIONS: &str = "NO ACTION,RESTRICT,CASCADE,SET NULL,SET DEFAULT";
const INTERVAL_UNITS: &str = "YEAR,QUARTER,MONTH,DAY,HOUR,MINUTE,WEEK,SECOND,MICROSECOND,YEAR_MONTH,DAY_HOUR,\
    DAY_MINUTE,DAY_SECOND,HOUR_MINUTE,HOUR_SECOND,MINUTE_SECOND,DAY_MICROSECOND,HOUR_MICROSECOND,\
    MINUTE_MICROSECOND,SECOND_MICROSECOND";
const SQL_MODES: &str = "REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,NOT_USED,ONLY_FULL_GROUP_BY,\
    NO_UNSIGNED_SUBTRACTION,NO_DIR_IN_CREATE,NOT_USED_9,NOT_USED_10,NOT_USED_11,NOT_USED_12,NOT_USED_13,\
    NOT_USED_14,NOT_USED_15,NOT_USED_16,NOT_USED_17,NOT_USED_18,ANSI,NO_AUTO_VALUE_ON_ZERO,NO_BACKSLASH_ESCAPES,\
    STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ALLOW_INVALID_DATES,\
    ERROR_FOR_DIVISION_BY_ZERO,TRADITIONAL,NOT_USED_29,HIGH_NOT_PRECEDENCE,NO_ENGINE_SUBSTITUTION,\
    PAD_CHAR_TO_FULL_LENGTH,TIME_TRUNCATE_FRACTIONAL";
pub(super) const ROW_FORMATS: &str = "Fixed,Dynamic,Compressed,Redundant,Compact,Paged";

/// By the name of the column. `SQL_MODE` is the only SET.
const MEMBERS: &[(&str, &str)] = &[
    ("ACTION_TIMING", "BEFORE,AFTER"),
    ("CHECK_OPTION", "NONE,LOCAL,CASCADED"),
    ("COLUMN_KEY", ",PRI,UNI,MUL"),
    ("DEFAULT_ENCRYPTION", "NO,YES"),
    ("DELETE_RULE", REFERENCE_ACTIONS),
    ("EVENT_MANIPULATION", "INSERT,UPDATE,DELETE"),
    ("INTERVAL_FIELD", INTERVAL_UNITS),
    ("IS_UPDATABLE", "NO,YES"),
    ("MATCH_OPTION", "NONE,PARTIAL,FULL"),
    ("PAD_ATTRIBUTE", "PAD SPACE,NO PAD"),
    ("RESOURCE_GROUP_TYPE", "SYSTEM,USER"),
    ("ROUTINE_TYPE", "FUNCTION,PROCEDURE"),
    ("ROW_FORMAT", ROW_FORMATS),
    ("Routine_type", "FUNCTION,PROCEDURE"),
    ("SECURITY_TYPE", "DEFAULT,INVOKER,DEFINER"),
    ("SQL_DATA_ACCESS", "CONTAINS SQL,NO SQL,READS SQL DATA,MODIFIES SQL DATA"),
    ("SQL_MODE", SQL_MODES),
    ("TABLE_TYPE", "BASE TABLE,VIEW,SYSTEM VIEW"),
    ("UPDATE_RULE", REFERENCE_ACTIONS),
];

/// By the name of the column. Any that is not here has the first list. Those that end in `_priv` are SETs.
const CHOICES: &[(&str, &str)] = &[
    ("", "N,Y"),
    ("Column_priv", "Select,Insert,Update,References"),
    ("Proc_priv", "Execute,Alter Routine,Grant"),
    (
        "Table_priv",
        "Select,Insert,Update,Delete,Create,Drop,Grant,References,Index,Alter,Create View,Show view,Trigger",
    ),
    ("ssl_type", ",ANY,X509,SPECIFIED"),
    ("type", "function,aggregate"),
];

/// An ENUM stays a CHAR if definitions have used up their memory.
fn register(lists: &[(&str, &str)], collation: Collation) -> Vec<SqlType> {
    let register_one = |&(column, list): &(&str, &str)| {
        let labels = list.split(',').map(|label| label.as_bytes().to_vec()).collect();
        let is_set = column == "SQL_MODE" || column.ends_with("_priv");
        Members::new(labels, collation, is_set).map_or(SqlType::Char { chars: 255, collation }, SqlType::Enum)
    };
    lists.iter().map(register_one).collect()
}

/// The type of a column that was declared so.
pub(super) fn resolved(column: &str, declared: SqlType) -> SqlType {
    static EXACT: LazyLock<Vec<SqlType>> = LazyLock::new(|| register(MEMBERS, Collation::Utf8mb3Bin));
    static CASELESS: LazyLock<Vec<SqlType>> = LazyLock::new(|| register(CHOICES, Collation::SYSTEM));
    let place = |lists: &[(&str, &str)]| lists.iter().position(|&(name, _)| name == column);
    match declared {
        _ if declared == ENUM => place(MEMBERS).map_or(declared, |at| EXACT[at]),
        _ if declared == CHOICE => CASELESS[place(CHOICES).unwrap_or(0)],
        _ => declared,
    }
}
