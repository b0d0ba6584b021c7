//! Excerpts: a stretch of the log written again as one segment, without its stamps and notes, for another folder.

use std::path::PathBuf;
use std::sync::Arc;

use super::{FORMAT, Log, LogReader};
use crate::SeqNo;
use crate::coding::{put_bytes, put_varint};
use crate::compress::{Codec, Packer};
use crate::error::{AtPath, Error, Result};
use crate::frame::{Identity, start_record};
use crate::fs::{self, File};

const WRITE_BYTES: usize = 256 << 10;

/// A file in the log's folder that is no part of the database. Dropping it or a crash removes it.
pub(crate) struct Draft {
    log: Arc<Log>,
    pub path: PathBuf,
    pub file: Arc<dyn File>,
    pub bytes: u64,
}

impl Draft {
    pub fn create(log: &Arc<Log>, number: u64) -> Result<Self> {
        let path = log.draft_path(number);
        Ok(Self { log: log.clone(), file: log.options.fs.create(&path).at(&path)?, path, bytes: 0 })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_at(bytes, self.bytes).at(&self.path).map(|()| self.bytes += bytes.len() as u64)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        fs::discard(&*self.log.options.fs, &self.path);
    }
}

/// Keeps the log from one commit on, until it is dropped.
pub(crate) struct Excerpt {
    log: Arc<Log>,
    first_seq: SeqNo,
}

impl Excerpt {
    /// That commit must not have been flushed.
    pub fn begin(log: &Arc<Log>, first_seq: SeqNo) -> Self {
        log.state.lock().excerpts.push(first_seq);
        Self { log: log.clone(), first_seq }
    }

    /// Writes the commits up to `last_seq`, and then an empty one that bears `last_stamp`.
    pub fn write(self, last_seq: SeqNo, last_stamp: &[u8], draft: &mut Draft) -> Result<()> {
        let identity = Identity { salt: self.log.salt, number: self.first_seq };
        let (mut unwritten, mut record) = (identity.file_header(&FORMAT), Vec::new());
        let (mut packer, mut plain) = (Packer::new(Codec::Lz4), Vec::new());
        let mut add = |commit: Option<(u64, &[u8], &[u8])>| {
            start_record(&mut record);
            if let Some((seqs, stamp, batch)) = commit {
                [seqs, 0].into_iter().for_each(|field| put_varint(&mut record, field));
                put_bytes(&mut record, stamp);
                plain.clear();
                put_bytes(&mut plain, batch);
                packer.pack(&plain, &mut record);
            }
            // It is synced whole before it is used, so no damage to it may pass for a torn tail.
            let offset = draft.bytes + unwritten.len() as u64;
            identity.seal_record(&mut record, offset, offset);
            unwritten.extend_from_slice(&record);
            match commit.is_none() || unwritten.len() >= WRITE_BYTES {
                true => draft.append(&unwritten).map(|()| unwritten.clear()),
                false => Ok(()),
            }
        };
        let mut reader = LogReader::new(self.log.clone(), self.first_seq);
        while reader.wanted() <= last_seq {
            let commit = reader.next()?.ok_or(Error::Closed)?;
            add(Some((commit.seq - commit.first_seq + 1, &[], commit.batch)))?;
        }
        add(Some((1, last_stamp, &[]))).and_then(|()| add(None))
    }
}

impl Drop for Excerpt {
    fn drop(&mut self) {
        let excerpts = &mut self.log.state.lock().excerpts;
        excerpts.extract_if(.., |seq| *seq == self.first_seq).next();
    }
}
