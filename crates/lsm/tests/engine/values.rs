//! Large values: kept apart from their keys, spared by merges, and collected when they die.

use fastrand::Rng;
use varve_lsm::fs::MemFs;
use varve_lsm::{Compression, Durability, Error, KeyspaceOptions, Options};

use crate::support::{Store, files, flip_bit, key, manual, quiet};

fn keyspace(large_value_bytes: usize, space_goal_percent: u32) -> KeyspaceOptions {
    KeyspaceOptions {
        large_value_bytes,
        space_goal_percent,
        compression: Compression::None,
        ..Default::default()
    }
}

/// The write and the space amplification after many overwrites.
fn overwritten(keyspace: KeyspaceOptions) -> (f64, f64) {
    let mut options = Options { durability: Durability::Write, ..quiet(&MemFs::new()) };
    (options.tuning.max_memtable_bytes, options.tuning.file_bytes, options.tuning.level_ratio) =
        (usize::MAX, 64 << 10, 10);
    options.memory_bytes = 1 << 20;
    let (store, mut rng, value) = (Store::open_with(options, keyspace), Rng::with_seed(1), "v".repeat(4000));
    store.fill(0..1000, &value);
    for _ in 0..200 {
        store.fill((0..25).map(|_| rng.u32(..1000)), &value);
        store.settle();
    }
    assert!(store.count() == 1000 && store.db.check().is_empty());
    let stats = store.db.stats();
    (stats.keyspaces[0].amplification.write, stats.table_bytes as f64 / 4e6)
}

#[test]
fn value_files_trade_space_for_writes() {
    let [inline, tight, loose] =
        [(usize::MAX, 150), (4000, 120), (4000, 200)].map(|it| overwritten(keyspace(it.0, it.1)));
    assert!(
        loose.0 < tight.0 && tight.0 < inline.0 && loose.0 < inline.0 / 3.0,
        "{inline:?} {tight:?} {loose:?}"
    );
    assert!(tight.1 < 1.35 && loose.1 < 2.15, "{tight:?} {loose:?}");
}

#[test]
fn a_value_file_goes_with_its_last_reader() {
    let fs = MemFs::new();
    let store = Store::open_with(Options { memory_bytes: 1, ..manual(&fs) }, keyspace(100, 150));
    store.fill(0..50, &"old".repeat(100));
    store.flush();
    let (view, snapshot) = (store.data.view(), store.db.snapshot());
    store.delete(0..50);
    store.compact();
    assert_eq!(store.data.view_at(&snapshot).get(&key(7)).unwrap().unwrap().len(), 300);
    drop(snapshot);
    store.compact();
    assert_eq!(view.get(&key(8)).unwrap().unwrap().len(), 300);
    drop(view);
    assert!(files(&fs, "tables").is_empty());
}

#[test]
fn a_full_compaction_leaves_no_dead_value() {
    let store = Store::open_with(manual(&MemFs::new()), keyspace(100, 1000));
    store.fill(0..100, &"v".repeat(1000));
    store.flush();
    store.delete((0..100).step_by(2));
    store.data.compact(&key(0), Some(&key(100))).unwrap();
    assert!(store.count() == 50 && store.db.stats().table_bytes < 56_000);
}

#[test]
fn a_damaged_value_is_named() {
    let fs = MemFs::new();
    Store::open_with(manual(&fs), keyspace(100, 150)).put(1, &"v".repeat(500)).unwrap();
    Store::open_with(manual(&fs), keyspace(100, 150)).flush();
    let values = files(&fs, "tables").remove(1);
    flip_bit(&fs, &values, 200);
    let store = Store::open(manual(&fs));
    assert!(matches!(store.data.view().get(&key(1)), Err(Error::Corruption { path, .. }) if path == values));
    assert!(matches!(&store.db.check()[..], [Error::Corruption { path, .. }] if *path == values));
}
