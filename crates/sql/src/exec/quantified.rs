//! IN, ANY and ALL over the rows of a subquery, without trying each where that can be spared.

use std::sync::OnceLock;

use varve_expr::{CompareOp, Context, Expr, Kind};
use varve_types::{Datum, Result};

use super::Env;
use super::join::{Builder, JoinTable, Key};
use super::spill::Rows;
use crate::arena::Arena;
use crate::plan::{Equality, conjuncts};

/// With fewer rows, trying each is as quick as any shortcut.
const FEW_ROWS: usize = 8;

pub(super) enum Shortcut {
    None,
    /// For equality.
    Hashed {
        equalities: Vec<Equality>,
        keys: Box<JoinTable>,
        /// The rows with a NULL in them, which can make the answer unknown.
        with_nulls: Rows,
    },
    /// For any other comparison, only the least row, the greatest and a NULL can matter.
    Extremes(Rows),
}

/// Whether `test` holds for any of the rows: 1, 0, or NULL if it is unknown for some and true for none.
pub(super) fn any(
    test: &Expr,
    rows: &Rows,
    once: &OnceLock<Shortcut>,
    env: Env<'_, '_>,
) -> Result<Datum<'static>> {
    let shortcut = match once.get() {
        Some(shortcut) => shortcut,
        None => shortcut(test, rows, env).map(|made| once.get_or_init(|| made))?,
    };
    let (mut arena, mut key) = (Arena::new(), Key::default());
    let candidates = match shortcut {
        Shortcut::Extremes(extremes) => extremes,
        Shortcut::Hashed { equalities, keys, with_nulls }
            if key.compute(equalities, |it| &it.probe, &[], &env.context(&arena))? =>
        {
            if keys.contains(&key)? {
                return Ok(Datum::Int(1));
            }
            with_nulls
        }
        _ => rows,
    };
    let (mut answer, mut reader) = (Datum::Int(0), candidates.reader());
    for at in 0..candidates.len() {
        env.check_interrupt()?;
        arena.reset();
        match test.eval(reader.row(at, &arena)?, &env.context(&arena))? {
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
    let (mut keys, mut with_nulls, mut key) = (Builder::default(), Rows::new(rows.width()), Key::default());
    for_each(rows, env, |_, row, cx| match key.compute(&equalities, |it| &it.stored, row, cx)? {
        true => keys.push(&key, env, |_| {}),
        false => with_nulls.push(row, env),
    })?;
    Ok(Shortcut::Hashed { equalities, keys: keys.finish(env)?.into(), with_nulls })
}

fn extremes(equalities: &[Equality], rows: &Rows, env: Env<'_, '_>) -> Result<Rows> {
    let [mut least, mut greatest]: [Option<(Vec<u8>, usize)>; 2] = [None, None];
    let (mut null, mut key) = (None, Vec::new());
    for_each(rows, env, |at, row, cx| {
        key.clear();
        for equality in equalities {
            match equality.stored.eval(row, cx)? {
                Datum::Null => {
                    null = Some(at);
                    return Ok(());
                }
                value => equality.key.encode(value, &mut key),
            }
        }
        if least.as_ref().is_none_or(|(least, _)| key < *least) {
            least = Some((key.clone(), at));
        }
        if greatest.as_ref().is_none_or(|(greatest, _)| key > *greatest) {
            greatest = Some((key.clone(), at));
        }
        Ok(())
    })?;
    let (mut extremes, mut reader, arena) = (Rows::new(rows.width()), rows.reader(), Arena::new());
    for at in least.into_iter().chain(greatest).map(|(_, at)| at).chain(null) {
        extremes.push(reader.row(at, &arena)?, env)?;
    }
    Ok(extremes)
}

fn for_each(
    rows: &Rows,
    env: Env<'_, '_>,
    mut visit: impl FnMut(usize, &[Datum<'_>], &Context<'_>) -> Result<()>,
) -> Result<()> {
    let (mut reader, mut arena) = (rows.reader(), Arena::new());
    (0..rows.len()).try_for_each(|at| {
        env.check_interrupt()?;
        arena.reset();
        visit(at, reader.row(at, &arena)?, &env.context(&arena))
    })
}
