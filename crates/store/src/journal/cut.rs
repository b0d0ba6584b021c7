//! What a copy of the data folder learns of the binary log: the GTIDs so far, and none of its files.

use std::sync::Arc;

use varve_binlog::{FileHead, GtidSet, Origin};
use varve_lsm::SeqNo;

use super::Journal;
use super::stamp::{FileStart, Stamp};

/// No file is purged that holds a commit after this one.
pub struct LogHold {
    _seq: Arc<SeqNo>,
}

impl Journal {
    /// The last published commit; the stamp that follows it in the copy's log; and the copy's GTIDs and time.
    pub(crate) fn cut(&self) -> (SeqNo, Vec<u8>, (GtidSet, u64, LogHold)) {
        let mut ledger = self.ledger.lock();
        let seq = Arc::new(self.db.published());
        let (_, gtids) = ledger.published(*seq);
        ledger.holds.retain(|hold| hold.strong_count() > 0);
        ledger.holds.push(Arc::downgrade(&seq));
        drop(ledger);

        let (micros, mut stamp) = (self.now_micros(), Vec::new());
        let head = FileHead {
            created: (micros / 1_000_000) as u32,
            server_id: self.server_id,
            previous: gtids.clone(),
        };
        let start = FileStart {
            number: 1,
            head,
            source: self.uuid(),
            added: GtidSet::default(),
            follows_bytes: None,
        };
        let origins: &[Origin] = &[];
        Stamp { file: Some(start.into()), micros: 0, rendered_bytes: 0, own_number: 0, origins }
            .write(&mut stamp);
        (*seq, stamp, (gtids, micros, LogHold { _seq: seq }))
    }
}
