//! Functions that compare strings or look for one in another, by collation.

use std::cmp::Ordering;

use varve_types::{Collation, Datum, Result, SqlType};

use super::arguments::{Arguments, Outcome, optional};
use super::binding::Binding;
use super::{ANY, Function, function};
use crate::build::joint_collation;
use crate::compare::order;
use crate::derivation;

pub(super) const FUNCTIONS: &[Function] = &[
    function("field", 2..=ANY, field_type, field),
    function("find_in_set", 2..=2, compared_type, find_in_set),
    function("instr", 2..=2, |b| searched_type(b, 0), |a| locate(a, a.text(0)?, a.text(1)?, 1)),
    function("locate", 2..=3, |b| searched_type(b, 1), locate_from),
    function("strcmp", 2..=2, compared_type, |a| {
        Ok(Datum::Int(collation(a).compare(a.text(0)?, a.text(1)?) as i64))
    }),
];

/// A search compares about this many bytes between checks for KILL.
const BYTES_BETWEEN_CHECKS: usize = 1 << 20;

fn count(count: usize) -> Outcome<Datum<'static>> {
    Ok(Datum::Int(count as i64))
}

fn collation(args: &Arguments<'_, '_>) -> Collation {
    args.collation.unwrap_or(Collation::Binary)
}

fn compared_type(call: &mut Binding) -> Result<SqlType> {
    call.compare_in(derivation::for_comparison(call.name, &[&call.args[0], &call.args[1]])?)?;
    call.integer()
}

/// The string that is searched decides the collation alone.
fn searched_type(call: &mut Binding, searched: usize) -> Result<SqlType> {
    call.collation = call.args[searched].ty.collation();
    call.integer()
}

fn field_type(call: &mut Binding) -> Result<SqlType> {
    call.compare_in(joint_collation(call.name, &call.args.iter().collect::<Vec<_>>())?)?;
    call.never_null(SqlType::BIGINT)
}

fn field<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let operand = |index: usize| {
        let value =
            if args.collation.is_some() { Some(args.value(index)?) } else { optional(args.number(index))? };
        Result::<_>::Ok((&args.exprs[index], value.unwrap_or(Datum::Null)))
    };
    let wanted = operand(0)?;
    for index in 1..args.count() {
        if order(wanted, operand(index)?, args.collation, args.cx)? == Some(Ordering::Equal) {
            return count(index);
        }
    }
    count(0)
}

fn find_in_set<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (wanted, list) = (args.text(0)?, args.text(1)?);
    // A constant's place in a SET is among all of the type's members, and not among those present.
    if let SqlType::Enum(members) = args.exprs[1].ty
        && members.is_set()
        && args.exprs[0].is_constant()
        && let Datum::Member(_, present) = args.value(1)?
    {
        let bit = members.find(wanted).filter(|bit| present & bit != 0);
        return Ok(Datum::Int(bit.map_or(0, |bit| i64::from(bit.ilog2()) + 1)));
    }
    let members = list.split(|&byte| byte == b',').filter(|_| !list.is_empty());
    Ok(first_equal(args, wanted, members)?.map_or(Datum::Int(0), |index| Datum::Int(index as i64 + 1)))
}

fn locate_from<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let (wanted, text) = (args.text(0)?, args.text(1)?);
    locate(args, text, wanted, if args.count() > 2 { args.length(2)? } else { 1 })
}

/// As MySQL does, compares `wanted` with as many bytes of `text` at each character in turn.
fn locate<'a>(args: &Arguments<'_, 'a>, text: &[u8], wanted: &[u8], from: usize) -> Outcome<Datum<'a>> {
    if from == 0 || from - 1 > args.charset().char_count(text) {
        return count(0);
    }
    let text = args.split(text, from - 1).1;
    let found = if collation(args).is_bytewise() {
        memchr::memmem::find(text, wanted).map(|at| args.charset().char_count(&text[..at]))
    } else {
        let tails =
            std::iter::successors(Some(text), |tail| (!tail.is_empty()).then(|| args.split(tail, 1).1));
        first_equal(args, wanted, tails.map_while(|tail| tail.get(..wanted.len())))?
    };
    count(found.map_or(0, |passed| from + passed))
}

fn first_equal<'t>(
    args: &Arguments<'_, '_>,
    wanted: &[u8],
    candidates: impl Iterator<Item = &'t [u8]>,
) -> Result<Option<usize>> {
    let mut compared = 0;
    for (index, candidate) in candidates.enumerate() {
        if collation(args).compare(candidate, wanted).is_eq() {
            return Ok(Some(index));
        }
        compared += wanted.len() + 1;
        if compared > BYTES_BETWEEN_CHECKS {
            compared = 0;
            args.cx.session.check_interrupt()?;
        }
    }
    Ok(None)
}
