//! Window functions: sorts all the rows, and fills each function's slot one partition at a time.
//!
//! A frame's edges only ever move forwards. So an aggregate takes in each row once, and takes it back
//! when it leaves. One that cannot do that exactly, as a sum of doubles cannot, begins again.

use std::ops::Range;

use varve_expr::{Context, Expr};
use varve_types::{Datum, Result};

use super::{ALL, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::{Edge, OrderKey, Window, WindowCall, WindowFunction};
use crate::errors;
use crate::plan::{Node, key_part};

struct Row<'a> {
    partition: &'a [u8],
    order: &'a [u8],
    values: &'a mut [Datum<'a>],
}

pub(super) fn run(
    input: &Node,
    width: usize,
    window: &Window,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (kept, mut memory, mut key) = (Arena::new(), env.state.reservation(), Vec::new());
    let mut rows: Vec<Row<'_>> = Vec::new();
    produce(input, ALL, env, &mut |batch| {
        let scratch = Arena::new();
        for row in batch.chunks_exact(width) {
            let mut encode = |keys: &[OrderKey]| {
                key.clear();
                for OrderKey { expr, descending } in keys {
                    key_part(expr.ty, *descending).encode(expr.eval(row, &env.context(&scratch))?, &mut key);
                }
                Result::<_>::Ok(&*kept.alloc_slice_copy(&key))
            };
            let values = kept.alloc_slice_fill_copy(width, Datum::Null);
            values.iter_mut().zip(row).for_each(|(kept_value, value)| *kept_value = value.copy_into(&kept));
            rows.push(Row { partition: encode(&window.partition)?, order: encode(&window.order)?, values });
        }
        memory.resize(kept.used_bytes() + rows.capacity() * size_of::<Row<'_>>()).map(|()| true)
    })?;
    rows.sort_by_key(|row| (row.partition, row.order));

    let fixed_bytes = rows.capacity() * size_of::<Row<'_>>();
    for rows in rows.chunk_by_mut(|a, b| a.partition == b.partition) {
        for call in &window.calls {
            let mut partition = Partition { rows, order: &window.order, env, kept: &kept };
            partition.fill(call, &mut || memory.resize(kept.used_bytes() + fixed_bytes))?;
        }
    }
    for rows in rows.chunks(BATCH_ROWS) {
        if !out(&rows.iter().flat_map(|row| row.values.iter().copied()).collect::<Vec<_>>())? {
            break;
        }
    }
    Ok(())
}

struct Partition<'p, 'a, 't> {
    rows: &'p mut [Row<'a>],
    order: &'p [OrderKey],
    env: Env<'p, 't>,
    kept: &'a Arena,
}

impl Partition<'_, '_, '_> {
    fn fill(&mut self, call: &WindowCall, account: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let (count, env, mut scratch) = (self.rows.len(), self.env, Arena::new());
        let (mut peers, mut peer_groups, mut frame) = (0..0, 0, 0..0);
        let mut gathered: Option<(varve_expr::Accumulator, Range<usize>)> = None;
        for at in 0..count {
            env.check_interrupt()?;
            scratch.reset();
            let cx = env.context(&scratch);
            if at == peers.end {
                peers = at..at
                    + self.rows[at..].iter().take_while(|row| row.order == self.rows[at].order).count();
                peer_groups += 1;
            }
            if matches!(call.function, WindowFunction::Pick { .. } | WindowFunction::Aggregate(_)) {
                let start = self.edge(&call.frame[0], at, &peers, true, frame.start, &cx)?;
                frame = start..self.edge(&call.frame[1], at, &peers, false, frame.end, &cx)?;
            }
            let number = |number: usize| Datum::UInt(number as u64);
            let value = match &call.function {
                WindowFunction::RowNumber => number(at + 1),
                WindowFunction::Rank => number(peers.start + 1),
                WindowFunction::DenseRank => number(peer_groups),
                WindowFunction::PercentRank => Datum::Double(peers.start as f64 / (count - 1).max(1) as f64),
                WindowFunction::CumeDist => Datum::Double(peers.end as f64 / count as f64),
                WindowFunction::Ntile(tiles) => {
                    number(tile(at, count, whole_number(tiles, 1, "ntile", &cx)?))
                }
                WindowFunction::Shift { value, rows, otherwise, is_backward } => {
                    let rows = whole_number(rows, 0, if *is_backward { "lag" } else { "lead" }, &cx)?;
                    let other = if *is_backward { at.checked_sub(rows) } else { at.checked_add(rows) };
                    match other.and_then(|other| self.rows.get(other)) {
                        Some(other) => value.eval(other.values, &cx)?,
                        None => otherwise.eval(self.rows[at].values, &cx)?,
                    }
                }
                WindowFunction::Pick { value, number } => {
                    let picked = match number {
                        Some(number) => frame.clone().nth(whole_number(number, 1, "nth_value", &cx)? - 1),
                        None => frame.clone().next_back(),
                    };
                    picked.map_or(Ok(Datum::Null), |other| value.eval(self.rows[other].values, &cx))?
                }
                WindowFunction::Aggregate(aggregate) => {
                    if let Some((accumulator, rows)) = &mut gathered
                        && frame.start < rows.end
                        && aggregate.args.iter().all(|arg| !arg.is_volatile())
                    {
                        while rows.start < frame.start
                            && aggregate.retract(accumulator, self.rows[rows.start].values, &cx)?
                        {
                            rows.start += 1;
                        }
                    }
                    gathered.take_if(|(_, rows)| rows.start != frame.start);
                    let (accumulator, rows) =
                        gathered.get_or_insert_with(|| (aggregate.start(), frame.start..frame.start));
                    while rows.end < frame.end {
                        aggregate.update(accumulator, self.rows[rows.end].values, &cx)?;
                        rows.end += 1;
                    }
                    aggregate.finish(accumulator, &scratch)?
                }
            };
            let value = value.copy_into(self.kept);
            self.rows[at].values[call.slot] = value;
            account()?;
        }
        Ok(())
    }

    /// Where row `at`'s frame starts, or else the row after its end. It is no earlier than `from`.
    fn edge(
        &self,
        edge: &Edge,
        at: usize,
        peers: &Range<usize>,
        is_start: bool,
        from: usize,
        cx: &Context<'_>,
    ) -> Result<usize> {
        let of_peers = if is_start { peers.start } else { peers.end };
        Ok(match edge {
            Edge::Unbounded => {
                if is_start {
                    0
                } else {
                    self.rows.len()
                }
            }
            Edge::Peers => of_peers,
            Edge::Rows { count, is_backward } => {
                let (here, count) = (at + usize::from(!is_start), whole_number(count, 0, "EXECUTE", cx)?);
                if *is_backward {
                    here.saturating_sub(count)
                } else {
                    here.saturating_add(count).min(self.rows.len())
                }
            }
            Edge::Value(is_before) => {
                let OrderKey { expr: key, descending } = &self.order[0];
                let current = key.eval(self.rows[at].values, cx)?;
                if current.is_null() {
                    return Ok(of_peers);
                }
                for (place, row) in self.rows.iter().enumerate().skip(from) {
                    // NULLs sort first, and are within no distance of a value.
                    let passes = match key.eval(row.values, cx)? {
                        Datum::Null => !descending,
                        other => is_before.is_true(&[other, current], cx)?,
                    };
                    if !passes {
                        return Ok(place);
                    }
                }
                self.rows.len()
            }
        })
    }
}

fn whole_number(number: &Expr, least: usize, function: &str, cx: &Context<'_>) -> Result<usize> {
    let value = number.eval(&[], cx)?;
    let count = super::row_count(value).ok().filter(|&count| count >= least && !value.is_null());
    count.ok_or_else(|| errors::wrong_arguments(function))
}

/// The first tiles have one row more than the others.
fn tile(at: usize, rows: usize, tiles: usize) -> usize {
    let (size, larger) = (rows / tiles, rows % tiles);
    1 + if at < larger * (size + 1) { at / (size + 1) } else { (at - larger) / size }
}
