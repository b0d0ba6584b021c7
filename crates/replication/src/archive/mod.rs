//! A folder of real binary log files, filled with a source's transactions: a replica's relay log, or all that a log
//! server keeps. Events take new offsets and checksums here, and are otherwise as they came.
//!
//! Invariants:
//! - Readers see only whole transactions, and in a replica set only those that a primary has published.
//! - A file appears with its whole head, and only once the one before it is complete and synced.
//! - After a failed sync we cannot know what reached the disk, so nothing more is taken until a restart.

mod cursor;
mod publication;
mod recovery;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Condvar, Mutex};
use varve_binlog::{FileHead, GtidSet, History, LogFile, Position, Reading, file_name};
use varve_store::engine::{File, FileSystem};
use varve_store::{Durability, file_error};
use varve_types::{Error, Result};

pub(crate) use cursor::FileCursor;
pub(crate) use writer::Writer;

/// How far apart the landmarks of the newest file are.
const LANDMARK_BYTES: u64 = 1 << 20;

pub(crate) struct Archive {
    folder: Folder,
    server_id: u32,
    durability: Durability,
    contents: Mutex<Contents>,
    grown: Condvar,
    writer: Mutex<writer::State>,
    /// Syncs take turns, because the kernel reports a failure to only one of them. It holds how far the last reached.
    synced: Mutex<Position>,
    purging: Mutex<()>,
    failure: OnceLock<Error>,
    this: Weak<Self>,
}

#[derive(Clone)]
struct Folder {
    fs: Arc<dyn FileSystem>,
    path: PathBuf,
}

struct Entry {
    number: u32,
    head: FileHead,
    /// As far as readers may go.
    bytes: u64,
}

struct Contents {
    /// Oldest first, and never none.
    files: Vec<Entry>,
    newest: Arc<dyn File>,
    gtids: GtidSet,
    /// Places inside the newest file, each with the GTIDs before it.
    landmarks: Vec<(u64, GtidSet)>,
    /// Absent if all that it gets counts as published. It may name more than the archive has yet.
    published: Option<Arc<GtidSet>>,
}

impl Contents {
    fn last(&self) -> &Entry {
        self.files.last().expect("an archive has a file")
    }

    fn end(&self) -> Position {
        Position { file: self.last().number, offset: self.last().bytes }
    }

    /// The GTIDs of the transactions up to there have been added.
    fn grow_to(&mut self, bytes: u64) {
        self.files.last_mut().expect("an archive has a file").bytes = bytes;
        if bytes >= self.landmarks.last().map_or(0, |(offset, _)| *offset) + LANDMARK_BYTES {
            self.landmarks.push((bytes, self.gtids.clone()));
        }
    }
}

impl Folder {
    fn at<T>(&self, number: u32, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        let path = self.path.join(file_name(number));
        work(&path).map_err(|error| file_error(&path, &error))
    }

    /// For work on a file that is open, which needs its name only to complain.
    #[inline]
    fn blame<T>(&self, number: u32, outcome: io::Result<T>) -> Result<T> {
        outcome.or_else(|error| self.at(number, |_| Err(error)))
    }

    fn sync(&self) -> Result<()> {
        self.fs.sync_dir(&self.path).map_err(|error| file_error(&self.path, &error))
    }

    /// The folder has yet to be synced.
    fn create(&self, number: u32, head: &FileHead) -> Result<(Arc<dyn File>, Entry)> {
        let mut bytes = varve_binlog::MAGIC.to_vec();
        let entry = Entry { number, head: head.clone(), bytes: head.write(&mut bytes) };
        self.at(number, |path| {
            let unfinished = path.with_extension("next");
            let file = self.fs.create(&unfinished)?;
            file.write_at(&bytes, 0)?;
            file.sync()?;
            self.fs.rename(&unfinished, path).map(|()| (file, entry))
        })
    }

    fn now(&self) -> u32 {
        self.fs.now().duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_secs() as u32)
    }
}

impl Archive {
    /// Makes the folder if it is missing, and cuts off any transaction that is not whole.
    pub fn open(
        fs: &Arc<dyn FileSystem>,
        path: PathBuf,
        server_id: u32,
        durability: Durability,
    ) -> Result<Arc<Self>> {
        let folder = Folder { fs: Arc::clone(fs), path };
        let (contents, sequence) = recovery::open(&folder, server_id)?;
        Ok(Arc::new_cyclic(|this| Self {
            writer: writer::State::at(contents.end(), &contents.newest, sequence).into(),
            synced: contents.end().into(),
            contents: contents.into(),
            folder,
            server_id,
            durability,
            grown: Condvar::new(),
            purging: Mutex::new(()),
            failure: OnceLock::new(),
            this: this.clone(),
        }))
    }

    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn fail(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    /// Makes all that readers can see survive a power cut.
    pub fn sync(&self) -> Result<()> {
        let contents = self.contents.lock();
        let (file, end) = (Arc::clone(&contents.newest), contents.end());
        drop(contents);
        self.sync_through(&*file, end)
    }

    fn sync_through(&self, file: &dyn File, end: Position) -> Result<()> {
        let mut synced = self.synced.lock();
        self.check()?;
        if *synced < end {
            self.folder.blame(end.file, file.sync()).map_err(|error| self.fail(error))?;
            *synced = end;
        }
        Ok(())
    }

    /// The oldest file that `is_spent` does not allow to go, given the head of the next and the size from itself on.
    pub fn first_needed(&self, is_spent: impl Fn(&FileHead, u64) -> bool) -> u32 {
        let Contents { files, published, .. } = &*self.contents.lock();
        let mut bytes: u64 = files.iter().map(|file| file.bytes).sum();
        let spent = files.windows(2).take_while(|pair| {
            bytes -= pair[0].bytes;
            is_spent(&pair[1].head, bytes + pair[0].bytes)
                && published.as_ref().is_none_or(|published| pair[1].head.previous.is_subset(published))
        });
        files[spent.count()].number
    }

    /// Starts a new file if the newest has transactions and was made before `time`.
    pub fn rotate_if_older(&self, time: u64) -> Result<()> {
        let contents = self.contents.lock();
        let Entry { head, bytes, .. } = contents.last();
        let is_due = u64::from(head.created) <= time && *bytes > head.end();
        drop(contents);
        if is_due { self.rotate() } else { Ok(()) }
    }

    pub fn now(&self) -> u64 {
        self.folder.now().into()
    }

    /// Drops all that it holds, and goes on after `gtids`.
    pub fn restart_after(&self, gtids: GtidSet) -> Result<()> {
        self.writer().next_file(Some(gtids))?;
        self.purge_before(u32::MAX)
    }
}

impl History for Archive {
    fn files(&self) -> Vec<LogFile> {
        let file = |it: &Entry| LogFile { number: it.number, created: it.head.created, bytes: it.bytes };
        self.contents.lock().files.iter().map(file).collect()
    }

    fn executed(&self) -> (Position, GtidSet) {
        let contents = self.contents.lock();
        let published = contents.published.as_ref().map(|published| contents.gtids.intersection(published));
        (contents.end(), published.unwrap_or_else(|| contents.gtids.clone()))
    }

    fn logged(&self) -> GtidSet {
        self.contents.lock().gtids.clone()
    }

    fn purged(&self) -> GtidSet {
        self.contents.lock().files[0].head.previous.clone()
    }

    fn read(&self, fits: &dyn Fn(Position, &GtidSet) -> bool) -> Result<Option<Reading>> {
        let contents = self.contents.lock();
        let starts = contents.files.iter().map(|file| (file, file.head.end(), &file.head.previous));
        let inner = contents.landmarks.iter().map(|(offset, before)| (contents.last(), *offset, before));
        let places = starts.chain(inner).chain([(contents.last(), contents.last().bytes, &contents.gtids)]);
        let mut places =
            places.rev().map(|(file, offset, before)| (file, Position { file: file.number, offset }, before));
        let Some((file, position, _)) = places.find(|(_, position, before)| fits(*position, before)) else {
            return Ok(None);
        };
        let cursor = Box::new(FileCursor::new(self.this.upgrade().expect("it is in use"), position));
        Ok(Some(Reading { head: file.head.clone(), position, cursor }))
    }

    fn rotate(&self) -> Result<()> {
        self.writer().rotate()
    }

    fn purge_before(&self, file: u32) -> Result<()> {
        let _turn = self.purging.lock();
        loop {
            let oldest = match self.contents.lock().files[..] {
                [Entry { number, .. }, _, ..] if number < file => number,
                _ => return Ok(()),
            };
            self.folder.at(oldest, |path| self.folder.fs.remove(path))?;
            self.contents.lock().files.remove(0);
            // Otherwise a crash could bring back this file without the next.
            self.folder.sync()?;
        }
    }
}
