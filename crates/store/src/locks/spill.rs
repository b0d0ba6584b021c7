//! Moves a transaction's locks from memory to files. Each is in its file before it leaves its record, so nobody
//! finds it free in between.

use varve_lsm::{Db, SeqNo};
use varve_types::Result;

use super::Locker;
use super::bulk::{Spilled, Taken};
use super::locker::KEYS_AT_ONCE;

impl Locker {
    /// What [`Self::spill`] would free.
    #[inline]
    pub fn spillable_bytes(&self) -> usize {
        self.held.spillable_bytes
    }

    #[inline]
    pub fn has_spilled(&self) -> bool {
        self.held.spilled_keys > 0
    }

    /// No lock that has been taken so far can be lowered afterwards. After an error all are still held.
    pub fn spill(&mut self, db: &Db) -> Result<()> {
        let (end, held) = (self.mark() as SeqNo, &mut self.held);
        let mut by_space: Vec<Vec<(&[u8], SeqNo)>> = vec![Vec::new(); held.spaces.len()];
        for (number, (place, key)) in (held.spilled_keys as SeqNo + 1..).zip(&held.keys) {
            by_space[*place].push((key, number));
        }
        let mut written = Vec::new();
        for (place, (used, keys)) in held.spaces.iter().zip(&mut by_space).enumerate() {
            if !used.space.is_of_index {
                continue;
            }
            keys.sort_unstable_by(|a, b| a.0.cmp(b.0).then(b.1.cmp(&a.1)));
            keys.dedup_by_key(|(key, _)| *key);
            let mut taken = Vec::with_capacity(keys.len());
            for keys in keys.chunks(KEYS_AT_ONCE) {
                let locks = used.space.lock();
                for &(key, number) in keys {
                    taken.extend(locks.classes_of(held.owner, key).iter().map(|&class| Taken {
                        key,
                        number,
                        class,
                    }));
                }
            }
            let locks = used.space.lock();
            let (gaps, earlier) =
                (locks.gaps_of(held.owner), locks.bulk_of(held.owner).and_then(|bulk| bulk.spilled.clone()));
            drop(locks);
            if !(taken.is_empty() && gaps.is_empty()) {
                let earlier = earlier.unwrap_or_else(|| Spilled::new(db).into());
                written.push((place, earlier.with(&taken, &gaps, end, &self.signal)?));
            }
        }
        for (place, spilled) in written {
            let used = &mut held.spaces[place];
            used.has_bulk = true;
            let mut locks = used.space.lock();
            let _freed = (locks.set_spilled(held.owner, spilled), locks.forget_gaps(held.owner));
            drop(locks);
            for keys in by_space[place].chunks(KEYS_AT_ONCE) {
                let mut locks = used.space.lock();
                keys.iter().for_each(|(key, _)| locks.forget_record(held.owner, key));
            }
        }
        // Those that stay take the last numbers. They are no inserts, so their numbers mean nothing.
        held.keys.retain(|(place, _)| !held.spaces[*place].space.is_of_index);
        held.keys.shrink_to_fit();
        (held.spilled_keys, held.spillable_bytes) = (end as usize - held.keys.len(), 0);
        Ok(())
    }

    pub(super) fn release_spilled_inserts_since(&self, mark: usize) {
        let owner = self.held.owner;
        for used in self.held.spaces.iter().filter(|used| used.has_bulk) {
            let mut locks = used.space.lock();
            let Some(mut spilled) = locks.bulk_of(owner).and_then(|bulk| bulk.spilled.as_deref().cloned())
            else {
                continue;
            };
            spilled.release_inserts_after(mark as SeqNo);
            let _freed = locks.set_spilled(owner, spilled);
            locks.review_implied(owner);
            drop(locks);
        }
    }
}
