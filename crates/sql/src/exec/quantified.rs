//! IN, ANY and ALL over the rows of a subquery, without trying each where that can be spared.

use std::cell::OnceCell;
use std::collections::HashSet;

use varve_expr::{CompareOp, Expr, Kind};
use varve_store::Reservation;
use varve_types::{Datum, Result};

use super::Env;
use super::join::encode;
use super::nested::Rows;
use super::operators::HASH_ENTRY_BYTES;
use crate::arena::Arena;
use crate::plan::{Equality, conjuncts};

/// With fewer rows, trying each is as quick as any shortcut.
const FEW_ROWS: usize = 8;

pub(super) enum Shortcut {
    None,
    /// For equality.
    Hashed {
        equalities: Vec<Equality>,
        keys: HashSet<Box<[u8]>, foldhash::fast::RandomState>,
        /// The rows with a NULL in them, which can make the answer unknown.
        with_nulls: Vec<usize>,
        _memory: Reservation,
    },
    /// For any other comparison, only the least row, the greatest and a NULL can matter.
    Extremes(Vec<usize>),
}

/// Whether `test` holds for any of the rows: 1, 0, or NULL if it is unknown for some and true for none.
pub(super) fn any(
    test: &Expr,
    rows: &Rows,
    once: &OnceCell<Shortcut>,
    env: Env<'_, '_>,
) -> Result<Datum<'static>> {
    let shortcut = match once.get() {
        Some(shortcut) => shortcut,
        None => shortcut(test, rows, env).map(|made| once.get_or_init(|| made))?,
    };
    let (arena, mut key) = (Arena::new(), Vec::new());
    let cx = env.context(&arena);
    let candidates: &mut dyn Iterator<Item = usize> = match shortcut {
        Shortcut::Extremes(extremes) => &mut extremes.iter().copied(),
        Shortcut::Hashed { equalities, keys, with_nulls, .. }
            if encode(equalities.iter().map(|it| (it, &it.probe)), &[], &cx, &mut key)? =>
        {
            if keys.contains(&key[..]) {
                return Ok(Datum::Int(1));
            }
            &mut with_nulls.iter().copied()
        }
        _ => &mut (0..rows.len()),
    };
    let (mut answer, mut row) = (Datum::Int(0), Vec::new());
    for at in candidates {
        row.clear();
        row.extend(rows.row(at));
        match test.eval(&row, &cx)? {
            Datum::Null if matches!(shortcut, Shortcut::Hashed { .. }) => return Ok(Datum::Null),
            Datum::Null => answer = Datum::Null,
            Datum::Int(0) => {}
            _ => return Ok(Datum::Int(1)),
        }
    }
    Ok(answer)
}

fn shortcut(test: &Expr, rows: &Rows, env: Env<'_, '_>) -> Result<Shortcut> {
    let mut as_equality = test.clone();
    if let Kind::Compare { op, .. } = &mut as_equality.kind {
        *op = CompareOp::Eq;
    }
    let reads = |side: &Expr| side.any(&|expr| matches!(expr.kind, Kind::Column(_)));
    let equalities =
        conjuncts(&as_equality).iter().map(|term| Equality::of(term, |side| !reads(side), reads));
    let Some(equalities) = equalities.collect::<Option<Vec<_>>>().filter(|_| rows.len() >= FEW_ROWS) else {
        return Ok(Shortcut::None);
    };
    if as_equality != *test {
        return extremes(&equalities, rows, env).map(Shortcut::Extremes);
    }
    let (mut keys, mut with_nulls, mut memory) = (HashSet::default(), Vec::new(), env.state.reservation());
    for_each_key(&equalities, rows, env, |at, key| {
        match key {
            Some(key) => _ = keys.insert(key.into()),
            None => with_nulls.push(at),
        }
        memory.grow(key.map_or(0, <[u8]>::len) + HASH_ENTRY_BYTES)
    })?;
    Ok(Shortcut::Hashed { equalities, keys, with_nulls, _memory: memory })
}

fn extremes(equalities: &[Equality], rows: &Rows, env: Env<'_, '_>) -> Result<Vec<usize>> {
    let [mut least, mut greatest]: [Option<(Vec<u8>, usize)>; 2] = [None, None];
    let mut null = None;
    for_each_key(equalities, rows, env, |at, key| {
        let Some(key) = key else {
            null = Some(at);
            return Ok(());
        };
        if least.as_ref().is_none_or(|(least, _)| *key < **least) {
            least = Some((key.into(), at));
        }
        if greatest.as_ref().is_none_or(|(greatest, _)| *key > **greatest) {
            greatest = Some((key.into(), at));
        }
        Ok(())
    })?;
    Ok(least.into_iter().chain(greatest).map(|(_, at)| at).chain(null).collect())
}

/// A row with a NULL in it has no key.
fn for_each_key(
    equalities: &[Equality],
    rows: &Rows,
    env: Env<'_, '_>,
    mut visit: impl FnMut(usize, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    let (mut arena, mut key) = (Arena::new(), Vec::new());
    (0..rows.len()).try_for_each(|at| {
        arena.reset();
        let (sides, row) = (equalities.iter().map(|it| (it, &it.stored)), rows.row(at).collect::<Vec<_>>());
        let has_key = encode(sides, &row, &env.context(&arena), &mut key)?;
        visit(at, has_key.then_some(&key))
    })
}
