//! Functions that tell of the session or of an argument's type, and SLEEP.

use std::time::Duration;

use varve_types::{Collation, Datum, SqlType};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::{Function, function};
use crate::errors;

pub(super) const FUNCTIONS: &[Function] = &[
    function("charset", 1..=1, |b| b.system_string(64), |a| a.string(collation_of(a).charset().name())),
    function(
        "coercibility",
        1..=1,
        |b| b.never_null(SqlType::BIGINT),
        |a| Ok(Datum::Int(a.exprs[0].coercibility as i64)),
    ),
    function("collation", 1..=1, |b| b.system_string(64), |a| a.string(collation_of(a).name())),
    function(
        "connection_id",
        0..=0,
        |_| Ok(SqlType::UBIGINT),
        |a| Ok(Datum::UInt(a.cx.session.connection_id())),
    ),
    function("current_user", 0..=0, |b| b.system_string(288), |a| a.string(&a.cx.session.current_user())),
    function(
        "database schema",
        0..=0,
        |b| b.system_string(64),
        |a| a.string(a.cx.session.database().ok_or(Stop::Null)?),
    ),
    function(
        "found_rows",
        0..=0,
        |_| Ok(SqlType::BIGINT),
        |a| Ok(Datum::Int(a.cx.session.found_rows() as i64)),
    ),
    function("last_insert_id", 0..=1, |_| Ok(SqlType::UBIGINT), last_insert_id).volatile_from(1),
    function("row_count", 0..=0, |_| Ok(SqlType::BIGINT), |a| Ok(Datum::Int(a.cx.session.row_count()))),
    function("sleep", 1..=1, |b| b.never_null(SqlType::BIGINT), sleep).volatile_from(0),
    function(
        "user session_user system_user",
        0..=0,
        |b| b.system_string(288),
        |a| a.string(&a.cx.session.user()),
    ),
    function(
        "version",
        0..=0,
        |b| b.system_string(64).and_then(|ty| b.never_null(ty)),
        |a| a.string(a.cx.session.version()),
    ),
];

fn collation_of(args: &Arguments<'_, '_>) -> Collation {
    args.exprs[0].ty.collation().unwrap_or(Collation::Binary)
}

fn last_insert_id<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    if args.count() == 0 {
        return Ok(Datum::UInt(args.cx.session.last_insert_id()));
    }
    let id = optional(args.integer(0))?.map(|id| id as u64);
    args.cx.session.set_last_insert_id(id.unwrap_or(0));
    id.map(Datum::UInt).ok_or(Stop::Null)
}

/// Gives 1 if it was interrupted.
fn sleep<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    /// Longer than any server runs, and short enough to add to the present time.
    const LONGEST_SECONDS: f64 = 1e10;
    let refusal = || errors::wrong_arguments(args.function.name());
    match optional(args.double(0))? {
        Some(seconds @ 0.0..) => {
            let completed = args.cx.session.sleep(Duration::from_secs_f64(seconds.min(LONGEST_SECONDS)))?;
            Ok(Datum::Int((!completed).into()))
        }
        _ if args.cx.session.sql_mode().is_strict() => Err(refusal().into()),
        _ => Ok(args.cx.diagnostics.warn(refusal()).map(|()| Datum::Int(0))?),
    }
}
