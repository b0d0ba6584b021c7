//! What reads cost, as the counters show it, and what they estimate.

use varve_lsm::fs::{Call, MemFs};
use varve_lsm::{Batch, Direction, Options};

use crate::support::{Store, key, manual, scan};

fn blocks_touched(store: &Store, read: impl FnOnce()) -> (u64, u64) {
    let before = store.db.stats();
    read();
    let after = store.db.stats();
    (after.cache_hits - before.cache_hits, after.cache_misses - before.cache_misses)
}

#[test]
fn filters_spare_the_runs_that_lack_a_key_or_a_prefix() {
    let mut options = Options { memory_bytes: 1, prefix_name: "eight", ..manual(&MemFs::new()) };
    options.prefix_len = Some(|key: &[u8]| (key.len() >= 8).then_some(8));
    let store = Store::open(options);
    for run in 0..8 {
        store.fill((0..800).filter(|n| n / 10 % 8 == run), "value");
        store.flush();
    }
    let (_, by_gets) = blocks_touched(&store, || (0..800).for_each(|n| assert!(store.get(n).is_some())));
    assert!(by_gets < 880, "{by_gets}");
    let scan_prefix = |n: u32| {
        let prefix = &key(n * 10)[..8];
        let upper = [prefix, b"z"].concat();
        assert_eq!(scan(&store.data.view(), prefix, Some(&upper), Direction::Forward).unwrap().len(), 10);
    };
    let (_, by_scans) = blocks_touched(&store, || (0..80).for_each(scan_prefix));
    assert!(by_scans < 180, "{by_scans}");
}

#[test]
fn flushes_and_compactions_leave_the_cache_warm() {
    let store = Store::open(manual(&MemFs::new()));
    for value in ["old", "new"] {
        store.fill(0..1000, value);
        store.flush();
    }
    assert_eq!(blocks_touched(&store, || assert_eq!(store.count(), 1000)).1, 0);
    store.compact();
    assert_eq!(blocks_touched(&store, || assert_eq!(store.count(), 1000)).1, 0);
}

#[test]
fn a_scan_leaves_the_hot_set_cached_and_memory_in_budget() {
    let mut options = Options { memory_bytes: 1 << 20, ..manual(&MemFs::new()) };
    (options.tuning.block_bytes, options.tuning.file_bytes) = (4096, 1 << 20);
    let store = Store::open(options.clone());
    store.fill(0..20_000, &"v".repeat(200));
    store.compact();
    drop(store);

    let store = Store::open(options);
    let read_hot_set = || (0..1000).for_each(|n| assert!(store.get(n).is_some()));
    read_hot_set();
    assert_eq!(store.count(), 20_000);
    assert_eq!(blocks_touched(&store, read_hot_set), (1000, 0));
    let stats = store.db.stats();
    assert!(stats.cache_bytes + stats.reserved_bytes <= 1 << 20);
}

#[test]
fn every_snapshot_finds_its_version_of_a_hot_key() {
    let store = Store::open(Options { durability: varve_lsm::Durability::Write, ..manual(&MemFs::new()) });
    let before = store.db.snapshot();
    let write = |n: u32| store.put(0, &n.to_string()).map(|_| store.db.snapshot()).unwrap();
    let snapshots: Vec<_> = (0..3000).map(write).collect();
    for _ in 0..2 {
        for (n, snapshot) in snapshots.iter().enumerate() {
            assert_eq!(store.data.view_at(snapshot).get(&key(0)).unwrap().unwrap(), n.to_string().as_bytes());
        }
        assert_eq!(store.data.view_at(&before).get(&key(0)).unwrap(), None);
        store.flush();
    }
}

#[test]
fn estimates_are_near_the_truth_in_memory_and_on_disk() {
    let store = Store::open(manual(&MemFs::new()));
    let mut keys: Vec<u32> = (0..10_000).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    store.fill(keys, &"v".repeat(41));
    for _ in 0..2 {
        for (lower, upper) in [(0, 10_000), (2000, 7000), (500, 800), (40, 50)] {
            let (estimate, rows) =
                (store.data.view().estimate(&key(lower), Some(&key(upper))), u64::from(upper - lower));
            assert!((rows * 2 / 3..rows * 3 / 2).contains(&estimate.entries), "{estimate:?} for {rows}");
            assert!((rows * 30..rows * 80).contains(&estimate.bytes), "{estimate:?} for {rows}");
        }
        store.flush();
    }
}

#[test]
fn split_points_cut_a_range_evenly_in_memory_and_on_disk() {
    let store = Store::open(manual(&MemFs::new()));
    let mut keys: Vec<u32> = (0..10_000).collect();
    fastrand::Rng::with_seed(2).shuffle(&mut keys);
    store.fill(keys, &"v".repeat(41));
    for _ in 0..2 {
        let points = store.data.view().split_points(&key(2000), Some(&key(6000)), 4);
        assert_eq!(points.len(), 3);
        for (point, ideal) in points.iter().zip([3000, 4000, 5000]) {
            assert!(key(ideal - 400)[..] < point[..] && point[..] < key(ideal + 400)[..], "{points:?}");
        }
        store.flush();
    }
}

#[test]
fn keys_and_values_may_be_larger_than_blocks_memtables_and_the_cache() {
    let fs = MemFs::new();
    let (large_key, large_value) = (vec![7; 300_000], vec![9; 6 << 20]);
    for _ in 0..2 {
        let store = Store::open(manual(&fs));
        let mut batch = Batch::new();
        batch.put(store.data.id(), &large_key, &large_value);
        store.db.write(&batch).unwrap();
        assert!(store.data.view().get(&large_key).unwrap().unwrap() == large_value);
        store.compact();
        assert!(store.data.view().get(&large_key).unwrap().unwrap() == large_value);
    }
}

#[test]
fn indexes_and_filters_stay_within_the_budget() {
    let mut options = Options { memory_bytes: 256 << 10, ..manual(&MemFs::new()) };
    (options.tuning.block_bytes, options.tuning.file_bytes) = (64, 16 << 10);
    let store = Store::open(options);
    store.fill(0..50_000, "value");
    store.compact();
    assert!(store.db.stats().keyspaces[0].size.index_bytes > 512 << 10);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        assert!(store.get(rng.u32(..50_000)).is_some());
        let stats = store.db.stats();
        assert!(stats.cache_bytes + stats.index_bytes + stats.reserved_bytes <= 256 << 10, "{stats:?}");
    }
}

#[test]
fn a_point_read_takes_one_block_and_a_scan_reads_ahead() {
    let (fs, mut options) = (MemFs::new(), Options { memory_bytes: 1, ..manual(&MemFs::new()) });
    (options.fs, options.tuning.file_bytes) = (std::sync::Arc::new(fs.clone()), 1 << 20);
    let store = Store::open(options);
    store.fill(0..10_000, "value");
    store.compact();
    let before = fs.count(Call::Read);
    (0..100).for_each(|n| assert!(store.get(n * 100).is_some()));
    let by_gets = fs.count(Call::Read) - before;
    let (_, blocks) = blocks_touched(&store, || assert_eq!(store.count(), 10_000));
    let by_scan = fs.count(Call::Read) - before - by_gets;
    assert!(by_gets <= 103 && blocks > 500 && by_scan < 15, "{by_gets}, and {by_scan} for {blocks}");
}

#[test]
fn traffic_is_counted_by_level_and_by_group() {
    let store = Store::open(Options { group_bytes: 6, ..manual(&MemFs::new()) });
    for keys in [0..2000, 0..1000] {
        store.fill(keys, "value");
        store.compact();
    }
    (0..10).for_each(|n| assert!(store.get(n).is_some()));
    assert_eq!(
        scan(&store.data.view(), &key(1000), Some(&key(1500)), Direction::Forward).unwrap().len(),
        500
    );

    let [first, second] = [b"key000", b"key001"].map(|prefix| store.data.group_stats(prefix));
    assert_eq!((first.traffic.written_bytes, second.traffic.written_bytes), (28_000, 14_000));
    assert!(
        (900..1100).contains(&second.size.entries) && first.amplification.write >= 2.0,
        "{first:?} {second:?}"
    );
    assert_eq!((first.traffic.gets.count, first.traffic.gets.blocks, second.traffic.gets.count), (10, 10, 0));
    let (seeks, nexts) = (second.traffic.seeks, second.traffic.nexts);
    assert!(
        (seeks.count, nexts.count) == (1, 500) && seeks.comparisons > 11 && nexts.comparisons < 500,
        "{nexts:?}"
    );
    let levels = store.db.stats().keyspaces.swap_remove(0).levels;
    assert_eq!(
        levels.iter().map(|it| (it.level, it.traffic.gets.count)).collect::<Vec<_>>(),
        [(0, 0), (6, 10)]
    );
    assert!(levels[0].traffic.flush_bytes > 0 && levels[1].traffic.compaction_bytes > 0);
}

#[test]
fn a_multi_get_finds_every_key_while_filters_come_and_go() {
    let mut options = Options { memory_bytes: 64 << 10, ..manual(&MemFs::new()) };
    (options.tuning.block_bytes, options.tuning.file_bytes) = (4096, 1 << 20);
    let store = Store::open(options);
    for run in 0..5 {
        store.fill((run..100_000).step_by(5), "v");
        store.flush();
    }
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (keys, mut found) = ([(); 16].map(|()| key(rng.u32(..100_000))), 0);
        let count = |_, _: &[u8]| {
            found += 1;
            Ok::<_, varve_lsm::Error>(())
        };
        store.data.view().multi_get(&keys.each_ref().map(Vec::as_slice), count).unwrap();
        assert_eq!(found, keys.len());
    }
}
