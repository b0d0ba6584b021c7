//! Writers, readers and all background work at once.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use fastrand::Rng;
use varve_lsm::fs::MemFs;
use varve_lsm::{Batch, Direction, Durability, Error, Options, View};

use crate::support::{Store, key, lively, quiet, scan};

const ACCOUNTS: u32 = 300;

fn balance(value: &[u8]) -> i64 {
    str::from_utf8(value).unwrap().parse().unwrap()
}

fn check_total(view: &View, rng: &mut Rng) {
    let keys: Vec<_> = (0..ACCOUNTS).map(key).collect();
    let mut balances = Vec::new();
    match rng.u8(..4) {
        0 => balances.extend(keys.iter().map(|key| view.get_with(key, balance).unwrap().unwrap())),
        1 => {
            let collect = |_, value: &[u8]| {
                balances.push(balance(value));
                Ok::<_, Error>(())
            };
            view.multi_get(&keys.iter().map(Vec::as_slice).collect::<Vec<_>>(), collect).unwrap();
        }
        way => {
            let direction = if way == 2 { Direction::Forward } else { Direction::Backward };
            balances
                .extend(scan(view, b"", None, direction).unwrap().iter().map(|(_, value)| balance(value)));
        }
    }
    assert_eq!((balances.len(), balances.iter().sum::<i64>()), (ACCOUNTS as usize, 0));
}

fn transfer(store: &Store, locks: &[Mutex<()>], rng: &mut Rng) {
    let from = rng.u32(..ACCOUNTS - 1);
    let accounts = [from, rng.u32(from + 1..ACCOUNTS)];
    let _held = accounts.map(|account| locks[account as usize].lock().unwrap());
    let (view, amount, mut batch) = (store.data.view(), rng.i64(1..1000), Batch::new());
    if rng.u8(..50) == 0 {
        batch.delete_range(store.data.id(), &key(from), &key(from + 1));
    }
    for (account, change) in accounts.into_iter().zip([-amount, amount]) {
        let old = view.get_with(&key(account), balance).unwrap().unwrap();
        batch.put(store.data.id(), &key(account), (old + change).to_string().as_bytes());
    }
    store.db.write(&batch).unwrap();
}

fn stress(durability: Durability, memory_bytes: usize) {
    let fs = MemFs::new();
    let store = &Store::open(Options { durability, memory_bytes, ..lively(&fs) });
    store.fill(0..ACCOUNTS, "0");
    let locks = &(0..ACCOUNTS).map(|_| Mutex::new(())).collect::<Vec<_>>();
    let (is_over, fs) = (&AtomicBool::new(false), &fs);
    std::thread::scope(|scope| {
        for reader in 0..3 {
            scope.spawn(move || {
                let rng = &mut Rng::with_seed(reader);
                while !is_over.load(SeqCst) {
                    let snapshot = store.db.snapshot();
                    check_total(&store.data.view(), rng);
                    match (reader, rng.u8(..30)) {
                        (0, 0) => store.compact(),
                        (0, 1) => check_total(&Store::open(quiet(&fs.kill())).data.view(), rng),
                        _ => std::thread::yield_now(),
                    }
                    check_total(&store.data.view_at(&snapshot), rng);
                    drop(snapshot);
                    std::thread::sleep(std::time::Duration::from_micros(200));
                }
            });
        }
        let writers = [0, 1, 2, 3].map(|seed| {
            let mut rng = Rng::with_seed(seed);
            scope.spawn(move || (0..2000).for_each(|_| transfer(store, locks, &mut rng)))
        });
        let outcomes = writers.map(|writer| writer.join());
        is_over.store(true, SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    let stats = store.db.stats();
    assert!(stats.flushes > 20 && stats.compactions > 0 && stats.background_error.is_none(), "{stats:?}");
}

#[test]
fn transfers_keep_their_total_with_fsync() {
    stress(Durability::Fsync, 16 << 20);
}

#[test]
fn transfers_keep_their_total_while_the_cache_thrashes() {
    stress(Durability::Write, 48 << 10);
}

#[test]
fn closing_amid_writes_keeps_exactly_the_acknowledged_ones() {
    for durability in [Durability::Fsync, Durability::Write].repeat(5) {
        let fs = MemFs::new();
        let store = &Store::open(Options { durability, ..lively(&fs) });
        let acknowledged: usize = std::thread::scope(|scope| {
            let write =
                |first: u32| (first..).step_by(3).take_while(|n| store.put(*n, "value").is_ok()).count();
            let writers = [0, 1, 2].map(|first| scope.spawn(move || write(first)));
            crate::support::eventually(|| store.db.published() > 300);
            store.db.close().unwrap();
            writers.map(|writer| writer.join().unwrap()).iter().sum()
        });
        assert_eq!(Store::open(quiet(&fs.crash())).count(), acknowledged);
    }
}
