//! The first half of a commit: under one lock it takes its numbers, and enters the log and then the memtables.
//!
//! The memtables of all keyspaces are frozen together, between commits, so one number says how much of the log
//! has been flushed, and an idle keyspace never holds the log back.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::MutexGuard;
use smallvec::SmallVec;

use crate::SeqNo;
use crate::batch::{Batch, Op};
use crate::cache::Cache;
use crate::commit::Commit;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::key::{self, Tag};
use crate::log::LogWriter;
use crate::memtable::{Memtable, MemtableWriter};
use crate::options::Durability;
use crate::throttle::{Throttle, pressure};
use crate::tombstones::RangeTombstone;
use crate::tree::Tree;

/// How many operations have their hash slots prefetched together.
const GROUP: usize = 8;
/// The log may outgrow the memtables by this factor, through notes, before it forces a flush.
const LOG_SLACK: usize = 4;

/// The memtables that take writes.
#[derive(Default)]
pub(crate) struct Active {
    /// By keyspace id.
    pub memtables: Vec<(Arc<Tree>, MemtableWriter)>,
    pub bytes: usize,
    pub range_deletes: usize,
    log_bytes: usize,
}

impl Active {
    /// Adds operations whose keyspaces all exist, numbered from `seq`.
    #[inline]
    pub fn apply<'a>(&mut self, mut ops: impl Iterator<Item = Op<'a>>, mut seq: SeqNo) {
        let mut range_deleted = SmallVec::<[usize; 2]>::new();
        let mut group = SmallVec::<[(Op, u64); GROUP]>::new();
        loop {
            group.extend(ops.by_ref().take(GROUP).map(|op| {
                let (Op::Put { key, .. } | Op::Delete { key, .. } | Op::DeleteRange { lower: key, .. }) = op;
                let hash = key::hash(key);
                self.memtables[op.keyspace().0 as usize].1.memtable.prefetch_slot(hash);
                (op, hash)
            }));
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
                        if !range_deleted.contains(&id) {
                            range_deleted.push(id);
                        }
                        lower.len() + upper.len()
                    }
                    Op::DeleteRange { .. } => 0,
                };
                seq += 1;
            }
            if group.len() < GROUP {
                break;
            }
            group.clear();
        }
        for id in range_deleted {
            self.memtables[id].0.update(|_| {});
        }
    }

    fn freeze(&mut self, cache: &Arc<Cache>, seq: SeqNo) -> Frozen {
        let mut memtables = Vec::new();
        for (tree, writer) in &mut self.memtables {
            if writer.memtable.has_keys() || !writer.memtable.range_tombstones.lock().is_empty() {
                memtables
                    .push((tree.clone(), std::mem::replace(writer, MemtableWriter::new(cache)).memtable));
                tree.update(|contents| contents.memtables.insert(0, writer.memtable.clone()));
                tree.read_waste.in_memtables.store(0, Relaxed);
            }
        }
        (self.bytes, self.range_deletes, self.log_bytes) = (0, 0, 0);
        Frozen { seq, memtables }
    }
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
        }
    }
}

impl Engine {
    #[inline]
    pub fn submit(&self, batch: &Batch, note: &[u8]) -> Result<Commit> {
        let seq = self.order(batch, note).inspect_err(|_| self.halt_if_log_failed())?;
        let needs_sync = self.options().durability == Durability::Fsync;
        let commit = self.pipeline.submit(seq, !needs_sync);
        if needs_sync {
            self.alarms.sync.ring();
        }
        self.folder.cache.trim();
        Ok(commit)
    }

    fn order(&self, batch: &Batch, note: &[u8]) -> Result<SeqNo> {
        let mut guard = self.writer.lock();
        batch.check(note, guard.active.memtables.len() as u32)?;
        self.make_room(&mut guard, batch.size_bytes())?;
        let writer = &mut *guard;
        let (first_seq, was_full) = (writer.log.last_seq() + 1, writer.log.wants_rotation());
        writer.active.log_bytes += writer.log.append(batch, note, self.timeline.published())?;
        writer.active.apply(batch.iter(), first_seq);
        if !was_full && writer.log.wants_rotation() {
            self.alarms.sync.ring();
        }
        self.freeze_if_full(writer);
        Ok(writer.log.last_seq())
    }

    /// How full the active memtables are, in bytes, by whichever measure is highest.
    #[inline]
    fn fullness(&self, active: &Active) -> usize {
        let by_range_deletes = self.options().memtable_bytes()
            * usize::from(active.range_deletes >= self.options().tuning.max_memtable_range_deletes);
        active.bytes.max(active.log_bytes / LOG_SLACK).max(by_range_deletes)
    }

    /// Delays the write if flushes or compactions are behind. It stops only for a flush that is under way.
    #[inline]
    fn make_room(&self, writer: &mut MutexGuard<Writer>, bytes: usize) -> Result<()> {
        let (limit, tuning) = (self.options().memtable_bytes(), &self.options().tuning);
        let stop_at = limit + limit / 2;
        let unflushed =
            |writer: &Writer| if writer.frozen.is_some() { self.fullness(&writer.active) } else { 0 };
        let runs = if tuning.compaction_threads == 0 { 0 } else { self.level0_runs.load(Relaxed) };
        let pressure = pressure(unflushed(writer), limit / 4 * 3, stop_at).max(pressure(
            runs,
            tuning.level0_runs * 2,
            tuning.level0_runs * 6,
        ));
        if pressure > 0.0 {
            let (start, counters) = (Instant::now(), &self.folder.counters);
            let delay = writer.throttle.delay(bytes, pressure, start);
            if let Some(delay) = delay {
                counters.write_delays.add(1);
                MutexGuard::unlocked(writer, || std::thread::sleep(delay));
            }
            let must_stop = unflushed(writer) >= stop_at;
            if must_stop {
                counters.write_stalls.add(1);
                self.wait_for_flush(writer, |writer| unflushed(writer) < stop_at)?;
            }
            if must_stop || delay.is_some() {
                counters.stall_micros.add(start.elapsed().as_micros() as u64);
            }
        }
        if writer.is_closed { Err(Error::Closed) } else { self.pipeline.check() }
    }

    #[inline]
    pub fn freeze_if_full(&self, writer: &mut Writer) {
        if self.fullness(&writer.active) >= self.options().memtable_bytes() {
            self.freeze(writer);
        }
    }

    /// Hands the active memtables to the flush thread, unless it is busy or there is nothing new.
    pub fn freeze(&self, writer: &mut Writer) {
        let seq = writer.log.last_seq();
        if writer.frozen.is_none() && seq > writer.flushed_seq {
            writer.frozen = Some(Arc::new(writer.active.freeze(&self.folder.cache, seq)));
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
