//! Comparing JSON values, and keys that sort them. Values of different kinds are never equal.

use std::cmp::Ordering;

use super::Json;
use crate::key::KeyPart;
use crate::temporal::TemporalKind;
use crate::{Collation, Datum, Decimal, SqlType};

impl Json<'_> {
    fn rank(self) -> u8 {
        match self {
            Json::Null => 0,
            Json::Int(_) | Json::UInt(_) | Json::Double(_) => 1,
            Json::String(_) => 2,
            Json::Object(_) => 3,
            Json::Array(_) => 4,
            Json::Bool(_) => 5,
            Json::Opaque(..) => match self.temporal().map(|at| at.kind) {
                Some(TemporalKind::Date) => 6,
                Some(TemporalKind::Time) => 7,
                Some(_) => 8,
                None if self.decimal().is_some() => 1,
                None => 9,
            },
        }
    }

    /// A number as the nearest double, and then exactly, which tells apart those that share a double.
    fn magnitude(self) -> Option<(f64, Decimal)> {
        let exact = match self {
            Json::Double(number) => {
                return Some((number, Decimal::from_f64(number).unwrap_or(Decimal::ZERO)));
            }
            Json::Int(number) => i128::from(number).into(),
            Json::UInt(number) => i128::from(number).into(),
            _ => self.decimal()?,
        };
        Some((Decimal::to_f64(&exact), exact))
    }

    pub fn compare(self, other: Json<'_>) -> Ordering {
        let first_unequal = |order: &Ordering| order.is_ne();
        self.rank().cmp(&other.rank()).then_with(|| match (self, other) {
            (Json::Bool(a), Json::Bool(b)) => a.cmp(&b),
            (Json::Int(a), Json::Int(b)) => a.cmp(&b),
            (Json::Double(a), Json::Double(b)) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
            (Json::String(a), Json::String(b)) => a.cmp(b),
            (Json::Array(a), Json::Array(b)) => {
                let mut orders = a.values().zip(b.values()).map(|(a, b)| a.compare(b));
                orders.find(first_unequal).unwrap_or(a.count().cmp(&b.count()))
            }
            (Json::Object(a), Json::Object(b)) => a.count().cmp(&b.count()).then_with(|| {
                let mut orders =
                    a.entries().zip(b.entries()).map(|(a, b)| a.0.cmp(b.0).then_with(|| a.1.compare(b.1)));
                orders.find(first_unequal).unwrap_or(Ordering::Equal)
            }),
            _ if let Some((a, b)) = self.magnitude().zip(other.magnitude()) => {
                a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal).then_with(|| a.1.compare(&b.1))
            }
            _ if let Some((a, b)) = self.temporal().zip(other.temporal()) => a.packed.cmp(&b.packed),
            (Json::Opaque(a_code, a), Json::Opaque(b_code, b)) => (a_code, a).cmp(&(b_code, b)),
            _ => Ordering::Equal,
        })
    }
}

/// Appends a key that equal values share, and that no other starts with. Keys order as
/// [`Json::compare`] does, except that a shorter array comes first, as in MySQL's sorts.
pub fn sort_key(value: Json<'_>, out: &mut Vec<u8>) {
    let part = |ty| KeyPart { ty, nullable: false, descending: false };
    out.push(value.rank());
    match value {
        Json::Bool(truth) => out.push(truth.into()),
        Json::String(text) => Collation::Binary.append_sort_key(text, out),
        Json::Array(inner) | Json::Object(inner) => {
            out.extend_from_slice(&(inner.count() as u32).to_be_bytes());
            for (key, value) in inner.entries() {
                Collation::Binary.append_sort_key(key, out);
                sort_key(value, out);
            }
        }
        _ if let Some((nearest, exact)) = value.magnitude() => {
            part(SqlType::Double).encode(Datum::Double(nearest), out);
            exact.append_key(out);
        }
        _ if let Some(at) = value.temporal() => part(SqlType::BIGINT).encode(Datum::Int(at.packed), out),
        Json::Opaque(code, bytes) => {
            out.push(code);
            Collation::Binary.append_sort_key(bytes, out);
        }
        _ => {}
    }
}
