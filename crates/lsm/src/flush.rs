//! Flushing: each frozen memtable becomes its tree's newest run, and the runs that were ingested beside it
//! enter the manifest.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::compaction::{Output, Retention};
use crate::engine::Engine;
use crate::error::Result;
use crate::read_waste::FLUSH_BYTES_PER_UNIT;
use crate::run::{Run, RunId};
use crate::table::Origin;
use crate::tombstones::Fragments;
use crate::tree::Tree;
use crate::version::VersionEdit;
use crate::write::{Active, Frozen};

impl Engine {
    /// Returns once every commit submitted before the call is in tables.
    pub fn flush(&self) -> Result<()> {
        self.pipeline.check()?;
        let mut writer = self.writer.lock();
        let seq = writer.log.last_seq();
        self.wait_for_flush(&mut writer, |writer| writer.flushed_seq >= seq)?;
        drop(writer);
        self.halting_on_panic("flush", || self.log.trim(seq))
    }

    /// Flushes the frozen memtables, if there are any. After a failure they stay frozen, to be tried again.
    pub fn flush_frozen(&self) -> Result<()> {
        let mut writer = self.writer.lock();
        let Some(frozen) = writer.frozen.clone() else { return Ok(()) };
        writer.flush_attempts += 1;
        drop(writer);
        let outcome = self.write_runs(&frozen);

        let mut writer = self.writer.lock();
        match &outcome {
            Ok(()) => {
                (writer.frozen, writer.flush_failure, writer.flushed_seq) = (None, None, frozen.seq);
                self.freeze_if_full(&mut writer);
                self.alarms.ring_compactors();
            }
            Err(error) => writer.flush_failure = Some((writer.flush_attempts, error.clone())),
        }
        *self.last_flush.lock() = (writer.flushed_seq, outcome.clone().err());
        drop(writer);
        self.flush_ended.notify_all();
        outcome
    }

    fn write_runs(&self, frozen: &Frozen) -> Result<()> {
        // A table holds nothing that the gate has not passed, and nothing that a crash could take from the log.
        self.pipeline.wait_for(frozen.seq)?;
        self.sync_log()?;
        self.repair_manifest()?;

        let (run, snapshots) = (RunId::flushed_at(frozen.seq), self.timeline.snapshots());
        let (mut edits, mut traffic) = (Vec::new(), Vec::new());
        for (tree, memtable) in &frozen.memtables {
            let (version, tombstones) = (tree.version(), memtable.range_tombstones.lock().clone());
            let fragments = Fragments::new(&[&version.tombstones[..], &tombstones].concat());
            let ingested = memtable.ingested.lock().clone();
            let older = [&ingested[..], &version.runs].concat();
            let retention = Retention::new(&snapshots, &fragments, &older, frozen.seq, (&[], None));
            let mut output = Output::new(self, tree, retention, tree.recipe(Origin::Flush, false), &[]);
            memtable.for_each(|key, tag, value| output.add(key, tag, value, None))?;
            let written = output.finish(0)?;
            let mut added: Vec<_> = written.tables.into_iter().map(|table| (run, table)).collect();
            for run in &ingested {
                for table in run.all_files() {
                    let has_jumped = memtable.touches(&table.facts.smallest, &table.facts.largest);
                    added.push((run.id, if has_jumped { table.clone() } else { table.jumped(0) }));
                }
            }
            edits.push((
                &**tree,
                VersionEdit { removed: Vec::new(), added, tombstones, flushed_seq: frozen.seq },
            ));
            traffic.push((tree, written.groups));
        }
        self.install(&edits, Some(frozen.seq))?;
        traffic.iter().for_each(|(tree, groups)| tree.ledger.enter_writes(0, groups));
        self.folder.counters.flushes.add(1);
        Ok(())
    }

    /// Freezes memtables that are not full, if flushing them would free files or repay readers.
    pub fn freeze_if_worthwhile(&self, is_idle: bool) {
        let options = self.options();
        let writer = self.writer.lock();
        let Active { bytes, range_deletes, ingestions, .. } = writer.active;
        drop(writer);
        let frees_files = |tree: &Arc<Tree>| {
            let contents = tree.contents();
            let tombstones = contents.memtables[0].range_tombstones.lock().clone();
            let frees = |run: &Run| {
                tombstones.iter().any(|it| it.files_under(run).any(|at| it.hides_all_of(&run.file(at).facts)))
            };
            contents.runs.iter().any(frees)
        };
        let repays_readers = |tree: &Arc<Tree>| {
            // One more run also brings the next compaction of level 0 nearer.
            let on_disk: u64 = tree.contents().runs.iter().map(Run::bytes).sum();
            let share =
                (on_disk / options.tuning.level0_runs.max(1) as u64).min(options.memtable_bytes() as u64);
            tree.read_waste.in_memtables.load(Relaxed) > (bytes as u64 + share) / FLUSH_BYTES_PER_UNIT
        };
        if (is_idle && (range_deletes + ingestions > 0 || bytes >= options.memtable_bytes() / 16))
            || self.trees().iter().any(|tree| frees_files(tree) || repays_readers(tree))
        {
            self.freeze(&mut self.writer.lock());
        }
    }
}
