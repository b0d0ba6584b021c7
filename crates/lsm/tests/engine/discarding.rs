//! Cutting unpublished commits off the log.

use std::sync::Arc;

use varve_lsm::fs::{Fault, MemFs};
use varve_lsm::{Batch, Commit, Error, Options, SeqNo};

use crate::support::{Shut, Store, key, manual};

const HELD: u32 = 24;

/// One commit is flushed. The others wait at the gate, in several segments, and every third is an ingestion.
fn with_tail() -> (MemFs, Vec<SeqNo>) {
    let (fs, value) = (MemFs::new(), "v".repeat(20));
    let mut options = manual(&fs);
    (options.tuning.segment_bytes, options.tuning.level0_runs) = (200, 100);
    let store = Store::open(options);
    let mut seqs = vec![store.put(0, "published").unwrap()];
    store.flush();
    store.db.set_gate(Some(Arc::new(Shut)));
    for n in 1..=HELD {
        let mut batch = store.batch(n, &value);
        if n % 3 == 0 {
            let mut writer = store.data.sorted_writer();
            writer.put(&key(n), b"ingested").unwrap();
            batch = Batch::new();
            batch.ingest(writer.finish().unwrap());
        }
        let Commit::Pending(commit) = store.db.submit(&batch, &[]).unwrap() else {
            panic!("it passed the gate")
        };
        seqs.push(commit.seq());
    }
    store.db.sync().unwrap();
    (fs.kill(), seqs)
}

fn discarding(fs: &MemFs, last_kept: SeqNo) -> Options {
    let mut options = Options { was_gated: true, discard_after: Some(last_kept), ..manual(fs) };
    options.tuning.level0_runs = 100;
    options
}

#[test]
fn the_log_goes_on_from_any_cut() {
    let (whole, seqs) = with_tail();
    for (kept, &seq) in (1..).zip(&seqs) {
        let fs = whole.kill();
        let store = Store::open(discarding(&fs, seq));
        assert_eq!(store.count(), 1);
        store.db.set_gate(None);
        assert_eq!((store.put(100, "next").unwrap(), store.count()), (seq + 1, kept + 1));
        let store = Store::open(manual(&fs.crash()));
        assert!(store.count() == kept + 1 && store.db.check().is_empty());
    }
    assert!(matches!(Store::try_open(discarding(&whole, seqs[0] - 1)), Err(Error::Invalid(_))));
}

#[test]
fn a_cut_that_is_interrupted_can_be_made_again() {
    let (whole, seqs) = with_tail();
    for calls in 0.. {
        let fs = whole.kill();
        fs.set_fault(Some(Fault { times: u64::MAX, ..Fault::nth(calls) }));
        let has_opened = Store::try_open(discarding(&fs, seqs[4])).is_ok();
        let store = Store::open(discarding(&fs.crash_torn(calls), seqs[4]));
        store.db.set_gate(None);
        assert_eq!(store.count(), 5);
        if has_opened {
            return;
        }
    }
}
