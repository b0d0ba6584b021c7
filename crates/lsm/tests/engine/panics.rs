//! Panics that are caught: the engine goes on unharmed, or takes no more writes, and never hangs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use fastrand::Rng;
use varve_lsm::fs::{Fault, MemFs};
use varve_lsm::{
    Commit, Durability, Error, Gate, GateTicket, KeyspaceOptions, Options, Result, SeqNo, Stamp,
};

use crate::support::{Shut, Store, manual, quiet};
use crate::workload::{Model, Pair, swept_keyspaces};

/// `None` if it panics.
fn caught<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Works on through every panic. Returns the contents that the database may have afterwards.
fn work_through_panics(options: Options, keyspace: KeyspaceOptions) -> Vec<Model> {
    let (mut model, rng) = (Model::default(), &mut Rng::with_seed(5));
    let Some(Ok(pair)) = caught(|| Pair::open_with(options, keyspace)) else { return vec![model] };
    let mut in_doubt = None;
    for step in 1..=16 {
        let mut next = model.clone();
        let batch = caught(|| match step {
            5 | 14 => pair.random_ingestion(rng, 100, &mut next).unwrap(),
            _ => {
                let batch = pair.random_batch(rng, 100);
                pair.apply(&batch, &mut next);
                batch
            }
        });
        let Some(batch) = batch else { continue };
        match caught(|| pair.db.write(&batch)) {
            Some(Ok(_)) => {
                assert!(in_doubt.is_none(), "a commit has followed one that is in doubt");
                model = next;
            }
            None | Some(Err(Error::Panicked(_))) => _ = in_doubt.get_or_insert(next),
            Some(Err(error)) => panic!("{error}"),
        }
        let outcome = caught(|| match step {
            12 => pair.keyspaces[0].compact(b"", None),
            2 | 4 | 6 | 8 => pair.db.flush().and_then(|()| pair.keyspaces[0].settle()),
            9 => pair.db.image(|| (pair.db.published(), Vec::new())).map(drop),
            10 => pair.db.keyspace("c", keyspace).and_then(|_| pair.db.sync()),
            _ => Ok(()),
        });
        assert!(matches!(outcome, None | Some(Ok(()) | Err(Error::Panicked(_)))), "{outcome:?}");
        assert!(caught(|| pair.contents()).is_none_or(|found| found.unwrap() == model));
    }
    caught(|| drop(pair));
    [model].into_iter().chain(in_doubt).collect()
}

#[test]
fn any_one_call_may_panic() {
    for (keyspace, durability) in swept_keyspaces().into_iter().zip([Durability::Fsync, Durability::Write]) {
        for skip in 0.. {
            let fs = MemFs::new();
            fs.set_fault(Some(Fault { panics: true, ..Fault::nth(skip) }));
            let possible =
                work_through_panics(Options { memory_bytes: 1, durability, ..quiet(&fs) }, keyspace);
            if fs.failures() == 0 {
                assert!(skip > 100);
                break;
            }
            let cut = (durability == Durability::Fsync).then(|| fs.crash_torn(skip));
            for image in cut.into_iter().chain([fs.kill(), fs]) {
                let found = Pair::open(quiet(&image)).and_then(|pair| pair.contents());
                let found = found.unwrap_or_else(|error| panic!("after a panic in call {skip}: {error}"));
                assert!(possible.contains(&found), "wrong contents after a panic in call {skip}");
            }
        }
    }
}

/// Panics when its commit is in the log, and not yet in the memtables.
struct Faulty;

impl Stamp for Faulty {
    fn write(&mut self, _: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    fn logged(&mut self, _: SeqNo, _: SeqNo) {
        panic!("a faulty stamp");
    }
}

impl Gate for Faulty {
    fn arrive(&self, _: GateTicket) {
        panic!("a faulty gate");
    }
}

#[test]
fn a_panic_in_the_middle_of_a_commit_fails_those_who_wait_and_publishes_nothing() {
    let fs = MemFs::new();
    let store = Store::open(manual(&fs));
    store.put(1, "kept").unwrap();
    store.db.set_gate(Some(Arc::new(Shut)));
    let (waiting, batch) =
        (store.db.submit(&store.batch(2, "waiting"), &[]).unwrap(), store.batch(3, "logged"));
    assert!(
        caught(|| store.db.submit_stamped(&batch, &[], &store.db.pack(&batch, &[]), &mut Faulty)).is_none()
    );
    assert!(matches!(waiting.wait(), Err(Error::Panicked("commit"))));
    store.db.set_gate(None);
    assert!(store.put(4, "refused").unwrap_err().to_string().contains("restart"));
    assert_eq!(store.count(), 1);
    drop(store);
    assert_eq!(Store::open(manual(&fs)).count(), 3);
}

#[test]
fn a_commit_whose_gate_panics_is_not_published_behind_its_callers_back() {
    for durability in [Durability::Fsync, Durability::Write] {
        let store = Store::open(Options { durability, ..manual(&MemFs::new()) });
        store.db.set_gate(Some(Arc::new(Faulty)));
        assert!(caught(|| store.put(1, "in doubt")).is_none_or(|outcome| outcome.is_err()));
        store.db.set_gate(None);
        assert!(matches!(store.put(2, "refused"), Err(Error::Panicked(_))));
        assert_eq!(store.count(), 0);
    }
}

#[test]
fn a_panic_in_a_callback_harms_no_other_commit() {
    let (store, (tell, told)) = (Store::open(manual(&MemFs::new())), mpsc::channel());
    store.db.set_gate(Some(Arc::new(Shut)));
    let [Commit::Pending(first), Commit::Pending(second)] =
        [1, 2].map(|n| store.db.submit(&store.batch(n, "kept"), &[]).unwrap())
    else {
        panic!("the gate is shut")
    };
    first.on_done(Box::new(|_| panic!("a faulty callback")));
    second.on_done(Box::new(move |outcome| tell.send(outcome).unwrap()));
    store.db.set_gate(None);
    assert_eq!((told.recv().unwrap().unwrap(), store.put(3, "taken").unwrap()), (2, 3));
}

#[test]
fn a_panic_in_the_background_stops_writes() {
    let fs = MemFs::new();
    let store = Store::open(Options { prefix_len: Some(|_| panic!("a faulty prefix rule")), ..manual(&fs) });
    store.put(1, "kept").unwrap();
    assert!(matches!(store.db.flush(), Err(Error::Panicked("flush"))));
    assert!(matches!(store.put(2, "refused"), Err(Error::Panicked("flush"))));
    drop(store);
    assert_eq!(Store::open(manual(&fs)).count(), 1);
}
