//! Values in the binary protocol, and the parameters of prepared statements.

use std::collections::BTreeMap;

use bumpalo::Bump;
use varve_types::temporal::{DateTime, MAX_DIGITS, MAX_TIME, SECOND, Temporal, TemporalKind};
use varve_types::{Datum, Decimal, Error, Result};

use crate::column::type_code;
use crate::encoding::Reader;
use crate::errors;

/// In the second byte of a parameter's type.
pub(crate) const UNSIGNED: u8 = 0x80;

/// What the protocol remembers about one prepared statement between commands.
pub struct Bindings {
    count: usize,
    /// Two bytes for each parameter. Clients send them only when they change.
    types: Vec<u8>,
    /// Values sent ahead in pieces, by parameter.
    long_data: BTreeMap<usize, Vec<u8>>,
    /// Sending a piece has no reply, so its error waits for the execution.
    deferred_error: Option<Error>,
}

impl Bindings {
    pub fn new(count: u16) -> Bindings {
        Bindings { count: count.into(), types: Vec::new(), long_data: BTreeMap::new(), deferred_error: None }
    }

    /// Takes one more piece of a parameter's value, and says how many bytes it kept.
    pub fn append(&mut self, param: u16, data: &[u8]) -> usize {
        if usize::from(param) >= self.count {
            self.refuse(errors::wrong_arguments("mysqld_stmt_send_long_data"));
            return 0;
        }
        self.long_data.entry(param.into()).or_default().extend_from_slice(data);
        data.len()
    }

    /// Makes the next execution fail.
    pub fn refuse(&mut self, error: Error) {
        self.deferred_error = Some(error);
    }

    /// Forgets the pieces sent ahead, as every execution must. Says how many bytes they held.
    #[inline]
    pub fn reset(&mut self) -> usize {
        self.deferred_error = None;
        if self.long_data.is_empty() {
            return 0;
        }
        std::mem::take(&mut self.long_data).values().map(Vec::len).sum()
    }

    /// Gives `each` every parameter of an execution, and whether it is bytes rather than text.
    #[inline]
    pub fn decode<'a>(
        &'a mut self,
        arguments: &'a [u8],
        arena: &'a Bump,
        mut each: impl FnMut(Datum<'a>, bool),
    ) -> Result<()> {
        if let Some(error) = self.deferred_error.take() {
            return Err(error);
        }
        if self.count == 0 {
            return Ok(());
        }
        let mut reader = Reader(arguments);
        let nulls = reader.take(self.count.div_ceil(8))?;
        if reader.u8()? != 0 {
            reader.take(2 * self.count)?.clone_into(&mut self.types);
        } else if self.types.is_empty() {
            return Err(errors::malformed_packet());
        }
        for (index, &[code, flags]) in self.types.as_chunks().0.iter().enumerate() {
            let value = match self.long_data.get(&index) {
                Some(data) => Datum::Bytes(data),
                None if nulls[index / 8] >> (index % 8) & 1 == 1 => Datum::Null,
                None => read_value(&mut reader, code, flags & UNSIGNED != 0, arena)?,
            };
            each(value, matches!(code, type_code::TINY_BLOB..=type_code::BLOB | type_code::BIT));
        }
        Ok(())
    }
}

#[inline]
pub(crate) fn read_value<'a>(
    reader: &mut Reader<'a>,
    code: u8,
    unsigned: bool,
    arena: &'a Bump,
) -> Result<Datum<'a>> {
    use type_code::*;
    let invalid = || errors::wrong_arguments("mysqld_stmt_execute");
    let integer = |bits: u64, width: u32| match unsigned {
        true => Datum::UInt(bits),
        false => Datum::Int((bits << (64 - width)) as i64 >> (64 - width)),
    };
    let value = match code {
        NULL => Datum::Null,
        TINY => integer(reader.u8()?.into(), 8),
        SHORT | YEAR => integer(reader.u16()?.into(), 16),
        LONG | INT24 => integer(reader.u32()?.into(), 32),
        LONGLONG => integer(reader.u64()?, 64),
        FLOAT => {
            Datum::Float(Some(f32::from_bits(reader.u32()?)).filter(|x| x.is_finite()).ok_or_else(invalid)?)
        }
        DOUBLE => {
            Datum::Double(Some(f64::from_bits(reader.u64()?)).filter(|x| x.is_finite()).ok_or_else(invalid)?)
        }
        DECIMAL | NEW_DECIMAL => {
            let digits = reader.counted()?;
            // What is not plainly a decimal gets a string's conversions and warnings.
            Decimal::parse_exact(digits)
                .map_or(Datum::Bytes(digits), |exact| Datum::Decimal(arena.alloc(exact)))
        }
        DATE => Datum::Temporal(date(reader.counted()?, TemporalKind::Date).ok_or_else(invalid)?),
        DATETIME | TIMESTAMP => {
            Datum::Temporal(date(reader.counted()?, TemporalKind::DateTime).ok_or_else(invalid)?)
        }
        TIME => Datum::Temporal(time(reader.counted()?).ok_or_else(invalid)?),
        VARCHAR | BIT | JSON | ENUM | SET | TINY_BLOB..=GEOMETRY => Datum::Bytes(reader.counted()?),
        _ => return Err(invalid()),
    };
    Ok(value)
}

/// Trailing fields that are zero are left out of a date or a time.
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

/// A fraction of zero is not shown.
fn digits(micros: u32) -> u8 {
    if micros == 0 { 0 } else { MAX_DIGITS }
}

fn date(bytes: &[u8], kind: TemporalKind) -> Option<Temporal> {
    let [y0, y1, month, day, hour, minute, second, micros @ ..] = padded::<11>(bytes);
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(u32::from);
    let (year, micros) = (u16::from_le_bytes([y0, y1]).into(), u32::from_le_bytes(micros));
    let at = DateTime { year, month, day, hour, minute, second, micros };
    (at.is_in_range() && i64::from(micros) < SECOND).then(|| Temporal::new(kind, digits(micros), at))
}

fn time(bytes: &[u8]) -> Option<Temporal> {
    let [negative, d0, d1, d2, d3, hour, minute, second, micros @ ..] = padded::<12>(bytes);
    let hour = u32::from_le_bytes([d0, d1, d2, d3]).min(99) * 24 + u32::from(hour);
    let (minute, second, micros) = (minute.into(), second.into(), u32::from_le_bytes(micros));
    let length = DateTime { hour, minute, second, micros, ..DateTime::default() }.time_of_day();
    (length <= MAX_TIME).then(|| Temporal::time(if negative == 0 { length } else { -length }, digits(micros)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Command;

    fn decode(bindings: &mut Bindings, arguments: &[u8]) -> Result<Vec<String>, u16> {
        let mut texts = Vec::new();
        let arena = Bump::new();
        let result = bindings.decode(arguments, &arena, |value, _| texts.push(value.to_text()));
        result.map(|()| texts).map_err(|error| error.code())
    }

    #[test]
    fn every_kind_of_value() {
        for (typed_value, expected) in [
            (&b"\x01\0\xFF"[..], Ok("-1")),
            (b"\x01\x80\xFF", Ok("255")),
            (b"\x02\0\0\x80", Ok("-32768")),
            (b"\x03\0\xFE\xFF\xFF\xFF", Ok("-2")),
            (b"\x08\x80\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", Ok("18446744073709551615")),
            (b"\x04\0\0\0\xC0\x3F", Ok("1.5")),
            (b"\xF6\0\x05-1.50", Ok("-1.50")),
            (b"\x0A\0\x04\xE8\x07\x02\x1D", Ok("2024-02-29")),
            (b"\x0C\0\0", Ok("0000-00-00 00:00:00")),
            (b"\x0B\0\x0C\x01\x02\0\0\0\x03\x04\x05\x06\0\0\0", Ok("-51:04:05.000006")),
            (b"\xFD\0\x02ab", Ok("ab")),
            (b"\x05\0\0\0\0\0\0\0\xF8\x7F", Err(1210)),
            (b"\x77\0\x01a", Err(1210)),
            (b"\x03\0\x01", Err(1835)),
            (b"\xFD\0\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", Err(1835)),
        ] {
            let decoded = decode(&mut Bindings::new(1), &[b"\0\x01", typed_value].concat());
            assert_eq!(decoded, expected.map(|text| vec![text.to_owned()]));
        }
    }

    #[test]
    fn types_are_remembered() {
        let mut bindings = Bindings::new(2);
        assert_eq!(decode(&mut bindings, b"\0\0\x07\x08"), Err(1835));
        assert_eq!(decode(&mut bindings, b"\0\x01\x01\0\x01\0\x07\x08").unwrap(), ["7", "8"]);
        assert_eq!(decode(&mut bindings, b"\x01\0\x09").unwrap(), ["NULL", "9"]);
    }

    #[test]
    fn long_data_serves_one_execution() {
        let mut bindings = Bindings::new(1);
        assert_eq!(bindings.append(0, b"ab") + bindings.append(0, b"c"), 3);
        assert_eq!(decode(&mut bindings, b"\0\x01\xFC\0").unwrap(), ["abc"]);
        assert_eq!(bindings.reset(), 3);
        assert_eq!(decode(&mut bindings, b"\0\0\x01d").unwrap(), ["d"]);
        assert_eq!(bindings.append(1, b"ab"), 0);
        assert_eq!(decode(&mut bindings, b"\0\0\x01d"), Err(1210));
        bindings.refuse(errors::packet_too_large());
        assert_eq!(decode(&mut bindings, b"\0\0\x01d"), Err(1153));
    }

    #[test]
    fn random_bytes_are_decoded_or_refused() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut decoded = 0;
        for _ in 0..100_000 {
            let mut byte = || if rng.bool() { rng.u8(..32) } else { rng.u8(..) };
            let bytes: Vec<u8> = (0..byte() % 40).map(|_| byte()).collect();
            if let Err(error) = Command::parse(&bytes) {
                assert!(matches!(error.code(), 1047 | 1235 | 1300 | 1835), "{error}");
            }
            match decode(&mut Bindings::new(2), &bytes) {
                Ok(values) => decoded += values.len(),
                Err(code) => assert!(matches!(code, 1210 | 1835)),
            }
        }
        assert!(decoded > 1000);
    }
}
