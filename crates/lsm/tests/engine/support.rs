//! A small database in memory, with short ways to write to it and read it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use varve_lsm::fs::{FileSystem, MemFs};
use varve_lsm::{
    Batch, Db, Direction, Keyspace, KeyspaceOptions, Options, Result, RunStats, SeqNo, Strategy, Tuning, View,
};

pub const DIR: &str = "/data/db";

pub type Map = BTreeMap<Vec<u8>, Vec<u8>>;

/// Tiny sizes, and no compaction or housekeeping that the test did not ask for.
pub fn quiet(fs: &(impl FileSystem + Clone + 'static)) -> Options {
    let tuning = Tuning { compaction_threads: 0, tick: Duration::from_secs(3600), ..Tuning::tiny() };
    Options { fs: Arc::new(fs.clone()), memory_bytes: 16 << 20, tuning, ..Options::default() }
}

/// Like [`quiet`], and nothing is flushed or rotated unasked either.
pub fn manual(fs: &(impl FileSystem + Clone + 'static)) -> Options {
    let mut options = quiet(fs);
    options.tuning.max_memtable_bytes = usize::MAX;
    options.tuning.segment_bytes = u64::MAX;
    options
}

/// Like [`quiet`], with all background work on and quick.
pub fn lively(fs: &(impl FileSystem + Clone + 'static)) -> Options {
    let tuning = Tuning {
        tick: Duration::from_millis(2),
        idle_ticks: 3,
        old_snapshot: Duration::ZERO,
        ..Tuning::tiny()
    };
    Options { tuning, ..quiet(fs) }
}

pub fn with_strategy(strategy: Strategy) -> KeyspaceOptions {
    KeyspaceOptions { strategy, ..KeyspaceOptions::default() }
}

pub fn key(n: u32) -> Vec<u8> {
    format!("key{n:06}").into_bytes()
}

pub struct Store {
    pub db: Db,
    pub data: Keyspace,
}

impl Store {
    pub fn try_open(options: Options) -> Result<Self> {
        let db = Db::open(DIR, options)?;
        Ok(Self { data: db.keyspace("data", KeyspaceOptions::default())?, db })
    }

    pub fn open_with(options: Options, keyspace: KeyspaceOptions) -> Self {
        let db = Db::open(DIR, options).unwrap();
        Self { data: db.keyspace("data", keyspace).unwrap(), db }
    }

    pub fn open(options: Options) -> Self {
        Self::try_open(options).unwrap()
    }

    pub fn batch(&self, n: u32, value: &str) -> Batch {
        let mut batch = Batch::new();
        batch.put(self.data.id(), &key(n), value.as_bytes());
        batch
    }

    pub fn put(&self, n: u32, value: &str) -> Result<SeqNo> {
        self.db.write(&self.batch(n, value))
    }

    pub fn fill(&self, keys: impl IntoIterator<Item = u32>, value: &str) {
        let mut batch = Batch::new();
        keys.into_iter().for_each(|n| batch.put(self.data.id(), &key(n), value.as_bytes()));
        self.db.write(&batch).unwrap();
    }

    pub fn delete(&self, keys: impl IntoIterator<Item = u32>) {
        let mut batch = Batch::new();
        keys.into_iter().for_each(|n| batch.delete(self.data.id(), &key(n)));
        self.db.write(&batch).unwrap();
    }

    pub fn delete_range(&self, lower: u32, upper: u32) {
        let mut batch = Batch::new();
        batch.delete_range(self.data.id(), &key(lower), &key(upper));
        self.db.write(&batch).unwrap();
    }

    pub fn get(&self, n: u32) -> Option<String> {
        self.data.view().get(&key(n)).unwrap().map(|value| String::from_utf8(value).unwrap())
    }

    pub fn count(&self) -> usize {
        contents(&self.data.view()).unwrap().len()
    }

    pub fn flush(&self) {
        self.db.flush().unwrap();
    }

    pub fn settle(&self) {
        self.flush();
        self.data.settle().unwrap();
    }

    pub fn compact(&self) {
        self.data.compact(b"", None).unwrap();
    }

    pub fn runs(&self) -> Vec<RunStats> {
        self.db.stats().keyspaces.swap_remove(0).runs
    }

    /// Versions on disk, deletions included.
    pub fn entries(&self) -> u64 {
        self.runs().iter().map(|run| run.size.entries).sum()
    }
}

pub fn scan(
    view: &View,
    lower: &[u8],
    upper: Option<&[u8]>,
    direction: Direction,
) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let (mut rows, mut iter) = (Vec::new(), view.iter(lower, upper, direction));
    while let Some((key, value)) = iter.next()? {
        rows.push((key.to_vec(), value.to_vec()));
    }
    Ok(rows)
}

pub fn contents(view: &View) -> Result<Map> {
    Ok(scan(view, b"", None, Direction::Forward)?.into_iter().collect())
}

/// The files in one of the database's folders, sorted.
pub fn files(fs: &MemFs, folder: &str) -> Vec<PathBuf> {
    let dir = Path::new(DIR).join(folder);
    let mut paths: Vec<_> = fs.list(&dir).unwrap().iter().map(|name| dir.join(name)).collect();
    paths.sort();
    paths
}

pub fn read(fs: &MemFs, path: &Path) -> Vec<u8> {
    let file = fs.open(path).unwrap();
    let mut bytes = vec![0; file.size().unwrap() as usize];
    file.read_at(&mut bytes, 0).unwrap();
    bytes
}

pub fn overwrite(fs: &MemFs, path: &Path, bytes: &[u8]) {
    fs.create(path).unwrap().write_at(bytes, 0).unwrap();
}

pub fn flip_bit(fs: &MemFs, path: &Path, offset: usize) {
    let mut bytes = read(fs, path);
    bytes[offset] ^= 0x10;
    overwrite(fs, path, &bytes);
}

/// Waits for background work. The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "the background work never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A gate that lets nothing through.
pub struct Shut;

impl varve_lsm::Gate for Shut {
    fn arrive(&self, _: varve_lsm::GateTicket) {}
}
