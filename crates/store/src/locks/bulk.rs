//! The locks of one large transaction in one index that have no record each.
//!
//! A long scan's are *swept* into ranges, which lie within its gap locks and so block no insert that those would
//! allow. The rest are *spilled* to files, key by key, and block exactly what they did before.

use std::sync::Arc;

use varve_lsm::{Db, Direction, Scratch, SeqNo};
use varve_types::Result;

use super::LockMode;
use super::ranges::Ranges;
use crate::errors;
use crate::keys::{Key, just_after};
use crate::signal::Signal;

#[derive(Default)]
pub(super) struct Bulk {
    /// By mode.
    pub swept: [Ranges; 2],
    pub spilled: Option<Arc<Spilled>>,
}

impl Bulk {
    pub fn swept_mode(&self, key: &[u8]) -> Option<LockMode> {
        LockMode::STRONGEST_FIRST.into_iter().find(|&mode| self.swept[mode as usize].covers(key))
    }

    pub fn mode(&self, key: &[u8]) -> Result<Option<LockMode>> {
        match (self.swept_mode(key), &self.spilled) {
            (swept, Some(spilled)) if swept < Some(LockMode::Exclusive) => Ok(spilled.mode(key)?.max(swept)),
            (swept, _) => Ok(swept),
        }
    }

    /// As [`Self::mode`], but reads no file, and so may be wrong in saying yes.
    pub fn may_hold(&self, key: &[u8]) -> bool {
        let may_hold = |spilled: &Arc<Spilled>| spilled.records.iter().any(|keys| keys.may_overlap(key, key));
        self.swept_mode(key).is_some() || self.spilled.as_ref().is_some_and(may_hold)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Insert,
    Exclusive,
    Shared,
}

impl Class {
    const STRONGEST_FIRST: [Self; 3] = [Self::Insert, Self::Exclusive, Self::Shared];

    fn mode(self) -> LockMode {
        if self == Self::Shared { LockMode::Shared } else { LockMode::Exclusive }
    }
}

/// A record lock, with its place in the order in which its owner took them, from one.
pub(super) struct Taken<'a> {
    pub key: &'a [u8],
    pub number: SeqNo,
    pub class: Class,
}

#[derive(Clone)]
pub(super) struct Spilled {
    /// By class, so that a weaker lock on a key never hides a stronger.
    records: [Scratch; 3],
    /// Exclusive upper bound to lower bound. The ranges neither overlap nor touch.
    gaps: Scratch,
    /// The last number of each spill. An insert's lock must outlast the undoing of a later one on its key.
    ends: Vec<SeqNo>,
}

impl Spilled {
    pub fn new(db: &Db) -> Self {
        Self { records: std::array::from_fn(|_| db.scratch()), gaps: db.scratch(), ends: Vec::new() }
    }

    /// A copy with more locks. Both lists ascend, and no number is above `end`.
    pub fn with(
        &self,
        taken: &[Taken<'_>],
        gaps: &[(Key, Key)],
        end: SeqNo,
        signal: &Signal,
    ) -> Result<Self> {
        let (mut next, is_wanted) = (self.clone(), || signal.check().is_ok());
        let failed = |error| errors::interrupted_or_engine(signal, error);
        for class in Class::STRONGEST_FIRST {
            let keys =
                taken.iter().filter(|it| it.class == class).map(|it| (it.key, it.number, Some(&[][..])));
            let stops = if class == Class::Insert { &self.ends[..] } else { &[] };
            next.records[class as usize] =
                self.records[class as usize].with(keys, stops, &is_wanted).map_err(failed)?;
        }
        next.ends.push(end);
        let (changes, number) = (self.joined(gaps).map_err(errors::engine)?, next.ends.len() as SeqNo);
        let changes = changes.iter().map(|(upper, lower)| (&upper[..], number, lower.as_deref()));
        next.gaps = self.gaps.with(changes, &[], &is_wanted).map_err(failed)?;
        Ok(next)
    }

    /// The writes that add `gaps`, each joined with those that it touches.
    fn joined(&self, gaps: &[(Key, Key)]) -> varve_lsm::Result<Vec<(Key, Option<Key>)>> {
        let mut changes = Vec::new();
        for (lower, upper) in gaps {
            let (mut lower, mut upper, from) = (lower.clone(), upper.clone(), lower);
            let mut old = self.gaps.iter(from, None, Direction::Forward);
            if let Some((last_upper, Some(last_lower))) =
                changes.pop_if(|(last, _): &mut (Key, _)| *last >= lower)
            {
                if last_upper < upper {
                    // A spilled range may end there.
                    changes.push((last_upper, None));
                } else {
                    changes.push((last_upper, Some(last_lower)));
                    continue;
                }
                lower = last_lower;
            }
            old.advance()?;
            while let Some((old_upper, old_lower)) = old.current() {
                match old_lower {
                    Some(old_lower) if old_lower > &upper[..] => break,
                    None => {}
                    Some(old_lower) => {
                        lower = lower.min(old_lower.into());
                        if old_upper >= &upper[..] {
                            upper = old_upper.into();
                            break;
                        } else if changes.last().is_none_or(|(last, _)| &last[..] < old_upper) {
                            changes.push((old_upper.into(), None));
                        }
                    }
                }
                old.advance()?;
            }
            changes.push((upper, Some(lower)));
        }
        Ok(changes)
    }

    fn mode(&self, key: &[u8]) -> Result<Option<LockMode>> {
        for class in Class::STRONGEST_FIRST {
            if self.records[class as usize].get_with(key, |_| ()).map_err(errors::engine)?.is_some() {
                return Ok(Some(class.mode()));
            }
        }
        Ok(None)
    }

    pub fn has_gap_over(&self, key: &[u8]) -> Result<bool> {
        let mut gaps = self.gaps.iter(&just_after(key), None, Direction::Forward);
        loop {
            gaps.advance().map_err(errors::engine)?;
            match gaps.current() {
                Some((_, None)) => {}
                gap => return Ok(gap.is_some_and(|(_, lower)| lower <= Some(key))),
            }
        }
    }

    pub fn first_insert(&self, lower: &[u8], upper: &[u8], direction: Direction) -> Result<Option<Key>> {
        let mut inserts = self.records[Class::Insert as usize].iter(lower, Some(upper), direction);
        inserts.advance().map_err(errors::engine)?;
        Ok(inserts.current().map(|(key, _)| key.into()))
    }

    pub fn release_inserts_after(&mut self, number: SeqNo) {
        self.records[Class::Insert as usize].truncate(number);
    }
}

#[cfg(test)]
mod tests {
    use varve_lsm::fs::MemFs;
    use varve_lsm::{Options, Tuning};

    use super::*;

    #[test]
    fn spilled_gaps_cover_what_their_parts_did() {
        let options = Options { fs: Arc::new(MemFs::new()), tuning: Tuning::tiny(), ..Options::default() };
        let db = Db::open("/data", options).unwrap();
        for seed in 0..100 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut spilled, mut expected) = (Spilled::new(&db), [false; 96]);
            for _ in 0..6 {
                let mut gaps = Ranges::default();
                for _ in 0..4 {
                    let (lower, longest) = (rng.u8(..80), rng.u8(1..16));
                    let upper = lower + rng.u8(..longest);
                    gaps.add(&[lower], &[upper]);
                    expected[usize::from(lower)..usize::from(upper)].fill(true);
                }
                spilled = spilled.with(&[], &gaps.to_vec(), 0, &Signal::default()).unwrap();
                let found: Vec<bool> = (0..96).map(|key| spilled.has_gap_over(&[key]).unwrap()).collect();
                assert_eq!(found, expected, "seed {seed}");
            }
        }
    }
}
