//! Batches, group commit, the gate and the throttle.

use std::sync::{Arc, Mutex, mpsc};

use varve_lsm::fs::{Call, MemFs};
use varve_lsm::{
    Batch, Commit, Durability, Error, Gate, GateTicket, KeyspaceOptions, Op, Options, PendingCommit,
    StallCause,
};

use crate::spy::{Spy, Valve};
use crate::support::{Store, eventually, files, key, manual, quiet};

#[derive(Default)]
struct Turnstile(Mutex<Vec<GateTicket>>);

impl Gate for Turnstile {
    fn arrive(&self, ticket: GateTicket) {
        self.0.lock().unwrap().push(ticket);
    }
}

impl Turnstile {
    fn ticket(&self, seq: u64) -> GateTicket {
        let position = || self.0.lock().unwrap().iter().position(|ticket| ticket.seq() == seq);
        eventually(|| position().is_some());
        let at = position().unwrap();
        self.0.lock().unwrap().remove(at)
    }
}

fn submit(store: &Store, n: u32) -> PendingCommit {
    match store.db.submit(&store.batch(n, "value"), b"").unwrap() {
        Commit::Pending(pending) => pending,
        Commit::Published(seq) => panic!("commit {seq} did not wait"),
    }
}

#[test]
fn a_batch_can_be_read_and_cut_back() {
    let store = Store::open(manual(&MemFs::new()));
    let (keyspace, mut batch) = (store.data.id(), store.batch(1, "one"));
    let mark = batch.mark();
    batch.delete(keyspace, &key(1));
    batch.delete_range(keyspace, b"a", b"z");
    assert_eq!(batch.entry(mark), Op::Delete { keyspace, key: &key(1) });
    assert_eq!((batch.len(), batch.ops_from(mark).count()), (3, 2));
    batch.truncate(mark);
    assert_eq!(store.db.write(&batch).unwrap(), 1);
    assert_eq!(store.db.write(&Batch::new()).unwrap(), 2);
    assert_eq!(store.get(1).as_deref(), Some("one"));
}

#[test]
fn a_batch_for_an_unknown_keyspace_is_refused() {
    let [store, other] = [(); 2].map(|()| Store::open(manual(&MemFs::new())));
    let mut batch = store.batch(1, "one");
    batch.put(other.db.keyspace("second", KeyspaceOptions::default()).unwrap().id(), b"key", b"value");
    assert!(matches!(store.db.write(&batch), Err(Error::Invalid(_))));
    assert_eq!((store.count(), store.put(1, "one").unwrap()), (0, 1));
}

#[test]
fn an_unsynced_commit_is_one_write_call() {
    let fs = MemFs::new();
    let store = Store::open(Options { durability: Durability::Write, ..manual(&fs) });
    let before = fs.total_count();
    for n in 0..100 {
        assert!(matches!(store.db.submit(&store.batch(n, "value"), b"note"), Ok(Commit::Published(_))));
    }
    assert_eq!(fs.total_count() - before, 100);
}

#[test]
fn commits_made_during_a_sync_share_the_next() {
    let fs = MemFs::new();
    let (spy, valve) = Spy::with_valve(&fs, Call::Sync, "log");
    let store = Store::open(manual(&spy));
    valve.set_shut(true);
    let mut pending = vec![submit(&store, 0)];
    eventually(|| valve.is_holding());
    pending.extend((1..50).map(|n| submit(&store, n)));
    assert_eq!(store.count(), 0);
    assert!(store.db.read_log(1).next().unwrap().is_none());
    valve.set_shut(false);
    assert!(pending.into_iter().map(|commit| commit.wait().unwrap()).eq(1..=50));
    assert_eq!(store.db.stats().log_syncs, 2);
    assert_eq!(Store::open(manual(&fs.crash())).count(), 50);
}

#[test]
fn nobody_sees_a_commit_until_it_passes_the_gate() {
    for durability in [Durability::Fsync, Durability::Write] {
        let store = Store::open(Options { durability, ..manual(&MemFs::new()) });
        let (gate, (sender, finished)) = (Arc::<Turnstile>::default(), mpsc::channel());
        store.db.set_gate(Some(gate.clone()));
        let tickets = [1, 2, 3].map(|n| {
            let sender = sender.clone();
            submit(&store, n).on_done(Box::new(move |outcome| sender.send(outcome.unwrap()).unwrap()));
            gate.ticket(n.into())
        });
        assert_eq!((store.count(), store.db.snapshot().seq(), finished.try_iter().count()), (0, 0, 0));
        assert_eq!(
            store.db.read_log(3).next().unwrap().map(|record| (record.seq, record.published)),
            Some((3, 0))
        );

        let [first, second, _third] = tickets;
        second.pass();
        first.pass();
        assert_eq!((store.count(), finished.try_iter().collect::<Vec<_>>()), (2, vec![1, 2]));

        let next_gate = Arc::<Turnstile>::default();
        store.db.set_gate(Some(next_gate.clone()));
        drop(next_gate.ticket(3));
        store.db.set_gate(None);
        assert_eq!((store.count(), finished.recv().unwrap()), (3, 3));
    }
}

#[test]
fn a_flush_never_passes_the_gate() {
    let fs = MemFs::new();
    let store = Store::open(quiet(&fs));
    let gate = Arc::<Turnstile>::default();
    store.db.set_gate(Some(gate.clone()));
    let commit = store.db.submit(&store.batch(1, &"large".repeat(9000)), b"").unwrap();
    let ticket = gate.ticket(1);
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert!(files(&fs, "tables").is_empty());
    ticket.pass();
    commit.wait().unwrap();
    eventually(|| store.db.stats().flushed_seq == 1);
}

#[test]
fn closing_fails_the_commits_at_the_gate() {
    let store = Store::open(manual(&MemFs::new()));
    let gate = Arc::<Turnstile>::default();
    store.db.set_gate(Some(gate.clone()));
    let (first, second, (sender, finished)) = (submit(&store, 1), submit(&store, 2), mpsc::channel());
    first.on_done(Box::new(move |outcome| sender.send(outcome).unwrap()));
    store.db.close().unwrap();
    gate.ticket(2).pass();
    assert!(matches!((finished.recv().unwrap(), second.wait()), (Err(Error::Closed), Err(Error::Closed))));
    assert_eq!(store.db.published(), 0);
}

#[test]
fn a_writer_is_slowed_before_it_is_stopped_and_the_flush_frees_it() {
    let (spy, valve) = Spy::with_valve(&MemFs::new(), Call::Create, "table");
    let mut options = Options { durability: Durability::Write, ..quiet(&spy) };
    options.tuning.max_memtable_bytes = 256 << 10;
    let store = Store::open(options);
    valve.set_shut(true);
    std::thread::scope(|scope| {
        scope.spawn(|| (0..100).for_each(|n| store.fill([n], &"x".repeat(10_000))));
        eventually(|| store.db.stats().stalls[StallCause::MemtablesFull as usize].commits > 0);
        let stats = store.db.stats();
        valve.set_shut(false);
        assert!(
            stats.stalls[StallCause::FlushBehind as usize].commits > 0 && stats.commits < 70,
            "{stats:?}"
        );
    });
    assert_eq!(store.count(), 100);
}

#[test]
fn a_writer_is_slowed_while_compaction_is_behind() {
    let (fs, valve) = (MemFs::new(), Valve::default());
    let held = valve.clone();
    let spy = Spy::new(&fs, move |call, path| {
        // Held while it starts a new manifest, it would stop the flushes too.
        let makes_table = call == Call::Create && path.extension().is_some_and(|found| found == "table");
        if makes_table && std::thread::current().name() == Some("lsm-compaction") {
            held.go_through();
        }
    });
    let mut options = Options { durability: Durability::Write, ..quiet(&spy) };
    options.tuning.compaction_threads = 1;
    let (store, delayed) = (Store::open(options), StallCause::CompactionBehind as usize);
    valve.set_shut(true);
    eventually(|| {
        store.fill(0..100, "a value that takes some room");
        store.db.stats().stalls[delayed].commits > 0
    });
    valve.set_shut(false);
    store.settle();
    assert_eq!(store.db.stats().keyspaces[0].debt_bytes, 0);
}
