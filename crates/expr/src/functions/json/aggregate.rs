//! JSON_ARRAYAGG and JSON_OBJECTAGG, which take a value, or a key and a value, from every row.

use bumpalo::Bump;
use varve_types::json::{Builder, Json};
use varve_types::{Datum, Result};

use super::{from_sql, member_name};
use crate::{Context, Expr};

/// Returns how many more bytes `gathered` now holds.
pub(crate) fn add_row(
    args: &[Expr],
    gathered: &mut Builder,
    row: &[Datum<'_>],
    cx: &Context<'_>,
) -> Result<usize> {
    let key = match args {
        [key, _] => member_name(key.eval(row, cx)?, &key.ty, cx)?,
        _ => b"",
    };
    let (value, before) = (&args[args.len() - 1], gathered.held_bytes());
    gathered.push(key, from_sql(value.eval(row, cx)?, &value.ty, cx)?)?;
    Ok(gathered.held_bytes() - before)
}

pub(crate) fn finish_rows<'a>(args: &[Expr], gathered: &Builder, arena: &'a Bump) -> Result<Datum<'a>> {
    let document = if args.len() == 2 { gathered.object() } else { gathered.array() }?;
    Json::of(&document).check_depth()?;
    Ok(Datum::Json(arena.alloc_slice_copy(&document)))
}
