//! SQL values inside documents. Those that JSON has no type for keep MySQL's own bytes.

use bumpalo::Bump;

use super::Json;
use crate::temporal::{DateTime, MAX_DIGITS, Temporal, TemporalKind};
use crate::{Collation, Datum, Decimal, SqlType, TextSize};

const TEMPORAL_CODES: [(u8, TemporalKind); 4] = [
    (7, TemporalKind::Timestamp),
    (10, TemporalKind::Date),
    (11, TemporalKind::Time),
    (12, TemporalKind::DateTime),
];
const VARCHAR: u8 = 15;
const BIT: u8 = 16;
const DECIMAL: u8 = 246;
const TINY_BLOB: u8 = 249;
const MEDIUM_BLOB: u8 = 250;
const LONG_BLOB: u8 = 251;
const BLOB: u8 = 252;
const CHAR: u8 = 254;

impl<'a> Json<'a> {
    /// A value of type `ty` as it goes into a document. Text must be UTF-8, and becomes a JSON string.
    pub fn from_sql(value: Datum<'a>, ty: &SqlType, arena: &'a Bump) -> Json<'a> {
        match value {
            Datum::Null => Json::Null,
            Datum::Int(number) => Json::Int(number),
            Datum::UInt(number) => Json::UInt(number),
            Datum::Float(number) => Json::Double(number.into()),
            Datum::Double(number) => Json::Double(number),
            Datum::Json(document) => Json::of(document),
            Datum::Decimal(exact) => {
                Json::Opaque(DECIMAL, arena.alloc_slice_copy(&pack_decimal(&exact.revealed())))
            }
            Datum::Temporal(at) => {
                let code =
                    TEMPORAL_CODES.iter().find(|(_, kind)| *kind == at.kind).map_or(0, |found| found.0);
                Json::Opaque(code, arena.alloc(pack_temporal(at).to_le_bytes()))
            }
            Datum::Bit(..) => Json::Opaque(BIT, value.text_in(arena)),
            Datum::Bytes(bytes) if ty.collation() == Some(Collation::Binary) => {
                let code = match ty {
                    SqlType::Char { .. } => CHAR,
                    SqlType::Text { size: TextSize::Tiny, .. } => TINY_BLOB,
                    SqlType::Text { size: TextSize::Regular, .. } => BLOB,
                    SqlType::Text { size: TextSize::Medium, .. } => MEDIUM_BLOB,
                    SqlType::Text { size: TextSize::Long, .. } => LONG_BLOB,
                    _ => VARCHAR,
                };
                Json::Opaque(code, bytes)
            }
            Datum::Bytes(_) | Datum::Member(..) => Json::String(value.text_in(arena)),
        }
    }

    /// What JSON_TYPE() says.
    pub fn type_name(self) -> &'static str {
        match self {
            Json::Null => "NULL",
            Json::Bool(_) => "BOOLEAN",
            Json::Int(_) => "INTEGER",
            Json::UInt(_) => "UNSIGNED INTEGER",
            Json::Double(_) => "DOUBLE",
            Json::String(_) => "STRING",
            Json::Array(_) => "ARRAY",
            Json::Object(_) => "OBJECT",
            Json::Opaque(DECIMAL, _) => "DECIMAL",
            Json::Opaque(BIT, _) => "BIT",
            Json::Opaque(..) => match self.temporal().map(|at| at.kind) {
                Some(TemporalKind::Date) => "DATE",
                Some(TemporalKind::Time) => "TIME",
                Some(_) => "DATETIME",
                None => "BLOB",
            },
        }
    }

    pub fn decimal(self) -> Option<Decimal> {
        let Json::Opaque(DECIMAL, &[precision, scale, ref packed @ ..]) = self else { return None };
        Decimal::from_packed(packed, precision, scale)
    }

    /// A TIMESTAMP comes back as a DATETIME: it was stored in the writer's zone.
    pub(super) fn temporal(self) -> Option<Temporal> {
        let Json::Opaque(code, bytes) = self else { return None };
        let kind = TEMPORAL_CODES.iter().find(|(known, _)| *known == code)?.1;
        let packed = i64::from_le_bytes(bytes.try_into().ok()?);
        let field = |shift: u32, bits: u32| (packed.unsigned_abs() >> shift & ((1 << bits) - 1)) as u32;
        let time = DateTime {
            minute: field(30, 6),
            second: field(24, 6),
            micros: field(0, 24),
            ..DateTime::default()
        };
        if kind == TemporalKind::Time {
            let micros = DateTime { hour: field(36, 10), ..time }.time_of_day();
            return Some(Temporal::time(micros * packed.signum(), MAX_DIGITS));
        }
        let months = field(46, 17);
        let at =
            DateTime { year: months / 13, month: months % 13, day: field(41, 5), hour: field(36, 5), ..time };
        Some(Temporal::new(
            if kind == TemporalKind::Date { kind } else { TemporalKind::DateTime },
            MAX_DIGITS,
            at,
        ))
    }
}

fn pack_temporal(value: Temporal) -> i64 {
    let at = value.fields();
    let date = i64::from((at.year * 13 + at.month) << 5 | at.day);
    let time = i64::from(at.hour << 12 | at.minute << 6 | at.second);
    let magnitude = (date << 17 | time) << 24 | i64::from(at.micros);
    if value.is_negative() { -magnitude } else { magnitude }
}

fn pack_decimal(exact: &Decimal) -> Vec<u8> {
    let precision = exact.text().into_iter().filter(u8::is_ascii_digit).count() as u8;
    let mut out = vec![precision, exact.shown_scale()];
    exact.write_packed(precision, exact.shown_scale(), &mut out);
    out
}
