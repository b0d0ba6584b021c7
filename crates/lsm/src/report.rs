//! Gathers [`Stats`]. It takes time in proportion to the runs, and to the files that snapshots pin.

use std::ops::Range;
use std::time::Duration;

use crate::compaction::pickers::space_amplification;
use crate::engine::Engine;
use crate::run::Run;
use crate::stats::*;
use crate::tree::Tree;

impl Engine {
    pub fn stats(&self) -> Stats {
        let (counters, cache) = (&self.folder.counters, &self.folder.cache);
        let keyspaces: Vec<_> = self.trees().iter().map(|tree| self.keyspace_stats(tree)).collect();
        let mut traffic = Traffic::default();
        keyspaces.iter().for_each(|keyspace| traffic += &keyspace.traffic);
        let (log_first_seq, log_bytes) = self.log.extent(0);
        let (flushed_seq, flush_error) = self.last_flush.lock().clone();
        let snapshots = self.timeline.snapshots();
        let age = self.timeline.oldest_taken_at().map_or(0, |time| self.folder.now().saturating_sub(time));
        let stall = |cause| Stall {
            cause,
            commits: counters.stalled_commits[cause as usize].get(),
            time: Duration::from_micros(counters.stalled_micros[cause as usize].get()),
        };
        Stats {
            published_seq: self.timeline.published(),
            flushed_seq,
            log_first_seq,
            table_bytes: keyspaces.iter().map(|keyspace| keyspace.size.bytes).sum(),
            log_bytes,
            snapshots: snapshots.len() as u64,
            oldest_snapshot_age: Duration::from_secs(age),
            oldest_snapshot_lag: snapshots
                .iter()
                .min()
                .map_or(0, |&oldest| self.timeline.published().saturating_sub(oldest)),
            snapshot_bytes: self.trees().iter().map(|tree| tree.contents().pinned_bytes(&snapshots)).sum(),
            cache_bytes: cache.used_bytes() as u64,
            index_bytes: cache.pages.used_bytes() as u64,
            reserved_bytes: cache.reserved_bytes() as u64,
            commits: counters.commits.get(),
            commit_bytes: counters.commit_bytes.get(),
            log_written_bytes: counters.log_written_bytes.get(),
            log_syncs: counters.log_syncs.get(),
            cache_hits: counters.cache_hits.get(),
            cache_misses: counters.cache_misses.get(),
            flushes: counters.flushes.get(),
            flush_bytes: traffic.flush_bytes,
            compactions: counters.compactions.get(),
            compaction_read_bytes: traffic.compaction_read_bytes,
            compaction_bytes: traffic.compaction_bytes,
            compaction_paused: Duration::from_micros(counters.paced_micros.get()),
            files_moved: counters.files_moved.get(),
            files_dropped: counters.files_dropped.get(),
            stalls: StallCause::ALL.map(stall).into(),
            background_error: self
                .pipeline
                .check()
                .err()
                .or(flush_error)
                .or(self.compaction_failure.lock().clone()),
            keyspaces,
        }
    }

    fn keyspace_stats(&self, tree: &Tree) -> KeyspaceStats {
        let (contents, options) = (tree.contents(), *tree.options.lock());
        let runs: Vec<_> = contents
            .runs
            .iter()
            .map(|run| RunStats { level: run.id.level, size: run.summary().size })
            .collect();
        let accounts = tree.ledger.accounts.lock();
        let level = |(level, traffic): (u8, &Traffic)| {
            let of_level = runs.iter().filter(|run| run.level == level);
            LevelStats {
                level,
                runs: of_level.clone().count(),
                size: sum(of_level.map(|run| run.size)),
                traffic: *traffic,
            }
        };
        let levels = (0..)
            .zip(&accounts.levels)
            .map(level)
            .filter(|it| it.runs > 0 || it.traffic != Traffic::default());
        let (levels, traffic) = (levels.collect(), accounts.total);
        drop(accounts);

        let mut size = sum(runs.iter().map(|run| run.size));
        let values = tree.value_files.lock();
        size += &Size {
            files: values.files().count() as u64,
            bytes: values.disk_bytes,
            index_bytes: values.index_bytes,
            ..Size::NONE
        };
        drop(values);
        KeyspaceStats {
            name: tree.name.clone(),
            options,
            range_tombstones: contents.version.tombstones.len(),
            amplification: amplification(tree, &contents.runs, |run| 0..run.len(), &traffic),
            debt_bytes: self.debt_bytes(tree),
            runs,
            levels,
            size,
            traffic,
        }
    }
}

impl Tree {
    pub fn group_stats(&self, prefix: &[u8]) -> GroupStats {
        let stem = &prefix[..prefix.iter().rposition(|byte| *byte < u8::MAX).map_or(0, |last| last + 1)];
        let upper = stem.split_last().map(|(last, rest)| [rest, &[last + 1]].concat());
        let (contents, files) = (self.contents(), |run: &Run| run.overlapping(prefix, upper.as_deref()));
        let size_in = |run: &Run| {
            let (all, own) = (run.summary_of(files(run)).size, run.estimate(prefix, upper.as_deref()));
            let share = |bytes: u64| {
                (bytes as f64 * own.bytes as f64 / (all.plain_bytes + all.value_bytes).max(1) as f64) as u64
            };
            Size {
                files: all.files,
                bytes: share(all.bytes),
                plain_bytes: share(all.plain_bytes),
                entries: own.entries,
                deletions: share(all.deletions),
                value_bytes: share(all.value_bytes),
                index_bytes: share(all.index_bytes),
            }
        };
        let mut size = sum(contents.runs.iter().map(size_in));
        let values = self.value_files.lock();
        size.bytes +=
            (size.value_bytes as f64 * values.disk_bytes as f64 / values.live_bytes.max(1) as f64) as u64;
        drop(values);
        let traffic = self
            .ledger
            .accounts
            .lock()
            .groups
            .get(&self.ledger.group_of(prefix))
            .copied()
            .unwrap_or_default();
        GroupStats { size, traffic, amplification: amplification(self, &contents.runs, files, &traffic) }
    }
}

fn sum(sizes: impl Iterator<Item = Size>) -> Size {
    let mut sum = Size::NONE;
    sizes.for_each(|size| sum += &size);
    sum
}

fn amplification(
    tree: &Tree,
    runs: &[Run],
    files: impl Fn(&Run) -> Range<usize>,
    traffic: &Traffic,
) -> Amplification {
    let size = sum(runs.iter().map(|run| run.summary_of(files(run)).size));
    let values = tree.value_files.lock();
    let per_live_byte = |bytes: u64| size.value_bytes as f64 * bytes as f64 / values.live_bytes.max(1) as f64;
    let (stored_values, value_indexes) =
        (per_live_byte(values.total_bytes), per_live_byte(values.index_bytes));
    drop(values);
    let bytes = (size.plain_bytes + size.value_bytes).max(1) as f64;
    // A key that has passed every other filter costs one read with or without the last.
    let spared = runs.last().map_or(0, |run| run.summary_of(files(run)).filter_bytes);
    Amplification {
        read: traffic.read_amplification(),
        write: traffic.write_amplification(),
        space: space_amplification(runs, files)
            * ((size.plain_bytes as f64 + stored_values) / bytes).max(1.0),
        cache: ((size.index_bytes - spared) as f64 + value_indexes) / bytes,
    }
}
