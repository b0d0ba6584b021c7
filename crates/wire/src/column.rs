//! Column definitions. Drivers decode values by these, so they match MySQL's.

use varve_types::temporal::TemporalKind;
use varve_types::{Charset, Collation, ColumnMeta, IntWidth, Result, SqlType};

use crate::ResultText;
use crate::encoding::{Reader, put_counted};

/// The protocol's numbers for types.
pub(crate) mod type_code {
    pub const DECIMAL: u8 = 0;
    pub const TINY: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const LONG: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const NULL: u8 = 6;
    pub const TIMESTAMP: u8 = 7;
    pub const LONGLONG: u8 = 8;
    pub const INT24: u8 = 9;
    pub const DATE: u8 = 10;
    pub const TIME: u8 = 11;
    pub const DATETIME: u8 = 12;
    pub const YEAR: u8 = 13;
    pub const VARCHAR: u8 = 15;
    pub const BIT: u8 = 16;
    pub const JSON: u8 = 245;
    pub const NEW_DECIMAL: u8 = 246;
    pub const ENUM: u8 = 247;
    pub const SET: u8 = 248;
    pub const TINY_BLOB: u8 = 249;
    pub const BLOB: u8 = 252;
    pub const VAR_STRING: u8 = 253;
    pub const STRING: u8 = 254;
    pub const GEOMETRY: u8 = 255;
}

const NOT_NULL: u16 = 1;
const PRIMARY_KEY: u16 = 1 << 1;
const UNIQUE_KEY: u16 = 1 << 2;
const MULTIPLE_KEY: u16 = 1 << 3;
const BLOB: u16 = 1 << 4;
const UNSIGNED: u16 = 1 << 5;
const ZEROFILL: u16 = 1 << 6;
const BINARY: u16 = 1 << 7;
const ENUM: u16 = 1 << 8;
const AUTO_INCREMENT: u16 = 1 << 9;
const SET: u16 = 1 << 11;
const NO_DEFAULT: u16 = 1 << 12;
const PART_OF_KEY: u16 = 1 << 14;

/// In place of a count of decimals: there is no fixed one.
const ANY_DECIMALS: u8 = 31;

/// The length of the fields that follow the names.
const FIXED_BYTES: u8 = 12;

pub(crate) fn write_definition(out: &mut Vec<u8>, column: &ColumnMeta, text: ResultText) {
    out.extend_from_slice(b"\x03def");
    for name in [&column.database, &column.table, &column.org_table, &column.name, &column.org_name] {
        put_counted(out, &text.encode(name));
    }
    let ty = &column.ty;
    let own = ty.collation().unwrap_or(Collation::Binary);
    let is_stored_json = *ty == SqlType::Json && !is_computed(column);
    let collation = if is_stored_json { Collation::Binary } else { text.collation_for(own) };
    let style = column.style;
    let length = match ty {
        _ if column.is_boolean => 1,
        _ if let Some(width) = style.digits.map(|(width, _)| width).or(style.zerofill) => width.into(),
        SqlType::Decimal { .. } if style.unsigned => ty.max_chars() - 1,
        SqlType::Text { size, .. } if collation.charset() == Charset::Binary || text.0.is_none() => {
            size.max_bytes()
        }
        _ if collation.charset() == Charset::Binary => {
            ty.max_chars() * u64::from(own.charset().max_char_bytes())
        }
        _ => ty.max_chars() * u64::from(collation.charset().max_char_bytes()),
    };
    let [c0, c1] = collation.id().to_le_bytes();
    let [l0, l1, l2, l3] = u32::try_from(length).unwrap_or(u32::MAX).to_le_bytes();
    let [f0, f1] = flags(column).to_le_bytes();
    out.extend_from_slice(&[
        FIXED_BYTES,
        c0,
        c1,
        l0,
        l1,
        l2,
        l3,
        code_of(ty),
        f0,
        f1,
        decimals(column),
        0,
        0,
    ]);
}

pub(crate) fn code_of(ty: &SqlType) -> u8 {
    match ty {
        SqlType::Null => type_code::NULL,
        SqlType::Int { width: IntWidth::Tiny, .. } => type_code::TINY,
        SqlType::Int { width: IntWidth::Small, .. } => type_code::SHORT,
        SqlType::Int { width: IntWidth::Medium, .. } => type_code::INT24,
        SqlType::Int { width: IntWidth::Int, .. } => type_code::LONG,
        SqlType::Int { width: IntWidth::Big, .. } => type_code::LONGLONG,
        SqlType::Float => type_code::FLOAT,
        SqlType::Double => type_code::DOUBLE,
        SqlType::Decimal { .. } => type_code::NEW_DECIMAL,
        SqlType::Temporal { kind: TemporalKind::Date, .. } => type_code::DATE,
        SqlType::Temporal { kind: TemporalKind::Time, .. } => type_code::TIME,
        SqlType::Temporal { kind: TemporalKind::DateTime, .. } => type_code::DATETIME,
        SqlType::Temporal { kind: TemporalKind::Timestamp, .. } => type_code::TIMESTAMP,
        SqlType::Year => type_code::YEAR,
        SqlType::Json => type_code::JSON,
        SqlType::Bit { .. } => type_code::BIT,
        SqlType::Char { .. } | SqlType::Enum(_) => type_code::STRING,
        SqlType::VarChar { .. } => type_code::VAR_STRING,
        SqlType::Text { .. } => type_code::BLOB,
    }
}

fn is_computed(column: &ColumnMeta) -> bool {
    column.org_table.is_empty()
}

fn flags(column: &ColumnMeta) -> u16 {
    let flag = |bit: u16, on: bool| if on { bit } else { 0 };
    let binary = match column.ty.collation() {
        Some(collation) => collation.orders_by_code(),
        None => is_computed(column) || column.ty.temporal_kind().is_some(),
    };
    flag(NOT_NULL, !column.nullable)
        | flag(PRIMARY_KEY | PART_OF_KEY, column.primary_key)
        | flag(UNIQUE_KEY | PART_OF_KEY, column.unique_key)
        | flag(MULTIPLE_KEY | PART_OF_KEY, column.multiple_key)
        | flag(BLOB, matches!(column.ty, SqlType::Text { .. } | SqlType::Json))
        | flag(UNSIGNED, column.ty.is_unsigned() || column.style.unsigned)
        | flag(UNSIGNED, matches!(column.ty, SqlType::Year | SqlType::Bit { .. }))
        | flag(ZEROFILL, column.style.zerofill.is_some())
        | flag(ENUM, matches!(column.ty, SqlType::Enum(members) if !members.is_set()))
        | flag(SET, matches!(column.ty, SqlType::Enum(members) if members.is_set()))
        | flag(BINARY, binary)
        | flag(AUTO_INCREMENT, column.auto_increment)
        | flag(NO_DEFAULT, column.no_default)
}

fn decimals(column: &ColumnMeta) -> u8 {
    match column.ty {
        SqlType::Decimal { scale, .. } | SqlType::Temporal { digits: scale, .. } => scale,
        SqlType::Float | SqlType::Double => column.style.digits.map_or(ANY_DECIMALS, |(_, scale)| scale),
        ty if ty.is_string() && is_computed(column) => ANY_DECIMALS,
        _ => 0,
    }
}

/// A column as a client sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub collation_id: u16,
    pub length: u32,
    pub type_code: u8,
    pub flags: u16,
    pub decimals: u8,
}

impl Column {
    pub(crate) fn parse(payload: &[u8]) -> Result<Column> {
        let mut reader = Reader(payload);
        for _catalog_database_and_tables in 0..4 {
            reader.counted()?;
        }
        let name = String::from_utf8_lossy(reader.counted()?).into_owned();
        let (_org_name, _fixed_bytes) = (reader.counted()?, reader.varint()?);
        Ok(Column {
            name,
            collation_id: reader.u16()?,
            length: reader.u32()?,
            type_code: reader.u8()?,
            flags: reader.u16()?,
            decimals: reader.u8()?,
        })
    }

    pub fn is_number(&self) -> bool {
        use type_code::*;
        matches!(self.type_code, DECIMAL..=DOUBLE | LONGLONG | INT24 | YEAR | NEW_DECIMAL)
    }

    pub(crate) fn is_unsigned(&self) -> bool {
        self.flags & UNSIGNED != 0
    }
}

#[cfg(test)]
mod tests {
    use varve_types::TextSize;

    use super::*;

    fn fixed_fields(column: &ColumnMeta) -> String {
        let mut out = Vec::new();
        write_definition(&mut out, column, ResultText::default());
        out[out.len() - 12..].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The expected bytes are MySQL 8.4.2's.
    #[test]
    fn definitions_match_mysql() {
        let stored = |ty| ColumnMeta { org_table: "t".into(), ..ColumnMeta::computed("c", ty, true) };
        let int = |width, unsigned| stored(SqlType::Int { width, unsigned });
        let text = |size, collation| stored(SqlType::Text { size, collation });
        let required = |column| ColumnMeta { nullable: false, ..column };
        let id = ColumnMeta { primary_key: true, auto_increment: true, ..int(IntWidth::Int, false) };
        let code = stored(SqlType::Char { chars: 3, collation: Collation::DEFAULT });
        for (column, expected) in [
            (required(id), "3f000b000000030342000000"),
            (
                ColumnMeta { no_default: true, ..required(int(IntWidth::Tiny, true)) },
                "3f0003000000012110000000",
            ),
            (ColumnMeta { multiple_key: true, ..int(IntWidth::Medium, false) }, "3f0009000000090840000000"),
            (stored(SqlType::Float), "3f000c0000000400001f0000"),
            (stored(SqlType::Double), "3f00160000000500001f0000"),
            (stored(SqlType::Decimal { precision: 5, scale: 2 }), "3f0007000000f60000020000"),
            (ColumnMeta { unique_key: true, ..code }, "ff000c000000fe0440000000"),
            (stored(SqlType::VarChar { chars: 4, collation: Collation::Binary }), "3f0004000000fd8000000000"),
            (
                stored(SqlType::VarChar { chars: 5, collation: Collation::Utf8mb4Bin }),
                "ff0014000000fd8000000000",
            ),
            (text(TextSize::Regular, Collation::DEFAULT), "ff00fcff0300fc1000000000"),
            (text(TextSize::Regular, Collation::Binary), "3f00ffff0000fc9000000000"),
            (text(TextSize::Long, Collation::DEFAULT), "ff00fffffffffc1000000000"),
            (ColumnMeta::computed("c", SqlType::Null, true), "3f0000000000068000000000"),
            (ColumnMeta::computed("c", SqlType::varchar(1), false), "ff0004000000fd01001f0000"),
        ] {
            assert_eq!(fixed_fields(&column), expected, "{}", column.ty);
        }
    }
}
