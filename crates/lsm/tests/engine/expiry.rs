//! Compaction filters: deletion by predicate, and expiry.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use varve_lsm::fs::MemFs;
use varve_lsm::{CompactionFilter, KeyspaceOptions, Strategy, Verdict};

use crate::support::{Store, manual, with_strategy};

/// A value that begins with a digit expires at that time, and one that begins with `x` at once.
#[derive(Default)]
struct Expiry(AtomicU64);

impl CompactionFilter for Expiry {
    fn verdict(&self, _: &[u8], value: &[u8]) -> Verdict {
        match value {
            [digit @ b'0'..=b'9', ..] => Verdict::KeepUntil((digit - b'0').into()),
            [b'x', ..] => Verdict::Drop,
            _ => Verdict::Keep,
        }
    }

    fn clock(&self) -> u64 {
        self.0.load(SeqCst)
    }

    fn value_bytes(&self) -> usize {
        1
    }
}

fn open(fs: &MemFs, keyspace: KeyspaceOptions) -> (Store, Arc<Expiry>) {
    let (store, expiry) = (Store::open_with(manual(fs), keyspace), Arc::<Expiry>::default());
    store.data.set_filter(Some(expiry.clone()));
    (store, expiry)
}

#[test]
fn a_dropped_version_uncovers_no_older_one() {
    let (store, _) = open(&MemFs::new(), KeyspaceOptions::default());
    store.fill(0..100, "kept");
    store.compact();
    store.fill(0..10, "x");
    store.flush();
    assert_eq!((store.get(5), store.count()), (None, 90));
}

#[test]
fn expired_values_free_their_space_with_no_write() {
    for (strategy, large_value_bytes) in Strategy::ALL.into_iter().zip([usize::MAX, 50].repeat(2)) {
        let (store, expiry) =
            open(&MemFs::new(), KeyspaceOptions { large_value_bytes, ..with_strategy(strategy) });
        store.fill(0..900, &"5".repeat(100));
        store.fill(900..1000, &"9".repeat(100));
        store.compact();
        let before = store.db.stats().table_bytes;
        expiry.0.store(4, SeqCst);
        store.settle();
        assert_eq!(store.db.stats().table_bytes, before);
        expiry.0.store(5, SeqCst);
        store.settle();
        assert!(store.db.stats().table_bytes < before / 5 && store.get(900).is_some(), "{strategy:?}");
    }
}

#[test]
fn age_frees_the_few_expired_values_of_cold_files_under_any_strategy() {
    for strategy in Strategy::ALL {
        let fs = MemFs::new();
        let (store, expiry) = open(&fs, with_strategy(strategy));
        store.fill(0..1000, "kept");
        store.fill((0..1000).step_by(10), "1");
        store.compact();
        expiry.0.store(1, SeqCst);
        store.settle();
        assert_eq!(store.entries(), 1000);
        fs.advance(KeyspaceOptions::default().max_age);
        store.settle();
        assert_eq!(store.entries(), 900, "{strategy:?}");
    }
}

#[test]
fn a_compaction_that_is_asked_for_frees_even_a_few_expired_values() {
    let (store, expiry) = open(&MemFs::new(), KeyspaceOptions::default());
    store.fill(0..1000, "kept");
    store.fill((0..1000).step_by(10), "1");
    store.compact();
    expiry.0.store(1, SeqCst);
    store.compact();
    assert_eq!(store.entries(), 900);
}
