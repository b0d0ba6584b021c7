//! History: versions that only old snapshots see, kept apart from the tree so that no other reader meets them.
//!
//! A merge *evicts* such a version to each of those snapshots' own runs, which no manifest names and which go when
//! the snapshot does. A view at the snapshot reads them with the tree, and the highest sequence number wins. That is
//! right because what is evicted is the very version that the snapshot sees: the tree may forget what came after it.

use std::sync::Arc;

use crate::SeqNo;
use crate::engine::Engine;
use crate::run::{Run, RunId};
use crate::table::Table;
use crate::tree::Contents;

/// Each has its own copy of a version that several see, so only this many of the oldest have any.
const MAX_SNAPSHOTS: usize = 8;
/// Nothing more is evicted for a snapshot that has this many, since its own reads cross them all.
const MAX_RUNS: usize = 256;

/// What has been evicted from one tree, by snapshot.
#[derive(Clone, Default)]
pub(crate) struct History(Vec<(SeqNo, Vec<Run>)>);

impl History {
    #[inline]
    fn runs_of(&self, snapshot: SeqNo) -> &[Run] {
        self.0.iter().find(|(seq, _)| *seq == snapshot).map_or(&[], |(_, runs)| runs)
    }

    /// How many of `old_snapshots`, from the first, can be evicted to.
    pub fn takers(&self, old_snapshots: &[SeqNo]) -> usize {
        old_snapshots
            .iter()
            .take(MAX_SNAPSHOTS)
            .take_while(|&&seq| self.runs_of(seq).len() < MAX_RUNS)
            .count()
    }

    pub fn add(&mut self, snapshot: SeqNo, table: Arc<Table>) {
        let at = self.0.iter().position(|(seq, _)| *seq == snapshot).unwrap_or_else(|| {
            self.0.push((snapshot, Vec::new()));
            self.0.len() - 1
        });
        let (runs, facts) = (&mut self.0[at].1, &table.facts);
        match runs.iter_mut().find(|run| run.touching(&facts.smallest, &facts.largest).is_empty()) {
            Some(run) => *run = run.edited(Vec::new(), vec![table]).expect("it has gained a file"),
            None => runs.extend(Run::new(RunId::level(0), vec![table])),
        }
    }

    fn bytes(&self) -> u64 {
        let sizes = self.0.iter().flat_map(|(_, runs)| runs).map(|run| run.summary().size);
        sizes.map(|size| size.bytes + size.value_bytes).sum()
    }
}

impl Contents {
    /// All that a reader at a snapshot consults.
    #[inline]
    pub fn with_history(self: Arc<Self>, snapshot: SeqNo) -> Arc<Self> {
        let evicted = self.history.runs_of(snapshot);
        if evicted.is_empty() {
            return self;
        }
        let jumped_seq = evicted.iter().map(|run| run.summary().jumped_seq).fold(self.jumped_seq, SeqNo::max);
        Arc::new(Self { runs: [&self.runs, evicted].concat(), jumped_seq, ..Self::clone(&self) })
    }

    /// About how much is on disk only for the sake of `snapshots`, which ascend.
    pub fn pinned_bytes(&self, snapshots: &[SeqNo]) -> u64 {
        let Some(&oldest) = snapshots.first() else { return self.history.bytes() };
        let mut bytes = self.history.bytes();
        for run in &self.version.runs {
            let mut dropped: Vec<usize> = Vec::new();
            for tombstone in self.version.tombstones.iter().filter(|tombstone| oldest < tombstone.seq) {
                dropped.extend(
                    tombstone.files_under(run).filter(|&at| tombstone.hides_all_of(&run.file(at).facts)),
                );
            }
            dropped.sort_unstable();
            dropped.dedup();
            let bytes_of = |at: usize| run.file(at).facts.summary.size.bytes;
            bytes += dropped.iter().map(|&at| bytes_of(at)).sum::<u64>();
            for at in run.matching(0..run.len(), |files| files.old_versions > 0 && oldest < files.max_seq) {
                let summary = &run.file(at).facts.summary;
                let share = summary.old_versions as f64 / summary.size.entries as f64;
                bytes +=
                    if dropped.binary_search(&at).is_ok() { 0 } else { (bytes_of(at) as f64 * share) as u64 };
            }
        }
        bytes
    }
}

impl Engine {
    /// Frees the history of snapshots that have been dropped.
    pub fn forget_history(&self) {
        for tree in self.trees() {
            // A snapshot is held before anything is evicted to it.
            let (known, held) = (tree.contents(), self.timeline.snapshots());
            let gone: Vec<_> =
                known.history.0.iter().map(|(seq, _)| *seq).filter(|seq| !held.contains(seq)).collect();
            if !gone.is_empty() {
                tree.update(|contents| contents.history.0.retain(|(seq, _)| !gone.contains(seq)));
            }
        }
    }
}
