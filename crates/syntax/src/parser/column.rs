//! A column's definition: its type and attributes.

use std::borrow::Cow;

use varve_types::temporal::TemporalKind;
use varve_types::{Error, Result, SqlMode};

use super::Parser;
use crate::ast::{
    ColumnDef, ColumnDefault, Constraints, DataType, ExprKind, Generated, KeyDef, KeyKind, KeyPart, KeyValue,
    LobSize, Name, NumberOptions, UnaryOp,
};
use crate::lexer::{Kind, Token};

const NOW: &[&str] = &["CURRENT_TIMESTAMP", "NOW", "LOCALTIME", "LOCALTIMESTAMP"];

impl<'a> Parser<'a> {
    /// What the column declares about the table goes to `constraints`.
    pub(super) fn column_def(&mut self, constraints: &mut Constraints<'a>) -> Result<ColumnDef<'a>> {
        self.charge(size_of::<ColumnDef>() + 2 * size_of::<KeyDef>())?;
        let name = self.name()?;
        let mut serial = self.at_word("SERIAL");
        let mut column = ColumnDef { name, nullable: serial.then_some(false), ..self.plain_column()? };
        let (mut primary, mut unique) = (false, false);
        loop {
            if self.eat_phrase(&["PRIMARY", "KEY"])? || self.eat_word("KEY") {
                primary = true;
            } else if self.eat_word("UNIQUE") {
                self.eat_word("KEY");
                unique = true;
            } else if self.eat_phrase(&["SERIAL", "DEFAULT", "VALUE"])? {
                column.nullable = Some(false);
                serial = true;
            } else if self.at_any(&["CHECK", "CONSTRAINT"]) {
                let name = self.clause(&["CONSTRAINT"], Self::optional_name)?.flatten();
                constraints.checks.push(self.check(name, Some(column.name.clone()))?);
            } else if !self.column_attribute(&mut column)? {
                break;
            }
        }
        // MySQL 8.4 too reads this and makes no foreign key of it.
        if self.at_word("REFERENCES") {
            self.references(None)?;
        }
        column.auto_increment |= serial;
        for (declared, kind) in [(primary, KeyKind::Primary), (unique || serial, KeyKind::Unique)] {
            if declared {
                let value = KeyValue::Column { name: column.name.clone(), prefix_length: None };
                let parts = vec![KeyPart { value, descending: false }];
                constraints.keys.push(KeyDef::new(kind, None, parts));
            }
        }
        Ok(column)
    }

    /// A type with its character set, as a column that has no name and no attributes.
    pub(super) fn plain_column(&mut self) -> Result<ColumnDef<'static>> {
        let is_national = self.eat_word("NATIONAL") || self.at_any(&["NCHAR", "NVARCHAR"]);
        let data_type = self.data_type()?;
        let (mut charset, mut binary_collation) = (is_national.then(|| "utf8mb3".into()), false);
        if matches!(
            data_type,
            DataType::Char(_) | DataType::VarChar(_) | DataType::Text(_) | DataType::Enum { .. }
        ) {
            binary_collation = self.eat_word("BINARY");
            if !is_national {
                charset = self.type_charset()?.map(|name| name.into_owned().into());
            }
            binary_collation |= self.eat_word("BINARY");
        }
        Ok(ColumnDef {
            name: "".into(),
            data_type,
            charset,
            collation: None,
            binary_collation,
            nullable: None,
            default: None,
            on_update: None,
            generated: None,
            is_visible: true,
            auto_increment: false,
            comment: None,
        })
    }

    /// Consumes an attribute, if one is here.
    fn column_attribute(&mut self, column: &mut ColumnDef<'a>) -> Result<bool> {
        if self.eat_phrase(&["NOT", "NULL"])? {
            column.nullable = Some(false);
        } else if self.eat_word("NULL") {
            column.nullable = Some(true);
        } else if self.eat_word("DEFAULT") {
            column.default = Some(self.default_value()?);
        } else if self.eat_phrase(&["ON", "UPDATE"])? {
            column.on_update = Some(self.current_timestamp()?);
        } else if column.generated.is_none()
            && (self.eat_phrase(&["GENERATED", "ALWAYS", "AS"])? || self.eat_word("AS"))
        {
            let expression = self.bracketed(Self::expr)?;
            let is_virtual = self.eat_word("VIRTUAL") || !self.eat_word("STORED");
            column.generated = Some(Generated { expression, is_virtual });
        } else if let Some(is_visible) = self.visibility() {
            column.is_visible = is_visible;
        } else if self.eat_word("AUTO_INCREMENT") {
            column.auto_increment = true;
        } else if self.eat_word("COMMENT") {
            column.comment = Some(self.string()?);
        } else if self.eat_word("COLLATE") {
            column.collation = Some(self.charset_name()?);
        } else if self.eat_any(&["COLUMN_FORMAT", "STORAGE"]) {
            self.expect(Kind::Word)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Gives the digits after the point.
    fn current_timestamp(&mut self) -> Result<u32> {
        let needs_brackets = self.at_word("NOW");
        self.expect_any(NOW)?;
        if !needs_brackets && !self.at(Kind::Open) {
            return Ok(0);
        }
        self.bracketed(|p| if p.at(Kind::Close) { Ok(0) } else { p.length() })
    }

    pub(super) fn default_value(&mut self) -> Result<ColumnDefault<'a>> {
        if self.at(Kind::Open) {
            return self.bracketed(Self::expr).map(ColumnDefault::Expression);
        }
        if self.at_any(NOW) {
            return self.current_timestamp().map(ColumnDefault::Now);
        }
        let start = self.token.span.start;
        let negative = self.eat(Kind::Minus);
        let signed = negative || self.eat(Kind::Plus);
        if signed && !matches!(self.token.kind, Kind::Int | Kind::Unsigned | Kind::Decimal | Kind::Float) {
            return self.unexpected();
        }
        match self.constant()? {
            Some(value) if negative => self
                .leaf(ExprKind::Unary(UnaryOp::Negate, Box::new(value)), start)
                .map(ColumnDefault::Literal),
            Some(value) => Ok(ColumnDefault::Literal(value)),
            None => self.unexpected(),
        }
    }

    /// The character set after a string type, if one is here.
    pub(super) fn type_charset(&mut self) -> Result<Option<Name<'a>>> {
        Ok(match self.keyword().as_str() {
            "ASCII" => self.take(Some("latin1".into())),
            "UNICODE" => self.take(Some("ucs2".into())),
            "BYTE" => self.take(Some("binary".into())),
            _ => self.eat_charset_keyword()?.then(|| self.charset_name()).transpose()?,
        })
    }

    pub(super) fn data_type(&mut self) -> Result<DataType> {
        let token = self.token;
        Ok(match self.take(self.keyword()).as_str() {
            "BOOL" | "BOOLEAN" => {
                DataType::Integer { bytes: 1, display_width: Some(1), options: NumberOptions::default() }
            }
            "SERIAL" => DataType::Integer {
                bytes: 8,
                display_width: None,
                options: NumberOptions { unsigned: true, zerofill: false },
            },
            "TINYINT" | "INT1" => self.integer_type(1)?,
            "SMALLINT" | "INT2" => self.integer_type(2)?,
            "MEDIUMINT" | "MIDDLEINT" | "INT3" => self.integer_type(3)?,
            "INT" | "INTEGER" | "INT4" => self.integer_type(4)?,
            "BIGINT" | "INT8" => self.integer_type(8)?,
            "FLOAT" | "FLOAT4" => self.float_type(false)?,
            "REAL" => self.float_type(!self.mode.contains(SqlMode::REAL_AS_FLOAT))?,
            "DOUBLE" | "FLOAT8" => {
                self.eat_word("PRECISION");
                self.float_type(true)?
            }
            "DECIMAL" | "DEC" | "NUMERIC" | "FIXED" => {
                let (precision, scale) = self.precision_and_scale()?;
                DataType::Decimal { precision, scale, options: self.number_options() }
            }
            "CHAR" | "CHARACTER" | "NCHAR" => match self.eat_any(&["VARYING", "VARCHAR"]) {
                true => DataType::VarChar(self.bracketed(Self::length)?),
                false => DataType::Char(self.optional_length()?.unwrap_or(1)),
            },
            "VARCHAR" | "VARCHARACTER" | "NVARCHAR" => DataType::VarChar(self.bracketed(Self::length)?),
            "BINARY" => DataType::Binary(self.optional_length()?.unwrap_or(1)),
            "VARBINARY" => DataType::VarBinary(self.bracketed(Self::length)?),
            "DATE" => DataType::Temporal(TemporalKind::Date, 0),
            "TIME" => self.temporal_type(TemporalKind::Time)?,
            "DATETIME" => self.temporal_type(TemporalKind::DateTime)?,
            "TIMESTAMP" => self.temporal_type(TemporalKind::Timestamp)?,
            "YEAR" => {
                let width = self.optional_length()?;
                self.number_options();
                DataType::Year(width)
            }
            "JSON" => DataType::Json,
            "BIT" => DataType::Bit(self.optional_length()?.unwrap_or(1)),
            name @ ("ENUM" | "SET") => {
                let label = |p: &mut Self| p.string_or_binary().map(Cow::into_owned);
                DataType::Enum { labels: self.bracketed(|p| p.list(label))?, is_set: name == "SET" }
            }
            "TINYTEXT" => DataType::Text(LobSize::Tiny),
            "TEXT" => DataType::Text(self.lob_size()?),
            "MEDIUMTEXT" => DataType::Text(LobSize::Medium),
            "LONGTEXT" => DataType::Text(LobSize::Long),
            "TINYBLOB" => DataType::Blob(LobSize::Tiny),
            "BLOB" => DataType::Blob(self.lob_size()?),
            "MEDIUMBLOB" => DataType::Blob(LobSize::Medium),
            "LONGBLOB" => DataType::Blob(LobSize::Long),
            "LONG" if self.eat_word("VARBINARY") => DataType::Blob(LobSize::Medium),
            "LONG" => {
                self.eat_word("VARCHAR");
                DataType::Text(LobSize::Medium)
            }
            _ => return self.unknown_type(token),
        })
    }

    /// The error for a token that names no type of Varve's.
    pub(super) fn unknown_type<T>(&self, token: Token) -> Result<T> {
        match self.keyword_of(token).as_str() {
            name @ ("GEOMETRY" | "GEOMCOLLECTION" | "GEOMETRYCOLLECTION" | "LINESTRING"
            | "MULTILINESTRING" | "MULTIPOINT" | "MULTIPOLYGON" | "POINT" | "POLYGON") => {
                Err(Error::unsupported(format_args!("the type {name}")))
            }
            _ => self.unexpected_at(token),
        }
    }

    fn lob_size(&mut self) -> Result<LobSize> {
        Ok(self.optional_length()?.filter(|&length| length > 0).map_or(LobSize::Regular, LobSize::Fitting))
    }

    fn integer_type(&mut self, bytes: u8) -> Result<DataType> {
        Ok(DataType::Integer {
            bytes,
            display_width: self.optional_length()?,
            options: self.number_options(),
        })
    }

    fn float_type(&mut self, double: bool) -> Result<DataType> {
        match self.precision_and_scale()? {
            (Some(_), None) if double => self.unexpected(),
            (precision, scale) => {
                Ok(DataType::Float { double, precision, scale, options: self.number_options() })
            }
        }
    }

    fn number_options(&mut self) -> NumberOptions {
        let mut options = NumberOptions::default();
        while self.at_any(&["SIGNED", "UNSIGNED", "ZEROFILL"]) {
            options.unsigned |= !self.at_word("SIGNED");
            options.zerofill |= self.at_word("ZEROFILL");
            self.advance();
        }
        options
    }

    fn temporal_type(&mut self, kind: TemporalKind) -> Result<DataType> {
        Ok(DataType::Temporal(kind, self.optional_length()?.unwrap_or(0)))
    }
}
