//! The first half of a commit: under one lock it takes its numbers, and enters the log and then the memtables.
//!
//! The memtables of all keyspaces are frozen together, between commits, so one number says how much of the log
//! has been flushed, and an idle keyspace never holds the log back.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use smallvec::SmallVec;

use crate::SeqNo;
use crate::batch::Op;
use crate::cache::Cache;
use crate::commit::{Commit, Stamp};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::ingest;
use crate::key::{self, Tag};
use crate::log::{Contents, LogWriter};
use crate::memtable::{Memtable, MemtableWriter};
use crate::options::Durability;
use crate::read_waste::FLUSH_BYTES_PER_UNIT;
use crate::stats::StallCause;
use crate::sync::MutexGuard;
use crate::table::TableFolder;
use crate::throttle::{Throttle, flush_limit};
use crate::tombstones::RangeTombstone;
use crate::tree::Tree;

/// How many operations have their places in the memtables prefetched together.
const GROUP: usize = 8;
/// The log may outgrow the memtables by this factor, through notes, before it forces a flush.
const LOG_SLACK: usize = 4;
/// After so many commits, the flush thread is told if reads have lost much time to the memtables.
const COMMITS_PER_LOOK: u64 = 256;

/// The memtables that take writes.
#[derive(Default)]
pub(crate) struct Active {
    /// By keyspace id.
    pub memtables: Vec<(Arc<Tree>, MemtableWriter)>,
    pub bytes: usize,
    pub range_deletes: usize,
    pub ingestions: usize,
    log_bytes: usize,
}

impl Active {
    /// Adds operations that have been found to make sense, numbered from `seq`.
    #[inline]
    pub fn apply<'a>(
        &mut self,
        mut ops: impl Iterator<Item = Op<'a>>,
        mut seq: SeqNo,
        folder: &Arc<TableFolder>,
    ) {
        let mut reshaped = SmallVec::<[usize; 2]>::new();
        let mut group = SmallVec::<[(Op, u64); GROUP]>::new();
        loop {
            group.extend(ops.by_ref().take(GROUP).map(|op| {
                let hash = key_of(op).map_or(0, key::hash);
                self.memtables[op.keyspace().0 as usize].1.memtable.prefetch_slot(hash);
                (op, hash)
            }));
            for ops in group.chunk_by(|a, b| a.0.keyspace() == b.0.keyspace()).filter(|ops| ops.len() > 1) {
                let keys = ops.iter().filter_map(|&(op, hash)| Some((key_of(op)?, hash)));
                self.memtables[ops[0].0.keyspace().0 as usize].1.memtable.prefetch_places(keys);
            }
            for &(op, hash) in &group {
                let id = op.keyspace().0 as usize;
                let writer = &mut self.memtables[id].1;
                self.bytes += match op {
                    Op::Put { key, value, .. } => writer.add(key, hash, Tag::new(seq, false), value),
                    Op::Delete { key, .. } => writer.add(key, hash, Tag::new(seq, true), &[]),
                    Op::DeleteRange { lower, upper, .. } if lower < upper => {
                        let tombstone = RangeTombstone { lower: lower.into(), upper: upper.into(), seq };
                        writer.memtable.range_tombstones.lock().push(tombstone);
                        self.range_deletes += 1;
                        reshaped.push(id);
                        lower.len() + upper.len()
                    }
                    Op::DeleteRange { .. } => 0,
                    Op::Ingest { files, .. } => {
                        writer
                            .memtable
                            .ingested
                            .lock()
                            .extend(ingest::decode_run(files, seq, folder).flatten());
                        self.ingestions += 1;
                        reshaped.push(id);
                        0
                    }
                };
                seq += 1;
            }
            if group.len() < GROUP {
                break;
            }
            group.clear();
        }
        reshaped.sort_unstable();
        reshaped.dedup();
        for id in reshaped {
            self.memtables[id].0.update(|_| {});
        }
    }

    fn freeze(&mut self, cache: &Arc<Cache>, seq: SeqNo) -> Frozen {
        let mut memtables = Vec::new();
        for (tree, writer) in &mut self.memtables {
            if !writer.memtable.is_empty() {
                memtables
                    .push((tree.clone(), std::mem::replace(writer, MemtableWriter::new(cache)).memtable));
                tree.update(|contents| contents.memtables.insert(0, writer.memtable.clone()));
                tree.read_waste.in_memtables.store(0, Relaxed);
            }
        }
        (self.bytes, self.range_deletes, self.ingestions, self.log_bytes) = (0, 0, 0, 0);
        Frozen { seq, memtables }
    }
}

#[inline]
fn key_of(op: Op<'_>) -> Option<&[u8]> {
    if let Op::Put { key, .. } | Op::Delete { key, .. } = op { Some(key) } else { None }
}

/// The memtables that are waiting to be flushed.
pub(crate) struct Frozen {
    /// The last commit in them.
    pub seq: SeqNo,
    pub memtables: Vec<(Arc<Tree>, Arc<Memtable>)>,
}

/// What the write lock guards.
pub(crate) struct Writer {
    pub log: LogWriter,
    pub active: Active,
    pub frozen: Option<Arc<Frozen>>,
    pub flushed_seq: SeqNo,
    /// How many flushes have been begun, and the number and error of the last that failed.
    pub flush_attempts: u64,
    pub flush_failure: Option<(u64, Error)>,
    pub is_closed: bool,
    throttle: Throttle,
    commits: u64,
    stamp: Vec<u8>,
}

impl Writer {
    pub fn new(log: LogWriter, active: Active, flushed_seq: SeqNo) -> Self {
        Self {
            log,
            active,
            frozen: None,
            flushed_seq,
            flush_attempts: 0,
            flush_failure: None,
            is_closed: false,
            throttle: Throttle::default(),
            commits: 0,
            stamp: Vec::new(),
        }
    }
}

impl Engine {
    #[inline]
    pub fn submit(&self, contents: Contents<'_>, stamp: &mut dyn Stamp) -> Result<Commit> {
        let mut writer = self.writer.lock();
        let ordered = self.halting_on_panic("commit", || self.order(contents, stamp, &mut writer));
        drop(writer);
        let seq = ordered.inspect_err(|_| self.halt_if_log_failed())?;
        // A caller that unwinds takes its commit for undone, so it must not be published later.
        Ok(self.halting_on_panic("commit", || self.hand_to_pipeline(seq)))
    }

    #[inline]
    fn hand_to_pipeline(&self, seq: SeqNo) -> Commit {
        let needs_sync = self.options().durability == Durability::Fsync;
        let commit = self.pipeline.submit(seq, !needs_sync);
        if needs_sync {
            self.alarms.sync.ring();
        }
        self.folder.cache.trim();
        commit
    }

    fn order(
        &self,
        contents: Contents<'_>,
        stamp: &mut dyn Stamp,
        guard: &mut MutexGuard<Writer>,
    ) -> Result<SeqNo> {
        let Contents { batch, note, .. } = contents;
        batch.check(note, guard.active.memtables.len() as u32)?;
        self.make_room(guard, batch.size_bytes())?;
        let writer = &mut **guard;
        let (first_seq, was_full) = (writer.log.last_seq() + 1, writer.log.wants_rotation());
        batch.ingested.iter().try_for_each(|(_, files)| files.check(&self.folder))?;
        writer.stamp.clear();
        stamp.write(&mut writer.stamp)?;
        batch.attachment.iter().try_for_each(|attachment| attachment.claim(&self.log, first_seq))?;
        // Before the log can name them, so that no panic removes them.
        batch.ingested.iter().for_each(|(_, files)| files.set_keep(true));
        let logged = writer.log.append(contents, &writer.stamp, self.timeline.published());
        // If the log has stopped, the record may be in it after all.
        if logged.is_err() && self.log.check().is_ok() {
            batch.ingested.iter().for_each(|(_, files)| files.set_keep(false));
            self.log.discard_attachments(|seq| seq == first_seq);
        }
        writer.active.log_bytes += logged?;
        stamp.logged(first_seq, writer.log.last_seq());
        writer.active.apply(batch.iter(), first_seq, &self.folder);
        writer.commits += 1;
        if writer.commits.is_multiple_of(COMMITS_PER_LOOK) {
            let Active { memtables, bytes, .. } = &writer.active;
            if memtables.iter().any(|(tree, _)| {
                tree.read_waste.in_memtables.load(Relaxed) > *bytes as u64 / FLUSH_BYTES_PER_UNIT
            }) {
                self.alarms.flush.ring();
            }
        }
        if !was_full && writer.log.wants_rotation() {
            self.alarms.sync.ring();
        }
        self.freeze_if_full(writer);
        Ok(writer.log.last_seq())
    }

    /// How full the active memtables are, in bytes, by whichever measure is highest.
    #[inline]
    fn fullness(&self, active: &Active) -> usize {
        let (tuning, limit) = (&self.options().tuning, self.options().memtable_bytes());
        let by_range_deletes = limit * usize::from(active.range_deletes >= tuning.max_memtable_range_deletes);
        let by_ingestions = limit * active.ingestions / tuning.level0_runs.max(1);
        active.bytes.max(active.log_bytes / LOG_SLACK).max(by_range_deletes).max(by_ingestions)
    }

    /// What has piled up behind a flush that is under way.
    #[inline]
    fn unflushed(&self, writer: &Writer) -> usize {
        if writer.frozen.is_some() { self.fullness(&writer.active) } else { 0 }
    }

    #[inline]
    fn make_room(&self, writer: &mut MutexGuard<Writer>, bytes: usize) -> Result<()> {
        if self.has_backlog.load(Relaxed)
            || writer.throttle.is_limiting()
            || self.unflushed(writer) > self.options().memtable_bytes() / 2
        {
            self.hold_back(writer, bytes)?;
        }
        if writer.is_closed { Err(Error::Closed) } else { self.pipeline.check() }
    }

    /// Delays the write if flushes or compactions are behind. It stops only for a flush that is under way.
    fn hold_back(&self, writer: &mut MutexGuard<Writer>, bytes: usize) -> Result<()> {
        let (full, counters, now) = (self.options().memtable_bytes(), &self.folder.counters, Instant::now());
        let begin_stall = |cause: StallCause| {
            let since = Instant::now();
            counters.stalled_commits[cause as usize].add(1);
            move || counters.stalled_micros[cause as usize].add(since.elapsed().as_micros() as u64)
        };
        let (slow_at, stop_at) = (full / 2, full + full.div_ceil(2));
        let past = self.unflushed(writer).checked_sub(slow_at);
        let for_flush = past.map(|past| flush_limit((past as f64 / (stop_at - slow_at) as f64).min(1.0)));
        let for_compaction = writer.throttle.limit(now, || (*self.load.lock(), counters.merged_bytes.get()));
        let limits = [(for_flush, StallCause::FlushBehind), (for_compaction, StallCause::CompactionBehind)];
        if let Some((limit, cause)) =
            limits.into_iter().filter_map(|it| Some((it.0?, it.1))).min_by(|a, b| a.0.total_cmp(&b.0))
            && let Some(delay) = writer.throttle.bucket.delay(bytes as f64, limit, now)
        {
            let end_stall = begin_stall(cause);
            self.flush_ended.wait_while_for(writer, |_| self.pipeline.check().is_ok(), delay);
            end_stall();
        }
        if self.unflushed(writer) >= stop_at {
            let end_stall = begin_stall(StallCause::MemtablesFull);
            self.wait_for_flush(writer, |writer| self.unflushed(writer) < stop_at)?;
            end_stall();
        }
        Ok(())
    }

    #[inline]
    pub fn freeze_if_full(&self, writer: &mut Writer) {
        if self.fullness(&writer.active) >= self.options().memtable_bytes() {
            self.freeze(writer);
        }
    }

    /// Hands the active memtables to the flush thread, unless it is busy or halted, or there is nothing new.
    pub fn freeze(&self, writer: &mut Writer) {
        let seq = writer.log.last_seq();
        if writer.frozen.is_none() && seq > writer.flushed_seq && self.pipeline.check().is_ok() {
            let frozen = self.halting_on_panic("flush", || writer.active.freeze(&self.folder.cache, seq));
            writer.frozen = Some(Arc::new(frozen));
            self.alarms.flush.ring();
        }
    }

    /// Has memtables flushed until `is_done`. Fails if a flush that began after this call fails.
    pub fn wait_for_flush(
        &self,
        writer: &mut MutexGuard<Writer>,
        is_done: impl Fn(&Writer) -> bool,
    ) -> Result<()> {
        let attempts_before = writer.flush_attempts;
        while !is_done(writer) {
            self.pipeline.check()?;
            if let Some((attempt, error)) = &writer.flush_failure
                && *attempt > attempts_before
            {
                return Err(error.clone());
            }
            self.freeze(writer);
            self.alarms.flush.ring();
            self.flush_ended.wait(writer);
        }
        Ok(())
    }
}
