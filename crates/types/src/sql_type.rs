//! The static types of columns and expressions.
//!
//! The catalog stores these through serde, so variant and field names are part of the disk format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::json::Json;
use crate::temporal::{Temporal, TemporalKind};
use crate::{Collation, Decimal, Members, NumberStyle, Value, ordinal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum IntWidth {
    Tiny,
    Small,
    Medium,
    Int,
    Big,
}

impl IntWidth {
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            IntWidth::Tiny => 1,
            IntWidth::Small => 2,
            IntWidth::Medium => 3,
            IntWidth::Int => 4,
            IntWidth::Big => 8,
        }
    }

    /// The least and greatest value.
    #[inline]
    pub const fn range(self, unsigned: bool) -> (i128, i128) {
        let values = 1i128 << (8 * self.bytes());
        if unsigned { (0, values - 1) } else { (-values / 2, values / 2 - 1) }
    }

    fn prefix(self) -> &'static str {
        match self {
            IntWidth::Tiny => "tiny",
            IntWidth::Small => "small",
            IntWidth::Medium => "medium",
            IntWidth::Int => "",
            IntWidth::Big => "big",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TextSize {
    Tiny,
    Regular,
    Medium,
    Long,
}

impl TextSize {
    #[inline]
    pub const fn max_bytes(self) -> u64 {
        match self {
            TextSize::Tiny => 0xFF,
            TextSize::Regular => 0xFFFF,
            TextSize::Medium => 0xFF_FFFF,
            TextSize::Long => 0xFFFF_FFFF,
        }
    }

    /// The smallest size that holds `bytes`, or the largest there is.
    pub fn holding(bytes: u64) -> TextSize {
        let sizes = [TextSize::Tiny, TextSize::Regular, TextSize::Medium];
        sizes.into_iter().find(|size| bytes <= size.max_bytes()).unwrap_or(TextSize::Long)
    }

    fn prefix(self) -> &'static str {
        match self {
            TextSize::Tiny => "tiny",
            TextSize::Regular => "",
            TextSize::Medium => "medium",
            TextSize::Long => "long",
        }
    }
}

/// With [`Collation::Binary`] the string types are BINARY, VARBINARY and BLOB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SqlType {
    Null,
    Int {
        width: IntWidth,
        unsigned: bool,
    },
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Char {
        chars: u32,
        collation: Collation,
    },
    VarChar {
        chars: u32,
        collation: Collation,
    },
    Text {
        size: TextSize,
        collation: Collation,
    },
    /// DATE, TIME, DATETIME or TIMESTAMP, with so many digits of a second.
    Temporal {
        kind: TemporalKind,
        digits: u8,
    },
    Year,
    Bit {
        bits: u8,
    },
    /// ENUM or SET: a string, but one that sorts as its number and gives that where a number is wanted.
    Enum(Members),
    /// Where a string is wanted, a document is its text.
    Json,
}

impl SqlType {
    pub const BIGINT: SqlType = SqlType::Int { width: IntWidth::Big, unsigned: false };
    pub const UBIGINT: SqlType = SqlType::Int { width: IntWidth::Big, unsigned: true };
    pub const DATE: SqlType = TemporalKind::Date.with_digits(0);

    pub const MAX_VARCHAR_BYTES: u32 = 65_535;

    /// VARCHAR in the default collation.
    pub const fn varchar(chars: u32) -> SqlType {
        SqlType::VarChar { chars, collation: Collation::DEFAULT }
    }

    #[inline]
    pub fn collation(&self) -> Option<Collation> {
        match *self {
            SqlType::Char { collation, .. }
            | SqlType::VarChar { collation, .. }
            | SqlType::Text { collation, .. } => Some(collation),
            SqlType::Enum(members) => Some(members.collation()),
            SqlType::Json => Some(Collation::JSON),
            _ => None,
        }
    }

    #[inline]
    pub fn is_integer(&self) -> bool {
        matches!(self, SqlType::Int { .. })
    }

    #[inline]
    pub fn is_unsigned(&self) -> bool {
        matches!(self, SqlType::Int { unsigned: true, .. })
    }

    #[inline]
    pub fn is_string(&self) -> bool {
        self.collation().is_some()
    }

    #[inline]
    pub fn temporal_kind(&self) -> Option<TemporalKind> {
        if let SqlType::Temporal { kind, .. } = *self { Some(kind) } else { None }
    }

    /// Whether rows and keys hold it as the `ordinal` module says.
    #[inline]
    pub(crate) fn is_ordinal(&self) -> bool {
        matches!(self, SqlType::Temporal { .. } | SqlType::Year | SqlType::Bit { .. } | SqlType::Enum(_))
    }

    /// The width of every value in rows and keys, for the types that have one.
    #[inline]
    pub(crate) fn fixed_bytes(&self) -> Option<usize> {
        match *self {
            SqlType::Null => Some(0),
            SqlType::Int { width, .. } => Some(width.bytes()),
            SqlType::Float => Some(4),
            SqlType::Double => Some(8),
            SqlType::Temporal { kind, digits } => Some(ordinal::temporal_shape(kind, digits).0),
            SqlType::Year => Some(2),
            SqlType::Bit { bits } => Some(bits.div_ceil(8).into()),
            SqlType::Enum(members) => Some(members.stored_bytes()),
            _ => None,
        }
    }

    /// The most bytes a value takes, as MySQL counts them against its row and key length limits.
    pub fn max_bytes(&self) -> u64 {
        match *self {
            SqlType::Decimal { precision, scale } => {
                let packed = |digits: u8| u64::from(digits / 9 * 4 + (digits % 9).div_ceil(2));
                packed(precision.saturating_sub(scale)) + packed(scale)
            }
            SqlType::Char { chars, collation } | SqlType::VarChar { chars, collation } => {
                u64::from(chars) * u64::from(collation.charset().max_char_bytes())
            }
            SqlType::Text { size, .. } => size.max_bytes(),
            SqlType::Temporal { kind, digits } => {
                let whole = match kind {
                    TemporalKind::Date | TemporalKind::Time => 3,
                    TemporalKind::Timestamp => 4,
                    TemporalKind::DateTime => 5,
                };
                whole + u64::from(digits.div_ceil(2))
            }
            SqlType::Year => 1,
            SqlType::Json => TextSize::Long.max_bytes(),
            _ => self.fixed_bytes().map_or(0, |bytes| bytes as u64),
        }
    }

    /// The most characters in a value's text form, sign and decimal point included.
    pub fn max_chars(&self) -> u64 {
        match *self {
            SqlType::Null => 0,
            SqlType::Int { width: IntWidth::Big, .. } => 20,
            SqlType::Int { width, unsigned } => {
                u64::from(width.range(true).1.ilog10() + 1 + u32::from(!unsigned))
            }
            SqlType::Float => 12,
            SqlType::Double => 22,
            SqlType::Temporal { kind, digits } => {
                let whole = if matches!(kind, TemporalKind::Date | TemporalKind::Time) { 10 } else { 19 };
                whole + u64::from(digits) + u64::from(digits > 0)
            }
            SqlType::Year => 4,
            SqlType::Json => TextSize::Long.max_bytes(),
            SqlType::Bit { bits } => bits.into(),
            SqlType::Enum(members) => members.max_chars(),
            SqlType::Decimal { precision, scale } => u64::from(precision) + 1 + u64::from(scale > 0),
            SqlType::Char { chars, .. } | SqlType::VarChar { chars, .. } => u64::from(chars),
            SqlType::Text { size, .. } => size.max_bytes(),
        }
    }

    /// The implicit default: what a NOT NULL column gets when it is given nothing.
    pub fn zero(&self) -> Value {
        match *self {
            SqlType::Null => Value::Null,
            SqlType::Int { unsigned: false, .. } => Value::Int(0),
            SqlType::Int { unsigned: true, .. } => Value::UInt(0),
            SqlType::Temporal { kind, digits } => Value::Temporal(Temporal { kind, digits, packed: 0 }),
            SqlType::Year => Value::UInt(0),
            SqlType::Json => Value::Json(Json::Null.to_document()),
            SqlType::Bit { bits } => Value::Bit(bits.div_ceil(8), 0),
            SqlType::Enum(members) => Value::Member(members, (!members.is_set()).into()),
            SqlType::Float => Value::Float(0.0),
            SqlType::Double => Value::Double(0.0),
            SqlType::Decimal { scale, .. } => Value::Decimal(Decimal::new(0, scale)),
            SqlType::Char { chars, collation: Collation::Binary } => Value::Bytes(vec![0; chars as usize]),
            SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. } => Value::Bytes(Vec::new()),
        }
    }

    #[inline]
    pub fn int_range(&self) -> Option<(i128, i128)> {
        match *self {
            SqlType::Int { width, unsigned } => Some(width.range(unsigned)),
            _ => None,
        }
    }
}

/// The type as SHOW CREATE TABLE spells it, without its character set.
impl fmt::Display for SqlType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let binary = self.collation() == Some(Collation::Binary);
        let unit = if binary { "binary" } else { "char" };
        match *self {
            SqlType::Null => f.write_str("binary(0)"),
            SqlType::Int { width, unsigned } => {
                write!(f, "{}int{}", width.prefix(), if unsigned { " unsigned" } else { "" })
            }
            SqlType::Temporal { kind, digits: 0 } => f.write_str(kind.name()),
            SqlType::Temporal { kind, digits } => write!(f, "{}({digits})", kind.name()),
            SqlType::Year => f.write_str("year"),
            SqlType::Json => f.write_str("json"),
            SqlType::Bit { bits } => write!(f, "bit({bits})"),
            SqlType::Enum(members) => members.fmt(f),
            SqlType::Float => f.write_str("float"),
            SqlType::Double => f.write_str("double"),
            SqlType::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            SqlType::Char { chars, .. } => write!(f, "{unit}({chars})"),
            SqlType::VarChar { chars, .. } => write!(f, "var{unit}({chars})"),
            SqlType::Text { size, .. } => {
                write!(f, "{}{}", size.prefix(), if binary { "blob" } else { "text" })
            }
        }
    }
}

/// What a client is told about one column of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnMeta {
    pub database: String,
    /// The table's alias in the statement.
    pub table: String,
    pub org_table: String,
    /// The column's alias in the statement.
    pub name: String,
    pub org_name: String,
    pub ty: SqlType,
    pub style: NumberStyle,
    /// Declared BOOL or TINYINT(1). Drivers tell such a column by its width, and give its values as booleans.
    pub is_boolean: bool,
    pub nullable: bool,
    pub primary_key: bool,
    pub unique_key: bool,
    pub multiple_key: bool,
    pub auto_increment: bool,
    pub no_default: bool,
}

impl ColumnMeta {
    /// A result column that comes from no table.
    pub fn computed(name: impl Into<String>, ty: SqlType, nullable: bool) -> Self {
        Self {
            database: String::new(),
            table: String::new(),
            org_table: String::new(),
            name: name.into(),
            org_name: String::new(),
            ty,
            style: NumberStyle::default(),
            is_boolean: false,
            nullable,
            primary_key: false,
            unique_key: false,
            multiple_key: false,
            auto_increment: false,
            no_default: false,
        }
    }
}
