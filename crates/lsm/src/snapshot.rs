//! Snapshots: sequence numbers whose versions flushes and compactions must keep.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Acquire;

use parking_lot::Mutex;

use crate::SeqNo;

/// The published sequence number, and the earlier ones that are still being read at.
///
/// A snapshot reads the number under the lock. So one that a job's [`Timeline::snapshots`] missed is at or
/// past everything in that job's input, and needs only the newest versions.
#[derive(Default)]
pub(crate) struct Timeline {
    pub published: AtomicU64,
    /// Ascending, each with its number of holders.
    held: Mutex<VecDeque<(SeqNo, usize)>>,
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
            Some((newest, holders)) if *newest == seq => *holders += 1,
            _ => held.push_back((seq, 1)),
        }
        Snapshot { timeline: self.clone(), seq }
    }

    /// Ascending.
    pub fn snapshots(&self) -> Vec<SeqNo> {
        self.held.lock().iter().map(|(seq, _)| *seq).collect()
    }
}

/// A moment in the database's history that can be read, in any keyspace, for as long as this is held.
///
/// It keeps old versions from being compacted away, but pins no memory and no files.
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
        let at = held.partition_point(|(seq, _)| *seq < self.seq);
        held[at].1 += 1;
        Self { timeline: self.timeline.clone(), seq: self.seq }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let mut held = self.timeline.held.lock();
        let at = held.partition_point(|(seq, _)| *seq < self.seq);
        held[at].1 -= 1;
        if held[at].1 == 0 {
            held.remove(at);
        }
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Snapshot").field(&self.seq).finish()
    }
}
