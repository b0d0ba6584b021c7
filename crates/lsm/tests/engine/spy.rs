//! A file system that shows a test each call that changes something, just before it happens.

use std::collections::BTreeSet;
use std::io;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, SystemTime};

use varve_lsm::fs::{Call, File, FileSystem, MemFs, ReadMode};

type Watcher = dyn Fn(Call, &Path) + Send + Sync;

/// A place in the engine's source that syncs a file or a folder.
pub type SyncSite = &'static Location<'static>;

#[derive(Clone, Default)]
pub struct Syncs {
    pub seen: Arc<Mutex<BTreeSet<SyncSite>>>,
    /// Its syncs report success and do nothing.
    pub removed: Option<SyncSite>,
}

impl Syncs {
    #[track_caller]
    fn pass(&self, sync: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let site = Location::caller();
        self.seen.lock().unwrap().insert(site);
        if self.removed == Some(site) { Ok(()) } else { sync() }
    }
}

#[derive(Clone)]
pub struct Spy {
    fs: MemFs,
    watcher: Arc<Watcher>,
    syncs: Syncs,
}

impl Spy {
    pub fn new(fs: &MemFs, watcher: impl Fn(Call, &Path) + Send + Sync + 'static) -> Self {
        Self { fs: fs.clone(), watcher: Arc::new(watcher), syncs: Syncs::default() }
    }

    pub fn with_syncs(self, syncs: &Syncs) -> Self {
        Self { syncs: syncs.clone(), ..self }
    }

    /// Makes one kind of call on files with one extension wait while the valve is shut.
    pub fn with_valve(fs: &MemFs, held: Call, extension: &'static str) -> (Self, Valve) {
        let valve = Valve::default();
        let shared = valve.clone();
        let watcher = move |call, path: &Path| {
            if call == held && path.extension().is_some_and(|found| found == extension) {
                shared.go_through();
            }
        };
        (Self::new(fs, watcher), valve)
    }

    fn wrap(&self, path: &Path, file: Arc<dyn File>) -> Arc<dyn File> {
        Arc::new(SpiedFile {
            file,
            path: path.into(),
            watcher: self.watcher.clone(),
            syncs: self.syncs.clone(),
        })
    }
}

impl FileSystem for Spy {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        (self.watcher)(Call::Create, path);
        Ok(self.wrap(path, self.fs.create(path)?))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(self.wrap(path, self.fs.open(path)?))
    }

    fn open_table(&self, path: &Path, mode: ReadMode) -> io::Result<Arc<dyn File>> {
        Ok(self.wrap(path, self.fs.open_table(path, mode)?))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        (self.watcher)(Call::Create, to);
        self.fs.link(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        (self.watcher)(Call::Remove, path);
        self.fs.remove(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        (self.watcher)(Call::Rename, from);
        self.fs.rename(from, to)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        (self.watcher)(Call::Create, path);
        self.fs.create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.fs.list(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        (self.watcher)(Call::Sync, path);
        self.syncs.pass(|| self.fs.sync_dir(path))
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        self.fs.lock(path)
    }

    fn now(&self) -> SystemTime {
        self.fs.now()
    }
}

struct SpiedFile {
    file: Arc<dyn File>,
    path: PathBuf,
    watcher: Arc<Watcher>,
    syncs: Syncs,
}

impl File for SpiedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_at(buffer, offset)
    }

    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<()> {
        (self.watcher)(Call::Write, &self.path);
        self.file.write_at(data, offset)
    }

    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        (self.watcher)(Call::Truncate, &self.path);
        self.file.truncate(size)
    }

    fn sync(&self) -> io::Result<()> {
        (self.watcher)(Call::Sync, &self.path);
        self.syncs.pass(|| self.file.sync())
    }

    fn start_writeback(&self, offset: u64, len: u64) -> io::Result<()> {
        self.file.start_writeback(offset, len)
    }
}

#[derive(Clone, Default)]
pub struct Valve(Arc<(Mutex<ValveState>, Condvar)>);

#[derive(Default)]
struct ValveState {
    is_shut: bool,
    waiting: usize,
}

impl Valve {
    pub fn set_shut(&self, is_shut: bool) {
        self.0.0.lock().unwrap().is_shut = is_shut;
        self.0.1.notify_all();
    }

    pub fn is_holding(&self) -> bool {
        self.waiting() > 0
    }

    pub fn waiting(&self) -> usize {
        self.0.0.lock().unwrap().waiting
    }

    /// The deadline only turns a hang into a failure.
    pub fn go_through(&self) {
        let mut state = self.0.0.lock().unwrap();
        state.waiting += 1;
        let (mut state, wait) =
            self.0.1.wait_timeout_while(state, Duration::from_secs(120), |state| state.is_shut).unwrap();
        state.waiting -= 1;
        drop(state);
        assert!(!wait.timed_out(), "the valve was never opened");
    }
}
