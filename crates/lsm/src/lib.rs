//! An embeddable ordered key-value engine on a log-structured merge tree.
//!
//! A [`Db`] is a folder holding any number of [`Keyspace`]s under one log and one sequence. Writes are
//! atomic [`Batch`]es. Reads go through a [`View`], which never changes once made.
//!
//! ```
//! use varve_lsm::{Batch, Db, Direction, KeyspaceOptions, Options};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let db = Db::open(folder.path(), Options::default())?;
//! let fruit = db.keyspace("fruit", KeyspaceOptions::default())?;
//!
//! let mut batch = Batch::new();
//! batch.put(fruit.id(), b"apple", b"green");
//! batch.put(fruit.id(), b"pear", b"ripe");
//! db.write(&batch)?;
//!
//! let view = fruit.view();
//! assert_eq!(view.get(b"pear")?.as_deref(), Some(&b"ripe"[..]));
//! let mut rows = view.iter(b"", None, Direction::Forward);
//! assert_eq!(rows.next()?, Some((&b"apple"[..], &b"green"[..])));
//! # Ok::<(), varve_lsm::Error>(())
//! ```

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

pub use batch::{Batch, KeyspaceId, Mark, Op};
pub use commit::{Commit, Gate, GateTicket, PendingCommit, Stamp};
pub use db::{Db, Keyspace};
pub use error::{Error, Result};
pub use estimate::Estimate;
pub use filter::{CompactionFilter, Verdict};
pub use image::{ImageFile, ImageReader};
pub use ingest::{SortedFiles, SortedWriter};
pub use iter::{Direction, Iter};
pub use log::{Attachment, AttachmentReader, LogReader, LogRecord, Packed};
pub use options::{Compression, Durability, KeyspaceOptions, Options, PrefixLen, Strategy, Tuning};
pub use scratch::{Scratch, ScratchIter, Written};
pub use snapshot::Snapshot;
pub use stats::{
    Amplification, GroupStats, KeyspaceStats, LevelStats, ReadCost, RunStats, Size, Stall, StallCause, Stats,
    Traffic,
};
pub use view::View;

/// The place of an operation in the database's one order. Each operation takes the next number, from 1;
/// a commit is known by the number of its last operation, and an empty commit takes one number.
pub type SeqNo = u64;
