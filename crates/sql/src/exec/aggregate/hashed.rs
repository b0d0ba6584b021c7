//! Groups rows that come in any order.
//!
//! Groups are kept in memory while there is room. After that, the rows of any other group are sorted by key on disk,
//! grouped in that order, and the groups sorted back to where they belong. A thread that gives parts does not go on
//! so: it gives what it has and starts again.

use smallvec::SmallVec;
use varve_types::key::KeyPart;
use varve_types::{Datum, Result};

use super::groups::Groups;
use super::{Form, Grouper, Layout};
use crate::arena::Arena;
use crate::exec::key_table::KeyTable;
use crate::exec::sieve::scramble;
use crate::exec::spill::{Sorter, pack, unpack};
use crate::exec::{BATCH_BYTES, Consumer, Env};

// In a group's encoded key, what comes before each part, and after the last.
const PART: u8 = 0;
const END: u8 = 1;

const RECENT_GROUPS: usize = 256;
/// After this many rows, it pays to remember recent groups.
const ROWS_BEFORE_REMEMBERING: u64 = 256;

pub(super) struct Hashed<'p> {
    layout: Layout<'p>,
    gives: Form,
    keys: Vec<(usize, KeyPart)>,
    groups: Groups<'p>,
    numbers: KeyTable,
    /// Some groups by the [`short_form`] of their keys, which is quicker to make than a collation's sort key.
    recent: Vec<(u128, usize)>,
    encoded: Vec<u8>,
    row_count: u64,
    /// A payload is the row's place in their order, how many keys it is grouped by, those keys, and the row or part.
    overflow: Sorter,
}

impl<'p> Grouper<'p> for Hashed<'p> {
    fn new(layout: Layout<'p>, gives: Form) -> Self {
        let (keys, groups) = (layout.key_parts(), Groups::new(layout));
        let (numbers, recent, encoded, overflow) = Default::default();
        Self { layout, gives, keys, groups, numbers, recent, encoded, row_count: 0, overflow }
    }

    fn push(
        &mut self,
        values: &[Datum<'_>],
        form: Form,
        env: Env<'_, '_>,
        out: Consumer<'_>,
    ) -> Result<bool> {
        let (grouping, batch, mut arena) =
            (self.layout.grouping, self.layout.batch(values, form), Arena::new());
        let is_rollup = grouping.level_slot.is_some();
        if self.row_count >= ROWS_BEFORE_REMEMBERING && !is_rollup {
            self.recent.resize(RECENT_GROUPS, (0, 0));
        }
        // Those of the latest rows, which are added together.
        let mut numbers = Vec::with_capacity(batch.rows().len());
        for (at, row) in batch.rows().enumerate() {
            if arena.used_bytes() > BATCH_BYTES {
                arena.reset();
            }
            let (cx, mut keys) = (env.context(&arena), SmallVec::<[_; 8]>::new());
            for (key, slot) in &grouping.keys {
                keys.push(if form == Form::Parts { row[*slot] } else { key.eval(row, &cx)? });
            }
            self.row_count += 1;
            for level in if is_rollup { 0 } else { keys.len() }..=keys.len() {
                match self.find(&keys[..level], row, env) {
                    Some(number) if is_rollup => {
                        self.groups.update(&[number], self.layout.batch(row, form), form, env)?
                    }
                    Some(number) => numbers.push(number),
                    None => {
                        let earlier = &values[(at - numbers.len()) * batch.width..at * batch.width];
                        self.groups.update(&numbers, self.layout.batch(earlier, form), form, env)?;
                        numbers.clear();
                        let counts = [Datum::UInt(self.row_count), Datum::Int(level as i64)];
                        let payload = [&counts, &keys[..level], row];
                        self.overflow
                            .push(&self.encoded, env, |out| payload.iter().for_each(|it| pack(it, out)))?;
                    }
                }
            }
        }
        let latest = &values[values.len() - numbers.len() * batch.width..];
        self.groups.update(&numbers, self.layout.batch(latest, form), form, env)?;
        match self.gives == Form::Parts && !self.groups.has_room(env) {
            true => std::mem::replace(self, Self::new(self.layout, self.gives)).finish(env, out),
            false => Ok(true),
        }
    }

    fn finish(self, env: Env<'_, '_>, out: Consumer<'_>) -> Result<bool> {
        let Self { layout, gives, mut groups, numbers, overflow, .. } = self;
        let mut late = Sorter::default();
        if layout.grouping.level_slot.is_none() {
            if !groups.give(0..groups.len(), gives, env, out)? {
                return Ok(false);
            }
        } else if overflow.is_empty() {
            let mut order: Vec<usize> = (0..groups.len()).collect();
            order.sort_unstable_by_key(|&number| numbers.key(number));
            return groups.give(order.into_iter(), gives, env, out);
        } else {
            let mut next = 0..;
            groups.give(0..groups.len(), gives, env, &mut |batch| {
                let mut rows = batch.chunks_exact(layout.width).zip(&mut next);
                rows.try_for_each(|(row, number)| late.push_row(numbers.key(number), row, env)).map(|()| true)
            })?;
        }
        if overflow.is_empty() {
            return Ok(true);
        }
        drop((groups, numbers));
        group_sorted(layout, gives, overflow, &mut late, env)?;
        late.give(env, out)
    }
}

impl Hashed<'_> {
    /// The group with these leading `keys`, of which `row` may be the first. `None`, with its key in `self.encoded`,
    /// if it is new and there is no room.
    #[inline]
    fn find(&mut self, keys: &[Datum<'_>], row: &[Datum<'_>], env: Env<'_, '_>) -> Option<usize> {
        let short = if self.recent.is_empty() { None } else { short_form(keys) };
        let short = short.map(|it| (it, scramble(it as u64 ^ (it >> 64) as u64) as usize % RECENT_GROUPS));
        if let Some((short, place)) = short
            && self.recent[place].0 == short
        {
            return Some(self.recent[place].1);
        }
        let number = self.find_by_key(keys, row, env)?;
        short.into_iter().for_each(|(short, place)| self.recent[place] = (short, number));
        Some(number)
    }

    fn find_by_key(&mut self, keys: &[Datum<'_>], row: &[Datum<'_>], env: Env<'_, '_>) -> Option<usize> {
        self.encoded.clear();
        for (value, (_, part)) in keys.iter().zip(&self.keys) {
            self.encoded.push(PART);
            part.encode(*value, &mut self.encoded);
        }
        self.encoded.push(END);
        self.numbers.find(&self.encoded).or_else(|| {
            self.groups.other_bytes = self.numbers.size_bytes() + self.encoded.len();
            let has_room = self.groups.has_room(env) && !self.numbers.is_full();
            has_room.then(|| {
                self.groups.add(keys.iter().copied(), row);
                self.numbers.add(&self.encoded)
            })
        })
    }
}

/// A number, never zero, that only these very values give, if they are small enough.
#[inline]
fn short_form(keys: &[Datum<'_>]) -> Option<u128> {
    let mut word = 1u128;
    let mut append = |value: u64, bits: u32| {
        (word.leading_zeros() >= bits).then(|| word = word << bits | u128::from(value))
    };
    for key in keys {
        // Each column has one kind of value, so a value's length is all that need be told.
        match *key {
            Datum::Bytes(bytes) if bytes.len() < 15 => {
                bytes.iter().try_for_each(|&byte| append(byte.into(), 8))?;
                append(bytes.len() as u64, 4)?;
            }
            Datum::Null => append(15, 4)?,
            Datum::Int(value) => append(u64::from(u32::try_from(value).ok()?) << 4, 36)?,
            Datum::UInt(value) | Datum::Member(_, value) => {
                append(u64::from(u32::try_from(value).ok()?) << 4, 36)?
            }
            Datum::Temporal(value) => append(value.packed as u64, 64).and_then(|()| append(0, 4))?,
            _ => return None,
        }
    }
    Some(word)
}

/// Groups what overflowed, and adds each group to `late` by where it belongs.
#[cold]
fn group_sorted(
    layout: Layout<'_>,
    gives: Form,
    overflow: Sorter,
    late: &mut Sorter,
    env: Env<'_, '_>,
) -> Result<()> {
    let (mut sorted, mut groups, mut arena) = (overflow.finish(env)?, Groups::new(layout), Arena::new());
    let (mut group_key, mut place) = (Vec::new(), Vec::new());
    loop {
        let record = sorted.next(env)?;
        if record.is_none_or(|(key, _)| key != group_key) {
            groups.give(0..groups.len(), gives, env, &mut |row| {
                late.push_row(&place, row, env).map(|()| true)
            })?;
        }
        let Some((key, payload)) = record else { return Ok(()) };
        arena.reset();
        let values: SmallVec<[_; 32]> = unpack(payload, &arena).collect();
        let [Datum::UInt(row_count), Datum::Int(level), ref rest @ ..] = values[..] else {
            unreachable!("it was packed so")
        };
        let (keys, row) = rest.split_at(level as usize);
        if groups.len() == 0 {
            groups.add(keys.iter().copied(), row);
            key.clone_into(&mut group_key);
            place = if layout.grouping.level_slot.is_some() {
                key.to_vec()
            } else {
                row_count.to_be_bytes().into()
            };
        }
        let form = if row.len() == layout.width { Form::Rows } else { Form::Parts };
        groups.update(&[0], layout.batch(row, form), form, env)?;
    }
}
