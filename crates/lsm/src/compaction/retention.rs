//! Which versions survive a flush or a merge.
//!
//! The simple rule is that only a key's newest version survives. Snapshots complicate it. They cut history into
//! *stripes*, and the newest version in each stripe survives, unless a range tombstone in that stripe hides it.
//! With snapshots at 4 and 8, `pear@9 pear@7 pear@5 pear@2` keeps all but `pear@5`.
//!
//! The oldest stripe is seen by every reader. If no file outside the job can hold an older version, a deletion
//! there has nothing left to hide and goes, and a value there needs no sequence number, which compresses better
//! as zero.
//!
//! A merge may *evict* what only the oldest few snapshots see to their [history](crate::history). For deletions, their
//! stripes then count as one with the next.

use std::ops::Range;

use crate::SeqNo;
use crate::error::Result;
use crate::key::{self, Tag};
use crate::run::Run;
use crate::sync::epoch;
use crate::table::Probe;
use crate::tombstones::Fragments;

pub(crate) struct Retention<'a> {
    /// Ascending.
    snapshots: &'a [SeqNo],
    tombstones: &'a Fragments,
    /// The runs under the output.
    pub(super) older: &'a [Run],
    has_nothing_under: bool,
    /// The runs above it that may hold something older than a version up to `jumped_seq`.
    passed: &'a [Run],
    pub(super) jumped_seq: SeqNo,
    /// Every range tombstone up to this number is applied in full.
    pub(super) purged_seq: SeqNo,
    key: Vec<u8>,
    /// Of the last version of `key`, if there has been one.
    stripe: Option<usize>,
    is_under_tombstone: bool,
    /// How many snapshots, from the first, can be evicted to.
    evictable: usize,
    /// The places of the last version's readers, if they are all among those.
    evicted_to: Range<usize>,
}

impl<'a> Retention<'a> {
    /// `tombstones` are all the tree's up to `flushed_seq`, and the input lies within `bounds`.
    pub fn new(
        snapshots: &'a [SeqNo],
        tombstones: &'a Fragments,
        older: &'a [Run],
        flushed_seq: SeqNo,
        bounds: (&[u8], Option<&[u8]>),
    ) -> Self {
        Self {
            snapshots,
            tombstones,
            older,
            has_nothing_under: older.iter().all(|run| run.overlapping(bounds.0, bounds.1).is_empty()),
            passed: &[],
            jumped_seq: 0,
            purged_seq: snapshots.first().map_or(flushed_seq, |oldest| flushed_seq.min(*oldest)),
            key: Vec::new(),
            stripe: None,
            is_under_tombstone: false,
            evictable: 0,
            evicted_to: 0..0,
        }
    }

    pub fn passing(self, passed: &'a [Run], jumped_seq: SeqNo) -> Self {
        Self { passed, jumped_seq, ..self }
    }

    pub fn evicting(self, evictable: usize) -> Self {
        Self { evictable, ..self }
    }

    /// If the version just found to be seen is to leave the tree, the places of the snapshots that see it.
    #[inline]
    pub(super) fn evicted_to(&self, seq: SeqNo) -> Option<impl Iterator<Item = usize>> {
        let sees = move |place: &usize| !self.tombstones.hides(&self.key, seq, self.snapshots[*place]);
        (!self.evicted_to.is_empty()).then(|| self.evicted_to.clone().filter(sees))
    }

    /// Whether any reader sees the version. Each must be asked for, in order.
    #[inline]
    pub(super) fn is_seen(&mut self, key: &[u8], seq: SeqNo) -> bool {
        let stripe = self.snapshots.partition_point(|snapshot| *snapshot < seq);
        // Neighbours differ most often at the end.
        let is_same_key = self.key.last() == key.last() && self.key == key;
        self.evicted_to = match self.stripe.replace(stripe).filter(|_| is_same_key) {
            Some(newer) if newer == stripe => return false,
            Some(newer) if stripe < newer && newer <= self.evictable => stripe..newer,
            _ => 0..0,
        };
        self.key.clear();
        self.key.extend_from_slice(key);
        let fragment = self.tombstones.over(key);
        self.is_under_tombstone = fragment.is_some();
        fragment
            .is_none_or(|it| seq >= it.newest_at(self.snapshots.get(stripe).copied().unwrap_or(SeqNo::MAX)))
    }

    /// The tag that the version just found to be seen survives with, if it must.
    #[inline]
    pub(super) fn surviving_tag(&self, tag: Tag) -> Result<Option<Tag>> {
        let passed = if tag.seq() <= self.jumped_seq { self.passed } else { &[] };
        let is_last = self.has_nothing_under && passed.is_empty();
        Ok(match (self.stripe, tag.is_delete()) {
            (Some(stripe), true)
                if stripe <= self.evictable
                    && (is_last || !self.may_be_in(self.older.iter().chain(passed))?) =>
            {
                None
            }
            // At zero, an older range tombstone would seem to hide it.
            (Some(0), false) if is_last && !self.is_under_tombstone => Some(Tag::new(0, false)),
            _ => Some(tag),
        })
    }

    fn may_be_in(&self, runs: impl Iterator<Item = &'a Run>) -> Result<bool> {
        let (probe, guard) = (Probe::Key(key::hash(&self.key)), epoch::pin());
        for table in runs.filter_map(|run| run.file_for(&self.key)) {
            if table.may_hold(probe, &guard)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
