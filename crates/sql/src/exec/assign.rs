//! Putting a value in a column: conversion, NOT NULL and defaults.

use varve_expr::Context;
use varve_store::ColumnDef;
use varve_types::{Datum, Result, SqlType};

use crate::errors;

/// `value`, of type `from`, as `column` stores it. NULL passes through. `row` counts from one, for messages.
#[inline]
pub(crate) fn converted<'a>(
    value: Datum<'a>,
    from: &SqlType,
    column: &ColumnDef,
    row: u64,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    column.convert(value, from, row, cx.diagnostics, cx.session, cx.arena)
}

/// As [`converted`], and then [`not_null`].
#[inline]
pub(super) fn stored<'a>(
    value: Datum<'a>,
    from: &SqlType,
    column: &ColumnDef,
    row: u64,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    not_null(converted(value, from, column, row, cx)?, column, cx)
}

/// Outside strict mode, a NOT NULL column takes its type's zero for a NULL.
#[inline]
pub(crate) fn not_null<'a>(value: Datum<'a>, column: &ColumnDef, cx: &Context<'a>) -> Result<Datum<'a>> {
    if value.is_null() && !column.nullable {
        cx.diagnostics.warn(errors::cannot_be_null(&column.name))?;
        return Ok(blank(column, cx));
    }
    Ok(value)
}

#[inline]
pub(crate) fn default<'a>(column: &'a ColumnDef, cx: &Context<'a>) -> Result<Datum<'a>> {
    // An ENUM starts at its first member, with no complaint.
    let is_enum = matches!(column.ty, SqlType::Enum(members) if !members.is_set());
    if column.lacks_default() && !is_enum {
        cx.diagnostics.warn(errors::no_default(&column.name))?;
    }
    Ok(initial(column, cx))
}

/// What a new row has in the column before anything is assigned.
#[inline]
pub(crate) fn initial<'a>(column: &'a ColumnDef, cx: &Context<'a>) -> Datum<'a> {
    column.default.as_ref().map_or_else(|| zero(column, cx), |value| value.as_datum())
}

/// What stands in for NULL: the type's zero, which for an ENUM is here the empty string and not its first member.
pub(super) fn blank<'a>(column: &ColumnDef, cx: &Context<'a>) -> Datum<'a> {
    if let SqlType::Enum(members) = column.ty { Datum::Member(members, 0) } else { zero(column, cx) }
}

pub(super) fn zero<'a>(column: &ColumnDef, cx: &Context<'a>) -> Datum<'a> {
    column.ty.zero().as_datum().copy_into(cx.arena)
}
