//! JSON_VALUE: one value of a document, as a value of an SQL type.
//!
//! Its arguments are the document, the path, a NULL of the type to return, and what to give ON EMPTY and
//! ON ERROR. There, a call of `json_value_error` stands for the word ERROR.

use varve_types::json::Json;
use varve_types::{
    Collation, Datum, Destination, Diagnostics, Error, Level, Result, SqlType, convert_for_column,
    recode_for_column,
};

use super::TEXT;
use crate::functions::arguments::{Arguments, Outcome, Stop};
use crate::functions::binding::Binding;
use crate::functions::{Function, function};
use crate::{Coercibility, Context, Expr, Kind, errors};

const RAISE: &str = "json_value_error";
const RESULT: Destination<'static> = Destination { column: "json_value", row: 1 };
const RETURNING: usize = 2;
const ON_EMPTY: usize = 3;
const ON_ERROR: usize = 4;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("json_value", 5..=5, returned_type, json_value),
    function(RAISE, 0..=0, |b| b.maybe_null(SqlType::Null), |_| Err(errors::wrong_arguments(RAISE).into())),
];

fn returned_type(call: &mut Binding) -> Result<SqlType> {
    call.coercibility = Coercibility::Implicit;
    let exact = |own: Collation| if own == Collation::DEFAULT { Collation::Utf8mb4NoPadBin } else { own };
    call.maybe_null(match call.args[RETURNING].ty {
        SqlType::VarChar { chars, collation } => SqlType::VarChar { chars, collation: exact(collation) },
        SqlType::Text { size, collation } => SqlType::Text { size, collation: exact(collation) },
        other => other,
    })
}

fn json_value<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let root = match args.document(0) {
        Err(Stop::Failed(error)) if error.code() == 3141 => {
            let response = respond(args, ON_ERROR, error.clone())?;
            args.cx.diagnostics.push(Level::Warning, error);
            return Ok(response);
        }
        root => root?,
    };
    let found = |how_many| format!("{how_many} value was found by 'json_value' on the specified path.");
    match args.path(1)?.find(root)[..] {
        [] => respond(args, ON_EMPTY, Error::new(3966, "22035", found("No"))),
        [only] => to_sql(only.value, args.ty, &RESULT, args.cx).or_else(|_| {
            let name = match args.ty {
                SqlType::Int { unsigned: false, .. } => "SIGNED".into(),
                SqlType::Int { .. } => "UNSIGNED".into(),
                SqlType::Decimal { .. } => "DECIMAL".into(),
                ty if ty.is_string() => {
                    return respond(
                        args,
                        ON_ERROR,
                        Error::new(1406, "22001", "Data too long for column 'json_value' at row 1"),
                    );
                }
                ty => ty.to_string().to_ascii_uppercase(),
            };
            respond(
                args,
                ON_ERROR,
                Error::new(1690, "22003", format!("{name} value is out of range in 'json_value'")),
            )
        }),
        _ => respond(args, ON_ERROR, Error::new(3967, "22034", found("More than one"))),
    }
}

pub(super) fn is_raise(response: &Expr) -> bool {
    matches!(response.kind, Kind::Call { function, .. } if function.name() == RAISE)
}

fn respond<'a>(args: &Arguments<'_, 'a>, clause: usize, error: Error) -> Outcome<Datum<'a>> {
    let response = &args.exprs[clause];
    if is_raise(response) {
        return Err(error.into());
    }
    Ok(exactly(args.value(clause)?, &response.ty, args.ty, &RESULT, args.cx)?)
}

/// Fails unless the type can hold the value. JSON's null is NULL.
pub(super) fn to_sql<'a>(
    value: Json<'a>,
    ty: &SqlType,
    at: &Destination<'_>,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    let value = match value {
        Json::Null => Datum::Null,
        Json::Opaque(_, bytes)
            if ty.collation() == Some(Collation::Binary) && value.type_name() == "BLOB" =>
        {
            Datum::Bytes(bytes)
        }
        _ if ty.is_string() && *ty != SqlType::Json => {
            Datum::Bytes(cx.arena.alloc_slice_copy(&value.unquoted()))
        }
        _ => Datum::Json(cx.arena.alloc_slice_copy(&value.to_document())),
    };
    cx.admit(cx.arena.allocated_bytes())?;
    exactly(value, &TEXT, ty, at, cx)
}

fn exactly<'a>(
    value: Datum<'a>,
    from: &SqlType,
    to: &SqlType,
    at: &Destination<'_>,
    cx: &Context<'a>,
) -> Result<Datum<'a>> {
    let strict = Diagnostics::default();
    strict.set_strict(true);
    let value = recode_for_column(value, from, to, at, &strict, cx.arena)?;
    convert_for_column(value, to, at, &strict, cx.session, cx.arena)
}
