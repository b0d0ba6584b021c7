//! Cuts the relay log into batches: runs of transactions that are applied, and committed, as one.
//!
//! A large transaction is a batch by itself, and stays in the relay log to be read as it is applied.

use std::ops::Range;
use std::time::{Duration, Instant};

use varve_binlog::{
    Boundary, Cursor, Event, EventSource, Events, GtidEvent, GtidSet, Kind, Payload, Place, Position,
};
use varve_types::{Error, Result};

use crate::archive::FileCursor;

/// Larger batches would save little, and conflict more often.
const BATCH_BYTES: usize = 32 << 10;
const BATCH_TRANSACTIONS: usize = 128;
/// An applier that has not run out of work for so long is behind.
const LATE: Duration = Duration::from_millis(100);
/// A buffer that one large transaction grew past this is given back.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub(super) struct Transaction {
    pub first: GtidEvent,
    /// Of the events after the first, within the batch.
    range: Range<usize>,
    have_checksums: bool,
    /// It changes the schema or is large, and so is alone in its batch.
    pub is_alone: bool,
    pub has_rows: bool,
    /// Where it begins in the relay log, if the batch does not hold its events.
    pub large_at: Option<Position>,
}

#[derive(Default)]
pub(super) struct Batch {
    bytes: Vec<u8>,
    pub transactions: Vec<Transaction>,
    pub is_late: bool,
}

impl Batch {
    pub fn events(&self, transaction: &Transaction) -> Events<'_> {
        Events { rest: &self.bytes[transaction.range.clone()], have_checksums: transaction.have_checksums }
    }

    fn is_full(&self) -> bool {
        self.bytes.len() >= BATCH_BYTES
            || self.transactions.len() >= BATCH_TRANSACTIONS
            || self.transactions.last().is_some_and(|last| last.is_alone)
    }
}

/// The relay log, an event at a time.
struct Relay {
    cursor: FileCursor,
    read: Vec<u8>,
    taken_bytes: usize,
    boundary: Boundary,
}

impl Relay {
    /// With where the event begins.
    #[inline]
    fn next(&mut self) -> Result<Option<(Event<'_>, Place, Position)>> {
        if self.taken_bytes == self.read.len() {
            self.read.clear();
            self.read.shrink_to(KEPT_BUFFER_BYTES);
            self.taken_bytes = 0;
            if !self.cursor.next(false, &mut self.read)? {
                return Ok(None);
            }
        }
        let (rest, end) = (&self.read[self.taken_bytes..], self.cursor.position());
        let event = Event::parse(rest, true)?;
        self.taken_bytes += event.whole.len();
        Ok(Some((
            event,
            self.boundary.pass(&event)?,
            Position { offset: end.offset - rest.len() as u64, ..end },
        )))
    }

    fn go_back_to(&mut self, transaction: Position) {
        self.cursor.seek(transaction);
        (self.taken_bytes, self.boundary) = (self.read.len(), Boundary::Between);
    }
}

pub(super) struct Intake {
    relay: Relay,
    /// These are passed over.
    executed: GtidSet,
    /// A transaction whose events take more than this is large.
    large_bytes: usize,
    max_compressed_event_bytes: usize,
    /// A statement that was met while another batch was being filled.
    next_statement: Option<Batch>,
    /// What stopped the last batch from growing, which counts only once that has been applied.
    failure: Option<Error>,
    caught_up_at: Instant,
}

impl Intake {
    pub fn new(
        cursor: FileCursor,
        executed: GtidSet,
        (large_bytes, max_event_bytes): (usize, usize),
    ) -> Self {
        Self {
            relay: Relay { cursor, read: Vec::new(), taken_bytes: 0, boundary: Boundary::Between },
            executed,
            large_bytes,
            max_compressed_event_bytes: max_event_bytes,
            next_statement: None,
            failure: None,
            caught_up_at: Instant::now(),
        }
    }

    /// Fills `batch` with what there is, which may be nothing.
    pub fn take(&mut self, batch: &mut Batch) -> Result<()> {
        batch.transactions.clear();
        batch.bytes.clear();
        batch.bytes.shrink_to(KEPT_BUFFER_BYTES);
        if let Some(statement) = self.next_statement.take() {
            *batch = statement;
        }
        while self.failure.is_none() && !batch.is_full() {
            match self.add_transaction(batch) {
                Ok(true) => {}
                Ok(false) => {
                    self.caught_up_at = Instant::now();
                    break;
                }
                Err(error) => self.failure = Some(error),
            }
        }
        if let [_, .., Transaction { is_alone: true, .. }] = batch.transactions[..]
            && let Some(statement) = batch.transactions.pop()
        {
            let bytes = batch.bytes.split_off(statement.range.start);
            self.next_statement = Some(Batch {
                transactions: vec![Transaction { range: 0..bytes.len(), ..statement }],
                bytes,
                is_late: false,
            });
        }
        batch.is_late = self.caught_up_at.elapsed() > LATE;
        self.failure.clone().filter(|_| batch.transactions.is_empty()).map_or(Ok(()), Err)
    }

    /// False if there is none yet. The archive shows only whole transactions.
    fn add_transaction(&mut self, batch: &mut Batch) -> Result<bool> {
        // This also passes over what is left of a large one.
        let (first, position) = loop {
            match self.relay.next()? {
                Some((_, Place::First(first), at)) if !self.executed.contains(first.origin.gtid) => {
                    break (first, at);
                }
                Some(_) => {}
                None => return Ok(false),
            }
        };
        let (start, large_bytes) = (batch.bytes.len(), self.large_bytes);
        let mut events = TransactionEvents { intake: self, payload: None };
        let mut copy = || {
            let mut count = 0;
            let mut is_statement = true;
            while let Some(event) = events.next_event()? {
                if batch.bytes.len() - start + event.whole.len() > large_bytes {
                    return Ok(None);
                }
                batch.bytes.extend_from_slice(event.whole);
                count += 1;
                if count == 1 {
                    is_statement = !(event.header.kind == Kind::QUERY && event.query_text()? == b"BEGIN");
                }
            }
            Ok(Some((is_statement, count > 2)))
        };
        let copied = copy().map_err(|error| super::applier::naming(first.origin.gtid, &error))?;
        let ((is_alone, has_rows), large_at) =
            (copied.unwrap_or((true, true)), copied.is_none().then_some(position));
        if large_at.is_some() {
            batch.bytes.truncate(start);
        }
        let (range, have_checksums) = (start..batch.bytes.len(), events.payload.is_none());
        batch.transactions.push(Transaction { first, range, have_checksums, is_alone, has_rows, large_at });
        Ok(true)
    }

    /// The events after the first, of the large transaction that was taken last.
    pub fn read_large(&mut self, position: Position) -> Result<impl EventSource> {
        self.relay.go_back_to(position);
        self.relay.next()?;
        Ok(TransactionEvents { intake: self, payload: None })
    }

    pub fn wait(&self, timeout: Duration) {
        self.relay.cursor.wait(timeout);
    }

    pub fn reading_file(&self) -> u32 {
        self.relay.cursor.position().file
    }
}

/// What is left of the transaction that the relay log is in.
struct TransactionEvents<'a> {
    intake: &'a mut Intake,
    payload: Option<Payload>,
}

impl EventSource for TransactionEvents<'_> {
    #[inline]
    fn next_event(&mut self) -> Result<Option<Event<'_>>> {
        let Self { intake: Intake { relay, max_compressed_event_bytes, .. }, payload } = self;
        let (event, is_second) = match (payload.is_some(), relay.boundary) {
            (false, Boundary::Between) => return Ok(None),
            (false, boundary) => {
                (Some(relay.next()?.ok_or_else(cut_short)?.0), boundary == Boundary::AfterGtid)
            }
            (true, _) => (None, false),
        };
        match event {
            Some(event) if is_second && event.header.kind == Kind::PAYLOAD => {
                payload.insert(Payload::new(&event, *max_compressed_event_bytes)?).next_event()
            }
            Some(event) => Ok(Some(event)),
            None => payload.as_mut().map_or(Ok(None), Payload::next_event),
        }
    }
}

fn cut_short() -> Error {
    varve_binlog::errors::damaged("a transaction has no end")
}
