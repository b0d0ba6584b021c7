//! Binary copies of a running server: backup, restore and clone.
//!
//! A server pins an *image* of its folder for the `source` module, and names each file by a *key* that stands for its
//! contents. A [`Repository`] keeps each key once, in some `storage`, and a `manifest` for each backup. A restore or a
//! clone gathers an image's files in a `landing`, which becomes a data folder only when it is whole. Since files go by
//! their keys, whatever an interrupted run had copied serves the next.

mod archived_log;
mod clone;
mod document;
mod error;
mod landing;
mod log_file;
mod manifest;
mod repository;
mod restore;
mod source;
mod storage;
mod take;
mod upkeep;
mod workers;

pub use archived_log::{Route, Stop};
pub use clone::{LogHold, clone, is_clone};
pub use error::{Error, Result};
pub use landing::refuse_unfinished;
pub use manifest::{Backup, Moment};
pub use repository::Repository;
pub use restore::{Restore, Restored};
pub use storage::Location;
pub use take::{Amount, Taken};
pub use upkeep::Pruned;
pub use workers::{DEFAULT_THREADS, Workers};
