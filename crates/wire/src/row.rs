//! The rows of a result.

use varve_types::temporal::{Temporal, TemporalKind};
use varve_types::{ColumnMeta, Datum, IntWidth, Result, SqlType};

use crate::encoding::{NULL_MARK, put_counted};
use crate::{Outbox, errors};

/// The first two bits of a binary row's NULL bitmap are unused.
pub(crate) const NULL_BITS_OFFSET: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    /// For queries.
    Text,
    /// For prepared statements.
    Binary,
}

impl RowFormat {
    /// Text needs no `columns` if all their styles are plain.
    #[inline]
    pub fn write(self, out: &mut Outbox, columns: &[ColumnMeta], row: &[Datum<'_>]) -> Result<()> {
        out.try_message(|out| match self {
            RowFormat::Text => {
                write_text(out, columns, row);
                Ok(())
            }
            RowFormat::Binary => write_binary(out, columns, row),
        })
    }
}

#[inline]
fn write_text(out: &mut Vec<u8>, columns: &[ColumnMeta], row: &[Datum<'_>]) {
    for (place, value) in row.iter().enumerate() {
        match value {
            Datum::Null => out.push(NULL_MARK),
            _ if let Some(column) = columns.get(place).filter(|column| !column.style.is_plain()) => {
                put_counted(out, column.style.text(*value).as_bytes())
            }
            _ => value.with_text(|text| put_counted(out, text)),
        }
    }
}

#[inline]
fn write_binary(out: &mut Vec<u8>, columns: &[ColumnMeta], row: &[Datum<'_>]) -> Result<()> {
    let bitmap = out.len() + 1;
    out.extend(std::iter::repeat_n(0, 1 + (row.len() + NULL_BITS_OFFSET).div_ceil(8)));
    for (bit, (column, value)) in (NULL_BITS_OFFSET..).zip(columns.iter().zip(row)) {
        match (&column.ty, *value) {
            (_, Datum::Null) => out[bitmap + bit / 8] |= 1 << (bit % 8),
            (&SqlType::Int { width, .. }, Datum::Int(value)) => put_integer(out, width, value as u64),
            (&SqlType::Int { width, .. }, Datum::UInt(value)) => put_integer(out, width, value),
            (SqlType::Float, Datum::Float(value)) => out.extend_from_slice(&value.to_le_bytes()),
            (SqlType::Double, Datum::Double(value)) => out.extend_from_slice(&value.to_le_bytes()),
            (SqlType::Year, Datum::UInt(value)) => put_integer(out, IntWidth::Small, value),
            (SqlType::Temporal { .. }, Datum::Temporal(value)) => put_temporal(out, value),
            (
                SqlType::Null
                | SqlType::Int { .. }
                | SqlType::Float
                | SqlType::Double
                | SqlType::Year
                | SqlType::Temporal { .. },
                _,
            ) => {
                return Err(errors::value_of_wrong_type(&column.name));
            }
            _ if !column.style.is_plain() => put_counted(out, column.style.text(*value).as_bytes()),
            _ => value.with_text(|text| put_counted(out, text)),
        }
    }
    Ok(())
}

#[inline]
fn put_integer(out: &mut Vec<u8>, width: IntWidth, value: u64) {
    match width {
        IntWidth::Tiny => out.push(value as u8),
        IntWidth::Small => out.extend_from_slice(&(value as u16).to_le_bytes()),
        IntWidth::Medium | IntWidth::Int => out.extend_from_slice(&(value as u32).to_le_bytes()),
        IntWidth::Big => out.extend_from_slice(&value.to_le_bytes()),
    }
}

/// Groups of fields at the end are left out if they are zero.
pub(crate) fn put_temporal(out: &mut Vec<u8>, value: Temporal) {
    let at = value.fields();
    let [y0, y1] = (at.year as u16).to_le_bytes();
    let [m0, m1, m2, m3] = at.micros.to_le_bytes();
    let [month, day, days, hour, minute, second] =
        [at.month, at.day, at.hour / 24, at.hour % 24, at.minute, at.second].map(|field| field as u8);
    let (fields, ends): (&[u8], &[usize]) = match value.kind {
        TemporalKind::Time => {
            (&[value.is_negative().into(), days, 0, 0, 0, hour, minute, second, m0, m1, m2, m3], &[0, 8])
        }
        _ => (&[y0, y1, month, day, hour, minute, second, m0, m1, m2, m3], &[0, 4, 7]),
    };
    let end = ends.iter().find(|&&end| fields[end..].iter().all(|&byte| byte == 0));
    put_counted(out, &fields[..end.copied().unwrap_or(fields.len())]);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(types: &[SqlType]) -> Vec<ColumnMeta> {
        types.iter().map(|&ty| ColumnMeta::computed("c", ty, true)).collect()
    }

    #[test]
    fn both_formats() {
        let medium = SqlType::Int { width: IntWidth::Medium, unsigned: false };
        let columns = columns(&[medium, SqlType::BIGINT, SqlType::Float, SqlType::varchar(9)]);
        let row = [Datum::Int(-5), Datum::Null, Datum::Float(1.5), Datum::Bytes(b"ab")];
        for (format, expected) in [
            (RowFormat::Text, &b"\x02-5\xFB\x031.5\x02ab"[..]),
            (RowFormat::Binary, b"\0\x08\xFB\xFF\xFF\xFF\0\0\xC0\x3F\x02ab"),
        ] {
            let mut out = Outbox::default();
            format.write(&mut out, &columns, &row).unwrap();
            assert_eq!(&out.bytes()[4..], expected);
        }
    }

    #[test]
    fn a_value_of_another_type_leaves_no_trace() {
        let mut out = Outbox::default();
        let result = RowFormat::Binary.write(&mut out, &columns(&[SqlType::Double]), &[Datum::Int(1)]);
        assert_eq!((result.unwrap_err().code(), out.bytes(), out.sequence), (1815, &[][..], 0));
    }
}
