//! Compares what `predict` says with what the engine does, and fails if write or space amplification is
//! more than 20% off.
//!
//! `cargo run --release -p varve-lsm --example verify_plan -- [MEGABYTES...]`
//!
//! Compaction catches up after each flush, so the figures do not depend on the machine or its load.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use varve_lsm::fs::MemFs;
use varve_lsm::predict::{self, Pattern, Workload};
use varve_lsm::{Batch, Db, Direction, Keyspace, KeyspaceOptions, Options, Strategy, Traffic, Tuning};

type Result<T, E = varve_lsm::Error> = std::result::Result<T, E>;

const TOLERANCE: f64 = 0.2;
const KEY_BYTES: u64 = 16;
/// Too few to start a compaction that rewrites anything.
const READS_PER_FLUSH: usize = 4;
/// The strategies with small rows, and index + log.
const CASES: [(Strategy, u64); 5] = [
    (Strategy::Leveled, 200),
    (Strategy::Universal, 200),
    (Strategy::SizeTiered, 200),
    (Strategy::Exploring, 200),
    (Strategy::Leveled, 5000),
];

/// The defaults, with memtables and files a 256th of their size.
fn options() -> Options {
    let tuning = Tuning {
        max_memtable_bytes: 128 << 10,
        file_bytes: 256 << 10,
        segment_bytes: 256 << 10,
        compaction_threads: 0,
        sample_one_read_in: 1,
        tick: Duration::from_secs(3600),
        ..Tuning::default()
    };
    Options { fs: Arc::new(MemFs::default()), memory_bytes: 2 << 20, tuning, ..Options::default() }
}

struct Load {
    db: Db,
    data: Keyspace,
    rng: fastrand::Rng,
    value: Vec<u8>,
}

fn key(row: u64) -> [u8; KEY_BYTES as usize] {
    (u128::from(row) << 64 | u128::from(row.wrapping_mul(0x9e37_79b9_7f4a_7c15))).to_be_bytes()
}

impl Load {
    fn new(workload: &Workload, keyspace: KeyspaceOptions) -> Result<Self> {
        let db = Db::open("/db", options())?;
        let value = vec![0; (workload.row_bytes - KEY_BYTES) as usize];
        Ok(Self { data: db.keyspace("data", keyspace)?, db, rng: fastrand::Rng::with_seed(1), value })
    }

    /// The values do not compress, so the bytes stored can be set against the bytes written.
    fn write(&mut self, rows: &[u64]) -> Result<()> {
        let mut batch = Batch::new();
        for row in rows {
            self.rng.fill(&mut self.value);
            batch.put(self.data.id(), &key(*row), &self.value);
        }
        self.db.write(&batch).map(drop)
    }

    /// As one commit, so that no race with the flush thread decides where a memtable ends.
    fn flush(&mut self, rows: &[u64]) -> Result<()> {
        self.write(rows)?;
        self.db.flush()?;
        self.data.settle()
    }

    /// How many rows fill a memtable.
    fn rows_in_flush(mut self, rows: &[u64]) -> Result<usize> {
        for row in rows {
            self.write(&[*row])?;
            if self.db.stats().flushes > 0 {
                break;
            }
        }
        self.db.flush()?;
        Ok(self.db.stats().keyspaces[0].runs.last().map_or(1, |first| first.size.entries as usize))
    }

    fn read(&mut self, rows: &[u64]) -> Result<()> {
        let view = self.data.view();
        for _ in 0..READS_PER_FLUSH {
            let key = key(rows[self.rng.usize(..rows.len())]);
            assert!(view.get(&key)?.is_some() && view.iter(&key, None, Direction::Forward).next()?.is_some());
        }
        Ok(())
    }

    fn traffic(&self) -> Traffic {
        self.db.stats().keyspaces[0].traffic
    }
}

/// Write and space amplification, the comparisons of a get and of a seek, and the blocks of a seek.
type Figures = [f64; 5];

fn measure(workload: &Workload, keyspace: KeyspaceOptions) -> Result<Figures> {
    let (count, mut load) = (workload.data_bytes / workload.row_bytes, Load::new(workload, keyspace)?);
    let (mut rows, is_overwrite): (Vec<u64>, _) =
        ((0..count).collect(), workload.pattern == Pattern::Overwrite);
    if is_overwrite {
        rows.chunks(1000).try_for_each(|rows| load.flush(rows))?;
        load.data.compact(b"", None)?;
    }
    if workload.pattern != Pattern::InsertInOrder {
        load.rng.shuffle(&mut rows);
    }
    let in_flush = Load::new(workload, keyspace)?.rows_in_flush(&rows)?;
    if is_overwrite {
        rows = (0..3 * count).map(|_| load.rng.u64(..count)).collect();
        let warming: Vec<_> = rows.drain(..count as usize).collect();
        warming.chunks(in_flush).try_for_each(|rows| load.flush(rows))?;
    }

    let (before, mut halfway, mut spaces) = (load.traffic(), Traffic::default(), Vec::new());
    for (start, flush) in (0..).step_by(in_flush).zip(rows.chunks(in_flush)) {
        load.flush(flush)?;
        let written = &rows[..start + flush.len()];
        load.read(written)?;
        if written.len() <= rows.len() / 2 {
            halfway = load.traffic();
        } else {
            let live = if is_overwrite { count } else { written.len() as u64 };
            spaces.push(load.db.stats().table_bytes as f64 / (live * workload.row_bytes) as f64);
        }
    }
    let Traffic { written_bytes, plain_output_bytes, gets, seeks, .. } = load.traffic();
    let per_seek = |total: u64| total as f64 / (seeks.count - halfway.seeks.count) as f64;
    Ok([
        (plain_output_bytes - before.plain_output_bytes) as f64
            / (written_bytes - before.written_bytes) as f64,
        spaces.iter().sum::<f64>() / spaces.len() as f64,
        (gets.comparisons - halfway.gets.comparisons) as f64 / (gets.count - halfway.gets.count) as f64,
        per_seek(seeks.comparisons - halfway.seeks.comparisons),
        per_seek(seeks.blocks - halfway.seeks.blocks),
    ])
}

/// Prints a line for each strategy and workload, and gives the worst error in write or space amplification.
fn compare(megabytes: u64) -> Result<f64> {
    let mut worst = 0.0f64;
    for pattern in Pattern::ALL {
        for (strategy, row_bytes) in CASES {
            let workload = Workload { pattern, data_bytes: megabytes << 20, row_bytes, key_bytes: KEY_BYTES };
            let keyspace = KeyspaceOptions { strategy, ..KeyspaceOptions::default() };
            let costs = predict::lsm(&workload, &options(), &keyspace, 1000)?;
            let (amplification, get, seek) = (costs.amplification, costs.get, costs.seek);
            let predicted: Figures =
                [amplification.write, amplification.space, get.comparisons, seek.comparisons, seek.blocks];
            let pairs: Vec<_> = predicted.into_iter().zip(measure(&workload, keyspace)?).collect();
            worst = pairs[..2].iter().map(|(said, seen)| (said / seen - 1.0).abs()).fold(worst, f64::max);

            let cells = pairs
                .iter()
                .zip([2, 2, 0, 0, 1])
                .map(|((said, seen), digits)| format!(" {said:.digits$} / {seen:.digits$} |"));
            let name =
                if row_bytes as usize > keyspace.large_value_bytes { "index + log" } else { strategy.name() };
            println!("| {megabytes} | {} | {name} |{}", pattern.name(), cells.collect::<String>());
        }
    }
    Ok(worst)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let given = std::env::args().skip(1).map(|word| match word.parse() {
        Ok(megabytes @ 1..=4096) => Ok(megabytes),
        _ => Err(format!("expected megabytes from 1 to 4096, not {word}")),
    });
    let sizes = Some(given.collect::<Result<Vec<u64>, _>>()?).filter(|sizes| !sizes.is_empty());
    println!(
        "| MB | Workload | Strategy | Write | Space | Get comparisons | Seek comparisons | Seek blocks |"
    );
    println!("|--:|---|---|--:|--:|--:|--:|--:|");
    let mut worst = 0.0f64;
    for megabytes in sizes.unwrap_or(vec![4, 16, 64]) {
        worst = worst.max(compare(megabytes)?);
    }
    println!(
        "\nEach cell is predicted / measured. The worst error in write or space is {:.1}%.",
        100.0 * worst
    );
    Ok(if worst <= TOLERANCE { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[test]
fn predictions_match_a_small_tree() {
    assert!(compare(4).unwrap() <= TOLERANCE);
}
