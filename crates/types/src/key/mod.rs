//! Keys: an encoding of values whose byte order is SQL's order.
//!
//! Invariants, for the values of one [`KeyPart`]:
//! - Encodings compare as the values do, NULL first; equal values have equal bytes.
//! - No encoding is a prefix of another, so parts can be joined and a descending part is just inverted.
//!
//! Indexes store these bytes; `docs/formats-rows.md` describes them.

mod probe;

use bumpalo::Bump;

pub use probe::{Probe, probe};

use crate::json::{self, Json};
use crate::value::mismatch;
use crate::{Collation, Datum, Decimal, Error, Result, SqlType, collation, errors, ordinal};

const NULL: u8 = 0;
const NOT_NULL: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyPart {
    pub ty: SqlType,
    pub nullable: bool,
    pub descending: bool,
}

impl KeyPart {
    /// Appends `value`, which must be of this part's type. A string may be of any length and a decimal
    /// of any precision.
    #[inline]
    pub fn encode(&self, value: Datum<'_>, out: &mut Vec<u8>) {
        self.encode_truncated(value, usize::MAX, out);
    }

    /// Appends a prefix of what [`encode`](Self::encode) would, of at least `max_bytes` unless it is
    /// the whole. True if it is the whole.
    #[inline]
    pub fn encode_truncated(&self, value: Datum<'_>, max_bytes: usize, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        if self.nullable {
            out.push(if value.is_null() { NULL } else { NOT_NULL });
        }
        let mut complete = true;
        match (self.ty, value) {
            (_, Datum::Null) if self.nullable => {}
            (SqlType::Int { width, unsigned }, Datum::Int(value)) => {
                append_integer(value as u64, width.bytes(), unsigned, out)
            }
            (SqlType::Int { width, unsigned }, Datum::UInt(value)) => {
                append_integer(value, width.bytes(), unsigned, out)
            }
            // Adding zero turns -0.0 into 0.0.
            (SqlType::Float, Datum::Float(value)) => {
                append_float(u64::from((value + 0.0).to_bits()) << 32, 4, out)
            }
            (SqlType::Double, Datum::Double(value)) => append_float((value + 0.0).to_bits(), 8, out),
            (SqlType::Decimal { .. }, Datum::Decimal(value)) => value.append_key(out),
            (ty, _) if ty.is_ordinal() => {
                let (ordinal, width) = ordinal::of(&ty, value);
                append_integer(ordinal, width, true, out)
            }
            (ty, Datum::Bytes(text)) if let Some(collation) = ty.collation() => {
                complete = collation.append_sort_key_prefix(text, max_bytes, out);
            }
            (SqlType::Json, Datum::Json(document)) => append_json(document, out),
            _ => mismatch(&self.ty, value),
        }
        if self.descending {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
        complete
    }

    /// The encoded width of every value but NULL, if they all have the same.
    #[inline]
    pub fn fixed_width(&self) -> Option<usize> {
        Some(self.ty.fixed_bytes()? + usize::from(self.nullable))
    }

    /// Whether [`decode`](Self::decode) gives back exactly what was encoded.
    pub fn is_decodable(&self) -> bool {
        match self.ty {
            SqlType::Float | SqlType::Double => false,
            SqlType::Enum(_) => true,
            ty => ty.collation().is_none_or(|collation| collation.is_bytewise()),
        }
    }

    /// Reads one value of a decodable part from the front of `input`.
    #[inline]
    pub fn decode<'a>(&self, input: &mut &'a [u8], arena: &'a Bump) -> Result<Datum<'a>> {
        let Some(bytes) = self.take(input)? else { return Ok(Datum::Null) };
        let mask = self.mask();
        match self.ty {
            SqlType::Int { unsigned, .. } => {
                let bits = bytes.iter().fold(0, |bits, byte| bits << 8 | u64::from(byte ^ mask));
                let signed = || bits.wrapping_sub(sign_bit(bytes.len())) as i64;
                Ok(if unsigned { Datum::UInt(bits) } else { Datum::Int(signed()) })
            }
            SqlType::Decimal { scale, .. } => {
                Ok(Datum::Decimal(arena.alloc(Decimal::from_key(bytes, mask, scale).ok_or_else(damaged)?)))
            }
            ty if ty.is_ordinal() => {
                Ok(ordinal::value(&ty, bytes.iter().fold(0, |bits, byte| bits << 8 | u64::from(byte ^ mask))))
            }
            ty if ty.is_string() && self.is_decodable() => {
                collation::unescape(&bytes[..bytes.len() - 1], mask, arena)
                    .map(Datum::Bytes)
                    .ok_or_else(damaged)
            }
            ty => Err(Error::unsupported(format_args!("reading a {ty} value back from its sort key"))),
        }
    }

    /// The value at the front of `input` as [`Datum::as_units`] would give it, if its width is fixed.
    #[inline(always)]
    pub fn units(&self, mut input: &[u8]) -> Option<i64> {
        let mask = self.mask();
        if self.nullable && input.split_off_first()? ^ mask != NOT_NULL {
            return None;
        }
        let width = self.ty.fixed_bytes()?;
        let word = match input.first_chunk() {
            Some(bytes) => u64::from_be_bytes(*bytes),
            None => input.get(..width)?.iter().rfold(0, |word, &byte| word >> 8 | u64::from(byte) << 56),
        };
        let bits = if self.descending { !word } else { word } >> (64 - 8 * width);
        match self.ty {
            SqlType::Int { unsigned: true, .. } => bits.try_into().ok(),
            SqlType::Int { .. } => Some(bits.wrapping_sub(sign_bit(width)) as i64),
            SqlType::Temporal { .. } => ordinal::value(&self.ty, bits).as_units(0),
            _ => None,
        }
    }

    /// Passes over one value at the front of `input`.
    #[inline]
    pub fn skip(&self, input: &mut &[u8]) -> Result<()> {
        self.take(input).map(drop)
    }

    /// Splits off one value's bytes, without the null marker; `None` for NULL.
    #[inline]
    fn take<'a>(&self, input: &mut &'a [u8]) -> Result<Option<&'a [u8]>> {
        let mask = self.mask();
        if self.nullable {
            match input.split_off_first().map(|marker| marker ^ mask) {
                Some(NULL) => return Ok(None),
                Some(NOT_NULL) => {}
                _ => return Err(damaged()),
            }
        }
        let len = self.ty.fixed_bytes().or_else(|| match self.ty.collation() {
            Some(_) if self.ty == SqlType::Json => Collation::Binary.sort_key_len(input, mask),
            Some(collation) => collation.sort_key_len(input, mask),
            None => Decimal::key_len(input, mask),
        });
        len.and_then(|len| input.split_off(..len)).map(Some).ok_or_else(damaged)
    }

    #[inline]
    fn mask(&self) -> u8 {
        if self.descending { 0xFF } else { 0 }
    }
}

/// Wrapped as a binary string, so that its end can be found without reading it.
#[inline(never)]
fn append_json(document: &[u8], out: &mut Vec<u8>) {
    let mut key = Vec::new();
    json::sort_key(Json::of(document), &mut key);
    Collation::Binary.append_sort_key(&key, out);
}

fn damaged() -> Error {
    errors::damaged("index key")
}

#[inline]
fn sign_bit(width: usize) -> u64 {
    1 << (8 * width - 1)
}

#[inline]
fn append_integer(bits: u64, width: usize, unsigned: bool, out: &mut Vec<u8>) {
    let ordered = if unsigned { bits } else { bits ^ sign_bit(width) };
    append_high_bytes(ordered << (64 - 8 * width), width, out);
}

/// `bits` has the number's sign in its top bit.
#[inline]
fn append_float(bits: u64, width: usize, out: &mut Vec<u8>) {
    append_high_bytes(if bits & sign_bit(8) == 0 { bits | sign_bit(8) } else { !bits }, width, out);
}

#[inline]
fn append_high_bytes(bits: u64, width: usize, out: &mut Vec<u8>) {
    // A copy of constant size is one store; one of variable size is a call.
    out.extend_from_slice(&bits.to_be_bytes());
    out.truncate(out.len() - (8 - width));
}
