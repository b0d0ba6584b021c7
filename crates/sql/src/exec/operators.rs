//! The operators that pass rows on as they arrive.

use std::borrow::Cow;

use bumpalo::collections::Vec as ArenaVec;
use varve_expr::Expr;
use varve_types::key::KeyPart;
use varve_types::{Datum, Result};

use super::{ALL, BATCH_BYTES, Consumer, Env, Feed, produce, produce_from};
use crate::arena::Arena;
use crate::bind::Limit;
use crate::errors;
use crate::plan::Node;

pub(super) fn encode_key(keys: &[(usize, KeyPart)], row: &[Datum<'_>], out: &mut Vec<u8>) {
    out.clear();
    keys.iter().for_each(|(column, part)| part.encode(row[*column], out));
}

/// An operator's expressions, whose long lists are indexed once enough rows have come to pay for that.
pub(super) struct Indexing<'p> {
    exprs: Cow<'p, [Expr]>,
    rows: usize,
}

impl<'p> Indexing<'p> {
    const PAYING_ROWS: usize = 64;

    #[inline]
    pub fn new(exprs: &'p [Expr]) -> Self {
        Self { exprs: exprs.into(), rows: 0 }
    }

    /// The expressions, for so many more rows.
    #[inline]
    pub fn for_rows(&mut self, rows: usize, env: Env<'_, '_>) -> &[Expr] {
        if self.rows < Self::PAYING_ROWS {
            self.rows += rows;
            if self.rows >= Self::PAYING_ROWS && has_list_to_index(self.exprs.iter()) {
                self.exprs.to_mut().iter_mut().for_each(|expr| index_lists(expr, env));
            }
        }
        &self.exprs
    }
}

pub(super) fn has_list_to_index<'e>(mut exprs: impl Iterator<Item = &'e Expr> + Clone) -> bool {
    exprs.clone().any(Expr::has_long_list) && exprs.all(Expr::can_be_replaced)
}

#[cold]
pub(super) fn index_lists(expr: &mut Expr, env: Env<'_, '_>) {
    let arena = Arena::new();
    expr.rewrite(&mut |part| part.is_long_list().then(|| part.specialize(&env.context(&arena))));
}

/// Passes on the rows for which `keep` is true.
#[inline]
pub(super) fn select_rows(
    batch: &[Datum<'_>],
    width: usize,
    mut keep: impl FnMut(&[Datum<'_>]) -> Result<bool>,
    out: Consumer<'_>,
) -> Result<bool> {
    let mut kept = Vec::with_capacity(batch.len());
    for row in batch.chunks_exact(width) {
        if keep(row)? {
            kept.extend_from_slice(row);
        }
    }
    if kept.is_empty() { Ok(true) } else { out(&kept) }
}

pub(super) fn filter(
    input: &Node,
    width: usize,
    condition: &Expr,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (mut arena, mut condition) = (Arena::new(), Indexing::new(std::slice::from_ref(condition)));
    produce_from(input, ALL, env, feed, &mut |batch| {
        let condition = &condition.for_rows(batch.len() / width, env)[0];
        let keep = |row: &[Datum<'_>]| {
            arena.reset();
            condition.is_true(row, &env.context(&arena))
        };
        select_rows(batch, width, keep, out)
    })
}

pub(super) fn project(
    input: &Node,
    width: usize,
    outputs: &[Expr],
    wanted: usize,
    env: Env<'_, '_>,
    feed: Feed<'_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (mut arena, mut memory, mut outputs) = (Arena::new(), None, Indexing::new(outputs));
    produce_from(input, wanted, env, feed, &mut |batch| {
        let mut rows = batch.chunks_exact(width);
        let outputs = outputs.for_rows(rows.len(), env);
        while rows.len() > 0 {
            arena.reset();
            let cx = env.context(&arena);
            let mut values = ArenaVec::with_capacity_in(
                rows.len().min(BATCH_BYTES / 64 / outputs.len() + 1) * outputs.len(),
                &arena,
            );
            while values.len() < values.capacity()
                && let Some(row) = rows.next()
            {
                for output in outputs {
                    values.push(output.eval(row, &cx)?);
                    if arena.used_bytes() > 2 * BATCH_BYTES {
                        memory.get_or_insert_with(|| env.state.reservation()).resize(arena.used_bytes())?;
                    }
                }
                if arena.used_bytes() > 2 * BATCH_BYTES {
                    break;
                }
            }
            if !out(&values)? {
                return Ok(false);
            }
        }
        Ok(true)
    })
}

#[inline]
pub(super) fn limit(
    input: &Node,
    width: usize,
    mut offset: usize,
    mut count: usize,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    match (offset, count) {
        (_, 0) => return Ok(()),
        (0, ALL) => return produce(input, ALL, env, out),
        _ => {}
    }
    produce(input, offset.saturating_add(count), env, &mut |batch| {
        let skipped = offset.min(batch.len() / width);
        let taken = count.min(batch.len() / width - skipped);
        offset -= skipped;
        count -= taken;
        Ok((taken == 0 || out(&batch[skipped * width..][..taken * width])?) && count > 0)
    })
}

/// The offset and the count.
pub(crate) fn limit_of(limit: &Limit, env: Env<'_, '_>) -> Result<(usize, usize)> {
    let arena = Arena::new();
    let cx = env.context(&arena);
    let rows = |operand: &Expr| row_count(operand.eval(&[], &cx)?);
    Ok((limit.offset.as_ref().map_or(Ok(0), rows)?, rows(&limit.count)?))
}

/// An operand of LIMIT. Some drivers send every parameter as a string.
pub(crate) fn row_count(value: Datum<'_>) -> Result<usize> {
    let count = match value {
        Datum::Null => Some(0),
        Datum::Bytes(text) => str::from_utf8(text).ok().and_then(|text| text.trim().parse().ok()),
        _ => value.as_integer().and_then(|count| u64::try_from(count).ok()),
    };
    count
        .map(|count| usize::try_from(count).unwrap_or(ALL))
        .ok_or_else(|| errors::wrong_arguments("mysqld_stmt_execute"))
}
