//! What holds under every strategy, and every way of reading files.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use fastrand::Rng;
use varve_lsm::fs::{Call, MemFs, ReadMode};
use varve_lsm::{Compression, Db, Direction, Durability, KeyspaceOptions, Options, Strategy};

use crate::spy::Spy;
use crate::support::{Store, eventually, files, key, lively, manual, quiet, read, with_strategy};
use crate::workload::{Model, Pair, nth_key};

fn unsynced(options: Options) -> Options {
    Options { durability: Durability::Write, ..options }
}

#[test]
fn one_list_of_operations_gives_the_same_answers_under_every_strategy_and_read_mode() {
    let answers = |strategy, read_mode| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut options = Options {
            fs: Options::default().fs,
            read_mode,
            memory_bytes: 1,
            ..unsynced(lively(&MemFs::new()))
        };
        (options.tuning.file_bytes, options.tuning.segment_bytes) = (8 << 10, 1 << 20);
        let (db, keyspace) = (
            Db::open(folder.path(), options).unwrap(),
            KeyspaceOptions { large_value_bytes: 55, ..with_strategy(strategy) },
        );
        let pair = Pair { keyspaces: ["a", "b"].map(|name| db.keyspace(name, keyspace).unwrap()), db };
        let (mut model, mut answers, rng) = (Model::default(), Vec::new(), &mut Rng::with_seed(7));
        for step in 1..=300 {
            let mut batch = pair.random_batch(rng, 600);
            match step % 100 {
                0 => batch = pair.random_ingestion(rng, 600, &mut model).unwrap(),
                _ => pair.apply(&batch, &mut model),
            }
            pair.db.write(&batch).unwrap();
            let keys: Vec<_> = (0..20).map(|_| nth_key(rng.u32(..600))).collect();
            let found = |at, value: &[u8]| {
                answers.push((step, at, value.to_vec()));
                Ok::<_, varve_lsm::Error>(())
            };
            pair.keyspaces[0]
                .view()
                .multi_get(&keys.iter().map(Vec::as_slice).collect::<Vec<_>>(), found)
                .unwrap();
        }
        pair.keyspaces[0].settle().unwrap();
        assert!(pair.contents().unwrap() == model && pair.db.stats().compactions > 0);
        answers
    };
    let expected = answers(Strategy::Leveled, ReadMode::Buffered);
    for strategy in Strategy::ALL {
        for mode in [ReadMode::Buffered, ReadMode::Direct, ReadMode::Mapped] {
            assert!(answers(strategy, mode) == expected, "{strategy:?}, {mode:?}");
        }
    }
}

#[test]
fn inserts_in_key_order_are_moved_and_never_merged() {
    for strategy in Strategy::ALL {
        let options = KeyspaceOptions { compression: Compression::Lz4, ..with_strategy(strategy) };
        let store = Store::open_with(unsynced(quiet(&MemFs::new())), options);
        for n in 0..60 {
            store.fill(n * 100..n * 100 + 100, "value");
            store.settle();
        }
        let stats = store.db.stats();
        assert!(
            stats.compactions == 0 && stats.files_moved > 0 && store.runs().len() < 8,
            "{strategy:?}: {stats:?}"
        );
    }
}

#[test]
fn overwrites_are_held_to_the_space_goal() {
    for strategy in Strategy::ALL {
        let options = KeyspaceOptions { space_goal_percent: 130, ..with_strategy(strategy) };
        let (store, mut rng) = (Store::open_with(unsynced(quiet(&MemFs::new())), options), Rng::with_seed(1));
        store.fill(0..3000, "value");
        for _ in 0..100 {
            store.fill((0..80).map(|_| rng.u32(..3000)), "value");
            store.settle();
            assert!(store.entries() < 4600, "{strategy:?}: {:?}", store.runs());
        }
        let estimate = store.db.stats().keyspaces[0].amplification.space;
        assert!((estimate * 3000.0 / store.entries() as f64 - 1.0).abs() < 0.15, "{strategy:?}: {estimate}");
    }
}

#[test]
fn a_major_compaction_needs_only_a_few_files_of_spare_room() {
    for strategy in Strategy::ALL {
        let (fs, most) = (MemFs::new(), Arc::new(AtomicUsize::new(0)));
        let (disk, peak) = (fs.clone(), most.clone());
        let count_files = move |call, path: &std::path::Path| {
            if call == Call::Create && path.extension().is_some_and(|extension| extension == "table") {
                peak.fetch_max(files(&disk, "tables").len(), SeqCst);
            }
        };
        let store = Store::open_with(manual(&Spy::new(&fs, count_files)), with_strategy(strategy));
        for run in 0..3 {
            store.fill((run..9000).step_by(3), "a value of some length");
            store.flush();
        }
        let before = files(&fs, "tables").len();
        store.compact();
        let needed = most.load(SeqCst) - before.max(files(&fs, "tables").len());
        assert!(before > 100 && needed < 15, "{strategy:?}: {needed} more than {before}");
        assert_eq!((store.count(), store.runs().len()), (9000, 1));
    }
}

#[test]
fn threads_share_a_large_job() {
    let (spy, valve) = Spy::with_valve(&MemFs::new(), Call::Sync, "table");
    let mut options = manual(&spy);
    (options.tuning.compaction_threads, options.tuning.level0_runs) = (2, 100);
    let store = Store::open_with(options, with_strategy(Strategy::Universal));
    for run in 0..2 {
        store.fill((run..4000).step_by(2), "value");
        store.flush();
    }
    valve.set_shut(true);
    std::thread::scope(|scope| {
        scope.spawn(|| store.compact());
        eventually(|| valve.waiting() == 3);
        valve.set_shut(false);
    });
    assert_eq!((store.count(), store.runs().len()), (4000, 1));
}

#[test]
fn a_merge_of_runs_that_are_not_neighbours_hides_and_revives_nothing() {
    let mut options = manual(&MemFs::new());
    options.tuning.max_memtable_bytes = 1;
    let keyspace = KeyspaceOptions { space_goal_percent: 1000, ..with_strategy(Strategy::SizeTiered) };
    let store = Store::open_with(options, keyspace);
    store.fill([1, 2, 3, 4], "oldest");
    store.flush();
    store.fill(0..1000, "middle");
    store.flush();
    let snapshot = store.db.snapshot();
    let mut batch = store.batch(1, "newest");
    batch.put(store.data.id(), &key(5), b"newest");
    [2, 6].into_iter().for_each(|n| batch.delete(store.data.id(), &key(n)));
    store.db.write(&batch).unwrap();
    store.settle();
    assert_eq!(store.runs().iter().map(|run| run.size.entries).collect::<Vec<_>>(), [1000, 8]);
    assert_eq!(store.data.view_at(&snapshot).get(&key(2)).unwrap().unwrap(), b"middle");
    drop(snapshot);
    for _ in 0..2 {
        let found = [1, 2, 3, 5, 6].map(|n| store.get(n).unwrap_or_default());
        assert_eq!((found, store.count()), (["newest", "", "middle", "newest", ""].map(String::from), 998));
        assert!(store.db.check().is_empty());
        store.compact();
    }
    assert_eq!(store.entries(), 998);
}

#[test]
fn a_keyspace_with_data_takes_any_other_strategy() {
    let (store, mut rng) = (Store::open(unsynced(quiet(&MemFs::new()))), Rng::with_seed(2));
    store.fill(0..2000, "first");
    for (from, to) in Strategy::ALL.into_iter().flat_map(|from| Strategy::ALL.map(|to| (from, to))) {
        for strategy in [from, to] {
            store.db.keyspace("data", with_strategy(strategy)).unwrap();
            for _ in 0..4 {
                let keys: Vec<u32> = (0..80).map(|_| rng.u32(..2000)).collect();
                store.fill(keys.iter().copied(), strategy.name());
                store.settle();
                assert!(keys.iter().all(|n| store.get(*n).unwrap() == strategy.name()));
            }
        }
        assert!(store.count() == 2000 && store.runs().len() < 12, "{from:?} to {to:?}: {:?}", store.runs());
    }
    assert!(store.db.check().is_empty());
}

#[test]
fn the_head_of_a_queue_stays_cheap_to_find() {
    for strategy in Strategy::ALL {
        let store = Store::open_with(unsynced(quiet(&MemFs::new())), with_strategy(strategy));
        store.fill(0..3000, "a job that waits for its turn");
        for round in 0..100 {
            store.fill(3000 + round * 50..3050 + round * 50, "a job that waits for its turn");
            store.delete(round * 50..round * 50 + 50);
            store.settle();
            let before = store.db.stats().keyspaces[0].traffic.seeks.comparisons;
            let mut rows = store.data.view().iter(b"", None, Direction::Forward);
            assert_eq!(rows.next().unwrap().unwrap().0, key(round * 50 + 50));
            drop(rows);
            let comparisons = store.db.stats().keyspaces[0].traffic.seeks.comparisons - before;
            assert!(comparisons < 1500, "{strategy:?}: {comparisons} in round {round}");
        }
    }
}

#[test]
fn an_old_tree_is_merged_whole_under_exploring() {
    let fs = MemFs::new();
    let mut options = manual(&fs);
    options.tuning.level0_runs = 4;
    let keyspace = with_strategy(Strategy::Exploring);
    let store = Store::open_with(options, keyspace);
    for keys in [0..1000, 0..10] {
        store.fill(keys, "value");
        store.settle();
    }
    assert_eq!(store.runs().len(), 2);
    fs.advance(keyspace.max_age);
    store.settle();
    assert_eq!((store.runs().len(), store.entries()), (1, 1000));
}

#[test]
fn large_records_are_compressed_in_the_log() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    store.fill(0..100, &"a value that repeats itself ".repeat(10));
    assert!((read(&fs, &files(&fs, "log")[0]).len() as u64) < store.db.stats().commit_bytes / 10);
    assert_eq!(Store::open(manual(&fs.crash())).count(), 100);
}

#[test]
fn deletions_that_hide_a_run_that_they_passed_are_not_rewritten_in_vain() {
    let mut options = manual(&MemFs::new());
    options.tuning.max_memtable_bytes = 1;
    let keyspace = KeyspaceOptions { space_goal_percent: 1000, ..with_strategy(Strategy::SizeTiered) };
    let store = Store::open_with(options, keyspace);
    store.fill(0..8, "oldest");
    store.flush();
    store.fill(0..1000, "middle");
    store.flush();
    store.delete(0..10);
    store.settle();
    assert_eq!(store.runs().iter().map(|run| run.size.entries).collect::<Vec<_>>(), [1000, 10]);
    assert_eq!((store.count(), store.db.stats().compactions), (990, 1));
}
