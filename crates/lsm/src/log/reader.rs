//! Decodes the log's records, and follows the log from a position.

use std::sync::Arc;
use std::time::Duration;

use super::Log;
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
    pub published: SeqNo,
    /// The first sequence number of the segment that holds it.
    pub segment: SeqNo,
    /// The note that it was submitted with.
    pub note: &'a [u8],
    batch: &'a [u8],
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
            let (seqs, unpublished) = (input.varint()?, input.varint()?);
            let mut plain = Decoder(compress::unpack(input.0, scratch)?);
            Some(Self {
                first_seq,
                seq: (first_seq - 1).checked_add(seqs)?,
                published: (first_seq - 1).checked_sub(unpublished)?,
                segment: reader.identity.number,
                batch: plain.bytes()?,
                note: plain.0,
            })
        };
        decode(scratch).ok_or_else(|| Error::corruption(&reader.path, record.offset, "a record is malformed"))
    }
}

/// Reads commits in order, and waits for new ones. Made by [`Db::read_log`](crate::Db::read_log).
///
/// It sees a commit once that is as durable as the database promises, which is before the
/// [`Gate`](crate::Gate). It does not keep segments from being removed:
/// [`Db::retain_log`](crate::Db::retain_log) does.
pub struct LogReader {
    log: Arc<Log>,
    /// The next commit to give is the one that holds this number.
    wanted: SeqNo,
    position: Option<Position>,
    scratch: Vec<u8>,
}

struct Position {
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
        let state = self.log.state.lock();
        if self.wanted > state.readable_seq {
            return if state.is_closed { Err(Error::Closed) } else { Ok(None) };
        }
        let after = state.segments.partition_point(|segment| segment.first_seq <= self.wanted);
        let Some(&extent) = state.segments.get(after.wrapping_sub(1)) else {
            return Err(Error::Invalid(format!("the log no longer holds sequence number {}", self.wanted)));
        };
        drop(state);

        self.position.take_if(|position| position.segment.identity.number != extent.first_seq);
        let position = match &mut self.position {
            Some(position) => position,
            none => none.insert(Position {
                segment: self.log.read_segment(extent)?,
                offset: FILE_HEADER_BYTES,
                first_seq: extent.first_seq,
            }),
        };
        position.segment.limit = extent.bytes;
        loop {
            let Position { offset, first_seq, .. } = *position;
            let record = position.segment.read(offset)?.ok_or_else(|| position.segment.damage_at(offset))?;
            let next_seq = first_seq + LogRecord::seqs(&position.segment, &record);
            if next_seq > self.wanted {
                let commit = LogRecord::decode(&position.segment, &record, first_seq, &mut self.scratch)?;
                (position.offset, position.first_seq, self.wanted) = (record.end, next_seq, next_seq);
                return Ok(Some(commit));
            }
            (position.offset, position.first_seq) = (record.end, next_seq);
        }
    }

    /// Waits until [`Self::next`] has something to give, or for `timeout`. Says whether it has.
    pub fn wait(&self, timeout: Duration) -> bool {
        let is_idle = |state: &mut super::State| self.wanted > state.readable_seq && !state.is_closed;
        let mut state = self.log.state.lock();
        self.log.became_readable.wait_while_for(&mut state, is_idle, timeout);
        !is_idle(&mut state)
    }
}
