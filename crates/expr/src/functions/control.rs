//! Functions that choose among their arguments.

use std::cmp::Ordering;

use varve_types::temporal::{Temporal, TemporalKind};
use varve_types::{Collation, Datum, Result, SqlType};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{ANY, Function, function};
use crate::build::joint_collation;
use crate::compare::{order, order_alike};
use crate::{Coercibility, Expr, Kind, constant, convert, derivation, style, temporal, typing};

pub(super) const FUNCTIONS: &[Function] = &[
    function("any_value", 1..=1, first_present_type, first_present).taking_instants(),
    function("coalesce", 1..=ANY, first_present_type, first_present).taking_instants(),
    function("greatest", 2..=ANY, extreme_type, |a| extreme(a, Ordering::is_ge)),
    function("if", 3..=3, if_type, choose).taking_instants(),
    function("ifnull", 2..=2, first_present_type, first_present).taking_instants(),
    function("interval", 2..=ANY, |b| b.never_null(SqlType::BIGINT), interval),
    function(
        "isnull",
        1..=1,
        |b| b.never_null(SqlType::BIGINT),
        |a| Ok(Datum::Int(a.value(0)?.is_null().into())),
    ),
    function("least", 2..=ANY, extreme_type, |a| extreme(a, Ordering::is_lt)),
    function("nullif", 2..=2, nullif_type, nullif),
];

/// These have the names of the usual ones, so a call still matches a group key.
static UNPADDED: [Function; 2] = [
    function("coalesce", 1..=ANY, first_present_type, first_unpadded),
    function("ifnull", 2..=2, first_present_type, first_unpadded),
];

/// Lets a decimal that COALESCE or IFNULL chooses keep its own digits, as it does on its way into a document.
pub(super) fn unpadded(mut expr: Expr) -> Expr {
    if let (Kind::Call { function, .. }, SqlType::Decimal { .. }) = (&mut expr.kind, expr.ty)
        && let Some(twin) = UNPADDED.iter().find(|twin| *twin == *function)
    {
        *function = twin;
    }
    expr
}

/// The type that holds any argument from `first` on.
fn common_type(call: &mut Binding, first: usize) -> Result<SqlType> {
    let choices: Vec<_> = call.args[first..].iter().collect();
    let (ty, coercibility) = typing::common_type(call.name, &choices, call.settings)?;
    call.coercibility = coercibility;
    if ty.is_string() {
        call.args[first..].iter_mut().for_each(|arg| arg.spell_out(call.settings));
    }
    derivation::recode(call.name, ty.collation(), &mut call.args[first..])?;
    Ok(call.keeping_decimals(ty, first..))
}

/// Strings and numbers among dates are compared as dates, though the result is a string. Such a call gets the
/// zero of the type that they are read as for its last argument.
fn extreme_type(call: &mut Binding) -> Result<SqlType> {
    call.args = call.args.drain(..).map(Expr::json_as_text).collect();
    let (ty, others) =
        (common_type(call, 0)?, call.args.iter().map(|arg| arg.ty).filter(|ty| ty.temporal_kind().is_some()));
    if let Some(SqlType::Temporal { kind, .. }) = temporal::common_type(others).filter(|_| ty.is_string())
        && kind != TemporalKind::Time
    {
        let digits = call.args.iter().map(temporal::digits_of).max().unwrap_or(0);
        call.args.push(constant(kind.with_digits(digits).zero()));
    }
    Ok(ty)
}

fn if_type(call: &mut Binding) -> Result<SqlType> {
    call.nullable = call.args[1..].iter().any(|arg| arg.nullable);
    common_type(call, 1)
}

fn choose<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let chosen = if args.exprs[0].is_true(args.row, args.cx)? { 1 } else { 2 };
    Ok(convert::to_type(args.value(chosen)?, args.ty, args.cx)?)
}

fn first_present_type(call: &mut Binding) -> Result<SqlType> {
    call.nullable = call.args.iter().all(|arg| arg.nullable);
    common_type(call, 0)
}

fn first_present<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(convert::to_type_and_scale(first_value(args)?, args.ty, args.cx)?)
}

fn first_unpadded<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    Ok(convert::to_type(first_value(args)?, args.ty, args.cx)?)
}

#[inline]
fn first_value<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    for index in 0..args.count() {
        let value = args.value(index)?;
        if !value.is_null() {
            return Ok(value);
        }
    }
    Err(Stop::Null)
}

/// `replaces` says, from how a later argument compares with the best so far, whether it takes over.
fn extreme<'a>(args: &Arguments<'_, 'a>, replaces: fn(Ordering) -> bool) -> Outcome<Datum<'a>> {
    let dates = match args.exprs[args.count() - 1].ty {
        SqlType::Temporal { kind, digits } if args.ty.is_string() && kind != TemporalKind::Time => {
            Some((kind, digits))
        }
        _ => None,
    };
    let keep = |best: Datum<'a>, value, collation| {
        if best.is_null() || replaces(order_alike(value, best, collation)) { value } else { best }
    };
    let (mut best, mut best_date) = (Datum::Null, Datum::Null);
    for index in 0..args.count() - usize::from(dates.is_some()) {
        let value = args.present(index)?;
        best = keep(best, convert::to_type_and_scale(value, args.ty, args.cx)?, args.ty.collation());
        if let Some((kind, digits)) = dates {
            let date = match temporal::cast(value, kind, digits, args.cx)? {
                Datum::Null => Datum::Temporal(Temporal { kind, digits, packed: 0 }),
                date => date,
            };
            best_date = keep(best_date, date, None);
        }
    }
    // What is no date counts as the zero date. If that wins, MySQL falls back on comparing the texts.
    match best_date {
        Datum::Temporal(Temporal { packed: 1.., .. }) => Ok(convert::to_type(best_date, args.ty, args.cx)?),
        _ => Ok(best),
    }
}

fn nullif_type(call: &mut Binding) -> Result<SqlType> {
    let second = call.args.remove(1).beside(&call.args[0]);
    call.args.push(second);
    let (first, second) = (&call.args[0], &call.args[1]);
    call.coercibility = first.coercibility;
    call.compare_in(joint_collation(call.name, &[first, second])?)?;
    let ty = call.args[0].ty;
    if ty.temporal_kind().is_none() {
        call.keeping_decimals(ty, [0]);
        return call.maybe_null(ty);
    }
    // MySQL's NULLIF gives a date as the text that a number would have.
    call.coercibility = Coercibility::Numeric;
    call.maybe_null(typing::string_type(ty.max_chars(), Collation::Latin1SwedishCi))
}

fn nullif<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (first, second) = (args.value(0)?, args.value(1)?);
    let decimals = style::compared_decimals(&[&args.exprs[0], &args.exprs[1]]);
    let are_equal = match (decimals, first.as_f64(), second.as_f64()) {
        (Some(decimals), Some(a), Some(b)) => (a - b).abs() < style::margin(decimals),
        _ => {
            order((&args.exprs[0], first), (&args.exprs[1], second), args.collation, args.cx)?
                == Some(Ordering::Equal)
        }
    };
    Ok(match first {
        _ if are_equal => Datum::Null,
        Datum::Temporal(_) => convert::to_type(first, args.ty, args.cx)?,
        _ => first,
    })
}

/// How many of the later arguments come before the first that exceeds argument zero.
fn interval<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let Some(value) = optional(args.number(0))? else { return Ok(Datum::Int(-1)) };
    for index in 1..args.count() {
        let bound = optional(args.number(index))?.unwrap_or(Datum::Null);
        if order((&args.exprs[0], value), (&args.exprs[index], bound), None, args.cx)? == Some(Ordering::Less)
        {
            return Ok(Datum::Int(index as i64 - 1));
        }
    }
    Ok(Datum::Int(args.count() as i64 - 1))
}
