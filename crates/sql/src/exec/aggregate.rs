//! GROUP BY, by hashing. Groups come out in the order in which they were first met.

use std::collections::HashMap;

use varve_expr::Accumulator;
use varve_types::{Datum, Result};

use super::operators::HASH_ENTRY_BYTES;
use super::{ALL, BATCH_BYTES, BATCH_ROWS, Consumer, Env, produce};
use crate::arena::Arena;
use crate::bind::Grouping;
use crate::plan::{Node, key_part};

pub(super) fn run(
    input: &Node,
    width: usize,
    Grouping { keys, aggregates }: &Grouping,
    carried: &[usize],
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (kept, mut scratch, mut memory) = (Arena::new(), Arena::new(), env.state.reservation());
    // A row for each group, and its accumulators.
    let mut rows: Vec<Datum<'_>> = Vec::new();
    let mut accumulators: Vec<Accumulator> = Vec::new();
    let mut groups: HashMap<&[u8], usize, foldhash::fast::RandomState> = HashMap::default();
    let group_bytes =
        2 * (width * size_of::<Datum<'_>>() + aggregates.len() * size_of::<Accumulator>()) + HASH_ENTRY_BYTES;
    let start = |accumulators: &mut Vec<_>| accumulators.extend(aggregates.iter().map(|(it, _)| it.start()));
    let (mut encoded, mut held_bytes) = (Vec::new(), 0);

    produce(input, ALL, env, &mut |batch| {
        for row in batch.chunks_exact(width) {
            if scratch.used_bytes() > BATCH_BYTES {
                scratch.reset();
            }
            let cx = env.context(&scratch);
            let mut group = 0;
            if !keys.is_empty() || rows.is_empty() {
                encoded.clear();
                let mut values = smallvec::SmallVec::<[Datum<'_>; 4]>::new();
                for (key, _) in keys {
                    values.push(key.eval(row, &cx)?);
                    key_part(key, false).encode(values[values.len() - 1], &mut encoded);
                }
                group = groups.get(&encoded[..]).copied().unwrap_or(groups.len());
                if group == groups.len() {
                    groups.insert(kept.alloc_slice_copy(&encoded), group);
                    rows.resize((group + 1) * width, Datum::Null);
                    let of_keys = keys.iter().map(|(_, slot)| *slot).zip(values);
                    for (slot, value) in carried.iter().map(|&slot| (slot, row[slot])).chain(of_keys) {
                        rows[group * width + slot] = value.copy_into(&kept);
                    }
                    start(&mut accumulators);
                    held_bytes += group_bytes;
                }
            }
            for ((aggregate, _), accumulator) in
                aggregates.iter().zip(&mut accumulators[group * aggregates.len()..])
            {
                held_bytes += aggregate.update(accumulator, row, &cx)?;
            }
            memory.resize(held_bytes + kept.used_bytes())?;
        }
        Ok(true)
    })?;
    if keys.is_empty() && rows.is_empty() {
        rows.resize(width, Datum::Null);
        start(&mut accumulators);
    }

    let mut accumulators = accumulators.iter();
    for batch in rows.chunks(BATCH_ROWS * width) {
        env.check_interrupt()?;
        scratch.reset();
        let batch = scratch.alloc_slice_copy(batch);
        for row in batch.chunks_exact_mut(width) {
            for ((aggregate, slot), accumulator) in aggregates.iter().zip(&mut accumulators) {
                row[*slot] = aggregate.finish(accumulator, &scratch)?;
            }
        }
        if !out(batch)? {
            break;
        }
    }
    Ok(())
}
