//! Long scans over runs and memtables whose keys are finely mixed.

use fastrand::Rng;
use varve_lsm::fs::{Call, Fault, MemFs};
use varve_lsm::{Batch, Direction, KeyspaceOptions, Options, View};

use crate::support::{Map, Store, manual};

const KEYS: u32 = 3000;

/// Short keys and long ones, many of which share 15 bytes or differ only in trailing zeros.
fn key(n: u32, stem: usize) -> Vec<u8> {
    let mut key = vec![7; stem];
    key.extend(((n / 4) as u16).to_be_bytes());
    key.resize(key.len() + [0, 1, 2, 14][n as usize % 4], 0);
    key
}

/// Gives the most rows that were ever ready at once.
fn check_scan(view: &View, map: &Map, direction: Direction, stem: usize, rng: &mut Rng) -> usize {
    let (lower, upper) = (key(rng.u32(..KEYS / 8), stem), key(rng.u32(KEYS / 2..KEYS + 100), stem));
    let mut rows: Vec<_> = map.range(lower.clone()..upper.clone()).map(|(k, v)| (&k[..], &v[..])).collect();
    if direction == Direction::Backward {
        rows.reverse();
    }
    let (mut iter, mut at, mut most_ready) = (view.iter(&lower, Some(&upper), direction), 0, 0);
    while at < rows.len() {
        most_ready = most_ready.max(iter.ready());
        match rng.u32(..400) {
            0 => {
                at = rng.usize(at.saturating_sub(50)..rows.len().min(at + 50));
                iter.seek(rows[at].0);
            }
            1..40 => iter.take_ready(rng.usize(..100)).for_each(|row| {
                assert_eq!(row, rows[at]);
                at += 1;
            }),
            _ => {
                assert_eq!(iter.next().unwrap(), Some(rows[at]));
                at += 1;
            }
        }
    }
    assert_eq!((iter.next().unwrap().is_none(), iter.next().unwrap().is_none()), (true, true));
    most_ready
}

#[test]
fn a_scan_merges_them_in_batches_as_an_ordered_map_would() {
    let mut most_ready = 0;
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let mut options = manual(&MemFs::new());
        options.memory_bytes = [1 << 20, 64 << 20][rng.usize(..2)];
        (options.tuning.block_bytes, options.tuning.file_bytes) = ([256, 2000][rng.usize(..2)], 20_000);
        let store =
            Store::open_with(options, KeyspaceOptions { large_value_bytes: 100, ..Default::default() });
        let (stem, mut map, mut snapshots) = ([0, 5, 12, 13, 20][rng.usize(..5)], Map::new(), Vec::new());
        for round in 0..rng.u32(2..14) {
            // After the first round a part in the middle is left alone, where a scan goes back to stretches.
            let is_written = |n: &u32| round == 0 || !(KEYS / 4..KEYS / 2).contains(n);
            let mut batch = Batch::new();
            for key in (0..KEYS).filter(is_written).map(|n| key(n, stem)) {
                match if round == 0 { 1 } else { rng.u32(..16) } {
                    0 => {
                        batch.delete(store.data.id(), &key);
                        map.remove(&key);
                    }
                    1..4 => {
                        let len = if rng.u32(..300) == 0 { 200 } else { rng.usize(..8) };
                        let value: Vec<u8> = (0..len).map(|_| rng.u8(..)).collect();
                        batch.put(store.data.id(), &key, &value);
                        map.insert(key, value);
                    }
                    _ => {}
                }
            }
            store.db.write(&batch).unwrap();
            snapshots.push((store.db.snapshot(), map.clone()));
            if round == 0 || rng.u32(..4) > 0 {
                store.flush();
            }
        }
        for (snapshot, map) in snapshots.iter().skip(1).rev().step_by(3) {
            for direction in [Direction::Forward, Direction::Backward] {
                most_ready =
                    most_ready.max(check_scan(&store.data.view_at(snapshot), map, direction, stem, rng));
            }
        }
    }
    assert!(most_ready > 200, "no block holds so many, so they were never woven: {most_ready}");
}

#[test]
fn a_batch_of_large_rows_is_short() {
    let store = Store::open(Options { memory_bytes: 256 << 20, ..manual(&MemFs::new()) });
    store.fill(0..200, &"x".repeat(50_000));
    let (mut iter, mut rows) = (store.data.view().iter(b"", None, Direction::Forward), 0);
    while iter.next().unwrap().is_some() {
        assert!(iter.ready() < 3);
        rows += 1;
    }
    assert_eq!(rows, 200);
}

#[test]
fn the_rows_before_an_unreadable_block_are_all_given() {
    let fs = MemFs::new();
    let store = Store::open(Options { memory_bytes: 1, ..manual(&fs) });
    for first in 0..2 {
        store.fill((first..2000).step_by(2), "value");
        store.flush();
    }
    let rows_before_failing = |skip| {
        let (mut iter, mut rows) = (store.data.view().iter(b"", None, Direction::Forward), 0);
        fs.set_fault(Some(Fault { skip, ..Fault::every(Call::Read) }));
        while let Ok(row) = iter.next() {
            assert_eq!(row.unwrap().0, crate::support::key(rows));
            rows += 1;
        }
        fs.set_fault(None);
        assert!(iter.next().is_err());
        rows
    };
    // A read of a block lets the scan get further. Were a failed batch dropped, many would end at the same row.
    let mut ends: Vec<_> = (0..40).map(rows_before_failing).collect();
    ends.dedup();
    assert!(ends.len() > 12, "{ends:?}");
}
