//! DISTINCT, INTERSECT and EXCEPT. Removing duplicates is EXCEPT with nothing on the right.
//!
//! Keys are counted in memory while there is room. After that, rows with any other key are sorted by it, settled
//! key by key, and given last, in the order in which they came.

use varve_types::key::KeyPart;
use varve_types::{Datum, Result};

use super::key_table::KeyTable;
use super::operators::{encode_key, select_rows};
use super::spill::{Share, Sorter, pack};
use super::{ALL, Consumer, Env, produce};
use crate::plan::Node;

#[derive(Clone, Copy, Default)]
pub(super) struct Rule {
    /// INTERSECT, and otherwise EXCEPT.
    pub keeps_common: bool,
    /// A row on the right cancels just one.
    pub all: bool,
}

impl Rule {
    /// Whether a left row goes on, when `count` right rows with its key are unspent.
    #[inline]
    fn keeps(self, count: &mut u64) -> bool {
        let is_common = *count > 0;
        // Without ALL, a row's repeats are left out.
        *count = if self.all { count.saturating_sub(1) } else { (!self.keeps_common).into() };
        is_common == self.keeps_common
    }
}

#[derive(Default)]
struct Counts {
    keys: KeyTable,
    counts: Vec<u64>,
    share: Share,
    /// The payload of a right row is empty. That of a left row is its place in their order, and the row.
    overflow: Sorter,
}

impl Counts {
    /// `None` if the key is new and there is no room for it.
    #[inline]
    fn of(&mut self, key: &[u8], env: Env<'_, '_>) -> Option<&mut u64> {
        if let Some(number) = self.keys.find(key) {
            return Some(&mut self.counts[number]);
        }
        let bytes = self.keys.size_bytes() + size_of_val(&self.counts[..]) + key.len();
        if !self.overflow.is_empty() || self.keys.is_full() || !self.share.allows(bytes, env.state) {
            return None;
        }
        self.counts.push(0);
        Some(&mut self.counts[self.keys.add(key)])
    }
}

pub(super) fn run(
    (left, right): (&Node, Option<&Node>),
    width: usize,
    keys: &[(usize, KeyPart)],
    rule: Rule,
    env: Env<'_, '_>,
    out: Consumer<'_>,
) -> Result<()> {
    let (mut counts, mut key) = (Counts::default(), Vec::new());
    if let Some(right) = right {
        produce(right, ALL, env, &mut |batch| {
            for row in batch.chunks_exact(width) {
                encode_key(keys, row, &mut key);
                match counts.of(&key, env) {
                    Some(count) => *count += 1,
                    None => counts.overflow.push(&key, env, |_| {})?,
                }
            }
            Ok(true)
        })?;
    }
    let (mut place, mut wants_more) = (0u64, true);
    let mut keep = |row: &[Datum<'_>]| {
        encode_key(keys, row, &mut key);
        if let Some(count) = counts.of(&key, env) {
            return Ok(rule.keeps(count));
        }
        place += 1;
        let payload = |out: &mut Vec<u8>| {
            out.extend_from_slice(&place.to_be_bytes());
            pack(row, out);
        };
        counts.overflow.push(&key, env, payload).map(|()| false)
    };
    produce(left, ALL, env, &mut |batch| {
        wants_more = select_rows(batch, width, &mut keep, out)?;
        Ok(wants_more)
    })?;
    let overflow = std::mem::take(&mut counts).overflow;
    if wants_more && place > 0 { settle(overflow, rule, env)?.give(env, out).map(drop) } else { Ok(()) }
}

/// The left rows that go on, by their places.
#[cold]
fn settle(overflow: Sorter, rule: Rule, env: Env<'_, '_>) -> Result<Sorter> {
    let (mut sorted, mut kept) = (overflow.finish(env)?, Sorter::default());
    let (mut last_key, mut count) = (Vec::new(), 0);
    while let Some((key, payload)) = sorted.next(env)? {
        if key != last_key {
            key.clone_into(&mut last_key);
            count = 0;
        }
        match payload.split_at_checked(size_of::<u64>()) {
            None => count += 1,
            Some((place, row)) if rule.keeps(&mut count) => {
                kept.push(place, env, |out| out.extend_from_slice(row))?
            }
            Some(_) => {}
        }
    }
    Ok(kept)
}
