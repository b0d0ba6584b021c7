//! Functions that tell of the session or of an argument's type, and those that only pass time.

use std::time::Duration;

use varve_types::{Collation, Datum, Result, SqlType, TextSize};

use super::arguments::{Arguments, Outcome, Stop, optional};
use super::binding::Binding;
use super::{Function, function};
use crate::{Context, Expr, Kind, errors};

pub(super) const FUNCTIONS: &[Function] = &[
    function("benchmark", 2..=2, Binding::maybe_integer, benchmark).volatile_from(0),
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
    function(
        "current_role",
        0..=0,
        |b| b.system_string(288),
        |a| a.string(a.cx.session.current_roles().as_deref().unwrap_or("NONE")),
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
    function(
        "load_file",
        1..=1,
        |b| b.binary(TextSize::Medium.max_bytes()),
        |a| {
            let contents = a.cx.session.load_file(a.text(0)?)?.ok_or(Stop::Null)?;
            a.cx.admit(contents.len())?;
            Ok(Datum::Bytes(a.cx.arena.alloc_slice_copy(&contents)))
        },
    )
    .volatile_from(0),
    function("name_const", 2..=2, name_const_type, |a| Ok(a.value(1)?)),
    function("roles_graphml", 0..=0, |b| b.system_string(1024), roles_graph),
    function("row_count", 0..=0, |_| Ok(SqlType::BIGINT), |a| Ok(Datum::Int(a.cx.session.row_count()))),
    function("sleep", 1..=1, |b| b.never_null(SqlType::BIGINT), sleep).volatile_from(0),
    function(
        "user session_user system_user",
        0..=0,
        |b| b.system_string(288),
        |a| a.string(&a.cx.session.user()),
    ),
    // Strength is measured by a component of MySQL's. Without it, every password has none.
    function("validate_password_strength", 1..=1, Binding::maybe_integer, |a| {
        a.text(0).map(|_| Datum::Int(0))
    }),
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

/// The graph has only the session's account, and none of its roles.
fn roles_graph<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    const SPACE: &str = "http://graphml.graphdrawing.org/xmlns";
    let account =
        args.cx.session.current_user().replace('&', "&amp;").replace('<', "&lt;").replace('`', "``");
    let (user, host) = account.rsplit_once('@').unwrap_or((&account, ""));
    args.string(&format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="{SPACE}">
  <key id="key0" for="edge" attr.name="color" attr.type="int" />
  <key id="key1" for="node" attr.name="name" attr.type="string" />
  <graph id="G" edgedefault="directed">
    <node id="n0">
      <data key="key1">`{user}`@`{host}`</data>
    </node>
  </graph>
</graphml>
"#
    ))
}

fn last_insert_id<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    if args.count() == 0 {
        return Ok(Datum::UInt(args.cx.session.last_insert_id()));
    }
    let id = optional(args.integer(0))?.map(|id| id as u64);
    args.cx.session.set_last_insert_id(id.unwrap_or(0));
    id.map(Datum::UInt).ok_or(Stop::Null)
}

fn name_const_type(call: &mut Binding) -> Result<SqlType> {
    fn is_literal(expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Negate(operand) | Kind::Collate(operand) => is_literal(operand),
            kind => matches!(kind, Kind::Const(_) | Kind::Hex(_) | Kind::Param(_)),
        }
    }
    call.coercibility = call.args[1].coercibility;
    if call.args.iter().all(is_literal) {
        call.maybe_null(call.args[1].ty)
    } else {
        Err(errors::wrong_arguments("NAME_CONST"))
    }
}

fn benchmark<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let times = args.integer(0)?;
    if times < 0 {
        return args.ignored(args.incorrect("count", times));
    }
    let mut arena = bumpalo::Bump::new();
    for _ in 0..times {
        arena.reset();
        args.exprs[1].eval(args.row, &Context { arena: &arena, ..*args.cx })?;
        args.cx.session.check_interrupt()?;
    }
    Ok(Datum::Int(0))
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
