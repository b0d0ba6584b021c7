//! Stored rows, from which any one column can be read without decoding the others.
//!
//! ```text
//! layout version | null bitmap | fixed-width columns | ends of variable columns | variable data
//! ```
//!
//! An end is an offset from the start of the row, as wide as the row's length needs; the last is left
//! out, since it is that length. Reading a damaged row gives an error or a wrong value, never a panic.
//! `docs/formats-rows.md` has the details.

use std::ops::Range;

use bumpalo::Bump;

use crate::value::mismatch;
use crate::{Datum, Decimal, Error, Result, SqlType, errors, ordinal};

/// Where each column of one version of a table lies in its rows.
#[derive(Clone, Debug)]
pub struct RowLayout {
    version: u32,
    columns: Vec<Column>,
    /// Where the fixed-width columns stop and the ends of the variable ones start.
    ends_offset: usize,
    variable_count: usize,
}

#[derive(Clone, Copy, Debug)]
struct Column {
    ty: SqlType,
    /// The offset of a fixed-width column, or the ordinal of a variable one.
    place: usize,
    null_byte: usize,
    /// Zero for a column that cannot be NULL.
    null_mask: u8,
}

/// The version of the layout that `row` was written with.
#[inline]
pub fn layout_version(row: &[u8]) -> Result<u32> {
    let mut version = 0u64;
    for (index, byte) in row.iter().take(5).enumerate() {
        version |= u64::from(byte & 0x7F) << (7 * index);
        if byte & 0x80 == 0 {
            return u32::try_from(version).map_err(|_| damaged());
        }
    }
    Err(damaged())
}

fn version_bytes(version: u32) -> impl ExactSizeIterator<Item = u8> {
    let len = version.max(1).ilog2() / 7 + 1;
    (0..len).map(move |index| (version >> (7 * index)) as u8 & 0x7F | if index + 1 < len { 0x80 } else { 0 })
}

/// The width of each end in a row of `row_len` bytes.
#[inline]
fn end_width(row_len: usize) -> usize {
    match row_len as u64 {
        ..=0xFF => 1,
        0x100..=0xFFFF => 2,
        0x1_0000..=0xFFFF_FFFF => 4,
        _ => 8,
    }
}

fn damaged() -> Error {
    errors::damaged("row")
}

impl RowLayout {
    /// Each column is a type and whether it may be NULL.
    pub fn new(version: u32, columns: &[(SqlType, bool)]) -> RowLayout {
        let bitmap_offset = version_bytes(version).len();
        let mut offset = bitmap_offset + columns.iter().filter(|(_, nullable)| *nullable).count().div_ceil(8);
        let (mut null_bit, mut variable_count) = (0, 0);
        let mut placed = Vec::with_capacity(columns.len());
        for &(ty, nullable) in columns {
            let (counter, step) = match ty.fixed_bytes() {
                Some(width) => (&mut offset, width),
                None => (&mut variable_count, 1),
            };
            let (null_byte, null_mask) =
                if nullable { (bitmap_offset + null_bit / 8, 1 << (null_bit % 8)) } else { (0, 0) };
            placed.push(Column { ty, place: *counter, null_byte, null_mask });
            *counter += step;
            null_bit += usize::from(nullable);
        }
        RowLayout { version, columns: placed, ends_offset: offset, variable_count }
    }

    #[inline]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Appends a row. There must be one value for each column, already converted to its type.
    pub fn encode<'v>(&self, values: impl Iterator<Item = Datum<'v>> + Clone, out: &mut Vec<u8>) {
        let (mut count, mut data_len) = (0, 0);
        for value in values.clone() {
            count += 1;
            data_len += match value {
                Datum::Bytes(bytes) | Datum::Json(bytes) => bytes.len(),
                Datum::Decimal(decimal) => decimal.to_row_bytes().len(),
                _ => 0,
            };
        }
        assert_eq!(count, self.columns.len(), "a row has one value for each column");
        let row_len = |width| self.data_offset(width) + data_len;
        let width = [1, 2, 4].into_iter().find(|&width| end_width(row_len(width)) == width).unwrap_or(8);

        let start = out.len();
        out.reserve(row_len(width));
        out.extend(version_bytes(self.version));
        out.resize(start + self.data_offset(width), 0);
        for (column, value) in self.columns.iter().zip(values) {
            let mut put = |bytes: &[u8]| out[start + column.place..][..bytes.len()].copy_from_slice(bytes);
            match (column.ty, value) {
                (_, Datum::Null) if column.null_mask != 0 => {
                    out[start + column.null_byte] |= column.null_mask
                }
                (SqlType::Int { width, .. }, Datum::Int(value)) => put(&value.to_le_bytes()[..width.bytes()]),
                (SqlType::Int { width, .. }, Datum::UInt(value)) => {
                    put(&value.to_le_bytes()[..width.bytes()])
                }
                (SqlType::Float, Datum::Float(value)) => put(&value.to_le_bytes()),
                (SqlType::Double, Datum::Double(value)) => put(&value.to_le_bytes()),
                (SqlType::Decimal { .. }, Datum::Decimal(value)) => {
                    out.extend_from_slice(&value.to_row_bytes())
                }
                (ty, _) if ty.is_ordinal() => {
                    let (ordinal, width) = ordinal::of(&ty, value);
                    put(&ordinal.to_le_bytes()[..width])
                }
                (
                    SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. },
                    Datum::Bytes(bytes),
                )
                | (SqlType::Json, Datum::Json(bytes)) => out.extend_from_slice(bytes),
                _ => mismatch(&column.ty, value),
            }
            if column.ty.fixed_bytes().is_none() && column.place + 1 < self.variable_count {
                let end = ((out.len() - start) as u64).to_le_bytes();
                out[start + self.ends_offset + column.place * width..][..width]
                    .copy_from_slice(&end[..width]);
            }
        }
    }

    /// Reads column `index` of a row of this layout. Only a decimal uses the arena.
    #[inline(always)]
    pub fn column<'a>(&self, row: &'a [u8], index: usize, arena: &'a Bump) -> Result<Datum<'a>> {
        self.read(&self.columns[index], row, arena, |bytes| bytes).ok_or_else(damaged)
    }

    /// As [`Self::column`], but a string is copied into the arena and so outlives the row.
    #[inline(always)]
    pub fn copy_column<'a>(&self, row: &[u8], index: usize, arena: &'a Bump) -> Result<Datum<'a>> {
        self.read(&self.columns[index], row, arena, |bytes| arena.alloc_slice_copy(bytes)).ok_or_else(damaged)
    }

    #[inline(always)]
    fn read<'r, 'a>(
        &self,
        column: &Column,
        row: &'r [u8],
        arena: &'a Bump,
        keep: impl Fn(&'r [u8]) -> &'a [u8],
    ) -> Option<Datum<'a>> {
        if row.get(column.null_byte)? & column.null_mask != 0 {
            return Some(Datum::Null);
        }
        Some(match column.ty {
            SqlType::Null => Datum::Null,
            SqlType::Int { width, unsigned } => read_integer(row, column.place, width.bytes(), unsigned)?,
            SqlType::Float => Datum::Float(f32::from_le_bytes(read_array(row, column.place)?)),
            SqlType::Double => Datum::Double(f64::from_le_bytes(read_array(row, column.place)?)),
            SqlType::Decimal { .. } => {
                let field = self.variable_range(row, column.place)?;
                Datum::Decimal(match scaled(row, field.clone()) {
                    Some((units, scale)) => arena.alloc(Decimal::new(units.into(), scale)),
                    None => read_decimal(row.get(field)?, arena)?,
                })
            }
            SqlType::Char { .. } | SqlType::VarChar { .. } | SqlType::Text { .. } => {
                Datum::Bytes(keep(self.variable(row, column.place)?))
            }
            SqlType::Json => Datum::Json(keep(self.variable(row, column.place)?)),
            SqlType::Temporal { .. } | SqlType::Year | SqlType::Bit { .. } | SqlType::Enum(_) => {
                read_ordinal(row, column)?
            }
        })
    }

    /// Column `index` as [`Datum::as_units`] would give it. `None` too if the row is damaged.
    #[inline(always)]
    pub fn units(&self, row: &[u8], index: usize) -> Option<i64> {
        let column = &self.columns[index];
        if row.get(column.null_byte)? & column.null_mask != 0 {
            return None;
        }
        match column.ty {
            SqlType::Int { width, unsigned } => {
                read_integer(row, column.place, width.bytes(), unsigned)?.as_units(0)
            }
            SqlType::Decimal { scale, .. } => {
                scaled(row, self.variable_range(row, column.place)?).filter(|it| it.1 == scale).map(|it| it.0)
            }
            SqlType::Temporal { .. } => read_ordinal(row, column)?.as_units(0),
            _ => None,
        }
    }

    #[inline(always)]
    fn variable<'a>(&self, row: &'a [u8], ordinal: usize) -> Option<&'a [u8]> {
        row.get(self.variable_range(row, ordinal)?)
    }

    #[inline(always)]
    fn variable_range(&self, row: &[u8], ordinal: usize) -> Option<Range<usize>> {
        let with_ends_of = |width: usize| {
            let end_of = |ordinal: usize| {
                read_unsigned(row, self.ends_offset + ordinal * width, width).map(|end| end as usize)
            };
            let start = if ordinal == 0 { self.data_offset(width) } else { end_of(ordinal - 1)? };
            Some(start..if ordinal + 1 == self.variable_count { row.len() } else { end_of(ordinal)? })
        };
        match end_width(row.len()) {
            1 => with_ends_of(1),
            width => with_ends_of(width),
        }
    }

    #[inline]
    fn data_offset(&self, end_width: usize) -> usize {
        self.ends_offset + self.variable_count.saturating_sub(1) * end_width
    }
}

#[inline(always)]
fn read_array<const N: usize>(row: &[u8], at: usize) -> Option<[u8; N]> {
    row.get(at..)?.first_chunk().copied()
}

#[inline(always)]
fn read_unsigned(row: &[u8], at: usize, width: usize) -> Option<u64> {
    match width {
        1 => row.get(at).copied().map(u64::from),
        2 => read_array(row, at).map(|bytes| u16::from_le_bytes(bytes).into()),
        3 => read_array(row, at).map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0]).into()),
        4 => read_array(row, at).map(|bytes| u32::from_le_bytes(bytes).into()),
        _ => read_array(row, at).map(u64::from_le_bytes),
    }
}

#[inline(always)]
fn read_integer(row: &[u8], at: usize, width: usize, unsigned: bool) -> Option<Datum<'static>> {
    let (bits, unused) = (read_unsigned(row, at, width)?, 64 - 8 * width);
    Some(if unsigned { Datum::UInt(bits) } else { Datum::Int((bits << unused) as i64 >> unused) })
}

/// From one to eight bytes, in the high end of a word. One load serves, unless the row ends too soon.
#[inline(always)]
fn read_high(row: &[u8], at: usize, width: usize) -> Option<u64> {
    match read_array(row, at) {
        Some(bytes) => Some(u64::from_le_bytes(bytes) << (64 - 8 * width)),
        None => {
            Some(row.get(at..at + width)?.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56))
        }
    }
}

#[inline(always)]
fn read_ordinal(row: &[u8], column: &Column) -> Option<Datum<'static>> {
    let width = column.ty.fixed_bytes()?;
    Some(ordinal::value(&column.ty, read_high(row, column.place, width)? >> (64 - 8 * width)))
}

/// A decimal's units and scale, if they are those of most columns.
#[inline(always)]
fn scaled(row: &[u8], field: Range<usize>) -> Option<(i64, u8)> {
    let width = field.end.checked_sub(field.start + 1).filter(|&width| width <= 8)?;
    let scale = *row.get(field.start).filter(|&&scale| scale <= Decimal::MAX_SCALE)?;
    // Zero has no bytes.
    let units = read_high(row, field.start + 1, width.max(1))? as i64 >> (64 - 8 * width.max(1));
    Some((if width == 0 { 0 } else { units }, scale))
}

#[inline(never)]
fn read_decimal<'a>(bytes: &[u8], arena: &'a Bump) -> Option<&'a Decimal> {
    Some(arena.alloc(Decimal::from_row_bytes(bytes)?))
}
