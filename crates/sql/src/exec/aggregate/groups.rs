//! Numbered groups in memory: the first row of each, and its accumulators.
//!
//! The values that a DISTINCT aggregate has met can outgrow memory within one group. New ones are then sorted on
//! disk instead, and added, once each, when the groups are given.

use smallvec::SmallVec;
use varve_expr::{Accumulator, Batch};
use varve_types::{Datum, Result};

use super::{Form, Layout, PART_VALUES};
use crate::arena::Arena;
use crate::exec::spill::{Share, Sorter, unpack};
use crate::exec::{BATCH_BYTES, BATCH_ROWS, Consumer, Env};

/// Fewer rows are not worth taking column by column.
const LEAST_BATCH_ROWS: usize = 8;

pub(super) struct Groups<'p> {
    layout: Layout<'p>,
    /// For each group, packed: its carried values, and its keys as far as it has them.
    firsts: Vec<u8>,
    ends: Vec<usize>,
    /// Group by group.
    accumulators: Vec<Accumulator>,
    /// What the accumulators hold besides themselves.
    heap_bytes: usize,
    /// What the operator holds for the groups elsewhere.
    pub other_bytes: usize,
    share: Share,
    /// Its size when its share first refused it.
    full_bytes: Option<usize>,
    /// By an accumulator's place and a value's key: the value.
    deferred: Sorter,
}

impl<'p> Groups<'p> {
    pub fn new(layout: Layout<'p>) -> Self {
        let (firsts, ends, accumulators, share, deferred) = Default::default();
        Self {
            layout,
            firsts,
            ends,
            accumulators,
            heap_bytes: 0,
            other_bytes: 0,
            share,
            full_bytes: None,
            deferred,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    fn size_bytes(&self) -> usize {
        let lists = size_of_val(&self.ends[..]) + size_of_val(&self.accumulators[..]);
        self.firsts.len() + lists + self.heap_bytes + self.other_bytes
    }

    /// Once false, it stays so.
    #[inline]
    pub fn has_room(&mut self, env: Env<'_, '_>) -> bool {
        if self.full_bytes.is_none() && !self.share.allows(self.size_bytes(), env.state) {
            self.full_bytes = Some(self.size_bytes());
        }
        self.full_bytes.is_none()
    }

    /// Starts a group with these leading `keys`. An empty `row` is one of NULLs.
    #[inline]
    pub fn add<'v>(&mut self, keys: impl Iterator<Item = Datum<'v>>, row: &[Datum<'_>]) -> usize {
        let Layout { grouping, carried, .. } = self.layout;
        carried.iter().for_each(|&slot| row.get(slot).unwrap_or(&Datum::Null).pack(&mut self.firsts));
        keys.for_each(|key| key.pack(&mut self.firsts));
        self.ends.push(self.firsts.len());
        self.accumulators.extend(grouping.aggregates.iter().map(|(aggregate, _)| aggregate.start()));
        self.ends.len() - 1
    }

    /// Adds each row or part to the group with its number.
    pub fn update(
        &mut self,
        numbers: &[usize],
        batch: Batch<'_>,
        form: Form,
        env: Env<'_, '_>,
    ) -> Result<()> {
        let (aggregates, mut arena) = (&self.layout.grouping.aggregates, Arena::new());
        let mut by_row: SmallVec<[usize; 16]> = (0..aggregates.len()).collect();
        if form == Form::Rows && numbers.len() >= LEAST_BATCH_ROWS {
            let places: Vec<usize> = numbers.iter().map(|number| number * aggregates.len()).collect();
            by_row.clear();
            for (at, (aggregate, _)) in aggregates.iter().enumerate() {
                if !aggregate.update_all(
                    &mut self.accumulators[at..],
                    &places,
                    batch,
                    &env.context(&arena),
                )? {
                    by_row.push(at);
                }
                arena.reset();
            }
        }
        for (number, row) in numbers.iter().zip(batch.rows()).filter(|_| !by_row.is_empty()) {
            if arena.used_bytes() > BATCH_BYTES {
                arena.reset();
            }
            let (cx, heap_before) = (env.context(&arena), self.heap_bytes);
            for &at in &by_row {
                let (aggregate, place) = (&aggregates[at].0, number * aggregates.len() + at);
                let accumulator = &mut self.accumulators[place];
                if form == Form::Parts {
                    let part = &row[self.layout.width + at * PART_VALUES..];
                    self.heap_bytes += aggregate.add_part(accumulator, [part[0], part[1]], &cx)?;
                } else if self.full_bytes.is_some() && aggregate.can_defer(accumulator) {
                    let mut key = Vec::new();
                    if let Some(value) = aggregate.unseen(accumulator, &mut key, row, &cx)? {
                        key.splice(..0, place.to_be_bytes());
                        self.deferred.push_row(&key, &[value], env)?;
                    }
                } else {
                    self.heap_bytes += aggregate.update(accumulator, row, &cx)?;
                }
            }
            // A MIN or a MAX still grows a little when there is no room. Only what goes on growing can fail.
            if self.heap_bytes > heap_before
                && !self.has_room(env)
                && self.full_bytes.is_some_and(|full| self.size_bytes() > full + full / 4 + BATCH_BYTES)
            {
                self.share.require(self.size_bytes(), env.state)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn add_deferred(&mut self, env: Env<'_, '_>) -> Result<()> {
        let (aggregates, mut arena) = (&self.layout.grouping.aggregates, Arena::new());
        let (mut sorted, mut last_key) = (std::mem::take(&mut self.deferred).finish(env)?, Vec::new());
        while let Some((key, mut value)) = sorted.next(env)? {
            if let Some(place) =
                key.first_chunk().filter(|_| key != last_key).map(|it| usize::from_be_bytes(*it))
            {
                key.clone_into(&mut last_key);
                arena.reset();
                let (aggregate, value) =
                    (&aggregates[place % aggregates.len()].0, Datum::unpack(&mut value, &arena));
                aggregate.add(&mut self.accumulators[place], value, &env.context(&arena))?;
            }
        }
        Ok(())
    }

    /// Gives the groups with these numbers, and then forgets them all. Says whether `out` wants more.
    pub fn give(
        &mut self,
        numbers: impl ExactSizeIterator<Item = usize>,
        form: Form,
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<bool> {
        if !self.deferred.is_empty() {
            self.add_deferred(env)?;
        }
        let (mut numbers, mut arena, width) = (numbers, Arena::new(), self.layout.width_of(form));
        while numbers.len() > 0 {
            env.check_interrupt()?;
            arena.reset();
            let mut rows = Vec::with_capacity(numbers.len().min(BATCH_ROWS) * width);
            while rows.len() < BATCH_ROWS * width
                && arena.used_bytes() <= BATCH_BYTES
                && let Some(number) = numbers.next()
            {
                let start = rows.len();
                rows.resize(start + width, Datum::Null);
                self.fill(number, &mut rows[start..], form, &arena)?;
            }
            if !out(&rows)? {
                return Ok(false);
            }
        }
        self.firsts.clear();
        self.ends.clear();
        self.accumulators.clear();
        (self.heap_bytes, self.other_bytes, self.full_bytes) = (0, 0, None);
        Ok(true)
    }

    #[inline]
    fn fill<'a>(&'a self, number: usize, row: &mut [Datum<'a>], form: Form, arena: &'a Arena) -> Result<()> {
        let Layout { grouping, carried, width } = self.layout;
        let first =
            &self.firsts[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]];
        let (slots, mut filled) = (carried.iter().chain(grouping.keys.iter().map(|(_, slot)| slot)), 0);
        for (&slot, value) in slots.zip(unpack(first, arena)) {
            (row[slot], filled) = (value, filled + 1);
        }
        if let Some(slot) = grouping.level_slot {
            row[slot] = Datum::Int((filled - carried.len()) as i64);
        }
        let accumulators = &self.accumulators[number * grouping.aggregates.len()..];
        for (at, ((aggregate, slot), accumulator)) in grouping.aggregates.iter().zip(accumulators).enumerate()
        {
            match form {
                Form::Rows => row[*slot] = aggregate.finish(accumulator, arena)?,
                Form::Parts => row[width + at * PART_VALUES..][..PART_VALUES]
                    .copy_from_slice(&aggregate.part(accumulator, arena)),
            }
        }
        Ok(())
    }
}
