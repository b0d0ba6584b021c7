//! Attachments: files that hold what is too large for a commit's note, and that last as long as the log must keep it.
//!
//! One is written as a *draft*, and its commit renames it for its own first sequence number just before the record is
//! logged. So names alone say which to keep: a draft, or a name past the end of the log, is left from a crash.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Log;
use crate::SeqNo;
use crate::compress::{self, Codec, Packer};
use crate::error::{AtPath, Error, Result};
use crate::frame::{FILE_HEADER_BYTES, Format, Identity, RecordReader, start_record};
use crate::fs::{self, File};

const FORMAT: Format = Format { magic: b"VarveAtt", version: 1 };
const SUFFIX: &str = ".attachment";
const DRAFT_SUFFIX: &str = ".draft";
/// A sync of much more than this would hold up the log's.
const MAX_UNSYNCED_BYTES: u64 = 8 << 20;

/// Records for [`Batch::attach`](crate::Batch::attach). Made by [`Db::attachment`](crate::Db::attachment).
///
/// Unless it is committed, dropping it or a crash removes it.
pub struct Attachment {
    log: Arc<Log>,
    identity: Identity,
    path: PathBuf,
    file: Arc<dyn File>,
    progress: Mutex<Progress>,
}

struct Progress {
    end: u64,
    synced: u64,
    /// Why it can be neither written nor committed any more.
    failure: Option<Error>,
}

impl Attachment {
    pub(crate) fn create(log: &Arc<Log>, number: u64) -> Result<Self> {
        let (identity, path) = (Identity { salt: log.salt, number }, log.draft_path(number));
        let file = log.options.fs.create(&path).at(&path)?;
        let progress = Progress { end: FILE_HEADER_BYTES, synced: 0, failure: None }.into();
        let draft = Self { log: log.clone(), identity, path, file, progress };
        draft.file.write_at(&identity.file_header(&FORMAT), 0).at(&draft.path).map(|()| draft)
    }

    /// What [`Db::read_attachment`](crate::Db::read_attachment) knows it by.
    pub fn id(&self) -> u64 {
        self.identity.number
    }

    /// Adds a record, and gives the offset to read it by.
    pub fn append(&self, bytes: &[u8]) -> Result<u64> {
        if bytes.len() > crate::batch::MAX_COMMIT_BYTES {
            return Err(Error::Invalid("a record is larger than a commit may be".into()));
        }
        let (mut progress, mut record) = (self.progress.lock(), Vec::new());
        progress.failure.clone().map_or(Ok(()), Err)?;
        let offset = progress.end;
        start_record(&mut record);
        Packer::new(Codec::Lz4).pack(bytes, &mut record);
        self.identity.seal_record(&mut record, offset, 0);
        self.file.write_at(&record, offset).at(&self.path)?;
        progress.end += record.len() as u64;
        let is_due = progress.end - progress.synced > MAX_UNSYNCED_BYTES;
        drop(progress);
        if is_due { self.sync() } else { Ok(()) }.map(|()| offset)
    }

    /// Drops the record that [`Self::append`] put at `offset`, and all after it.
    pub fn truncate(&self, offset: u64) {
        let mut progress = self.progress.lock();
        progress.end = offset.clamp(FILE_HEADER_BYTES, progress.end);
        // The file is cut when it is next synced.
        progress.synced = progress.synced.min(progress.end - 1);
    }

    /// Makes the records durable. This must follow the last of them.
    pub fn sync(&self) -> Result<()> {
        let mut progress = self.progress.lock();
        progress.failure.clone().map_or(Ok(()), Err)?;
        // A write that failed may have left something after the end.
        let synced = self.file.truncate(progress.end).and_then(|()| self.file.sync()).at(&self.path);
        (progress.synced, progress.failure) = (progress.end, synced.clone().err());
        synced
    }

    /// Gives it to the commit that is about to be logged. The writer's lock must be held.
    pub(crate) fn claim(&self, log: &Arc<Log>, first_seq: SeqNo) -> Result<()> {
        let mut progress = self.progress.lock();
        let refusal = Error::Invalid("the attachment is unsynced, used, or another database's".into());
        progress.failure.replace(refusal.clone()).map_or(Ok(()), Err)?;
        if progress.synced < progress.end || !Arc::ptr_eq(log, &self.log) {
            return Err(refusal);
        }
        let (fs, path) = (&log.options.fs, log.attachment_path(first_seq));
        log.state.lock().attachments.insert(first_seq, progress.end);
        let named = fs.rename(&self.path, &path).at(&path).and_then(|()| fs.sync_dir(&log.dir).at(&log.dir));
        named.inspect_err(|_| log.discard_attachments(|seq| seq == first_seq))
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        fs::discard(&*self.log.options.fs, &self.path);
    }
}

impl std::fmt::Debug for Attachment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Attachment").field(&self.id()).finish()
    }
}

/// Reads a committed [`Attachment`], even if that is removed meanwhile.
pub struct AttachmentReader {
    records: RecordReader,
}

impl AttachmentReader {
    /// Replaces `out` with the record at `offset`, and gives the offset of the next.
    pub fn read(&mut self, offset: u64, out: &mut Vec<u8>) -> Result<u64> {
        let record = self.records.read(offset)?.ok_or_else(|| self.records.damage_at(offset))?;
        out.clear();
        let copied = compress::with_unpacked(self.records.body(&record), |plain| {
            out.extend_from_slice(plain);
            Some(record.end)
        });
        copied.ok_or_else(|| self.records.damage_at(offset))
    }
}

impl Log {
    pub(super) fn draft_path(&self, number: u64) -> PathBuf {
        self.dir.join(format!("{number}{DRAFT_SUFFIX}"))
    }

    fn attachment_path(&self, first_seq: SeqNo) -> PathBuf {
        self.dir.join(format!("{first_seq:020}{SUFFIX}"))
    }

    /// With an `id`, the file must be that one.
    pub fn read_attachment(&self, first_seq: SeqNo, id: Option<u64>) -> Result<AttachmentReader> {
        let path = self.attachment_path(first_seq);
        let file = self.options.fs.open(&path).at(&path).map_err(|error| {
            let attached_from = self.state.lock().attached_from;
            match first_seq < attached_from.max(self.extent(0).0) {
                true => Error::Invalid(format!("the log no longer holds sequence number {first_seq}")),
                false => error,
            }
        })?;
        let size = file.size().at(&path)?;
        let records = RecordReader::open(file, &path, &FORMAT, size)?;
        if records.identity.salt != self.salt || id.is_some_and(|id| id != records.identity.number) {
            return Err(Error::corruption(&path, 0, "the file belongs to another commit"));
        }
        Ok(AttachmentReader { records })
    }

    /// Reads those of the commits up to `last_seq`.
    pub fn check_attachments(&self, last_seq: SeqNo) -> Result<()> {
        let (attachments, mut record) = (self.state.lock().attachments.clone(), Vec::new());
        for (&first_seq, &bytes) in attachments.range(..=last_seq) {
            let (mut reader, mut offset) = match self.read_attachment(first_seq, None) {
                Err(Error::Invalid(_)) => continue,
                reader => (reader?, FILE_HEADER_BYTES),
            };
            while offset < bytes {
                offset = reader.read(offset, &mut record)?;
            }
        }
        Ok(())
    }

    /// Follows the replay. It removes those that no commit in the log has.
    pub fn find_attachments(&self) -> Result<()> {
        let fs = &*self.options.fs;
        for number in fs::list_numbered(fs, &self.dir, DRAFT_SUFFIX)? {
            fs::discard(fs, &self.draft_path(number));
        }
        for first_seq in fs::list_numbered(fs, &self.dir, SUFFIX)? {
            let path = self.attachment_path(first_seq);
            let bytes = fs.open(&path).and_then(|file| file.size()).at(&path)?;
            self.state.lock().attachments.insert(first_seq, bytes);
        }
        let (first, last) = (self.extent(0).0, self.state.lock().written_seq);
        self.discard_attachments(|seq| !(first..=last).contains(&seq));
        Ok(())
    }

    pub fn discard_attachments(&self, is_spent: impl Fn(SeqNo) -> bool) {
        let spent: Vec<_> = self.state.lock().attachments.extract_if(.., |seq, _| is_spent(*seq)).collect();
        spent.into_iter().for_each(|(seq, _)| fs::discard(&*self.options.fs, &self.attachment_path(seq)));
    }
}
