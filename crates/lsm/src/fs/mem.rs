//! A file system in memory that can lose power and fail chosen calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use super::{File, FileSystem, ReadMode};

/// The unit in which unsynced data survives a crash. It is far under a real sector, to tear small records.
const SECTOR: usize = 32;

/// Where the clock starts: 2020-01-01, as time since the Unix epoch.
const CLOCK_START: Duration = Duration::from_secs(1_577_836_800);

/// A kind of file system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// Creating a file, a link or a folder.
    Create,
    /// Opening a file, or listing or locking a folder.
    Open,
    /// Reading a file's contents or length.
    Read,
    /// Writing to a file, or starting its writeback. A failed write leaves its first half behind if the disk is
    /// full, and otherwise all of it.
    Write,
    /// Shortening a file.
    Truncate,
    /// Syncing a file or a folder.
    Sync,
    /// Renaming a file.
    Rename,
    /// Removing a file.
    Remove,
}

/// Which calls fail, and how.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The kinds of call that match. If empty, all do.
    pub calls: Vec<Call>,
    /// Only calls on a path that contains this match.
    pub path_contains: &'static str,
    /// How many matching calls succeed first.
    pub skip: u64,
    /// How many then fail.
    pub times: u64,
    /// The error that they give.
    pub error: ErrorKind,
    /// They panic instead of returning it.
    pub panics: bool,
}

impl Fault {
    /// Fails one call, after `skip` have succeeded.
    pub fn nth(skip: u64) -> Self {
        Self { calls: Vec::new(), path_contains: "", skip, times: 1, error: ErrorKind::Other, panics: false }
    }

    /// Fails every call of one kind.
    pub fn every(call: Call) -> Self {
        Self { calls: vec![call], times: u64::MAX, ..Self::nth(0) }
    }

    /// Fails every call that needs space.
    pub fn disk_full() -> Self {
        Self {
            calls: vec![Call::Create, Call::Write],
            error: ErrorKind::StorageFull,
            ..Self::every(Call::Write)
        }
    }
}

/// A file system in memory, for tests. Clones share their contents.
#[derive(Clone, Default)]
pub struct MemFs(Arc<Mutex<Disk>>);

#[derive(Default)]
struct Disk {
    entries: BTreeMap<PathBuf, Node>,
    synced_entries: BTreeMap<PathBuf, Node>,
    locked: BTreeSet<PathBuf>,
    fault: Option<Fault>,
    calls: [u64; 8],
    failures: u64,
    elapsed: Duration,
}

#[derive(Clone)]
enum Node {
    Folder,
    File(Arc<Mutex<Contents>>),
}

#[derive(Clone, Default)]
struct Contents {
    current: Vec<u8>,
    synced: Vec<u8>,
    /// `current` and `synced` agree before this offset.
    clean: usize,
    /// Whether it was given a second name. Without one, two names after a crash are those of a rename.
    is_linked: bool,
}

impl Contents {
    fn after_crash(&self, survives: &mut impl FnMut() -> bool) -> Self {
        let mut bytes = self.synced.clone();
        if survives() {
            bytes.resize(self.current.len(), 0);
        }
        let end = bytes.len().min(self.current.len());
        for start in (self.clean..end).step_by(SECTOR) {
            if survives() {
                let sector = start..end.min(start + SECTOR);
                bytes[sector.clone()].copy_from_slice(&self.current[sector]);
            }
        }
        Self { clean: bytes.len(), synced: bytes.clone(), current: bytes, is_linked: self.is_linked }
    }
}

impl Disk {
    fn is_folder(&self, path: &Path) -> bool {
        path.file_name().is_none() || matches!(self.entries.get(path), Some(Node::Folder))
    }

    fn require_folder(&self, path: Option<&Path>) -> io::Result<()> {
        if path.is_none_or(|path| self.is_folder(path)) { Ok(()) } else { Err(ErrorKind::NotFound.into()) }
    }
}

/// Whether `path` is directly inside `folder`.
fn is_in(path: &Path, folder: &Path) -> bool {
    path.parent()
        .is_some_and(|parent| parent == folder || (parent == Path::new("") && folder == Path::new(".")))
}

impl MemFs {
    /// An empty file system.
    pub fn new() -> Self {
        Self::default()
    }

    /// A copy as a power cut would leave it if nothing unsynced survived.
    pub fn crash(&self) -> Self {
        self.copy(|| false)
    }

    /// A copy as a killed process would leave it: everything written survives, and what was unsynced still is.
    pub fn kill(&self) -> Self {
        let disk = self.0.lock();
        let mut copies = HashMap::new();
        let mut copy = |(path, node): (&PathBuf, &Node)| match node {
            Node::Folder => (path.clone(), Node::Folder),
            Node::File(contents) => {
                let copy = copies
                    .entry(Arc::as_ptr(contents))
                    .or_insert_with(|| Arc::new(contents.lock().clone().into()));
                (path.clone(), Node::File(Arc::clone(copy)))
            }
        };
        let entries = disk.entries.iter().map(&mut copy).collect();
        let synced_entries = disk.synced_entries.iter().map(&mut copy).collect();
        Self(Arc::new(Disk { entries, synced_entries, elapsed: disk.elapsed, ..Disk::default() }.into()))
    }

    /// A copy as a power cut would leave it, with a random part of the unsynced sectors, lengths and folder
    /// entries. The seed also chooses how large a part.
    pub fn crash_torn(&self, seed: u64) -> Self {
        let mut draws = (0u64..).map(|n| xxhash_rust::xxh3::xxh3_64_with_seed(&n.to_le_bytes(), seed) % 100);
        let percent = [30, 60, 90, 98][(seed % 4) as usize];
        self.copy(|| draws.next() < Some(percent))
    }

    fn copy(&self, mut survives: impl FnMut() -> bool) -> Self {
        let disk = self.0.lock();
        let mut copy = Disk { elapsed: disk.elapsed, ..Disk::default() };
        let mut linked = HashMap::new();
        for path in disk.entries.keys().chain(disk.synced_entries.keys()).collect::<BTreeSet<_>>() {
            let node = match if survives() { &disk.entries } else { &disk.synced_entries }.get(path) {
                Some(Node::File(shared)) => {
                    let contents = shared.lock();
                    let mut crashed = || Node::File(Arc::new(contents.after_crash(&mut survives).into()));
                    if contents.is_linked {
                        linked.entry(Arc::as_ptr(shared)).or_insert_with(crashed).clone()
                    } else {
                        crashed()
                    }
                }
                Some(Node::Folder) => Node::Folder,
                None => continue,
            };
            if copy.require_folder(path.parent()).is_ok() {
                copy.entries.insert(path.clone(), node);
            }
        }
        copy.synced_entries = copy.entries.clone();
        Self(Arc::new(copy.into()))
    }

    /// Moves the clock, which otherwise stands still.
    pub fn advance(&self, time: Duration) {
        self.0.lock().elapsed += time;
    }

    /// Sets or clears the fault.
    pub fn set_fault(&self, fault: Option<Fault>) {
        self.0.lock().fault = fault;
    }

    /// How many calls of one kind have been made.
    pub fn count(&self, call: Call) -> u64 {
        self.0.lock().calls[call as usize]
    }

    /// How many calls have been made.
    pub fn total_count(&self) -> u64 {
        self.0.lock().calls.iter().sum()
    }

    /// How many calls a fault has failed.
    pub fn failures(&self) -> u64 {
        self.0.lock().failures
    }

    /// Counts a call and applies the fault. The guard makes the call atomic with respect to a crash.
    fn enter(&self, call: Call, path: &Path) -> io::Result<MutexGuard<'_, Disk>> {
        self.try_enter(call, path).map_err(|error| self.raise(error))
    }

    fn raise(&self, error: io::Error) -> io::Error {
        if self.0.lock().fault.as_ref().is_some_and(|fault| fault.panics) {
            // Unlike `panic!`, this prints nothing.
            std::panic::resume_unwind(Box::new(error));
        }
        error
    }

    fn try_enter(&self, call: Call, path: &Path) -> io::Result<MutexGuard<'_, Disk>> {
        let mut guard = self.0.lock();
        let disk = &mut *guard;
        disk.calls[call as usize] += 1;
        if let Some(fault) = &mut disk.fault
            && (fault.calls.is_empty() || fault.calls.contains(&call))
            && path.to_string_lossy().contains(fault.path_contains)
        {
            if fault.skip > 0 {
                fault.skip -= 1;
            } else if fault.times > 0 {
                fault.times -= 1;
                disk.failures += 1;
                return Err(io::Error::new(fault.error, "injected fault"));
            }
        }
        Ok(guard)
    }

    fn handle(&self, path: &Path, node: Option<&Node>) -> io::Result<MemFile> {
        match node {
            Some(Node::File(contents)) => Ok(MemFile {
                fs: self.clone(),
                path: path.into(),
                contents: contents.clone(),
                is_table: false,
            }),
            Some(Node::Folder) => Err(ErrorKind::IsADirectory.into()),
            None => Err(ErrorKind::NotFound.into()),
        }
    }
}

impl FileSystem for MemFs {
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let mut disk = self.enter(Call::Create, path)?;
        disk.require_folder(path.parent())?;
        let node = disk.entries.entry(path.into()).or_insert_with(|| Node::File(Arc::default()));
        let file = self.handle(path, Some(node))?;
        file.shorten(0);
        Ok(Arc::new(file))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(self.handle(path, self.enter(Call::Open, path)?.entries.get(path))?))
    }

    fn open_table(&self, path: &Path, _: ReadMode) -> io::Result<Arc<dyn File>> {
        let file = self.handle(path, self.enter(Call::Open, path)?.entries.get(path))?;
        Ok(Arc::new(MemFile { is_table: true, ..file }))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut disk = self.enter(Call::Create, to)?;
        let contents = self.handle(from, disk.entries.get(from))?.contents;
        disk.require_folder(to.parent())?;
        if disk.entries.contains_key(to) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        contents.lock().is_linked = true;
        disk.entries.insert(to.into(), Node::File(contents));
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.enter(Call::Remove, path)?.entries.remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut disk = self.enter(Call::Rename, from)?;
        let node = disk.entries.remove(from).ok_or(ErrorKind::NotFound)?;
        disk.entries.insert(to.into(), node);
        Ok(())
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        let mut disk = self.enter(Call::Create, path)?;
        disk.require_folder(path.parent())?;
        if disk.is_folder(path) || disk.entries.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        disk.entries.insert(path.into(), Node::Folder);
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let disk = self.enter(Call::Open, path)?;
        disk.require_folder(Some(path))?;
        let names =
            disk.entries.keys().filter(|entry| is_in(entry, path)).filter_map(|entry| entry.file_name());
        Ok(names.map(|name| name.to_string_lossy().into_owned()).collect())
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let disk = &mut *self.enter(Call::Sync, path)?;
        disk.require_folder(Some(path))?;
        disk.synced_entries.retain(|entry, _| !is_in(entry, path));
        let inside = disk.entries.iter().filter(|(entry, _)| is_in(entry, path));
        disk.synced_entries.extend(inside.map(|(entry, node)| (entry.clone(), node.clone())));
        Ok(())
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        let mut disk = self.enter(Call::Open, path)?;
        disk.require_folder(Some(path))?;
        if !disk.locked.insert(path.into()) {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(Box::new(MemLock { fs: self.clone(), path: path.into() }))
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + CLOCK_START + self.0.lock().elapsed
    }
}

struct MemLock {
    fs: MemFs,
    path: PathBuf,
}

impl Drop for MemLock {
    fn drop(&mut self) {
        self.fs.0.lock().locked.remove(&self.path);
    }
}

struct MemFile {
    fs: MemFs,
    path: PathBuf,
    contents: Arc<Mutex<Contents>>,
    is_table: bool,
}

impl MemFile {
    fn require_writable(&self) -> io::Result<()> {
        if self.is_table { Err(ErrorKind::PermissionDenied.into()) } else { Ok(()) }
    }

    fn shorten(&self, size: usize) {
        let mut contents = self.contents.lock();
        contents.current.truncate(size);
        contents.clean = contents.clean.min(size);
    }
}

impl File for MemFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let _disk = self.fs.enter(Call::Read, &self.path)?;
        let contents = self.contents.lock();
        let range = offset as usize..offset as usize + buffer.len();
        buffer.copy_from_slice(contents.current.get(range).ok_or(ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn write_at(&self, data: &[u8], offset: u64) -> io::Result<()> {
        self.require_writable()?;
        let disk = self.fs.try_enter(Call::Write, &self.path);
        let is_full = disk.as_ref().is_err_and(|error| error.kind() == ErrorKind::StorageFull);
        let data = if is_full { &data[..data.len() / 2] } else { data };
        let mut contents = self.contents.lock();
        let (start, end) = (offset as usize, offset as usize + data.len());
        if contents.current.len() < end {
            contents.current.resize(end, 0);
        }
        contents.current[start..end].copy_from_slice(data);
        contents.clean = contents.clean.min(start);
        drop(contents);
        disk.map(drop).map_err(|error| self.fs.raise(error))
    }

    fn size(&self) -> io::Result<u64> {
        let _disk = self.fs.enter(Call::Read, &self.path)?;
        Ok(self.contents.lock().current.len() as u64)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.require_writable()?;
        let _disk = self.fs.enter(Call::Truncate, &self.path)?;
        self.shorten(size as usize);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let _disk = self.fs.enter(Call::Sync, &self.path)?;
        let Contents { current, synced, clean, .. } = &mut *self.contents.lock();
        synced.truncate(*clean);
        synced.extend_from_slice(&current[*clean..]);
        *clean = current.len();
        Ok(())
    }

    fn start_writeback(&self, _offset: u64, _len: u64) -> io::Result<()> {
        self.fs.enter(Call::Write, &self.path).map(drop)
    }
}
