//! GET_LOCK and its kin. The session does the work.

use std::time::Duration;

use varve_types::{Datum, Error, SqlType};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{Function, function};

const MAX_NAME_CHARS: usize = 64;
/// A negative timeout means no limit.
const LONGEST_SECONDS: u64 = i32::MAX as u64;

/// Names are in lower case.
#[derive(Clone, Debug)]
pub enum LockRequest {
    /// 1 if it was taken, and 0 if the time ran out.
    Take(String, Duration),
    /// 1 if it was released, 0 if another session has it, and NULL if none does.
    Release(String),
    /// How many takings that undid.
    ReleaseAll,
    /// The connection that has it.
    Holder(String),
}

pub(super) const FUNCTIONS: &[Function] = &[
    function("get_lock", 2..=2, Binding::maybe_integer, get_lock).volatile_from(0),
    function("is_free_lock", 1..=1, Binding::maybe_integer, |a| {
        Ok(Datum::Int(a.cx.session.named_lock(LockRequest::Holder(name(a)?))?.is_none().into()))
    })
    .volatile_from(0),
    function("is_used_lock", 1..=1, Binding::maybe_integer, |a| ask(a, LockRequest::Holder(name(a)?)))
        .volatile_from(0),
    function("release_all_locks", 0..=0, |_| Ok(SqlType::BIGINT), |a| ask(a, LockRequest::ReleaseAll))
        .volatile_from(0),
    function("release_lock", 1..=1, Binding::maybe_integer, |a| ask(a, LockRequest::Release(name(a)?)))
        .volatile_from(0),
];

fn ask<'a>(args: &Arguments<'_, 'a>, request: LockRequest) -> Outcome<Datum<'a>> {
    args.cx.session.named_lock(request)?.map(|answer| Datum::Int(answer as i64)).ok_or(Stop::Null)
}

fn get_lock<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let seconds = u64::try_from(optional(args.integer(1))?.unwrap_or(0)).unwrap_or(LONGEST_SECONDS);
    ask(args, LockRequest::Take(name(args)?, Duration::from_secs(seconds.min(LONGEST_SECONDS))))
}

fn name(args: &Arguments<'_, '_>) -> Outcome<String> {
    let value = args.exprs[0].eval(args.row, args.cx)?;
    let name = value.to_text();
    if name.chars().count() > MAX_NAME_CHARS {
        let message =
            format!("User-level lock name '{name:.192}' should not exceed {MAX_NAME_CHARS} characters.");
        return Err(Error::new(4163, "42000", message).into());
    }
    if value.is_null() || name.is_empty() {
        let message = format!(
            "Incorrect user-level lock name '{name}'. The name is empty, NULL, or can not be expressed in the current character-set."
        );
        return Err(Error::new(3057, "42000", message).into());
    }
    Ok(name.to_lowercase())
}
