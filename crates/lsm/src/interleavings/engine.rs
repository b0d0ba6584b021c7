//! Whole commits and flushes against readers. The models' threads do the work of the engine's own.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use varve_interleavings::{model, spawn};

use crate::engine::Engine;
use crate::fs::MemFs;
use crate::log::Contents;
use crate::sync::AtomicUsize;
use crate::tree::Tree;
use crate::*;

const KEYS: [&[u8]; 2] = [b"a", b"b"];

#[derive(Clone)]
struct Database {
    engine: Arc<Engine>,
    tree: Arc<Tree>,
}

impl Database {
    fn open(durability: Durability) -> Self {
        let options = Options { fs: Arc::new(MemFs::new()), durability, ..Options::default() };
        let (engine, _) = recovery::open("/db".as_ref(), options).unwrap();
        let keyspace = KeyspaceOptions { compression: Compression::None, ..KeyspaceOptions::default() };
        Self { tree: engine.tree("data", keyspace).unwrap(), engine: engine.into() }
    }

    /// Sets every key to `value`.
    fn submit(&self, value: u8) -> Commit {
        let mut batch = Batch::new();
        KEYS.iter().for_each(|key| batch.put(self.tree.id, key, &[value]));
        self.engine.submit(Contents { batch: &batch, note: &[], packed: &Packed::PLAIN }, &mut ()).unwrap()
    }

    fn view(&self) -> View {
        self.tree.view(&self.engine.timeline)
    }

    /// The flush drops the old values unless it knows of a reader.
    fn read_during_a_commit_and_a_flush(view: fn(&Self) -> View) {
        let db = Self::open(Durability::Write);
        db.submit(1).wait().unwrap();
        // A get goes by how its thread's last one ended, and all the runs of a model share a thread.
        assert_eq!(value_in(&db.view()), 1);
        let shared = db.clone();
        let writer = spawn(move || {
            shared.submit(2).wait().unwrap();
            shared.engine.freeze(&mut shared.engine.writer.lock());
            shared.engine.flush_frozen().unwrap();
        });
        let view = view(&db);
        writer.join().unwrap();
        assert_eq!(SeqNo::from(value_in(&view)), view.seq() / KEYS.len() as SeqNo);
    }
}

/// The value that every key must have.
fn value_in(view: &View) -> u8 {
    let [first, second] = KEYS.map(|key| view.get(key).unwrap().expect("a published key is there")[0]);
    assert_eq!(first, second);
    first
}

#[test]
fn what_is_published_is_there_in_full() {
    model(|| {
        let db = Database::open(Durability::Write);
        let shared = db.clone();
        let writer = spawn(move || shared.submit(1).wait().unwrap());
        let view = db.view();
        assert!(view.seq() == 0 || value_in(&view) == 1);
        writer.join().unwrap();
    });
}

#[test]
fn each_of_two_committers_sees_its_commit_or_a_later_one() {
    model(|| {
        let commit = |db: &Database, value| {
            let (seq, view) = (db.submit(value).wait().unwrap(), db.view());
            assert!(view.seq() >= seq);
            assert_eq!(value_in(&view) == value, view.seq() == seq);
        };
        let db = Database::open(Durability::Write);
        let shared = db.clone();
        let other = spawn(move || commit(&shared, 1));
        commit(&db, 2);
        other.join().unwrap();
    });
}

#[test]
fn a_view_loses_nothing_to_a_flush() {
    model(|| Database::read_during_a_commit_and_a_flush(Database::view));
}

#[test]
fn a_snapshot_loses_nothing_to_a_flush() {
    model(|| {
        Database::read_during_a_commit_and_a_flush(|db| {
            let snapshot = db.engine.timeline.snapshot();
            db.tree.view_at(snapshot.seq())
        })
    });
}

#[test]
fn a_waiter_and_a_callback_each_hear_once_of_a_sync_or_a_halt() {
    model(|| {
        let (db, calls) = (Database::open(Durability::Fsync), Arc::new(AtomicUsize::new(0)));
        let (Commit::Pending(first), second) = (db.submit(1), db.submit(2)) else {
            panic!("it needs a sync")
        };
        let (shared, seq, counted) = (db.clone(), first.seq(), calls.clone());
        let syncer = spawn(move || {
            shared.engine.pipeline.synced(seq);
            shared.engine.halt(Error::Closed);
        });
        first.on_done(Box::new(move |outcome| _ = counted.fetch_add(outcome.is_ok().into(), Relaxed)));
        assert!(second.wait().is_err());
        syncer.join().unwrap();
        assert_eq!((calls.load(Relaxed), value_in(&db.view())), (1, 1));
    });
}

#[test]
fn a_log_reader_gets_every_commit_before_the_close() {
    model(|| {
        let db = Database::open(Durability::Write);
        let mut reader = LogReader::new(db.engine.log.clone(), 1);
        let writer = spawn(move || {
            (1..=2).for_each(|value| _ = db.submit(value).wait().unwrap());
            db.engine.log.close();
        });
        let mut seqs = Vec::new();
        loop {
            match reader.next() {
                Ok(Some(commit)) => seqs.push(commit.seq),
                Ok(None) => assert!(reader.wait(Duration::MAX)),
                Err(Error::Closed) => break,
                Err(error) => panic!("{error}"),
            }
        }
        assert_eq!(seqs, [2, 4]);
        writer.join().unwrap();
    });
}
