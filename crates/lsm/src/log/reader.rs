//! Decodes the log's records, and follows the log from a position.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use super::{Extent, Log};
use crate::SeqNo;
use crate::batch::Op;
use crate::coding::Decoder;
use crate::compress;
use crate::error::{Error, Result};
use crate::frame::{FILE_HEADER_BYTES, Record, RecordReader};

/// One commit, as the log holds it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LogRecord<'a> {
    /// The number of its first operation.
    pub first_seq: SeqNo,
    /// The commit's number.
    pub seq: SeqNo,
    /// The last commit that had been published when this one was logged.
    #[doc(hidden)]
    pub published: SeqNo,
    /// The first sequence number of the segment that holds it.
    #[doc(hidden)]
    pub segment: SeqNo,
    /// What its [`Stamp`](crate::Stamp) wrote, if it had one.
    #[doc(hidden)]
    pub stamp: &'a [u8],
    /// The note that it was submitted with.
    pub note: &'a [u8],
    pub(super) batch: &'a [u8],
}

impl<'a> LogRecord<'a> {
    /// The commit's operations, in order.
    pub fn ops(&self) -> impl Iterator<Item = Op<'a>> + use<'a> {
        let mut input = Decoder(self.batch);
        std::iter::from_fn(move || Op::decode(&mut input))
    }

    /// How many sequence numbers a record takes: none if it only states what has been synced.
    pub(super) fn seqs(reader: &RecordReader, record: &Record) -> u64 {
        Decoder(reader.body(record)).varint().unwrap_or(0)
    }

    pub(super) fn decode(
        reader: &'a RecordReader,
        record: &Record,
        first_seq: SeqNo,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Self> {
        let decode = |scratch: &'a mut Vec<u8>| {
            let mut input = Decoder(reader.body(record));
            let (seqs, unpublished, stamp) = (input.varint()?, input.varint()?, input.bytes()?);
            let mut plain = Decoder(compress::unpack(input.0, scratch)?);
            Some(Self {
                first_seq,
                seq: (first_seq - 1).checked_add(seqs)?,
                published: (first_seq - 1).checked_sub(unpublished)?,
                segment: reader.identity.number,
                stamp,
                batch: plain.bytes()?,
                note: plain.0,
            })
        };
        decode(scratch).ok_or_else(|| Error::corruption(&reader.path, record.offset, "a record is malformed"))
    }
}

/// Reads commits in order, and waits for new ones. Made by [`Db::read_log`](crate::Db::read_log).
///
/// It sees a commit once that is as durable as the database promises, which may be before it is
/// published. It does not keep segments from being removed:
/// [`Db::retain_log`](crate::Db::retain_log) does. Within a segment it takes no lock.
pub struct LogReader {
    log: Arc<Log>,
    /// The next commit to give is the one that holds this number.
    wanted: SeqNo,
    position: Option<Position>,
    scratch: Vec<u8>,
}

struct Position {
    extent: Extent,
    segment: RecordReader,
    offset: u64,
    /// Of the record at `offset`.
    first_seq: SeqNo,
}

impl LogReader {
    pub(crate) fn new(log: Arc<Log>, from: SeqNo) -> Self {
        Self { log, wanted: from.max(1), position: None, scratch: Vec::new() }
    }

    /// The next commit, or `None` if there is none yet. Gives [`Error::Invalid`] if it has been removed.
    #[expect(clippy::should_implement_trait, reason = "the records borrow from the reader")]
    pub fn next(&mut self) -> Result<Option<LogRecord<'_>>> {
        // In the other order, the last commit could come between the two.
        let is_closed = self.log.is_closed.load(Acquire);
        if self.wanted > self.log.readable_seq.load(Acquire) {
            return if is_closed { Err(Error::Closed) } else { Ok(None) };
        }
        let (record, first_seq, next_seq) = loop {
            // The commit has been written, so a segment that has been read to its end does not hold it.
            let position = match &mut self.position {
                Some(position) if position.offset < position.extent.bytes() => position,
                spent => {
                    let next = Position::before(self.wanted, &self.log, spent.as_ref())?;
                    spent.insert(next)
                }
            };
            position.segment.limit = position.extent.bytes();
            let Position { offset, first_seq, .. } = *position;
            let record = position.segment.read(offset)?.ok_or_else(|| position.segment.damage_at(offset))?;
            let next_seq = first_seq + LogRecord::seqs(&position.segment, &record);
            if next_seq > self.wanted {
                break (record, first_seq, next_seq);
            }
            (position.offset, position.first_seq) = (record.end, next_seq);
        };
        let position = self.position.as_mut().expect("a record has been read");
        let commit = LogRecord::decode(&position.segment, &record, first_seq, &mut self.scratch)?;
        (position.offset, position.first_seq, self.wanted) = (record.end, next_seq, next_seq);
        Ok(Some(commit))
    }

    /// The next commit that it gives is the one that holds this number.
    pub fn wanted(&self) -> SeqNo {
        self.wanted
    }

    /// Waits until [`Self::next`] has something to give, or for `timeout`. Says whether it has.
    pub fn wait(&self, timeout: Duration) -> bool {
        let log = &self.log;
        let is_idle = || self.wanted > log.readable_seq.load(Acquire) && !log.is_closed.load(Acquire);
        log.became_readable.wait_while_for(&mut log.state.lock(), |_| is_idle(), timeout);
        !is_idle()
    }
}

impl Position {
    /// The start of the segment that holds `seq`, which should not be the `spent` one.
    fn before(seq: SeqNo, log: &Log, spent: Option<&Position>) -> Result<Self> {
        let state = log.state.lock();
        let after = state.segments.partition_point(|segment| segment.first_seq <= seq);
        let extent = state.segments.get(after.wrapping_sub(1)).cloned();
        drop(state);
        let extent =
            extent.ok_or_else(|| Error::Invalid(format!("the log no longer holds sequence number {seq}")))?;
        if let Some(spent) = spent.filter(|spent| spent.extent.first_seq == extent.first_seq) {
            return Err(spent.segment.damage_at(spent.offset));
        }
        let (segment, first_seq) = (log.read_segment(&extent)?, extent.first_seq);
        Ok(Self { extent, segment, offset: FILE_HEADER_BYTES, first_seq })
    }
}
