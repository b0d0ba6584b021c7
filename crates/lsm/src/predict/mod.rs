//! Predicts what a workload will cost, by running the real pickers on imagined files.
//!
//! ```
//! use varve_lsm::predict::{self, Pattern, Workload};
//! use varve_lsm::{KeyspaceOptions, Options};
//!
//! let workload = Workload { pattern: Pattern::Overwrite, data_bytes: 1 << 30, row_bytes: 200, key_bytes: 16 };
//! let costs = predict::lsm(&workload, &Options::default(), &KeyspaceOptions::default(), 1000)?;
//! assert!(costs.amplification.write > 1.0);
//! # Ok::<(), varve_lsm::Error>(())
//! ```

mod formulas;
mod reads;
mod rows;
mod simulation;
mod tree;

pub use formulas::btree;

use self::rows::Rows;
use crate::error::{Error, Result};
use crate::options::{KeyspaceOptions, Options, Strategy};
use crate::stats::Amplification;

/// A tiered tree needs only a few files, so this many times more flushes take the same time.
const TIERED_SPEEDUP: f64 = 8.0;
/// With fewer, the smaller of the two trees that are compared would have no shape.
const MIN_FLUSHES: u64 = 500;

/// How rows are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// The data is there, and rows chosen at random are replaced. The costs are those of the steady state.
    Overwrite,
    /// The data is inserted in key order.
    InsertInOrder,
    /// The data is inserted in random order.
    InsertAtRandom,
}

impl Pattern {
    /// Every pattern.
    pub const ALL: [Self; 3] = [Self::Overwrite, Self::InsertInOrder, Self::InsertAtRandom];

    /// What the manual calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Overwrite => "overwrite",
            Self::InsertInOrder => "insert-in-order",
            Self::InsertAtRandom => "insert-at-random",
        }
    }
}

/// What is stored, before compression, and how it is written.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// How it is written.
    pub pattern: Pattern,
    /// The live keys and values at the end.
    pub data_bytes: u64,
    /// A key and its value.
    pub row_bytes: u64,
    /// The key alone.
    pub key_bytes: u64,
}

impl Workload {
    fn check(&self) -> Result<()> {
        let fault = match *self {
            Self { key_bytes: 0, .. } => "a key must have at least one byte",
            Self { key_bytes, row_bytes, .. } if row_bytes < key_bytes => {
                "a row cannot be smaller than its key"
            }
            Self { row_bytes, data_bytes, .. } if data_bytes < row_bytes => {
                "the data must hold at least one row"
            }
            Self { data_bytes, .. } if data_bytes > 1 << 50 => "the data cannot be more than 1024 TB",
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault.into()))
    }

    fn rows(&self) -> f64 {
        (self.data_bytes / self.row_bytes) as f64
    }
}

/// The cost of finding a key that exists.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Read {
    /// Blocks used, cached or not.
    pub blocks: f64,
    /// Comparisons of keys.
    pub comparisons: f64,
}

/// What a workload costs. All but the write amplification are averages over its second half.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Prediction {
    /// The read amplification is for as many gets as seeks.
    pub amplification: Amplification,
    /// The highest space amplification.
    pub peak_space: f64,
    /// How many sorted runs there are.
    pub runs: f64,
    /// A point read.
    pub get: Read,
    /// Finding the first row of a scan.
    pub seek: Read,
    /// What the cache amplification comes to, with the memtables and what is known of each file.
    pub memory_bytes: f64,
}

impl Prediction {
    /// The figures that grow with each level or tier that a tree has.
    fn growing(&mut self) -> [&mut f64; 7] {
        let Self { amplification: Amplification { read, write, .. }, runs, get, seek, .. } = self;
        [read, write, runs, &mut get.blocks, &mut get.comparisons, &mut seek.blocks, &mut seek.comparisons]
    }
}

/// What a keyspace would cost.
///
/// The time goes with `max_flushes`, and 1,000 takes a second or so. If the data is more flushes than that,
/// flushes and files are scaled up together. That leaves out the smallest levels or tiers, so each of those
/// is charged what the smallest simulated one costs, which a second, coarser simulation shows.
pub fn lsm(
    workload: &Workload,
    options: &Options,
    keyspace: &KeyspaceOptions,
    max_flushes: u64,
) -> Result<Prediction> {
    workload.check()?;
    let rows = Rows::new(workload, options, keyspace);
    let picker = crate::compaction::pickers::Picker::new(options, keyspace);
    let max_flushes = max_flushes.max(MIN_FLUSHES) as f64;
    // Scaling by whole levels or tiers keeps the shape of the rest.
    let (period, max_flushes) = match keyspace.strategy {
        Strategy::Leveled => (picker.level_ratio as f64, max_flushes),
        Strategy::SizeTiered => (picker.tier_width() as f64, max_flushes * TIERED_SPEEDUP),
        _ => ((picker.width.max(2) as f64).powi(2), max_flushes * TIERED_SPEEDUP),
    };
    let periods = (rows.count / rows.in_flush / max_flushes).log(period).ceil().max(0.0);
    let at_scale = |periods: f64| simulation::run(&rows, options, keyspace, period.powf(periods));

    let mut prediction = at_scale(periods);
    if periods > 0.0 {
        for (figure, coarser) in prediction.growing().into_iter().zip(at_scale(periods + 1.0).growing()) {
            *figure += periods * (*figure - *coarser).max(0.0);
        }
    }
    formulas::add_values(&mut prediction, &rows, options, keyspace);
    formulas::add_memory(&mut prediction, &rows, options);
    Ok(prediction)
}
