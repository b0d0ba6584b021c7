//! MySQL's values, conversions, collations and errors; key and row encodings.

mod collation;
mod decimal;
mod diagnostics;
mod error;
mod float;
mod sql_mode;
mod sql_type;
mod value;

pub use collation::{Charset, Collation};
pub use decimal::Decimal;
pub use diagnostics::{Diagnostics, Level, Warning};
pub use error::{Error, Result};
pub use sql_mode::SqlMode;
pub use sql_type::{ColumnMeta, IntWidth, SqlType, TextSize};
pub use value::{Datum, Value};
