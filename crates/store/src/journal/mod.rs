//! The binary log, which is a view of the engine's one log.
//!
//! A commit's `note` says what it changed. Its `stamp`, written while it has its turn, gives it a GTID and a place
//! in a *file*: a stretch of the log that `render` turns into the bytes that MySQL would have written. No such file
//! exists. The `gate` keeps transactions from being published until they are acknowledged.

mod attached;
mod cut;
mod gate;
mod history;
mod image;
mod ledger;
mod membership;
mod note;
mod render;
mod stamp;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::UNIX_EPOCH;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use varve_binlog::{FileHead, Gtid, GtidSet, MAGIC, Origin, Uuid};
use varve_lsm::fs::FileSystem;
use varve_lsm::{Batch, Commit, Db, Keyspace, Packed, SeqNo, Snapshot};
use varve_types::{Error, Result};

pub use cut::LogHold;
pub(crate) use image::LoggedTable;
pub use note::Note;
pub(crate) use note::NoteMark;

use crate::errors;
use crate::identity::Identity;
use crate::settings::{LogSettings, ReadOnly};
use gate::AcknowledgementGate;
use ledger::Ledger;
use stamp::{FileStart, Stamp};

pub struct Journal {
    db: Arc<Db>,
    /// The catalog's keyspace.
    records: Keyspace,
    fs: Arc<dyn FileSystem>,
    identity: Identity,
    server_id: u32,
    /// Held for moments only, and never while waiting for the engine.
    ledger: Arc<Mutex<Ledger>>,
    gate: Arc<AcknowledgementGate>,
    settings: ArcSwap<LogSettings>,
    /// The last commit before which the log says that every transaction was published.
    marked_seq: AtomicU64,
    /// The first sequence numbers of the files that the catalog lists. It is locked throughout a purge.
    listed: Mutex<Vec<SeqNo>>,
    is_closed: AtomicBool,
    is_member: bool,
    /// The engine has refused a commit since the last probe.
    has_refused: AtomicBool,
}

/// How a commit starts a file, if it is asked to.
enum NewFile {
    IfDue,
    Now,
    /// The GTIDs join those that have been executed.
    Adding(GtidSet),
    /// All files and GTIDs are forgotten.
    Afresh(u32),
}

impl Journal {
    pub(crate) fn open(
        db: &Arc<Db>,
        records: &Keyspace,
        fs: Arc<dyn FileSystem>,
        (identity, server_id): (Identity, u32),
        (mut settings, is_member): (LogSettings, bool),
    ) -> Result<Arc<Self>> {
        let (mut ledger, listed) = upkeep::recover(db, records)?;
        if is_member {
            (ledger.is_frozen, settings.read_only) = (true, ReadOnly::Administrators);
            settings.timeout_millis = LogSettings::FOR_EVER;
        }
        let ledger = Arc::new(Mutex::new(ledger));
        let journal = Self {
            db: Arc::clone(db),
            records: records.clone(),
            fs,
            identity,
            server_id,
            gate: AcknowledgementGate::new(&ledger),
            ledger,
            settings: ArcSwap::from_pointee(settings),
            marked_seq: 0.into(),
            listed: listed.into(),
            is_closed: false.into(),
            is_member,
            has_refused: false.into(),
        };
        journal.set_gate(settings.is_semi_sync);
        Ok(Arc::new(journal))
    }

    /// Of the GTIDs that this server gives out.
    pub fn uuid(&self) -> Uuid {
        self.identity.uuid
    }

    /// With those that it had before power cuts.
    pub fn own_uuids(&self) -> Vec<Uuid> {
        self.identity.former.iter().copied().chain([self.identity.uuid]).collect()
    }

    pub fn server_id(&self) -> u32 {
        self.server_id
    }

    #[inline]
    pub fn settings(&self) -> LogSettings {
        **self.settings.load()
    }

    /// They do not outlast a restart.
    pub fn set_settings(&self, settings: LogSettings) {
        if self.settings.swap(settings.into()).is_semi_sync != settings.is_semi_sync {
            self.set_gate(settings.is_semi_sync);
        }
    }

    /// Whether the GTID has been logged, though perhaps not yet published.
    pub fn has(&self, gtid: Gtid) -> bool {
        self.ledger.lock().end.before.contains(gtid)
    }

    /// With the GTIDs of exactly the transactions that it sees. A commit enters the ledger before it is published, and
    /// while the ledger is locked it forgets none that is published later than the snapshot.
    pub(crate) fn snapshot(&self) -> (Snapshot, GtidSet) {
        let mut ledger = self.ledger.lock();
        let snapshot = self.db.snapshot();
        let (_, gtids) = ledger.published(snapshot.seq());
        (snapshot, gtids)
    }

    pub(crate) fn now_micros(&self) -> u64 {
        self.fs.now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
    }

    #[inline]
    pub(crate) fn pack(&self, batch: &Batch, note: &Note) -> Packed {
        self.db.pack(batch, &note.items)
    }

    #[inline]
    pub(crate) fn submit(&self, batch: &Batch, note: &Note) -> Result<Commit> {
        self.submit_packed(batch, note, &self.pack(batch, note))
    }

    #[inline]
    pub(crate) fn submit_packed(&self, batch: &Batch, note: &Note, packed: &Packed) -> Result<Commit> {
        match note.rendered_bytes() {
            0 => self
                .db
                .submit_stamped(batch, &note.items, packed, &mut ())
                .map_err(|error| self.refusal(error)),
            _ => self.submit_stamped((batch, note, packed), NewFile::IfDue),
        }
    }

    #[inline]
    fn submit_stamped(
        &self,
        (batch, note, packed): (&Batch, &Note, &Packed),
        new_file: NewFile,
    ) -> Result<Commit> {
        let (now, file_bytes) = (self.now_micros(), self.settings.load().file_bytes);
        let mut turn = Turn { journal: self, note, new_file, now, file_bytes, outcome: None };
        let submitted = self.db.submit_stamped(batch, &note.items, packed, &mut turn);
        submitted.map_err(|error| match &turn.outcome {
            Some(Err(refusal)) => refusal.clone(),
            _ => self.refusal(error),
        })
    }

    /// Needs no acknowledgement, and so waits for none.
    fn start_file(&self, how: NewFile) -> Result<()> {
        let (batch, note) = (Batch::new(), Note::default());
        self.submit_stamped((&batch, &note, &self.pack(&batch, &note)), how).map(drop)?;
        self.db.sync().map_err(errors::engine)
    }

    /// Records that these were executed, though they are in no file.
    pub fn add_purged(&self, gtids: GtidSet) -> Result<()> {
        if gtids.is_empty() { Ok(()) } else { self.start_file(NewFile::Adding(gtids)) }
    }

    /// Forgets every file and every GTID.
    pub fn reset(&self, first_file: u32) -> Result<()> {
        self.start_file(NewFile::Afresh(first_file)).and_then(|()| self.list_files())
    }

    /// Gives a new folder its first file, and a server that has a new name a new one.
    pub(crate) fn begin(&self) -> Result<()> {
        let is_current = self.ledger.lock().files.last().is_some_and(|file| self.is_own(&file.start));
        if is_current { Ok(()) } else { self.start_file(NewFile::Now) }
    }

    fn is_own(&self, file: &FileStart) -> bool {
        (file.source, file.head.server_id) == (self.identity.uuid, self.server_id)
    }

    /// No GTID is given out afterwards.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }
}

/// A commit on its way through the engine's ordering.
struct Turn<'a> {
    journal: &'a Journal,
    note: &'a Note,
    new_file: NewFile,
    now: u64,
    file_bytes: u64,
    outcome: Option<Result<Stamp<&'a [Origin]>>>,
}

impl<'a> Turn<'a> {
    #[inline]
    fn stamp(&self) -> Result<Stamp<&'a [Origin]>> {
        let Self { journal, note, .. } = *self;
        if journal.is_closed.load(Relaxed) {
            return Err(errors::shutting_down());
        }
        let mut ledger = journal.ledger.lock();
        ledger.forget_published(journal.db.published());
        let (logged, origins) = (&ledger.end.before, &note.origins[..]);
        if let Some(origin) = origins.iter().find(|origin| logged.contains(origin.gtid)) {
            return Err(errors::gtid_executed(origin.gtid));
        }
        let own_number = match origins.is_empty() && note.rendered_bytes() > 0 {
            true if ledger.is_frozen => return Err(errors::read_only(ReadOnly::Administrators)),
            true => logged.next_of(journal.identity.uuid).ok_or_else(errors::gtids_exhausted)?.number,
            false => 0,
        };
        let (file, created) = match ledger.files.last().map(|file| &file.start) {
            Some(last)
                if matches!(self.new_file, NewFile::IfDue)
                    && ledger.end.position.offset < self.file_bytes
                    && journal.is_own(last) =>
            {
                (None, last.head.created)
            }
            _ => self.next_file(&ledger).map(|start| (Some(start), self.seconds()))?,
        };
        ledger.logging += u32::from(own_number > 0);
        let micros = self.now as i64 - i64::from(created) * 1_000_000;
        Ok(Stamp { file, micros, rendered_bytes: note.rendered_bytes() as u64, own_number, origins })
    }

    fn seconds(&self) -> u32 {
        (self.now / 1_000_000) as u32
    }

    #[cold]
    fn next_file(&self, ledger: &Ledger) -> Result<Box<FileStart>> {
        let (end, server_id) = (&ledger.end, self.journal.server_id);
        let head = FileHead { created: self.seconds(), server_id, previous: end.before.clone() };
        let number = end.position.file.checked_add(1).ok_or_else(errors::gtids_exhausted)?;
        let mut last_event = Vec::new();
        head.writer(&mut last_event, MAGIC.len() as u64).rotate(number);
        let follows_bytes = Some(end.position.offset + last_event.len() as u64);
        let mut start =
            FileStart { number, head, source: self.journal.uuid(), added: GtidSet::default(), follows_bytes };
        match &self.new_file {
            NewFile::IfDue | NewFile::Now => {}
            NewFile::Adding(added) if added.without(&end.before) != *added => {
                return Err(errors::purged_overlaps());
            }
            NewFile::Adding(added) => {
                (start.head.previous, start.added) = (end.before.union(added), added.clone())
            }
            NewFile::Afresh(_) if !ledger.unpublished.is_empty() => {
                return Err(Error::new(
                    1186,
                    "HY000",
                    "Cannot reset the binary log while commits are under way",
                ));
            }
            &NewFile::Afresh(number) => {
                (start.number, start.head.previous, start.follows_bytes) = (number, GtidSet::default(), None)
            }
        }
        Ok(start.into())
    }
}

impl varve_lsm::Stamp for Turn<'_> {
    fn write(&mut self, out: &mut Vec<u8>) -> varve_lsm::Result<()> {
        let stamp = self.stamp();
        let stamp = self.outcome.insert(stamp).as_ref();
        stamp.map(|stamp| stamp.write(out)).map_err(|error| varve_lsm::Error::Invalid(error.message().into()))
    }

    fn logged(&mut self, first_seq: SeqNo, seq: SeqNo) {
        if let Some(Ok(stamp)) = self.outcome.take() {
            let mut ledger = self.journal.ledger.lock();
            ledger.logging -= u32::from(stamp.own_number > 0);
            ledger.enter(stamp, first_seq, seq);
        }
    }
}

impl Drop for Turn<'_> {
    /// A stamp is left if its commit has failed or panicked.
    #[inline]
    fn drop(&mut self) {
        if let Some(Ok(stamp)) = &self.outcome {
            self.journal.ledger.lock().logging -= u32::from(stamp.own_number > 0);
        }
    }
}
