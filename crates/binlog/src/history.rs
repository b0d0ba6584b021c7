//! A server's binary log as its readers see it: numbered files of events. They may be real, or rendered on demand.

use std::time::Duration;

use varve_types::Result;

use crate::{FileHead, GtidSet};

const NAME_PREFIX: &str = "binlog.";

pub fn file_name(number: u32) -> String {
    format!("{NAME_PREFIX}{number:06}")
}

pub fn file_number(name: &str) -> Option<u32> {
    name.strip_prefix(NAME_PREFIX)?.parse().ok().filter(|&number| file_name(number) == name)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub file: u32,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct LogFile {
    pub number: u32,
    /// In seconds since 1970.
    pub created: u32,
    pub bytes: u64,
}

/// A place between transactions from which the log can be followed.
pub struct Reading {
    /// Of the file that the place is in.
    pub head: FileHead,
    pub position: Position,
    pub cursor: Box<dyn Cursor>,
}

/// A transaction is *published* once clients can see it. Until then only a reader that acknowledges may have it.
pub trait History: Send + Sync {
    /// Oldest first, as far as they are published. There is at least one.
    fn files(&self) -> Vec<LogFile>;

    /// Where the published transactions end, and their GTIDs with all that came before.
    fn executed(&self) -> (Position, GtidSet);

    /// With those that are not yet published.
    fn logged(&self) -> GtidSet;

    /// Those that have been executed, and are in no file.
    fn purged(&self) -> GtidSet;

    /// From the last known place that `fits`, given the GTIDs before it. The end of each file's head is known.
    fn read(&self, fits: &dyn Fn(Position, &GtidSet) -> bool) -> Result<Option<Reading>>;

    /// Starts a new file.
    fn rotate(&self) -> Result<()>;

    /// Removes the files before this one.
    fn purge_before(&self, file: u32) -> Result<()>;
}

pub trait Cursor: Send {
    /// Appends some whole events, unless there are none yet. A Rotate is followed by the head of the next file.
    fn next(&mut self, takes_unpublished: bool, out: &mut Vec<u8>) -> Result<bool>;

    /// How far it has come, as a number that only grows. This is what gets acknowledged.
    fn progress(&self) -> u64;

    /// Waits until more may have been published, or for `timeout`.
    fn wait(&self, timeout: Duration);
}
