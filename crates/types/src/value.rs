//! Values: [`Datum`] borrows and is what rows are made of; [`Value`] owns and is what plans and the
//! catalog keep.
//!
//! A value's variant always follows its static type: `UInt` exactly when the type is an unsigned
//! integer or YEAR, `Bytes` for every string but ENUM, SET and JSON. Floating-point values are always
//! finite.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use crate::json::Json;
use crate::temporal::Temporal;
use crate::{Decimal, Members, SqlType, float};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum<'a> {
    Null,
    Int(i64),
    UInt(u64),
    Float(f32),
    Double(f64),
    Decimal(&'a Decimal),
    Bytes(&'a [u8]),
    Temporal(Temporal),
    /// A BIT: how many bytes it has as a string, and its number.
    Bit(u8, u64),
    /// An ENUM or a SET, and its number.
    Member(Members, u64),
    /// A document, which [`Json::of`] reads.
    Json(&'a [u8]),
}

const _: () = assert!(size_of::<Datum<'_>>() == 24);

impl<'a> Datum<'a> {
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Datum::Null)
    }

    /// The value of an integer of either signedness.
    #[inline]
    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Datum::Int(value) => Some(value.into()),
            Datum::UInt(value) | Datum::Bit(_, value) => Some(value.into()),
            _ => None,
        }
    }

    /// One word that orders among those of its type as the value does: an integer itself, a decimal of this
    /// `scale` in units of its last digit, a date or time packed. `None` for NULL and for all that does not fit.
    #[inline(always)]
    pub fn as_units(&self, scale: u8) -> Option<i64> {
        match *self {
            Datum::Int(value) => Some(value),
            Datum::UInt(value) => value.try_into().ok(),
            Datum::Decimal(value) => value.as_scaled().filter(|it| it.1 == scale).map(|it| it.0),
            Datum::Temporal(value) => Some(value.packed),
            _ => None,
        }
    }

    /// The low 64 bits of `value`, as the variant that an integer type of this signedness uses.
    #[inline]
    pub fn integer(value: i128, unsigned: bool) -> Self {
        if unsigned { Datum::UInt(value as u64) } else { Datum::Int(value as i64) }
    }

    /// A number as the nearest double; `None` for NULL and strings.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Datum::Int(value) => Some(value as f64),
            Datum::UInt(value) | Datum::Bit(_, value) | Datum::Member(_, value) => Some(value as f64),
            Datum::Temporal(value) => Some(value.to_decimal().to_f64()),
            Datum::Float(value) => Some(value.into()),
            Datum::Double(value) => Some(value),
            Datum::Decimal(value) => Some(value.to_f64()),
            Datum::Null | Datum::Bytes(_) | Datum::Json(_) => None,
        }
    }

    /// An exact number as a decimal; `None` for NULL, strings and floating-point numbers.
    #[inline]
    pub fn as_decimal(&self) -> Option<Decimal> {
        match *self {
            Datum::Decimal(value) => Some(*value),
            Datum::Temporal(value) => Some(value.to_decimal()),
            Datum::Member(_, number) => Some(i128::from(number).into()),
            _ => self.as_integer().map(Decimal::from),
        }
    }

    pub fn to_value(&self) -> Value {
        match *self {
            Datum::Null => Value::Null,
            Datum::Int(value) => Value::Int(value),
            Datum::UInt(value) => Value::UInt(value),
            Datum::Float(value) => Value::Float(value),
            Datum::Double(value) => Value::Double(value),
            Datum::Decimal(value) => Value::Decimal(*value),
            Datum::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            Datum::Temporal(value) => Value::Temporal(value),
            Datum::Bit(bytes, number) => Value::Bit(bytes, number),
            Datum::Member(members, number) => Value::Member(members, number),
            Datum::Json(document) => Value::Json(document.to_vec()),
        }
    }

    #[inline(always)]
    pub fn copy_into<'b>(&self, arena: &'b Bump) -> Datum<'b> {
        match *self {
            Datum::Null => Datum::Null,
            Datum::Int(value) => Datum::Int(value),
            Datum::UInt(value) => Datum::UInt(value),
            Datum::Float(value) => Datum::Float(value),
            Datum::Double(value) => Datum::Double(value),
            Datum::Decimal(value) => Datum::Decimal(arena.alloc(*value)),
            Datum::Bytes(bytes) => Datum::Bytes(arena.alloc_slice_copy(bytes)),
            Datum::Temporal(value) => Datum::Temporal(value),
            Datum::Bit(bytes, number) => Datum::Bit(bytes, number),
            Datum::Member(members, number) => Datum::Member(members, number),
            Datum::Json(document) => Datum::Json(arena.alloc_slice_copy(document)),
        }
    }

    /// Appends MySQL's text form; for NULL, the word.
    #[inline]
    pub fn write_text(&self, out: &mut Vec<u8>) {
        self.with_text(|text| out.extend_from_slice(text));
    }

    /// The text form, borrowed if this is a string and put in the arena if not.
    #[inline]
    pub fn text_in(&self, arena: &'a Bump) -> &'a [u8] {
        match *self {
            Datum::Bytes(bytes) => bytes,
            _ => self.with_text(|text| &*arena.alloc_slice_copy(text)),
        }
    }

    /// The text form for a message. Bytes that are not UTF-8 are replaced.
    pub fn to_text(&self) -> String {
        self.with_text(|text| String::from_utf8_lossy(text).into_owned())
    }

    /// As [`to_text`](Self::to_text), for a value of type `ty`, whose character set may not be UTF-8.
    pub fn to_text_as(&self, ty: &SqlType) -> String {
        self.with_text(|text| ty.collation().unwrap_or(crate::Collation::Binary).charset().to_string(text))
    }

    /// Lends the text form to `consume`, without allocating.
    #[inline]
    pub fn with_text<T>(&self, consume: impl FnOnce(&[u8]) -> T) -> T {
        match *self {
            Datum::Null => consume(b"NULL"),
            Datum::Int(value) => consume(itoa::Buffer::new().format(value).as_bytes()),
            Datum::UInt(value) => consume(itoa::Buffer::new().format(value).as_bytes()),
            Datum::Float(value) => consume(&float::float_text(value)),
            Datum::Double(value) => consume(&float::double_text(value)),
            Datum::Decimal(value) => consume(&value.text()),
            Datum::Bytes(bytes) => consume(bytes),
            Datum::Temporal(value) => consume(&value.text()),
            Datum::Bit(bytes, number) => consume(&number.to_be_bytes()[8 - usize::from(bytes)..]),
            Datum::Member(members, number) => members.with_text(number, consume),
            Datum::Json(document) => consume(&Json::of(document).text()),
        }
    }

    /// Whether the two are the same bit for bit, which is how MySQL decides that a row changed.
    #[inline]
    pub fn identical(&self, other: Datum<'_>) -> bool {
        match (*self, other) {
            (Datum::Float(a), Datum::Float(b)) => a.to_bits() == b.to_bits(),
            (Datum::Double(a), Datum::Double(b)) => a.to_bits() == b.to_bits(),
            (a, b) => a == b,
        }
    }
}

/// Stops an encoder that was handed a value of another type. That is a bug in the caller, and
/// carrying on would store wrong bytes.
#[cold]
pub(crate) fn mismatch(ty: &SqlType, value: Datum<'_>) -> ! {
    panic!("{value:?} is not a value of a {ty} column")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Int(i64),
    UInt(u64),
    Float(#[serde(with = "as_text")] f32),
    Double(#[serde(with = "as_text")] f64),
    Decimal(#[serde(with = "as_text")] Decimal),
    Bytes(Vec<u8>),
    Temporal(Temporal),
    Bit(u8, u64),
    Member(Members, u64),
    Json(Vec<u8>),
}

impl Value {
    #[inline]
    pub fn as_datum(&self) -> Datum<'_> {
        match self {
            Value::Null => Datum::Null,
            Value::Int(value) => Datum::Int(*value),
            Value::UInt(value) => Datum::UInt(*value),
            Value::Float(value) => Datum::Float(*value),
            Value::Double(value) => Datum::Double(*value),
            Value::Decimal(value) => Datum::Decimal(value),
            Value::Bytes(bytes) => Datum::Bytes(bytes),
            Value::Temporal(value) => Datum::Temporal(*value),
            Value::Bit(bytes, number) => Datum::Bit(*bytes, *number),
            Value::Member(members, number) => Datum::Member(*members, *number),
            Value::Json(document) => Datum::Json(document),
        }
    }
}

/// Numbers travel as strings, because JSON readers need not give a float back bit for bit.
mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(
        source: D,
    ) -> Result<T, D::Error> {
        String::deserialize(source)?.parse().map_err(D::Error::custom)
    }
}
