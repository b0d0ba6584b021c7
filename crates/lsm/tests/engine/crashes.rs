//! Power cuts and kills before every file operation of a workload, and of the recoveries that follow.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use varve_lsm::fs::{Call, MemFs};
use varve_lsm::{Db, Durability, KeyspaceOptions, Options, SeqNo};

use crate::spy::{Spy, Syncs};
use crate::support::{contents, quiet};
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
    fn watch(self: &Arc<Self>, fs: &MemFs, syncs: &Syncs) -> Spy {
        let (camera, watched) = (self.clone(), fs.clone());
        Spy::new(fs, move |_, _| camera.shoot(&watched)).with_syncs(syncs)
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
    syncs: &Syncs,
) -> (Vec<Image>, History) {
    let (fs, camera) = (MemFs::new(), Arc::<Camera>::default());
    let (mut history, rng) = (History::from([(0, Model::default())]), &mut Rng::with_seed(seed));
    for compaction_threads in [0, 1] {
        let mut options = Options { durability, ..quiet(&camera.watch(&fs, syncs)) };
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
        let (images, history) = record(seed, keyspace, durability, 120, &Syncs::default());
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
fn crash_again(fs: &MemFs, synced: SeqNo, history: &History, rng: &mut Rng, syncs: &Syncs, depth: u32) {
    let camera = Arc::<Camera>::default();
    camera.synced.store(synced, SeqCst);
    camera.acknowledged.store(synced, SeqCst);
    let options = Options { durability: Durability::Write, ..quiet(&camera.watch(fs, syncs)) };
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
        crash_again(&image.fs.kill(), image.promised, history, rng, syncs, depth - 1);
    }
    check_all(during, history).unwrap();
}

fn crash_recoveries(syncs: &Syncs) {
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
    })
    .with_syncs(syncs);
    let pair = Pair::open(Options { durability: Durability::Write, ..quiet(&spy) }).unwrap();
    work(&pair, Durability::Write, &camera, &mut history, rng, 120);
    drop(pair);
    let starts = std::mem::take(&mut *starts.lock().unwrap());
    assert!(starts.len() > 40);
    starts.iter().for_each(|image| crash_again(&image.fs, image.promised, &history, rng, syncs, 1));
}

#[test]
fn crashes_during_and_after_recovery_lose_nothing_more() {
    crash_recoveries(&Syncs::default());
}

fn crash_commits(syncs: &Syncs) {
    let (images, history) = record(4, KeyspaceOptions::default(), Durability::Fsync, 80, syncs);
    check_all(images, &history).unwrap();
}

fn crash_after_checkpoint(syncs: &Syncs) {
    let (fs, mut history) = (MemFs::new(), History::from([(0, Model::default())]));
    let pair = Pair::open(quiet(&Spy::new(&fs, |_, _| {}).with_syncs(syncs))).unwrap();
    work(&pair, Durability::Fsync, &Camera::default(), &mut history, &mut Rng::with_seed(5), 20);
    let seq = pair.db.checkpoint("/copy").unwrap();
    let copy = Db::open("/copy", quiet(&fs.crash())).unwrap();
    assert_eq!(contents(&copy.keyspaces()[0].view()).unwrap(), history[&seq][0]);
}

/// Many segments of the log are removed at once.
fn crash_trimming(syncs: &Syncs) {
    let (fs, camera) = (MemFs::new(), Arc::<Camera>::default());
    let mut history = History::from([(0, Model::default())]);
    let mut options = Options { retain_log_from: Some(1), ..quiet(&camera.watch(&fs, syncs)) };
    // With only a few, every crash may happen to leave them with no gap.
    options.tuning.segment_bytes = 512;
    let pair = Pair::open(options).unwrap();
    work(&pair, Durability::Fsync, &camera, &mut history, &mut Rng::with_seed(6), 150);
    pair.db.flush().unwrap();
    camera.take();
    pair.db.retain_log(None);
    pair.db.flush().unwrap();
    check_all(camera.take(), &history).unwrap();
}

/// The first open is killed, and the power fails during the second.
fn crash_creation(syncs: &Syncs) {
    let images_of_opening = |fs: &MemFs, seeds: u64| {
        let (watched, images) = (fs.clone(), Arc::new(Mutex::new(Vec::new())));
        let taken = images.clone();
        let shoot = move |_, _: &_| {
            let torn = (0..seeds).map(|seed| watched.crash_torn(seed));
            taken.lock().unwrap().extend(torn.chain([watched.kill()]));
        };
        drop(Pair::open(quiet(&Spy::new(fs, shoot).with_syncs(syncs))).unwrap());
        std::mem::take(&mut *images.lock().unwrap())
    };
    for image in images_of_opening(&MemFs::new(), 0).iter().flat_map(|killed| images_of_opening(killed, 8)) {
        Pair::open(quiet(&image)).unwrap();
    }
}

#[test]
fn removing_any_one_sync_loses_something() {
    let scenarios = [crash_after_checkpoint, crash_creation, crash_trimming, crash_commits, crash_recoveries];
    let whole = Syncs::default();
    scenarios[..4].iter().for_each(|scenario| scenario(&whole));
    let sites = std::mem::take(&mut *whole.seen.lock().unwrap());
    assert_eq!(sites.len(), 15, "the scenarios must reach every sync in the engine: {sites:?}");
    let is_noticed = |site| {
        let syncs = Syncs { removed: Some(site), ..Syncs::default() };
        scenarios.iter().any(|scenario| std::panic::catch_unwind(|| scenario(&syncs)).is_err())
    };
    let unnoticed: Vec<_> = sites.into_iter().filter(|site| !is_noticed(site)).collect();
    assert!(unnoticed.is_empty(), "nothing needs {unnoticed:?}");
}
