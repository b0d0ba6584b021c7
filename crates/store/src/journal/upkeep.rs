//! The journal's files over time: finding them at a start, listing them in the catalog, and purging them.
//!
//! The log alone is the truth. The catalog's list lags behind it, and only saves reading the older files.

use std::sync::{Arc, Weak};

use varve_lsm::{Batch, Db, Direction, Keyspace, SeqNo};
use varve_types::Result;

use super::ledger::{FileRecord, Ledger};
use super::stamp::Stamp;
use super::{Journal, NewFile};
use crate::catalog::{self, LOG_FILE};
use crate::errors;

/// Commits that render to nothing also fill the log. A file ends when the log has grown by this many times its size.
const MAX_LOG_FACTOR: u64 = 4;
/// The log is counted in whole segments.
const SEGMENT_SLACK_BYTES: u64 = 128 << 20;

fn key_of(first_seq: SeqNo) -> Vec<u8> {
    [&[LOG_FILE], &first_seq.to_be_bytes()[..]].concat()
}

/// With the files that the catalog lists.
pub(super) fn recover(db: &Db, records: &Keyspace) -> Result<(Ledger, Vec<SeqNo>)> {
    let (mut ledger, mut listed, (log_start, _)) = (Ledger::default(), Vec::new(), db.log_extent(0));
    let mut files = records.view().iter(&[LOG_FILE], Some(&[LOG_FILE + 1]), Direction::Forward);
    while let Some((_, value)) = files.next().map_err(errors::engine)? {
        let file: FileRecord = catalog::parse(value)?;
        listed.push(file.first_seq);
        if file.first_seq >= log_start {
            ledger.begin_file(file);
        }
    }
    let mut log = db.read_log(ledger.files.pop().map_or(log_start, |newest| newest.first_seq));
    while let Some(commit) = log.next().map_err(errors::engine)? {
        if let Some(stamp) = Stamp::read(commit.stamp)? {
            ledger.enter(stamp, commit.first_seq, commit.seq);
            ledger.forget_published(db.published());
        }
    }
    if ledger.files.is_empty() && !listed.is_empty() {
        return Err(errors::damaged("the log has lost the segments that hold the newest binary log file"));
    }
    Ok((ledger, listed))
}

impl Journal {
    /// To be called about once a second.
    pub(crate) fn tidy(&self) -> Result<()> {
        let (settings, now) = (self.settings(), self.now_micros() / 1_000_000);
        let is_expired =
            |created: u32| settings.expire_seconds > 0 && u64::from(created) + settings.expire_seconds <= now;
        let bytes_from = |file: &FileRecord| self.db.log_extent(file.first_seq).1;
        let ledger = self.ledger.lock();
        let (files, has_transactions) = (ledger.files.clone(), ledger.end.sequence > 0);
        drop(ledger);
        if let Some(newest) = files.last()
            && ((has_transactions && is_expired(newest.start.head.created))
                || bytes_from(newest) > settings.file_bytes * MAX_LOG_FACTOR + SEGMENT_SLACK_BYTES)
        {
            self.start_file(NewFile::Now)?;
        }
        // A file is as old as its last transaction, which came before the next file.
        let is_spent = |pair: &&[Arc<FileRecord>]| {
            is_expired(pair[1].start.head.created)
                || (settings.space_bytes > 0 && bytes_from(&pair[0]) > settings.space_bytes)
        };
        if let Some(pair) = files.windows(2).take_while(is_spent).last() {
            self.forget_before(pair[1].start.number);
        }
        self.list_files().and_then(|()| self.mark_published())
    }

    /// A file stays while any of it is unpublished, or held for a clone.
    pub(super) fn forget_before(&self, number: u32) {
        let (mut ledger, published) = (self.ledger.lock(), self.db.published());
        let needed =
            ledger.holds.iter().filter_map(Weak::upgrade).fold(published, |seq, held| seq.min(*held));
        let kept =
            ledger.files.iter().rposition(|file| file.start.number <= number && file.first_seq <= needed);
        ledger.files.drain(..kept.unwrap_or(0));
    }

    /// Brings the catalog's list up to date, and lets go of the log that no file needs.
    pub(super) fn list_files(&self) -> Result<()> {
        let mut listed = self.listed.lock();
        let (files, mut batch) = (self.ledger.lock().files.clone(), Batch::new());
        let Some(oldest) = files.first().map(|file| file.first_seq) else { return Ok(()) };
        listed
            .iter()
            .filter(|&&seq| seq < oldest)
            .for_each(|&seq| batch.delete(self.records.id(), &key_of(seq)));
        for file in files.iter().filter(|file| listed.last().is_none_or(|&last| last < file.first_seq)) {
            let record = serde_json::to_vec(&**file).expect("a record is plain data");
            batch.put(self.records.id(), &key_of(file.first_seq), &record);
        }
        if !batch.is_empty() {
            // The oldest file's start must be safe before what came before it can go.
            self.db.submit(&batch, &[]).and_then(|_| self.db.sync()).map_err(errors::engine)?;
            *listed = files.iter().map(|file| file.first_seq).collect();
        }
        self.db.retain_log(Some(oldest));
        Ok(())
    }
}
