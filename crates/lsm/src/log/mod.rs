//! The log: every commit in order, in segments that are named for their first sequence number.
//!
//! Invariants:
//! - A segment is wholly synced before the next is created, so only the last can have a torn tail.
//! - A segment's header and name are synced before it takes a record.
//! - Segments are removed oldest first, and never the last.
//!
//! After a failed sync we cannot know what reached the disk, so the log takes no more writes.

mod attachment;
mod excerpt;
mod packed;
mod reader;
mod refusals;
mod replay;
mod writer;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

pub use attachment::{Attachment, AttachmentReader};
pub(crate) use excerpt::{Draft, Excerpt};
pub use packed::Packed;
pub use reader::{LogReader, LogRecord};
pub(crate) use writer::{Contents, LogWriter};

use crate::SeqNo;
use crate::error::{AtPath, Error, Result};
use crate::frame::{Format, Identity, RecordReader};
use crate::fs::File;
use crate::options::{Durability, Options};
use crate::stats::Counters;
use crate::sync::{AtomicBool, AtomicU64, Condvar, Mutex};

const FORMAT: Format = Format { magic: b"VarveLog", version: 1 };
pub(crate) const DIR: &str = "log";
const SUFFIX: &str = ".log";

pub(crate) fn segment_name(first_seq: SeqNo) -> String {
    format!("{first_seq:020}{SUFFIX}")
}

/// The part of the log that its writer, its readers and the background threads share.
pub(crate) struct Log {
    options: Options,
    dir: PathBuf,
    salt: u64,
    counters: Arc<Counters>,
    state: Mutex<State>,
    /// Readers may have commits up to this. Like `is_closed` it changes under the lock, and is read without.
    readable_seq: AtomicU64,
    is_closed: AtomicBool,
    became_readable: Condvar,
    /// Syncs take turns, because the kernel reports a failure to only one of them.
    syncing: Mutex<()>,
    trimming: Mutex<()>,
    failure: OnceLock<Error>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    segments: VecDeque<Extent>,
    /// The last of them, unless it takes no more records.
    open: Option<Arc<Segment>>,
    /// The size of each, by its commit's first sequence number.
    attachments: BTreeMap<SeqNo, u64>,
    /// Those of earlier commits have been removed.
    attached_from: SeqNo,
    written_seq: SeqNo,
    retain_from: Option<SeqNo>,
    /// Where each excerpt that is being written begins.
    excerpts: Vec<SeqNo>,
}

/// A copy sees its segment grow.
#[derive(Clone)]
struct Extent {
    first_seq: SeqNo,
    bytes: Arc<AtomicU64>,
}

impl Extent {
    fn new(first_seq: SeqNo, bytes: u64) -> Self {
        Self { first_seq, bytes: Arc::new(bytes.into()) }
    }

    #[inline]
    fn bytes(&self) -> u64 {
        self.bytes.load(Acquire)
    }

    #[inline]
    fn set_bytes(&self, bytes: u64) {
        self.bytes.store(bytes, Release);
    }
}

struct Segment {
    identity: Identity,
    path: PathBuf,
    file: Arc<dyn File>,
    synced_bytes: AtomicU64,
}

impl Log {
    pub fn new(options: Options, dir: PathBuf, salt: u64, counters: Arc<Counters>) -> Self {
        Self {
            state: Mutex::new(State { retain_from: options.retain_log_from, ..State::default() }),
            options,
            dir,
            salt,
            counters,
            readable_seq: 0.into(),
            is_closed: false.into(),
            became_readable: Condvar::new(),
            syncing: Mutex::new(()),
            trimming: Mutex::new(()),
            failure: OnceLock::new(),
        }
    }

    fn path(&self, first_seq: SeqNo) -> PathBuf {
        self.dir.join(segment_name(first_seq))
    }

    fn read_segment(&self, extent: &Extent) -> Result<RecordReader> {
        let path = self.path(extent.first_seq);
        let reader =
            RecordReader::open(self.options.fs.open(&path).at(&path)?, &path, &FORMAT, extent.bytes())?;
        if reader.identity != (Identity { salt: self.salt, number: extent.first_seq }) {
            return Err(Error::corruption(
                &path,
                0,
                "the segment has been renamed, or is another database's",
            ));
        }
        Ok(reader)
    }

    /// Gives the error that stopped the log, if one has.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    fn fail(&self, error: Error) -> Error {
        // `DiskFull` promises that writes resume by themselves, and these will not.
        let error = match error {
            Error::DiskFull { path } => {
                Error::Io { path, source: Arc::new(std::io::ErrorKind::StorageFull.into()) }
            }
            other => other,
        };
        self.failure.get_or_init(|| error).clone()
    }

    /// Makes everything written so far durable.
    pub fn sync(&self) -> Result<()> {
        self.sync_open_segment(false)
    }

    fn sync_open_segment(&self, even_if_unchanged: bool) -> Result<()> {
        let _turn = self.syncing.lock();
        self.check()?;
        let state = self.state.lock();
        let (Some(segment), Some(bytes)) = (state.open.clone(), state.segments.back().map(Extent::bytes))
        else {
            return Ok(());
        };
        let seq = state.written_seq;
        drop(state);
        if even_if_unchanged || segment.synced_bytes.load(Relaxed) < bytes {
            segment.file.sync().at(&segment.path).map_err(|error| self.fail(error))?;
            segment.synced_bytes.store(bytes, Relaxed);
            self.counters.log_syncs.add(1);
            if self.options.durability == Durability::Fsync {
                let _state = self.state.lock();
                self.readable_seq.store(seq, Release);
                self.became_readable.notify_all();
            }
        }
        Ok(())
    }

    pub fn is_segment_full(&self) -> bool {
        self.state.lock().segments.back().is_some_and(|last| last.bytes() >= self.segment_bytes())
    }

    /// Capped so that every record starts at an offset that fits 32 bits.
    #[inline]
    fn segment_bytes(&self) -> u64 {
        self.options.tuning.segment_bytes.min(1 << 30)
    }

    pub fn retain_from(&self, seq: Option<SeqNo>) {
        self.state.lock().retain_from = seq;
    }

    /// Removes the segments and attachments that hold nothing after `flushed_seq` and nothing that is to be retained.
    pub fn trim(&self, flushed_seq: SeqNo) -> Result<()> {
        let _turn = self.trimming.lock();
        let state = self.state.lock();
        let needed =
            state.excerpts.iter().copied().chain(state.retain_from).fold(flushed_seq + 1, SeqNo::min);
        drop(state);
        if !self.is_closed.load(Relaxed) {
            // One may be far larger than a segment, so it does not wait for the rest of its own to be spent.
            self.state.lock().attached_from = needed;
            self.discard_attachments(|seq| seq < needed);
        }
        loop {
            let mut state = self.state.lock();
            let needed = state.retain_from.map_or(needed, |retained| retained.min(needed));
            let is_spent = !self.is_closed.load(Relaxed)
                && state.segments.get(1).is_some_and(|next| next.first_seq <= needed);
            let Some(oldest) = state.segments.pop_front_if(|_| is_spent) else { return Ok(()) };
            drop(state);
            let path = self.path(oldest.first_seq);
            if let Err(error) = self.options.fs.remove(&path)
                && error.kind() != std::io::ErrorKind::NotFound
            {
                self.state.lock().segments.push_front(oldest);
                return Err(error).at(&path);
            }
            // Otherwise a crash could bring back this segment without the next.
            self.options.fs.sync_dir(&self.dir).at(&self.dir)?;
        }
    }

    pub fn extent(&self, from: SeqNo) -> (SeqNo, u64) {
        let State { segments, attachments, .. } = &*self.state.lock();
        let passed = segments.partition_point(|segment| segment.first_seq <= from).saturating_sub(1);
        (
            segments.front().map_or(1, |oldest| oldest.first_seq),
            segments
                .range(passed..)
                .map(Extent::bytes)
                .chain(attachments.range(from..).map(|it| *it.1))
                .sum(),
        )
    }

    /// Wakes the readers for the last time, and waits until no segment is being removed.
    pub fn close(&self) {
        let state = self.state.lock();
        self.is_closed.store(true, Release);
        drop(state);
        self.became_readable.notify_all();
        drop(self.trimming.lock());
    }
}
