//! Assigning to a JSON column, and assigning a document to any other.

use super::Assignment;
use crate::json::{self, Json, Malformed};
use crate::{Datum, Result, SqlType};

impl<'a> Assignment<'_, 'a> {
    /// What is not JSON text is an error in every mode.
    pub(super) fn json(&self, value: Datum<'a>) -> Result<&'a [u8]> {
        let parsed = match value {
            Datum::Json(document) => return Ok(document),
            Datum::Bytes(_) | Datum::Member(..) => value.with_text(json::parse),
            _ => Err(Malformed::Syntax("not a JSON text, may need CAST", 0)),
        };
        Ok(self.arena.alloc_slice_copy(&parsed.map_err(|fault| fault.in_column(self.at.column))?))
    }

    /// The plain value that a column of type `ty` takes from a document.
    pub(super) fn out_of_json(&self, document: &'a [u8], ty: &SqlType) -> Result<Datum<'a>> {
        let wanted = match ty {
            SqlType::Json => return Ok(Datum::Json(document)),
            SqlType::Temporal { .. } => {
                let value = Json::of(document);
                if self.diagnostics.is_strict() && !matches!(value, Json::String(_) | Json::Opaque(..)) {
                    return Err(json::invalid_for_cast(json::TEMPORAL_TYPES));
                }
                return Ok(json::temporal_source(Datum::Json(document)));
            }
            _ if ty.is_string() => return Ok(Datum::Bytes(Datum::Json(document).text_in(self.arena))),
            SqlType::Float | SqlType::Double => "DOUBLE",
            SqlType::Decimal { .. } => "DECIMAL",
            _ => "INTEGER",
        };
        Json::of(document).number(wanted, self.diagnostics, self.arena)
    }
}
