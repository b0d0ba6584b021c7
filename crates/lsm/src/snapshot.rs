//! Snapshots: sequence numbers whose versions flushes and compactions must keep.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use crate::SeqNo;
use crate::sync::{AtomicU64, Mutex};

/// The published sequence number, and the earlier ones that are still being read at.
///
/// A snapshot reads the number under the lock. So one that a job's [`Timeline::snapshots`] missed is at or
/// past everything in that job's input, and needs only the newest versions.
#[derive(Default)]
pub(crate) struct Timeline {
    pub published: AtomicU64,
    /// The time of the last tick, in seconds since 1970, so that taking a snapshot reads no clock.
    pub time: AtomicU64,
    /// Ascending.
    held: Mutex<VecDeque<Held>>,
}

struct Held {
    seq: SeqNo,
    holders: usize,
    since: u64,
}

impl Timeline {
    #[inline]
    pub fn published(&self) -> SeqNo {
        self.published.load(Acquire)
    }

    pub fn snapshot(self: &Arc<Self>) -> Snapshot {
        let mut held = self.held.lock();
        let seq = self.published();
        match held.back_mut() {
            Some(newest) if newest.seq == seq => newest.holders += 1,
            _ => held.push_back(Held { seq, holders: 1, since: self.time.load(Relaxed) }),
        }
        Snapshot { timeline: self.clone(), seq }
    }

    /// Ascending.
    pub fn snapshots(&self) -> Vec<SeqNo> {
        self.held.lock().iter().map(|held| held.seq).collect()
    }

    /// With how many of them, from the first, were taken by `time`.
    pub fn snapshots_and_old(&self, time: u64) -> (Vec<SeqNo>, usize) {
        let held = self.held.lock();
        (held.iter().map(|it| it.seq).collect(), held.iter().take_while(|it| it.since <= time).count())
    }

    pub fn oldest_taken_at(&self) -> Option<u64> {
        self.held.lock().front().map(|oldest| oldest.since)
    }
}

/// A moment in the database's history that can be read, in any keyspace, for as long as this is held.
///
/// It keeps old versions from being compacted away, but pins no memory and no files. Once it is
/// some seconds old, compaction moves those versions to files that only it reads.
pub struct Snapshot {
    pub(crate) timeline: Arc<Timeline>,
    seq: SeqNo,
}

impl Snapshot {
    /// The number of the last commit that the snapshot sees.
    #[inline]
    pub fn seq(&self) -> SeqNo {
        self.seq
    }
}

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        let mut held = self.timeline.held.lock();
        let at = held.partition_point(|it| it.seq < self.seq);
        held[at].holders += 1;
        Self { timeline: self.timeline.clone(), seq: self.seq }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let mut held = self.timeline.held.lock();
        let at = held.partition_point(|it| it.seq < self.seq);
        held[at].holders -= 1;
        if held[at].holders == 0 {
            held.remove(at);
        }
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Snapshot").field(&self.seq).finish()
    }
}
