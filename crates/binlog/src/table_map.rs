//! Table map events, which describe a table to the rows events that follow.

use varve_types::temporal::TemporalKind;
use varve_types::{Charset, Collation, IntWidth, Members, Result, SqlType, TextSize};

use crate::Event;
use crate::bytes::{Reader, put_counted, put_number, put_packed, put_short};

pub(crate) const TABLE_ID_BYTES: usize = 6;
/// The one flag of a table map, which is always set.
const EXACT_BIT_LENGTHS: u16 = 1;

const TINY: u8 = 1;
const SHORT: u8 = 2;
const LONG: u8 = 3;
const FLOAT: u8 = 4;
const DOUBLE: u8 = 5;
const LONGLONG: u8 = 8;
const INT24: u8 = 9;
const DATE: u8 = 10;
const YEAR: u8 = 13;
const VARCHAR: u8 = 15;
const BIT: u8 = 16;
const TIMESTAMP: u8 = 17;
const DATETIME: u8 = 18;
const TIME: u8 = 19;
const JSON: u8 = 245;
const DECIMAL: u8 = 246;
const ENUM: u8 = 247;
const SET: u8 = 248;
const BLOB: u8 = 252;
const STRING: u8 = 254;
const GEOMETRY: u8 = 255;

// The optional fields.
const SIGNEDNESS: u8 = 1;
const USUAL_COLLATION: u8 = 2;
const COLLATIONS: u8 = 3;
const NAMES: u8 = 4;
const SET_LABELS: u8 = 5;
const ENUM_LABELS: u8 = 6;
const PRIMARY_KEY: u8 = 8;
const PREFIXED_PRIMARY_KEY: u8 = 9;
const LABEL_COLLATIONS: u8 = 11;
const VISIBILITY: u8 = 12;

/// All that decides how a column's values are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnType {
    code: u8,
    details: [u8; 2],
}

/// The bytes of a value's length.
pub(crate) fn length_bytes(ty: &SqlType) -> usize {
    match *ty {
        SqlType::Text { size: TextSize::Tiny, .. } => 1,
        SqlType::Text { size: TextSize::Regular, .. } => 2,
        SqlType::Text { size: TextSize::Medium, .. } => 3,
        SqlType::Text { size: TextSize::Long, .. } | SqlType::Json => 4,
        _ => 1 + usize::from(ty.max_bytes() > 255),
    }
}

impl ColumnType {
    pub fn of(ty: &SqlType) -> Self {
        let [low, high] = (ty.max_bytes() as u16).to_le_bytes();
        let (code, details) = match *ty {
            SqlType::Int { width: IntWidth::Tiny, .. } => (TINY, [0, 0]),
            SqlType::Int { width: IntWidth::Small, .. } => (SHORT, [0, 0]),
            SqlType::Int { width: IntWidth::Medium, .. } => (INT24, [0, 0]),
            SqlType::Int { width: IntWidth::Int, .. } => (LONG, [0, 0]),
            SqlType::Int { width: IntWidth::Big, .. } => (LONGLONG, [0, 0]),
            SqlType::Float => (FLOAT, [low, 0]),
            SqlType::Double => (DOUBLE, [low, 0]),
            SqlType::Decimal { precision, scale } => (DECIMAL, [precision, scale]),
            // The high bits of the length hide in two of the type's.
            SqlType::Char { .. } | SqlType::Null => (STRING, [STRING ^ (high & 3) << 4, low]),
            SqlType::VarChar { .. } => (VARCHAR, [low, high]),
            SqlType::Text { .. } => (BLOB, [length_bytes(ty) as u8, 0]),
            SqlType::Json => (JSON, [length_bytes(ty) as u8, 0]),
            SqlType::Temporal { kind: TemporalKind::Date, .. } => (DATE, [0, 0]),
            SqlType::Temporal { kind: TemporalKind::Time, digits } => (TIME, [digits, 0]),
            SqlType::Temporal { kind: TemporalKind::DateTime, digits } => (DATETIME, [digits, 0]),
            SqlType::Temporal { kind: TemporalKind::Timestamp, digits } => (TIMESTAMP, [digits, 0]),
            SqlType::Year => (YEAR, [0, 0]),
            SqlType::Bit { bits } => (BIT, [bits % 8, bits / 8]),
            SqlType::Enum(members) => (STRING, [if members.is_set() { SET } else { ENUM }, low]),
        };
        Self { code, details }
    }

    fn detail_bytes(code: u8) -> usize {
        match code {
            DECIMAL | STRING | VARCHAR | BIT => 2,
            FLOAT | DOUBLE | BLOB | JSON | GEOMETRY | TIME | DATETIME | TIMESTAMP => 1,
            _ => 0,
        }
    }
}

/// A column as a table map gives it. What is absent is not known.
#[derive(Clone, Copy, Debug)]
pub struct MappedColumn {
    ty: ColumnType,
    is_unsigned: Option<bool>,
    charset: Option<Charset>,
}

impl MappedColumn {
    /// Whether its values' bytes mean the same in a column of this type.
    pub fn fits(&self, own: &SqlType) -> bool {
        let charsets = self.charset.zip(own.collation().map(Collation::charset));
        let keeps_text = charsets.is_none_or(|pair| {
            pair.0 == pair.1
                || matches!(
                    pair,
                    (Charset::Ascii, _) | (_, Charset::Binary) | (Charset::Utf8mb3, Charset::Utf8mb4)
                )
        });
        let keeps_sign = !matches!(own, SqlType::Int { .. }) || self.is_unsigned != Some(!own.is_unsigned());
        self.ty == ColumnType::of(own) && keeps_sign && keeps_text
    }
}

pub struct Column<'a> {
    pub name: &'a str,
    pub ty: SqlType,
    pub nullable: bool,
    pub is_unsigned: bool,
    pub is_visible: bool,
}

/// What a table map says when `binlog_row_metadata` is FULL.
pub struct TableDescription<'a> {
    pub id: u32,
    pub database: &'a str,
    pub name: &'a str,
    pub columns: Vec<Column<'a>>,
    /// Each column's place, and how many of its characters are in the key, or zero for all.
    pub primary_key: Vec<(usize, usize)>,
}

/// Bits count from the low end of each byte.
pub(crate) fn bitmap(bits: impl Iterator<Item = bool>) -> Vec<u8> {
    let bits: Vec<_> = bits.collect();
    bits.chunks(8).map(|eight| eight.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
}

impl TableDescription<'_> {
    /// The event's body.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put_number(&mut out, self.id.into(), TABLE_ID_BYTES);
        out.extend(EXACT_BIT_LENGTHS.to_le_bytes());
        for name in [self.database, self.name] {
            put_short(&mut out, name);
            out.push(0);
        }
        let types = || self.columns.iter().map(|column| ColumnType::of(&column.ty));
        put_counted(&mut out, &types().map(|ty| ty.code).collect::<Vec<_>>());
        let details = types().flat_map(|ty| ty.details.into_iter().take(ColumnType::detail_bytes(ty.code)));
        put_counted(&mut out, &details.collect::<Vec<_>>());
        out.extend(bitmap(self.columns.iter().map(|column| column.nullable)));
        for (field, value) in self.optional_fields().into_iter().filter(|(_, value)| !value.is_empty()) {
            out.push(field);
            put_counted(&mut out, &value);
        }
        out
    }

    fn optional_fields(&self) -> [(u8, Vec<u8>); 8] {
        let from_high_bit = |bits: Vec<u8>| bits.into_iter().map(u8::reverse_bits).collect();
        let is_number = |column: &&Column<'_>| {
            matches!(
                column.ty,
                SqlType::Int { .. }
                    | SqlType::Float
                    | SqlType::Double
                    | SqlType::Decimal { .. }
                    | SqlType::Year
            )
        };
        let has_prefix = self.primary_key.iter().any(|&(_, chars)| chars > 0);
        let [mut collations, mut label_collations, mut names, mut sets, mut enums, mut key] =
            [const { Vec::new() }; 6];
        for column in &self.columns {
            put_counted(&mut names, column.name.as_bytes());
            match (column.ty, column.ty.collation().map(|it| it.id().into())) {
                (SqlType::Enum(members), Some(id)) => {
                    put_packed(&mut label_collations, id);
                    put_labels(members, if members.is_set() { &mut sets } else { &mut enums });
                }
                (SqlType::Json, _) | (_, None) => {}
                (_, Some(id)) => put_packed(&mut collations, id),
            }
        }
        for &(place, chars) in &self.primary_key {
            [place, chars]
                .into_iter()
                .take(1 + usize::from(has_prefix))
                .for_each(|it| put_packed(&mut key, it));
        }
        [
            (
                SIGNEDNESS,
                from_high_bit(bitmap(self.columns.iter().filter(is_number).map(|it| it.is_unsigned))),
            ),
            (COLLATIONS, collations),
            (NAMES, names),
            (LABEL_COLLATIONS, label_collations),
            (SET_LABELS, sets),
            (ENUM_LABELS, enums),
            (if has_prefix { PREFIXED_PRIMARY_KEY } else { PRIMARY_KEY }, key),
            (VISIBILITY, from_high_bit(bitmap(self.columns.iter().map(|it| it.is_visible)))),
        ]
    }
}

fn put_labels(members: Members, out: &mut Vec<u8>) {
    put_packed(out, members.labels().len());
    members.labels().iter().for_each(|label| put_counted(out, label));
}

/// As much of a table map as it takes to apply rows.
#[derive(Clone, Copy, Debug)]
pub struct TableMap<'a> {
    pub id: u64,
    pub database: &'a str,
    pub name: &'a str,
    codes: &'a [u8],
    details: &'a [u8],
    /// Which columns are nullable, and the optional fields.
    rest: &'a [u8],
}

impl TableMap<'_> {
    pub fn column_types(&self) -> Result<Vec<ColumnType>> {
        let mut reader = Reader(self.details);
        let column = |&code: &u8| {
            Ok(ColumnType {
                code,
                details: (reader.number(ColumnType::detail_bytes(code))? as u16).to_le_bytes(),
            })
        };
        self.codes.iter().map(column).collect()
    }

    pub fn columns(&self) -> Result<Vec<MappedColumn>> {
        let unknown = |ty| MappedColumn { ty, is_unsigned: None, charset: None };
        let mut columns: Vec<_> = self.column_types()?.into_iter().map(unknown).collect();
        let mut fields = Reader(self.rest);
        fields.take(columns.len().div_ceil(8))?;
        while !fields.0.is_empty() {
            match (fields.u8()?, fields.counted()?) {
                (SIGNEDNESS, bits) => read_signs(bits, &mut columns),
                (field @ (USUAL_COLLATION | COLLATIONS), ids) => {
                    read_charsets(field, Reader(ids), &mut columns)?
                }
                _ => {}
            }
        }
        Ok(columns)
    }
}

/// Versions of MySQL differ on whether a YEAR has a bit, so nothing is known after one.
fn read_signs(bits: &[u8], columns: &mut [MappedColumn]) {
    let numbers = columns.iter_mut().take_while(|column| column.ty.code != YEAR).filter(|column| {
        matches!(column.ty.code, TINY | SHORT | INT24 | LONG | LONGLONG | FLOAT | DOUBLE | DECIMAL)
    });
    for (place, column) in numbers.enumerate() {
        column.is_unsigned = bits.get(place / 8).map(|byte| byte << (place % 8) >= 0x80);
    }
}

/// There is a collation for each column of text, or else a usual one and then its exceptions.
fn read_charsets(field: u8, mut ids: Reader<'_>, columns: &mut [MappedColumn]) -> Result<()> {
    let charset = |id: usize| u16::try_from(id).ok().and_then(Collation::from_id).map(Collation::charset);
    let is_text = |ColumnType { code, details }| {
        matches!(code, VARCHAR | BLOB) || (code == STRING && !matches!(details[0], ENUM | SET))
    };
    let mut texts: Vec<_> = columns.iter_mut().filter(|column| is_text(column.ty)).collect();
    let usual = (field == USUAL_COLLATION).then(|| ids.packed()).transpose()?;
    for column in &mut texts {
        column.charset = charset(usual.map_or_else(|| ids.packed(), Ok)?);
    }
    while usual.is_some() && !ids.0.is_empty() {
        let (place, id) = (ids.packed()?, ids.packed()?);
        texts.get_mut(place).into_iter().for_each(|column| column.charset = charset(id));
    }
    Ok(())
}

impl<'a> Event<'a> {
    #[inline]
    pub fn table_map(&self) -> Result<TableMap<'a>> {
        let mut reader = Reader(self.body);
        let (id, _flags) = (reader.number(TABLE_ID_BYTES)?, reader.u16()?);
        let (database, _, name, _) = (reader.short()?, reader.u8()?, reader.short()?, reader.u8()?);
        let (codes, details) = (reader.counted()?, reader.counted()?);
        Ok(TableMap { id, database, name, codes, details, rest: reader.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_usual_collation_has_exceptions() {
        // Three BLOB columns, in utf8mb4 but for the second, which is in latin1.
        let rest = [0, USUAL_COLLATION, 5, 0xFC, 255, 0, 1, 8];
        let map =
            TableMap { id: 1, database: "d", name: "t", codes: &[BLOB; 3], details: &[2; 3], rest: &rest };
        let charsets: Vec<_> = map.columns().unwrap().iter().map(|column| column.charset).collect();
        assert_eq!(charsets, [Charset::Utf8mb4, Charset::Latin1, Charset::Utf8mb4].map(Some));
    }
}
