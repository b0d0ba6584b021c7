//! Following the log, keeping it, and compressing it.

use std::time::Duration;

use varve_lsm::fs::MemFs;
use varve_lsm::{Batch, Durability, Error, KeyspaceOptions, Options};

use crate::support::{Store, eventually, files, manual, quiet};

#[test]
fn a_reader_follows_commits_across_segments_until_the_close() {
    for durability in [Durability::Fsync, Durability::Write] {
        let fs = MemFs::new();
        let store = Store::open(Options { durability, retain_log_from: Some(0), ..quiet(&fs) });
        let note = |n: u32| n.to_string().repeat(n as usize % 50);
        let mut reader = store.db.read_log(0);
        assert!(!reader.wait(Duration::ZERO));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for n in 1..=500 {
                    store.db.submit(&store.batch(n, "value"), note(n).as_bytes()).unwrap().wait().unwrap();
                }
                store.db.close().unwrap();
            });
            for n in 1..=500 {
                assert!(reader.wait(Duration::from_secs(60)));
                let record = reader.next().unwrap().unwrap();
                assert_eq!((record.seq, record.note), (n.into(), note(n).as_bytes()));
                assert!(record.ops().eq(store.batch(n, "value").iter()));
            }
            assert!(reader.wait(Duration::from_secs(60)));
            assert!(matches!(reader.next(), Err(Error::Closed)));
        });
        assert!(files(&fs, "log").len() > 3);
    }
}

#[test]
fn segments_stay_while_retained_and_go_once_flushed() {
    let fs = MemFs::new();
    let store = Store::open(Options { retain_log_from: Some(1), ..quiet(&fs) });
    (0..300).for_each(|n| store.fill([2 * n, 2 * n + 1], "value"));
    store.flush();
    drop(store);

    let store = Store::open(Options { retain_log_from: Some(1), ..quiet(&fs) });
    let commit_at = |from| Ok(store.db.read_log(from).next()?.map(|record| (record.first_seq, record.seq)));
    assert_eq!(commit_at(2).unwrap(), Some((1, 2)));
    store.db.retain_log(Some(400));
    store.flush();
    assert!(matches!(commit_at(2), Err(Error::Invalid(_))));
    assert_eq!((commit_at(400).unwrap(), commit_at(601).unwrap()), (Some((399, 400)), None));
    store.db.retain_log(None);
    store.flush();
    assert_eq!(files(&fs, "log").len(), 1);
}

#[test]
fn neither_an_idle_keyspace_nor_notes_pin_the_log() {
    let fs = MemFs::new();
    let store = Store::open(quiet(&fs));
    store.put(1, "written once").unwrap();
    store.db.keyspace("unused", KeyspaceOptions::default()).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let note: Vec<u8> = (0..1000).map(|_| rng.u8(..)).collect();
        store.db.submit(&Batch::new(), &note).unwrap().wait().unwrap();
    }
    eventually(|| store.db.stats().log_bytes < 60_000);
    assert_eq!(Store::open(quiet(&fs.crash())).count(), 1);
}

#[test]
fn the_log_is_compressed_when_that_pays() {
    let store = Store::open(manual(&MemFs::new()));
    let mut rng = fastrand::Rng::with_seed(1);
    let logged = |value: &str| {
        let before = store.db.stats().log_written_bytes;
        store.put(0, value).unwrap();
        store.db.stats().log_written_bytes - before
    };
    for _ in 0..100 {
        assert!(logged(&(0..2000).map(|_| rng.alphanumeric()).collect::<String>()) < 2040);
    }
    let sizes: Vec<u64> = (0..40).map(|_| logged(&"sediment".repeat(250))).collect();
    assert!(sizes[32..].iter().all(|size| *size < 100), "{sizes:?}");
}
