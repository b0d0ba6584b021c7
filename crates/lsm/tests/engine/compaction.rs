//! What compaction keeps, drops, moves and frees, and what sets it off.

use varve_lsm::fs::{Call, MemFs};
use varve_lsm::{Direction, Options};

use crate::support::{Store, contents, eventually, files, key, lively, manual, quiet, read, scan};

#[test]
fn what_only_an_old_snapshot_sees_leaves_the_tree_and_goes_with_it() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    store.fill(0..1000, "old");
    let snapshot = store.db.snapshot();
    store.fill(0..1100, "new");
    store.delete(0..500);
    store.compact();
    assert!(store.entries() == 2100 && store.db.stats().snapshot_bytes > 0);

    fs.advance(std::time::Duration::from_secs(3600));
    store.compact();
    let stats = store.db.stats();
    assert_eq!((store.entries(), stats.snapshots, stats.oldest_snapshot_age.as_secs() / 60), (600, 1, 60));
    let seen = scan(&store.data.view_at(&snapshot), b"", None, Direction::Forward).unwrap();
    assert!(seen.len() == 1000 && seen.iter().all(|(_, value)| value == b"old"));
    let on_disk =
        |fs: &MemFs| files(fs, "tables").iter().map(|path| read(fs, path).len() as u64).sum::<u64>();
    assert_eq!(on_disk(&fs), stats.table_bytes + stats.snapshot_bytes);

    let killed = fs.kill();
    assert_eq!((Store::open(manual(&killed)).count(), on_disk(&killed)), (600, stats.table_bytes));
    drop(snapshot);
    eventually(|| {
        store.fill([0], "wakes the flush thread");
        store.flush();
        store.db.stats().snapshot_bytes == 0
    });
    assert_eq!(store.db.stats().snapshots, 0);
}

#[test]
fn a_snapshot_keeps_only_the_versions_that_it_sees() {
    let mut options = manual(&MemFs::new());
    (options.tuning.file_bytes, options.tuning.block_bytes) = (1, 1);
    let store = Store::open(options);
    let snapshots = ["a", "b", "c"].map(|value| {
        store.fill(0..10, "never seen");
        store.fill(0..10, value);
        (store.db.snapshot(), value)
    });
    store.delete(0..10);
    store.compact();
    // However small files are, one holds all the versions of a key.
    assert_eq!((store.entries(), store.runs()[0].size.files, store.count()), (40, 10, 0));
    for (snapshot, value) in snapshots {
        assert_eq!(store.data.view_at(&snapshot).get(&key(3)).unwrap().unwrap(), value.as_bytes());
    }
    store.compact();
    assert_eq!(store.entries(), 0);
}

#[test]
fn a_deletion_stays_only_while_a_deeper_file_may_hold_its_key() {
    let store = Store::open(manual(&MemFs::new()));
    store.fill(0..100, "value");
    store.compact();
    store.delete([5, 500]);
    store.flush();
    assert_eq!((store.runs()[0].size.deletions, store.get(5)), (1, None));
    store.compact();
    assert_eq!((store.entries(), store.get(5)), (99, None));
}

#[test]
fn files_that_were_moved_to_the_last_level_are_recompressed() {
    let mut options = quiet(&MemFs::new());
    options.tuning.level0_runs = 100;
    let store = Store::open(options);
    for n in 0..30 {
        store.fill(n * 100..n * 100 + 100, "a value that compresses well");
        store.flush();
        store.data.settle().unwrap();
    }
    let stats = store.db.stats();
    assert!(stats.files_moved >= 30 && stats.compactions == 0 && store.runs().len() == 1, "{stats:?}");
    store.compact();
    assert!(store.db.stats().table_bytes < stats.table_bytes, "the last level was not recompressed");
}

#[test]
fn levels_keep_their_proportions_under_overwrites() {
    let store = Store::open(quiet(&MemFs::new()));
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        store.fill((0..60).map(|_| rng.u32(..5000)), &"v".repeat(40));
        store.data.settle().unwrap();
    }
    store.flush();
    store.data.settle().unwrap();
    let sizes: Vec<u64> =
        store.runs().iter().filter(|run| run.level > 0).map(|run| run.size.plain_bytes).collect();
    let (last, upper) = sizes.split_last().unwrap();
    assert!(upper.len() >= 2 && upper.iter().sum::<u64>() < last / 2, "{sizes:?}");
}

#[test]
fn a_range_delete_frees_whole_files_unread_once_no_snapshot_sees_them() {
    let fs = MemFs::new();
    let store = Store::open(Options { memory_bytes: 1, ..manual(&fs) });
    store.fill(0..2000, "value");
    store.compact();
    let (snapshot, before) = (store.db.snapshot(), files(&fs, "tables").len());
    store.delete_range(10, 1990);
    store.flush();
    store.data.settle().unwrap();
    for direction in [Direction::Forward, Direction::Backward] {
        assert_eq!(scan(&store.data.view_at(&snapshot), b"", None, direction).unwrap().len(), 2000);
        assert_eq!(scan(&store.data.view(), b"", None, direction).unwrap().len(), 20);
    }

    drop(snapshot);
    let reads = fs.count(Call::Read);
    store.data.settle().unwrap();
    assert_eq!((files(&fs, "tables").len(), fs.count(Call::Read)), (2, reads));
    assert_eq!(store.db.stats().files_dropped as usize, before - 2);
    assert_eq!(Store::open(manual(&fs.crash())).count(), 20);
}

#[test]
fn a_key_written_after_a_range_delete_outlives_it() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    store.fill(0..1000, "old");
    store.compact();
    store.delete_range(100, 900);
    store.fill([101], "new");
    // This takes the key to the last level, while the tombstone is still needed for another file.
    store.data.compact(&key(101), Some(&key(102))).unwrap();
    assert_eq!(store.db.stats().keyspaces[0].range_tombstones, 1);
    assert_eq!((store.get(101).as_deref(), store.get(899)), (Some("new"), None));
    store.compact();
    store.fill([102], "new");
    store.compact();
    assert_eq!(Store::open(manual(&fs.crash())).count(), 202);
}

#[test]
fn an_iterator_keeps_its_files_and_its_rows() {
    let fs = MemFs::new();
    let store = Store::open(Options { memory_bytes: 1, ..manual(&fs) });
    store.fill(0..2000, "old");
    store.flush();
    let mut iter = store.data.view().iter(b"", None, Direction::Forward);
    store.delete_range(0, 2000);
    store.compact();
    for n in 0..2000 {
        assert_eq!(iter.next().unwrap(), Some((&key(n)[..], &b"old"[..])));
    }
    drop(iter);
    assert!(files(&fs, "tables").is_empty());
}

#[test]
fn a_range_delete_frees_its_files_without_being_asked() {
    let fs = MemFs::new();
    let mut options = lively(&fs);
    options.tuning.idle_ticks = u32::MAX;
    let store = Store::open(options);
    store.fill(0..2000, "value");
    store.compact();
    store.delete_range(0, 2000);
    eventually(|| files(&fs, "tables").is_empty());
}

#[test]
fn an_idle_tree_becomes_one_clean_run() {
    let mut options = lively(&MemFs::new());
    (options.tuning.level0_runs, options.tuning.max_memtable_bytes) = (100, 100 << 10);
    let store = Store::open(options);
    store.fill(0..1000, "value");
    store.flush();
    store.delete((0..1000).step_by(2));
    store.delete_range(0, 10);
    eventually(|| store.entries() == 495 && store.runs().len() == 1);
}

#[test]
fn reads_that_cross_many_deletions_get_them_compacted() {
    let mut options = lively(&MemFs::new());
    options.tuning.max_memtable_bytes = usize::MAX;
    options.tuning.idle_ticks = u32::MAX;
    let store = Store::open(options);
    store.fill(0..1000, "value");
    store.compact();
    store.delete(0..999);
    assert_eq!(store.entries(), 1000);
    eventually(|| contents(&store.data.view()).unwrap().len() == 1 && store.entries() == 1);
}

#[test]
fn a_range_delete_holds_when_only_part_of_it_is_compacted() {
    for part in [0..40, 40..50, 50..100] {
        let mut options = manual(&MemFs::new());
        options.tuning.file_bytes = 100;
        let store = Store::open(options);
        store.fill(0..100, "old");
        store.compact();
        store.delete_range(25, 75);
        store.fill([30, 45, 70], "new");
        store.data.compact(&key(part.start), Some(&key(part.end))).unwrap();
        for _ in 0..2 {
            let found = [24, 25, 30, 44, 45, 70, 74, 75].map(|n| store.get(n).unwrap_or_default());
            assert_eq!(
                (found, store.count()),
                (["old", "", "new", "", "new", "new", "", "old"].map(String::from), 53)
            );
            store.compact();
        }
    }
}

#[test]
fn runs_too_few_to_merge_are_no_debt() {
    let store = Store::open(manual(&MemFs::new()));
    store.fill(0..100, "value");
    store.compact();
    let debt_after_flush = || {
        store.fill(0..100, "value");
        store.flush();
        store.db.stats().keyspaces[0].debt_bytes
    };
    assert_eq!(debt_after_flush(), 0);
    assert!((1..100_000).contains(&debt_after_flush()));
}
