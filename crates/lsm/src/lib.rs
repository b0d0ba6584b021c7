#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod background;
mod batch;
mod cache;
mod check;
mod checkpoint;
mod coding;
mod commit;
mod compaction;
mod compress;
mod db;
mod engine;
mod error;
mod estimate;
mod facts;
mod filter;
mod flush;
mod frame;
pub mod fs;
mod halt;
mod history;
mod image;
mod ingest;
#[cfg(all(test, varve_loom))]
mod interleavings;
mod iter;
mod key;
mod ledger;
mod log;
mod manifest;
mod memtable;
mod multi_get;
mod options;
mod pacer;
mod platform;
#[doc(hidden)]
pub mod predict;
mod read_waste;
mod recovery;
mod report;
mod run;
mod scratch;
mod sketch;
mod snapshot;
mod sorted_keys;
mod stats;
#[cfg(not(all(test, varve_loom)))]
mod sync;
mod table;
mod tally;
mod throttle;
mod tombstones;
mod tree;
mod value_files;
mod version;
mod view;
mod write;

#[cfg(all(test, varve_loom))]
use varve_interleavings::sync;

pub use batch::{Batch, KeyspaceId, Op};
pub use commit::{Commit, PendingCommit};
pub use db::{Db, Keyspace};
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use filter::{CompactionFilter, Verdict};
pub use ingest::{SortedFiles, SortedWriter};
pub use iter::{Direction, Iter};
pub use log::{LogReader, LogRecord};
pub use options::{Compression, Durability, KeyspaceOptions, Options, PrefixLen, Strategy};
pub use snapshot::Snapshot;
pub use stats::{
    Amplification, KeyspaceStats, LevelStats, ReadCost, RunStats, Size, Stall, StallCause, Stats, Traffic,
};
pub use view::View;

#[doc(hidden)]
pub use {
    batch::Mark,
    commit::{Gate, GateTicket, Stamp},
    image::{ImageFile, ImageReader},
    log::{Attachment, AttachmentReader, Packed},
    options::Tuning,
    scratch::{Scratch, ScratchIter, Written},
    stats::GroupStats,
};

/// The place of an operation in the database's one order. Each operation takes the next number, from 1;
/// a commit is known by the number of its last operation, and an empty commit takes one number.
pub type SeqNo = u64;
