//! Seeded operations, compared with ordered maps under many settings.

use std::time::Duration;

use fastrand::Rng;
use varve_lsm::fs::MemFs;
use varve_lsm::{
    Compression, Direction, Durability, Error, KeyspaceOptions, Options, PrefixLen, Snapshot, Strategy,
    Tuning, View,
};

use crate::support::{Map, quiet, scan};
use crate::workload::{Model, Pair, nth_key};

fn random_options(fs: &MemFs, rng: &mut Rng) -> (Options, KeyspaceOptions) {
    let tuning = Tuning {
        max_memtable_bytes: [1, 2 << 10, 8 << 10, 8 << 10, 200 << 10][rng.usize(..5)],
        block_bytes: [1, 100, 256, 4096][rng.usize(..4)],
        file_bytes: [300, 1000, 2000, 50_000][rng.usize(..4)],
        filter_bits_per_key: [1, 10][rng.usize(..2)],
        level0_runs: rng.usize(1..5),
        level_ratio: rng.u64(2..5),
        segment_bytes: [1, 4096][rng.usize(..2)],
        manifest_bytes: [1, 4096][rng.usize(..2)],
        open_files: rng.usize(..9),
        compaction_threads: rng.usize(..3),
        tick: Duration::from_millis([1, 1000][rng.usize(..2)]),
        idle_ticks: rng.u32(..2),
        ..Tuning::tiny()
    };
    let mut options = Options { tuning, memory_bytes: [1, 16 << 20][rng.usize(..2)], ..quiet(fs) };
    options.durability = if rng.u8(..4) == 0 { Durability::Fsync } else { Durability::Write };
    let prefix_rules: [(&str, Option<PrefixLen>); 3] = [
        ("", None),
        ("one", Some(|key| (!key.is_empty()).then_some(1))),
        ("two", Some(|key| (key.len() >= 2).then_some(2))),
    ];
    (options.prefix_name, options.prefix_len) = prefix_rules[rng.usize(..3)];
    let compression =
        [Compression::Auto, Compression::None, Compression::Lz4, Compression::Zstd][rng.usize(..4)];
    let keyspace = KeyspaceOptions {
        compression,
        strategy: Strategy::ALL[rng.usize(..4)],
        space_goal_percent: [105, 150, 1000][rng.usize(..3)],
        large_value_bytes: [30, 1000, usize::MAX][rng.usize(..3)],
        ..KeyspaceOptions::default()
    };
    (options, keyspace)
}

fn random_range(rng: &mut Rng, keys: u32) -> (Vec<u8>, Option<Vec<u8>>) {
    let n = rng.u32(..keys);
    let key = nth_key(n);
    match (rng.u8(..8), &key[..]) {
        (0, _) => (Vec::new(), None),
        (1, _) => (key, None),
        (2, _) => (key, Some(nth_key(rng.u32(..keys)))),
        (3, [a, ..]) => (vec![*a], Some(vec![a + 1])),
        (4, [a, 0xff, ..]) => (vec![*a, 0xff], Some(vec![a + 1])),
        (4, [a, b, ..]) => (vec![*a, *b], Some(vec![*a, b + 1])),
        _ => (key, Some(nth_key(n + rng.u32(..60)))),
    }
}

fn check_reads(view: &View, map: &Map, rng: &mut Rng, keys: u32) {
    let probes: Vec<_> = (0..rng.usize(..40)).map(|_| nth_key(rng.u32(..keys))).collect();
    for key in &probes {
        assert_eq!(view.get(key).unwrap().as_ref(), map.get(key), "get {key:?}");
    }
    let mut found = Vec::new();
    let collect = |at, value: &[u8]| {
        found.push((at, value.to_vec()));
        Ok::<_, Error>(())
    };
    view.multi_get(&probes.iter().map(Vec::as_slice).collect::<Vec<_>>(), collect).unwrap();
    let expected = probes.iter().enumerate().filter_map(|(at, key)| Some((at, map.get(key)?.clone())));
    assert_eq!(found, expected.collect::<Vec<_>>());

    let (lower, upper) = random_range(rng, keys);
    let rows =
        map.range(lower.clone()..).take_while(|(key, _)| upper.as_ref().is_none_or(|upper| *key < upper));
    let mut rows: Vec<_> = rows.map(|(key, value)| (key.clone(), value.clone())).collect();
    view.estimate(&lower, upper.as_deref());
    for direction in [Direction::Forward, Direction::Backward] {
        assert!(
            scan(view, &lower, upper.as_deref(), direction).unwrap() == rows,
            "{direction:?} {lower:?} {upper:?}"
        );
        let mut iter = view.iter(&lower, upper.as_deref(), direction);
        for target in probes.iter().take(4) {
            iter.seek(target);
            let is_before = |key| if direction == Direction::Forward { key < target } else { key > target };
            let mut rest = rows.iter().skip_while(|(key, _)| is_before(key));
            for _ in 0..rng.usize(..8) {
                assert_eq!(iter.next().unwrap(), rest.next().map(|(key, value)| (&key[..], &value[..])));
            }
        }
        rows.reverse();
    }
}

/// Returns the most levels that a tree had at once.
fn run(seed: u64) -> usize {
    println!("seed {seed}");
    let (fs, rng) = (MemFs::new(), &mut Rng::with_seed(seed));
    let keys = [40, 400, 3000][rng.usize(..3)];
    let (mut model, mut most_levels) = (Model::default(), 0);
    for _ in 0..3 {
        let (mut options, keyspace_options) = random_options(&fs, rng);
        if seed % 4 != 2 {
            options.tuning.old_snapshot = std::time::Duration::ZERO;
        }
        let pair = Pair::open_with(options, keyspace_options).unwrap();
        assert!(pair.contents().unwrap() == model);
        let mut snapshots: Vec<(Snapshot, Model)> = Vec::new();
        let mut views: Vec<(View, Map)> = Vec::new();
        for _ in 0..500 {
            let which = usize::from(rng.u8(..5) == 0);
            let keyspace = &pair.keyspaces[which];
            match rng.u32(..200) {
                0..4 => {
                    let batch = pair.random_ingestion(rng, keys, &mut model).unwrap();
                    pair.db.write(&batch).unwrap();
                }
                4..140 => {
                    let batch = pair.random_batch(rng, keys);
                    assert_eq!(pair.db.write(&batch).unwrap(), pair.db.published());
                    pair.apply(&batch, &mut model);
                }
                140..155 => check_reads(&keyspace.view(), &model[which], rng, keys),
                155..170 if !snapshots.is_empty() => {
                    let (snapshot, then) = &snapshots[rng.usize(..snapshots.len())];
                    check_reads(&keyspace.view_at(snapshot), &then[which], rng, keys);
                }
                170..175 => snapshots.push((pair.db.snapshot(), model.clone())),
                175..181 if !snapshots.is_empty() => drop(snapshots.remove(rng.usize(..snapshots.len()))),
                181 => views.push((keyspace.view(), model[which].clone())),
                182 => views.drain(..).for_each(|(view, then)| check_reads(&view, &then, rng, keys)),
                183..186 => pair.db.flush().unwrap(),
                186 if rng.bool() => {
                    let (lower, upper) = random_range(rng, keys);
                    keyspace.compact(&lower, upper.as_deref()).unwrap();
                }
                187..197 => keyspace.settle().unwrap(),
                _ => {
                    let runs = pair.db.stats().keyspaces.swap_remove(0).runs;
                    most_levels = most_levels.max(runs.chunk_by(|a, b| a.level == b.level).count());
                }
            }
        }
        assert!(pair.db.stats().background_error.is_none());
        assert_eq!(pair.db.check().first().map(Error::to_string), None);
    }

    let pair = Pair::open(quiet(&fs)).unwrap();
    pair.keyspaces.iter().for_each(|keyspace| keyspace.compact(b"", None).unwrap());
    assert!(pair.contents().unwrap() == model);
    for (keyspace, map) in pair.db.stats().keyspaces.iter().zip(&model) {
        let entries: u64 = keyspace.runs.iter().map(|run| run.size.entries).sum();
        assert_eq!(
            (entries, keyspace.range_tombstones),
            (map.len() as u64, 0),
            "a full compaction left garbage"
        );
    }
    most_levels
}

/// `VARVE_SEEDS` asks for a longer run.
#[test]
fn the_engine_answers_as_an_ordered_map_does() {
    let seeds = std::env::var("VARVE_SEEDS").map_or(16, |count| count.parse().unwrap());
    assert!((0..seeds).map(run).max() >= Some(4), "no seed reached deep levels");
}

/// A file of deletions that had jumped a run was rewritten without end, because of that run's keys outside the file.
#[test]
fn deletions_that_have_jumped_a_run_let_the_tree_settle() {
    run(1038);
}
