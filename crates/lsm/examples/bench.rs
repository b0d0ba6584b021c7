//! Times the engine's basic operations on one thread, with all data cached and no fsync at commit:
//! `cargo run --release -p varve-lsm --example bench [ROWS]`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::time::{ClockId, clock_gettime};
use varve_lsm::{Batch, Db, Direction, Durability, Error, Keyspace, KeyspaceOptions, Options, Result};

const VALUE_BYTES: usize = 180;

struct Bench {
    db: Db,
    data: Keyspace,
    rows: u64,
    rng: Rng,
    /// Values are cut from this.
    digits: Vec<u8>,
}

fn key(row: u64) -> [u8; 12] {
    let mut key = *b"row:00000000";
    key[4..].copy_from_slice(&row.to_be_bytes());
    key
}

/// Of the whole process, so background work counts.
fn cpu_time() -> Duration {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Bench {
    /// Runs `call` `calls` times, and prints the time for each of the `units` things that it does.
    fn time(
        &mut self,
        name: &str,
        calls: u64,
        units: u64,
        call: impl Fn(&mut Self, u64) -> Result<()>,
    ) -> Result<()> {
        let (start, cpu_start) = (Instant::now(), cpu_time());
        (0..calls).try_for_each(|n| call(self, n))?;
        let [wall, cpu] = [start.elapsed(), cpu_time() - cpu_start]
            .map(|time| time.as_nanos() as f64 / (calls * units) as f64);
        println!("{name:<36}{wall:>10.1} ns{cpu:>10.1} ns of CPU");
        Ok(())
    }

    fn random_key(&mut self) -> [u8; 12] {
        key(self.rng.u64(..self.rows))
    }

    fn write(&mut self, keys: impl Iterator<Item = [u8; 12]>) -> Result<()> {
        let mut batch = Batch::new();
        for key in keys {
            let start = self.rng.usize(..self.digits.len() - VALUE_BYTES);
            batch.put(self.data.id(), &key, &self.digits[start..start + VALUE_BYTES]);
        }
        self.db.write(&batch).map(drop)
    }

    fn scan(&self, lower: &[u8], upper: Option<&[u8]>) -> Result<()> {
        let mut rows = self.data.view().iter(lower, upper, Direction::Forward);
        while let Some((_, value)) = rows.next()? {
            black_box(value[0]);
        }
        Ok(())
    }

    fn reads(&mut self) -> Result<()> {
        let runs = self.db.stats().keyspaces[0].runs.len();
        println!("with {runs} run(s):");
        self.time("  get", 1_000_000, 1, |bench, _| {
            let key = bench.random_key();
            bench.data.view().get_with(&key, |value| black_box(value[0])).map(drop)
        })?;
        self.time("  multi-get of 100, per key", 10_000, 100, |bench, _| {
            let keys: [_; 100] = std::array::from_fn(|_| bench.random_key());
            bench.data.view().multi_get(&keys.each_ref().map(|key| &key[..]), |_, value| {
                black_box(value[0]);
                Ok::<_, Error>(())
            })
        })?;
        self.time("  range of 100, per range", 100_000, 1, |bench, _| {
            let first = bench.rng.u64(..bench.rows);
            bench.scan(&key(first), Some(&key(first + 100)))
        })?;
        self.time("  full scan, per row", 5, self.rows, |bench, _| bench.scan(b"", None))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rows = std::env::args().nth(1).map_or(Ok(2_000_000), |rows| rows.parse::<u64>())?.max(1000);
    let folder = tempfile::tempdir()?;
    let memory_bytes = (rows as usize * 750).max(64 << 20);
    let db = Db::open(
        folder.path(),
        Options { memory_bytes, durability: Durability::Write, ..Options::default() },
    )?;
    let mut rng = Rng::with_seed(1);
    let digits = (0..8 << 20).map(|_| rng.u8(b'0'..=b'9')).collect();
    let mut bench = Bench { data: db.keyspace("data", KeyspaceOptions::default())?, db, rows, rng, digits };

    bench.time("load in batches of 1,000, per row", rows / 1000, 1000, |bench, n| {
        bench.write((n * 1000..n * 1000 + 1000).map(key))
    })?;
    bench.time("flush and compact, per row", 1, rows, |bench, _| bench.data.compact(b"", None))?;
    bench.reads()?;
    for round in 0..2 {
        if round > 0 {
            bench.time("flush, per commit", 1, rows / 10, |bench, _| bench.db.flush())?;
        }
        bench.time("overwrite one random row", rows / 10, 1, |bench, _| {
            let key = bench.random_key();
            bench.write([key].into_iter())
        })?;
    }
    bench.reads()?;
    bench.time("flush and merge, per row", 1, rows, |bench, _| bench.data.compact(b"", None))?;
    println!("{:.1} bytes a row on disk", bench.db.stats().table_bytes as f64 / rows as f64);
    Ok(bench.db.close()?)
}
