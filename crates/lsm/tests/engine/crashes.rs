//! Power cuts and kills before every file operation of a workload, and of the recoveries that follow.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use varve_lsm::fs::{Call, MemFs};
use varve_lsm::{Durability, KeyspaceOptions, Options, SeqNo};

use crate::spy::Spy;
use crate::support::{DIR, quiet};
use crate::workload::{Model, Pair, swept_keyspaces};

/// What a crash left, and the last commit that it must hold.
struct Image {
    fs: MemFs,
    promised: SeqNo,
}

/// Takes images before every change to a file system.
#[derive(Default)]
struct Camera {
    acknowledged: AtomicU64,
    synced: AtomicU64,
    images: Mutex<Vec<Image>>,
    calls: AtomicU64,
}

impl Camera {
    fn watch(self: &Arc<Self>, fs: &MemFs, skips_sync: fn(&Path) -> bool) -> Spy {
        let (camera, watched) = (self.clone(), fs.clone());
        Spy::new(fs, move |call, path| {
            camera.shoot(&watched);
            call != Call::Sync || !skips_sync(path)
        })
    }

    fn shoot(&self, fs: &MemFs) {
        let (acknowledged, synced) = (self.acknowledged.load(SeqCst), self.synced.load(SeqCst));
        self.images.lock().unwrap().extend([
            Image { fs: fs.crash(), promised: synced },
            Image { fs: fs.crash_torn(self.calls.fetch_add(1, SeqCst)), promised: synced },
            Image { fs: fs.kill(), promised: acknowledged },
        ]);
    }

    fn take(&self) -> Vec<Image> {
        std::mem::take(&mut self.images.lock().unwrap())
    }
}

/// The contents after each commit.
type History = BTreeMap<SeqNo, Model>;

/// Runs `commits` random commits on top of the last entry of `history`.
fn work(
    pair: &Pair,
    durability: Durability,
    camera: &Camera,
    history: &mut History,
    rng: &mut Rng,
    commits: u32,
) {
    let mut model = history.last_key_value().unwrap().1.clone();
    for _ in 0..commits {
        let batch = match rng.u8(..30) {
            0 => pair.random_ingestion(rng, 100, &mut model).unwrap(),
            _ => Some(pair.random_batch(rng, 300)).inspect(|batch| pair.apply(batch, &mut model)).unwrap(),
        };
        let seq = pair.db.write(&batch).unwrap();
        history.insert(seq, model.clone());
        camera.acknowledged.store(seq, SeqCst);
        let is_synced = match rng.u8(..60) {
            0 => pair.keyspaces[0].compact(b"", None).map(|()| true),
            1..3 => pair.db.sync().map(|()| true),
            3..9 => pair.keyspaces[0].settle().map(|()| false),
            _ => Ok(false),
        };
        if is_synced.unwrap() || durability == Durability::Fsync {
            camera.synced.store(seq, SeqCst);
        }
    }
}

fn record(
    seed: u64,
    keyspace: KeyspaceOptions,
    durability: Durability,
    commits: u32,
    skips_sync: fn(&Path) -> bool,
) -> (Vec<Image>, History) {
    let (fs, camera) = (MemFs::new(), Arc::<Camera>::default());
    let (mut history, rng) = (History::from([(0, Model::default())]), &mut Rng::with_seed(seed));
    for compaction_threads in [0, 1] {
        let mut options = Options { durability, ..quiet(&camera.watch(&fs, skips_sync)) };
        options.tuning.compaction_threads = compaction_threads;
        let pair = Pair::open_with(options, keyspace).unwrap();
        work(&pair, durability, &camera, &mut history, rng, commits / 2);
        pair.db.close().unwrap();
        camera.synced.store(pair.db.published(), SeqCst);
        camera.shoot(&fs);
    }
    (camera.take(), history)
}

fn recover(options: Options, promised: SeqNo, history: &History) -> Result<Pair, String> {
    let pair = Pair::open(options).map_err(|error| format!("cannot open: {error}"))?;
    let seq = pair.db.published();
    if seq < promised {
        return Err(format!("recovered up to {seq}, but {promised} was promised"));
    }
    if history.get(&seq) != Some(&pair.contents().map_err(|error| format!("cannot read: {error}"))?) {
        return Err(format!("the contents at {seq} are not a prefix of the commits"));
    }
    let (mut next_seq, mut log) = (pair.db.stats().log_first_seq, None);
    while next_seq <= seq {
        match log.get_or_insert_with(|| pair.db.read_log(next_seq)).next() {
            Ok(Some(commit)) if commit.first_seq == next_seq => next_seq = commit.seq + 1,
            other => return Err(format!("the log has a hole at {next_seq}: {other:?}")),
        }
    }
    Ok(pair)
}

fn check_all(images: Vec<Image>, history: &History) -> Result<(), String> {
    images.into_iter().try_for_each(|image| recover(quiet(&image.fs), image.promised, history).map(drop))
}

fn sweep(seed: u64, durability: Durability) {
    for (seed, keyspace) in (4 * seed..).zip(swept_keyspaces()) {
        let (images, history) = record(seed, keyspace, durability, 120, |_| false);
        assert!(images.len() > 600, "only {} images", images.len());
        check_all(images, &history).unwrap();
    }
}

#[test]
fn every_crash_leaves_a_prefix_with_every_acknowledged_commit() {
    sweep(1, Durability::Fsync);
}

#[test]
fn without_fsync_a_kill_loses_nothing_and_a_power_cut_nothing_synced() {
    sweep(2, Durability::Write);
}

/// Recovers from an image and works on, then does the same to the crashes that could have come meanwhile.
fn crash_again(fs: &MemFs, synced: SeqNo, history: &History, rng: &mut Rng, depth: u32) {
    let camera = Arc::<Camera>::default();
    camera.synced.store(synced, SeqCst);
    camera.acknowledged.store(synced, SeqCst);
    let options = Options { durability: Durability::Write, ..quiet(&camera.watch(fs, |_| false)) };
    let pair = recover(options, synced, history).unwrap();
    // Whatever a recovery shows to readers, it has made durable.
    camera.synced.store(pair.db.published(), SeqCst);
    camera.acknowledged.store(pair.db.published(), SeqCst);
    camera.shoot(fs);
    let during = camera.take();

    let mut future = History::from([(pair.db.published(), pair.contents().unwrap())]);
    work(&pair, Durability::Write, &camera, &mut future, rng, 2);
    drop(pair);
    check_all(camera.take(), &future).unwrap();
    if depth > 0 {
        let image = &during[rng.usize(..during.len())];
        crash_again(&image.fs.kill(), image.promised, history, rng, depth - 1);
    }
    check_all(during, history).unwrap();
}

#[test]
fn crashes_during_and_after_recovery_lose_nothing_more() {
    let (fs, camera) = (MemFs::new(), Arc::<Camera>::default());
    let (mut history, rng) = (History::from([(0, Model::default())]), &mut Rng::with_seed(3));
    let (shared, watched, starts) = (camera.clone(), fs.clone(), Arc::new(Mutex::new(Vec::new())));
    let taken = starts.clone();
    let spy = Spy::new(&fs, move |call, path| {
        let (synced, calls) = (shared.synced.load(SeqCst), shared.calls.fetch_add(1, SeqCst));
        // A kill just before a sync leaves the most for a later power cut to take.
        if call == Call::Sync && path.extension().is_none_or(|extension| extension != "table") {
            taken.lock().unwrap().push(Image { fs: watched.kill(), promised: synced });
        } else if calls % 16 == 0 {
            taken.lock().unwrap().push(Image { fs: watched.crash_torn(calls / 16), promised: synced });
        }
        true
    });
    let pair = Pair::open(Options { durability: Durability::Write, ..quiet(&spy) }).unwrap();
    work(&pair, Durability::Write, &camera, &mut history, rng, 120);
    drop(pair);
    let starts = std::mem::take(&mut *starts.lock().unwrap());
    assert!(starts.len() > 40);
    starts.iter().for_each(|image| crash_again(&image.fs, image.promised, &history, rng, 1));
}

#[test]
fn the_sweep_notices_each_kind_of_missing_sync() {
    let kinds: [fn(&Path) -> bool; 8] = [
        |path| path.extension().is_some_and(|extension| extension == "log"),
        |path| path.extension().is_some_and(|extension| extension == "table"),
        |path| path.ends_with("MANIFEST"),
        |path| path.ends_with("MANIFEST.next"),
        |path| path.ends_with("log"),
        |path| path.ends_with("tables"),
        |path| path == Path::new(DIR),
        |path| Some(path) == Path::new(DIR).parent(),
    ];
    for (kind, skips_sync) in kinds.into_iter().enumerate() {
        let (images, history) = record(4, KeyspaceOptions::default(), Durability::Fsync, 80, skips_sync);
        assert!(check_all(images, &history).is_err(), "kind {kind} went unnoticed");
    }
}
