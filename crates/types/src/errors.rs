//! The errors this crate raises, with MySQL's numbers and wording.

use std::borrow::Cow;

use crate::{Charset, Destination, Error};

/// As much of a value as MySQL quotes in a message.
fn excerpt(text: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&text[..text.len().min(128)])
}

/// A string was used as a `type_name` and is not wholly one.
pub fn truncated_value(type_name: &str, text: &[u8]) -> Error {
    Error::new(1292, "22007", format!("Truncated incorrect {type_name} value: '{}'", excerpt(text)))
}

pub fn out_of_range(at: &Destination<'_>) -> Error {
    Error::new(1264, "22003", format!("Out of range value for {at}"))
}

pub(crate) fn data_truncated(at: &Destination<'_>) -> Error {
    Error::new(1265, "01000", format!("Data truncated for {at}"))
}

pub(crate) fn too_long(at: &Destination<'_>) -> Error {
    Error::new(1406, "22001", format!("Data too long for {at}"))
}

pub(crate) fn incorrect_value(type_name: &str, text: &[u8], at: &Destination<'_>) -> Error {
    Error::new(1366, "HY000", format!("Incorrect {type_name} value: '{}' for {at}", excerpt(text)))
}

pub(crate) fn incorrect_temporal(type_name: &str, text: &[u8], at: &Destination<'_>) -> Error {
    Error::new(1292, "22007", incorrect_value(type_name, text, at).message())
}

pub fn datetime_overflow(field: &str) -> Error {
    Error::new(1441, "22008", format!("Datetime function: {field} field overflow"))
}

/// `rest` starts at the first byte that is not valid in the column's character set.
pub(crate) fn incorrect_string(rest: &[u8], at: &Destination<'_>) -> Error {
    incorrect_value("string", escaped_start(rest).as_bytes(), at)
}

/// A string was used in a character set that cannot hold it.
pub fn cannot_convert(text: &[u8], from: Charset, to: Charset) -> Error {
    let (text, from, to) = (escaped_start(text), from.name(), to.name());
    Error::new(3854, "HY000", format!("Cannot convert string '{text}' from {from} to {to}"))
}

/// `None` if all of `text` is valid in `charset`.
pub fn invalid_string(text: &[u8], charset: Charset) -> Option<Error> {
    let invalid = Some(&text[charset.valid_len(text)..]).filter(|invalid| !invalid.is_empty())?;
    let quoted: String = invalid.iter().take(3).map(|byte| format!("{byte:02X}")).collect();
    Some(Error::new(1300, "HY000", format!("Invalid {} character string: '{quoted}'", charset.name())))
}

fn escaped_start(rest: &[u8]) -> String {
    const QUOTED_BYTES: usize = 6;
    let quote = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02X}"),
    };
    let mut quoted: String = rest.iter().take(QUOTED_BYTES).map(quote).collect();
    if rest.len() > QUOTED_BYTES {
        quoted.push_str("...");
    }
    quoted
}

pub(crate) fn illegal_literal(type_name: &str, text: &[u8]) -> Error {
    Error::new(1367, "22007", format!("Illegal {type_name} '{}' value found during parsing", excerpt(text)))
}

pub(crate) fn unknown_sql_mode(name: &str) -> Error {
    Error::new(1231, "42000", format!("Variable 'sql_mode' can't be set to the value of '{name:.200}'"))
}

/// Stored bytes do not follow their format.
#[cold]
pub(crate) fn damaged(what: &str) -> Error {
    Error::new(
        1877,
        "HY000",
        format!("Operation cannot be performed. The table contains bad data: a damaged {what}"),
    )
}
