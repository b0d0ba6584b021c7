//! Joins. Every kind keeps the order of its left side.

mod file;
mod hash;
mod lookup;
mod spilled;
mod table;

use varve_types::{Datum, Result};

pub(super) use hash::{by_hash, table_of};
pub(super) use table::{Builder, JoinTable, Key};

use super::{ALL, Consumer, Env, Feed, produce, produce_from};
use crate::bind::JoinKind;
use crate::plan::Node;
use lookup::Lookup;

impl JoinKind {
    fn gives_pairs(self) -> bool {
        matches!(self, Self::Inner | Self::Left)
    }

    /// Whether the left row goes on by itself.
    fn gives_alone(self, has_match: bool) -> bool {
        if has_match { self == Self::Semi } else { matches!(self, Self::Left | Self::Anti) }
    }
}

pub(super) fn by_loop(
    (left, right): (&Node, &Node),
    width: usize,
    kind: JoinKind,
    wanted: usize,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    // Only an outer join gives a row for each on its left.
    let (left_wanted, right_wanted) =
        (if kind == JoinKind::Left { wanted } else { ALL }, if kind.gives_pairs() { wanted } else { 1 });
    let mut lookup = Lookup::of(right, kind, wanted, env);
    produce_from(left, left_wanted, env, feed, &mut |batch| match &mut lookup {
        Some(lookup) if batch.len() > width => lookup.join(batch, out),
        _ => row_by_row(batch.chunks_exact(width), right, kind, right_wanted, env, out),
    })
}

fn row_by_row<'b>(
    rows: impl Iterator<Item = &'b [Datum<'b>]>,
    right: &Node,
    kind: JoinKind,
    wanted: usize,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<bool> {
    for row in rows {
        env.check_interrupt()?;
        let (mut has_match, mut wants_more) = (false, true);
        produce(right, wanted, Env { row, ..env }, &mut |pairs| {
            has_match = true;
            wants_more = !kind.gives_pairs() || out(pairs)?;
            Ok(kind.gives_pairs() && wants_more)
        })?;
        if !wants_more || (kind.gives_alone(has_match) && !out(row)?) {
            return Ok(false);
        }
    }
    Ok(true)
}
