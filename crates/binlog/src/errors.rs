//! The errors of GTIDs and events, under MySQL's numbers.

use std::fmt::Display;

use varve_types::Error;

/// Error 1236: why a reader cannot be given what it asked for.
pub fn cannot_serve(reason: impl Display) -> Error {
    Error::new(1236, "HY000", reason.to_string())
}

pub fn damaged(what: impl Display) -> Error {
    Error::new(1610, "HY000", format!("A binary log event is damaged: {what}"))
}

pub(crate) fn cut_short() -> Error {
    damaged("it is cut short")
}

pub(crate) fn malformed_set(text: &str) -> Error {
    Error::new(1772, "HY000", format!("Malformed GTID set specification '{text:.200}'."))
}

pub(crate) fn malformed_gtid(text: &str) -> Error {
    Error::new(1774, "HY000", format!("Malformed GTID specification '{text:.200}'."))
}

pub(crate) fn tagged_gtids() -> Error {
    Error::unsupported("tagged GTIDs")
}
