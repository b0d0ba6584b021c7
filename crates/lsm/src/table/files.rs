//! The folder of table files: their numbers, a bounded set of open descriptors, and deletion.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::cache::Cache;
use crate::coding::checksum;
use crate::error::{AtPath, Result};
use crate::fs::{self, File};
use crate::options::Options;
use crate::stats::Counters;

pub(crate) const SUFFIX: &str = ".table";

type Descriptor = Mutex<Option<Arc<dyn File>>>;

/// What all the tables of a database share.
pub(crate) struct TableFolder {
    pub options: Options,
    pub dir: PathBuf,
    pub cache: Arc<Cache>,
    pub counters: Arc<Counters>,
    pub next_number: AtomicU64,
    salt: u64,
    /// Oldest first.
    open: Mutex<VecDeque<Weak<Descriptor>>>,
}

impl TableFolder {
    pub fn new(options: Options, dir: PathBuf, salt: u64, next_number: u64) -> Self {
        Self {
            cache: Arc::new(Cache::new(options.memory_bytes)),
            options,
            dir,
            counters: Arc::default(),
            next_number: next_number.into(),
            salt,
            open: Mutex::default(),
        }
    }

    pub fn path(&self, number: u64) -> PathBuf {
        self.dir.join(format!("{number:08}{SUFFIX}"))
    }
}

/// A table's file. It is removed on drop unless the manifest may name it.
pub(crate) struct TableFile {
    pub(super) folder: Arc<TableFolder>,
    pub number: u64,
    pub(super) path: PathBuf,
    descriptor: Arc<Descriptor>,
    keep: AtomicBool,
}

impl TableFile {
    pub(super) fn new(folder: &Arc<TableFolder>, number: u64, keep: bool) -> Self {
        let path = folder.path(number);
        Self { folder: folder.clone(), number, path, descriptor: Arc::default(), keep: keep.into() }
    }

    pub fn set_keep(&self, keep: bool) {
        self.keep.store(keep, Relaxed);
    }

    pub(super) fn checksum(&self, offset: u64, data: &[u8]) -> u32 {
        checksum([self.folder.salt, self.number, offset], data)
    }

    pub(super) fn open(&self) -> Result<Arc<dyn File>> {
        let mut descriptor = self.descriptor.lock();
        if let Some(file) = &*descriptor {
            return Ok(file.clone());
        }
        let file = descriptor.insert(self.folder.options.fs.open(&self.path).at(&self.path)?).clone();
        drop(descriptor);

        let mut open = self.folder.open.lock();
        open.push_back(Arc::downgrade(&self.descriptor));
        let is_over = open.len() > self.folder.options.tuning.open_files;
        let oldest = open.pop_front_if(|_| is_over).and_then(|oldest| oldest.upgrade());
        drop(open);
        if let Some(oldest) = oldest {
            *oldest.lock() = None;
        }
        Ok(file)
    }
}

impl Drop for TableFile {
    fn drop(&mut self) {
        if !*self.keep.get_mut() {
            fs::discard(&*self.folder.options.fs, &self.path);
        }
    }
}
