//! The folder of tables and value files, and what all its files share.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};
use std::time::UNIX_EPOCH;

use parking_lot::Mutex;

use super::TableFile;
use crate::cache::Cache;
use crate::options::Options;
use crate::pacer::Pacer;
use crate::stats::Counters;

pub(crate) const DIR: &str = "tables";
pub(crate) const SUFFIX: &str = ".table";

pub(crate) fn file_name(number: u64) -> String {
    format!("{number:08}{SUFFIX}")
}

pub(crate) struct TableFolder {
    pub options: Options,
    pub dir: PathBuf,
    pub cache: Arc<Cache>,
    pub counters: Arc<Counters>,
    pub pacer: Pacer,
    pub next_number: AtomicU64,
    pub salt: u64,
    /// The files that have a descriptor, oldest first.
    open: Mutex<VecDeque<Weak<TableFile>>>,
}

impl TableFolder {
    pub fn new(options: Options, dir: PathBuf, salt: u64) -> Self {
        Self {
            cache: Arc::new(Cache::new(options.memory_bytes)),
            pacer: Pacer::new(options.tuning.background_bytes_per_second),
            options,
            dir,
            counters: Arc::default(),
            next_number: AtomicU64::new(1),
            salt,
            open: Mutex::default(),
        }
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.dir.join(file_name(number))
    }

    /// In seconds since 1970.
    pub fn now(&self) -> u64 {
        self.options.fs.now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
    }

    /// Notes a new descriptor, and closes the oldest if there are too many.
    pub(super) fn count_open(&self, file: &Arc<TableFile>) {
        let mut open = self.open.lock();
        open.push_back(Arc::downgrade(file));
        let is_over = open.len() > self.options.tuning.open_files;
        let oldest = open.pop_front_if(|_| is_over);
        drop(open);
        if let Some(oldest) = oldest.and_then(|oldest| oldest.upgrade()) {
            oldest.close();
        }
    }
}
