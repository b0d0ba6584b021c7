//! The values that differ between executions of one plan: a prepared statement's arguments, or the
//! literals of a text statement.

use std::borrow::Cow;

use bumpalo::Bump;
use varve_store::ColumnDef;
use varve_syntax::LiteralToken;
use varve_syntax::ast::Literal;
use varve_types::{Charset, Collation, Datum, Decimal, Result, SqlType, parse_number_literal};

use crate::bind::Dialect;

/// The length that a string parameter claims in a result's metadata. Its value may be longer.
const STRING_CHARS: u32 = 16_383;

#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    pub value: Datum<'a>,
    /// The client sent a string as a BLOB, so it has no character set.
    pub binary: bool,
    /// Present for a stored program's variable, whose type does not depend on its value.
    pub(crate) declared: Option<&'a ColumnDef>,
}

impl<'a> Param<'a> {
    pub(crate) const NULL: Self = Self::new(Datum::Null, false);

    #[inline]
    pub const fn new(value: Datum<'a>, binary: bool) -> Self {
        Self { value, binary, declared: None }
    }

    #[inline]
    pub(crate) fn of_variable(value: Datum<'a>, declared: &'a ColumnDef) -> Self {
        Self { value, binary: false, declared: Some(declared) }
    }

    /// The widest type of the value's kind, so that a plan made for it fits the others too.
    #[inline]
    pub(crate) fn ty(&self, collation: Collation) -> SqlType {
        match self.value {
            _ if let Some(declared) = self.declared => declared.ty,
            Datum::Null => SqlType::Null,
            Datum::Int(_) => SqlType::BIGINT,
            Datum::UInt(_) => SqlType::UBIGINT,
            Datum::Float(_) => SqlType::Float,
            Datum::Double(_) => SqlType::Double,
            Datum::Decimal(value) => SqlType::Decimal {
                precision: Decimal::MAX_PRECISION,
                scale: value.shown_scale().min(Decimal::MAX_SCALE),
            },
            Datum::Temporal(_) | Datum::Bit(..) | Datum::Member(..) | Datum::Json(_) => {
                varve_expr::type_of(self.value)
            }
            Datum::Bytes(_) => string_type(if self.binary { Collation::Binary } else { collation }),
        }
    }

    #[inline]
    pub(crate) fn of_token(
        token: LiteralToken,
        sql: &'a [u8],
        dialect: Dialect,
        arena: &'a Bump,
    ) -> Result<Self> {
        let value = match token.value(sql, dialect.sql_mode)? {
            Literal::String(text) => Datum::Bytes(in_arena(dialect.literal(in_arena(text, arena)), arena)),
            other => literal_value(&other, arena)?.copy_into(arena),
        };
        Ok(Self::new(value, false))
    }

    /// An argument of a prepared statement, with its text in the connection's character set.
    pub(crate) fn converted(self, from: Charset, to: Charset, arena: &'a Bump) -> Self {
        match self.value {
            Datum::Bytes(text) if !self.binary => {
                Self { value: Datum::Bytes(to.convert(text, from).text_in(arena)), ..self }
            }
            _ => self,
        }
    }
}

#[inline]
fn in_arena<'a>(text: Cow<'a, [u8]>, arena: &'a Bump) -> &'a [u8] {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => arena.alloc_slice_copy(&text),
    }
}

pub(crate) fn string_type(collation: Collation) -> SqlType {
    SqlType::VarChar { chars: STRING_CHARS, collation }
}

#[inline]
pub(crate) fn literal_value<'a>(literal: &'a Literal<'_>, arena: &'a Bump) -> Result<Datum<'a>> {
    Ok(match literal {
        Literal::Int(value) => Datum::Int(*value),
        Literal::Unsigned(value) => Datum::UInt(*value),
        Literal::Decimal(digits) => parse_number_literal(digits.as_bytes(), arena)?,
        Literal::Float(value) => Datum::Double(*value),
        Literal::String(text) => Datum::Bytes(text),
    })
}

/// Whether a plan made for parameters of these `types` can run with `params`. An undeclared NULL fits any type.
#[inline]
pub(crate) fn fit(types: &[SqlType], params: &[Param<'_>], collation: Collation) -> bool {
    types
        .iter()
        .zip(params)
        .all(|(ty, param)| (param.value.is_null() && param.declared.is_none()) || param.ty(collation) == *ty)
}
