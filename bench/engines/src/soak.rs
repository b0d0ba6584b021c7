//! Whether the rate, the debt and the memory hold steady under a long overwrite.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::data::Shape;
use crate::engines::{Engine, Kind, Settings};
use crate::proc;
use crate::steps::{Writer, on_thread, pace};
use crate::table::{self, MB, number, optional};
use crate::worker::{self, Launcher};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[arg(long, value_delimiter = ',', default_values = ["varve", "rocksdb"])]
    engines: Vec<Kind>,
    /// For each engine
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u64).range(3..))]
    seconds: u64,
    #[arg(long, default_value_t = 5_000_000)]
    rows: u64,
    #[arg(long, default_value_t = 100)]
    value_bytes: usize,
    #[arg(long, default_value_t = 256)]
    memory_mb: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub engine: Kind,
    settings: Settings,
    shape: Shape,
    seconds: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    seconds: Vec<Second>,
    peak_resident_mb: f64,
}

#[derive(Serialize, Deserialize)]
struct Second {
    rate: f64,
    debt_mb: Option<f64>,
    resident_mb: f64,
}

impl Job {
    pub fn run<E: Engine>(&self, dir: &Path) -> Result<Outcome> {
        let engine = E::open(&dir.join("db"), &self.settings)?;
        let mut writer = Writer::starting_at(0, &engine, self.shape, true);
        writer.write(self.shape.rows)?;
        engine.settle()?;

        let (written, start) = (AtomicU64::new(0), Instant::now());
        let watch = || {
            let mut last = (0, Duration::ZERO);
            let sample = |second| {
                pace(start, second, 1);
                let now = (written.load(Relaxed), start.elapsed());
                let rate = (now.0 - last.0) as f64 / (now.1 - last.1).as_secs_f64();
                last = now;
                let debt_mb = engine.debt_bytes()?.map(|bytes| bytes as f64 / MB);
                Ok(Second { rate, debt_mb, resident_mb: proc::resident_bytes()? as f64 / MB })
            };
            (1..=self.seconds).map(sample).collect()
        };
        let (seconds, _) = on_thread("watch", watch, |is_watched| {
            writer.write_while(u64::MAX, |made| {
                written.store(made, Relaxed);
                is_watched()
            })
        })?;
        let peak_resident_mb = proc::peak_resident_bytes()? as f64 / MB;
        writer.check()?;
        Ok(Outcome { seconds, peak_resident_mb })
    }
}

impl Outcome {
    fn summary(&self, memory_mb: usize) -> [(&'static str, Option<f64>); 10] {
        let rates = || self.seconds.iter().map(|second| second.rate);
        let (median, lowest) = (table::median(rates()), rates().reduce(f64::min));
        let debt = |third: usize| {
            let [start, end] = [third, third + 1].map(|thirds| thirds * self.seconds.len() / 3);
            table::mean(self.seconds[start..end].iter().filter_map(|second| second.debt_mb))
        };
        [
            ("Writes a second, mean", table::mean(rates())),
            ("Median second", median),
            ("Lowest second", lowest),
            ("Lowest ÷ median", lowest.zip(median).map(|(lowest, median)| lowest / median)),
            ("Mean debt in the first third, MB", debt(0)),
            ("In the second", debt(1)),
            ("In the last", debt(2)),
            ("Peak debt, MB", self.seconds.iter().filter_map(|second| second.debt_mb).reduce(f64::max)),
            ("Peak resident memory, MB", Some(self.peak_resident_mb)),
            ("Resident ÷ budget", Some(self.peak_resident_mb / memory_mb as f64)),
        ]
    }
}

pub fn report(args: &Args, launcher: &Launcher) -> Result<()> {
    let shape = Shape::new(args.rows, args.value_bytes)?;
    let (mut heading, mut summary_heading) = (vec!["Second".to_string()], vec![""]);
    let mut seconds: Vec<_> = (1..=args.seconds).map(|second| vec![second.to_string()]).collect();
    let mut summary: Vec<Vec<String>> = Vec::new();
    for &engine in &args.engines {
        let job = Job {
            engine,
            settings: Settings::with_memory(args.memory_mb << 20),
            shape,
            seconds: args.seconds,
        };
        let outcome: Outcome = launcher.run(engine.title(), worker::Job::Soak(job), None)?;
        heading.extend([format!("{}, writes", engine.title()), "Debt, MB".into(), "Resident, MB".into()]);
        for (row, second) in seconds.iter_mut().zip(&outcome.seconds) {
            row.extend([number(second.rate), optional(second.debt_mb), number(second.resident_mb)]);
        }
        summary_heading.push(engine.title());
        for (at, (name, value)) in outcome.summary(args.memory_mb).into_iter().enumerate() {
            if at == summary.len() {
                summary.push(vec![name.into()]);
            }
            summary[at].push(optional(value));
        }
    }
    table::print(&heading, &seconds);
    println!(
        "### Overwrite for {} seconds\n\n{} rows with values of {} bytes, and a budget of {} MB.\n",
        args.seconds,
        number(shape.rows as f64),
        shape.value_bytes,
        args.memory_mb,
    );
    table::print(&summary_heading, &summary);
    Ok(())
}
