//! The speed of each engine at each step, with the data cached and with more of it than memory holds.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::cgroup::Cgroup;
use crate::data::Shape;
use crate::engines::{Engine, Kind, ReadMode, Settings};
use crate::proc::Cost;
use crate::steps::{Reader, Writer, on_thread, pace, repeat};
use crate::table::{self, MB, number, optional};
use crate::worker::{self, Launcher};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_delimiter = ',', default_values = Kind::value_variants().iter().map(name))]
    engines: Vec<Kind>,
    /// They run in this order. Without overwrite, the reads see a tree that was only loaded
    #[arg(long, value_delimiter = ',', default_values = Step::value_variants().iter().map(name))]
    steps: Vec<Step>,
    #[arg(long, value_delimiter = ',', default_values = ["cached", "uncached"])]
    phases: Vec<Phase>,
    #[arg(long, default_value_t = 2_000_000)]
    rows: u64,
    /// The writes of fillrandom and of overwrite [default: the rows if cached, else a quarter]
    #[arg(long)]
    writes: Option<u64>,
    /// [default: 100 if cached, else 400]
    #[arg(long)]
    value_bytes: Option<usize>,
    /// The engine's budget [default: 1024 if cached, else 64]
    #[arg(long)]
    memory_mb: Option<usize>,
    /// The limit on the process and its page cache, when uncached [default: twice the budget]
    #[arg(long)]
    limit_mb: Option<usize>,
    /// [default: Varve's]
    #[arg(long)]
    block_bytes: Option<usize>,
    /// How long each read step is timed
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// After this long fillrandom and overwrite stop early
    #[arg(long, default_value_t = 15.0)]
    write_seconds: f64,
    /// Writes a second in readwhilewriting
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    write_rate: u64,
    /// How Varve and RocksDB read their files
    #[arg(long, default_value = "buffered")]
    read_mode: ReadMode,
    /// The cgroup in which to make the limited one [default: this process's own]
    #[arg(long)]
    cgroup: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Phase {
    Cached,
    Uncached,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "lower")]
enum Step {
    FillRandom,
    FillSeq,
    Overwrite,
    ReadRandom,
    ReadMissing,
    MultiGet,
    Seek,
    Scan,
    ReadWhileWriting,
}

/// As the command line spells it.
fn name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub engine: Kind,
    settings: Settings,
    shape: Shape,
    steps: Vec<Step>,
    writes: u64,
    read_time: Duration,
    write_time: Duration,
    write_rate: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    step: Step,
    cost: Cost,
    /// The share of the step's writes that were made, if the engine was too slow for all of them.
    share_written: Option<f64>,
}

impl Job {
    pub fn run<E: Engine>(&self, dir: &Path) -> Result<Vec<Outcome>> {
        let (path, mut outcomes) = (dir.join("db"), Vec::new());
        let mut record = |outcome: Outcome| {
            let Outcome { step, cost, .. } = outcome;
            eprintln!("  {:<17}{:>12}/s in {:.1?}", name(&step), number(cost.rate()), cost.time);
            outcomes.push(outcome);
        };
        let is_chosen = |step| self.steps.contains(&step);
        if is_chosen(Step::FillRandom) {
            let engine = E::open(&path, &self.settings)?;
            let mut writer = Writer::starting_at(self.shape.rows, &engine, self.shape, true);
            record(self.write(Step::FillRandom, &engine, &mut writer, dir)?);
            drop(writer);
            drop(engine);
            fs::remove_dir_all(&path)?;
        }
        if self.steps.iter().all(|step| *step == Step::FillRandom) {
            return Ok(outcomes);
        }

        let engine = E::open(&path, &self.settings)?;
        let mut writer = Writer::starting_at(0, &engine, self.shape, true);
        record(self.write(Step::FillSeq, &engine, &mut writer, dir)?);
        if is_chosen(Step::Overwrite) {
            record(self.write(Step::Overwrite, &engine, &mut writer, dir)?);
        }
        if self.settings.fits_in_memory {
            // One get for each block would do, but the newest version of a row may be in any run.
            let reader = Reader::new(&engine, self.shape, 0);
            let stride = (self.settings.block_bytes / self.shape.row_bytes() / 8).max(1);
            (0..self.shape.rows).step_by(stride).try_for_each(|row| reader.get_row(row).map(drop))?;
        }
        for step in [Step::ReadRandom, Step::ReadMissing, Step::MultiGet, Step::Seek, Step::Scan] {
            if is_chosen(step) {
                let (cost, ()) = on_thread(&name(&step), || self.read(step, &engine, dir), |_| Ok(()))?;
                record(Outcome { step, cost, share_written: None });
            }
        }
        if is_chosen(Step::ReadWhileWriting) {
            record(self.read_while_writing(&engine, &mut writer, dir)?);
        }
        Ok(outcomes)
    }

    /// The clock runs until the engine has done the background work that the writes caused.
    fn write<E: Engine>(
        &self,
        step: Step,
        engine: &E,
        writer: &mut Writer<E>,
        dir: &Path,
    ) -> Result<Outcome> {
        let (count, time) = if step == Step::FillSeq {
            (self.shape.rows, Duration::MAX)
        } else {
            (self.writes, self.write_time)
        };
        let work = || {
            Cost::of(dir, || {
                let start = Instant::now();
                let made = writer.write_while(count, |made| made % 128 != 0 || start.elapsed() < time)?;
                engine.settle().map(|()| made)
            })
        };
        let (cost, ()) = on_thread(&name(&step), work, |_| Ok(()))?;
        writer.check()?;
        let share_written = (cost.operations < count).then_some(cost.operations as f64 / count as f64);
        Ok(Outcome { step, cost, share_written })
    }

    /// A fifth as long again comes first, untimed, for the caches to adapt.
    fn read<E: Engine>(&self, step: Step, engine: &E, dir: &Path) -> Result<Cost> {
        let mut reader = Reader::new(engine, self.shape, step as u64);
        let mut run = |time: Duration| match step {
            Step::ReadMissing => repeat(time, || reader.get_absent()),
            Step::MultiGet => repeat(time, || reader.multi_get()),
            Step::Seek => repeat(time, || reader.seek(10)),
            Step::Scan => {
                let start = Instant::now();
                repeat(time, || reader.scan_while(0, |rows| rows % 1024 != 0 || start.elapsed() < time))
            }
            _ => repeat(time, || reader.get()),
        };
        // A short scan would only cache the rows that the timed one starts with.
        if step != Step::Scan || self.settings.fits_in_memory {
            run(self.read_time / 5)?;
        }
        Cost::of(dir, || run(self.read_time))
    }

    fn read_while_writing<E: Engine>(
        &self,
        engine: &E,
        writer: &mut Writer<E>,
        dir: &Path,
    ) -> Result<Outcome> {
        let step = Step::ReadWhileWriting;
        let write = |is_reading: &dyn Fn() -> bool| {
            let start = Instant::now();
            let made = writer.write_while(u64::MAX, |made| {
                pace(start, made, self.write_rate);
                is_reading()
            })?;
            Ok(made as f64 / start.elapsed().as_secs_f64() / self.write_rate as f64)
        };
        let (cost, share) = on_thread(&name(&step), || self.read(step, engine, dir), write)?;
        writer.check()?;
        Ok(Outcome { step, cost, share_written: (share < 0.95).then_some(share) })
    }
}

impl Args {
    fn job(&self, phase: Phase) -> Result<Job> {
        let fits_in_memory = phase == Phase::Cached;
        let (value_bytes, memory_mb, writes) =
            if fits_in_memory { (100, 1024, self.rows) } else { (400, 64, self.rows / 4) };
        ensure!(self.writes != Some(0), "--writes must be at least 1");
        let usual = Settings::with_memory(self.memory_mb.unwrap_or(memory_mb) << 20);
        let block_bytes = self.block_bytes.unwrap_or(usual.block_bytes);
        Ok(Job {
            engine: Kind::Varve,
            settings: Settings { fits_in_memory, block_bytes, read_mode: self.read_mode, ..usual },
            shape: Shape::new(self.rows, self.value_bytes.unwrap_or(value_bytes))?,
            steps: self.steps.clone(),
            writes: self.writes.unwrap_or(writes),
            read_time: Duration::try_from_secs_f64(self.seconds)?,
            write_time: Duration::try_from_secs_f64(self.write_seconds)?,
            write_rate: self.write_rate,
        })
    }
}

/// One phase's results.
struct Results {
    steps: Vec<Step>,
    engines: Vec<(Kind, Vec<Outcome>)>,
}

impl Results {
    fn find(&self, engine: Kind, step: Step) -> Option<&Outcome> {
        self.engines.iter().find(|(kind, _)| *kind == engine)?.1.iter().find(|outcome| outcome.step == step)
    }

    fn ratio(&self, engine: Kind, step: Step) -> Option<f64> {
        Some(self.find(engine, step)?.cost.rate() / self.find(Kind::RocksDb, step)?.cost.rate())
    }

    fn ratios(&self, engine: Kind) -> impl Iterator<Item = f64> {
        self.steps.iter().filter_map(move |step| self.ratio(engine, *step))
    }

    fn grid(&self, cell: impl Fn(&Outcome) -> String) -> (Vec<String>, Vec<Vec<String>>) {
        let kinds = || self.engines.iter().map(|(kind, _)| *kind);
        let row = |step: &Step| {
            let cells = kinds().map(|kind| self.find(kind, *step).map_or("failed".into(), &cell));
            [name(step)].into_iter().chain(cells).collect()
        };
        let heading = ["Step"].into_iter().chain(kinds().map(Kind::title)).map(String::from).collect();
        (heading, self.steps.iter().map(row).collect())
    }

    fn print_speed(&self) {
        println!("Operations a second, and in brackets the process's CPU microseconds for one.\n");
        let (mut heading, mut rows) = self.grid(|Outcome { cost, share_written, .. }| {
            let cpu = cost.for_each(cost.cpu_time.as_secs_f64() * 1e6);
            let short =
                share_written.map(|share| format!(" [{:.0}% of the writes]", (share * 100.0).floor()));
            format!("{} ({}){}", number(cost.rate()), number(cpu), short.unwrap_or_default())
        });
        let mut means = vec![String::new(); heading.len()];
        means[0] = "Geometric mean".into();
        for &(kind, _) in self.engines.iter().filter(|(kind, _)| *kind != Kind::RocksDb) {
            if let Some(mean) = geometric_mean(self.ratios(kind)) {
                heading.push(format!("{} ÷ RocksDB", kind.title()));
                rows.iter_mut()
                    .zip(&self.steps)
                    .for_each(|(row, step)| row.push(optional(self.ratio(kind, *step))));
                means.push(number(mean));
            }
        }
        if means.len() > self.engines.len() + 1 {
            rows.push(means);
        }
        table::print(&heading, &rows);
    }

    fn print_storage(&self) {
        println!("Storage reads for one operation, and in brackets their kilobytes.\n");
        let (heading, rows) = self.grid(|Outcome { cost, .. }| {
            let reads = cost.storage_reads.map(|reads| cost.for_each(reads as f64));
            format!(
                "{} ({})",
                optional(reads),
                number(cost.for_each(cost.storage_read_bytes as f64 / 1024.0))
            )
        });
        table::print(&heading, &rows);
    }
}

fn geometric_mean(ratios: impl IntoIterator<Item = f64>) -> Option<f64> {
    table::mean(ratios.into_iter().map(f64::ln)).map(f64::exp)
}

fn run_phase(args: &Args, phase: Phase, launcher: &Launcher) -> Result<Results> {
    let (mut job, mut kinds) = (args.job(phase)?, args.engines.clone());
    ensure!(
        args.read_mode == ReadMode::Buffered || kinds.iter().all(|kind| kind.takes_every_setting()),
        "only varve and rocksdb have a choice of --read-mode: name them with --engines"
    );
    let mut limit_bytes = None;
    let mut title = "Cached".to_string();
    if phase == Phase::Uncached {
        let bytes = args.limit_mb.map_or(2 * job.settings.memory_bytes, |mb| mb << 20);
        match Cgroup::new(args.cgroup.as_deref(), bytes) {
            Ok(_) => {
                (limit_bytes, title) = (Some(bytes), format!("Uncached, in a cgroup of {} MB", bytes >> 20))
            }
            Err(error) => {
                eprintln!("Using direct I/O, which fjall and LMDB lack, for want of a cgroup: {error:#}");
                kinds.retain(|kind| kind.takes_every_setting());
                (job.settings.read_mode, title) = (ReadMode::Direct, "Uncached, by direct I/O".into());
            }
        }
    }
    let mut engines = Vec::new();
    for engine in kinds {
        let cgroup = limit_bytes.map(|bytes| Cgroup::new(args.cgroup.as_deref(), bytes)).transpose()?;
        let order = worker::Job::Compare(Job { engine, ..job.clone() });
        match launcher.run(&format!("{}, {}", engine.title(), name(&phase)), order, cgroup.as_ref()) {
            Ok(outcomes) => engines.push((engine, outcomes)),
            Err(error) if launcher.is_interrupted() => return Err(error),
            Err(error) => {
                eprintln!("{error:#}");
                engines.push((engine, Vec::new()));
            }
        }
    }
    println!(
        "### {title}\n\n{} rows with values of {} bytes ({} MB), a budget of {} MB, blocks of {} bytes and {} reads.",
        number(job.shape.rows as f64),
        job.shape.value_bytes,
        number(job.shape.bytes() / MB),
        job.settings.memory_bytes >> 20,
        job.settings.block_bytes,
        name(&job.settings.read_mode),
    );
    let steps = Step::value_variants().iter().copied().filter(|step| args.steps.contains(step)).collect();
    Ok(Results { steps, engines })
}

pub fn report(args: &Args, launcher: &Launcher) -> Result<()> {
    let (mut ratios, mut failures) = (Vec::new(), 0);
    for &phase in &args.phases {
        let results = run_phase(args, phase, launcher)?;
        results.print_speed();
        if phase == Phase::Uncached {
            results.print_storage();
        }
        ratios.extend(results.ratios(Kind::Varve));
        failures += results.engines.iter().filter(|(_, outcomes)| outcomes.is_empty()).count();
    }
    ensure!(failures == 0, "{failures} of the runs failed");
    if let Some(mean) = geometric_mean(ratios.iter().copied()) {
        let (steps, lowest) = (ratios.len(), optional(ratios.into_iter().reduce(f64::min)));
        println!("Varve ÷ RocksDB over {steps} steps: geometric mean {}, lowest {lowest}.", number(mean));
    }
    Ok(())
}
