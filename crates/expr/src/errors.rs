//! The errors that several parts of this crate raise, with MySQL's numbers and wording.

use std::fmt::Display;

use varve_types::{Error, SqlType};

/// `computation` shows the operands' values, since an expression does not know its columns' names.
#[cold]
pub(crate) fn overflow(ty: &SqlType, computation: impl Display) -> Error {
    let name = match ty {
        SqlType::Int { unsigned: true, .. } => "BIGINT UNSIGNED",
        SqlType::Int { .. } => "BIGINT",
        SqlType::Decimal { .. } => "DECIMAL",
        _ => "DOUBLE",
    };
    Error::new(1690, "22003", format!("{name} value is out of range in '{:.192}'", computation.to_string()))
}

#[cold]
pub(crate) fn wrong_arguments(to: &str) -> Error {
    Error::new(1210, "HY000", format!("Incorrect arguments to {to}"))
}

#[cold]
pub(crate) fn wrong_argument_count(function: &str) -> Error {
    let message = format!("Incorrect parameter count in the call to native function '{function}'");
    Error::new(1582, "42000", message)
}

#[cold]
pub(crate) fn result_too_long(function: &str, limit: usize) -> Error {
    let message = format!("Result of {function}() was larger than max_allowed_packet ({limit}) - truncated");
    Error::new(1301, "HY000", message)
}

#[cold]
pub(crate) fn wrong_parameters(function: &str) -> Error {
    Error::new(1583, "42000", format!("Incorrect parameters in the call to native function '{function}'"))
}
