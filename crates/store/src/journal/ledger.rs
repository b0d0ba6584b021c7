//! Where the binary log stands: its files, its GTIDs, and the commits that are not yet published.
//!
//! It changes only by [`Ledger::enter`], as each stamped commit is logged or, at a start, read again.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use varve_binlog::{Gtid, GtidSet, Origin, Position};
use varve_lsm::SeqNo;

use super::stamp::{FileStart, Stamp};

/// How far apart the landmarks of the newest file are.
const LANDMARK_BYTES: u64 = 1 << 20;

/// The catalog keeps these, so that a start need read only the newest file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FileRecord {
    /// Of the commit that begins it.
    pub first_seq: SeqNo,
    pub start: FileStart,
}

/// A place between transactions, with all that it takes to render those that follow.
#[derive(Clone, Default)]
pub(super) struct Landmark {
    pub position: Position,
    /// How many transactions of the file come before it.
    pub sequence: u64,
    pub before: GtidSet,
    pub next_seq: SeqNo,
}

impl FileRecord {
    pub fn landmark(&self) -> Landmark {
        let position = Position { file: self.start.number, offset: self.start.head.end() };
        Landmark { position, sequence: 0, before: self.start.head.previous.clone(), next_seq: self.first_seq }
    }
}

/// A commit that has GTIDs.
pub(super) struct Unpublished {
    pub first_seq: SeqNo,
    /// Where the log ended before it.
    position: Position,
    pub gtids: SmallVec<[Gtid; 1]>,
    /// When it was first seen at the gate.
    pub since: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Oldest first.
    pub files: Vec<Arc<FileRecord>>,
    /// Those inside the newest file.
    pub landmarks: Vec<Arc<Landmark>>,
    pub end: Landmark,
    /// Oldest first. It may begin with some that have been published since.
    pub unpublished: VecDeque<Unpublished>,
    /// Where each new replica that is being cloned will begin to read.
    pub holds: Vec<Weak<SeqNo>>,
    /// It takes only other servers' transactions.
    pub is_frozen: bool,
    /// How many commits have been given a GTID, and are not yet entered or known to have failed.
    pub logging: u32,
}

impl Ledger {
    #[inline]
    pub fn enter(&mut self, mut stamp: Stamp<impl AsRef<[Origin]>>, first_seq: SeqNo, seq: SeqNo) {
        let position = self.end.position;
        if let Some(start) = stamp.file.take() {
            self.begin_file(FileRecord { first_seq, start: *start });
        }
        // The start of a log that has been purged may hold the end of a file.
        let Some(file) = self.files.last() else { return };
        let (gtids, end) = (stamp.gtids(file.start.source), &mut self.end);
        gtids.iter().for_each(|&gtid| end.before.insert(gtid));
        end.position.offset += stamp.rendered_bytes;
        (end.sequence, end.next_seq) = (end.sequence + gtids.len() as u64, seq + 1);
        if end.position.offset
            >= self.landmarks.last().map_or(0, |last| last.position.offset) + LANDMARK_BYTES
        {
            self.landmarks.push(end.clone().into());
        }
        if !gtids.is_empty() {
            self.unpublished.push_back(Unpublished { first_seq, position, gtids, since: None });
        }
    }

    pub fn begin_file(&mut self, file: FileRecord) {
        if file.start.follows_bytes.is_none() {
            self.files.clear();
        }
        self.landmarks.clear();
        self.end = file.landmark();
        self.files.push(file.into());
    }

    #[inline]
    pub fn forget_published(&mut self, published: SeqNo) {
        while self.unpublished.pop_front_if(|oldest| oldest.first_seq <= published).is_some() {}
    }

    /// Where the published transactions end, and their GTIDs.
    pub fn published(&mut self, published: SeqNo) -> (Position, GtidSet) {
        self.forget_published(published);
        let waiting: GtidSet = self.unpublished.iter().flat_map(|it| &it.gtids).copied().collect();
        (
            self.unpublished.front().map_or(self.end.position, |oldest| oldest.position),
            self.end.before.without(&waiting),
        )
    }
}
