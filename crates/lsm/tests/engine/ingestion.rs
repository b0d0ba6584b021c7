//! Sorted files that join a database, and checkpoints that leave one.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use varve_lsm::fs::{Call, Fault, MemFs};
use varve_lsm::{Batch, Db, Error, KeyspaceOptions, Strategy};

use crate::support::{Store, contents, files, key, lively, manual, with_strategy};

fn ingestion(store: &Store, keys: std::ops::Range<u32>, value: &str) -> Batch {
    let (mut writer, mut batch) = (store.data.sorted_writer(), Batch::new());
    keys.for_each(|n| writer.put(&key(n), value.as_bytes()).unwrap());
    batch.ingest(writer.finish().unwrap());
    batch
}

#[test]
fn ingested_entries_take_the_place_of_their_commit() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    let batch = ingestion(&store, 0..1000, "ingested");
    store.fill([1, 2], "before");
    let (snapshot, logged) = (store.db.snapshot(), store.db.stats().log_written_bytes);
    store.db.write(&batch).unwrap();
    assert!(store.db.stats().log_written_bytes - logged < 4000);
    store.fill([2], "after");
    store.delete([3]);
    let check = |store: &Store| {
        assert_eq!([1, 2, 3].map(|n| store.get(n).unwrap_or_default()), ["ingested", "after", ""])
    };
    for step in [Store::flush, Store::compact, Store::compact] {
        check(&store);
        check(&Store::open(manual(&fs.crash())));
        assert_eq!(
            contents(&store.data.view_at(&snapshot)).unwrap().into_values().collect::<Vec<_>>(),
            [b"before"; 2]
        );
        step(&store);
    }
}

#[test]
fn a_write_that_races_an_ingestion_wins_exactly_if_it_is_later() {
    for strategy in Strategy::ALL {
        let (store, is_done) =
            (Store::open_with(lively(&MemFs::new()), with_strategy(strategy)), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                (0..).take_while(|_| !is_done.load(SeqCst)).for_each(|n| store.fill([n % 50], "written"))
            });
            let outcomes: Vec<bool> = (0..30)
                .map(|round| {
                    let seq = store.db.write(&ingestion(&store, 0..50, &round.to_string())).unwrap();
                    let snapshot = store.db.snapshot();
                    let seen = contents(&store.data.view_at(&snapshot)).unwrap();
                    store.settle();
                    let written =
                        seen.values().filter(|value| **value != round.to_string().into_bytes()).count()
                            as u64;
                    written == (snapshot.seq() - seq).min(50)
                        && contents(&store.data.view_at(&snapshot)).unwrap() == seen
                })
                .collect();
            is_done.store(true, SeqCst);
            assert!(!outcomes.contains(&false), "{strategy:?}: {outcomes:?}");
        });
    }
}

#[test]
fn files_that_are_not_ingested_are_removed() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    let batch = ingestion(&store, 0..100, "value");
    let crashed = fs.crash();
    assert!(Store::open(manual(&crashed)).count() == 0 && files(&crashed, "tables").is_empty());
    fs.set_fault(Some(Fault { times: 1, ..Fault::every(Call::Write) }));
    assert!(store.db.write(&batch).is_err());
    drop(batch);
    assert!(files(&fs, "tables").is_empty());
}

#[test]
fn misuse_is_refused() {
    let (store, other) = (Store::open(manual(&MemFs::new())), Store::open(manual(&MemFs::new())));
    let mut writer = store.data.sorted_writer();
    writer.put(b"b", b"").unwrap();
    assert!(matches!(
        (writer.put(b"b", b""), writer.finish()),
        (Err(Error::Invalid(_)), Err(Error::Invalid(_)))
    ));
    let batch = ingestion(&store, 0..10, "value");
    assert!(matches!(other.db.write(&batch), Err(Error::Invalid(_))));
    store.db.write(&batch).unwrap();
    assert!(matches!(store.db.write(&batch), Err(Error::Invalid(_))));
    store.db.write(&ingestion(&store, 0..0, "none")).unwrap();
    assert_eq!(store.count(), 10);
}

#[test]
fn a_checkpoint_is_durable_and_lives_its_own_life() {
    let (fs, keyspace) = (MemFs::new(), KeyspaceOptions { large_value_bytes: 5, ..Default::default() });
    let store = Store::open_with(manual(&fs), keyspace);
    store.fill(0..500, "large");
    store.db.write(&ingestion(&store, 500..600, "v")).unwrap();
    store.delete_range(0, 100);
    assert_eq!(store.db.checkpoint("/data/copy").unwrap(), store.db.published());
    assert!(store.db.checkpoint("/data/copy").is_err());
    let crashed = fs.crash();
    store.delete_range(0, 1000);
    store.compact();
    for fs in [crashed, fs] {
        let db = Db::open("/data/copy", manual(&fs)).unwrap();
        let copy = Store { data: db.keyspaces().remove(0), db };
        copy.put(0, "new").unwrap();
        copy.compact();
        assert!(copy.count() == 501 && copy.data.options() == keyspace && copy.db.check().is_empty());
    }
    assert_eq!(store.count(), 0);
}
