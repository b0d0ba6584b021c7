//! Appends records to the log, with one write call each, and starts new segments.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::refusals::Refusals;
use super::{Extent, FORMAT, Log, Packed, Segment};
use crate::SeqNo;
use crate::batch::Batch;
use crate::coding::{put_bytes, put_varint};
use crate::error::{AtPath, Error, Result};
use crate::frame::{FILE_HEADER_BYTES, Identity, start_record};
use crate::options::Durability;

/// A buffer that one large commit grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 4 << 20;

/// What a commit brings to the log.
#[derive(Clone, Copy)]
pub(crate) struct Contents<'a> {
    pub batch: &'a Batch,
    pub note: &'a [u8],
    pub packed: &'a Packed,
}

pub(crate) struct LogWriter {
    log: Arc<Log>,
    /// Absent between sealing one segment and creating the next, which may fail for want of space.
    segment: Option<Arc<Segment>>,
    end: u64,
    /// Where the segment's last commit ends.
    commits_end: u64,
    /// The highest synced length that a record of the segment states.
    stated_synced: u64,
    last_seq: SeqNo,
    record: Vec<u8>,
    refusals: Refusals,
}

impl LogWriter {
    /// Continues `open`, the log's last segment, whose `end` bytes must all be synced.
    pub(super) fn new(log: Arc<Log>, open: Option<Arc<Segment>>, end: u64, last_seq: SeqNo) -> Self {
        Self {
            log,
            segment: open,
            end,
            commits_end: end,
            stated_synced: 0,
            last_seq,
            record: Vec::new(),
            refusals: Refusals::default(),
        }
    }

    /// The number of the last commit in the log.
    #[inline]
    pub fn last_seq(&self) -> SeqNo {
        self.last_seq
    }

    /// Whether the segment has a commit, and has reached `times` its size.
    #[inline]
    fn has_filled(&self, times: u64) -> bool {
        self.end >= self.log.segment_bytes() * times
            && self.segment.as_ref().is_some_and(|segment| segment.identity.number <= self.last_seq)
    }

    #[inline]
    pub fn wants_rotation(&self) -> bool {
        self.has_filled(1)
    }

    /// Logs a commit and returns the size of its record. After an error the commit is not in the log, unless
    /// the log has stopped.
    pub fn append(&mut self, contents: Contents<'_>, stamp: &[u8], published: SeqNo) -> Result<usize> {
        self.log.check()?;
        let outcome = self.write_commit(contents, stamp, published);
        match &outcome {
            Ok(_) => self.refusals.accepted(),
            Err(error) => self.refusals.refused(error),
        }
        outcome
    }

    #[inline]
    fn write_commit(&mut self, contents: Contents<'_>, stamp: &[u8], published: SeqNo) -> Result<usize> {
        // Rotation is the sync thread's work, unless that has fallen far behind.
        if self.segment.is_none() || self.has_filled(2) {
            self.rotate()?;
        }
        let Contents { batch, note, packed } = contents;
        let seqs = batch.len().max(1) as u64;
        start_record(&mut self.record);
        put_varint(&mut self.record, seqs);
        put_varint(&mut self.record, self.last_seq - published);
        put_bytes(&mut self.record, stamp);
        packed.write(batch, note, &mut self.record);
        let plain_bytes = batch.size_bytes() + stamp.len() + note.len();
        let bytes = self.record.len();
        let written = self.write_record(self.last_seq + seqs);
        if self.record.capacity() > KEPT_BUFFER_BYTES {
            self.record = Vec::new();
        }
        written?;
        self.commits_end = self.end;
        self.log.counters.commits.add(1);
        self.log.counters.commit_bytes.add(plain_bytes as u64);
        Ok(bytes)
    }

    /// Appends an empty record if commits have been synced and no record says so yet.
    pub fn state_synced(&mut self) -> Result<()> {
        self.log.check()?;
        let synced = self.segment.as_ref().map_or(0, |segment| segment.synced_bytes.load(Relaxed));
        if synced.min(self.commits_end) <= self.stated_synced.max(FILE_HEADER_BYTES) {
            return Ok(());
        }
        start_record(&mut self.record);
        self.write_record(self.last_seq)
    }

    fn write_record(&mut self, last_seq: SeqNo) -> Result<()> {
        let (log, segment) = (&*self.log, self.segment.as_deref().expect("a segment is open"));
        let synced = segment.synced_bytes.load(Relaxed);
        segment.identity.seal_record(&mut self.record, self.end, synced);
        if let Err(error) = segment.file.write_at(&self.record, self.end).at(&segment.path) {
            // The record may be there in full, and a refused commit must not come back after a crash.
            segment.file.truncate(self.end).at(&segment.path).map_err(|error| log.fail(error))?;
            log.sync_open_segment(true)?;
            return Err(error);
        }
        self.end += self.record.len() as u64;
        (self.last_seq, self.stated_synced) = (last_seq, synced);
        log.counters.log_written_bytes.add(self.record.len() as u64);

        let mut state = log.state.lock();
        state.written_seq = last_seq;
        state.segments.back().expect("a segment is open").set_bytes(self.end);
        if log.options.durability == Durability::Write {
            log.readable_seq.store(last_seq, Release);
            log.became_readable.notify_all();
        }
        Ok(())
    }

    /// Seals the open segment, if there is one, and starts the next.
    pub fn rotate(&mut self) -> Result<()> {
        let log = &*self.log;
        log.sync()?;
        self.segment = None;
        log.state.lock().open = None;

        let identity = Identity { salt: log.salt, number: self.last_seq + 1 };
        let path = log.path(identity.number);
        let file = log.options.fs.create(&path).at(&path)?;
        file.write_at(&identity.file_header(&FORMAT), 0).at(&path)?;
        match file.sync().at(&path).and_then(|()| log.options.fs.sync_dir(&log.dir).at(&log.dir)) {
            Ok(()) => {}
            // The next attempt writes the file afresh.
            Err(error @ Error::DiskFull { .. }) => return Err(error),
            // The folder could not be opened, so no sync has failed.
            Err(error) if error.is_out_of_descriptors() => return Err(error),
            Err(error) => return Err(log.fail(error)),
        }

        let segment = Arc::new(Segment { identity, path, file, synced_bytes: FILE_HEADER_BYTES.into() });
        let mut state = log.state.lock();
        state.segments.push_back(Extent::new(identity.number, FILE_HEADER_BYTES));
        state.open = Some(segment.clone());
        self.segment = Some(segment);
        (self.end, self.commits_end, self.stated_synced) = (FILE_HEADER_BYTES, FILE_HEADER_BYTES, 0);
        Ok(())
    }
}
