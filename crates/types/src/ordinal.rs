//! Dates, times, years, bits and members as rows and keys hold them: one unsigned number of fixed width,
//! which orders as the value does.

use crate::temporal::{DateTime, Temporal, TemporalKind};
use crate::value::mismatch;
use crate::{Datum, SqlType};

/// Added to a TIME, so that a negative one sorts first.
const TIME_BIAS: i64 = 1 << 47;

/// The bytes that a type takes, and how many low bits of the packed value it leaves out as always zero.
#[inline]
pub(crate) fn temporal_shape(kind: TemporalKind, digits: u8) -> (usize, u32) {
    match (kind, digits) {
        (TemporalKind::Time, _) => (6, 0),
        (TemporalKind::Date, _) => (3, DateTime::TIME_BITS),
        (_, 0) => (5, DateTime::FRACTION_BITS),
        _ => (8, 0),
    }
}

#[inline]
fn bias(kind: TemporalKind) -> i64 {
    if kind == TemporalKind::Time { TIME_BIAS } else { 0 }
}

/// The number and its width in bytes.
pub(crate) fn of(ty: &SqlType, value: Datum<'_>) -> (u64, usize) {
    let ordinal = match (*ty, value) {
        (SqlType::Temporal { kind, digits }, Datum::Temporal(value)) => {
            (value.packed + bias(kind)) as u64 >> temporal_shape(kind, digits).1
        }
        (SqlType::Year, Datum::UInt(number))
        | (SqlType::Bit { .. }, Datum::Bit(_, number))
        | (SqlType::Enum(_), Datum::Member(_, number)) => number,
        _ => mismatch(ty, value),
    };
    (ordinal, ty.fixed_bytes().unwrap_or(8))
}

#[inline(always)]
pub(crate) fn value(ty: &SqlType, ordinal: u64) -> Datum<'static> {
    match *ty {
        SqlType::Temporal { kind, digits } => {
            let packed = (ordinal << temporal_shape(kind, digits).1) as i64 - bias(kind);
            Datum::Temporal(Temporal { kind, digits, packed })
        }
        SqlType::Bit { bits } => Datum::Bit(bits.div_ceil(8), ordinal),
        SqlType::Enum(members) => Datum::Member(members, ordinal),
        _ => Datum::UInt(ordinal),
    }
}
