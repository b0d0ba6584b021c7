//! Cuts the relay log into batches: runs of transactions that are applied, and committed, as one.

use std::ops::Range;
use std::time::{Duration, Instant};

use varve_binlog::{Boundary, Cursor, Event, Events, GtidEvent, GtidSet, Kind, Place, expand};
use varve_types::{Error, Result};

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
    /// It changes the schema, and so is alone in its batch.
    pub is_statement: bool,
    pub has_rows: bool,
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
            || self.transactions.last().is_some_and(|last| last.is_statement)
    }

    /// Follows the last of a transaction's events.
    fn close(&mut self, first: GtidEvent, start: usize, max_bytes: usize) -> Result<()> {
        let mut transaction = Transaction {
            first,
            range: start..self.bytes.len(),
            have_checksums: true,
            is_statement: false,
            has_rows: false,
        };
        if let Some(payload) =
            self.events(&transaction).next().transpose()?.filter(|it| it.header.kind == Kind::PAYLOAD)
        {
            let inner = expand(&payload, max_bytes)?;
            self.bytes.splice(start.., inner);
            (transaction.range.end, transaction.have_checksums) = (self.bytes.len(), false);
        }
        let mut events = self.events(&transaction);
        let is_begin =
            |event: Event<'_>| event.header.kind == Kind::QUERY && event.query_text() == Ok(b"BEGIN");
        transaction.is_statement = !events.next().transpose()?.is_some_and(is_begin);
        transaction.has_rows = events.nth(1).is_some();
        self.transactions.push(transaction);
        Ok(())
    }
}

pub(super) struct Intake {
    cursor: Box<dyn Cursor>,
    read: Vec<u8>,
    taken_bytes: usize,
    /// These are passed over.
    executed: GtidSet,
    max_transaction_bytes: usize,
    /// A statement that was met while another batch was being filled.
    next_statement: Option<Batch>,
    /// What stopped the last batch from growing, which counts only once that has been applied.
    failure: Option<Error>,
    caught_up_at: Instant,
}

impl Intake {
    pub fn new(cursor: Box<dyn Cursor>, executed: GtidSet, max_transaction_bytes: usize) -> Self {
        Self {
            cursor,
            read: Vec::new(),
            taken_bytes: 0,
            executed,
            max_transaction_bytes,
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
        if let [_, .., Transaction { is_statement: true, .. }] = batch.transactions[..]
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
        let (start, mut boundary, mut wanted) = (batch.bytes.len(), Boundary::default(), None);
        loop {
            if self.taken_bytes == self.read.len() {
                self.read.clear();
                self.read.shrink_to(KEPT_BUFFER_BYTES);
                self.taken_bytes = 0;
                if !self.cursor.next(false, &mut self.read)? {
                    return Ok(false);
                }
            }
            let event = Event::parse(&self.read[self.taken_bytes..], true)?;
            self.taken_bytes += event.whole.len();
            match (boundary.pass(&event)?, wanted) {
                (Place::First(first), _) => {
                    wanted = Some(first).filter(|it| !self.executed.contains(it.origin.gtid))
                }
                (Place::Outside, _) | (_, None) => {}
                (place, Some(first)) => {
                    let of_transaction = |error| super::applier::naming(first.origin.gtid, &error);
                    if batch.bytes.len() - start + event.whole.len() > self.max_transaction_bytes {
                        return Err(of_transaction(Error::new(
                            3170,
                            "HY000",
                            "it is too large for this server's --memory",
                        )));
                    }
                    batch.bytes.extend_from_slice(event.whole);
                    if let Place::Last = place {
                        return batch
                            .close(first, start, self.max_transaction_bytes)
                            .map(|()| true)
                            .map_err(of_transaction);
                    }
                }
            }
        }
    }

    pub fn wait(&self, timeout: Duration) {
        self.cursor.wait(timeout);
    }

    pub fn progress(&self) -> u64 {
        self.cursor.progress()
    }
}
