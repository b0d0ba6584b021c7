//! Values as bytes that need no type to be read, for rows that a statement sets aside or hands to another thread.
//!
//! A value comes back exactly as it went in, hidden digits and all. The bytes mean nothing to another process.

use bumpalo::Bump;

use crate::temporal::{Temporal, TemporalKind};
use crate::{Datum, Decimal, Members};

const NULL: u8 = 0;
const SHORT_INT: u8 = 1;
const INT: u8 = 2;
const UINT: u8 = 3;
const FLOAT: u8 = 4;
const DOUBLE: u8 = 5;
const SHORT_DECIMAL: u8 = 6;
const DECIMAL: u8 = 7;
const SHORT_BYTES: u8 = 8;
const BYTES: u8 = 9;
const TEMPORAL: u8 = 10;
const BIT: u8 = 11;
const MEMBER: u8 = 12;
const JSON: u8 = 13;

const TEMPORAL_KINDS: [TemporalKind; 4] =
    [TemporalKind::Date, TemporalKind::Time, TemporalKind::DateTime, TemporalKind::Timestamp];

impl<'a> Datum<'a> {
    #[inline]
    pub fn pack(&self, out: &mut Vec<u8>) {
        match *self {
            Datum::Null => out.push(NULL),
            Datum::Int(value) => match i32::try_from(value) {
                Ok(short) => put([SHORT_INT], short.to_le_bytes(), out),
                Err(_) => put([INT], value.to_le_bytes(), out),
            },
            Datum::UInt(value) => put([UINT], value.to_le_bytes(), out),
            Datum::Float(value) => put([FLOAT], value.to_le_bytes(), out),
            Datum::Double(value) => put([DOUBLE], value.to_le_bytes(), out),
            Datum::Decimal(value) => match value.as_scaled() {
                Some((units, scale)) => put([SHORT_DECIMAL, scale], units.to_le_bytes(), out),
                None => put_string(DECIMAL, &value.to_exact_bytes(), out),
            },
            Datum::Bytes(bytes) => match u8::try_from(bytes.len()) {
                Ok(len) => {
                    out.extend_from_slice(&[SHORT_BYTES, len]);
                    out.extend_from_slice(bytes);
                }
                Err(_) => put_string(BYTES, bytes, out),
            },
            Datum::Temporal(Temporal { kind, digits, packed }) => {
                put([TEMPORAL, kind as u8, digits], packed.to_le_bytes(), out)
            }
            Datum::Bit(bytes, number) => put([BIT, bytes], number.to_le_bytes(), out),
            Datum::Member(members, number) => {
                let [a, b, c, d] = members.0.to_le_bytes();
                put([MEMBER, a, b, c, d], number.to_le_bytes(), out)
            }
            Datum::Json(document) => put_string(JSON, document, out),
        }
    }

    /// Reads a value from the front of `input`. Panics unless [`Self::pack`] wrote it.
    #[inline]
    pub fn unpack(input: &mut &'a [u8], arena: &'a Bump) -> Self {
        match take::<1>(input)[0] {
            NULL => Datum::Null,
            SHORT_INT => Datum::Int(i32::from_le_bytes(take(input)).into()),
            INT => Datum::Int(i64::from_le_bytes(take(input))),
            UINT => Datum::UInt(u64::from_le_bytes(take(input))),
            FLOAT => Datum::Float(f32::from_le_bytes(take(input))),
            DOUBLE => Datum::Double(f64::from_le_bytes(take(input))),
            SHORT_DECIMAL => {
                let [scale] = take(input);
                Datum::Decimal(arena.alloc(Decimal::new(i64::from_le_bytes(take(input)).into(), scale)))
            }
            DECIMAL => {
                Datum::Decimal(arena.alloc(Decimal::from_exact_bytes(take_string(input)).expect(WHOLE)))
            }
            SHORT_BYTES => {
                let [len] = take(input);
                Datum::Bytes(input.split_off(..usize::from(len)).expect(WHOLE))
            }
            BYTES => Datum::Bytes(take_string(input)),
            TEMPORAL => {
                let [kind, digits] = take(input);
                let kind = TEMPORAL_KINDS[usize::from(kind)];
                Datum::Temporal(Temporal { kind, digits, packed: i64::from_le_bytes(take(input)) })
            }
            BIT => Datum::Bit(take::<1>(input)[0], u64::from_le_bytes(take(input))),
            MEMBER => {
                Datum::Member(Members(u32::from_le_bytes(take(input))), u64::from_le_bytes(take(input)))
            }
            JSON => Datum::Json(take_string(input)),
            tag => unreachable!("no value is packed with the tag {tag}"),
        }
    }
}

const WHOLE: &str = "a packed value is whole";

#[inline(always)]
fn put<const H: usize, const N: usize>(head: [u8; H], body: [u8; N], out: &mut Vec<u8>) {
    let mut bytes = [0; 16];
    bytes[..H].copy_from_slice(&head);
    bytes[H..H + N].copy_from_slice(&body);
    out.extend_from_slice(&bytes[..H + N]);
}

fn put_string(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    put([tag], bytes.len().to_le_bytes(), out);
    out.extend_from_slice(bytes);
}

#[inline(always)]
fn take<const N: usize>(input: &mut &[u8]) -> [u8; N] {
    let (bytes, rest) = input.split_first_chunk().expect(WHOLE);
    *input = rest;
    *bytes
}

fn take_string<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    let len = usize::from_le_bytes(take(input));
    input.split_off(..len).expect(WHOLE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Collation;

    #[test]
    fn every_kind_of_value_comes_back_as_it_was() {
        let third = Decimal::from(1).divide(&3.into(), Decimal::DIVISION_DIGITS).unwrap();
        let decimals = [Decimal::new(-150, 2), third, Decimal::extreme(65, 30, true), Decimal::from(1 << 90)];
        let members = Members::new(vec![b"a".to_vec()], Collation::DEFAULT, false).unwrap();
        let mut values = vec![
            Datum::Null,
            Datum::Int(-1),
            Datum::Int(i64::MIN),
            Datum::UInt(u64::MAX),
            Datum::Float(-0.0),
            Datum::Double(1e300),
            Datum::Bytes(b""),
            Datum::Bytes(&[7; 256]),
            Datum::Bit(2, 513),
            Datum::Member(members, 1),
            Datum::Json(b"\x04\x01"),
        ];
        values.extend(decimals.iter().map(Datum::Decimal));
        values.extend(TEMPORAL_KINDS.map(|kind| Datum::Temporal(Temporal { kind, digits: 3, packed: -5 })));

        let (mut bytes, arena) = (Vec::new(), Bump::new());
        values.iter().for_each(|value| value.pack(&mut bytes));
        let mut input = &bytes[..];
        for value in values {
            assert!(value.identical(Datum::unpack(&mut input, &arena)), "{value:?}");
        }
        assert!(input.is_empty());
    }
}
