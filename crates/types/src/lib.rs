//! MySQL's values, conversions, collations and errors; key and row encodings.

pub mod access;
mod assign;
mod charset;
mod collation;
mod decimal;
mod diagnostics;
mod error;
mod errors;
mod float;
pub mod json;
pub mod key;
mod like;
pub mod login;
mod members;
pub mod meter;
mod number_style;
mod number_text;
mod ordinal;
mod packing;
pub mod row;
mod sql_mode;
mod sql_type;
pub mod temporal;
pub mod utf8;
mod value;

pub use assign::{Destination, convert_for_column, recode_for_column};
pub use charset::{Charset, Converted};
pub use collation::Collation;
pub use decimal::{Decimal, Rounding};
pub use diagnostics::{Diagnostics, Level, Warning};
pub use error::{Error, Result};
pub use errors::{cannot_convert, datetime_overflow, invalid_string, out_of_range, truncated_value};
pub use like::{like, like_interruptible};
pub use members::Members;
pub use number_style::NumberStyle;
pub use number_text::{NumberPrefix, parse_number_literal};
pub use sql_mode::SqlMode;
pub use sql_type::{ColumnMeta, IntWidth, SqlType, TextSize};
pub use value::{Datum, Value};

/// The functions whose result MySQL takes for a truth value, where others give a number.
pub const TEST_FUNCTIONS: &[&str] = &[
    "is_ipv4",
    "is_ipv4_compat",
    "is_ipv4_mapped",
    "is_ipv6",
    "is_uuid",
    "isnull",
    "json_contains",
    "json_contains_path",
    "json_overlaps",
    "json_schema_valid",
    "json_valid",
    "member_of",
    "regexp_like",
];

/// For each thread that binds or evaluates SQL. It holds stored programs nested to their limit between two of the deepest
/// statements, even in an unoptimised build. Only the pages touched cost memory.
pub const SQL_STACK_BYTES: usize = 48 << 20;
