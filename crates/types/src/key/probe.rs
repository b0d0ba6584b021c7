//! Placing a comparand among the values a column can store, so that an index can answer a comparison.
//!
//! The answer must agree with evaluating the comparison row by row. Where that cannot be promised,
//! the probe is unusable and the caller scans.

use std::cmp::Ordering;

use bumpalo::Bump;

use crate::temporal::{Temporal, TemporalKind};
use crate::{Datum, Decimal, NumberPrefix, Rounding, SqlType, ordinal};

/// Up to here, integers are exact as doubles.
const EXACT_IN_DOUBLE: f64 = (1u64 << 53) as f64;
/// Decimals of up to this many digits stay distinct as doubles.
const DIGITS_IN_DOUBLE: u8 = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe<'a> {
    /// The comparand equals this value of the column's type.
    Exact(Datum<'a>),
    /// The comparand is above this storable value and below the next, if there is one.
    Above(Datum<'a>),
    /// The comparand is below this storable value and above the one before, if there is one.
    Below(Datum<'a>),
    Null,
    Unusable,
}

impl<'a> Probe<'a> {
    /// `order` is how the comparand compares with `nearest`.
    fn beside(nearest: Datum<'a>, order: Ordering) -> Self {
        match order {
            Ordering::Less => Probe::Below(nearest),
            Ordering::Equal => Probe::Exact(nearest),
            Ordering::Greater => Probe::Above(nearest),
        }
    }
}

/// Where `comparand` falls in `column <op> comparand`. For strings, the caller checks that the
/// comparison is in the column's collation. An ENUM does not sort as its labels do, so there the answer
/// for a string is good only for equality.
#[inline]
pub fn probe<'a>(column: &SqlType, comparand: Datum<'a>, arena: &'a Bump) -> Probe<'a> {
    if let (SqlType::Int { width, unsigned }, Some(integer)) = (*column, comparand.as_integer()) {
        let (least, greatest) = width.range(unsigned);
        let nearest = integer.clamp(least, greatest);
        return Probe::beside(Datum::integer(nearest, unsigned), integer.cmp(&nearest));
    }
    match comparand {
        Datum::Null => Probe::Null,
        _ if column.is_ordinal() => probe_ordinal(column, comparand).unwrap_or(Probe::Unusable),
        Datum::Bytes(_) if column.is_string() => Probe::Exact(comparand),
        Datum::Member(..) if column.is_string() => Probe::Exact(Datum::Bytes(comparand.text_in(arena))),
        _ => probe_converted(column, comparand, arena).unwrap_or(Probe::Unusable),
    }
}

fn probe_converted<'a>(column: &SqlType, comparand: Datum<'a>, arena: &'a Bump) -> Option<Probe<'a>> {
    match *column {
        SqlType::Int { width, unsigned } => {
            let exact = exact_comparand(comparand)?;
            let (least, greatest) = width.range(unsigned);
            let nearest = exact.to_integer(Rounding::Floor).clamp(least, greatest);
            Some(Probe::beside(Datum::integer(nearest, unsigned), exact.compare(&nearest.into())))
        }
        SqlType::Decimal { precision, scale } => {
            if precision > DIGITS_IN_DOUBLE && matches!(comparand, Datum::Float(_) | Datum::Double(_)) {
                return None;
            }
            let exact = exact_comparand(comparand)?;
            let extreme = || Decimal::extreme(precision, scale, exact.sign().is_lt());
            let nearest = arena.alloc(exact.fit(precision, scale).unwrap_or_else(extreme));
            Some(Probe::beside(Datum::Decimal(nearest), exact.compare(nearest)))
        }
        SqlType::Float => {
            let double = double_comparand(comparand)?;
            let nearest = (double as f32).clamp(f32::MIN, f32::MAX);
            Some(Probe::beside(Datum::Float(nearest), double.partial_cmp(&nearest.into())?))
        }
        SqlType::Double => Some(Probe::Exact(Datum::Double(double_comparand(comparand)?))),
        // Many strings equal one number, and they are not neighbours in the index.
        _ => None,
    }
}

fn probe_ordinal(column: &SqlType, comparand: Datum<'_>) -> Option<Probe<'static>> {
    let greatest = match (*column, comparand) {
        (SqlType::Temporal { kind, digits }, Datum::Temporal(value)) => {
            // Only a DATE and a DATETIME of different kinds are on one scale.
            let is_local = |kind| matches!(kind, TemporalKind::Date | TemporalKind::DateTime);
            let nearest = match kind {
                _ if kind != value.kind && !(is_local(kind) && is_local(value.kind)) => return None,
                TemporalKind::Time => Temporal::time(value.packed, digits),
                _ => Temporal::new(kind, digits, value.fields()),
            };
            return Some(Probe::beside(Datum::Temporal(nearest), value.packed.cmp(&nearest.packed)));
        }
        (SqlType::Temporal { .. }, _) => return None,
        (SqlType::Enum(members), Datum::Bytes(_) | Datum::Member(..)) => {
            let collation = members.collation();
            // The empty string can be two values, and a SET's text can be spelled in several ways.
            let is_plain = |text: &[u8]| !members.is_set() && collation.compare(text, b"").is_ne();
            let found = comparand.with_text(|text| is_plain(text).then(|| members.find(text)))?;
            let none = Probe::Above(Datum::Member(members, members.limit()));
            return Some(found.map_or(none, |number| Probe::Exact(Datum::Member(members, number))));
        }
        (SqlType::Enum(members), _) => members.limit(),
        _ => u64::MAX >> (64 - 8 * column.fixed_bytes()?),
    };
    let exact = comparand.as_decimal()?;
    let nearest = exact.to_integer(Rounding::Floor).clamp(0, greatest.into());
    Some(Probe::beside(ordinal::value(column, nearest as u64), exact.compare(&nearest.into())))
}

/// MySQL compares a column of exact numbers with a string constant exactly, not as doubles.
fn exact_comparand(comparand: Datum<'_>) -> Option<Decimal> {
    match comparand {
        Datum::Bytes(text) => Decimal::parse_exact(text),
        Datum::Float(_) | Datum::Double(_) => {
            let double = comparand.as_f64().filter(|double| double.abs() < EXACT_IN_DOUBLE)?;
            Decimal::parse_exact(&crate::float::double_text(double))
        }
        _ => comparand.as_decimal(),
    }
}

fn double_comparand(comparand: Datum<'_>) -> Option<f64> {
    let Datum::Bytes(text) = comparand else { return comparand.as_f64() };
    let number = NumberPrefix::of(text);
    Some(number.to_f64()).filter(|double| number.is_clean() && double.is_finite())
}
