//! JSON documents, kept in MySQL's binary form, in which a member is found without reading the others.
//!
//! A [`Json`] is a view of one value inside such a document. There is no tree: a changed document is
//! written anew by a [`Builder`] from views of the old one.
//!
//! Invariant: no document nests deeper than [`MAX_DEPTH`], so code may recurse over one.

mod binary;
mod opaque;
mod order;
mod parse;
mod path;
mod text;

use bumpalo::Bump;

pub use binary::{Builder, Container};
pub use order::sort_key;
pub use parse::{Malformed, parse};
pub use path::{Index, Leg, Path, Place};
pub use text::{quote, write_member_leg};

use crate::{Datum, Diagnostics, Error, NumberPrefix, Result};

/// The most arrays and objects that may lie one inside another.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Double(f64),
    String(&'a [u8]),
    /// A decimal, a date, a time or bytes, with the protocol's code for its SQL type.
    Opaque(u8, &'a [u8]),
    Array(Container<'a>),
    Object(Container<'a>),
}

impl<'a> Json<'a> {
    /// The elements of an array or the members of an object.
    pub fn container(self) -> Option<Container<'a>> {
        match self {
            Json::Array(container) | Json::Object(container) => Some(container),
            _ => None,
        }
    }

    /// An array's elements. Any other value counts as an array of itself alone.
    pub fn elements(self) -> impl Iterator<Item = Json<'a>> + Clone {
        let array = if let Json::Array(array) = self { Some(array) } else { None };
        (0..array.map_or(1, Container::count)).map(move |at| array.map_or(self, |array| array.value(at)))
    }

    /// Counts the levels of values, so it is 1 for a scalar and for an empty array.
    pub fn depth(self) -> usize {
        1 + self.container().and_then(|inner| inner.values().map(Json::depth).max()).unwrap_or(0)
    }

    /// For a document that was put together from others.
    pub fn check_depth(self) -> Result<()> {
        if self.nests_within(MAX_DEPTH) { Ok(()) } else { Err(too_deep()) }
    }

    /// Whether bytes from outside can be kept as a document. Values could share their bytes, and then walking a
    /// short document would take for ever, so there may be no more values than bytes.
    pub fn is_sound(document: &[u8]) -> bool {
        fn fits(value: Json<'_>, levels: usize, room: &mut usize) -> bool {
            value.container().is_none_or(|inner| {
                let left = room.checked_sub(inner.count()).filter(|_| levels > 0);
                left.map(|left| *room = left).is_some() && inner.values().all(|it| fits(it, levels - 1, room))
            })
        }
        fits(Json::of(document), MAX_DEPTH, &mut document.len())
    }

    fn nests_within(self, levels: usize) -> bool {
        self.container()
            .is_none_or(|inner| levels > 0 && inner.values().all(|it| it.nests_within(levels - 1)))
    }

    /// The SQL value that a scalar stands for. A boolean is 0 or 1.
    pub fn scalar(self, arena: &'a Bump) -> Option<Datum<'a>> {
        Some(match self {
            Json::Bool(truth) => Datum::Int(truth.into()),
            Json::Int(number) => Datum::Int(number),
            Json::UInt(number) => Datum::UInt(number),
            Json::Double(number) => Datum::Double(number),
            Json::String(text) => Datum::Bytes(text),
            _ if let Some(exact) = self.decimal() => Datum::Decimal(arena.alloc(exact)),
            _ => Datum::Temporal(self.temporal()?),
        })
    }

    /// The value where a number of type `wanted` is: a number, or a string that starts with one.
    pub fn number(self, wanted: &str, diagnostics: &Diagnostics, arena: &'a Bump) -> Result<Datum<'a>> {
        let (number, is_clean) = match self.scalar(arena) {
            Some(Datum::Bytes(text)) => {
                let read =
                    if wanted == "INTEGER" { NumberPrefix::integer(text) } else { NumberPrefix::of(text) };
                let inexact = Datum::Double(read.to_f64().clamp(f64::MIN, f64::MAX));
                let exact = read.to_decimal().filter(|_| wanted != "DOUBLE");
                (exact.map_or(inexact, |exact| Datum::Decimal(arena.alloc(exact))), read.is_clean())
            }
            None | Some(Datum::Temporal(_)) => (Datum::Int(0), false),
            Some(number) => (number, true),
        };
        if !is_clean {
            diagnostics.warn(invalid_for_cast(wanted))?;
        }
        Ok(number)
    }
}

/// What to read a date or a time from: the one in a document, or its string. Other values stay as they are.
pub(crate) fn temporal_source(value: Datum<'_>) -> Datum<'_> {
    let Datum::Json(document) = value else { return value };
    match Json::of(document) {
        Json::String(text) => Datum::Bytes(text),
        other => other.temporal().map_or(Datum::Bytes(other.type_name().as_bytes()), Datum::Temporal),
    }
}

/// How [`invalid_for_cast`] names any date or time.
pub const TEMPORAL_TYPES: &str = "DATE/TIME/DATETIME/TIMESTAMP";

pub fn invalid_for_cast(wanted: &str) -> Error {
    Error::new(3156, "22018", format!("Invalid JSON value for CAST to {wanted}"))
}

pub fn too_deep() -> Error {
    Error::new(3157, "22032", "The JSON document exceeds the maximum depth.")
}

pub fn from_binary_string() -> Error {
    Error::new(3144, "22032", "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
}
