//! File operations that fail: each in turn, for want of space, and in the places known to be treacherous.

use std::io::ErrorKind;

use fastrand::Rng;
use varve_lsm::fs::{Call, Fault, FileSystem, MemFs};
use varve_lsm::{Direction, Durability, Error, KeyspaceOptions, Options};

use crate::spy::Spy;
use crate::support::{Store, eventually, files, lively, manual, quiet};
use crate::workload::{Model, Pair, swept_keyspaces};

fn on(path_contains: &'static str, fault: Fault) -> Option<Fault> {
    Some(Fault { path_contains, ..fault })
}

/// Works on through every error. Returns the contents that the database may have afterwards.
fn work_through_faults(fs: &MemFs, keyspace: KeyspaceOptions) -> Vec<Model> {
    let (mut model, rng) = (Model::default(), &mut Rng::with_seed(5));
    for _ in 0..2 {
        let Ok(pair) = Pair::open_with(Options { memory_bytes: 1, ..quiet(fs) }, keyspace) else { continue };
        for step in 1..=12 {
            let mut next = model.clone();
            let batch = match step {
                5 => pair.random_ingestion(rng, 100, &mut next),
                _ => Ok(pair.random_batch(rng, 100)).inspect(|batch| pair.apply(batch, &mut next)),
            };
            let Ok(batch) = batch else { continue };
            match pair.db.write(&batch) {
                Ok(_) => model = next,
                Err(_) if pair.db.sync().is_err() => return vec![model, next],
                Err(_) => {}
            }
            let outcome = match step % 12 {
                0 => pair.keyspaces[0].compact(b"", None),
                2 | 4 | 6 | 8 => pair.db.flush().and_then(|()| pair.keyspaces[0].settle()),
                9 => pair.contents().map(|found| assert!(found == model)),
                _ => Ok(()),
            };
            assert!(
                matches!(outcome, Ok(()) | Err(Error::Io { .. } | Error::DiskFull { .. })),
                "{outcome:?}"
            );
        }
    }
    vec![model]
}

fn sweep(fault: impl Fn(u64) -> Fault) {
    swept_keyspaces().into_iter().for_each(|keyspace| sweep_under(keyspace, &fault));
}

fn sweep_under(keyspace: KeyspaceOptions, fault: impl Fn(u64) -> Fault) {
    for skip in 0.. {
        let fs = MemFs::new();
        fs.set_fault(Some(fault(skip)));
        let possible = work_through_faults(&fs, keyspace);
        if fs.failures() == 0 {
            return assert!(skip > 60);
        }
        for image in [fs.crash(), fs.crash_torn(skip), fs.kill()] {
            let found = Pair::open(quiet(&image)).and_then(|pair| pair.contents());
            let found = found.unwrap_or_else(|error| panic!("after failing call {skip}: {error}"));
            assert!(possible.contains(&found), "wrong contents after failing call {skip}");
        }
    }
}

#[test]
fn any_one_call_may_fail() {
    sweep(Fault::nth);
}

#[test]
fn every_call_from_any_one_on_may_fail() {
    sweep(|skip| Fault { times: u64::MAX, ..Fault::nth(skip) });
}

#[test]
fn the_disk_may_be_full_for_a_while_at_any_point() {
    sweep(|skip| Fault { skip, times: 4, ..Fault::disk_full() });
}

#[test]
fn a_failed_sync_is_never_forgotten() {
    for durability in [Durability::Fsync, Durability::Write] {
        let fs = MemFs::new();
        let store = Store::open(Options { durability, ..manual(&fs) });
        store.put(1, "kept").unwrap();
        store.db.sync().unwrap();
        fs.set_fault(on(
            ".log",
            Fault { times: 1, error: ErrorKind::StorageFull, ..Fault::every(Call::Sync) },
        ));
        assert!(matches!(store.put(2, "in doubt").and_then(|_| store.db.sync()), Err(Error::Io { .. })));
        assert_eq!(store.get(2).is_some(), durability == Durability::Write);

        assert!(matches!(store.put(3, "refused"), Err(Error::Io { .. })));
        assert!(store.db.sync().is_err() && store.db.flush().is_err());
        assert!(store.db.stats().background_error.is_some());
        assert_eq!(store.get(1).as_deref(), Some("kept"));
        assert!(store.db.close().is_err());

        let store = Store::open(manual(&fs));
        assert_eq!((store.get(1).as_deref(), store.get(3)), (Some("kept"), None));
        store.put(3, "taken").unwrap();
    }
}

#[test]
fn a_refused_commit_stays_refused_though_its_record_reached_the_disk() {
    let fs = MemFs::new();
    let disk = fs.clone();
    // The kernel writes the record back just before the engine takes it away.
    let spy = Spy::new(&fs, move |call, path| {
        if call == Call::Truncate {
            _ = disk.open(path).unwrap().sync();
        }
    });
    let store = Store::open(manual(&spy));
    store.put(1, "kept").unwrap();
    fs.set_fault(Some(Fault { times: 1, ..Fault::every(Call::Write) }));
    assert!(store.put(2, "refused").is_err());
    assert_eq!(Store::open(manual(&fs.crash())).count(), 1);
    assert_eq!(store.put(3, "taken").unwrap(), 2);
}

#[test]
fn writes_resume_by_themselves_once_there_is_space() {
    for place in ["", ".log", ".table", "MANIFEST"] {
        let fs = MemFs::new();
        let store = Store::open(lively(&fs));
        store.fill(0..200, "before");
        fs.set_fault(on(place, Fault::disk_full()));
        let (refused, error) = (200..9999).find_map(|n| Some((n, store.put(n, "during").err()?))).unwrap();
        assert!(
            matches!(&error, Error::DiskFull { path } if path.to_string_lossy().contains(place)),
            "{error}"
        );
        assert!(error.to_string().contains("the disk is full"));
        assert_eq!(store.count(), refused as usize);
        assert_eq!(Store::open(quiet(&fs.crash())).count(), refused as usize);

        fs.set_fault(None);
        store.put(refused, "after").unwrap();
        store.compact();
        eventually(|| {
            files(&fs, "tables").len()
                == store.runs().iter().map(|run| run.size.files as usize).sum::<usize>()
        });
        assert_eq!(Store::open(quiet(&fs.crash())).count(), refused as usize + 1);
    }
}

#[test]
fn a_failed_manifest_sync_keeps_the_files_of_both_outcomes() {
    let fs = MemFs::new();
    let mut options = manual(&fs);
    options.tuning.manifest_bytes = u64::MAX;
    let store = Store::open(options);
    for value in ["old", "new"] {
        store.fill(0..50, value);
        store.flush();
    }
    fs.set_fault(on("MANIFEST", Fault::every(Call::Sync)));
    assert!(store.data.compact(b"", None).is_err());
    let outcomes = [fs.crash(), fs.kill()].map(|image| Store::open(manual(&image)));
    assert_eq!(outcomes.each_ref().map(Store::entries), [100, 50]);
    assert!(outcomes.iter().all(|store| store.get(7).as_deref() == Some("new")));

    fs.set_fault(None);
    store.compact();
    assert_eq!(files(&fs, "tables").len() as u64, store.runs()[0].size.files);
}

#[test]
fn a_read_error_fails_a_compaction_and_installs_nothing() {
    let fs = MemFs::new();
    let store = Store::open(Options { memory_bytes: 1, ..manual(&fs) });
    for value in ["old", "new"] {
        store.fill(0..100, value);
        store.flush();
    }
    let before = files(&fs, "tables");
    fs.set_fault(Some(Fault {
        skip: 3,
        times: 1,
        error: ErrorKind::UnexpectedEof,
        ..Fault::every(Call::Read)
    }));
    assert!(matches!(store.data.compact(b"", None), Err(Error::Io { .. })));
    assert_eq!((store.entries(), files(&fs, "tables")), (200, before));
}

#[test]
fn a_cancelled_compaction_leaves_no_trace() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    for value in ["old", "new"] {
        store.fill(0..100, value);
        store.flush();
    }
    let (before, asked) = (files(&fs, "tables"), std::cell::Cell::new(0));
    let cancelled = store.data.compact_while(b"", None, &|| asked.replace(asked.get() + 1) < 3);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!((store.entries(), files(&fs, "tables")), (200, before));
}

#[test]
fn a_failed_iterator_keeps_failing() {
    let fs = MemFs::new();
    let store = Store::open(Options { memory_bytes: 1, ..manual(&fs) });
    store.fill(0..100, "value");
    store.flush();
    let mut iter = store.data.view().iter(b"", None, Direction::Forward);
    fs.set_fault(Some(Fault { skip: 1, times: 1, ..Fault::every(Call::Read) }));
    while let Ok(row) = iter.next() {
        assert!(row.is_some());
    }
    assert!(iter.next().is_err());
    iter.seek(b"");
    assert!(iter.next().is_err());
}
