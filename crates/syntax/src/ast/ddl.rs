//! Statements that define databases, tables and indexes.

use varve_types::temporal::TemporalKind;

use super::{Bytes, Expr, Name, Query, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct CreateDatabase<'a> {
    pub name: Name<'a>,
    pub if_not_exists: bool,
    pub charset: Option<Name<'a>>,
    pub collation: Option<Name<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable<'a> {
    pub name: TableName<'a>,
    pub if_not_exists: bool,
    pub columns: Vec<ColumnDef<'a>>,
    pub constraints: Constraints<'a>,
    pub options: TableOptions<'a>,
    pub like: Option<TableName<'a>>,
    pub select: Option<CreateSelect<'a>>,
    /// START TRANSACTION, with which a binary log commits a new table together with its rows.
    pub awaits_rows: bool,
}

/// The query of CREATE TABLE ... SELECT, and what to do with a row that is a duplicate.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateSelect<'a> {
    pub query: Query<'a>,
    pub ignore: bool,
    pub replace: bool,
}

/// In text order, with those that were written as a column's attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints<'a> {
    pub keys: Vec<KeyDef<'a>>,
    pub checks: Vec<CheckDef<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckDef<'a> {
    pub name: Option<Name<'a>>,
    pub condition: Expr<'a>,
    pub is_enforced: bool,
    /// The column whose attribute it was.
    pub column: Option<Name<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnDefault<'a> {
    /// A literal of any kind, perhaps negated.
    Literal(Expr<'a>),
    /// CURRENT_TIMESTAMP, with its digits after the point.
    Now(u32),
    Expression(Expr<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Generated<'a> {
    pub expression: Expr<'a>,
    pub is_virtual: bool,
}

/// SERIAL arrives spelled out, as BIGINT UNSIGNED NOT NULL AUTO_INCREMENT UNIQUE.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDef<'a> {
    pub name: Name<'a>,
    pub data_type: DataType,
    pub charset: Option<Name<'a>>,
    pub collation: Option<Name<'a>>,
    /// The attribute BINARY, which asks for the character set's `_bin` collation.
    pub binary_collation: bool,
    /// NULL or NOT NULL, if either was written.
    pub nullable: Option<bool>,
    pub default: Option<ColumnDefault<'a>>,
    /// ON UPDATE CURRENT_TIMESTAMP, with its digits after the point.
    pub on_update: Option<u32>,
    pub generated: Option<Generated<'a>>,
    pub is_visible: bool,
    pub auto_increment: bool,
    pub comment: Option<Bytes<'a>>,
}

/// Lengths are as written, saturating at `u32::MAX`; nothing has checked their range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    /// `bytes` is 1, 2, 3, 4 or 8. BOOL is TINYINT(1).
    Integer {
        bytes: u8,
        display_width: Option<u32>,
        options: NumberOptions,
    },
    /// FLOAT, FLOAT(p), FLOAT(M,D), DOUBLE or DOUBLE(M,D).
    Float {
        double: bool,
        precision: Option<u32>,
        scale: Option<u32>,
        options: NumberOptions,
    },
    Decimal {
        precision: Option<u32>,
        scale: Option<u32>,
        options: NumberOptions,
    },
    Char(u32),
    VarChar(u32),
    Binary(u32),
    VarBinary(u32),
    Text(LobSize),
    Blob(LobSize),
    /// With the digits of a second.
    Temporal(TemporalKind, u32),
    Year(Option<u32>),
    Bit(u32),
    Json,
    /// ENUM or SET.
    Enum {
        labels: Vec<Vec<u8>>,
        is_set: bool,
    },
}

/// ZEROFILL implies UNSIGNED.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NumberOptions {
    pub unsigned: bool,
    pub zerofill: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LobSize {
    Tiny,
    Regular,
    Medium,
    Long,
    /// TEXT(n) or BLOB(n): the smallest size that holds n.
    Fitting(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeyDef<'a> {
    pub kind: KeyKind,
    /// The index's name, or failing that its constraint's.
    pub name: Option<Name<'a>>,
    pub parts: Vec<KeyPart<'a>>,
    pub comment: Option<Bytes<'a>>,
    pub is_visible: bool,
    pub using: Option<IndexType>,
    /// A foreign key is the index that it needs, with this.
    pub references: Option<Box<References<'a>>>,
}

impl<'a> KeyDef<'a> {
    pub(crate) fn new(kind: KeyKind, name: Option<Name<'a>>, parts: Vec<KeyPart<'a>>) -> Self {
        Self { kind, name, parts, comment: None, is_visible: true, using: None, references: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexType {
    BTree,
    Hash,
}

#[derive(Clone, Debug, PartialEq)]
pub struct References<'a> {
    pub constraint: Option<Name<'a>>,
    pub table: TableName<'a>,
    pub columns: Vec<Name<'a>>,
    pub on_delete: ReferenceAction,
    pub on_update: ReferenceAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Primary,
    Unique,
    Index,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeyPart<'a> {
    pub value: KeyValue<'a>,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeyValue<'a> {
    Column { name: Name<'a>, prefix_length: Option<u32> },
    Expression(Expr<'a>),
}

/// Table options that tune another engine's storage and cannot change a result, in the order that MySQL shows them.
pub const STORAGE_TUNING: &[&str] = &[
    "AUTOEXTEND_SIZE",
    "MIN_ROWS",
    "MAX_ROWS",
    "AVG_ROW_LENGTH",
    "PACK_KEYS",
    "STATS_PERSISTENT",
    "STATS_AUTO_RECALC",
    "STATS_SAMPLE_PAGES",
    "CHECKSUM",
    "DELAY_KEY_WRITE",
    "ROW_FORMAT",
    "KEY_BLOCK_SIZE",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions<'a> {
    pub engine: Option<Name<'a>>,
    pub charset: Option<Name<'a>>,
    pub collation: Option<Name<'a>>,
    pub auto_increment: Option<u64>,
    pub comment: Option<Bytes<'a>>,
    /// Those of [`STORAGE_TUNING`], with their values in upper case.
    pub tuning: Vec<(&'static str, String)>,
    pub compaction: Option<Name<'a>>,
    pub compression: Option<Name<'a>>,
    pub ttl: Option<TtlOption<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TtlOption<'a> {
    /// `TTL = column [+ INTERVAL n unit]`
    Set { column: Name<'a>, seconds: u64 },
    /// `REMOVE TTL`
    Remove,
}

/// The units of a TTL, longest first, with their seconds.
pub const TTL_UNITS: [(&str, u64); 5] =
    [("WEEK", 7 * 86_400), ("DAY", 86_400), ("HOUR", 3600), ("MINUTE", 60), ("SECOND", 1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maintenance {
    Optimize,
    Analyze,
    Check,
}

/// ANALYZE TABLE's UPDATE HISTOGRAM or DROP HISTOGRAM.
#[derive(Clone, Debug, PartialEq)]
pub struct HistogramChange<'a> {
    pub columns: Vec<Name<'a>>,
    /// Absent for DROP.
    pub buckets: Option<u32>,
    /// It lacks NO_WRITE_TO_BINLOG and LOCAL.
    pub is_logged: bool,
}
