//! What each compaction strategy costs in writes, space and comparisons.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use varve_lsm::Strategy;

use crate::data::{KEY_BYTES, Shape};
use crate::engines::{Engine, Kind, Settings};
use crate::proc;
use crate::steps::{Reader, Writer, on_thread, pace};
use crate::table::{self, MB, number, optional};
use crate::worker::{self, Launcher};

const LARGE_VALUE_BYTES: usize = 16 << 10;

/// How many gets and seeks the comparisons are counted over.
const READS: u64 = 30_000;

/// Long enough for an engine to find that it is idle, and to do what it then does.
const REST: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[arg(long, value_delimiter = ',', default_values = ["varve", "rocksdb"])]
    engines: Vec<Kind>,
    #[arg(long, value_delimiter = ',', default_values = ["strategies", "large-values"])]
    parts: Vec<Part>,
    #[arg(long, value_delimiter = ',', default_values = Strategy::ALL.map(|strategy| strategy.name()),
        value_parser = Strategy::ALL.map(|strategy| strategy.name()))]
    strategies: Vec<String>,
    /// The size of the live rows
    #[arg(long, default_value_t = 96)]
    data_mb: u64,
    /// Small beside the data, so that the tree has the depth of a large one
    #[arg(long, default_value_t = 1024)]
    memtable_kb: usize,
    /// In the comparison of strategies
    #[arg(long, default_value_t = 400)]
    value_bytes: usize,
    /// How many times the data is overwritten while measuring, after once to age the tree
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..))]
    passes: u64,
    /// Megabytes to write a second [default: as many as the engine takes]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    write_mb: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Strategies,
    LargeValues,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub engine: Kind,
    settings: Settings,
    shape: Shape,
    passes: u64,
    write_rate: Option<u64>,
    counts_comparisons: bool,
}

/// Amplifications are multiples of the user's bytes.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    write: f64,
    write_with_log: f64,
    mean_space: Option<f64>,
    peak_space: Option<f64>,
    settled_space: f64,
    bytes_a_second: f64,
    /// For a get, a seek and a scanned row: once nothing is due, and again after a rest.
    comparisons: Vec<Option<f64>>,
}

impl Job {
    pub fn run<E: Engine>(&self, dir: &Path) -> Result<Outcome> {
        let (path, shape) = (dir.join("db"), self.shape);
        let engine = E::open(&path, &self.settings)?;
        let mut writer = Writer::starting_at(0, &engine, shape, false);
        writer.write(2 * shape.rows)?;
        engine.settle()?;

        let space = || anyhow::Ok(proc::stored_bytes(&path)? as f64 / shape.bytes());
        let (written_before, start) = (proc::written_bytes()?, Instant::now());
        // Both engines write the log, and nothing else, on the thread that commits.
        let overwrite = || {
            writer.write_while(self.passes * shape.rows, |made| {
                self.write_rate.inspect(|rate| pace(start, made, *rate));
                true
            })?;
            proc::written_bytes_of_thread()
        };
        let (log_bytes, spaces) = on_thread("overwrite", overwrite, |is_writing| {
            let mut spaces = Vec::new();
            while is_writing() {
                spaces.push(space()?);
                thread::sleep(Duration::from_millis(50));
            }
            Ok(spaces)
        })?;
        engine.settle()?;
        let (written, time) = (proc::written_bytes()? - written_before, start.elapsed());
        let (user_bytes, settled_space) = (self.passes as f64 * shape.bytes(), space()?);
        writer.check()?;

        let (mut reader, mut comparisons) = (Reader::new(&engine, shape, 0), Vec::new());
        for rest in [Duration::ZERO, REST].into_iter().filter(|_| self.counts_comparisons) {
            thread::sleep(rest);
            engine.settle()?;
            comparisons.extend([
                engine.comparisons_each(|| (0..READS).map(|_| reader.get()).sum())?,
                engine.comparisons_each(|| (0..READS).map(|_| reader.seek(0)).sum())?,
                engine.comparisons_each(|| reader.scan_while(0, |_| true))?,
            ]);
        }
        Ok(Outcome {
            write: (written - log_bytes) as f64 / user_bytes,
            write_with_log: written as f64 / user_bytes,
            mean_space: table::mean(spaces.iter().copied()),
            peak_space: spaces.into_iter().reduce(f64::max),
            settled_space,
            bytes_a_second: user_bytes / time.as_secs_f64(),
            comparisons,
        })
    }
}

impl Args {
    fn variants(&self, part: Part, engine: Kind) -> Vec<(String, Settings)> {
        let usual = Settings {
            memtable_bytes: self.memtable_kb << 10,
            compresses: false,
            counts_every_read: true,
            ..Settings::with_memory(256 << 20)
        };
        match part {
            Part::Strategies => (self.strategies.iter())
                .filter(|strategy| {
                    engine == Kind::Varve || ["leveled", "universal"].contains(&strategy.as_str())
                })
                .map(|strategy| (strategy.clone(), Settings { strategy: strategy.clone(), ..usual.clone() }))
                .collect(),
            Part::LargeValues => [("values in the tree", false), ("value files", true)]
                .map(|(name, has_value_files)| (name.into(), Settings { has_value_files, ..usual.clone() }))
                .into(),
        }
    }
}

pub fn report(args: &Args, launcher: &Launcher) -> Result<()> {
    ensure!(
        args.engines.iter().all(|kind| kind.takes_every_setting()),
        "this measures only varve and rocksdb"
    );
    for &part in &args.parts {
        let value_bytes = if part == Part::Strategies { args.value_bytes } else { LARGE_VALUE_BYTES };
        let rows_in = |mb: u64| (mb << 20).div_ceil((KEY_BYTES + value_bytes) as u64);
        let shape = Shape::new(rows_in(args.data_mb), value_bytes)?;
        let (mut costs, mut comparisons) = (Vec::new(), Vec::new());
        for &engine in &args.engines {
            for (variant, settings) in args.variants(part, engine) {
                let title = format!("{}, {variant}", engine.title());
                let job = Job {
                    engine,
                    settings,
                    shape,
                    passes: args.passes,
                    write_rate: args.write_mb.map(rows_in),
                    counts_comparisons: part == Part::Strategies,
                };
                let outcome: Outcome = launcher.run(&title, worker::Job::Amplification(job), None)?;
                let row = |cells: &[Option<f64>]| {
                    [title.clone()].into_iter().chain(cells.iter().copied().map(optional)).collect()
                };
                costs.push(row(&[
                    Some(outcome.write),
                    Some(outcome.write_with_log),
                    outcome.mean_space,
                    outcome.peak_space,
                    Some(outcome.settled_space),
                    Some(outcome.bytes_a_second / MB),
                ]));
                comparisons.push(row(&outcome.comparisons));
            }
        }
        println!(
            "### Amplification with values of {value_bytes} bytes\n\n{} rows ({} MB) and memtables of {} KB.\n",
            number(shape.rows as f64),
            args.data_mb,
            args.memtable_kb,
        );
        let heading = ["Engine", "Write", "With the log", "Space, mean", "Peak", "Settled", "MB/s"];
        table::print(&heading, &costs);
        if part == Part::Strategies {
            println!("Key comparisons, where log2 N is {:.1}.\n", (shape.rows as f64).log2());
            table::print(
                &["Engine", "Get", "Seek", "Scanned row", "After a rest: get", "Seek", "Scanned row"],
                &comparisons,
            );
        }
    }
    Ok(())
}
