//! Long commands that have only partly arrived. They share a little memory, and past that wait in files with no name,
//! so clients that never finish theirs take nothing that others need. If there are too many files, the one
//! whose client has been silent longest is given up.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use varve_sql::{MemoryPool, Reservation};
use varve_types::Result;
use varve_wire::{Inbox, Passage, errors};

/// The commands get this fraction of the memory budget.
const MEMORY_DIVISOR: usize = 16;

/// A part that is no longer than this is not counted.
const FREE_BYTES: usize = 64 << 10;

pub(crate) const MAX_FILES: usize = 256;

/// Empty once it has been given up.
type SharedFile = Arc<Mutex<Option<File>>>;

/// What all connections share.
pub(crate) struct BacklogSpace {
    memory: Arc<MemoryPool>,
    folder: PathBuf,
    /// From the one that was written longest ago.
    files: Mutex<Vec<SharedFile>>,
}

impl BacklogSpace {
    pub fn new(memory_bytes: usize, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            memory: MemoryPool::new(memory_bytes / MEMORY_DIVISOR),
            folder,
            files: Mutex::default(),
        })
    }
}

/// One connection's unfinished command.
#[derive(Default)]
pub(crate) enum Backlog {
    #[default]
    Short,
    InMemory(Reservation),
    InFile(Box<Spool>),
}

pub(crate) struct Spool {
    file: SharedFile,
    passage: Passage,
    space: Arc<BacklogSpace>,
}

impl Spool {
    fn new(space: &Arc<BacklogSpace>) -> io::Result<Self> {
        let file = SharedFile::new(Some(tempfile::tempfile_in(&space.folder)?).into());
        let mut files = space.files.lock();
        files.push(Arc::clone(&file));
        let stalest = (files.len() > MAX_FILES).then(|| files.remove(0));
        drop(files);
        stalest.iter().for_each(|stalest| *stalest.lock() = None);
        Ok(Self { file, passage: Passage::default(), space: Arc::clone(space) })
    }

    /// Says whether the command is whole, and back in the inbox.
    fn take(&mut self, inbox: &mut Inbox, max_bytes: usize) -> io::Result<bool> {
        let mut files = self.space.files.lock();
        if let Some(at) = files.iter().position(|file| Arc::ptr_eq(file, &self.file)) {
            files[at..].rotate_left(1);
        }
        drop(files);
        let mut file = self.file.lock();
        let file =
            file.as_mut().ok_or_else(|| io::Error::other("it stalled while many others were arriving"))?;
        if !inbox.move_out(&mut self.passage, max_bytes, file)? {
            return Ok(false);
        }
        let length = file.stream_position()?;
        file.rewind()?;
        inbox.move_back(file, length as usize).map(|()| true)
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.space.files.lock().retain(|file| !Arc::ptr_eq(file, &self.file));
    }
}

impl Backlog {
    #[inline]
    pub fn is_in_file(&self) -> bool {
        matches!(self, Self::InFile(_))
    }

    /// Call it when `inbox` has no whole command. Says whether it may have one now.
    #[inline]
    pub fn keep(&mut self, inbox: &mut Inbox, max_bytes: usize, space: &Arc<BacklogSpace>) -> Result<bool> {
        if inbox.unread_bytes() <= FREE_BYTES && !self.is_in_file() {
            *self = Self::Short;
            return Ok(false);
        }
        self.keep_long(inbox, max_bytes, space).map_err(errors::cannot_keep_command)
    }

    #[cold]
    fn keep_long(
        &mut self,
        inbox: &mut Inbox,
        max_bytes: usize,
        space: &Arc<BacklogSpace>,
    ) -> io::Result<bool> {
        let mut spool = match std::mem::take(self) {
            Self::InFile(spool) => spool,
            held => {
                let mut memory = match held {
                    Self::InMemory(memory) => memory,
                    _ => Reservation::new(&space.memory),
                };
                if memory.resize(inbox.unread_bytes()).is_ok() {
                    *self = Self::InMemory(memory);
                    return Ok(false);
                }
                Box::new(Spool::new(space)?)
            }
        };
        let is_whole = spool.take(inbox, max_bytes)?;
        if !is_whole {
            *self = Self::InFile(spool);
        }
        Ok(is_whole)
    }
}
