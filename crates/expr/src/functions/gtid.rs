//! Sets of GTIDs.

use std::time::Duration;

use varve_binlog::GtidSet;
use varve_types::{Collation, Datum, Error, SqlType, TextSize};

use super::arguments::{Arguments, Outcome, optional};
use super::binding::Binding;
use super::{Function, function};

const SET_TYPE: SqlType = SqlType::Text { size: TextSize::Long, collation: Collation::DEFAULT };

pub(super) const FUNCTIONS: &[Function] = &[
    function("gtid_subset", 2..=2, Binding::maybe_integer, |a| {
        Ok(Datum::Int(set(a, 0)?.is_subset(&set(a, 1)?).into()))
    }),
    function(
        "gtid_subtract",
        2..=2,
        |b| b.maybe_null(SET_TYPE),
        |a| a.string(&set(a, 0)?.without(&set(a, 1)?).to_string()),
    ),
    function("wait_for_executed_gtid_set", 1..=2, Binding::maybe_integer, wait).volatile_from(0),
];

fn set(args: &Arguments<'_, '_>, index: usize) -> Outcome<GtidSet> {
    Ok(String::from_utf8_lossy(args.text(index)?).parse()?)
}

/// 1 if the time ran out. A timeout of zero is none.
fn wait<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let wanted = optional(set(args, 0))?.map_or_else(|| "NULL".parse(), Ok)?;
    let seconds = if args.count() > 1 { optional(args.double(1))?.unwrap_or(0.0) } else { 0.0 };
    if seconds < 0.0 {
        return Err(Error::new(1210, "HY000", "Incorrect arguments to WAIT_FOR_EXECUTED_GTID_SET.").into());
    }
    let timeout =
        Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero()).unwrap_or(Duration::MAX);
    Ok(Datum::Int((!args.cx.session.await_gtids(&wanted, timeout)?).into()))
}
