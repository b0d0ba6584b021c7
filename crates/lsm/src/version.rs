//! A version: the part of a tree that the manifest holds, as an immutable list of runs and range tombstones.
//!
//! Invariant: of two runs that hold a key, the one listed first holds only newer versions of it, but for
//! those up to the other's [`jumped_seq`](crate::facts::Summary::jumped_seq).

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::SeqNo;
use crate::facts::HasFacts;
use crate::run::{Run, RunId};
use crate::table::Table;
use crate::tombstones::RangeTombstone;

#[derive(Clone, Default)]
pub(crate) struct Version {
    pub runs: Vec<Run>,
    pub tombstones: Vec<RangeTombstone>,
    /// Every write up to this number is here, and none after it.
    pub flushed_seq: SeqNo,
}

/// A file and its run.
pub(crate) type Placed<F = Table> = (RunId, Arc<F>);

/// The difference that a flush or a compaction makes. A file that is removed and added has moved or
/// been trimmed.
#[derive(Default)]
pub(crate) struct VersionEdit {
    pub removed: Vec<Placed>,
    pub added: Vec<Placed>,
    pub tombstones: Vec<RangeTombstone>,
    pub flushed_seq: SeqNo,
}

impl Version {
    /// The next version, and the tombstones that it forgets because they have nothing left to hide.
    pub fn apply(&self, edit: &VersionEdit) -> (Self, Vec<RangeTombstone>) {
        let runs = edited(&self.runs, &edit.removed, &edit.added);
        let all = self.tombstones.iter().chain(&edit.tombstones).cloned();
        let (tombstones, spent) =
            all.partition(|it| runs.iter().any(|run| it.files_under(run).next().is_some()));
        (Self { runs, tombstones, flushed_seq: self.flushed_seq.max(edit.flushed_seq) }, spent)
    }
}

pub(crate) fn edited<F: HasFacts>(
    runs: &[Run<F>],
    removed: &[Placed<F>],
    added: &[Placed<F>],
) -> Vec<Run<F>> {
    let mut changes = BTreeMap::<RunId, (Vec<_>, Vec<_>)>::new();
    removed.iter().for_each(|(id, file)| changes.entry(*id).or_default().0.push(&*file.facts().largest));
    added.iter().for_each(|(id, file)| changes.entry(*id).or_default().1.push(file.clone()));
    let edit = |run: &Run<F>| match changes.remove(&run.id) {
        Some((removed, added)) => run.edited(removed, added),
        None => Some(run.clone()),
    };
    let mut runs: Vec<_> = runs.iter().filter_map(edit).collect();
    runs.extend(changes.into_iter().filter_map(|(id, (_, added))| Run::new(id, added)));
    runs.sort_by_key(|run| run.id);
    runs
}
