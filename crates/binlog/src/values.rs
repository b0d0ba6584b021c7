//! Values as rows events hold them.

use bumpalo::Bump;
use varve_types::json::Json;
use varve_types::temporal::{DateTime, MAX_TIME, SECOND, Temporal, TemporalKind};
use varve_types::{Collation, Datum, Decimal, Result, SqlType};

use crate::bytes::{Reader, put_big_endian, put_number};
use crate::errors;
use crate::table_map::length_bytes;

/// A YEAR is kept as its distance from this one. Zero stands for itself.
const YEAR_BASE: u64 = 1900;

/// A column's type, with the width of its values, or of their lengths.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    ty: SqlType,
    pub width: usize,
}

/// The bytes that a fraction of a second takes, and the microseconds in its unit.
fn fraction_shape(digits: u8) -> (usize, u32) {
    let bytes = digits.div_ceil(2);
    (bytes.into(), 100u32.pow(3 - u32::from(bytes)))
}

impl Codec {
    pub fn of(ty: SqlType) -> Self {
        let is_counted = ty == SqlType::Null || (ty.is_string() && !matches!(ty, SqlType::Enum(_)));
        Self { ty, width: if is_counted { length_bytes(&ty) } else { ty.max_bytes() as usize } }
    }

    #[inline]
    pub fn bytes(&self, value: Datum<'_>) -> usize {
        match value {
            Datum::Null => 0,
            Datum::Bytes(bytes) | Datum::Json(bytes) => self.width + self.unpadded(bytes).len(),
            _ => self.width,
        }
    }

    /// A BINARY value is written without the zeros at its end.
    #[inline]
    fn unpadded<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        match self.ty {
            SqlType::Char { collation: Collation::Binary, .. } => {
                &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
            }
            _ => bytes,
        }
    }

    #[inline]
    pub fn write(&self, value: Datum<'_>, out: &mut Vec<u8>) {
        match (value, self.ty) {
            (Datum::Null, _) => {}
            (Datum::UInt(year), SqlType::Year) => out.push(year.saturating_sub(YEAR_BASE) as u8),
            (Datum::Int(number), _) => put_number(out, number as u64, self.width),
            (Datum::UInt(number) | Datum::Member(_, number), _) => put_number(out, number, self.width),
            (Datum::Float(number), _) => out.extend(number.to_le_bytes()),
            (Datum::Double(number), _) => out.extend(number.to_le_bytes()),
            (Datum::Bit(_, bits), _) => put_big_endian(out, bits, self.width),
            (Datum::Bytes(bytes) | Datum::Json(bytes), _) => {
                let bytes = self.unpadded(bytes);
                put_number(out, bytes.len() as u64, self.width);
                out.extend_from_slice(bytes);
            }
            (Datum::Decimal(exact), SqlType::Decimal { precision, scale }) => {
                exact.write_packed(precision, scale, out)
            }
            (Datum::Temporal(value), SqlType::Temporal { kind, digits }) => {
                self.write_temporal(value, kind, digits, out)
            }
            (value, ty) => unreachable!("{value:?} is not a value of a {ty} column"),
        }
    }

    /// But for a DATE, each is one big-endian number whose last bytes are the fraction.
    fn write_temporal(&self, value: Temporal, kind: TemporalKind, digits: u8, out: &mut Vec<u8>) {
        let (at, (fraction_bytes, unit)) = (value.fields(), fraction_shape(digits));
        let time = u64::from(at.hour << 12 | at.minute << 6 | at.second);
        let whole = match kind {
            TemporalKind::Date => {
                return put_number(out, (at.year << 9 | at.month << 5 | at.day).into(), self.width);
            }
            TemporalKind::Time => time,
            TemporalKind::DateTime => u64::from((at.year * 13 + at.month) << 5 | at.day) << 17 | time,
            TemporalKind::Timestamp if at.has_zero_date() => 0,
            TemporalKind::Timestamp => (at.to_micros() / SECOND) as u64,
        };
        let magnitude = whole << (8 * fraction_bytes) | u64::from(at.micros / unit);
        let signed = if value.is_negative() { magnitude.wrapping_neg() } else { magnitude };
        put_big_endian(out, signed.wrapping_add(self.bias(kind)), self.width);
    }

    fn bias(&self, kind: TemporalKind) -> u64 {
        if kind == TemporalKind::Timestamp { 0 } else { 1 << (8 * self.width - 1) }
    }

    /// Gives only what the column can hold.
    #[inline]
    pub fn read<'a>(&self, reader: &mut Reader<'a>, arena: &'a Bump) -> Result<Datum<'a>> {
        let value = match self.ty {
            SqlType::Int { unsigned, .. } => {
                let (bits, unused) = (reader.number(self.width)?, 64 - 8 * self.width);
                Some(if unsigned { Datum::UInt(bits) } else { Datum::Int((bits << unused) as i64 >> unused) })
            }
            SqlType::Float => {
                Some(f32::from_le_bytes(reader.array()?)).filter(|it| it.is_finite()).map(Datum::Float)
            }
            SqlType::Double => {
                Some(f64::from_le_bytes(reader.array()?)).filter(|it| it.is_finite()).map(Datum::Double)
            }
            SqlType::Decimal { precision, scale } => {
                Decimal::from_packed(reader.take(self.width)?, precision, scale)
                    .map(|exact| Datum::Decimal(arena.alloc(exact)))
            }
            SqlType::Year => Some(Datum::UInt(match reader.u8()? {
                0 => 0,
                distance => YEAR_BASE + u64::from(distance),
            })),
            SqlType::Bit { bits } => Some(reader.big_endian(self.width)?)
                .filter(|number| number.unbounded_shr(bits.into()) == 0)
                .map(|number| Datum::Bit(self.width as u8, number)),
            SqlType::Enum(members) => Some(reader.number(self.width)?)
                .filter(|&number| number <= members.limit())
                .map(|number| Datum::Member(members, number)),
            SqlType::Temporal { kind, digits } => {
                self.read_temporal(reader, kind, digits)?.map(Datum::Temporal)
            }
            _ => {
                let length = reader.number(self.width)? as usize;
                self.string(reader.take(length)?, arena)
            }
        };
        value.ok_or_else(|| errors::damaged(format_args!("a value does not fit the type {}", self.ty)))
    }

    #[inline]
    fn string<'a>(&self, bytes: &'a [u8], arena: &'a Bump) -> Option<Datum<'a>> {
        match self.ty {
            // MySQL leaves a NOT NULL column that was given nothing so.
            SqlType::Json if bytes.is_empty() => {
                Some(Datum::Json(arena.alloc_slice_copy(&Json::Null.to_document())))
            }
            SqlType::Json => Json::is_sound(bytes).then_some(Datum::Json(bytes)),
            _ if bytes.len() as u64 > self.ty.max_bytes() => None,
            SqlType::Char { chars, collation: Collation::Binary } => {
                let padded = arena.alloc_slice_fill_copy(chars as usize, 0);
                padded[..bytes.len()].copy_from_slice(bytes);
                Some(Datum::Bytes(padded))
            }
            _ => Some(Datum::Bytes(bytes)),
        }
    }

    fn read_temporal(
        &self,
        reader: &mut Reader<'_>,
        kind: TemporalKind,
        digits: u8,
    ) -> Result<Option<Temporal>> {
        let in_range = |at: DateTime| at.is_in_range().then(|| Temporal::new(kind, digits, at));
        if kind == TemporalKind::Date {
            let bits = reader.number(self.width)? as u32;
            return Ok(in_range(DateTime {
                year: bits >> 9,
                month: bits >> 5 & 15,
                day: bits & 31,
                ..DateTime::default()
            }));
        }
        let signed = reader.big_endian(self.width)?.wrapping_sub(self.bias(kind)) as i64;
        let (magnitude, (fraction_bytes, unit)) = (signed.unsigned_abs(), fraction_shape(digits));
        let whole = magnitude >> (8 * fraction_bytes);
        let micros = (magnitude - (whole << (8 * fraction_bytes))) as u32 * unit;
        let field = |shift: u32, bits: u32| (whole >> shift & ((1 << bits) - 1)) as u32;
        let time = DateTime { minute: field(6, 6), second: field(0, 6), micros, ..DateTime::default() };
        Ok(match kind {
            _ if i64::from(micros) >= SECOND => None,
            TemporalKind::Time => Some(DateTime { hour: field(12, 12), ..time }.time_of_day())
                .filter(|&length| length <= MAX_TIME && time.is_in_range())
                .map(|length| Temporal::time(length * signed.signum(), digits)),
            _ if signed < 0 => None,
            TemporalKind::Timestamp if whole == 0 => in_range(DateTime::default()),
            TemporalKind::Timestamp => {
                DateTime::from_micros(whole as i64 * SECOND + i64::from(micros)).and_then(in_range)
            }
            _ => {
                let months = field(22, 17);
                in_range(DateTime {
                    year: months / 13,
                    month: months % 13,
                    day: field(17, 5),
                    hour: field(12, 5),
                    ..time
                })
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use varve_types::IntWidth;

    use super::*;

    /// The bytes are MySQL's.
    #[test]
    fn values_that_decoders_get_wrong() {
        let (time, datetime) = (TemporalKind::Time, TemporalKind::DateTime);
        for (ty, bytes, text) in [
            (SqlType::Int { width: IntWidth::Medium, unsigned: false }, &b"\xFB\xFF\xFF"[..], "-5"),
            (SqlType::Char { chars: 3, collation: Collation::Binary }, b"\x01a", "a\0\0"),
            (SqlType::Year, b"\0", "0"),
            (SqlType::Year, b"\xFF", "2155"),
            (time.with_digits(1), b"\x7F\xFF\xFE\xCE", "-00:00:01.5"),
            (time.with_digits(0), b"\x4B\x91\x05", "-838:59:59"),
            (datetime.with_digits(0), b"\x80\0\0\0\0", "0000-00-00 00:00:00"),
            (TemporalKind::Timestamp.with_digits(3), b"\0\0\0\x01\0\x0A", "1970-01-01 00:00:01.001"),
            (
                SqlType::Decimal { precision: 14, scale: 4 },
                b"\x7E\xF2\x04\xC7\x2D\xFB\x2D",
                "-1234567890.1234",
            ),
        ] {
            let (codec, arena, mut written) = (Codec::of(ty), Bump::new(), Vec::new());
            let value = codec.read(&mut Reader(bytes), &arena).unwrap();
            codec.write(value, &mut written);
            assert_eq!((&*value.to_text(), &*written, codec.bytes(value)), (text, bytes, bytes.len()));
        }
    }
}
