//! GROUP BY, by hashing unless the rows come in order. Groups come out in the order in which they were first met, or under ROLLUP
//! in the order of their keys, each total after what it adds up.

use std::collections::HashMap;

use smallvec::SmallVec;
use varve_expr::Accumulator;
use varve_types::{Datum, Result, Value};

use super::operators::{HASH_ENTRY_BYTES, encode_key};
use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::Grouping;
use crate::plan::{Node, key_part};

// In a group's encoded key, what comes before each part, and after the last.
const PART: u8 = 0;
const END: u8 = 1;

struct Groups<'a> {
    grouping: &'a Grouping,
    width: usize,
    carried: &'a [usize],
    kept: &'a Arena,
    numbers: HashMap<&'a [u8], usize, foldhash::fast::RandomState>,
    /// A row for each group, and its accumulators.
    rows: Vec<Datum<'a>>,
    accumulators: Vec<Accumulator>,
    encoded: Vec<u8>,
    held_bytes: usize,
}

impl Groups<'_> {
    /// The number of the group with these leading `keys`, of which `row` may be the first.
    fn find(&mut self, keys: &[Datum<'_>], row: &[Datum<'_>]) -> usize {
        let Grouping { keys: exprs, aggregates, level_slot } = self.grouping;
        self.encoded.clear();
        for (value, (key, _)) in keys.iter().zip(exprs) {
            self.encoded.push(PART);
            key_part(key.ty, false).encode(*value, &mut self.encoded);
        }
        self.encoded.push(END);
        if let Some(&number) = self.numbers.get(&self.encoded[..]) {
            return number;
        }
        let number = self.numbers.len();
        self.numbers.insert(self.kept.alloc_slice_copy(&self.encoded), number);
        self.rows.resize((number + 1) * self.width, Datum::Null);
        let carried = self.carried.iter().filter_map(|&slot| Some((slot, *row.get(slot)?)));
        let of_keys = exprs.iter().map(|(_, slot)| *slot).zip(keys.iter().copied());
        for (slot, value) in
            carried.chain(of_keys).chain(level_slot.map(|slot| (slot, Datum::Int(keys.len() as i64))))
        {
            self.rows[number * self.width + slot] = value.copy_into(self.kept);
        }
        self.accumulators.extend(aggregates.iter().map(|(aggregate, _)| aggregate.start()));
        self.held_bytes += 2
            * (self.width * size_of::<Datum<'_>>() + aggregates.len() * size_of::<Accumulator>())
            + HASH_ENTRY_BYTES;
        number
    }

    #[inline]
    fn update(&mut self, number: usize, row: &[Datum<'_>], cx: &varve_expr::Context<'_>) -> Result<()> {
        let aggregates = &self.grouping.aggregates;
        for ((aggregate, _), accumulator) in
            aggregates.iter().zip(&mut self.accumulators[number * aggregates.len()..])
        {
            self.held_bytes += aggregate.update(accumulator, row, cx)?;
        }
        Ok(())
    }
}

pub(super) fn run(
    input: &Node,
    width: usize,
    grouping: &Grouping,
    carried: &[usize],
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let Grouping { keys, aggregates, level_slot } = grouping;
    let (kept, mut scratch, mut memory) = (Arena::new(), Arena::new(), env.state.reservation());
    let (numbers, rows, accumulators, encoded) = Default::default();
    let mut groups =
        Groups { grouping, width, carried, kept: &kept, numbers, rows, accumulators, encoded, held_bytes: 0 };
    let least_level = if level_slot.is_some() { 0 } else { keys.len() };
    produce(input, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(width) {
            if scratch.used_bytes() > BATCH_BYTES {
                scratch.reset();
            }
            let cx = env.context(&scratch);
            if keys.is_empty() && !groups.rows.is_empty() {
                groups.update(0, row, &cx)?;
            } else {
                let values =
                    keys.iter().map(|(key, _)| key.eval(row, &cx)).collect::<Result<SmallVec<[_; 4]>>>()?;
                for level in least_level..=keys.len() {
                    let number = groups.find(&values[..level], row);
                    groups.update(number, row, &cx)?;
                }
            }
            memory.resize(groups.held_bytes + kept.used_bytes())?;
        }
        Ok(true)
    })?;
    if keys.is_empty() {
        groups.find(&[], &[]);
    }

    let mut order: Vec<usize> = (0..groups.numbers.len()).collect();
    if level_slot.is_some() {
        let mut sorted: Vec<_> = groups.numbers.iter().collect();
        sorted.sort_unstable();
        order = sorted.into_iter().map(|(_, number)| *number).collect();
    }
    for numbers in order.chunks(BATCH_ROWS) {
        env.check_interrupt()?;
        scratch.reset();
        let batch = scratch.alloc_slice_fill_copy(numbers.len() * width, Datum::Null);
        for (row, &number) in batch.chunks_exact_mut(width).zip(numbers) {
            row.copy_from_slice(&groups.rows[number * width..][..width]);
            for ((aggregate, slot), accumulator) in
                aggregates.iter().zip(&groups.accumulators[number * aggregates.len()..])
            {
                row[*slot] = aggregate.finish(accumulator, &scratch)?;
            }
        }
        if !out(batch)? {
            break;
        }
    }
    Ok(())
}

/// For rows that come group by group. The keys are columns, and there is no ROLLUP.
pub(super) fn in_order(
    input: &Node,
    width: usize,
    grouping: &Grouping,
    carried: &[usize],
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let keys: Vec<_> = grouping.keys.iter().map(|(key, slot)| (*slot, key_part(key.ty, false))).collect();
    let kept_slots: Vec<usize> = keys.iter().map(|key| key.0).chain(carried.iter().copied()).collect();
    let mut group = Current { grouping, width, kept_slots, values: Vec::new(), accumulators: Vec::new() };
    let (mut key, mut group_key, mut held_bytes, mut wants_more) = (Vec::new(), Vec::new(), 0, true);
    let (mut scratch, mut memory) = (Arena::new(), env.state.reservation());
    produce(input, ALL, env, &mut |batch| {
        let mut rows = batch.chunks_exact(width);
        while wants_more && rows.len() > 0 {
            scratch.reset();
            let (cx, mut finished) = (env.context(&scratch), Vec::new());
            while scratch.used_bytes() <= BATCH_BYTES
                && let Some(row) = rows.next()
            {
                encode_key(&keys, row, &mut key);
                if key != group_key {
                    group.finish(&mut finished, &scratch)?;
                    group.start(row);
                    std::mem::swap(&mut key, &mut group_key);
                    held_bytes = 0;
                }
                for ((aggregate, _), accumulator) in grouping.aggregates.iter().zip(&mut group.accumulators) {
                    held_bytes += aggregate.update(accumulator, row, &cx)?;
                }
                memory.resize(held_bytes)?;
            }
            wants_more = finished.is_empty() || out(&finished)?;
        }
        Ok(wants_more)
    })?;
    let mut last = Vec::new();
    if wants_more {
        group.finish(&mut last, &scratch)?;
    }
    if last.is_empty() { Ok(()) } else { out(&last).map(drop) }
}

/// The group that ordered rows are being added to.
struct Current<'a> {
    grouping: &'a Grouping,
    width: usize,
    kept_slots: Vec<usize>,
    /// Those of its first row. Empty before there is one.
    values: Vec<Value>,
    accumulators: Vec<Accumulator>,
}

impl Current<'_> {
    fn start(&mut self, row: &[Datum<'_>]) {
        self.values.clear();
        self.values.extend(self.kept_slots.iter().map(|&slot| row[slot].to_value()));
        self.accumulators.clear();
        self.accumulators.extend(self.grouping.aggregates.iter().map(|(aggregate, _)| aggregate.start()));
    }

    fn finish<'r>(&self, rows: &mut Vec<Datum<'r>>, arena: &'r Arena) -> Result<()> {
        if self.values.is_empty() {
            return Ok(());
        }
        let start = rows.len();
        rows.resize(start + self.width, Datum::Null);
        for (slot, value) in self.kept_slots.iter().zip(&self.values) {
            rows[start + slot] = value.as_datum().copy_into(arena);
        }
        for ((aggregate, slot), accumulator) in self.grouping.aggregates.iter().zip(&self.accumulators) {
            rows[start + slot] = aggregate.finish(accumulator, arena)?.copy_into(arena);
        }
        Ok(())
    }
}
