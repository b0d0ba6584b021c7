//! What is logged beside a note: all that is decided when its commit takes its turn.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use varve_binlog::{FileHead, Gtid, GtidSet, Origin, Uuid};
use varve_types::Result;

use crate::errors;

const FORMAT_VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Stamp<Origins = Vec<Origin>> {
    /// The commit is the first of this file.
    pub file: Option<Box<FileStart>>,
    /// When it was made, counted from the second at which its file was.
    pub micros: i64,
    /// The length of its events.
    pub rendered_bytes: u64,
    /// The number of its GTID if it is this server's own, and otherwise zero.
    pub own_number: u64,
    /// Of each transaction that it holds for another server.
    pub origins: Origins,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FileStart {
    pub number: u32,
    pub head: FileHead,
    /// Of the server's own GTIDs in the file.
    pub source: Uuid,
    /// Those of the GTIDs before it that SET gtid_purged has just added.
    pub added: GtidSet,
    /// The length of the file before it. Absent if all earlier files are forgotten.
    pub follows_bytes: Option<u64>,
}

impl FileStart {
    pub fn micros_of(&self, stamp_micros: i64) -> u64 {
        (u64::from(self.head.created) * 1_000_000).saturating_add_signed(stamp_micros)
    }
}

impl Stamp<&[Origin]> {
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(FORMAT_VERSION);
        postcard::to_io(self, out).expect("writing to memory cannot fail");
    }
}

impl<Origins: AsRef<[Origin]>> Stamp<Origins> {
    #[inline]
    pub fn gtids(&self, source: Uuid) -> SmallVec<[Gtid; 1]> {
        let given = self.origins.as_ref().iter().map(|origin| origin.gtid);
        Gtid::new(source, self.own_number).into_iter().chain(given).collect()
    }
}

impl Stamp {
    /// A commit that has none is in no binary log.
    #[inline]
    pub fn read(bytes: &[u8]) -> Result<Option<Self>> {
        match bytes.split_first() {
            None => Ok(None),
            Some((&(..=FORMAT_VERSION), rest)) => {
                postcard::from_bytes(rest).map(Some).map_err(errors::damaged)
            }
            Some((&version, _)) => {
                Err(errors::newer_format("a log note", version.into(), FORMAT_VERSION.into()))
            }
        }
    }
}
