//! Window functions: sorts all the rows, on disk if need be, and then fills each row's slots in turn.
//!
//! A frame's edges only ever move forwards, so each has a reader of its own that goes through the rows once. An
//! aggregate takes in each row once, and takes it back when it leaves. One that cannot do that exactly, as a sum of
//! doubles cannot, begins again.

use std::ops::Range;

use bumpalo::Bump;
use varve_expr::{Accumulator, Aggregate, Context, Expr};
use varve_types::{Datum, Result};

use super::spill::{Outbox, Share, Sorter, Spool, SpoolReader, key_and_payload, pack, unpack_copy};
use super::{ALL, BATCH_BYTES, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::{Edge, OrderKey, Window, WindowCall, WindowFunction};
use crate::errors;
use crate::plan::{Node, key_part};

pub(super) fn run(
    input: &Node,
    width: usize,
    window: &Window,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let rows = sorted(input, width, window, env)?;
    let (mut current, mut scout, mut outbox) =
        (Cursor(rows.reader(), width), rows.reader(), Outbox::new(out));
    let mut calls: Vec<_> =
        window.calls.iter().map(|call| Call::new(call, &window.order, &rows, env)).collect();
    let (mut place, mut arena) =
        (Place { at: 0, partition: 0..0, peers: 0..0, peer_groups: 0 }, Arena::new());
    for at in 0..rows.len() {
        env.check_interrupt()?;
        arena.reset();
        let (key, partition_key) = current.keys(at)?;
        if at == place.partition.end {
            place.partition = at..scout
                .search(at + 1..rows.len(), |other| key_and_payload(other).0.starts_with(partition_key))?;
            place.peer_groups = 0;
        }
        if at == place.peers.end {
            place.peers = at..scout.search(at + 1..rows.len(), |other| key_and_payload(other).0 == key)?;
            place.peer_groups += 1;
        }
        place.at = at;
        let row = current.row(at, &arena)?;
        let filled = arena.alloc_slice_copy(row);
        for call in &mut calls {
            filled[call.call.slot] = call.value(&place, row, &env.context(&arena))?;
        }
        if !outbox.push(filled)? {
            return Ok(());
        }
    }
    outbox.flush().map(drop)
}

/// By partition and then order. A payload is the length of the partition's part of the key, and the row.
fn sorted(input: &Node, width: usize, window: &Window, env: Env<'_, '_>) -> Result<Spool> {
    let (mut sorter, mut arena, mut key) = (Sorter::default(), Arena::new(), Vec::new());
    produce(input, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(width) {
            arena.reset();
            key.clear();
            let mut encode = |keys: &[OrderKey]| {
                for OrderKey { expr, descending } in keys {
                    key_part(expr.ty, *descending).encode(expr.eval(row, &env.context(&arena))?, &mut key);
                }
                Result::<_>::Ok(key.len() as u32)
            };
            let (partition_len, _) = (encode(&window.partition)?, encode(&window.order)?);
            sorter.push(&key, env, |out| {
                out.extend_from_slice(&partition_len.to_le_bytes());
                pack(row, out);
            })?;
        }
        Ok(true)
    })?;
    sorter.into_spool(env)
}

/// With the number of slots that it reads of each row.
struct Cursor<'r>(SpoolReader<&'r Spool>, usize);

impl Cursor<'_> {
    /// A row's whole key, and its partition's.
    fn keys(&mut self, at: usize) -> Result<(&[u8], &[u8])> {
        let (key, payload) = key_and_payload(self.0.get(at)?);
        Ok((key, &key[..payload.first_chunk().map_or(0, |len| u32::from_le_bytes(*len) as usize)]))
    }

    fn row<'a>(&mut self, at: usize, arena: &'a Bump) -> Result<&'a [Datum<'a>]> {
        let packed = &key_and_payload(self.0.get(at)?).1[size_of::<u32>()..];
        Ok(bumpalo::collections::Vec::from_iter_in(unpack_copy(packed, arena).take(self.1), arena)
            .into_bump_slice())
    }
}

/// Where the current row stands among all the rows.
struct Place {
    at: usize,
    partition: Range<usize>,
    peers: Range<usize>,
    /// In its partition, up to its own.
    peer_groups: usize,
}

/// One function on its way through the rows.
struct Call<'a, 't> {
    call: &'a WindowCall,
    order: &'a [OrderKey],
    env: Env<'a, 't>,
    frame: Range<usize>,
    /// Near the frame's start, and near its end.
    cursors: [Cursor<'a>; 2],
    gathered: Option<Gathered>,
    share: Share,
}

struct Gathered {
    accumulator: Accumulator,
    rows: Range<usize>,
    heap_bytes: usize,
}

impl<'a, 't> Call<'a, 't> {
    fn new(call: &'a WindowCall, order: &'a [OrderKey], rows: &'a Spool, env: Env<'a, 't>) -> Self {
        // Every call has a slot in the row, so reading it all for each would cost the square of their number.
        let mut width = 0;
        for expr in call.function.operands().iter().chain(order.iter().map(|key| &key.expr)) {
            expr.for_each_column(&mut |slot| width = width.max(slot + 1));
        }
        let cursors = [Cursor(rows.reader(), width), Cursor(rows.reader(), width)];
        Self { call, order, env, frame: 0..0, cursors, gathered: None, share: Share::default() }
    }

    fn value<'v>(&mut self, place: &Place, row: &[Datum<'v>], cx: &Context<'v>) -> Result<Datum<'v>>
    where
        'a: 'v,
    {
        let Place { at, partition, peers, peer_groups } = place;
        if matches!(self.call.function, WindowFunction::Pick { .. } | WindowFunction::Aggregate(_)) {
            self.frame = self.edge(0, place, row, cx)?..self.edge(1, place, row, cx)?;
        }
        let (first, count, number) =
            (partition.start, partition.len(), |number: usize| Datum::UInt(number as u64));
        Ok(match &self.call.function {
            WindowFunction::RowNumber => number(at - first + 1),
            WindowFunction::Rank => number(peers.start - first + 1),
            WindowFunction::DenseRank => number(*peer_groups),
            WindowFunction::PercentRank => {
                Datum::Double((peers.start - first) as f64 / (count - 1).max(1) as f64)
            }
            WindowFunction::CumeDist => Datum::Double((peers.end - first) as f64 / count as f64),
            WindowFunction::Ntile(tiles) => {
                number(tile(at - first, count, whole_number(tiles, 1, "ntile", cx)?))
            }
            WindowFunction::Shift { value, rows, otherwise, is_backward } => {
                let rows = whole_number(rows, 0, if *is_backward { "lag" } else { "lead" }, cx)?;
                let other = if *is_backward { at.checked_sub(rows) } else { at.checked_add(rows) };
                match other.filter(|other| partition.contains(other)) {
                    Some(other) => value.eval(self.cursors[0].row(other, cx.arena)?, cx)?,
                    None => otherwise.eval(row, cx)?,
                }
            }
            WindowFunction::Pick { value, number } => {
                let picked = match number {
                    Some(number) => self.frame.clone().nth(whole_number(number, 1, "nth_value", cx)? - 1),
                    None => self.frame.clone().next_back(),
                };
                match picked {
                    Some(other) => {
                        value.eval(self.cursors[usize::from(number.is_none())].row(other, cx.arena)?, cx)?
                    }
                    None => Datum::Null,
                }
            }
            WindowFunction::Aggregate(aggregate) => aggregate.finish(self.gather(aggregate)?, cx.arena)?,
        })
    }

    /// Brings the accumulator to the present frame.
    fn gather(&mut self, aggregate: &Aggregate) -> Result<&Accumulator> {
        let Self { frame, env, cursors: [leaving, entering], .. } = self;
        let mut arena = Arena::new();
        if let Some(Gathered { accumulator, rows, .. }) = &mut self.gathered
            && frame.start < rows.end
            && aggregate.args.iter().all(|arg| !arg.is_volatile())
        {
            while rows.start < frame.start
                && aggregate.retract(accumulator, leaving.row(rows.start, &arena)?, &env.context(&arena))?
            {
                rows.start += 1;
                arena.reset();
            }
        }
        self.gathered.take_if(|it| it.rows.start != frame.start || it.rows.end > frame.end.max(frame.start));
        let start =
            || Gathered { accumulator: aggregate.start(), rows: frame.start..frame.start, heap_bytes: 0 };
        let Gathered { accumulator, rows, heap_bytes } = self.gathered.get_or_insert_with(start);
        while rows.end < frame.end {
            if arena.used_bytes() > BATCH_BYTES {
                env.check_interrupt()?;
                arena.reset();
            }
            *heap_bytes +=
                aggregate.update(accumulator, entering.row(rows.end, &arena)?, &env.context(&arena))?;
            self.share.require(*heap_bytes, env.state)?;
            rows.end += 1;
        }
        Ok(accumulator)
    }

    /// On `side` 0, where the row's frame starts; on side 1, the row after its end.
    fn edge(&mut self, side: usize, place: &Place, row: &[Datum<'_>], cx: &Context<'_>) -> Result<usize> {
        let (partition, of) = (&place.partition, |range: &Range<usize>| [range.start, range.end][side]);
        Ok(match &self.call.frame[side] {
            Edge::Unbounded => of(partition),
            Edge::Peers => of(&place.peers),
            Edge::Rows { count, is_backward } => {
                let (here, count) = (place.at + side, whole_number(count, 0, "EXECUTE", cx)?);
                let there =
                    if *is_backward { here.saturating_sub(count) } else { here.saturating_add(count) };
                there.clamp(partition.start, partition.end)
            }
            Edge::Value(is_before) => {
                let OrderKey { expr: key, descending } = &self.order[0];
                let (current, mut arena) = (key.eval(row, cx)?, Arena::new());
                if current.is_null() {
                    return Ok(of(&place.peers));
                }
                for at in of(&self.frame).max(partition.start)..partition.end {
                    self.env.check_interrupt()?;
                    arena.reset();
                    let cx = self.env.context(&arena);
                    // NULLs sort first, and are within no distance of a value.
                    let passes = match key.eval(self.cursors[side].row(at, &arena)?, &cx)? {
                        Datum::Null => !descending,
                        other => is_before.is_true(&[other, current], &cx)?,
                    };
                    if !passes {
                        return Ok(at);
                    }
                }
                partition.end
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
