//! A stand-in for a very large database: as many files, but tiny ones.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use varve_lsm::fs::{FileSystem, OsFs};
use varve_lsm::{Compression, Durability, KeyspaceOptions, Options, Tuning};

use crate::data::{Shape, Values, draw, key};
use crate::engines::{Engine, Varve};
use crate::proc;
use crate::steps::Reader;
use crate::table::{self, MB, number, optional};
use crate::unsynced::UnsyncedFs;
use crate::worker::{self, Launcher};

const FILE_BYTES: u64 = 1024;
const VALUE_BYTES: usize = 100;

/// The rows that are read, evenly spread. They are as many whatever the size, and each has a file to itself.
const READ_ROWS: u64 = 1000;

const FLUSHES: u64 = 400;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[arg(long, value_delimiter = ',', default_values = ["3000", "300000"],
        value_parser = clap::value_parser!(u64).range(READ_ROWS..))]
    files: Vec<u64>,
    /// The process's limit on open files
    #[arg(long, default_value_t = 1000)]
    descriptors: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    files: u64,
    descriptors: u64,
}

/// Each measure's name and value.
type Outcome = Vec<(String, Option<f64>)>;

/// With no compaction thread, all of that work is done and timed in `settle`.
fn open(path: &Path, fs: Arc<dyn FileSystem>) -> Result<Varve> {
    let tuning =
        Tuning { file_bytes: FILE_BYTES, block_bytes: 256, compaction_threads: 0, ..Tuning::default() };
    let options = Options { fs, tuning, durability: Durability::Write, ..Options::default() };
    Varve::with_options(
        path,
        options,
        KeyspaceOptions { compression: Compression::None, ..Default::default() },
    )
}

fn microseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1e6)
}

impl Job {
    /// Adds rows in key order until there are enough files.
    fn build(&self, path: &Path, values: &mut Values) -> Result<Shape> {
        let varve = open(path, Arc::new(UnsyncedFs))?;
        let (mut put, mut rows) = (varve.writer(), 0);
        while let missing @ 1.. = self.files.saturating_sub(varve.files()) {
            let end = rows + missing.min(10_000) * (FILE_BYTES / VALUE_BYTES as u64 / 2);
            (rows..end).try_for_each(|row| put(&key(row), values.of(row, row)))?;
            rows = end;
            varve.settle()?;
            ensure!(varve.files() * FILE_BYTES >= rows, "the files are far larger than was asked for");
        }
        Shape::new(rows, VALUE_BYTES)
    }

    pub fn run(&self, dir: &Path) -> Result<Outcome> {
        setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(self.descriptors), ..getrlimit(Resource::Nofile) },
        )?;
        let (path, mut values) = (dir.join("db"), Values::new(VALUE_BYTES, false));
        let shape = self.build(&path, &mut values)?;
        rustix::fs::syncfs(fs::File::open(dir)?)?;

        let start = Instant::now();
        let varve = open(&path, Arc::new(OsFs))?;
        let (open_time, files) = (start.elapsed(), varve.files());
        let reader = Reader::new(&varve, shape, 0);
        let get = |n| reader.get_row(n * shape.rows / READ_ROWS);
        let first_gets = (0..READ_ROWS).map(|n| microseconds(|| get(n))).collect::<Result<Vec<_>>>()?;
        let gets = microseconds(|| (0..1_000_000).map(|n| get(draw(n, READ_ROWS))).sum::<Result<u64>>())?;
        drop(varve);

        let varve = open(&path, Arc::new(UnsyncedFs))?;
        let mut put = varve.writer();
        let (mut flushes, mut compactions, mut picks) = (Vec::new(), Vec::new(), Vec::new());
        for n in 0..FLUSHES {
            let row = draw(n, shape.rows);
            put(&key(row), values.of(row, n))?;
            flushes.push(microseconds(|| Ok(varve.db.flush()?))?);
            compactions.push(microseconds(|| Ok(varve.data.settle()?))?);
            picks.push(microseconds(|| Ok(varve.data.settle()?))?);
            Reader::new(&varve, shape, 0).get_row(row)?;
        }
        let measures = [
            ("Files", Some(files as f64)),
            ("Open, ms", Some(open_time.as_secs_f64() * 1e3)),
            ("First get in a file, median µs", table::median(first_gets)),
            ("Cached get, mean µs", Some(gets / 1e6)),
            ("Pick with nothing due, median µs", table::median(picks)),
            ("Flush of a row and its manifest update, median µs", table::median(flushes)),
            ("Picks and merges after such a flush, mean µs", table::mean(compactions)),
            ("Peak resident memory, MB", Some(proc::peak_resident_bytes()? as f64 / MB)),
        ];
        Ok(measures.map(|(name, value)| (name.into(), value)).into())
    }
}

pub fn report(args: &Args, launcher: &Launcher) -> Result<()> {
    let run = |&files: &u64| {
        let job = Job { files, descriptors: args.descriptors };
        launcher.run(&format!("{} files", number(files as f64)), worker::Job::Scale(job), None)
    };
    let outcomes: Vec<Outcome> = args.files.iter().map(run).collect::<Result<_>>()?;
    let mut heading = vec![String::new()];
    heading.extend(args.files.iter().map(|files| number(*files as f64)).chain(["Last ÷ first".into()]));
    let row = |(at, (name, first)): (usize, &(String, Option<f64>))| {
        let values = || outcomes.iter().map(|outcome| outcome[at].1);
        let ratio = values().next_back().flatten().zip(*first).map(|(last, first)| last / first);
        [name.clone()].into_iter().chain(values().chain([ratio]).map(optional)).collect()
    };
    println!("### Many files, under a limit of {} descriptors\n", number(args.descriptors as f64));
    table::print(&heading, &outcomes[0].iter().enumerate().map(row).collect::<Vec<_>>());
    Ok(())
}
