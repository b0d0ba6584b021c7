//! The types that MySQL gives the columns of `information_schema`.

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
    ("CHECK_OPTION", "NONE,LOCAL,CASCADED"),
    ("COLUMN_KEY", ",PRI,UNI,MUL"),
    ("DEFAULT_ENCRYPTION", "NO,YES"),
    ("DELETE_RULE", REFERENCE_ACTIONS),
    ("INTERVAL_FIELD", INTERVAL_UNITS),
    ("IS_UPDATABLE", "NO,YES"),
    ("MATCH_OPTION", "NONE,PARTIAL,FULL"),
    ("PAD_ATTRIBUTE", "PAD SPACE,NO PAD"),
    ("ROW_FORMAT", ROW_FORMATS),
    ("SQL_MODE", SQL_MODES),
    ("TABLE_TYPE", "BASE TABLE,VIEW,SYSTEM VIEW"),
    ("UPDATE_RULE", REFERENCE_ACTIONS),
];

/// The type of a column that was declared so. An ENUM stays a CHAR if definitions have used up their memory.
pub(super) fn resolved(column: &str, declared: SqlType) -> SqlType {
    static TYPES: LazyLock<Vec<SqlType>> = LazyLock::new(|| {
        let register = |&(column, list): &(&str, &str)| {
            let labels = list.split(',').map(|label| label.as_bytes().to_vec()).collect();
            Members::new(labels, Collation::Utf8mb3Bin, column == "SQL_MODE").map_or(ENUM, SqlType::Enum)
        };
        MEMBERS.iter().map(register).collect()
    });
    let place = || MEMBERS.iter().position(|&(name, _)| name == column);
    (declared == ENUM).then(place).flatten().map_or(declared, |at| TYPES[at])
}
