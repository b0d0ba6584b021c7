//! CAST and CONVERT.

use varve_types::temporal::TemporalKind;
use varve_types::{Error, Result, SqlMode};

use super::Parser;
use crate::ast::{CastType, ExprKind};
use crate::lexer::Kind;

impl<'a> Parser<'a> {
    pub(super) fn cast_arguments(&mut self) -> Result<ExprKind<'a>> {
        let operand = Box::new(self.expr()?);
        if self.at_word("AT") {
            return self.at_time_zone(*operand);
        }
        self.expect_word("AS")?;
        let target = Box::new(self.cast_type()?);
        self.refuse(&["ARRAY"], "CAST(... ARRAY)")?;
        Ok(ExprKind::Cast(operand, target))
    }

    pub(super) fn convert_arguments(&mut self) -> Result<ExprKind<'a>> {
        let operand = Box::new(self.expr()?);
        let target = if self.eat_word("USING") {
            CastType::Char { length: None, charset: Some(self.charset_name()?) }
        } else {
            self.expect(Kind::Comma)?;
            self.cast_type()?
        };
        Ok(ExprKind::Cast(operand, Box::new(target)))
    }

    pub(super) fn cast_type(&mut self) -> Result<CastType<'a>> {
        let token = self.token;
        let keyword = self.keyword();
        self.advance();
        Ok(match keyword.as_str() {
            sign @ ("SIGNED" | "UNSIGNED") => {
                self.eat_any(&["INT", "INTEGER"]);
                if sign == "SIGNED" { CastType::Signed } else { CastType::Unsigned }
            }
            "DECIMAL" | "DEC" => {
                let (precision, scale) = self.precision_and_scale()?;
                CastType::Decimal { precision, scale }
            }
            "FLOAT" => CastType::Float { precision: self.optional_length()? },
            "REAL" if self.mode.contains(SqlMode::REAL_AS_FLOAT) => CastType::Float { precision: None },
            "DOUBLE" | "REAL" => {
                self.eat_word("PRECISION");
                CastType::Double
            }
            "DATE" => CastType::Temporal { kind: TemporalKind::Date, digits: 0 },
            name @ ("TIME" | "DATETIME") => {
                let kind = if name == "TIME" { TemporalKind::Time } else { TemporalKind::DateTime };
                CastType::Temporal { kind, digits: self.optional_length()?.unwrap_or(0) }
            }
            "YEAR" => CastType::Year,
            "JSON" => CastType::Json,
            "BINARY" => CastType::Binary { length: self.optional_length()? },
            "NCHAR" => CastType::Char { length: self.optional_length()?, charset: Some("utf8mb3".into()) },
            "CHAR" | "CHARACTER" => {
                let (length, charset) = (self.optional_length()?, self.type_charset()?);
                if self.eat_word("BINARY") {
                    return Err(Error::unsupported("CAST to CHAR BINARY"));
                }
                CastType::Char { length, charset }
            }
            _ => return self.unknown_type(token),
        })
    }
}
